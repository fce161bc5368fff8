package dev.blindfold.sql.ddl;

import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.ddl.TableAlteration.Action;
import dev.blindfold.sql.parse.Fields;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.error.SqlException;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Builds a {@link TableAlteration}. */
final class AlterationBuilder {
    private static final Set<String> BLIND = Set.of(
            "AT_SetNotNull",
            "AT_DropNotNull",
            "AT_SetStatistics",
            "AT_SetOptions",
            "AT_ResetOptions",
            "AT_DropIdentity",
            "AT_AlterConstraint",
            "AT_ChangeOwner",
            "AT_ClusterOn",
            "AT_DropCluster",
            "AT_SetLogged",
            "AT_SetUnLogged",
            "AT_DropOids",
            "AT_SetAccessMethod",
            "AT_SetTableSpace",
            "AT_SetRelOptions",
            "AT_ResetRelOptions",
            "AT_GenericOptions",
            "AT_ReplicaIdentity",
            "AT_EnableRowSecurity",
            "AT_DisableRowSecurity",
            "AT_ForceRowSecurity",
            "AT_NoForceRowSecurity",
            "AT_EnableTrig",
            "AT_EnableAlwaysTrig",
            "AT_EnableReplicaTrig",
            "AT_DisableTrig",
            "AT_EnableTrigAll",
            "AT_DisableTrigAll",
            "AT_EnableTrigUser",
            "AT_DisableTrigUser",
            "AT_DisableRule");

    private final Node statement;
    private final Node target;
    private final SqlText text;
    private final TableBuilder parts;

    AlterationBuilder(ParsedStatement parsed) {
        statement = Fields.only(parsed.node(), "relation cmds objtype missing_ok");
        target = statement.child("relation");
        text = new SqlText(parsed);
        parts = new TableBuilder(parsed);
    }

    TableAlteration alteration() {
        int afterName = text.skip(text.dottedName(target.location()).end(), ")", "*");
        List<SqlText.Span> spans = text.items(text.from(afterName));
        List<Node> nodes = statement.children("cmds");
        return new TableAlteration(
                target.relationName(),
                !target.flag("inh"),
                text.text(new SqlText.Span(text.whole().start(), afterName)),
                statement
                        .text("objtype")
                        .replace("OBJECT_", "ALTER ")
                        .replace('_', ' ')
                        .replace("MATVIEW", "MATERIALIZED VIEW"),
                Lists.generate(
                        nodes.size(),
                        i -> new TableAlteration.Step(
                                known(nodes.get(i), spans.get(i)), pass(nodes.get(i)), text.text(spans.get(i)))));
    }

    /** On a plain table, what is not known does no harm. */
    private Action known(Node node, SqlText.Span span) {
        try {
            return action(Fields.only(node, "subtype name num newowner def behavior missing_ok"), span);
        } catch (SqlException _) {
            return new TableAlteration.Unknown();
        }
    }

    private Action action(Node node, SqlText.Span span) {
        String name = node.text("name");
        String subtype = node.text("subtype");
        return switch (subtype) {
            case "AT_AddColumn" ->
                new TableAlteration.AddColumn(parts.column(node.child("def"), span.end()), node.flag("missing_ok"));
            case "AT_DropColumn" ->
                new TableAlteration.DropColumn(name, node.text("behavior").equals("DROP_CASCADE"));
            case "AT_ColumnDefault" -> new TableAlteration.SetDefault(name);
            case "AT_AlterColumnType" -> setType(name, node.child("def"), span);
            case "AT_SetStorage" -> new TableAlteration.SetStorage(name);
            case "AT_SetCompression" -> new TableAlteration.SetCompression(name);
            case "AT_SetExpression" ->
                new TableAlteration.SetExpression(name, parts.clauseIn(text.parenthesized(span.start())));
            case "AT_DropExpression" -> new TableAlteration.DropExpression(name);
            case "AT_AddIdentity", "AT_SetIdentity" -> new TableAlteration.SetIdentity(name);
            case "AT_AddConstraint" ->
                new TableAlteration.AddConstraint(parts.constraint(node.child("def"), span.end()));
            case "AT_DropConstraint" -> new TableAlteration.DropConstraint(name);
            case "AT_ValidateConstraint" -> new TableAlteration.ValidateConstraint(name);
            case "AT_AttachPartition", "AT_DetachPartition" ->
                new TableAlteration.Link(
                        target.relationName(),
                        node.child("def").child("name").relationName(),
                        subtype.equals("AT_AttachPartition"),
                        node.child("def").flag("concurrent"));
            case "AT_AddInherit", "AT_DropInherit" ->
                new TableAlteration.Link(
                        node.child("def").relationName(),
                        target.relationName(),
                        subtype.equals("AT_AddInherit"),
                        false);
            default -> BLIND.contains(subtype) ? new TableAlteration.Blind() : new TableAlteration.Unknown();
        };
    }

    private Action setType(String column, Node definition, SqlText.Span span) {
        Node collate =
                Fields.only(definition, "typeName collClause raw_default").optionalChild("collClause");
        Optional<SqlText.Span> using = text.find(span, "using").stream().findFirst();
        int typeEnd = collate != null
                ? collate.location()
                : using.map(SqlText.Span::start).orElse(span.end());
        return new TableAlteration.SetType(
                column,
                text.text(text.between(definition.child("typeName").location(), typeEnd)),
                collate == null ? null : Name.of(collate.names("collname")),
                using.map(word -> parts.clauseIn(new SqlText.Span(word.end(), span.end())))
                        .orElse(null));
    }

    private static int pass(Node node) {
        return switch (node.text("subtype")) {
            case "AT_DropColumn", "AT_DropConstraint", "AT_DropNotNull", "AT_DropIdentity", "AT_DropExpression" -> 0;
            case "AT_ColumnDefault" -> node.has("def") ? 5 : 0;
            case "AT_AlterColumnType" -> 1;
            case "AT_AddColumn" -> 2;
            case "AT_SetNotNull", "AT_SetExpression" -> 3;
            case "AT_AddConstraint" -> 4;
            default -> 6;
        };
    }
}
