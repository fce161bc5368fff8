package dev.blindfold.server.trigger;

import static java.util.Objects.requireNonNull;

import dev.blindfold.server.execute.Context;
import dev.blindfold.server.execute.Value;
import dev.blindfold.server.lookup.Cascade;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Datum;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Follows the foreign keys' actions of one write just before its rows are written. It takes those for ON DELETE, so that
 * the database's own find nothing to do, and fires the triggers of those for ON UPDATE. The AFTER triggers that they set
 * off wait for the write's own, as in PostgreSQL.
 */
public final class Cascades {
    /** Tells the write that an action starts which write it serves. A session has one. */
    public static final class Handover {
        private @Nullable Action acting;

        private @Nullable Action take() {
            Action taken = acting;
            acting = null;
            return taken;
        }
    }

    /**
     * One action for one row.
     *
     * @param stored the row as its table has it
     * @param fresh the row as it is going to be, or the deleted one
     */
    private record Action(Cascades cause, Cascade key, Value.Row stored, Value.Row fresh) {}

    private record Waiting(int depth, DeferredTriggers.Call call) {}

    private static final int DEEPEST = 1000;

    private final Context context;
    private final Relation table;
    private final TableRows rows;
    private final Handover handover;
    private final @Nullable Cascades cause;
    private final NewKeys newKeys;
    private final @Nullable Rekeying rekeying;
    private final List<Action> actions = new ArrayList<>();
    private final Set<List<@Nullable Datum>> doomed = new HashSet<>();
    private final List<Waiting> waiting = new ArrayList<>();
    private @Nullable List<Cascade> keys;
    private @Nullable Cascade taken;

    /** How many triggers the database's ON UPDATE actions are going to pass over. */
    private long passes;

    Cascades(TableRows rows, Handover handover) {
        this.rows = rows;
        this.handover = handover;
        context = rows.context();
        table = rows.table();
        Action action = handover.take();
        cause = action == null ? null : action.cause();
        if (action != null && action.key().isOnUpdate()) {
            newKeys = action.cause().newKeys;
            rekeying = new Rekeying(rows, action.key(), action.fresh(), newKeys);
        } else {
            newKeys = new NewKeys();
            rekeying = null;
        }
    }

    /** If the write stands for an ON UPDATE action. */
    @Nullable
    Rekeying rekeying() {
        return rekeying;
    }

    /** The tables whose rows PostgreSQL would have changed by now, and which are still as they were. */
    List<Relation> causes() {
        return cause == null
                ? List.of()
                : Lists.concat(rekeying == null ? List.of(cause.table) : List.of(cause.table, table), cause.causes());
    }

    /** Whether a write that this one serves is deleting the row, so that PostgreSQL's action would not find it. */
    boolean isDoomed(List<@Nullable Datum> row) {
        for (Cascades above = cause; above != null; above = above.cause) {
            if (above.table.oid() == table.oid() && above.doomed.contains(row)) {
                return true;
            }
        }
        return false;
    }

    void willDelete(List<@Nullable Datum> image, Value.Row row) {
        for (Cascade key : keysFor(Trigger.Event.DELETE)) {
            doomed.add(image);
            actions.add(new Action(this, key, row, row));
        }
    }

    /** The last row is what this write stores, which is not the new one if it stands for an ON UPDATE action. */
    void willUpdate(Value.Row stored, Value.Row was, Value.Row now, Value.Row storing) {
        for (Cascade key : keysFor(Trigger.Event.UPDATE)) {
            if (rekeying != null && differ(key, stored, storing)) {
                throw rekeying.refusal();
            }
            if (differ(key, was, now)) {
                actions.add(new Action(this, key, stored, now));
            }
        }
    }

    /** Runs a statement that writes the rows so far. */
    <T> T writing(Supplier<T> write) {
        actions.forEach(this::act);
        actions.clear();
        doomed.clear();
        if (rekeying != null) {
            return Marks.writing(context, write);
        }
        long owed = passes;
        passes = 0;
        newKeys.clear();
        return owed == 0 ? Marks.writing(context, write) : Marks.passing(context, owed, write, this::unforeseen);
    }

    /** An action must not have been taken for a row that stays as it was. */
    void requireNone() {
        if (taken != null) {
            throw unforeseen();
        }
    }

    /**
     * Takes the write's AFTER triggers, and returns all that are due now: none, if it serves another write.
     *
     * @param seenTo how many times it has dealt with a row trigger
     */
    List<DeferredTriggers.Call> due(List<DeferredTriggers.Call> own, long seenTo) {
        own.forEach(call -> waiting.add(new Waiting(0, call)));
        if (cause != null) {
            waiting.forEach(it -> cause.waiting.add(new Waiting(it.depth() + 1, it.call())));
            if (rekeying != null) {
                rekeying.end();
                cause.passes += passes + seenTo;
            }
            return List.of();
        }
        return waiting.stream()
                .sorted(Comparator.comparingInt(Waiting::depth))
                .map(Waiting::call)
                .toList();
    }

    private List<Cascade> keysFor(Trigger.Event event) {
        if (table.triggers().stream()
                .noneMatch(it -> it.isCascading() && it.events().contains(event))) {
            return List.of();
        }
        if (keys == null) {
            keys = Cascade.from(context.database(), table.oid());
        }
        return keys.stream().filter(key -> key.cause() == event).toList();
    }

    private boolean differ(Cascade key, Value.Row one, Value.Row other) {
        return !rows.key(one, key.referenced()).equals(rows.key(other, key.referenced()));
    }

    private void act(Action action) {
        Cascade key = action.key();
        taken = key;
        requireToEnd(key);
        handover.acting = action;
        try {
            context.routines()
                    .cascade(key.sql(), Lists.map(key.referenced(), name -> TableRows.field(action.stored(), name)));
        } catch (SqlException e) {
            // PostgreSQL checks these keys last, when the rows that are in the way may have gone too.
            throw e.state().equals(SqlState.FOREIGN_KEY_VIOLATION) ? refusal("meets another foreign key") : e;
        } finally {
            handover.acting = null;
        }
    }

    private void requireToEnd(Cascade key) {
        int depth = 0;
        for (Cascades above = cause; above != null; above = above.cause) {
            if (key.isOnUpdate() && key.equals(above.taken)) {
                throw refusal("sets itself off");
            }
            if (++depth == DEEPEST) {
                throw refusal("goes more than " + DEEPEST + " rows deep");
            }
        }
    }

    private SqlException unforeseen() {
        return refusal("was taken for a row of " + table.name().name() + " that the write has not changed as foreseen");
    }

    private SqlException refusal(String what) {
        return SqlException.refusal(
                "foreign key %s leads to a trigger that uses encrypted columns, and its action %s"
                        .formatted(requireNonNull(taken).name(), what),
                "Change the referencing rows first, in a statement of their own.");
    }
}
