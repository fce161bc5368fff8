package dev.blindfold.server.execute;

import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.plan.Pipeline;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Datum;
import dev.blindfold.values.error.SqlException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Shows the rows of a {@link Pipeline} to the triggers that the proxy fires, and takes their changes. */
final class RowTriggers {
    private final Pipeline pipeline;
    private final Pipeline.Triggered fired;
    private final RowLoader loader;
    private final RowHooks hooks;

    RowTriggers(Context context, Pipeline pipeline, Pipeline.Triggered fired, RowLoader loader) {
        this.pipeline = pipeline;
        this.fired = fired;
        this.loader = loader;
        this.hooks = context.hooks(fired.table());
    }

    void start() {
        Set<Trigger.Event> events = new LinkedHashSet<>(Lists.map(pipeline.allChanges(), Pipeline.Change::event));
        hooks.start(events, fired.assigned());
    }

    boolean rowAtATime() {
        return fired.tag() == null && hooks.rowAtATime();
    }

    /** Returns the rows that remain. One that a trigger drops from a clause only loses that clause. */
    List<StagedRow> before(List<StagedRow> rows, List<Pipeline.Change> changes) {
        List<StagedRow> kept = new ArrayList<>();
        for (StagedRow row : rows) {
            Pipeline.Change change = changeOf(row, changes);
            if (change == null || !fired.before().contains(change.event()) || fire(change, row)) {
                kept.add(row);
            } else if (!pipeline.changes().contains(change)) {
                row.set(change.guard(), null);
                kept.add(row);
            }
        }
        return kept;
    }

    <T> T writing(Supplier<T> write) {
        return fired.tag() == null ? hooks.writing(write) : write.get();
    }

    /** Whether the write is to return this column of a stored row in binary. */
    boolean isBinary(int column) {
        return stored(column).isBinary();
    }

    /** The values are the row's as it has been stored; if there are none, it is as it was sent. */
    void after(StagedRow row, List<byte @Nullable []> values) {
        Pipeline.Change change = changeOf(row, pipeline.allChanges().reversed());
        if (change == null || !fired.after().contains(change.event())) {
            return;
        }
        List<@Nullable Datum> stored = new ArrayList<>();
        for (byte[] value : values) {
            stored.add(value == null ? null : loader.datum(value, stored(stored.size())));
        }
        hooks.after(changed(change, row, values.isEmpty() ? image(row, change.fresh()) : stored));
    }

    void passedOver() {
        hooks.passedOver();
    }

    void end() {
        hooks.end();
    }

    private boolean fire(Pipeline.Change change, StagedRow row) {
        RowHooks.Changed changed = changed(change, row, image(row, change.fresh()));
        List<@Nullable Datum> result;
        try {
            result = fired.tag() == null ? hooks.before(changed) : hooks.instead(changed);
        } catch (SqlException e) {
            throw row.blame(e);
        }
        for (int i = 0; result != null && i < change.fresh().size(); i++) {
            int index = change.fresh().get(i);
            String name = fired.table().columns().get(i).name();
            if (fired.ignored().contains(name) || Objects.equals(result.get(i), loader.datum(row, index))) {
                continue;
            }
            if (index < 0 || change.old().contains(index)) {
                throw SqlException.refusal(
                        "a trigger that uses encrypted columns changes column "
                                + fired.table().name().name() + "." + name + ", which this role may not write",
                        "Grant the role the privilege to write the column.");
            }
            loader.set(row, index, result.get(i));
        }
        return result != null;
    }

    private RowHooks.Changed changed(Pipeline.Change change, StagedRow row, @Nullable List<@Nullable Datum> fresh) {
        Pipeline.Conflicts conflicts = pipeline.conflicts();
        int column = conflicts != null ? conflicts.table() : fired.source();
        Datum source = column < 0 ? null : loader.datum(row, column);
        return new RowHooks.Changed(
                row.number(),
                change.event(),
                source == null ? 0 : ByteBuffer.wrap(source.bytes()).getInt(),
                source == null ? null : loader.datum(row, conflicts != null ? conflicts.tuple() : fired.tuple()),
                image(row, change.old()),
                fresh);
    }

    private static Pipeline.@Nullable Change changeOf(StagedRow row, List<Pipeline.Change> changes) {
        return changes.stream().filter(it -> row.holds(it.guard())).findFirst().orElse(null);
    }

    private @Nullable List<@Nullable Datum> image(StagedRow row, List<Integer> columns) {
        List<@Nullable Datum> values = new ArrayList<>();
        columns.forEach(column -> values.add(loader.datum(row, column)));
        return columns.isEmpty() ? null : values;
    }

    private Pipeline.Column stored(int index) {
        Relation.Column column = fired.table().columns().get(index);
        return new Pipeline.Column(column.type(), column.encrypted(), false, List.of(), null, -1);
    }
}
