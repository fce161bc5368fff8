package dev.blindfold.server.keys;

import dev.blindfold.values.error.SetupException;
import java.io.IOException;
import java.util.Base64;
import java.util.Optional;

/** Seals with a cloud's key service. The text is the key's version, a space, and the ciphertext. */
record CloudSource(String name, CloudKey key) implements KeySource {
    private static final int LONGEST_REASON = 600;

    @Override
    public String seal(byte[] secret) {
        try {
            CloudKey.Ciphertext sealed = key.encrypt(secret);
            return sealed.version() + " " + Base64.getEncoder().encodeToString(sealed.bytes());
        } catch (IOException | RuntimeException e) {
            throw failure("encrypt", e);
        }
    }

    @Override
    public byte[] open(String sealed) {
        String version = version(sealed).orElseThrow(() -> new IllegalArgumentException("no version"));
        byte[] bytes = Base64.getDecoder().decode(sealed.substring(version.length() + 1));
        try {
            return key.decrypt(new CloudKey.Ciphertext(version, bytes));
        } catch (IOException | RuntimeException e) {
            throw failure("decrypt", e);
        }
    }

    @Override
    public Optional<String> version(String sealed) {
        int space = sealed.indexOf(' ');
        return space < 1 ? Optional.empty() : Optional.of(sealed.substring(0, space));
    }

    /** The libraries have no common exception: one may be anything from a missing region to a refusal. */
    private SetupException failure(String verb, Exception cause) {
        String reason = String.valueOf(cause.getMessage()).replaceAll("\\s+", " ");
        return new SetupException(
                key.service() + " would not " + verb + " the master key with " + name + ": "
                        + reason.substring(0, Math.min(reason.length(), LONGEST_REASON)),
                cause);
    }
}
