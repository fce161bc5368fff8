package dev.blindfold.sql.rewrite;

import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.plan.Pipeline;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.plan.Slot;
import dev.blindfold.sql.print.Printed;
import dev.blindfold.sql.print.Printer;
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
import dev.blindfold.values.SqlType;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Rows that the proxy holds. A statement reads them as a CTE that unnests array parameters. */
public record StagedTable(int number, List<Pipeline.Column> columns) {

    private static final String NAME = Facet.HIDDEN_PREFIX + "staged";
    private static final String CURRENT = "current";

    /** The number of the row that an INSERT is at, once {@link #notingRow} has been tested. */
    public static final Expr CURRENT_ROW = new Expr.Cast(
            Expr.Form.of(Syntax.NULLIF, setting(Pipeline.CURRENT_ROW), Expr.Literal.string("")),
            Unnesting.nameOf(SqlType.INTEGER));

    public static boolean is(From.Table table) {
        return table.isCte() && table.relation().name().startsWith(NAME);
    }

    static boolean has(Expr.Column column) {
        return column.alias().startsWith(NAME);
    }

    /** Whether an alias is that of a {@linkplain #current current row}, which no FROM item defines. */
    public static boolean isCurrent(String alias) {
        return alias.startsWith(NAME) && alias.endsWith(CURRENT);
    }

    public static Expr setting(String name) {
        return Expr.Call.of("pg_catalog", "current_setting", Expr.Literal.string(name), Expr.Literal.TRUE);
    }

    /** Sets a setting for the rest of the transaction, and is never NULL. */
    public static Expr noting(String setting, Expr... parts) {
        return Expr.Call.of(
                "pg_catalog",
                "set_config",
                Expr.Literal.string(setting),
                Expr.Call.of("pg_catalog", "concat", parts),
                Expr.Literal.TRUE);
    }

    /**
     * An UPDATE or a DELETE that takes the arrays' first elements. The database expects ten rows of {@code unnest}, so for one
     * row it would plan the general text anew at every run.
     */
    public static @Nullable Printed forOneRow(Plan write, Pipeline rows) {
        if (!(write instanceof Plan.Direct direct)
                || !(direct.tree() instanceof Write.Update || direct.tree() instanceof Write.Delete)) {
            return null;
        }
        TreeMapper first = new TreeMapper() {
            @Override
            public Expr expr(Expr expr) {
                return expr instanceof Expr.Call call
                                && call.function().equals("unnest")
                                && call.arguments().getFirst() instanceof Expr.Param array
                                && direct.slots().get(array.index()) instanceof Slot.Staged slot
                                && slot.rows() == rows.number()
                        ? new Expr.Path(array, List.of(new Expr.Step(null, null, Expr.Literal.number(1), false)))
                        : super.expr(expr);
            }
        };
        return Printer.print(first.statement(direct.tree()));
    }

    String name() {
        return NAME + number;
    }

    public From.Table table() {
        return From.Table.cte(name(), name());
    }

    public Expr.Column column(int index) {
        return Expr.Column.of(name(), "c" + index);
    }

    /** A condition that always holds. ON CONFLICT and RETURNING cannot see an INSERT's source, but can see a setting. */
    public Expr notingRow() {
        return Expr.Form.of(Syntax.IS_NOT_NULL, noting(Pipeline.CURRENT_ROW, column(Pipeline.ROW)));
    }

    /** A column of the {@linkplain #CURRENT_ROW current row}. */
    public Expr.Column current(int index) {
        return Expr.Column.of(name() + CURRENT, "c" + index);
    }

    Rewriter.CteShape shape(Rewriter rewriter) {
        for (int i = 0; i < columns.size(); i++) {
            rewriter.define(current(i), operand(rewriter, i, true));
        }
        return new Rewriter.CteShape(
                Lists.generate(columns.size(), i -> column(i).name()),
                Layout.of(Lists.generate(columns.size(), i -> operand(rewriter, i, false))));
    }

    /** Has only the columns that the rewritten statement uses, so that no other is sealed or sent. */
    With definition(Rewriter.CteShape shape, Trees.Inventory reader) {
        Set<String> used = new HashSet<>(Set.of(column(Pipeline.ROW).name()));
        for (Expr expr : reader.expressions()) {
            if (expr instanceof Expr.Column it && it.alias().equals(name())) {
                used.add(it.name());
            }
        }
        List<Target> targets = shape.layout().targets(shape.columns()).stream()
                .filter(target -> used.contains(target.name()))
                .toList();
        Query rows = Query.of(Query.Select.of(targets, List.of(), null));
        return new With(false, List.of(new With.Cte(name(), List.of(), null, rows)));
    }

    private Operand operand(Rewriter rewriter, int index, boolean current) {
        Pipeline.Column column = columns.get(index);
        EncryptedColumn target = column.target();
        if (target == null) {
            Expr values = values(rewriter, index, null, column.type(), current);
            EncryptedColumn source = column.cellOf();
            return source == null
                    ? new Operand.Plain(values)
                    : new Operand.Encrypted(source, source.type(), source.type(), Map.of(Facet.CELL, values), false);
        }
        Map<Facet, Expr> facets = new EnumMap<>(Facet.class);
        for (Facet facet : column.identity().isEmpty() ? target.valueFacets() : target.facets()) {
            facets.put(facet, Rewriter.unpack(facet, values(rewriter, index, facet, SqlType.BYTEA, current)));
        }
        return new Operand.Encrypted(target, target.type(), target.type(), facets, true);
    }

    /** One row's value comes from a JSON array, because finding an element of an SQL array means passing all before it. */
    private Expr values(Rewriter rewriter, int index, @Nullable Facet facet, SqlType type, boolean current) {
        Plan.Carrier carrier = Plan.Carrier.of(type);
        Expr array = rewriter.slot(new Slot.Staged(number, index, facet, current ? SqlType.JSONB : carrier.array()));
        Expr value = current
                ? Expr.Call.of("pg_catalog", "jsonb_array_element_text", array, CURRENT_ROW)
                : Expr.Call.of("pg_catalog", "unnest", array);
        return !current && carrier.element().equals(type)
                ? value
                : new Expr.Cast(value, rewriter.analysis().nameOf(type));
    }
}
