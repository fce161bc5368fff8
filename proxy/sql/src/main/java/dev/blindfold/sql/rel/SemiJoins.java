package dev.blindfold.sql.rel;

import dev.blindfold.sql.rewrite.Analysis;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Trees;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Narrows a fetch by the rows of other tables. Each condition made here reads those tables a second time, so it is made
 * only where both readings must agree.
 */
final class SemiJoins {
    private static final String STORED_KINDS = "rpm";

    private SemiJoins() {}

    /**
     * For the items of a correlated subquery: conditions that keep only the rows whose keys the outer query has.
     * Without them the whole table is fetched, and is then scanned once for each outer row.
     */
    static List<Expr> withOuterRows(Splitter splitter, List<Expr> conditions, List<From> items) {
        Set<String> own = Placement.aliases(items);
        Map<Fetch, List<Expr>> correlations = new LinkedHashMap<>();
        for (Expr condition : conditions) {
            // Equality is strict, so it does not matter that an outer join may pad the outer rows with NULLs.
            if (condition instanceof Expr.Operator it
                    && it.symbol().equals("=")
                    && it.operands().getFirst() instanceof Expr.Column left
                    && it.operands().getLast() instanceof Expr.Column right
                    && own.contains(left.alias()) != own.contains(right.alias())) {
                Fetch outer = splitter.homeOf((own.contains(left.alias()) ? right : left).alias());
                if (outer != null) {
                    correlations.computeIfAbsent(outer, _ -> new ArrayList<>()).add(condition);
                }
            }
        }
        List<Expr> found = new ArrayList<>();
        correlations.forEach((outer, equalities) -> {
            Expr exists = Expr.Subquery.of(Expr.Subquery.Use.EXISTS, outer.rowsWhere(equalities));
            if (isRepeatable(splitter, exists)
                    && splitter.canRun(Query.of(Query.Select.of(List.of(), items, exists)))) {
                found.add(exists);
            }
        });
        return found;
    }

    /** IN or EXISTS over more rows than the given one has, with only the conditions that the database can test. */
    static Expr widened(Splitter splitter, Expr.Subquery subquery, List<From> items) {
        Query query = subquery.query();
        boolean grows = subquery.kind() == Expr.Subquery.Use.ANY || subquery.kind() == Expr.Subquery.Use.EXISTS;
        if (!grows
                || !(query.body() instanceof Query.Select select)
                || select.where() == null
                || !query.equals(Query.of(Query.Select.of(select.targets(), select.from(), select.where())))
                || !isRepeatable(
                        splitter,
                        Expr.Subquery.of(
                                subquery.kind(),
                                query.withBody(Query.Select.of(select.targets(), select.from(), null))))) {
            return subquery;
        }
        Expr weaker = Narrowing.implied(splitter, select.where(), Lists.concat(items, select.from()));
        if (weaker == null) {
            return subquery;
        }
        Expr widened = new Expr.Subquery(
                subquery.kind(),
                subquery.left(),
                subquery.operator(),
                query.withBody(Query.Select.of(select.targets(), select.from(), weaker)));
        return isRepeatable(splitter, widened) ? widened : subquery;
    }

    /** Whether it depends on nothing but the snapshot. A locked row may be newer than that. */
    private static boolean isRepeatable(Splitter splitter, Expr expr) {
        Analysis analysis = splitter.analysis();
        Trees.Inventory parts = Trees.inventory(expr);
        return analysis.inventory().writes().isEmpty()
                && analysis.inventory().queries().stream()
                        .allMatch(query -> query.locks().isEmpty())
                && !analysis.effects().isVolatile(parts)
                && parts.expressions().stream().noneMatch(analysis.effects()::spansRows)
                && parts.queries().stream()
                        .allMatch(query -> query.limit().equals(Query.Limit.NONE)
                                && query.body() instanceof Query.Select select
                                && select.distinctOn() == null
                                && select.groupBy().isEmpty())
                && parts.leaves().stream()
                        .allMatch(leaf -> leaf instanceof From.Table table
                                && !table.isCte()
                                && table.sample() == null
                                && STORED_KINDS.indexOf(
                                                analysis.bound().table(table).kind())
                                        >= 0);
    }
}
