package dev.blindfold.server.keys;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.values.error.SetupException;
import java.nio.ByteBuffer;
import java.text.Normalizer;
import java.util.Arrays;
import java.util.Base64;
import java.util.Optional;
import java.util.function.Supplier;
import javax.crypto.SecretKey;
import javax.crypto.spec.SecretKeySpec;
import org.bouncycastle.crypto.generators.Argon2BytesGenerator;
import org.bouncycastle.crypto.params.Argon2Parameters;

/** Seals under a key from Argon2id, at RFC 9106's second recommended cost. The file's format number fixes that cost. */
final class PassphraseSource implements KeySource {
    static final String VARIABLE = "BLINDFOLD_PASSPHRASE";
    static final String NEW_VARIABLE = "BLINDFOLD_NEW_PASSPHRASE";

    private static final int SALT_BYTES = 16;

    private final Supplier<Optional<String>> alternative;
    private volatile Supplier<String> passphrase;

    PassphraseSource(String passphrase) {
        this(() -> passphrase, Optional::empty);
    }

    private PassphraseSource(Supplier<String> passphrase, Supplier<Optional<String>> alternative) {
        this.passphrase = passphrase;
        this.alternative = alternative;
    }

    /** An interrupted change of passphrase is run again with the same variables, so the new one is tried as well. */
    static PassphraseSource existing(KeyBytes secrets) {
        return new PassphraseSource(
                () -> secrets.require(VARIABLE, "master key's passphrase"), () -> secrets.find(NEW_VARIABLE));
    }

    @Override
    public String name() {
        return "passphrase";
    }

    @Override
    public String seal(byte[] secret) {
        byte[] salt = Gcm.random(SALT_BYTES);
        byte[] sealed = Gcm.seal(stretch(passphrase.get(), salt), secret, salt);
        return Base64.getEncoder()
                .encodeToString(ByteBuffer.allocate(SALT_BYTES + sealed.length)
                        .put(salt)
                        .put(sealed)
                        .array());
    }

    @Override
    public byte[] open(String sealed) {
        byte[] bytes = Base64.getDecoder().decode(sealed);
        return alternative
                .get()
                .flatMap(other -> open(bytes, other))
                .or(() -> open(bytes, passphrase.get()))
                .orElseThrow(() -> new SetupException(
                        "wrong passphrase for the master key: check " + VARIABLE + " or " + VARIABLE + "_FILE"));
    }

    /** The passphrase that opens is the one that seals from then on, whatever its file comes to hold. */
    private Optional<byte[]> open(byte[] bytes, String attempt) {
        byte[] salt = Arrays.copyOf(bytes, SALT_BYTES);
        byte[] rest = Arrays.copyOfRange(bytes, Math.min(SALT_BYTES, bytes.length), bytes.length);
        Optional<byte[]> secret = Gcm.open(stretch(attempt, salt), rest, salt);
        if (secret.isPresent()) {
            passphrase = () -> attempt;
        }
        return secret;
    }

    private static SecretKey stretch(String passphrase, byte[] salt) {
        Argon2BytesGenerator argon = new Argon2BytesGenerator();
        argon.init(new Argon2Parameters.Builder(Argon2Parameters.ARGON2_id)
                .withVersion(Argon2Parameters.ARGON2_VERSION_13)
                .withMemoryAsKB(64 * 1024)
                .withIterations(3)
                .withParallelism(4)
                .withSalt(salt)
                .build());
        byte[] key = new byte[32];
        // Keyboards differ in how they compose accents.
        argon.generateBytes(
                Normalizer.normalize(passphrase, Normalizer.Form.NFC).getBytes(UTF_8), key);
        return new SecretKeySpec(key, "AES");
    }
}
