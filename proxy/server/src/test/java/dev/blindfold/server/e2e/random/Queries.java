package dev.blindfold.server.e2e.random;

import dev.blindfold.sql.tree.Lists;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Random queries whose answer is defined: wherever rows are cut or picked, they are sorted by every output. */
final class Queries {
    /** A query, and its outputs under the names c0, c1 and so on. */
    record Made(String sql, List<Term> outputs) {
        List<Term> as(String alias) {
            return Lists.generate(
                    outputs.size(),
                    i -> new Term(
                            alias + ".c" + i,
                            outputs.get(i).kind(),
                            outputs.get(i).secret()));
        }
    }

    record Source(String sql, List<Term> scope) {}

    private final Dice dice;
    private final List<Term.Table> tables;
    private final List<Term.Table> views;
    private final Expressions exprs;
    private int aliases;

    Queries(Dice dice, List<Term.Table> tables, List<Term.Table> views, List<Object> parameters) {
        this.dice = dice;
        this.tables = tables;
        this.views = views;
        this.exprs = new Expressions(dice, this, parameters);
    }

    Expressions exprs() {
        return exprs;
    }

    Made query(int depth) {
        Made query = depth > 0 && dice.percent(10)
                ? setOperation()
                : depth > 0 && dice.percent(10) ? withCte(depth) : select(from(depth), depth);
        // PostgreSQL 15 itself can missort rolled-up keys that are constant, or that repeat a column.
        if (dice.percent(60) || query.sql().contains("ROLLUP")) {
            return query;
        }
        String keys = IntStream.rangeClosed(1, query.outputs().size())
                .mapToObj(i -> i + dice.pick("", " DESC", " NULLS FIRST"))
                .collect(Collectors.joining(", "));
        return new Made(
                query.sql() + " ORDER BY " + keys + dice.pick("", " LIMIT 3", " LIMIT 2 OFFSET 1"), query.outputs());
    }

    /** A subquery with one output of this kind, or of any; a scalar one has at most one row. */
    Term correlated(List<Term> outer, @Nullable Kind kind, boolean scalar) {
        Source source = table();
        List<Term> fitting = source.scope().stream()
                .filter(column -> kind == null || column.kind() == kind)
                .toList();
        Term output = dice.pick(fitting);
        String where = dice.percent(70) ? " WHERE " + link(source.scope(), outer) : "";
        String rest = " FROM " + source.sql() + where;
        String sql = !scalar
                ? output.sql() + rest
                : output.kind().hasExtremes()
                        ? dice.pick("min(", "max(") + output.sql() + ")" + rest
                        : output.sql() + rest + " ORDER BY 1 LIMIT 1";
        return new Term("SELECT " + sql, output.kind(), output.secret());
    }

    /** Rows with their related rows, as an object-relational mapper fetches them. */
    String nested() {
        Source parent = table();
        Source child = table();
        String id = child.scope().getFirst().sql();
        String rest = " FROM " + child.sql() + " WHERE " + link(child.scope(), parent.scope());
        String field = exprs.term(child.scope(), 1).sql();
        String children = dice.pick(
                "SELECT json_agg(json_build_object('id', %s, 'v', %s) ORDER BY %1$s)%s",
                "SELECT coalesce(jsonb_agg(to_jsonb(r) ORDER BY r.id), '[]') FROM (SELECT %s, %s AS v%s) r",
                "SELECT row_to_json(r) FROM (SELECT %s, %s AS v%s ORDER BY 1 LIMIT 1) r");
        return "SELECT " + dice.pick(parent.scope()).sql() + ", (" + children.formatted(id, field, rest) + ") FROM "
                + parent.sql() + " WHERE " + exprs.condition(parent.scope(), 0);
    }

    Source table() {
        return aliased(dice.pick(tables));
    }

    private Source aliased(Term.Table table) {
        String alias = "a" + ++aliases;
        return new Source(table.name() + " " + alias, table.as(alias));
    }

    /** A condition that ties one scope to another. */
    String link(List<Term> one, List<Term> other) {
        Term right = dice.pick(other);
        List<Term> alike =
                one.stream().filter(term -> term.kind() == right.kind()).toList();
        String tie =
                alike.isEmpty() ? exprs.condition(one, 0) : dice.pick(alike).sql() + " = " + right.sql();
        return dice.percent(25) ? tie + " AND " + exprs.condition(Lists.concat(one, other), 0) : tie;
    }

