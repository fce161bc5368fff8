package dev.blindfold.sql.write;

import dev.blindfold.sql.rewrite.Analysis;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Trees;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Finds the series that only number a write's rows, as in {@code SELECT n, 'user' || n FROM generate_series(1, 9) n}.
 * Like a plain table's column, such a number may go into a plain column and also help to compute a secret.
 */
final class Counters {
    private Counters() {}

    /** The secrets are those of the source's outputs that go into encrypted columns. */
    static Set<Expr> of(Query source, List<Expr> secrets, Analysis analysis) {
        List<Expr> all = analysis.inventory().expressions();
        // A comparison with an encrypted column would let the numbers that survive it spell out that column.
        if (Trees.inventory(source).expressions().stream()
                .anyMatch(expr -> analysis.secrets().origin(expr).isPresent())) {
            return Set.of();
        }
        Set<Expr> stored = unchanged(secrets, analysis);
        return analysis.lineage().definitions().entrySet().stream()
                .filter(column -> column.getValue().size() == 1
                        && isSeries(column.getValue().getFirst(), all)
                        && (!stored.contains(column.getKey())
                                || counts((Expr.Call) column.getValue().getFirst())))
                .<Expr>map(column -> column.getKey())
                .collect(Collectors.toUnmodifiableSet());
    }

    private static boolean isSeries(Expr expr, List<Expr> all) {
        return expr instanceof Expr.Call call
                && call.function().equals("generate_series")
                && Trees.inventory(call).expressions().stream().allMatch(part -> switch (part) {
                    case Expr.Param it -> uses(it, all) == 1;
                    case Expr.Column _, Expr.Star _, Expr.Subquery _ -> false;
                    default -> true;
                });
    }

    /** A series from 0 or 1 tells no more than the number of rows does, even where it is stored encrypted as it is. */
    private static boolean counts(Expr.Call series) {
        return series.arguments().size() == 2
                && series.arguments().getFirst() instanceof Expr.Literal first
                && Set.of("0", "1").contains(first.text());
    }

    private static long uses(Expr.Param parameter, List<Expr> all) {
        return all.stream()
                .filter(expr -> expr instanceof Expr.Param it && it.index() == parameter.index())
                .count();
    }

    /** All that these values are mere copies or casts of. */
    private static Set<Expr> unchanged(List<Expr> values, Analysis analysis) {
        Set<Expr> seen = new HashSet<>();
        for (Deque<Expr> pending = new ArrayDeque<>(values); !pending.isEmpty(); ) {
            Expr value = pending.pop();
            if (seen.add(value)) {
                pending.addAll(
                        switch (value) {
                            case Expr.Column it -> analysis.lineage().of(it);
                            case Expr.Cast it -> Trees.children(it);
                            default -> List.<Expr>of();
                        });
            }
        }
        return seen;
    }
}
