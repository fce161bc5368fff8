package dev.blindfold.sql.rel.rule;

import dev.blindfold.sql.rel.Blocks;
import dev.blindfold.sql.rel.Facts;
import dev.blindfold.sql.rel.Lowering;
import dev.blindfold.sql.rel.Rel;
import dev.blindfold.sql.rel.Splitter;
import dev.blindfold.sql.rewrite.PrimaryKeys;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.SortKey;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import java.util.List;

/**
 * A page of one table's rows, each grouped with its children, needs only the children of those rows. The database finds
 * them by grouping once more, by that table's primary key and without the aggregates.
 */
final class LimitGroups implements Rule {
    @Override
    public Rel apply(Rel block, Splitter splitter) {
        Facts facts = splitter.facts();
        if (!(block instanceof Rel.Limit(Rel.Sort(Rel.Project(Rel.Aggregate aggregate, var _), var _), var limit))
                || !(aggregate.input() instanceof Rel.Fetched fetched)
                || !(Blocks.order(block).getFirst().value() instanceof Expr.Column leading)
                || limit.count() == null
                || !PushLimit.isCopyable((Rel.Limit) block, splitter)
                || Blocks.outputs(block).stream().anyMatch(it -> facts.readsOtherRows(it) || facts.isVolatile(it))
                || Blocks.groupBy(block).stream().anyMatch(Blocks::isGroupingSet)
                || Facts.inventory(fetched.rows()).padded().contains(leading.alias())
                || facts.locksOrWrites()
                || !facts.isRepeatable(Facts.inventory(fetched.rows()))) {
            return block;
        }
        List<Expr> key = new PrimaryKeys(splitter.analysis()).of(leading.alias());
        if (key.isEmpty() || !Blocks.keys(block).containsAll(key)) {
            return block;
        }
        List<SortKey> order = Blocks.order(block).stream()
                .takeWhile(it -> it.value() instanceof Expr.Column column
                        && column.alias().equals(leading.alias()))
                .toList();
        Rel parents = new Rel.Project(
                new Rel.Aggregate(fetched.rows(), key, List.of()), Lists.map(key, it -> new Target(it, "value")));
        Rel page = new Rel.Limit(new Rel.Sort(parents, order), new Query.Limit(PushLimit.rowsRead(limit), null, true));
        Expr among = new Expr.Subquery(
                Expr.Subquery.Use.ANY,
                key.size() == 1 ? key.getFirst() : new Expr.Form(Syntax.ROW, key),
                List.of("="),
                Lowering.query(page));
        Rel narrowed = Rel.filter(fetched.rows(), List.of(among));
        return splitter.canRun(narrowed) ? block.replace(fetched, fetched.with(narrowed)) : block;
    }
}
