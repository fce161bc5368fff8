package dev.blindfold.sql.rewrite;

import dev.blindfold.sql.plan.Formula;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.TypeName;
import dev.blindfold.values.SqlType;
import java.util.Collections;
import java.util.List;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A Paillier total takes as long to decrypt as a thousand cells. So where a query has many small groups, the database sends
 * each group's cells in an array, and the proxy adds them up.
 */
record SmallGroups(Rewriter rewriter) {
    /** So few totals are quick to decrypt in any case. */
    private static final int FEW_GROUPS = 32;

    /** With nothing known of the groups, the database makes both, and sends the cells of those up to this size. */
    private static final int TINY_GROUP = 128;

    /** It then holds the cells of a large group in memory too. */
    private static final int MOST_ROWS_FOR_BOTH = 1_000_000;

    /** The Paillier total, or a quicker way to the same number. */
    Formula<Expr> cheapest(Formula<Expr> total, Operand.Encrypted value, @Nullable Expr weight, @Nullable Expr filter) {
        Query.Select select = rewriter.exprs().select();
        Estimates estimates = new Estimates(rewriter.analysis());
        boolean correlated = select != null
                && !Trees.inventory(Query.of(select)).freeAliases().isEmpty();
        if (select == null || (select.groupBy().isEmpty() && !correlated)) {
            return total;
        }
        double rows = estimates.rows(value.cell()).orElse(0);
        List<Expr> keys = Lists.concat(Lists.map(select.groupBy(), select::resolve), correlationKeys(select));
        OptionalDouble groups = keys.isEmpty() ? OptionalDouble.empty() : estimates.groups(keys);
        if (rows <= FEW_GROUPS) {
            return total;
        }
        Formula<Expr> cells = fromCells(value, weight, filter);
        if (groups.isPresent()) {
            boolean many = groups.getAsDouble() > FEW_GROUPS && rows / groups.getAsDouble() < Estimates.SMALL_GROUP;
            return many ? cells : total;
        }
        return rows > MOST_ROWS_FOR_BOTH
                ? total
                : new Formula<>(
                        cells.operation(),
                        SqlType.NUMERIC,
                        Lists.map(cells.inputs(), array -> ifSize("<=", array)),
                        List.of(total.map(input -> ifSize(">", input))));
    }

    static Formula<Expr> fromCells(Operand.Encrypted value, @Nullable Expr weight, @Nullable Expr filter) {
        return Formula.reading(
                new Formula.Addends(value.column(), value.stored()),
                SqlType.NUMERIC,
                arrays(value.cell(), weight, filter));
    }

    /** A correlated subquery has a total for each value of the columns that it equates with the outer query's. */
    private static List<Expr> correlationKeys(Query.Select select) {
        Set<String> outer = Trees.inventory(Query.of(select)).freeAliases();
        Predicate<Expr> isOuter =
                it -> !Collections.disjoint(Trees.inventory(it).freeAliases(), outer);
        return Expr.Form.parts(Syntax.AND, select.where()).stream()
                .filter(it -> it instanceof Expr.Operator operator
                        && operator.symbol().equals("=")
                        && operator.operands().stream().anyMatch(isOuter))
                .flatMap(it -> Trees.children(it).stream())
                .filter(isOuter.negate())
                .toList();
    }

    private static List<Expr> arrays(Expr cell, @Nullable Expr weight, @Nullable Expr filter) {
        Expr counted = Expr.Form.join(
                Syntax.AND,
                Lists.concat(Expr.Form.parts(Syntax.AND, filter), List.of(Expr.Form.of(Syntax.IS_NOT_NULL, cell))));
        return Stream.concat(Stream.of(new Expr.Cast(cell, TypeName.builtin("bytea"))), Stream.ofNullable(weight))
                .<Expr>map(it -> Expr.Call.of("pg_catalog", "array_agg", it).withFilter(counted))
                .toList();
    }

    private static Expr ifSize(String comparison, Expr value) {
        Expr test = Expr.Operator.of(Expr.Call.COUNT, comparison, Expr.Literal.number(TINY_GROUP));
        return Expr.Form.of(Syntax.CASE, test, value, Expr.Literal.NULL);
    }
}
