package dev.blindfold.values;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.values.Values.Coercion;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Casts between scalars. Modifiers are not applied here. Null means that the answer is not certain. */
public final class Casts {
    /** Each converts implicitly to those after it, and by assignment to those before. */
    private static final List<SqlType> NUMBERS =
            List.of(SqlType.SMALLINT, SqlType.INTEGER, SqlType.BIGINT, SqlType.NUMERIC, SqlType.REAL, SqlType.DOUBLE);

    private static final List<SqlType> MOMENTS = List.of(SqlType.DATE, SqlType.TIMESTAMP, SqlType.TIMESTAMPTZ);

    private final Values values;
    private final @Nullable Zone zone;

    Casts(Values values, @Nullable Zone zone) {
        this.values = values;
        this.zone = zone;
    }

    /** The error for a cast that PostgreSQL does not have, or does not allow in this place. */
    public static SqlException missing(SqlType source, SqlType target, Coercion coercion) {
        String from = BuiltinTypes.displayName(source.unmodified());
        String to = BuiltinTypes.displayName(target.unmodified());
        return coercion == Coercion.EXPLICIT
                ? new SqlException(SqlState.CANNOT_COERCE, "cannot cast type " + from + " to " + to)
                : new SqlException(
                                SqlState.DATATYPE_MISMATCH,
                                "column is of type " + to + " but expression is of type " + from)
                        .with(SqlException.HINT, "You will need to rewrite or cast the expression.");
    }

    /** For two scalars: whether every supported version allows the cast in this place. */
    public static boolean exists(SqlType source, SqlType target, Coercion coercion) {
        Coercion least = leastCoercion(source.unmodified(), target.unmodified());
        return least != null && least.compareTo(coercion) <= 0;
    }

    @Nullable
    Datum convert(Datum value, SqlType target, Coercion coercion) {
        SqlType source = value.type();
        Family from = Family.of(source);
        Family to = Family.of(target);
        // PostgreSQL 18 added explicit casts between integers and bytea.
        if (from == Family.OPAQUE
                || to == Family.OPAQUE
                || (coercion == Coercion.EXPLICIT
                        && EnumSet.of(from, to).equals(EnumSet.of(Family.INTEGER, Family.BYTEA)))) {
            return null;
        }
        if (!exists(source, target, coercion)) {
            throw missing(source, target, coercion);
        }
        if (source.is(target)) {
            return value;
        }
        if (from == Family.TEXT && to != Family.TEXT) {
            return values.parse(value.bytes(), target.unmodified());
        }
        return switch (to) {
            case TEXT -> new Datum(target, toText(value));
            case BOOLEAN -> Datums.ofBoolean(Datums.toLong(value) != 0);
            case INTEGER -> toInteger(value, target);
            case NUMERIC -> (from == Family.FLOAT ? floatToNumeric(value) : PackedNumeric.of(value)).toDatum(target);
            case FLOAT -> toFloat(value, target);
            case DATE, TIME, TIMESTAMP, TIMESTAMPTZ -> toMoment(value, target);
            case BYTEA, UUID, INTERVAL, INET, ENUM, OPAQUE -> null;
        };
    }

    private static @Nullable Coercion leastCoercion(SqlType source, SqlType target) {
        boolean fromText = Family.of(source) == Family.TEXT;
        if (source.is(target)) {
            return Coercion.IMPLICIT;
        }
        if (Family.of(target) == Family.TEXT) {
            return fromText ? Coercion.IMPLICIT : Coercion.ASSIGNMENT;
        }
        for (List<SqlType> ladder : List.of(NUMBERS, MOMENTS)) {
            if (ladder.contains(source) && ladder.contains(target)) {
                return ladder.indexOf(source) < ladder.indexOf(target) ? Coercion.IMPLICIT : Coercion.ASSIGNMENT;
            }
        }
        if (target.is(SqlType.TIME) && MOMENTS.indexOf(source) > 0) {
            return Coercion.ASSIGNMENT;
        }
        return fromText || Set.of(source, target).equals(Set.of(SqlType.INTEGER, SqlType.BOOLEAN))
                ? Coercion.EXPLICIT
                : null;
    }

