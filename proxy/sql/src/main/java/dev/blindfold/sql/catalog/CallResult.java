package dev.blindfold.sql.catalog;

import org.jspecify.annotations.Nullable;

/** What a routine of the trusted side has returned, as text, and the column that makes it secret, if one does. */
public record CallResult(@Nullable String text, @Nullable EncryptedColumn secret) {
    @Override
    public String toString() {
        return "CallResult";
    }
}
