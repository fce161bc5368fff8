package dev.blindfold.sql.write;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.plan.Pipeline;
import dev.blindfold.sql.plan.WriteFacts;
import dev.blindfold.sql.rewrite.Analysis;
import dev.blindfold.sql.rewrite.Rewriter;
import dev.blindfold.sql.rewrite.StagedTable;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.SortKey;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.With;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.SqlType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * An upsert whose DO UPDATE the proxy computes. The rows that are likely to be in the way are locked and read first.
 * The write is still one INSERT, so the database's own index decides what conflicts. Its DO UPDATE takes the values that
 * were computed for that very row, and notes any other conflict, for a second round.
 */
final class ConflictPlanner {
    private final RowPlanner rows;
    private final Analysis analysis;
    private final Staging staging;
    private final Write.Insert insert;
    private final Write.OnConflict clause;
    private final ChangePlanner change;
    private final List<Expr> keys;
    private final List<Integer> address;
    private Pipeline.@Nullable Load locate;
    private Pipeline.@Nullable Load compute;

    ConflictPlanner(RowPlanner rows, Write.Insert insert) {
        this.rows = rows;
        this.analysis = rows.analysis();
        this.staging = rows.staging();
        this.insert = insert;
        this.clause = requireNonNull(insert.onConflict());
        rows.requireTable();
        WriteFacts facts = analysis.writeFacts(rows.table());
        if (facts.has(WriteFacts.Trait.ADDRESS_DENIED)) {
            throw rows.refusal("Reading the rows that conflict takes the SELECT privilege on the whole table.");
        }
        change = rows.change(Trigger.Event.UPDATE, clause.assignments());
        List<Expr> written = clause.constraint() == null
                ? clause.keys()
                : Lists.map(facts.constraints().getOrDefault(clause.constraint(), List.of()), rows::own);
        // The database has yet to generate such a key, so only the INSERT can find its conflicts.
        keys = Collections.disjoint(facts.columns(WriteFacts.Mark.GENERATED), columnsIn(written, target()))
                ? written
                : List.of();
        address = Lists.map(List.of(SqlType.OID, SqlType.TID), type -> staging.blank(Pipeline.Column.plain(type)));
    }

    static boolean isNeeded(Analysis analysis, Write.Insert insert) {
        Write.OnConflict clause = insert.onConflict();
        return clause != null
                && !clause.assignments().isEmpty()
                && (!new RowNeeds(analysis, insert, Trigger.Event.UPDATE, RowNeeds.assigned(clause.assignments()))
                                .isEmpty()
                        || analysis.bound().table(insert.table()).fires(Trigger.Event.INSERT)
                        || !canPlan(analysis, insert, clause));
    }

    /** The columns of the proposed row that the proxy has to know. */
    Set<String> proposed() {
        Set<String> columns = computedFrom();
        columns.addAll(columnsIn(Lists.concat(keys, filter()), target()));
        return columns;
    }

    /** Returns the clause for the write. The proposed rows must have been loaded. */
    Write.OnConflict plan(ChangePlanner proposal) {
        if (!rows.table().fires(Trigger.Event.INSERT) && !computedFrom().isEmpty()) {
            analysis.describer()
                    .triggerOnProposed(rows.table().oid(), computedFrom())
                    .ifPresent(name -> {
                        throw rows.refusal("Trigger " + name + " may change the proposed row after it has been used.");
                    });
        }
        From proposed = staging.image(
                clause.excluded(),
                rows.table(),
                proposal.fresh(proposed()),
                Lists.concat(List.of(Pipeline.ROW), address),
                -1);
        // No index covers the tables that inherit.
        From.Table own = insert.table();
        List<From> from = List.of(
                proposed, new From.Table(own.relation(), rows.table().kind() == 'r', own.alias(), null, own.at()));
        locate = keys.isEmpty() ? null : locate(from);

        staging.select(ofProposed(Pipeline.ROW));
        Expr acts = change.onConflict();
        change.update(clause.assignments(), this::stays);
        List<Expr> conditions = Lists.concat(isAt(this::ofProposed), Expr.Form.parts(Syntax.AND, clause.where()));
        Query query = Query.of(Query.Select.of(staging.outputs(), from, Expr.Form.join(Syntax.AND, conditions)));
        compute = rows.load(
                (Query) WithQueries.forSecondReader(insert.with(), query, insert.source(), analysis, rows.reason()),
                rows.finishing()::plan);

        Expr space = Expr.Literal.string(" ");
        Expr noted = StagedTable.noting(
                Pipeline.UNFORESEEN,
                StagedTable.setting(Pipeline.UNFORESEEN),
                StagedTable.CURRENT_ROW,
                space,
                rows.own(Staging.ADDRESS.getFirst()),
                space,
                rows.own(Staging.ADDRESS.getLast()),
                space);
        Expr foreseen = new Expr.Form(Syntax.AND, isAt(staging.table()::current));
        return with(
                change.assignments(), Expr.Form.of(Syntax.CASE, foreseen, acts, Expr.Form.of(Syntax.IS_NULL, noted)));
    }

