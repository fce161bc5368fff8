package dev.blindfold.server.upstream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.ongres.scram.common.ScramFunctions;
import com.ongres.scram.common.ScramMechanism;
import com.ongres.scram.common.StringPreparation;
import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.upstream.Connector;
import dev.blindfold.pgwire.upstream.UpstreamAddress;
import dev.blindfold.server.home.Home;
import dev.blindfold.server.home.HomeSettings;
import dev.blindfold.testkit.Certificate;
import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Machine;
import dev.blindfold.testkit.ProxyProcess;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each method of login and level of TLS, against a cluster that is set up for them. */
class UpstreamLoginTest {
    private static Cluster cluster;
    private static Certificate certificate;
    private static Certificate stranger;
    private static Certificate own;
    private static Path sockets;

    @BeforeAll
    static void start(@TempDir Path folder) {
        certificate = Certificate.create(folder, "server", "IP:127.0.0.1");
        stranger = Certificate.create(folder, "stranger", "IP:127.0.0.1");
        own = Certificate.create(folder, "certified", "DNS:proxy");
        cluster = Cluster.start();
        sockets = Path.of(ask(cluster.database("postgres").uri(), "SHOW data_directory"));
        cluster.database("postgres")
                .execute(
                        "SET password_encryption = md5",
                        "CREATE USER hashed PASSWORD 'a'; CREATE USER clear PASSWORD 'a'; CREATE USER trusted",
                        "CREATE DATABASE latin ENCODING LATIN1 LOCALE 'C' TEMPLATE template0",
                        "CREATE USER certified; CREATE USER unsecured; CREATE USER secured",
                        "ALTER SYSTEM SET unix_socket_directories = '" + sockets + "'",
                        "ALTER SYSTEM SET ssl_ca_file = 'clients.crt'",
                        "ALTER SYSTEM SET ssl = on");
        cluster.write("clients.crt", Machine.textOf(own.file()));
        cluster.write("server.crt", Machine.textOf(certificate.file()));
        cluster.write("server.key", Machine.textOf(certificate.key()));
        cluster.write("pg_hba.conf", """
                host all hashed all md5
                host all clear all password
                host all trusted all trust
                hostssl all certified all cert
                hostnossl all unsecured all trust
                hostssl all secured all trust
                host all unsecured,secured all reject
                local all all scram-sha-256
                host all all all scram-sha-256
                """);
        cluster.restart();
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @Test
    void logsInByEachMethod() {
        for (String role : List.of("hashed", "clear", "trusted")) {
            assertThat(ask(cluster.database("postgres").as(role, "a").uri(), "SELECT current_user"))
                    .isEqualTo(role);
        }
        assertThat(ask(as("certified") + "?sslcert=" + own.file() + "&sslkey=" + own.key(), "SELECT user"))
                .isEqualTo("certified");
    }

    @Test
    void triesTheOtherWayWhereTheModeAllows() {
        assertThat(ask(as("unsecured"), "SELECT user")).isEqualTo("unsecured");
        assertThat(ask(as("secured") + "?sslmode=allow", "SELECT user")).isEqualTo("secured");
        assertThatThrownBy(() -> ask(as("unsecured") + "?sslmode=require", "SELECT 1"))
                .hasMessageContaining("pg_hba.conf");
    }

    @Test
    void refusesAWeakerLoginThanWasAskedFor() {
        assertThat(ask(uri("require&channel_binding=require&require_auth=scram-sha-256"), "SELECT 1"))
                .isEqualTo("1");
        assertThatThrownBy(() -> ask(uri("disable&channel_binding=require"), "SELECT 1"))
                .hasMessageContaining("channel_binding");
        for (String role : List.of("hashed", "clear", "trusted")) {
            for (String rule : List.of(
                    "channel_binding=require", "require_auth=scram-sha-256", "require_auth=!md5,!password,!none")) {
                assertThatThrownBy(() -> ask(as(role) + "?" + rule, "SELECT 1"))
                        .hasMessageContaining(rule.split("=", 2)[0]);
            }
        }
    }

    @Test
    void aClientsOptionsComeAfterTheAddresss() {
        Connector connector = new Connector(
                UpstreamAddress.parse(uri("disable&application_name=a&options=-cwork_mem=7MB%20-cjit=off")));
        try (Backend backend = connector.connect(Map.of("options", "-cwork_mem=9MB"))) {
            String sql =
                    "SELECT concat_ws(' ', current_setting('work_mem'), current_setting('jit'), current_setting('application_name'))";
            assertThat(backend.channel().query(sql).getFirst().text(0)).isEqualTo("9MB off a");
        }
    }

    @Test
    void passesOverHostsThatAreDownOrSilent() throws IOException {
        try (ServerSocket silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            String others = "@127.0.0.1:" + Machine.freePort() + ",127.0.0.1:" + silent.getLocalPort() + ",";
            assertThat(ask(uri("disable&connect_timeout=3").replace("@", others), "SELECT 1"))
                    .isEqualTo("1");
        }
    }

    @Test
    void aFirstStartNeedsNoMoreThanTheProxysOwnLogin() throws SQLException {
        Database fresh = cluster.newDatabase();
        // More iterations than the JDBC driver accepts, which PostgreSQL 15 cannot be told to make.
        byte[] salt = new byte[16];
        ScramMechanism scram = ScramMechanism.SCRAM_SHA_256;
        byte[] salted =
                ScramFunctions.saltedPassword(scram, StringPreparation.NO_PREPARATION, new char[] {'a'}, salt, 100_001);
        Base64.Encoder base64 = Base64.getEncoder();
        String verifier = "SCRAM-SHA-256$100001:%s$%s:%s"
                .formatted(
                        base64.encodeToString(salt),
                        base64.encodeToString(ScramFunctions.storedKey(scram, ScramFunctions.clientKey(scram, salted))),
                        base64.encodeToString(ScramFunctions.serverKey(scram, salted)));
        fresh.execute(
                "CREATE USER careful SUPERUSER PASSWORD '" + verifier + "'",
                "ALTER USER careful SET default_transaction_read_only = on");
        try (ProxyProcess proxy = ProxyProcess.init(fresh)) {
            new HomeSettings("host=%s port=%d dbname=%s user=careful password=a"
                            .formatted(sockets, cluster.port(), fresh.name()))
                    .write(Home.open(proxy.home()));
            assertThat(proxy.serve().database().value("SELECT concat(user, inet_server_addr())"))
                    .isEqualTo("careful");
        }
    }

    @Test
    void encryptsUnlessDisabled() {
        assertThat(Stream.of("disable", "prefer", "require", "verify-full&sslrootcert=" + certificate.file())
                        .map(mode -> ask(uri(mode), "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()")))
                .containsExactly("f", "t", "t", "t");
    }

    @Test
    void verifiesTheAuthorityAndTheName() {
        String byName = uri("MODE&sslrootcert=" + certificate.file()).replace("127.0.0.1", "localhost");
        assertThat(ask(byName.replace("MODE", "verify-ca"), "SELECT 1")).isEqualTo("1");
        for (String refused : List.of(
                byName.replace("MODE", "verify-full"),
                uri("verify-full"),
                uri("verify-ca&sslrootcert=" + stranger.file()),
                Cluster.shared().database("postgres").uri() + "?sslmode=require")) {
            assertThatThrownBy(() -> ask(refused, "SELECT 1")).hasMessageContaining("cannot reach the database");
        }
    }

    @Test
    void needsUtf8() {
        Database latin = cluster.database("latin");
        assertThatThrownBy(new Connector(UpstreamAddress.parse(latin.uri()))::requireUsable)
                .hasMessageStartingWith("the database's encoding is LATIN1, and the proxy needs UTF8");
    }

    private static String uri(String sslMode) {
        return cluster.database("postgres").uri() + "?sslmode=" + sslMode;
    }

    private static String as(String role) {
        return cluster.database("postgres").as(role, "a").uri();
    }

    private static String ask(String uri, String sql) {
        try (Backend backend = new Connector(UpstreamAddress.parse(uri)).connect(Map.of())) {
            return backend.channel().query(sql).getFirst().text(0);
        }
    }
}
