package dev.blindfold.server.trigger;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.server.execute.Budget;
import dev.blindfold.server.execute.Context;
import dev.blindfold.server.execute.Firing;
import dev.blindfold.server.execute.RowHooks;
import dev.blindfold.server.execute.Value;
import dev.blindfold.server.lookup.Verdicts;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.values.Datum;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The triggers of one write to one relation. Those of a kind fire by name, and AFTER once every row is written. */
public final class StatementTriggers implements RowHooks {
    /** The order of BEFORE STATEMENT. AFTER STATEMENT goes the other way. */
    private static final List<Trigger.Event> EVENTS =
            List.of(Trigger.Event.INSERT, Trigger.Event.UPDATE, Trigger.Event.DELETE, Trigger.Event.TRUNCATE);

    /** What a placeholder looks for. A write that the database sets off itself is deeper, and so is stopped. */
    private static final String MARK = "SELECT pg_catalog.set_config('blindfold_trigger.depth', $1, true)";

    private record Queued(Trigger trigger, Trigger.Event event, Value.@Nullable Row old, Value.@Nullable Row fresh) {}

    private final Context context;
    private final Relation table;
    private final DeferredTriggers deferred;
    private final TableRows rows;
    private final Budget budget = new Budget(Long.MAX_VALUE);
    private final Map<Trigger.Event, List<Trigger>> triggers = new LinkedHashMap<>();
    private final List<Queued> queue = new ArrayList<>();
    private final Map<Trigger.Event, List<Value.Row>> oldRows = new EnumMap<>(Trigger.Event.class);
    private final Map<Trigger.Event, List<Value.Row>> newRows = new EnumMap<>(Trigger.Event.class);

    public StatementTriggers(Context context, Relation table, DeferredTriggers deferred) {
        this.context = context;
        this.table = table;
        this.deferred = deferred;
        rows = new TableRows(context, table);
    }

    @Override
    public void start(Set<Trigger.Event> events, Set<String> assigned) {
        for (Trigger.Event event : EVENTS) {
            if (events.contains(event)) {
                triggers.put(
                        event,
                        table.triggers().stream()
                                .filter(it -> it.events().contains(event))
                                .filter(it -> event != Trigger.Event.UPDATE
                                        || it.columns().isEmpty()
                                        || !Collections.disjoint(it.columns(), assigned))
                                .toList());
            }
        }
        triggers.values().forEach(ofEvent -> ofEvent.forEach(Trigger::requireSound));
        for (Trigger.Event event : triggers.keySet()) {
            for (Trigger trigger : of(event, Trigger.Timing.BEFORE, false)) {
                fireIfDue(new Queued(trigger, event, null, null));
            }
        }
    }

    /** A BEFORE trigger that reads a table or a sequence sees what the earlier rows have done. */
    @Override
    public boolean rowAtATime() {
        return triggers.keySet().stream()
                .flatMap(event -> of(event, Trigger.Timing.BEFORE, true).stream())
                .map(trigger -> Verdicts.footprint(trigger.function()))
                .anyMatch(body -> body.unseen() != null
                        || !body.relations().isEmpty()
                        || body.routines().stream().anyMatch(this::seesDatabase));
    }

    private boolean seesDatabase(Name routine) {
        return Set.of("nextval", "currval", "lastval", "setval").contains(routine.name())
                || context.catalog()
                        .routine(routine)
                        .filter(it -> !it.builtin() && it.volatility() != 'i')
                        .isPresent();
    }

    @Override
    public @Nullable List<@Nullable Datum> before(
            Trigger.Event event, @Nullable List<@Nullable Datum> old, @Nullable List<@Nullable Datum> fresh) {
        return chain(Trigger.Timing.BEFORE, event, old, fresh);
    }

