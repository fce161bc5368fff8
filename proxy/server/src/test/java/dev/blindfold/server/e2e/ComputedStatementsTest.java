package dev.blindfold.server.e2e;

import static dev.blindfold.server.e2e.Jdbc.execute;
import static dev.blindfold.server.e2e.Jdbc.outcome;
import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Stack;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.sql.Types;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A statement that the proxy runs in steps still follows the session: its settings, timeouts, portals and savepoints. */
class ComputedStatementsTest {
    private Twins db;

    @BeforeEach
    void create() throws SQLException {
        db = new Twins(Stack.shared());
        db.table(
                "visits",
                "id integer PRIMARY KEY, n integer, day date, at timestamptz, stay interval day, pause interval hour",
                "n store",
                "day order",
                "pause store");
        db.both("INSERT INTO visits SELECT id, 0, '2020-01-01', '2020-01-01 06:00' FROM generate_series(1, 6) id");
    }

    @AfterEach
    void drop() throws SQLException {
        db.closeAndDrop();
    }

    @Test
    void literalsAreReadAtEachUse() throws SQLException {
        for (int id = 1; id <= 3; id++) {
            db.both("UPDATE visits SET n = n + 1, at = 'now' WHERE id = " + id + " OR at = 'epoch'");
            db.both("UPDATE visits SET n = n + 1, at = 'now' WHERE id = 6");
            assertThat(db.query("SELECT max(at) = min(at) FILTER (WHERE id = 6) FROM visits"))
                    .isEqualTo("t|");
        }
        for (String zone : List.of("UTC", "Asia/Tokyo")) {
            db.both("SET TimeZone = '" + zone + "'");
            db.both("UPDATE visits SET n = n + 1, at = '2024-01-01 00:00'");
            db.query("SELECT extract(epoch FROM min(at)) FROM visits");
        }
    }

    @Test
    void anIntervalsFieldsSayWhatABareNumberMeans() throws SQLException {
        for (int id = 7; id <= 9; id++) {
            db.both("INSERT INTO visits (id, stay, pause) VALUES (%d, '%<d', '%<d')".formatted(id));
        }
        assertThat(db.query("SELECT stay, pause FROM visits WHERE id > 6 ORDER BY id"))
                .contains("9 days|09:00:00");
    }

    @Test
    void aParameterWhoseUsesDisagreeGetsTheFirstOnesTypeOrIsRefused() throws SQLException {
        db.both("PREPARE dated AS SELECT count(*) FROM visits WHERE day <= $1 AND at >= $1");
        assertThat(db.query("EXECUTE dated ('2020-01-01 12:00')")).isEqualTo("6|");
        for (String sql : List.of(
                "DELETE FROM visits WHERE at >= $1 AND day <= $1", "UPDATE visits SET day = $1 WHERE at < $1")) {
            assertThat(state(db.proxied(), "PREPARE timed AS " + sql)).as(sql).startsWith("0A000");
        }
    }

    @Test
    void aNullOfTheWrongTypeIsAnError() {
        assertThat(db.sameOutcome("a null", connection -> {
                    try (PreparedStatement update = connection.prepareStatement("UPDATE visits SET n = ?")) {
                        update.setNull(1, Types.VARCHAR);
                        return "updated " + update.executeUpdate();
                    } catch (SQLException e) {
                        return e.getSQLState();
                    }
                }))
                .isEqualTo("42804");
    }

    @Test
    void aSearchPathSetThroughTheCatalogIsSeen() throws SQLException {
        db.both("CREATE TEMPORARY TABLE visits (n integer)");
        db.both("SET search_path = pg_temp");
        db.query("SELECT count(*) FROM visits");
        db.both("UPDATE pg_settings SET setting = '" + db.schema() + ", pg_temp' WHERE name = 'search_path'");
        assertThat(db.query("SELECT count(*) FROM visits WHERE n = 0")).isEqualTo("6|");
    }

    @Test
    void aTimeoutCoversAllStepsOfAStatement() throws SQLException {
        db.both(
                "CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(0.25); RETURN NEW; END'");
        db.both("CREATE TRIGGER slow BEFORE UPDATE ON visits FOR EACH ROW EXECUTE FUNCTION slow()");
        db.both("SET statement_timeout = '1s'");
        String rows = IntStream.rangeClosed(1, 6).mapToObj(id -> "(" + id + ")").collect(Collectors.joining(", "));
        assertThat(state(
                        db.proxied(),
                        "INSERT INTO visits AS v (id) VALUES " + rows + " ON CONFLICT (id) DO UPDATE SET n = v.n + 1"))
                .startsWith("57014");
        db.both("RESET statement_timeout");
        assertThat(db.query("SELECT sum(n) FROM visits")).isEqualTo("0|");
    }

    @Test
    void aCancelStopsTheEncryptionOfManyRows() throws SQLException {
        db.table("tallies", "n integer", "n sum");
        try (Statement insert = db.proxied().createStatement()) {
            insert.setQueryTimeout(1);
            assertThat(
                            outcome(
                                    db.proxied(),
                                    _ -> "inserted "
                                            + insert.executeUpdate(
                                                    "INSERT INTO tallies SELECT a.id FROM visits a, generate_series(1, 40000)")))
                    .startsWith("57014");
        }
        assertThat(db.query("SELECT count(*) FROM tallies")).isEqualTo("0|");
    }

    @Test
    void aPortalGoesWithItsSavepointAndStopsInAFailedTransaction() {
        assertThat(db.sameOutcome("portals", connection -> {
                    connection.setAutoCommit(false);
                    try (Statement older = connection.createStatement();
                            Statement newer = connection.createStatement()) {
                        older.setFetchSize(1);
                        newer.setFetchSize(1);
                        ResultSet read = older.executeQuery("SELECT id FROM visits WHERE n = 0");
                        Savepoint savepoint = connection.setSavepoint();
                        ResultSet written = newer.executeQuery("UPDATE visits SET n = n + 1 RETURNING n");
                        connection.rollback(savepoint);
                        return List.of(twoMore(read), twoMore(written), twoMore(read))
                                .toString();
                    } finally {
                        connection.rollback();
                    }
                }))
                .isEqualTo("[true, 34000, 25P02]");
    }

    @Test
    void skipLockedDoesNotLockRowsPastTheClientsLimit() throws SQLException {
        db.proxied().setAutoCommit(false);
        try (Statement take = db.proxied().createStatement()) {
            take.setMaxRows(1);
            assertThat(outcome(
                            db.proxied(),
                            _ -> "took " + take.execute("SELECT id FROM visits WHERE n = 0 FOR UPDATE SKIP LOCKED")))
                    .startsWith("0A000");
        } finally {
            db.proxied().rollback();
        }
    }

    private static String twoMore(ResultSet rows) {
        try {
            rows.next();
            return Boolean.toString(rows.next());
        } catch (SQLException e) {
            return e.getSQLState();
        }
    }

    private static String state(Connection connection, String sql) {
        return outcome(connection, _ -> {
            execute(connection, sql);
            return "";
        });
    }
}
