package dev.blindfold.sql.rel.rule;

import dev.blindfold.sql.rel.Facts;
import dev.blindfold.sql.rel.Rel;
import dev.blindfold.sql.rel.Splitter;

/**
 * A finished filter keeps the order of its rows. So under a LIMIT the database sorts them, and the fetch can stop as soon
 * as enough have passed.
 */
final class PushSort implements Rule {
    @Override
    public Rel apply(Rel block, Splitter splitter) {
        Facts facts = splitter.facts();
        // A second fetch or a subquery means a join, on one side or the other, which promises no order.
        if (block instanceof Rel.Limit(Rel.Sort(Rel.Project project, var _), var limit)
                && project.input() instanceof Rel.Filter(Rel.Fetched fetched, var _)
                && limit.count() != null
                && !limit.withTies()
                && splitter.isOutermost()
                && block.nodes().stream()
                        .flatMap(node -> node.exprs().stream())
                        .noneMatch(it -> facts.readsOtherRows(it) || facts.reachesOut(it))) {
            Rel sorted = PushLimit.sorted(fetched, block, splitter);
            return sorted == null ? block : new Rel.Limit(project.replace(fetched, fetched.with(sorted)), limit);
        }
        return block;
    }
}
