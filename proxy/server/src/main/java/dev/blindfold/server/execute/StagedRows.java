package dev.blindfold.server.execute;

import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.server.splice.Splices;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.plan.Slot;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Datums;
import dev.blindfold.values.Values;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The rows of a staged write, encrypted and turned into one array for each facet of each column. */
final class StagedRows {
    /** How many values are encrypted between two looks for a cancel. */
    static final int SLICE = 1024;

    private final Context context;
    private final Interruption interruption;
    private final List<Plan.StagedColumn> columns;
    private final List<Row> rows = new ArrayList<>();
    private final Map<Integer, List<Map<Facet, byte[]>>> sealed = new HashMap<>();
    private final List<List<List<Optional<Datum>>>> editArguments;

    StagedRows(Context context, Sources sources, List<Plan.StagedColumn> columns, Interruption interruption) {
        this.interruption = interruption;
        this.context = context;
        this.columns = columns;
        editArguments = Lists.map(
                columns,
                column -> Lists.map(
                        column.edits(),
                        edit -> Lists.map(
                                edit.arguments(), argument -> Optional.ofNullable(sources.evaluate(argument)))));
    }

    Formats formats() {
        return new Formats(Lists.map(
                columns,
                column -> column.target() != null
                        || !Plan.Carrier.of(column.type()).asText()));
    }

    void add(Row row) {
        rows.add(row);
    }

    int size() {
        return rows.size();
    }

    Parameter array(Slot.Staged slot) {
        int index = slot.column();
        Facet facet = slot.facet();
        ArrayBuilder array =
                new ArrayBuilder(BuiltinTypes.elementOf(slot.type()).orElseThrow());
        if (facet == null) {
            rows.forEach(row -> array.add(row.raw(index)));
        } else {
            sealed.computeIfAbsent(index, this::seal).forEach(facets -> array.add(facets.get(facet)));
        }
        return array.build();
    }

    private List<Map<Facet, byte[]>> seal(int index) {
        Plan.StagedColumn column = columns.get(index);
        EncryptedColumn target = requireNonNull(column.target());
        if (!column.edits().isEmpty()) {
            Splices splices = context.splices(target);
            return Lists.map(rows, row -> edit(splices, index, row.raw(index)));
        }
        Predicate<Row> hasValue = row -> column.guard() < 0 || requireNonNull(row.raw(column.guard()))[0] != 0;
        List<@Nullable Datum> values = new ArrayList<>();
        for (Row row : rows.stream().filter(hasValue).toList()) {
            values.add(Lists.ifPresent(
                    row.raw(index),
                    bytes -> context.values()
                            .cast(new Datum(column.type(), bytes), target.type(), Values.Coercion.ASSIGNMENT)));
        }
        CellWriter writer = CellWriter.forRows(context, target);
        List<Map<Facet, byte[]>> all = new ArrayList<>();
        for (int from = 0; from < values.size(); from += SLICE) {
            interruption.check();
            all.addAll(writer.sealAll(values.subList(from, Math.min(values.size(), from + SLICE))));
        }
        Iterator<Map<Facet, byte[]>> cells = all.iterator();
        return Lists.map(rows, row -> hasValue.test(row) ? cells.next() : Map.of());
    }

    private Map<Facet, byte[]> edit(Splices splices, int index, byte @Nullable [] original) {
        if (original == null) {
            return Map.of();
        }
        byte[] cell = original;
        List<Plan.Edit> edits = columns.get(index).edits();
        for (int i = 0; i < edits.size(); i++) {
            if (editArguments.get(index).get(i).contains(Optional.<Datum>empty())) {
                return Map.of();
            }
            List<Datum> arguments = Lists.map(editArguments.get(index).get(i), Optional::orElseThrow);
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