    private Made select(Source source, int depth) {
        List<Term> scope = source.scope();
        String rest = " FROM " + source.sql()
                + (dice.percent(70) ? " WHERE " + exprs.condition(scope, depth + dice.below(2)) : "");
        if (dice.percent(30)) {
            List<Term> keys =
                    Lists.generate(dice.below(3), _ -> dice.percent(80) ? dice.pick(scope) : exprs.term(scope, 1));
            List<Term> totals = Lists.generate(1 + dice.below(2), _ -> exprs.aggregate(scope));
            String ordinals = IntStream.rangeClosed(1, keys.size())
                    .mapToObj(Integer::toString)
                    .collect(Collectors.joining(", "));
            Term tested = exprs.aggregate(scope);

            String groupBy =
                    keys.isEmpty() ? "" : " GROUP BY " + (dice.percent(10) ? "ROLLUP (" + ordinals + ")" : ordinals);
            return made(
                    "SELECT ",
                    Lists.concat(keys, totals),
                    rest
                            + groupBy
                            + (dice.percent(25)
                                    ? " HAVING " + tested.sql() + dice.pick(" > ", " <> ") + exprs.constant(tested)
                                    : ""));
        }
        List<Term> outputs = Lists.generate(
                1 + dice.below(3), _ -> dice.percent(6) ? exprs.window(scope) : exprs.term(scope, depth));
        return made(dice.percent(15) ? "SELECT DISTINCT " : "SELECT ", outputs, rest);
    }

    private static Made made(String head, List<Term> outputs, String rest) {
        return new Made(
                head
                        + String.join(
                                ", ",
                                Lists.generate(
                                        outputs.size(), i -> outputs.get(i).sql() + " AS c" + i))
                        + rest,
                outputs);
    }

    private Made setOperation() {
        Source first = table();
        Source second = table();
        Term left = exprs.term(first.scope(), 1);
        Term right = exprs.partner(left, second.scope(), 1);
        String sql = made("SELECT ", List.of(left), " FROM " + first.sql()).sql()
                + dice.pick(" UNION ", " UNION ALL ", " INTERSECT ", " EXCEPT ", " EXCEPT ALL ") + "SELECT "
                + right.sql() + " FROM " + second.sql() + " WHERE " + exprs.condition(second.scope(), 0);
        return new Made(sql, List.of(new Term("", left.kind(), left.secret() || right.secret())));
    }

    private Made withCte(int depth) {
        Made inner = query(depth - 1);
        String name = "w" + ++aliases;
        Made outer = select(join(new Source(name, inner.as(name)), 0), depth - 1);
        return new Made(
                "WITH " + name + " AS " + dice.pick("", "MATERIALIZED ") + "(" + inner.sql() + ") " + outer.sql(),
                outer.outputs());
    }

    private Source from(int depth) {
        return join(item(depth), depth);
    }

    private Source join(Source left, int depth) {
        if (dice.percent(60)) {
            return left;
        }
        if (dice.percent(12)) {
            Term inner = correlated(left.scope(), null, dice.percent(50));
            String alias = "l" + ++aliases;
            return new Source(
                    left.sql() + " LEFT JOIN LATERAL (" + inner.sql() + ") " + alias + " (c0) ON true",
                    Lists.concat(left.scope(), List.of(new Term(alias + ".c0", inner.kind(), inner.secret()))));
        }
        Source right = item(depth);
        Term key = dice.pick(left.scope());
        Optional<Term> match =
                right.scope().stream().filter(term -> term.kind() == key.kind()).findFirst();
        String joined = match.isPresent() && dice.percent(12)
                ? " FULL JOIN " + right.sql() + " ON " + key.sql() + " = "
                        + match.get().sql()
                : dice.pick(" JOIN ", " JOIN ", " LEFT JOIN ", " RIGHT JOIN ") + right.sql() + " ON "
                        + link(right.scope(), left.scope());
        return new Source(left.sql() + joined, Lists.concat(left.scope(), right.scope()));
    }

    private Source item(int depth) {
        if (depth <= 0 || dice.percent(80)) {
            return views.isEmpty() || dice.percent(90) ? table() : aliased(dice.pick(views));
        }
        Made inner = query(depth - 1);
        String alias = "d" + ++aliases;
        return new Source("(" + inner.sql() + ") " + alias, inner.as(alias));
    }
}
