package dev.blindfold.sql.plan;

import dev.blindfold.sql.catalog.EncryptedColumn;
import java.util.List;

/**
 * A test of a part of a JSON document.
 *
 * @param steps the keys that lead to the part, each a text or an array of texts
 * @param operands a document, or texts and arrays of texts
 */
public record PathQuery(EncryptedColumn column, Kind kind, List<Source> steps, List<Source> operands) {
    public enum Kind {
        CONTAINS,
        HAS_ANY_KEY,
        HAS_ALL_KEYS,
        /** As {@code ->>} gives it, the part is one of the texts. */
        READS_AS
    }
}
