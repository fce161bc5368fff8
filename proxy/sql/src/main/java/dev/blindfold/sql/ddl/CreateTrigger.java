package dev.blindfold.sql.ddl;

import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;

/** CREATE TRIGGER. */
public record CreateTrigger(ParsedStatement source, String name, Name table, boolean testsRows)
        implements CodeStatement {
    static CreateTrigger of(ParsedStatement statement) {
        Node node = statement.node();
        return new CreateTrigger(
                statement,
                node.text("trigname"),
                node.child("relation").relationName(),
                node.has("whenClause") && node.flag("row"));
    }

    /** The same trigger on another table. */
    public String on(String otherTable) {
        SqlText text = new SqlText(source);
        text.replace(text.dottedName(source.node().child("relation").location()), otherTable);
        return text.text(text.whole());
    }

    /** For one that has a WHEN. */
    public String withCondition(String condition) {
        SqlText text = new SqlText(source);
        text.replace(
                text.parenthesized(text.find(text.whole(), "when").getFirst().end()), condition);
        return text.text(text.whole());
    }

    /** A trigger's condition, after one of its table's columns has been renamed. */
    public static String renaming(String condition, String from, String to) {
        ParsedStatement statement = ParsedStatement.parse("SELECT " + condition);
        SqlText text = new SqlText(statement);
        statement.node().walk(node -> {
            if (node.is("ColumnRef") && node.names("fields").getLast().equals(from)) {
                text.replace(
                        text.dottedName(node.location()),
                        node.names("fields").getFirst() + "." + (to.matches("[a-z_][a-z_0-9]*") ? to : Name.quote(to)));
            }
        });
        return text.text(text.from("SELECT".length()));
    }
}
