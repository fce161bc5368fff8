package dev.blindfold.sql.parse;

import static dev.blindfold.sql.parse.Fields.only;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Turns the nodes of a FROM clause into {@link From}. */
public final class FromBuilder {
    private FromBuilder() {}

    static List<From> items(Node node, String field) {
        return Lists.map(node.children(field), FromBuilder::item);
    }

    static From item(Node node) {
        return switch (node.type()) {
            case "RangeVar" -> table(node, null);
            case "RangeTableSample" ->
                table(
                        only(node, "relation method args repeatable").child("relation"),
                        new From.Sample(
                                node.names("method"),
                                ExpressionBuilder.exprs(node, "args"),
                                ExpressionBuilder.optional(node, "repeatable")));
            case "RangeSubselect" ->
                new From.Derived(
                        StatementBuilder.query(
                                only(node, "lateral subquery alias").child("subquery")),
                        node.flag("lateral"),
                        alias(node));
            case "RangeFunction" -> functions(only(node, "lateral ordinality is_rowsfrom functions alias coldeflist"));
            case "JsonTable" -> new From.Functions(List.of(JsonSyntax.table(node)), false, alias(node), List.of());
            case "JoinExpr" ->
                join(only(node, "jointype isNatural larg rarg usingClause join_using_alias quals alias"));
            default -> throw Fields.unknown(node.type());
        };
    }

    static From.Table table(Node node, From.@Nullable Sample sample) {
        only(node, "schemaname relname inh relpersistence alias");
        return new From.Table(node.relationName(), !node.flag("inh"), alias(node), sample, Fields.position(node));
    }

    private static From.@Nullable Alias alias(Node node) {
        return Lists.ifPresent(
                node.optionalChild("alias"), alias -> new From.Alias(alias.text("aliasname"), alias.names("colnames")));
    }

    private static From join(Node node) {
        From.Join.Kind kind = From.Join.Kind.valueOf(Fields.words(node, "jointype", "JOIN_"));
        boolean merges = node.flag("isNatural") || node.has("usingClause");
        Expr on = merges
                ? null
                : Objects.requireNonNullElse(ExpressionBuilder.optional(node, "quals"), Expr.Literal.TRUE);
        return new From.Join(
                kind,
                item(node.child("larg")),
                item(node.child("rarg")),
                on,
                merges
                        ? new From.Using(
                                node.names("usingClause"),
                                Lists.ifPresent(node.optionalChild("join_using_alias"), it -> it.text("aliasname")))
                        : null,
                alias(node));
    }

    public static From.Functions functions(Node node) {
        List<Expr> calls = new ArrayList<>();
        for (Node pair : node.children("functions")) {
            if (pair.children("items").getLast().is("List")) {
                throw Fields.unknown("a column definition list inside ROWS FROM");
            }
            calls.add(ExpressionBuilder.expr(pair.children("items").getFirst()));
        }
        From.Alias alias = alias(node);
        List<Node> definitions =
                Lists.map(node.children("coldeflist"), column -> only(column, "colname typeName is_local"));
        if (!definitions.isEmpty()) {
            if (alias == null && calls.getFirst() instanceof Expr.Call call) {
                alias = From.Alias.of(call.name().getLast());
            }
            if (alias == null) {
                throw Fields.unknown("a column definition list with no alias");
            }
            alias = new From.Alias(alias.name(), Lists.map(definitions, column -> column.text("colname")));
        }
        return new From.Functions(
                calls,
                node.flag("ordinality"),
                alias,
                Lists.map(definitions, column -> ExpressionBuilder.typeName(column.child("typeName"))));
    }
}
