package dev.blindfold.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.ProxyProcess;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** No superuser and no extension. */
class ManagedServiceTest {
    @Test
    void everyLabelWorksButThoseThatNeedTheExtension() throws SQLException {
        Cluster.shared()
                .database("postgres")
                .execute("CREATE ROLE tenant LOGIN PASSWORD 'tenant'", "CREATE DATABASE managed OWNER tenant");
        Database behind = Cluster.shared().database("managed").as("tenant", "tenant");
        try (ProxyProcess proxy = ProxyProcess.start(behind)) {
            Database database = proxy.database();
            Tools.psql(database, """
                    CREATE TABLE staff (name text, salary int, notes text, spare int, file bytea);
                    INSERT INTO staff VALUES ('Ida Quill', 100, 'left-handed'), ('Otto Reed', 250, NULL);
                    SECURITY LABEL FOR blindfold ON COLUMN staff.name IS 'equality, search, like, nocase';
                    SECURITY LABEL FOR blindfold ON COLUMN staff.salary IS 'order';
                    SECURITY LABEL FOR blindfold ON COLUMN staff.notes IS 'lookup, range';
                    """);
            assertThat(Tools.rows(behind, "SELECT extname FROM pg_extension")).containsExactly("plpgsql");
            assertThat(Tools.rows(database, "SELECT max(salary) FROM staff")).containsExactly("250");
            for (String test : List.of(
                    "name = 'Ida Quill'",
                    "notes = 'left-handed'",
                    "notes > 'k'",
                    "blindfold.has_words(name, 'QUILL')",
                    "name LIKE '%uil%'",
                    "lower(name) = 'ida quill'")) {
                assertThat(Tools.rows(database, "SELECT notes FROM staff WHERE " + test))
                        .as(test)
                        .containsExactly("left-handed");
            }
            assertThat(Tools.run("pg_dump", database, "")).contains("salary integer", "Ida Quill", "SECURITY LABEL");
            for (String label : List.of("spare IS 'sum'", "spare IS 'product'", "file IS 'splice'")) {
                assertThatThrownBy(() -> database.execute("SECURITY LABEL FOR blindfold ON COLUMN staff." + label))
                        .hasMessageStartingWith("0A000")
                        .hasMessageContaining("extension");
            }
        }
    }
}
