package dev.blindfold.sql.catalog;

import java.util.Locale;

/** One of the ciphertexts that stand for a value: its cell, or the content of a hidden companion column. */
public enum Facet {
    /** What the user's own column holds. */
    CELL(0),
    /** The value as written, where a comparable cell cannot tell 7.5 from 7.50 or 0 from -0. Randomized. */
    WRITTEN(0),
    /** Keyword tokens. */
    WORDS(16),
    /** Trigram tokens. They are short because every match is rechecked. */
    GRAMS(8),
    /** A deterministic token of {@code lower(value)}. */
    LOWER(0),
    /** A deterministic token of {@code upper(value)}. */
    UPPER(0),
    /** Paillier. */
    SUM(0),
    /** Masked RSA. */
    PRODUCT(0),
    /** Paillier, of the mask and the counts that make a product exact. */
    TALLY(0);

    /** Starts the name of every companion column. */
    public static final String HIDDEN_PREFIX = "bf$";

    private final int tokenWidth;

    Facet(int tokenWidth) {
        this.tokenWidth = tokenWidth;
    }

    /** Token sets are stored as {@code bytea[]}, and travel joined end to end. Every other facet is one bytea. */
    public boolean isTokenSet() {
        return tokenWidth > 0;
    }

    /** Whether it is made afresh for each row of a column whose cells are randomized. */
    public boolean isRandomized() {
        return !isTokenSet() && this != LOWER && this != UPPER;
    }

    public int tokenWidth() {
        return tokenWidth;
    }

    /** The name of this companion for an owner: a column's id in a table, {@code v} and its position in a view. */
    public String columnName(String owner) {
        return HIDDEN_PREFIX + owner + "$" + name().toLowerCase(Locale.ROOT);
    }
}
