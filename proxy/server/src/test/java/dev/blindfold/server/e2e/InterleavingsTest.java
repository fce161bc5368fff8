package dev.blindfold.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Stack;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * One session holds a change open while another runs a statement that has to be finished. Whether that one waits, what
 * it answers, which rows it leaves locked and what is stored must all be as on plain PostgreSQL.
 */
class InterleavingsTest {
    private static final List<String> HOLDERS = List.of(
            "UPDATE jobs SET n = n + 1",
            "UPDATE jobs SET word = 'Zebu7 x' WHERE id = 2",
            "UPDATE jobs SET n = 0 WHERE id = 1",
            "UPDATE jobs SET id = 12 WHERE id = 2",
            "DELETE FROM jobs WHERE id = 2",
            "INSERT INTO jobs VALUES (5, 10, 'Zebu7 e')",
            "SELECT id FROM jobs WHERE id = 2 FOR KEY SHARE",
            "UPDATE jobs SET n = 11 WHERE id = 2; UPDATE jobs SET n = 10 WHERE id = 2; UPDATE steps SET size = 7");

    private static final List<String> CONTENDERS = List.of(
            "DELETE FROM jobs WHERE n = 10 RETURNING *",
            "UPDATE jobs SET n = n * 2 WHERE n = 10 RETURNING *",
            "UPDATE jobs SET word = word || n WHERE id > 1 RETURNING *",
            "UPDATE jobs j SET n = n + s.size FROM steps s WHERE s.id = j.id AND j.n + s.size > 11 RETURNING j.*",
            "UPDATE jobs SET n = n + (SELECT max(size) FROM steps) WHERE n >= 10 RETURNING *",
            "SELECT * FROM jobs WHERE n = 10 FOR UPDATE",
            "SELECT * FROM jobs WHERE n = 10 FOR SHARE NOWAIT",
            "SELECT * FROM jobs WHERE n >= 10 ORDER BY word LIMIT 1 FOR UPDATE",
            "SELECT * FROM jobs WHERE n >= 10 ORDER BY word LIMIT 2 FOR NO KEY UPDATE SKIP LOCKED",
            "SELECT j.*, s.size FROM jobs j LEFT JOIN steps s USING (id) WHERE n = 10 ORDER BY id LIMIT 1 FOR UPDATE OF j SKIP LOCKED",
            "UPDATE jobs SET n = -1 WHERE id = (SELECT id FROM jobs WHERE n = 10 ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING *",
            "WITH gone AS (DELETE FROM jobs WHERE n = 10 RETURNING n) SELECT sum(n) FROM gone",
            "INSERT INTO jobs VALUES (2, 1, 'Zebu7'), (5, 2, 'Zebu7') ON CONFLICT (id) DO UPDATE SET n = jobs.n + excluded.n RETURNING *",
            "INSERT INTO jobs VALUES (1, 1, 'Zebu7'), (2, 2, 'Zebu7') ON CONFLICT (id) DO UPDATE SET n = 0 WHERE jobs.n = 10 RETURNING *",
            """
            MERGE INTO jobs j USING steps s ON j.id = s.id WHEN MATCHED AND j.n = 10 THEN UPDATE SET n = j.n + s.size
            WHEN MATCHED AND j.n = 11 THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (s.id + 20, s.size, NULL)""");

    private static final String RESET = """
            DELETE FROM jobs; DELETE FROM steps; INSERT INTO steps VALUES (1, 1), (2, 2), (4, 4);
            INSERT INTO jobs VALUES (1, 9, 'Zebu7 a'), (2, 10, 'Zebu7 b'), (3, 10, 'Zebu7 c'), (4, 30, 'Zebu7 d')""";

    @ParameterizedTest
    @CsvSource({"READ COMMITTED, COMMIT, 8", "READ COMMITTED, ROLLBACK, 1", "REPEATABLE READ, COMMIT, 3"})
    void goAsInPostgresql(String isolation, String ending, int holders) throws SQLException {
        Stack stack = Stack.shared();
        try (Twins twins = new Twins(stack);
                Connection proxied = stack.proxied().connect("currentSchema=" + twins.schema());
                Connection plain = stack.plain().connect("currentSchema=" + twins.schema())) {
            twins.same("CREATE TABLE jobs (id int PRIMARY KEY, n int, word text)");
            twins.same("CREATE TABLE steps (id int PRIMARY KEY, size int)");
            twins.label("jobs.n", "store");
            twins.label("jobs.word", "store");
            SoftAssertions softly = new SoftAssertions();
            for (String held : HOLDERS.subList(0, holders)) {
                for (String sql : CONTENDERS) {
                    Race race = new Race(held, ending, isolation, sql);
                    softly.assertThat(race.run(proxied, twins.proxied()))
                            .as("%s", race)
                            .isEqualTo(race.run(plain, twins.plain()));
                }
            }
            softly.assertAll();
            twins.assertNoLeak("the races");
        }
    }

    private record Race(String held, String ending, String isolation, String sql) {
        List<Object> run(Connection holder, Connection contender) {
            must(holder, RESET);
            must(holder, "BEGIN; " + held);
            must(contender, "BEGIN ISOLATION LEVEL " + isolation);
            String blocked = "SELECT WHERE pg_backend_pid() = ANY (pg_blocking_pids(%s))"
                    .formatted(must(contender, "SELECT pg_backend_pid()")
                            .rows()
                            .getFirst()
                            .getFirst());
            CompletableFuture<Answer> answer =
                    CompletableFuture.supplyAsync(() -> Answer.of(contender, sql, List.of()));
            while (!answer.isDone() && must(holder, blocked).rows().isEmpty()) {
                LockSupport.parkNanos(Duration.ofMillis(2).toNanos());
            }
            List<Object> seen = new ArrayList<>(List.of(answer.isDone() ? "goes ahead" : "waits"));
            must(holder, ending);
            seen.add(answer.join().comparable(false));
            // An upsert keeps its lock on a row that it has waited for, even if the row's key has moved away.
            boolean keepsLock = held.contains("SET id") && sql.contains("ON CONFLICT");
            for (String strength : keepsLock ? List.of("KEY SHARE") : List.of("UPDATE", "KEY SHARE")) {
                seen.add(must(holder, "SELECT id FROM jobs ORDER BY id FOR " + strength + " SKIP LOCKED")
                        .rows());
            }
            must(contender, "COMMIT");
            seen.add(must(holder, "SELECT * FROM jobs ORDER BY id").rows());
            return seen;
        }

        private static Answer must(Connection connection, String sql) {
            Answer answer = Answer.of(connection, sql, List.of());
            assertThat(answer.message()).as(sql).isEmpty();
            return answer;
        }
    }
}
