package dev.blindfold.server.trigger;

import dev.blindfold.server.execute.Context;
import dev.blindfold.server.execute.Doings;
import dev.blindfold.server.execute.Firing;
import dev.blindfold.server.lookup.WaitingTrigger;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.command.SetConstraints;
import dev.blindfold.sql.ddl.Disturbance;
import dev.blindfold.sql.ddl.Truncate;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The constraint triggers that wait for the end of a session's transaction. They are kept in a log, whose length is a
 * setting that is local to the transaction: so whatever rolls back in the database cuts the log back too.
 */
public final class DeferredTriggers {
    private static final String LENGTH = "blindfold_trigger.deferred";

    sealed interface Entry {}

    record Call(Trigger trigger, Firing firing) {}

    /** With the database's triggers that may have been deferred before it. */
    private record Held(Call call, List<WaitingTrigger> ahead) implements Entry {}

    private record Mode(SetConstraints statement) implements Entry {}

    /** The calls at these places in the log have been made. */
    private record Made(BitSet places) implements Entry {}

    private final Context context;
    private final Runnable requireBlock;
    private final List<Entry> log = new ArrayList<>();

    /** The action makes sure that the transaction does not commit without {@link #fireAll}. */
    public DeferredTriggers(Context context, Runnable requireBlock) {
        this.context = context;
        this.requireBlock = requireBlock;
    }

    public boolean mayBeWaiting() {
        return !log.isEmpty();
    }

    public void transactionEnded() {
        log.clear();
    }

    /** Comes just before COMMIT. */
    public void fireAll() {
        SortedMap<Integer, SetConstraints> modes = new TreeMap<>();
        cutBack();
        for (int place = 0; place < log.size(); place++) {
            if (log.get(place) instanceof Mode(SetConstraints mode)) {
                modes.put(place, mode);
            }
        }
        fire(_ -> true, place -> aheadOf(place, modes));
    }

    /** A constraint that becomes immediate is checked at once. */
    public void set(SetConstraints statement) {
        cutBack();
        // The database has just made the calls of these.
        List<WaitingTrigger> fired = statement.deferred() || log.stream().noneMatch(Held.class::isInstance)
                ? List.of()
                : deferredInDatabase().stream()
                        .filter(it -> statement.covers(it.name()))
                        .toList();
        append(List.of(new Mode(statement)));
        fire(call -> !isDeferred(call.trigger()), _ -> fired);
    }

    /** Runs a statement that resets all settings, and so the log's length. */
    public String across(Supplier<String> reset) {
        cutBack();
        String tag = reset.get();
        append(List.of());
        return tag;
    }

    /** Comes before a statement that may change a table. */
    public void before(ParsedStatement statement) {
        if (mayBeWaiting() || !context.routines().tablesInUse().isEmpty()) {
            Disturbance.of(statement).ifPresent(this::meet);
        }
    }

    private void meet(Disturbance disturbance) {
        switch (disturbance) {
            case Disturbance.OfTables(String command, Truncate reach) -> {
                Set<Integer> tables = Truncation.tables(context, reach);
                requireFree(
                        command,
                        context.routines().tablesInUse().stream().filter(it -> tables.contains(it.oid())),
                        "is being used by active queries in this session");
                requireFree(
                        command,
                        waiting(call -> tables.contains(call.firing().table().oid())).stream()
                                .mapToObj(place ->
                                        ((Held) log.get(place)).call().firing().table()),
                        "has pending trigger events");
            }
            case Disturbance.DroppedTrigger(Name table, String name) -> {
                Set<Integer> tables =
                        Truncation.tables(context, new Truncate(List.of(new Truncate.Table(table, false)), false));
                append(List.of(new Made(waiting(call -> call.trigger().name().equals(name)
                        && tables.contains(call.firing().table().oid())))));
            }
        }
    }

