package dev.blindfold.server.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.pgwire.message.ErrorResponse;
import dev.blindfold.pgwire.message.Message;
import dev.blindfold.pgwire.message.Startup;
import dev.blindfold.pgwire.message.Wire;
import dev.blindfold.pgwire.scram.Verifier;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Machine;
import dev.blindfold.testkit.Stack;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LoginTest {
    private final Stack stack = Stack.shared();
    private final Database proxied = stack.proxied();

    static void assertState(String state, ThrowingCallable work) {
        assertThatThrownBy(work)
                .isInstanceOfSatisfying(
                        SQLException.class, e -> assertThat(e.getSQLState()).isEqualTo(state));
    }

    @Test
    void aRoleOfTheDatabaseIsNotAUserOfTheProxy() throws SQLException {
        stack.behind().execute("CREATE ROLE intruder LOGIN SUPERUSER PASSWORD 'own-password'");
        assertThat(stack.behind().as("intruder", "own-password").value("SELECT 1"))
                .isEqualTo("1");
        assertState("28P01", () -> proxied.as("intruder", "own-password").connect());
        assertState("28P01", () -> proxied.as(proxied.user(), "wrong-password").connect());
        assertThat(stack.proxy().log())
                .contains("failed login from 127.0.0.1 as an unknown user")
                .doesNotContain("intruder", "own-password", "wrong-password", proxied.password());
    }

    @Test
    void knowsNoDatabaseThatTheServerLacks() {
        assertState("3D000", () -> proxied.named("absent").connect());
    }

    @Test
    void passesSettingsOnUnlessTheyChangeHowStatementsAreRead() throws SQLException {
        assertThat(proxied.value("SHOW work_mem", "options=-c work_mem=5MB -c blindfold.finish=off"))
                .isEqualTo("5MB");
        assertState("0A000", () -> proxied.connect("options=-c standard_conforming_strings=off"));
        assertState("0A000", () -> proxied.connect("options=--client-encoding=LATIN1"));
        assertState("42501", () -> proxied.connect("replication=database", "assumeMinServerVersion=10"));
        assertState("0A000", () -> proxied.connect("replication=true", "assumeMinServerVersion=10"));
    }

    @Test
    void declinesEncryptionAndNewerProtocolsAndGoesOn() throws IOException {
        try (Wire wire = dial()) {
            for (int request : List.of(Startup.GSSENC_REQUEST, Startup.SSL_REQUEST)) {
                wire.out().beginUntyped().int32(request).end();
                wire.out().flush();
                assertThat(wire.in().readByte()).isEqualTo('N');
            }
            wire.out().beginUntyped().int32(Startup.PROTOCOL_3_2 + 1);
            wire.out()
                    .string("user")
                    .string("ann")
                    .string("_pq_.new")
                    .string("on")
                    .int8(0)
                    .end();
            wire.out().flush();
            Message negotiation = wire.in().read(100);
            assertThat(List.of(negotiation.type(), negotiation.int32(), negotiation.int32(), negotiation.string()))
                    .isEqualTo(List.of('v', Startup.PROTOCOL_3_2, 1, "_pq_.new"));
            assertThat(wire.in().read(100).int32()).isEqualTo(Startup.AUTHENTICATION_SASL);
        }
    }

    @Test
    void answersAnotherProtocolAtOnce() throws IOException {
        try (Wire wire = dial()) {
            wire.out().bytes("GET / HTTP/1.1\r\n\r\n".getBytes(UTF_8)).flush();
            assertThat(ErrorResponse.read(wire.in().read(1000)).state()).isEqualTo("54000");
        }
    }

    @Test
    void preparesPasswordsAsPostgresDoes() throws SQLException {
        // A ligature, a soft hyphen, spaces, letters newer than the tables, a control, and both directions of writing.
        for (String password : List.of(
                "o\uFB03ce",
                "soft\u00AD",
                "\u00AD",
                "x\u2003y",
                "x\u200By",
                "\u1D2C1",
                "e\u0301\t",
                "\u0627\u00A0z",
                "\u0627\u00A0\u0628",
                "\u0627\u2122\u0628")) {
            stack.behind().execute("DROP ROLE IF EXISTS prepared", "CREATE ROLE prepared PASSWORD '" + password + "'");
            String[] stored = stack.behind()
                    .value("SELECT rolpassword FROM pg_authid WHERE rolname = 'prepared'")
                    .split("[$:]", -1);
            Base64.Decoder base64 = Base64.getDecoder();
            Verifier theirs = new Verifier(
                    Integer.parseInt(stored[1]),
                    base64.decode(stored[2]),
                    base64.decode(stored[3]),
                    base64.decode(stored[4]));
            assertThat(theirs.matches(password)).as(password).isTrue();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"3.0", "3.2"})
    void cancelsAStatementAndKeepsTheConnection(String protocol) throws SQLException {
        try (Connection connection = proxied.connect("protocolVersion=" + protocol);
                Statement statement = connection.createStatement();
                ExecutorService thread = Executors.newSingleThreadExecutor()) {
            Future<Boolean> sleeping = thread.submit(() -> statement.execute("SELECT pg_sleep(170)"));
            Machine.await("the statement to start", () -> sleeping.isDone() || isSleeping());
            statement.cancel();
            Machine.await("the statement to end", sleeping::isDone);
            assertThat(((SQLException) sleeping.exceptionNow()).getSQLState()).isEqualTo("57014");
            assertThat(connection.isValid(30)).isTrue();
        }
    }

    private boolean isSleeping() {
        try {
            return stack.behind().value("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'") != null;
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    private Wire dial() throws IOException {
        return Wire.of(new Socket(InetAddress.getLoopbackAddress(), proxied.port()));
    }
}
