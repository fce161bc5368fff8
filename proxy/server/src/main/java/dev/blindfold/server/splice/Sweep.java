package dev.blindfold.server.splice;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Deletes the pages that nothing can reach any more. It needs no key, and a connection of its own.
 *
 * <p>Cells are copied without notice, so one snapshot is not enough: a transaction may hold a cell whose row is gone,
 * and put it in another. A round therefore goes like this.
 *
 * <ol>
 *   <li>Hold a snapshot, the horizon. Every row version alive from now on stays on disk.
 *   <li>Wait for the transactions that were already running. Any cell in anybody's hands after that came from such a
 *       version, or from an edit of one. Then wait for the change streams to pass those transactions.
 *   <li>Lock every table that holds cells, against TRUNCATE, DROP and rewrites.
 *   <li>In one statement, confirm that those are still all the tables, collect the roots in all those versions, and
 *       delete the pages that they do not reach.
 * </ol>
 *
 * Whatever stands in the way ends the round with nothing deleted.
 */
final class Sweep {
    enum Outcome {
        /** No garbage is left, and none arises until something changes. */
        SETTLED,
        /** Some pages may have been freed, and a later round may free more. */
        UNSETTLED,
        /** Older transactions outlasted the round's patience. */
        OUTWAITED,
        /** Another proxy is sweeping, a table is locked or being restored, or some cells are out of sight. */
        BLOCKED
    }

    /** The key of the advisory lock that lets one proxy sweep at a time: "blfd" and "sw". */
    private static final String LOCK = "1651271268, 29559";

    /** Shared by transactions that load cells from outside, as {@code blindfold.require_pages} has them do. */
    private static final String LOADING_LOCK = "1651271268, 28775";

    /** Bounds how long a round keeps DDL waiting. */
    private static final int MOST_PAGES_PER_ROUND = 1_000_000;

    private static final Duration POLL = Duration.ofMillis(50);

    /**
     * With row security off, a policy that would hide a page raises an error. The planner cannot guess how many pages
     * are reached, and a nested loop over them would take quadratic time.
     */
    private static final String SETTINGS = """
            SELECT pg_catalog.set_config(name, value, true)
            FROM (VALUES ('search_path', 'pg_catalog, pg_temp'), ('row_security', 'off'), ('jit', 'off'),
                         ('enable_nestloop', 'off'), ('lock_timeout', '200ms'), ('statement_timeout', '0'),
                         ('idle_in_transaction_session_timeout', '0')) settings (name, value)""";

    /** A standby's pages are the primary's to sweep. */
    private static final String ANY_PAGE = "SELECT FROM blindfold.splice_page WHERE NOT pg_is_in_recovery() LIMIT 1";

    /** The statistics lag by some seconds, which only delays a round. Without them, every round runs. */
    private static final String ACTIVITY = """
            SELECT md5(string_agg(
                       concat_ws(' ', relation, column_number, pg_relation_filenode(relation),
                                 pg_stat_get_tuples_inserted(relation), pg_stat_get_tuples_updated(relation),
                                 CASE WHEN column_number > 0 THEN pg_stat_get_tuples_deleted(relation) END,
                                 CASE WHEN NOT current_setting('track_counts')::boolean THEN random() END),
                       ',' ORDER BY relation, column_number))
            FROM (SELECT relation, column_number FROM blindfold.splice_holders
                  UNION ALL SELECT 'blindfold.splice_page'::regclass, 0) watched""";

    /** A column that was retyped or dropped directly may come back with its cells, until the catalog accepts it. */
    private static final String MAY_START = """
            SELECT blindfold.splice_is_swept()
               AND NOT EXISTS (
                   SELECT c.id FROM blindfold.placements p JOIN blindfold.columns c ON c.id = p.column_id
                   JOIN blindfold.keys k ON k.id = c.key_id WHERE k.format = 'SPLICED'
                   EXCEPT SELECT id FROM blindfold.cells())
               AND pg_try_advisory_xact_lock(%s)""".formatted(LOCK);

    /** Autovacuum has no user, and no use for cells. */
    private static final String RUNNING = """
            SELECT l.virtualxid FROM pg_locks l JOIN pg_stat_activity a ON a.pid = l.pid
            WHERE l.locktype = 'virtualxid' AND l.mode = 'ExclusiveLock' AND l.pid <> pg_backend_pid()
              AND a.datname = current_database() AND a.usesysid IS NOT NULL""";

    private static final String STILL_RUNNING =
            "SELECT virtualxid FROM pg_locks WHERE virtualxid IS NOT NULL AND granted";

    /** SET TRANSACTION SNAPSHOT lets a new transaction see what an older one did. */
    private static final String OLDER_SNAPSHOT = """
            SELECT true FROM pg_stat_activity
            WHERE datname = current_database() AND usesysid IS NOT NULL AND age(backend_xmin) > age($1::xid8::xid)""";

    private static final String PREPARED =
            "SELECT transaction FROM pg_prepared_xacts WHERE database = current_database()";

    /** A change stream has the cells, and reads their pages from the table. */
    private static final String STREAMS_BEHIND = """
            SELECT slot_name FROM pg_replication_slots
            WHERE database = current_database() AND plugin = 'pgoutput' AND confirmed_flush_lsn < $1::pg_lsn""";

    private static final String LOCK_HOLDERS = """
            SELECT coalesce(array_agg(relation), '{}'),
                   coalesce(bool_and(CASE WHEN scannable THEN blindfold.splice_try_lock(relation, column_number)
                                          ELSE false END), true)
                   AND pg_try_advisory_xact_lock(%s)
            FROM blindfold.splice_holders""".formatted(LOADING_LOCK);

