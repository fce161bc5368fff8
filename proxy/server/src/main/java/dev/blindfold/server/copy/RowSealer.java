package dev.blindfold.server.copy;

import dev.blindfold.server.execute.Context;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Datum;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Turns the client's rows into the database's. A row is sent only once all of it has been read, plain fields
 * included, so that the text of an encrypted column does not travel in a field that it slipped into by mistake.
 */
final class RowSealer {
    /** The rows before the first bad one, their data, those that ON_ERROR left out, and the bad one's error. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Sealed(
            List<InputRow> rows,
            byte[] data,
            List<SkippedRows.Skip> skipped,
            @Nullable SqlException error) {}

    private final List<@Nullable ColumnSealer> sealers = new ArrayList<>();
    private final RowReader reader;
    private final ErrorContext errors;
    private final RowFormat format;

    RowSealer(Context context, CopyTable table, RowReader reader, ErrorContext errors, RowFormat format) {
        this.reader = reader;
        this.errors = errors;
        this.format = format;
        for (Relation.Column column : table.written()) {
            EncryptedColumn encrypted = column.encrypted();
            sealers.add(encrypted == null ? null : new ColumnSealer(context, encrypted, format.isBinary()));
        }
    }

    /** Whether sealing may use the client's connection, and so must stay on the session's thread. */
    boolean needsConnection() {
        return sealers.stream().anyMatch(sealer -> sealer != null && sealer.needsConnection());
    }

    /** Does on this thread what has to be, and returns the rest of the work. */
    Supplier<Sealed> prepare(List<InputRow> rows) {
        if (!reader.hasVaryingDefaults()) {
            return () -> seal(reader.readAll(rows));
        }
        RowReader.Batch batch = reader.readAll(rows);
        return () -> seal(batch);
    }

    /** Each stage goes as far as the first bad row, so the error that remains is the earliest. */
    private Sealed seal(RowReader.Batch batch) {
        List<InputRow> rows = batch.rows();
        List<List<@Nullable Datum>> read = batch.values();
        boolean suspect = !passChecks(read);
        List<List<Map<Facet, byte[]>>> tags = Lists.generate(sealers.size(), i -> {
            ColumnSealer sealer = sealers.get(i);
            return sealer == null ? List.of() : sealer.tags(column(read, i));
        });
        Bytes out = new Bytes(read.size() * 256);
        for (int done = 0; done < read.size(); done++) {
            try {
                if (suspect) {
                    check(read.subList(done, done + 1));
                }
                format.write(stored(read.get(done), tags, done), _ -> false, out);
            } catch (SqlException e) {
                long line = rows.get(done).line();
                // Storing a splice value may bring the database's verdict on an earlier row, which names its own line.
                return new Sealed(
                        rows.subList(0, done),
                        out.take(),
                        batch.skipped().stream()
                                .filter(skip -> skip.line() < line)
                                .toList(),
                        e.fields().containsKey(ErrorContext.FIELD) ? e : errors.inRow(e, rows.get(done)));
            }
        }
        return new Sealed(rows, out.take(), batch.skipped(), batch.error());
    }

    /** One question for a whole batch. If the answer is no, the rows are asked about one by one. */
    private boolean passChecks(List<List<@Nullable Datum>> rows) {
        try {
            check(rows);
            return true;
        } catch (SqlException e) {
            if (e.state().equals(SqlState.QUERY_CANCELED)) {
                throw e;
            }
            return false;
        }
    }

    private void check(List<List<@Nullable Datum>> rows) {
        for (int i = 0; i < sealers.size(); i++) {
            ColumnSealer sealer = sealers.get(i);
            if (sealer != null) {
                sealer.check(column(rows, i));
            }
        }
    }

    private static List<@Nullable Datum> column(List<List<@Nullable Datum>> rows, int index) {
        List<@Nullable Datum> column = new ArrayList<>(rows.size());
        for (List<@Nullable Datum> row : rows) {
            column.add(row.get(index));
        }
        return column;
    }

    /** The tags are those of the batch, by column and then by row. */
    private List<byte @Nullable []> stored(List<@Nullable Datum> row, List<List<Map<Facet, byte[]>>> tags, int number) {
        List<byte @Nullable []> fields = new ArrayList<>();
        for (int i = 0; i < row.size(); i++) {
            ColumnSealer sealer = sealers.get(i);
            Datum value = row.get(i);
            if (sealer != null) {
                sealer.seal(value, tags.get(i).get(number), fields);
            } else {
                fields.add(value == null ? null : value.bytes());
            }
        }
        return fields;
    }
}
