package dev.blindfold.server.relabel;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * PostgreSQL shows a rewritten table as empty to every snapshot that is older than the rewrite's commit. A proxy stops
 * its own sessions from reading it. For those made directly on the database, such as a backup's, the rewrite gives way.
 */
final class OutsideSnapshots {

    private static final int LOOKS = 20;

    /** A lone statement under READ COMMITTED takes its snapshot again once it has its locks. */
    private static final String HELD = """
            SELECT pid || ' ' || backend_xmin, pg_backend_pid() = ANY (pg_blocking_pids(pid)), pid, application_name
            FROM pg_stat_activity
            WHERE datname = current_database() AND backend_xmin IS NOT NULL AND usesysid IS NOT NULL AND leader_pid IS NULL
              AND pid <> pg_backend_pid() AND pid NOT IN (SELECT pid FROM blindfold.live_sessions)
              AND pid NOT IN (SELECT pid FROM pg_stat_progress_vacuum)
              AND (state = 'active' AND xact_start = query_start AND query !~* 'isolation') IS NOT TRUE""";

    private static final String WAITING_DUMPS = """
            SELECT pid FROM pg_stat_activity
            WHERE datname = current_database() AND application_name = 'pg_dump' AND pg_backend_pid() = ANY (pg_blocking_pids(pid))""";

    private OutsideSnapshots() {}

    /** Waits a second at most for those that are held now to end. One that waits for this transaction never will. */
    static void outlast(SchemaWork work) {
        List<Row> held = fresh(work, HELD);
        Set<String> first = held.stream().map(row -> row.text(0)).collect(Collectors.toSet());
        for (int look = 1; !held.isEmpty(); look++) {
            if (look == LOOKS) {
                throw inUse("process %s (%s), which bypasses the proxy,"
                        .formatted(held.getFirst().text(2), held.getFirst().text(3)));
            }
            work.execute("SELECT pg_sleep(0.05)");
            held = fresh(work, HELD).stream()
                    .filter(row -> row.flag(1) || first.contains(row.text(0)))
                    .toList();
        }
    }

    /** For a rewrite that cannot wait. A dump takes its snapshot first and its locks afterwards. */
    static void refuseWaitingDump(SchemaWork work) {
        for (Row dump : fresh(work, WAITING_DUMPS)) {
            throw inUse("pg_dump (process " + dump.text(0) + ")");
        }
    }

    private static List<Row> fresh(SchemaWork work, String sql) {
        work.execute("SELECT pg_stat_clear_snapshot()");
        return work.query(sql);
    }

    private static SqlException inUse(String holder) {
        return new SqlException(
                        SqlState.OBJECT_IN_USE, holder + " has a snapshot in which a rewritten table would be empty")
                .with(SqlException.HINT, "Try again when its transaction has ended.");
    }
}
