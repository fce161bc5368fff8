package dev.blindfold.server.trigger;

import static java.util.Objects.requireNonNull;

import dev.blindfold.server.execute.Budget;
import dev.blindfold.server.execute.Context;
import dev.blindfold.server.execute.Firing;
import dev.blindfold.server.execute.RowHooks;
import dev.blindfold.server.execute.Value;
import dev.blindfold.server.lookup.Touches;
import dev.blindfold.server.lookup.Verdicts;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.routine.Footprint;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Datum;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The triggers of one write to one relation. Those of a kind fire by name, and AFTER once every row is written. */
public final class StatementTriggers implements RowHooks {
    /** The order of BEFORE STATEMENT. AFTER STATEMENT goes the other way. */
    private static final List<Trigger.Event> EVENTS =
            List.of(Trigger.Event.INSERT, Trigger.Event.UPDATE, Trigger.Event.DELETE, Trigger.Event.TRUNCATE);

    private final Context context;
    private final Relation table;
    private final DeferredTriggers deferred;
    private final TableRows rows;
    private final Budget budget = new Budget(Long.MAX_VALUE);
    private final Homes homes;
    private final Cascades cascades;
    private final Map<Trigger.Event, List<Value.Row>> oldRows = new EnumMap<>(Trigger.Event.class);
    private final Map<Trigger.Event, List<Value.Row>> newRows = new EnumMap<>(Trigger.Event.class);
    private List<Trigger.Event> events = List.of();
    private Set<String> assigned = Set.of();

    /** Those of the row in hand. */
    private Map<String, Value> system = Map.of();

    private long rowsBefore;
    private long rowsAfter;

    public StatementTriggers(Context context, Relation table, DeferredTriggers deferred, Cascades.Handover handover) {
        this.context = context;
        this.table = table;
        this.deferred = deferred;
        rows = new TableRows(context, table);
        cascades = new Cascades(rows, handover);
        homes = new Homes(context, table);
    }

    @Override
    public void start(Set<Trigger.Event> kinds, Set<String> columns) {
        events = EVENTS.stream().filter(kinds::contains).toList();
        assigned = columns;
        events.forEach(event -> of(table, event).forEach(Trigger::requireSound));
        for (Trigger.Event event : events) {
            for (Trigger trigger : of(table, event, Trigger.Timing.BEFORE, false)) {
                due(table, trigger, event, null, null)
                        .ifPresent(call -> context.routines().fire(trigger.function(), call.firing()));
            }
        }
        cascades.start(events, assigned);
    }

    /** A BEFORE trigger that reads a table or a sequence sees what the earlier rows have done. The notices of one show where the INSERT and the UPDATE of an upsert take turns. */
    @Override
    public boolean rowAtATime() {
        return events.stream()
                .flatMap(event -> of(table, event))
                .filter(it -> it.eachRow() && it.timing() == Trigger.Timing.BEFORE)
                .map(trigger -> Verdicts.footprint(trigger.function()))
                .anyMatch(body -> body.unseen() != null
                        || (body.notifies() && events.containsAll(Set.of(Trigger.Event.INSERT, Trigger.Event.UPDATE)))
                        || !body.relations().isEmpty()
                        || body.routines().stream()
                                .anyMatch(it -> Touches.SEQUENCE_FUNCTIONS.contains(it.name()) || mayReadTables(it)));
    }

    /** The proxy takes a foreign key's action before the write that causes it, which a BEFORE trigger must not see. */
    private void requireBlindToCauses(Trigger trigger) {
        Footprint body = Verdicts.footprint(trigger.function());
        for (Relation cause : cascades.causes()) {
            if (body.unseen() != null
                    || body.relations().stream()
                            .anyMatch(it -> it.name().equals(cause.name().name()) || isView(it))
                    || body.routines().stream().anyMatch(this::mayReadTables)) {
                throw SqlException.refusal(
                        "trigger %s uses encrypted columns and may read %s, so a foreign key's action cannot fire it"
                                .formatted(trigger.name(), cause.name().name()),
                        "Change the referencing rows first, or make it an AFTER trigger.");
            }
        }
    }

    private boolean isView(Name relation) {
        return context.catalog().relation(relation).filter(it -> !it.isTable()).isPresent();
    }

    private boolean mayReadTables(Name routine) {
        return context.catalog()
                .routine(routine)
                .filter(it -> !it.builtin() && it.volatility() != 'i')
                .isPresent();
    }

