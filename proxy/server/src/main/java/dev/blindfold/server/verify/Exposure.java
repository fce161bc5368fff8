package dev.blindfold.server.verify;

import dev.blindfold.sql.catalog.Capability;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.LabelParser;
import dev.blindfold.values.SqlType;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the database can learn of one column, from its label, its key and its rows.
 *
 * @param sharers the other columns under its key
 * @param keyed whether a unique or foreign key is known to have it
 * @param counts null if the column hides which values are equal, or they were not counted
 */
public record Exposure(
        EncryptedColumn column,
        List<String> sharers,
        boolean keyed,
        @Nullable Counts counts) {
    /** What anybody who can read the table can count, with no key. NULLs are left out. */
    record Counts(long rows, long distinct, long commonest) {}

    /** Ages, postcodes of a region and most codes lie below this; identifiers lie above. */
    private static final int FEW_VALUES = 1000;

    /** Frequencies say little until values repeat. */
    private static final int REPEATS = 3;

    /** The first stored facet that is the same for equal values. */
    static Optional<Facet> repeatingFacet(EncryptedColumn column) {
        return column.key().format().isComparable()
                ? Optional.of(Facet.CELL)
                : Stream.of(Facet.LOWER, Facet.WORDS, Facet.GRAMS, Facet.PATHS)
                        .filter(column.facets()::contains)
                        .findFirst();
    }

    public List<String> lines() {
        List<String> lines = new ArrayList<>();
        lines.add(column.name() + ": " + LabelParser.print(column.label()));
        lines.add("  reveals: " + String.join("; ", revealed()));
        if (!sharers.isEmpty()) {
            lines.add("  shares its key with: " + String.join(", ", sharers));
        }
        frequencies().ifPresent(text -> lines.add("  values: " + text));
        warnings().forEach(warning -> lines.add("  WARNING: " + warning));
        return lines;
    }

    /** The counts in words, if there are any. */
    public Optional<String> frequencies() {
        return Optional.ofNullable(counts)
                .filter(counted -> counted.rows() > 0)
                .map(counted -> String.format(
                        Locale.ROOT,
                        "%d, of which %d distinct; the commonest is %.1f%% of them",
                        counted.rows(),
                        counted.distinct(),
                        100.0 * counted.commonest() / counted.rows()));
    }

    public List<String> warnings() {
        List<String> warnings = new ArrayList<>();
        if (counts != null && hasFewValues(counts)) {
            warnings.add("few distinct values, which can be guessed from their frequencies"
                    + (column.key().format().isOrdered() || column.facets().contains(Facet.RANK) ? " and order" : "")
                    + ". Prefer the label '" + QuieterLabel.of(column, 0) + "'" + proviso() + ".");
        }
        if (column.key().format().isOrdered() && !column.label().has(Capability.ORDER)) {
            warnings.add("its label does not ask for order, but its key reveals it. Give it a key of its own.");
        }
        return warnings;
    }

    /** Ends the advice of a label that would be refused as the schema stands. */
    String proviso() {
        return keyed ? ", but the column's unique or foreign key needs 'equality'" : "";
    }

    private boolean hasFewValues(Counts counted) {
        return column.type().is(SqlType.BOOLEAN)
                || (counted.rows() > 0
                        && counted.distinct() < FEW_VALUES
                        && counted.rows() >= REPEATS * counted.distinct());
    }

    public List<String> revealed() {
        List<String> revealed = new ArrayList<>(List.of("NULLs"));
        revealed.add(
                switch (column.key().format()) {
                    case RANDOMIZED -> "rough length";
                    case DETERMINISTIC -> "rough length; equal values";
                    case ORDERED -> "length; equal values; order; the first bit in which two values differ";
                    case ORDERED_BOLDYREVA -> "length; equal values; order; about half the bits of each value";
                    case SPLICED -> "length; the place and size of each edit and read";
                });
        for (Facet facet : column.facets()) {
            switch (facet) {
                case LOWER -> revealed.add("values equal but for case");
                case WORDS -> revealed.add("shared words");
                case GRAMS -> revealed.add("shared trigrams");
                case RANK -> revealed.add("order; the first bit in which the starts of two sort keys differ");
                case PATHS -> revealed.add("shared keys and scalars");
                case CELL,
                        WRITTEN,
                        CHECK,
                        TAG,
                        BUCKET,
                        UPPER,
                        BIND,
                        NONCE,
                        MAC,
                        LOW,
                        HIGH,
                        REST,
                        SUM,
                        PRODUCT,
                        TALLY -> {}
            }
        }
        return revealed;
    }
}
