package dev.blindfold.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Machine;
import dev.blindfold.testkit.ProxyProcess;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyManager;

/** Columns labelled splice, through a proxy with a 512 MB heap whose sweep runs every second throughout. */
class SpliceTest {
    private static final Database BEHIND = Cluster.shared().newDatabase();
    private static final ProxyProcess PROXY = ProxyProcess.init(BEHIND)
            .withJvmOptions("-Xmx512m", "-XX:+UseSerialGC")
            .withEnvironment("BLINDFOLD_SWEEP_SECONDS", "1")
            .serve();

    private static final String OVERLAY = "UPDATE docs SET body = overlay(body PLACING ? FROM ? FOR ?) WHERE id = 1";
    private static final String READ = "SELECT body FROM docs WHERE id = 1";

    private final Random random = new Random(7);
    private final byte[] original = noise(100_000);
    private Connection client;

    @BeforeEach
    void storeOneValue() throws SQLException {
        client = PROXY.database().connect();
        run(client, "CREATE TABLE docs (id integer PRIMARY KEY, body bytea)");
        run(client, "SECURITY LABEL FOR blindfold ON COLUMN docs.body IS 'splice'");
        run(client, "INSERT INTO docs VALUES (1, ?)", (Object) original);
    }

    @AfterEach
    void dropIt() throws SQLException {
        client.close();
        PROXY.database().execute("DROP TABLE IF EXISTS docs, notes");
    }

    @AfterAll
    static void stop() {
        PROXY.close();
    }

    /** Enough rows to be decoded on several threads. */
    @Test
    void givesTheLengthsOfManyValues() throws SQLException {
        run(client, "INSERT INTO docs SELECT n, repeat('x', n % 500)::bytea FROM generate_series(2, 4000) n");

        assertThat(Jdbc.rows(client, "SELECT count(*) FROM docs WHERE length(body) = id % 500"))
                .isEqualTo("3999|");
    }

    @Test
    void thousandsOfRandomEditsAgreeWithAnArray() throws SQLException {
        byte[] model = original;
        for (int edit = 0; edit < 2000; edit++) {
            byte[] placed = noise(spread(model.length < original.length ? 40_000 : 4000));
            int from = edit % 10 == 0 ? model.length : edit % 10 == 1 ? 0 : random.nextInt(model.length + 1);
            int count = edit % 10 < 2 ? 0 : Math.min(spread(30_000), model.length - from);
            switch (edit % 10) {
                case 0 -> run(client, "UPDATE docs SET body = body || ?", (Object) placed);
                case 1 -> run(client, "UPDATE docs SET body = ? || body", (Object) placed);
                default -> run(client, OVERLAY, placed, from + 1, count);
            }
            model = ByteBuffer.allocate(model.length - count + placed.length)
                    .put(model, 0, from)
                    .put(placed)
                    .put(model, from + count, model.length - from - count)
                    .array();
            int start = Math.max(from - 20, 0);
            assertThat(run(client, "SELECT substring(body FROM ? FOR 60) FROM docs", start + 1))
                    .isEqualTo(Arrays.copyOfRange(model, start, Math.min(start + 60, model.length)));
            if (edit % 100 == 99) {
                assertThat(run(client, READ)).isEqualTo(model);
            }
        }
    }

    @Test
    void concurrentEditorsLoseNoEdit() throws Exception {
        List<Callable<Object>> editors = new ArrayList<>();
        for (int editor = 0; editor < 4; editor++) {
            int mark = editor;
            editors.add(() -> {
                try (Connection connection = PROXY.database().connect()) {
                    for (int edit = 0; edit < 50; edit++) {
                        run(connection, OVERLAY, new byte[] {(byte) mark}, 1 + 4 * edit + mark, 1);
                        run(connection, "UPDATE docs SET body = body || ?", (Object) new byte[] {9});
                    }
                }
                return mark;
            });
        }
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (Future<Object> editor : threads.invokeAll(editors)) {
                editor.get();
            }
        }

