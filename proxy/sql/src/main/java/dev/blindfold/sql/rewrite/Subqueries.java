package dev.blindfold.sql.rewrite;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.List;

/** Subqueries in expressions. */
final class Subqueries {
    private final Rewriter rewriter;
    private final ExpressionRewriter exprs;

    Subqueries(Rewriter rewriter) {
        this.rewriter = rewriter;
        this.exprs = rewriter.exprs();
    }

    Operand rewrite(Expr.Subquery subquery) {
        Projection<Query> inner = new QueryRewriter(rewriter).project(subquery.query());
        int width = subquery.left() == null
                ? 1
                : Expr.Form.parts(Syntax.ROW, subquery.left()).size();
        if (subquery.kind() != Expr.Subquery.Use.EXISTS && inner.outputs().size() != width) {
            throw new SqlException(
                    SqlState.SYNTAX_ERROR,
                    width == 1 ? "subquery must return only one column" : "subquery has the wrong number of columns");
        }
        return switch (subquery.kind()) {
            case SCALAR -> scalar(subquery, inner);
            case EXISTS -> new Operand.Plain(Expr.Subquery.of(subquery.kind(), inner.build(rewriter.results(inner))));
            case ARRAY ->
                new Operand.Plain(Expr.Subquery.of(
                        subquery.kind(),
                        select(inner, List.of(exprs.plain(inner.outputs().getFirst(), "ARRAY()")))));
            case ANY, ALL -> {
                List<Expr> left = Expr.Form.parts(Syntax.ROW, subquery.left());
                String symbol = Expr.Operator.symbolOf(subquery.operator());
                List<Comparisons.Pair> pairs = Lists.generate(
                        width,
                        i -> pair(
                                exprs.operand(left.get(i)),
                                symbol,
                                settled(inner.outputs().get(i))));
                List<Expr> lefts = Lists.map(pairs, Comparisons.Pair::left);
                yield new Operand.Plain(new Expr.Subquery(
                        subquery.kind(),
                        width == 1 ? lefts.getFirst() : new Expr.Form(Syntax.ROW, lefts),
                        subquery.operator(),
                        select(inner, Lists.map(pairs, Comparisons.Pair::right))));
            }
        };
    }

    /** Under {@code lookup} a constant is hashed with each row's salt, so that test has to move into the subquery. */
    private Comparisons.Pair pair(Operand outer, String symbol, Operand inner) {
        Comparisons.Pair pair = new Comparisons(rewriter).pair(outer, symbol, inner);
        return outer instanceof Operand.Constant
                        && !Trees.inventory(pair.left()).freeAliases().isEmpty()
                ? new Comparisons.Pair(Expr.Literal.TRUE, Expr.Operator.of(pair.left(), "=", pair.right()))
                : pair;
    }

    /** A subquery returns one column, so each facet takes a copy of it, and the copies must agree on the row. */
    private Operand scalar(Expr.Subquery subquery, Projection<Query> inner) {
        Operand output = settled(inner.outputs().getFirst());
        Layout layout = Layout.of(List.of(output instanceof Operand.Encrypted it ? it.bare() : output));
        if (layout.exprs().size() == 1) {
            return layout.shape().getFirst().map(_ -> Expr.Subquery.of(Expr.Subquery.Use.SCALAR, inner.build(layout)));
        }
        Trees.Inventory parts = Trees.inventory(subquery);
        boolean picksRows = parts.queries().stream()
                .anyMatch(query -> !query.limit().equals(Query.Limit.NONE)
                        || (query.body() instanceof Query.Select select && select.distinctOn() != null));
        if (picksRows || rewriter.effects().isVolatile(parts)) {
            throw Obstacle.of(requireNonNull(output.origin()), "a subquery that may pick any of several rows", null);
        }
        From.Alias alias = new From.Alias(Facet.HIDDEN_PREFIX + "scalar", layout.names(List.of("value")));
        List<From> from = List.of(new From.Derived(inner.build(layout), false, alias));
        return layout.under(alias.name(), List.of("value"))
                .getFirst()
                .map(column -> Expr.Subquery.of(
                        Expr.Subquery.Use.SCALAR,
                        Query.of(Query.Select.of(List.of(new Target(column, "value")), from, null))));
    }

    private Operand settled(Operand output) {
        return new Unifier(rewriter).settle(List.of(output), "a subquery").getFirst();
    }

    private static Query select(Projection<Query> inner, List<Expr> outputs) {
        return inner.build(Layout.of(Lists.map(outputs, Operand.Plain::new)));
    }
}
