package dev.blindfold.values;

import java.math.BigInteger;
import java.nio.ByteBuffer;

/** Intervals as PostgreSQL compares them: by their length, with a month of 30 days. */
final class Intervals {
    private static final int SPAN_BYTES = 10;

    /** Makes every span positive and of one width, so that the bytes are in order. */
    private static final BigInteger OFFSET = BigInteger.valueOf(3).shiftLeft(Byte.SIZE * SPAN_BYTES - 3);

    private static final BigInteger DAY = BigInteger.valueOf(Moments.DAY);
    private static final int DAYS_IN_MONTH = 30;

    private Intervals() {}

    static byte[] span(Datum interval) {
        ByteBuffer in = ByteBuffer.wrap(interval.bytes());
        long microseconds = in.getLong();
        long days = in.getInt();
        days += (long) DAYS_IN_MONTH * in.getInt();
        return BigInteger.valueOf(days)
                .multiply(DAY)
                .add(BigInteger.valueOf(microseconds))
                .add(OFFSET)
                .toByteArray();
    }

    /** One of the intervals that have this length. */
    static Datum ofSpan(byte[] span, SqlType type) {
        BigInteger length = new BigInteger(span).subtract(OFFSET);
        long whole = length.divide(DAY).longValueExact();
        int months = Math.clamp(whole / DAYS_IN_MONTH, Integer.MIN_VALUE, Integer.MAX_VALUE);
        int days = Math.clamp(whole - (long) DAYS_IN_MONTH * months, Integer.MIN_VALUE, Integer.MAX_VALUE);
        BigInteger rest = length.subtract(
                BigInteger.valueOf((long) DAYS_IN_MONTH * months + days).multiply(DAY));
        return new Datum(
                type,
                ByteBuffer.allocate(2 * Long.BYTES)
                        .putLong(rest.longValueExact())
                        .putInt(days)
                        .putInt(months)
                        .array());
    }
}
