package dev.blindfold.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.ProxyProcess;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The limits of docs/limits.md, with the smallest heap that it recommends. The timeout only catches a stall. */
@Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class LimitsTest {
    private static final int MOST_PARAMETERS = 65_535;

    private static ProxyProcess proxy;
    private static Database database;
    private static Connection bystander;

    @BeforeAll
    static void start() throws SQLException {
        proxy = ProxyProcess.init(Cluster.shared().newDatabase())
                .withJvmOptions("-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1")
                .serve();
        database = proxy.database();
        create("items");
        database.execute("INSERT INTO items VALUES (1, 'w1', 1), (2, 'w2', 2), (3, 'other', -3)");
        database.execute("CREATE TABLE wide AS SELECT n || repeat('x', 100000) AS pad FROM generate_series(1, 1000) n");
        bystander = database.connect();
    }

    @AfterAll
    static void stop() throws SQLException {
        try (ProxyProcess _ = proxy;
                Connection _ = bystander) {
            assertThat(proxy.log()).doesNotContain("OutOfMemoryError", "ERROR");
        }
    }

    @Test
    void everyParameterOfTheProtocolCanBeUsed() throws SQLException {
        create("bound");
        int rows = MOST_PARAMETERS / 3;
        List<Object> values = IntStream.range(0, rows)
                .boxed()
                .flatMap(n -> Stream.<Object>of(n, "w" + n, n))
                .toList();
        assertThat(succeed("INSERT INTO bound VALUES " + join(rows, ",", _ -> "(?,?,?)"), values)
                        .count())
                .isEqualTo(rows);
        List<String> words =
                IntStream.range(0, MOST_PARAMETERS).mapToObj(n -> "w" + 2 * n).toList();
        assertThat(succeed("SELECT id FROM bound WHERE word IN (" + join(MOST_PARAMETERS, ",", _ -> "?") + ")", words)
                        .count())
                .isEqualTo((rows + 1) / 2);
    }

    @Test
    void aLongValuesListIsEncrypted() throws SQLException {
        create("listed");
        succeed("INSERT INTO listed VALUES " + join(10_000, ",", n -> "(%d, 'w%d', %d)".formatted(n, n, n)), List.of());
        assertThat(database.value("SELECT count(*) FROM listed WHERE amount >= 5000 OR word = 'w7'"))
                .isEqualTo("5001");
    }

    static Stream<Named<String>> longConditions() {
        return Stream.of(
                Named.of("IN of 30,000", "word IN (" + join(30_000, ",", n -> "'w" + n + "'") + ")"),
                Named.of("3,000 ORs", join(3_000, " OR ", n -> "amount = " + n)),
                Named.of("3,000 plain sums", "amount > 0 AND id" + " + id".repeat(3_000) + " > 0"),
                Named.of("3,000 encrypted sums", "amount" + " + amount".repeat(3_000) + " > 0"),
                Named.of("3,000 concatenations", "word" + " || 'x'".repeat(3_000) + " LIKE 'w%'"),
                Named.of(
                        "3,000 branches",
                        "CASE " + join(3_000, " ", n -> "WHEN word = 'w" + n + "' THEN true") + " END"),
                Named.of(
                        "100 subqueries",
                        "word IN (SELECT word FROM items WHERE ".repeat(100) + "amount > 0" + ")".repeat(100)),
                Named.of(
                        "500 unions",
                        "word IN (" + join(500, " UNION ALL ", n -> "SELECT word FROM items WHERE amount = " + n)
                                + ")"));
    }

    @ParameterizedTest
    @MethodSource("longConditions")
    void aLongConditionIsAnswered(String condition) throws SQLException {
        assertThat(succeed("SELECT id FROM items WHERE " + condition + " ORDER BY id", List.of())
                        .rows())
                .containsExactly(List.of("1"), List.of("2"));
    }

    static Stream<Named<Supplier<String>>> excesses() {
        return Stream.of(
                Named.of("bytes", () -> "SELECT '" + "x".repeat(20 << 20) + "'"),
                Named.of("tokens", () -> "SELECT 1 WHERE 1 IN (1" + ",1".repeat(4_000_000) + ")"),
                Named.of("ciphertexts", () -> "INSERT INTO items (word) VALUES ('a')" + ",('a')".repeat(60_000)),
                Named.of("operators", () -> "SELECT 1" + "+1".repeat(5_000)),
                Named.of("operators, near the guard", () -> "SELECT 1" + "+1".repeat(99_000)),
                Named.of("operators, past the guard", () -> "SELECT 1" + "+1".repeat(1_000_000)),
                Named.of("casts", () -> "SELECT 1" + "::int".repeat(50_000)),
                Named.of("unions", () -> "SELECT 1,2" + " UNION SELECT 1,2".repeat(30_000)),
                Named.of("joins", () -> "SELECT FROM items" + " CROSS JOIN items".repeat(30_000)),
                Named.of("a row", () -> "SELECT string_agg(pad, '') FROM wide"));
    }

    @ParameterizedTest
    @MethodSource("excesses")
    void anExcessIsRefusedAndEverybodyGoesOn(Supplier<String> sql) throws SQLException {
        assertRefused(sql.get(), List.of());
    }

    @Test
    void aMessageThatIsTooLongIsRefused() throws SQLException {
        assertRefused("SELECT length(?)", List.of(new byte[70 << 20]));
    }

    /** Just under the limits, with the costliest shape that is known. */
    @Test
    void theLargestStatementFitsTheHeap() throws SQLException {
        create("largest");
        succeed("INSERT INTO largest (word) VALUES ('a')" + ",('a')".repeat(45_000), List.of());
    }

    @Test
    void manyLargeStatementsAtOnceFitTheHeap() throws Exception {
        String sql = "SELECT id FROM items WHERE word IN (" + join(50_000, ",", n -> "'w" + n + "'") + ")";
        Callable<Answer> client = () -> {
            try (Connection connection = database.connect()) {
                return Answer.of(connection, sql, List.of());
            }
        };
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (Future<Answer> answer : threads.invokeAll(Collections.nCopies(5, client))) {
                assertThat(answer.get().count()).as(answer.get().message()).isEqualTo(2);
            }
        }
    }

    @Test
    @Tag("long")
    void aSessionThatHoardsPreparedStatementsIsStoppedAndCanRecover() throws SQLException {
        String query = " AS SELECT id FROM items WHERE word IN (" + join(500, ",", n -> "'w" + n + "'") + ")";
        try (Connection hoarder = database.connect()) {
            Answer last = IntStream.range(0, 100_000)
                    .mapToObj(n -> Answer.of(hoarder, "PREPARE p" + n + query, List.of()))
                    .filter(answer -> !answer.state().isEmpty())
                    .findFirst()
                    .orElseThrow();
            assertThat(last.state()).as(last.message()).isEqualTo("53200");
            assertThat(Answer.of(bystander, "PREPARE other" + query, List.of()).message())
                    .isEmpty();
            assertThat(Tools.rows(hoarder, "EXECUTE p0")).containsExactlyInAnyOrder("1", "2");
            for (String sql : List.of("DEALLOCATE ALL", "PREPARE again" + query)) {
                assertThat(Answer.of(hoarder, sql, List.of()).message()).isEmpty();
            }
        }
    }

    private static void assertRefused(String sql, List<?> parameters) throws SQLException {
        try (Connection connection = database.connect()) {
            Answer answer = Answer.of(connection, sql, parameters);
            assertThat(answer.state()).as(answer.message()).isEqualTo("54000");
            for (Connection each : List.of(connection, bystander)) {
                assertThat(Tools.rows(each, "SELECT amount FROM items WHERE word = 'w2'"))
                        .containsExactly("2");
            }
        }
    }

    private static Answer succeed(String sql, List<?> parameters) throws SQLException {
        try (Connection connection = database.connect()) {
            Answer answer = Answer.of(connection, sql, parameters);
            assertThat(answer.state()).as(answer.message()).isEmpty();
            return answer;
        }
    }

    private static void create(String table) {
        database.execute(
                "CREATE TABLE " + table + " (id int, word text, amount int)",
                "SECURITY LABEL FOR blindfold ON COLUMN " + table + ".word IS 'equality, search'",
                "SECURITY LABEL FOR blindfold ON COLUMN " + table + ".amount IS 'order'");
    }

    private static String join(int count, String separator, IntFunction<String> item) {
        return IntStream.range(0, count).mapToObj(item).collect(Collectors.joining(separator));
    }
}
