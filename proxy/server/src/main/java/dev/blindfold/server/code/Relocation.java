package dev.blindfold.server.code;

import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.server.catalog.SqlArrays;
import dev.blindfold.server.catalog.StoredRoutine;
import dev.blindfold.server.catalog.StoredRule;
import dev.blindfold.server.catalog.StoredTrigger;
import dev.blindfold.server.catalog.Vouchers;
import dev.blindfold.server.lookup.Verdicts;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.routine.Footprint;
import dev.blindfold.sql.routine.Variable;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides anew where routines and triggers run, after a change to what their statements bind to, and moves them. */
public final class Relocation {
    /** Which code may move. */
    enum Authority {
        /** Only what the catalog vouches for. */
        VOUCHED,
        /** What it finds in the database too, unless that has replaced code that had moved. */
        ADOPTS,
        /** All code, as it is now. */
        ACCEPTS
    }

    /** The routines that the database calls for a default, a check, an index, a policy, an operator or the like. */
    private static final String PINNED = """
            SELECT FROM pg_depend WHERE refclassid = 'pg_proc'::regclass AND refobjid = $1 AND deptype = 'n'
              AND classid NOT IN ('pg_trigger'::regclass, 'pg_rewrite'::regclass)
              AND NOT (classid = 'pg_proc'::regclass AND (SELECT prokind <> 'a' FROM pg_proc WHERE oid = objid))""";

    /** It reads the stored condition, since printing one would wait for a lock on an unrelated table. */
    private static final String TRIGGERED = """
            SELECT DISTINCT tgrelid FROM pg_trigger JOIN pg_class c ON c.oid = tgrelid
            WHERE NOT tgisinternal AND (tgfoid = ANY ($1::oid[]) OR relname = ANY ($2::name[])
               OR tgqual IS NOT NULL AND strpos(tgqual::text, ':funcid ' || 'pg_catalog.pg_trigger_depth'::regproc::oid || ' ') > 0)""";

    private static final String RELATED =
            "SELECT blindfold.related_names(ARRAY(SELECT oid FROM pg_class WHERE relname = ANY ($1::name[])))";

    private final SchemaWork work;
    private final Authority authority;
    private final Placeholders placeholders;
    private final Map<String, @Nullable String> vouching = new HashMap<>();
    private final Set<String> moved = new TreeSet<>();
    private final Set<String> adopted = new TreeSet<>();
    private final Set<String> returned = new TreeSet<>();

    Relocation(SchemaWork work, Authority authority) {
        this.work = work;
        this.authority = authority;
        placeholders = new Placeholders(work);
    }

    /** Decides again of all code, after a change to the policies that it may meet. */
    public static void reconsider(SchemaWork work) {
        Relocation relocation =
                new Relocation(work, work.context().identity().isAdmin() ? Authority.ADOPTS : Authority.VOUCHED);
        relocation.settleAll();
        relocation.reportAdopted();
    }

    /** Takes all the database's code as it is now for the truth. */
    public static void accept(SchemaWork work) {
        Relocation relocation = new Relocation(work, Authority.ACCEPTS);
        work.internally(() -> {
            Vouchers vouchers = relocation.vouchers();
            Set<String> gone = new HashSet<>(vouchers.entries().keySet());
            Map<String, @Nullable String> entries = new HashMap<>();
            for (StoredRoutine routine : StoredRoutine.mentioning(relocation.database(), List.of(""))) {
                if (routine.moved() || vouchers.haveMoved(routine.name()) || vouchers.cover(routine)) {
                    entries.put(Vouchers.keyOf(routine), routine.moved() ? Vouchers.MOVED : Vouchers.KEPT);
                }
            }
            StoredTrigger.all(relocation.database()).stream()
                    .filter(trigger -> trigger.moved() || vouchers.cover(trigger))
                    .forEach(trigger -> entries.put(Vouchers.keyOf(trigger), Vouchers.KEPT));
            StoredRule.all(relocation.database()).stream()
                    .filter(StoredRule::moved)
                    .forEach(rule -> entries.put(Vouchers.keyOf(rule), Vouchers.KEPT));
            gone.forEach(key -> entries.putIfAbsent(key, null));
            work.editor().vouch(entries);
        });
        relocation.settleAll();
        relocation.report();
    }

    /** For code that has just been given a placeholder, so that the database need not bind it. */
    void parked(Object code, String key, String state) {
        moved.add(code.toString());
        work.editor().vouch(Map.of(key, state));
    }

    void settleAll() {
        settle(Set.of(""));
    }

    /** Decides again of all code that has or uses one of these names, and then of what uses the code that moved. */
    void settle(Set<String> changed) {
        work.internally(() -> {
            for (Set<String> names = changed; !names.isEmpty(); ) {
                names = round(names);
            }
            if (!work.context().catalog().bodies().areNeeded()) {
                forgetUnmoved();
            }
        });
    }

