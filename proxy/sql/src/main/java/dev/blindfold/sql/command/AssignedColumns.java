package dev.blindfold.sql.command;

import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.tree.Lists;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * The columns of one table to which a write or a COPY gives values.
 *
 * @param names none stands for all
 */
public record AssignedColumns(Name table, List<String> names) {
    /** For each write in the statement, at any depth. */
    public static List<AssignedColumns> in(ParsedStatement statement) {
        List<AssignedColumns> found = new ArrayList<>();
        statement
                .node()
                .walk(node -> listsOf(node)
                        .forEach(names -> found.add(
                                new AssignedColumns(node.child("relation").relationName(), names))));
        return found;
    }

    private static Stream<List<String>> listsOf(Node node) {
        return switch (node.type()) {
            case "InsertStmt" ->
                Stream.concat(
                        node.has("selectStmt") ? Stream.of(namesIn(node, "cols")) : Stream.empty(),
                        assigned(node.children("onConflictClause")));
            case "UpdateStmt" -> assigned(List.of(node));
            case "MergeStmt" -> assigned(node.children("mergeWhenClauses"));
            case "CopyStmt" -> node.flag("is_from") ? Stream.of(node.names("attlist")) : Stream.empty();
            default -> Stream.empty();
        };
    }

    private static Stream<List<String>> assigned(List<Node> clauses) {
        return clauses.stream()
                .filter(clause -> clause.has("targetList") || clause.has("values"))
                .map(clause -> namesIn(clause, "targetList"));
    }

    private static List<String> namesIn(Node node, String field) {
        return Lists.map(node.children(field), target -> target.text("name"));
    }
}
