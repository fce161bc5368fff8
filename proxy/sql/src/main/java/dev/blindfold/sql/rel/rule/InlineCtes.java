package dev.blindfold.sql.rel.rule;

import dev.blindfold.sql.rel.Facts;
import dev.blindfold.sql.rel.Rel;
import dev.blindfold.sql.rel.Splitter;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.With;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A WITH query that has to be finished, and is read once, becomes a derived table, which other rules can see into. */
final class InlineCtes implements Rule {
    @Override
    public Rel apply(Rel block, Splitter splitter) {
        if (!(block instanceof Rel.Let let)
                || let.with().recursive()
                || splitter.facts().locksOrWrites()) {
            return block;
        }
        List<With.Cte> kept = new ArrayList<>(let.with().ctes());
        Rel body = let.input();
        // From the last, so that those which it reads are then read by the body.
        for (int i = kept.size() - 1; i >= 0; i--) {
            With.Cte cte = kept.get(i);
            List<From.Leaf> readers = Facts.inventory(new Rel.Let(body, new With(false, kept))).leaves().stream()
                    .filter(leaf -> reads(leaf, cte))
                    .toList();
            Rel.Scan scan = scanOf(body, cte);
            if (readers.size() == 1
                    && scan != null
                    && cte.body() instanceof Query query
                    && !Boolean.TRUE.equals(cte.materialized())
                    && !splitter.analysis().effects().isVolatile(Trees.inventory(query))
                    && !splitter.canRun(new Rel.Let(Rel.product(List.of()), new With(false, kept.subList(0, i + 1))))) {
                From.Alias alias = new From.Alias(scan.source().name(), cte.columns());
                body = body.replace(scan, new Rel.Derived(splitter.lift(query), alias, false));
                kept.remove(i);
            }
        }
        return kept.isEmpty() ? body : new Rel.Let(body, new With(false, kept));
    }

    /** Not under a lateral block, which would evaluate it again for each row. */
    private static Rel.@Nullable Scan scanOf(Rel rel, With.Cte cte) {
        if (rel instanceof Rel.Scan scan) {
            return reads(scan.source(), cte) ? scan : null;
        }
        return rel instanceof Rel.Derived it && it.lateral()
                ? null
                : rel.inputs().stream()
                        .map(input -> scanOf(input, cte))
                        .filter(Objects::nonNull)
                        .findFirst()
                        .orElse(null);
    }

    private static boolean reads(From.Leaf leaf, With.Cte cte) {
        return leaf instanceof From.Table table
                && table.isCte()
                && table.relation().name().equals(cte.name());
    }
}
