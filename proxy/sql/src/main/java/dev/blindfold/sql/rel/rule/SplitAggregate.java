package dev.blindfold.sql.rel.rule;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.rel.Blocks;
import dev.blindfold.sql.rel.Facts;
import dev.blindfold.sql.rel.Lowering;
import dev.blindfold.sql.rel.Rel;
import dev.blindfold.sql.rel.Splitter;
import dev.blindfold.sql.rewrite.Estimates;
import dev.blindfold.sql.rewrite.PrimaryKeys;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Where the trusted side has to group, or to remove duplicates, the database first merges the rows that agree on every
 * column which is read there. It sends each once, with its count and what totals it can make.
 */
final class SplitAggregate implements Rule {
    @Override
    public Rel apply(Rel block, Splitter splitter) {
        Rel rows = Blocks.rows(block);
        Facts facts = splitter.facts();
        List<Expr> exprs = expressions(block);
        if (!((rows instanceof Rel.Filter it ? it.input() : rows) instanceof Rel.Fetched fetched)
                || fetched.rows().has(Rel.Aggregate.class)
                || block.has(Rel.Lock.class)
                || (!block.has(Rel.Aggregate.class)
                        && (!block.has(Rel.Distinct.class) || exprs.stream().anyMatch(facts::readsOtherRows)))
                || exprs.stream()
                        .anyMatch(it -> facts.isVolatile(it)
                                || (facts.reachesOut(it) && !(rows.exprs().contains(it) && readsOnlyKeys(it, facts)))
                                || Trees.contains(it, Expr.Star.class::isInstance))) {
            return block;
        }
        return split(block, fetched, splitter, true)
                .or(() -> split(block, fetched, splitter, false))
                .orElse(block);
    }

    /** @param sendsCells whether encrypted columns are totalled from arrays of their cells, or else become keys */
    private static Optional<Rel> split(Rel block, Rel.Fetched fetched, Splitter splitter, boolean sendsCells) {
        Rel.Aggregate aggregate = block.first(Rel.Aggregate.class);
        PartialAggregates partials = new PartialAggregates(splitter, fetched, sendsCells);
        Map<Expr, Expr> merged = new HashMap<>();
        for (Expr call : aggregate == null ? List.<Expr>of() : aggregate.calls()) {
            Expr overPartials = call instanceof Expr.Call it ? partials.merge(it) : call;
            if (overPartials == null) {
                return Optional.empty();
            }
            merged.put(call, overPartials);
        }
        Rel above = replacing(block, merged);
        List<Expr> keys = Blocks.outermost(
                        expressions(above),
                        it -> it instanceof Expr.Column column
                                && fetched.aliases().contains(column.alias()))
                .stream()
                .distinct()
                .toList();
        return new GroupsBeforeJoin(splitter, fetched)
                .of(partials.calls(), keys)
                .or(() -> grouped(fetched, keys, partials.calls(), splitter, sendsCells))
                .map(it -> above.replace(requireNonNull(above.first(Rel.Fetched.class)), it));
    }

    private static Optional<Rel.Fetched> grouped(
            Rel.Fetched fetched, List<Expr> keys, List<Expr> calls, Splitter splitter, boolean sendsCells) {
        Rel groups = new Rel.Aggregate(fetched.rows(), keys, calls);
        PrimaryKeys primaryKeys = new PrimaryKeys(splitter.analysis());
        Estimates estimates = new Estimates(splitter.analysis());
        List<Expr> fixed = withEqual(keys, fetched.rows());
        boolean pays = !keys.isEmpty()
                && keys.stream()
                        .allMatch(key ->
                                splitter.facts().hasOneSpelling(key) || primaryKeys.isHiddenAndDetermined(key, keys))
                && splitter.canRun(Lowering.selecting(groups, Lists.concat(keys, calls)))
                && !estimates.areNearlyUnique(fixed, fetched.aliases())
                && (!sendsCells || estimates.makeSmallGroups(fixed, fetched.aliases()));
        return pays ? Optional.of(new Rel.Fetched(fetched.name(), groups, calls)) : Optional.empty();
    }

    /** Whether a condition reaches out only through subqueries that read no outer row. */
    private static boolean readsOnlyKeys(Expr condition, Facts facts) {
        if (condition instanceof Expr.Subquery it) {
            return Trees.inventory(it.query()).freeAliases().isEmpty()
                    && (it.left() == null || !facts.reachesOut(it.left()))
                    && !facts.analysis().effects().needsDatabase(it);
        }
        return !facts.reachesOut(condition)
                || (!(condition instanceof Expr.Call)
                        && !facts.analysis().effects().needsDatabase(condition)
                        && Trees.children(condition).stream().allMatch(it -> readsOnlyKeys(it, facts)));
    }

    /** The keys, and the columns that are joined with them. */
    private static List<Expr> withEqual(List<Expr> keys, Rel rows) {
        List<Expr> all = new ArrayList<>(keys);
        expressions(rows).stream()
                .map(CarriedEqualities::sides)
                .filter(sides -> !Collections.disjoint(sides, keys))
                .forEach(all::addAll);
        return all;
    }

    private static List<Expr> expressions(Rel block) {
        return block.nodes().stream().flatMap(node -> node.exprs().stream()).toList();
    }

    /** A subquery's own {@code count(*)} is equal to the block's, and has to stay. */
    private static Rel replacing(Rel node, Map<Expr, Expr> merged) {
        TreeMapper mapper = new TreeMapper() {
            @Override
            public Expr expr(Expr expr) {
                return merged.containsKey(expr) ? merged.get(expr) : super.expr(expr);
            }

            @Override
            public Query query(Query query) {
                return query;
            }
        };
        return node instanceof Rel.Fetched
                ? node
                : node.mapInputs(input -> replacing(input, merged)).mapExprs(mapper);
    }
}
