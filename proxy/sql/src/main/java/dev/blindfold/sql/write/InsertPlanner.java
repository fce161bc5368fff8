package dev.blindfold.sql.write;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.plan.Pipeline;
import dev.blindfold.sql.rewrite.Analysis;
import dev.blindfold.sql.rewrite.StagedTable;
import dev.blindfold.sql.secrecy.Lineage;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.With;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.BuiltinTypes;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Stages the rows of an INSERT, and computes its DO UPDATE where the database cannot. */
final class InsertPlanner {
    private final RowPlanner rows;
    private final Analysis analysis;
    private final Staging staging;
    private final Write.Insert insert;
    private final ChangePlanner change;

    InsertPlanner(RowPlanner rows, Write.Insert insert) {
        this.rows = rows;
        this.analysis = rows.analysis();
        this.staging = rows.staging();
        this.insert = insert;
        this.change = rows.change(Trigger.Event.INSERT, List.of());
    }

    RowPlanner.Result plan() {
        ConflictPlanner conflicts =
                ConflictPlanner.isNeeded(analysis, insert) ? new ConflictPlanner(rows, insert) : null;
        if (conflicts != null) {
            change.require(conflicts.proposed());
        }
        List<List<Expr>> listed = insert.rows().orElse(List.of());
        Query source = listed.size() > 1 ? list(listed) : query(listed);
        List<Expr> tallies = conflicts == null
                        && !change.needs().followsRows()
                        && !change.needs().firesBefore()
                ? Tallies.in(source, analysis.effects())
                : List.of();
        source = Tallies.without(source, tallies).withWith(insert.with().and(source.with()));
        String overriding = change.endInsert(insert.overriding());
        Pipeline.Load load = rows.load(source, rows.finishing()::plan);
        Write.OnConflict clause = conflicts == null ? insert.onConflict() : conflicts.plan(change);
        boolean numbered = conflicts != null || change.needs().followsRows();
        Write rewritten = ofStaged(
                rows,
                change,
                overriding,
                clause,
                numbered ? List.of(staging.table().notingRow()) : tallies);
        return rows.result(
                source, load, rewritten, StagedTable.CURRENT_ROW, conflicts == null ? null : conflicts::conflicts);
    }

    /** The INSERT that reads the staged rows. It tests the conditions at each. */
    static Write ofStaged(
            RowPlanner rows,
            ChangePlanner change,
            String overriding,
            Write.@Nullable OnConflict clause,
            List<Expr> conditions) {
        Query.Select values = Query.Select.of(
                Lists.map(change.assignments(), it -> new Target(it.value(), it.column())),
                rows.rows(),
                Expr.Form.join(Syntax.AND, conditions));
        return new Write.Insert(
                With.NONE,
                rows.write().table(),
                Lists.map(change.assignments(), Write.Assignment::column),
                overriding,
                Query.of(values),
                clause,
                rows.write().returning());
    }

    /** Each output keeps its position, which ORDER BY and GROUP BY may name. */
    private Query query(List<List<Expr>> listed) {
        Query source = insert.source() != null && listed.isEmpty()
                ? insert.source()
                : Query.of(Query.Select.of(
                        Lists.map(
                                listed.isEmpty() ? List.<Expr>of() : listed.getFirst(), it -> new Target(it, "value")),
                        List.of(),
                        null));
        boolean editable = source.body() instanceof Query.Select select && select.distinctOn() == null;
        for (int i = 0; i < insert.columns().size(); i++) {
            Relation.Column column = column(i);
            Write.Assignment assignment = Write.Assignment.of(
                    column.name(), Lineage.outputs(source, i).getFirst());
            if (editable) {
                change.insert(assignment, this::isConstant);
            } else if (!change.isOmitted(assignment)
                    || !change.needs().generated().containsKey(column.name())) {
                change.stage(column, assignment.value(), false);
            }
            if (staging.outputs().size() == i) {
                staging.select(Expr.Literal.NULL);
            }
        }
        return editable ? source.withBody(((Query.Select) source.body()).withTargets(staging.outputs())) : source;
    }

    /** A column that is the same in all rows is left to the write. One with some defaults gets another that says which. */
    private Query list(List<List<Expr>> listed) {
        List<List<Expr>> columns = new ArrayList<>();
        for (int i = 0; i < insert.columns().size(); i++) {
            Relation.Column column = column(i);
            List<Write.Assignment> values = Lists.map(
                    Lineage.outputs(requireNonNull(insert.source()), i), it -> Write.Assignment.of(column.name(), it));
            Write.Assignment first = values.getFirst();
            if (values.stream().allMatch(change::isOmitted)) {
                continue;
            }
            if (values.stream().allMatch(first::equals)
                    && values.stream()
                            .allMatch(it ->
                                    analysis.secrets().influence(it.value()).isEmpty())
                    && !change.isRequired(column.name())
                    && isConstant(first)) {
                change.insert(first, _ -> true);
                continue;
            }
            columns.add(Lists.map(
                    values, it -> change.typed(change.isOmitted(it) ? Expr.Literal.NULL : it.value(), column)));
            boolean someDefault = values.stream().anyMatch(change::isOmitted);
            change.stage(column, columns.getLast().getFirst(), someDefault || !BuiltinTypes.isBuiltin(column.type()));
            if (someDefault) {
                columns.add(Lists.map(values, it -> change.isOmitted(it) ? Expr.Literal.TRUE : Expr.Literal.FALSE));
                change.defaultWhere(column.name(), staging.plain(Expr.Literal.TRUE));
            }
        }
        columns.add(Collections.nCopies(listed.size(), Expr.Literal.NULL));
        return Query.of(new Query.Rows(Lists.generate(listed.size(), row -> Lists.map(columns, it -> it.get(row)))));
    }

    /** A constant stays in the write, where it takes the column's type. */
    private boolean isConstant(Write.Assignment assignment) {
        return analysis.effects().isConstant(assignment.value()) && rows.staysInUpdate(assignment);
    }

    private Relation.Column column(int index) {
        return rows.table().column(insert.columns().get(index)).orElseThrow();
    }
}
