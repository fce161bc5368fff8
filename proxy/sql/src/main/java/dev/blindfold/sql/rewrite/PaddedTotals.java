package dev.blindfold.sql.rewrite;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Limbs;
import dev.blindfold.sql.plan.Formula;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.TypeName;
import dev.blindfold.values.SqlType;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The total of a column with the label {@code total}: the database adds up its words, and lists the rows' nonces. */
record PaddedTotals(Operand.Encrypted value, @Nullable Expr filter) {
    /** What the magnitudes of a total's weights must stay below, for the proxy to open it. */
    private static final int WEIGHT_LIMIT = 1 << 28;

    /** A group's list is one value, which both sides hold in memory. Finishing takes the rows in batches instead. */
    private static final int MOST_ROWS = 1 << 24;

    private static final int MOST_WEIGHTED_ROWS = 1 << 22;

    /** A choice between columns of two types may have only some of the limbs. */
    static boolean serve(Operand.Encrypted value) {
        return value.facets().containsKey(Facet.NONCE)
                && Limbs.of(value.stored()) == Limbs.of(value.column().type())
                && value.facets().keySet().containsAll(Limbs.summed(value.stored()));
    }

    boolean mayOverflow(Estimates estimates, boolean weighted) {
        return estimates.rows(value.cell()).orElse(0) > (weighted ? MOST_WEIGHTED_ROWS : MOST_ROWS);
    }

    Formula<Expr> plain() {
        return total(UnaryOperator.identity(), facet(Facet.NONCE), false, 0);
    }

    /** How many values {@link #plain} adds up; NULL for none. */
    Formula<Expr> count() {
        return Formula.reading(new Formula.Listed(), SqlType.BIGINT, List.of(list(facet(Facet.NONCE))));
    }

    /**
     * Where the weights of a group prove too large, or one is NaN, the database sends that group's cells instead.
     *
     * @param whole the weight times the power of ten that makes it whole
     */
    Formula<Expr> weighted(Expr weight, Expr whole, int shift) {
        Expr limit = Expr.Literal.number(WEIGHT_LIMIT);
        Expr clamped = cast(
                Expr.Form.of(
                        Syntax.LEAST, Expr.Form.of(Syntax.GREATEST, whole, Expr.Literal.number(-WEIGHT_LIMIT)), limit),
                "int4");
        Formula<Expr> total = total(
                word -> Expr.Operator.of(cast(word, "numeric"), "*", clamped),
                Expr.Operator.of(facet(Facet.NONCE), "||", Expr.Call.of("pg_catalog", "int4send", clamped)),
                true,
                shift);
        Expr fits = Expr.Operator.of(sum(Expr.Call.of("pg_catalog", "abs", clamped)), "<", limit);
        Formula<Expr> cells = SmallGroups.fromCells(value, weight, filter);
        return new Formula<>(
                cells.operation(),
                SqlType.NUMERIC,
                Lists.map(cells.inputs(), array -> Expr.Form.of(Syntax.CASE, fits, Expr.Literal.NULL, array)),
                List.of(total.map(input -> Expr.Form.of(Syntax.CASE, fits, input, Expr.Literal.NULL))));
    }

    private Formula<Expr> total(UnaryOperator<Expr> term, Expr listed, boolean weighted, int shift) {
        return Formula.reading(
                new Formula.PaddedTotal(value.column(), weighted, shift),
                SqlType.NUMERIC,
                Lists.concat(
                        Lists.map(Limbs.summed(value.stored()), word -> sum(term.apply(facet(word)))),
                        List.of(list(listed))));
    }

    private Expr list(Expr item) {
        return Expr.Call.of("pg_catalog", "string_agg", item, cast(Expr.Literal.NULL, "bytea"))
                .withFilter(filter);
    }

    private Expr sum(Expr term) {
        return Expr.Call.of("pg_catalog", "sum", term).withFilter(filter);
    }

    private Expr facet(Facet facet) {
        return requireNonNull(value.facets().get(facet));
    }

    private static Expr cast(Expr value, String type) {
        return new Expr.Cast(value, TypeName.builtin(type));
    }
}
