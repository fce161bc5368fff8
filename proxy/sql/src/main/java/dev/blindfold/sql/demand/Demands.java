package dev.blindfold.sql.demand;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.bind.Bound;
import dev.blindfold.sql.catalog.Capability;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.LabelParser;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.plan.Describer;
import dev.blindfold.sql.planner.Planner;
import dev.blindfold.sql.rewrite.Analysis;
import dev.blindfold.sql.rewrite.Obstacle;
import dev.blindfold.sql.rewrite.Relabelling;
import dev.blindfold.sql.rewrite.Rewriter;
import dev.blindfold.sql.scheme.Trigrams;
import dev.blindfold.sql.secrecy.SecretCopy;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Trees;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** Follows the planner's obstacles through each of a statement's {@link Trials}, with the words that leak least first. */
public final class Demands {
    private static final int MOST_STEPS = 64;

    /** For some words, one that leaks less and may serve in its place. */
    private static final Map<Capability, Capability> MILDER = Map.of(
            Capability.EQUALITY, Capability.LOOKUP,
            Capability.ORDER, Capability.RANGE,
            Capability.SUM, Capability.TOTAL);

    private final Bound bound;
    private final Function<Bound, Analysis> analyses;
    private final Set<Demand> found = new LinkedHashSet<>();

    private Demands(Bound bound, Function<Bound, Analysis> analyses) {
        this.bound = bound;
        this.analyses = analyses;
    }

    public static Set<Demand> of(Bound bound, Catalog catalog, Describer describer) {
        Demands demands = new Demands(bound, it -> Planner.analyse(it, catalog, describer));
        if (bound.tables().values().stream().anyMatch(Relation::isEncrypted)) {
            demands.search();
        }
        return demands.found;
    }

    /** The word that is tried before this one, or else itself. */
    public static Capability milder(Capability word) {
        return MILDER.getOrDefault(word, word);
    }

    /** Whether a column with the one word has no use for the other. */
    public static boolean includes(Capability word, Capability other) {
        return word == other
                || milder(word) == other
                || (word == Capability.ORDER && includes(Capability.EQUALITY, other));
    }

    private void search() {
        Analysis analysis = analyses.apply(bound);
        SecretCopy.in(bound, analysis.inventory(), analysis.secrets())
                .forEach(it -> found.add(new Demand.Spread(it.source(), it.table(), it.column(), true)));
        Trials trials = new Trials(analysis);
        trials.queries().stream().filter(this::readsSecret).forEach(this::follow);
        trials.sorted().stream()
                .flatMap(key -> analysis.secrets().origin(key).stream())
                .forEach(column -> found.add(new Demand.Finished(column, "ORDER BY with no LIMIT")));
    }

    private boolean readsSecret(Query trial) {
        return Trees.inventory(trial).expressions().stream()
                .anyMatch(expr -> expr instanceof Expr.Column it
                        && bound.column(it).map(Relation.Column::encrypted).isPresent());
    }

    /** The words are worth having only if no obstacle is left. */
    private void follow(Query trial) {
        List<Demand> met = new ArrayList<>();
        Bound labelled = new Bound(trial, bound.tables());
        while (met.size() < MOST_STEPS) {
            Obstacle obstacle = Rewriter.heavyObstacle(analyses.apply(labelled), trial);
            if (obstacle == null) {
                found.addAll(met);
                return;
            }
            Obstacle remedy = mildest(obstacle);
            Optional<Bound> next = Relabelling.following(remedy, labelled);
            if (next.isEmpty()) {
                found.add(joinedWithPlain(trial)
                        .orElseGet(() -> new Demand.Finished(obstacle.column(), obstacle.operation())));
                return;
            }
            labelled = next.get();
            Capability word = remedy.missing();
            if (word != null) {
                met.add(new Demand.Word(obstacle.column(), word, obstacle.operation()));
            } else {
                EncryptedColumn other = requireNonNull(remedy.toShareKeyWith());
                met.add(new Demand.SharedKey(obstacle.column(), other));
            }
        }
    }

    /** A milder word that does not serve leaves the same obstacle, and then the next is tried. */
    private static Obstacle mildest(Obstacle obstacle) {
        Capability missing = obstacle.missing();
        if (missing == null || !LabelParser.combines(obstacle.column().label(), milder(missing))) {
            return obstacle;
        }
        Obstacle mild = Obstacle.of(obstacle.column(), obstacle.operation(), milder(missing));
        return mild.missing() == null ? obstacle : mild;
    }

    private Optional<Demand> joinedWithPlain(Query trial) {
        if (!(((Query.Select) trial.body()).where() instanceof Expr.Operator test
                && test.symbol().equals("=")
                && bare(test.operands().getFirst()) instanceof Expr.Column left
                && bare(test.operands().getLast()) instanceof Expr.Column right
                && !left.alias().equals(right.alias()))) {
            return Optional.empty();
        }
        return spread(left, right).or(() -> spread(right, left));
    }

    private Optional<Demand> spread(Expr.Column secret, Expr.Column plain) {
        return bound.column(secret)
                .map(Relation.Column::encrypted)
                .flatMap(source -> bound.column(plain)
                        .filter(it -> it.encrypted() == null)
                        .map(it -> new Demand.Spread(
                                source, requireNonNull(bound.tables().get(plain.alias())), it.name(), false)));
    }

    private static Expr bare(Expr expr) {
        return switch (expr) {
            case Expr.Cast it -> bare(it.value());
            case Expr.Call it when Trigrams.isFold(it) -> bare(it.arguments().getFirst());
            default -> expr;
        };
    }
}
