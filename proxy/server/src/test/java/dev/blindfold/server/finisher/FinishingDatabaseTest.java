package dev.blindfold.server.finisher;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.testkit.Machine;
import dev.blindfold.values.Collation;
import dev.blindfold.values.Settings;
import dev.blindfold.values.error.SqlException;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class FinishingDatabaseTest {
    private final Reference plain = new Reference();
    private final Settings settings = plain.settings();
    private final Finisher finisher = plain.finishingDatabase().newFinisher();

    /** A proxy in miniature, to be killed. It prints the process ID of its backend. */
    static final class Owner {
        public static void main(String[] arguments) throws IOException {
            Finisher finisher = new FinishingDatabase(new DatabaseBuild(Integer.getInteger("major"), Collation.C, ""))
                    .newFinisher();
            System.out.println(ask(finisher, Settings.of(i -> arguments[i]), "SELECT pg_backend_pid()"));
            System.in.read();
        }

        private Owner() {}
    }

    @AfterEach
    void disconnect() {
        plain.close();
    }

    @Test
    void copiesEachClientsSettingsAndLeavesNothingForTheNext() {
        plain.set("TimeZone", "Asia/Tokyo");
        String leave =
                "SELECT current_setting('TimeZone'), set_config('a.secret', 'x', false), set_config('DateStyle', 'German', false)";
        assertThat(ask(finisher, plain.settings(), leave)).isEqualTo("Asia/Tokyo");
        assertThat(failure("SELECT 'secret', 1 / (random() * 0)::int")).isEqualTo("22012");
        String look = """
                SELECT concat(current_setting('TimeZone'), current_setting('DateStyle'), current_setting('a.secret', true),
                  (SELECT count(*) FROM pg_prepared_statements), (SELECT max(query) FROM pg_stat_activity WHERE usename = user))""";
        assertThat(ask(finisher, settings, look)).isEqualTo("UTCISO, MDY0");
    }

    @Test
    void cannotWriteOrDisturbOthers() {
        assertThat(failure("CREATE TEMP TABLE t (a int)")).isEqualTo("25006");
        for (String call : List.of(
                "lo_from_bytea(0, 'x')",
                "pg_logical_emit_message(false, 'a', 'b')",
                "pg_advisory_lock(1)",
                "pg_cancel_backend(pg_backend_pid())",
                "setseed(0)",
                "pg_read_file('PG_VERSION')",
                "set_config('temp_file_limit', '-1', true)")) {
            assertThat(failure("SELECT " + call)).as(call).isEqualTo("42501");
        }
    }

    @Test
    void timeoutsAndCancelsReachIt() {
        plain.set("statement_timeout", "300ms");
        Settings hurried = plain.settings();
        assertThatThrownBy(() -> ask(finisher, hurried, "SELECT pg_sleep(60)"))
                .hasMessageContaining("statement timeout");

        // This cancel comes between two statements, where PostgreSQL alone would lose it.
        assertThatThrownBy(() -> finisher.use(settings, channel -> {
                    finisher.cancel();
                    return channel.query("SELECT pg_sleep(60)");
                }))
                .hasMessageContaining("user request");
        finisher.cancel();
        assertThat(ask(finisher, settings, "SELECT current_setting('statement_timeout'), pg_sleep(0.1)"))
                .isEqualTo("0");
    }

    @Test
    void workInsideWorkDoesNotWaitForATurn() throws InterruptedException, ExecutionException {
        int clients = FinishingDatabase.MOST_USERS;
        CyclicBarrier allInside = new CyclicBarrier(clients);
        List<Future<String>> answers = new ArrayList<>();
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < clients; i++) {
                answers.add(threads.submit(() -> finisher.use(settings, _ -> {
                    assertThatCode(allInside::await).doesNotThrowAnyException();
                    return ask(finisher, settings, "SELECT 1");
                })));
            }
        }
        for (Future<String> answer : answers) {
            assertThat(answer.get()).isEqualTo("1");
        }
    }

    @Test
    void passesOnWhatASinkThrows() {
        UncheckedIOException gone = new UncheckedIOException(new EOFException());
        assertThatThrownBy(() -> finisher.use(
                        settings,
                        channel -> channel.run(Request.of("SELECT 1"), _ -> {
                            throw gone;
                        })))
                .isSameAs(gone);
    }

    @Test
    void survivesExhaustionAndDeathAndThenCleansUp() throws IOException {
        Map<String, String> environment = new HashMap<>(System.getenv());
        environment.put("BLINDFOLD_FINISH_MEMORY_MB", "64");
        Running second;
        try (FinishingDatabase small = new FinishingDatabase(plain.build(), environment)) {
            Finisher client = small.newFinisher();
            for (String greedy : List.of(
                    "SELECT length(repeat('x', 200000000))",
                    "SELECT repeat('x', 1000) || g FROM generate_series(1, 100000) g ORDER BY 1")) {
                assertThat(Reference.outcome(() -> ask(client, settings, greedy).getBytes(UTF_8)))
                        .isEqualTo("error 54000");
            }
            Running first = Running.of(ask(client, settings, "SELECT pg_backend_pid()"));
            assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(first.folder())))
                    .isEqualTo("rwx------");
            assertThat(Files.getOwner(first.folder()).getName()).isNotEqualTo("root");

            assertThatThrownBy(() -> client.use(settings, channel -> {
                        long busy = channel.query("SELECT pg_backend_pid()")
                                .getFirst()
                                .number(0);
                        ProcessHandle.of(busy).orElseThrow().destroyForcibly();
                        return channel.query("SELECT pg_sleep(60)");
                    }))
                    .hasMessageContaining("stopped while finishing");
            first.awaitGone();

            // This one dies while its connection is in the pool, which the next user never notices.
            Running idle = Running.of(ask(client, settings, "SELECT pg_backend_pid()"));
            idle.server().destroyForcibly();
            idle.awaitGone();
            second = Running.of(ask(client, settings, "SELECT pg_backend_pid()"));
        }
        assertThat(second.folder()).doesNotExist();
        second.awaitGone();
    }

    @Test
    void stopsWhenItsOwnerIsKilled() throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Dmajor=" + plain.build().major(),
                "-cp",
                System.getProperty("java.class.path"),
                Owner.class.getName()));
        Settings.NAMES.forEach(name -> command.add(settings.get(name)));
        Process owner = new ProcessBuilder(command).start();
        Running running;
        try {
            running = Running.of(owner.inputReader(UTF_8).readLine());
        } finally {
            owner.toHandle().destroyForcibly();
        }
        running.awaitGone();
    }

    @Test
    void refusesWithAReasonWhenItCannotStart() {
        int major = plain.build().major();
        Map<FinishingDatabase, String> reasons = Map.of(
                new FinishingDatabase(new DatabaseBuild(major + 50, Collation.C, "")),
                        "where the database has " + (major + 50),
                new FinishingDatabase(new DatabaseBuild(major, Reference.COLLATION, "2.17")),
                        "collation C.UTF-8 where the database has \"2.17\"",
                new FinishingDatabase(plain.build(), Map.of("PG_BIN", "/nonexistent")), "PG_BIN",
                new FinishingDatabase(
                                new DatabaseBuild(major, new Collation('c', "xx_XX.UTF-8", "xx_XX.UTF-8", true), "")),
                        "invalid locale");
        reasons.forEach((database, reason) -> assertThatThrownBy(
                        () -> ask(database.newFinisher(), settings, "SELECT 1"))
                .isInstanceOfSatisfying(
                        SqlException.class,
                        e -> assertThat(e.fields().toString()).contains("0A000", reason)));
    }

    @Test
    void mayDifferFromTheDatabaseIfTheOperatorSaysSo() {
        Map<String, String> environment = new HashMap<>(System.getenv());
        environment.put("BLINDFOLD_FINISH_UNLIKE", "allow");
        try (FinishingDatabase unlike = new FinishingDatabase(new DatabaseBuild(99, Collation.C, "1"), environment)) {
            assertThat(ask(unlike.newFinisher(), settings, "SELECT 1")).isEqualTo("1");
        }
    }

    private record Running(ProcessHandle server, List<ProcessHandle> children, Path folder) {
        static Running of(String backend) throws IOException {
            ProcessHandle server = ProcessHandle.of(Long.parseLong(backend))
                    .flatMap(ProcessHandle::parent)
                    .orElseThrow();
            List<String> arguments = List.of(Files.readString(Path.of("/proc/" + server.pid() + "/cmdline"))
                    .split("\0"));
            return new Running(server, server.children().toList(), Path.of(arguments.get(arguments.indexOf("-k") + 1)));
        }

        void awaitGone() {
            // A zombie that nobody reaps has no command.
            Machine.await(
                    "the private database to go",
                    () -> !Files.exists(folder)
                            && !server.isAlive()
                            && children.stream()
                                    .allMatch(
                                            child -> child.info().commandLine().isEmpty()));
        }
    }

    private String failure(String sql) {
        return Reference.outcome(() -> ask(finisher, settings, sql).getBytes(UTF_8))
                .replace("error ", "");
    }

    private static String ask(Finisher finisher, Settings settings, String sql) {
        return finisher.use(settings, channel -> channel.query(sql)).getFirst().text(0);
    }
}