    @Override
    public @Nullable List<@Nullable Datum> before(Changed row) {
        Value.Row was = rows.read(row.old());
        Value.Row now = rows.read(row.fresh());
        Relation home = homeOf(row, was, now);
        if (home == null) {
            // The database says that no partition takes it.
            return row.fresh();
        }
        if (row.old() != null && cascades.isDoomed(row.old())) {
            return null;
        }
        rowsBefore++;
        Change change = cascades.coming(row.number(), row.event(), was, now);
        system = was != null
                        && of(home, row.event(), Trigger.Timing.BEFORE, true).stream()
                                .anyMatch(SystemColumns::areUsedBy)
                ? SystemColumns.of(context, home, row.tuple())
                : Map.of();
        Rekeying rekeying = cascades.rekeying();
        Value.Row result =
                rekeying == null ? before(change, home, row) : beforeRekeying(change, rekeying, requireNonNull(was));
        change.isDropped = result == null;
        return result == null ? null : now == null ? row.old() : rows.write(result);
    }

    private Value.@Nullable Row before(Change change, Relation home, Changed row) {
        Value.Row was = change.was;
        Value.Row now = change.now;
        List<Trigger> deleting = now == null ? of(home, row.event(), Trigger.Timing.BEFORE, true) : List.of();
        Value.Row result = was;
        if (cascades.postpones(home, deleting)) {
            deleting.forEach(it -> due(home, it, row.event(), was, null).ifPresent(change.postponed::add));
        } else {
            result = chain(change, home, row.event(), was, now);
        }
        if (now != null) {
            rows.checkReplaced(now, result, column -> was == null || assigned.contains(column));
        }
        if (result == null) {
            return null;
        }
        // A foreign key does not reach the rows of a child.
        if (was != null && (table.kind() == 'p' || home.oid() == table.oid())) {
            if (now == null) {
                cascades.willDelete(change, requireNonNull(row.old()), was);
            } else {
                cascades.willUpdate(change, was, was, result, result);
            }
        }
        if (now != null) {
            result = routed(change, home, was, result);
            change.now = result;
        }
        return result;
    }

    /** A row that moves to another partition meets the triggers for DELETE and INSERT. */
    private Value.@Nullable Row routed(Change change, Relation from, Value.@Nullable Row was, Value.Row now) {
        Relation home = from;
        Value.Row result = now;
        Relation next = destination(home, result);
        if (was != null && next != null && next.oid() != home.oid()) {
            if (chain(change, home, Trigger.Event.DELETE, was, null) == null) {
                return null;
            }
            home = next;
            result = chain(change, home, Trigger.Event.INSERT, null, result);
            if (result == null) {
                throw SqlException.refusal(
                        "a trigger that uses encrypted columns drops a row that is moving to "
                                + home.name().name(),
                        "Delete the row instead.");
            }
            next = destination(home, result);
        }
        if (next != null && next.oid() != home.oid()) {
            throw new SqlException(
                    SqlState.FEATURE_NOT_SUPPORTED,
                    "moving row to another partition during a BEFORE FOR EACH ROW trigger is not supported");
        }
        return result;
    }

    private Value.Row beforeRekeying(Change change, Rekeying rekeying, Value.Row stored) {
        Value.Row was = rekeying.old(stored);
        Value.Row now = chain(change, table, Trigger.Event.UPDATE, was, rekeying.fresh(stored));
        Value.Row storing = rekeying.toStore(stored, now);
        change.was = was;
        change.now = now;
        cascades.willUpdate(change, stored, was, requireNonNull(now), storing);
        return storing;
    }

    @Override
    public @Nullable List<@Nullable Datum> instead(Changed row) {
        Value.Row result = chain(
                of(table, row.event(), Trigger.Timing.INSTEAD, true),
                call -> context.routines().fire(call.trigger().function(), call.firing()),
                table,
                row.event(),
                rows.read(row.old()),
                rows.read(row.fresh()));
        return result == null ? null : rows.write(result);
    }

    private @Nullable Relation homeOf(Changed row, Value.@Nullable Row was, Value.@Nullable Row now) {
        return was != null
                ? homes.ofOld(was, row.source())
                : homes.ofNew(requireNonNull(now)).orElse(null);
    }

    /** Only a partitioned table moves rows. */
    private @Nullable Relation destination(Relation home, Value.Row now) {
        return table.kind() == 'p' ? homes.ofNew(now).orElse(null) : home;
    }

    private Value.@Nullable Row chain(
            Change change, Relation home, Trigger.Event event, Value.@Nullable Row was, Value.@Nullable Row proposed) {
        Function<DeferredTriggers.Call, Value.@Nullable Row> caller = call -> {
            requireBlindToCauses(call.trigger());
            return cascades.fire(change, call);
        };
        return chain(of(home, event, Trigger.Timing.BEFORE, true), caller, home, event, was, proposed);
    }

    /** Each trigger gets the row that the one before it returned. For a DELETE that stays the old row. */
    private Value.@Nullable Row chain(
            List<Trigger> triggers,
            Function<DeferredTriggers.Call, Value.@Nullable Row> caller,
            Relation home,
            Trigger.Event event,
            Value.@Nullable Row was,
            Value.@Nullable Row proposed) {
        Value.Row now = proposed;
        for (Trigger trigger : triggers) {
            DeferredTriggers.Call call = due(home, trigger, event, was, now).orElse(null);
            if (call != null) {
                Value.Row result = caller.apply(call);
                if (result == null) {
                    return null;
                }
                now = now == null ? null : rows.checked(result);
            }
        }
        return now == null ? was : now;
    }

