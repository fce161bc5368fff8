package dev.blindfold.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Machine;
import dev.blindfold.testkit.Stack;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Large objects from before a database's first label until after its last. */
class LargeObjectLifeTest {
    private static final String CONTENTS =
            "SELECT string_agg(encode(data, 'escape'), '' ORDER BY loid, pageno) FROM pg_largeobject";
    private static final String READ = "SELECT convert_from(lo_get(scan), 'UTF8') FROM visit";

    @Test
    void labelsEncryptExportAndDecryptThem() throws SQLException {
        try (Stack stack = Stack.start()) {
            Database proxied = stack.proxied();
            proxied.execute(
                    "CREATE EXTENSION lo",
                    "CREATE TABLE visit (scan lo, remark text)",
                    "CREATE TRIGGER tidy BEFORE UPDATE OR DELETE ON visit FOR EACH ROW EXECUTE FUNCTION lo_manage(scan)",
                    "INSERT INTO visit SELECT lo_from_bytea(0, 'old scan'), lo_from_bytea(0, repeat('old remark', 900)::bytea)");
            String schema = schemaOf(proxied);

            proxied.execute("SECURITY LABEL FOR blindfold ON COLUMN visit.scan IS 'store'");
            assertThat(stack.behind().value(CONTENTS))
                    .doesNotContain("old scan")
                    .contains("old remark");
            assertThat(orphansIn(stack.behind()))
                    .as("it does not look into text, with or without the proxy")
                    .contains("Would remove 1 large object");
            proxied.execute("SECURITY LABEL FOR blindfold ON COLUMN visit.remark IS 'store'");
            assertThat(stack.behind().value(CONTENTS)).doesNotContain("old remark");
            assertThat(proxied.value(READ)).isEqualTo("old scan");

            Database clerk = stack.proxy().addUser("clerk", "clerk-password", "--columns", "visit.*");
            assertThatThrownBy(() -> clerk.value(READ)).hasMessageContaining("pg_largeobject.data");

            String export = Tools.run("pg_dump", proxied, "");
            assertThat(export).contains("COLUMN public.visit.scan IS 'store'").doesNotContain("bf$");
            try (Stack restored = Stack.start()) {
                Tools.psql(restored.proxied(), export);
                assertThat(restored.proxied().value(READ)).isEqualTo("old scan");
                assertThat(restored.behind().value(CONTENTS)).doesNotContain("old ");
            }

            proxied.execute("SECURITY LABEL FOR blindfold ON COLUMN visit.remark IS NULL");
            proxied.execute("SELECT lo_put(scan, 0, 'new') FROM visit");
            assertThat(stack.behind().value(CONTENTS)).doesNotContain("new").doesNotContain("old ");
            proxied.execute("SECURITY LABEL FOR blindfold ON COLUMN visit.scan IS NULL");
            proxied.execute("SELECT lo_put(scan, 8, '!') FROM visit");
            assertThat(stack.behind().value(CONTENTS)).isEqualTo("new scan!" + "old remark".repeat(900));
            assertThat(schemaOf(proxied)).isEqualTo(schema);
        }
    }

    @Test
    void aLabelFollowsAColumnToAndFromLargeObjects() throws SQLException {
        try (Stack stack = Stack.start()) {
            Database proxied = stack.proxied();
            proxied.execute(
                    "CREATE TABLE visit (scan oid)", "SECURITY LABEL FOR blindfold ON COLUMN visit.scan IS 'store'");
            String toObjects = "ALTER TABLE visit DROP scan; ALTER TABLE visit ADD scan oid";
            for (String migration : List.of(
                    "ALTER TABLE visit ALTER scan TYPE text",
                    "ALTER TABLE visit DROP scan, ADD scan bytea",
                    "ALTER TABLE visit DROP scan; ALTER TABLE visit ADD scan bytea")) {
                proxied.execute(migration.split("; ", -1));
                proxied.execute("INSERT INTO visit VALUES ('a fracture')");
                assertThat(stack.tap().drain().contains("a fracture"))
                        .as(migration)
                        .isFalse();

                proxied.execute(toObjects.split("; ", -1));
                proxied.execute("TRUNCATE visit", "INSERT INTO visit VALUES (lo_from_bytea(0, 'a sprain'))");
                assertThat(proxied.value(READ)).isEqualTo("a sprain");
                assertThat(proxied.value("SELECT objname FROM pg_seclabels")).isEqualTo("visit.scan");
            }
            assertThat(stack.proxy().run("", "catalog", "status").status()).isZero();
        }
    }

    @Test
    void aDatabasesFirstWriterHoldsUpNoOther() throws SQLException {
        try (Stack stack = Stack.start();
                Connection outer = stack.proxied().connect()) {
            stack.proxied()
                    .execute(
                            "CREATE TABLE memo (body text)",
                            "SECURITY LABEL FOR blindfold ON COLUMN memo.body IS 'store'");
            Jdbc.execute(outer, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT lo_from_bytea(1, 'outer')");
            stack.proxied().execute("SET lock_timeout = '5s'", "SELECT lo_from_bytea(2, 'inner')");
            Jdbc.execute(outer, "ROLLBACK");
            assertThat(stack.proxied().value("SELECT encode(lo_get(2), 'escape')"))
                    .isEqualTo("inner");
            assertThat(stack.behind().value(CONTENTS)).doesNotContain("inner");
        }
    }

    private static String orphansIn(Database database) {
        String program = Cluster.binaries().resolve("vacuumlo").toString();
        return Machine.run(new ProcessBuilder(program, "--dry-run", "--verbose", database.uri()), "")
                .orThrow()
                .output();
    }

    private static String schemaOf(Database database) {
        return Tools.run("pg_dump", database, "", "--schema-only").replaceAll("(?m)^\\\\.*", "");
    }
}