    private byte[] toText(Datum value) {
        if (value.type().is(SqlType.BOOLEAN)) {
            return Boolean.toString(Datums.toBoolean(value)).getBytes(UTF_8);
        }
        return value.type().is(SqlType.CHAR) ? Utf8.withoutPadding(value.bytes()) : values.print(value);
    }

    private static @Nullable Datum toInteger(Datum value, SqlType target) {
        BigDecimal whole;
        if (Family.of(value.type()) == Family.FLOAT) {
            double rounded = Math.rint(Datums.toDouble(value));
            whole = new BigDecimal(Double.isFinite(rounded) ? rounded : Double.MAX_VALUE);
        } else {
            whole = Numerics.toDecimal(value)
                    .map(exact -> exact.setScale(0, RoundingMode.HALF_UP))
                    .orElse(null);
        }
        if (whole == null) {
            return null;
        }
        if (whole.toBigInteger().bitLength() >= 8 * BuiltinTypes.length(target)) {
            throw new SqlException(
                    SqlState.NUMERIC_VALUE_OUT_OF_RANGE, BuiltinTypes.displayName(target) + " out of range");
        }
        return Datums.of(target, whole.longValue());
    }

    /** Keeps the digits that the float always gets right. */
    private static PackedNumeric floatToNumeric(Datum value) {
        double number = Datums.toDouble(value);
        if (!Double.isFinite(number)) {
            return PackedNumeric.special(
                    Double.isNaN(number)
                            ? PackedNumeric.NAN
                            : number > 0 ? PackedNumeric.INFINITY : PackedNumeric.NEGATIVE_INFINITY);
        }
        MathContext digits = new MathContext(value.type().is(SqlType.REAL) ? 6 : 15, RoundingMode.HALF_EVEN);
        return PackedNumeric.of(new BigDecimal(number, digits).stripTrailingZeros());
    }

    private @Nullable Datum toFloat(Datum value, SqlType target) {
        if (value.type().is(SqlType.NUMERIC)) {
            return values.parse(values.print(value), target);
        }
        if (Family.of(value.type()) == Family.INTEGER) {
            long whole = Datums.toLong(value);
            // Rounding to double first could round twice.
            return target.is(SqlType.REAL)
                    ? Datums.ofFloat(target, (float) whole)
                    : Datums.ofFloat(target, (double) whole);
        }
        double number = Datums.toDouble(value);
        Datum converted = Datums.ofFloat(target, number);
        double result = Datums.toDouble(converted);
        return result != number && (result == 0 || Double.isInfinite(result)) ? null : converted;
    }

    private @Nullable Datum toMoment(Datum value, SqlType target) {
        long count = Datums.toLong(value);
        if (Moments.isInfinite(value)) {
            return target.is(SqlType.TIME) ? null : Moments.infinity(target, count < 0);
        }
        if (value.type().is(SqlType.DATE)) {
            if (count > Moments.LAST_TIMESTAMP_DAY) {
                throw new SqlException(SqlState.DATETIME_FIELD_OVERFLOW, "date out of range for timestamp");
            }
            count *= Moments.DAY;
        }
        if (value.type().is(SqlType.TIMESTAMPTZ) || target.is(SqlType.TIMESTAMPTZ)) {
            if (zone == null || !zone.covers(count)) {
                return null;
            }
            count += target.is(SqlType.TIMESTAMPTZ) ? -zone.offsetOfLocal(count) : zone.offsetAt(count);
        }
        if (target.is(SqlType.DATE)) {
            return Datums.of(target, Math.floorDiv(count, Moments.DAY));
        }
        return Datums.of(target, target.is(SqlType.TIME) ? Math.floorMod(count, Moments.DAY) : count);
    }
}
