package dev.blindfold.server.trigger;

import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.server.lookup.DatabaseTrigger;
import dev.blindfold.server.lookup.RoutineUses;
import dev.blindfold.server.lookup.Touches;
import dev.blindfold.server.lookup.WaitingTrigger;
import dev.blindfold.values.error.SqlException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Refuses a statement in which two things have been done in another order than PostgreSQL's, if one can tell: if one
 * changes a table that the other uses. A turn is a place in PostgreSQL's order.
 */
final class Turns {
    sealed interface Doer {}

    /** A call of a trigger that the proxy fires, with the names that its statements have used. */
    record Called(String trigger, RoutineUses names) implements Doer {}

    /** A change of rows. It is the database's own work unless it is an action that the proxy takes. */
    record Written(List<Integer> tables, boolean byDatabase, DatabaseTrigger.@Nullable Key key) implements Doer {}

    /** The users' code that a trigger in the database runs or sets off. */
    record Fired(DatabaseTrigger trigger) implements Doer {}

    /** The calls of a trigger that the database has deferred. */
    record Deferred(WaitingTrigger trigger) implements Doer {}

    /** The time counts up as things are really done. */
    record Deed(Doer doer, long time) {}

    private final SqlChannel database;
    private final Map<Doer, Integer> latest = new LinkedHashMap<>();
    private final Map<Doer, Touches> touches = new HashMap<>();
    private final Map<DatabaseTrigger.Key, Boolean> acted = new HashMap<>();

    Turns(SqlChannel database) {
        this.database = database;
    }

    /** To be called in the order in which things have been done. */
    void take(Doer doer, int turn) {
        latest.forEach((earlier, last) -> {
            if (last > turn && meet(earlier, doer)) {
                throw SqlException.refusal(
                        "with encrypted columns, %s would come before %s, unlike in PostgreSQL, and they use the same table"
                                .formatted(describe(earlier), describe(doer)),
                        "Change the referencing rows first, in a statement of their own.");
            }
        });
        latest.merge(doer, turn, Math::max);
    }

    /** The database makes all its deferred calls at once, so the proxy's cannot come between them. */
    void requireApart(Called ours, Deferred theirs) {
        if (meet(ours, theirs)) {
            throw SqlException.refusal(
                    "with encrypted columns, deferred %s and %s may come in another order than in PostgreSQL, and they use the same table"
                            .formatted(describe(ours), describe(theirs)),
                    "Fire them one at a time, with SET CONSTRAINTS and a name.");
        }
    }

    private boolean meet(Doer one, Doer other) {
        // Two changes of rows commute unless they are of the same row, which the replay finds.
        if ((one instanceof Written && other instanceof Written) || (isDatabases(one) && isDatabases(other))) {
            return false;
        }
        return touchesOf(one).meets(touchesOf(other)) && hasHappened(one) && hasHappened(other);
    }

    private static boolean isDatabases(Doer doer) {
        return doer instanceof Fired || (doer instanceof Written it && it.byDatabase());
    }

    private boolean hasHappened(Doer doer) {
        DatabaseTrigger.Key key = keyOf(doer);
        return key == null || acted.computeIfAbsent(key, it -> it.mayHaveActed(database));
    }

    private Touches touchesOf(Doer doer) {
        return touches.computeIfAbsent(doer, _ -> switch (doer) {
            case Called it -> Touches.ofStatements(database, it.names());
            case Written it -> Touches.ofTables(database, it.tables());
            case Fired it -> Touches.ofFunctions(database, it.trigger().functions());
            case Deferred it ->
                Touches.ofFunctions(database, List.of(it.trigger().function()));
        });
    }

    private static DatabaseTrigger.@Nullable Key keyOf(Doer doer) {
        return switch (doer) {
            case Called _, Deferred _ -> null;
            case Written it -> it.key();
            case Fired it -> it.trigger().key();
        };
    }

    private static String describe(Doer doer) {
        DatabaseTrigger.Key key = keyOf(doer);
        return key != null
                ? "the action of foreign key " + key.name()
                : switch (doer) {
                    case Called it -> "trigger " + it.trigger();
                    case Fired it -> "trigger " + it.trigger().name();
                    case Deferred it -> "trigger " + it.trigger().name();
                    case Written it -> it.byDatabase() ? "the statement's own write" : "a foreign key's action";
                };
    }
}
