package dev.blindfold.server.cell;

import dev.blindfold.crypto.sign.SignatureScheme;
import dev.blindfold.sql.catalog.Label;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The options of a label that decide a cell's bytes. They are fixed when a key is made, because its cells move freely
 * between its columns. So a column whose options change needs a new key.
 *
 * @param pad the multiple of bytes that values are padded to; 0 leaves it to their family
 */
public record CellOptions(
        int aesBits,
        Label.Cipher cipher,
        int lanes,
        int pad,
        @Nullable SignatureScheme signature) {
    /** Of moduli, when the label gives none. The smallest curve is stronger. */
    static final int DEFAULT_STRENGTH = 112;

    private static final int DEFAULT_AES_BITS = 256;
    private static final int LEAST_AES_BITS = 128;

    public static CellOptions of(Label label) {
        Integer strength = label.strength();
        return new CellOptions(
                strength == null ? DEFAULT_AES_BITS : Math.max(strength, LEAST_AES_BITS),
                label.cipher(),
                label.cipher() == Label.Cipher.CPCBC ? label.lanes() : 1,
                Objects.requireNonNullElse(label.pad(), 0),
                switch (label.signature()) {
                    case NONE -> null;
                    case ECDSA -> SignatureScheme.ecdsa(strengthOf(label));
                    case RSA -> SignatureScheme.rsa(strengthOf(label));
                });
    }

    static int strengthOf(Label label) {
        return Objects.requireNonNullElse(label.strength(), DEFAULT_STRENGTH);
    }

    /** Whether a column with this label can join a key of these options. One that names no strength takes the key's. */
    public boolean serves(Label label) {
        CellOptions asked = of(label);
        return cipher == asked.cipher
                && lanes == asked.lanes
                && pad >= asked.pad
                && ((signature == null || asked.signature == null)
                        ? signature == asked.signature
                        : signature.covers(asked.signature))
                && (label.strength() == null || aesBits >= asked.aesBits);
    }

    int aesBytes() {
        return aesBits / Byte.SIZE;
    }
}
