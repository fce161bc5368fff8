package dev.blindfold.server.execute;

import dev.blindfold.crypto.total.TotalCipher;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.observe.Stage;
import dev.blindfold.server.cell.Cells;
import dev.blindfold.server.splice.Splices;
import dev.blindfold.sql.catalog.CellFormat;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.plan.Formula;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.plan.Source;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Datums;
import dev.blindfold.values.Numerics;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.Values;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Turns the database's rows into the client's. All that needs the database is done when it is made, so it can work
 * inside a row sink, unless the plan reads a spliced value's pages.
 */
public final class RowDecoder {
    private interface Reader {
        @Nullable
        Datum read(Row row);
    }

    private final Context context;
    private final Sources sources;
    private final Values values;
    private final Formats formats;
    private final int width;
    private final boolean slow;
    private final List<RepeatedCells> repeated = new ArrayList<>();
    private final List<Optional<Reader>> readers;

    RowDecoder(Context context, Sources sources, Plan.Direct plan, Formats formats) {
        if (!formats.fits(plan.outputs().size())) {
            throw new SqlException(
                    SqlState.PROTOCOL_VIOLATION,
                    "bind message has %d result formats but query has %d columns"
                            .formatted(formats.binary().size(), plan.outputs().size()));
        }
        this.context = context;
        this.sources = sources;
        this.values = context.values();
        this.formats = formats;
        this.width = plan.width();
        this.slow = Lists.any(
                plan.outputs(),
                output -> output.isPresent()
                        && output.get().uses(it -> it instanceof Formula.Total || it instanceof Formula.Product));
        this.readers = Lists.map(plan.outputs(), output -> output.map(this::reader));
    }

    /** The formats to ask the database for: the client's for what passes through, and binary for the rest. */
    public Formats databaseFormats() {
        return new Formats(Lists.generate(width, this::comesInBinary));
    }

    private boolean comesInBinary(int column) {
        return column >= readers.size() || readers.get(column).isPresent() || formats.isBinary(column);
    }

    public Row decode(Row row) {
        try (var _ = context.observer().time(Stage.DECRYPT)) {
            return open(row, values);
        }
    }

    /** Decodes many rows. The plan must not read pages. */
    public ParallelDecoder into(Consumer<Row> sink) {
        return into(values, sink);
    }

    /** For a portal, whose settings may have changed since it was bound. */
    public ParallelDecoder into(Values printer, Consumer<Row> sink) {
        return new ParallelDecoder(
                row -> open(row, printer),
                slow,
                context.observer(),
                sink,
                () -> repeated.forEach(RepeatedCells::forget));
    }

    private Row open(Row row, Values printer) {
        List<byte @Nullable []> decoded = new ArrayList<>(readers.size());
        for (int i = 0; i < readers.size(); i++) {
            if (readers.get(i).isEmpty()) {
                decoded.add(row.raw(i));
            } else {
                Datum value = readers.get(i).get().read(row);
                decoded.add(value == null ? null : formats.isBinary(i) ? value.bytes() : printer.print(value));
            }
        }
        return new Row(decoded);
    }

    private Reader reader(Formula<Integer> formula) {
        Reader reader = untyped(formula);
        SqlType type = formula.type();
        return row -> {
            Datum value = reader.read(row);
            return value == null || value.type().is(type)
                    ? value
                    : values.cast(value, type.unmodified(), Values.Coercion.ASSIGNMENT);
        };
    }

    private Reader untyped(Formula<Integer> formula) {
        List<Integer> inputs = formula.inputs();
        List<Reader> operands = Lists.map(formula.operands(), this::reader);
        return switch (formula.operation()) {
            case Formula.Decrypt it
            when it.column().key().format() == CellFormat.SPLICED -> first(inputs, context.splices(it.column())::read);
            case Formula.Decrypt it -> decrypt(it, inputs);
            case Formula.Known _ -> first(inputs, bytes -> values.receive(bytes, formula.type()));
            case Formula.Constant it -> {
                Datum value = sources.evaluate(it.value());
                yield _ -> value;
            }
            case Formula.Total it -> total(it, inputs);
            case Formula.PaddedTotal it -> total(it, inputs);
            case Formula.Listed _ -> first(inputs, list -> Datums.ofInteger(list.length / TotalCipher.NONCE_BYTES));
            case Formula.Addends it -> {
                CellTotals totals = new CellTotals(it, opener(it.column(), it.stored()), values);
                yield row -> {
                    byte[] addends = row.raw(inputs.getFirst());
                    if (addends == null) {
                        return operands.isEmpty() ? null : operands.getFirst().read(row);
                    }
                    byte[] weights = inputs.size() > 1 ? present(row.raw(inputs.getLast()), it.column()) : null;
                    return totals.of(addends, weights);
                };
            }
            case Formula.Product it -> {
                Cells cells = context.catalog().cells(it.column());
                yield row -> Lists.ifPresent(
                        row.raw(inputs.getFirst()),
                        product -> cells.openProduct(product, present(row.raw(inputs.getLast()), it.column())));
            }
            case Formula.Arithmetic it ->
                row -> {
                    Datum left = operands.getFirst().read(row);
                    Datum right = operands.getLast().read(row);
                    return left == null || right == null
                            ? null
                            : ExactArithmetic.apply(it.operator(), left, right, values);
                };
            case Formula.Coalesce _ ->
                row -> {
                    Datum value = operands.getFirst().read(row);
                    return value != null ? value : operands.getLast().read(row);
                };
            case Formula.Slice it -> slice(it, inputs);
        };
    }

