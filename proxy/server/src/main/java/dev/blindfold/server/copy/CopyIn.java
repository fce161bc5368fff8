package dev.blindfold.server.copy;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.message.ErrorResponse;
import dev.blindfold.pgwire.message.Wire;
import dev.blindfold.server.execute.Context;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * COPY FROM STDIN into a table with encrypted columns. The session's thread cuts the data into batches of rows, the
 * workers encrypt them, and the session's thread sends them on in their order.
 */
final class CopyIn {
    private static final int CORES = Runtime.getRuntime().availableProcessors();
    private static final int BATCH_ROWS = 256;
    private static final int BATCH_BYTES = 64 * 1024;
    private static final int MOST_PENDING_BATCHES = 4 * CORES;

    /** Platform threads, because a busy virtual thread keeps its carrier from other sessions. All COPYs share them. */
    private static final ExecutorService WORKERS = Executors.newFixedThreadPool(
            CORES, Thread.ofPlatform().daemon().name("copy-", 1).factory());

    private record Pending(CompletableFuture<RowSealer.Sealed> result, long bytes) {}

    private final Context context;
    private final Wire client;
    private final CopyTable table;
    private final CopyOptions options;
    private final ErrorContext errors;
    private final CopyTarget target;
    private final RowSealer sealer;
    private final SkippedRows skipped;
    private final Deque<Pending> pending = new ArrayDeque<>();
    private long pendingBytes;

    CopyIn(
            Context context,
            Backend backend,
            Wire client,
            ParsedStatement statement,
            CopyTable table,
            CopyOptions options) {
        this.context = context;
        this.client = client;
        this.table = table;
        this.options = options;
        this.errors = new ErrorContext(table.relation().name().name());
        this.skipped = new SkippedRows(options.tolerance(), errors);
        this.target = new CopyTarget(backend, table, options, errors);
        this.sealer = new RowSealer(target.sharedWith(context), statement, table, options, errors, target.format());
    }

    String run(int major) {
        FileEncoding encoding = FileEncoding.of(options, context.database());
        ClientData data = new ClientData(client.in());
        target.open(() -> {
            CopyOut.writeResponse(client.out(), 'G', options, table.copied().size());
            client.out().flush();
        });
        try {
            if (options.isBinary()) {
                stream(new TupleReader(data, table.names(), errors));
            } else {
                LineReader lines = new LineReader(data, options, encoding, errors, major);
                if (options.header() != CopyOptions.Header.NONE) {
                    checkHeader(lines.next());
                }
                stream(lines);
            }
        } catch (RuntimeException e) {
            pending.forEach(batch -> batch.result().cancel(false));
            RuntimeException failure = target.fail(e);
            skipped.report(context, false);
            throw failure;
        }
        String tag = target.finish();
        skipped.report(context, true);
        return tag;
    }

    private void stream(InputRow.Source source) {
        for (boolean more = true; more && !target.hasFailed(); ) {
            List<InputRow> batch = new ArrayList<>();
            long bytes = 0;
            SqlException unreadable = null;
            try {
                while (more && batch.size() < BATCH_ROWS && bytes < BATCH_BYTES) {
                    InputRow row = source.next();
                    more = row != null;
                    if (row != null) {
                        batch.add(row);
                        bytes += row.size();
                    }
                }
            } catch (SqlException e) {
                if (ErrorResponse.isFatal(e)) {
                    throw e;
                }
                unreadable = e;
                more = false;
            }
            submit(batch, bytes);
            sendReady(!more);
            // Only now, because an earlier row may have an error of its own.
            if (unreadable != null) {
                throw unreadable;
            }
        }
    }

    private void submit(List<InputRow> batch, long bytes) {
        if (!batch.isEmpty()) {
            Supplier<RowSealer.Sealed> work = sealer.prepare(batch);
            pending.add(new Pending(
                    sealer.needsConnection()
                            ? CompletableFuture.completedFuture(work.get())
                            : CompletableFuture.supplyAsync(work, WORKERS),
                    bytes));
            pendingBytes += bytes;
        }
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
            for (SkippedRows.Skip skip : sealed.skipped()) {
                if (!skipped.add(skip)) {
                    throw skipped.tooMany(skip);
                }
            }
            target.send(sealed.rows(), sealed.data());
            if (sealed.error() != null) {
                throw sealed.error();
            }
        }
    }

    private void checkHeader(InputRow.@Nullable Line found) {
        if (options.header() != CopyOptions.Header.MATCH) {
            return;
        }
        InputRow.Line header = found == null ? new InputRow.Line(1, new byte[0]) : found;
        try {
            List<byte @Nullable []> fields = new FieldSplitter(options).split(header.text());
            List<String> names = table.names();
            if (fields.size() != names.size()) {
                throw LineReader.malformed(
                        "wrong number of fields in header line: got " + fields.size() + ", expected " + names.size());
            }
            for (int i = 0; i < names.size(); i++) {
                byte[] field = fields.get(i);
                if (!Arrays.equals(field, names.get(i).getBytes(UTF_8))) {
                    String got = field == null
                            ? "null value (\"" + options.nullText() + "\")"
                            : '"' + new String(field, UTF_8) + '"';
                    throw LineReader.malformed("column name mismatch in header line field %d: got %s, expected \"%s\""
                            .formatted(i + 1, got, names.get(i)));
                }
            }
        } catch (SqlException e) {
            throw errors.inRow(e, header);
        }
    }
}
