package dev.blindfold.server.catalog;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.pgwire.message.ErrorResponse;
import dev.blindfold.pgwire.upstream.Connector;
import dev.blindfold.sql.parse.Grammar;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The proxy's own connection, which always sees the latest commit. Threads take turns, and it reconnects itself. */
public sealed class ControlConnection implements AutoCloseable permits BorrowedConnection {
    /** Overrides whatever the role or the database sets by default. */
    public static final Map<String, String> SETTINGS = Map.of(
            "application_name", "blindfold catalog",
            "client_encoding", "UTF8",
            "search_path", "pg_catalog, pg_temp",
            "default_transaction_isolation", "read committed",
            "default_transaction_read_only", "off",
            "jit", "off");

    private static final int PATIENCE_SECONDS = 30;

    private final Connector connector;
    private final ReentrantLock turn = new ReentrantLock(true);
    private volatile @Nullable Backend backend;
    private volatile boolean closed;

    public ControlConnection(Connector connector) {
        this.connector = connector;
    }

    /** A further one to the same database. */
    ControlConnection another() {
        return new ControlConnection(connector);
    }

    /** Runs work in a transaction of its own, twice if the connection turns out to be dead. Gives 08006 if it stays so. */
    public <T extends @Nullable Object> T run(Function<SqlChannel, T> work) {
        awaitTurn();
        try {
            for (boolean last = backend == null; ; last = true) {
                try {
                    return connection().transact(work);
                } catch (OutOfMemoryError e) {
                    // It may have stopped in the middle of a message.
                    disconnect();
                    throw e;
                } catch (UncheckedIOException | SqlException e) {
                    if (e instanceof SqlException error && !ErrorResponse.isFatal(error)) {
                        throw e;
                    }
                    disconnect();
                    if (last) {
                        throw lost(e instanceof SqlException error ? error.text() : "the connection broke");
                    }
                }
            }
        } finally {
            turn.unlock();
        }
    }

    /** Hangs up until the next work, unless some is in hand. */
    public void letGo() {
        if (turn.tryLock()) {
            try {
                disconnect();
            } finally {
                turn.unlock();
            }
        }
    }

    @Override
    public void close() {
        closed = true;
        disconnect();
    }

    private void awaitTurn() {
        try {
            if (!turn.tryLock(PATIENCE_SECONDS, TimeUnit.SECONDS)) {
                // Whoever has the turn may be waiting on a network that drops everything.
                disconnect();
                throw lost("it does not answer");
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw lost("interrupted");
        }
    }

    private Backend connection() {
        if (closed) {
            throw lost("the proxy is stopping");
        }
        Backend current = backend;
        if (current == null) {
            current = connector.connect(SETTINGS);
            Grammar.follow(current.settings().getOrDefault("server_version", ""));
            backend = current;
        }
        return current;
    }

    private void disconnect() {
        Backend current = backend;
        backend = null;
        if (current != null) {
            current.close();
        }
    }

    private static SqlException lost(String reason) {
        return new SqlException(SqlState.CONNECTION_FAILURE, "the proxy cannot read its catalog: " + reason);
    }
}
