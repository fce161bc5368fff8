package dev.blindfold.sql.tree;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** SELECT, VALUES or a set operation, with the clauses that all three can have. */
public record Query(With with, Body body, List<SortKey> order, Limit limit, List<Lock> locks) implements Statement {
    public sealed interface Body {}

    /**
     * One SELECT.
     *
     * @param distinctOn null without DISTINCT, and empty for DISTINCT over all outputs
     * @param windows the WINDOW clause, which binding empties
     */
    public record Select(
            @Nullable List<Expr> distinctOn,
            List<Target> targets,
            List<From> from,
            @Nullable Expr where,
            List<Expr> groupBy,
            @Nullable Expr having,
            Map<String, Window> windows)
            implements Body {
        /** The key that makes GROUP BY drop repeated grouping sets. */
        public static final Expr DISTINCT_SETS = Expr.Form.of(Syntax.DISTINCT_SETS);

        public static Select of(List<Target> targets, List<From> from, @Nullable Expr where) {
            return new Select(null, targets, from, where, List.of(), null, Map.of());
        }

        public Select withTargets(List<Target> changed) {
            return new Select(distinctOn, changed, from, where, groupBy, having, windows);
        }

        /** The output that an ordinal stands for; any other expression as it is. */
        public Expr resolve(Expr key) {
            return key instanceof Expr.Ordinal(int index) ? targets.get(index).value() : key;
        }
    }

    public record Rows(List<List<Expr>> rows) implements Body {}

    /** The operator is UNION, INTERSECT or EXCEPT. */
    public record SetOperation(String operator, boolean all, Query left, Query right) implements Body {
        public boolean comparesRows() {
            return !all || !operator.equals("UNION");
        }
    }

    public record Limit(@Nullable Expr count, @Nullable Expr offset, boolean withTies) {
        public static final Limit NONE = new Limit(null, null, false);
    }

    /** FOR UPDATE and its kin. The strength and the wait are SQL words; no aliases means every table. */
    public record Lock(String strength, List<String> aliases, String waiting) {}

    public static Query of(Body body) {
        return new Query(With.NONE, body, List.of(), Limit.NONE, List.of());
    }

    public Query withBody(Body changed) {
        return new Query(with, changed, order, limit, locks);
    }

    public Query withWith(With changed) {
        return new Query(changed, body, order, limit, locks);
    }

    /** The result's column names. Only for bound trees. */
    public List<String> names() {
        return switch (body) {
            case Select select ->
                select.targets().stream()
                        .map(target -> requireNonNull(target.name()))
                        .toList();
            case Rows(var rows) ->
                IntStream.rangeClosed(1, rows.getFirst().size())
                        .mapToObj(i -> "column" + i)
                        .toList();
            case SetOperation operation -> operation.left().names();
        };
    }
}
