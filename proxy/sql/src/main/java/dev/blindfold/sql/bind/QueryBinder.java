package dev.blindfold.sql.bind;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.SortKey;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.With;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Binds SELECT, VALUES, set operations and WITH. */
final class QueryBinder {
    /** A bound WITH clause, and the scope that has its names. */
    record Ctes(With with, Scope scope) {}

    private final Binder binder;

    QueryBinder(Binder binder) {
        this.binder = binder;
    }

    Query bind(Query query, Scope outer) {
        Ctes ctes = with(query.with(), outer);
        Scope scope = ctes.scope();
        Query.Limit limit = binder.in(scope).limit(query.limit());
        if (query.body() instanceof Query.Select select) {
            return select(query, select, ctes, limit);
        }
        if (!query.locks().isEmpty()) {
            throw new SqlException(
                    SqlState.FEATURE_NOT_SUPPORTED,
                    "FOR UPDATE is not allowed with VALUES, UNION, INTERSECT or EXCEPT");
        }
        Query bound = Query.of(
                query.body() instanceof Query.SetOperation it
                        ? setOperation(it, scope)
                        : rows((Query.Rows) query.body(), scope));
        List<String> names = bound.names();
        List<Target> outputs = Lists.generate(names.size(), i -> new Target(new Expr.Ordinal(i), names.get(i)));
        List<SortKey> order = Lists.map(
                query.order(),
                key -> key.with(key(key.value(), outputs, unmatched -> {
                    throw unmatched instanceof Expr.Column column
                            ? binder.errors().noColumn(column)
                            : SqlException.refusal(
                                    "invalid ORDER BY after VALUES, UNION, INTERSECT or EXCEPT",
                                    "Order by a result column's name or number.");
                })));
        return new Query(ctes.with(), bound.body(), order, limit, List.of());
    }

    Ctes with(With with, Scope outer) {
        Map<String, Scope.Cte> visible = new HashMap<>();
        Scope scope = new Scope(outer, List.of(), visible);
        List<With.Cte> bound = new ArrayList<>();
        for (With.Cte cte : CteOrder.of(with)) {
            String name = binder.cteName(cte.name());
            Consumer<Statement> declare = body -> visible.put(cte.name(), shape(name, cte, body));
            Statement body;
            if (!Traversal.columnsAdded(cte).isEmpty()) {
                body = Traversal.spelledOut(binder, cte, with.recursive(), name, scope, declare);
            } else {
                if (with.recursive()
                        && cte.body() instanceof Query query
                        && query.body() instanceof Query.SetOperation union) {
                    declare.accept(bind(union.left(), with(query.with(), scope).scope()));
                }
                body = binder.statement(cte.body(), scope);
            }
            declare.accept(body);
            bound.add(new With.Cte(name, requireNonNull(visible.get(cte.name())).columns(), cte.materialized(), body));
        }
        return new Ctes(new With(with.recursive(), bound), scope);
    }

    private static Scope.Cte shape(String name, With.Cte cte, Statement body) {
        List<String> names = body instanceof Write write
                ? Lists.map(write.returning(), target -> requireNonNull(target.name()))
                : ((Query) body).names();
        List<String> visible = Binder.rename(names, cte.name(), cte.columns());
        return new Scope.Cte(
                name,
                visible,
                Binder.distinct(visible),
                Traversal.columnsAdded(cte).size(),
                body);
    }

    private Query.Body rows(Query.Rows rows, Scope scope) {
        ExpressionBinder exprs = binder.in(scope);
        List<List<Expr>> bound = Lists.map(rows.rows(), row -> Target.values(exprs.expand(Target.unnamed(row))));
        if (bound.stream().anyMatch(row -> row.size() != bound.getFirst().size())) {
            throw new SqlException(SqlState.SYNTAX_ERROR, "VALUES lists must all be the same length");
        }
        return new Query.Rows(bound);
    }

    private Query.Body setOperation(Query.SetOperation operation, Scope scope) {
        Query left = bind(operation.left(), scope);
        Query right = bind(operation.right(), scope);
        requireSameWidth(operation, left.names().size(), right);
        return new Query.SetOperation(operation.operator(), operation.all(), left, right);
    }

    static void requireSameWidth(Query.SetOperation operation, int left, Query right) {
        if (left != right.names().size()) {
            throw new SqlException(
                    SqlState.SYNTAX_ERROR,
                    "each " + operation.operator() + " query must have the same number of columns");
        }
    }

