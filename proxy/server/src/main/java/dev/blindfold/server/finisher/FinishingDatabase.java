package dev.blindfold.server.finisher;

import static java.util.Objects.requireNonNull;

import dev.blindfold.server.definition.DefinitionSource;
import dev.blindfold.server.definition.Definitions;
import dev.blindfold.values.Collation;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Predicate;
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
    private @Nullable Workspaces workspaces;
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
        return newFinisher(DefinitionSource.NONE);
    }

    /** For a client whose statements may use the users' types and functions. */
    public Finisher newFinisher(DefinitionSource definitions) {
        return new ClientFinisher(this, definitions);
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

    SystemZones zones() {
        return zones;
    }

    Semaphore turns() {
        return turns;
    }

    /** The connection that was used last, since its settings are the likeliest to fit. */
    @Nullable
    PrivateConnection takeIdle(Definitions definitions) {
        for (PrivateConnection each : List.copyOf(idle)) {
            if (each.workspace().has(definitions) && idle.remove(each)) {
                return each;
            }
        }
        return null;
    }

    void giveBack(PrivateConnection connection) {
        idle.addFirst(connection);
        if (closed || idle.size() > MOST_IDLE) {
            Optional.ofNullable(idle.pollLast()).ifPresent(PrivateConnection::close);
        }
    }

    /** A new connection, to a new server if the last one has died. */
    PrivateConnection connect(Definitions definitions) {
        starting.lock();
        try {
            if (closed) {
                throw new SqlException(SqlState.ADMIN_SHUTDOWN, "the proxy is shutting down");
            }
            if (server != null && server.isAlive()) {
                try {
                    return open(server, definitions);
                } catch (UncheckedIOException | SqlException e) {
                    if (e instanceof SqlException error && error.state().equals(SqlState.TOO_MANY_CONNECTIONS)) {
                        throw new SqlException(error.state(), "too many statements are being finished at once");
                    }
                }
            }
            stop();
            server = start();
            workspaces = new Workspaces(server, options.mayBeUnlike(), old -> closeIdle(old::equals));
            return open(server, definitions);
        } finally {
            starting.unlock();
        }
    }

    private PrivateConnection open(PrivateServer running, Definitions definitions) {
        return new PrivateConnection(requireNonNull(workspaces).with(definitions), running.differences());
    }

    private void closeIdle(Predicate<Workspace> unwanted) {
        for (PrivateConnection each : List.copyOf(idle)) {
            if (unwanted.test(each.workspace()) && idle.remove(each)) {
                each.close();
            }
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
        closeIdle(_ -> true);
        if (server != null) {
            server.close();
            server = null;
        }
    }
}
