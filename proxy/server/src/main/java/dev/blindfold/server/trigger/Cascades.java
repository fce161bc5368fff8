package dev.blindfold.server.trigger;

import dev.blindfold.server.catalog.Cascade;
import dev.blindfold.server.execute.Context;
import dev.blindfold.server.execute.Value;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Takes the ON DELETE actions of one write just before its rows go, so that the database's own find nothing to do. The
 * AFTER triggers that they set off wait for the write's own, as in PostgreSQL.
 */
public final class Cascades {
    /** Tells the write that an action starts which write it serves. A session has one. */
    public static final class Handover {
        private @Nullable Cascades acting;

        @Nullable
        Cascades take() {
            Cascades taken = acting;
            acting = null;
            return taken;
        }
    }

    private record Waiting(int depth, DeferredTriggers.Call call) {}

    private final Context context;
    private final Relation table;
    private final Handover handover;
    private final @Nullable Cascades cause;
    private final List<Value.Row> doomed = new ArrayList<>();
    private final List<Waiting> waiting = new ArrayList<>();
    private @Nullable List<Cascade> keys;

    Cascades(Context context, Relation table, Handover handover) {
        this.context = context;
        this.table = table;
        this.handover = handover;
        cause = handover.take();
    }

    /** The tables whose rows PostgreSQL would have deleted by now, and which are still there. */
    List<Relation> causes() {
        return cause == null ? List.of() : Lists.concat(List.of(cause.table), cause.causes());
    }

    void willDelete(Value.Row row) {
        doomed.add(row);
    }

    void act() {
        if (keys == null && !doomed.isEmpty()) {
            keys = Cascade.from(context.database(), table.oid());
        }
        for (Value.Row row : doomed) {
            (keys == null ? List.<Cascade>of() : keys).forEach(key -> act(key, row));
        }
        doomed.clear();
    }

    /** Takes the write's AFTER triggers, and returns all that are due now: none, if it serves another write. */
    List<DeferredTriggers.Call> due(List<DeferredTriggers.Call> own) {
        own.forEach(call -> waiting.add(new Waiting(0, call)));
        if (cause != null) {
            waiting.forEach(it -> cause.waiting.add(new Waiting(it.depth() + 1, it.call())));
            return List.of();
        }
        return waiting.stream()
                .sorted(Comparator.comparingInt(Waiting::depth))
                .map(Waiting::call)
                .toList();
    }

    private void act(Cascade key, Value.Row row) {
        handover.acting = this;
        try {
            context.routines().cascade(key.sql(), Lists.map(key.referenced(), name -> TableRows.field(row, name)));
        } catch (SqlException e) {
            // PostgreSQL checks these keys last, when the rows that are in the way may have gone too.
            throw e.state().equals(SqlState.FOREIGN_KEY_VIOLATION)
                    ? SqlException.refusal(
                            "foreign key " + key.name()
                                    + " leads to a trigger that uses encrypted columns, and its action meets another foreign key",
                            "Delete the referencing rows first.")
                    : e;
        } finally {
            handover.acting = null;
        }
    }
}
