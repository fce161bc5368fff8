package dev.blindfold.sql.catalog;

import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a user asked for with SECURITY LABEL.
 *
 * @param key the name of a shared key
 * @param strength the security level in bits, or null for each scheme's default
 * @param pad the multiple of bytes that values are padded to, or null for the type's default
 * @param row with {@code bound}, the columns that identify a row; in the catalog, those of the primary key too
 */
public record Label(
        Set<Capability> capabilities,
        @Nullable String key,
        Order order,
        @Nullable Integer strength,
        Cipher cipher,
        int lanes,
        Signature signature,
        @Nullable Integer pad,
        List<String> row,
        IndexOptions index) {
    /** How {@code order} is preserved. */
    public enum Order {
        BITS,
        BOLDYREVA,
        /** Of the start of a text alone, in a companion. */
        PREFIX
    }

    public enum Cipher {
        GCM,
        CTR,
        CBC,
        CPCBC
    }

    public enum Signature {
        NONE,
        ECDSA,
        RSA
    }

    /** A label of these words, with no options. */
    public static Label of(Capability... words) {
        return new Label(
                Set.copyOf(EnumSet.of(Capability.STORE, words)),
                null,
                Order.BITS,
                null,
                Cipher.GCM,
                1,
                Signature.NONE,
                null,
                List.of(),
                IndexOptions.NONE);
    }

    public boolean has(Capability capability) {
        return capabilities.contains(capability);
    }

    public Label withWords(Set<Capability> words) {
        return new Label(
                Set.copyOf(words),
                key,
                order,
                strength,
                cipher,
                lanes,
                signature,
                pad,
                words.contains(Capability.BOUND) ? row : List.of(),
                index.keptFor(words));
    }

    public Label withKey(@Nullable String name) {
        return new Label(capabilities, name, order, strength, cipher, lanes, signature, pad, row, index);
    }

    public Label withPad(@Nullable Integer bytes) {
        return new Label(capabilities, key, order, strength, cipher, lanes, signature, bytes, row, index);
    }

    public Label withRow(List<String> columns) {
        return new Label(capabilities, key, order, strength, cipher, lanes, signature, pad, columns, index);
    }

    /** Without the options that ask for another column's key, or for an ordered one. */
    public Label withOwnKey() {
        return new Label(capabilities, null, Order.BITS, strength, cipher, lanes, signature, pad, row, index);
    }

    /** For a column of another table, whose rows are not these. */
    public Label unbound() {
        Set<Capability> words = EnumSet.copyOf(capabilities);
        words.remove(Capability.BOUND);
        return withWords(words);
    }

    /** Whether a column that was given the other label may have this one. */
    public boolean fulfils(Label asked) {
        return row.containsAll(asked.row) && withRow(asked.row).equals(asked);
    }
}
