package dev.blindfold.server.finisher;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.backend.Reply;
import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.pgwire.message.Bind;
import dev.blindfold.pgwire.message.ErrorResponse;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Parse;
import dev.blindfold.values.Settings;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** A pooled connection to the private database. Each use is one read-only transaction, which is rolled back. */
final class PrivateConnection implements AutoCloseable {
    private static final String TIMEOUT = "statement_timeout";

    private final Backend backend;
    private final @Nullable Differences differences;
    private final Map<String, String> applied = new HashMap<>();

    PrivateConnection(Backend backend, @Nullable Differences differences) {
        this.differences = differences;
        this.backend = backend;
    }

    /** Copies the settings that differ from the last user's, and opens the transaction. */
    SqlChannel begin(Settings settings) {
        settings.values().forEach((name, value) -> {
            if (!name.equals(TIMEOUT) && !value.equals(applied.get(name))) {
                apply(name, value);
            }
        });
        if (!backend.isSynced()) {
            // Committed, or the rollback would undo them.
            backend.sync();
        }
        send(Request.of("BEGIN READ ONLY"));
        if (!settings.get(TIMEOUT).equals("0")) {
            // Local, so that it cannot cut short the next user's set-up.
            send(Request.of("SELECT set_config($1, $2, true)", TIMEOUT, settings.get(TIMEOUT)));
        }
        // This also finds a connection that died in the pool, before any work is lost to it.
        backend.await();
        return new PrivateChannel(
                backend.channel(), differences == null ? UnaryOperator.identity() : differences::explain);
    }

    @Nullable
    Differences differences() {
        return differences;
    }

    /** Removes every trace of the work, and says whether the connection can be used again. */
    boolean reset() {
        try {
            if (backend.isFailed()) {
                backend.sync();
            }
            send(Request.of("ROLLBACK"));
            send(Request.of("DEALLOCATE ALL"));
            backend.sync();
            return backend.status() == 'I';
        } catch (SqlException | UncheckedIOException _) {
            return false;
        }
    }

    void cancel() {
        backend.cancel();
    }

    @Override
    public void close() {
        backend.close();
    }

    private void apply(String name, String value) {
        try {
            backend.channel().execute("SELECT set_config($1, $2, false)", name, value);
            applied.put(name, value);
        } catch (SqlException e) {
            if (ErrorResponse.isFatal(e) || e.state().equals(SqlState.QUERY_CANCELED)) {
                throw e;
            }
            throw SqlException.refusal(
                    "this statement must be finished outside the database, where " + name + " cannot be \"" + value
                            + "\"",
                    "Change the setting, or install what it names on the proxy's machine.");
        }
    }

    private void send(Request request) {
        backend.parse(new Parse("", request.sql(), request.types()), Reply.IGNORE);
        backend.bind(new Bind("", "", request.parameters(), Formats.TEXT), Reply.IGNORE);
        backend.execute("", 0, Reply::endsExecute);
    }
}
