package dev.blindfold.sql.catalog;

import org.jspecify.annotations.Nullable;

/**
 * What the proxy evaluates once before a statement, for a policy or a default.
 *
 * @param query gives the result as text, or else the arguments of the routine
 * @param routine code that has been made from a routine of the trusted side, and returns text
 */
public record SessionCall(String query, @Nullable Code routine) {
    /** The query may hold secrets. */
    @Override
    public String toString() {
        return "SessionCall";
    }
}
