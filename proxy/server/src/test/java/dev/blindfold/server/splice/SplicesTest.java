package dev.blindfold.server.splice;

import static dev.blindfold.server.splice.Fixture.TINY;
import static dev.blindfold.server.splice.Fixture.noise;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.testkit.Cluster;
import dev.blindfold.values.Datum;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SplicesTest {
    private static final Fixture FIXTURE = new Fixture(Cluster.shared());
    private static final Backend BACKEND = FIXTURE.connect();
    private static final SqlChannel DATABASE = BACKEND.channel();
    private static final int[] CHARACTERS = "az é日🙂".codePoints().toArray();

    private static final String PAGE =
            "(SELECT id FROM blindfold.splice_page WHERE children IS %s ORDER BY id LIMIT 1 OFFSET %d)";

    private final Random random = new Random(3);

    @AfterEach
    void rollBack() {
        BACKEND.abort();
        BACKEND.sync();
    }

    @AfterAll
    static void disconnect() {
        FIXTURE.close();
    }

    @ParameterizedTest
    @CsvSource({"false, true, 3000, 1500", "true, true, 1000, 1500", "false, false, 500000, 400"})
    void randomEditsAgreeWithAnArray(boolean text, boolean tiny, int size, int edits) {
        Shape shape = tiny ? TINY : Shape.STANDARD;
        SqlType type = text ? SqlType.TEXT : SqlType.BYTEA;
        Splices splices = Fixture.splices(DATABASE, type, shape);
        int[] model = units(text, size);
        byte[] cell = splices.write(datum(type, model));
        for (int edit = 0; edit < edits; edit++) {
            // Lengths of every magnitude, so that edits fall within a block, across leaves and across whole subtrees.
            int[] placed = units(text, spread(model.length < size ? size / 2 : size / 50));
            int from = random.nextInt(model.length + 1);
            int to = Math.min(from + spread(size), model.length);
            switch (random.nextInt(40)) {
                case 0 -> {
                    cell = splices.keep(cell, from + 1, to - from);
                    model = Arrays.copyOfRange(model, from, to);
                }
                case 1, 2, 3 -> {
                    cell = splices.append(cell, datum(type, placed));
                    model = replace(model, model.length, model.length, placed);
                }
                case 4, 5, 6 -> {
                    cell = splices.prepend(cell, datum(type, placed));
                    model = replace(model, 0, 0, placed);
                }
                default -> {
                    cell = splices.overlay(cell, datum(type, placed), from + 1, to - from);
                    model = replace(model, from, to, placed);
                }
            }
            assertThat(splices.length(cell)).isEqualTo(model.length);
            int start = random.nextInt(model.length + 1);
            int end = Math.min(start + spread(size), model.length);
            assertThat(splices.substring(cell, start + 1, end - start))
                    .isEqualTo(datum(type, Arrays.copyOfRange(model, start, end)));
            if (edit % 25 == 0) {
                assertThat(splices.read(cell)).isEqualTo(datum(type, model));
                assertThat(splices.octetLength(cell))
                        .isEqualTo(datum(type, model).bytes().length);
                assertWellFilled(cell, splices.octetLength(cell), shape);
            }
        }
        assertThat(splices.read(cell)).isEqualTo(datum(type, model));
    }

    @ParameterizedTest
    @CsvSource({"false, 5", "false, 150", "true, 5", "true, 150"})
    void positionsAtAndPastTheEndsMeanWhatTheyMeanInSql(boolean text, int length) {
        SqlType type = text ? SqlType.TEXT : SqlType.BYTEA;
        Splices splices = Fixture.splices(DATABASE, type, TINY);
        Datum value = datum(type, units(text, length));
        Datum placed = datum(type, units(text, 3));
        byte[] cell = splices.write(value);
        Backend reference = FIXTURE.connect();
        List<Integer> edges =
                List.of(Integer.MIN_VALUE, -200, -2, 0, 1, 3, length, length + 1, length + 2, Integer.MAX_VALUE);
        for (int from : edges) {
            for (Integer count :
                    Stream.concat(edges.stream(), Stream.of((Integer) null)).toList()) {
                String range =
                        " FROM (%d)::int4".formatted(from) + (count == null ? "" : " FOR (%d)::int4".formatted(count));
                Object substring = outcome(() -> evaluate(reference, "substring($1" + range + ")", value));
                Object overlay =
                        outcome(() -> evaluate(reference, "overlay($1 PLACING $2" + range + ")", value, placed));

                assertThat(outcome(() -> splices.substring(cell, from, count)))
                        .as(range)
                        .isEqualTo(substring);
                assertThat(outcome(() -> splices.read(splices.keep(cell, from, count))))
                        .as(range)
                        .isEqualTo(substring);
                assertThat(outcome(() -> splices.read(splices.overlay(cell, placed, from, count))))
                        .as(range)
                        .isEqualTo(overlay);
            }
        }
    }

    @Test
    void aSmallValueHasNoPagesAndALargeOneHasALimit() {
        Splices splices = Fixture.splices(DATABASE, SqlType.BYTEA, new Shape(20, 600, 4, 5000));
        splices.write(noise(random, 20));
        assertThat(DATABASE.query("TABLE blindfold.splice_page")).isEmpty();

        byte[] full = splices.write(noise(random, 5000));
        assertThat(splices.length(splices.overlay(full, noise(random, 9), 7, null)))
                .isEqualTo(5000);
        assertThat(outcome(() -> splices.append(full, noise(random, 1)))).isEqualTo("54000");
        assertThat(outcome(() -> splices.write(noise(random, 5001)))).isEqualTo("54000");
    }

    @Test
    void storedZerosRepeatNoBlock() {
        Splices splices = Fixture.splices(DATABASE, SqlType.BYTEA, Shape.STANDARD);
        splices.write(new Datum(SqlType.BYTEA, new byte[1 << 20]));

        Row blocks = DATABASE.query("""
                SELECT count(*), count(DISTINCT substr(blocks, start, 16))
                FROM (SELECT blocks || '' AS blocks FROM blindfold.splice_page OFFSET 0) page,
                     generate_series(1, length(blocks), 16) start""").getFirst();
        assertThat(blocks.number(0)).isGreaterThan(87_381).isEqualTo(blocks.number(1));
    }

    /** The fourth of 20 leaves holds bytes 181 to 240. {@code other} is the fifth. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "blocks = set_bit(page.blocks, 300, 1 - get_bit(page.blocks, 300))",
                "blocks = blindfold.splice_blocks(page.blocks, 2, 1, '')",
                "blocks = blindfold.slice_blocks(page.blocks, 0, 4)",
                "blocks = substr(page.blocks, 17) || substr(page.blocks, 1, 16)",
                "blocks = blindfold.splice_blocks(page.blocks, 2, 1, blindfold.slice_blocks(other.blocks, 2, 1))",
                "blocks = other.blocks, map = other.map",
                "map = ''",
                "children = ARRAY[other.id]",
                "id = gen_random_uuid()"
            })
    void aDamagedLeafFailsJustTheReadsAndEditsThatCoverIt(String damage) {
        Splices splices = Fixture.splices(DATABASE, SqlType.BYTEA, TINY);
        Datum value = noise(random, 1200);
        byte[] cell = splices.write(value);
        DATABASE.execute("UPDATE blindfold.splice_page page SET " + damage + " FROM blindfold.splice_page other"
                + " WHERE page.id = " + PAGE.formatted("NULL", 3) + " AND other.id = " + PAGE.formatted("NULL", 4));

        assertThat(outcome(() -> splices.read(cell))).isEqualTo("XX001");
        assertThat(outcome(() -> splices.substring(cell, 240, 1))).isEqualTo("XX001");
        assertThat(outcome(() -> splices.overlay(cell, noise(random, 1), 200, 1)))
                .isEqualTo("XX001");
        assertThat(splices.substring(cell, 1, 180).bytes()).isEqualTo(Arrays.copyOf(value.bytes(), 180));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"children[2:]", "children[2:2] || children[1:1] || children[3:]", "NULL", "'{}'", "'{NULL}'"})
    void aDamagedBranchFails(String children) {
        Splices splices = Fixture.splices(DATABASE, SqlType.BYTEA, TINY);
        byte[] cell = splices.write(noise(random, 1200));
        DATABASE.execute("UPDATE blindfold.splice_page SET children = " + children + " WHERE id = "
                + PAGE.formatted("NOT NULL", 0));

        assertThat(outcome(() -> splices.substring(cell, 1, 1))).isEqualTo("XX001");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 15, 1200})
    void aDamagedCellFails(int length) {
        Splices splices = Fixture.splices(DATABASE, SqlType.BYTEA, TINY);
        byte[] cell = splices.write(noise(random, length));
        for (int at = 0; at < cell.length; at++) {
            byte[] shorter = Arrays.copyOf(cell, at);
            byte[] altered = cell.clone();
            altered[at] ^= 1;

            assertThat(outcome(() -> splices.length(shorter))).isEqualTo("XX001");
            assertThat(outcome(() -> splices.length(altered))).isEqualTo("XX001");
        }
    }

    /** However it was edited, a value has no more leaves than half-full ones, all at one depth. */
    private static void assertWellFilled(byte[] cell, int bytes, Shape shape) {
        if (bytes <= shape.inlineBytes()) {
            assertThat(cell[cell.length - 1]).isZero();
            return;
        }
        Row tree = DATABASE.query("""
                WITH RECURSIVE tree (children, depth) AS (
                    SELECT children, 0 FROM blindfold.splice_page WHERE id = $1::uuid
                    UNION ALL
                    SELECT (SELECT children FROM blindfold.splice_page WHERE id = child), depth + 1
                    FROM tree, unnest(children) child)
                SELECT count(*) FILTER (WHERE children IS NULL), count(DISTINCT depth) FILTER (WHERE children IS NULL),
                       coalesce(min(cardinality(children)) FILTER (WHERE depth > 0), 99)
                FROM tree""", HexFormat.of().formatHex(cell, cell.length - 17, cell.length - 1))
                .getFirst();
        assertThat(tree.integer(0)).isBetween(1, Math.max(bytes / shape.leastLeafBytes(), 1));
        assertThat(tree.integer(1)).isOne();
        assertThat(tree.integer(2)).isGreaterThanOrEqualTo(shape.leastFanout());
    }

    private static Datum evaluate(Backend backend, String expression, Datum... values) {
        Request request = Request.of("SELECT " + expression, (Object[]) values).binary();
        return new Datum(
                values[0].type(),
                backend.transact(channel -> channel.query(request).getFirst().raw(0)));
    }

    /** The result, or the SQLSTATE. */
    private static Object outcome(Supplier<Object> work) {
        try {
            return work.get();
        } catch (SqlException e) {
            return e.state();
        }
    }

    private int spread(int most) {
        return (int) Math.pow(most + 1, random.nextDouble()) - 1;
    }

    private int[] units(boolean text, int length) {
        return random.ints(length, 0, text ? CHARACTERS.length : 256)
                .map(unit -> text ? CHARACTERS[unit] : unit)
                .toArray();
    }

    private static int[] replace(int[] model, int from, int to, int[] placed) {
        return IntBuffer.allocate(model.length - (to - from) + placed.length)
                .put(model, 0, from)
                .put(placed)
                .put(model, to, model.length - to)
                .array();
    }

    private static Datum datum(SqlType type, int[] units) {
        return new Datum(type, new String(units, 0, units.length).getBytes(type.is(SqlType.TEXT) ? UTF_8 : ISO_8859_1));
    }
}
