package dev.blindfold.server.session;

import dev.blindfold.server.execute.Context;
import dev.blindfold.sql.bind.WrittenQuery;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.tree.Lists;
import java.util.List;
import java.util.stream.Stream;

/** Keeps a limited user from giving a value to an encrypted column that is not theirs, however the write is then planned. */
final class WriteRights {
    private final Context context;

    private WriteRights(Context context) {
        this.context = context;
    }

    static void require(Context context, Node statement) {
        if (context.identity().isLimited()) {
            statement.walk(new WriteRights(context)::visit);
        }
    }

    private void visit(Node node) {
        switch (node.type()) {
            case "InsertStmt" -> {
                if (node.has("selectStmt")) {
                    require(node, namesIn(node, "cols"));
                }
                node.children("onConflictClause").forEach(clause -> requireAssigned(node, clause));
            }
            case "UpdateStmt" -> requireAssigned(node, node);
            case "MergeStmt" -> node.children("mergeWhenClauses").forEach(clause -> requireAssigned(node, clause));
            case "CopyStmt" -> {
                if (node.flag("is_from")) {
                    require(node, node.names("attlist"));
                }
            }
            default -> {}
        }
    }

    private void requireAssigned(Node write, Node clause) {
        if (clause.has("targetList") || clause.has("values")) {
            require(write, namesIn(clause, "targetList"));
        }
    }

    /** No names stand for all. */
    private void require(Node write, List<String> names) {
        context.catalog().relation(write.child("relation").relationName()).stream()
                .flatMap(table -> reached(table, names))
                .forEach(context.identity()::requireWrite);
    }

    /** A stub does not show where its columns lead, so all those of its tables count. */
    private Stream<EncryptedColumn> reached(Relation table, List<String> names) {
        String query = table.expansion();
        if (query != null) {
            return WrittenQuery.parse(query).bindUnexpanded(context.catalog()).tables().values().stream()
                    .flatMap(below -> reached(below, List.of()));
        }
        return table.columns().stream()
                .filter(column -> names.isEmpty() || names.contains(column.name()))
                .flatMap(column -> Stream.ofNullable(column.encrypted()));
    }

    private static List<String> namesIn(Node node, String field) {
        return Lists.map(node.children(field), target -> target.text("name"));
    }
}
