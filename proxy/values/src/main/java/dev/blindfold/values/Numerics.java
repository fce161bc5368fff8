package dev.blindfold.values;

import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Optional;

/** Arithmetic's view of integers and numerics. */
public final class Numerics {
    public static final Datum NAN = PackedNumeric.special(PackedNumeric.NAN).toDatum(SqlType.NUMERIC);

    private static final int LEAST_QUOTIENT_DIGITS = 16;
    private static final int MOST_QUOTIENT_SCALE = 1000;

    private Numerics() {}

    /** An integer or a numeric, at its display scale; empty for NaN and the infinities. */
    public static Optional<BigDecimal> toDecimal(Datum value) {
        if (!value.type().is(SqlType.NUMERIC)) {
            return Optional.of(BigDecimal.valueOf(Datums.toLong(value)));
        }
        PackedNumeric packed = PackedNumeric.of(value);
        return packed.isFinite() ? Optional.of(packed.toDecimal()) : Optional.empty();
    }

    /** A numeric that displays the decimal's scale. Gives 22003 past the limits of the type. */
    public static Datum of(BigDecimal value) {
        return PackedNumeric.of(value).toDatum(SqlType.NUMERIC);
    }

    /** The declared scale, which may be negative; 0 for an integer and for a numeric that declares none. */
    public static int scale(SqlType type) {
        // Eleven bits, signed.
        return type.is(SqlType.NUMERIC) && type.modifier() >= 0 ? (type.modifier() - 4) << 21 >> 21 : 0;
    }

    /** The most decimal digits of an integer or a numeric; 0 for a numeric that declares none. */
    public static int precision(SqlType type) {
        if (type.is(SqlType.NUMERIC)) {
            return type.modifier() < 0 ? 0 : (type.modifier() - 4) >>> 16;
        }
        return type.is(SqlType.SMALLINT) ? 5 : type.is(SqlType.INTEGER) ? 10 : 19;
    }

    /** The type {@code numeric(precision, scale)}. */
    public static SqlType type(int precision, int scale) {
        return new SqlType(SqlType.NUMERIC.oid(), (precision << 16 | (scale & 0x7ff)) + 4);
    }

    /** Divides with the scale and the rounding of PostgreSQL's {@code /}. */
    public static BigDecimal divide(BigDecimal dividend, BigDecimal divisor) {
        if (divisor.signum() == 0) {
            throw new SqlException(SqlState.DIVISION_BY_ZERO, "division by zero");
        }
        PackedNumeric top = PackedNumeric.of(dividend);
        PackedNumeric bottom = PackedNumeric.of(divisor);
        int firstDigit = top.digits.length == 0 ? 0 : top.digits[0];
        int weight = top.weight - bottom.weight - (firstDigit <= bottom.digits[0] ? 1 : 0);
        int scale = Math.max(LEAST_QUOTIENT_DIGITS - 4 * weight, Math.max(top.scale, bottom.scale));
        return dividend.divide(divisor, Math.min(scale, MOST_QUOTIENT_SCALE), RoundingMode.HALF_UP);
    }
}
