package dev.blindfold.benchmarks.memory;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.blindfold.benchmarks.measure.Footprint;
import dev.blindfold.benchmarks.measure.Table;
import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.backend.Reply;
import dev.blindfold.pgwire.upstream.Connector;
import dev.blindfold.pgwire.upstream.UpstreamAddress;
import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.ProxyProcess;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyIn;
import org.postgresql.replication.PGReplicationStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Samples what is left of the proxy's heap after a full collection, at each quarter of four long jobs. */
@Command(
        name = "memory",
        description =
                "The proxy's live heap under many connections, many statements, a large result and a change stream.")
public final class MemoryBenchmark implements Callable<Integer> {
    private static final int SAMPLES = 4;
    private static final int ROWS = 1000;

    private static final String LOOKUP = "SELECT id, salary FROM people WHERE name = ";

    /** Statements are pipelined in batches. One of each has a shape that is new to the proxy, and churns its caches. */
    private static final int BATCH = 200;

    @Option(names = "--heap", description = "The proxy's heap, in MB.")
    int heap = 256;

    @Option(names = "--connections", description = "Connections held open at once.")
    int connections = 500;

    @Option(names = "--statements", description = "Statements on one connection.")
    int statements = 1_000_000;

    @Option(names = "--rows", description = "Rows in the result for the slow reader, in thousands.")
    int thousands = 5000;

    @Option(names = "--changes", description = "Rows of the one transaction that a slow consumer follows.")
    int changes = 1_000_000;

    private final Table table = new Table("job", "done", "live heap, MB", "resident, MB");
    private long pid;

    @Override
    public Integer call() throws SQLException {
        try (Cluster cluster = Cluster.start(
                        "max_connections = " + (connections + 20), "wal_level = logical", "wal_sender_timeout = 0");
                ProxyProcess proxy = ProxyProcess.init(cluster.newDatabase())
                        .withJvmOptions("-Xmx" + heap + "m", "-XX:+UseSerialGC", Footprint.COMPACT_FULLY)
                        .serve()) {
            pid = proxy.pid();
            Database database = proxy.database();
            database.execute(
                    "CREATE TABLE people (id int, name text UNIQUE, salary int)",
                    "INSERT INTO people SELECT n, 'person ' || n, n FROM generate_series(0, " + (ROWS - 1) + ") n",
                    "SECURITY LABEL FOR blindfold ON COLUMN people.name IS 'equality'",
                    "SECURITY LABEL FOR blindfold ON COLUMN people.salary IS 'store'",
                    "ANALYZE people");
            sample("idle", 0);
            holdConnections(database);
            runStatements(database);
            readSlowly(database);
            followSlowly(proxy);
            sample("idle", 0);
        } finally {
            table.print("A heap of " + heap + " MB");
        }
        return 0;
    }

    private void holdConnections(Database database) throws SQLException {
        List<Connection> open = new ArrayList<>();
        try {
            for (int count = 1; count <= connections; count++) {
                open.add(database.connect());
                lookUpByText(open.getLast(), count % ROWS, count);
                sampleAtQuarters("connections", count, connections);
            }
            for (Connection connection : open) {
                lookUpByText(connection, 1, 0);
            }
        } finally {
            for (Connection connection : open) {
                connection.close();
            }
        }
    }

    private void runStatements(Database database) throws SQLException {
        String pipeline = String.join("; ", Collections.nCopies(BATCH - 1, LOOKUP + "?"));
        try (Connection connection = database.connect();
                PreparedStatement lookups = connection.prepareStatement(pipeline)) {
            for (int count = BATCH; count <= statements; count += BATCH) {
                for (int at = 1; at < BATCH; at++) {
                    lookups.setString(at, "person " + (count + at) % ROWS);
                }
                lookups.execute();
                for (int at = 1; at < BATCH; at++) {
                    require(lookups.getResultSet(), (count + at) % ROWS);
                    lookups.getMoreResults();
                }
                lookUpByText(connection, count % ROWS, count);
                sampleAtQuarters("statements", count, statements);
            }
        }
    }

    /** The whole result is asked for at once, so only back-pressure holds the database back. */
    private void readSlowly(Database database) {
        long rows = (long) thousands * ROWS;
        String sql = "SELECT id, name FROM people, generate_series(1, " + thousands + ")";
        AtomicLong received = new AtomicLong();
        Reply reader = message -> {
            long count = message.type() == 'D' ? received.incrementAndGet() : -1;
            if (count == 1 || count % (rows / SAMPLES) == 0) {
                stall("rows", count);
            }
            return Reply.endsExecute(message);
        };
        // The JDBC driver would either fetch in batches or hold every row.
        try (Backend client = new Connector(UpstreamAddress.parse(database.uri())).connect(Map.of())) {
            client.query(sql, reader, () -> {});
        }
        if (received.get() != rows) {
            throw new IllegalStateException("received " + received + " rows of " + rows);
        }
    }

    private void followSlowly(ProxyProcess proxy) throws SQLException {
        proxy.database()
                .execute(
                        "CREATE PUBLICATION people FOR TABLE people",
                        "SELECT pg_create_logical_replication_slot('people', 'pgoutput')");
        try (Connection writer = proxy.database().connect()) {
            CopyIn copy = writer.unwrap(PGConnection.class).getCopyAPI().copyIn("COPY people FROM STDIN");
            for (int id = 1; id <= changes; id++) {
                byte[] line = (id + "\tnewcomer " + id + "\t" + id + "\n").getBytes(UTF_8);
                copy.writeToCopy(line, 0, line.length);
            }
            copy.endCopy();
        }
        try (Connection follower = proxy.addUser("follower", "following", "--replication")
                .connect("replication=database", "assumeMinServerVersion=10", "preferQueryMode=simple")) {
            PGReplicationStream stream = follower.unwrap(PGConnection.class)
                    .getReplicationAPI()
                    .replicationStream()
                    .logical()
                    .withSlotName("people")
                    .withSlotOption("proto_version", 1)
                    .withSlotOption("publication_names", "people")
                    .start();
            for (int count = 0; count < changes; ) {
                ByteBuffer message = requireNonNull(stream.read());
                if (message.get() == 'I') {
                    count++;
                    if (!UTF_8.decode(message).toString().contains("newcomer " + count)) {
                        throw new IllegalStateException("wrong change " + count);
                    }
                    if (count == 1 || count % Math.max(1, changes / SAMPLES) == 0) {
                        stall("changes", count);
                    }
                }
            }
            stream.close();
        }
    }

    private void stall(String job, long done) {
        // Long enough for every buffer on the way to fill.
        LockSupport.parkNanos(Duration.ofSeconds(5).toNanos());
        sample(job, done);
    }

    private static void lookUpByText(Connection connection, int id, int serial) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            require(
                    statement.executeQuery((LOOKUP + "'person " + id + "'").replace("salary", "salary AS s" + serial)),
                    id);
        }
    }

    private static void require(ResultSet result, int id) throws SQLException {
        try (result) {
            if (!result.next() || result.getInt(2) != id) {
                throw new IllegalStateException("wrong answer for person " + id);
            }
        }
    }

    private void sampleAtQuarters(String job, int done, int total) {
        if (done % Math.max(1, total / SAMPLES) == 0) {
            sample(job, done);
        }
    }

    private void sample(String job, long done) {
        System.err.println(job + ": " + done);
        Footprint held = Footprint.of(pid);
        table.add(job, done, held.heapMegabytes(), held.residentMegabytes());
    }
}
