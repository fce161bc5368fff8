package dev.blindfold.server.workload;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.server.relabel.Rehearsal;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** The workload that pg_stat_statements has recorded for the session's database. */
public final class Statistics {
    private static final String NAME = "pg_stat_statements";

    private static final String SCHEMA = """
            SELECT extnamespace::pg_catalog.regnamespace FROM pg_catalog.pg_extension WHERE extname OPERATOR(pg_catalog.=) $1""";

    @SuppressWarnings("InlineFormatString") // Too long to read in place.
    private static final String STATEMENTS = """
            SELECT query, queryid FROM %s.pg_stat_statements WHERE dbid OPERATOR(pg_catalog.=) (
                SELECT oid FROM pg_catalog.pg_database WHERE datname OPERATOR(pg_catalog.=) pg_catalog.current_database())
            ORDER BY calls DESC, queryid""";

    /** What the proxy has sent: look-ups, scans under an alias of its own, and statements that it has rewritten. */
    private static final Pattern OURS = Pattern.compile("bf\\$|\\bblindfold\"?\\.");

    private Statistics() {}

    /** Empty, with a warning, if the extension cannot be read. */
    public static Workload read(Rehearsal session) {
        List<Row> rows = new ArrayList<>();
        Optional<SqlException> failure = session.attempt(() -> {
            SqlChannel database = session.database();
            // A server that loads the library records every database, even one that has no view to show it.
            database.execute("CREATE EXTENSION IF NOT EXISTS " + NAME);
            rows.addAll(database.query(
                    STATEMENTS.formatted(database.query(SCHEMA, NAME).getFirst().text(0))));
        });
        Workload workload = new Workload(NAME);
        failure.ifPresent(error -> workload.warn(
                NAME + " cannot be read (" + error.text() + "): install it, or give the workload with --queries FILE"));
        rows.stream()
                .filter(row -> !row.isNull(0) && !row.isNull(1))
                .filter(row -> !OURS.matcher(row.text(0)).find())
                .forEach(row -> workload.add(row.text(0), "queryid " + row.text(1)));
        long hidden = rows.stream().filter(row -> row.isNull(1)).count();
        if (hidden > 0) {
            workload.warn(NAME + " hides " + hidden + " of its statements: grant the proxy's role pg_read_all_stats");
        }
        return workload;
    }
}
