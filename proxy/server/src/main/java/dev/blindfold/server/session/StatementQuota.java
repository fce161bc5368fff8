package dev.blindfold.server.session;

import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.Collection;

/** Stops a session that keeps preparing statements before it fills the heap that every session needs. */
final class StatementQuota {
    /** A session may always hold this much, and more while the heap has room. */
    private static final long SHARE = Runtime.getRuntime().maxMemory() / 16;

    private static final long CHECK_EVERY = SHARE / 4;

    // A rough size for a statement's trees and plan.
    private static final long BASE_BYTES = 4096;
    private static final long BYTES_PER_CHARACTER = 100;

    private long unchecked;

    /** Gives 53200 if there is no room for one more named statement. */
    void admit(Prepared statement, Collection<Prepared> held) {
        unchecked += weight(statement);
        if (unchecked < CHECK_EVERY) {
            return;
        }
        if (held.stream().mapToLong(StatementQuota::weight).sum() > SHARE && Headroom.isScarce()) {
            throw new SqlException(
                            SqlState.OUT_OF_MEMORY,
                            "the proxy has no room for more prepared statements in this session")
                    .with(SqlException.HINT, "Close those that are no longer used, or give the proxy a larger heap.");
        }
        unchecked = 0;
    }

    private static long weight(Prepared statement) {
        return statement.name().isEmpty()
                ? 0
                : BASE_BYTES + BYTES_PER_CHARACTER * statement.source().sql().length();
    }
}
