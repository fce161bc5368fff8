package dev.blindfold.server.table;

import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.ddl.SqlText;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;

/**
 * The collation and operator class of an index's key. Ciphertext can have neither, so they are kept in the index's
 * predicate, inside a call that the planner folds away.
 *
 * @param collation as SQL, or nothing; likewise the class, with its options
 */
record KeyNote(String collation, String operatorClass) {
    /** What is written after the column or expression of an element. */
    static KeyNote of(Node element, SqlText text, SqlText.Span span) {
        int start = element.has("name")
                ? text.dottedName(span.start()).end()
                : text.parenthesized(span.start()).end() + 1;
        String collation = "";
        if (element.has("collation")) {
            collation = Name.of(element.names("collation")).sql();
            start = text.dottedName(text.from(text.skip(start, "collate")).start())
                    .end();
        }
        int end = start;
        if (element.has("opclass")) {
            end = text.dottedName(text.from(start).start()).end();
            end = element.has("opclassopts") ? text.parenthesized(end).end() + 1 : end;
        }
        return new KeyNote(collation, text.text(text.between(start, end)));
    }

    boolean isEmpty() {
        return collation.isEmpty() && operatorClass.isEmpty();
    }

    /** As PostgreSQL would print it for a key of this type, with its defaults left out. It may find fault with it. */
    KeyNote judged(SchemaWork work, String method, String type) {
        String index = "CREATE INDEX ON %s USING %s (k %s %s)"
                .formatted(Scratch.TABLE, Name.quote(method), collate(), operatorClass);
        ParsedStatement printed = ParsedStatement.parse(Scratch.after(
                work,
                "k " + type,
                index,
                scratch -> work.texts("SELECT pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid = $1", scratch)
                        .getFirst()));
        SqlText text = new SqlText(printed);
        SqlText.Span keys = text.parenthesized(printed.node().child("relation").location());
        return of(printed.node().children("indexParams").getFirst(), text, keys);
    }

    /** The same predicate, with this note on the key at a place, counted from 1. */
    String around(String predicate, int place) {
        return "blindfold.as_declared(%s, %s::pg_catalog.text%s)"
                .formatted(predicate, SqlText.literal(Facet.HIDDEN_PREFIX + place + " " + operatorClass), collate());
    }

    private String collate() {
        return collation.isEmpty() ? "" : " COLLATE " + collation;
    }
}
