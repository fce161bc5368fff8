package dev.blindfold.server.table;

import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.ddl.IndexCreation;
import dev.blindfold.sql.ddl.SqlText;
import org.jspecify.annotations.Nullable;

/**
 * The collation and operator class of an index's key. Ciphertext can have neither, so they are kept in the index's
 * predicate, inside a call that the planner folds away.
 *
 * @param operatorClass as SQL with its options, or nothing
 */
record KeyNote(@Nullable Name collation, String operatorClass) {
    KeyNote(IndexCreation.Key key) {
        this(key.collation(), key.operatorClass());
    }

    boolean isEmpty() {
        return collation == null && operatorClass.isEmpty();
    }

    /** As PostgreSQL would print it for a key of this type, with its defaults left out. It may find fault with it. */
    KeyNote judged(SchemaWork work, String method, String type) {
        String index = "CREATE INDEX ON %s USING %s (k %s %s)"
                .formatted(Scratch.TABLE, Name.quote(method), collate(), operatorClass);
        IndexCreation printed = IndexCreation.printed(Scratch.after(
                work,
                "k " + type,
                index,
                scratch -> work.texts("SELECT pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid = $1", scratch)
                        .getFirst()));
        return new KeyNote(printed.keys().getFirst());
    }

    /** The same predicate, with this note on the key at a place, counted from 1. */
    String around(String predicate, int place) {
        return "blindfold.as_declared(%s, %s::pg_catalog.text%s)"
                .formatted(predicate, SqlText.literal(Facet.HIDDEN_PREFIX + place + " " + operatorClass), collate());
    }

    private String collate() {
        return collation == null ? "" : " COLLATE " + collation.sql();
    }
}
