package dev.blindfold.server.cell;

import dev.blindfold.crypto.splice.DlEcb;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.values.Datum;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.Values;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Encrypts and decrypts for one column. Safe for many threads. Anything that fails authentication gives XX001, naming
 * the column.
 */
public interface Cells {
    /** The column's {@link dev.blindfold.sql.catalog.EncryptedColumn#facets}, worked out once. */
    Set<Facet> facets();

    /**
     * Encrypts a value, of any type that the key's family holds, into the facets asked for. Token sets come joined
     * end to end. Those of one scheme come together. Counter tags are left out, since only the ledger can issue them.
     */
    Map<Facet, byte[]> seal(Datum value, Set<Facet> facets, Values values);

    /**
     * The facet BIND, which {@link #seal} leaves out.
     *
     * @param opened the facet that a read opens, or null for a NULL
     * @param identity the values of the columns that identify the row
     */
    byte[] bind(byte @Nullable [] opened, List<@Nullable Datum> identity);

    /** The same, from all that was sealed of a value. */
    default byte[] bindSealed(Map<Facet, byte[]> sealed, List<@Nullable Datum> identity) {
        return bind(sealed.getOrDefault(Facet.WRITTEN, sealed.get(Facet.CELL)), identity);
    }

    /** Decrypts a {@link Facet#CELL} or a {@link Facet#WRITTEN} as a value that was stored with this type. */
    Datum open(byte[] ciphertext, SqlType stored);

    /**
     * Bytes that compare with every cell as the constant compares with its value, even if no cell could hold the
     * constant. Under a randomized key it is the token of {@code lookup}. {@code Comparison.isExact} holds for the column's and the constant's types.
     */
    byte[] probe(Datum constant, SqlType stored, Values values);

    /** What to look for in a companion: the tokens of some words, of a pattern or of a folded text, or a text's rank. */
    byte[] sought(Facet facet, Datum constant, Values values);

    TagTokens tagTokens();

    PathTokens pathTokens();

    /** Pairs of tokens, of each of which a value with all these words has at least one. */
    byte[] spellings(Datum words);

    /** What the database needs to work on a companion: an aggregate's public modulus, or the mark of this proxy's ranks. */
    byte[] parameter(Facet facet, Values values);

    /** Whether a row's companions all stand for the value of its cell. */
    boolean agree(byte[] cell, Map<Facet, byte[]> companions, Values values);

    /**
     * Decrypts an aggregate of {@link Facet#SUM}, at the column's scale; empty if a NaN was summed. A weighted
     * aggregate means something only if the unweighted one has no NaN.
     */
    Optional<BigDecimal> openSum(byte[] total);

    /**
     * Authenticates and decrypts a total, at the column's scale; empty if a NaN was summed.
     *
     * @param sums of the facets that {@code Limbs.summed} lists
     * @param nonces end to end, each followed by its weight in four bytes if the total is weighted
     */
    Optional<BigDecimal> openTotal(List<BigInteger> sums, byte[] nonces, boolean weighted);

    /** Decrypts the aggregates of PRODUCT and TALLY as a numeric, or gives 22003 if it cannot be exact. */
    Datum openProduct(byte[] product, byte[] tally);

    /** For {@code Splices}, which seals and opens the cells of a splice column in place of the methods above. */
    DlEcb.Keys spliceKeys();
}
