package dev.blindfold.testkit;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.testcontainers.containers.GenericContainer;

/** The proxy as users run it: a home folder, and each command in a JVM of its own on the current class path. */
public final class ProxyProcess implements AutoCloseable {
    private static final String MAIN = "dev.blindfold.server.Main";

    private final Path folder = Machine.temporaryFolder("blindfold-proxy");
    private volatile Database database;
    private final Map<String, String> environment = new HashMap<>();
    private List<String> jvmOptions = List.of("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1");
    private Supplier<List<String>> loading = () -> QuickStart.options(ProxyProcess::train);
    private List<String> serveOptions = List.of();
    private volatile @Nullable Process server;
    private volatile @Nullable GenericContainer<?> container;
    private volatile boolean isShared;

    private ProxyProcess(Database upstream) {
        database = new Database(Machine.freePort(), upstream.name(), Cluster.USER, Cluster.PASSWORD);
    }

    /** A proxy whose home does not exist yet, for running {@code init} by hand or copying another's home. */
    public static ProxyProcess blank(Database upstream) {
        ProxyProcess proxy = new ProxyProcess(upstream);
        Machine.closeAtExit(proxy::remove);
        return proxy;
    }

    /** A new home with one admin, {@link Cluster#USER}. It does not serve yet. */
    public static ProxyProcess init(Database upstream) {
        ProxyProcess proxy = blank(upstream);
        proxy.run("", "init", "--upstream", upstream.uri()).orThrow();
        proxy.addUser(Cluster.USER, Cluster.PASSWORD, "--admin");
        return proxy;
    }

    /** A new home with one admin, serving. */
    public static ProxyProcess start(Database upstream) {
        return init(upstream).serve();
    }

    /** Like {@link #start}, but in a container if there is an engine, so its files and process are out of reach. */
    static ProxyProcess startShared(Database upstream) {
        ProxyProcess proxy;
        if (Placement.chosen() == Placement.CONTAINERS) {
            proxy = blank(upstream);
            proxy.container = Containers.startProxy(upstream, proxy.database, proxy.jvmOptions);
        } else {
            proxy = start(upstream);
        }
        proxy.isShared = true;
        return proxy;
    }

    /** A second proxy for the same database, with a copy of this one's home. It does not serve yet. */
    public ProxyProcess twin() {
        ProxyProcess twin = blank(database);
        Machine.run(
                        new ProcessBuilder(
                                "cp", "-a", home().toString(), twin.home().toString()),
                        "")
                .orThrow();
        return twin;
    }

    /** Replaces the JVM's options, whose defaults favour a quick start over speed. */
    public ProxyProcess withJvmOptions(String... options) {
        jvmOptions = List.of(options);
        loading = QuickStart::without;
        return this;
    }

    public ProxyProcess withEnvironment(String name, String value) {
        environment.put(name, value);
        return this;
    }

    public Path home() {
        requireOwn();
        return folder.resolve("home");
    }

    /** The database as the admin sees it through this proxy. */
    public Database database() {
        return database;
    }

    /** Makes {@link #database} another of the same server. */
    void turnTo(String name) {
        database = database.named(name);
    }

    public long pid() {
        requireOwn();
        return requireNonNull(server, "not serving").pid();
    }

    /** All that {@code serve} has printed, over every restart. */
    public String log() {
        GenericContainer<?> running = container;
        return running == null ? Machine.textOf(folder.resolve("log")) : running.getLogs();
    }

    public Database addUser(String name, String password, String... options) {
        run(password + "\n", join(List.of("user", "add", name), List.of(options)))
                .orThrow();
        return database.as(name, password);
    }

    /** Runs a command on this home to its end, with this text as its standard input. */
    public Machine.Outcome run(String input, String... arguments) {
        GenericContainer<?> running = container;
        if (running == null) {
            return Machine.run(localCommand(arguments), input);
        }
        // Testcontainers' own exec has no standard input.
        List<String> exec = List.of("docker", "exec", "--interactive", running.getContainerId(), "blindfold");
        return Machine.run(new ProcessBuilder(join(exec, List.of(arguments))), input);
    }

