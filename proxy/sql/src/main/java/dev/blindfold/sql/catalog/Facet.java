package dev.blindfold.sql.catalog;

import static java.util.Objects.requireNonNull;

import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One of the ciphertexts that stand for a value: its cell, or the content of a hidden companion column. */
public enum Facet {
    /** What the user's own column holds. */
    CELL(null),
    /** The value as written, where a comparable cell cannot tell 7.5 from 7.50 or 0 from -0. Randomized. */
    WRITTEN(null),
    /** Keyword tokens. */
    WORDS(Capability.SEARCH, 16),
    /** Trigram tokens. They are short because every match is rechecked. */
    GRAMS(Capability.LIKE, 8),
    /** A deterministic token of {@code lower(value)}. */
    LOWER(Capability.NOCASE),
    /** A deterministic token of {@code upper(value)}. */
    UPPER(Capability.NOCASE),
    /** Paillier. */
    SUM(Capability.SUM),
    /** Masked RSA. */
    PRODUCT(Capability.PRODUCT),
    /** Paillier, of the mask and the counts that make a product exact. */
    TALLY(Capability.PRODUCT),
    /** What the pads of the following four are made from. */
    NONCE(Capability.TOTAL),
    /** A linear MAC of the limbs, under a pad. */
    MAC(Capability.TOTAL),
    /** The lowest of the number's {@link Limbs}, under a pad. */
    LOW(Capability.TOTAL),
    /** The second limb, if the type needs one. */
    HIGH(Capability.TOTAL),
    /** All further limbs. */
    REST(Capability.TOTAL),
    /** A MAC of the cell, or of its being NULL, together with what identifies its row. Never NULL. */
    BIND(Capability.BOUND),
    /** Where the text comes in its collation, roughly. Only if the cells themselves cannot be ordered. */
    RANK(Capability.ORDER),
    /** A random salt, and a hash of it with the value's token. */
    CHECK(Capability.LOOKUP),
    /** The next counter tag of the value. */
    TAG(Capability.LOOKUP),
    /** The next counter tag of the value's bucket. */
    BUCKET(Capability.RANGE),
    /** Tokens of a document's keys and scalars. Every match is rechecked. */
    PATHS(Capability.JSON, 8);

    /** Starts the name of every companion column. */
    public static final String HIDDEN_PREFIX = "bf$";

    /**
     * The option of a table with several wide companions. By default TOAST stops at 2,032 bytes, with most of them still in
     * the row. The odd number marks it as the proxy's, and hides it from clients.
     */
    public static final String NARROW_ROWS = "toast_tuple_target=1277";

    private final @Nullable Capability word;
    private final int tokenWidth;

    Facet(@Nullable Capability word) {
        this(word, 0);
    }

    Facet(@Nullable Capability word, int tokenWidth) {
        this.word = word;
        this.tokenWidth = tokenWidth;
    }

    boolean isStoredFor(Label label, KeyRef key, SqlType type) {
        return switch (this) {
            case CELL -> true;
            case WRITTEN -> key.isCaseless(type) || (key.format().isComparable() && Family.hasManySpellings(type));
            case RANK -> label.has(Capability.ORDER) && !key.format().isOrdered();
            case HIGH, REST -> label.has(Capability.TOTAL) && Limbs.summed(type).contains(this);
            case CHECK -> label.has(Capability.LOOKUP) && !key.format().isComparable();
            // No index helps to find one of two values.
            case TAG -> CHECK.isStoredFor(label, key, type) && label.index().tags() && key.family() != Family.BOOLEAN;
            case BUCKET ->
                label.has(Capability.RANGE)
                        && !label.has(Capability.ORDER)
                        && !key.format().isOrdered();
            default -> label.has(requireNonNull(word));
        };
    }

    /** The method of the index that the proxy keeps on it, if any. */
    public Optional<String> index() {
        return isTokenSet()
                ? Optional.of("gin")
                : this == RANK || isCounted() ? Optional.of("btree") : Optional.empty();
    }

    /** Whether it is a counter tag, which has to be claimed from the ledger. */
    public boolean isCounted() {
        return this == TAG || this == BUCKET;
    }

    /** The built-in type of its column, or of the elements of a token set. Every facet travels as one bytea. */
    public String typeName() {
        return switch (this) {
            case MAC, LOW, HIGH -> "int8";
            case REST -> "numeric";
            default -> "bytea";
        };
    }

    /** The domain of tags refuses one that the ledger lacks. */
    public String columnType() {
        return isCounted() ? "blindfold.issued_tag" : typeName() + (isTokenSet() ? "[]" : "");
    }

    /** A number travels as its decimal digits. */
    public boolean isNumber() {
        return this == MAC || this == LOW || this == HIGH || this == REST;
    }

    /** Token sets are stored as {@code bytea[]}, and travel joined end to end. */
    public boolean isTokenSet() {
        return tokenWidth > 0;
    }

    /** Whether it is made afresh for each row of a column whose cells are randomized. */
    public boolean isRandomized() {
        return !isTokenSet() && this != LOWER && this != UPPER && this != RANK;
    }

    /** Whether it is a number of a public-key scheme, of hundreds of bytes. */
    public boolean isWide() {
        return this == SUM || this == PRODUCT || this == TALLY;
    }

    public int tokenWidth() {
        return tokenWidth;
    }

    /** The name of this companion for an owner: a column's id in a table, {@code v} and its position in a view. */
    public String columnName(String owner) {
        return HIDDEN_PREFIX + owner + "$" + name().toLowerCase(Locale.ROOT);
    }
}
