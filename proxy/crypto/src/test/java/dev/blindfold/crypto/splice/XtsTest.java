package dev.blindfold.crypto.splice;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.crypto.Secret;
import dev.blindfold.crypto.aes.Bytes;
import dev.blindfold.crypto.openssl.Libcrypto;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Beside OpenSSL on seeded random input, since neither Tink nor Bouncy Castle has XTS-AES. */
class XtsTest {
    private final Random random = new Random(1);

    @ParameterizedTest
    @ValueSource(ints = {128, 256})
    void anyTailOfAUnitAgreesWithOpenSsl(int bits) {
        for (int round = 0; round < 200; round++) {
            byte[] dataKey = bytes(bits / 8);
            byte[] tweakKey = bytes(bits / 8);
            byte[] tweak = bytes(Xts.BLOCK);
            int blocks = random.nextInt(1, 400);
            byte[] unit = bytes(blocks * Xts.BLOCK);
            byte[] expected = openSsl(bits, Bytes.concat(dataKey, tweakKey), tweak, unit);

            Xts ours = new Xts(Secret.of(dataKey), Secret.of(tweakKey));
            int first = random.nextInt(blocks);
            assertThat(ours.encrypt(tweak, first, tail(unit, first))).isEqualTo(tail(expected, first));
            assertThat(ours.decrypt(tweak, first, tail(expected, first))).isEqualTo(tail(unit, first));
        }
    }

    private static byte[] openSsl(int bits, byte[] key, byte[] tweak, byte[] unit) {
        try (Arena arena = Arena.ofConfined()) {
            Object context = call("EVP_CIPHER_CTX_new", ADDRESS);
            Object cipher = call("EVP_aes_" + bits + "_xts", ADDRESS);
            MemorySegment data = arena.allocateFrom(JAVA_BYTE, unit);
            assertThat(call(
                            "EVP_EncryptInit",
                            JAVA_INT,
                            context,
                            cipher,
                            arena.allocateFrom(JAVA_BYTE, key),
                            arena.allocateFrom(JAVA_BYTE, tweak)))
                    .isEqualTo(1);
            assertThat(call("EVP_EncryptUpdate", JAVA_INT, context, data, arena.allocate(JAVA_INT), data, unit.length))
                    .isEqualTo(1);
            Libcrypto.free(
                    Libcrypto.link("EVP_CIPHER_CTX_free", FunctionDescriptor.ofVoid(ADDRESS)), (MemorySegment) context);
            return data.toArray(JAVA_BYTE);
        }
    }

    private static Object call(String function, MemoryLayout result, Object... arguments) {
        MemoryLayout[] types = Stream.of(arguments)
                .map(it -> it instanceof Integer ? JAVA_INT : ADDRESS)
                .toArray(MemoryLayout[]::new);
        return Libcrypto.call(() ->
                Libcrypto.link(function, FunctionDescriptor.of(result, types)).invokeWithArguments(arguments));
    }

    private static byte[] tail(byte[] unit, int first) {
        return Arrays.copyOfRange(unit, first * Xts.BLOCK, unit.length);
    }

    private byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }
}
