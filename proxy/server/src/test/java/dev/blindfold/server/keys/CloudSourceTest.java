package dev.blindfold.server.keys;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.azure.core.http.HttpClient;
import com.azure.core.http.jdk.httpclient.JdkHttpClientBuilder;
import com.azure.identity.ClientSecretCredentialBuilder;
import com.azure.security.keyvault.keys.KeyClientBuilder;
import dev.blindfold.pgwire.tls.OwnCertificate;
import dev.blindfold.pgwire.tls.Trust;
import dev.blindfold.server.keys.Stub.Reply;
import dev.blindfold.server.keys.Stub.Request;
import dev.blindfold.testkit.Certificate;
import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Machine;
import dev.blindfold.testkit.ProxyProcess;
import dev.blindfold.values.error.SetupException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.interfaces.RSAPublicKey;
import java.security.spec.MGF1ParameterSpec;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.crypto.Cipher;
import javax.crypto.SecretKey;
import javax.crypto.spec.OAEPParameterSpec;
import javax.crypto.spec.PSource;
import javax.crypto.spec.SecretKeySpec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Each maker's library against a stub of its service. Credentials and endpoints are always given, so that no library
 * goes looking for them.
 */
class CloudSourceTest {
    private static final byte[] SECRET = Gcm.random(2 * Generation.SECRET_BYTES);
    private static final String AWS = "arn:aws:kms:eu-west-3:000000000000:";
    private static final String GOOGLE = "projects/p/locations/global/keyRings/r/cryptoKeys/k";
    private static final Map<String, ?> TOKEN =
            Map.of("access_token", "granted", "token_type", "Bearer", "expires_in", 3600);

    private final SecretKey serviceKey = new SecretKeySpec(Gcm.random(32), "AES");
    private final AtomicBoolean busy = new AtomicBoolean(true);
    private volatile int version = 1;
    private volatile boolean disabled;

    @TempDir
    Path folder;

    @Test
    void awsSealsAHomeAndFollowsItsAlias() throws IOException {
        try (Stub kms = Stub.plain(this::aws)) {
            String none = folder.resolve("none").toString();
            checkCommands(
                    "aws-kms:" + AWS + "alias/a",
                    AWS + "key/",
                    Map.of(
                            "AWS_ENDPOINT_URL_KMS",
                            kms.url(),
                            "AWS_ACCESS_KEY_ID",
                            "visitor",
                            "AWS_SECRET_ACCESS_KEY",
                            "secret",
                            "AWS_EC2_METADATA_DISABLED",
                            "true",
                            "AWS_CONFIG_FILE",
                            none,
                            "AWS_SHARED_CREDENTIALS_FILE",
                            none));
        }
    }

    @Test
    void googleSealsAHomeUnderThePrimaryVersion() throws IOException {
        try (Stub kms = Stub.plain(this::google)) {
            Path login = Files.writeString(folder.resolve("login.json"), """
                    {"type": "authorized_user", "client_id": "id", "client_secret": "secret",
                     "refresh_token": "refresh", "token_uri": "%s/token"}""".formatted(kms.url()));
            checkCommands(
                    "gcp-kms:" + GOOGLE,
                    GOOGLE + "/cryptoKeyVersions/",
                    Map.of(
                            GoogleKey.ENDPOINT,
                            kms.url(),
                            "GOOGLE_APPLICATION_CREDENTIALS",
                            login.toString(),
                            "NO_GCE_CHECK",
                            "true"));
        }
    }

