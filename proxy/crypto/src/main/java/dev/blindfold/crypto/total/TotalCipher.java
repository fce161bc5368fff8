package dev.blindfold.crypto.total;

import dev.blindfold.crypto.DecryptionException;
import dev.blindfold.crypto.Secret;
import dev.blindfold.crypto.aes.Aes;
import dev.blindfold.crypto.aes.Nonces;
import dev.blindfold.crypto.aes.Pool;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Numbers that anybody can add up, and only the key's holder can read. A number is cut into limbs of 32 bits. Each is
 * masked modulo 2^61 - 1 with a pad that AES makes from a fresh nonce, and so is a secret linear combination of them, which
 * is the MAC. To open a total, it takes the sums of these words and the list of nonces. Safe for many threads.
 *
 * <p><b>Guarantees:</b> a total that opens is a sum of encrypted numbers, each as often as its nonce is listed; a forgery
 * passes about once in 2^61 tries. Whoever adds can still leave numbers out, or repeat them. <b>Leaks:</b> nothing.
 */
public final class TotalCipher {
    public static final int NONCE_BYTES = Aes.BLOCK;

    /** The magnitudes of a total's weights add up to less than this, or a limb's sum could wrap around. */
    public static final int WEIGHT_LIMIT = 1 << 28;

    private static final int LIMB_BITS = 32;
    private static final int FIELD_BITS = 61;

    /** One modulus for limbs and MAC. With a wider one for the limbs, adding this to a limb would pass the MAC. */
    private static final long PRIME = (1L << FIELD_BITS) - 1;

    private static final BigInteger BIG_PRIME = BigInteger.valueOf(PRIME);
    private static final int NONCES_AT_ONCE = 512;

    /**
     * One number.
     *
     * @param words the MAC, and then the limbs from the lowest
     */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    public record Encrypted(byte[] nonce, List<BigInteger> words) {}

    private final int limbs;
    private final long[] coefficients;

    /** Each makes the pads of two words. */
    private final Pool<List<Aes>> ciphers;

    /** The key has 16, 24 or 32 bytes. */
    public TotalCipher(Secret key, int limbs) {
        this.limbs = limbs;
        coefficients = IntStream.range(0, limbs)
                .mapToLong(limb -> ByteBuffer.wrap(key.derive("coefficient " + limb, Long.BYTES)
                                        .reveal())
                                .getLong()
                        & PRIME)
                .toArray();
        List<Secret> keys = IntStream.range(0, Math.ceilDiv(limbs + 1, 2))
                .mapToObj(pair -> key.derive("pads " + pair, key.length()))
                .toList();
        ciphers = new Pool<>(() -> keys.stream().map(Aes::encrypting).toList());
    }

    public Encrypted encrypt(BigInteger number) {
        if (number.abs().bitLength() > limbs * LIMB_BITS) {
            throw new IllegalArgumentException("the number has more than " + limbs + " limbs");
        }
        return encrypt(number, false);
    }

    public Encrypted encryptNaN() {
        return encrypt(BigInteger.ZERO, true);
    }

    /** A spare bit of the first pad says whether it is NaN, so nonces are drawn until one has that bit right. */
    private Encrypted encrypt(BigInteger number, boolean notANumber) {
        List<Aes> pairs = ciphers.take();
        byte[] nonce = new byte[NONCE_BYTES];
        ByteBuffer pads = ByteBuffer.allocate(pairs.size() * Aes.BLOCK);
        do {
            Nonces.fill(nonce, 0, NONCE_BYTES);
            pairs.getFirst().apply(nonce, 0, Aes.BLOCK, pads.array(), 0);
        } while ((pads.getLong(0) < 0) != notANumber);
        for (int pair = 1; pair < pairs.size(); pair++) {
            pairs.get(pair).apply(nonce, 0, Aes.BLOCK, pads.array(), pair * Aes.BLOCK);
        }
        ciphers.give(pairs);
        long[] words = new long[limbs + 1];
        for (int limb = 0; limb < limbs; limb++) {
            long magnitude = number.abs().shiftRight(limb * LIMB_BITS).longValue() & 0xffffffffL;
            words[limb + 1] = Math.floorMod(number.signum() * magnitude, PRIME);
        }
        words[0] = mac(words);
        return new Encrypted(
                nonce,
                IntStream.range(0, words.length)
                        .mapToObj(word -> add(words[word], pads.getLong(word * Long.BYTES) & PRIME))
                        .map(BigInteger::valueOf)
                        .toList());
    }

