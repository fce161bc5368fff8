package dev.blindfold.sql.ddl;

import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.Spellings;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A statement of the schema, as far as it bears on routines and triggers. */
public sealed interface CodeStatement
        permits CreateRoutine,
                CreateTrigger,
                CodeStatement.Block,
                CodeStatement.Label,
                CodeStatement.Reshaping,
                CodeStatement.Other {
    /** DO. */
    record Block(String language, String body) implements CodeStatement {
        @Override
        public String toString() {
            return "Block";
        }
    }

    /**
     * It may drop, rename or alter routines and triggers, and gives none a new body.
     *
     * @param ofRoutines false if only triggers can be affected
     */
    record Reshaping(boolean ofRoutines, @Nullable ColumnRename column) implements CodeStatement {}

    /** SECURITY LABEL. */
    record Label() implements CodeStatement {}

    record ColumnRename(Name table, String from, String to) {}

    /**
     * Any other.
     *
     * @param calls the routines that its expressions call
     * @param isPlanned whether the proxy plans those expressions, and does not leave them to the database
     */
    record Other(Set<Name> calls, boolean isPlanned) implements CodeStatement {}

    static CodeStatement of(ParsedStatement statement) {
        Node node = statement.node();
        return switch (node.type()) {
            case "CreateFunctionStmt" -> CreateRoutine.of(statement);
            case "CreateTrigStmt" -> CreateTrigger.of(statement);
            case "DoStmt" ->
                new Block(
                        option(node, "args", "language").orElse("plpgsql"),
                        option(node, "args", "as").orElse(""));
            case "SecLabelStmt" -> new Label();
            case "DropStmt" ->
                new Reshaping(
                        node.text("behavior").equals("DROP_CASCADE")
                                || node.text("removeType").matches("OBJECT_(FUNCTION|PROCEDURE|ROUTINE|AGGREGATE)"),
                        null);
            case "RenameStmt" ->
                new Reshaping(
                        true,
                        node.text("renameType").equals("OBJECT_COLUMN")
                                ? new ColumnRename(
                                        node.child("relation").relationName(),
                                        node.text("subname"),
                                        node.text("newname"))
                                : null);
            case "AlterObjectSchemaStmt", "AlterFunctionStmt", "DropOwnedStmt" -> new Reshaping(true, null);
            default ->
                new Other(
                        calls(statement),
                        Set.of("ViewStmt", "CreateTableAsStmt", "SelectStmt", "CreatePolicyStmt", "AlterPolicyStmt")
                                .contains(node.type()));
        };
    }

    static Optional<String> option(Node statement, String list, String name) {
        return statement.children(list).stream()
                .filter(option -> option.text("defname").equals(name))
                .map(option -> option.names("arg").getFirst())
                .findFirst();
    }

    /** Without the proxy's own functions, which the planner rewrites. */
    private static Set<Name> calls(ParsedStatement statement) {
        Set<Name> called = Spellings.functions(statement);
        called.removeIf(name -> "blindfold".equals(name.schema()));
        return called;
    }
}
