package dev.blindfold.server.copy;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.server.auth.Identity;
import dev.blindfold.server.execute.Context;
import dev.blindfold.server.execute.FinishSettings;
import dev.blindfold.server.execute.TriggerCode;
import dev.blindfold.server.finisher.Finisher;
import dev.blindfold.server.lookup.SessionCatalog;
import dev.blindfold.values.Description;
import dev.blindfold.values.Settings;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.List;
import java.util.function.Consumer;

/** A context that frees the connection from a COPY in progress before each use. */
final class InterruptingContext implements Context, SqlChannel {
    private final Context context;
    private final Settings settings;
    private final FinishSettings finishSettings;
    private final Runnable interrupt;

    InterruptingContext(Context context, Runnable interrupt) {
        this.context = context;
        this.settings = context.settings();
        this.finishSettings = context.finishSettings();
        Thread session = Thread.currentThread();
        this.interrupt = () -> {
            // Ending the COPY under the session's feet could lose rows.
            if (!Thread.currentThread().equals(session)) {
                throw new IllegalStateException("a worker has used the connection during COPY");
            }
            interrupt.run();
        };
    }

    @Override
    public TriggerCode routines() {
        return context.routines();
    }

    @Override
    public Identity identity() {
        return context.identity();
    }

    @Override
    public SqlChannel database() {
        return this;
    }

    /** A look-up may ask the database. */
    @Override
    public SessionCatalog catalog() {
        interrupt.run();
        return context.catalog();
    }

    @Override
    public Finisher finisher() {
        return context.finisher();
    }

    @Override
    public Settings settings() {
        return settings;
    }

    @Override
    public FinishSettings finishSettings() {
        return finishSettings;
    }

    @Override
    public String runAlone(String sql) {
        throw new IllegalStateException("nothing runs alone during COPY");
    }

    @Override
    public void notice(String severity, SqlException notice) {
        interrupt.run();
        context.notice(severity, notice);
    }

    @Override
    public Description describe(String sql, List<SqlType> parameterTypes) {
        return free().describe(sql, parameterTypes);
    }

    @Override
    public String run(Request request, Consumer<Row> sink) {
        return free().run(request, sink);
    }

    @Override
    public Cursor open(Request request) {
        return free().open(request);
    }

    private SqlChannel free() {
        interrupt.run();
        return context.database();
    }
}
