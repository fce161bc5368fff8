package dev.blindfold.sql.catalog;

import org.jspecify.annotations.Nullable;

/**
 * A row security policy that the proxy has to apply for the session's role.
 *
 * @param command null for all
 */
public record RowPolicy(
        StoredView.@Nullable Access command,
        boolean permissive,
        @Nullable Condition using,
        @Nullable Condition check) {
    /**
     * USING or WITH CHECK.
     *
     * @param query {@code SELECT FROM table WHERE condition}
     * @param vouched whether it is from the authenticated catalog, and so may use encrypted columns
     */
    public record Condition(String query, boolean vouched) {
        /** The query may hold secrets. */
        @Override
        public String toString() {
            return "Condition";
        }
    }
}
