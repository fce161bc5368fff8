package dev.blindfold.crypto.paillier;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.crypto.DecryptionException;
import dev.blindfold.crypto.Secret;
import dev.blindfold.crypto.modular.Ciphertexts;
import dev.blindfold.crypto.modular.KeyNumbers;
import dev.blindfold.crypto.modular.KeySize;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PaillierTest {
    private static final Paillier PAILLIER = Paillier.generate(112);
    private static final PaillierOperations OPERATIONS = PAILLIER.operations();
    private static final Ciphertexts CIPHERTEXTS = Ciphertexts.ofModulus(PAILLIER.modulus());
    private static final BigInteger N = CIPHERTEXTS.modulus().sqrt();

    private final Random random = new Random(1);

    private BigInteger signed(int maxBits) {
        BigInteger magnitude = new BigInteger(random.nextInt(maxBits), random);
        return random.nextBoolean() ? magnitude : magnitude.negate();
    }

    @Test
    void operationsMatchIntegerArithmetic() {
        for (int i = 0; i < 40; i++) {
            BigInteger a = signed(1800);
            BigInteger b = signed(1800);
            BigInteger constant = signed(130);
            byte[] left = PAILLIER.encrypt(a);
            byte[] right = PAILLIER.encrypt(b);
            assertThat(PAILLIER.decrypt(OPERATIONS.add(left, right))).isEqualTo(a.add(b));
            assertThat(PAILLIER.decrypt(OPERATIONS.subtract(left, right))).isEqualTo(a.subtract(b));
            assertThat(PAILLIER.decrypt(OPERATIONS.multiply(left, constant))).isEqualTo(a.multiply(constant));
        }
    }

    @Test
    void textbookDecryptionAgrees() {
        List<BigInteger> key = KeyNumbers.read(PAILLIER.key(), 'P').numbers();
        BigInteger totient =
                key.get(0).subtract(BigInteger.ONE).multiply(key.get(1).subtract(BigInteger.ONE));
        BigInteger message = new BigInteger(2000, random);
        BigInteger power = CIPHERTEXTS.read(PAILLIER.encrypt(message)).modPow(totient, N.pow(2));
        assertThat(power.divide(N).multiply(totient.modInverse(N)).mod(N)).isEqualTo(message);
    }

    @Test
    void theWholeSignedRangeRoundTrips() {
        BigInteger half = N.shiftRight(1);
        for (BigInteger message : List.of(BigInteger.ZERO, BigInteger.ONE.negate(), half, half.negate())) {
            assertThat(PAILLIER.decrypt(PAILLIER.encrypt(message))).isEqualTo(message);
        }
        assertThatThrownBy(() -> PAILLIER.encrypt(half.add(BigInteger.ONE)))
                .isInstanceOf(IllegalArgumentException.class);
    }

    @Test
    void randomizersNeverRepeatModuloEitherPrime() {
        BigInteger product = BigInteger.ONE;
        BigInteger first = CIPHERTEXTS.read(PAILLIER.encrypt(BigInteger.ZERO));
        for (int i = 0; i < 200; i++) {
            BigInteger next = CIPHERTEXTS.read(PAILLIER.encrypt(BigInteger.ZERO));
            product = product.multiply(next.subtract(first)).mod(N);
        }
        assertThat(product.gcd(N)).isEqualTo(BigInteger.ONE);
    }

    @Test
    void whatIsOutsideTheSubgroupIsRefused() {
        byte[] genuine = PAILLIER.encrypt(BigInteger.TEN);
        List<byte[]> forged = new ArrayList<>(List.of(
                new byte[0],
                Arrays.copyOf(genuine, genuine.length - 1),
                PAILLIER.modulus(),
                CIPHERTEXTS.write(BigInteger.ZERO),
                CIPHERTEXTS.write(N),
                CIPHERTEXTS.write(N.pow(2).subtract(CIPHERTEXTS.read(genuine))),
                Paillier.generate(112).encrypt(BigInteger.TEN)));
        for (int i = 0; i < genuine.length; i += 16) {
            byte[] flipped = genuine.clone();
            flipped[i] ^= 4;
            forged.add(flipped);
        }
        assertThat(forged)
                .allSatisfy(bytes ->
                        assertThatThrownBy(() -> PAILLIER.decrypt(bytes)).isInstanceOf(DecryptionException.class));
    }

    @ParameterizedTest
    @ValueSource(ints = {112, 128, 192, 256})
    @Tag("long")
    void keysOfEveryStrengthSurviveStorage(int strength) {
        Paillier original = Paillier.generate(strength);
        Paillier restored = Paillier.fromKey(original.key());
        BigInteger message = signed(2000);
        assertThat(restored.decrypt(original.encrypt(message))).isEqualTo(message);
        assertThat(Ciphertexts.ofModulus(restored.modulus()).modulus().sqrt().bitLength())
                .isEqualTo(KeySize.of(strength).modulusBits());
    }

    @Test
    void aDamagedKeyIsRefused() {
        byte[] key = PAILLIER.key().reveal();
        for (int i = 0; i < key.length; i += i < 8 ? 1 : 23) {
            byte[] flipped = key.clone();
            flipped[i] ^= 2;
            byte[] cut = Arrays.copyOf(key, i + 1);
            assertThatThrownBy(() -> Paillier.fromKey(Secret.of(flipped))).isInstanceOf(IllegalArgumentException.class);
            assertThatThrownBy(() -> Paillier.fromKey(Secret.of(cut))).isInstanceOf(IllegalArgumentException.class);
        }
    }
}
