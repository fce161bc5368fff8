package dev.blindfold.sql.rel.rule;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.rel.Blocks;
import dev.blindfold.sql.rel.Lowering;
import dev.blindfold.sql.rel.Rel;
import dev.blindfold.sql.rel.Splitter;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The database groups the rows of a lone fetch, if it can compute every key and aggregate, and tests what it can of HAVING. */
final class PushAggregate implements Rule {
    @Override
    public Rel apply(Rel block, Splitter splitter) {
        Rel.Aggregate aggregate = block.first(Rel.Aggregate.class);
        if (aggregate == null || !(aggregate.input() instanceof Rel.Fetched fetched)) {
            return block;
        }
        List<Expr> keys = Blocks.keys(block);
        Rel groups = new Rel.Aggregate(fetched.rows(), Blocks.groupBy(block), aggregate.calls());
        if (keys.stream().anyMatch(splitter.analysis().effects()::isConstant)
                || !splitter.canRun(Lowering.selecting(groups, Lists.concat(keys, aggregate.calls())))) {
            return block;
        }
        Rel top = requireNonNull(block.first(Rel.Project.class)).input();
        Map<Boolean, List<Expr>> having = (top instanceof Rel.Filter it ? it.conditions() : List.<Expr>of())
                .stream()
                        .collect(Collectors.partitioningBy(it ->
                                !splitter.facts().isVolatile(it) && splitter.canRun(Rel.filter(groups, List.of(it)))));
        // With no GROUP BY, only an aggregate in the fetch makes it one row.
        Rel pushed = new Rel.Fetched(
                fetched.name(), Rel.filter(groups, requireNonNull(having.get(true))), aggregate.calls());
        return block.replace(top, Rel.filter(pushed, requireNonNull(having.get(false))));
    }
}