    /** A command on this home, not yet started. */
    public ProcessBuilder command(String... arguments) {
        requireOwn();
        return localCommand(arguments);
    }

    /** Loads the classes that most tests need. The JVM writes its cache as it stops. */
    private static void train(List<String> options) {
        try (Cluster cluster = Cluster.start()) {
            Database upstream = cluster.newDatabase();
            try (ProxyProcess proxy = blank(upstream)) {
                proxy.loading = QuickStart::without;
                proxy.run("", "init", "--upstream", upstream.uri()).orThrow();
                proxy.addUser(Cluster.USER, Cluster.PASSWORD, "--admin");
                proxy.loading = () -> options;
                proxy.serve()
                        .database()
                        .execute(
                                "CREATE TABLE t (id int PRIMARY KEY, word text UNIQUE CHECK (word <> ''))",
                                "SECURITY LABEL FOR blindfold ON COLUMN t.word IS 'order, like'",
                                "INSERT INTO t VALUES (1, 'a')",
                                "UPDATE t SET word = upper(word) WHERE word LIKE 'a%'",
                                "CREATE VIEW v AS SELECT word || '!' FROM t",
                                "TABLE v");
                proxy.stop();
            }
        }
    }

    private ProcessBuilder localCommand(String... arguments) {
        List<String> line = new ArrayList<>();
        line.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        line.addAll(jvmOptions);
        line.add("--enable-native-access=ALL-UNNAMED");
        line.addAll(loading.get());
        String parser = System.getProperty("blindfold.parser");
        if (parser != null) {
            line.add("-Dblindfold.parser=" + parser);
        }
        line.add(MAIN);
        line.addAll(List.of(arguments));
        line.addAll(List.of("--home", folder.resolve("home").toString()));
        ProcessBuilder command = new ProcessBuilder(line);
        command.environment().putAll(environment);
        return command;
    }

    /** Starts {@code serve} and waits for its port. If it exits instead, the exception has its status and log. */
    public ProxyProcess serve(String... options) {
        serveOptions = List.of(options);
        Process process;
        try {
            process = command(join(List.of("serve", "--listen", "127.0.0.1:" + database.port()), serveOptions))
                    .redirectErrorStream(true)
                    .redirectOutput(ProcessBuilder.Redirect.appendTo(
                            folder.resolve("log").toFile()))
                    .start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        server = process;
        Machine.await("the proxy's port", () -> !process.isAlive() || Machine.isListening(database.port()));
        if (!process.isAlive()) {
            throw new IllegalStateException("serve exited with status " + process.exitValue() + ":\n" + log());
        }
        return this;
    }

    /** Sends SIGTERM and waits while the proxy drains. */
    public void stop() {
        requireOwn();
        end(Process::destroy);
    }

    /** Sends SIGKILL. */
    public void kill() {
        requireOwn();
        end(Process::destroyForcibly);
    }

    /** Stops the proxy if it runs, and serves again on the same port with the same options. */
    public void restart() {
        stop();
        serve(serveOptions.toArray(String[]::new));
    }

    @Override
    public void close() {
        requireOwn();
        remove();
    }

    /** Fails with no engine too, so that a test that passes there also passes in containers. */
    private void requireOwn() {
        if (isShared) {
            throw new IllegalStateException("this needs a proxy of the test's own: use Stack.start()");
        }
    }

    private synchronized void remove() {
        GenericContainer<?> running = container;
        if (running != null) {
            running.stop();
        }
        end(process -> {
            process.destroy();
            // A test may have left a transaction open, which draining would wait for.
            process.onExit()
                    .completeOnTimeout(process, 5, TimeUnit.SECONDS)
                    .join()
                    .destroyForcibly();
        });
        Machine.delete(folder);
    }

    private void end(Consumer<Process> signal) {
        Process process = server;
        if (process != null) {
            signal.accept(process);
            process.onExit().join();
        }
    }

    private static String[] join(List<String> first, List<String> second) {
        return Stream.concat(first.stream(), second.stream()).toArray(String[]::new);
    }
}
