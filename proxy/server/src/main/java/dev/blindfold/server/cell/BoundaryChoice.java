package dev.blindfold.server.cell;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.IndexOptions;
import dev.blindfold.sql.catalog.KeyRef;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.Values;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Chooses the boundaries of a new key. Bad ones cost time, and change neither an answer nor what a dump shows. */
public final class BoundaryChoice {
    /** With so many, the buckets' shares of the rows differ by about an eighth. */
    private static final int SAMPLES_PER_BUCKET = 64;

    /** One in so many buckets is kept for values beyond those that are present. */
    private static final int SPARE = 8;

    private final KeyRef key;
    private final IndexOptions options;
    private final Values values;
    private final List<byte[]> sample = new ArrayList<>();

    public BoundaryChoice(KeyRef key, IndexOptions options, Values values) {
        this.key = key;
        this.options = options;
        this.values = values;
    }

    /** How many of the present values it wants to see; none if the label says where the buckets lie. */
    public int sampleSize() {
        return options.min() != null ? 0 : SAMPLES_PER_BUCKET * options.buckets();
    }

    public void add(Datum value) {
        positions(List.of(value)).forEach(sample::add);
    }

    /** Gives 22023 if {@code min} and {@code max} are not values of the column, in that order. */
    public Boundaries choose(String column, SqlType type) {
        NavigableSet<byte[]> starts = new TreeSet<>(Arrays::compareUnsigned);
        if (options.min() != null) {
            starts.addAll(
                    declared(read(options.min(), column, type), read(requireNonNull(options.max()), column, type)));
        } else {
            int most = options.buckets() - 1;
            sample.sort(Arrays::compareUnsigned);
            starts.addAll(spread(sample, most - most / SPARE));
            // A few rows say little of those to come.
            boolean telling = sample.size() >= options.buckets();
            List<byte[]> others = positions(Landmarks.of(key, type))
                    .filter(it -> !telling
                            || Arrays.compareUnsigned(it, sample.getFirst()) < 0
                            || Arrays.compareUnsigned(it, sample.getLast()) > 0)
                    .sorted(Arrays::compareUnsigned)
                    .toList();
            starts.addAll(spread(others, most - starts.size()));
        }
        return new Boundaries(Boundaries.libraryOf(key, values), List.copyOf(starts), options.buckets() - 1);
    }

    /** Buckets of equal widths. */
    private List<byte[]> declared(Datum min, Datum max) {
        List<byte[]> ends = positions(List.of(min, max)).toList();
        if (ends.isEmpty()) {
            return ends;
        }
        if (Arrays.compareUnsigned(ends.getFirst(), ends.getLast()) >= 0) {
            throw new SqlException(SqlState.INVALID_PARAMETER_VALUE, "label option min must be less than max");
        }
        IntStream steps = IntStream.range(1, options.buckets());
        // The sort keys of these grow with the logarithm.
        if (key.family() == Family.NUMERIC || key.family() == Family.FLOAT) {
            double low = asDouble(min);
            double width = asDouble(max) / options.buckets() - low / options.buckets();
            if (!Double.isFinite(width)) {
                throw new SqlException(SqlState.INVALID_PARAMETER_VALUE, "label options min and max must be finite");
            }
            return positions(steps.mapToObj(step -> Landmarks.number(key.family(), low + step * width))
                            .toList())
                    .toList();
        }
        int length = ends.getFirst().length;
        BigInteger low = new BigInteger(1, ends.getFirst());
        BigInteger span = new BigInteger(1, ends.getLast()).subtract(low);
        return steps.mapToObj(
                        step -> span.multiply(BigInteger.valueOf(step)).divide(BigInteger.valueOf(options.buckets())))
                // The leading one keeps the zeros that follow it.
                .map(offset -> low.add(offset).setBit(Byte.SIZE * length).toByteArray())
                .map(bytes -> Arrays.copyOfRange(bytes, 1, bytes.length))
                .toList();
    }

    private double asDouble(Datum number) {
        return ByteBuffer.wrap(values.cast(number, SqlType.DOUBLE, Values.Coercion.EXPLICIT)
                        .bytes())
                .getDouble();
    }

    private Datum read(String text, String column, SqlType type) {
        try {
            return values.parse(text.getBytes(UTF_8), type.unmodified());
        } catch (SqlException e) {
            if (!e.state().startsWith("22")) {
                throw e;
            }
            throw new SqlException(
                            SqlState.INVALID_PARAMETER_VALUE,
                            "label options min and max must be values of column " + column)
                    .with(SqlException.HINT, "Write them without quotes, as in min=2020-01-01.");
        }
    }

    private Stream<byte[]> positions(List<Datum> all) {
        return all.stream()
                .map(value -> key.ignoresCase(value.type()) ? ColumnCells.folded(value, values) : value)
                .flatMap(value -> Stream.ofNullable(Boundaries.position(value, key, values)));
    }

    /** At most so many of the items, at equal distances. */
    private static List<byte[]> spread(List<byte[]> items, int count) {
        return items.size() <= count
                ? items
                : Lists.generate(count, i -> items.get((int) ((i + 1L) * items.size() / (count + 1))));
    }
}
