package dev.blindfold.sql.rel.rule;

import dev.blindfold.sql.rel.Blocks;
import dev.blindfold.sql.rel.Facts;
import dev.blindfold.sql.rel.Lowering;
import dev.blindfold.sql.rel.Rel;
import dev.blindfold.sql.rel.Splitter;
import dev.blindfold.sql.rewrite.Estimates;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Trees;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Narrows a fetch to the rows whose keys another fetch has: that of an outer query, or of the other side of a finished
 * join. The condition reads the other's tables a second time, so it is made only where no row can then be missing.
 */
record Partners(Rel block, Splitter splitter) {
    /** The database scans about this many rows in the time that one takes to fetch and finish. */
    private static final int SCANS_PER_FETCH = 10;

    /** @param through the derived table's column that leads to it; two of those need not come from the same row */
    private record Source(Rel.Fetched partner, Expr.@Nullable Column through) {}

    List<Expr> conditions(List<Expr> known, Rel rows) {
        Set<String> own = rows.aliases();
        Map<Source, List<List<Expr.Column>>> pairs = new LinkedHashMap<>();
        for (Expr condition : known) {
            // Equality is strict, so it does not matter that an outer join may pad either with NULLs.
            List<Expr.Column> sides = CarriedEqualities.sides(condition);
            for (List<Expr.Column> way : List.of(sides, sides.reversed())) {
                boolean crosses = !way.isEmpty()
                        && own.contains(way.getFirst().alias())
                        && !own.contains(way.getLast().alias());
                Expr.Column theirs =
                        crosses && !isCheapWhole(way.getFirst(), way.getLast()) ? fetchedFor(way.getLast(), own) : null;
                Rel.Fetched partner = theirs == null ? null : partner(theirs.alias());
                if (theirs != null
                        && partner != null
                        && splitter.canRun(Rel.filter(
                                new Rel.Product(List.of(Blocks.joins(rows), Blocks.joins(partner.rows()))),
                                List.of(Blocks.substituting(Map.of(way.getLast(), theirs))
                                        .expr(condition))))) {
                    Source source = new Source(partner, theirs.equals(way.getLast()) ? null : way.getLast());
                    pairs.computeIfAbsent(source, _ -> new ArrayList<>()).add(List.of(way.getFirst(), theirs));
                }
            }
        }
        List<Expr> found = new ArrayList<>();
        pairs.forEach((source, keys) -> {
            List<Expr> left = Lists.map(keys, List::getFirst);
            Expr among = new Expr.Subquery(
                    Expr.Subquery.Use.ANY,
                    left.size() == 1 ? left.getFirst() : new Expr.Form(Syntax.ROW, left),
                    List.of("="),
                    Lowering.selecting(atLeast(source.partner().rows()), Lists.map(keys, List::getLast)));
            if (splitter.facts().isRepeatable(Trees.inventory(among))
                    && splitter.canRun(Rel.filter(Blocks.joins(rows), List.of(among)))) {
                found.add(among);
            }
        });
        return found;
    }

    /** The column itself, or the fetched one that a finished derived table passes on under its name. */
    private Expr.@Nullable Column fetchedFor(Expr.Column column, Set<String> own) {
        Set<Expr> seen = new HashSet<>();
        Expr.Column found = column;
        while (partner(found.alias()) == null) {
            List<Expr> definitions = splitter.analysis().lineage().of(found);
            if (definitions.size() != 1 || !(definitions.getFirst() instanceof Expr.Column next) || !seen.add(next)) {
                return null;
            }
            found = next;
        }
        return own.contains(found.alias()) ? null : found;
    }

    /** Whether fetching a joined table whole costs less than reading a derived table's much larger one again. */
    private boolean isCheapWhole(Expr.Column mine, Expr.Column derived) {
        Estimates estimates = new Estimates(splitter.analysis());
        return block.aliases().contains(derived.alias())
                && partner(derived.alias()) == null
                && estimates.rows(mine).orElse(Double.MAX_VALUE)
                        < estimates.rows(derived).orElse(0) / SCANS_PER_FETCH;
    }

    /** A whole table of the same block seldom lacks many keys. */
    private Rel.@Nullable Fetched partner(String alias) {
        return block.aliases().contains(alias)
                ? block.all(Rel.Fetched.class).stream()
                        .filter(it -> it.aliases().contains(alias) && !(it.rows() instanceof Rel.Scan))
                        .findFirst()
                        .orElse(null)
                : splitter.sourceOf(alias);
    }

    /** These rows and perhaps more, with nothing left to chance where that can be helped. */
    private Rel atLeast(Rel rel) {
        if (rel.has(Rel.Aggregate.class) && !rel.has(Rel.Project.class)) {
            return atLeast(Blocks.rows(rel));
        }
        return switch (rel) {
            case Rel.Limit(Rel.Sort sort, var limit)
            when limit.count() != null && isRepeatable(sort) ->
                new Rel.Limit(sort, new Query.Limit(PushLimit.rowsRead(limit), null, true));
            case Rel.Limit it -> atLeast(it.input());
            case Rel.Sort it -> atLeast(it.input());
            case Rel.Filter it ->
                Rel.filter(
                        atLeast(it.input()),
                        it.conditions().stream()
                                .filter(test -> splitter.facts().isRepeatable(Trees.inventory(test)))
                                .toList());
            case Rel.Product _, Rel.Derived _ -> rel.mapInputs(this::atLeast);
            default -> rel;
        };
    }

    private boolean isRepeatable(Rel rel) {
        return splitter.facts().isRepeatable(Facts.inventory(rel));
    }
}
