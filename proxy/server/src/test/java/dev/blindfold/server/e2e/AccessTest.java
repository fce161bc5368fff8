package dev.blindfold.server.e2e;

import static dev.blindfold.server.e2e.LoginTest.assertState;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Machine;
import dev.blindfold.testkit.ProxyProcess;
import dev.blindfold.testkit.Stack;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Users are managed by the real commands, while the proxy runs. */
class AccessTest {
    private final Stack stack = Stack.shared();
    private final ProxyProcess proxy = stack.proxy();

    @BeforeAll
    static void createTable() {
        Stack.shared()
                .proxied()
                .execute(
                        "CREATE TABLE patients (id int, name text, illness text)",
                        "SECURITY LABEL FOR blindfold ON COLUMN patients.name IS 'equality'",
                        "SECURITY LABEL FOR blindfold ON COLUMN patients.illness IS 'equality'",
                        "INSERT INTO patients VALUES (1, 'Ida', 'gout')");
    }

    @Test
    void aLimitedUserDecryptsOnlyTheColumnsGiven() throws SQLException {
        Database clerk = proxy.addUser("clerk", "pass word", "--columns", "patients.name");
        assertThat(clerk.value("SELECT name FROM patients")).isEqualTo("Ida");
        for (String sql : List.of(
                "SELECT illness FROM patients",
                "SELECT * FROM patients",
                "SELECT name FROM patients WHERE illness = 'gout'",
                "UPDATE patients SET name = illness RETURNING name",
                "DELETE FROM patients RETURNING illness",
                "COPY patients TO STDOUT",
                "CREATE VIEW illnesses AS SELECT illness FROM patients",
                "ALTER TABLE patients RENAME TO others",
                "ALTER TABLE patients RENAME illness TO other",
                "SECURITY LABEL FOR blindfold ON COLUMN patients.illness IS NULL")) {
            assertThatThrownBy(() -> clerk.execute(sql), sql).hasMessageStartingWith("42501");
        }
    }

    @Test
    void aLimitedUserWritesOnlyTheColumnsGiven() throws SQLException {
        stack.proxied()
                .execute(
                        "CREATE TABLE samples (id int UNIQUE, donor text, result text)",
                        "SECURITY LABEL FOR blindfold ON COLUMN samples.donor IS 'store'",
                        "SECURITY LABEL FOR blindfold ON COLUMN samples.result IS 'store'",
                        "CREATE VIEW outcomes AS SELECT id, result AS outcome FROM samples");
        Database porter = proxy.addUser("porter", "pass word", "--columns", "samples.donor");
        porter.execute("INSERT INTO samples (id, donor) VALUES (1, 'Ida')", "UPDATE samples SET donor = 'Una'");
        for (String sql : List.of(
                "INSERT INTO samples VALUES (2, 'Ida', 'clear')",
                "INSERT INTO samples (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET result = 'clear'",
                "WITH done AS (UPDATE samples SET result = NULL) SELECT 1",
                "UPDATE outcomes SET outcome = DEFAULT",
                "MERGE INTO samples USING (VALUES (2)) v (n) ON id = n WHEN NOT MATCHED THEN INSERT VALUES (n, 'a', 'b')",
                "ALTER TABLE samples ALTER result SET DEFAULT 'clear'",
                "ALTER TABLE samples DROP result, ADD result text DEFAULT 'clear'",
                "COPY samples (id, result) FROM STDIN")) {
            assertThatThrownBy(() -> porter.execute(sql), sql)
                    .hasMessageContaining("42501: ERROR: permission denied to write");
        }
        Database analyser = proxy.addUser("analyser", "pass word", "--columns", "", "--write-only", "samples.result");
        analyser.execute("UPDATE samples SET result = 'clear'");
        assertState("42501", () -> analyser.value("SELECT result FROM samples"));
        assertThat(stack.proxied().value("SELECT donor || ' ' || result FROM samples"))
                .isEqualTo("Una clear");
    }

    @Test
    void aForeignKeyNeedsBothEnds() throws SQLException {
        stack.proxied().execute("""
                CREATE TABLE badges (code text UNIQUE);
                CREATE TABLE swipes (code text UNIQUE);
                SECURITY LABEL FOR blindfold ON COLUMN badges.code IS 'equality, key=badge';
                SECURITY LABEL FOR blindfold ON COLUMN swipes.code IS 'equality, key=badge'""");
        Database guard = proxy.addUser("guard", "pass word", "--columns", "swipes.*");
        assertThatThrownBy(() -> guard.execute("ALTER TABLE swipes ADD FOREIGN KEY (code) REFERENCES badges (code)"))
                .hasMessageStartingWith("42501");
        assertThatThrownBy(() -> guard.execute("ALTER TABLE badges ADD FOREIGN KEY (code) REFERENCES swipes (code)"))
                .hasMessageStartingWith("42501");
    }

    @Test
    void limitsTellSchemasApart() throws SQLException {
        for (String schema : List.of("clinic_a", "clinic_b")) {
            stack.proxied().execute("""
                    CREATE SCHEMA %1$s; CREATE TABLE %1$s.bills (payer text);
                    SECURITY LABEL FOR blindfold ON COLUMN %1$s.bills.payer IS 'store';
                    INSERT INTO %1$s.bills VALUES ('%1$s')""".formatted(schema));
        }
        Database biller = proxy.addUser("biller", "pass word", "--columns", "clinic_a.bills.*, bills.*");
        assertThat(biller.value("SELECT payer FROM clinic_a.bills")).isEqualTo("clinic_a");
        assertState("42501", () -> biller.value("SELECT payer FROM clinic_b.bills"));
        assertThatThrownBy(() -> biller.execute("ALTER SCHEMA clinic_b RENAME TO clinic_c"))
                .hasMessageStartingWith("42501");
    }

    @Test
    void changesTakeEffectAtOnce() throws SQLException {
        Database nurse = proxy.addUser("nurse", "first");
        try (Connection open = nurse.connect()) {
            proxy.run("second\n", "user", "passwd", "nurse").orThrow();
            assertState("28P01", nurse::connect);
            assertThat(open.isValid(30)).isTrue();

            proxy.run("", "user", "change", "nurse", "--columns", "").orThrow();
            Machine.await("the session to end", () -> !isValid(open));
        }
        assertState("42501", () -> nurse.as("nurse", "second").value("SELECT name FROM patients"));
        assertThat(proxy.run("", "user", "list").output())
                .containsPattern("nurse +no +\\(upstream's\\) +\\(nothing\\)");

        proxy.run("", "user", "remove", "nurse").orThrow();
        assertState("28P01", () -> nurse.as("nurse", "second").connect());
    }

    @Test
    void aUserMayHaveADatabaseRoleOfItsOwn() throws SQLException {
        stack.behind().execute("CREATE USER reader PASSWORD 'of the role'", "GRANT SELECT ON patients TO reader");
        proxy.run("of the user\nof the role\n", "user", "add", "auditor", "--role", "reader")
                .orThrow();
        Database auditor = stack.proxied().as("auditor", "of the user");
        assertThat(auditor.value("SELECT session_user")).isEqualTo("reader");
        assertThat(auditor.value("SELECT illness FROM patients WHERE name = 'Ida'"))
                .isEqualTo("gout");
        assertState("42501", () -> auditor.value("DELETE FROM patients RETURNING id"));
    }

    private static boolean isValid(Connection connection) {
        try {
            return connection.isValid(30);
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }
}
