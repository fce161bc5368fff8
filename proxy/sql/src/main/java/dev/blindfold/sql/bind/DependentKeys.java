package dev.blindfold.sql.bind;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.TreeMapper;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Adds to GROUP BY the columns that a table's primary key stood for there, in a query that is known to be valid and whose
 * tables have become subqueries, which have no keys.
 */
final class DependentKeys {
    private DependentKeys() {}

    static Query added(Query query, Predicate<Expr> isAggregate) {
        if (!(query.body() instanceof Query.Select select)
                || select.groupBy().isEmpty()
                || select.groupBy().stream()
                        .anyMatch(key ->
                                key instanceof Expr.Form it && it.syntax().isGroupingSet())) {
            return query;
        }
        List<Expr> keys = Lists.map(select.groupBy(), select::resolve);
        Set<String> aliases = Scope.aliases(select.from());
        Set<Expr> loose = new LinkedHashSet<>();
        TreeMapper finder = new TreeMapper() {
            @Override
            public Expr expr(Expr expr) {
                if (keys.contains(expr) || isAggregate.test(expr)) {
                    return expr;
                }
                if (expr instanceof Expr.Column column && aliases.contains(column.alias())) {
                    loose.add(column);
                }
                return super.expr(expr);
            }
        };
        finder.targets(select.targets());
        finder.optional(select.having());
        finder.order(query.order());
        return query.withBody(new Query.Select(
                select.distinctOn(),
                select.targets(),
                select.from(),
                select.where(),
                Lists.concat(select.groupBy(), List.copyOf(loose)),
                select.having(),
                select.windows()));
    }
}
