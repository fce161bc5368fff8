package dev.blindfold.values;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.time.DayOfWeek;
import java.time.LocalDate;
import java.time.temporal.TemporalAdjusters;
import java.util.Arrays;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A time zone's offsets, read from the same kind of file (RFC 8536) that PostgreSQL reads. The JDK's own copy of the
 * rules is not used: it is updated at other times, and leaves out history that operating systems keep. Times and
 * offsets are in microseconds, as in {@link Moments}.
 */
public final class Zone {
    private static final String NAME = "(?:<[^>]+>|[A-Za-z]{3,})";
    private static final String TIME = "([+-]?\\d{1,3}(?::[0-5]\\d){0,2})";
    private static final String CHANGE = ",M(\\d+)\\.(\\d)\\.(\\d)(?:/" + TIME + ")?";
    private static final Pattern FIXED = Pattern.compile(NAME + TIME);
    private static final Pattern YEARLY = Pattern.compile(NAME + TIME + NAME + TIME + "?" + CHANGE + CHANGE);
    private static final long HOUR = 3600 * Moments.SECOND;
    private static final long EPOCH_SECOND = Moments.EPOCH_DAY * 86_400L;
    private static final int LAST_YEAR = 2200;
    private static final int HEADER_BYTES = 44;

    private final long[] starts;
    private final long[] offsets;
    private final long end;

    private Zone(NavigableMap<Long, Long> changes, long end) {
        this.starts = changes.keySet().stream().mapToLong(Long::longValue).toArray();
        this.offsets = changes.values().stream().mapToLong(Long::longValue).toArray();
        this.end = end;
    }

    /** For UTC, and for a setting such as {@code <+05>-05} or {@code GMT-01:00}. */
    public static Optional<Zone> fixed(String setting) {
        Matcher fixed = FIXED.matcher(setting.matches("(Etc/)?(UTC|GMT)") ? "UTC0" : setting);
        if (!fixed.matches() || Math.abs(duration(fixed.group(1))) > 15 * HOUR) {
            return Optional.empty();
        }
        return Optional.of(
                new Zone(new TreeMap<>(Map.of(Long.MIN_VALUE, -duration(fixed.group(1)))), Moments.LAST_TIMESTAMP));
    }

    /** Empty if the file is damaged, counts leap seconds, or is of the first version. */
    public static Optional<Zone> read(byte[] file) {
        if (file.length < HEADER_BYTES || !new String(file, 0, 5, ISO_8859_1).matches("TZif[2-4]")) {
            return Optional.empty();
        }
        try {
            ByteBuffer in = ByteBuffer.wrap(file);
            in = in.position(blockBytes(in, Integer.BYTES)).slice();
            return in.getInt(28) == 0 ? Optional.of(readBlock(in)) : Optional.empty();
        } catch (IndexOutOfBoundsException | IllegalArgumentException | BufferUnderflowException _) {
            return Optional.empty();
        }
    }

    /** Whether the offsets around this time, local or not, are known and lead to no overflow. */
    boolean covers(long time) {
        return time > Moments.FIRST_TIMESTAMP + 2 * Moments.DAY && time < end - 2 * Moments.DAY;
    }

    long offsetAt(long instant) {
        return offsets[period(instant)];
    }

    /** A local time that a change skips takes the offset before it, and one that it repeats takes the offset after. */
    long offsetOfLocal(long local) {
        int before = period(local - Moments.DAY);
        boolean changed = before + 1 < starts.length && local - offsets[before + 1] >= starts[before + 1];
        return offsets[changed ? before + 1 : before];
    }

    private int period(long instant) {
        int found = Arrays.binarySearch(starts, instant);
        return found >= 0 ? found : -found - 2;
    }

    private static int blockBytes(ByteBuffer header, int timeBytes) {
        return HEADER_BYTES
                + header.getInt(20)
                + header.getInt(24)
                + header.getInt(28) * (timeBytes + 4)
                + header.getInt(32) * (timeBytes + 1)
                + header.getInt(36) * 6
                + header.getInt(40);
    }

    private static Zone readBlock(ByteBuffer in) {
        int count = in.getInt(32);
        int kinds = HEADER_BYTES + 9 * count;
        TreeMap<Long, Long> changes = new TreeMap<>(Map.of(Long.MIN_VALUE, in.getInt(kinds) * Moments.SECOND));
        for (int i = 0; i < count; i++) {
            // Some files begin with a change at the dawn of time.
            long second = Math.clamp(in.getLong(HEADER_BYTES + 8 * i), -1L << 40, 1L << 40);
            int kind = in.get(HEADER_BYTES + 8 * count + i) & 0xff;
            changes.put((second - EPOCH_SECOND) * Moments.SECOND, in.getInt(kinds + 6 * kind) * Moments.SECOND);
        }
        String future = ISO_8859_1
                .decode(in.position(blockBytes(in, Long.BYTES)))
                .toString()
                .strip();
        Matcher yearly = YEARLY.matcher(future);
        if (yearly.matches()) {
            addYearly(changes, yearly);
        }
        long lastKnown = Math.max(changes.lastKey(), Moments.FIRST_TIMESTAMP);
        return new Zone(changes, FIXED.matcher(future).matches() ? Moments.LAST_TIMESTAMP : lastKnown);
    }

    private static void addYearly(NavigableMap<Long, Long> changes, Matcher rule) {
        long standard = -duration(rule.group(1));
        long summer = rule.group(2) == null ? standard + HOUR : -duration(rule.group(2));
        long listedUntil = changes.lastKey();
        TreeMap<Long, Long> yearly = new TreeMap<>();
        for (int year = 1970; year <= LAST_YEAR; year++) {
            yearly.put(localChange(rule, 3, year) - standard, summer);
            yearly.put(localChange(rule, 7, year) - summer, standard);
        }
        changes.putAll(yearly.tailMap(listedUntil, false));
    }

    /** From four groups: the month, the week in it (5 is the last), the day of the week, and the time. */
    private static long localChange(Matcher rule, int group, int year) {
        int week = Integer.parseInt(rule.group(group + 1));
        DayOfWeek weekday = DayOfWeek.SUNDAY.plus(Integer.parseInt(rule.group(group + 2)));
        LocalDate date = LocalDate.of(year, Integer.parseInt(rule.group(group)), 1)
                .with(TemporalAdjusters.dayOfWeekInMonth(week == 5 ? -1 : week, weekday));
        String time = rule.group(group + 3);
        return (date.toEpochDay() - Moments.EPOCH_DAY) * Moments.DAY + (time == null ? 2 * HOUR : duration(time));
    }

    private static long duration(String text) {
        long total = 0;
        long unit = HOUR;
        for (String field : text.split(":", -1)) {
            total += Math.abs(Long.parseLong(field)) * unit;
            unit /= 60;
        }
        return text.startsWith("-") ? -total : total;
    }
}
