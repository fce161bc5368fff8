package dev.blindfold.server.copy;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.server.execute.Context;
import dev.blindfold.sql.parse.ParsedStatement;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;

/** Rows that only need encrypting. The workers seal them, and the session's thread sends them on in their order, as a COPY. */
final class StreamedRows implements CopyIn.Sink {
    private static final int CORES = Runtime.getRuntime().availableProcessors();
    private static final int MOST_PENDING_BATCHES = 4 * CORES;

    /** Platform threads, because a busy virtual thread keeps its carrier from other sessions. All COPYs share them. */
    private static final ExecutorService WORKERS = Executors.newFixedThreadPool(
            CORES, Thread.ofPlatform().daemon().name("copy-", 1).factory());

    private record Pending(CompletableFuture<RowSealer.Sealed> result, long bytes) {}

    private final CopyTarget target;
    private final RowSealer sealer;
    private final SkippedRows skipped;
    private final Deque<Pending> pending = new ArrayDeque<>();
    private long pendingBytes;

    StreamedRows(
            Context context,
            Backend backend,
            ParsedStatement statement,
            CopyTable table,
            CopyOptions options,
            SkippedRows skipped) {
        this.skipped = skipped;
        this.target = new CopyTarget(backend, table, options, table.errors());
        Context shared = target.sharedWith(context);
        boolean converts = target.format().isBinary() && !options.isBinary();
        RowReader reader = new RowReader(shared, statement, table, options, table.errors(), _ -> converts);
        this.sealer = new RowSealer(shared, table, reader, table.errors(), target.format());
    }

    @Override
    public void open(Runnable accepted) {
        target.open(accepted);
    }

    @Override
    public void add(List<InputRow> rows, long bytes) {
        Supplier<RowSealer.Sealed> work = sealer.prepare(rows);
        pending.add(new Pending(
                sealer.needsConnection()
                        ? CompletableFuture.completedFuture(work.get())
                        : CompletableFuture.supplyAsync(work, WORKERS),
                bytes));
        pendingBytes += bytes;
        sendReady(false);
    }

    @Override
    public void flush() {
        sendReady(true);
    }

    @Override
    public boolean hasFailed() {
        return target.hasFailed();
    }

    @Override
    public String finish() {
        return target.finish();
    }

    @Override
    public RuntimeException fail(RuntimeException cause) {
        pending.forEach(batch -> batch.result().cancel(false));
        return target.fail(cause);
    }

    /** Waits only when too much is pending, which is what holds back a fast client. */
    private void sendReady(boolean all) {
        while (!pending.isEmpty()
                && (all
                        || pending.getFirst().result().isDone()
                        || pending.size() > MOST_PENDING_BATCHES
                        || pendingBytes > ClientData.MOST_BYTES / 2)) {
            Pending first = pending.removeFirst();
            pendingBytes -= first.bytes();
            RowSealer.Sealed sealed;
            try {
                sealed = first.result().join();
            } catch (CompletionException e) {
                throw e.getCause() instanceof RuntimeException cause ? cause : e;
            }
            skipped.addAll(sealed.skipped());
            target.send(sealed.rows(), sealed.data());
            if (sealed.error() != null) {
                throw sealed.error();
            }
        }
    }
}
