package dev.blindfold.server.keys;

import dev.blindfold.pgwire.tls.Trust;
import dev.blindfold.values.error.SetupException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URISyntaxException;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import javax.net.ssl.HttpsURLConnection;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Requests to Vault, with the variables, the one redirect and the retries of Vault's own client. */
final class VaultClient {
    private static final Set<Integer> REDIRECTS = Set.of(301, 302, 307);
    private static final int PATIENCE_MILLIS = 30_000;

    /** The location is where a standby says that the active node is. */
    record Answer(
            URI from, int status, JsonNode body, @Nullable String location) {
        String require(String pointer, String task) {
            JsonNode found = body.at(pointer);
            if (status != 200 || !found.isValueNode()) {
                String reason = body.at("/errors/0")
                        .asString("")
                        .replaceAll("\\s+", " ")
                        .strip();
                throw new SetupException("Vault at " + from.getAuthority() + " would not " + task + ": status " + status
                        + " " + reason + advice(reason));
            }
            return found.asString();
        }

        private String advice(String reason) {
            if (reason.contains("too old")) {
                return ". Lower the key's min_decryption_version, run `blindfold key reseal`, and raise it again";
            }
            return status == 403 ? ". Check VAULT_TOKEN, its policy, and VAULT_ADDR if it is set" : "";
        }

        /** A node that is behind, overloaded or changing roles. */
        boolean mayPass() {
            return status == 412 || status == 429 || (status >= 500 && status != 501);
        }
    }

    private final URI server;
    private final KeyBytes secrets;

    VaultClient(String server, KeyBytes secrets) {
        this.server = safe(server.replaceFirst("/+$", ""));
        this.secrets = secrets;
    }

    /** An address that the token and the master key may be sent to. */
    static URI safe(String address) {
        try {
            URI uri = new URI(address).parseServerAuthority();
            if (uri.getHost() == null
                    || uri.getUserInfo() != null
                    || uri.getPort() > 65535
                    || !address.matches("https?://.*")) {
                throw new URISyntaxException(address, "no server");
            }
            if (uri.getScheme().equals("http") && !Trust.isLoopback(uri.getHost())) {
                throw new SetupException("the master key would cross the network in the clear: use https for Vault at "
                        + uri.getAuthority());
            }
            return uri;
        } catch (URISyntaxException _) {
            throw new SetupException("Vault's address, in the key source or VAULT_ADDR, looks like https://HOST:8200");
        }
    }

    Answer post(String path, Map<String, String> fields) {
        byte[] body = JsonMapper.shared().writeValueAsBytes(fields);
        String retries = secrets.setting("VAULT_MAX_RETRIES").orElse("2");
        if (!retries.matches("\\d{1,3}")) {
            throw new SetupException("VAULT_MAX_RETRIES must be a number");
        }
        for (int attempt = 1; ; attempt++) {
            boolean last = attempt > Integer.parseInt(retries);
            try {
                Answer answer = follow(send(URI.create(server + "/v1/" + path), body), body);
                if (last || !answer.mayPass()) {
                    return answer;
                }
            } catch (IOException e) {
                if (last || e.getCause() instanceof CertificateException) {
                    throw new SetupException(
                            "cannot reach Vault at " + server + ": " + e + ". Check VAULT_ADDR and VAULT_CACERT", e);
                }
            }
            pause(Duration.ofSeconds(attempt));
        }
    }

    private Answer follow(Answer answer, byte[] body) throws IOException {
        if (!REDIRECTS.contains(answer.status())
                || answer.location() == null
                || secrets.flag("VAULT_DISABLE_REDIRECTS")) {
            return answer;
        }
        URI active = safe(answer.location());
        if (server.getScheme().equals("https") && !active.getScheme().equals("https")) {
            throw new SetupException("Vault at " + server + " redirects to an address without TLS: mend its api_addr");
        }
        return send(active, body);
    }

    /** Not {@code HttpClient}, which cannot check a certificate for another name than the address's. */
    private Answer send(URI uri, byte[] body) throws IOException {
        HttpURLConnection http = (HttpURLConnection) uri.toURL().openConnection();
        if (http instanceof HttpsURLConnection https) {
            VaultTls.apply(https, secrets);
        }
        http.setInstanceFollowRedirects(false);
        http.setConnectTimeout(PATIENCE_MILLIS);
        http.setReadTimeout(PATIENCE_MILLIS);
        http.setDoOutput(true);
        http.setRequestProperty("Content-Type", "application/json");
        http.setRequestProperty("X-Vault-Request", "true");
        http.setRequestProperty("X-Vault-Token", plain(secrets.require("VAULT_TOKEN", "Vault token"), "token"));
        secrets.setting("VAULT_NAMESPACE")
                .ifPresent(namespace -> http.setRequestProperty("X-Vault-Namespace", plain(namespace, "namespace")));
        try {
            try (OutputStream out = http.getOutputStream()) {
                out.write(body);
            }
            int status = http.getResponseCode();
            try (InputStream in = status < 400 ? http.getInputStream() : http.getErrorStream()) {
                JsonNode json = parse(in == null ? new byte[0] : in.readAllBytes());
                return new Answer(uri, status, json, http.getHeaderField("Location"));
            }
        } finally {
            http.disconnect();
        }
    }

    private static JsonNode parse(byte[] body) {
        try {
            return JsonMapper.shared().readTree(body);
        } catch (JacksonException _) {
            // A load balancer's page. The status says enough.
            return JsonMapper.shared().missingNode();
        }
    }

    private static String plain(String header, String what) {
        if (!header.strip().matches("[!-~]+")) {
            throw new SetupException("the Vault " + what + " is malformed");
        }
        return header.strip();
    }

    private static void pause(Duration time) {
        try {
            Thread.sleep(time);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new SetupException("interrupted while waiting for Vault", e);
        }
    }
}
