package dev.blindfold.server.cell;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import dev.blindfold.crypto.DecryptionException;
import dev.blindfold.crypto.total.TotalCipher;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Limbs;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Numerics;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.Values;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The label {@code total}. The MAC and two limbs are bigints, which the database adds fastest. Any further limbs lie side
 * by side in one numeric, so far apart that their sums do not meet.
 */
record TotalCompanion(TotalCipher cipher, SqlType type) implements Companion {
    private static final int SEPARATE_WORDS = 3;
    private static final int LANE_BITS = 96;
    private static final int LANE_DIGITS = 29;
    private static final int WORD_DIGITS = 19;

    @Override
    public Map<Facet, byte[]> seal(Datum value, Values values) {
        TotalCipher.Encrypted encrypted = unscaled(value).map(cipher::encrypt).orElseGet(cipher::encryptNaN);
        List<BigInteger> words = encrypted.words();
        List<Facet> facets = Limbs.summed(type);
        Map<Facet, byte[]> sealed = new EnumMap<>(Facet.class);
        sealed.put(Facet.NONCE, encrypted.nonce());
        for (int word = 0; word < Math.min(words.size(), SEPARATE_WORDS); word++) {
            sealed.put(facets.get(word), digits(words.get(word), WORD_DIGITS));
        }
        if (words.size() > SEPARATE_WORDS) {
            BigInteger rest = BigInteger.ZERO;
            for (BigInteger word : words.subList(SEPARATE_WORDS, words.size()).reversed()) {
                rest = rest.shiftLeft(LANE_BITS).add(word);
            }
            sealed.put(Facet.REST, digits(rest, LANE_DIGITS * (words.size() - SEPARATE_WORDS)));
        }
        return sealed;
    }

    @Override
    public boolean agrees(Map<Facet, byte[]> stored, Datum value, Values values) {
        List<BigInteger> words = Lists.map(Limbs.summed(type), facet -> number(requireNonNull(stored.get(facet))));
        return open(words, requireNonNull(stored.get(Facet.NONCE)), false).equals(unscaled(value));
    }

    /** As {@link Cells#openTotal} has it, but unscaled. */
    Optional<BigInteger> open(List<BigInteger> sums, byte[] nonces, boolean weighted) {
        List<BigInteger> words = new ArrayList<>(sums);
        while (words.size() <= Limbs.of(type)) {
            // A negative weight can make a lane negative, which has then borrowed from the next.
            BigInteger rest = words.removeLast();
            BigInteger above = rest.add(BigInteger.ONE.shiftLeft(LANE_BITS - 1)).shiftRight(LANE_BITS);
            words.add(rest.subtract(above.shiftLeft(LANE_BITS)));
            words.add(above);
        }
        return cipher.decrypt(words, nonces, weighted);
    }

    private Optional<BigInteger> unscaled(Datum value) {
        return NumberCompanions.unscaled(value, Numerics.scale(type));
    }

    /** Of one width, since the ciphertexts of a constant travel end to end. */
    private static byte[] digits(BigInteger number, int width) {
        String digits = number.bitLength() < Long.SIZE ? Long.toString(number.longValue()) : number.toString();
        return ("0".repeat(width - digits.length()) + digits).getBytes(US_ASCII);
    }

    private static BigInteger number(byte[] digits) {
        try {
            return new BigInteger(new String(digits, US_ASCII));
        } catch (NumberFormatException _) {
            throw new DecryptionException();
        }
    }
}
