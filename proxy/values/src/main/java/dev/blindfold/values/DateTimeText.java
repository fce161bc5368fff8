package dev.blindfold.values;

import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.time.LocalDate;
import java.time.YearMonth;
import org.jspecify.annotations.Nullable;

/** Dates and times in ISO 8601, as drivers send them. Null means that the answer is not certain. */
final class DateTimeText {
    /** Well within the buffer into which PostgreSQL copies the fields. */
    private static final int MOST_BYTES = 60;

    private static final int NO_OFFSET = Integer.MAX_VALUE;
    private static final int BAD_OFFSET = Integer.MIN_VALUE;

    private final @Nullable Zone zone;
    private final boolean printsIso;
    private final boolean knowsZulu;

    DateTimeText(Settings settings, @Nullable Zone zone) {
        this.zone = zone;
        this.printsIso = settings.get("DateStyle").startsWith("ISO");
        this.knowsZulu = settings.get("timezone_abbreviations").equals("Default");
    }

    @Nullable
    Datum parse(Spelling in) {
        if (in.length() > MOST_BYTES) {
            return null;
        }
        if (in.type.is(SqlType.TIME)) {
            long time = timeOfDay(in);
            return time < 0 || offset(in) == BAD_OFFSET || in.remaining() > 0 ? null : Datums.of(in.type, time);
        }
        if (in.digits() == 0) {
            String word = in.rest();
            return word.equals("infinity") || word.equals("-infinity")
                    ? Moments.infinity(in.type, word.startsWith("-"))
                    : null;
        }
        // A year of four digits comes first in every DateStyle.
        int year = in.digits() == 4 ? in.number(4) : -1;
        int month = in.take('-') ? in.twoDigits(12) : -1;
        int day = in.take('-') ? in.twoDigits(31) : -1;
        boolean spaced = in.take(' ');
        boolean timed = spaced ? in.digits() > 0 : in.take('T');
        long time = timed ? timeOfDay(in) : 0;
        int offset = timed || spaced ? offset(in) : NO_OFFSET;
        if (year < 1 || month < 1 || day < 1 || time < 0 || offset == BAD_OFFSET || in.remaining() > 0) {
            return null;
        }
        if (!YearMonth.of(year, month).isValidDay(day)) {
            throw new SqlException(
                    SqlState.DATETIME_FIELD_OVERFLOW, "date/time field value out of range: " + in.quoted());
        }
        return moment(in.type, LocalDate.of(year, month, day).toEpochDay() - Moments.EPOCH_DAY, time, offset);
    }

    @Nullable
    String print(Datum value) {
        long count = Datums.toLong(value);
        StringBuilder out = new StringBuilder(32);
        if (value.type().is(SqlType.TIME)) {
            return appendTime(out, count).toString();
        }
        if (Moments.isInfinite(value)) {
            return count < 0 ? "-infinity" : "infinity";
        }
        boolean zoned = value.type().is(SqlType.TIMESTAMPTZ);
        if (!printsIso || (zoned && (zone == null || !zone.covers(count)))) {
            return null;
        }
        long offset = zoned && zone != null ? zone.offsetAt(count) : 0;
        boolean timed = !value.type().is(SqlType.DATE);
        long day = timed ? Math.floorDiv(count + offset, Moments.DAY) : count;
        LocalDate date = LocalDate.ofEpochDay(day + Moments.EPOCH_DAY);
        append(out, date.getYear() > 0 ? date.getYear() : 1 - date.getYear(), 4).append('-');
        append(append(out, date.getMonthValue(), 2).append('-'), date.getDayOfMonth(), 2);
        if (timed) {
            appendTime(out.append(' '), Math.floorMod(count + offset, Moments.DAY));
        }
        if (zoned) {
            appendTime(out.append(offset < 0 ? '-' : '+'), Math.abs(offset));
            for (int i = 0; i < 2 && out.lastIndexOf(":00") == out.length() - 3; i++) {
                out.setLength(out.length() - 3);
            }
        }
        return out.append(date.getYear() > 0 ? "" : " BC").toString();
    }

    private @Nullable Datum moment(SqlType type, long day, long time, int offset) {
        long local = day * Moments.DAY + time;
        if (!type.is(SqlType.TIMESTAMPTZ)) {
            return Datums.of(type, type.is(SqlType.DATE) ? day : local);
        }
        if (offset != NO_OFFSET) {
            return Datums.of(type, local - offset * Moments.SECOND);
        }
        // The zone is asked before a fraction that was rounded up carries into the seconds.
        return zone == null || !zone.covers(local) || zone.offsetOfLocal(local) != zone.offsetOfLocal(local - 1)
                ? null
                : Datums.of(type, local - zone.offsetOfLocal(local));
    }

    /** Microseconds since midnight, or -1. */
    private static long timeOfDay(Spelling in) {
        int hour = in.twoDigits(23);
        int minute = in.take(':') ? in.twoDigits(59) : -1;
        boolean hasSeconds = in.take(':');
        int second = hasSeconds ? in.twoDigits(59) : 0;
        long fraction = hasSeconds && in.take('.') ? fraction(in) : 0;
        return (hour | minute | second | fraction) < 0
                ? -1
                : (hour * 3600L + minute * 60L + second) * Moments.SECOND + fraction;
    }

    private static long fraction(Spelling in) {
        int digits = in.digits();
        if (digits > 6) {
            // PostgreSQL rounds by way of a double.
            return (long) Math.rint(Double.parseDouble("." + in.take(digits)) * Moments.SECOND);
        }
        return digits == 0 ? -1 : in.number(digits) * Math.powExact(10L, 6 - digits);
    }

    /** Seconds east of Greenwich. */
    private int offset(Spelling in) {
        if (knowsZulu && in.take('Z')) {
            return 0;
        }
        if (in.peek() != '+' && in.peek() != '-') {
            return NO_OFFSET;
        }
        int sign = in.takeMinus() ? -1 : 1;
        int hours = in.twoDigits(15);
        int minutes = in.take(':') ? in.twoDigits(59) : 0;
        int seconds = in.take(':') ? in.twoDigits(59) : 0;
        return (hours | minutes | seconds) < 0 ? BAD_OFFSET : sign * (hours * 3600 + minutes * 60 + seconds);
    }

    private static StringBuilder appendTime(StringBuilder out, long microseconds) {
        long seconds = microseconds / Moments.SECOND;
        append(out, seconds / 3600, 2).append(':');
        append(append(out, seconds / 60 % 60, 2).append(':'), seconds % 60, 2);
        long fraction = microseconds % Moments.SECOND;
        if (fraction == 0) {
            return out;
        }
        int digits = 6;
        for (; fraction % 10 == 0; fraction /= 10) {
            digits--;
        }
        return append(out.append('.'), fraction, digits);
    }

    private static StringBuilder append(StringBuilder out, long number, int leastDigits) {
        for (long limit = Math.powExact(10L, leastDigits - 1); limit > 1 && number < limit; limit /= 10) {
            out.append('0');
        }
        return out.append(number);
    }
}
