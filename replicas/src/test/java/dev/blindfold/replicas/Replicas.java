package dev.blindfold.replicas;

import dev.blindfold.client.space.TupleSpace;
import dev.blindfold.replicas.server.Replica;
import dev.blindfold.replicas.setup.ClientFile;
import dev.blindfold.replicas.setup.Endpoint;
import dev.blindfold.replicas.setup.Founding;
import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Machine;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/** Four replicas in this JVM, each with a real engine and a database of its own. They are numbered from 1. */
final class Replicas implements AutoCloseable {
    /** Short, since a stopped replica's turn to propose costs this much. The engine lengthens it if it must. */
    private static final Duration ROUND = Duration.ofMillis(120);

    private static final String PATIENT = "?timeout=180";

    private final Cluster cluster = Cluster.start();
    private final Founding founding = new Founding(Machine.temporaryFolder("blindfold-replicas"));
    private final Map<Integer, Database> databases = new HashMap<>();
    private final Map<Integer, Replica> running = new HashMap<>();
    private final AtomicInteger files = new AtomicInteger();

    Replicas() {
        System.setProperty("blindfold.cometbft", engine());
        int first = freePorts(8);
        founding.create(IntStream.range(0, 4)
                .mapToObj(i -> new Endpoint("127.0.0.1", first + 2 * i))
                .toList());
        startAll();
    }

    static String engine() {
        return System.getProperty("blindfold.root") + "/replicas/target/cometbft";
    }

    /** The first of that many in a row. */
    static int freePorts(int count) {
        return IntStream.generate(Machine::freePort)
                .filter(first -> IntStream.range(first, first + count).allMatch(Replicas::isFree))
                .findFirst()
                .orElseThrow();
    }

    private static boolean isFree(int port) {
        try (ServerSocket _ = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            return true;
        } catch (IOException _) {
            return false;
        }
    }

    ClientFile owner() {
        return ClientFile.read(founding.owner());
    }

    Path ownerFile() {
        return founding.owner();
    }

    Path home(int number) {
        return founding.home(number);
    }

    Path newFile() {
        return founding.folder().resolve("file" + files.incrementAndGet());
    }

    Database database(int number) {
        return databases.computeIfAbsent(number, _ -> cluster.newDatabase());
    }

    Replica get(int number) {
        return running.get(number);
    }

    String address() {
        return "replicated:" + founding.owner() + PATIENT;
    }

    /** The address of a client that finds some replicas on other ports. */
    String detour(Map<Integer, Integer> ports) throws IOException {
        String text = Files.readString(founding.owner());
        for (var each : ports.entrySet()) {
            text = text.replaceFirst("(replica\\." + each.getKey() + "\\.address = .*:)\\d+", "$1" + each.getValue());
        }
        return "replicated:" + Files.writeString(newFile(), text) + PATIENT;
    }

    TupleSpace connect() throws SQLException {
        return connect(founding.owner());
    }

    static TupleSpace connect(Path client) throws SQLException {
        return TupleSpace.connect("replicated:" + client + PATIENT);
    }

    void startAll() {
        IntStream.rangeClosed(1, 4)
                .filter(number -> !running.containsKey(number))
                .forEach(this::start);
    }

    void start(int number) {
        Database database = database(number);
        String url = database.jdbcUrl() + "?user=" + database.user() + "&password=" + database.password();
        try {
            running.put(
                    number,
                    new Replica(
                            home(number),
                            new Replica.Options(url, null, ROUND),
                            line -> System.err.println("[" + number + "] " + line)));
        } catch (IOException | InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Kills its engine, with no chance to tidy up. */
    void stop(int number) {
        Replica replica = running.remove(number);
        ProcessHandle.of(replica.enginePid()).ifPresent(ProcessHandle::destroyForcibly);
        replica.close();
        Machine.await(
                "the database's sessions to end",
                () -> value(
                                number,
                                "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend'")
                        .equals("1"));
    }

    void loseDatabase(int number) {
        databases.remove(number);
    }

    String value(int number, String query) {
        try {
            return database(number).value(query);
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Waits until every running replica has run as many requests as any other. */
    void awaitLevel() {
        Machine.await(
                "the replicas to be level",
                () -> running.keySet().stream()
                                .map(number -> value(number, "SELECT position FROM replica.progress"))
                                .distinct()
                                .count()
                        == 1);
    }

    @Override
    public void close() {
        List.copyOf(running.keySet()).forEach(this::stop);
        cluster.close();
        Machine.delete(founding.folder());
    }
}
