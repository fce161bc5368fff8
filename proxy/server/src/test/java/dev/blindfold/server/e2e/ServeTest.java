package dev.blindfold.server.e2e;

import static dev.blindfold.server.e2e.LoginTest.assertState;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.pgwire.tls.ServerTls;
import dev.blindfold.testkit.Certificate;
import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Machine;
import dev.blindfold.testkit.ProxyProcess;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;
import org.postgresql.PGConnection;

/** The options of {@code serve}, on one proxy that the last tests shut down. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ServeTest {
    private static Database behind;
    private static ProxyProcess proxy;
    private static Certificate certificate;
    private static Certificate stranger;

    @BeforeAll
    static void start(@TempDir Path folder) {
        certificate = Certificate.create(folder, "proxy", "IP:127.0.0.1", "rsa:2048 -sigopt rsa_padding_mode:pss");
        stranger = Certificate.create(folder, "stranger", "IP:127.0.0.1");
        behind = Cluster.shared().newDatabase();
        proxy = ProxyProcess.init(behind)
                .serve(
                        "--tls-cert=" + certificate.file(),
                        "--tls-key=" + certificate.key(),
                        "--max-connections=3",
                        "--login-timeout=5",
                        "--json-logs");
    }

    @AfterAll
    static void stop() {
        proxy.close();
    }

    @Test
    void clientsVerifyTheProxyAndBindTheLoginToIt() throws SQLException {
        String uri = proxy.database().uri() + "?sslmode=verify-full&channel_binding=require&sslrootcert=";
        String psql = Cluster.binaries().resolve("psql").toString();
        assertThat(Machine.run(new ProcessBuilder(psql, "-XAt", uri + certificate.file()), "SELECT 6 * 7"))
                .isEqualTo(new Machine.Outcome(0, "42\n"));
        assertThat(proxy.database().value("SELECT 1", "sslmode=verify-full", "sslrootcert=" + certificate.file()))
                .isEqualTo("1");
        assertState("08006", () -> proxy.database().connect("sslmode=verify-full", "sslrootcert=" + stranger.file()));
        assertThatThrownBy(() -> ServerTls.load(certificate.file(), stranger.key()))
                .hasMessageContaining("is not the key of");
    }

    @Test
    void aKeyMadeOnlyForPssIsAccepted(@TempDir Path folder) {
        Certificate pss = Certificate.create(folder, "pss", "IP:127.0.0.1", "rsa-pss");
        assertThat(ServerTls.load(pss.file(), pss.key()).channelBinding()).isPresent();
    }

    @Test
    void aClientMayBeginWithTheHandshakeAndPauseLater() throws SQLException {
        try (Connection direct = proxy.database().connect("sslmode=require", "sslNegotiation=direct")) {
            direct.createStatement().execute("LISTEN secured");
            behind.execute("NOTIFY secured");
            assertThat(direct.unwrap(PGConnection.class).getNotifications(50_000))
                    .hasSize(1);
            assertThat(direct.isValid(30)).isTrue();
        }
    }

    @Test
    @Order(1)
    void oneClientTooManyIsRefusedWhileTheOthersGoOn() throws SQLException {
        try (Connection first = proxy.database().connect();
                Connection _ = proxy.database().connect();
                Connection _ = proxy.database().connect()) {
            assertState("53300", proxy.database()::connect);
            assertThat(first.isValid(30)).isTrue();
        }
    }

    @Test
    void aSilentClientIsDroppedAndAnIdleSessionIsNot() throws IOException, SQLException {
        try (Connection idle = proxy.database().connect();
                Socket silent = new Socket(
                        InetAddress.getLoopbackAddress(), proxy.database().port())) {
            silent.setSoTimeout(50_000);
            assertThat(silent.getInputStream().read()).isEqualTo(-1);
            assertThat(idle.isValid(30)).isTrue();
        }
    }

    @Test
    @Order(Integer.MAX_VALUE - 1)
    void shutdownLetsAnOpenTransactionCommit() throws SQLException {
        try (Connection busy = proxy.database().connect();
                Connection idle = proxy.database().connect()) {
            busy.setAutoCommit(false);
            busy.createStatement().execute("CREATE TABLE drained (n int)");
            CompletableFuture<Void> stopped = CompletableFuture.runAsync(proxy::stop);
            Machine.await(
                    "the port to close",
                    () -> !Machine.isListening(proxy.database().port()));
            busy.createStatement().execute("INSERT INTO drained VALUES (7)");
            busy.commit();
            stopped.join();
            assertThat(idle.isValid(30)).isFalse();
        }
        assertThat(behind.value("TABLE drained")).isEqualTo("7");
        assertThat(proxy.log().lines()).allMatch(line -> line.startsWith("{"));
        assertThat(proxy.log()).contains("stopped; 0 connections did not finish");
    }

    @Test
    @Order(Integer.MAX_VALUE)
    void aTransactionThatOutlastsTheDrainIsRolledBack() throws SQLException {
        proxy.stop();
        try (Connection late = proxy.serve("--drain-timeout=0").database().connect()) {
            late.setAutoCommit(false);
            late.createStatement().execute("CREATE TABLE late (n int)");
            proxy.stop();
            assertThatThrownBy(late::commit).isInstanceOf(SQLException.class);
        }
        assertThat(behind.value("SELECT to_regclass('late')")).isNull();
        assertThat(proxy.log()).contains("stopped; 1 connections did not finish");
    }
}
