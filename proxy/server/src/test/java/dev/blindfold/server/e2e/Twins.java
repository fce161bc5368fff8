package dev.blindfold.server.e2e;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Stack;
import dev.blindfold.testkit.Tap;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/**
 * A connection through the proxy and one to plain PostgreSQL, each in a new schema. Every statement runs on both,
 * and what the proxy sends to its database is searched for the marks that the tests put into secret values.
 */
public final class Twins implements AutoCloseable {
    /** Part of every secret text. */
    public static final String WORD = "Zebu7";

    /** The first digits of every secret number; two more follow before any decimal point. */
    public static final String DIGITS = "8642097531";

    private static final AtomicInteger SCHEMAS = new AtomicInteger();
    private static final List<byte[]> MARKS = marks();
    private static final String REFERENCE = """
            CREATE SCHEMA IF NOT EXISTS blindfold;
            CREATE OR REPLACE FUNCTION blindfold.has_words(body text, wanted text) RETURNS boolean STRICT RETURN NOT EXISTS (
              SELECT regexp_matches(lower(wanted), '[[:alnum:]]+', 'g') EXCEPT SELECT regexp_matches(lower(body), '[[:alnum:]]+', 'g'));
            CREATE OR REPLACE AGGREGATE blindfold.product(numeric) (STYPE = numeric, SFUNC = numeric_mul);
            """;

    private final Stack stack;
    private final String schema = "twins" + SCHEMAS.incrementAndGet();
    private final Connection proxied;
    private final Connection plain;
    private Tap.Traffic traffic = new Tap.Traffic(new byte[0], 0);

    /** The options are the driver's, where {@code @schema} stands for the new schema. */
    public Twins(Stack stack, String... options) throws SQLException {
        this.stack = stack;
        stack.plain().execute(REFERENCE);
        String[] filled = Arrays.stream(options)
                .map(option -> option.replace("@schema", schema))
                .toArray(String[]::new);
        proxied = stack.proxied().connect(filled);
        plain = stack.plain().connect(filled);
        same("CREATE SCHEMA " + schema);
        same("SET search_path = " + schema);
    }

    Stack stack() {
        return stack;
    }

    public Connection proxied() {
        return proxied;
    }

    public Connection plain() {
        return plain;
    }

    public String schema() {
        return schema;
    }

    /** What crossed to and from the database for the last statement. */
    public Tap.Traffic traffic() {
        return traffic;
    }

    public void label(String column, String words) {
        assertThat(throughProxy("SECURITY LABEL FOR blindfold ON COLUMN " + column + " IS '" + words + "'")
                        .message())
                .as(column)
                .isEmpty();
    }

    /** Asserts that the statement succeeds, with the same answer on both sides. */
    public Answer same(String sql, Object... parameters) {
        Answer answer = agree(sql, parameters);
        assertThat(answer.message()).as(sql).isEmpty();
        return answer;
    }

    /** Asserts that both sides give the same answer, or the same error. */
    public Answer agree(String sql, Object... parameters) {
        Answer answer = throughProxy(sql, parameters);
        boolean ordered = isOrdered(sql);
        assertThat(answer.comparable(ordered))
                .as("%s%n%s", sql, answer.message())
                .isEqualTo(Answer.of(plain, sql, Arrays.asList(parameters)).comparable(ordered));
        return answer;
    }

    /** Runs a statement through the proxy alone, and asserts that no secret reaches the database. */
    public Answer throughProxy(String sql, Object... parameters) {
        stack.tap().drain();
        Answer answer = Answer.of(proxied, sql, Arrays.asList(parameters));
        assertNoLeak(sql);
        return answer;
    }

    void both(String sql) throws SQLException {
        Jdbc.execute(plain, sql);
        Jdbc.execute(proxied, sql);
    }

    /** Each label is a column's name, a space and its words. */
    void table(String name, String columns, String... labels) throws SQLException {
        both("CREATE TABLE " + name + " (" + columns + ")");
        for (String label : labels) {
            Jdbc.execute(
                    proxied,
                    "SECURITY LABEL FOR blindfold ON COLUMN " + name + "." + label.replaceFirst(" ", " IS '") + "'");
        }
    }

    /** For work that is more than a statement, such as COPY. An error's context must agree too. */
    String sameOutcome(String what, Jdbc.Work work) {
        String expected = Jdbc.outcome(plain, work);
        assertThat(Jdbc.outcome(proxied, work)).as(what).isEqualTo(expected);
        return expected;
    }

