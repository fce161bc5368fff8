package dev.blindfold.sql.ddl;

import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import java.util.Optional;

/** A statement that needs some database to have no other sessions. */
public sealed interface DatabaseStatement {
    /** The database that has to be free. */
    String subject();

    /** CREATE DATABASE, whose subject is the template. */
    record Create(String name, String subject) implements DatabaseStatement {}

    record Drop(String subject) implements DatabaseStatement {}

    record Rename(String subject) implements DatabaseStatement {}

    /** SET TABLESPACE. */
    record Move(String subject) implements DatabaseStatement {}

    static Optional<DatabaseStatement> of(ParsedStatement statement) {
        Node node = statement.node();
        String name = node.text("dbname");
        return switch (node.type()) {
            case "CreatedbStmt" ->
                Optional.of(new Create(name, option(node, "template").orElse("template1")));
            case "DropdbStmt" -> Optional.of(new Drop(name));
            case "AlterDatabaseStmt" -> option(node, "tablespace").map(_ -> new Move(name));
            case "RenameStmt" ->
                node.text("renameType").equals("OBJECT_DATABASE")
                        ? Optional.of(new Rename(node.text("subname")))
                        : Optional.empty();
            default -> Optional.empty();
        };
    }

    private static Optional<String> option(Node statement, String name) {
        return statement.children("options").stream()
                .filter(option -> option.text("defname").equals(name) && option.has("arg"))
                .map(option -> option.child("arg").text("sval"))
                .findFirst();
    }
}
