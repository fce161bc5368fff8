package dev.blindfold.server.lookup;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.server.catalog.SqlArrays;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.tree.Lists;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An AFTER trigger that the database fires: a user's that has stayed there, or the one that takes a foreign key's action.
 *
 * @param functions its own function, or those of the triggers that its action may set off
 */
public record DatabaseTrigger(
        String name,
        Set<Trigger.Event> events,
        boolean eachRow,
        List<Integer> functions,
        @Nullable Key key) {
    /**
     * A foreign key with an action.
     *
     * @param table the referencing one
     * @param further the tables whose rows the action may change in turn
     * @param changes how many of the table's rows the session had updated or deleted; null if they are not counted
     */
    public record Key(
            String name,
            int table,
            boolean deletes,
            List<String> referencing,
            List<String> referenced,
            List<Integer> further,
            @Nullable String changes) {
        /** Since it was read. */
        public boolean mayHaveActed(SqlChannel database) {
            return changes == null
                    || !changes.equals(
                            database.query("SELECT blindfold.changed_rows($1)", Integer.toUnsignedString(table))
                                    .getFirst()
                                    .optionalText(0));
        }
    }

    /** Those of a table for UPDATE and DELETE, in the order in which they fire. */
    public static List<DatabaseTrigger> of(SqlChannel database, int table) {
        return Lists.map(
                database.queryRepeated("SELECT * FROM blindfold.after_triggers($1)", Integer.toUnsignedString(table)),
                DatabaseTrigger::read);
    }

    private static DatabaseTrigger read(Row row) {
        return new DatabaseTrigger(
                row.text(0),
                Set.copyOf(Lists.map(SqlArrays.names(row.text(1)), Trigger.Event::valueOf)),
                row.flag(2),
                oids(row.text(3)),
                row.isNull(4)
                        ? null
                        : new Key(
                                row.text(4),
                                row.integer(5),
                                row.flag(6),
                                SqlArrays.names(row.text(7)),
                                SqlArrays.names(row.text(8)),
                                oids(row.text(9)),
                                row.optionalText(10)));
    }

    private static List<Integer> oids(String array) {
        return Lists.map(SqlArrays.names(array), Integer::parseUnsignedInt);
    }
}
