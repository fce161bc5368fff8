package dev.blindfold.crypto.total;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.crypto.DecryptionException;
import dev.blindfold.crypto.Secret;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TotalCipherTest {
    @ParameterizedTest
    @CsvSource({"1, false", "2, false", "5, false", "1, true", "2, true", "21, true"})
    void totalsAreExact(int limbs, boolean weighted) {
        TotalCipher cipher = new TotalCipher(Secret.random(32), limbs);
        Random random = new Random(limbs);
        int rows = 1300;
        List<BigInteger> sums = new ArrayList<>(Collections.nCopies(limbs + 1, BigInteger.ZERO));
        ByteBuffer list = ByteBuffer.allocate(rows * (weighted ? 20 : 16));
        BigInteger expected = BigInteger.ZERO;
        for (int row = 0; row < rows; row++) {
            BigInteger number = new BigInteger(32 * limbs, random).multiply(BigInteger.valueOf(random.nextInt(-1, 2)));
            BigInteger weight = BigInteger.valueOf(weighted ? random.nextInt(-200_000, 200_000) : 1);
            TotalCipher.Encrypted encrypted = cipher.encrypt(number);
            for (int word = 0; word <= limbs; word++) {
                sums.set(word, sums.get(word).add(encrypted.words().get(word).multiply(weight)));
            }
            list.put(encrypted.nonce());
            if (weighted) {
                list.putInt(weight.intValue());
            }
            expected = expected.add(number.multiply(weight));
        }
        assertThat(cipher.decrypt(sums, list.array(), weighted)).contains(expected);

        for (int word = 0; word <= limbs; word++) {
            List<BigInteger> altered = new ArrayList<>(sums);
            altered.set(word, sums.get(word).add(BigInteger.ONE));
            assertForged(cipher, altered, list.array(), weighted);
        }
        assertForged(cipher, sums, Arrays.copyOf(list.array(), list.capacity() / rows * (rows - 1)), weighted);
        assertForged(cipher, Collections.nCopies(limbs + 1, BigInteger.ZERO), new byte[0], weighted);
    }

    @Test
    void theLargestWeightIsExactAndNoLargerOneOpens() {
        TotalCipher cipher = new TotalCipher(Secret.random(16), 1);
        for (long number : new long[] {0xffffffffL, -0xffffffffL}) {
            TotalCipher.Encrypted one = cipher.encrypt(BigInteger.valueOf(number));
            int most = TotalCipher.WEIGHT_LIMIT - 1;
            assertThat(cipher.decrypt(times(one, most), listed(one, most), true))
                    .contains(BigInteger.valueOf(number * most));
            assertForged(cipher, times(one, most + 1), listed(one, most + 1), true);
        }
    }

    @Test
    void aNaNShowsEvenWithNoWeight() {
        TotalCipher cipher = new TotalCipher(Secret.random(32), 2);
        TotalCipher.Encrypted nan = cipher.encryptNaN();
        assertThat(cipher.decrypt(nan.words(), nan.nonce(), false)).isEmpty();
        assertThat(cipher.decrypt(times(nan, 0), listed(nan, 0), true)).isEmpty();
    }

    private static List<BigInteger> times(TotalCipher.Encrypted number, int weight) {
        return number.words().stream().map(BigInteger.valueOf(weight)::multiply).toList();
    }

    private static byte[] listed(TotalCipher.Encrypted number, int weight) {
        return ByteBuffer.allocate(20).put(number.nonce()).putInt(weight).array();
    }

    private static void assertForged(TotalCipher cipher, List<BigInteger> sums, byte[] list, boolean weighted) {
        assertThatThrownBy(() -> cipher.decrypt(sums, list, weighted)).isInstanceOf(DecryptionException.class);
    }
}
