package dev.blindfold.sql.write;

import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.plan.Pipeline;
import dev.blindfold.sql.plan.WriteFacts;
import dev.blindfold.sql.rewrite.StagedTable;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.With;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Plans a COPY FROM as an INSERT of staged rows, which the proxy fills itself. The pipeline's source only picks among
 * them: it returns the numbers of the rows that meet the COPY's WHERE, and has no output if there is none.
 */
public final class CopyPlanner {
    private final RowPlanner rows;
    private final Write.Insert insert;
    private final @Nullable Expr where;

    CopyPlanner(RowPlanner rows, @Nullable Expr where) {
        this.rows = rows;
        this.insert = (Write.Insert) rows.write();
        this.where = where;
    }

    /** What the binder gets in place of the COPY. It binds RETURNING as WHERE has to be bound. */
    public static Write statement(Name table, List<String> columns, @Nullable Expr where) {
        return new Write.Insert(
                With.NONE,
                new From.Table(table, false, null, null, Position.NONE),
                columns,
                "SYSTEM",
                Query.of(new Query.Rows(List.of(Collections.nCopies(columns.size(), Expr.Literal.NULL)))),
                null,
                where == null ? List.of() : List.of(new Target(where, "wanted")));
    }

    /** The staged column that takes a field. */
    public static int value(int field) {
        return Pipeline.ROW + 1 + 2 * field;
    }

    /** The boolean column that says which rows take the default for a field. */
    public static int defaulted(int field) {
        return value(field) + 1;
    }

    RowPlanner.Result plan() {
        if (rows.analysis().writeFacts(rows.table()).has(WriteFacts.Trait.ROW_SECURITY)) {
            throw SqlException.refusal(
                    "COPY FROM not supported with row-level security", "Use INSERT statements instead.");
        }
        if (where != null && !Trees.inventory(where).queries().isEmpty()) {
            throw new SqlException(SqlState.FEATURE_NOT_SUPPORTED, "cannot use subquery in COPY FROM WHERE condition");
        }
        Staging staging = rows.staging();
        ChangePlanner change = rows.change(Trigger.Event.INSERT, List.of());
        for (String name : insert.columns()) {
            int value = staging.blank(rows.table().column(name).orElseThrow(), -1);
            int flag = staging.blank(Pipeline.Column.plain(SqlType.BOOLEAN));
            if (!change.needs().generated().containsKey(name)) {
                change.send(name, value);
                change.defaultWhere(name, flag);
            }
        }
        String alias = insert.table().name();
        Set<String> tested = where == null ? Set.of() : RowNeeds.columnsIn(where, alias, rows.table());
        change.require(tested);
        if (where != null) {
            // A row that is left out has drawn its numbers too.
            WriteFacts facts = rows.analysis().writeFacts(rows.table());
            change.require(facts.sequences().keySet().stream()
                    .filter(name -> rows.table().column(name).isPresent())
                    .collect(Collectors.toSet()));
            change.require(facts.columns(WriteFacts.Mark.IDENTITY));
        }
        change.endInsert(insert.overriding());
        if (where != null) {
            staging.select(Expr.Column.of(alias, Staging.ownName(Pipeline.ROW)));
        }
        From image = staging.image(alias, rows.table(), change.fresh(tested), List.of(Pipeline.ROW), -1);
        Query filter = Query.of(Query.Select.of(staging.outputs(), List.of(image), where));
        Pipeline.Load load = rows.load(filter, rows.finishing()::plan);
        Write staged = InsertPlanner.ofStaged(
                rows,
                change,
                insert.overriding(),
                null,
                change.needs().followsRows() ? List.of(staging.table().notingRow()) : List.of());
        return rows.result(filter, load, staged, StagedTable.CURRENT_ROW, null);
    }
}
