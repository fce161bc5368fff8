package dev.blindfold.server.admin;

import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.observe.Route;
import dev.blindfold.values.error.SqlException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One statement, as seen on both sides of the proxy.
 *
 * @param unlisted how many exchanges were past the most that are kept
 * @param plan null if the statement failed before it had one
 */
record Trace(
        List<Exchange> exchanges,
        int unlisted,
        Grid.Shown answer,
        @Nullable String tag,
        @Nullable Problem problem,
        List<Problem> notices,
        @Nullable Account plan) {
    /**
     * A statement that the database was sent, and its rows.
     *
     * @param own whether it is the proxy's own, such as a look-up in the catalog
     */
    record Exchange(String sql, List<@Nullable String> parameters, Grid.Shown returned, boolean own) {}

    /**
     * Where it ran, and why if not all in the database.
     *
     * @param nodes a line for each step, with the side that it runs on
     */
    record Account(
            Route route, @Nullable String reason, @Nullable String hint, List<String> nodes) {}

    /** For a text that was not run. */
    static Trace of(SqlException refusal) {
        return new Trace(List.of(), 0, new Grid(Formats.TEXT).shown(), null, Problem.of(refusal), List.of(), null);
    }
}
