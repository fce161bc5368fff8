package dev.blindfold.server.finisher;

import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.values.Collation;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Deque;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The private PostgreSQL in which statements are finished, and its pool of connections. Nothing runs until a client
 * needs it. One serves the whole proxy.
 */
public final class FinishingDatabase implements AutoCloseable {
    /** Further clients wait their turn. */
    static final int MOST_USERS = 32;

    private static final int MOST_IDLE = 8;
    private static final Duration PAUSE_AFTER_FAILURE = Duration.ofSeconds(5);

    private final ServerOptions options;
    private final SystemZones zones;
    private final NativeSortKeys sortKeys;
    private final Semaphore turns = new Semaphore(MOST_USERS, true);
    private final Deque<PrivateConnection> idle = new ConcurrentLinkedDeque<>();
    private final ReentrantLock starting = new ReentrantLock();
    private volatile boolean closed;
    private @Nullable PrivateServer server;
    private @Nullable SqlException failure;
    private long failedAt;

    public FinishingDatabase(DatabaseBuild upstream) {
        this(upstream, System.getenv());
    }

    FinishingDatabase(DatabaseBuild upstream, Map<String, String> environment) {
        this.options = new ServerOptions(upstream, environment);
        Optional<Path> programs =
                Installation.find(environment, upstream.major()).map(Installation::programs);
        this.zones = new SystemZones(programs);
        this.sortKeys = new NativeSortKeys(programs);
    }

    /** For one client. It holds nothing between uses, so it needs no closing. */
    public Finisher newFinisher() {
        return new ClientFinisher(this, null);
    }

    /** For a client whose statements may name users' collations, which are read on its connection to the database. */
    public Finisher newFinisher(SqlChannel upstream) {
        return new ClientFinisher(this, upstream);
    }

    @Override
    public void close() {
        closed = true;
        starting.lock();
        try {
            stop();
        } finally {
            starting.unlock();
        }
    }

    NativeSortKeys sortKeys() {
        return sortKeys;
    }

    Collation collation() {
        return options.collation();
    }

    /** A backend holds an array several times over: as it came, as a value, and as rows. */
    long mostArrayBytes() {
        return Math.min(options.memoryKilobytes() * 1024 / 4, 1_000_000_000);
    }

    boolean mayBeUnlike() {
        return options.mayBeUnlike();
    }

    SystemZones zones() {
        return zones;
    }

    Semaphore turns() {
        return turns;
    }

    /** The connection that was used last, since its settings are the likeliest to fit. */
    @Nullable
    PrivateConnection takeIdle() {
        return idle.pollFirst();
    }

    void giveBack(PrivateConnection connection) {
        if (closed || idle.size() >= MOST_IDLE) {
            connection.close();
        } else {
            idle.addFirst(connection);
        }
    }

    /** A new connection, to a new server if the last one has died. */
    PrivateConnection connect() {
        starting.lock();
        try {
            if (closed) {
                throw new SqlException(SqlState.ADMIN_SHUTDOWN, "the proxy is shutting down");
            }
            if (server != null && server.isAlive()) {
                try {
                    return new PrivateConnection(server.connect(), server.differences());
                } catch (UncheckedIOException | SqlException e) {
                    if (e instanceof SqlException error && error.state().equals(SqlState.TOO_MANY_CONNECTIONS)) {
                        throw new SqlException(error.state(), "too many statements are being finished at once");
                    }
                }
            }
            stop();
            server = start();
            return new PrivateConnection(server.connect(), server.differences());
        } finally {
            starting.unlock();
        }
    }

    /** A missing locale stays missing, so a failure is repeated for a while in place of running initdb each time. */
    private PrivateServer start() {
        if (failure != null && System.nanoTime() - failedAt < PAUSE_AFTER_FAILURE.toNanos()) {
            throw new SqlException(failure.fields());
        }
        try {
            return PrivateServer.start(options);
        } catch (SqlException e) {
            failure = e.state().equals(SqlState.QUERY_CANCELED) ? null : e;
            failedAt = System.nanoTime();
            throw e;
        }
    }

    private void stop() {
        for (PrivateConnection connection = takeIdle(); connection != null; connection = takeIdle()) {
            connection.close();
        }
        if (server != null) {
            server.close();
            server = null;
        }
    }
}
