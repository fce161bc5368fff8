package dev.blindfold.server.e2e;

import static dev.blindfold.server.e2e.ManualPage.quotedIn;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Machine;
import dev.blindfold.testkit.ProxyProcess;
import dev.blindfold.testkit.Stack;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Follows docs/backup.md, and the messages that a restore meets, on invented data. */
class BackupTest {
    private static final String LONG = "sore ".repeat(4000);
    private static final String SHORTER = "well ".repeat(400);

    private static final String SCHEMA = """
            CREATE TABLE staff (gone int, name text UNIQUE, salary int DEFAULT 7 CHECK (salary > 0), later text);
            ALTER TABLE staff DROP gone;
            CREATE VIEW pay AS SELECT name, salary FROM staff;
            SECURITY LABEL FOR blindfold ON COLUMN staff.name IS 'equality, search';
            SECURITY LABEL FOR blindfold ON COLUMN staff.salary IS 'order, sum';
            CREATE SCHEMA archive;
            CREATE TABLE archive.staff (name text);
            INSERT INTO staff VALUES ('Ida Quill', 100), ('Otto Reed', 250);

            CREATE TABLE visit (id int PRIMARY KEY, body text, scan oid, site text DEFAULT 'joint');
            SECURITY LABEL FOR blindfold ON COLUMN visit.site IS 'lookup, range';
            SECURITY LABEL FOR blindfold ON COLUMN visit.body IS 'splice';
            SECURITY LABEL FOR blindfold ON COLUMN visit.scan IS 'store';
            INSERT INTO visit VALUES (1, '%s', lo_from_bytea(0, 'left knee'));
            INSERT INTO visit VALUES (2, '%s', lo_from_bytea(0, 'right knee'));

            CREATE TABLE p (id int, s text COLLATE "C" DEFAULT 'none' NOT NULL CHECK (s <> ''), m numeric(6,2));
            CREATE TABLE c (own text, m numeric(6,2), id int, s text COLLATE "C" DEFAULT 'none' NOT NULL CONSTRAINT p_s_check CHECK (s <> ''));
            SECURITY LABEL FOR blindfold ON COLUMN p.s IS 'order, like';
            SECURITY LABEL FOR blindfold ON COLUMN p.m IS 'sum';
            ALTER TABLE c INHERIT p;
            SECURITY LABEL FOR blindfold ON COLUMN c.own IS 'store';
            INSERT INTO p VALUES (1, 'Quill', 1);
            INSERT INTO c VALUES ('Marsh', 2, 2, 'Reed');
            ALTER TABLE p ADD CHECK (m > 0) NOT VALID;
            """.formatted(LONG, SHORTER);

    private final Database behind = Cluster.shared().newDatabase();
    private final ProxyProcess proxy = ProxyProcess.init(behind).withEnvironment("BLINDFOLD_SWEEP_SECONDS", "1");
    private final Database client = proxy.database();

    @AfterEach
    void stop() {
        proxy.close();
    }

    @Test
    void everyProcedureWorks(@TempDir Path folder) throws SQLException {
        proxy.serve();
        Tools.psql(client, SCHEMA);
        ManualPage page = new ManualPage("backup.md", folder, proxy, behind).set("PROXY", client.uri());

        page.follow("Backing up");
        assertThat(page.shell("pg_restore --file=- shop.dump").orThrow().output())
                .doesNotContain("Quill", "sore ");

        oneTable(page);
        theCatalog(page);
        aTableWithOtherKeys(page);
        anExport(page);
        everything(page);
        assertThat(page.notFollowed()).isEmpty();
    }

    private void oneTable(ManualPage page) throws SQLException {
        client.execute("SELECT lo_unlink(scan) FROM visit WHERE id = 1", "DELETE FROM visit WHERE id = 1");
        String swept = "SELECT FROM blindfold.splice_page HAVING count(*) = 1";
        Machine.await("the sweep", () -> Tools.psql(behind, swept).contains("1 row"));

        Machine.Outcome bare = page.shell("pg_restore --dbname=\"$PGDATABASE\" --data-only --table=visit shop.dump");
        assertThat(bare.status()).isOne();
        assertThat(bare.output()).contains("pages of a splice value", "-t splice_page");

        // As after point-in-time recovery, the dump has tags that the database never issued.
        behind.execute("SET blindfold_ledger.purging = on", "TRUNCATE blindfold.ledger");
        Machine.Outcome newer = page.shell("""
                pg_restore --data-only --table=splice_page --table=visit --file=- shop.dump |
                psql --single-transaction --set=ON_ERROR_STOP=1 --command='TRUNCATE visit' --file=-""");
        assertThat(newer.output()).contains("not in blindfold.ledger", "-t ledger");
        client.execute("INSERT INTO visit (id) VALUES (3)");

        page.follow("Restoring one table");
        page.follow("A second database");
        page.follow("Large objects");
        assertVisitsAreWhole(client);
    }

