package dev.blindfold.sql.parse;

import dev.blindfold.sql.tree.Position;
import dev.blindfold.values.error.SqlException;

/** Guards the tree builders: a node or a field that they do not know is a refusal, never skipped. */
public final class Fields {
    private Fields() {}

    /** Refuses a node with any field but these, which are separated by spaces, and positions. */
    public static Node only(Node node, String known) {
        for (String field : node.fields().keySet()) {
            boolean position = field.endsWith("location") || field.endsWith("list_start") || field.endsWith("list_end");
            if (!position && !(" " + known + " ").contains(" " + field + " ")) {
                throw unknown(field);
            }
        }
        return node;
    }

    public static SqlException unknown(String syntax) {
        return SqlException.refusal(
                "this syntax (" + syntax + ") is not supported in a statement that uses an encrypted table",
                "Write the statement without it, or apply it to plain tables in a statement of its own.");
    }

    static Position position(Node node) {
        return new Position(node.location());
    }

    /** The part of an enum's name after its prefix, as SQL words. */
    static String words(Node node, String field, String prefix) {
        return node.text(field).substring(prefix.length()).replace('_', ' ');
    }
}
