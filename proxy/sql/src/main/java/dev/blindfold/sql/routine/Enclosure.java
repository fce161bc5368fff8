package dev.blindfold.sql.routine;

import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A statement that does something with the rows of a query inside it. */
public sealed interface Enclosure {
    String query();

    /**
     * DECLARE, or CREATE TABLE AS with its rows, which SELECT INTO comes to.
     *
     * @param head all before the query
     * @param unless the table of IF NOT EXISTS
     */
    record Feeding(String head, String query, @Nullable Name unless) implements Enclosure {
        @Override
        public String toString() {
            return "Feeding";
        }
    }

    /** COPY of a query. */
    record Export(String query) implements Enclosure {
        @Override
        public String toString() {
            return "Export";
        }
    }

    static Optional<Enclosure> of(ParsedStatement statement) {
        Node node = statement.node();
        return Optional.ofNullable(
                switch (node.type()) {
                    case "DeclareCursorStmt" -> {
                        Tokens tokens = new Tokens(statement.sql());
                        String head = tokens.until("for") + " FOR ";
                        yield new Feeding(head, tokens.text(tokens.position() + 1, tokens.size()), null);
                    }
                    case "CopyStmt" -> {
                        Tokens tokens = new Tokens(statement.sql());
                        yield tokens.accept("copy", "(") ? new Export(tokens.until(")")) : null;
                    }
                    case "CreateTableAsStmt" ->
                        node.text("objtype").equals("OBJECT_TABLE")
                                        && node.child("query").is("SelectStmt")
                                        && !node.child("into").flag("skipData")
                                ? tableAs(node, new Tokens(statement.sql()))
                                : null;
                    case "SelectStmt" -> node.has("intoClause") ? selectInto(new Tokens(statement.sql())) : null;
                    default -> null;
                });
    }

    private static Feeding tableAs(Node node, Tokens tokens) {
        String head = tokens.until("as") + " AS ";
        int first = tokens.position() + 1;
        tokens.moveTo(tokens.size() - 2);
        int end = tokens.accept("with", "data") ? tokens.size() - 2 : tokens.size();
        return new Feeding(head, tokens.text(first, end), node.flag("if_not_exists") ? name(node.child("into")) : null);
    }

    private static Feeding selectInto(Tokens tokens) {
        String before = tokens.until("into");
        tokens.next();
        int first = tokens.position();
        while (tokens.at("local", "global", "temp", "temporary", "unlogged")) {
            tokens.next();
        }
        String persistence = tokens.text(first, tokens.position());
        tokens.accept("table");
        String head = "CREATE %s TABLE %s AS "
                .formatted(persistence, Name.of(tokens.dottedName()).sql());
        return new Feeding(head, before + " " + tokens.text(tokens.position(), tokens.size()), null);
    }

    private static Name name(Node into) {
        Node table = into.child("rel");
        return table.text("relpersistence").equals("t")
                ? new Name("pg_temp", table.text("relname"))
                : table.relationName();
    }
}
