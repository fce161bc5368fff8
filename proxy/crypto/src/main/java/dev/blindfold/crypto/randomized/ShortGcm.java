package dev.blindfold.crypto.randomized;

import static dev.blindfold.crypto.aes.Aes.BLOCK;

import dev.blindfold.crypto.DecryptionException;
import dev.blindfold.crypto.Secret;
import dev.blindfold.crypto.aes.Aes;
import dev.blindfold.crypto.aes.Bytes;
import dev.blindfold.crypto.aes.Pool;
import java.util.Arrays;

/**
 * Plain AES-GCM decryption (NIST SP 800-38D) of short messages with the same associated data. For these, starting the
 * JDK's costs more than the work itself. Safe for many threads.
 *
 * <p>GHASH is the sum of each block times a power of the hash key, so the terms can be looked up. The tables are indexed
 * only by the ciphertext and its length: no branch or address depends on a secret.
 */
final class ShortGcm {
    static final int LONGEST = 2 * BLOCK;

    private static final int NONCE = 12;
    private static final int TAG = SlicedGcm.TAG;
    private static final int NIBBLE = 4;
    private static final int VALUES = 1 << NIBBLE;

    /** An element of GCM's field. The first bit is the coefficient of 1. */
    private record Element(long high, long low) {
        static final Element ZERO = new Element(0, 0);

        static Element at(byte[] bytes, int at) {
            return new Element(Bytes.getLong(bytes, at), Bytes.getLong(bytes, at + Long.BYTES));
        }

        Element plus(Element other) {
            return new Element(high ^ other.high, low ^ other.low);
        }

        Element timesX() {
            return new Element((high >>> 1) ^ ((0xe1L << 56) & -(low & 1)), (low >>> 1) | (high << 63));
        }

        Element times(Element other) {
            Element sum = ZERO;
            Element term = this;
            for (int bit = 0; bit < 2 * Long.SIZE; bit++) {
                long mask = ((bit < Long.SIZE ? other.high : other.low) << (bit % Long.SIZE)) >> 63;
                sum = sum.plus(new Element(term.high & mask, term.low & mask));
                term = term.timesX();
            }
            return sum;
        }

        @Override
        public String toString() {
            return "Element";
        }
    }

    private final Pool<Aes> ciphers;
    private final byte[] associatedData;

    /** For each nibble of the longest message and each of its values, the two halves of its term. */
    private final long[] terms = new long[2 * LONGEST * VALUES * 2];

    /** For each length, the hash of that many zeros, which has the terms of the associated data and the lengths. */
    private final Element[] ofZeros = new Element[LONGEST + 1];

    ShortGcm(Secret key, byte[] associatedData) {
        this.ciphers = new Pool<>(() -> Aes.encrypting(key));
        this.associatedData = associatedData.clone();
        byte[] block = new byte[BLOCK];
        Aes.encrypting(key).apply(new byte[BLOCK], 0, BLOCK, block, 0);
        Element hashKey = Element.at(block, 0);

        Element power = hashKey;
        for (int at = LONGEST - BLOCK; at >= 0; at -= BLOCK) {
            power = power.times(hashKey);
            enterBlock(at, power);
        }

        Element hash = Element.ZERO;
        for (int at = 0; at < associatedData.length; at += BLOCK) {
            hash = hash.plus(Element.at(Arrays.copyOfRange(associatedData, at, at + BLOCK), 0))
                    .times(hashKey);
        }
        for (int length = 0; length <= LONGEST; length++) {
            hash = length % BLOCK == 1 ? hash.times(hashKey) : hash;
            Element lengths = new Element((long) Byte.SIZE * associatedData.length, (long) Byte.SIZE * length);
            ofZeros[length] = hash.plus(lengths).times(hashKey);
        }
    }

    boolean isFor(byte[] data) {
        return Arrays.equals(associatedData, data);
    }

    /** From the offset on, the input is a 12-byte nonce, at most {@link #LONGEST} encrypted bytes and the tag. */
    byte[] decrypt(byte[] in, int nonceAt) {
        int at = nonceAt + NONCE;
        int length = in.length - at - TAG;
        int padded = Math.ceilDiv(length, BLOCK) * BLOCK;
        byte[] stream = keyStream(in, nonceAt, BLOCK + padded);

        long high = ofZeros[length].high() ^ Bytes.getLong(stream, 0);
        long low = ofZeros[length].low() ^ Bytes.getLong(stream, Long.BYTES);
        for (int i = 0; i < length; i++) {
            int nibble = 2 * (LONGEST - padded + i);
            int first = entry(nibble, (in[at + i] >> NIBBLE) & (VALUES - 1));
            int second = entry(nibble + 1, in[at + i] & (VALUES - 1));
            high ^= terms[first] ^ terms[second];
            low ^= terms[first + 1] ^ terms[second + 1];
        }
        if (((high ^ Bytes.getLong(in, at + length)) | (low ^ Bytes.getLong(in, at + length + Long.BYTES))) != 0) {
            throw new DecryptionException();
        }
        // The tag follows, so there are whole blocks to read.
        Bytes.xor(in, at, stream, BLOCK, stream, BLOCK, padded);
        return Arrays.copyOfRange(stream, BLOCK, BLOCK + length);
    }

    /** Its first block masks the tag. */
    private byte[] keyStream(byte[] in, int nonceAt, int length) {
        byte[] counters = new byte[length];
        for (int at = 0; at < length; at += BLOCK) {
            System.arraycopy(in, nonceAt, counters, at, NONCE);
            counters[at + BLOCK - 1] = (byte) (at / BLOCK + 1);
        }
        byte[] stream = new byte[length];
        Aes aes = ciphers.take();
        aes.apply(counters, 0, length, stream, 0);
        ciphers.give(aes);
        return stream;
    }

    private void enterBlock(int at, Element power) {
        Element term = power;
        for (int bit = 0; bit < Byte.SIZE * BLOCK; bit++) {
            for (int value = 0; value < VALUES; value++) {
                if ((value & ((VALUES / 2) >> (bit % NIBBLE))) != 0) {
                    int entry = entry(2 * at + bit / NIBBLE, value);
                    terms[entry] ^= term.high();
                    terms[entry + 1] ^= term.low();
                }
            }
            term = term.timesX();
        }
    }

    private static int entry(int nibble, int value) {
        return 2 * (nibble * VALUES + value);
    }
}
