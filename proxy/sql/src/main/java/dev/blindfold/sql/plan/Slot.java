package dev.blindfold.sql.plan;

import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.values.SqlType;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What goes into one parameter of a rewritten statement. Only {@link Plain} carries a client's value as it came. */
public sealed interface Slot {
    /** A parameter that has nothing to do with encrypted columns. */
    record Plain(int parameter) implements Slot {}

    /** One facet of an encrypted constant. */
    record Sealed(Sealing sealing, Facet facet) implements Slot {}

    /** All the copies of a randomized facet, of which each row draws the next. */
    record Pool(Sealing sealing, Facet facet) implements Slot {}

    /** The name of a check that the constant fails, or NULL. The database raises the error, if it writes a row. */
    record Verdict(Sealing sealing) implements Slot {}

    /**
     * A constant to encrypt. Its facets are made together.
     *
     * @param write a number of its own for each value that is stored, so that two never share a ciphertext; else 0
     * @param hasVerdict whether a failed check is left to a {@link Verdict}
     * @param identity for a bound column, the values that identify the row
     */
    record Sealing(
            EncryptedColumn column,
            Source value,
            Set<Facet> facets,
            int write,
            Copies copies,
            boolean hasVerdict,
            List<Source> identity) {}

    /** A constant, or an array of them, to compare with cells that were stored with this type. */
    record Probe(EncryptedColumn column, SqlType stored, Source value, boolean array) implements Slot {}

    /** What to look for in a companion: keywords, a pattern's trigrams, a folded text or a rank. */
    record Search(EncryptedColumn column, Facet facet, Source value) implements Slot {}

    /** A pair of tokens for each keyword that has two spellings. A {@link Search} leaves those words out. */
    record Spellings(EncryptedColumn column, Source value) implements Slot {}

    /** The tokens from which the database derives a facet's counter tags. */
    record Tokens(Facet facet, Selection selection, Selection.@Nullable Window window) implements Slot {}

    /** Whether a window has all the buckets of its selection. */
    record Covers(Selection selection, Selection.Window window) implements Slot {}

    /** A document can pass the test only if it has all the tokens of one such slot, or any of the other's. */
    record Paths(PathQuery query, boolean any) implements Slot {}

    /** What the database needs to work on a companion: a public modulus, or the mark of this proxy's ranks. */
    record OfScheme(EncryptedColumn column, Facet facet) implements Slot {}

    /** The outcome of a test on parameters alone, sent in place of the parameters. */
    record Outcome(Source test) implements Slot {}

    /** Several ciphertexts in one array, where a statement has more than the protocol has parameters. */
    record Packed(List<Slot> slots) implements Slot {}

    /** An SQL or JSON array over staged rows: of one facet of a column, or with no facet, of its plain values. */
    record Staged(int rows, int column, @Nullable Facet facet, SqlType type) implements Slot {}
}