    @Override
    public <T> T writing(Supplier<T> write) {
        return cascades.writing(write);
    }

    @Override
    public void passedOver() {
        cascades.requireNone();
    }

    @Override
    public void after(Changed row) {
        budget.count(TableRows.bytesOf(row.old()));
        budget.count(TableRows.bytesOf(row.fresh()));
        Trigger.Event event = row.event();
        Value.Row was = rows.read(row.old());
        Value.Row now = rows.read(row.fresh());
        rowsAfter++;
        system = Map.of();
        Rekeying rekeying = cascades.rekeying();
        if (rekeying != null) {
            was = rekeying.old(requireNonNull(was));
            now = rekeying.fresh(requireNonNull(now));
        }
        List<Trigger> all = of(table, event).toList();
        if (was != null && all.stream().anyMatch(it -> it.oldTable() != null)) {
            transition(oldRows, event).add(was);
        }
        if (now != null && all.stream().anyMatch(it -> it.newTable() != null)) {
            transition(newRows, event).add(now);
        }
        List<DeferredTriggers.Call> calls =
                all.stream().anyMatch(it -> it.eachRow() && it.timing() == Trigger.Timing.AFTER)
                        ? callsAfter(row, was, now)
                        : List.of();
        if (!calls.isEmpty() || cascades.isFollowing()) {
            Change change = cascades.change(row.number(), event, was, now);
            change.isDropped = false;
            change.after.addAll(calls);
        }
    }

    private List<DeferredTriggers.Call> callsAfter(Changed row, Value.@Nullable Row was, Value.@Nullable Row now) {
        Relation home = cascades.rekeying() != null ? table : requireNonNull(homeOf(row, was, now));
        Relation next = was == null || now == null ? home : requireNonNull(destination(home, now));
        return next.oid() == home.oid()
                ? callsAfter(home, row.event(), was, now)
                : Lists.concat(
                        callsAfter(home, Trigger.Event.DELETE, was, null),
                        callsAfter(next, Trigger.Event.INSERT, null, now));
    }

    @Override
    public void end() {
        List<DeferredTriggers.Call> last = new ArrayList<>();
        events.reversed().forEach(event -> last.addAll(callsAfter(table, event, null, null)));
        long seenTo = Math.max(rowsBefore, rowsAfter)
                * of(table, Trigger.Event.UPDATE).filter(it -> !it.standsIn()).count();
        cascades.end(events, last, seenTo, deferred);
    }

    /** The AFTER triggers of a row, or with none those of the statement. Their WHEN is tested at once. */
    private List<DeferredTriggers.Call> callsAfter(
            Relation home, Trigger.Event event, Value.@Nullable Row was, Value.@Nullable Row now) {
        return of(home, event, Trigger.Timing.AFTER, was != null || now != null).stream()
                .flatMap(trigger -> due(home, trigger, event, was, now).stream())
                .toList();
    }

    private Stream<Trigger> of(Relation home, Trigger.Event event) {
        return home.triggers().stream().filter(it -> it.isFor(event, assigned));
    }

    private List<Trigger> of(Relation home, Trigger.Event event, Trigger.Timing timing, boolean eachRow) {
        List<Trigger> found = of(home, event)
                .filter(it -> it.timing() == timing && it.eachRow() == eachRow && !it.standsIn())
                .toList();
        found.forEach(Trigger::requireSound);
        return found;
    }

    /** Empty if its WHEN does not hold. The transition tables go on growing until the write ends. */
    private Optional<DeferredTriggers.Call> due(
            Relation home, Trigger trigger, Trigger.Event event, Value.@Nullable Row was, Value.@Nullable Row now) {
        Map<String, List<Value.Row>> transitions = new HashMap<>();
        if (trigger.oldTable() != null) {
            transitions.put(trigger.oldTable(), transition(oldRows, event));
        }
        if (trigger.newTable() != null) {
            transitions.put(trigger.newTable(), transition(newRows, event));
        }
        Firing firing = new Firing(
                trigger.name(),
                trigger.timing().words(),
                trigger.eachRow() ? "ROW" : "STATEMENT",
                event.name(),
                home,
                trigger.arguments(),
                rows.as(home, was),
                rows.as(home, now),
                was == null ? Map.of() : system,
                transitions);
        return trigger.condition() == null || context.routines().holds(trigger.condition(), firing)
                ? Optional.of(new DeferredTriggers.Call(trigger, firing))
                : Optional.empty();
    }

    private static List<Value.Row> transition(Map<Trigger.Event, List<Value.Row>> tables, Trigger.Event event) {
        return tables.computeIfAbsent(event, _ -> new ArrayList<>());
    }
}
