package dev.blindfold.server.cell;

import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Datum;
import dev.blindfold.values.error.SqlException;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Holds a bound column's cells against the rows that the database has them in. Safe for many threads. */
public final class Binding {
    private final EncryptedColumn column;
    private final Cells cells;
    private final List<Function<byte[], Datum>> readers;

    /** @param identity the columns that identify its rows */
    public Binding(EncryptedColumn column, List<Relation.Column> identity, Function<EncryptedColumn, Cells> keys) {
        this.column = column;
        cells = keys.apply(column);
        readers = Lists.map(identity, part -> {
            Cells own = Lists.ifPresent(part.encrypted(), keys);
            return bytes -> own == null ? new Datum(part.type(), bytes) : own.open(bytes, part.type());
        });
    }

    /** How many columns identify a row. */
    public int width() {
        return readers.size();
    }

    /** The values of those columns, from what the database has in them, in binary. */
    public List<@Nullable Datum> identity(List<byte @Nullable []> fields) {
        List<@Nullable Datum> values = new ArrayList<>();
        for (int i = 0; i < readers.size(); i++) {
            values.add(Lists.ifPresent(fields.get(i), readers.get(i)));
        }
        return values;
    }

    /**
     * Returns the row's identity, or gives XX001 unless the cell was written for that row.
     *
     * @param opened the facet that a read opens
     * @param proof the MAC, and then the identifying columns
     */
    public List<@Nullable Datum> verify(byte @Nullable [] opened, List<byte @Nullable []> proof) {
        List<@Nullable Datum> identity = identity(proof.subList(1, proof.size()));
        if (!MessageDigest.isEqual(cells.bind(opened, identity), proof.getFirst())) {
            throw SqlException.corrupted(column.name());
        }
        return identity;
    }
}
