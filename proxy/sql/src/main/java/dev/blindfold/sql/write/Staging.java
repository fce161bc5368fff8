package dev.blindfold.sql.write;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.plan.WriteFacts;
import dev.blindfold.sql.rel.Finishing;
import dev.blindfold.sql.rewrite.Analysis;
import dev.blindfold.sql.rewrite.Obstacle;
import dev.blindfold.sql.rewrite.Rewriter;
import dev.blindfold.sql.rewrite.SpliceForms;
import dev.blindfold.sql.rewrite.StagedTable;
import dev.blindfold.sql.rewrite.Unnesting;
import dev.blindfold.sql.secrecy.Flow;
import dev.blindfold.sql.secrecy.Lineage;
import dev.blindfold.sql.secrecy.Writes;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.With;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.SqlType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Plans a write whose rows or values the database cannot compute. A query finds them, and locks the rows that will
 * change, so their addresses stay good until the write that follows in the same transaction.
 */
public final class Staging {
    /** The query and its plan, the rows that it gives, and the write that takes them. */
    public record Result(Query query, Plan source, StagedTable rows, Write write) {}

    /** The system columns that single out a version of a row. */
    static final List<String> ADDRESS = List.of("tableoid", "ctid");

    private final Analysis analysis;
    private final Finishing finishing;
    private final Obstacle reason;
    private final Write write;
    private final Relation table;
    private final List<Target> outputs = new ArrayList<>();
    private final Map<Integer, Relation.Column> destinations = new HashMap<>();
    private final Map<Integer, List<Plan.Edit>> edits = new HashMap<>();
    private final Map<Integer, EncryptedColumn> cells = new HashMap<>();
    private final Map<Integer, Integer> guards = new HashMap<>();

    public Staging(Analysis analysis, Finishing finishing, Obstacle reason, Write write) {
        this.analysis = analysis;
        this.finishing = finishing;
        this.reason = reason;
        this.write = write;
        this.table = analysis.bound().table(write.table());
    }

    public Result plan() {
        if (write.returning().stream()
                .anyMatch(target -> !Trees.inventory(target.value()).queries().isEmpty())) {
            throw reason.refusal("RETURNING cannot then have a subquery, which would see a later snapshot.");
        }
        if (reason.isRepetition() && analysis.writeFacts(table).has(WriteFacts.Trait.RULES)) {
            throw reason.refusal("The table's rules would see another statement.");
        }
        return switch (write) {
            case Write.Insert it -> insert(it);
            case Write.Update it -> {
                Expr address = address();
                List<Write.Assignment> assignments = Lists.map(it.assignments(), this::assignment);
                Write update = new Write.Update(With.NONE, it.table(), assignments, rows(), address, returning());
                yield stage(lockingQuery(it.from(), it.where(), "NO KEY UPDATE"), update);
            }
            case Write.Delete it -> {
                Write delete = new Write.Delete(With.NONE, it.table(), rows(), address(), returning());
                yield stage(lockingQuery(it.using(), it.where(), "UPDATE"), delete);
            }
            case Write.Merge it -> merge(it);
        };
    }

