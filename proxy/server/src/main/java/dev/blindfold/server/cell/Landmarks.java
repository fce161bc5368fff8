package dev.blindfold.server.cell;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.sql.catalog.KeyRef;
import dev.blindfold.values.ArrayText;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Datums;
import dev.blindfold.values.Family;
import dev.blindfold.values.Numerics;
import dev.blindfold.values.SqlType;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Values that divide what columns of a type usually hold, for buckets that no rows or options have placed. */
final class Landmarks {
    private static final int COUNT = 1023;
    private static final long SECOND = 1_000_000;
    private static final long DAY = 86_400 * SECOND;
    private static final int YEAR = 365;
    private static final LocalDate EPOCH = LocalDate.of(2000, 1, 1);

    /** Each positive number is a sixteenth above the last. Negative ones are rarer. */
    private static final double FINE = 1.0625;

    private static final double COARSE = 1.25;

    private Landmarks() {}

    static List<Datum> of(KeyRef key, SqlType type) {
        Family family = key.family();
        Stream<Datum> values = switch (family) {
            case INTEGER ->
                magnitudes(1, Long.MAX_VALUE).mapToLong(Math::round).distinct().mapToObj(Datums::ofBigint);
            case NUMERIC, FLOAT -> magnitudes(1e-3, 1e15).mapToObj(it -> number(family, it));
            case INTERVAL ->
                magnitudes(1e3, 1e16)
                        .mapToObj(it -> new Datum(
                                type, ByteBuffer.allocate(16).putLong((long) it).array()));
            case DATE ->
                days().mapToObj(day -> new Datum(type, Datums.ofInteger(day).bytes()));
            case TIMESTAMP, TIMESTAMPTZ ->
                days().mapToObj(day ->
                        new Datum(type, Datums.ofBigint(day * DAY).bytes()));
            case TIME ->
                steps().mapToObj(step ->
                        new Datum(type, Datums.ofBigint(DAY / COUNT * step).bytes()));
            case BOOLEAN -> Stream.of(Datums.ofBoolean(true));
            case UUID, BYTEA ->
                steps().mapToObj(step -> new Datum(
                        type, ByteBuffer.allocate(16).putInt(step << 22).array()));
            case INET ->
                steps().mapToObj(step -> new Datum(
                        type,
                        ByteBuffer.allocate(8)
                                .put(new byte[] {2, 32, 0, 4})
                                .putInt(step << 22)
                                .array()));
            case ENUM ->
                ArrayText.names(key.collation().collate()).stream()
                        .map(label -> new Datum(type, label.getBytes(UTF_8)));
            case TEXT ->
                Stream.of(pairs('0', '9', '0', '9'), pairs('A', 'Z', 'a', 'z'), pairs('a', 'z', 'a', 'z'))
                        .flatMap(List::stream)
                        .map(Datums::ofText);
            case OPAQUE -> Stream.empty();
        };
        return values.toList();
    }

    /** Of the family NUMERIC or FLOAT. */
    static Datum number(Family family, double value) {
        return family == Family.NUMERIC
                ? Numerics.of(BigDecimal.valueOf(value))
                : new Datum(
                        SqlType.DOUBLE,
                        Datums.ofBigint(Double.doubleToLongBits(value)).bytes());
    }

    private static DoubleStream magnitudes(double least, double most) {
        return DoubleStream.concat(
                DoubleStream.iterate(least, it -> it < most, it -> it * FINE),
                DoubleStream.iterate(-least, it -> it > -most, it -> it * COARSE));
    }

    /** Since PostgreSQL's epoch: every nine days within six years of today, and every 120 for 150 years around those. */
    private static IntStream days() {
        int today = (int) ChronoUnit.DAYS.between(EPOCH, LocalDate.now(ZoneOffset.UTC));
        return IntStream.iterate(-120 * YEAR, day -> day < 30 * YEAR, day -> day + (Math.abs(day) < 6 * YEAR ? 9 : 120))
                .map(day -> today + day);
    }

    private static IntStream steps() {
        return IntStream.rangeClosed(1, COUNT);
    }

    private static List<String> pairs(char from, char to, char thenFrom, char thenTo) {
        return IntStream.rangeClosed(from, to)
                .boxed()
                .flatMap(first -> IntStream.rangeClosed(thenFrom, thenTo)
                        .mapToObj(second -> Character.toString(first) + Character.toString(second)))
                .toList();
    }
}
