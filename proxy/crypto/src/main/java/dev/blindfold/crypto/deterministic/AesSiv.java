package dev.blindfold.crypto.deterministic;

import static dev.blindfold.crypto.aes.Aes.BLOCK;

import dev.blindfold.crypto.DecryptionException;
import dev.blindfold.crypto.Secret;
import dev.blindfold.crypto.aes.Bytes;
import dev.blindfold.crypto.aes.Cmac;
import dev.blindfold.crypto.aes.Mode;
import dev.blindfold.crypto.aes.Pool;
import java.security.MessageDigest;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * AES-SIV (RFC 5297) with one string of associated data. A ciphertext is the 16-byte synthetic vector and the encrypted
 * bytes. The key is two AES keys: 32, 48 or 64 bytes.
 */
public final class AesSiv implements DeterministicAead {
    private final Pool<Cmac> macs;
    private final Mode counter;
    private final byte[] doubledStart;

    /** A key's cells nearly all have the same associated data. Immutable, so threads may race to replace it. */
    private @Nullable Prefix latest;

    /** What S2V has made of the associated data. */
    private static final class Prefix {
        final byte[] associatedData;
        final byte[] mask;

        Prefix(byte[] associatedData, byte[] mask) {
            this.associatedData = associatedData;
            this.mask = mask;
        }
    }

    public AesSiv(Secret key) {
        byte[] bytes = key.reveal();
        Secret macKey = Secret.of(Arrays.copyOf(bytes, bytes.length / 2));
        counter = Mode.ctr(Secret.of(Arrays.copyOfRange(bytes, bytes.length / 2, bytes.length)));
        macs = new Pool<>(() -> new Cmac(macKey));
        doubledStart = new Cmac(macKey).of(new byte[BLOCK]);
        Cmac.twice(doubledStart);
    }

    @Override
    public byte[] encrypt(byte[] plaintext, byte[] associatedData) {
        byte[] vector = synthesize(plaintext, associatedData);
        byte[] out = Arrays.copyOf(vector, Math.addExact(BLOCK, plaintext.length));
        counter.encrypt(firstCounter(vector), plaintext, out, BLOCK);
        return out;
    }

    @Override
    public byte[] decrypt(byte[] ciphertext, byte[] associatedData) {
        if (ciphertext.length < BLOCK) {
            throw new DecryptionException();
        }
        byte[] vector = Arrays.copyOf(ciphertext, BLOCK);
        byte[] plaintext = counter.decrypt(firstCounter(vector), ciphertext, BLOCK, ciphertext.length - BLOCK);
        if (!MessageDigest.isEqual(vector, synthesize(plaintext, associatedData))) {
            throw new DecryptionException();
        }
        return plaintext;
    }

    /** The RFC's S2V. */
    private byte[] synthesize(byte[] plaintext, byte[] associatedData) {
        Cmac mac = macs.take();
        byte[] mask = maskOf(associatedData, mac);
        byte[] last = Arrays.copyOf(plaintext, Math.max(plaintext.length, BLOCK));
        if (plaintext.length < BLOCK) {
            mask = mask.clone();
            Cmac.twice(mask);
            last[plaintext.length] = (byte) 0x80;
        }
        Bytes.xor(last, last.length - BLOCK, mask, 0, last, last.length - BLOCK, BLOCK);
        byte[] vector = mac.of(last);
        macs.give(mac);
        return vector;
    }

    private byte[] maskOf(byte[] associatedData, Cmac mac) {
        Prefix known = latest;
        if (known != null && Arrays.equals(known.associatedData, associatedData)) {
            return known.mask;
        }
        byte[] mask = mac.of(associatedData);
        Bytes.xor(mask, 0, doubledStart, 0, mask, 0, BLOCK);
        latest = new Prefix(associatedData.clone(), mask);
        return mask;
    }

    private static byte[] firstCounter(byte[] vector) {
        byte[] first = vector.clone();
        first[8] &= 0x7f;
        first[12] &= 0x7f;
        return first;
    }
}
