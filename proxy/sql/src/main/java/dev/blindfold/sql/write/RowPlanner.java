package dev.blindfold.sql.write;

import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.plan.Locks;
import dev.blindfold.sql.plan.Pipeline;
import dev.blindfold.sql.plan.WriteFacts;
import dev.blindfold.sql.rel.Finishing;
import dev.blindfold.sql.rewrite.Analysis;
import dev.blindfold.sql.rewrite.Obstacle;
import dev.blindfold.sql.rewrite.Rewriter;
import dev.blindfold.sql.rewrite.SpliceForms;
import dev.blindfold.sql.secrecy.Writes;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.With;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Plans a write whose rows pass through the proxy. A query finds them, and locks the rows that will change, so their
 * addresses stay good until the write that follows in the same transaction.
 */
final class RowPlanner {
    /** The pipeline, the query that it starts with, and the statement that takes its rows. */
    record Result(Pipeline pipeline, Query query, Statement write) {}

    private final Analysis analysis;
    private final Finishing finishing;
    private final Obstacle reason;
    private final Write write;
    private final Relation table;
    private final Staging staging;
    private final List<ChangePlanner> changes = new ArrayList<>();
    private final List<Pipeline.Default> defaults = new ArrayList<>();
    private final Map<String, Integer> stored = new HashMap<>();
    private final Map<Integer, Integer> relayed = new HashMap<>();
    private final List<Integer> address = new ArrayList<>();

    RowPlanner(Analysis analysis, Finishing finishing, Obstacle reason, Write write) {
        this.analysis = analysis;
        this.finishing = finishing;
        this.reason = reason;
        this.write = write;
        this.table = analysis.bound().table(write.table());
        this.staging = new Staging(analysis);
    }

    Result planCopy(@Nullable Expr where) {
        requireNoRules();
        return new CopyPlanner(this, where).plan();
    }

    private void requireNoRules() {
        if (reason.isLight() && analysis.writeFacts(table).has(WriteFacts.Trait.RULES)) {
            throw refusal("The table's rules would see another statement.");
        }
    }

    Result plan() {
        requireNoRules();
        return switch (write) {
            case Write.Insert it -> new InsertPlanner(this, it).plan();
            case Write.Update it -> {
                ChangePlanner change = change(Trigger.Event.UPDATE, it.assignments());
                Expr found = address(change.needs().isReplaced());
                change.update(it.assignments(), this::staysInUpdate);
                yield byAddress(
                        it.from(),
                        it.where(),
                        new Write.Update(With.NONE, it.table(), change.assignments(), rows(), found, returning()));
            }
            case Write.Delete it -> {
                ChangePlanner change = change(Trigger.Event.DELETE, List.of());
                Expr found = address(change.needs().isReplaced());
                change.delete();
                yield byAddress(
                        it.using(), it.where(), new Write.Delete(With.NONE, it.table(), rows(), found, returning()));
            }
            case Write.Merge it -> new MergePlanner(this, it).plan();
        };
    }

    ChangePlanner change(Trigger.Event event, List<Write.Assignment> assignments) {
        changes.add(new ChangePlanner(this, event, RowNeeds.assigned(assignments)));
        return changes.getLast();
    }

    void addDefault(Pipeline.Default filled) {
        defaults.add(filled);
    }

    /** The staged column that has a column of the row that is changed. */
    int stored(Relation.Column column) {
        return stored.computeIfAbsent(column.name(), name -> staging.stored(own(name), column));
    }

    /** Whether the write can compute a value itself, from the row that it changes. A subquery would see a later snapshot. */
    boolean staysInUpdate(Write.Assignment assignment) {
        Trees.Inventory parts = Trees.inventory(assignment.value());
        return parts.queries().isEmpty()
                && Set.of(write.table().name()).containsAll(parts.freeAliases())
                && Rewriter.canPlan(
                        analysis,
                        new Write.Update(
                                With.NONE,
                                write.table(),
                                List.of(assignment),
                                List.of(),
                                Expr.Literal.FALSE,
                                List.of()));
    }

    /** The condition that matches each staged row to the row that it was read from; none if triggers do the write. */
    @Nullable
    Expr address(boolean replaced) {
        if (replaced) {
            return null;
        }
        requireTable();
        if (analysis.writeFacts(table).has(WriteFacts.Trait.ROW_SECURITY) && !Writes.readsTarget(write)) {
            throw refusal("Finding the rows first applies the SELECT policies, which this write is not under.");
        }
        List<String> names = LockPlanner.address(analysis, write.table())
                .orElseThrow(() -> refusal("The rows would be found first, and then written. That takes the SELECT"
                        + " privilege on the whole table, or on the columns of a key that cannot be NULL."));
        names.forEach(
                name -> address.add(table.column(name).map(this::stored).orElseGet(() -> staging.plain(own(name)))));
        return Expr.Form.join(
                Syntax.AND,
                Lists.generate(
                        names.size(), i -> Expr.Operator.of(own(names.get(i)), "=", staging.column(address.get(i)))));
    }

