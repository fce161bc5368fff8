package dev.blindfold.sql.rewrite;

import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.TypeName;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.Values;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A timestamp or date column set against an instant, as in {@code seen < now()}. PostgreSQL converts the column, which
 * keeps its order only where clocks never change. Elsewhere the database narrows the rows, and finishing decides.
 */
public final class Instants {
    private static final Pattern FIXED_ZONE = Pattern.compile(
            "(?i)(Etc/)?(UTC|UCT|GMT|Zulu|Universal|Greenwich)([-+]?\\d{1,2}(:\\d\\d)?)?|<[-+\\d:]+>[-+]?[\\d:]+");

    private Instants() {}

    public static boolean isFixedOffset(String timeZone) {
        return FIXED_ZONE.matcher(timeZone).matches();
    }

    /** The constant as a local time, if it is an instant and comparing that with the column comes to the same. */
    static Constants.Typed localized(Constants.Typed constant, SqlType column, Analysis analysis) {
        return meetsInstant(column, constant.type()) && analysis.hasFixedTimeZone()
                ? new Constants.Typed(constant.as(SqlType.TIMESTAMP, Values.Coercion.EXPLICIT), SqlType.TIMESTAMP)
                : constant;
    }

    /** Bounds a day wider than the comparison's, which is more than any change of clocks; null for any other operator. */
    public static @Nullable Expr narrowing(Expr.Operator operator, Analysis analysis) {
        if (!Comparisons.isComparison(operator) || operator.symbol().equals("<>")) {
            return null;
        }
        boolean swapped = analysis.effects().isConstant(operator.operands().getFirst());
        Expr value = operator.operands().get(swapped ? 1 : 0);
        Expr instant = operator.operands().get(swapped ? 0 : 1);
        EncryptedColumn column = value instanceof Expr.Column it
                ? analysis.bound().column(it).map(Relation.Column::encrypted).orElse(null)
                : null;
        if (column == null
                || !meetsInstant(column.type(), SqlType.TIMESTAMPTZ)
                || !analysis.effects().isConstant(instant)
                || !meetsInstant(
                        column.type(),
                        analysis.constants()
                                .compile(instant, column.type(), column)
                                .type())) {
            return null;
        }
        Expr local = new Expr.Cast(instant, TypeName.builtin("timestamp"));
        Expr margin = new Expr.Cast(Expr.Literal.string("25 hours"), TypeName.builtin("interval"));
        Expr below = Expr.Operator.of(value, "<=", Expr.Operator.of(local, "+", margin));
        Expr above = Expr.Operator.of(value, ">=", Expr.Operator.of(local, "-", margin));
        return operator.symbol().equals("=")
                ? Expr.Form.of(Syntax.AND, above, below)
                : operator.symbol().startsWith("<") != swapped ? below : above;
    }

    private static boolean meetsInstant(SqlType column, SqlType constant) {
        return constant.is(SqlType.TIMESTAMPTZ) && (column.is(SqlType.TIMESTAMP) || column.is(SqlType.DATE));
    }
}
