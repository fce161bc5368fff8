package dev.blindfold.server.session;

import dev.blindfold.sql.parse.Node;

/**
 * What a FETCH or MOVE asks for.
 *
 * @param count a position if the motion is absolute, and otherwise a distance, which is negative for backward
 * @param onlyLast whether it returns only the row that it ends on
 */
record Motion(long count, boolean absolute, boolean onlyLast, boolean silent) {
    static Motion of(Node statement) {
        long count = statement.fields().get("howMany") instanceof Long given ? given : 0;
        String direction = statement.text("direction");
        boolean absolute = direction.equals("FETCH_ABSOLUTE");
        return new Motion(
                direction.equals("FETCH_BACKWARD") ? -count : count,
                absolute,
                absolute || direction.equals("FETCH_RELATIVE"),
                statement.flag("ismove"));
    }

    boolean stays() {
        return count == 0 && !absolute;
    }

    boolean isUnbounded() {
        return Math.abs(count) == Long.MAX_VALUE;
    }

    /** Whether the cursor is on a row afterwards, if it has moved and reported this many. */
    boolean endsOnRow(long rows) {
        return rows == (onlyLast ? 1 : Math.abs(count));
    }

    String tag(long rows) {
        return (silent ? "MOVE " : "FETCH ") + rows;
    }
}