    private static final String DELETE = """
            WITH RECURSIVE holders AS MATERIALIZED (
                SELECT *, scannable AND relation = ANY ($1::oid[]) AS locked FROM blindfold.splice_holders
            ), roots AS MATERIALIZED (
                SELECT root, live
                FROM (SELECT * FROM holders WHERE locked OFFSET 0) holder,
                     blindfold.splice_roots(relation, column_number, $2::xid8)
            ), branches (id, children) AS (
                SELECT id, children FROM roots JOIN blindfold.splice_page ON id = root WHERE children IS NOT NULL
                UNION
                SELECT page.id, page.children
                FROM (SELECT unnest(children) AS id FROM branches) child JOIN blindfold.splice_page page USING (id)
                WHERE page.children IS NOT NULL
            ), garbage AS (
                SELECT id FROM blindfold.splice_page page
                WHERE NOT EXISTS (
                    SELECT FROM (SELECT root FROM roots UNION ALL SELECT unnest(children) FROM branches) reached (id)
                    WHERE reached.id = page.id)
                LIMIT %1$d
            ), freed AS (
                DELETE FROM blindfold.splice_page
                WHERE NOT EXISTS (SELECT FROM holders WHERE NOT locked) AND id = ANY (ARRAY(TABLE garbage))
                RETURNING 1
            )
            SELECT NOT EXISTS (SELECT FROM holders WHERE NOT locked)
               AND NOT EXISTS (SELECT FROM roots WHERE NOT live)
               AND (SELECT count(*) < %1$d FROM freed)""".formatted(MOST_PAGES_PER_ROUND);

    private final Backend backend;
    private @Nullable String settledActivity;
    private Duration effort = Duration.ZERO;

    Sweep(Backend backend) {
        this.backend = backend;
    }

    /** Runs a round, unless nothing has changed since one settled. */
    Outcome runIfNeeded(Duration patience) {
        effort = Duration.ZERO;
        String activity = transact(database -> database.query(ANY_PAGE).isEmpty()
                ? null
                : database.query(ACTIVITY).getFirst().text(0));
        if (activity == null || activity.equals(settledActivity)) {
            return Outcome.SETTLED;
        }
        Outcome outcome = run(patience);
        settledActivity = outcome == Outcome.SETTLED ? activity : null;
        return outcome;
    }

    /** Runs a round that waits this long for older transactions. It holds back vacuum while it does. */
    Outcome run(Duration patience) {
        return transact(database -> round(database, System.nanoTime() + patience.toNanos()));
    }

    /** How long the database worked in the last round. */
    Duration effort() {
        return effort;
    }

    private Outcome round(SqlChannel database, long deadline) {
        if (!database.query(MAY_START).getFirst().flag(0)) {
            return Outcome.BLOCKED;
        }
        // An unfinished cursor keeps its snapshot.
        try (SqlChannel.Cursor held = database.open(
                Request.of("SELECT pg_snapshot_xmin(pg_current_snapshot()) FROM generate_series(1, 2)"))) {
            String horizon = held.fetch(1).getFirst().text(0);
            // Any of the others may end by preparing, so those are listed last.
            if (!outlast(database, RUNNING, STILL_RUNNING, deadline)
                    || !outlast(database, OLDER_SNAPSHOT, OLDER_SNAPSHOT, deadline, horizon)
                    || !outlast(database, PREPARED, PREPARED, deadline)) {
                return Outcome.OUTWAITED;
            }
            String logged = database.query("SELECT pg_current_wal_insert_lsn()")
                    .getFirst()
                    .text(0);
            if (!outlast(database, STREAMS_BEHIND, STREAMS_BEHIND, deadline, logged)) {
                return Outcome.OUTWAITED;
            }
            Row holders = database.query(LOCK_HOLDERS).getFirst();
            if (!holders.flag(1)) {
                return Outcome.BLOCKED;
            }
            long start = System.nanoTime();
            boolean settled =
                    database.query(DELETE, holders.text(0), horizon).getFirst().flag(0);
            effort = Duration.ofNanos(System.nanoTime() - start);
            return settled ? Outcome.SETTLED : Outcome.UNSETTLED;
        }
    }

    /** Waits until nothing that the first query lists now is listed by the second. */
    private static boolean outlast(SqlChannel database, String now, String later, long deadline, Object... values) {
        Set<String> awaited = list(database, now, values);
        while (!awaited.isEmpty()) {
            if (System.nanoTime() - deadline > 0) {
                return false;
            }
            try {
                Thread.sleep(POLL);
            } catch (InterruptedException _) {
                Thread.currentThread().interrupt();
                return false;
            }
            awaited.retainAll(list(database, later, values));
        }
        return true;
    }

    private static Set<String> list(SqlChannel database, String sql, Object... values) {
        database.execute("SELECT pg_stat_clear_snapshot()");
        return database.query(sql, values).stream()
                .map(row -> row.text(0))
                .collect(Collectors.toCollection(HashSet::new));
    }

    private <T extends @Nullable Object> T transact(Function<SqlChannel, T> work) {
        try {
            return backend.transact(database -> {
                database.execute("BEGIN ISOLATION LEVEL READ COMMITTED");
                database.execute(SETTINGS);
                T result = work.apply(database);
                database.execute("COMMIT");
                return result;
            });
        } finally {
            if (backend.status() == 'E') {
                backend.transact(database -> database.execute("ROLLBACK"));
            }
        }
    }
}
