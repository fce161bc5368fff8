package dev.blindfold.server.keys;

import dev.blindfold.crypto.Secret;
import java.security.GeneralSecurityException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import javax.crypto.Mac;
import javax.crypto.SecretKey;
import javax.crypto.spec.SecretKeySpec;

/** One value of the master key, as the subkeys that HKDF derives from it. */
final class Generation {
    static final int SECRET_BYTES = 32;
    static final int ID_BYTES = 8;

    private final byte[] id;
    private final SecretKey wrapping;
    private final SecretKey authenticating;

    Generation(byte[] secret) {
        id = derive(secret, "id", "Generic", ID_BYTES).getEncoded();
        wrapping = derive(secret, "wrap", "AES", 32);
        authenticating = derive(secret, "mac", "Generic", 32);
    }

    /** One for each key in the joined bytes. */
    static List<Generation> all(byte[] secrets) {
        return IntStream.range(0, secrets.length / SECRET_BYTES)
                .map(index -> index * SECRET_BYTES)
                .mapToObj(at -> new Generation(Arrays.copyOfRange(secrets, at, at + SECRET_BYTES)))
                .toList();
    }

    String name() {
        return HexFormat.of().formatHex(id);
    }

    /** Public: it tells a wrong key from a damaged catalog. */
    byte[] id() {
        return id.clone();
    }

    SecretKey wrapping() {
        return wrapping;
    }

    byte[] hmac(byte[] data) {
        try {
            Mac mac = Mac.getInstance("HmacSHA256");
            mac.init(authenticating);
            return mac.doFinal(data);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    private static SecretKey derive(byte[] secret, String purpose, String algorithm, int length) {
        return new SecretKeySpec(
                Secret.of(secret)
                        .derive("blindfold master key 1 " + purpose, length)
                        .reveal(),
                algorithm);
    }
}
