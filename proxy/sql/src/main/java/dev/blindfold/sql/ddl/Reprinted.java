package dev.blindfold.sql.ddl;

import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import java.util.List;
import java.util.Set;

/** Mends the one common expression that PostgreSQL prints in a form which it reads as another. */
public final class Reprinted {
    private Reprinted() {}

    /**
     * IN over varchar prints as {@code = ANY ((ARRAY[...])::text[])}, where the cast would go to each element. Left out,
     * it is supplied as it was.
     */
    public static String asWritten(String printed) {
        ParsedStatement statement = ParsedStatement.parse(printed);
        SqlText text = new SqlText(statement);
        statement.node().walk(node -> {
            if (Set.of("AEXPR_OP_ANY", "AEXPR_OP_ALL").contains(node.text("kind"))
                    && isCast(node.child("lexpr"), "text")
                    && isCast(node.child("rexpr"), "text")) {
                Node cast = node.child("rexpr");
                List<Node> elements = cast.child("arg").children("elements");
                if (!elements.isEmpty() && elements.stream().allMatch(element -> isCast(element, "varchar"))) {
                    text.replace(new SqlText.Span(cast.location(), text.closing(cast.location(), statement.end())), "");
                }
            }
        });
        return text.text(text.whole());
    }

    public static String expression(String printed) {
        return asWritten("SELECT " + printed).substring("SELECT ".length());
    }

    private static boolean isCast(Node node, String type) {
        return node.is("TypeCast")
                && node.child("typeName").names("names").getLast().equals(type);
    }
}
