package dev.blindfold.compatibility.applications;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Machine;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** One release of Keycloak, unpacked and running on loopback, and a client of its HTTP interface. */
final class Keycloak implements AutoCloseable {
    private static final String ADMIN = "hush.admin";
    private static final String PASSWORD = "an admin's password";

    private final Path folder = Machine.temporaryFolder("keycloak");
    private final int port = Machine.freePort();
    private final HttpClient http = HttpClient.newHttpClient();
    private final Process process;

    /** Returns once it has installed or upgraded its schema, and serves. */
    Keycloak(String release, Database database) throws IOException {
        Path archive = Application.TOOLS.resolve("keycloak-quarkus-dist-" + release + ".tar.gz");
        Machine.run(
                        new ProcessBuilder(
                                "tar", "-xzf", archive.toString(), "--strip-components=1", "-C", folder.toString()),
                        "")
                .orThrow();
        ProcessBuilder command = new ProcessBuilder(
                        folder.resolve("bin/kc.sh").toString(),
                        "start",
                        "--db=postgres",
                        "--cache=local",
                        "--hostname-strict=false",
                        "--http-enabled=true",
                        "--http-host=127.0.0.1",
                        "--http-port=" + port)
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve("log").toFile());
        command.environment()
                .putAll(Map.of(
                        "JAVA_HOME", System.getProperty("keycloak.java", System.getProperty("java.home")),
                        "JAVA_OPTS",
                                "-Xmx1g -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Dnet.bytebuddy.experimental=true",
                        "KC_DB_URL", database.jdbcUrl(),
                        "KC_DB_USERNAME", database.user(),
                        "KC_DB_PASSWORD", database.password(),
                        "KC_BOOTSTRAP_ADMIN_USERNAME", ADMIN,
                        "KC_BOOTSTRAP_ADMIN_PASSWORD", PASSWORD));
        process = command.start();
        try {
            // Each wait is of limited patience, and a first start has several long phases.
            for (String phase : new String[] {"Server configuration updated", "Listening on"}) {
                Machine.await(phase, () -> !process.isAlive() || log().contains(phase));
            }
            assertThat(process.isAlive()).as(log()).isTrue();
            Machine.await(
                    "Keycloak's first answer",
                    () -> !process.isAlive() || send(request("realms/master")).statusCode() != 503);
        } catch (RuntimeException | AssertionError e) {
            close();
            throw e;
        }
    }

    String log() {
        return Machine.textOf(folder.resolve("log"));
    }

    /** The answer to a login with a password, which has either tokens or an error. */
    JsonNode logIn(String realm, String user, String password) {
        return token(
                realm,
                "grant_type=password&client_id=admin-cli&username=" + encode(user) + "&password=" + encode(password));
    }

    JsonNode token(String realm, String form) {
        return read(send(request("realms/" + realm + "/protocol/openid-connect/token")
                .header("Content-Type", "application/x-www-form-urlencoded")
                .POST(HttpRequest.BodyPublishers.ofString(form))));
    }

    /** Calls the admin interface, below {@code admin/realms}, and asserts success. */
    JsonNode call(String method, String path, String json) {
        HttpResponse<String> response = send(request("admin/realms" + path)
                .header(
                        "Authorization",
                        "Bearer "
                                + logIn("master", ADMIN, PASSWORD)
                                        .path("access_token")
                                        .asString(""))
                .header("Content-Type", "application/json")
                .method(method, HttpRequest.BodyPublishers.ofString(json)));
        assertThat(response.statusCode())
                .as(() -> method + " " + path + ": " + response.body() + "\n" + log())
                .isBetween(200, 299);
        return read(response);
    }

    JsonNode get(String path) {
        return call("GET", path, "");
    }

    @Override
    public void close() {
        http.close();
        process.descendants().forEach(ProcessHandle::destroy);
        process.destroy();
        process.onExit().join();
        Machine.delete(folder);
    }

    private HttpRequest.Builder request(String path) {
        return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/" + path));
    }

    private HttpResponse<String> send(HttpRequest.Builder request) {
        try {
            return http.send(request.build(), HttpResponse.BodyHandlers.ofString());
        } catch (IOException e) {
            throw new UncheckedIOException(log(), e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
    }

    private static JsonNode read(HttpResponse<String> response) {
        return JsonMapper.shared().readTree(response.body());
    }

    private static String encode(String text) {
        return URLEncoder.encode(text, UTF_8);
    }
}
