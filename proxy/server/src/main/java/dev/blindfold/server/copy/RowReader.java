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
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Reads the client's rows into values, and adds the defaults of encrypted columns. */
final class RowReader {
    /** The rows before the first bad one, their values, those that ON_ERROR left out, and the bad one's error. */
    record Batch(
            List<InputRow> rows,
            List<List<@Nullable Datum>> values,
            List<SkippedRows.Skip> skipped,
            @Nullable SqlException error) {}

    private final List<Relation.Column> columns;
    private final Map<Integer, ColumnDefault> defaults = new HashMap<>();
    private final int given;
    private final boolean[] forceNotNull;
    private final boolean[] forceNull;
    private final boolean binaryInput;
    private final boolean skipsRows;
    private final FieldSplitter splitter;
    private final ErrorContext errors;
    private final Predicate<SqlType> typed;
    private final Values values;

    /** The predicate picks the types of the plain fields that cannot be passed on as they came. */
    RowReader(
            Context context,
            ParsedStatement statement,
            CopyTable table,
            CopyOptions options,
            ErrorContext errors,
            Predicate<SqlType> typed) {
        this.columns = table.written();
        this.given = table.copied().size();
        this.forceNotNull = table.flags(options.forceNotNull());
        this.forceNull = table.flags(options.forceNull());
        this.binaryInput = options.isBinary();
        this.skipsRows = options.tolerance().skipsRows();
        this.splitter = new FieldSplitter(options);
        this.errors = errors;
        this.typed = typed;
        this.values = context.values();
        for (int i = 0; i < columns.size(); i++) {
            EncryptedColumn encrypted = columns.get(i).encrypted();
            if (encrypted != null
                    && (i >= given
                            || (options.defaultText() != null
                                    && encrypted.appliedDefault() != null
                                    && table.relation().kind() != 'v'))) {
                defaults.put(i, ColumnDefault.of(context, statement, encrypted));
            }
        }
    }

    static SqlException noDefault(Relation.Column column) {
        return LineReader.malformed("unexpected default marker in COPY data")
                .with(SqlException.DETAIL, "Column \"" + column.name() + "\" has no default value.");
    }

    /** If so, only the session's thread may read. */
    boolean hasVaryingDefaults() {
        return defaults.values().stream().anyMatch(ColumnDefault::varies);
    }

    Batch readAll(List<InputRow> rows) {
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

    /** Null for a row that is left out, and so added to the list. */
    private @Nullable List<@Nullable Datum> read(InputRow row, List<SkippedRows.Skip> skipped) {
        List<byte @Nullable []> fields = switch (row) {
            case InputRow.Line line -> splitter.split(line.text());
            case InputRow.Tuple tuple -> tuple.fields();
        };
        for (int i = 0; i < Math.min(given, fields.size()); i++) {
            if (RowFormat.isDefault(fields.get(i)) && columns.get(i).encrypted() != null && !defaults.containsKey(i)) {
                throw noDefault(columns.get(i));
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
            boolean plain = column.encrypted() == null;
            byte[] field = splitter.forced(fields.get(i), forceNotNull[i], forceNull[i]);
            if (RowFormat.isDefault(field)) {
                read.add(plain ? new Datum(SqlType.UNKNOWN, RowFormat.DEFAULT) : defaultOf(i));
                continue;
            }
            try {
                read.add(field == null ? null : plain ? readPlain(field, column.type()) : read(field, column.type()));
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

    /** Unless a plain field has to be typed, it stays the client's own bytes. */
    private Datum readPlain(byte[] field, SqlType type) {
        if (typed.test(type)) {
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
