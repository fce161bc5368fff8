package dev.blindfold.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Machine;
import dev.blindfold.testkit.ProxyProcess;
import dev.blindfold.testkit.Stack;
import java.io.IOException;
import java.nio.file.Files;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** {@code total}, {@code bound} and {@code pad} under an operator's commands, with no superuser and no extension. */
class AuthenticatedLabelsLifeTest {
    private static final String ROWS = "SELECT id, note, fee, (SELECT sum(fee) FROM claim) FROM claim ORDER BY id";
    private static final List<String> STORED = List.of("1|first|1.50|3.75", "2|null|2.25|3.75", "3|third|null|3.75");

    @Test
    void theyOutlastEveryCommand() throws SQLException, IOException {
        Cluster.shared()
                .database("postgres")
                .execute("CREATE ROLE insurer LOGIN PASSWORD 'insurer'", "CREATE DATABASE claims OWNER insurer");
        Database behind = Cluster.shared().database("claims").as("insurer", "insurer");
        try (ProxyProcess proxy = ProxyProcess.init(behind)) {
            Files.writeString(proxy.home().resolve("policy"), "claim.note = bound, pad=64\n");
            Database client = proxy.serve().database();
            client.execute(
                    "CREATE TABLE claim (id serial, note text, fee numeric(9,2))",
                    "INSERT INTO claim (note, fee) VALUES ('first', 1.5), (NULL, 2.25)",
                    "ALTER TABLE claim ADD PRIMARY KEY (id)",
                    "INSERT INTO claim (note) VALUES ('third')");
            proxy.run("", "encrypt", "claim.fee", "total, bound").orThrow();
            proxy.run("", "key", "rotate", "claim.note").orThrow();
            assertThat(Tools.rows(client, ROWS)).isEqualTo(STORED);

            String export = Tools.run("pg_dump", client, "", "--no-owner", "--no-privileges");
            assertThat(export)
                    .contains("'bound, row=id, pad=64'", "'total, bound, row=id'")
                    .doesNotContain("bf$");
            Tools.psql(Stack.shared().proxied(), export);
            assertThat(Tools.rows(Stack.shared().proxied(), ROWS)).isEqualTo(STORED);

            behind.execute("UPDATE claim SET id = 4 WHERE id = 2");
            Machine.Outcome verify = proxy.run("", "verify", "--companions");
            assertThat(verify.output()).contains("claim.note: 3 checked, 1 damaged", "claim.fee: 2 checked, 1 damaged");
            assertThat(proxy.run("", "key", "rotate", "claim.fee").output()).contains("XX001");
            assertThatThrownBy(() -> behind.execute("INSERT INTO claim (id) VALUES (5)"))
                    .hasMessageStartingWith("23502");

            // The way out, where the change was meant.
            for (String name : Tools.rows(
                    behind,
                    "SELECT attname FROM pg_attribute WHERE attrelid = 'claim'::regclass AND attname LIKE '%$bind'")) {
                behind.execute("ALTER TABLE claim DROP \"" + name + '"');
            }
            proxy.run("", "catalog", "accept").orThrow();
            client.execute(
                    "SECURITY LABEL FOR blindfold ON COLUMN claim.fee IS 'total, bound'",
                    "UPDATE claim SET id = 2 WHERE id = 4");
            assertThat(Tools.rows(client, ROWS)).isEqualTo(STORED);
        }
    }
}
