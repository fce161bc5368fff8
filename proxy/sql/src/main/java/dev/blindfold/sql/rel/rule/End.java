package dev.blindfold.sql.rel.rule;

import dev.blindfold.sql.rel.Blocks;
import dev.blindfold.sql.rel.Facts;
import dev.blindfold.sql.rel.Rel;
import dev.blindfold.sql.rel.Splitter;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.SortKey;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The first or last values of an expression, which are all that a block needs of its one fetch.
 *
 * @param count one less than the rows that are sure to be enough
 */
record End(Expr value, boolean descending, Nulls nulls, Expr count) {
    enum Nulls {
        FIRST,
        LAST,
        IGNORED
    }

    /** One for ORDER BY with LIMIT, one for each min and max if it has no other aggregate, or else none. */
    static List<End> wantedBy(Rel block, Splitter splitter) {
        Rel.Aggregate aggregate = block.first(Rel.Aggregate.class);
        if (aggregate != null) {
            return aggregate.groupBy().isEmpty() && aggregate.calls().stream().allMatch(End::isExtreme)
                    ? aggregate.calls().stream()
                            .map(Expr.Call.class::cast)
                            .map(call -> new End(
                                    call.arguments().getFirst(),
                                    call.function().equals("max"),
                                    Nulls.IGNORED,
                                    Expr.Literal.number(0)))
                            .distinct()
                            .toList()
                    : List.of();
        }
        Rel.Limit limit = block.first(Rel.Limit.class);
        if (limit == null
                || limit.limit().count() == null
                || !PushLimit.isCopyable(limit, splitter)
                || !block.has(Rel.Sort.class)
                || block.has(Rel.Distinct.class)
                || Blocks.outputs(block).stream().anyMatch(splitter.facts()::readsOtherRows)) {
            return List.of();
        }
        SortKey key = Blocks.order(block).getFirst();
        boolean nullsFirst = Objects.requireNonNullElse(key.nullsFirst(), key.descending());
        return key.using().isEmpty()
                ? List.of(new End(
                        key.value(),
                        key.descending(),
                        nullsFirst ? Nulls.FIRST : Nulls.LAST,
                        PushLimit.rowsRead(limit.limit())))
                : List.of();
    }

    /** The fetch that has all the block's rows, if the statement can read them twice. */
    static Rel.@Nullable Fetched fetchOf(Rel block, Splitter splitter) {
        Rel rows = Blocks.rows(block);
        return (rows instanceof Rel.Filter it ? it.input() : rows) instanceof Rel.Fetched fetched
                        && !fetched.rows().has(Rel.Derived.class)
                        && !splitter.facts().locksOrWrites()
                        && splitter.facts().isRepeatable(Facts.inventory(fetched.rows()))
                ? fetched
                : null;
    }

    /** The conditions that the trusted side puts to the fetch. */
    static List<Expr> testsOf(Rel block) {
        return Blocks.rows(block) instanceof Rel.Filter it ? it.conditions() : List.of();
    }

    private static boolean isExtreme(Expr aggregate) {
        return aggregate instanceof Expr.Call call
                && call.isSimple()
                && Set.of("min", "max").contains(call.function());
    }
}