    /** The staged column that says which table holds the row that is changed. */
    int source() {
        if (stored.containsValue(address.getFirst())) {
            throw refusal("Telling which child holds a row takes the SELECT privilege on the whole table.");
        }
        return address.getFirst();
    }

    void requireTable() {
        if (!table.isTable()) {
            throw refusal(
                    "Only a table's rows can be read, computed and written back, not a view's or a foreign table's.");
        }
    }

    /** The write no longer reads the other tables, so the columns that RETURNING takes from them are staged too. */
    List<Target> returning() {
        return Lists.generate(write.returning().size(), i -> {
            Target target = write.returning().get(i);
            if (isRelayed(target.value())) {
                relayed.put(i, staging.plain(target.value()));
                return target;
            }
            Set<String> others = Trees.inventory(target.value()).freeAliases();
            others.remove(write.table().name());
            return target.with(
                    new TreeMapper() {
                        @Override
                        public Expr expr(Expr expr) {
                            boolean other = expr instanceof Expr.Column it
                                    ? others.contains(it.alias())
                                    : expr instanceof Expr.Star row && others.containsAll(row.qualifier());
                            return other ? staging.column(carried(expr)) : super.expr(expr);
                        }
                    }.expr(target.value()));
        });
    }

    /** A secret that is no table's column has no key to be sealed under. If only the other items make it, it stays in the proxy. */
    private boolean isRelayed(Expr value) {
        Set<String> read = Trees.inventory(value).freeAliases();
        return !(write instanceof Write.Merge)
                && !read.isEmpty()
                && Collections.disjoint(read, Set.of(write.table().name(), Write.OLD, Write.NEW))
                && analysis.secrets().influence(value).isPresent()
                && Trees.inventory(value).expressions().stream()
                        .anyMatch(it -> it instanceof Expr.Column column
                                && read.contains(column.alias())
                                && analysis.secrets().influence(it).isPresent()
                                && Staging.columnBehind(analysis, it).isEmpty());
    }

    /** Checks the query that has the staged outputs, and takes the plan that the function makes for it. */
    Pipeline.Load load(Query query, Function<Query, Finishing.Typed> planner) {
        if (new Sequences(analysis, write).readsOwnDraws(query)) {
            throw refusal("A sequence's last value would be read before any row is written.");
        }
        PlainValues.require(analysis, write, query, staging.destinations());
        return staging.load(query, planner.apply(query));
    }

    /** How the rows that will change are locked. */
    LockPlanner.Wanted lock() {
        Set<Trigger.Event> events = events(_ -> true);
        boolean deletes = events.contains(Trigger.Event.DELETE);
        WriteFacts facts = analysis.writeFacts(table);
        // A locking clause takes the UPDATE privilege, and applies the UPDATE policies.
        boolean lenient = (deletes && facts.has(WriteFacts.Trait.DELETE_POLICIES))
                || (write instanceof Write.Merge && facts.has(WriteFacts.Trait.SELECT_POLICIES));
        if (lenient && !events(RowNeeds::firesBefore).isEmpty()) {
            throw refusal("A trigger would get rows that the table's policies keep from the write.");
        }
        // A MERGE that also updates takes the stronger lock only as it deletes a row.
        String strength = events.contains(Trigger.Event.UPDATE)
                ? "NO KEY UPDATE"
                : deletes && !facts.has(WriteFacts.Trait.LOCK_DENIED) ? "UPDATE" : "";
        return new LockPlanner.Wanted(write.table(), strength, "", lenient);
    }

