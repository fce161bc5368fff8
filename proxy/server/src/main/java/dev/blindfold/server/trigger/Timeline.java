package dev.blindfold.server.trigger;

import dev.blindfold.server.execute.Context;
import dev.blindfold.server.execute.Doings;
import dev.blindfold.server.execute.Value;
import dev.blindfold.server.lookup.Cascade;
import dev.blindfold.server.lookup.DatabaseTrigger;
import dev.blindfold.server.lookup.Touches;
import dev.blindfold.server.lookup.Verdicts;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What one statement and its foreign keys' actions do. The proxy has to take the actions before the write that causes
 * them, where PostgreSQL takes them among the AFTER triggers. So the calls that can wait are made afterwards, in the order
 * that {@link Replay} finds, and {@link Turns} checks that nothing can tell the rest from that order.
 */
final class Timeline {
    private final Context context;
    private final Relation table;
    private final Map<Integer, List<DatabaseTrigger>> triggers = new HashMap<>();
    private final Map<Integer, List<Cascade>> keys = new HashMap<>();
    private final Map<Integer, Boolean> postponing = new HashMap<>();
    private final Map<Turns.Called, Turns.Called> callers = new HashMap<>();

    /** Those that actions have made. */
    private final List<Change> changes = new ArrayList<>();

    /** Those that stand for ON UPDATE actions, whose keys the database is going to set. */
    private final List<Change> rekeyed = new ArrayList<>();

    private long clock;

    /** The table is the statement's own. */
    Timeline(Context context, Relation table) {
        this.context = context;
        this.table = table;
    }

    /** Comes before a write that may set off an action or a trigger in the database. */
    void follow(Relation written) {
        triggers.computeIfAbsent(written.oid(), oid -> DatabaseTrigger.of(context.database(), oid));
    }

    /** Whether anything can come out of turn. */
    boolean isFollowing() {
        return !triggersOf(table.oid()).isEmpty();
    }

    /** The keys to a table whose actions the proxy takes. */
    List<Cascade> keys(Relation referenced) {
        return keys.computeIfAbsent(referenced.oid(), oid -> Cascade.from(context.database(), oid));
    }

    void add(Change change, boolean rekeys) {
        changes.add(change);
        if (rekeys) {
            rekeyed.add(change);
        }
    }

    /** Some rows have just been written. */
    Turns.Deed wrote(Relation written, boolean isOwn) {
        Turns.Deed deed = new Turns.Deed(new Turns.Written(List.of(written.oid()), isOwn, null), ++clock);
        if (isOwn) {
            rekeyed.forEach(it ->
                    it.deeds.add(new Turns.Deed(new Turns.Written(List.of(it.table()), true, null), clock)));
            rekeyed.clear();
        }
        return deed;
    }

    /**
     * Whether these BEFORE DELETE triggers of an action's table can wait until the row is gone: if they name neither it nor
     * a table that references it. Nor can they wait for a trigger that the database fires with the statement's write.
     */
    boolean postpones(Relation home, List<Trigger> before) {
        return postponing.computeIfAbsent(
                home.oid(),
                oid -> triggersOf(table.oid()).stream()
                                .noneMatch(it -> it.key() == null && it.events().contains(Trigger.Event.DELETE))
                        && Collections.disjoint(
                                Touches.ofCode(
                                                context.database(),
                                                Lists.map(before, it -> Verdicts.footprint(it.function())))
                                        .used(),
                                Truncation.spread(context, new HashSet<>(Set.of(oid)), false)));
    }

    /** Calls a BEFORE trigger for a row that is yet to be written. An action's notices wait for its turn. */
    Value.@Nullable Row fireNow(Change change, DeferredTriggers.Call call) {
        Doings doings = new Doings(!change.origin.isEmpty());
        try {
            return fire(call, doings);
        } finally {
            change.deeds.add(new Turns.Deed(callerOf(call, doings), ++clock));
            change.notices.addAll(doings.notices());
        }
    }

    /** After an error no turn is going to come. */
    void sendNotices() {
        changes.forEach(Timeline::sendNotices);
    }

    /** Makes the calls that are due once all is written: for the statement's own rows, and last for itself. */
    void finish(Collection<Change> own, List<DeferredTriggers.Call> last, DeferredTriggers deferred) {
        Replay replay = new Replay(changes, this::triggersOf);
        replay.run(own, last);
        Turns turns = new Turns(context.database());
        replay.done().forEach(it -> turns.take(it.deed().doer(), it.turn()));
        Set<Trigger> waiting = deferred.hold(replay.due().stream()
                .flatMap(due -> due instanceof Replay.Calling it ? Stream.of(it.call()) : Stream.empty())
                .filter(it -> it.trigger().deferral() != Trigger.Deferral.NEVER)
                .toList());
        for (Replay.Due due : replay.due()) {
            switch (due) {
                case Replay.Notices it -> sendNotices(it.change());
                case Replay.Calling it when waiting.contains(it.call().trigger()) -> {}
                case Replay.Calling it -> call(it, turns);
            }
        }
    }

    private void call(Replay.Calling due, Turns turns) {
        DeferredTriggers.Call call = due.call();
        Doings doings = new Doings(false);
        Value.Row result;
        try {
            result = due.isPostponed() ? context.routines().deeper(() -> fire(call, doings)) : fire(call, doings);
        } catch (SqlException error) {
            // It may have failed only for what it has seen out of turn.
            try {
                turns.take(callerOf(call, doings), due.turn());
            } catch (SqlException other) {
                throw other.state().equals(SqlState.FEATURE_NOT_SUPPORTED) ? other : error;
            }
            throw error;
        }
        turns.take(callerOf(call, doings), due.turn());
        if (due.isPostponed() && result == null) {
            throw SqlException.refusal(
                    "trigger %s uses encrypted columns, and keeps a row that a foreign key's action deletes"
                            .formatted(call.trigger().name()),
                    "Change the referencing rows first, in a statement of their own.");
        }
    }

    private Value.@Nullable Row fire(DeferredTriggers.Call call, Doings doings) {
        return context.routines()
                .observed(doings, () -> context.routines().fire(call.trigger().function(), call.firing()));
    }

    /** Most calls of a trigger use the same names, and share them. */
    private Turns.Called callerOf(DeferredTriggers.Call call, Doings doings) {
        return callers.computeIfAbsent(new Turns.Called(call.trigger().name(), doings.uses()), it -> it);
    }

    private List<DatabaseTrigger> triggersOf(int oid) {
        return triggers.getOrDefault(oid, List.of());
    }

    private static void sendNotices(Change change) {
        change.notices.forEach(Runnable::run);
        change.notices.clear();
    }
}
