package dev.blindfold.sql.rel;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/** Rows to get from the database. The finishing query reads them as a table, whose columns are added as it needs them. */
final class Fetch {
    private final String name;
    private final List<From> from;
    private final Map<Expr, String> columns = new LinkedHashMap<>();
    private final Map<Expr, Expr> substitutes = new HashMap<>();
    private Query query;

    Fetch(String name, List<From> from, List<Expr> conditions) {
        this.name = name;
        this.from = from;
        query = Query.of(Query.Select.of(List.of(), from, Expr.Form.join(Syntax.AND, conditions)));
        // Never NULL, so it tells this fetch's rows from the others', and counts them when no column is needed.
        column(Expr.Literal.TRUE);
    }

    String name() {
        return name;
    }

    Set<String> aliases() {
        return Placement.aliases(from);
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

    /** Fetches something else in the place of a column. */
    void substitute(Expr column, Expr substitute) {
        substitutes.put(column, substitute);
    }

    List<Target> targets() {
        return columns.entrySet().stream()
                .map(entry -> new Target(substitutes.getOrDefault(entry.getKey(), entry.getKey()), entry.getValue()))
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

    /** Its rows before any grouping or LIMIT, with more conditions and no outputs. */
    Query rowsWhere(List<Expr> more) {
        return Query.of(Query.Select.of(
                List.of(),
                from,
                Expr.Form.join(Syntax.AND, Lists.concat(Expr.Form.parts(Syntax.AND, select().where()), more))));
    }

    /** Makes a change, and undoes it unless the test passes for the changed query with these outputs. */
    boolean tryTo(UnaryOperator<Query> change, List<Expr> outputs, Predicate<Query> test) {
        Query before = query;
        query = change.apply(query);
        boolean passed = test.test(selecting(outputs));
        query = passed ? query : before;
        return passed;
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
