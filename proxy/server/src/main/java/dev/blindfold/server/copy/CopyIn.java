package dev.blindfold.server.copy;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.pgwire.message.ErrorResponse;
import dev.blindfold.pgwire.message.Wire;
import dev.blindfold.server.execute.Context;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** COPY FROM STDIN into a table with encrypted columns: cuts the client's data into batches of rows, for a sink. */
final class CopyIn {
    /** Where the rows go. */
    interface Sink {
        /** The action runs if the statement is accepted, and asks the client for its data. */
        void open(Runnable accepted);

        void add(List<InputRow> rows, long bytes);

        /** Throws the error of any row that it has been given. */
        void flush();

        boolean hasFailed();

        /** Returns the command tag. */
        String finish();

        /** Aborts the statement, and returns what to throw. */
        RuntimeException fail(RuntimeException cause);
    }

    private static final int BATCH_ROWS = 256;
    private static final int BATCH_BYTES = 64 * 1024;

    private final Context context;
    private final Wire client;
    private final CopyTable table;
    private final CopyOptions options;
    private final ErrorContext errors;
    private final SkippedRows skipped;
    private final Sink target;

    CopyIn(Context context, Wire client, CopyTable table, CopyOptions options, Function<SkippedRows, Sink> sink) {
        this.context = context;
        this.client = client;
        this.table = table;
        this.options = options;
        this.errors = table.errors();
        this.skipped = new SkippedRows(options.tolerance(), errors);
        this.target = sink.apply(skipped);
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
            if (!batch.isEmpty()) {
                target.add(batch, bytes);
            }
            if (!more) {
                target.flush();
            }
            // Only now, because an earlier row may have an error of its own.
            if (unreadable != null) {
                throw unreadable;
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
