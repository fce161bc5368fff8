package dev.blindfold.crypto;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.crypto.aes.Cmac;
import dev.blindfold.crypto.deterministic.AesSiv;
import dev.blindfold.crypto.randomized.XAesGcm;
import java.security.GeneralSecurityException;
import java.util.Arrays;
import java.util.Random;
import org.bouncycastle.crypto.InvalidCipherTextException;
import org.bouncycastle.crypto.engines.AESEngine;
import org.bouncycastle.crypto.generators.KDFCounterBytesGenerator;
import org.bouncycastle.crypto.macs.CMac;
import org.bouncycastle.crypto.modes.GCMBlockCipher;
import org.bouncycastle.crypto.modes.GCMModeCipher;
import org.bouncycastle.crypto.params.AEADParameters;
import org.bouncycastle.crypto.params.KDFCounterParameters;
import org.bouncycastle.crypto.params.KeyParameter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The modes that are built here from AES, beside Bouncy Castle's and Tink's, on seeded random input. */
class OtherLibrariesTest {
    private final Random random = new Random(1);

    @ParameterizedTest
    @ValueSource(ints = {16, 24, 32})
    void cmac(int keyLength) {
        for (int length = 0; length < 300; length++) {
            byte[] key = bytes(keyLength);
            byte[] message = bytes(length);
            CMac theirs = new CMac(AESEngine.newInstance());
            theirs.init(new KeyParameter(key));
            theirs.update(message, 0, length);
            byte[] expected = new byte[16];
            theirs.doFinal(expected, 0);
            assertThat(new Cmac(Secret.of(key)).of(message)).isEqualTo(expected);
        }
    }

    @Test
    void siv() throws GeneralSecurityException {
        for (int round = 0; round < 300; round++) {
            byte[] key = bytes(64);
            byte[] message = bytes(round < 280 ? round : random.nextInt(100_000));
            byte[] associated = bytes(random.nextInt(40));
            byte[] expected =
                    new com.google.crypto.tink.subtle.AesSiv(key).encryptDeterministically(message, associated);
            AesSiv ours = new AesSiv(Secret.of(key));
            assertThat(ours.encrypt(message, associated)).isEqualTo(expected);
            assertThat(ours.decrypt(expected, associated)).isEqualTo(message);
        }
    }

    /** The lengths lie around the edges of slices, on both sides of the length at which slicing starts. */
    @ParameterizedTest
    @ValueSource(ints = {16, 24, 32})
    void slicedGcm(int keyLength) throws InvalidCipherTextException {
        for (int round = 0; round < 100; round++) {
            byte[] key = bytes(keyLength);
            byte[] message = bytes(Math.max(0, 8192 * random.nextInt(3, 8) + random.nextInt(-45, 20)));
            byte[] associated = bytes(random.nextInt(40));
            XAesGcm ours = new XAesGcm(Secret.of(key));
            byte[] sealed = ours.encrypt(message, associated);
            assertThat(sealed).isEqualTo(xaes(key, Arrays.copyOf(sealed, 24), message, associated));

            byte[] theirs = xaes(key, bytes(24), message, associated);
            assertThat(ours.decrypt(theirs, associated)).isEqualTo(message);
            theirs[random.nextInt(theirs.length)] ^= (byte) (1 << random.nextInt(8));
            assertThatThrownBy(() -> ours.decrypt(theirs, associated)).isInstanceOf(DecryptionException.class);
        }
    }

    private static byte[] xaes(byte[] key, byte[] nonce, byte[] message, byte[] associated)
            throws InvalidCipherTextException {
        byte[] label = new byte[14];
        label[0] = 'X';
        System.arraycopy(nonce, 0, label, 2, 12);
        KDFCounterBytesGenerator derivation = new KDFCounterBytesGenerator(new CMac(AESEngine.newInstance()));
        derivation.init(new KDFCounterParameters(key, label, 16));
        byte[] derived = new byte[key.length];
        derivation.generateBytes(derived, 0, derived.length);

        GCMModeCipher gcm = GCMBlockCipher.newInstance(AESEngine.newInstance());
        gcm.init(
                true,
                new AEADParameters(new KeyParameter(derived), 128, Arrays.copyOfRange(nonce, 12, 24), associated));
        byte[] sealed = Arrays.copyOf(nonce, 24 + message.length + 16);
        gcm.doFinal(sealed, 24 + gcm.processBytes(message, 0, message.length, sealed, 24));
        return sealed;
    }

    private byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }
}