    private Query select(Query query, Query.Select select, Ctes ctes, Query.Limit limit) {
        FromBinder.Items from = new FromBinder(binder, ctes.scope()).bindAll(select.from());
        Scope scope = ctes.scope().nested(from.items());
        ExpressionBinder exprs = new ExpressionBinder(binder, scope, select.windows());
        List<Target> targets = exprs.expand(select.targets());
        List<Expr> groupBy = Lists.map(select.groupBy(), key -> groupKey(key, targets, scope, exprs));
        Query.Select bound = new Query.Select(
                Lists.ifPresent(select.distinctOn(), keys -> Lists.map(keys, key -> key(key, targets, exprs::expr))),
                toldApart(targets, groupBy),
                from.from(),
                exprs.optional(select.where()),
                groupBy,
                exprs.optional(select.having()),
                Map.of());
        // A wrong name is an error even in a window that nothing uses.
        select.windows().values().forEach(exprs::window);
        List<SortKey> order = Lists.map(query.order(), key -> key.with(key(key.value(), targets, exprs::expr)));
        List<Query.Lock> locks = Lists.map(query.locks(), lock -> lock(lock, from.items()));
        Query settled = OuterAggregates.settle(
                binder, new Query(ctes.with(), bound, order, limit, locks), Scope.aliases(from.from()));
        return binder.expansions().areThroughStub() ? DependentKeys.added(settled, binder::isAggregate) : settled;
    }

    /**
     * PostgreSQL tells two equal outputs apart in a grouping set, which a tree of expressions cannot. So the later one
     * gets another spelling. Every other use of the expression means the earlier.
     */
    private static List<Target> toldApart(List<Target> targets, List<Expr> groupBy) {
        if (groupBy.stream()
                .noneMatch(key -> key instanceof Expr.Form form && form.syntax().isGroupingSet())) {
            return targets;
        }
        List<Expr> outputs = Target.values(targets);
        List<Target> apart = new ArrayList<>(targets);
        List<Integer> named =
                groupBy.stream().flatMap(QueryBinder::ordinalsIn).distinct().toList();
        for (int index : named) {
            Expr value = outputs.get(index);
            int first = outputs.indexOf(value);
            if (first == index) {
                continue;
            }
            if (!named.subList(0, named.indexOf(index)).contains(first)) {
                throw SqlException.refusal(
                        "a grouping set names an output before the one that it repeats, in a statement that uses an encrypted table",
                        "Group by the first of the two.");
            }
            while (Target.values(apart).contains(value)) {
                value = Expr.Form.of(Syntax.COALESCE, value);
            }
            apart.set(index, targets.get(index).with(value));
        }
        return apart;
    }

    private static Stream<Integer> ordinalsIn(Expr key) {
        return switch (key) {
            case Expr.Ordinal(int index) -> Stream.of(index);
            case Expr.Form form
            when form.syntax().isGroupingSet() -> form.operands().stream().flatMap(QueryBinder::ordinalsIn);
            default -> Stream.empty();
        };
    }

    /** In GROUP BY an input column wins over an output of the same name; in ORDER BY the output wins. */
    private Expr groupKey(Expr key, List<Target> targets, Scope scope, ExpressionBinder exprs) {
        if (key instanceof Expr.Form form && form.syntax().isGroupingSet()) {
            return new Expr.Form(
                    form.syntax(), Lists.map(form.operands(), each -> groupKey(each, targets, scope, exprs)));
        }
        if (key instanceof Expr.Column column && !scope.local(column.name()).isEmpty()) {
            return exprs.expr(key);
        }
        return key(key, targets, exprs::expr);
    }

    private Expr key(Expr key, List<Target> targets, UnaryOperator<Expr> otherwise) {
        if (key instanceof Expr.Ordinal(int index)) {
            if (index < 0 || index >= targets.size()) {
                throw new SqlException(
                        SqlState.INVALID_COLUMN_REFERENCE, "position " + (index + 1) + " is not in select list");
            }
            return key;
        }
        if (key instanceof Expr.Column column && column.names().size() == 1) {
            int[] matches = IntStream.range(0, targets.size())
                    .filter(i -> column.name().equals(targets.get(i).name()))
                    .toArray();
            if (Arrays.stream(matches)
                            .mapToObj(i -> targets.get(i).value())
                            .distinct()
                            .count()
                    > 1) {
                throw binder.errors()
                        .at(column.at(), SqlState.AMBIGUOUS_COLUMN, "\"" + column.name() + "\" is ambiguous");
            }
            if (matches.length > 0) {
                return new Expr.Ordinal(matches[0]);
            }
        }
        return otherwise.apply(key);
    }

    private static Query.Lock lock(Query.Lock lock, List<Scope.Item> items) {
        List<String> aliases = Lists.map(
                lock.aliases(),
                name -> items.stream()
                        .filter(item -> name.equals(item.name()) && item.alias() != null)
                        .map(item -> requireNonNull(item.alias()))
                        .findFirst()
                        .orElseThrow(() -> new SqlException(
                                SqlState.UNDEFINED_TABLE,
                                "relation \"" + name + "\" in FOR " + lock.strength()
                                        + " clause not found in FROM clause")));
        return new Query.Lock(lock.strength(), aliases, lock.waiting());
    }
}
