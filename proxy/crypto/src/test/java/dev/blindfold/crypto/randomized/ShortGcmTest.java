package dev.blindfold.crypto.randomized;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.crypto.DecryptionException;
import dev.blindfold.crypto.Secret;
import dev.blindfold.crypto.aes.Aes;
import dev.blindfold.crypto.aes.Bytes;
import java.security.GeneralSecurityException;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ShortGcmTest {
    private final Random random = new Random(1);

    @ParameterizedTest
    @ValueSource(ints = {16, 24, 32})
    void opensWhatTheJdkSealsAtEveryLength(int keyLength) throws GeneralSecurityException {
        Secret key = Secret.of(bytes(keyLength));
        Cipher jdk = Aes.cipher("AES/GCM/NoPadding");
        for (int associated = 0; associated <= 40; associated++) {
            byte[] data = bytes(associated);
            ShortGcm gcm = new ShortGcm(key, data);
            for (int length = 0; length <= ShortGcm.LONGEST; length++) {
                byte[] nonce = bytes(12);
                byte[] plaintext = bytes(length);
                jdk.init(Cipher.ENCRYPT_MODE, Aes.key(key), new GCMParameterSpec(128, nonce));
                jdk.updateAAD(data);
                assertThat(gcm.decrypt(Bytes.concat(nonce, jdk.doFinal(plaintext)), 0))
                        .isEqualTo(plaintext);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 9, 16, 32})
    void noticesEveryChangeAfterManyMessages(int length) {
        Aead cipher = new XAesGcm(Secret.of(bytes(32)));
        byte[] data = bytes(5);
        byte[] plaintext = bytes(length);
        byte[] sealed = cipher.encrypt(plaintext, data);
        for (int i = 0; i <= XAesGcm.WORTH_TABLES; i++) {
            assertThat(cipher.decrypt(sealed, data)).isEqualTo(plaintext);
        }
        for (byte[] part : List.of(sealed, data)) {
            for (int bit = 0; bit < Byte.SIZE * part.length; bit++) {
                part[bit / Byte.SIZE] ^= (byte) (1 << (bit % Byte.SIZE));
                assertRefused(cipher, sealed, data);
                part[bit / Byte.SIZE] ^= (byte) (1 << (bit % Byte.SIZE));
            }
        }
        assertRefused(cipher, sealed, Arrays.copyOf(data, data.length + 1));
        byte[] withZero = Arrays.copyOf(sealed, sealed.length - 16 + 1);
        withZero[withZero.length - 1] = 0;
        assertRefused(
                cipher, Bytes.concat(withZero, Arrays.copyOfRange(sealed, sealed.length - 16, sealed.length)), data);
    }

    private static void assertRefused(Aead cipher, byte[] sealed, byte[] data) {
        assertThatThrownBy(() -> cipher.decrypt(sealed, data)).isInstanceOf(DecryptionException.class);
    }

    private byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }
}
