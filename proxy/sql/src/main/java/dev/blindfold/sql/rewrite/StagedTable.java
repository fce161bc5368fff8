package dev.blindfold.sql.rewrite;

import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.plan.Slot;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.With;
import dev.blindfold.values.SqlType;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** The rows of a staged write, which the write reads as a CTE that unnests array parameters. */
public record StagedTable(List<Plan.StagedColumn> columns) {
    public static final String NAME = Facet.HIDDEN_PREFIX + "staged";

    public static From.Table table() {
        return From.Table.cte(NAME, NAME);
    }

    public static boolean is(From.Table table) {
        return table.isCte() && table.relation().name().startsWith(NAME);
    }

    public static Expr.Column column(int index) {
        return Expr.Column.of(NAME, "c" + index);
    }

    Rewriter.CteShape shape(Rewriter rewriter) {
        return new Rewriter.CteShape(
                Lists.generate(columns.size(), i -> column(i).name()),
                Layout.of(Lists.generate(columns.size(), i -> operand(rewriter, i))));
    }

    static With definition(Rewriter.CteShape shape) {
        Query rows = Query.of(Query.Select.of(shape.layout().targets(shape.columns()), List.of(), null));
        return new With(false, List.of(new With.Cte(NAME, List.of(), null, rows)));
    }

    private Operand operand(Rewriter rewriter, int index) {
        Plan.StagedColumn column = columns.get(index);
        EncryptedColumn target = column.target();
        if (target == null) {
            Expr values = Unnesting.unnest(
                    rewriter.slot(new Slot.Staged(
                            index, null, Plan.Carrier.of(column.type()).array())),
                    column.type());
            EncryptedColumn source = column.cellOf();
            return source == null
                    ? new Operand.Plain(values)
                    : new Operand.Encrypted(source, source.type(), source.type(), Map.of(Facet.CELL, values), false);
        }
        Map<Facet, Expr> facets = new EnumMap<>(Facet.class);
        for (Facet facet : target.facets()) {
            Expr array = rewriter.slot(
                    new Slot.Staged(index, facet, Plan.Carrier.of(SqlType.BYTEA).array()));
            facets.put(facet, Rewriter.unpack(facet, Unnesting.unnest(array, SqlType.BYTEA)));
        }
        return new Operand.Encrypted(target, target.type(), target.type(), facets, true);
    }
}