    private void theCatalog(ManualPage page) throws SQLException {
        behind.execute("DELETE FROM blindfold.keys WHERE id = 1");
        assertThat(page.shell("blindfold catalog status").output()).contains("\"Restoring the catalog\"");
        page.follow("Restoring the catalog");
        assertThat(client.value("SELECT salary FROM staff WHERE name = 'Ida Quill'"))
                .isEqualTo("100");
    }

    private void aTableWithOtherKeys(ManualPage page) throws SQLException {
        client.execute("TRUNCATE visit", "SECURITY LABEL FOR blindfold ON COLUMN visit.body IS 'store'");
        Database copy = Cluster.shared().database(behind.name() + "_old");
        try (ProxyProcess old = ProxyProcess.blank(copy)) {
            page.set("OLD_DATABASE", copy.uri()).follow("A table with other keys");
            page.set("SERVED", old.home().toString())
                    .shell("mv old-home \"$SERVED\"")
                    .orThrow();
            page.set("OLD_PROXY", old.serve().database().uri()).follow("A table with other keys");
        }
        assertVisitsAreWhole(client);
    }

    private void anExport(ManualPage page) throws SQLException {
        try (Stack fresh = Stack.start()) {
            page.set("NEW_PROXY", fresh.proxied().uri()).follow("Exporting plaintext");
            assertThat(fresh.tap().drain().contains("Reed")).isFalse();
            assertThat(Tools.rows(fresh.proxied(), "SELECT * FROM p ORDER BY id"))
                    .containsExactly("1|Quill|1.00", "2|Reed|2.00");
            assertThat(Tools.rows(fresh.proxied(), "SELECT own FROM c")).containsExactly("Marsh");
            assertVisitsAreWhole(fresh.proxied());
        }
    }

    private void everything(ManualPage page) throws SQLException {
        client.execute("SECURITY LABEL FOR blindfold ON COLUMN staff.later IS 'store'");
        proxy.stop();
        page.shell("blindfold key rotate --master; mv \"$BLINDFOLD_HOME\" newer; dropdb --force \"$PGDATABASE\"")
                .orThrow();
        page.follow("Restoring everything");

        // The newer home serves it too, after the steps that the messages name.
        page.shell("rm -r \"$BLINDFOLD_HOME\"; mv newer \"$BLINDFOLD_HOME\"").orThrow();
        String wrongKey = page.shell("blindfold catalog status").output();
        page.shell("cd \"$BLINDFOLD_HOME\"; " + quotedIn(wrongKey, "cp ")).orThrow();
        assertThatThrownBy(proxy::serve).hasMessageContaining("rolled back");
        assertThat(page.shell(quotedIn(proxy.log(), "blindfold catalog accept"))
                        .orThrow()
                        .output())
                .contains("public.staff.later was encrypted");

        proxy.serve();
        client.execute("INSERT INTO staff (name) VALUES ('Una Marsh')");
        assertThat(Tools.rows(client, "SELECT sum(salary), min(salary) FROM pay"))
                .containsExactly("357|7");
        assertThat(client.value("SELECT salary FROM staff WHERE blindfold.has_words(name, 'quill')"))
                .isEqualTo("100");
        assertThat(Tools.rows(client, "SELECT * FROM archive.staff")).isEmpty();
        assertVisitsAreWhole(client);
    }

    private static void assertVisitsAreWhole(Database database) throws SQLException {
        assertThat(Tools.rows(database, "SELECT body FROM visit ORDER BY id")).isEqualTo(List.of(LONG, SHORTER));
        assertThat(Tools.rows(database, "SELECT convert_from(lo_get(scan), 'UTF8') FROM visit ORDER BY id"))
                .containsExactly("left knee", "right knee");
        assertThat(database.value("SELECT count(*) FROM visit WHERE site = 'joint' AND site > 'a'"))
                .isEqualTo("2");
    }
}
