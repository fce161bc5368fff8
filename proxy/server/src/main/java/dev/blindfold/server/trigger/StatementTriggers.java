package dev.blindfold.server.trigger;

import static java.util.Objects.requireNonNull;

import dev.blindfold.server.execute.Budget;
import dev.blindfold.server.execute.Context;
import dev.blindfold.server.execute.Firing;
import dev.blindfold.server.execute.RowHooks;
import dev.blindfold.server.execute.Value;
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
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The triggers of one write to one relation. Those of a kind fire by name, and AFTER once every row is written. */
public final class StatementTriggers implements RowHooks {
    /** The order of BEFORE STATEMENT. AFTER STATEMENT goes the other way. */
    private static final List<Trigger.Event> EVENTS =
            List.of(Trigger.Event.INSERT, Trigger.Event.UPDATE, Trigger.Event.DELETE, Trigger.Event.TRUNCATE);

    private static final Set<String> SEQUENCE_FUNCTIONS = Set.of("nextval", "currval", "lastval", "setval");

    private record Queued(
            Relation table, Trigger trigger, Trigger.Event event, Value.@Nullable Row old, Value.@Nullable Row fresh) {}

    private final Context context;
    private final Relation table;
    private final DeferredTriggers deferred;
    private final TableRows rows;
    private final Budget budget = new Budget(Long.MAX_VALUE);
    private final Homes homes;
    private final Cascades cascades;
    private final List<Queued> queue = new ArrayList<>();
    private final Map<Trigger.Event, List<Value.Row>> oldRows = new EnumMap<>(Trigger.Event.class);
    private final Map<Trigger.Event, List<Value.Row>> newRows = new EnumMap<>(Trigger.Event.class);
    private List<Trigger.Event> events = List.of();
    private Set<String> assigned = Set.of();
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
                Firing firing = firing(new Queued(table, trigger, event, null, null));
                if (isDue(trigger, firing)) {
                    context.routines().fire(trigger.function(), firing);
                }
            }
        }
    }

    /** A BEFORE trigger that reads a table or a sequence sees what the earlier rows have done. */
    @Override
    public boolean rowAtATime() {
        return events.stream()
                .flatMap(event -> of(table, event))
                .filter(it -> it.eachRow() && it.timing() == Trigger.Timing.BEFORE)
                .map(trigger -> Verdicts.footprint(trigger.function()))
                .anyMatch(body -> body.unseen() != null
                        || !body.relations().isEmpty()
                        || body.routines().stream()
                                .anyMatch(it -> SEQUENCE_FUNCTIONS.contains(it.name()) || mayReadTables(it)));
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
        Rekeying rekeying = cascades.rekeying();
        if (rekeying != null) {
            return rows.write(beforeRekeying(rekeying, requireNonNull(was)));
        }
        Value.Row result = chain(home, Trigger.Timing.BEFORE, row.event(), was, now);
        if (result == null) {
            return null;
        }
        // A foreign key does not reach the rows of a child.
        if (was != null && (table.kind() == 'p' || home.oid() == table.oid())) {
            if (now == null) {
                cascades.willDelete(requireNonNull(row.old()), was);
            } else {
                cascades.willUpdate(was, was, result, result);
            }
        }
        if (now == null) {
            return row.old();
        }
        Relation next = destination(home, result);
        if (was != null && next != null && next.oid() != home.oid()) {
            if (chain(home, Trigger.Timing.BEFORE, Trigger.Event.DELETE, was, null) == null) {
                return null;
            }
            home = next;
            result = chain(home, Trigger.Timing.BEFORE, Trigger.Event.INSERT, null, result);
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
        return rows.write(result);
    }

    private Value.Row beforeRekeying(Rekeying rekeying, Value.Row stored) {
        Value.Row was = rekeying.old(stored);
        Value.Row now = chain(table, Trigger.Timing.BEFORE, Trigger.Event.UPDATE, was, rekeying.fresh(stored));
        Value.Row storing = rekeying.toStore(stored, now);
        cascades.willUpdate(stored, was, requireNonNull(now), storing);
        return storing;
    }

    @Override
    public @Nullable List<@Nullable Datum> instead(Changed row) {
        Value.Row result =
                chain(table, Trigger.Timing.INSTEAD, row.event(), rows.read(row.old()), rows.read(row.fresh()));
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

    /** Each trigger gets the row that the one before it returned. For a DELETE that stays the old row. */
    private Value.@Nullable Row chain(
            Relation home,
            Trigger.Timing timing,
            Trigger.Event event,
            Value.@Nullable Row was,
            Value.@Nullable Row proposed) {
        Value.Row now = proposed;
        for (Trigger trigger : of(home, event, timing, true)) {
            Firing firing = firing(new Queued(home, trigger, event, was, now));
            if (isDue(trigger, firing)) {
                requireBlindToCauses(trigger);
                Value.Row result = context.routines().fire(trigger.function(), firing);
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
        Rekeying rekeying = cascades.rekeying();
        if (rekeying != null) {
            enqueue(table, event, rekeying.old(requireNonNull(was)), rekeying.fresh(requireNonNull(now)));
            return;
        }
        List<Trigger> all = of(table, event).toList();
        if (was != null && all.stream().anyMatch(it -> it.oldTable() != null)) {
            oldRows.computeIfAbsent(event, _ -> new ArrayList<>()).add(was);
        }
        if (now != null && all.stream().anyMatch(it -> it.newTable() != null)) {
            newRows.computeIfAbsent(event, _ -> new ArrayList<>()).add(now);
        }
        if (all.stream().noneMatch(it -> it.eachRow() && it.timing() == Trigger.Timing.AFTER)) {
            return;
        }
        Relation home = requireNonNull(homeOf(row, was, now));
        Relation next = was == null || now == null ? home : requireNonNull(destination(home, now));
        if (next.oid() == home.oid()) {
            enqueue(home, event, was, now);
        } else {
            enqueue(home, Trigger.Event.DELETE, was, null);
            enqueue(next, Trigger.Event.INSERT, null, now);
        }
    }

    @Override
    public void end() {
        events.reversed().forEach(event -> enqueue(table, event, null, null));
        long seenTo = Math.max(rowsBefore, rowsAfter)
                * of(table, Trigger.Event.UPDATE).filter(it -> !it.standsIn()).count();
        List<DeferredTriggers.Call> calls =
                cascades.due(Lists.map(queue, it -> new DeferredTriggers.Call(it.trigger(), firing(it))), seenTo);
        Set<Trigger> waiting = deferred.hold(calls.stream()
                .filter(it -> it.trigger().deferral() != Trigger.Deferral.NEVER)
                .toList());
        for (DeferredTriggers.Call call : calls) {
            if (!waiting.contains(call.trigger())) {
                context.routines().fire(call.trigger().function(), call.firing());
            }
        }
    }

    /** Queues the AFTER triggers of a row, or with none those of the statement. Their WHEN is tested at once. */
    private void enqueue(Relation home, Trigger.Event event, Value.@Nullable Row was, Value.@Nullable Row now) {
        for (Trigger trigger : of(home, event, Trigger.Timing.AFTER, was != null || now != null)) {
            Queued call = new Queued(home, trigger, event, was, now);
            if (isDue(trigger, firing(call))) {
                queue.add(call);
            }
        }
    }

    private boolean isDue(Trigger trigger, Firing firing) {
        return trigger.condition() == null || context.routines().holds(trigger.condition(), firing);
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

    private Firing firing(Queued call) {
        Trigger trigger = call.trigger();
        Map<String, List<Value.Row>> transitions = new HashMap<>();
        if (trigger.oldTable() != null) {
            transitions.put(trigger.oldTable(), oldRows.getOrDefault(call.event(), List.of()));
        }
        if (trigger.newTable() != null) {
            transitions.put(trigger.newTable(), newRows.getOrDefault(call.event(), List.of()));
        }
        return new Firing(
                trigger.name(),
                trigger.timing().words(),
                trigger.eachRow() ? "ROW" : "STATEMENT",
                call.event().name(),
                call.table(),
                trigger.arguments(),
                rows.as(call.table(), call.old()),
                rows.as(call.table(), call.fresh()),
                transitions);
    }
}
