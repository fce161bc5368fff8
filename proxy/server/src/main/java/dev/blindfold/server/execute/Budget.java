package dev.blindfold.server.execute;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.observe.Observer;
import dev.blindfold.server.spool.Headroom;
import dev.blindfold.server.spool.RowSpool;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;

/** Bounds what one statement holds in the proxy's memory. */
public final class Budget {
    private static final long HEAP = Runtime.getRuntime().maxMemory();
    private static final long CHECK_EVERY = HEAP / 64;

    /** What is held is copied a few times before it has been sent on. */
    private static final long MOST_BYTES = Math.min(HEAP / 6, 1_000_000_000);

    private static final int BYTES_PER_VALUE = 8;

    private final long mostRows;
    private final Observer observer;
    private long rows;
    private long bytes;
    private long unchecked;

    public Budget(long mostRows) {
        this(mostRows, Observer.NONE);
    }

    /** For rows that are fetched to be finished. */
    Budget(long mostRows, Observer observer) {
        this.mostRows = mostRows;
        this.observer = observer;
    }

    /** Counts a row, and gives 54000 once there are too many or they are too large. */
    public Row count(Row row) {
        for (byte[] value : row.values()) {
            bytes += value == null ? 0 : BYTES_PER_VALUE + value.length;
        }
        requireRows(++rows, mostRows);
        requireRoom(bytes);
        unchecked += RowSpool.weight(row);
        if (unchecked > CHECK_EVERY) {
            unchecked = 0;
            // Small rows take far more than their bytes, and other statements hold some too.
            if (Headroom.usesMoreThan(HEAP * 2 / 3)) {
                throw new SqlException(SqlState.OUT_OF_MEMORY, "the proxy has no room for this statement's rows now")
                        .with(SqlException.HINT, "Work on fewer rows at once, or give the proxy a larger heap.");
            }
        }
        observer.finishing();
        return row;
    }

    static void requireRows(long rows, long mostRows) {
        if (rows > mostRows) {
            throw exceeded("more than " + mostRows + " rows", "raise " + FinishSettings.MAX_FINISH_ROWS);
        }
    }

    static void requireRoom(long bytes) {
        if (bytes > MOST_BYTES) {
            throw exceeded("more than " + (MOST_BYTES >> 20) + " MB of memory", "give the proxy a larger heap");
        }
    }

    private static SqlException exceeded(String what, String remedy) {
        return new SqlException(
                        SqlState.PROGRAM_LIMIT_EXCEEDED, "finishing this statement outside the database needs " + what)
                .with(
                        SqlException.HINT,
                        "Filter on more columns that the database can compare, or " + remedy
                                + ". EXPLAIN shows which label would help.");
    }
}
