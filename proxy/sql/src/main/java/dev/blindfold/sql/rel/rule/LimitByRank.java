package dev.blindfold.sql.rel.rule;

import dev.blindfold.sql.rel.Blocks;
import dev.blindfold.sql.rel.Facts;
import dev.blindfold.sql.rel.Lowering;
import dev.blindfold.sql.rel.Rel;
import dev.blindfold.sql.rel.Splitter;
import dev.blindfold.sql.scheme.Ranks;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.secrecy.Secrets;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.SortKey;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The first N texts of a collation, or its least or greatest, have ranks no further on than the Nth of the rows that surely
 * pass the filter. The database finds that rank in its index, and leaves out what lies beyond.
 */
final class LimitByRank implements Rule {
    private record Wanted(Expr.Column text, boolean descending, Nulls nulls, Expr count) {}

    private enum Nulls {
        FIRST,
        LAST,
        IGNORED
    }

    @Override
    public Rel apply(Rel block, Splitter splitter) {
        Wanted wanted = wanted(block, splitter);
        Rel rows = Blocks.rows(block);
        List<Expr> tests = rows instanceof Rel.Filter it ? it.conditions() : List.of();
        if (!((rows instanceof Rel.Filter it ? it.input() : rows) instanceof Rel.Fetched fetched)
                || wanted == null
                || fetched.rows().has(Rel.Derived.class)
                || splitter.facts().locksOrWrites()
                || !splitter.facts().isRepeatable(Facts.inventory(fetched.rows()))) {
            return block;
        }
        Expr rank = Ranks.rank(wanted.text());
        Expr unranked = Ranks.unranked(wanted.text());
        List<Expr> sure = new ArrayList<>(List.of(Expr.Form.of(Syntax.NOT, unranked)));
        for (Expr test : tests.stream()
                .flatMap(it -> ImpliedFilter.inequalities(it).stream())
                .toList()) {
            Ranks.Bound bound = test instanceof Expr.Operator operator
                    ? Ranks.Bound.of(
                            operator,
                            splitter.analysis().secrets(),
                            splitter.analysis().effects())
                    : null;
            if (bound == null) {
                return block;
            }
            sure.add(bound.surely());
        }
        Rel inOrder = new Rel.Sort(
                new Rel.Project(Rel.filter(fetched.rows(), sure), List.of(new Target(rank, "rank"))),
                List.of(new SortKey(rank, wanted.descending(), List.of(), null)));
        Expr furthest = Expr.Subquery.of(
                Expr.Subquery.Use.SCALAR,
                Lowering.query(new Rel.Limit(inOrder, new Query.Limit(Expr.Literal.number(1), wanted.count(), false))));
        Expr near = Expr.Operator.of(
                rank,
                wanted.descending() ? ">=" : "<=",
                Expr.Form.of(Syntax.COALESCE, furthest, Ranks.bytes(wanted.descending() ? "" : "ff")));
        Expr isNull = Expr.Form.of(Syntax.IS_NULL, rank);
        Expr needed = switch (wanted.nulls()) {
            case FIRST -> Expr.Form.of(Syntax.OR, near, isNull);
            case LAST ->
                Expr.Form.of(Syntax.OR, near, Expr.Form.of(Syntax.AND, isNull, Expr.Form.of(Syntax.IS_NULL, furthest)));
            case IGNORED -> near;
        };
        Rel narrowed = Rel.filter(fetched.rows(), List.of(Expr.Form.of(Syntax.OR, needed, unranked)));
        return splitter.canRun(narrowed) ? block.replace(fetched, fetched.with(narrowed)) : block;
    }

    private static @Nullable Wanted wanted(Rel block, Splitter splitter) {
        Secrets secrets = splitter.analysis().secrets();
        Effects effects = splitter.analysis().effects();
        Rel.Aggregate aggregate = block.first(Rel.Aggregate.class);
        if (aggregate != null) {
            return aggregate.groupBy().isEmpty()
                            && aggregate.calls().size() == 1
                            && aggregate.calls().getFirst() instanceof Expr.Call call
                            && call.isSimple()
                            && Set.of("min", "max").contains(call.function())
                    ? Lists.ifPresent(
                            Ranks.ranked(call.arguments().getFirst(), secrets, effects),
                            text -> new Wanted(
                                    text, call.function().equals("max"), Nulls.IGNORED, Expr.Literal.number(0)))
                    : null;
        }
        Rel.Limit limit = block.first(Rel.Limit.class);
        if (limit == null
                || limit.limit().count() == null
                || !PushLimit.isCopyable(limit, splitter)
                || !block.has(Rel.Sort.class)
                || block.has(Rel.Distinct.class)
                || Blocks.outputs(block).stream().anyMatch(splitter.facts()::readsOtherRows)) {
            return null;
        }
        SortKey key = Blocks.order(block).getFirst();
        boolean nullsFirst = Objects.requireNonNullElse(key.nullsFirst(), key.descending());
        Expr.Column text = Ranks.ranked(key.value(), secrets, effects);
        return key.using().isEmpty() && text != null
                ? new Wanted(
                        text,
                        key.descending(),
                        nullsFirst ? Nulls.FIRST : Nulls.LAST,
                        PushLimit.rowsRead(limit.limit()))
                : null;
    }
}