    /**
     * Opens a total; empty if a NaN is among its numbers. Throws DecryptionException unless the MAC agrees.
     *
     * @param sums of each word
     * @param nonces end to end, each followed by its weight in four bytes if the total is weighted
     */
    public Optional<BigInteger> decrypt(List<BigInteger> sums, byte[] nonces, boolean weighted) {
        int stride = NONCE_BYTES + (weighted ? Integer.BYTES : 0);
        if (sums.size() != limbs + 1 || nonces.length == 0 || nonces.length % stride != 0) {
            throw new DecryptionException();
        }
        long[] pads = new long[2 * Math.ceilDiv(limbs + 1, 2)];
        boolean notANumber = weighted ? addWeightedPads(nonces, pads) : addPads(nonces, null, pads);
        long[] words = IntStream.range(0, limbs + 1)
                .mapToLong(word -> add(sums.get(word).mod(BIG_PRIME).longValue(), PRIME - pads[word]))
                .toArray();
        if (words[0] != mac(words)) {
            throw new DecryptionException();
        }
        BigInteger total = BigInteger.ZERO;
        for (int word = limbs; word > 0; word--) {
            long signed = words[word] > PRIME / 2 ? words[word] - PRIME : words[word];
            total = total.shiftLeft(LIMB_BITS).add(BigInteger.valueOf(signed));
        }
        return notANumber ? Optional.empty() : Optional.of(total);
    }

    private boolean addWeightedPads(byte[] list, long[] sums) {
        ByteBuffer in = ByteBuffer.wrap(list);
        long[] weights = new long[list.length / (NONCE_BYTES + Integer.BYTES)];
        byte[] nonces = new byte[weights.length * NONCE_BYTES];
        for (int row = 0; row < weights.length; row++) {
            in.get(nonces, row * NONCE_BYTES, NONCE_BYTES);
            weights[row] = in.getInt();
        }
        if (LongStream.of(weights).map(Math::abs).sum() >= WEIGHT_LIMIT) {
            throw new DecryptionException();
        }
        return addPads(nonces, weights, sums);
    }

    /** Returns whether one of the nonces is a NaN's. */
    private boolean addPads(byte[] nonces, long @Nullable [] weights, long[] sums) {
        List<Aes> pairs = ciphers.take();
        ByteBuffer pads = ByteBuffer.allocate(Math.min(nonces.length, NONCES_AT_ONCE * NONCE_BYTES));
        boolean notANumber = false;
        for (int from = 0; from < nonces.length; from += pads.capacity()) {
            int length = Math.min(pads.capacity(), nonces.length - from);
            for (int pair = 0; pair < pairs.size(); pair++) {
                pairs.get(pair).apply(nonces, from, length, pads.array(), 0);
                long even = sums[2 * pair];
                long odd = sums[2 * pair + 1];
                for (int at = 0; at < length; at += Aes.BLOCK) {
                    long first = pads.getLong(at);
                    long second = pads.getLong(at + Long.BYTES);
                    notANumber |= pair == 0 && first < 0;
                    if (weights != null) {
                        long weight = Math.floorMod(weights[(from + at) / NONCE_BYTES], PRIME);
                        first = multiply(first & PRIME, weight);
                        second = multiply(second & PRIME, weight);
                    }
                    even = add(even, first & PRIME);
                    odd = add(odd, second & PRIME);
                }
                sums[2 * pair] = even;
                sums[2 * pair + 1] = odd;
            }
        }
        ciphers.give(pairs);
        return notANumber;
    }

    private long mac(long[] words) {
        long mac = 0;
        for (int limb = 0; limb < limbs; limb++) {
            mac = add(mac, multiply(coefficients[limb], words[limb + 1]));
        }
        return mac;
    }

    /** One of the two is below the prime, and the other not above it. */
    private static long add(long one, long other) {
        long over = one + other - PRIME;
        return over + ((over >> (Long.SIZE - 1)) & PRIME);
    }

    private static long multiply(long one, long other) {
        long low = one * other;
        long high = (Math.multiplyHigh(one, other) << (Long.SIZE - FIELD_BITS)) | (low >>> FIELD_BITS);
        return add(high, low & PRIME);
    }
}
