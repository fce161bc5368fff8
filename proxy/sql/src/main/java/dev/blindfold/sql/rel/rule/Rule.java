package dev.blindfold.sql.rel.rule;

import dev.blindfold.sql.rel.Rel;
import dev.blindfold.sql.rel.Splitter;
import java.util.List;

/** Changes the plan of one block into another that gives the same rows, or leaves it as it is. */
public interface Rule {
    /** These see a block before its WITH queries are placed. */
    List<Rule> OVER_WITH = List.of(new InlineCtes());

    List<Rule> BEFORE_PLACEMENT = List.of(new PruneColumns(), new MergeDerived());

    List<Rule> AFTER_PLACEMENT = List.of(
            new PushFilters(),
            new LimitByRank(),
            new LimitByBucket(),
            new JoinRankBounds(),
            new PushAggregate(),
            new LimitGroups(),
            new SplitAggregate(),
            new PushLimit(),
            new PushSort());

    Rel apply(Rel block, Splitter splitter);
}
