package dev.blindfold.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Machine;
import dev.blindfold.testkit.ProxyProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

class DoctorTest {
    @Test
    void looksAtANewInstallationWithoutTouchingIt() throws SQLException {
        Database database = Cluster.shared().newDatabase();
        try (ProxyProcess proxy = ProxyProcess.blank(database)) {
            proxy.run("", "init", "--upstream", database.uri()).orThrow();
            assertThat(proxy.run("", "doctor").orThrow().output())
                    .containsPattern("warn +users .*blindfold user add")
                    .containsPattern("ok +catalog +none yet")
                    .containsPattern("ok +finishing")
                    .doesNotContain(database.password());
        }
        assertThat(database.value("SELECT to_regnamespace('blindfold')")).isNull();
    }

    @Test
    void saysHowToMendEachFault() throws IOException {
        Database stopped = Cluster.shared().database("postgres").onPort(Machine.freePort());
        try (ProxyProcess proxy = ProxyProcess.blank(stopped)) {
            proxy.run("", "init", "--upstream", stopped.uri()).orThrow();
            Files.setPosixFilePermissions(
                    proxy.home().resolve("master.key"), PosixFilePermissions.fromString("rw-r--r--"));
            ProcessBuilder doctor = proxy.command("doctor");
            doctor.command().add(doctor.command().indexOf("dev.blindfold.server.Main"), "-Dblindfold.parser=/missing");
            Machine.Outcome outcome = Machine.run(doctor, "");
            assertThat(outcome.status()).isEqualTo(1);
            assertThat(outcome.output())
                    .containsPattern("FAIL +parser .*run ./dev build")
                    .containsPattern("FAIL +database .*settings.properties")
                    .containsPattern("FAIL +master key .*chmod")
                    .doesNotContain(stopped.password());
        }
    }
}
