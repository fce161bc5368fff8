package dev.blindfold.server.batch;

import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.sql.batch.Batchable;
import dev.blindfold.sql.batch.Step;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The table that a reducing step fills. It is merged each time that it has doubled. If it grows large all the same, it
 * is split by a hash of its keys, and the rest of the query takes it part by part.
 */
final class Gathered {
    private static final long LEAST_TO_MERGE = 4L * Batches.BYTES;
    private static final long BYTES_PER_SPLIT = 8L * Batches.BYTES;

    private final Workbench bench;
    private final Step.Reduce step;
    private final List<ArrayTable> earlier;
    private final ArrayTable rows;
    private final List<ArrayTable> parts = new ArrayList<>();
    private Step.@Nullable Sql split;
    private long mergeAt = LEAST_TO_MERGE;
    private @Nullable Phase next;

    Gathered(Workbench bench, Step.Reduce step, List<ArrayTable> earlier) {
        this.bench = bench;
        this.step = step;
        this.earlier = earlier;
        this.split = step.split();
        this.rows = new ArrayTable(step.width());
    }

    /** Takes a batch's arrays, and says how many rows they had. */
    long add(Row arrays) {
        long before = rows.rows();
        rows.add(bench.spool(), arrays.values());
        long added = rows.rows() - before;
        if (parts.isEmpty() && step.merge() != null && rows.bytes() > mergeAt) {
            merge(step.merge());
        }
        if (rows.bytes() > (parts.isEmpty() ? Batches.FEW_BYTES : BYTES_PER_SPLIT)) {
            split();
        }
        bench.requireRoom(rows.bytes());
        return added;
    }

    void finish() {
        Batchable rest = step.rest();
        if (parts.isEmpty()) {
            bench.run(rest.whole(), rest.parameters(), with(rows), true, bench.answer());
            return;
        }
        split();
        next = new Phase(bench, rest, with(rows), earlier.size(), true);
        parts.stream().filter(part -> !part.isEmpty()).forEach(next::add);
        next.advance(true);
        next.finish();
    }

    Stream<CompletableFuture<?>> running() {
        return next == null ? Stream.empty() : next.running();
    }

    private void merge(Step.Sql merge) {
        ArrayTable old = rows.removeFirst(Long.MAX_VALUE);
        run(merge, old, arrays -> rows.add(bench.spool(), arrays.values()));
        old.clear();
        mergeAt = Math.max(LEAST_TO_MERGE, 2 * rows.bytes());
    }

    private void split() {
        while (split != null && !rows.isEmpty()) {
            ArrayTable some = rows.removeFirst(BYTES_PER_SPLIT);
            try {
                run(split, some, this::file);
                some.clear();
            } catch (SqlException e) {
                if (!e.state().equals(SqlState.UNDEFINED_FUNCTION)) {
                    throw e;
                }
                // A key's type has no hash function, as is so for money.
                split = null;
                parts.forEach(some::takeAll);
                parts.clear();
                some.takeAll(rows);
                rows.takeAll(some);
            }
        }
    }

    private void file(Row arrays) {
        while (parts.size() < Step.PARTS) {
            parts.add(new ArrayTable(rows.width()));
        }
        int number = ByteBuffer.wrap(requireNonNull(arrays.raw(rows.width()))).getInt();
        parts.get(number).add(bench.spool(), arrays.values());
    }

    private void run(Step.Sql sql, ArrayTable table, Consumer<Row> sink) {
        bench.run(sql, step.rest().parameters(), with(table), false, sink);
    }

    private List<ArrayTable> with(ArrayTable table) {
        return Lists.concat(earlier, List.of(table));
    }
}
