package dev.blindfold.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Machine;
import dev.blindfold.testkit.ProxyProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class InitTest {
    @Test
    void aUsedHomeThatHasLostItsKeyIsNotGivenAnother() throws IOException {
        Database behind = Cluster.shared().newDatabase();
        try (ProxyProcess proxy = ProxyProcess.start(behind)) {
            proxy.database().execute("CREATE TABLE t (c text); SECURITY LABEL FOR blindfold ON COLUMN t.c IS 'store'");
            proxy.stop();
            Path key = proxy.home().resolve("master.key");
            Files.delete(key);
            Machine.Outcome outcome = proxy.run("", "init", "--upstream", behind.uri());
            assertThat(outcome.status()).isNotZero();
            assertThat(outcome.output()).contains("put master.key back from a backup");
            assertThat(key).doesNotExist();
        }
    }
}
