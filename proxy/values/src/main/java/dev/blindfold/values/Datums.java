package dev.blindfold.values;

import static java.nio.charset.StandardCharsets.UTF_8;

/** Makes and reads the plainest values. */
public final class Datums {
    private Datums() {}

    public static Datum ofText(String text) {
        return new Datum(SqlType.TEXT, text.getBytes(UTF_8));
    }

    public static Datum ofBoolean(boolean value) {
        return new Datum(SqlType.BOOLEAN, new byte[] {(byte) (value ? 1 : 0)});
    }

    public static Datum ofInteger(int value) {
        return ofWidth(SqlType.INTEGER, value, Integer.BYTES);
    }

    public static Datum ofBigint(long value) {
        return ofWidth(SqlType.BIGINT, value, Long.BYTES);
    }

    public static Datum ofBytea(byte[] bytes) {
        return new Datum(SqlType.BYTEA, bytes);
    }

    /** The characters of a text, varchar or char value, padding included. */
    public static String text(Datum value) {
        return new String(value.bytes(), UTF_8);
    }

    /** An integer of any width; also the days or microseconds that stand for a date or a time. */
    public static long toLong(Datum value) {
        return signed(value.bytes());
    }

    public static boolean toBoolean(Datum value) {
        return value.bytes()[0] != 0;
    }

    /** A value of a fixed-size type from the number that its binary format holds. The number must fit. */
    static Datum of(SqlType type, long value) {
        return ofWidth(type, value, BuiltinTypes.length(type));
    }

    static Datum ofFloat(SqlType type, double value) {
        return of(
                type,
                type.is(SqlType.REAL) ? Float.floatToRawIntBits((float) value) : Double.doubleToRawLongBits(value));
    }

    static double toDouble(Datum value) {
        long bits = toLong(value);
        return value.type().is(SqlType.REAL) ? Float.intBitsToFloat((int) bits) : Double.longBitsToDouble(bits);
    }

    static long signed(byte[] bigEndian) {
        long number = bigEndian[0];
        for (int i = 1; i < bigEndian.length; i++) {
            number = number << 8 | (bigEndian[i] & 0xff);
        }
        return number;
    }

    static byte[] bigEndian(long value, int width) {
        byte[] bytes = new byte[width];
        for (int i = 0; i < width; i++) {
            bytes[width - 1 - i] = (byte) (value >> (8 * i));
        }
        return bytes;
    }

    private static Datum ofWidth(SqlType type, long value, int width) {
        return new Datum(type, bigEndian(value, width));
    }
}
