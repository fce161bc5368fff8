package dev.blindfold.server.catalog;

import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.pgwire.upstream.Connector;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Does the control connection's work inside a session's open transaction, which alone may see the catalog. */
public final class BorrowedConnection extends ControlConnection {
    private static final String SET_PATH = "SELECT pg_catalog.set_config('search_path', $1, true)";

    private final SqlChannel database;

    public BorrowedConnection(Connector connector, SqlChannel database) {
        super(connector);
        this.database = database;
    }

    /** After an error it is the caller's rollback that restores the search path. */
    @Override
    public <T extends @Nullable Object> T run(Function<SqlChannel, T> work) {
        String path = database.query("SELECT pg_catalog.current_setting('search_path')")
                .getFirst()
                .text(0);
        database.execute(SET_PATH, SETTINGS.get("search_path"));
        T result = work.apply(database);
        database.execute(SET_PATH, path);
        return result;
    }
}
