package dev.blindfold.server.upstream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.upstream.Connector;
import dev.blindfold.pgwire.upstream.UpstreamAddress;
import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Machine;
import dev.blindfold.values.error.SqlException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class ConnectorTest {
    private final Database database = Cluster.shared().database("postgres");

    @Test
    void passesSettingsOnButPinsHowStatementsAreRead() {
        Map<String, String> settings = Map.of(
                "application_name", "test",
                "Client_Encoding", "LATIN1",
                "options", "-c standard_conforming_strings=off");
        try (Backend backend = connect(database, settings)) {
            assertThat(backend.settings())
                    .containsEntry("application_name", "test")
                    .containsEntry("client_encoding", "UTF8")
                    .containsEntry("standard_conforming_strings", "on");
        }
    }

    @Test
    void reportsTheDatabasesOwnErrorOrThatItIsUnreachable() {
        assertThatThrownBy(() -> connect(database.as(Cluster.USER, "wrong"), Map.of()))
                .isInstanceOfSatisfying(
                        SqlException.class, e -> assertThat(e.state()).isEqualTo("28P01"));
        assertThatThrownBy(() -> connect(database.onPort(Machine.freePort()), Map.of()))
                .hasMessageContaining("cannot reach the database");
    }

    @Test
    void cancelsARunningStatement() {
        try (Backend backend = connect(database, Map.of())) {
            var sleep = CompletableFuture.runAsync(() -> backend.channel().query("SELECT pg_sleep(600)"));
            Machine.await("the cancellation", () -> {
                backend.cancel();
                return sleep.isDone();
            });
            assertThat(sleep.exceptionNow()).hasMessageContaining("canceling statement");
        }
    }

    private static Backend connect(Database database, Map<String, String> settings) {
        return new Connector(UpstreamAddress.parse(database.uri())).connect(settings);
    }
}
