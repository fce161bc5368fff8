package dev.blindfold.sql.bind;

import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.Trees;

/** PostgreSQL's rule for which views can be written without a trigger. */
public final class SimpleViews {
    private SimpleViews() {}

    /** Whether each row of a view's query is one row of one relation. */
    public static boolean isSimple(Query query, Catalog catalog) {
        return query.body() instanceof Query.Select select
                && query.with().ctes().isEmpty()
                && query.limit().equals(Query.Limit.NONE)
                && select.distinctOn() == null
                && select.groupBy().isEmpty()
                && select.having() == null
                && select.from().size() == 1
                && select.from().getFirst() instanceof From.Table table
                && table.sample() == null
                && catalog.relation(table.relation())
                        .filter(it -> it.kind() != 'm')
                        .isPresent()
                && Target.values(select.targets()).stream()
                        .noneMatch(value -> Trees.contains(value, it -> spansRows(it, catalog)));
    }

    private static boolean spansRows(Expr expr, Catalog catalog) {
        return expr instanceof Expr.Call call
                && (call.over() != null
                        || call.function().equals("blindfold.product")
                        || catalog.routine(Name.of(call.name()))
                                .map(routine -> routine.meantBy(call.inputs().size()))
                                .filter(routine -> routine.aggregate() || routine.returnsSet())
                                .isPresent());
    }
}
