package dev.blindfold.server.execute;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.server.splice.Splices;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.plan.Pipeline;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.plan.Slot;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Datums;
import dev.blindfold.values.Settings;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.Values;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Rows of a {@link Pipeline}, as a statement takes them: encrypted, and as one array for each facet of each column. */
final class StagedRows {
    /** How many values are encrypted between two looks for a cancel. */
    static final int SLICE = 1024;

    private final Context context;
    private final Execution execution;
    private final List<Pipeline.Column> columns;
    private final List<StagedRow> rows;

    StagedRows(Context context, Execution execution, List<Pipeline.Column> columns, List<StagedRow> rows) {
        this.context = context;
        this.execution = execution;
        this.columns = columns;
        this.rows = rows;
    }

    int size() {
        return rows.size();
    }

    Parameter array(Slot.Staged slot) {
        int index = slot.column();
        Facet facet = slot.facet();
        if (facet != null) {
            seal(index);
        }
        List<byte @Nullable []> values = new ArrayList<>();
        for (StagedRow row : rows) {
            values.add(
                    index == Pipeline.ROW
                            ? Datums.ofInteger(values.size()).bytes()
                            : !row.holds(columns.get(index).guard())
                                    ? null
                                    : facet == null ? row.get(index) : facet(row, index, facet));
        }
        if (slot.type().equals(SqlType.JSONB)) {
            return json(values, facet == null ? columns.get(index) : Pipeline.Column.plain(SqlType.BYTEA));
        }
        ArrayBuilder array =
                new ArrayBuilder(BuiltinTypes.elementOf(slot.type()).orElseThrow());
        values.forEach(array::add);
        return array.build();
    }

    /** A MAC is not kept with the rest, since a trigger may yet change what identifies the row. */
    private byte @Nullable [] facet(StagedRow row, int index, Facet facet) {
        Map<Facet, byte[]> sealed = requireNonNull(row.sealed().get(index));
        if (facet != Facet.BIND) {
            return sealed.get(facet);
        }
        List<@Nullable Datum> identity = new ArrayList<>();
        for (int part : columns.get(index).identity()) {
            byte[] bytes = part < 0 ? null : row.get(part);
            identity.add(bytes == null ? null : new Datum(columns.get(part).type(), bytes));
        }
        return context.catalog()
                .cells(requireNonNull(columns.get(index).target()))
                .bindSealed(sealed, identity);
    }

    /** Each value is a string, in a form that reads back exactly whatever the session's settings. */
    private Parameter json(List<byte @Nullable []> values, Pipeline.Column column) {
        Map<String, String> exact = new HashMap<>(context.settings().values());
        exact.putAll(Map.of("DateStyle", "ISO, YMD", "extra_float_digits", "3", "bytea_output", "hex"));
        Values printer = context.finisher().values(new Settings(exact));
        StringJoiner json = new StringJoiner(",", "[", "]");
        for (byte[] value : values) {
            json.add(
                    value == null
                            ? "null"
                            : quoted(column.isBinary() ? printer.print(new Datum(column.type(), value)) : value));
        }
        return new Parameter(SqlType.JSONB, false, json.toString().getBytes(UTF_8));
    }

    private static String quoted(byte[] text) {
        StringBuilder quoted = new StringBuilder("\"");
        new String(text, UTF_8).chars().forEach(c -> {
            if (c < ' ' || c == '"' || c == '\\') {
                quoted.append("\\u").append(HexFormat.of().toHexDigits((char) c));
            } else {
                quoted.append((char) c);
            }
        });
        return quoted.append('"').toString();
    }

    private void seal(int index) {
        Pipeline.Column column = columns.get(index);
        EncryptedColumn target = requireNonNull(column.target());
        List<StagedRow> waiting = rows.stream()
                .filter(row -> row.holds(column.guard()) && !row.sealed().containsKey(index))
                .toList();
        if (waiting.isEmpty()) {
            return;
        }
        if (!column.edits().isEmpty()) {
            Splices splices = Splices.of(context.database(), context.catalog(), target);
            List<List<Optional<Datum>>> arguments = Lists.map(
                    column.edits(),
                    edit -> Lists.map(
                            edit.arguments(),
                            it -> Optional.ofNullable(execution.sources().evaluate(it))));
            waiting.forEach(row -> row.sealed().put(index, edit(splices, column.edits(), arguments, row.get(index))));
            return;
        }
        CellWriter writer = CellWriter.forRows(context, target);
        for (int from = 0; from < waiting.size(); from += SLICE) {
            execution.interruption().check();
            List<StagedRow> slice = waiting.subList(from, Math.min(waiting.size(), from + SLICE));
            List<@Nullable Datum> values = new ArrayList<>();
            slice.forEach(row -> values.add(Lists.ifPresent(row.get(index), bytes -> new Datum(target.type(), bytes))));
            Iterator<Map<Facet, byte[]>> cells =
                    (column.checked() ? writer.sealAll(values) : writer.sealChecked(values)).iterator();
            slice.forEach(row -> row.sealed().put(index, cells.next()));
        }
    }

    private static Map<Facet, byte[]> edit(
            Splices splices, List<Plan.Edit> edits, List<List<Optional<Datum>>> given, byte @Nullable [] original) {
        if (original == null) {
            return Map.of();
        }
        byte[] cell = original;
        for (int i = 0; i < edits.size(); i++) {
            if (given.get(i).contains(Optional.<Datum>empty())) {
                return Map.of();
            }
            List<Datum> arguments = Lists.map(given.get(i), Optional::orElseThrow);
            cell = switch (edits.get(i).kind()) {
                case APPEND -> splices.append(cell, arguments.getFirst());
                case PREPEND -> splices.prepend(cell, arguments.getFirst());
                case OVERLAY ->
                    splices.overlay(
                            cell,
                            arguments.getFirst(),
                            position(arguments.get(1)),
                            arguments.size() > 2 ? position(arguments.get(2)) : null);
                case KEEP ->
                    splices.keep(
                            cell,
                            position(arguments.getFirst()),
                            arguments.size() > 1 ? position(arguments.get(1)) : null);
            };
        }
        return Map.of(Facet.CELL, cell);
    }

    private static int position(Datum integer) {
        return (int) Datums.toLong(integer);
    }
}
