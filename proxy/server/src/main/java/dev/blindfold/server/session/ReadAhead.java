package dev.blindfold.server.session;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.message.ErrorResponse;
import dev.blindfold.server.execute.Pulled;
import dev.blindfold.server.spool.RowSpool;
import dev.blindfold.server.spool.Spool;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The rows of a portal or cursor that the proxy computes. It computes them in batches, so it is ahead of the client. */
final class ReadAhead implements AutoCloseable {
    /** The classes of error that a row's values cause, directly or in a routine. */
    private static final String OF_A_ROW = "(21|22|2F|38|39|P0).*";

    private static final String SAVEPOINT = "SAVEPOINT \"blindfold ahead\"";

    interface Opener {
        Pulled open(Spool spool, RowSpool rows);
    }

    private final ClientState state;
    private final Spool spool;
    private final RowSpool rows;
    private final Pulled source;
    private boolean more = true;
    private boolean broken;

    /** What computing the next row gave, which is no error until the client asks for that row. */
    private @Nullable SqlException failure;

    /** Computes the first rows, which fixes the snapshot. Nothing may be unanswered. */
    static ReadAhead of(ClientState state, boolean isQuery, Opener opener) {
        Spool spool = state.spools().open();
        try {
            ReadAhead ahead = new ReadAhead(state, spool, opener);
            if (isQuery) {
                ahead.pull();
            } else {
                ahead.more = ahead.source.advance();
            }
            return ahead;
        } catch (RuntimeException e) {
            spool.close();
            throw e;
        }
    }

    private ReadAhead(ClientState state, Spool spool, Opener opener) {
        this.state = state;
        this.spool = spool;
        this.rows = new RowSpool(spool);
        this.source = opener.open(spool, rows);
    }

    /** Whether there is a row with this number, from 0. Throws the error that comes before it. May use the database. */
    boolean has(long number) {
        if (broken) {
            throw new SqlException(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, "the portal cannot be run");
        }
        broken = true;
        while (number >= rows.size() && more) {
            pull();
        }
        if (number >= rows.size() && failure != null) {
            throw failure;
        }
        broken = false;
        return number < rows.size();
    }

    /** The rows so far. */
    RowSpool rows() {
        return rows;
    }

    /** Computes all the rows, and returns the error that follows them. */
    Optional<SqlException> complete() {
        while (more) {
            pull();
        }
        return Optional.ofNullable(failure);
    }

    String tag() {
        return source.tag();
    }

    /** A client has asked for more rows, which PostgreSQL times as a statement of its own. */
    void resume() {
        source.restartClock();
    }

    @Override
    public void close() {
        spool.close();
        if (more || failure != null) {
            state.beforeNext(source::stop);
        }
    }

    private void pull() {
        Backend backend = state.backend();
        // Only a savepoint keeps an error in the database from aborting the transaction now.
        boolean guarded = state.isInBlock();
        if (guarded) {
            state.database().execute(SAVEPOINT);
        }
        try {
            more = source.advance();
        } catch (SqlException e) {
            if (ErrorResponse.isFatal(e) || !e.state().matches(OF_A_ROW) || (backend.isFailed() && !guarded)) {
                throw e;
            }
            more = false;
            failure = e;
        }
        if (backend.isFailed()) {
            backend.sync();
            backend.transact(channel -> channel.execute("ROLLBACK TO " + SAVEPOINT));
            state.forget();
        }
        if (guarded) {
            state.database().execute("RELEASE " + SAVEPOINT);
        }
    }
}
