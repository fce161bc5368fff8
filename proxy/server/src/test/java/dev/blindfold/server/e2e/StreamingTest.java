package dev.blindfold.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.ProxyProcess;
import dev.blindfold.testkit.Stack;
import dev.blindfold.testkit.Tap;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Finishing in batches. The proxy's are a thousand bytes here, so small tables take the ways that large ones do, and
 * its finishing database takes only 16 MB at once, which the table {@code wide} exceeds.
 */
@Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class StreamingTest {
    private static final String ENDLESS = """
            SELECT count(*) FROM sales a, sales b, sales c, sales d
            WHERE a.id < 300 AND a.amount + b.amount + c.amount + d.amount < 0""";

    private static Stack stack;
    private static Twins twins;

    @BeforeAll
    static void start() throws SQLException {
        Cluster cluster = Cluster.shared();
        Database behind = cluster.newDatabase();
        Tap tap = Tap.to(cluster.port());
        ProxyProcess proxy = ProxyProcess.init(behind.onPort(tap.port()))
                .withJvmOptions(
                        "-Xmx128m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Dblindfold.batch.bytes=1000")
                .withEnvironment("BLINDFOLD_FINISH_MEMORY_MB", "64")
                .serve();
        stack = new Stack(cluster, tap, proxy, cluster.newDatabase(), behind);
        twins = new Twins(stack, "preferQueryMode=simple");
        twins.same("""
                CREATE TABLE sales AS SELECT n AS id, n % 7 AS shop, nullif(n * 37 % 1009, 5) AS amount,
                  (n % 90 / 7.0)::numeric(8, 2) AS price, (n / 3.0)::float8 AS weight, chr(65 + n % 2 * 32 + n % 23) || n % 700 AS tag,
                  ARRAY[n, n % 3] AS pair, n * interval '7 minutes' AS wait, (n % 900)::money AS fee
                FROM generate_series(1, 2000) n;
                CREATE TABLE shops AS SELECT n AS id, 'shop ' || n AS name FROM generate_series(1, 9) n;
                CREATE TABLE wide AS SELECT n AS id, n AS secret, n % 70 || repeat('x', 125000) AS pad FROM generate_series(1, 140) n""");
        for (String column :
                List.of("sales.amount", "sales.price", "sales.weight", "sales.tag", "shops.name", "wide.secret")) {
            twins.label(column, "store");
        }
    }

    @AfterAll
    static void stop() throws SQLException {
        try (Stack _ = stack;
                Twins _ = twins) {
            assertThat(stack.proxy().log()).doesNotContain("OutOfMemoryError", "ERROR");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT id, upper(tag) FROM sales WHERE amount % 3 = 1",
                "SELECT id FROM sales WHERE amount > 900 LIMIT 40 OFFSET 70",
                "SELECT id FROM sales WHERE amount > 900 LIMIT 9223372036854775807 OFFSET 200",
                "SELECT 100 / (id - 1500) FROM sales WHERE amount >= 0 LIMIT 1490",
                "SELECT 100 / (amount - 1000) FROM sales",
                "SELECT id FROM sales WHERE amount > 0 LIMIT -1 OFFSET 5",
                "SELECT count(*), count(amount), sum(amount), avg(amount), avg(price), min(tag), bool_or(amount > 7) FROM sales",
                "SELECT count(*), sum(amount), avg(wait), max(pair) FROM sales WHERE amount < 0",
                "SELECT avg(wait), max(pair), sum(fee), sum(price) FILTER (WHERE shop = 2) FROM sales WHERE amount > 9",
                "SELECT sum(weight), avg(weight), stddev(amount), count(DISTINCT tag) FROM sales WHERE amount > 9",
                "SELECT shop, amount % 2, count(*), grouping(shop) FROM sales GROUP BY ROLLUP (1, 2)",
                "SELECT count(*) FROM sales WHERE amount < 0 GROUP BY ROLLUP (shop)",
                "SELECT shop, rank() OVER (ORDER BY sum(amount)), (SELECT count(*) WHERE shop > 2) FROM sales GROUP BY shop",
                "SELECT tag, sum(amount), avg(price) FROM sales GROUP BY tag HAVING sum(amount) > 900",
                "SELECT tag, sum(amount) FROM sales GROUP BY tag ORDER BY 2 DESC, max(id) LIMIT 5 OFFSET 2",
                "SELECT fee, min(tag), sum(price), avg(amount) FROM sales GROUP BY fee",
                "SELECT count(*), max(n) FROM (SELECT tag, string_agg(id::text, ',' ORDER BY id) n FROM sales GROUP BY tag) t",
                "SELECT DISTINCT tag, price FROM sales ORDER BY 1, 2",
                "SELECT DISTINCT ON (tag) tag, id FROM sales ORDER BY tag, amount, id",
                "SELECT id, sum(amount) OVER (PARTITION BY tag ORDER BY id) FROM sales",
                "SELECT id, sum(amount) OVER (ORDER BY tag, id) FROM sales",
                "SELECT * FROM sales ORDER BY amount DESC, id LIMIT 3",
                "SELECT id FROM sales ORDER BY price FETCH FIRST 30 ROWS WITH TIES",
                "SELECT tag FROM (SELECT tag COLLATE \"und-x-icu\" AS tag FROM sales) t ORDER BY tag LIMIT 200",
                "SELECT s.name, sum(amount) FROM sales LEFT JOIN shops s ON s.name = 'shop ' || amount % 12 GROUP BY 1",
                "SELECT s.name, count(tag) FROM shops s LEFT JOIN sales ON s.name = 'shop ' || amount % 5 GROUP BY 1",
                "SELECT sales.id, s.name FROM shops s JOIN sales ON s.name = 'shop ' || amount % 12",
                "SELECT sales.id, s.name, t.name FROM sales LEFT JOIN shops s ON s.name = 'shop ' || amount % 12"
                        + " JOIN shops t ON t.name = 'shop ' || amount % 7",
                "SELECT id, pair FROM sales WHERE 'shop ' || amount % 50 IN (SELECT name FROM shops)",
                "SELECT count(*) FROM (SELECT FROM sales a JOIN sales b ON a.amount = b.amount + 1 LIMIT 900) t",
                "SELECT sales.id FROM sales JOIN shops s ON s.name = tag AND s.id < 0 LIMIT 5",
                "WITH big AS (SELECT * FROM sales WHERE amount > 500) SELECT (SELECT max(tag) FROM big)",
                "WITH big AS (SELECT * FROM sales WHERE amount > 500) SELECT id FROM big WHERE price = (SELECT max(price) FROM big)",
                "SELECT EXISTS (SELECT FROM sales WHERE amount = 1000)",
                "SELECT EXISTS (SELECT 1 / (amount - amount) FROM sales WHERE amount > 0)",
                "SELECT count(*) FROM (SELECT FROM sales WHERE amount > 100 LIMIT 700) t",
                "SELECT count(DISTINCT r) FROM (SELECT (SELECT random()) + amount * 0 AS r FROM sales) t",
                "SELECT id FROM wide WHERE length(pad || secret) % 2 = 0",
                "SELECT sum(length(pad || secret)) FROM wide",
                "SELECT id FROM wide ORDER BY md5(pad || secret) LIMIT 3",
                "SELECT count(*) FROM (SELECT FROM wide GROUP BY pad || secret HAVING count(*) = 1) t",
                "SELECT count(*) FROM wide JOIN shops ON length(pad || name) % 2 = secret % 2"
            })
    void batchesGiveTheAnswerOfTheWhole(String sql) {
        // Rows that tie may come in any order.
        twins.agree(sql.contains("TIES") ? "SELECT * FROM (" + sql + ") t" : sql);
    }

    @Test
    void whatCannotBeBatchedIsBounded() {
        assertThat(twins.throughProxy("SELECT rank() OVER (ORDER BY pad || secret) FROM wide")
                        .state())
                .isEqualTo("54000");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT id, tag FROM sales WHERE amount > 500",
                "SELECT sales.id, name FROM shops JOIN sales ON name = 'shop ' || amount % 12",
                "SELECT id FROM sales WHERE 'shop ' || amount % 12 NOT IN (SELECT name FROM shops)"
            })
    void aLimitAPortalAndACursorStopTheFetch(String query) throws SQLException {
        try (Connection connection = connect();
                Statement statement = connection.createStatement()) {
            statement.execute("SET blindfold.max_finish_rows = 300");
            assertThat(Answer.of(connection, query, List.of()).state()).isEqualTo("54000");
            assertThat(Tools.rows(connection, query + " LIMIT 2")).hasSize(2);
            connection.setAutoCommit(false);
            statement.execute("DECLARE c CURSOR FOR " + query);
            assertThat(Tools.rows(connection, "FETCH 3 FROM c")).hasSize(3);
            statement.setFetchSize(10);
            try (ResultSet rows = statement.executeQuery(query)) {
                assertThat(rows.next()).isTrue();
            }
            // Neither may be left reading the table.
            statement.execute("CLOSE c; TRUNCATE sales");
            connection.rollback();
        }
    }

    @Test
    void aPortalKeepsItsSnapshotWhileItIsPulled() throws SQLException {
        String query = "SELECT id, upper(tag) FROM sales WHERE amount > 500";
        try (Connection connection = connect();
                Statement statement = connection.createStatement()) {
            connection.setAutoCommit(false);
            statement.setFetchSize(50);
            ResultSet rows = statement.executeQuery(query);
            assertThat(Answer.of(connection, "DELETE FROM sales", List.of()).count())
                    .isEqualTo(2000);
            assertThat(Answer.read(rows).rows())
                    .isEqualTo(Answer.of(twins.plain(), query, List.of()).rows());
            connection.rollback();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"SCROLL CURSOR", "NO SCROLL CURSOR", "SCROLL CURSOR WITH HOLD"})
    void aFinishedCursorMovesAsPostgresqlsDoes(String kind) {
        List<String> motions = List.of(
                "NEXT",
                "PRIOR",
                "FIRST",
                "LAST",
                "0",
                "3",
                "BACKWARD 2",
                "BACKWARD ALL",
                "ALL",
                "-2",
                "ABSOLUTE 0",
                "ABSOLUTE 9",
                "ABSOLUTE -3",
                "ABSOLUTE 999",
                "ABSOLUTE -999",
                "RELATIVE 0",
                "RELATIVE 4",
                "RELATIVE -2");
        Random random = new Random(kind.length());
        for (int run = 0; run < 12; run++) {
            twins.same("BEGIN; DECLARE c " + kind + " FOR SELECT id, tag FROM sales WHERE amount < 9 AND id < 1400");
            if (kind.endsWith("HOLD")) {
                twins.same("COMMIT");
            }
            for (int step = 0; step < 8; step++) {
                String motion = motions.get(random.nextInt(motions.size()));
                twins.agree((random.nextBoolean() ? "FETCH " : "MOVE ") + motion + " FROM c");
            }
            twins.same("ROLLBACK; CLOSE ALL");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT id, tag FROM sales WHERE id < 9",
                "SELECT s.* FROM sales s WHERE amount > 990 FOR UPDATE",
                "SELECT name, tag FROM shops, sales WHERE shops.id = shop AND sales.id = 3 FOR UPDATE OF sales",
                "SELECT max(tag) FROM sales"
            })
    void writesFindACursorsRow(String query) {
        twins.same("BEGIN; DECLARE c CURSOR FOR " + query);
        for (String sql : List.of(
                "DELETE FROM sales WHERE CURRENT OF c",
                "FETCH c",
                "UPDATE sales SET tag = 'Zebu7' WHERE CURRENT OF c RETURNING id, tag",
                "UPDATE sales t SET amount = amount + 1 WHERE CURRENT OF c RETURNING t.id, amount",
                "UPDATE shops SET id = 0 WHERE CURRENT OF c",
                "MOVE 2 IN c",
                "DELETE FROM sales WHERE CURRENT OF c RETURNING id",
                "DELETE FROM sales WHERE CURRENT OF c",
                "DELETE FROM sales WHERE CURRENT OF nothing")) {
            twins.same("SAVEPOINT s");
            if (!twins.agree(sql).state().isEmpty()) {
                twins.same("ROLLBACK TO s");
            }
        }
        twins.same("ROLLBACK");
    }

    @ParameterizedTest
    @ValueSource(strings = {"DROP TABLE brief", "ALTER TABLE brief DROP COLUMN word"})
    void aHeldCursorOutlivesItsColumn(String removal) {
        twins.same("CREATE TABLE brief AS SELECT n, 'word ' || n AS word FROM generate_series(1, 3) n");
        twins.label("brief.word", "equality");
        twins.same("DECLARE whole SCROLL CURSOR WITH HOLD FOR SELECT word, n, word FROM brief ORDER BY n DESC");
        twins.same("DECLARE finished CURSOR WITH HOLD FOR SELECT upper(word) FROM brief");
        twins.same(removal);
        for (String motion : List.of("NEXT FROM whole", "LAST FROM whole", "PRIOR FROM whole", "ALL FROM finished")) {
            twins.same("FETCH " + motion);
        }
        twins.same("CLOSE ALL; DROP TABLE IF EXISTS brief");
    }

    @ParameterizedTest
    @ValueSource(strings = {"SELECT id, tag FROM sales", "SELECT id, tag FROM sales WHERE amount IS DISTINCT FROM -1"})
    void moveSkipsRowsOfAPortal(String query) throws SQLException {
        try (Connection connection = connect();
                Statement statement = connection.createStatement()) {
            connection.setAutoCommit(false);
            statement.setFetchSize(1);
            ResultSet rows = statement.executeQuery(query);
            String portal = Tools.rows(connection, "SELECT name FROM pg_cursors WHERE name ~ '^C_'")
                    .getFirst();
            assertThat(Answer.of(connection, "MOVE FORWARD 1997 \"" + portal + "\"", List.of())
                            .count())
                    .isEqualTo(1997);
            assertThat(Answer.read(rows).rows()).extracting(List::getFirst).containsExactly("1", "1999", "2000");
        }
    }

    @ParameterizedTest
    @CsvSource({"pg_cancel_backend, 57014", "pg_terminate_backend, 57P01"})
    void theDatabasesOwnFunctionsStopFinishing(String function, String state) throws SQLException {
        try (Connection connection = connect()) {
            String backend = Tools.rows(connection, "SELECT pg_backend_pid()").getFirst();
            CompletableFuture<Answer> answer =
                    CompletableFuture.supplyAsync(() -> Answer.of(connection, ENDLESS, List.of()));
            String signal = "SELECT count(%s(pid)) FROM pg_stat_activity WHERE pid = %s AND query ~ 'is finishing'"
                    .formatted(function, backend);
            while (!answer.isDone() && "0".equals(stack.behind().value(signal))) {
                LockSupport.parkNanos(Duration.ofMillis(50).toNanos());
            }
            assertThat(answer.join().state()).isEqualTo(state);
        }
    }

    @Test
    void aTimeoutAndACancelStopFinishing() throws SQLException {
        try (Connection connection = connect();
                Statement statement = connection.createStatement()) {
            statement.setQueryTimeout(1);
            assertThatThrownBy(() -> statement.execute(ENDLESS)).hasMessageContaining("user request");
            statement.setQueryTimeout(0);
            statement.execute("SET statement_timeout = 700");
            assertThatThrownBy(() -> statement.execute(ENDLESS)).hasMessageContaining("statement timeout");
        }
    }

    @Test
    void idleCursorsAndLargeRowsHurtNobodyElse() throws SQLException {
        try (Connection hoarder = connect();
                Statement statement = hoarder.createStatement()) {
            // Together they hold more than the heap.
            for (int i = 0; i < 9; i++) {
                statement.execute("DECLARE c" + i + " CURSOR WITH HOLD FOR SELECT repeat(name, 300000) FROM shops");
            }
            assertThat(Answer.of(hoarder, "SELECT repeat('x', 40000000) FROM shops WHERE id = 1", List.of())
                            .state())
                    .isEqualTo("54000");
            twins.same("SELECT max(name) FROM shops");
            assertThat(Tools.rows(hoarder, "FETCH LAST FROM c8")).containsExactly("shop 9".repeat(300_000));
        }
    }

    private static Connection connect() throws SQLException {
        return stack.proxied().connect("currentSchema=" + twins.schema());
    }
}
