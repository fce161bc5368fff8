package dev.blindfold.server.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Machine;
import dev.blindfold.testkit.ProxyProcess;
import dev.blindfold.testkit.Stack;
import dev.blindfold.testkit.Tap;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Every build must serve what earlier ones stored. docs/development.md says how to add a fixture. */
class StoredFormatsTest {
    private static final Path FIXTURES =
            Path.of(System.getProperty("blindfold.root"), "proxy/server/src/test/fixtures");
    private static final String DUMP = "dump.sql.gz";
    private static final String SETTINGS = "settings.properties";

    static List<Path> fixtures() throws IOException {
        String wanted = System.getProperty("blindfold.fixture.make");
        if (wanted != null) {
            make(FIXTURES.resolve(wanted));
        }
        try (Stream<Path> folders = Files.list(FIXTURES)) {
            return folders.sorted().toList();
        }
    }

    @ParameterizedTest
    @MethodSource("fixtures")
    void isReadSearchedAndWritten(Path fixture) throws IOException, SQLException {
        Cluster cluster = Cluster.shared();
        Database behind = cluster.newDatabase();
        Database plain = cluster.newDatabase();
        try (InputStream dump = new GZIPInputStream(Files.newInputStream(fixture.resolve(DUMP)))) {
            Tools.psql(behind, new String(dump.readAllBytes(), UTF_8));
        }
        Tools.psql(plain, Files.readString(fixture.resolve("script.sql")).replaceAll("(?m)^SECURITY LABEL.*", ""));

        Tap tap = Tap.to(cluster.port());
        try (Stack stack = new Stack(cluster, tap, ProxyProcess.blank(behind), plain, behind)) {
            copyHome(
                    fixture.resolve("home"),
                    stack.proxy().home(),
                    behind.onPort(tap.port()).uri());
            stack.proxy().serve();
            try (Twins twins = new Twins(stack)) {
                twins.same("SET search_path = public");
                for (String sql : Files.readAllLines(fixture.resolve("checks.sql"))) {
                    if (sql.startsWith("SECURITY LABEL")) {
                        assertThat(twins.throughProxy(sql).message()).as(sql).isEmpty();
                    } else if (!sql.startsWith("--")) {
                        long count = twins.same(sql).count();
                        assertThat(count > 0 || !sql.startsWith("SELECT"))
                                .as("finds a row: %s", sql)
                                .isTrue();
                    }
                }
            }
            stack.proxy().run("", "verify", "--companions").orThrow();
        }
    }

    private static void make(Path fixture) throws IOException {
        assertThat(fixture.resolve(DUMP)).as("a fixture is never overwritten").doesNotExist();
        Database database = Cluster.shared().newDatabase();
        try (ProxyProcess proxy = ProxyProcess.start(database)) {
            Tools.psql(proxy.database(), Files.readString(fixture.resolve("script.sql")));
            proxy.stop();
            Tools.run("pg_dump", database, "", "--compress=9", "--file=" + fixture.resolve(DUMP));
            copyHome(proxy.home(), fixture.resolve("home"), "postgresql://app@127.0.0.1/fixture");
            Machine.run(new ProcessBuilder("find", fixture.toString(), "-name", ".*.lock", "-delete"), "")
                    .orThrow();
        }
    }

    /** Git does not keep the modes that the proxy insists on. */
    private static void copyHome(Path from, Path to, String upstream) throws IOException {
        Machine.run(new ProcessBuilder("cp", "-rT", from.toString(), to.toString()), "")
                .orThrow();
        Machine.run(new ProcessBuilder("chmod", "-R", "go=", to.toString()), "").orThrow();
        Path settings = to.resolve(SETTINGS);
        Files.writeString(
                settings, Files.readString(settings).replaceFirst("(?m)^upstream\\b.*", "upstream = " + upstream));
    }
}
