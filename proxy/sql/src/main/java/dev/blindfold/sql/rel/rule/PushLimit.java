package dev.blindfold.sql.rel.rule;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.rel.Blocks;
import dev.blindfold.sql.rel.Rel;
import dev.blindfold.sql.rel.Splitter;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.SortKey;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.TypeName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The database sorts and limits a fetch whose rows each give one row of the result. Under a left join they give at least
 * one, so it stops after as many as the result can use.
 */
final class PushLimit implements Rule {
    /** More rows than any table has, and yet twice that fits a bigint. */
    private static final Expr PLENTY = Expr.Literal.number(1L << 61);

    @Override
    public Rel apply(Rel block, Splitter splitter) {
        Rel.Limit limit = block.first(Rel.Limit.class);
        List<Expr> outputs = Blocks.outputs(block);
        Rel rows = Blocks.rows(block);
        Rel.Fetched fetched = preserved(rows);
        // The database numbers rows after it sorts them.
        boolean numbered = block.has(Rel.Sort.class)
                && outputs.stream()
                        .anyMatch(it -> Trees.contains(it, splitter.analysis().effects()::drawsInSequence));
        if (fetched == null
                || (limit == null && !numbered)
                || block.has(Rel.Aggregate.class)
                || block.has(Rel.Distinct.class)
                || outputs.stream().anyMatch(splitter.facts()::readsOtherRows)) {
            return block;
        }
        Rel sorted = sorted(fetched, block, splitter);
        boolean joined = rows instanceof Rel.Join;
        if (sorted == null
                || (joined && (limit == null || limit.limit().count() == null || !isCopyable(limit, splitter)))) {
            return block;
        }
        Rel limited = limit == null
                ? sorted
                : new Rel.Limit(
                        sorted,
                        joined
                                ? new Query.Limit(
                                        rowsRead(limit.limit()),
                                        null,
                                        limit.limit().withTies())
                                : limit.limit());
        if (!splitter.canRun(limited)) {
            return block;
        }
        Rel pushed = block.replace(fetched, fetched.with(limited));
        Rel.Limit done = pushed.first(Rel.Limit.class);
        return joined || done == null ? pushed : pushed.replace(done, done.input());
    }

    /** The fetch's rows in the block's order; null if the database cannot sort them so. */
    static @Nullable Rel sorted(Rel.Fetched fetched, Rel block, Splitter splitter) {
        List<SortKey> order = Blocks.order(block);
        if (order.isEmpty()) {
            return fetched.rows();
        }
        Rel sorted = new Rel.Sort(fetched.rows(), order);
        return sorted.exprs().stream()
                                .noneMatch(it -> splitter.analysis().effects().isConstant(it)
                                        || splitter.facts().isVolatile(it))
                        && splitter.canRun(sorted)
                ? sorted
                : null;
    }

    /** The count and the offset together. A NULL or a negative number is left for the LIMIT itself to judge. */
    static Expr rowsRead(Query.Limit limit) {
        Expr count = bounded(requireNonNull(limit.count()), PLENTY);
        return limit.offset() == null
                ? count
                : Expr.Operator.of(count, "+", bounded(limit.offset(), Expr.Literal.number(0)));
    }

    private static Expr bounded(Expr number, Expr ifNull) {
        if (number instanceof Expr.Literal it
                && it.kind() == Expr.Literal.Kind.NUMBER
                && it.text().matches("\\d{1,9}")) {
            return number;
        }
        Expr given = Expr.Form.of(Syntax.COALESCE, new Expr.Cast(number, TypeName.builtin("int8")), ifNull);
        return Expr.Form.of(Syntax.GREATEST, Expr.Form.of(Syntax.LEAST, given, PLENTY), Expr.Literal.number(0));
    }

    static boolean isCopyable(Rel.Limit limit, Splitter splitter) {
        return limit.exprs().stream().allMatch(it -> splitter.facts().isRepeatable(Trees.inventory(it)));
    }

    private static Rel.@Nullable Fetched preserved(Rel rows) {
        return switch (rows) {
            case Rel.Fetched it -> it;
            case Rel.Join it when it.kind() == From.Join.Kind.LEFT -> preserved(it.left());
            default -> null;
        };
    }
}
