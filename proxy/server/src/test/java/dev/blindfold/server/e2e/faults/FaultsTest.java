package dev.blindfold.server.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.server.e2e.Answer;
import dev.blindfold.server.e2e.Twins;
import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Machine;
import dev.blindfold.testkit.Stack;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Kills and cuts at random moments. {@code -Dblindfold.faults=N} repeats each fault N times. */
class FaultsTest {
    private static final int REPEATS = Integer.getInteger("blindfold.faults", 1);
    private static final Random RANDOM = new Random(Long.getLong("blindfold.seed", 1));
    private static final Workload WRITES = new Writes();
    private static final List<Workload> WORKLOADS = List.of(WRITES, new Labels(), new Edits());
    private static final String[] ROTATE = {"key", "rotate", "entries.word"};
    private static final String ENDLESS = "SELECT a.word, b.id FROM entries a, entries b";

    private static Stack stack;

    @BeforeAll
    static void start() {
        stack = Stack.start(Cluster.start());
        stack.proxied().execute(Workload.PROGRESS);
        WORKLOADS.forEach(workload -> workload.create(stack.proxied()));
    }

    @AfterAll
    static void stop() {
        try (Cluster _ = stack.cluster();
                Stack _ = stack) {
            stack.proxy().run("", "verify").orThrow();
            assertThat(stack.proxy().log()).doesNotContain("Exception in thread", "failed inside the proxy");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"proxy", "database", "network"})
    void duringWritesLabelsAndSplices(String victim) throws Exception {
        for (int round = 0; round < REPEATS; round++) {
            strike(victim, WORKLOADS, () -> {});
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"proxy", "database"})
    void duringRotation(String victim) throws Exception {
        String cell = "SELECT word FROM entries WHERE id = -1";
        for (int round = 0; round < REPEATS; round++) {
            String before = stack.behind().value(cell);
            Process job = stack.proxy()
                    .command(ROTATE)
                    .redirectErrorStream(true)
                    .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                    .start();
            try {
                Machine.await(
                        "the rotation to begin",
                        () -> !job.isAlive() || isTrue("EXISTS (SELECT FROM pg_class WHERE relname LIKE 'bf$stage%')"));
                assertThat(job.isAlive()).isTrue();
                // A proxy's machine takes the job down with it. Without its database, the job fails by itself.
                strike(victim, List.of(WRITES), victim.equals("proxy") ? job::destroyForcibly : () -> {});
                assertThat(job.waitFor(3, TimeUnit.MINUTES)).isTrue();
            } finally {
                job.destroyForcibly();
            }
            stack.proxy().run("", ROTATE).orThrow();
            assertThat(stack.behind().value(cell)).isNotEqualTo(before);
            WRITES.assertNothingLost(stack.proxied());
        }
    }

    @Test
    void aResultThatIsCutShortIsAnError() throws Exception {
        try (Connection connection = stack.proxied().connect()) {
            Future<Answer> answer = startEndlessResult(connection);
            stack.tap().cut();
            assertThat(answer.get(3, TimeUnit.MINUTES).state()).startsWith("08");
        }
        awaitService();
    }

    @Test
    void aClientThatVanishesInAResultLeavesNothingRunning() throws Exception {
        try (Connection connection = stack.proxied().connect()) {
            String pid = Workload.value(connection, "SELECT pg_backend_pid()");
            Future<Answer> answer = startEndlessResult(connection);
            connection.abort(Runnable::run);
            assertThat(answer.get(3, TimeUnit.MINUTES).state()).startsWith("08");
            Machine.await(
                    "its session to end",
                    () -> isTrue("NOT EXISTS (SELECT FROM pg_stat_activity WHERE pid = " + pid + ")"));
        }
    }

    private static Future<Answer> startEndlessResult(Connection connection) {
        stack.tap().drain();
        Future<Answer> answer = CompletableFuture.supplyAsync(
                () -> Answer.of(connection, ENDLESS, List.of()), Thread::startVirtualThread);
        long[] returned = {0};
        Machine.await(
                "the first megabyte",
                () -> answer.isDone() || (returned[0] += stack.tap().drain().returned()) > 1 << 20);
        return answer;
    }

    /** Lets each workload commit, brings the victim down and up again, and checks the data. */
    private static void strike(String victim, List<Workload> workloads, Runnable alongside) throws Exception {
        AtomicBoolean struck = new AtomicBoolean();
        AtomicBoolean over = new AtomicBoolean();
        List<Future<?>> runs = new ArrayList<>();
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            try {
                for (Workload workload : workloads) {
                    int before = workload.acknowledged();
                    Future<?> run = threads.submit(() -> work(workload, struck, over));
                    runs.add(run);
                    Machine.await("a commit", () -> run.isDone() || workload.acknowledged() > before);
                }
                Thread.sleep(RANDOM.nextInt(500));
                struck.set(true);
                alongside.run();
                switch (victim) {
                    case "proxy" -> stack.proxy().kill();
                    case "database" -> stack.cluster().kill();
                    default -> stack.tap().cut();
                }
            } finally {
                over.set(true);
            }
        }
        switch (victim) {
            case "proxy" -> stack.proxy().restart();
            case "database" -> stack.cluster().restart();
            default -> {}
        }
        awaitService();
        for (Future<?> run : runs) {
            run.get();
        }
        for (Workload workload : workloads) {
            workload.assertNothingLost(stack.proxied());
        }
        assertThat(stack.tap().drain().contains(Twins.WORD))
                .as("plaintext reached the database")
                .isFalse();
    }

    private static void work(Workload workload, AtomicBoolean struck, AtomicBoolean over) {
        try {
            workload.run(stack.proxied(), over::get);
        } catch (SQLException e) {
            assertThat(struck).as("failed before the fault: %s", e).isTrue();
            assertThat(e.getSQLState()).as("%s", e).matches("08...|57P0.");
        }
    }

    /** Nobody helps the proxy. Until it is back it may only say that it has no connection. */
    private static void awaitService() {
        Machine.await("the proxy to serve again", () -> {
            try {
                return stack.proxied().value("SELECT word FROM entries LIMIT 1") != null;
            } catch (SQLException e) {
                assertThat(e.getSQLState()).as("%s", e).matches("08...|57P0.");
                return false;
            }
        });
    }

    private static boolean isTrue(String condition) {
        try {
            return "t".equals(stack.behind().value("SELECT " + condition));
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }
}