    /** Whether the write can compute a value itself, from the row that it changes. */
    static boolean staysInWrite(Write.Assignment assignment, Write write, Analysis analysis) {
        return usesOnlyTarget(assignment.value(), write)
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

    /** The source of a {@link LockedMerge} takes the locks itself. */
    private Result merge(Write.Merge merge) {
        requireTable();
        Expr on = new TreeMapper() {
            @Override
            public Expr expr(Expr expr) {
                return expr instanceof Expr.Column && !usesOnlyTarget(expr, write)
                        ? output(expr, null)
                        : super.expr(expr);
            }
        }.expr(merge.on());
        List<Write.When> clauses = Lists.map(merge.clauses(), this::clause);
        List<Target> returning = returning();
        Query query = Query.of(Query.Select.of(outputs, List.of(merge.source()), LockedMerge.anyClauseActs()));
        return stage(
                query.withWith(merge.with()),
                new Write.Merge(With.NONE, merge.table(), StagedTable.table(), on, clauses, returning));
    }

    /** A value is computed only for the rows that its clause acts on, since it might fail for the others. */
    private Write.When clause(Write.When when) {
        Expr acts = requireNonNull(when.condition());
        int guard = outputs.size();
        Expr staged = output(acts, null);
        List<Write.Assignment> assignments = Lists.map(when.assignments(), it -> {
            if (!it.steps().isEmpty()) {
                throw reason.refusal("A MERGE that assigns to an element or a field cannot be finished.");
            }
            if (staysInWrite(it, write, analysis)) {
                return it;
            }
            guards.put(outputs.size(), guard);
            return it.with(output(
                    Expr.Form.of(Syntax.CASE, acts, it.value(), Expr.Literal.NULL),
                    table.column(it.column()).orElseThrow()));
        });
        return new Write.When(when.matched(), staged, when.action(), when.overriding(), assignments);
    }

    private Result insert(Write.Insert insert) {
        if (insert.source() == null) {
            throw reason.refusal("ON CONFLICT cannot be finished outside the database.");
        }
        Query source = insert.source();
        List<List<Expr>> listed = insert.rows().orElse(List.of());
        if (listed.size() == 1) {
            source = Query.of(Query.Select.of(
                    Lists.map(listed.getFirst(), value -> new Target(value, "value")), List.of(), null));
        } else if (!listed.isEmpty()) {
            source = Query.of(new Query.Rows(Lists.map(
                    listed,
                    row -> Lists.generate(
                            row.size(), i -> typed(row.get(i), insert.columns().get(i))))));
        }
        List<String> columns = new ArrayList<>();
        List<Target> values = new ArrayList<>();
        List<Target> selected = new ArrayList<>();
        for (int i = 0; i < insert.columns().size(); i++) {
            Relation.Column column = table.column(insert.columns().get(i)).orElseThrow();
            Expr value = Lineage.outputs(source, i).getFirst();
            // A constant stays in the write, where it takes the column's type.
            boolean stays = source.body() instanceof Query.Select select
                    && select.distinctOn() == null
                    && (value.equals(Expr.Keyword.DEFAULT)
                            || (analysis.effects().isConstant(value)
                                    && staysInWrite(Write.Assignment.of(column.name(), value), write, analysis)));
            selected.add(new Target(stays ? Expr.Literal.NULL : value, "value"));
            Expr staged = output(selected.getLast().value(), stays ? null : column);
            if (!value.equals(Expr.Keyword.DEFAULT)) {
                columns.add(column.name());
                values.add(new Target(stays ? value : staged, column.name()));
            }
        }
        source = source.body() instanceof Query.Select select ? source.withBody(select.withTargets(selected)) : source;
        Write.Insert rewritten = new Write.Insert(
                With.NONE,
                insert.table(),
                columns,
                insert.overriding(),
                Query.of(Query.Select.of(values, rows(), null)),
                insert.onConflict(),
                insert.returning());
        if (Trees.inventory(rewritten).leaves().stream()
                .anyMatch(leaf -> leaf instanceof From.Table it && it.isCte() && !it.equals(StagedTable.table()))) {
            throw reason.refusal("ON CONFLICT cannot then use WITH.");
        }
        return stage(source.withWith(insert.with().and(source.with())), rewritten);
    }

    /** In a VALUES list outside INSERT, a quoted literal would be text. */
    private Expr typed(Expr value, String column) {
        SqlType type = table.column(column).orElseThrow().type().unmodified();
        if (value.equals(Expr.Keyword.DEFAULT) || !BuiltinTypes.isBuiltin(type)) {
            throw reason.refusal("A list of several rows with DEFAULT or a user-defined type cannot be finished.");
        }
        return analysis.constants().isOpen(value) ? new Expr.Cast(value, Unnesting.nameOf(type)) : value;
    }

    private Write.Assignment assignment(Write.Assignment assignment) {
        Relation.Column column = table.column(assignment.column()).orElseThrow();
        Expr.Column self = Expr.Column.of(write.table().name(), column.name());
        SpliceForms.Editing editing = column.encrypted() == null
                ? null
                : SpliceForms.editing(assignment.value(), self, column.encrypted(), analysis);
        if (editing != null) {
            edits.put(outputs.size(), editing.edits());
            return assignment.with(output(editing.cell(), column));
        }
        return staysInWrite(assignment, write, analysis)
                ? assignment
                : assignment.with(output(assignment.value(), column));
    }

    /** The write no longer reads the other tables, so the columns that RETURNING takes from them are staged too. */
    private List<Target> returning() {
        return new TreeMapper() {
            @Override
            public Expr expr(Expr expr) {
                if (usesOnlyTarget(expr, write) || !(expr instanceof Expr.Column || expr instanceof Expr.Star)) {
                    return super.expr(expr);
                }
                if (analysis.secrets().influence(expr).isEmpty()) {
                    return output(expr, null);
                }
                EncryptedColumn column = expr instanceof Expr.Column it
                        ? analysis.bound()
                                .column(it)
                                .map(Relation.Column::encrypted)
                                .orElse(null)
                        : null;
                if (column == null || column.facets().contains(Facet.WRITTEN)) {
                    throw reason.refusal("RETURNING cannot then have this column of another table.");
                }
                cells.put(outputs.size(), column);
                return output(SpliceForms.rawCell((Expr.Column) expr), null);
            }
        }.targets(write.returning());
    }

    /** A subquery would see the later snapshot of the write. */
    private static boolean usesOnlyTarget(Expr expr, Write write) {
        Trees.Inventory parts = Trees.inventory(expr);
        return parts.queries().isEmpty() && Set.of(write.table().name()).containsAll(parts.freeAliases());
    }

    private Expr output(Expr value, Relation.@Nullable Column destination) {
        if (destination != null) {
            destinations.put(outputs.size(), destination);
        }
        outputs.add(new Target(value, "c" + outputs.size()));
        return StagedTable.column(outputs.size() - 1);
    }

    private void requireTable() {
        if (!table.isTable()) {
            throw reason.refusal(
                    "Only a table's rows can be read, computed and written back, not a view's or a foreign table's.");
        }
        Addressing.hindrance(write, analysis.writeFacts(table)).ifPresent(why -> {
            throw reason.refusal("The rows would be found first, and then written by their addresses. " + why);
        });
    }

    /** The condition that matches each staged row to the row that it was read from. */
    private Expr address() {
        requireTable();
        return new Expr.Form(Syntax.AND, Lists.map(ADDRESS, name -> {
            Expr column = Expr.Column.of(write.table().name(), name);
            return Expr.Operator.of(column, "=", output(column, null));
        }));
    }

    private Query lockingQuery(List<From> others, @Nullable Expr where, String strength) {
        Query.Select select = Query.Select.of(outputs, Lists.concat(List.of(write.table()), others), where);
        return new Query(
                write.with(),
                select,
                List.of(),
                Query.Limit.NONE,
                List.of(new Query.Lock(strength, List.of(write.table().name()), "")));
    }

    private static List<From> rows() {
        return List.of(StagedTable.table());
    }

    private List<Expr> secretOutputs(Query source) {
        return destinations.entrySet().stream()
                .filter(destination -> destination.getValue().encrypted() != null)
                .flatMap(destination -> Lineage.outputs(source, destination.getKey()).stream())
                .toList();
    }

    private Result stage(Query source, Write rewritten) {
        if (Trees.inventory(source).expressions().stream()
                .anyMatch(it -> it instanceof Expr.Call call
                        && Set.of("currval", "lastval").contains(call.function()))) {
            throw reason.refusal("A sequence's last value would be read before any row is written.");
        }
        Set<Expr> counters = Counters.of(source, secretOutputs(source), analysis);
        destinations.forEach((index, column) -> {
            if (column.encrypted() == null) {
                Lineage.outputs(source, index).stream()
                        // Like a WHERE, the choice of a MERGE's clause decides which rows are written, not what.
                        .map(value ->
                                guards.containsKey(index) ? Flow.sources(value).getFirst() : value)
                        .forEach(value -> analysis.secrets()
                                .influence(value, counters)
                                .ifPresent(secret -> {
                                    throw Writes.intoPlainColumn(secret, table, column.name());
                                }));
            }
        });
        Finishing.Typed query = finishing.plan(source);
        List<Plan.StagedColumn> columns = Lists.generate(outputs.size(), i -> {
            if (!BuiltinTypes.isBuiltin(query.types().get(i))) {
                throw reason.refusal("A value of a user-defined type cannot pass through the proxy in a write.");
            }
            EncryptedColumn target =
                    destinations.containsKey(i) ? destinations.get(i).encrypted() : null;
            // The wrong type is an error even if no row has a value. A bare NULL has no type yet.
            if (target != null
                    && !edits.containsKey(i)
                    && !Lineage.outputs(source, i).equals(List.of(Expr.Literal.NULL))) {
                finishing.describer().requireAssignable(query.types().get(i), target.type());
            }
            return new Plan.StagedColumn(
                    query.types().get(i),
                    target,
                    edits.getOrDefault(i, List.of()),
                    cells.get(i),
                    guards.getOrDefault(i, -1));
        });
        return new Result(source, query.plan(), new StagedTable(columns), rewritten);
    }
}
