package dev.blindfold.server.execute;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.server.cell.Binding;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.plan.BoundRow;
import dev.blindfold.sql.plan.Source;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Canonical;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Family;
import dev.blindfold.values.PgArrays;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.Values;
import dev.blindfold.values.error.SqlException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** Checks the proofs that come with a bound column's cells; see {@link BoundRow}. Safe for many threads. */
final class RowProofs {
    /** No setting changes how their values print. */
    private static final Set<Family> ONE_TEXT = EnumSet.of(Family.INTEGER, Family.TEXT, Family.UUID);

    private final EncryptedColumn column;
    private final List<BoundRow.Part> parts;
    private final Binding binding;
    private final Values values;
    private final IntPredicate isBinary;

    /** For each part, the sets of canonical values that it has to be in. */
    private final List<List<Set<ByteBuffer>>> allowed;

    /** @param isBinary says in which format the database returns a column */
    RowProofs(Context context, Sources sources, EncryptedColumn column, BoundRow row, IntPredicate isBinary) {
        this.column = column;
        this.parts = row.parts();
        this.isBinary = isBinary;
        values = context.values();
        binding = new Binding(column, Lists.map(parts, BoundRow.Part::column), context.catalog()::cells);
        allowed = Lists.map(
                parts,
                part -> part.expected().stream()
                        .flatMap(it -> allowed(it, part.column().type(), sources).stream())
                        .toList());
    }

    /** Gives XX001 unless the cell, or the NULL, is that of a row which the statement has asked for. */
    void check(Row row, byte @Nullable [] opened, byte @Nullable [] record) {
        List<byte @Nullable []> proof = fields(record);
        // An outer join or a subquery has found no row.
        if (opened == null && proof.stream().allMatch(Objects::isNull)) {
            return;
        }
        List<@Nullable Datum> identity = binding.verify(opened, proof);
        for (int i = 0; i < parts.size(); i++) {
            Datum value = identity.get(i);
            for (Set<ByteBuffer> set : allowed.get(i)) {
                require(value != null && set.contains(canonical(value)));
            }
            for (int output : parts.get(i).shown()) {
                if (isBinary.test(output)) {
                    require(Arrays.equals(row.raw(output), proof.get(i + 1)));
                } else if (value == null || ONE_TEXT.contains(Family.of(value.type()))) {
                    require(Arrays.equals(row.raw(output), Lists.ifPresent(value, values::print)));
                }
            }
        }
    }

    /** Empty if a constant is of a type that compares in a way of its own. */
    private static Optional<Set<ByteBuffer>> allowed(BoundRow.Expected expected, SqlType type, Sources sources) {
        Set<ByteBuffer> allowed = new HashSet<>();
        for (Source source : expected.values()) {
            Datum given = sources.evaluate(source);
            if (given == null) {
                continue;
            }
            SqlType own =
                    expected.arrays() ? BuiltinTypes.elementOf(given.type()).orElse(null) : given.type();
            if (own == null || Family.of(own) != Family.of(type) || (own.is(SqlType.CHAR) && !type.is(SqlType.CHAR))) {
                return Optional.empty();
            }
            for (Datum value : expected.arrays() ? PgArrays.elements(given) : List.of(given)) {
                if (value != null) {
                    // A char takes a varchar for a char, whose trailing spaces do not count.
                    allowed.add(canonical(type.is(SqlType.CHAR) ? new Datum(SqlType.CHAR, value.bytes()) : value));
                }
            }
        }
        return Optional.of(allowed);
    }

    private static ByteBuffer canonical(Datum value) {
        return ByteBuffer.wrap(Canonical.encode(value, Family.of(value.type())));
    }

    /** A record is a count, and then each field's type, length and bytes. It comes from the database, so none is trusted. */
    private List<byte @Nullable []> fields(byte @Nullable [] record) {
        if (record == null) {
            return Collections.<byte @Nullable []>nCopies(1 + parts.size(), null);
        }
        ByteBuffer in = ByteBuffer.wrap(record).position(Math.min(record.length, Integer.BYTES));
        List<byte @Nullable []> fields = new ArrayList<>();
        while (fields.size() <= parts.size()) {
            require(in.remaining() >= 2 * Integer.BYTES);
            int length = in.position(in.position() + Integer.BYTES).getInt();
            require(length <= in.remaining());
            byte[] field = length < 0 ? null : new byte[length];
            if (field != null) {
                in.get(field);
            }
            fields.add(field);
        }
        return fields;
    }

    private void require(boolean holds) {
        if (!holds) {
            throw SqlException.corrupted(column.name());
        }
    }
}
