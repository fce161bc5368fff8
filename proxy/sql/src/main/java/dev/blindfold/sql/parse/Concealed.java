package dev.blindfold.sql.parse;

import dev.blindfold.sql.catalog.EncryptedColumn;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The values of a statement that must not be sent, because they meet an encrypted column in the larger statement that it
 * is a part of. Unlike a decrypted value, one of these makes nothing else secret.
 *
 * @param parameters by index
 * @param literals by byte offset
 * @param documents those of the parameters that are JSON, and secret only in some fields
 */
public record Concealed(
        Map<Integer, EncryptedColumn> parameters,
        Map<Integer, EncryptedColumn> literals,
        Map<Integer, SecretKeys> documents) {
    public static final Concealed NONE = new Concealed(Map.of(), Map.of(), Map.of());

    /** A column that one of them meets. */
    public Optional<EncryptedColumn> column() {
        return Stream.concat(parameters.values().stream(), literals.values().stream())
                .findFirst();
    }
}
