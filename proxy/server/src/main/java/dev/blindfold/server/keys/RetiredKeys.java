package dev.blindfold.server.keys;

import dev.blindfold.server.home.Home;
import dev.blindfold.values.error.SetupException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** The former master keys, which open older backups. Each is a whole key file, kept under the present key's source. */
record RetiredKeys(Home home) {
    private static final String PREFIX = KeyFile.NAME + ".";
    private static final String SUFFIX = ".retired";

    static String nameOf(byte[] secret) {
        return PREFIX + new Generation(secret).name() + SUFFIX;
    }

    /**
     * Seals them again under a source.
     *
     * @param former the source that they are expected to be under
     * @param due chooses among those that already name the source
     * @return the files that could not be opened, which stay as they are
     */
    List<String> reseal(KeySource source, KeySource former, Predicate<SealedKey> due) {
        List<KeySource> openers = List.of(former, source, new KeySource.Bare());
        List<String> left = new ArrayList<>();
        for (String name : home.names()) {
            if (name.startsWith(PREFIX) && name.endsWith(SUFFIX)) {
                Optional<SealedKey> sealed = read(name);
                if (sealed.filter(key -> key.source().equals(source.name()) && !due.test(key))
                        .isEmpty()) {
                    sealed.flatMap(key -> open(key, openers))
                            .ifPresentOrElse(
                                    secret -> home.write(
                                            name, SealedKey.seal(source, secret).print()),
                                    () -> left.add(name));
                }
            }
        }
        return left;
    }

    private Optional<SealedKey> read(String name) {
        try {
            return Optional.of(SealedKey.read(home, name));
        } catch (SetupException _) {
            return Optional.empty();
        }
    }

    private static Optional<byte[]> open(SealedKey sealed, List<KeySource> openers) {
        for (KeySource opener : openers.stream().distinct().toList()) {
            try {
                if (opener.name().equals(sealed.source())) {
                    return Optional.of(sealed.open(opener));
                }
            } catch (SetupException | IllegalArgumentException _) {
                // Two passphrases have the same name, so the next may still fit.
            }
        }
        return Optional.empty();
    }
}
