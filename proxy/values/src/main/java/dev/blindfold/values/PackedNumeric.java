package dev.blindfold.values;

import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * A numeric as its binary format has it: digits in base 10000, the first of which is worth 10000 to the power of the
 * weight. Zeros at either end are dropped, so equal values differ only in scale.
 */
final class PackedNumeric {
    static final int POSITIVE = 0;
    static final int NEGATIVE = 0x4000;
    static final int NAN = 0xc000;
    static final int INFINITY = 0xd000;
    static final int NEGATIVE_INFINITY = 0xf000;
    static final int BASE = 10_000;
    static final int MOST_SCALE = 0x3fff;
    static final int HEADER_BYTES = 8;

    /** What PostgreSQL happens to send as the scale of an infinity. */
    private static final int INFINITE_SCALE = 32;

    final int sign;
    final int weight;
    final int scale;
    final short[] digits;

    PackedNumeric(int sign, int weight, int scale, short[] digits) {
        int first = 0;
        int end = digits.length;
        while (first < end && digits[first] == 0) {
            first++;
        }
        while (first < end && digits[end - 1] == 0) {
            end--;
        }
        this.digits = end - first == digits.length ? digits : Arrays.copyOfRange(digits, first, end);
        this.sign = first == end && sign == NEGATIVE ? POSITIVE : sign;
        this.weight = first == end ? 0 : weight - first;
        this.scale = scale;
    }

    static PackedNumeric special(int sign) {
        return new PackedNumeric(sign, 0, sign == NAN ? 0 : INFINITE_SCALE, new short[0]);
    }

    /** From a numeric or an integer. */
    static PackedNumeric of(Datum value) {
        return value.type().is(SqlType.NUMERIC) ? read(value.bytes()) : of(BigDecimal.valueOf(Datums.toLong(value)));
    }

    static PackedNumeric read(byte[] binary) {
        ByteBuffer in = ByteBuffer.wrap(binary);
        short[] digits = new short[in.getChar()];
        int weight = in.getShort();
        int sign = in.getChar();
        int scale = in.getChar();
        for (int i = 0; i < digits.length; i++) {
            digits[i] = in.getShort();
        }
        return new PackedNumeric(sign, weight, scale, digits);
    }

    static PackedNumeric of(BigDecimal value) {
        if (value.scale() > MOST_SCALE || (value.signum() != 0 && value.precision() - value.scale() > 4 * 0x8000)) {
            throw new SqlException(SqlState.NUMERIC_VALUE_OUT_OF_RANGE, "value overflows numeric format");
        }
        return of(value.signum() < 0, value.unscaledValue().abs().toString(), value.scale());
    }

    /** From decimal digits, of which this many are after the point. The value must be within the type's limits. */
    static PackedNumeric of(boolean negative, String decimal, int scale) {
        int weight = Math.floorDiv(decimal.length() - scale - 1, 4);
        short[] digits = new short[decimal.length() / 4 + 2];
        for (int i = 0; i < decimal.length(); i++) {
            int power = decimal.length() - scale - 1 - i;
            int at = weight - (power >> 2);
            digits[at] = (short) (digits[at] + (decimal.charAt(i) - '0') * powerOfTen(power & 3));
        }
        return new PackedNumeric(negative ? NEGATIVE : POSITIVE, weight, Math.max(0, scale), digits);
    }

    /** NaN or an infinity, as a double. */
    double specialValue() {
        return sign == NAN ? Double.NaN : sign == INFINITY ? Double.POSITIVE_INFINITY : Double.NEGATIVE_INFINITY;
    }

    boolean isFinite() {
        return sign == POSITIVE || sign == NEGATIVE;
    }

    /** The decimal digit that is worth ten to this power. */
    int digitAt(int power) {
        int at = weight - (power >> 2);
        return at < 0 || at >= digits.length ? 0 : digits[at] / powerOfTen(power & 3) % 10;
    }

    /** The power of ten of the first digit that is not zero, or 0 for zero. */
    int highestPower() {
        int power = 4 * weight;
        for (int rest = digits.length == 0 ? 0 : digits[0]; rest >= 10; rest /= 10) {
            power++;
        }
        return power;
    }

    /** The power of ten of the last digit that is not zero, or 0 for zero. */
    int lowestPower() {
        if (digits.length == 0) {
            return 0;
        }
        int power = 4 * (weight - digits.length + 1);
        for (int rest = digits[digits.length - 1]; rest % 10 == 0; rest /= 10) {
            power++;
        }
        return power;
    }

    /** Shows at least this many decimals, and as many as the value needs. */
    PackedNumeric withScale(int least) {
        return isFinite()
                ? new PackedNumeric(sign, weight, Math.max(Math.max(0, least), -lowestPower()), digits)
                : special(sign);
    }

    BigDecimal toDecimal() {
        BigInteger magnitude = magnitude(0, digits.length);
        return new BigDecimal(sign == NEGATIVE ? magnitude.negate() : magnitude, 4 * (digits.length - 1 - weight))
                .setScale(scale, RoundingMode.DOWN);
    }

    Datum toDatum(SqlType type) {
        ByteBuffer out = ByteBuffer.allocate(HEADER_BYTES + 2 * digits.length);
        out.putShort((short) digits.length)
                .putShort((short) weight)
                .putShort((short) sign)
                .putShort((short) scale);
        for (short digit : digits) {
            out.putShort(digit);
        }
        return new Datum(type, out.array());
    }

    /** Halving keeps a value of 131,072 digits from taking quadratic time. */
    private BigInteger magnitude(int from, int to) {
        if (to - from <= 4) {
            long small = 0;
            for (int i = from; i < to; i++) {
                small = small * BASE + digits[i];
            }
            return BigInteger.valueOf(small);
        }
        int middle = (from + to) >>> 1;
        return magnitude(from, middle)
                .multiply(BigInteger.valueOf(BASE).pow(to - middle))
                .add(magnitude(middle, to));
    }

    private static int powerOfTen(int power) {
        return switch (power) {
            case 0 -> 1;
            case 1 -> 10;
            case 2 -> 100;
            default -> 1000;
        };
    }
}
