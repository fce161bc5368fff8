package dev.blindfold.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.testkit.Machine;
import dev.blindfold.testkit.Stack;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A name that the session has just used comes to mean something else, unseen by the proxy. */
class StaleNamesTest {
    private static final String SECRET = "Hush";

    private final Stack stack = Stack.shared();
    private final Connection client = stack.proxied().connect("prepareThreshold=1");

    StaleNamesTest() throws SQLException {}

    @BeforeEach
    void makeTwins() throws SQLException {
        run("""
                CREATE SCHEMA stale_open; CREATE SCHEMA stale_sealed;
                CREATE TABLE stale_open.guests (name text); CREATE TABLE stale_sealed.guests (name text);
                SECURITY LABEL FOR blindfold ON COLUMN stale_sealed.guests.name IS 'equality';
                CREATE FUNCTION stale_open.enter(path text) RETURNS text STABLE RETURN set_config('search_path', path, false);
                CREATE OPERATOR stale_open.! (RIGHTARG = text, FUNCTION = stale_open.enter);
                SET search_path = stale_open, stale_sealed""");
        stack.tap().drain();
    }

    @AfterEach
    void nothingLeaked() throws SQLException {
        try (client) {
            assertThat(stack.tap().drain().contains(SECRET)).isFalse();
            run("DROP SCHEMA stale_open, stale_sealed CASCADE");
        }
    }

    @Test
    void codeSetsTheSearchPath() throws SQLException {
        try (PreparedStatement insert = client.prepareStatement("INSERT INTO guests VALUES (?)")) {
            send(insert, "first");
            run("SELECT stale_open.enter('stale_sealed')");
            send(insert, SECRET);
            run("SELECT OPERATOR(stale_open.!) 'stale_open'");
            send(insert, "second");
        }
        run("INSERT INTO guests VALUES ('third'); SELECT OPERATOR(stale_open.!) 'stale_sealed';"
                + " INSERT INTO guests VALUES ('Hush too')");

        assertThat(names("stale_open")).isEqualTo("first,second,third");
        assertThat(names("stale_sealed")).isEqualTo("Hush,Hush too");
    }

    @Test
    void aStableRoutineTakesATableOffThePath() throws SQLException {
        run("CREATE TABLE stale_only (name text); SECURITY LABEL FOR blindfold ON COLUMN stale_only.name IS 'store'");
        run("TABLE stale_only");
        run("SELECT enter('stale_sealed')");
        assertThatThrownBy(() -> run("TABLE stale_only")).hasMessageContaining("does not exist");
    }

    @Test
    void aNamesakeIsDroppedDirectlyWhileAStatementWaits() throws Exception {
        try (PreparedStatement insert = client.prepareStatement("INSERT INTO guests VALUES (?)");
                Connection direct = stack.behind().connect();
                Statement ddl = direct.createStatement()) {
            send(insert, "first");
            direct.setAutoCommit(false);
            ddl.execute("DROP TABLE stale_open.guests");
            FutureTask<Boolean> waiting = new FutureTask<>(() -> send(insert, SECRET));
            Thread.startVirtualThread(waiting);
            Machine.await("the statement to wait", () -> isWaiting(waiting));
            direct.commit();
            waiting.get();
        }
        assertThat(names("stale_sealed")).isEqualTo(SECRET);
    }

    @Test
    void whatAViewOrARoutineReachesIsReplacedDirectly() throws SQLException {
        run("""
                CREATE VIEW lower_view AS SELECT 'x' AS name; CREATE VIEW upper_view AS TABLE lower_view;
                CREATE FUNCTION inner_step(name text) RETURNS int STABLE LANGUAGE plpgsql AS 'BEGIN RETURN 0; END';
                CREATE FUNCTION outer_step(name text) RETURNS int STABLE LANGUAGE sql AS 'SELECT inner_step(name)'""");
        try (PreparedStatement read = client.prepareStatement("SELECT FROM upper_view WHERE name = ?");
                PreparedStatement call = client.prepareStatement("SELECT outer_step(?)");
                Connection direct = stack.behind().connect();
                Statement ddl = direct.createStatement()) {
            send(read, "first");
            ddl.execute("CREATE OR REPLACE VIEW stale_open.lower_view AS SELECT name::text FROM stale_sealed.guests");
            assertThatThrownBy(() -> send(read, SECRET)).hasMessageContaining("not made through the proxy");

            send(call, "first");
            ddl.execute("""
                    CREATE OR REPLACE FUNCTION stale_open.inner_step(name text) RETURNS int STABLE LANGUAGE plpgsql
                    AS 'BEGIN RETURN count(*) FROM stale_sealed.guests g WHERE g.name::text = $1; END'""");
            assertThatThrownBy(() -> send(call, SECRET)).hasMessageContaining("uses encrypted column");
        }
    }

    private boolean isWaiting(Future<?> statement) {
        try {
            return statement.isDone() || "t".equals(stack.behind().value("SELECT bool_or(NOT granted) FROM pg_locks"));
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    private static boolean send(PreparedStatement statement, String value) throws SQLException {
        statement.setString(1, value);
        return statement.execute();
    }

    private String names(String schema) throws SQLException {
        return String.valueOf(
                stack.proxied().value("SELECT string_agg(name, ',' ORDER BY name) FROM " + schema + ".guests"));
    }

    private void run(String sql) throws SQLException {
        try (Statement statement = client.createStatement()) {
            statement.execute(sql);
        }
    }
}