    /** Tells the client what has moved, since that code can now decrypt. */
    void report() {
        notice("the proxy runs this code from now on, because it may handle encrypted columns: ", moved);
        notice("the database runs this code again: ", returned);
    }

    /** The same for the code alone that nobody had vouched for. */
    void reportAdopted() {
        notice("the proxy has adopted this code, and runs it from now on: ", adopted);
    }

    private Set<String> round(Set<String> changed) {
        Set<String> names = new HashSet<>(changed);
        names.addAll(work.texts(RELATED, SqlArrays.texts(changed)));
        Verdicts verdicts = work.context().catalog().bodies().asDeclared();
        Vouchers vouchers = vouchers();
        Set<String> next = new HashSet<>();
        List<Integer> triggerFunctions = new ArrayList<>();
        // A trigger's dynamic SQL may put a table's name together, and its depth depends on what sets it off.
        for (StoredRoutine routine : StoredRoutine.mentioning(
                database(),
                Lists.concat(List.copyOf(names), List.of("execute", "constraints", "reset", Verdicts.DEPTH)))) {
            // SET CONSTRAINTS bears on triggers of tables that it does not name.
            boolean bears = names.contains("")
                    || uses(routine, names)
                    || !Verdicts.footprint(routine.code()).constraintModes().isEmpty();
            if (routine.code().isTrigger()
                    && (bears
                            || Verdicts.footprint(routine.code()).unseen() != null
                            || uses(routine, Set.of(Verdicts.DEPTH)))) {
                triggerFunctions.add(routine.oid());
            } else if ((bears || uses(routine, Set.of(Verdicts.DEPTH))) && place(routine, verdicts, vouchers)) {
                next.add(routine.name());
            }
        }
        List<StoredTrigger> triggers = names.contains("")
                ? StoredTrigger.all(database())
                : StoredTrigger.on(
                        database(),
                        Lists.map(
                                work.query(TRIGGERED, SqlArrays.oids(triggerFunctions), SqlArrays.texts(names)),
                                row -> row.integer(0)));
        Map<Name, List<StoredTrigger>> byTable = triggers.stream()
                .collect(Collectors.groupingBy(StoredTrigger::root, LinkedHashMap::new, Collectors.toList()));
        byTable.forEach((table, ofTable) -> {
            if (place(table, ofTable, verdicts, vouchers)) {
                next.add(table.name());
            }
        });
        work.editor().vouch(vouching);
        vouching.clear();
        work.context().catalog().schemaChanged();
        // Verdicts go by what was declared, so a round that has seen everything leaves nothing to follow.
        return names.contains("") ? Set.of() : next;
    }

    private static boolean uses(StoredRoutine routine, Set<String> names) {
        Footprint footprint = Verdicts.footprint(routine.code());
        return names.contains(routine.name())
                || !Collections.disjoint(routine.rowTypes(), names)
                || Stream.of(
                                footprint.relations().stream(),
                                footprint.routines().stream(),
                                footprint.types().stream(),
                                footprint.columnTypes().stream().map(Variable.OfColumn::table))
                        .flatMap(each -> each)
                        .anyMatch(name -> names.contains(name.name()));
    }

    /** Returns whether it has changed sides. */
    private boolean place(StoredRoutine routine, Verdicts verdicts, Vouchers vouchers) {
        if (!routine.replaceable() || routine.code().result().is(Code.EVENT_TRIGGER) || vouchers.isAltered(routine)) {
            return false;
        }
        boolean moves =
                verdicts.of(routine).filter(need -> moves(work, routine, need)).isPresent();
        if (moves == routine.moved() || (moves ? !mayMove(routine, vouchers) : !canReturn(routine))) {
            return false;
        }
        if (moves) {
            adopt(routine, vouchers);
        }
        placeholders.place(routine, moves);
        vouching.put(Vouchers.keyOf(routine), null);
        // The database prints an unquoted body in its own way.
        StoredRoutine placed = moves
                ? routine
                : StoredRoutine.withOids(database(), List.of(routine.oid())).getFirst();
        vouching.put(Vouchers.keyOf(placed), moves ? Vouchers.MOVED : Vouchers.KEPT);
        note(routine, moves);
        return true;
    }

    static boolean moves(SchemaWork work, StoredRoutine routine, Verdicts.Need need) {
        return switch (need.kind()) {
            case CERTAIN -> true;
            // It would stop a table that may have nothing to do with any label.
            case POSSIBLE -> work.query(PINNED, SchemaWork.oid(routine.oid())).isEmpty();
            case UNMET -> false;
        };
    }

    /** The database binds an unquoted body at once, and a placeholder has not kept its tables from being dropped. */
    private boolean canReturn(StoredRoutine routine) {
        return !routine.code().isUnquoted()
                || Verdicts.footprint(routine.code()).relations().stream()
                        .filter(name -> name.schema() != null)
                        .noneMatch(name -> work.query("SELECT to_regclass($1)", name.sql())
                                .getFirst()
                                .isNull(0));
    }

