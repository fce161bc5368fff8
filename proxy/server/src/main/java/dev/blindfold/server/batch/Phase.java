package dev.blindfold.server.batch;

import static java.util.Objects.requireNonNull;

import dev.blindfold.server.spool.RowSpool;
import dev.blindfold.sql.batch.Batchable;
import dev.blindfold.sql.batch.Step;
import dev.blindfold.sql.tree.Lists;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs a step's query on each batch of one table, several at a time, and takes the results in order. */
final class Phase {
    private static final int CORES = Runtime.getRuntime().availableProcessors();

    /** For all statements together, beyond the one batch that each may always have running. */
    private static final Semaphore EXTRA = new Semaphore(Math.min(CORES, 8));

    /** How long the fetch is held up. The database hears of a cancel only while it is sending or is kept busy. */
    private static final Duration PATIENCE = Duration.ofMillis(250);

    /** The rows before a failure count, since a LIMIT may be reached among them. */
    private record Result(RowSpool rows, @Nullable RuntimeException failure) {}

    private final Workbench bench;
    private final Batchable query;
    private final List<ArrayTable> tables;
    private final int batched;
    private final boolean wholeGroups;
    private final @Nullable Step step;
    private final Deque<ArrayTable> queued = new ArrayDeque<>();
    private final Deque<CompletableFuture<Result>> running = new ArrayDeque<>();
    private @Nullable Gathered gathered;
    private long received;
    private boolean started;
    private boolean slow;
    private long toSkip;
    private long wanted = Long.MAX_VALUE;

    Phase(Workbench bench, Batchable query, List<ArrayTable> tables, int batched, boolean wholeGroups) {
        this.bench = bench;
        this.query = query;
        this.tables = tables;
        this.batched = batched;
        this.wholeGroups = wholeGroups;
        this.step = query.step(batched, wholeGroups, bench.worker()::describe).orElse(null);
    }

    int table() {
        return batched;
    }

    void add(ArrayTable batch) {
        queued.add(batch);
        received += batch.bytes();
        if (step == null) {
            bench.requireRoom(received);
        }
    }

    void advance(boolean wholly) {
        if (step == null || !(started || start(step))) {
            return;
        }
        while (!isSatisfied() && !(queued.isEmpty() && running.isEmpty())) {
            while (!queued.isEmpty() && (running.isEmpty() || (running.size() < CORES && EXTRA.tryAcquire()))) {
                launch(step, queued.remove(), !running.isEmpty());
            }
            slow &= !queued.isEmpty();
            if (!wholly && !running.element().isDone() && (queued.isEmpty() || !endsSoon(running.element()))) {
                return;
            }
            take(running.remove().join());
        }
    }

    boolean isSatisfied() {
        return wanted <= 0;
    }

    /** Follows {@link #advance} to the end of the rows. */
    void finish() {
        if (!started) {
            ArrayTable all = new ArrayTable(tables.get(batched).width());
            queued.forEach(all::takeAll);
            bench.run(query.whole(), query.parameters(), with(all), true, bench.answer());
        } else if (gathered != null) {
            gathered.finish();
        }
    }

    Stream<CompletableFuture<?>> running() {
        return Stream.concat(running.stream(), gathered == null ? Stream.empty() : gathered.running());
    }

    private boolean start(Step chosen) {
        if (chosen instanceof Step.Reduce reduce) {
            if (reduce.merge() == null && reduce.bounds() == null && !wholeGroups && received <= Batches.FEW_BYTES) {
                return false;
            }
            gathered = new Gathered(
                    bench, reduce, with(new ArrayTable(tables.get(batched).width())));
        }
        if (chosen.bounds() != null) {
            bench.run(chosen.bounds(), query.parameters(), tables, false, row -> {
                wanted = ByteBuffer.wrap(requireNonNull(row.raw(0))).getLong();
                toSkip = ByteBuffer.wrap(requireNonNull(row.raw(1))).getLong();
            });
        }
        // The query itself has the error for a negative bound.
        started = wanted >= 0 && toSkip >= 0;
        wanted = started ? wanted : 0;
        return started;
    }

    private void launch(Step chosen, ArrayTable batch, boolean extra) {
        running.add(CompletableFuture.supplyAsync(
                () -> {
                    RowSpool rows = new RowSpool(bench.spool());
                    try {
                        bench.run(
                                chosen.each(), query.parameters(), with(batch), chosen instanceof Step.Pass, rows::add);
                        return new Result(rows, null);
                    } catch (RuntimeException e) {
                        return new Result(rows, e);
                    } finally {
                        batch.clear();
                        EXTRA.release(extra ? 1 : 0);
                    }
                },
                Thread::startVirtualThread));
    }

    private void take(Result result) {
        result.rows().drainTo(row -> {
            if (gathered != null) {
                count(gathered.add(row));
            } else {
                if (toSkip == 0 && wanted > 0) {
                    bench.answer().accept(row);
                }
                count(1);
            }
        });
        if (result.failure() != null && !isSatisfied()) {
            throw result.failure();
        }
    }

    private void count(long rows) {
        long skipped = Math.min(toSkip, rows);
        toSkip -= skipped;
        wanted -= rows - skipped;
    }

    /** Once a batch has been slow, the rest are spooled without waiting, until the queue has emptied. */
    private boolean endsSoon(CompletableFuture<Result> result) {
        slow = slow
                || result.thenApply(_ -> false)
                        .completeOnTimeout(true, PATIENCE.toMillis(), TimeUnit.MILLISECONDS)
                        .join();
        return !slow;
    }

    private List<ArrayTable> with(ArrayTable batch) {
        return Lists.generate(tables.size(), i -> i == batched ? batch : tables.get(i));
    }
}
