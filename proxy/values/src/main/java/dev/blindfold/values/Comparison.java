package dev.blindfold.values;

import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.math.BigDecimal;
import java.math.RoundingMode;

/** Reduces a comparison between two types to the order of one column's own values. */
public final class Comparison {
    /** Where a constant falls among the values that a column can hold. */
    public sealed interface Location {}

    /** It compares as this value does. */
    public record Exact(Datum value) implements Location {}

    /** It is above this value and below the column's next, so it equals none. */
    public record JustAbove(Datum value) implements Location {}

    /** It is below every value. */
    public record BelowAll() implements Location {}

    private static final BigDecimal LEAST_BIGINT = BigDecimal.valueOf(Long.MIN_VALUE);
    private static final BigDecimal MOST_BIGINT = BigDecimal.valueOf(Long.MAX_VALUE);

    private Comparison() {}

    /**
     * Whether PostgreSQL's operators for this pair give the same answers as {@link #locate}. A constant with an open
     * type must first be read as the column's type, without its modifier.
     */
    public static boolean isExact(SqlType column, SqlType constant) {
        Family other = Family.of(constant);
        return switch (Family.of(column)) {
            // Against a float the column is converted to double, which has too few bits for a bigint.
            case INTEGER -> isExactNumber(other) || (other == Family.FLOAT && !column.is(SqlType.BIGINT));
            case NUMERIC -> isExactNumber(other);
            case FLOAT -> isExactNumber(other) || other == Family.FLOAT;
            // Against a char, a varchar loses its own trailing spaces.
            case TEXT -> other == Family.TEXT && !(column.is(SqlType.VARCHAR) && constant.is(SqlType.CHAR));
            // Against a timestamptz the column would be converted, which clock changes make non-monotonic.
            case DATE, TIMESTAMP -> other == Family.DATE || other == Family.TIMESTAMP;
            case TIMESTAMPTZ -> other == Family.DATE || other == Family.TIMESTAMP || other == Family.TIMESTAMPTZ;
            case BOOLEAN, BYTEA, UUID, TIME, INTERVAL, INET, ENUM, OPAQUE -> column.is(constant);
        };
    }

    /** Whether the cells of two columns under one key compare as their values do. */
    public static boolean areComparable(SqlType a, SqlType b) {
        Family first = Family.of(a);
        Family second = Family.of(b);
        return (first == second || (isExactNumber(first) && isExactNumber(second))) && isExact(a, b) && isExact(b, a);
    }

    /** Places a constant for which {@link #isExact} holds. {@link Canonical} can encode the result for the key. */
    public static Location locate(Datum constant, SqlType column, Family keyFamily, Values values) {
        Family family = Family.of(column);
        if (!isExact(column, constant.type())) {
            throw new IllegalArgumentException(constant.type() + " has no place among the values of " + column);
        }
        return switch (family) {
            case INTEGER -> amongIntegers(constant);
            case NUMERIC -> keyFamily == Family.INTEGER ? amongIntegers(constant) : new Exact(constant);
            case FLOAT ->
                new Exact(
                        Family.of(constant.type()) == Family.FLOAT
                                ? constant
                                : values.cast(constant, SqlType.DOUBLE, Values.Coercion.IMPLICIT));
            case TEXT ->
                new Exact(
                        column.is(SqlType.CHAR) && constant.type().is(SqlType.VARCHAR)
                                ? new Datum(SqlType.CHAR, constant.bytes())
                                : constant);
            case DATE -> amongDates(constant);
            case TIMESTAMP, TIMESTAMPTZ -> amongTimestamps(constant, family.widest(), values);
            case BOOLEAN, BYTEA, UUID, TIME, INTERVAL, INET, ENUM, OPAQUE -> new Exact(constant);
        };
    }

    private static boolean isExactNumber(Family family) {
        return family == Family.INTEGER || family == Family.NUMERIC;
    }

    private static Location amongIntegers(Datum constant) {
        Family family = Family.of(constant.type());
        if (family == Family.INTEGER) {
            return new Exact(constant);
        }
        BigDecimal number;
        if (family == Family.FLOAT) {
            double approximate = Datums.toDouble(constant);
            if (!Double.isFinite(approximate)) {
                return beyondIntegers(approximate < 0);
            }
            number = new BigDecimal(approximate);
        } else {
            PackedNumeric packed = PackedNumeric.of(constant);
            if (!packed.isFinite()) {
                return beyondIntegers(packed.sign == PackedNumeric.NEGATIVE_INFINITY);
            }
            number = packed.toDecimal();
        }
        if (number.compareTo(LEAST_BIGINT) < 0 || number.compareTo(MOST_BIGINT) > 0) {
            return beyondIntegers(number.signum() < 0);
        }
        BigDecimal floor = number.setScale(0, RoundingMode.FLOOR);
        Datum below = Datums.ofBigint(floor.longValueExact());
        return floor.compareTo(number) == 0 ? new Exact(below) : new JustAbove(below);
    }

    private static Location beyondIntegers(boolean below) {
        return below ? new BelowAll() : new JustAbove(Datums.ofBigint(Long.MAX_VALUE));
    }

    private static Location amongDates(Datum constant) {
        if (constant.type().is(SqlType.DATE)) {
            return new Exact(constant);
        }
        long microseconds = Datums.toLong(constant);
        if (Moments.isInfinite(constant)) {
            return new Exact(Moments.infinity(SqlType.DATE, microseconds < 0));
        }
        Datum day = Datums.of(SqlType.DATE, Math.floorDiv(microseconds, Moments.DAY));
        return microseconds % Moments.DAY == 0 ? new Exact(day) : new JustAbove(day);
    }

    private static Location amongTimestamps(Datum constant, SqlType type, Values values) {
        if (constant.type().is(type)) {
            return new Exact(constant);
        }
        try {
            return new Exact(values.cast(constant, type, Values.Coercion.IMPLICIT));
        } catch (SqlException e) {
            if (!e.state().equals(SqlState.DATETIME_FIELD_OVERFLOW)) {
                throw e;
            }
            // The operators put what the cast rejects between the finite values and an infinity.
            return new JustAbove(
                    Datums.toLong(constant) < 0
                            ? Moments.infinity(type, true)
                            : Datums.of(type, Moments.LAST_TIMESTAMP));
        }
    }
}
