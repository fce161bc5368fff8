package dev.blindfold.server.spool;

import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/**
 * A claim on the free heap, for a large message or row. Each is within the limits, but many at once, or beside those
 * that sessions have prepared, might not fit, and running out of memory would hurt every client.
 */
public final class Headroom implements AutoCloseable {
    /** Smaller work needs no claim. The reserve is for it. */
    private static final long SMALL_BYTES = 4 << 20;

    private static final long MOST_ROW_BYTES = Runtime.getRuntime().maxMemory() / 4;
    private static final long ROW_COPIES = 5;
    private static final long RESERVE_BYTES = Runtime.getRuntime().maxMemory() / 10;
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final Duration PAUSE = Duration.ofMillis(50);

    /** Collections that this class asks for take at most one part in this many of the time. */
    private static final int COLLECTION_SHARE = 10;

    private static long allClaims;
    private static long nextCollection = System.nanoTime();

    private long claimed;

    /** Replaces the claim. Waits a while for room, and then gives 53200. */
    public void claim(long bytes) {
        close();
        if (bytes < SMALL_BYTES) {
            return;
        }
        long start = System.nanoTime();
        while (!tryClaim(bytes)) {
            if (System.nanoTime() - start > PATIENCE.toNanos()) {
                throw new SqlException(
                                SqlState.OUT_OF_MEMORY, "the proxy has no room for so large a message or row now")
                        .with(
                                SqlException.HINT,
                                "Send less at once, close large prepared statements, or give the proxy a larger heap.");
            }
            LockSupport.parkNanos(PAUSE.toNanos());
        }
        claimed = bytes;
    }

    /** Replaces the claim with one for a row of this length, which is copied as it is read and decrypted. */
    public void claimForRow(int length) {
        if (length > MOST_ROW_BYTES) {
            throw new SqlException(
                            SqlState.PROGRAM_LIMIT_EXCEEDED,
                            "a row is larger than the " + (MOST_ROW_BYTES >> 20) + " MB that the proxy can hold")
                    .with(SqlException.HINT, "Read large values in parts, or give the proxy a larger heap.");
        }
        claim(Math.min(ROW_COPIES * length, 3 * MOST_ROW_BYTES));
    }

    /** Whether more than this is in use, garbage aside. It may wait for its turn to collect that. */
    public static boolean usesMoreThan(long bytes) {
        while (used() > bytes) {
            if (tryToCollect()) {
                return used() > bytes;
            }
            LockSupport.parkNanos(PAUSE.toNanos());
        }
        return false;
    }

    @Override
    public void close() {
        if (claimed > 0) {
            release(claimed);
            claimed = 0;
        }
    }

    private static synchronized boolean tryClaim(long bytes) {
        boolean unclaimed =
                allClaims + bytes + RESERVE_BYTES <= Runtime.getRuntime().maxMemory();
        if (unclaimed && !fits(bytes)) {
            tryToCollect();
        }
        boolean fits = fits(bytes);
        allClaims += fits ? bytes : 0;
        return fits;
    }

    /** Only a collection tells garbage from what is held. */
    private static synchronized boolean tryToCollect() {
        long start = System.nanoTime();
        if (start - nextCollection < 0) {
            return false;
        }
        System.gc();
        nextCollection = start + COLLECTION_SHARE * (System.nanoTime() - start);
        return true;
    }

    private static synchronized void release(long bytes) {
        allClaims -= bytes;
    }

    private static boolean fits(long bytes) {
        return used() + allClaims + bytes + RESERVE_BYTES
                <= Runtime.getRuntime().maxMemory();
    }

    private static long used() {
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }
}
