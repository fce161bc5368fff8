package dev.blindfold.sql.rel;

import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Makes a query of a plan, for either side. Without a Project it has no outputs. */
public final class Lowering {
    private Lowering() {}

    public static Query query(Rel rel) {
        return switch (rel) {
            case Rel.Scan _, Rel.Derived _, Rel.Join _, Rel.Fetched _ -> over(List.of(rel));
            case Rel.Product it -> over(it.factors());
            case Rel.Values it -> Query.of(new Query.Rows(it.rows()));
            case Rel.SetOp it ->
                Query.of(new Query.SetOperation(it.operator(), it.all(), query(it.left()), query(it.right())));
            case Rel.Unary it -> withClause(query(it.input()), it);
        };
    }

    /** The rows of a plan that has no Project, with these outputs. */
    public static Query selecting(Rel rows, List<Expr> outputs) {
        return query(new Rel.Project(rows, Lists.map(outputs, output -> new Target(output, "value"))));
    }

    private static Query withClause(Query query, Rel.Unary node) {
        return switch (node) {
            case Rel.Narrow _ -> query;
            case Rel.Let it -> query.withWith(it.with());
            case Rel.Sort it -> new Query(query.with(), query.body(), it.keys(), query.limit(), query.locks());
            case Rel.Limit it -> new Query(query.with(), query.body(), query.order(), it.limit(), query.locks());
            case Rel.Lock it -> new Query(query.with(), query.body(), query.order(), query.limit(), it.locks());
            case Rel.Filter _, Rel.Aggregate _, Rel.Project _, Rel.Distinct _ ->
                query.withBody(withClause((Query.Select) query.body(), node));
        };
    }

    private static Query.Select withClause(Query.Select select, Rel.Unary node) {
        boolean having = node instanceof Rel.Filter && Blocks.isGrouped(node);
        return new Query.Select(
                node instanceof Rel.Distinct it ? it.keys() : select.distinctOn(),
                node instanceof Rel.Project it ? it.targets() : select.targets(),
                select.from(),
                node instanceof Rel.Filter it && !having ? and(select.where(), it.conditions()) : select.where(),
                node instanceof Rel.Aggregate it ? groupBy(it) : select.groupBy(),
                having ? and(select.having(), node.exprs()) : select.having(),
                Map.of());
    }

    /** With neither keys nor aggregates, only the empty set makes the rows one group. */
    private static List<Expr> groupBy(Rel.Aggregate it) {
        return it.groupBy().isEmpty() && it.calls().isEmpty() ? List.of(Expr.Form.of(Syntax.GROUP)) : it.groupBy();
    }

    private static Query over(List<Rel> items) {
        return Query.of(Query.Select.of(List.of(), Lists.map(items, Lowering::item), null));
    }

    private static From item(Rel rel) {
        return switch (rel) {
            case Rel.Scan it -> it.source();
            case Rel.Fetched it -> From.Table.cte(it.name(), it.name());
            case Rel.Derived it -> new From.Derived(query(it.block()), it.lateral(), it.alias());
            case Rel.Join it -> From.Join.on(it.kind(), item(it.left()), item(it.right()), and(null, it.on()));
            case Rel.Product it ->
                it.factors().stream()
                        .map(Lowering::item)
                        .reduce((left, right) -> From.Join.on(From.Join.Kind.INNER, left, right, null))
                        .orElseThrow();
            case Rel.Filter it -> filtered(item(it.input()), it.conditions());
            default ->
                throw new IllegalStateException(
                        "not a side of a join: " + rel.getClass().getSimpleName());
        };
    }

    /** A side of a join has no WHERE. Joining it with one row keeps its aliases in sight, as a subquery would not. */
    private static From filtered(From side, List<Expr> conditions) {
        List<From.Leaf> leaves = side.leaves();
        From.Alias alias = From.Alias.of(
                Facet.HIDDEN_PREFIX + leaves.size() + leaves.getFirst().name());
        From oneRow = new From.Derived(over(List.of()), false, alias);
        return From.Join.on(From.Join.Kind.INNER, side, oneRow, and(null, conditions));
    }

    private static @Nullable Expr and(@Nullable Expr first, List<Expr> more) {
        return Expr.Form.join(Syntax.AND, Lists.concat(Expr.Form.parts(Syntax.AND, first), more));
    }
}
