package dev.blindfold.server.cell;

import dev.blindfold.crypto.splice.DlEcb;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.values.Datum;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.Values;
import java.math.BigDecimal;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Encrypts and decrypts for one column. Safe for many threads. Anything that fails authentication gives XX001, naming
 * the column.
 */
public interface Cells {
    /**
     * Encrypts a value, of any type that the key's family holds, into the facets asked for. Token sets come joined
     * end to end. {@link Facet#PRODUCT} and {@link Facet#TALLY} share a mask, so they are asked for together.
     */
    Map<Facet, byte[]> seal(Datum value, Set<Facet> facets, Values values);

    /** Decrypts a {@link Facet#CELL} or a {@link Facet#WRITTEN} as a value that was stored with this type. */
    Datum open(byte[] ciphertext, SqlType stored);

    /**
     * Bytes that compare with every cell as the constant compares with its value, even if no cell could hold the
     * constant. The key is comparable, and {@code Comparison.isExact} holds for the column's and the constant's types.
     */
    byte[] probe(Datum constant, SqlType stored, Values values);

    /** What {@link Facet#LOWER} or {@link Facet#UPPER} holds when the folded value is exactly this text. */
    byte[] folded(Facet facet, Datum text);

    /**
     * Tokens that {@link Facet#GRAMS} has for every value that matches a pattern, whose escape is the backslash. This
     * holds for LIKE and ILIKE, over the value and over its {@code lower} and {@code upper}. There may be none.
     */
    byte[] requiredGrams(Datum pattern);

    /** Tokens that {@link Facet#WORDS} has for every value with all these words. */
    byte[] requiredWords(Datum words);

    /** Pairs of tokens, of each of which such a value also has at least one. */
    byte[] spellings(Datum words);

    /** The public modulus that the database's aggregate needs, for SUM, PRODUCT or TALLY. */
    byte[] modulus(Facet facet);

    /**
     * Decrypts an aggregate of {@link Facet#SUM}, at the column's scale; empty if a NaN was summed. A weighted
     * aggregate means something only if the unweighted one has no NaN.
     */
    Optional<BigDecimal> openSum(byte[] total);

    /** Decrypts the aggregates of PRODUCT and TALLY as a numeric, or gives 22003 if it cannot be exact. */
    Datum openProduct(byte[] product, byte[] tally);

    /** For {@code Splices}, which seals and opens the cells of a splice column in place of the methods above. */
    DlEcb.Keys spliceKeys();
}