    @Test
    void azureSealsUnderTheNewestVersion() throws IOException, GeneralSecurityException {
        KeyPairGenerator generator = KeyPairGenerator.getInstance("RSA");
        generator.initialize(2048);
        List<KeyPair> versions = List.of(generator.generateKeyPair(), generator.generateKeyPair());
        Certificate certificate = Certificate.create(folder, "vault", "IP:127.0.0.1");
        var tls = Trust.authorities(
                certificate.file(),
                OwnCertificate.load(certificate.file(), certificate.key(), null).managers());
        HttpClient http =
                new JdkHttpClientBuilder(java.net.http.HttpClient.newBuilder().sslContext(tls)).build();
        try (Stub vault = Stub.secure(tls, false, request -> azure(request, versions))) {
            check(new AzureKey(
                    vault.url() + "/keys/k",
                    new KeyClientBuilder().httpClient(http).disableChallengeResourceVerification(),
                    new ClientSecretCredentialBuilder()
                            .authorityHost(vault.url())
                            .disableInstanceDiscovery()
                            .httpClient(http)
                            .tenantId("tenant")
                            .clientId("id")
                            .clientSecret("secret")
                            .build()));
        }
        assertThat(HttpClient.createDefault().getClass().getName()).contains(".jdk.");
    }

    @Test
    void aMalformedNameIsAnsweredWithTheRightShape() {
        KeyBytes none = new KeyBytes(Map.of());
        for (String name :
                List.of("aws-kms:alias/a", "gcp-kms:" + GOOGLE + "/cryptoKeyVersions/1", "azure-kv:http://v/keys/k")) {
            assertThatThrownBy(() -> KeySource.parse(name, none))
                    .hasMessageContaining("looks like " + name.split(":", 2)[0]);
        }
        assertThatThrownBy(() -> KeySource.parse("kms", none)).hasMessageContaining("a key source is");
    }

    private void check(CloudKey key) {
        KeySource source = new CloudSource("the key", key);
        String old = source.seal(SECRET);
        assertThat(source.isOutdated(old)).isFalse();
        version = 2;
        assertThat(source.isOutdated(old)).isTrue();
        assertThat(source.open(old)).isEqualTo(SECRET);
        assertThat(source.open(source.seal(SECRET))).isEqualTo(SECRET);
        assertThat(busy).as("the first request was turned away").isFalse();
        disabled = true;
        assertThatThrownBy(() -> source.open(old))
                .isInstanceOf(SetupException.class)
                .hasMessageContainingAll(key.service() + " would not decrypt", "switched off")
                .hasMessageNotContaining("\n");
    }

    /** These two libraries take everything from the environment, so they are tested as the commands use them. */
    private void checkCommands(String source, String versionPrefix, Map<String, String> environment) {
        try (ProxyProcess proxy = ProxyProcess.blank(Cluster.shared().newDatabase())) {
            Path key = proxy.home().resolve(KeyFile.NAME);
            assertThat(run(proxy, environment, "init --upstream postgresql://a@127.0.0.1/a --key-source " + source)
                            .orThrow()
                            .output())
                    .startsWith("Created");
            assertThat(key).content().contains("key = " + versionPrefix + "1 ");
            version = 2;
            run(proxy, environment, "key reseal").orThrow();
            assertThat(key).content().contains("key = " + versionPrefix + "2 ");
            disabled = true;
            assertThat(run(proxy, environment, "key reseal").output().lines())
                    .singleElement()
                    .asString()
                    .contains("would not decrypt", "switched off");
        }
    }

    private static Machine.Outcome run(ProxyProcess proxy, Map<String, String> environment, String arguments) {
        ProcessBuilder command = proxy.command(arguments.split(" "));
        command.environment().keySet().removeIf(name -> name.matches("(AWS|GOOGLE|CLOUDSDK)_.*"));
        command.environment().putAll(environment);
        return Machine.run(command, "");
    }

    private Reply aws(Request request) {
        assertThat(request.header("Authorization")).contains("Credential=visitor/", "/eu-west-3/kms/");
        if (busy.getAndSet(false)) {
            return new Reply(503, Map.of());
        } else if (disabled) {
            return new Reply(400, Map.of("__type", "DisabledException", "message", "switched off"));
        }
        String key = request.text("KeyId").replace("alias/a", "key/" + version);
        byte[] context = (key + request.json().required("EncryptionContext")).getBytes(UTF_8);
        return new Reply(
                200,
                request.header("X-Amz-Target").endsWith(".Encrypt")
                        ? Map.of(
                                "KeyId",
                                key,
                                "CiphertextBlob",
                                Gcm.seal(serviceKey, request.bytes("Plaintext"), context))
                        : Map.of(
                                "Plaintext",
                                Gcm.open(serviceKey, request.bytes("CiphertextBlob"), context)
                                        .orElseThrow()));
    }

