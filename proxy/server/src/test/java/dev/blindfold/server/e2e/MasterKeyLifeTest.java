package dev.blindfold.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Machine;
import dev.blindfold.testkit.ProxyProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class MasterKeyLifeTest {
    private static final String LOOK_UP = "SELECT sum(pay) FROM kept WHERE name = 'Ida'";

    private static Database behind;
    private static ProxyProcess proxy;

    @BeforeAll
    static void start() {
        behind = Cluster.shared().newDatabase();
        proxy = ProxyProcess.start(behind);
        proxy.database()
                .execute(
                        "CREATE TABLE kept (name text, pay int)",
                        "SECURITY LABEL FOR blindfold ON COLUMN kept.name IS 'equality'",
                        "SECURITY LABEL FOR blindfold ON COLUMN kept.pay IS 'sum'",
                        "INSERT INTO kept VALUES ('Ida', 40), ('Ida', 2), ('Max', 9)");
    }

    @AfterAll
    static void stop() {
        proxy.close();
    }

    @Test
    void dataReadsBackDuringARotationAndAfterAKill() throws SQLException, IOException {
        try (ProxyProcess stale = proxy.twin()) {
            assertThat(proxy.run("", "key", "rotate", "--master").orThrow().output())
                    .contains(".retired");
            assertThat(proxy.database().value(LOOK_UP)).isEqualTo("42");
            proxy.database()
                    .execute(
                            "CREATE TABLE later AS SELECT 'x' AS word",
                            "SECURITY LABEL FOR blindfold ON COLUMN later.word IS 'store'");
            proxy.kill();
            proxy.restart();
            assertThat(proxy.database().value(LOOK_UP)).isEqualTo("42");
            assertThat(proxy.database().value("TABLE later")).isEqualTo("x");

            assertThat(stale.run("", "doctor").output()).contains("wrong master key");
            Files.copy(keyOf(proxy), keyOf(stale), StandardCopyOption.REPLACE_EXISTING);
            assertThat(stale.run("", "doctor").orThrow().output()).doesNotContain("FAIL");
        }
    }

    @Test
    void twoHomesMoveToAPassphraseWhileTheirProxiesServe() throws IOException, SQLException {
        try (ProxyProcess first = ProxyProcess.start(Cluster.shared().newDatabase());
                ProxyProcess second = first.twin().serve()) {
            label(first, "before");
            // For the commands. The proxies were started without it.
            first.withEnvironment("BLINDFOLD_NEW_PASSPHRASE", "open sesame");
            second.withEnvironment("BLINDFOLD_PASSPHRASE", "open sesame");

            first.run("", "key", "rotate", "--master", "--key-source", "passphrase", "--prepare")
                    .orThrow();
            label(first, "prepared");
            assertThat(second.database().value("TABLE prepared")).isEqualTo("prepared");
            Files.copy(keyOf(first), keyOf(second), StandardCopyOption.REPLACE_EXISTING);
            label(second, "copied");
            second.run("", "key", "reseal").orThrow();
            first.run("", "key", "rotate", "--master").orThrow();
            label(second, "rotated");

            for (ProxyProcess each : List.of(first, second)) {
                for (String table : List.of("before", "prepared", "copied", "rotated")) {
                    assertThat(each.database().value("TABLE " + table)).isEqualTo(table);
                }
                assertThat(contentOf(each.home())).doesNotContain("source = file");
            }
        }
    }

    @Test
    void pgIsreadyFailsWhileTheProxyCannotServe() {
        ProcessBuilder ping = new ProcessBuilder(
                Cluster.binaries().resolve("pg_isready").toString(),
                "--timeout=60",
                "--host=127.0.0.1",
                "--port=" + proxy.database().port());
        assertThat(Machine.run(ping, "").status()).isZero();
        behind.execute("UPDATE blindfold.state SET last_id = last_id + 1");
        try {
            Machine.await("a refusal", () -> Machine.run(ping, "").status() == 1);
        } finally {
            behind.execute("UPDATE blindfold.state SET last_id = last_id - 1");
        }
        assertThat(Machine.run(ping, "").status()).isZero();
    }

    @Test
    void theWrongKeySaysSoAndChangesNothing() throws IOException {
        try (ProxyProcess other = ProxyProcess.blank(behind)) {
            other.run("", "init", "--upstream", behind.uri()).orThrow();
            String before = dump() + contentOf(other.home());
            Machine.Outcome outcome = other.run("", "serve", "--listen", "127.0.0.1:0");
            assertThat(outcome.status()).isEqualTo(1);
            assertThat(outcome.output().lines()).singleElement().asString().startsWith("blindfold: wrong master key");
            assertThat(other.run("", "key", "rotate", "--master").output()).contains("wrong master key");
            assertThat(dump() + contentOf(other.home())).isEqualTo(before);
        }
    }

    @Test
    void initNeverOverwritesAKey() throws IOException {
        String key = Files.readString(keyOf(proxy));
        Machine.Outcome outcome = proxy.run("", "init", "--upstream", "postgresql://other@localhost/other");
        assertThat(outcome.status()).isEqualTo(1);
        assertThat(keyOf(proxy)).hasContent(key);
        assertThat(proxy.home().resolve("settings.properties")).content().doesNotContain("other");
    }

    private static void label(ProxyProcess through, String table) {
        through.database()
                .execute(
                        "CREATE TABLE %1$s AS SELECT '%1$s' AS word".formatted(table),
                        "SECURITY LABEL FOR blindfold ON COLUMN %s.word IS 'store'".formatted(table));
    }

    private static Path keyOf(ProxyProcess owner) {
        return owner.home().resolve("master.key");
    }

    private static String dump() {
        String program = Cluster.binaries().resolve("pg_dump").toString();
        // pg_dump draws a random key for \restrict.
        return Machine.run(new ProcessBuilder(program, behind.uri()), "")
                .orThrow()
                .output()
                .replaceAll("\\\\(un)?restrict .*", "");
    }

    private static String contentOf(Path home) throws IOException {
        try (Stream<Path> files = Files.list(home)) {
            return files.sorted().map(Machine::textOf).collect(Collectors.joining());
        }
    }
}
