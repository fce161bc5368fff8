package dev.blindfold.server.trigger;

import dev.blindfold.server.execute.Context;
import dev.blindfold.server.execute.Firing;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.ddl.Disturbance;
import dev.blindfold.sql.ddl.SetConstraints;
import dev.blindfold.sql.ddl.Truncate;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The constraint triggers that wait for the end of a session's transaction. They are kept in a log, whose length is a
 * setting that is local to the transaction: so whatever rolls back in the database cuts the log back too.
 */
public final class DeferredTriggers {
    private static final String LENGTH = "blindfold_trigger.deferred";

    sealed interface Entry {}

    record Call(Trigger trigger, Firing firing) implements Entry {}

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
        fire(_ -> true);
    }

    /** A constraint that becomes immediate is checked at once. */
    public void set(SetConstraints statement) {
        cutBack();
        append(List.of(new Mode(statement)));
        fire(call -> !isDeferred(call.trigger()));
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
                                        ((Call) log.get(place)).firing().table()),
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
            append(calls.stream()
                    .filter(call -> waiting.contains(call.trigger()))
                    .toList());
        }
        return waiting;
    }

    /** A trigger may defer further ones. */
    private void fire(Predicate<Call> isDue) {
        while (true) {
            BitSet due = waiting(isDue);
            if (due.isEmpty()) {
                return;
            }
            List<Call> calls =
                    due.stream().mapToObj(place -> (Call) log.get(place)).toList();
            append(List.of(new Made(due)));
            calls.forEach(call -> context.routines().fire(call.trigger().function(), call.firing()));
        }
    }

    /** The places in the log of the calls that pass the test and are still to be made. */
    private BitSet waiting(Predicate<Call> test) {
        cutBack();
        BitSet found = new BitSet();
        for (int place = 0; place < log.size(); place++) {
            switch (log.get(place)) {
                case Call call -> found.set(place, test.test(call));
                case Made(BitSet places) -> found.andNot(places);
                case Mode _ -> {}
            }
        }
        return found;
    }

    private boolean isDeferred(Trigger trigger) {
        for (Entry entry : log.reversed()) {
            if (entry instanceof Mode(SetConstraints mode) && mode.covers(trigger.name())) {
                return mode.deferred();
            }
        }
        return trigger.deferral() == Trigger.Deferral.INITIALLY_DEFERRED;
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