    private Reader decrypt(Formula.Decrypt decrypt, List<Integer> inputs) {
        Reader value = first(inputs, opener(decrypt.column(), decrypt.stored()));
        if (decrypt.row() == null) {
            return value;
        }
        RowProofs proofs = new RowProofs(context, sources, decrypt.column(), decrypt.row(), this::comesInBinary);
        return row -> {
            proofs.check(row, row.raw(inputs.getFirst()), row.raw(inputs.getLast()));
            return value.read(row);
        };
    }

    private Function<byte[], Datum> opener(EncryptedColumn column, SqlType stored) {
        Cells cells = context.catalog().cells(column);
        Function<byte[], Datum> open = cell -> cells.open(cell, stored);
        if (!column.key().format().isComparable()) {
            return open;
        }
        repeated.add(new RepeatedCells(open));
        return repeated.getLast();
    }

    private Reader total(Formula.Total total, List<Integer> inputs) {
        Cells cells = context.catalog().cells(total.column());
        return row -> Lists.ifPresent(row.raw(inputs.getFirst()), ciphertext -> {
            boolean notANumber = inputs.size() > 1
                    && cells.openSum(present(row.raw(inputs.getLast()), total.column()))
                            .isEmpty();
            Optional<BigDecimal> sum = notANumber ? Optional.empty() : cells.openSum(ciphertext);
            return shifted(sum, total.shift());
        });
    }

    private Reader total(Formula.PaddedTotal total, List<Integer> inputs) {
        EncryptedColumn column = total.column();
        Cells cells = context.catalog().cells(column);
        return row -> {
            if (inputs.stream().allMatch(row::isNull)) {
                return null;
            }
            List<BigInteger> sums = Lists.map(
                    inputs.subList(0, inputs.size() - 1),
                    input -> Numerics.toDecimal(values.receive(present(row.raw(input), column), SqlType.NUMERIC))
                            .orElseThrow(() -> SqlException.corrupted(column.name()))
                            .toBigInteger());
            return shifted(
                    cells.openTotal(sums, present(row.raw(inputs.getLast()), column), total.weighted()), total.shift());
        };
    }

    private static Datum shifted(Optional<BigDecimal> sum, int places) {
        return sum.map(it -> Numerics.of(it.setScale(Math.max(0, it.scale())).movePointLeft(places)))
                .orElse(Numerics.NAN);
    }

    private Reader slice(Formula.Slice slice, List<Integer> inputs) {
        Splices splices = context.splices(slice.column());
        List<Integer> positions = new ArrayList<>();
        for (Source argument : slice.arguments()) {
            Datum position = sources.evaluate(argument);
            if (position == null) {
                return _ -> null;
            }
            positions.add((int) Datums.toLong(position));
        }
        return first(inputs, cell -> switch (slice.function()) {
            case "length" -> Datums.ofInteger(splices.length(cell));
            case "octet_length" -> Datums.ofInteger(splices.octetLength(cell));
            default -> splices.substring(cell, positions.getFirst(), positions.size() > 1 ? positions.getLast() : null);
        });
    }

    private static Reader first(List<Integer> inputs, Function<byte[], Datum> function) {
        int column = inputs.getFirst();
        return row -> Lists.ifPresent(row.raw(column), function);
    }

    private static byte[] present(byte @Nullable [] companion, EncryptedColumn column) {
        if (companion == null) {
            throw SqlException.corrupted(column.name());
        }
        return companion;
    }
}