    @Override
    public @Nullable List<@Nullable Datum> instead(
            Trigger.Event event, @Nullable List<@Nullable Datum> old, @Nullable List<@Nullable Datum> fresh) {
        return chain(Trigger.Timing.INSTEAD, event, old, fresh);
    }

    /** Each trigger gets the row that the one before it returned. */
    private @Nullable List<@Nullable Datum> chain(
            Trigger.Timing timing,
            Trigger.Event event,
            @Nullable List<@Nullable Datum> old,
            @Nullable List<@Nullable Datum> fresh) {
        Value.Row was = rows.read(old);
        Value.Row now = rows.read(fresh);
        for (Trigger trigger : of(event, timing, true)) {
            Firing firing = firing(new Queued(trigger, event, was, now));
            if (isDue(trigger, firing)) {
                Value.Row result = context.routines().fire(trigger.function(), firing);
                if (result == null) {
                    return null;
                }
                now = now == null ? null : rows.checked(result);
            }
        }
        return now == null ? old : rows.write(now);
    }

    @Override
    public <T> T writing(Supplier<T> write) {
        return marked(context, write);
    }

    static <T> T marked(Context context, Supplier<T> write) {
        context.database().runRepeated(Request.of(MARK, "0"), _ -> {});
        T result = write.get();
        context.database().runRepeated(Request.of(MARK, ""), _ -> {});
        return result;
    }

    @Override
    public void after(Trigger.Event event, @Nullable List<@Nullable Datum> old, @Nullable List<@Nullable Datum> fresh) {
        Stream.of(old, fresh).filter(Objects::nonNull).forEach(row -> budget.count(TableRows.bytesOf(row)));
        Value.Row was = rows.read(old);
        Value.Row now = rows.read(fresh);
        List<Trigger> all = triggers.getOrDefault(event, List.of());
        if (was != null && all.stream().anyMatch(it -> it.oldTable() != null)) {
            oldRows.computeIfAbsent(event, _ -> new ArrayList<>()).add(was);
        }
        if (now != null && all.stream().anyMatch(it -> it.newTable() != null)) {
            newRows.computeIfAbsent(event, _ -> new ArrayList<>()).add(now);
        }
        for (Trigger trigger : of(event, Trigger.Timing.AFTER, true)) {
            enqueue(new Queued(trigger, event, was, now));
        }
    }

    @Override
    public void end() {
        for (Trigger.Event event : List.copyOf(triggers.keySet()).reversed()) {
            of(event, Trigger.Timing.AFTER, false).forEach(trigger -> enqueue(new Queued(trigger, event, null, null)));
        }
        List<DeferredTriggers.Call> deferrable = queue.stream()
                .filter(it -> it.trigger().deferral() != Trigger.Deferral.NEVER)
                .map(it -> new DeferredTriggers.Call(it.trigger(), firing(it)))
                .toList();
        Set<Trigger> waiting = deferred.hold(deferrable);
        for (Queued queued : queue) {
            if (!waiting.contains(queued.trigger())) {
                context.routines().fire(queued.trigger().function(), firing(queued));
            }
        }
    }

    /** The WHEN of an AFTER trigger is tested at once. */
    private void enqueue(Queued call) {
        if (isDue(call.trigger(), firing(call))) {
            queue.add(call);
        }
    }

    private void fireIfDue(Queued call) {
        Firing firing = firing(call);
        if (isDue(call.trigger(), firing)) {
            context.routines().fire(call.trigger().function(), firing);
        }
    }

    private boolean isDue(Trigger trigger, Firing firing) {
        return trigger.condition() == null || context.routines().holds(trigger.condition(), firing);
    }

    private List<Trigger> of(Trigger.Event event, Trigger.Timing timing, boolean eachRow) {
        return triggers.getOrDefault(event, List.of()).stream()
                .filter(it -> it.timing() == timing && it.eachRow() == eachRow)
                .toList();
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
                table,
                trigger.arguments(),
                call.old(),
                call.fresh(),
                transitions);
    }
}