    private static void requireFree(String command, Stream<Relation> busy, String reason) {
        busy.findFirst().ifPresent(table -> {
            throw new SqlException(
                    SqlState.OBJECT_IN_USE,
                    "cannot %s \"%s\" because it %s"
                            .formatted(command, table.name().name(), reason));
        });
    }

    /** Keeps the calls that have to wait, and returns their triggers. */
    Set<Trigger> hold(List<Call> calls) {
        if (calls.isEmpty()) {
            return Set.of();
        }
        cutBack();
        Set<Trigger> waiting = calls.stream()
                .map(Call::trigger)
                .distinct()
                .filter(this::isDeferred)
                .collect(Collectors.toSet());
        if (!waiting.isEmpty()) {
            requireBlock.run();
            List<WaitingTrigger> ahead = deferredInDatabase();
            append(calls.stream()
                    .filter(call -> waiting.contains(call.trigger()))
                    .map(call -> new Held(call, ahead))
                    .toList());
        }
        return waiting;
    }

    /** A trigger may defer further ones. For a call's place, the function gives those that come in another order with it. */
    private void fire(Predicate<Call> isDue, IntFunction<List<WaitingTrigger>> rivals) {
        Turns turns = new Turns(context.database());
        while (true) {
            BitSet due = waiting(isDue);
            if (due.isEmpty()) {
                return;
            }
            append(List.of(new Made(due)));
            due.stream().forEach(place -> {
                Call call = ((Held) log.get(place)).call();
                List<WaitingTrigger> others = rivals.apply(place);
                Doings doings = new Doings(false);
                context.routines()
                        .observed(
                                doings,
                                () -> context.routines().fire(call.trigger().function(), call.firing()));
                others.forEach(other -> turns.requireApart(
                        new Turns.Called(call.trigger().name(), doings.uses()), new Turns.Deferred(other)));
            });
        }
    }

    private List<WaitingTrigger> deferredInDatabase() {
        return WaitingTrigger.all(context.database()).stream()
                .filter(it -> isDeferred(it.name(), it.initiallyDeferred()))
                .toList();
    }

    /** Those that were deferred before a call, and have not been fired since. */
    private List<WaitingTrigger> aheadOf(int place, SortedMap<Integer, SetConstraints> modes) {
        return ((Held) log.get(place))
                .ahead().stream()
                        .filter(trigger -> modes.tailMap(place).values().stream()
                                .noneMatch(mode -> !mode.deferred() && mode.covers(trigger.name())))
                        .toList();
    }

    /** The places in the log of the calls that pass the test and are still to be made. */
    private BitSet waiting(Predicate<Call> test) {
        cutBack();
        BitSet found = new BitSet();
        for (int place = 0; place < log.size(); place++) {
            switch (log.get(place)) {
                case Held it -> found.set(place, test.test(it.call()));
                case Made(BitSet places) -> found.andNot(places);
                case Mode _ -> {}
            }
        }
        return found;
    }

    private boolean isDeferred(Trigger trigger) {
        return isDeferred(trigger.name(), trigger.deferral() == Trigger.Deferral.INITIALLY_DEFERRED);
    }

    private boolean isDeferred(String trigger, boolean initially) {
        for (Entry entry : log.reversed()) {
            if (entry instanceof Mode(SetConstraints mode) && mode.covers(trigger)) {
                return mode.deferred();
            }
        }
        return initially;
    }

    private void cutBack() {
        if (!log.isEmpty()) {
            String length = context.database()
                    .query("SELECT pg_catalog.current_setting($1, true)", LENGTH)
                    .getFirst()
                    .optionalText(0);
            log.subList(
                            length == null || length.isEmpty() ? 0 : Math.min(Integer.parseInt(length), log.size()),
                            log.size())
                    .clear();
        }
    }

    private void append(List<? extends Entry> entries) {
        log.addAll(entries);
        context.database().execute("SELECT pg_catalog.set_config($1, $2, true)", LENGTH, Integer.toString(log.size()));
    }
}
