package dev.blindfold.sql.ddl;

import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.command.Setting;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.Spellings;
import java.util.Set;

/** Tells the statements that are about the server or the session, and not about the contents of a database. */
public final class ServerStatement {
    private static final Set<String> ALWAYS = Set.of(
            "CreatedbStmt",
            "DropdbStmt",
            "AlterDatabaseStmt",
            "AlterDatabaseSetStmt",
            "AlterDatabaseRefreshCollStmt",
            "CreateRoleStmt",
            "AlterRoleStmt",
            "AlterRoleSetStmt",
            "DropRoleStmt",
            "GrantRoleStmt",
            "CreateTableSpaceStmt",
            "DropTableSpaceStmt",
            "AlterSystemStmt",
            "CheckPointStmt",
            "TransactionStmt",
            "DeallocateStmt",
            "DiscardStmt");
    private static final Set<String> SHARED_OBJECTS = Set.of("OBJECT_DATABASE", "OBJECT_ROLE", "OBJECT_TABLESPACE");

    private ServerStatement() {}

    /** For a query, that holds only if the relations and functions that it names are PostgreSQL's own. */
    public static boolean mayBeOne(ParsedStatement statement) {
        Node node = statement.node();
        return switch (node.type()) {
            case "SelectStmt" ->
                statement.isRowStatement()
                        && Spellings.functions(statement).stream().noneMatch(ServerStatement::handlesLargeObjects);
            case "VariableSetStmt", "VariableShowStmt" ->
                !Setting.of(statement).name().contains(".");
            case "GrantStmt", "CommentStmt" -> SHARED_OBJECTS.contains(node.text("objtype"));
            case "AlterOwnerStmt" -> SHARED_OBJECTS.contains(node.text("objectType"));
            case "RenameStmt" -> SHARED_OBJECTS.contains(node.text("renameType"));
            default -> ALWAYS.contains(node.type());
        };
    }

    private static boolean handlesLargeObjects(Name function) {
        return function.name().matches("lo_.*|loread|lowrite");
    }
}