    Pipeline.Conflicts conflicts(Pipeline.Change update) {
        return new Pipeline.Conflicts(
                locate, address.getFirst(), address.getLast(), requireNonNull(compute), update, clause.where() != null);
    }

    private Pipeline.Load locate(List<From> from) {
        List<Expr> conditions = new ArrayList<>(filter());
        filter().forEach(it -> conditions.add(RowNeeds.over(clause.excluded(), it)));
        keys.forEach(key -> conditions.add(agree(key, RowNeeds.over(clause.excluded(), key))));
        staging.select(ofProposed(Pipeline.ROW));
        for (int i = 0; i < address.size(); i++) {
            staging.fill(address.get(i), staging.select(rows.own(Staging.ADDRESS.get(i))), true);
        }
        Query query = new Query(
                With.NONE,
                Query.Select.of(staging.outputs(), from, Expr.Form.join(Syntax.AND, conditions)),
                List.of(new SortKey(new Expr.Ordinal(0), false, List.of(), null)),
                Query.Limit.NONE,
                List.of(new Query.Lock("NO KEY UPDATE", List.of(target()), "")));
        return staging.load(query, rows.finishing().plan(query));
    }

    /** No index would serve IS NOT DISTINCT FROM. */
    private Expr agree(Expr key, Expr proposed) {
        Expr equal = Expr.Operator.of(key, "=", proposed);
        Expr bothNull =
                Expr.Form.of(Syntax.AND, Expr.Form.of(Syntax.IS_NULL, key), Expr.Form.of(Syntax.IS_NULL, proposed));
        return key instanceof Expr.Column it
                        && analysis.writeFacts(rows.table())
                                .columns(WriteFacts.Mark.NULLS_CONFLICT)
                                .contains(it.name())
                ? Expr.Form.of(Syntax.OR, equal, bothNull)
                : equal;
    }

    /** The proposed columns that the condition and the computed values read. */
    private Set<String> computedFrom() {
        Set<String> required = change.needs().inputs();
        List<Expr> computed = new ArrayList<>(Expr.Form.parts(Syntax.AND, clause.where()));
        clause.assignments().stream()
                .filter(it -> required.contains(it.column()) || !stays(it))
                .forEach(it -> computed.add(it.value()));
        return columnsIn(computed, clause.excluded());
    }

    private boolean stays(Write.Assignment assignment) {
        return Trees.inventory(assignment.value()).queries().isEmpty()
                && canPlan(analysis, insert, with(List.of(assignment), null));
    }

    private static boolean canPlan(Analysis analysis, Write.Insert insert, Write.OnConflict clause) {
        Write alone = new Write.Insert(With.NONE, insert.table(), List.of(), "", null, clause, List.of());
        return Rewriter.canPlan(analysis, WithQueries.attach(insert.with(), alone));
    }

    private Write.OnConflict with(List<Write.Assignment> assignments, @Nullable Expr where) {
        return new Write.OnConflict(
                clause.keys(), clause.keyFilter(), clause.constraint(), assignments, where, clause.excluded());
    }

    private List<Expr> isAt(IntFunction<Expr> staged) {
        return Lists.generate(
                address.size(),
                i -> Expr.Operator.of(rows.own(Staging.ADDRESS.get(i)), "=", staged.apply(address.get(i))));
    }

    private List<Expr> filter() {
        return keys.isEmpty() ? List.of() : Expr.Form.parts(Syntax.AND, clause.keyFilter());
    }

    private Set<String> columnsIn(List<Expr> exprs, String alias) {
        return RowNeeds.columnsIn(new Expr.Form(Syntax.ROW, exprs), alias, rows.table());
    }

    private Expr ofProposed(int column) {
        return Expr.Column.of(clause.excluded(), Staging.ownName(column));
    }

    private String target() {
        return insert.table().name();
    }
}