    /**
     * Puts the pipeline together.
     *
     * @param row the number of the staged row that the write returns; null if it cannot tell
     * @param conflicts for an upsert, takes the last change, which is its DO UPDATE
     */
    Result result(
            Query query,
            Pipeline.Load source,
            Write rewritten,
            @Nullable Expr row,
            @Nullable Function<Pipeline.Change, Pipeline.Conflicts> conflicts) {
        List<Pipeline.Change> planned = new ArrayList<>(Lists.map(changes, ChangePlanner::plan));
        Pipeline.Conflicts conflicting = conflicts == null ? null : conflicts.apply(planned.removeLast());
        boolean replaced = !events(RowNeeds::isReplaced).isEmpty();
        List<Target> returning = new ArrayList<>(rewritten.returning());
        relayed.forEach((output, column) -> returning.set(
                output,
                returning
                        .get(output)
                        .with(new Expr.Cast(
                                Expr.Literal.NULL,
                                analysis.nameOf(
                                        staging.table().columns().get(column).type())))));
        boolean after = !events(RowNeeds::firesAfter).isEmpty();
        if (row != null
                && !replaced
                && (!events(RowNeeds::followsRows).isEmpty()
                        || !relayed.isEmpty()
                        || (conflicts != null && !returning.isEmpty()))) {
            returning.add(new Target(row, "row"));
            if (after && changes.getFirst().needs().canReturnRow() && !(write instanceof Write.Delete)) {
                table.columns().forEach(column -> returning.add(new Target(own(column.name()), column.name())));
            }
        }
        Statement statement = replaced
                ? Query.of(Query.Select.of(returning, List.of(returnedRows(returning)), null))
                : rewritten.withReturning(With.NONE, returning);
        Pipeline pipeline = new Pipeline(
                staging.table().number(),
                staging.table().columns(),
                source,
                defaults,
                planned,
                conflicting,
                write instanceof Write.Merge ? List.of() : address,
                unlocked(),
                triggered(replaced),
                write.returning().size(),
                returning.size(),
                relayed);
        return new Result(
                pipeline, query, WithQueries.forSecondReader(write.with(), statement, query, analysis, reason));
    }

    private Result byAddress(List<From> others, @Nullable Expr where, Write rewritten) {
        Query query = Query.of(Query.Select.of(staging.outputs(), Lists.concat(List.of(write.table()), others), where))
                .withWith(write.with());
        Pipeline.Load source = load(
                query,
                address.isEmpty()
                        ? finishing::plan
                        : it -> new LockPlanner(analysis, finishing, reason).plan(it, lock()));
        return result(query, source, rewritten, staging.column(Pipeline.ROW), null);
    }

    private From returnedRows(List<Target> returning) {
        if (changes.size() > 1
                || write instanceof Write.Merge
                || !relayed.isEmpty()
                || returning.stream()
                        .flatMap(target -> Trees.inventory(target.value()).freeAliases().stream())
                        .anyMatch(alias -> !alias.equals(write.table().name()))) {
            throw refusal("With INSTEAD OF triggers, a write cannot be a MERGE, or return another table's columns.");
        }
        return changes.getFirst().image();
    }

    private Locks.@Nullable Table unlocked() {
        if (address.isEmpty() || !events(_ -> true).equals(Set.of(Trigger.Event.DELETE))) {
            return null;
        }
        LockPlanner.Wanted lock = lock();
        return lock.isSure() ? null : lock.table(address.getFirst());
    }

    private Pipeline.@Nullable Triggered triggered(boolean replaced) {
        if (events(RowNeeds::fires).isEmpty()) {
            return null;
        }
        Set<String> assigned = new HashSet<>();
        RowNeeds.clauses(write).forEach(clause -> assigned.addAll(clause.getValue()));
        Set<String> ignored = new HashSet<>(analysis.writeFacts(table).columns(WriteFacts.Mark.GENERATED));
        changes.forEach(change -> ignored.addAll(change.needs().generated().keySet()));
        boolean unplaced = address.isEmpty() || stored.containsValue(address.getFirst());
        return new Pipeline.Triggered(
                table,
                unplaced ? -1 : address.getFirst(),
                unplaced ? -1 : address.getLast(),
                assigned,
                ignored,
                events(RowNeeds::firesBefore),
                replaced ? Set.of() : events(RowNeeds::firesAfter),
                replaced ? write.tag() : null);
    }

    private Set<Trigger.Event> events(Predicate<RowNeeds> test) {
        return changes.stream()
                .map(ChangePlanner::needs)
                .filter(test)
                .map(RowNeeds::event)
                .collect(Collectors.toSet());
    }

    private int carried(Expr value) {
        if (analysis.secrets().influence(value).isEmpty()) {
            return staging.plain(value);
        }
        Relation.Column column = Staging.columnBehind(analysis, value).orElse(null);
        if (column == null || column.encrypted() == null) {
            throw refusal("RETURNING cannot then have this column of another table.");
        }
        return column.encrypted().facets().contains(Facet.WRITTEN)
                        || column.encrypted().isBound()
                        || analysis.bound().column((Expr.Column) value).isEmpty()
                ? staging.stored(value, column)
                : staging.cells(
                        SpliceForms.rawCell((Expr.Column) value),
                        new Pipeline.Column(SqlType.BYTEA, null, false, List.of(), column.encrypted(), -1));
    }

    List<From> rows() {
        return List.of(staging.table().table());
    }

    Expr own(String column) {
        return Expr.Column.of(write.table().name(), column);
    }

    SqlException refusal(String why) {
        return reason.refusal(why);
    }

    Analysis analysis() {
        return analysis;
    }

    Finishing finishing() {
        return finishing;
    }

    Obstacle reason() {
        return reason;
    }

    Write write() {
        return write;
    }

    Relation table() {
        return table;
    }

    Staging staging() {
        return staging;
    }
}
