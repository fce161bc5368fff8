package dev.blindfold.server.catalog;

import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;

/** The error for a database that contradicts the authenticated catalog. */
public final class Tampering {
    static final String RESTORE = "follow \"Restoring the catalog\" in docs/backup.md";

    private Tampering() {}

    /** The catalog's own rows are at fault. */
    public static SqlException damaged(String message) {
        return new SqlException(SqlState.DATA_CORRUPTED, message)
                .with(
                        SqlException.HINT,
                        "If this is the right database, " + RESTORE + ". `blindfold catalog accept` trusts the catalog"
                                + " as it is, and cannot bring back a key that was deleted.");
    }

    static boolean isDamage(SqlException error) {
        return error.fields().getOrDefault(SqlException.HINT, "").contains(RESTORE);
    }

    public static SqlException found(String message) {
        return new SqlException(SqlState.DATA_CORRUPTED, message)
                .with(
                        SqlException.HINT,
                        "`blindfold catalog status` shows what was changed outside the proxy. Undo that, or have an admin"
                                + " run `blindfold catalog accept`, which keeps every key and makes a retyped column readable again.");
    }

    /** The transaction's snapshot is too old to tell a change of label from tampering. */
    public static SqlException concurrentChange(String what) {
        return new SqlException(
                        SqlState.SERIALIZATION_FAILURE,
                        "could not serialize access due to a concurrent change of " + what)
                .with(SqlException.HINT, "The transaction might succeed if retried.");
    }
}
