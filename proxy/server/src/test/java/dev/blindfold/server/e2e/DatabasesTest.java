package dev.blindfold.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Stack;
import java.io.IOException;
import java.nio.file.Files;
import java.sql.Connection;
import java.sql.SQLException;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Every database of a server, through one proxy. */
class DatabasesTest {
    private static final String[] FILL = {
        "CREATE TABLE person (id int, mail text UNIQUE)", "INSERT INTO person VALUES (1, 'Hush@a')"
    };
    private static final String FIND = "SELECT upper(mail) FROM person WHERE mail = 'Hush@a'";
    private static final String HAS_CATALOG = "SELECT to_regnamespace('blindfold') IS NOT NULL";

    private static Cluster cluster;
    private static Stack stack;

    @BeforeAll
    static void start() throws IOException {
        cluster = Cluster.start();
        stack = Stack.start(cluster);
        Files.writeString(stack.proxy().home().resolve("policy"), "person.mail = equality\n");
        stack.proxy().restart();
    }

    @AfterEach
    void nothingLeaked() {
        assertThat(stack.tap().drain().contains("Hush")).isFalse();
    }

    @AfterAll
    static void stop() {
        stack.close();
        cluster.close();
    }

    @Test
    void eachHasItsOwnKeysAndCanBeDroppedAndMadeAgain() throws SQLException {
        String cell = "SELECT mail FROM person";
        server("CREATE DATABASE \"Run/1 é\"");
        Database run = proxied("Run/1 é");
        run.execute(FILL);
        assertThat(run.value(FIND)).isEqualTo("HUSH@A");
        String first = cluster.database(run.name()).value(cell);

        try (Connection held = run.connect()) {
            server("DROP DATABASE \"Run/1 é\" WITH (FORCE)");
            assertThat(held.isValid(0)).isFalse();
        }
        assertState("3D000", run::connect);
        server("DROP DATABASE IF EXISTS \"Run/1 é\"", "CREATE DATABASE \"Run/1 é\"");
        run.execute(FILL);
        assertThat(cluster.database(run.name()).value(cell)).startsWith("\\x").isNotEqualTo(first);
        // The proxy's own connections do not stand in the way of a direct drop either.
        cluster.database("postgres").execute("DROP DATABASE \"Run/1 é\"", "CREATE DATABASE \"Run/1 é\"");
        assertState("XX001", run::connect);
        server("DROP DATABASE \"Run/1 é\"");
        assertThat(cluster.database("postgres").value(HAS_CATALOG)).isEqualTo("f");
    }

    @Test
    void theMainDatabaseServesAsATemplateAndCanBeReplaced() throws SQLException {
        Database main = stack.proxied();
        main.execute(FILL);
        // The ledger has connections of its own.
        main.execute(
                "CREATE TABLE card (number text)",
                "SECURITY LABEL FOR blindfold ON COLUMN card.number IS 'lookup'",
                "INSERT INTO card VALUES ('Hush')");
        main.execute("CREATE DATABASE copy_1 TEMPLATE " + main.name());
        server("CREATE DATABASE copy_2 TEMPLATE = '" + main.name() + "'", "DROP DATABASE " + main.name());
        assertThat(proxied("copy_1").value(FIND)).isEqualTo("HUSH@A");

        server("CREATE DATABASE " + main.name());
        main.execute(FILL);
        assertThat(main.value(FIND)).isEqualTo("HUSH@A");

        // A copy is guarded from its birth, and not only from its first login.
        cluster.database("copy_2").execute("DROP SCHEMA blindfold CASCADE");
        assertState("XX001", proxied("copy_2")::connect);
        server("DROP DATABASE copy_1", "DROP DATABASE copy_2");
    }

