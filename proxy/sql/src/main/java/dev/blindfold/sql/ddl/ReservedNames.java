package dev.blindfold.sql.ddl;

import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Keeps clients' DDL off the schema {@code blindfold} and off every name that starts with {@code bf$}. */
public final class ReservedNames {
    private static final String SCHEMA = "blindfold";
    private static final String RESERVED_NAME = "42939";
    private static final Set<String> CONSTANT_FIELDS = Set.of("sval", "comment", "label");
    private static final Set<String> SCHEMA_FIELDS = Set.of("schemaname", "newschema");

    /** Lists of names that do not spell an object which the statement makes or changes. */
    private static final Set<String> USES = Set.of("FuncCall", "ColumnRef", "Constraint", "GrantRoleStmt");

    private ReservedNames() {}

    public static void refuse(ParsedStatement statement) {
        refuse(statement.node());
    }

    private static void refuse(Node statement) {
        if (statement.is("CreateEnumStmt")) {
            // Its values are spelt like names in the tree.
            refuse(new Node("", Map.of("typeName", statement.children("typeName"))));
            return;
        }
        boolean aboutSchemas = statement.fields().containsValue("OBJECT_SCHEMA")
                || statement.fields().containsValue("OBJECT_EXTENSION")
                || statement.fields().containsValue("ACL_TARGET_ALL_IN_SCHEMA");
        // Backups have this statement, and it does no harm.
        boolean harmless = statement.is("CommentStmt") && aboutSchemas;
        statement.walk(node -> node.fields().forEach((field, value) -> {
            if (value instanceof String text && (node.is("String") || !CONSTANT_FIELDS.contains(field))) {
                refuseHidden(text);
                if (text.equals(SCHEMA) && !harmless && (aboutSchemas || SCHEMA_FIELDS.contains(field))) {
                    throw protectedSchema();
                }
            } else if (value instanceof List<?>
                    && !USES.contains(node.type())
                    && isInSchema(node.names(field), statement)) {
                throw protectedSchema();
            }
        }));
    }

    /** With the schema on the search path, any name could mean one of its objects. */
    public static SqlException onSearchPath() {
        return protectedSchema()
                .with(
                        SqlException.HINT,
                        "Take it out of search_path, where \"$user\" also means it for a role of that name.");
    }

    private static boolean isInSchema(List<String> name, Node statement) {
        // Such a name ends with a column or a constraint, after the table.
        int trailing =
                Stream.of("OBJECT_COLUMN", "OBJECT_TABCONSTRAINT").anyMatch(statement.fields()::containsValue) ? 2 : 1;
        return name.size() > trailing && name.get(name.size() - trailing - 1).equals(SCHEMA);
    }

    private static void refuseHidden(String name) {
        if (name.startsWith(Facet.HIDDEN_PREFIX)) {
            throw new SqlException(
                    RESERVED_NAME, "names that start with " + Facet.HIDDEN_PREFIX + " are reserved for the proxy");
        }
    }

    private static SqlException protectedSchema() {
        return new SqlException(SqlState.INSUFFICIENT_PRIVILEGE, "the schema blindfold belongs to the proxy");
    }
}
