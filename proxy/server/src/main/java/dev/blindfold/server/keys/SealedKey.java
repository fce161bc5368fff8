package dev.blindfold.server.keys;

import dev.blindfold.server.home.Entries;
import dev.blindfold.server.home.Home;
import dev.blindfold.values.error.SetupException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * The text of a key file.
 *
 * @param key one or two generations, newest first, sealed by the source
 * @param handovers the same, sealed for each proxy that was running: see {@link Handover}
 */
record SealedKey(String source, String key, Map<String, String> handovers) {
    private static final String COMMENT = "Without this file the data cannot be read. Back it up; never edit it.";

    static SealedKey read(Home home, String name) {
        Entries entries = Entries.read(home, name)
                .orElseThrow(() -> new SetupException(home.path(name) + " is missing: restore it from a backup"));
        return new SealedKey(
                entries.require("source"),
                entries.require("key"),
                entries.names().stream()
                        .filter(entry -> entry.startsWith(Handover.PREFIX))
                        .collect(Collectors.toMap(entry -> entry, entries::require)));
    }

    static SealedKey seal(KeySource source, byte[] secret) {
        String sealed = source.seal(secret);
        // A login to a service may be allowed to encrypt and not to decrypt.
        if (!Arrays.equals(source.open(sealed), secret)) {
            throw new SetupException("the key source did not give back the key that it sealed");
        }
        return new SealedKey(source.name(), sealed, Map.of());
    }

    /** Damaged text gives an {@link IllegalArgumentException}. */
    byte[] open(KeySource opener) {
        byte[] secret = opener.open(key);
        if (secret.length != Generation.SECRET_BYTES && secret.length != 2 * Generation.SECRET_BYTES) {
            throw new IllegalArgumentException("wrong length");
        }
        return secret;
    }

    byte[] print() {
        Map<String, String> entries = new HashMap<>(handovers);
        entries.put("source", source);
        entries.put("key", key);
        return Entries.print(COMMENT, entries);
    }

    @Override
    public String toString() {
        return source;
    }
}
