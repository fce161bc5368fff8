package dev.blindfold.server.session;

import dev.blindfold.server.spool.Headroom;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;

/** Stops a session that hoards statements, portals or cursors before it fills the heap that every session needs. */
final class SessionQuota implements AutoCloseable {
    private static final long HEAP = Runtime.getRuntime().maxMemory();

    /** A session may hold this much while the others are modest, and more while half of the heap is free. */
    private static final long SHARE = HEAP / 16;

    /** It may hold this much whatever they do. */
    private static final long LEAST = HEAP / 2048;

    // Rough sizes: of a statement's trees and plan, and of the rows that a reader has at hand.
    private static final long BASE_BYTES = 4096;
    private static final long BYTES_PER_CHARACTER = 100;
    static final long READER_BYTES = 64 << 10;

    private static final AtomicLong ALL = new AtomicLong();

    private final List<LongSupplier> holders = new ArrayList<>();
    private long measured;
    private long unchecked;

    static long weight(ParsedStatement statement) {
        return BASE_BYTES + BYTES_PER_CHARACTER * statement.sql().length();
    }

    /** Adds something that says how much it holds. */
    void count(LongSupplier holder) {
        holders.add(holder);
    }

    /** Gives 53200 if there is no room for one more of these, of about this size. */
    void admit(String things, long bytes) {
        unchecked += bytes;
        if (unchecked < Math.clamp(measured / 8, LEAST / 2, SHARE / 4)) {
            return;
        }
        long held = bytes + holders.stream().mapToLong(LongSupplier::getAsLong).sum();
        long all = ALL.addAndGet(held - measured);
        measured = held;
        if ((held > SHARE && Headroom.usesMoreThan(HEAP / 2))
                || (held > LEAST && all > HEAP / 2 && Headroom.usesMoreThan(HEAP * 2 / 3))) {
            throw new SqlException(
                            SqlState.OUT_OF_MEMORY, "the proxy has no room for more " + things + " in this session")
                    .with(SqlException.HINT, "Close those that are no longer used, or give the proxy a larger heap.");
        }
        unchecked = 0;
    }

    @Override
    public void close() {
        ALL.addAndGet(-measured);
    }
}
