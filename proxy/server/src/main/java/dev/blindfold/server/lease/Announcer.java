package dev.blindfold.server.lease;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.server.catalog.ControlConnection;
import dev.blindfold.server.catalog.SqlArrays;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.time.Duration;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Marks relations pending, and waits until no session of any proxy can send values that it prepared without knowing. */
public final class Announcer {
    private static final Logger LOG = LoggerFactory.getLogger(Announcer.class);

    /** Well past the end of a lease. */
    private static final Duration SILENCE = Duration.ofSeconds(5);

    private static final Duration PATIENCE = Duration.ofSeconds(60);

    /** One row for each other proxy that has sessions and is not done, saying whether it has answered at all. */
    private static final String AWAITED = """
            SELECT s.proxy, count(a.ticket) > 0
            FROM blindfold.live_sessions s
            LEFT JOIN blindfold.acknowledgements a ON a.proxy = s.proxy AND a.ticket = $1
            WHERE s.proxy <> $2
            GROUP BY s.proxy HAVING bool_or(a.drained) IS NOT TRUE""";

    private final ControlConnection control;
    private final LeaseKeeper leases;
    private final Attendance attendance;

    public Announcer(ControlConnection control, LeaseKeeper leases, Attendance attendance) {
        this.control = control;
        this.leases = leases;
        this.attendance = attendance;
    }

    /** The mark lasts as long as the transaction, which holds the catalog's lock. */
    public void announce(SqlChannel session, int pid, String transaction, Set<String> names) {
        Mark mark = new Mark(UUID.randomUUID().toString(), pid, names);
        control.run(database -> database.execute("""
                WITH ended AS (DELETE FROM blindfold.pending WHERE ticket NOT IN (SELECT ticket FROM blindfold.live_pending)),
                answers AS (DELETE FROM blindfold.acknowledgements WHERE ticket NOT IN (SELECT ticket FROM blindfold.live_pending))
                INSERT INTO blindfold.pending SELECT $1::uuid, $2::xid8, $3::integer, unnest($4)""", mark.ticket(), transaction, pid, SqlArrays.texts(names)));
        long start = System.nanoTime();
        leases.renew().sound();
        while (true) {
            Duration waited = Duration.ofNanos(System.nanoTime() - start);
            if (othersAreDone(mark, waited) && attendance.stragglers(mark).isEmpty()) {
                return;
            }
            if (waited.compareTo(PATIENCE) > 0) {
                throw new SqlException(
                                SqlState.LOCK_NOT_AVAILABLE,
                                "other sessions are still sending values for " + new TreeSet<>(names))
                        .with(SqlException.HINT, "Try again when their statements have ended.");
            }
            // Sleeping in the database lets the client cancel the wait.
            session.execute("SELECT pg_catalog.pg_sleep(0.025)");
        }
    }

    private boolean othersAreDone(Mark mark, Duration waited) {
        boolean done = true;
        for (Row proxy : control.run(database -> database.query(AWAITED, mark.ticket(), attendance.proxy()))) {
            if (proxy.flag(1) || waited.compareTo(SILENCE) < 0) {
                done = false;
            } else {
                disconnect(proxy.text(0));
            }
        }
        return done;
    }

    /** Its lease has run out, but it may have been paused between checking the lease and sending. */
    private void disconnect(String proxy) {
        LOG.warn("Another proxy has not acknowledged a label for {} seconds; ending its sessions", SILENCE.toSeconds());
        try {
            control.run(database -> database.execute(
                    "SELECT pg_terminate_backend(pid, 1000) FROM blindfold.live_sessions WHERE proxy = $1 AND identified",
                    proxy));
        } catch (SqlException e) {
            if (!e.state().equals(SqlState.INSUFFICIENT_PRIVILEGE)) {
                throw e;
            }
            LOG.warn("The proxy's role may not end those sessions; relying on the expiry of the lease");
        }
    }
}
