package dev.blindfold.server.batch;

import dev.blindfold.sql.batch.Batchable;
import dev.blindfold.sql.batch.Step;
import dev.blindfold.sql.print.Printed;
import dev.blindfold.sql.tree.Lists;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Runs a finishing query on rows as they arrive: at once if they are few, and otherwise in batches. */
public final class Batches {
    /** How much plaintext makes a batch. */
    public static final int BYTES = Integer.getInteger(
            "blindfold.batch.bytes", Math.clamp(Runtime.getRuntime().maxMemory() / 1024, 1 << 18, 1 << 20));

    /** Up to this size, rows are batched only where that leaves fewer of them. */
    static final long FEW_BYTES = 32L * BYTES;

    private final Workbench bench;
    private final Batchable query;
    private final Printed text;
    private final List<ArrayTable> tables;
    private @Nullable Phase phase;

    /** @param widths how many columns each table has */
    public Batches(Workbench bench, Batchable query, Printed text, List<Integer> widths) {
        this.bench = bench;
        this.query = query;
        this.text = text;
        this.tables = Lists.map(widths, ArrayTable::new);
    }

    /** Takes some rows of a table, as an array for each column. */
    public void add(int table, List<byte @Nullable []> arrays) {
        if (phase != null && table != phase.table()) {
            throw new IllegalStateException("rows came after those that were to be the last");
        }
        tables.get(table).add(bench.spool(), arrays);
        bench.requireRoom(bytes() - tables.get(largest()).bytes());
    }

    /**
     * Works on the rows so far, when more are to come. The other tables must be complete if this one has any.
     *
     * @param wholly whether to wait until that work is done
     */
    public void advance(int table, boolean wholly) {
        long own = tables.get(table).bytes();
        // The other tables are sent with each batch, and until this one has outgrown them, one may be the large one.
        if (own > 0 && bytes() - own <= Math.max(BYTES, own)) {
            feed(table);
        }
        if (phase != null) {
            phase.advance(wholly);
        }
    }

    /** Whether further rows cannot change the answer. */
    public boolean isSatisfied() {
        return phase != null && phase.isSatisfied();
    }

    /** No more rows will come. */
    public void finish() {
        if (phase == null && bytes() <= FEW_BYTES) {
            Set<Integer> all = Set.copyOf(Lists.generate(tables.size(), i -> i));
            bench.run(new Step.Sql(text, all), query.parameters(), tables, true, bench.answer());
        } else {
            Phase last = feed(phase == null ? largest() : phase.table());
            last.advance(true);
            last.finish();
        }
    }

    /** Whether other threads are working for it. */
    public boolean isBusy() {
        return phase != null && phase.running().anyMatch(result -> !result.isDone());
    }

    public void awaitThreads() {
        if (phase != null) {
            phase.running().forEach(result -> result.exceptionally(_ -> null).join());
        }
    }

    private Phase feed(int table) {
        if (phase == null) {
            phase = new Phase(bench, query, tables, table, false);
        }
        ArrayTable rows = tables.get(table);
        // The other tables are sent with each batch, which must not be most of the work.
        long least = Math.max(BYTES, bytes() - rows.bytes());
        while (!rows.isEmpty()) {
            phase.add(rows.removeFirst(least));
        }
        return phase;
    }

    private long bytes() {
        return tables.stream().mapToLong(ArrayTable::bytes).sum();
    }

    private int largest() {
        return IntStream.range(0, tables.size())
                .boxed()
                .max(Comparator.comparingLong(i -> tables.get(i).bytes()))
                .orElseThrow();
    }
}
