package dev.blindfold.server.execute;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.observe.Observer;
import dev.blindfold.pgwire.observe.Stage;
import dev.blindfold.server.spool.RowSpool;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Decrypts a stream of rows on all cores, and passes them on in order, on the caller's thread. */
public final class ParallelDecoder {
    private static final int CORES = Runtime.getRuntime().availableProcessors();
    private static final Executor POOL = Executors.newFixedThreadPool(
            CORES, Thread.ofPlatform().daemon().name("decrypt-", 0).factory());

    /** How many slices may be on their way. */
    private static final int WINDOW = Math.min(CORES + 1, 12);

    /** Work is counted in bytes. This much is worth a change of threads, so a small result never has one. */
    private static final int SLICE = 96 << 10;

    /** What a row counts for if it needs a public-key operation. */
    private static final int SLOW_ROW = SLICE / 8;

    private record Slice(List<Row> rows, @Nullable RuntimeException failure) {}

    private final UnaryOperator<Row> decoder;
    private final boolean slow;
    private final Observer observer;
    private final Consumer<Row> sink;
    private final Runnable atEnd;
    private final Deque<FutureTask<Slice>> pending = new ArrayDeque<>();
    private List<Row> rows = new ArrayList<>();
    private long work;
    private boolean parallel;

    ParallelDecoder(UnaryOperator<Row> decoder, boolean slow, Observer observer, Consumer<Row> sink, Runnable atEnd) {
        this.atEnd = atEnd;
        this.decoder = decoder;
        this.slow = slow;
        this.observer = observer;
        this.sink = sink;
    }

    public void accept(Row row) {
        long weight = RowSpool.weight(row);
        work += weight + (slow ? SLOW_ROW : 0);
        // The heap has been asked for room for only one large row at a time.
        if (!parallel || weight > SLICE) {
            flush();
            sink.accept(timed(() -> decoder.apply(row)));
            parallel |= work > SLICE && CORES > 1;
            work = parallel ? 0 : work;
            return;
        }
        rows.add(row);
        if (work > SLICE) {
            POOL.execute(cut());
            while (pending.size() > WINDOW
                    || (!pending.isEmpty() && pending.element().isDone())) {
                passOn();
            }
        }
    }

    /** Passes on the last rows. */
    public void end() {
        flush();
        atEnd.run();
    }

    private void flush() {
        if (!rows.isEmpty()) {
            var _ = cut();
        }
        while (!pending.isEmpty()) {
            passOn();
        }
    }

    private FutureTask<Slice> cut() {
        List<Row> slice = rows;
        rows = new ArrayList<>();
        work = 0;
        pending.add(new FutureTask<>(() -> decode(slice)));
        return pending.getLast();
    }

    private Slice decode(List<Row> slice) {
        List<Row> decoded = new ArrayList<>(slice.size());
        try {
            slice.forEach(row -> decoded.add(decoder.apply(row)));
            return new Slice(decoded, null);
        } catch (RuntimeException e) {
            return new Slice(decoded, e);
        }
    }

    private void passOn() {
        Slice slice = timed(() -> await(pending.remove()));
        slice.rows().forEach(sink);
        if (slice.failure() != null) {
            pending.forEach(task -> task.cancel(false));
            pending.clear();
            rows.clear();
            throw slice.failure();
        }
    }

    private static Slice await(FutureTask<Slice> task) {
        // If the pool has not begun it, other sessions are keeping that busy.
        task.run();
        try {
            return task.get();
        } catch (InterruptedException | ExecutionException e) {
            throw new IllegalStateException(e);
        }
    }

    private <T> T timed(Supplier<T> step) {
        try (var _ = observer.time(Stage.DECRYPT)) {
            return step.get();
        }
    }
}