        byte[] expected = Arrays.copyOf(original, original.length + 200);
        for (int i = 0; i < 200; i++) {
            expected[i] = (byte) (i % 4);
            expected[original.length + i] = 9;
        }
        assertThat(run(client, READ)).isEqualTo(expected);
    }

    @Test
    void editsRollBack() throws SQLException {
        run(client, "BEGIN");
        run(client, "UPDATE docs SET body = substring(body FROM 1 FOR 50000)");
        run(client, "SAVEPOINT half");
        run(client, OVERLAY, noise(9000), 100, 20_000);
        run(client, "ROLLBACK TO half");
        assertThat(run(client, READ)).isEqualTo(Arrays.copyOf(original, 50_000));
        run(client, "ROLLBACK");
        assertThat(run(client, READ)).isEqualTo(original);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1", "DECLARE old CURSOR WITH HOLD FOR " + READ})
    void theSweepWaitsForAnOldReaderAndThenFreesEverything(String start) throws SQLException, InterruptedException {
        boolean cursor = start.startsWith("DECLARE");
        run(client, start);
        PROXY.database().execute("DELETE FROM docs");
        // Time for the statistics to show the change, and for a round.
        Thread.sleep(Duration.ofMillis(2500));

        assertThat(run(client, cursor ? "FETCH old" : READ)).isEqualTo(original);
        run(client, cursor ? "CLOSE old" : "COMMIT");
        Machine.await(
                "the sweep",
                () -> behind("SELECT count(*) FROM blindfold.splice_page").equals(0L));
    }

    @Test
    void aCopyOutlivesItsSource() throws SQLException {
        run(client, "INSERT INTO docs SELECT 2, body FROM docs");
        run(client, OVERLAY, noise(10), 5, 90_000);
        run(client, "DELETE FROM docs WHERE id = 1");

        Machine.await(
                "the sweep",
                () -> behind("SELECT count(*) FROM blindfold.splice_page").equals(18L));
        assertThat(run(client, "SELECT body FROM docs")).isEqualTo(original);
    }

    @Test
    void tamperingFailsTheReadThatCoversIt() throws SQLException {
        BEHIND.execute("UPDATE blindfold.splice_page SET blocks = blindfold.splice_blocks(blocks, 7, 1, '') WHERE id ="
                + " (SELECT id FROM blindfold.splice_page WHERE children IS NULL ORDER BY id DESC LIMIT 1)");

        assertState(() -> run(client, READ), "XX001");
        assertState(() -> run(client, "UPDATE docs SET body = body || 'x'"), "XX001");
        assertThat(run(client, "SELECT substring(body FROM 1 FOR 9) FROM docs")).isEqualTo(Arrays.copyOf(original, 9));
    }

    @Test
    void labelsCopiesAndUnlabelsLargeText() throws SQLException, IOException {
        String text = "naïve 日本語 🙂 ".repeat(5000);
        run(client, "CREATE TABLE notes (id integer PRIMARY KEY, body text)");
        run(client, "INSERT INTO notes VALUES (1, ?), (2, NULL), (3, '')", text);
        run(client, "SECURITY LABEL FOR blindfold ON COLUMN notes.body IS 'splice'");
        CopyManager copy = client.unwrap(PGConnection.class).getCopyAPI();
        copy.copyIn("COPY notes FROM STDIN", new StringReader("4\t" + text + "!\n5\tshort\n6\t" + text + "\n"));
        String all = "1\t" + text + "\n2\t\\N\n3\t\n4\t" + text + "!\n5\tshort\n6\t" + text + "\n";

        assertThat(run(client, "SELECT length(body) FROM notes WHERE id = 4")).isEqualTo(60_001);
        assertThat(behind("SELECT max(length(body)) < 200 FROM notes")).isEqualTo(true);
        for (String label : List.of("'splice'", "'store'", "'splice'", "NULL")) {
            run(client, "SECURITY LABEL FOR blindfold ON COLUMN notes.body IS " + label);
            StringWriter out = new StringWriter();
            copy.copyOut("COPY (SELECT * FROM notes ORDER BY id) TO STDOUT", out);
            assertThat(out.toString().equals(all)).as(label).isTrue();
        }
    }

    @Test
    @Tag("long")
    void aHundredMegabytesFitAndOneReadHasALimit() throws SQLException {
        byte[] large = noise(100 << 20);
        run(client, "UPDATE docs SET body = ?", (Object) large);
        for (String format : List.of("prepareThreshold=-1", "binaryTransfer=false")) {
            try (Connection reader = PROXY.database().connect(format)) {
                assertThat(Arrays.equals((byte[]) run(reader, READ), large))
                        .as(format)
                        .isTrue();
            }
        }

        CopyManager copy = client.unwrap(PGConnection.class).getCopyAPI();
        assertState(() -> copy.copyOut("COPY docs TO STDOUT", new StringWriter()), "54000");

        run(client, "UPDATE docs SET body = body || ?", (Object) new byte[30 << 20]);
        assertState(() -> run(client, READ), "54000");
        assertThat(run(client, "SELECT length(body) FROM docs")).isEqualTo(130 << 20);
        BEHIND.execute("TRUNCATE blindfold.splice_page");
    }

    /** The first value of the result, if there is one. */
    private static Object run(Connection connection, String sql, Object... values) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            for (int i = 0; i < values.length; i++) {
                statement.setObject(i + 1, values[i]);
            }
            if (!statement.execute()) {
                return null;
            }
            ResultSet rows = statement.getResultSet();
            return rows.next() ? rows.getObject(1) : null;
        }
    }

    private static Object behind(String sql) {
        try (Connection connection = BEHIND.connect()) {
            return run(connection, sql);
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    private static void assertState(ThrowingCallable call, String state) {
        assertThatThrownBy(call)
                .isInstanceOfSatisfying(
                        SQLException.class, e -> assertThat(e.getSQLState()).isEqualTo(state));
    }

    private int spread(int most) {
        return (int) Math.pow(most + 1, random.nextDouble()) - 1;
    }

    private byte[] noise(int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }
}
