package dev.blindfold.sql.command;

import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;

/**
 * What a FETCH or MOVE asks for.
 *
 * @param count a position if the motion is absolute, and otherwise a distance, which is negative for backward
 * @param onlyLast whether it returns only the row that it ends on
 */
public record Motion(long count, boolean absolute, boolean onlyLast, boolean silent) {
    public static Motion of(ParsedStatement parsed) {
        Node statement = parsed.node();
        long count = statement.fields().get("howMany") instanceof Long given ? given : 0;
        String direction = statement.text("direction");
        boolean absolute = direction.equals("FETCH_ABSOLUTE");
        return new Motion(
                direction.equals("FETCH_BACKWARD") ? -count : count,
                absolute,
                absolute || direction.equals("FETCH_RELATIVE"),
                statement.flag("ismove"));
    }

    public boolean stays() {
        return count == 0 && !absolute;
    }

    public boolean isUnbounded() {
        return Math.abs(count) == Long.MAX_VALUE;
    }

    /** Whether the cursor is on a row afterwards, if it has moved and reported this many. */
    public boolean endsOnRow(long rows) {
        return rows == (onlyLast ? 1 : Math.abs(count));
    }

    public String tag(long rows) {
        return (silent ? "MOVE " : "FETCH ") + rows;
    }
}
