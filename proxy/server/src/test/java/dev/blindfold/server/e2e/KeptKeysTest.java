package dev.blindfold.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Machine;
import dev.blindfold.testkit.ProxyProcess;
import java.sql.SQLException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Only a purge destroys a key, and what the hints say brings the data back. */
class KeptKeysTest {
    private static final String LABEL = "SECURITY LABEL FOR blindfold ON COLUMN ";

    private static Database behind;
    private static ProxyProcess proxy;

    @BeforeAll
    static void start() {
        behind = Cluster.shared().newDatabase();
        proxy = ProxyProcess.start(behind);
    }

    @AfterAll
    static void stop() {
        proxy.close();
    }

    @Test
    void acceptMendsColumnsThatWereAlteredDirectly() throws SQLException {
        Database client = proxy.database();
        client.execute(
                "CREATE TABLE cards (id int, holder varchar(9), pin int, memo text)",
                LABEL + "cards.holder IS 'equality'",
                LABEL + "cards.pin IS 'store'",
                LABEL + "cards.memo IS 'search, nocase'",
                "INSERT INTO cards VALUES (1, 'Ida', 1234, 'Lost twice')");
        behind.execute(
                "ALTER TABLE cards ALTER holder TYPE text",
                "SET bytea_output = escape",
                "ALTER TABLE cards ALTER pin TYPE varchar(999)",
                "ALTER TABLE cards DROP \"%s\""
                        .formatted(
                                behind.value(
                                        "SELECT attname FROM pg_attribute WHERE attrelid = 'cards'::regclass AND attname LIKE '%lower'")),
                "INSERT INTO cards (id, holder) VALUES (2, 'Max')");
        assertThatThrownBy(() -> client.value("TABLE cards")).hasMessageContaining("catalog accept");

        assertThat(proxy.run("", "catalog", "accept").output()).contains("nothing was accepted", "cards.holder");
        behind.execute("DELETE FROM cards WHERE id = 2");
        assertThat(proxy.run("", "catalog", "accept").orThrow().output())
                .contains("cards.holder was retyped", "cards.pin was retyped", "cards.memo has lost a companion");

        client.execute(LABEL + "cards.memo IS 'search, nocase'");
        assertThat(
                        client.value(
                                "SELECT concat_ws(' ', holder, pin, memo) FROM cards WHERE holder = 'Ida' AND lower(memo) = 'lost twice'"))
                .isEqualTo("Ida 1234 Lost twice");
    }

    @Test
    void aRetiredKeyOpensACopyUntilItIsPurged() throws SQLException {
        Database client = proxy.database();
        client.execute(
                "CREATE TABLE diary (page text CHECK (page <> ''), mood text, place text)",
                LABEL + "diary.page IS 'store'",
                LABEL + "diary.mood IS 'store'",
                LABEL + "diary.place IS 'store'",
                "INSERT INTO diary VALUES ('It rained', 'low', 'Oslo')");
        String id = behind.value("SELECT key_id FROM blindfold.columns WHERE name = 'diary.page'");
        String domain = behind.value("SELECT 'blindfold.cell_' || id FROM blindfold.columns WHERE key_id = " + id);
        behind.execute("CREATE TABLE saved AS SELECT page::bytea FROM diary");
        String keys = "SELECT count(*) FROM blindfold.keys WHERE id >= " + id;

        client.execute(
                LABEL + "diary.page IS 'equality'",
                LABEL + "diary.mood IS NULL",
                "ALTER TABLE diary DROP place",
                "DROP TABLE diary");
        assertThat(behind.value(keys)).isEqualTo("4");
        proxy.run("", "key", "rotate", "--master").orThrow();
        assertThat(proxy.run("", "key", "list").orThrow().output())
                .contains("key-" + id + ": retired\n  served diary.page (store)");

        assertThat(proxy.run("", "key", "restore", "key-" + id).orThrow().output())
                .contains(domain);
        behind.execute("ALTER TABLE saved ALTER page TYPE " + domain);
        proxy.run("", "catalog", "accept").orThrow();
        assertThat(client.value("TABLE saved")).isEqualTo("It rained");
        assertThatThrownBy(() -> client.value("INSERT INTO saved VALUES ('') RETURNING 1"))
                .hasMessageContaining("check");

        Machine.Outcome refused = proxy.run("", "key", "purge", "key-" + id);
        assertThat(refused.output()).contains("is in use");
        client.execute("DROP TABLE saved");
        proxy.run("", "key", "purge", "key-" + id).orThrow();
        assertThat(behind.value(keys)).isEqualTo("3");
        client.execute("CREATE TABLE afterwards (a text)", LABEL + "afterwards.a IS 'store'");
    }

    @Test
    void statusNamesWhatCannotWork() {
        proxy.database().execute("CREATE TABLE badges (code text)", LABEL + "badges.code IS 'store'");
        behind.execute("CREATE UNIQUE INDEX one_code ON badges (code)");
        Machine.Outcome status = proxy.run("", "catalog", "status");
        behind.execute("DROP INDEX one_code");

        assertThat(status.output())
                .contains("Found: index public.one_code sees only the ciphertext of column badges.code");
    }
}
