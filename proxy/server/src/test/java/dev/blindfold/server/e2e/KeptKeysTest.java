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

/** What the hints say brings the data back. */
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
    void statusNamesWhatCannotWork() {
        proxy.database().execute("CREATE TABLE badges (code text)", LABEL + "badges.code IS 'store'");
        behind.execute("CREATE UNIQUE INDEX one_code ON badges (code)");
        Machine.Outcome status = proxy.run("", "catalog", "status");
        behind.execute("DROP INDEX one_code");

        assertThat(status.output())
                .contains("Found: index public.one_code sees only the ciphertext of column badges.code");
    }
}
