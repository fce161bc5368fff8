package dev.blindfold.server.cell;

import static java.util.Objects.requireNonNull;

import dev.blindfold.crypto.aes.Bytes;
import dev.blindfold.crypto.search.CounterTags;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.values.Canonical;
import dev.blindfold.values.Comparison;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Datums;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.Values;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The tokens from which one column's salted checks and counter tags are made. Safe for many threads. */
public final class TagTokens implements Companion {
    /** No value's keyword is empty. */
    private static final byte[] NO_VALUE = {};

    private static final byte[] VALUE = {1};

    private final EncryptedColumn column;
    private final Schemes schemes;
    private final @Nullable Boundaries boundaries;

    TagTokens(EncryptedColumn column, Schemes schemes, @Nullable Boundaries boundaries) {
        this.column = column;
        this.schemes = schemes;
        this.boundaries = boundaries;
    }

    /** For a counted facet of a value that is stored. */
    public byte[] of(Facet facet, Datum value, Values values) {
        Datum compared = column.ignoresCase() ? ColumnCells.folded(value, values) : value;
        return facet == Facet.BUCKET ? ofBucket(bucketOf(compared, values)) : ofValue(compared);
    }

    /** That of the values which equal a constant, even if the column can hold none. */
    public byte[] ofConstant(Datum constant, SqlType stored, Values values) {
        return locate(constant, stored, values) instanceof Comparison.Exact it
                ? ofValue(it.value())
                : schemes.lookup.get().token(NO_VALUE);
    }

    public byte[] ofBucket(int bucket) {
        return schemes.range.get().token(Datums.ofInteger(bucket).bytes());
    }

    /** They are numbered from 0. */
    public int buckets() {
        return requireNonNull(boundaries).buckets();
    }

    /** Whether rows may also be in the bucket {@link Boundaries#UNPLACED}. */
    public boolean mayBeUnplaced() {
        return Boundaries.needsLibrary(column.key());
    }

    /** The values of lower buckets are less than the constant, and those of higher ones greater, unless it is unplaced. */
    public int bucketOfConstant(Datum constant, SqlType stored, Values values) {
        return switch (locate(constant, stored, values)) {
            case Comparison.Exact it -> bucketOf(it.value(), values);
            case Comparison.JustAbove it -> bucketOf(it.value(), values);
            case Comparison.BelowAll _ -> 0;
        };
    }

    @Override
    public Map<Facet, byte[]> seal(Datum value, Values values) {
        return Map.of(Facet.CHECK, CounterTags.check(of(Facet.TAG, value, values)));
    }

    @Override
    public boolean agrees(Map<Facet, byte[]> stored, Datum value, Values values) {
        return CounterTags.passes(of(Facet.TAG, value, values), requireNonNull(stored.get(Facet.CHECK)));
    }

    private byte[] ofValue(Datum value) {
        return schemes.lookup
                .get()
                .token(Bytes.concat(VALUE, Canonical.encode(value, column.key().family())));
    }

    private int bucketOf(Datum value, Values values) {
        return requireNonNull(boundaries).bucketOf(value, column.key(), values);
    }

    private Comparison.Location locate(Datum constant, SqlType stored, Values values) {
        return column.ignoresCase()
                ? new Comparison.Exact(ColumnCells.folded(constant, values))
                : Comparison.locate(constant, stored, column.key().family(), values);
    }
}
