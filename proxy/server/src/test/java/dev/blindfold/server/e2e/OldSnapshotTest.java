package dev.blindfold.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.testkit.Machine;
import dev.blindfold.testkit.Stack;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A label rewrites its table, which a snapshot from before would see as empty. */
class OldSnapshotTest {
    private static final Stack STACK = Stack.shared();
    private static final String LABEL = "SECURITY LABEL FOR blindfold ON COLUMN aged.word IS 'store'";

    private static final String SCHEMA = """
            CREATE TABLE aged (id int PRIMARY KEY, word text)
            INSERT INTO aged VALUES (1, 'one')
            CREATE VIEW aged_ids AS SELECT id FROM aged
            CREATE VIEW aged_words AS SELECT word FROM aged
            CREATE VIEW aged_above AS SELECT id FROM aged_ids
            CREATE MATERIALIZED VIEW aged_copy AS SELECT id FROM aged
            CREATE FUNCTION aged_count() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM aged_ids'
            CREATE TABLE aged_child (id int REFERENCES aged)
            CREATE TABLE aged_apart AS SELECT 1 AS id
            CREATE VIEW aged_aside AS SELECT id FROM aged_apart
            """;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "label aged.word store",
                "label aged.word store\nlabel aged.word NULL",
            })
    void whateverLeadsToTheTableIsToldToRetry(String change) throws SQLException {
        try (SchemaScript script = new SchemaScript(STACK);
                Connection old = script.connect(STACK.proxied());
                Statement reading = old.createStatement()) {
            script.run(SCHEMA);
            reading.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1; SAVEPOINT s");
            script.run(change);
            for (String sql : List.of(
                    "SELECT id FROM aged",
                    "SELECT * FROM aged_ids",
                    "SELECT * FROM aged_words",
                    "COPY (SELECT * FROM aged_above) TO STDOUT",
                    "REFRESH MATERIALIZED VIEW aged_copy",
                    "CREATE TABLE aged_made AS SELECT * FROM aged_ids",
                    "SELECT aged_count()",
                    "DO $$ BEGIN PERFORM FROM aged_above; END $$",
                    "INSERT INTO aged_child VALUES (1)")) {
                assertThatThrownBy(() -> reading.execute(sql), sql)
                        .as(sql)
                        .hasFieldOrPropertyWithValue("SQLState", "40001");
                reading.execute("ROLLBACK TO s");
            }
            assertThat(reading.executeQuery("SELECT FROM aged_aside").next()).isTrue();
        }
    }

    @Test
    void soIsARoutineThatIsCalledDuringTheLabel() throws Exception {
        try (SchemaScript script = new SchemaScript(STACK);
                ExecutorService pool = Executors.newSingleThreadExecutor();
                Connection old = script.connect(STACK.proxied());
                Statement reading = old.createStatement();
                Connection admin = script.connect(STACK.proxied());
                Statement labelling = admin.createStatement()) {
            script.run(SCHEMA);
            reading.execute("SELECT aged_count()");
            labelling.execute("BEGIN; " + LABEL);
            reading.execute("BEGIN ISOLATION LEVEL REPEATABLE READ");
            Future<ResultSet> count = pool.submit(() -> reading.executeQuery("SELECT aged_count()"));
            awaitWaiter(script);
            labelling.execute("COMMIT");
            assertThatThrownBy(count::get).cause().hasFieldOrPropertyWithValue("SQLState", "40001");
        }
    }

    @Test
    void aLabelGivesWayToADumpThatWaitsForItsTable() throws Exception {
        try (SchemaScript script = new SchemaScript(STACK);
                ExecutorService pool = Executors.newSingleThreadExecutor();
                Connection dump = script.connect(STACK.behind());
                Statement dumping = dump.createStatement();
                Connection admin = script.connect(STACK.proxied());
                Statement labelling = admin.createStatement()) {
            script.run(SCHEMA);
            labelling.execute("BEGIN; LOCK aged");
            dumping.execute("SET application_name = pg_dump; BEGIN ISOLATION LEVEL REPEATABLE READ");
            Future<Boolean> hasRows =
                    pool.submit(() -> dumping.executeQuery("SELECT FROM aged").next());
            awaitWaiter(script);
            assertThatThrownBy(() -> labelling.execute(LABEL)).hasFieldOrPropertyWithValue("SQLState", "55006");
            assertThat(hasRows.get()).isTrue();
        }
    }

    private static void awaitWaiter(SchemaScript script) {
        String sql = "SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = '%s.aged'::regclass"
                .formatted(script.schema());
        Machine.await("a wait for the table", () -> {
            try {
                return "1".equals(STACK.behind().value(sql));
            } catch (SQLException e) {
                throw new IllegalStateException(e);
            }
        });
    }
}
