package dev.blindfold.sql.ddl;

import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.ExpressionBuilder;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A statement that defines or maintains the schema, by what the proxy has to do about it. */
public sealed interface SchemaStatement {
    /** It makes no relation, and some forms of it cannot share a transaction. */
    record Maintenance() implements SchemaStatement {}

    /** DO, or a concurrent DROP, which may commit. */
    record Committing() implements SchemaStatement {}

    /**
     * SECURITY LABEL FOR blindfold.
     *
     * @param column the dotted name, or null for another kind of object
     */
    record Label(@Nullable List<String> column, @Nullable String words) implements SchemaStatement {}

    /** The name is the table's, and then the constraint's. */
    record ConstraintComment(List<String> name, String text) implements SchemaStatement {}

    record Alteration(TableAlteration alteration) implements SchemaStatement {}

    /** See {@link TableCreation}. */
    record NewTable() implements SchemaStatement {}

    /** CREATE FOREIGN TABLE ... PARTITION OF. */
    record NewShard(Name table) implements SchemaStatement {}

    /** See {@link IndexCreation}. */
    record NewIndex() implements SchemaStatement {}

    /** See {@link Renaming}. */
    record Rename() implements SchemaStatement {}

    record Drop(boolean cascades) implements SchemaStatement {}

    /** ALTER TYPE of an enum, which either adds a value or renames one. */
    record EnumChange(Name type, @Nullable String renamed, String value) implements SchemaStatement {}

    record Grant() implements SchemaStatement {}

    /** Statistics or a publication, which can be judged by the dependencies that it leaves. */
    record Observer() implements SchemaStatement {}

    /** It never evaluates a column. */
    record Blind() implements SchemaStatement {}

    /** Any other, which must not name an encrypted relation. */
    record Other() implements SchemaStatement {}

    static SchemaStatement of(ParsedStatement statement) {
        Node node = statement.node();
        return switch (node.type()) {
            case "VacuumStmt",
                    "ClusterStmt",
                    "ReindexStmt",
                    "AlterDatabaseStmt",
                    "CreateTableSpaceStmt",
                    "DropTableSpaceStmt",
                    "AlterSystemStmt",
                    "CreateSubscriptionStmt",
                    "AlterSubscriptionStmt",
                    "DropSubscriptionStmt",
                    "CheckPointStmt" -> new Maintenance();
            case "DoStmt" -> new Committing();
            case "DropStmt", "DropOwnedStmt" ->
                node.flag("concurrent")
                        ? new Committing()
                        : new Drop(node.text("behavior").equals("DROP_CASCADE"));
            case "SecLabelStmt" ->
                node.text("provider").equals("blindfold")
                        ? new Label(
                                node.text("objtype").equals("OBJECT_COLUMN") ? node.names("object") : null,
                                node.optionalText("label"))
                        : new Other();
            case "CommentStmt" ->
                node.text("objtype").equals("OBJECT_TABCONSTRAINT")
                        ? new ConstraintComment(node.names("object"), node.text("comment"))
                        : new Other();
            case "AlterTableStmt" -> new Alteration(TableAlteration.of(statement));
            case "CreateStmt" -> new NewTable();
            case "CreateForeignTableStmt" ->
                node.child("base").has("partbound")
                        ? new NewShard(node.child("base").child("relation").relationName())
                        : new Other();
            case "IndexStmt" -> new NewIndex();
            case "RenameStmt", "AlterObjectSchemaStmt" -> new Rename();
            case "AlterEnumStmt" ->
                new EnumChange(Name.of(node.names("typeName")), node.optionalText("oldVal"), node.text("newVal"));
            case "GrantStmt" -> new Grant();
            case "CreateStatsStmt", "CreatePublicationStmt", "AlterPublicationStmt" -> new Observer();
            case "TruncateStmt",
                    "AlterOwnerStmt",
                    "AlterObjectDependsStmt",
                    "CreateSeqStmt",
                    "AlterSeqStmt",
                    "CompositeTypeStmt" -> new Blind();
            default -> new Other();
        };
    }

    /** Whether it can give a table a column under a name that the policy file lists. */
    static boolean makesColumns(ParsedStatement statement) {
        return Set.of(
                        "CreateStmt",
                        "AlterTableStmt",
                        "RenameStmt",
                        "AlterObjectSchemaStmt",
                        "CreateTableAsStmt",
                        "SelectStmt",
                        "CreateSchemaStmt",
                        "DoStmt")
                .contains(statement.node().type());
    }

    /** Whether the only types that it can name are those of a routine. */
    static boolean typesOnlyRoutines(ParsedStatement statement) {
        return Set.of(
                        "DropStmt",
                        "CommentStmt",
                        "CreateFunctionStmt",
                        "AlterFunctionStmt",
                        "AlterOwnerStmt",
                        "AlterObjectSchemaStmt",
                        "RenameStmt",
                        "GrantStmt")
                .contains(statement.node().type());
    }

    /** The expressions over rows in an {@link Observer} or a {@link NewShard}. */
    static List<Clause> clauses(ParsedStatement statement) {
        List<Clause> clauses = new ArrayList<>();
        statement.node().walk(node -> {
            String field = node.is("StatsElem") ? "expr" : node.is("Constraint") ? "raw_expr" : "whereClause";
            node.children(field).forEach(value -> clauses.add(Clause.of(ExpressionBuilder.expr(value))));
        });
        return clauses;
    }
}
