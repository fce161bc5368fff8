package dev.blindfold.server.lookup;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.server.catalog.SqlArrays;
import dev.blindfold.server.catalog.StoredRoutine;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.routine.Footprint;
import dev.blindfold.sql.routine.RowUses;
import dev.blindfold.sql.tree.Lists;
import java.util.Collections;
import java.util.List;
import java.util.Set;

/**
 * A foreign key whose action leads to a trigger that only the proxy can fire.
 *
 * @param trigger the name of the trigger that takes the action in the database
 * @param table the referencing one
 * @param deletes whether the action is ON DELETE CASCADE
 * @param cause what happens to the referenced row
 * @param referenced the columns of that row that are the statement's parameters
 * @param clears whether the referencing columns become NULL
 * @param sql the statement that takes an ON DELETE action. For ON UPDATE it leaves the key as it is, since the new one
 *     does not exist yet.
 */
public record Cascade(
        String name,
        String trigger,
        Name table,
        boolean deletes,
        Trigger.Event cause,
        List<String> referenced,
        List<String> referencing,
        boolean clears,
        String sql) {
    /** Those that reference a table, in the order in which the database would act on them. */
    public static List<Cascade> from(SqlChannel database, int table) {
        return database.query("SELECT * FROM blindfold.cascades($1)", Integer.toUnsignedString(table)).stream()
                .filter(row -> canComeFirst(database, row))
                .map(Cascade::read)
                .toList();
    }

    /** What a table lists so that the proxy sees the rows that these act on. */
    static List<Trigger> standIns(List<Cascade> keys) {
        return keys.stream()
                .map(key -> Trigger.cascading(key.cause, key.isOnUpdate() ? key.referenced : List.of()))
                .distinct()
                .toList();
    }

    public boolean isOnUpdate() {
        return cause == Trigger.Event.UPDATE;
    }

    private static Cascade read(Row row) {
        Name table = new Name(row.text(1), row.text(2));
        String child = (row.flag(3) ? "" : "ONLY ") + table.sql();
        boolean onUpdate = row.flag(8);
        boolean clears = row.text(4).equals("n");
        List<String> assignments = Lists.map(
                SqlArrays.names(row.text(7)),
                it -> Name.quote(it) + " = " + (onUpdate ? Name.quote(it) : clears ? "NULL" : "DEFAULT"));
        boolean deletes = !onUpdate && row.text(4).equals("c");
        String action = deletes ? "DELETE FROM " + child : "UPDATE " + child + " SET " + String.join(", ", assignments);
        List<String> key = SqlArrays.names(row.text(5));
        List<String> tests = Lists.generate(key.size(), i -> Name.quote(key.get(i)) + " = $" + (i + 1));
        return new Cascade(
                row.text(0),
                row.text(11),
                table,
                deletes,
                onUpdate ? Trigger.Event.UPDATE : Trigger.Event.DELETE,
                SqlArrays.names(row.text(6)),
                key,
                clears,
                action + " WHERE " + String.join(" AND ", tests));
    }

    /** Not if a BEFORE trigger that the database fires for the write could see the action's work, or change the key. */
    private static boolean canComeFirst(SqlChannel database, Row row) {
        List<Integer> functions = Lists.map(SqlArrays.names(row.text(10)), Integer::parseUnsignedInt);
        return StoredRoutine.withOids(database, functions).stream().allMatch(function -> {
            Footprint body = Verdicts.footprint(function.code());
            return !(row.flag(8) && new RowUses(body).sets(Set.copyOf(SqlArrays.names(row.text(6)))))
                    && Collections.disjoint(
                            RoutineUses.of(database, List.of(body)).relations(), SqlArrays.names(row.text(9)));
        });
    }
}
