package dev.blindfold.values;

import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.math.RoundingMode;
import java.util.Arrays;

/** Makes a scalar fit the length, scale or precision that its type declares. */
final class Modifiers {
    private Modifiers() {}

    /** The value is already of the target type, apart from the modifier. */
    static Datum apply(Datum value, SqlType target, Values.Coercion coercion) {
        if (target.modifier() < 0) {
            return value.type().modifier() < 0 ? value : new Datum(target, value.bytes());
        }
        return switch (Family.of(target)) {
            case TEXT -> new Datum(target, fitText(value.bytes(), target, coercion == Values.Coercion.EXPLICIT));
            case NUMERIC -> fitNumeric(PackedNumeric.of(value), target).toDatum(target);
            case TIME, TIMESTAMP, TIMESTAMPTZ -> {
                long count = Datums.toLong(value);
                long unit = Math.powExact(10L, Math.max(0, 6 - target.modifier()));
                yield Datums.of(
                        target,
                        Moments.isInfinite(value)
                                ? count
                                : Long.signum(count) * ((Math.abs(count) + unit / 2) / unit * unit));
            }
            case INTEGER, FLOAT, BOOLEAN, BYTEA, UUID, DATE, INTERVAL, INET, ENUM, OPAQUE ->
                new Datum(target, value.bytes());
        };
    }

    private static byte[] fitText(byte[] text, SqlType target, boolean mayCut) {
        int characters = target.modifier() - 4;
        int end = text.length <= characters ? text.length : Utf8.offset(text, characters);
        if (end == text.length) {
            return target.is(SqlType.CHAR) ? Utf8.padded(text, characters) : text;
        }
        if (!mayCut && Utf8.withoutPadding(text).length > end) {
            throw new SqlException(
                    SqlState.STRING_DATA_RIGHT_TRUNCATION,
                    "value too long for type " + BuiltinTypes.displayName(target));
        }
        return Arrays.copyOf(text, end);
    }

    private static PackedNumeric fitNumeric(PackedNumeric number, SqlType target) {
        if (number.sign == PackedNumeric.NAN) {
            return number;
        }
        if (!number.isFinite()) {
            throw overflow(target, "cannot hold an infinite value");
        }
        int scale = Numerics.scale(target);
        PackedNumeric rounded = -number.lowestPower() <= scale
                ? number
                : PackedNumeric.of(number.toDecimal().setScale(scale, RoundingMode.HALF_UP));
        int wholeDigits = Numerics.precision(target) - scale;
        if (rounded.digits.length > 0 && rounded.highestPower() >= wholeDigits) {
            throw overflow(
                    target,
                    "must round to an absolute value less than " + (wholeDigits == 0 ? "1" : "10^" + wholeDigits));
        }
        return rounded.withScale(scale);
    }

    private static SqlException overflow(SqlType type, String rule) {
        return new SqlException(SqlState.NUMERIC_VALUE_OUT_OF_RANGE, "numeric field overflow")
                .with(
                        SqlException.DETAIL,
                        "A field with precision " + Numerics.precision(type) + ", scale " + Numerics.scale(type) + " "
                                + rule + ".");
    }
}
