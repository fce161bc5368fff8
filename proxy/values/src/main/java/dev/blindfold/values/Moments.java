package dev.blindfold.values;

/** How dates and timestamps are counted: in days or microseconds from 2000-01-01, with the extremes as infinities. */
final class Moments {
    static final long SECOND = 1_000_000;
    static final long DAY = 86_400 * SECOND;
    /** Days from 1970-01-01 to 2000-01-01. */
    static final int EPOCH_DAY = 10_957;

    static final long FIRST_DAY = -2_451_545;
    static final long LAST_DAY = 2_145_031_948;
    static final long LAST_TIMESTAMP_DAY = 106_751_982;
    static final long FIRST_TIMESTAMP = FIRST_DAY * DAY;
    static final long LAST_TIMESTAMP = (LAST_TIMESTAMP_DAY + 1) * DAY - 1;

    private Moments() {}

    static boolean isInfinite(Datum moment) {
        long count = Datums.toLong(moment);
        return moment.type().is(SqlType.DATE)
                ? count == Integer.MIN_VALUE || count == Integer.MAX_VALUE
                : count == Long.MIN_VALUE || count == Long.MAX_VALUE;
    }

    /** Whether the count is a finite value of the type. */
    static boolean isInRange(SqlType type, long count) {
        if (type.is(SqlType.TIME)) {
            return count >= 0 && count <= DAY;
        }
        return type.is(SqlType.DATE)
                ? count >= FIRST_DAY && count <= LAST_DAY
                : count >= FIRST_TIMESTAMP && count <= LAST_TIMESTAMP;
    }

    static Datum infinity(SqlType type, boolean negative) {
        long most = type.is(SqlType.DATE) ? Integer.MAX_VALUE : Long.MAX_VALUE;
        return Datums.of(type, negative ? ~most : most);
    }
}
