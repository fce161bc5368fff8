package dev.blindfold.sql.ddl;

import dev.blindfold.sql.bind.WrittenQuery;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.Fields;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Turns the parser's nodes into a {@link QueryDefinition}. What it does not know, it refuses. */
public final class QueryDefinitionBuilder {
    private QueryDefinitionBuilder() {}

    /** Empty for a statement of another kind. */
    public static Optional<QueryDefinition> of(ParsedStatement statement) {
        Node node = statement.node();
        return Optional.ofNullable(
                switch (node.type()) {
                    case "ViewStmt" ->
                        view(statement, Fields.only(node, "view aliases query replace options withCheckOption"));
                    case "CreateTableAsStmt" ->
                        tableAs(statement, Fields.only(node, "query into objtype if_not_exists"));
                    case "SelectStmt" -> selectInto(statement, node);
                    case "RefreshMatViewStmt" ->
                        new QueryDefinition.Refresh(
                                Fields.only(node, "concurrent skipData relation")
                                        .child("relation")
                                        .relationName(),
                                node.flag("concurrent"),
                                !node.flag("skipData"));
                    case "CreatePolicyStmt", "AlterPolicyStmt" ->
                        policy(
                                statement,
                                Fields.only(node, "policy_name table cmd_name permissive roles qual with_check"));
                    case "RuleStmt" ->
                        rule(
                                statement,
                                Fields.only(node, "relation rulename whereClause event instead actions replace"));
                    default -> null;
                });
    }

    private static QueryDefinition view(ParsedStatement statement, Node node) {
        List<String> options = new ArrayList<>(options(node));
        if (!node.text("withCheckOption").equals("NO_CHECK_OPTION")) {
            options.add("check_option = " + (node.text("withCheckOption").startsWith("LOCAL") ? "local" : "cascaded"));
        }
        return new QueryDefinition.View(
                destination(node.child("view"), node.names("aliases"), with(options)),
                node.flag("replace"),
                options.stream().anyMatch(option -> option.matches("\"?check_option\\b.*")),
                new WrittenQuery(statement, node.child("query")));
    }

    private static QueryDefinition tableAs(ParsedStatement statement, Node node) {
        if (!node.child("query").is("SelectStmt")) {
            throw SqlException.refusal(
                    "CREATE TABLE AS EXECUTE has to be a client's own statement", "Write the query out.");
        }
        return new QueryDefinition.Copy(
                into(node.child("into")),
                node.text("objtype").equals("OBJECT_MATVIEW"),
                node.flag("if_not_exists"),
                !node.child("into").flag("skipData"),
                new WrittenQuery(statement, node.child("query")));
    }

    /** In a set operation, INTO belongs to the first SELECT. */
    private static QueryDefinition selectInto(ParsedStatement statement, Node node) {
        Node first = node;
        while (first.has("larg")) {
            first = first.child("larg");
        }
        return new QueryDefinition.Copy(
                into(first.child("intoClause")), false, false, true, new WrittenQuery(statement, withoutInto(node)));
    }

    private static QueryDefinition policy(ParsedStatement statement, Node node) {
        Name table = node.child("table").relationName();
        String target = " POLICY " + Name.quote(node.text("policy_name")) + " ON " + table.sql();
        String head = node.is("AlterPolicyStmt")
                ? "ALTER" + target
                : "CREATE" + target + (node.flag("permissive") ? "" : " AS RESTRICTIVE") + " FOR "
                        + node.text("cmd_name");
        List<String> roles = Lists.map(
                node.children("roles"),
                role -> role.has("rolename")
                        ? Name.quote(role.text("rolename"))
                        : role.text("roletype").substring("ROLESPEC_".length()));
        List<Node> from = List.of(new Node("RangeVar", node.child("table").fields()));
        return new QueryDefinition.Policy(
                node.text("policy_name"),
                table,
                head + (roles.isEmpty() ? "" : " TO " + String.join(", ", roles)),
                Lists.ifPresent(node.optionalChild("qual"), it -> selecting(statement, from, it)),
                Lists.ifPresent(node.optionalChild("with_check"), it -> selecting(statement, from, it)));
    }

    private static QueryDefinition rule(ParsedStatement statement, Node node) {
        return new QueryDefinition.Rule(
                node.text("rulename"),
                node.child("relation").relationName(),
                node.text("event").substring("CMD_".length()),
                Lists.ifPresent(node.optionalChild("whereClause"), it -> selecting(statement, List.of(), it)),
                node.children("actions").stream()
                        .filter(action -> !action.is("NotifyStmt"))
                        .map(action -> new WrittenQuery(statement, action))
                        .toList());
    }

    private static WrittenQuery selecting(ParsedStatement statement, List<Node> from, Node condition) {
        return new WrittenQuery(
                statement, new Node("SelectStmt", Map.of("fromClause", from, "whereClause", condition)));
    }

    private static Node withoutInto(Node select) {
        Map<String, Object> fields = new LinkedHashMap<>(select.fields());
        fields.remove("intoClause");
        fields.computeIfPresent("larg", (_, left) -> withoutInto((Node) left));
        return new Node(select.type(), fields);
    }

    static Destination into(Node into) {
        Fields.only(into, "rel colNames accessMethod options onCommit tableSpaceName skipData");
        String onCommit = into.text("onCommit").substring("ONCOMMIT_".length()).replace('_', ' ');
        return destination(
                into.child("rel"),
                into.names("colNames"),
                (into.has("accessMethod") ? " USING " + Name.quote(into.text("accessMethod")) : "")
                        + with(options(into))
                        + (onCommit.equals("NOOP") ? "" : " ON COMMIT " + onCommit)
                        + (into.has("tableSpaceName") ? " TABLESPACE " + Name.quote(into.text("tableSpaceName")) : ""));
    }

    private static Destination destination(Node relation, List<String> columns, String clauses) {
        String persistence = switch (relation.text("relpersistence")) {
            case "t" -> "TEMPORARY";
            case "u" -> "UNLOGGED";
            default -> "";
        };
        return new Destination(relation.relationName(), persistence, columns, clauses);
    }

    private static String with(List<String> options) {
        return options.isEmpty() ? "" : " WITH (" + String.join(", ", options) + ")";
    }

    /** The database reads any option's value from a string. */
    private static List<String> options(Node owner) {
        return Lists.map(
                owner.children("options"),
                option -> (option.has("defnamespace") ? Name.quote(option.text("defnamespace")) + "." : "")
                        + Name.quote(option.text("defname"))
                        + (option.has("arg")
                                ? " = " + Printer.print(Expr.Literal.string(valueOf(option.child("arg"))))
                                : ""));
    }

    private static String valueOf(Node value) {
        return switch (value.type()) {
            case "Integer" -> Integer.toString(value.number("ival"));
            case "Float" -> value.text("fval");
            case "Boolean" -> Boolean.toString(value.flag("boolval"));
            case "String" -> value.text("sval");
            case "TypeName" -> String.join(".", value.names("names"));
            default -> throw Fields.unknown(value.type());
        };
    }

    /** Whether a statement may give an object another name or schema. */
    public static boolean renames(ParsedStatement statement) {
        return statement.node().is("RenameStmt") || statement.node().is("AlterObjectSchemaStmt");
    }
}
