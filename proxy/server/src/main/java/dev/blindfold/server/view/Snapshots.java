package dev.blindfold.server.view;

import dev.blindfold.server.introspect.EditedText;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.values.error.SqlException;
import java.util.LinkedHashMap;
import java.util.Map;

/** CREATE TABLE AS, SELECT INTO and materialized views, which would copy a column to where it has no label. */
public final class Snapshots {
    private Snapshots() {}

    public static String create(SchemaWork work, ParsedStatement statement) {
        Node query = statement.node().is("SelectStmt")
                ? withoutInto(statement.node())
                : statement.node().child("query");
        if (!query.is("SelectStmt")) {
            throw SqlException.refusal("CREATE TABLE AS EXECUTE is not supported", "Write the query out.");
        }
        StoredQuery.ifEncrypted(work, statement, query).ifPresent(stored -> {
            throw SqlException.refusal(
                    "a new table or a materialized view cannot be filled from "
                            + stored.encryptedColumns().stream()
                                    .map(column -> "encrypted column " + column.name())
                                    .findFirst()
                                    .orElse("a view of encrypted columns"),
                    "Create the table, with LIKE or with labels of its own, and fill it with INSERT ... SELECT.");
        });
        EditedText edited = work.context()
                .catalog()
                .introspection()
                .rewrite(statement, work.context().catalog());
        return edited.sql().equals(statement.sql()) ? work.forward(statement) : work.runEdited(edited.sql());
    }

    /** In a set operation, INTO belongs to the first SELECT. */
    private static Node withoutInto(Node select) {
        Map<String, Object> fields = new LinkedHashMap<>(select.fields());
        fields.remove("intoClause");
        fields.computeIfPresent("larg", (_, left) -> withoutInto((Node) left));
        return new Node(select.type(), fields);
    }
}
