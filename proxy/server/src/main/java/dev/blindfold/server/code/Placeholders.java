package dev.blindfold.server.code;

import dev.blindfold.server.catalog.StoredRoutine;
import dev.blindfold.server.catalog.StoredTrigger;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.ddl.SqlText;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Swaps routines and triggers for their placeholders and back. Grants, comments and dependencies stay. */
final class Placeholders {
    private static final String GUARD = Name.quote(Facet.HIDDEN_PREFIX + "guard");

    private static final String REDEFINITION = """
            SELECT CASE WHEN $4 THEN blindfold.redefinition($1, 'plpgsql', blindfold.placeholder($2, $3))
                        ELSE blindfold.redefinition($1, $2, $3) END""";

    /** What a trigger and its partitions' copies have beside their definition. */
    private static final String EXTRAS = """
            WITH RECURSIVE family AS (
                SELECT * FROM pg_trigger WHERE oid = $1
                UNION ALL SELECT t.* FROM family JOIN pg_trigger t ON t.tgparentid = family.oid)
            SELECT format('ALTER TABLE ONLY %s %s TRIGGER %I', tgrelid::regclass,
                          CASE tgenabled WHEN 'D' THEN 'DISABLE' WHEN 'R' THEN 'ENABLE REPLICA' ELSE 'ENABLE ALWAYS' END, tgname)
            FROM family WHERE tgenabled <> 'O'
            UNION ALL
            SELECT format('COMMENT ON TRIGGER %I ON %s IS %L', tgname, tgrelid::regclass, note)
            FROM family, obj_description(oid, 'pg_trigger') note WHERE note IS NOT NULL""";

    /** A trigger that has been dropped, with the commands that give it back what it had. */
    record Lifted(StoredTrigger trigger, List<String> extras) {}

    private final SchemaWork work;

    Placeholders(SchemaWork work) {
        this.work = work;
    }

    /** The WHEN that stands for a trigger's own. */
    static String conditionFor(@Nullable String declared) {
        return "blindfold.fired_by_proxy(" + SqlText.literal(Objects.requireNonNullElse(declared, "")) + ")";
    }

    void place(StoredRoutine routine, boolean moved) {
        Code code = routine.code();
        String definition = work.texts(REDEFINITION, SchemaWork.oid(code.oid()), code.language(), code.body(), moved)
                .getFirst();
        work.asBound(() -> unchecked(() -> work.runEdited(definition)));
    }

    /** Runs steps in which the database takes a routine's body without binding it. */
    <T> T unchecked(Supplier<T> steps) {
        return work.under(Map.of("check_function_bodies", "off"), steps);
    }

    Lifted lift(StoredTrigger trigger) {
        Lifted lifted = new Lifted(trigger, work.texts(EXTRAS, SchemaWork.oid(trigger.oid())));
        work.execute("DROP TRIGGER " + Name.quote(trigger.name()) + " ON "
                + trigger.table().sql());
        return lifted;
    }

    void putBack(Lifted lifted, @Nullable String condition, boolean moved) {
        String test = moved ? conditionFor(condition) : condition;
        StoredTrigger trigger = lifted.trigger();
        String create = trigger.head() + (test == null ? "" : "WHEN (" + test + ") ") + trigger.tail();
        work.asBound(() -> work.execute(create));
        lifted.extras().forEach(work::execute);
    }

    /** An INSTEAD OF trigger stays as it is; {@link #guard} stands before it. */
    void place(StoredTrigger trigger, boolean moved) {
        if (trigger.declared().timing() != Trigger.Timing.INSTEAD) {
            putBack(lift(trigger), trigger.declared().condition(), moved);
        }
    }

    /** Keeps the database from writing to a view in these ways. */
    void guard(Name view, Set<Trigger.Event> events) {
        work.execute("DROP TRIGGER IF EXISTS " + GUARD + " ON " + view.sql());
        if (!events.isEmpty()) {
            // Any function will do, since it never fires.
            work.execute(
                    "CREATE TRIGGER %s BEFORE %s ON %s WHEN (%s) EXECUTE FUNCTION suppress_redundant_updates_trigger()"
                            .formatted(
                                    GUARD,
                                    events.stream().map(Enum::name).collect(Collectors.joining(" OR ")),
                                    view.sql(),
                                    conditionFor(null)));
        }
    }
}
