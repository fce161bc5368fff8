package dev.blindfold.server.lease;

import java.util.Collections;
import java.util.HashMap;
import java.util.Map;

/**
 * The relation names under which a session has planned statements that the database has not answered yet. The session
 * claims a name before it reads the lease, and a mark is in the lease before claims are read, so one always sees the
 * other.
 */
public final class Claims {
    private final int pid;
    private final boolean standby;
    private final Runnable canceller;

    /** Each name's latest batch. */
    private final Map<String, Long> names = new HashMap<>();

    private long batch;

    public Claims(int pid, boolean standby, Runnable canceller) {
        this.standby = standby;
        this.pid = pid;
        this.canceller = canceller;
    }

    public int pid() {
        return pid;
    }

    /** Whether the session began on a standby. No label waits for it then, even after a promotion. */
    public boolean isOnStandby() {
        return standby;
    }

    /** Says whether the claim is new. */
    public synchronized boolean add(String name) {
        return names.put(name, batch) == null;
    }

    public synchronized void remove(String name) {
        names.remove(name);
    }

    /** Returns what releases the claims made so far, but for those that are made again. */
    public synchronized Runnable endBatch() {
        long ended = batch++;
        return () -> release(ended);
    }

    synchronized boolean delays(Mark mark) {
        return mark.pid() != pid && !Collections.disjoint(mark.names(), names.keySet());
    }

    void cancelStatement() {
        canceller.run();
    }

    private synchronized void release(long ended) {
        names.values().removeIf(claimed -> claimed <= ended);
    }
}