    private void adopt(StoredRoutine routine, Vouchers vouchers) {
        vouchNamesakes(routine, vouchers);
        if (!vouchers.cover(routine)) {
            adopted.add(routine.toString());
        }
    }

    /** From now on every routine of the name has to be known. */
    void vouchNamesakes(StoredRoutine routine, Vouchers vouchers) {
        if (!vouchers.haveMoved(routine.name())) {
            Map<String, String> entries = new HashMap<>();
            StoredRoutine.named(database(), List.of(routine.name())).stream()
                    .filter(it -> !it.moved() && it.oid() != routine.oid())
                    .forEach(it -> entries.put(Vouchers.keyOf(it), Vouchers.KEPT));
            work.editor().vouch(entries);
        }
    }

    /** The triggers of one event go to the same side, so that they fire in their order. */
    private boolean place(Name table, List<StoredTrigger> family, Verdicts verdicts, Vouchers vouchers) {
        List<StoredTrigger> triggers =
                family.stream().filter(it -> !it.isCopy()).toList();
        Set<Trigger.Event> events = EnumSet.noneOf(Trigger.Event.class);
        for (StoredTrigger trigger : family) {
            verdicts.of(trigger).ifPresent(need -> {
                if (need.kind() != Verdicts.Need.Kind.UNMET) {
                    events.addAll(trigger.declared().events());
                } else if (work.relation(trigger.relation()).isEncrypted() && authority != Authority.ACCEPTS) {
                    throw Verdicts.refusal(trigger.toString(), need.reason());
                }
            });
        }
        List<StoredTrigger> moving = sharing(triggers, events);
        for (StoredTrigger trigger : triggers) {
            boolean known = vouchers.cover(trigger) || (!trigger.moved() && authority != Authority.VOUCHED);
            if ((moving.contains(trigger) || trigger.moved())
                    && !(trigger.replaceable() && known && mayMove(trigger.function(), vouchers))) {
                return false;
            }
        }
        boolean changed = false;
        for (StoredTrigger trigger : triggers) {
            boolean moves = moving.contains(trigger);
            if (moves) {
                adopt(trigger.function(), vouchers);
                vouching.put(Vouchers.keyOf(trigger.function()), Vouchers.MOVED);
                vouching.put(Vouchers.keyOf(trigger), Vouchers.KEPT);
            }
            if (moves != trigger.moved()) {
                placeholders.place(trigger, moves);
                note(trigger, moves);
                changed = true;
            }
        }
        if (changed && triggers.stream().anyMatch(Relocation::isInstead)) {
            placeholders.guard(
                    table,
                    eventsOf(moving.stream().filter(Relocation::isInstead).toList()));
        }
        return changed;
    }

    /** The triggers of a table that have to move with those of these events. */
    static List<StoredTrigger> sharing(List<StoredTrigger> triggers, Set<Trigger.Event> events) {
        List<StoredTrigger> runnable =
                triggers.stream().filter(it -> Verdicts.footprint(it).isRead()).toList();
        List<StoredTrigger> moving;
        do {
            moving = runnable.stream()
                    .filter(it -> !Collections.disjoint(it.declared().events(), events))
                    .toList();
        } while (events.addAll(eventsOf(moving)));
        return moving;
    }

    private boolean mayMove(StoredRoutine routine, Vouchers vouchers) {
        return vouchers.cover(routine)
                || authority == Authority.ACCEPTS
                || (authority == Authority.ADOPTS && !vouchers.isAltered(routine));
    }

    private static boolean isInstead(StoredTrigger trigger) {
        return trigger.declared().timing() == Trigger.Timing.INSTEAD;
    }

    private static Set<Trigger.Event> eventsOf(List<StoredTrigger> triggers) {
        return triggers.stream()
                .flatMap(it -> it.declared().events().stream())
                .collect(Collectors.toCollection(() -> EnumSet.noneOf(Trigger.Event.class)));
    }

    /** With no label left, and no placeholder, there is nothing to vouch for. */
    private void forgetUnmoved() {
        Set<String> keys = vouchers().entries().keySet();
        if (!keys.isEmpty()
                && StoredRoutine.mentioning(database(), List.of("blindfold")).stream()
                        .noneMatch(StoredRoutine::moved)
                && StoredTrigger.all(database()).stream().noneMatch(StoredTrigger::moved)) {
            Map<String, @Nullable String> none = new HashMap<>();
            keys.forEach(key -> none.put(key, null));
            work.editor().vouch(none);
        }
    }

    private void note(Object code, boolean moves) {
        if (!(moves ? returned : moved).remove(code.toString())) {
            (moves ? moved : returned).add(code.toString());
        }
    }

    private void notice(String start, Set<String> code) {
        if (!code.isEmpty()) {
            work.context().notice("NOTICE", new SqlException("00000", start + String.join(", ", code)));
        }
    }

    private Vouchers vouchers() {
        return work.context().catalog().vouchers();
    }

    private SqlChannel database() {
        return work.context().database();
    }
}
