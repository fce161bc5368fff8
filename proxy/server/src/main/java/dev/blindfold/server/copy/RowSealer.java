package dev.blindfold.server.copy;

import static java.util.Objects.requireNonNull;

import dev.blindfold.server.execute.Context;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.Values;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.HashMap;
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

    /** The same before they are checked and encrypted. */
    private record Batch(
            List<InputRow> rows,
            List<List<@Nullable Datum>> values,
            List<SkippedRows.Skip> skipped,
            @Nullable SqlException error) {}

    private final List<Relation.Column> columns;
    private final List<@Nullable ColumnSealer> sealers = new ArrayList<>();
    private final Map<Integer, ColumnDefault> defaults = new HashMap<>();
    private final int given;
    private final boolean[] forceNotNull;
    private final boolean[] forceNull;
    private final boolean binaryInput;
    private final boolean skipsRows;
    private final FieldSplitter splitter;
    private final ErrorContext errors;
    private final RowFormat format;
    private final Values values;

    RowSealer(
            Context context,
            ParsedStatement statement,
            CopyTable table,
            CopyOptions options,
            ErrorContext errors,
            RowFormat format) {
        this.columns = table.written();
        this.given = table.copied().size();
        this.forceNotNull = table.flags(options.forceNotNull());
        this.forceNull = table.flags(options.forceNull());
        this.binaryInput = options.isBinary();
        this.skipsRows = options.tolerance().skipsRows();
        this.splitter = new FieldSplitter(options);
        this.errors = errors;
        this.format = format;
        this.values = context.values();
        for (Relation.Column column : columns) {
            EncryptedColumn encrypted = column.encrypted();
            sealers.add(encrypted == null ? null : new ColumnSealer(context, encrypted, format.isBinary()));
            if (encrypted != null
                    && (sealers.size() > given
                            || (options.defaultText() != null
                                    && encrypted.appliedDefault() != null
                                    && table.relation().kind() != 'v'))) {
                defaults.put(sealers.size() - 1, ColumnDefault.of(context, statement, encrypted));
            }
        }
    }

    /** Whether sealing may use the client's connection, and so must stay on the session's thread. */
    boolean needsConnection() {
        return sealers.stream().anyMatch(sealer -> sealer != null && sealer.needsConnection());
    }

    /** Does on this thread what has to be, and returns the rest of the work. */
    Supplier<Sealed> prepare(List<InputRow> rows) {
        if (defaults.values().stream().noneMatch(ColumnDefault::varies)) {
            return () -> seal(readAll(rows));
        }
        Batch batch = readAll(rows);
        return () -> seal(batch);
    }

    private Batch readAll(List<InputRow> rows) {
        List<InputRow> kept = new ArrayList<>();
        List<List<@Nullable Datum>> read = new ArrayList<>();
        List<SkippedRows.Skip> skipped = new ArrayList<>();
        for (InputRow row : rows) {
            try {
                List<@Nullable Datum> fields = read(row, skipped);
                if (fields != null) {
                    kept.add(row);
                    read.add(fields);
                }
            } catch (SqlException e) {
                return new Batch(
                        kept, read, skipped, e.fields().containsKey(ErrorContext.FIELD) ? e : errors.inRow(e, row));
            }
        }
        return new Batch(kept, read, skipped, null);
    }

    /** Each stage goes as far as the first bad row, so the error that remains is the earliest. */
    private Sealed seal(Batch batch) {
        List<InputRow> rows = batch.rows();
        List<List<@Nullable Datum>> read = batch.values();
        boolean suspect = !passChecks(read);
        Bytes out = new Bytes(read.size() * 256);
        for (int done = 0; done < read.size(); done++) {
            try {
                if (suspect) {
                    check(read.subList(done, done + 1));
                }
                format.write(stored(read.get(done)), _ -> false, out);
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
                List<@Nullable Datum> column = new ArrayList<>(rows.size());
                for (List<@Nullable Datum> row : rows) {
                    column.add(row.get(i));
                }
                sealer.check(column);
            }
        }
    }

    private List<byte @Nullable []> stored(List<@Nullable Datum> row) {
        List<byte @Nullable []> fields = new ArrayList<>();
        for (int i = 0; i < row.size(); i++) {
            ColumnSealer sealer = sealers.get(i);
            Datum value = row.get(i);
            if (sealer != null) {
                sealer.seal(value, fields);
            } else {
                fields.add(value == null ? null : value.bytes());
            }
        }
        return fields;
    }

    /** Null for a row that is left out, and so added to the list. */
    private @Nullable List<@Nullable Datum> read(InputRow row, List<SkippedRows.Skip> skipped) {
        List<byte @Nullable []> fields = switch (row) {
            case InputRow.Line line -> splitter.split(line.text());
            case InputRow.Tuple tuple -> tuple.fields();
        };
        for (int i = 0; i < Math.min(given, fields.size()); i++) {
            if (RowFormat.isDefault(fields.get(i)) && sealers.get(i) != null && !defaults.containsKey(i)) {
                throw LineReader.malformed("unexpected default marker in COPY data")
                        .with(SqlException.DETAIL, "Column \"" + columns.get(i).name() + "\" has no default value.");
            }
        }
        if (fields.size() > given) {
            throw LineReader.malformed("extra data after last expected column");
        }
        List<@Nullable Datum> read = new ArrayList<>(columns.size());
        for (int i = 0; i < given; i++) {
            Relation.Column column = columns.get(i);
            if (i >= fields.size()) {
                throw LineReader.malformed("missing data for column \"" + column.name() + "\"");
            }
            ColumnSealer sealer = sealers.get(i);
            byte[] field = splitter.forced(fields.get(i), forceNotNull[i], forceNull[i]);
            if (RowFormat.isDefault(field)) {
                read.add(sealer == null ? new Datum(SqlType.UNKNOWN, RowFormat.DEFAULT) : defaultOf(i));
                continue;
            }
            try {
                read.add(
                        field == null
                                ? null
                                : sealer == null ? readPlain(field, column.type()) : read(field, column.type()));
            } catch (SqlException e) {
                if (skipsRows && isBadInput(e)) {
                    skipped.add(new SkippedRows.Skip(
                            row.line(), column.name(), ErrorContext.quoted(requireNonNull(field))));
                    return null;
                }
                throw errors.inColumn(e, row.line(), column.name(), binaryInput ? null : field);
            }
        }
        for (int i = given; i < columns.size(); i++) {
            read.add(defaultOf(i));
        }
        return read;
    }

    private @Nullable Datum defaultOf(int column) {
        return requireNonNull(defaults.get(column)).value().get();
    }

    /** Some types, such as tsquery, call it a syntax error. */
    private static boolean isBadInput(SqlException error) {
        return error.state().startsWith("22") || error.state().equals(SqlState.SYNTAX_ERROR);
    }

    private Datum read(byte[] field, SqlType type) {
        return binaryInput ? values.receive(field, type) : values.parse(field, type);
    }

    /** What to send for a plain field. Unless it has to become binary, that is the client's own bytes. */
    private Datum readPlain(byte[] field, SqlType type) {
        if (format.isBinary() && !binaryInput) {
            return read(field, type);
        }
        try {
            if (skipsRows || Family.of(type) != Family.OPAQUE) {
                read(field, type);
            }
        } catch (SqlException e) {
            // What only the database can read, such as 'now', is left to it.
            if (!e.state().equals(SqlState.FEATURE_NOT_SUPPORTED)) {
                throw e;
            }
        }
        return new Datum(SqlType.UNKNOWN, field);
    }
}