    String copyIn(String sql, String data) {
        return copyIn(sql, data.getBytes(UTF_8));
    }

    String copyIn(String sql, byte[] data) {
        String shown = new String(data, 0, Math.min(data.length, 300), UTF_8)
                .replace("\0", "<0>")
                .replace("\r", "<CR>")
                .replace("\n", "<LF>");
        // Short messages put a boundary inside every kind of lookahead.
        return sameOutcome(
                sql + " with " + shown,
                connection -> "COPY "
                        + Jdbc.copier(connection)
                                .copyIn(sql, new ByteArrayInputStream(data), data.length < 300 ? 3 : 8192));
    }

    /** The data, a character for each byte. */
    String copyOut(String sql) {
        return sameOutcome(sql, connection -> {
            ByteArrayOutputStream out = new ByteArrayOutputStream();
            long rows = Jdbc.copier(connection).copyOut(sql, out);
            assertThat(rows).isNotNegative();
            return out.toString(ISO_8859_1);
        });
    }

    String query(String sql) {
        return sameOutcome(sql, connection -> Jdbc.rows(connection, sql));
    }

    /** Asserts that both sides agree on a statement that has to wait for the commit of another transaction's change. */
    public Answer agreeAfterWaitingFor(String change, String sql) throws SQLException {
        Answer answer = afterWaitingFor(stack.proxied(), change, proxied, sql);
        assertThat(answer.comparable(false))
                .as("%s%n%s", sql, answer.message())
                .isEqualTo(afterWaitingFor(stack.plain(), change, plain, sql).comparable(false));
        return answer;
    }

    /** The same through the proxy alone. */
    public Answer proxiedAfterWaitingFor(String change, String sql) throws SQLException {
        return afterWaitingFor(stack.proxied(), change, proxied, sql);
    }

    private Answer afterWaitingFor(Database database, String change, Connection own, String sql) throws SQLException {
        try (Connection other = database.connect("currentSchema=" + schema)) {
            other.setAutoCommit(false);
            assertThat(Answer.of(other, change, List.of()).message()).isEmpty();
            CompletableFuture<Answer> waiting = CompletableFuture.supplyAsync(() -> Answer.of(own, sql, List.of()));
            while (!waiting.isDone()
                    && "0".equals(stack.plain().value("SELECT count(*) FROM pg_locks WHERE NOT granted"))) {
                LockSupport.parkNanos(Duration.ofMillis(20).toNanos());
            }
            other.commit();
            return waiting.join();
        }
    }

    /** Covers everything sent since the last check. */
    public void assertNoLeak(String what) {
        traffic = stack.tap().drain();
        assertThat(hasSecret(traffic))
                .as("a secret reached the database for: %s", what)
                .isFalse();
    }

    @Override
    public void close() throws SQLException {
        try (plain) {
            proxied.close();
        }
    }

    /** For a class whose tests reuse short names, which routines would take for those of an earlier test's tables. */
    void closeAndDrop() throws SQLException {
        close();
        stack.proxied().execute("DROP SCHEMA IF EXISTS " + schema + " CASCADE");
    }

    static boolean hasSecret(Tap.Traffic traffic) {
        return MARKS.stream().anyMatch(traffic::contains);
    }

    public static boolean isOrdered(String sql) {
        int at = sql.lastIndexOf("ORDER BY");
        String rest = at < 0 ? ")" : sql.substring(at);
        return rest.chars().filter(c -> c == '(').count()
                == rest.chars().filter(c -> c == ')').count();
    }

    private static List<byte[]> marks() {
        List<byte[]> marks = new ArrayList<>();
        for (String text : List.of(WORD, WORD.toLowerCase(Locale.ROOT), WORD.toUpperCase(Locale.ROOT), DIGITS)) {
            marks.add(text.getBytes(UTF_8));
            marks.add(HexFormat.of().formatHex(text.getBytes(UTF_8)).getBytes(UTF_8));
        }
        // In binary: a bigint but for its last byte, and a numeric's weight, sign, scale and first two digit groups.
        for (String last : List.of("00", "99")) {
            marks.add(Arrays.copyOf(
                    ByteBuffer.allocate(8)
                            .putLong(Long.parseLong(DIGITS + last))
                            .array(),
                    7));
        }
        for (int scale : new int[] {0, 1, 2, 3}) {
            marks.add(ByteBuffer.allocate(10)
                    .putShort((short) 2)
                    .putShort((short) 0)
                    .putShort((short) scale)
                    .putShort((short) 8642)
                    .putShort((short) 975)
                    .array());
        }
        return marks;
    }
}
