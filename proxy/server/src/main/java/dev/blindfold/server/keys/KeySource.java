package dev.blindfold.server.keys;

import dev.blindfold.values.error.SetupException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.Optional;

/** What stands between the key file and the master key. */
sealed interface KeySource permits KeySource.Bare, PassphraseSource, KeystoreSource, VaultSource, CloudSource {
    /** The file's permissions, and nothing else. */
    record Bare() implements KeySource {
        @Override
        public String name() {
            return "file";
        }

        @Override
        public String seal(byte[] secret) {
            return Base64.getEncoder().encodeToString(secret);
        }

        @Override
        public byte[] open(String sealed) {
            return Base64.getDecoder().decode(sealed);
        }
    }

    /** The source that a key file names. */
    static KeySource parse(String name, KeyBytes secrets) {
        String[] parts = name.split(":", 2);
        String place = parts.length == 2 ? parts[1] : "";
        return switch (place.isEmpty() ? name : parts[0] + ":") {
            case "file" -> new Bare();
            case "passphrase" -> PassphraseSource.existing(secrets);
            case "pkcs12:" -> {
                String[] entry = place.split("#", 2);
                yield new KeystoreSource(
                        Path.of(entry[0]).toAbsolutePath(), entry.length == 2 ? entry[1] : "blindfold", secrets);
            }
            case "vault:" -> new VaultSource(place, secrets);
            case "aws-kms:" -> new CloudSource(name, new AwsKey(place));
            case "gcp-kms:" -> new CloudSource(name, new GoogleKey(place, secrets));
            case "azure-kv:" -> new CloudSource(name, new AzureKey(place));
            default -> throw new SetupException("a key source is " + KeyFile.SOURCES);
        };
    }

    /** The source that an operator has just asked for. */
    static KeySource choose(String name, KeyBytes secrets, String passphraseVariable) {
        return switch (parse(name, secrets)) {
            case PassphraseSource _ -> new PassphraseSource(secrets.choose(passphraseVariable, "new passphrase"));
            case VaultSource vault -> vault.atItsOwnAddress();
            case KeySource other -> other;
        };
    }

    /** What {@link #parse} reads. */
    String name();

    String seal(byte[] secret);

    /** Undoes {@link #seal}. Malformed text gives an {@link IllegalArgumentException}. */
    byte[] open(String sealed);

    /** Which version of the source's own key sealed this, if that key has versions. */
    default Optional<String> version(String sealed) {
        return Optional.empty();
    }

    /** Whether sealing again would use another version. Asks by sealing, which needs no further permission. */
    default boolean isOutdated(String sealed) {
        return version(sealed).isPresent() && !version(sealed).equals(version(seal(new byte[1])));
    }

    /** Keeps this process's login to the source alive, and returns how long it then lasts, if it ends at all. */
    default Optional<Duration> renewLogin() {
        return Optional.empty();
    }
}
