package dev.blindfold.server.finisher;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.values.Collation;
import dev.blindfold.values.error.SqlException;

/**
 * What the private database must share with the real one, if it is to give the same answers.
 *
 * @param collation the database's default
 * @param collationVersion that of the library behind it; empty if it sorts by code point
 */
public record DatabaseBuild(int major, Collation collation, String collationVersion) {
    /** With the value {@code allow}, the operator accepts the differences. */
    static final String UNLIKE = "BLINDFOLD_FINISH_UNLIKE";

    private static final int FIRST_WITH_BUILTIN_LOCALES = 17;

    void require(Installation found) {
        boolean lacksLocale = collation.provider() == 'b' && found.major() < FIRST_WITH_BUILTIN_LOCALES;
        if (lacksLocale || !Differences.areKnown(found.major(), major)) {
            throw unlike(
                    "the proxy has PostgreSQL " + found.major() + " where the database has " + major
                            + (lacksLocale ? " and one of its builtin locales" : ""),
                    "Install the PostgreSQL " + major
                            + " server beside the proxy, or name its programs' folder in PG_BIN");
        }
    }

    /** The private database is new, so the version that it recorded is the actual one. */
    void requireCollation(SqlChannel finishing) {
        Row found = finishing
                .query("SELECT coalesce(datcollversion, '') FROM pg_database WHERE datname = current_database()")
                .getFirst();
        if (!found.text(0).equals(collationVersion)) {
            throw unlike(
                    "the proxy has version \"%s\" of collation %s where the database has \"%s\""
                            .formatted(found.text(0), collation.collate(), collationVersion),
                    "Run the proxy with the same " + (collation.provider() == 'i' ? "ICU" : "C library")
                            + " as the database");
        }
    }

    private static SqlException unlike(String difference, String remedy) {
        return SqlException.refusal(
                "this statement must be finished outside the database, and " + difference,
                remedy + ". To accept answers that may differ, start the proxy with " + UNLIKE + "=allow.");
    }
}
