package dev.blindfold.server.finisher;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.backend.Reply;
import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.pgwire.message.Bind;
import dev.blindfold.pgwire.message.Descriptions;
import dev.blindfold.pgwire.message.ErrorResponse;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Parse;
import dev.blindfold.server.spool.Headroom;
import dev.blindfold.values.Description;
import dev.blindfold.values.Settings;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A pooled connection to the private database. Each use is one read-only transaction, which leaves nothing behind. */
final class PrivateConnection implements AutoCloseable {
    private static final String TIMEOUT = "statement_timeout";
    private static final String SMALL = "set-up";
    private static final String SET_LOCALLY = "SELECT set_config($1, $2, true)";

    private final Workspace workspace;
    private final Backend backend;
    private final @Nullable Differences differences;
    private final KeptStatements kept;
    private final Headroom headroom = new Headroom();
    private final Map<String, String> applied = new HashMap<>();
    private boolean inBlock;
    private boolean inStep = true;

    PrivateConnection(Workspace workspace, @Nullable Differences differences) {
        this.differences = differences;
        this.workspace = workspace;
        this.backend = workspace.connect();
        this.kept = new KeptStatements(backend);
        backend.admitRows(headroom::claimForRow);
    }

    /** Copies the settings that differ from the last user's. */
    PrivateChannel adopt(Settings settings) {
        settings.values().forEach((name, value) -> {
            if (!name.equals(TIMEOUT) && !value.equals(applied.get(name))) {
                // Their literals were read under the old value.
                kept.closeAll();
                apply(name, value);
            }
        });
        if (!backend.isSynced()) {
            // Committed, or a rollback would undo them.
            backend.sync();
        }
        return new PrivateChannel(
                backend.channel(),
                error -> workspace.explain(differences == null ? error : differences.explain(error)));
    }

    /** Opens a transaction, for work of several statements. */
    SqlChannel begin(Settings settings) {
        SqlChannel channel = adopt(settings);
        inBlock = true;
        send(Request.of("BEGIN READ ONLY"));
        limitTime(settings);
        // This also finds a connection that died in the pool, before any work is lost to it.
        backend.await();
        return channel;
    }

    /** Runs a query in a transaction of its own, with one round trip. */
    void exchange(Settings settings, Exchange exchange, Translation translation, Consumer<Row> sink) {
        Request request = exchange.request();
        limitTime(settings);
        String name = "";
        if (request.changed().isEmpty()) {
            name = kept.prepare(request.sql(), exchange.types());
        } else {
            request.changed().forEach(it -> send(Request.of(SET_LOCALLY, it.setting(), it.atParse())));
            backend.parse(new Parse(name, request.sql(), exchange.types()), Reply.IGNORE);
            request.changed().forEach(it -> send(Request.of(SET_LOCALLY, it.setting(), it.current())));
        }
        inStep = false;
        backend.bind(new Bind("", name, request.parameters(), request.results()), exchange.arrays(), Reply.IGNORE);
        inStep = true;
        List<Description.Field> fields = new ArrayList<>();
        if (translation.affects(request.results())) {
            backend.describe('P', "", message -> {
                fields.addAll(Descriptions.readFields(message));
                return true;
            });
        }
        Consumer<Row> translated = translation.toDatabase(fields, request.results(), sink);
        backend.execute("", 0, message -> {
            if (message.type() == 'D') {
                translated.accept(new Row(message.values()));
            }
            return Reply.endsExecute(message);
        });
        backend.sync();
    }

    Workspace workspace() {
        return workspace;
    }

    @Nullable
    Differences differences() {
        return differences;
    }

    /** Removes every trace of the work, and says whether the connection can be used again. */
    boolean reset() {
        headroom.close();
        try {
            if (inStep && backend.isFailed()) {
                backend.sync();
            }
            if (inBlock) {
                inBlock = false;
                send(Request.of("ROLLBACK"));
                backend.closeOwnStatement();
            }
            if (inStep && !backend.isSynced()) {
                backend.sync();
            }
            return inStep && backend.status() == 'I';
        } catch (SqlException | UncheckedIOException _) {
            return false;
        }
    }

    void cancel() {
        backend.cancel();
    }

    @Override
    public void close() {
        headroom.close();
        backend.close();
        workspace.disconnected();
    }

    /** Locally, so that it cannot cut short the next user's set-up. */
    private void limitTime(Settings settings) {
        if (!settings.get(TIMEOUT).equals("0")) {
            send(Request.of(SET_LOCALLY, TIMEOUT, settings.get(TIMEOUT)));
        }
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

    /** Under a name, which spares the unnamed statement. */
    private void send(Request request) {
        backend.close('S', SMALL, Reply.IGNORE);
        backend.parse(new Parse(SMALL, request.sql(), request.types()), Reply.IGNORE);
        backend.bind(new Bind("", SMALL, request.parameters(), Formats.TEXT), Reply.IGNORE);
        backend.execute("", 0, Reply::endsExecute);
        backend.close('S', SMALL, Reply.IGNORE);
    }
}
