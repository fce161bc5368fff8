package dev.blindfold.server.keys;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.pgwire.tls.OwnCertificate;
import dev.blindfold.pgwire.tls.Trust;
import dev.blindfold.server.keys.Stub.Reply;
import dev.blindfold.testkit.Certificate;
import dev.blindfold.testkit.Machine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The way to Vault, against nodes that a single server in dev mode cannot play. */
class VaultClientTest {
    private static final Stub.Service ACTIVE =
            request -> new Reply(200, Map.of("said", request.header("X-Vault-Token") + " " + request.text("word")));

    @TempDir
    Path folder;

    @Test
    void followsOneRedirectWithItsTokenAndBody() throws IOException {
        try (Stub active = Stub.plain(ACTIVE);
                Stub standby = Stub.plain(redirectTo(active));
                Stub second = Stub.plain(redirectTo(standby))) {
            assertThat(ask(standby)).isEqualTo("token hello");
            assertThatThrownBy(() -> ask(second)).hasMessageContaining("status 307");
            assertThatThrownBy(() -> ask(standby, "VAULT_DISABLE_REDIRECTS", "true"))
                    .hasMessageContaining("status 307");
        }
    }

    @Test
    void retriesWhatMayPassAndNothingElse() throws IOException {
        AtomicInteger calls = new AtomicInteger();
        try (Stub flaky = Stub.plain(
                request -> calls.incrementAndGet() % 2 == 1 ? new Reply(503, Map.of()) : ACTIVE.answer(request))) {
            assertThat(ask(flaky)).isEqualTo("token hello");
            assertThatThrownBy(() -> ask(flaky, "VAULT_MAX_RETRIES", "0")).hasMessageContaining("status 503");
        }
        calls.set(0);
        try (Stub refusing = Stub.plain(_ -> new Reply(403, Map.of("call", calls.incrementAndGet())))) {
            assertThatThrownBy(() -> ask(refusing)).hasMessageContaining("Check VAULT_TOKEN");
        }
        assertThat(calls).hasValue(1);
    }

    @Test
    void takesItsTlsFromVaultsVariables() throws IOException {
        Certificate server = Certificate.create(folder, "server", "DNS:vault.test");
        Certificate client = Certificate.create(folder, "client", "DNS:proxy.test");
        SSLContext tls = Trust.authorities(
                client.file(),
                OwnCertificate.load(server.file(), server.key(), null).managers());
        Path authorities = Files.createDirectory(folder.resolve("authorities"));
        String authority =
                Files.copy(server.file(), authorities.resolve("a.pem")).toString();
        String name = "VAULT_TLS_SERVER_NAME";
        try (Stub vault = Stub.secure(tls, false, ACTIVE)) {
            assertThat(ask(vault, "VAULT_CACERT", authority, name, "vault.test"))
                    .isEqualTo("token hello");
            assertThat(ask(vault, "VAULT_CAPATH", authorities.toString(), name, "vault.test"))
                    .isEqualTo("token hello");
            assertThat(ask(vault, "VAULT_CACERT_BYTES", Machine.textOf(server.file()), name, "vault.test"))
                    .isEqualTo("token hello");
            assertThat(ask(vault, "VAULT_SKIP_VERIFY", "true")).isEqualTo("token hello");
            assertThatThrownBy(() -> ask(vault, "VAULT_SKIP_VERIFY", "false", name, "vault.test"))
                    .hasMessageContaining("SSLHandshakeException");
            assertThatThrownBy(() -> ask(vault, "VAULT_CACERT", authority))
                    .hasMessageContaining("SSLHandshakeException");
            assertThatThrownBy(() -> ask(vault, "VAULT_CACERT", authority, name, "other.test"))
                    .hasMessageContaining("SSLHandshakeException");
        }
        try (Stub vault = Stub.secure(tls, true, ACTIVE)) {
            assertThat(ask(
                            vault,
                            "VAULT_SKIP_VERIFY",
                            "1",
                            "VAULT_CLIENT_CERT",
                            client.file().toString(),
                            "VAULT_CLIENT_KEY",
                            client.key().toString()))
                    .isEqualTo("token hello");
            assertThatThrownBy(() -> ask(vault, "VAULT_SKIP_VERIFY", "1", "VAULT_MAX_RETRIES", "0"))
                    .hasMessageContaining("cannot reach Vault");
        }
        try (Stub clear = Stub.plain(ACTIVE);
                Stub standby = Stub.secure(tls, false, redirectTo(clear))) {
            assertThatThrownBy(() -> ask(standby, "VAULT_SKIP_VERIFY", "1")).hasMessageContaining("without TLS");
        }
    }

    private static Stub.Service redirectTo(Stub target) {
        return request -> new Reply(307, Map.of("Location", target.url() + request.path()), Map.of());
    }

    private static String ask(Stub vault, String... variables) {
        Map<String, String> environment = new HashMap<>(Map.of("VAULT_TOKEN", "token"));
        for (int at = 0; at < variables.length; at += 2) {
            environment.put(variables[at], variables[at + 1]);
        }
        return new VaultClient(vault.url() + "/", new KeyBytes(environment))
                .post("echo", Map.of("word", "hello"))
                .require("/said", "answer");
    }
}