    @Test
    void followsRenamesAndTellsOneCatalogFromAnother() throws SQLException {
        server("CREATE DATABASE blue");
        proxied("blue").execute(FILL);
        server("CREATE DATABASE green TEMPLATE blue");
        proxied("green").execute("UPDATE person SET id = 2");
        server("BEGIN", "ALTER DATABASE blue RENAME TO gone", "ROLLBACK");
        server(
                "BEGIN",
                "ALTER DATABASE blue RENAME TO spare",
                "ALTER DATABASE green RENAME TO blue",
                "ALTER DATABASE spare RENAME TO green",
                "COMMIT");
        assertThat(proxied("blue").value("SELECT id || mail FROM person")).isEqualTo("2Hush@a");
        assertThat(proxied("green").value("SELECT id || mail FROM person")).isEqualTo("1Hush@a");

        // The later catalog of another database, in which the column is no longer encrypted.
        proxied("blue").execute("DROP TABLE person", FILL[0], "DROP TABLE person");
        cluster.database("postgres").execute("DROP DATABASE green", "ALTER DATABASE blue RENAME TO green");
        assertThatThrownBy(proxied("green")::connect).hasMessageContaining("that of another database");
        server("DROP DATABASE green");
    }

    @Test
    void commandsTakeADatabaseAndTheMasterKeyMovesInAll() throws SQLException, IOException {
        cluster.database("postgres").execute("CREATE DATABASE older LOCALE 'C' TEMPLATE template0");
        cluster.database("older").execute(FILL);
        // Its application may be one that connects directly, so it is not rewritten unasked.
        assertState("0A000", () -> proxied("older").value(FIND));
        assertThat(command("policy", "apply", "--database", "older")).contains("encrypted public.person.mail");
        assertThat(proxied("older").value(FIND)).isEqualTo("HUSH@A");

        cluster.database("postgres").execute("CREATE DATABASE unvisited TEMPLATE older");
        // As a restored backup, which a copy of the home may be serving.
        server("CREATE DATABASE staging TEMPLATE " + stack.behind().name());
        Files.delete(stack.proxy().home().resolve("catalog.staging.anchor"));
        String mac = cluster.database("staging").value("SELECT mac FROM blindfold.state");
        command("key", "rotate", "--master");
        assertThat(cluster.database("staging").value("SELECT mac FROM blindfold.state"))
                .isEqualTo(mac);
        assertThat(proxied("older").value(FIND)).isEqualTo("HUSH@A");
        assertThat(proxied("unvisited").value(FIND)).isEqualTo("HUSH@A");
        assertThat(cluster.database("template1").value(HAS_CATALOG)).isEqualTo("f");

        Database limited = stack.proxy().addUser("limited", "a password", "--columns", "");
        try (Connection connection = limited.connect()) {
            assertState("42501", () -> Jdbc.execute(connection, "DROP DATABASE older"));
        }
        server("DROP DATABASE older", "DROP DATABASE unvisited", "DROP DATABASE staging");
    }

    @Test
    void aTemplateGetsACatalogOnlyWhenAStatementNeedsOne() throws SQLException {
        server("CREATE DATABASE model IS_TEMPLATE true");
        try (Connection model = proxied("model").connect()) {
            Jdbc.execute(model, "SELECT pg_catalog.set_config('search_path', 'public', false)");
            Jdbc.execute(model, "SET work_mem = '5MB'; CREATE ROLE passer_by; DROP ROLE passer_by");
            assertThat(Jdbc.rows(model, "SELECT datname FROM pg_database WHERE datname = current_database()"))
                    .contains("model");
            assertThat(cluster.database("model").value(HAS_CATALOG)).isEqualTo("f");
            model.setAutoCommit(false);
            for (String sql : FILL) {
                Jdbc.execute(model, sql);
            }
            model.commit();
        }
        server("CREATE DATABASE cast_1 TEMPLATE model");
        assertThat(proxied("cast_1").value(FIND)).isEqualTo("HUSH@A");
        server("ALTER DATABASE model IS_TEMPLATE false", "DROP DATABASE model", "DROP DATABASE cast_1");
        assertState("55000", proxied("template0")::connect);
    }

    private static Database proxied(String name) {
        return stack.proxied().named(name);
    }

    private static void server(String... statements) {
        proxied("postgres").execute(statements);
    }

    private static String command(String... arguments) {
        return stack.proxy().run("", arguments).orThrow().output();
    }

    private static void assertState(String state, ThrowingCallable action) {
        assertThatThrownBy(action)
                .isInstanceOfSatisfying(
                        SQLException.class,
                        error -> assertThat(error.getSQLState())
                                .as(error.getMessage())
                                .isEqualTo(state));
    }
}
