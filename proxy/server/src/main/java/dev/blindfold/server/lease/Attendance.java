package dev.blindfold.server.lease;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.server.catalog.ControlConnection;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

/** This proxy's part in other sessions' labels: it lists its sessions in the database and acknowledges each mark. */
public final class Attendance {
    /** As long as PostgreSQL waits, by default, before it looks for a deadlock. */
    private static final Duration DEADLOCK_TIMEOUT = Duration.ofSeconds(1);

    private static final int SESSIONS_BETWEEN_SWEEPS = 256;

    private record Progress(long since, boolean drained) {}

    private final String proxy = UUID.randomUUID().toString();
    private final ControlConnection control;
    private final Set<Claims> sessions = ConcurrentHashMap.newKeySet();

    /** By ticket, for the thread that renews the lease. */
    private final Map<String, Progress> acknowledged = new HashMap<>();

    /** Guarded by the control connection's turn. */
    private int joined;

    public Attendance(ControlConnection control) {
        this.control = control;
    }

    String proxy() {
        return proxy;
    }

    public boolean isEmpty() {
        return sessions.isEmpty();
    }

    /** A replica cannot be written to, and its sessions need no marks. */
    public void join(Claims session) {
        if (!session.isOnStandby()) {
            control.run(database -> {
                if (joined++ % SESSIONS_BETWEEN_SWEEPS == 0) {
                    database.execute("""
                            DELETE FROM blindfold.sessions WHERE ctid IN (
                                SELECT ctid FROM blindfold.sessions
                                WHERE (pid, registered) NOT IN (SELECT pid, registered FROM blindfold.live_sessions)
                                FOR UPDATE SKIP LOCKED)""");
                }
                return database.execute("INSERT INTO blindfold.sessions VALUES ($1, $2)", proxy, session.pid());
            });
        }
        sessions.add(session);
    }

    public void leave(Claims session) {
        sessions.remove(session);
    }

    /** The sessions here that a mark has to wait for. */
    List<Claims> stragglers(Mark mark) {
        return sessions.stream().filter(session -> session.delays(mark)).toList();
    }

    /** Answers marks that are already in the lease. */
    public void acknowledge(List<Mark> marks) {
        acknowledged.keySet().retainAll(marks.stream().map(Mark::ticket).toList());
        for (Mark mark : marks) {
            Progress progress = acknowledged.get(mark.ticket());
            if (progress != null && progress.drained()) {
                continue;
            }
            List<Claims> stragglers = stragglers(mark);
            if (progress == null || stragglers.isEmpty()) {
                control.run(database -> database.execute(
                        "INSERT INTO blindfold.acknowledgements VALUES ($1, $2, $3)",
                        mark.ticket(),
                        proxy,
                        stragglers.isEmpty()));
                acknowledged.put(mark.ticket(), new Progress(System.nanoTime(), stragglers.isEmpty()));
            } else if (System.nanoTime() - progress.since() > DEADLOCK_TIMEOUT.toNanos()) {
                stragglers.stream().filter(session -> waitsFor(session, mark)).forEach(Claims::cancelStatement);
            }
        }
    }

    /** Such a session would go on with its old plan once the label has committed, and the label waits for it: a deadlock. */
    private boolean waitsFor(Claims session, Mark mark) {
        Row row = control.run(
                database -> database.query("SELECT $1 = ANY (pg_blocking_pids($2))", mark.pid(), session.pid())
                        .getFirst());
        return row.flag(0);
    }
}
