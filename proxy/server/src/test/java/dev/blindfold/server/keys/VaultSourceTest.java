package dev.blindfold.server.keys;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.server.home.Home;
import dev.blindfold.testkit.Machine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Against a real Vault in dev mode, with TLS. Needs {@code vault} on the path. */
@Tag("vault")
class VaultSourceTest {
    private final int port = Machine.freePort();
    private final String token = UUID.randomUUID().toString();

    @TempDir
    Path folder;

    @Test
    void theKeyOpensOnlyThroughVault() throws IOException {
        Path log = folder.resolve("log");
        Process server = vault("server -dev-tls -dev-no-store-token -dev-tls-cert-dir=. -dev-root-token-id=" + token
                        + " -dev-listen-address=127.0.0.1:" + port)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            Machine.await(
                    "Vault", () -> !server.isAlive() || Machine.textOf(log).contains("Root Token"));
            Machine.run(vault("secrets enable transit"), "").orThrow();
            Machine.run(vault("write -f transit/keys/blindfold"), "").orThrow();

            file(environment(token)).create("vault:https://127.0.0.1:" + port + "/transit/blindfold");
            String id = file(environment(token)).open().id();
            assertThat(folder.resolve("home/" + KeyFile.NAME)).content().contains("key = vault:v1:");

            Machine.run(vault("write -f transit/keys/blindfold/rotate"), "").orThrow();
            assertThat(file(environment(token)).open().id()).isEqualTo(id);
            file(environment(token)).rotate(null, key -> assertThat(key.id()).isNotEqualTo(id));
            assertThat(folder.resolve("home/" + KeyFile.NAME)).content().contains("key = vault:v2:");

            Files.copy(
                    folder.resolve("home/" + KeyFile.NAME),
                    Home.create(folder.resolve("backup")).path(KeyFile.NAME));
            aProxyRenewsItsTokenAndKeepsUpWithTheTransitKey(id);
            anOlderCopyOpensByTheStepsThatItsMessageNames();
            theEnvironmentSaysWhereVaultHasMoved();

            assertThatThrownBy(() -> file(environment("wrong")).open()).hasMessageContaining("status 403");
            assertThatThrownBy(() -> file(Map.of("VAULT_TOKEN", token)).open())
                    .hasMessageContaining("SSLHandshakeException")
                    .hasMessageNotContaining(token);
        } finally {
            server.destroyForcibly().onExit().join();
        }
        assertThatThrownBy(() -> file(environment(token)).open()).hasMessageContaining("cannot reach Vault");
    }

    private void aProxyRenewsItsTokenAndKeepsUpWithTheTransitKey(String retiredId) {
        Machine.run(vault("policy write proxy -"), "path \"transit/+/blindfold\" { capabilities = [\"update\"] }")
                .orThrow();
        String own = Machine.run(vault("token create -policy=proxy -period=1h -field=token"), "")
                .orThrow()
                .output()
                .strip();
        Machine.run(vault("write -f transit/keys/blindfold/rotate"), "").orThrow();
        KeyFile served = file(environment(own));
        String id = served.open().id();
        assertThat(served.isOutdated()).isTrue();
        try (KeyKeeper _ = KeyKeeper.start(served)) {
            Machine.await(
                    "the new version",
                    () -> Machine.textOf(folder.resolve("home/" + KeyFile.NAME)).contains("vault:v3:"));
        }
        assertThat(Machine.run(vault("token lookup " + own), "").orThrow().output())
                .contains("last_renewal");
        assertThat(served.renewLogin()).contains(Duration.ofHours(1));
        assertThat(file(environment(token)).renewLogin()).as("a root token").isEmpty();

        Machine.run(vault("write transit/keys/blindfold/config min_decryption_version=3"), "")
                .orThrow();
        assertThat(file(environment(own)).open().id()).isEqualTo(id);
        assertThat(folder.resolve("home/master.key." + retiredId + ".retired"))
                .content()
                .contains("vault:v3:");
    }

    private void anOlderCopyOpensByTheStepsThatItsMessageNames() {
        Supplier<KeyFile> copy =
                () -> new KeyFile(Home.create(folder.resolve("backup")), new KeyBytes(environment(token)));
        assertThatThrownBy(() -> copy.get().open()).hasMessageContaining("Lower the key's min_decryption_version");
        Machine.run(vault("write transit/keys/blindfold/config min_decryption_version=2"), "")
                .orThrow();
        copy.get().reseal();
        Machine.run(vault("write transit/keys/blindfold/config min_decryption_version=3"), "")
                .orThrow();
        assertThat(copy.get().open().id())
                .isEqualTo(file(environment(token)).open().id());
    }

    private void theEnvironmentSaysWhereVaultHasMoved() throws IOException {
        Path key = folder.resolve("home/" + KeyFile.NAME);
        String recorded = Files.readString(key);
        String id = file(environment(token)).open().id();
        try (Stub former = Stub.plain(_ -> new Stub.Reply(404, Map.of()))) {
            Files.writeString(key, recorded.replace("https://127.0.0.1:" + port, former.url()));
            Map<String, String> moved = new HashMap<>(environment(token));
            moved.put("VAULT_ADDR", "https://127.0.0.1:" + port);
            assertThat(file(moved).open().id()).isEqualTo(id);
            assertThatThrownBy(() -> file(moved).prepare("vault:" + former.url() + "/transit/blindfold"))
                    .as("a source that is asked for is used as it is written")
                    .hasMessageContaining("status 404");
        }
        Files.writeString(key, recorded);
    }

    private Map<String, String> environment(String withToken) {
        return Map.of(
                "VAULT_TOKEN",
                withToken,
                "VAULT_CACERT",
                folder.resolve("vault-ca.pem").toString());
    }

    private KeyFile file(Map<String, String> environment) {
        return new KeyFile(Home.create(folder.resolve("home")), new KeyBytes(environment));
    }

    private ProcessBuilder vault(String arguments) {
        ProcessBuilder command = new ProcessBuilder(("vault " + arguments).split(" ")).directory(folder.toFile());
        command.environment().keySet().removeIf(name -> name.startsWith("VAULT_"));
        command.environment().put("HOME", folder.toString());
        if (!arguments.startsWith("server")) {
            command.environment().putAll(environment(token));
            command.environment().put("VAULT_ADDR", "https://127.0.0.1:" + port);
        }
        return command;
    }
}
