package dev.blindfold.sql.catalog;

import dev.blindfold.values.error.SqlException;
import java.util.Collections;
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
 * @param standsIn whether it is only there so that the proxy sees the rows, for a trigger of another table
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
        boolean standsIn,
        @Nullable String hazard) {
    /** Listed for a table whose foreign keys' actions the proxy has to follow. For UPDATE, the columns are a key's. */
    public static Trigger cascading(Event cause, List<String> columns) {
        Code nothing = Code.unnamed("plpgsql", "BEGIN END", Code.TRIGGER, List.of());
        return new Trigger(
                "",
                Timing.BEFORE,
                true,
                Set.of(cause),
                columns,
                null,
                null,
                null,
                Deferral.NEVER,
                nothing,
                List.of(),
                true,
                null);
    }

    public boolean isCascading() {
        return name.isEmpty();
    }

    /** Whether a write sets it off. The columns are those that an UPDATE assigns. */
    public boolean isFor(Event event, Set<String> assigned) {
        return events.contains(event)
                && (event != Event.UPDATE || columns.isEmpty() || !Collections.disjoint(columns, assigned));
    }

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
                standsIn, why);
    }

    public Trigger running(Code code, List<String> updateOf) {
        return new Trigger(
                name, timing, eachRow, events, updateOf, condition, oldTable, newTable, deferral, code, arguments,
                standsIn, hazard);
    }

    /** A row trigger as it is listed for a table whose writes of these kinds may set it off further down. */
    public Trigger standingIn(Set<Event> kinds) {
        return new Trigger(
                name, timing, true, kinds, List.of(), null, null, null, deferral, function, List.of(), true, hazard);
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
