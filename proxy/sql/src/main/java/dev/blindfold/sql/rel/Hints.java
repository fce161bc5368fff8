package dev.blindfold.sql.rel;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.bind.Bound;
import dev.blindfold.sql.catalog.Capability;
import dev.blindfold.sql.rewrite.Analysis;
import dev.blindfold.sql.rewrite.Obstacle;
import dev.blindfold.sql.rewrite.Relabelling;
import dev.blindfold.sql.rewrite.Rewriter;
import dev.blindfold.sql.scheme.Trigrams;
import dev.blindfold.sql.secrecy.Secrets;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Finds labels that would let the database run a statement, by planning it as if the columns had them. */
record Hints(Bound bound, Function<Bound, Analysis> analyses) {
    private static final int MOST_LABELS = 6;

    /** For the words that show a dump frequencies or order, those that do not, and serve fewer statements. */
    private static final Map<Capability, Capability> QUIETER =
            Map.of(Capability.EQUALITY, Capability.LOOKUP, Capability.ORDER, Capability.RANGE);

    /** What would let the database run the whole statement. A LIKE always leaves its recheck. */
    Optional<String> forStatement() {
        return toRun(bound.statement(), false);
    }

    /** What would let the database test a condition, or at least narrow the rows by it. */
    Optional<String> forCondition(Query trial, Expr condition) {
        Secrets secrets = analyses.apply(bound).secrets();
        Predicate<Expr> hiddenLike = it -> it instanceof Expr.Operator operator
                && Trigrams.isLike(operator.symbol())
                && secrets.origin(operator.operands().getFirst()).isPresent();
        long narrowing = Blocks.outermost(List.of(condition), Hints::isBranch).stream()
                .filter(it ->
                        hiddenLike.test(it) && !((Expr.Operator) it).symbol().startsWith("!"))
                .count();
        return Trees.inventory(condition).expressions().stream()
                                .filter(hiddenLike)
                                .count()
                        == narrowing
                ? toRun(trial, true)
                : Optional.empty();
    }

    Optional<String> forQuery(Query trial) {
        return toRun(trial, false);
    }

    private static boolean isBranch(Expr expr) {
        return !(expr instanceof Expr.Form form && (form.syntax() == Syntax.AND || form.syntax() == Syntax.OR));
    }

    /** Follows one remedy after another. They are worth telling only if no obstacle is left. */
    private Optional<String> toRun(Statement trial, boolean narrows) {
        List<Obstacle> met = new ArrayList<>();
        Bound labelled = bound;
        while (met.size() <= MOST_LABELS) {
            Obstacle obstacle;
            try {
                obstacle = Rewriter.heavyObstacle(analyses.apply(labelled), trial);
            } catch (SqlException _) {
                return Optional.empty();
            }
            if (obstacle == null) {
                return met.isEmpty() ? Optional.empty() : Optional.of(advice(met) + quieter(trial, met));
            }
            Optional<Bound> next = Relabelling.following(obstacle, labelled);
            if (next.isEmpty() || (obstacle.missing() == Capability.LIKE && !narrows)) {
                return Optional.empty();
            }
            labelled = next.get();
            met.add(obstacle);
        }
        return Optional.empty();
    }

    /** A further sentence, if the statement can do with words that leak less. */
    private String quieter(Statement trial, List<Obstacle> met) {
        List<Obstacle> needed = needed(met);
        if (needed.stream().anyMatch(it -> it.missing() == null)) {
            return "";
        }
        Bound labelled = bound;
        Set<String> swaps = new LinkedHashSet<>();
        for (Obstacle obstacle : needed) {
            Capability missing = requireNonNull(obstacle.missing());
            Capability word = QUIETER.getOrDefault(missing, missing);
            labelled = Relabelling.following(obstacle, word, labelled).orElseThrow();
            if (word != missing) {
                swaps.add("'" + word.word() + "' for '" + missing.word() + "'");
            }
        }
        return !swaps.isEmpty() && Rewriter.heavyObstacle(analyses.apply(labelled), trial) == null
                ? " To leak less, put " + String.join(" and ", swaps) + "."
                : "";
    }

    private static String advice(List<Obstacle> met) {
        return needed(met).stream().map(Obstacle::remedy).distinct().collect(Collectors.joining(" "));
    }

    /** {@code order} includes {@code equality}. */
    private static List<Obstacle> needed(List<Obstacle> met) {
        return met.stream()
                .filter(it -> it.missing() != Capability.EQUALITY
                        || met.stream()
                                .noneMatch(other -> other.missing() == Capability.ORDER
                                        && other.column().id() == it.column().id()))
                .toList();
    }
}
