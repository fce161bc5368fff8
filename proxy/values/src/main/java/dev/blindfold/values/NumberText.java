package dev.blindfold.values;

import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The text of integers, numerics and floats. Null means that the answer is not certain. */
final class NumberText {
    /** Longer numbers and exponents are near limits that differ between versions. */
    private static final int MOST_DIGITS = 4000;

    private static final int MOST_EXPONENT_DIGITS = 3;

    private NumberText() {}

    static @Nullable Datum parseInteger(Spelling in) {
        boolean negative = in.takeMinus();
        int digits = in.digits();
        long least = -1L << (8 * BuiltinTypes.length(in.type) - 1);
        // Counted downwards, because the least value has no positive twin.
        long value = 0;
        for (int i = 0; i < digits; i++) {
            int digit = in.number(1);
            if (value < (least + digit) / 10) {
                throw outOfRange("value ", in);
            }
            value = value * 10 - digit;
        }
        if (digits > 0 && in.remaining() > 0 && "_xXoObB".indexOf(in.peek()) >= 0) {
            // PostgreSQL 16 added 1_000 and 0x10.
            return null;
        }
        if (digits == 0 || in.remaining() > 0) {
            throw in.invalid();
        }
        if (!negative && value == least) {
            throw outOfRange("value ", in);
        }
        return Datums.of(in.type, negative ? value : -value);
    }

    static @Nullable Datum parseNumeric(Spelling in) {
        PackedNumeric number = scan(in);
        return number == null ? null : number.toDatum(SqlType.NUMERIC);
    }

    static @Nullable Datum parseFloat(Spelling in) {
        String text = in.rest();
        PackedNumeric exact = scan(in);
        if (exact == null) {
            return null;
        }
        if (!exact.isFinite()) {
            return Datums.ofFloat(in.type, exact.specialValue());
        }
        double value = in.type.is(SqlType.REAL) ? Float.parseFloat(text) : Double.parseDouble(text);
        if (Double.isInfinite(value) || (value == 0 && exact.digits.length > 0)) {
            throw outOfRange("", in);
        }
        return Datums.ofFloat(in.type, value);
    }

    static String printNumeric(PackedNumeric number) {
        if (!number.isFinite()) {
            return Double.toString(number.specialValue());
        }
        StringBuilder out = new StringBuilder(number.sign == PackedNumeric.NEGATIVE ? "-" : "");
        for (int power = Math.max(0, number.highestPower()); power >= -number.scale; power--) {
            if (power == -1) {
                out.append('.');
            }
            out.append((char) ('0' + number.digitAt(power)));
        }
        return out.toString();
    }

    private static @Nullable PackedNumeric scan(Spelling in) {
        boolean signed = in.peek() == '+' || in.peek() == '-';
        boolean negative = in.takeMinus();
        if (in.digits() == 0 && in.peek() != '.') {
            return scanWord(in, signed, negative);
        }
        String whole = in.take(in.digits());
        String fraction = in.take('.') ? in.take(in.digits()) : "";
        int exponent = 0;
        if (in.take('e') || in.take('E')) {
            int sign = in.takeMinus() ? -1 : 1;
            if (in.digits() == 0 || in.digits() > MOST_EXPONENT_DIGITS) {
                return null;
            }
            exponent = sign * in.number(in.digits());
        }
        String digits = whole + fraction;
        return in.remaining() > 0 || digits.isEmpty() || digits.length() > MOST_DIGITS
                ? null
                : PackedNumeric.of(negative, digits, fraction.length() - exponent);
    }

    private static @Nullable PackedNumeric scanWord(Spelling in, boolean signed, boolean negative) {
        String word = in.rest().toLowerCase(Locale.ROOT);
        if (word.equals("inf") || word.equals("infinity")) {
            return PackedNumeric.special(negative ? PackedNumeric.NEGATIVE_INFINITY : PackedNumeric.INFINITY);
        }
        if (word.startsWith("nan")) {
            return word.equals("nan") && !signed ? PackedNumeric.special(PackedNumeric.NAN) : null;
        }
        throw in.invalid();
    }

    private static SqlException outOfRange(String prefix, Spelling in) {
        return new SqlException(
                SqlState.NUMERIC_VALUE_OUT_OF_RANGE,
                prefix + in.quoted() + " is out of range for type " + BuiltinTypes.displayName(in.type));
    }
}
