package dev.blindfold.server.e2e;

import static dev.blindfold.server.e2e.ManualPage.quotedIn;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.ProxyProcess;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Follows docs/keys.md, and the messages about a home that has lost a file, on invented data. */
class KeyProceduresTest {
    private static final String PAGE = "rain ".repeat(2000);

    private static final String SCHEMA = """
            CREATE TABLE diary (page text CHECK (page <> ''));
            SECURITY LABEL FOR blindfold ON COLUMN diary.page IS 'splice';
            INSERT INTO diary VALUES ('%s');
            CREATE TABLE staff (name text PRIMARY KEY, salary int);
            CREATE TABLE "Shift Log" (who text REFERENCES staff, day int) PARTITION BY LIST (day);
            CREATE TABLE shifts PARTITION OF "Shift Log" DEFAULT;
            SECURITY LABEL FOR blindfold ON COLUMN staff.name IS 'equality';
            SECURITY LABEL FOR blindfold ON COLUMN staff.salary IS 'order';
            INSERT INTO staff VALUES ('Ida', 40), ('Max', 9);
            INSERT INTO "Shift Log" VALUES ('Ida');
            SELECT lo_from_bytea(7001, 'near');
            SELECT lo_put(7001, 3000000, 'far');
            """.formatted(PAGE);

    /** The key ids that the stored name, salary and object carry. */
    private static final String HEADERS = """
            SELECT substr(name, 2, 4), substr(salary, 2, 4), lo_get(7001, 16, 4) FROM staff LIMIT 1""";

    private final Database owner = Cluster.shared().newDatabase();
    private final Database behind = roleOfItsOwn(owner);
    private final ProxyProcess proxy = ProxyProcess.start(behind);
    private Database client = proxy.database();

    @AfterEach
    void stop() {
        proxy.close();
    }

    @Test
    void everyProcedureWorks(@TempDir Path folder) throws SQLException {
        Tools.psql(client, SCHEMA);
        ManualPage page = new ManualPage("keys.md", folder, proxy, behind);
        page.shell("pg_dump --format=custom --file=shop.dump").orThrow();
        client.execute("DROP TABLE diary");

        page.follow("Rotating the master key");
        aRetiredKey(page);
        aDataKey(page);
        theHome(page);
        assertThat(page.notFollowed()).isEmpty();
    }

    private void aRetiredKey(ManualPage page) throws SQLException {
        page.follow("Restoring a dropped table");
        assertThat(client.value("TABLE diary")).isEqualTo(PAGE);
        assertThatThrownBy(() -> client.value("INSERT INTO diary VALUES ('') RETURNING 1"))
                .hasMessageContaining("check");
        assertThat(page.shell("blindfold key purge key-1").output()).contains("is in use");

        client.execute("DROP TABLE diary");
        page.follow("Destroying a retired key");
        assertThat(owner.value("SELECT count(*) FROM blindfold.keys WHERE id = 1"))
                .isEqualTo("0");
    }

    private void aDataKey(ManualPage page) throws SQLException {
        List<String> before = headers();
        owner.execute("CREATE TABLE saved AS SELECT lo_get(7001, 0, 4096) AS object");
        page.follow("A data key has leaked");
        assertThat(headers()).first().isEqualTo(before.getFirst());
        assertThat(headers()).doesNotContainAnyElementsOf(before.subList(1, 3));
        assertValuesAreWhole();

        // An object from a backup puts its key in use again.
        owner.execute("SELECT lo_from_bytea(7002, object) FROM saved");
        assertThat(client.value("SELECT convert_from(lo_get(7002, 0, 4), 'UTF8')"))
                .isEqualTo("near");
        String former = "key-" + Integer.parseInt(before.getLast().substring(2), 16);
        assertThat(page.shell("blindfold key purge " + former).output()).contains("is in use", "--large-objects");
        owner.execute("SELECT lo_unlink(7002)");
    }

    private void theHome(ManualPage page) throws SQLException {
        proxy.stop();
        List<String> before = headers();
        try (ProxyProcess thief = proxy.twin();
                Connection stolen = behind.connect()) {
            Database changed = behind.as(behind.user(), "a-new-one");
            page.follow("The home has leaked", changed.password(), changed.password());
            page.set("BLINDFOLD_UPSTREAM", changed.uri()).follow("The home has leaked");
            page.follow("The home has leaked", "another");
            assertThat(page.follow("The home has leaked"))
                    .contains("retired\n  served staff.salary (order)", "retired\n  served the large objects");
            page.follow("The master key has leaked");

            assertThat(stolen.isValid(0)).isFalse();
            assertThatThrownBy(behind::connect).hasMessageContaining("password authentication failed");
            assertThat(headers()).doesNotContainAnyElementsOf(before);

            // Even with the new password, the old key opens nothing.
            page.set("THIEF", thief.home().toString());
            String bare = page.shell("rm \"$THIEF\"/settings.properties; blindfold key list --home \"$THIEF\"")
                    .output();
            String init = quotedIn(bare, "blindfold init").replace("URI", changed.uri());
            assertThat(page.shell("export BLINDFOLD_HOME=\"$THIEF\"; " + init + "; blindfold key list")
                            .output())
                    .contains("Kept the master key", "wrong master key");
        }
        page.shell("echo 'format = 1' > \"$BLINDFOLD_HOME/catalog.anchor\"").orThrow();
        assertThatThrownBy(proxy::serve).hasMessageContainingAll("catalog.anchor", "delete it");
        page.shell("rm \"$BLINDFOLD_HOME/catalog.anchor\"").orThrow();
        client = proxy.serve().database().as(Cluster.USER, "another");
        assertValuesAreWhole();
    }

    private List<String> headers() throws SQLException {
        return List.of(Tools.rows(owner, HEADERS).getFirst().split("\\|", -1));
    }

    private void assertValuesAreWhole() throws SQLException {
        assertThat(client.value("SELECT salary FROM staff JOIN \"Shift Log\" ON who = name WHERE salary > 10"))
                .isEqualTo("40");
        assertThat(Tools.rows(client, "SELECT lo_get(7001, 0, 5), lo_get(7001, 2999999, 9)"))
                .containsExactly("\\x6e65617200|\\x00666172");
    }

    private static Database roleOfItsOwn(Database database) {
        String role = "keeper_of_" + database.name();
        database.execute("CREATE ROLE " + role + " LOGIN SUPERUSER PASSWORD 'the-old-one'");
        return database.as(role, "the-old-one");
    }
}
