package dev.blindfold.server.trigger;

import dev.blindfold.server.lookup.DatabaseTrigger;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.stream.Collectors;

/**
 * Finds the order in which PostgreSQL would have made some changes. It keeps one queue for a statement: each changed row
 * adds its AFTER triggers by name, and a foreign key's action is such a trigger, whose rows join the same queue.
 */
final class Replay {
    /** Something that has been done, and its turn. */
    record Done(Turns.Deed deed, int turn) {}

    /** Something that is still to do. */
    sealed interface Due {}

    record Notices(Change change) implements Due {}

    /** One that is postponed is of a BEFORE trigger. */
    record Calling(DeferredTriggers.Call call, int turn, boolean isPostponed) implements Due {}

    private sealed interface Event {}

    private record Ours(DeferredTriggers.Call call) implements Event {}

    private record Theirs(Change change, DatabaseTrigger trigger) implements Event {}

    private final List<Change> changes;
    private final IntFunction<List<DatabaseTrigger>> triggers;
    private final Deque<Event> queue = new ArrayDeque<>();
    private final List<Done> done = new ArrayList<>();
    private final List<Due> due = new ArrayList<>();

    /** For each key's trigger, the rows that other keys' actions have changed, by their old values for it. */
    private final Map<String, Map<List<String>, List<Change>>> strangers = new HashMap<>();

    private int turn;

    /**
     * @param changes all those that actions have made
     * @param triggers by table
     */
    Replay(List<Change> changes, IntFunction<List<DatabaseTrigger>> triggers) {
        this.changes = changes;
        this.triggers = triggers;
    }

    /** Takes the rows of the statement's own table, and its AFTER STATEMENT triggers. */
    void run(Collection<Change> own, List<DeferredTriggers.Call> last) {
        own.forEach(this::place);
        own.stream()
                .reduce((_, later) -> later)
                .ifPresent(change -> triggers.apply(change.table()).stream()
                        .filter(it -> !it.eachRow() && it.events().contains(change.event))
                        .forEach(it -> queue.add(new Theirs(change, it))));
        last.forEach(call -> queue.add(new Ours(call)));
        while (!queue.isEmpty()) {
            // The turn between is that of the postponed calls.
            turn += 2;
            switch (queue.remove()) {
                case Ours it -> due.add(new Calling(it.call(), turn, false));
                case Theirs it -> fire(it.change(), it.trigger());
            }
        }
        done.sort(Comparator.comparingLong(it -> it.deed().time()));
    }

    /** In the order in which it has been done. */
    List<Done> done() {
        return done;
    }

    List<Due> due() {
        return due;
    }

    private void place(Change change) {
        change.isPlaced = true;
        change.deeds.forEach(deed -> done.add(new Done(deed, turn)));
        if (!change.notices.isEmpty()) {
            due.add(new Notices(change));
        }
        if (change.isDropped) {
            return;
        }
        change.postponed.forEach(call -> due.add(new Calling(call, turn - 1, true)));
        Deque<DatabaseTrigger> theirs = triggers.apply(change.table()).stream()
                .filter(it -> it.eachRow() && it.events().contains(change.event))
                .filter(it -> it.key() == null
                        || change.made.containsKey(it.name())
                        || change.alters(it.key().referenced()))
                .collect(Collectors.toCollection(ArrayDeque::new));
        for (DeferredTriggers.Call call : change.after) {
            while (!theirs.isEmpty()
                    && theirs.getFirst().name().compareTo(call.trigger().name()) < 0) {
                queue.add(new Theirs(change, theirs.remove()));
            }
            queue.add(new Ours(call));
        }
        theirs.forEach(it -> queue.add(new Theirs(change, it)));
    }

    private void fire(Change change, DatabaseTrigger trigger) {
        DatabaseTrigger.Key key = trigger.key();
        List<Change> made = change.made.get(trigger.name());
        if (made == null) {
            note(change, trigger);
        }
        if (key == null) {
            return;
        }
        for (Change stranger : strangersOf(change, trigger.name(), key)) {
            if (!stranger.isPlaced) {
                requireDeletedTwice(stranger, key);
                place(stranger);
            }
        }
        Objects.requireNonNullElse(made, List.<Change>of()).stream()
                .filter(it -> !it.isPlaced)
                .forEach(this::place);
    }

    /** The database has done this with the row's write. What its action sets off has any turn from now on. */
    private void note(Change change, DatabaseTrigger trigger) {
        long time = change.deeds.isEmpty() ? 0 : change.deeds.getLast().time();
        DatabaseTrigger.Key key = trigger.key();
        List<Turns.Doer> following = new ArrayList<>();
        if (!trigger.functions().isEmpty()) {
            following.add(new Turns.Fired(trigger));
        }
        if (key != null) {
            done.add(new Done(new Turns.Deed(new Turns.Written(List.of(key.table()), true, key), time), turn));
            if (!key.further().isEmpty()) {
                following.add(new Turns.Written(key.further(), true, key));
            }
        }
        for (Turns.Doer doer : following) {
            done.add(new Done(new Turns.Deed(doer, time), turn));
            if (key != null) {
                done.add(new Done(new Turns.Deed(doer, time), Integer.MAX_VALUE));
            }
        }
    }

    /** The rows that this action would have found, had another key's not changed them first. */
    private List<Change> strangersOf(Change cause, String trigger, DatabaseTrigger.Key key) {
        Map<List<String>, List<Change>> rows = strangers.computeIfAbsent(trigger, _ -> {
            Map<List<String>, List<Change>> found = new HashMap<>();
            changes.stream()
                    .filter(it -> it.table() == key.table() && !it.isDropped && !it.origin.equals(trigger))
                    .forEach(it -> it.oldKey(key.referencing())
                            .ifPresent(values -> found.computeIfAbsent(values, _ -> new ArrayList<>())
                                    .add(it)));
            return found;
        });
        return rows.isEmpty()
                ? List.of()
                : cause.oldKey(key.referenced()).map(rows::get).orElse(List.of());
    }

    /** It is all one which of two actions deletes a row. */
    private static void requireDeletedTwice(Change row, DatabaseTrigger.Key key) {
        if (!key.deletes() || row.event != Trigger.Event.DELETE) {
            throw SqlException.refusal(
                    "a row of %s has triggers that use encrypted columns, and the action of foreign key %s would reach it after another's, unlike in PostgreSQL"
                            .formatted(row.rows.table().name().name(), key.name()),
                    "Change the referencing rows first, in a statement of their own.");
        }
    }
}