    private Reply google(Request request) {
        if (request.path().equals("/token")) {
            return new Reply(200, TOKEN);
        }
        assertThat(request.header("Authorization")).isEqualTo("Bearer granted");
        if (busy.getAndSet(false)) {
            return new Reply(503, Map.of());
        } else if (disabled) {
            return new Reply(400, Map.of("error", Map.of("code", 400, "message", "switched off")));
        }
        byte[] context = request.bytes("additionalAuthenticatedData");
        if (request.path().equals("/v1/" + GOOGLE + ":encrypt")) {
            byte[] sealed = Gcm.seal(serviceKey, request.bytes("plaintext"), context);
            return new Reply(200, Map.of("name", GOOGLE + "/cryptoKeyVersions/" + version, "ciphertext", sealed));
        }
        assertThat(request.path()).isEqualTo("/v1/" + GOOGLE + ":decrypt");
        return new Reply(
                200,
                Map.of(
                        "plaintext",
                        Gcm.open(serviceKey, request.bytes("ciphertext"), context)
                                .orElseThrow()));
    }

    private Reply azure(Request request, List<KeyPair> versions) throws GeneralSecurityException {
        String self = "https://" + request.header("Host");
        if (request.path().equals("/tenant/oauth2/v2.0/token")) {
            return new Reply(200, TOKEN);
        } else if (!request.header("Authorization").equals("Bearer granted")) {
            String challenge = "Bearer authorization=\"" + self + "/tenant\", resource=\"" + self + "\"";
            return new Reply(401, Map.of("WWW-Authenticate", challenge), Map.of());
        } else if (busy.getAndSet(false)) {
            return new Reply(503, Map.of());
        } else if (disabled) {
            return new Reply(403, Map.of("error", Map.of("code", "Forbidden", "message", "switched off")));
        }
        List<String> path = List.of(request.path().substring(1).split("/", 0));
        assertThat(path).startsWith("keys", "k");
        int wanted = path.size() > 2 ? Integer.parseInt(path.get(2)) : version;
        KeyPair pair = versions.get(wanted - 1);
        String id = self + "/keys/k/" + wanted;
        Base64.Encoder base64 = Base64.getUrlEncoder().withoutPadding();
        if (path.size() < 4) {
            RSAPublicKey open = (RSAPublicKey) pair.getPublic();
            Map<String, ?> key = Map.of(
                    "kid", id,
                    "kty", "RSA",
                    "key_ops", List.of("wrapKey", "unwrapKey"),
                    "n", base64.encodeToString(open.getModulus().toByteArray()),
                    "e", base64.encodeToString(open.getPublicExponent().toByteArray()));
            return new Reply(200, Map.of("key", key, "attributes", Map.of("enabled", true)));
        }
        assertThat(request.text("alg")).isEqualTo("RSA-OAEP-256");
        boolean wraps = path.getLast().equals("wrapkey");
        Cipher rsa = Cipher.getInstance("RSA/ECB/OAEPPadding");
        rsa.init(
                wraps ? Cipher.ENCRYPT_MODE : Cipher.DECRYPT_MODE,
                wraps ? pair.getPublic() : pair.getPrivate(),
                new OAEPParameterSpec("SHA-256", "MGF1", MGF1ParameterSpec.SHA256, PSource.PSpecified.DEFAULT));
        return new Reply(200, Map.of("kid", id, "value", base64.encodeToString(rsa.doFinal(request.bytes("value")))));
    }
}
