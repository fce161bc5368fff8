package dev.blindfold.pgwire.scram;

import com.ongres.scram.common.ScramFunctions;
import com.ongres.scram.common.ScramMechanism;
import dev.blindfold.values.error.SetupException;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.Base64;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;

/** What the proxy keeps of a password: enough to check a SCRAM-SHA-256 proof, and not enough to make one. */
public record Verifier(int iterations, byte[] salt, byte[] storedKey, byte[] serverKey) {
    private static final ScramMechanism SCRAM = ScramMechanism.SCRAM_SHA_256;

    /** PostgreSQL's default. Clients pay it at each login. */
    private static final int ITERATIONS = 4096;

    private static final int SALT_BYTES = 16;
    private static final int KEY_BYTES = 32;
    private static final SecureRandom RANDOM = new SecureRandom();
    private static final Pattern TEXT =
            Pattern.compile("SCRAM-SHA-256\\$(\\d{1,9}):([A-Za-z\\d+/=]+)\\$([A-Za-z\\d+/]{43}=):([A-Za-z\\d+/]{43}=)");

    public static Verifier of(String password) {
        if (password.isEmpty()) {
            throw new SetupException("a password cannot be empty");
        }
        return of(password, random(SALT_BYTES));
    }

    static Verifier of(String password, byte[] salt) {
        return of(password, salt, ITERATIONS);
    }

    private static Verifier of(String password, byte[] salt, int iterations) {
        byte[] salted;
        try {
            salted = SecretKeyFactory.getInstance("PBKDF2WithHmacSHA256")
                    .generateSecret(new PBEKeySpec(
                            SaslPrep.of(password).toCharArray(), salt, iterations, KEY_BYTES * Byte.SIZE))
                    .getEncoded();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
        return new Verifier(
                iterations,
                salt,
                ScramFunctions.storedKey(SCRAM, ScramFunctions.clientKey(SCRAM, salted)),
                ScramFunctions.serverKey(SCRAM, salted));
    }

    /** For a name that has no user. It accepts nothing, and its salt is as steady as a real one. */
    public static Verifier decoy(byte[] secret, String name) {
        byte[] salt = Arrays.copyOf(ScramFunctions.serverSignature(SCRAM, secret, name), SALT_BYTES);
        return new Verifier(ITERATIONS, salt, random(KEY_BYTES), random(KEY_BYTES));
    }

    public static Optional<Verifier> parse(String text) {
        Matcher parts = TEXT.matcher(text);
        if (!parts.matches()) {
            return Optional.empty();
        }
        Base64.Decoder base64 = Base64.getDecoder();
        return Optional.of(new Verifier(
                Integer.parseInt(parts.group(1)),
                base64.decode(parts.group(2)),
                base64.decode(parts.group(3)),
                base64.decode(parts.group(4))));
    }

    public static byte[] random(int length) {
        byte[] bytes = new byte[length];
        RANDOM.nextBytes(bytes);
        return bytes;
    }

    /** For a password that arrives whole, as from a web form. */
    public boolean matches(String password) {
        return !password.isEmpty() && MessageDigest.isEqual(of(password, salt, iterations).storedKey, storedKey);
    }

    boolean accepts(String transcript, byte[] proof) {
        if (proof.length != KEY_BYTES) {
            return false;
        }
        byte[] clientKey = ScramFunctions.clientSignature(SCRAM, storedKey, transcript);
        for (int i = 0; i < KEY_BYTES; i++) {
            clientKey[i] ^= proof[i];
        }
        return MessageDigest.isEqual(ScramFunctions.storedKey(SCRAM, clientKey), storedKey);
    }

    byte[] sign(String transcript) {
        return ScramFunctions.serverSignature(SCRAM, serverKey, transcript);
    }

    /** In the form of PostgreSQL's pg_authid. */
    public String print() {
        Base64.Encoder base64 = Base64.getEncoder();
        return "SCRAM-SHA-256$" + iterations + ":" + base64.encodeToString(salt) + "$"
                + base64.encodeToString(storedKey) + ":" + base64.encodeToString(serverKey);
    }

    @Override
    public String toString() {
        return "Verifier";
    }
}
