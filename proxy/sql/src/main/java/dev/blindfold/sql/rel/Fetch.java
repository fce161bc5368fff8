package dev.blindfold.sql.rel;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/** Rows to get from the database. The finishing query reads them as a table, whose columns are added as it needs them. */
final class Fetch {
    private final String name;
    private final Map<Expr, String> columns = new LinkedHashMap<>();
    private Query query;

    /** The query has no outputs yet. */
    Fetch(String name, Query query) {
        this.name = name;
        this.query = query;
        // Never NULL, so it tells this fetch's rows from the others', and counts them when no column is needed.
        column(Expr.Literal.TRUE);
    }

    String name() {
        return name;
    }

    Set<String> aliases() {
        return aliases(select().from());
    }

    static Set<String> aliases(List<From> items) {
        return items.stream()
                .flatMap(item -> item.leaves().stream())
                .map(From.Leaf::name)
                .collect(Collectors.toSet());
    }

    /** What the finishing query calls a fetch's column at this position. */
    static Expr column(String fetch, int position) {
        return Expr.Column.of(fetch, "c" + position);
    }

    From.Table table() {
        return From.Table.cte(name, name);
    }

    /** Fetches an expression, and returns what the finishing query calls it. */
    Expr column(Expr remote) {
        return Expr.Column.of(name, columns.computeIfAbsent(remote, _ -> "c" + columns.size()));
    }

    /** What is fetched for a column of the finishing query. */
    Expr remote(Expr column) {
        return columns.entrySet().stream()
                .filter(entry -> column.equals(Expr.Column.of(name, entry.getValue())))
                .findFirst()
                .orElseThrow()
                .getKey();
    }

    /** Like {@link #column}, for an expression that gives another value each time, so that equal ones cannot share a column. */
    Expr freshColumn(Expr remote) {
        return columns.containsKey(remote) ? freshColumn(Expr.Form.of(Syntax.COALESCE, remote)) : column(remote);
    }

    List<Target> targets() {
        return columns.entrySet().stream()
                .map(entry -> new Target(entry.getKey(), entry.getValue()))
                .toList();
    }

    Query query() {
        return selecting(List.of());
    }

    /** The query as it would be with more outputs, to try whether the database can run that. */
    Query selecting(List<Expr> more) {
        return query.withBody(select().withTargets(
                        Lists.concat(targets(), Lists.map(more, expr -> new Target(expr, "more")))));
    }

    /** Makes a change, and undoes it unless the test passes for the changed query with these outputs. */
    boolean tryTo(UnaryOperator<Query> change, List<Expr> outputs, Predicate<Query> test) {
        Query before = query;
        query = change.apply(query);
        boolean passed = test.test(selecting(outputs));
        query = passed ? query : before;
        return passed;
    }

    void filter(Expr condition) {
        Query.Select it = select();
        Expr where =
                Expr.Form.join(Syntax.AND, Lists.concat(Expr.Form.parts(Syntax.AND, it.where()), List.of(condition)));
        query = query.withBody(new Query.Select(
                it.distinctOn(), it.targets(), it.from(), where, it.groupBy(), it.having(), it.windows()));
    }

    void lock(Query.Lock lock) {
        query = new Query(
                query.with(), query.body(), query.order(), query.limit(), Lists.concat(query.locks(), List.of(lock)));
    }

    /** The aliases whose rows it locks. */
    List<String> locked() {
        return query.locks().stream().flatMap(lock -> lock.aliases().stream()).toList();
    }

    private Query.Select select() {
        return (Query.Select) query.body();
    }
}
