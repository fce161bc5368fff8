package dev.blindfold.sql.batch;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.SortKey;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TreeMapper;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A SELECT in two halves, with a table between them.
 *
 * @param each gives that table's rows for one batch
 * @param merge gives fewer rows that mean the same as the table's
 * @param keys values on which two of its rows must agree to be compared with each other
 * @param rest stands in place of the SELECT
 */
record Reduction(Query each, @Nullable Query merge, List<Expr> keys, Query rest) {
    /** A column of the table between. */
    static Expr column(String table, int index) {
        return Expr.Column.of(table, "c" + index);
    }

    /** Computes the outputs for each batch, and leaves ORDER BY and LIMIT. Under a LIMIT, only the best are kept. */
    static Reduction ofOutputs(Block block, String table) {
        Query query = block.query();
        Query.Select select = block.select();
        List<Expr> values = new ArrayList<>(Target.values(select.targets()));
        List<SortKey> order = Lists.map(
                query.order(),
                key -> key.with(
                        switch (key.value()) {
                            case Expr.Ordinal it -> it;
                            case Expr it -> new Expr.Ordinal(place(values, it));
                        }));
        if (values.isEmpty()) {
            values.add(Expr.Literal.TRUE);
        }
        boolean limited = query.limit().count() != null;
        Query.Limit reach = Limits.reach(query.limit());
        Query each = new Query(
                query.with(),
                select.withTargets(Target.unnamed(values)),
                limited || select.distinctOn() != null ? order : List.of(),
                reach,
                List.of());
        List<From> from = List.of(From.Table.cte(table, table));
        List<SortKey> later = Lists.map(order, key -> key.with(column(table, ((Expr.Ordinal) key.value()).index())));
        List<Target> all = Target.unnamed(Lists.generate(values.size(), i -> column(table, i)));
        List<Target> outputs = Lists.generate(
                select.targets().size(), i -> select.targets().get(i).with(column(table, i)));
        return new Reduction(
                each,
                limited && !order.isEmpty()
                        ? new Query(query.with(), Query.Select.of(all, from, null), later, reach, List.of())
                        : null,
                List.of(),
                new Query(query.with(), Query.Select.of(outputs, from, null), later, query.limit(), List.of()));
    }

    /** Joins and filters each batch, and keeps the columns that the other clauses read. */
    static Reduction ofRows(Block block, String table) {
        Set<String> aliases = block.aliases();
        List<Expr> values = new ArrayList<>(List.of(Expr.Literal.TRUE));
        TreeMapper change = new TreeMapper() {
            @Override
            public Expr expr(Expr expr) {
                return expr instanceof Expr.Column it && aliases.contains(it.alias())
                        ? column(table, place(values, it))
                        : super.expr(expr);
            }
        };
        Query rest = block.reading(From.Table.cte(table, table), change);
        List<Expr> keys = change.exprs(block.partitionKeys());
        return new Reduction(block.selecting(values, List.of()), null, keys, rest);
    }

    /** Where a value is in a list, to which it is added if need be. */
    static int place(List<Expr> values, Expr value) {
        if (!values.contains(value)) {
            values.add(value);
        }
        return values.indexOf(value);
    }
}
