package dev.blindfold.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.server.home.Home;
import dev.blindfold.server.home.HomeSettings;
import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.ProxyProcess;
import java.sql.Connection;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

/** A running proxy follows its database to a new primary. */
class FailoverTest {
    @Test
    void oneProxyMovesToThePromotedHostAndAnotherWasOnItAlready() throws SQLException {
        try (Cluster first = Cluster.start();
                ProxyProcess moving = ProxyProcess.start(first.database("postgres"))) {
            moving.database()
                    .execute(
                            "CREATE TABLE notes (body text, author text)",
                            "SECURITY LABEL FOR blindfold ON COLUMN notes.body IS 'equality'",
                            "INSERT INTO notes VALUES ('before', 'Ida')");
            moving.stop();
            try (Cluster second = first.startReplica();
                    ProxyProcess waiting = moving.twin()) {
                Database standby = second.database("postgres");
                new HomeSettings(standby.uri()).write(Home.open(waiting.home()));
                new HomeSettings(standby.uri().replace("/postgres", ",127.0.0.1:" + first.port() + "/postgres")
                                + "?target_session_attrs=read-write")
                        .write(Home.open(moving.home()));
                waiting.serve();
                assertThat(moving.serve().database().value("SHOW port")).isEqualTo(Integer.toString(first.port()));
                try (Connection old = waiting.database().connect()) {
                    assertThat(Tools.rows(old, "TABLE notes")).containsExactly("before|Ida");

                    first.kill();
                    assertThatThrownBy(() -> moving.database().connect()).hasMessageContaining("it is not read-write");
                    standby.execute("SELECT pg_promote()");

                    moving.database().execute("SECURITY LABEL FOR blindfold ON COLUMN notes.author IS 'store'");
                    Jdbc.execute(old, "INSERT INTO notes VALUES ('after', 'Una')");
                }
                waiting.database().execute("SECURITY LABEL FOR blindfold ON COLUMN notes.author IS 'equality'");
                assertThat(moving.database().value("SELECT body FROM notes WHERE author = 'Una'"))
                        .isEqualTo("after");
            }
        }
    }
}
