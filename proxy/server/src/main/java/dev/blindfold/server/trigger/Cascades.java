package dev.blindfold.server.trigger;

import static java.util.Objects.requireNonNull;

import dev.blindfold.server.execute.Context;
import dev.blindfold.server.execute.Value;
import dev.blindfold.server.lookup.Cascade;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Datum;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Follows the foreign keys' actions of one write just before its rows are written. It takes those for ON DELETE, so that
 * the database's own find nothing to do, and fires the triggers of those for ON UPDATE. The statement's {@link Timeline}
 * puts what they set off in order.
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
    private record Action(Cascades cause, Change change, Cascade key, Value.Row stored, Value.Row fresh) {}

    private static final int DEEPEST = 1000;

    private final Context context;
    private final Relation table;
    private final TableRows rows;
    private final Handover handover;
    private final @Nullable Action serving;
    private final @Nullable Cascades cause;
    private final Timeline timeline;
    private final NewKeys newKeys;
    private final @Nullable Rekeying rekeying;
    private final List<Action> actions = new ArrayList<>();
    private final Set<List<@Nullable Datum>> doomed = new HashSet<>();
    private final NavigableMap<Long, Change> changes = new TreeMap<>();
    private final List<Change> unwritten = new ArrayList<>();
    private Turns.@Nullable Deed lastWrite;
    private @Nullable Cascade taken;

    /** How many triggers the database's ON UPDATE actions are going to pass over. */
    private long passes;

    Cascades(TableRows rows, Handover handover) {
        this.rows = rows;
        this.handover = handover;
        context = rows.context();
        table = rows.table();
        Action action = handover.take();
        serving = action;
        cause = action == null ? null : action.cause();
        timeline = cause == null ? new Timeline(context, table) : cause.timeline;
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

    /** Comes before the write, with the columns that it assigns. */
    void start(List<Trigger.Event> events, Set<String> assigned) {
        if (table.isTable()
                && (events.contains(Trigger.Event.DELETE)
                        || (!assigned.isEmpty()
                                && context.catalog().writeFacts(table.oid()).keys().stream()
                                        .anyMatch(key -> !Collections.disjoint(key, assigned))))) {
            timeline.follow(table);
        }
    }

    /** Whether every row has to be noted, and not only those with calls to make. */
    boolean isFollowing() {
        return timeline.isFollowing();
    }

    /** The note of a row. One that is new has been written already, unless {@link #coming} makes it. */
    Change change(long number, Trigger.Event event, Value.@Nullable Row was, Value.@Nullable Row now) {
        Change change = changes.computeIfAbsent(number, _ -> {
            Change made = new Change(
                    rows, number, serving == null ? "" : serving.key().trigger(), event);
            if (lastWrite != null) {
                made.deeds.add(lastWrite);
            }
            if (serving != null) {
                timeline.add(made, rekeying != null);
            }
            return made;
        });
        change.event = event;
        change.was = was;
        change.now = now;
        return change;
    }

    /** The note of a row that is yet to be written. */
    Change coming(long number, Trigger.Event event, Value.@Nullable Row was, Value.@Nullable Row now) {
        lastWrite = null;
        Change change = change(number, event, was, now);
        unwritten.add(change);
        return change;
    }

    /** Calls a BEFORE trigger. */
    Value.@Nullable Row fire(Change change, DeferredTriggers.Call call) {
        return timeline.fireNow(change, call);
    }

    /** Whether these BEFORE DELETE triggers are to wait for their row's turn. */
    boolean postpones(Relation home, List<Trigger> before) {
        return cause != null && !before.isEmpty() && timeline.postpones(home, before);
    }

    void willDelete(Change change, List<@Nullable Datum> image, Value.Row row) {
        for (Cascade key : keysFor(Trigger.Event.DELETE)) {
            doomed.add(image);
            add(new Action(this, change, key, row, row));
        }
    }

    /** The last row is what this write stores, which is not the new one if it stands for an ON UPDATE action. */
    void willUpdate(Change change, Value.Row stored, Value.Row was, Value.Row now, Value.Row storing) {
        for (Cascade key : keysFor(Trigger.Event.UPDATE)) {
            if (rekeying != null && differ(key, stored, storing)) {
                throw rekeying.refusal();
            }
            if (differ(key, was, now)) {
                add(new Action(this, change, key, stored, now));
            }
        }
    }

    /** Runs a statement that writes the rows so far. */
    <T> T writing(Supplier<T> write) {
        T result;
        try {
            if (cause == null) {
                context.routines().deeper(this::actAll);
            } else {
                actAll();
            }
            result = marked(write);
        } catch (SqlException e) {
            if (cause == null) {
                timeline.sendNotices();
            }
            throw e;
        }
        Turns.Deed deed = timeline.wrote(table, cause == null);
        unwritten.stream().filter(it -> !it.isDropped).forEach(it -> it.deeds.add(deed));
        lastWrite = deed;
        if (cause == null && !isFollowing()) {
            // Only those with calls to make need a note, and they are yet to get it.
            unwritten.forEach(it -> changes.remove(it.number));
        }
        unwritten.clear();
        return result;
    }

    /** An action must not have been taken for a row that stays as it was. */
    void requireNone() {
        if (taken != null) {
            throw unforeseen();
        }
    }

    /**
     * Takes the write's AFTER STATEMENT triggers, and makes all the calls that are due now: none, if it serves another write.
     *
     * @param seenTo how many times it has dealt with a row trigger
     */
    void end(List<Trigger.Event> events, List<DeferredTriggers.Call> last, long seenTo, DeferredTriggers deferred) {
        if (serving == null) {
            if (changes.isEmpty() && isFollowing()) {
                // No trigger has been shown the rows, so these stand for them.
                events.forEach(event -> change(changes.size(), event, null, null));
            }
            timeline.finish(changes.values(), last, deferred);
            return;
        }
        serving.change().made.put(serving.key().trigger(), List.copyOf(changes.values()));
        if (rekeying != null) {
            rekeying.end();
            serving.cause().passes += passes + seenTo;
        }
    }

    private <T> T marked(Supplier<T> write) {
        if (rekeying != null) {
            return Marks.writing(context, write);
        }
        long owed = passes;
        passes = 0;
        newKeys.clear();
        return owed == 0 ? Marks.writing(context, write) : Marks.passing(context, owed, write, this::unforeseen);
    }

    private void add(Action action) {
        timeline.follow(table);
        actions.add(action);
    }

    /** PostgreSQL takes all of these before any that they set off, so those on a table whose rows one updates go first. */
    private boolean actAll() {
        Set<Name> updated = actions.stream()
                .map(Action::key)
                .filter(key -> !key.deletes())
                .map(Cascade::table)
                .collect(Collectors.toSet());
        actions.sort(Comparator.comparing(it -> !updated.contains(it.key().table())));
        actions.forEach(this::act);
        actions.clear();
        doomed.clear();
        return true;
    }

    private List<Cascade> keysFor(Trigger.Event event) {
        if (table.triggers().stream()
                .noneMatch(it -> it.isCascading() && it.events().contains(event))) {
            return List.of();
        }
        return timeline.keys(table).stream().filter(key -> key.cause() == event).toList();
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
