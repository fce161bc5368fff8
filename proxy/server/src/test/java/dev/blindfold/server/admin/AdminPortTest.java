package dev.blindfold.server.admin;

import static dev.blindfold.server.admin.AdminClient.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Machine;
import dev.blindfold.testkit.ProxyProcess;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Health, metrics and the console's calls, on one proxy that the last test shuts down. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class AdminPortTest {
    private static final String SECRET = "Quillon";

    private static Database behind;
    private static ProxyProcess proxy;
    private static AdminClient stranger;
    private static AdminClient admin;

    @BeforeAll
    static void start() {
        behind = Cluster.shared().newDatabase();
        stranger = new AdminClient(Machine.freePort(), "none");
        proxy = ProxyProcess.init(behind)
                .withEnvironment("MANAGEMENT_ENDPOINTS_WEB_EXPOSURE_INCLUDE", "*")
                .withEnvironment("MANAGEMENT_SERVER_PORT", Integer.toString(Machine.freePort()))
                .withEnvironment("SERVER_PORT", Integer.toString(Machine.freePort()))
                .serve("--admin-listen=127.0.0.1:" + stranger.port(), "--json-logs");
        proxy.database().execute("""
                CREATE TABLE staff (id integer, name text, grade integer);
                SECURITY LABEL FOR blindfold ON COLUMN staff.name IS 'equality';
                SECURITY LABEL FOR blindfold ON COLUMN staff.grade IS 'order';
                INSERT INTO staff VALUES (1, 'Quillon', 3), (2, 'Reed', 3), (3, NULL, 3)""");
        admin = stranger.logIn(Cluster.USER, Cluster.PASSWORD);
    }

    @AfterAll
    static void stop() {
        proxy.close();
    }

    @Test
    void onlyThePortsThatWereAskedForOpen() throws IOException {
        assertThat(listeningPorts(proxy))
                .containsExactlyInAnyOrder(proxy.database().port(), stranger.port());
        try (ProxyProcess without = proxy.twin().serve()) {
            assertThat(listeningPorts(without))
                    .containsExactly(without.database().port());
        }
        assertThat(json(stranger.get("/actuator")).get("_links").propertyNames())
                .containsExactlyInAnyOrder("self", "health", "health-path", "prometheus");
        assertThat(stranger.get("/actuator/heapdump").statusCode()).isEqualTo(404);
    }

    @Test
    void aPortThatIsTakenOrUnprotectedStopsTheStart() {
        String taken = "127.0.0.1:" + stranger.port();
        Machine.Outcome outcome =
                proxy.run("", "serve", "--listen=127.0.0.1:" + Machine.freePort(), "--admin-listen=" + taken);
        assertThat(outcome.status()).isOne();
        assertThat(outcome.output().lines()).singleElement().asString().contains("cannot listen on " + taken);

        InetSocketAddress everywhere = new InetSocketAddress(9000);
        assertThatThrownBy(() -> new AdminSettings(everywhere, null, false)).hasMessageContaining("--allow-plaintext");
        assertThat(new AdminSettings(everywhere, null, true).tls()).isNull();
    }

    @Test
    void metricsCountStatementsRefusalsStagesAndFinishedRows() throws SQLException {
        try (Connection connection = proxy.database().connect()) {
            Map<String, Double> before = metrics();
            connection.createStatement().execute("SELECT 1");
            connection.createStatement().execute("SELECT grade FROM staff WHERE name = '" + SECRET + "'");
            connection.createStatement().execute("SELECT reverse(name) FROM staff ORDER BY 1");
            connection.createStatement().execute("CREATE TABLE counted (n integer)");
            for (String failing : List.of(
                    "SELECT 1 / 0", "CREATE RULE r AS ON DELETE TO staff WHERE old.name > old.name DO NOTHING")) {
                assertThatThrownBy(() -> connection.createStatement().execute(failing))
                        .isInstanceOf(SQLException.class);
            }
            Map<String, Double> rise = metrics();
            assertThat(rise.get("blindfold_sessions")).isPositive();
            rise.replaceAll((name, value) -> value - before.get(name));
            assertThat(rise)
                    .containsEntry("blindfold_statements_total{route=\"relayed\"}", 2.0)
                    .containsEntry("blindfold_statements_total{route=\"rewritten\"}", 1.0)
                    .containsEntry("blindfold_statements_total{route=\"finished\"}", 1.0)
                    .containsEntry("blindfold_statements_total{route=\"command\"}", 2.0)
                    .containsEntry("blindfold_refusals_total", 1.0)
                    .containsEntry("blindfold_errors_total{origin=\"database\"}", 1.0)
                    .containsEntry("blindfold_errors_total{origin=\"proxy\"}", 0.0)
                    .containsEntry("blindfold_finished_rows_total", 3.0);
            for (String stage : List.of("plan", "encrypt", "database", "decrypt", "finish", "other")) {
                assertThat(rise.get("blindfold_stage_seconds_total{stage=\"" + stage + "\"}"))
                        .as(stage)
                        .isPositive();
            }
        }
        assertThat(stranger.get("/actuator/prometheus").body())
                .contains("jvm_memory_used_bytes")
                .doesNotContain(SECRET, "staff");
    }

    @Test
    void healthFollowsTheDatabase() {
        Database administration = Cluster.shared().database("postgres");
        assertThat(health("")).isEqualTo("200 UP");
        administration.execute(
                "ALTER DATABASE " + behind.name() + " ALLOW_CONNECTIONS false",
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '" + behind.name() + "'");
        try {
            Machine.await("ill health", () -> health("").equals("503 DOWN"));
            assertThat(health("/readiness")).isEqualTo("503 DOWN");
            assertThat(health("/liveness")).isEqualTo("200 UP");
            assertThat(json(stranger.get("/actuator/health/database"))
                            .at("/details/sqlstate")
                            .asString())
                    .isEqualTo("08006");
            assertThat(admin.post("query", Map.of("sql", "SELECT 1")).statusCode())
                    .isEqualTo(503);
        } finally {
            administration.execute("ALTER DATABASE " + behind.name() + " ALLOW_CONNECTIONS true");
        }
        Machine.await("good health", () -> health("/readiness").equals("200 UP"));
    }

    @Test
    void onlyAListedAdminGetsIn() {
        for (String call : List.of("columns", "audit", "advice", "plan", "query")) {
            assertThat(stranger.post(call, Map.of("sql", "TABLE staff")).statusCode())
                    .isEqualTo(401);
        }
        assertThat(stranger.tryLogIn(SECRET, SECRET).statusCode()).isEqualTo(401);
        assertThat(stranger.tryLogIn(Cluster.USER, "").statusCode()).isEqualTo(401);

        AdminClient left = stranger.logIn(Cluster.USER, Cluster.PASSWORD);
        left.post("logout", Map.of());
        assertThat(left.post("columns", Map.of()).statusCode()).isEqualTo(401);

        proxy.addUser("deputy", SECRET, "--admin");
        AdminClient deputy = stranger.logIn("deputy", SECRET);
        assertThat(deputy.post("columns", Map.of()).statusCode()).isEqualTo(200);
        proxy.run("", "user", "change", "deputy", "--no-admin").orThrow();
        assertThat(deputy.post("columns", Map.of()).statusCode()).isEqualTo(401);
        assertThat(stranger.tryLogIn("deputy", SECRET).statusCode()).isEqualTo(403);
    }

    @Test
    void aLoginExpires() {
        AdminClient other = new AdminClient(Machine.freePort(), "none");
        try (var _ = proxy.twin()
                .withEnvironment("BLINDFOLD_CONSOLE_LOGIN_SECONDS", "1")
                .serve("--admin-listen=127.0.0.1:" + other.port())) {
            AdminClient brief = other.logIn(Cluster.USER, Cluster.PASSWORD);
            Machine.await(
                    "the login's end", () -> brief.post("columns", Map.of()).statusCode() == 401);
        }
    }

    @Test
    void aBurstOfFailedLoginsLocksNobodyOut() throws SQLException {
        Database forgetful = proxy.addUser("forgetful", SECRET);
        List<CompletableFuture<Integer>> tries =
                atOnce(12, () -> stranger.tryLogIn("forgetful", "wrong").statusCode());
        Machine.await("a first verdict", () -> tries.stream().anyMatch(CompletableFuture::isDone));
        assertThat(health("")).isEqualTo("200 UP");
        assertThat(forgetful.value("SELECT 1")).isEqualTo("1");
        assertThat(tries).allMatch(each -> each.join() == 401);
    }

    @Test
    void requestsThatAreNotThePagesAreTurnedAway() {
        String body = "{\"sql\": \"SELECT 1\"}";
        assertThat(admin.post("query", "text/plain", body).statusCode()).isEqualTo(415);
        assertThat(admin.get("/console/query").statusCode()).isEqualTo(405);
        HttpResponse<String> preflight = stranger.send(stranger.request("/console/login")
                .header("Origin", "http://elsewhere.invalid")
                .header("Access-Control-Request-Method", "POST")
                .method("OPTIONS", HttpRequest.BodyPublishers.noBody()));
        assertThat(preflight.headers().firstValue("Access-Control-Allow-Origin"))
                .isEmpty();
        for (String bad : List.of("{\"sql\": " + SECRET, "{}", "null", "{\"sql\": null}", "{\"sql\": \"\\u0000\"}")) {
            assertThat(admin.post("query", "application/json", bad).statusCode())
                    .as(bad)
                    .isEqualTo(400);
        }
        assertThat(admin.post("query", Map.of("sql", " ".repeat(70_000))).statusCode())
                .isEqualTo(413);
        for (HttpResponse<String> response : List.of(stranger.get("/"), admin.post("columns", Map.of()))) {
            assertThat(response.statusCode()).isEqualTo(200);
            assertThat(response.headers().allValues("Cache-Control")).containsExactly("no-store");
            assertThat(response.headers().firstValue("Content-Security-Policy").orElseThrow())
                    .contains("default-src 'none'", "frame-ancestors 'none'");
            assertThat(response.headers().firstValue("Set-Cookie")).isEmpty();
        }
    }

    @Test
    void aTraceHasTheVeryCellsThatTheDatabaseHolds() throws SQLException {
        String cell = behind.value("SELECT substr(name, 1, 20) FROM staff WHERE id = 1");
        for (String output : List.of("name", "max(reverse(reverse(name)))")) {
            JsonNode trace = admin.query("SELECT " + output + " FROM staff WHERE name = '" + SECRET + "'");
            assertThat(trace.at("/answer/rows/0/0").asString()).isEqualTo(SECRET);
            assertThat(trace.get("exchanges").toString()).doesNotContain(SECRET);
            List<JsonNode> work = trace.get("exchanges").values().stream()
                    .filter(exchange -> !exchange.get("own").asBoolean())
                    .toList();
            assertThat(work).singleElement().satisfies(exchange -> {
                assertThat(exchange.get("sql").asString()).contains("staff", "$1");
                assertThat(exchange.at("/parameters/0").asString()).startsWith(cell);
                assertThat(exchange.at("/returned/rows/0").toString()).contains(cell.substring(1));
            });
        }
    }

    @Test
    void theQueryBoxChangesNothing() throws SQLException {
        Map.of(
                        "DELETE FROM staff", "25006",
                        "SECURITY LABEL FOR blindfold ON COLUMN staff.name IS NULL", "25006",
                        "COMMIT; DELETE FROM staff", "42601",
                        "DO 'BEGIN COMMIT; END'", "2D000",
                        "COPY staff TO STDOUT", "0A000",
                        "SELECT nothing FROM pg_class", "42703")
                .forEach((sql, state) -> assertThat(
                                admin.query(sql).at("/problem/state").asString(""))
                        .as(sql)
                        .isEqualTo(state));
        assertThat(admin.query("COPY staff FROM STDIN").hasNonNull("problem")).isTrue();
        assertThat(proxy.database().value("SELECT count(*) FROM staff")).isEqualTo("3");
    }

    @Test
    void largeResultsAreCutShort() {
        JsonNode many = admin.query("SELECT generate_series(1, 1000000000)").get("answer");
        assertThat(many.get("rows").size()).isEqualTo(100);
        assertThat(many.get("more").asBoolean()).isTrue();
        assertThat(admin.query("SELECT generate_series(1, 100)")
                        .at("/answer/more")
                        .asBoolean())
                .isFalse();
        assertThat(admin.query("SELECT repeat('é', 50000)")
                        .at("/answer/rows/0/0")
                        .asString())
                .isEqualTo("é".repeat(1000) + "… (50000 characters)");
        assertThat(admin.query("SELECT repeat('x', 9000000)")
                        .at("/problem/state")
                        .asString())
                .isEqualTo("54000");
    }

    @Test
    @Order(Integer.MAX_VALUE)
    void healthTellsOfTheDrainAndTheLogIsJsonWithNoValue() throws SQLException {
        try (Connection busy = proxy.database().connect()) {
            busy.setAutoCommit(false);
            busy.createStatement().execute("INSERT INTO staff (name) VALUES ('" + SECRET + "')");
            CompletableFuture<Void> stopped = CompletableFuture.runAsync(proxy::stop);
            Machine.await("the drain", () -> health("/readiness").equals("503 OUT_OF_SERVICE"));
            assertThat(health("/liveness")).isEqualTo("200 UP");
            assertThat(metrics().get("blindfold_sessions")).isPositive();
            assertThat(admin.post("columns", Map.of()).statusCode()).isEqualTo(503);
            busy.commit();
            stopped.join();
        }
        assertThat(behind.value("SELECT count(*) FROM staff")).isEqualTo("4");
        assertThat(proxy.log()).doesNotContain(SECRET, Cluster.PASSWORD, admin.token());
        assertThat(proxy.log().lines().map(JsonMapper.shared()::readTree))
                .allMatch(line -> line.has("@timestamp") && line.has("message"))
                .noneMatch(line -> line.at("/log/level").asString().equals("ERROR"))
                .anyMatch(line -> line.get("message").asString().equals("console login from 127.0.0.1 as app"));
    }

    private static <T> List<CompletableFuture<T>> atOnce(int count, Supplier<T> work) {
        return Stream.generate(() -> CompletableFuture.supplyAsync(work, Thread::startVirtualThread))
                .limit(count)
                .toList();
    }

    private static String health(String group) {
        HttpResponse<String> response = stranger.get("/actuator/health" + group);
        return response.statusCode() + " " + json(response).get("status").asString();
    }

    private static Map<String, Double> metrics() {
        return stranger.get("/actuator/prometheus")
                .body()
                .lines()
                .filter(line -> line.startsWith("blindfold_"))
                .map(line -> line.split(" ", -1))
                .collect(Collectors.toMap(parts -> parts[0], parts -> Double.valueOf(parts[1])));
    }

    private static List<Integer> listeningPorts(ProxyProcess server) throws IOException {
        Path process = Path.of("/proc", Long.toString(server.pid()));
        Set<String> open = new HashSet<>();
        try (Stream<Path> descriptors = Files.list(process.resolve("fd"))) {
            for (Path descriptor : descriptors.toList()) {
                try {
                    open.add(Files.readSymbolicLink(descriptor).toString());
                } catch (NoSuchFileException _) {
                    // It has just been closed.
                }
            }
        }
        List<Integer> ports = new ArrayList<>();
        for (String table : List.of("net/tcp", "net/tcp6")) {
            Machine.textOf(process.resolve(table))
                    .lines()
                    .map(line -> line.strip().split("\\s+", -1))
                    .filter(fields -> fields[3].equals("0A") && open.contains("socket:[" + fields[9] + "]"))
                    .forEach(fields -> ports.add(Integer.parseInt(fields[1].replaceFirst(".*:", ""), 16)));
        }
        return ports;
    }
}
