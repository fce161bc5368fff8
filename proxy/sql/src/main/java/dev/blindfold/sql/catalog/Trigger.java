package dev.blindfold.sql.catalog;

import dev.blindfold.values.error.SqlException;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A trigger, as its author declared it.
 *
 * @param columns those after UPDATE OF
 * @param condition the expression after WHEN
 * @param oldTable the name after OLD TABLE
 * @param newTable the name after NEW TABLE
 * @param hazard why the proxy must not fire it, and so refuses the writes that would
 */
public record Trigger(
        String name,
        Timing timing,
        boolean eachRow,
        Set<Event> events,
        List<String> columns,
        @Nullable String condition,
        @Nullable String oldTable,
        @Nullable String newTable,
        Deferral deferral,
        Code function,
        List<String> arguments,
        @Nullable String hazard) {
    public void requireSound() {
        if (hazard != null) {
            throw SqlException.refusal(
                    "this write would fire trigger " + name + ", which cannot run: " + hazard,
                    "Make the trigger and its function through the proxy, or review them and run `blindfold catalog accept`.");
        }
    }

    public Trigger stopping(String why) {
        return new Trigger(
                name, timing, eachRow, events, columns, condition, oldTable, newTable, deferral, function, arguments,
                why);
    }

    public enum Timing {
        BEFORE,
        AFTER,
        INSTEAD;

        public String words() {
            return this == INSTEAD ? "INSTEAD OF" : name();
        }
    }

    public enum Event {
        INSERT,
        DELETE,
        UPDATE,
        TRUNCATE
    }

    /** Only a constraint trigger can wait for the end of its transaction. */
    public enum Deferral {
        NEVER,
        INITIALLY_IMMEDIATE,
        INITIALLY_DEFERRED
    }
}
