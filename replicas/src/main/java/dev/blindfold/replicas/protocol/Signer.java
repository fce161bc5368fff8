package dev.blindfold.replicas.protocol;

import com.google.protobuf.ByteString;
import dev.blindfold.crypto.Secret;
import org.bouncycastle.math.ec.rfc8032.Ed25519;

/** An Ed25519 key pair. */
public final class Signer {
    public static final int KEY_BYTES = Ed25519.PUBLIC_KEY_SIZE;
    static final int SIGNATURE_BYTES = Ed25519.SIGNATURE_SIZE;

    private final Secret seed;
    private final byte[] key = new byte[KEY_BYTES];

    /** The same secret and purpose always give the same pair. */
    public Signer(Secret secret, String purpose) {
        seed = secret.derive("identity " + purpose, Ed25519.SECRET_KEY_SIZE);
        Ed25519.generatePublicKey(seed.reveal(), 0, key, 0);
    }

    /** The public key. */
    public ByteString key() {
        return ByteString.copyFrom(key);
    }

    /** The private key. */
    public Secret seed() {
        return seed;
    }

    ByteString sign(ByteString message) {
        byte[] signature = new byte[SIGNATURE_BYTES];
        Ed25519.sign(seed.reveal(), 0, key, 0, message.toByteArray(), 0, message.size(), signature, 0);
        return ByteString.copyFrom(signature);
    }

    static boolean verifies(ByteString key, ByteString signature, ByteString message) {
        return Ed25519.verify(
                signature.toByteArray(), 0, key.toByteArray(), 0, message.toByteArray(), 0, message.size());
    }
}
