package dev.blindfold.sql.parse;

import static dev.blindfold.sql.parse.Fields.only;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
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
        List<From.Definition> definitions = new ArrayList<>();
        for (Node pair : node.children("functions")) {
            definitions.addAll(
                    definitions(calls.size(), pair.children("items").getLast().children("items")));
            calls.add(ExpressionBuilder.expr(pair.children("items").getFirst()));
        }
        if (node.has("coldeflist")) {
            if (calls.size() > 1 || node.flag("ordinality") || !definitions.isEmpty()) {
                throw new SqlException(
                        SqlState.SYNTAX_ERROR,
                        "with several functions or WITH ORDINALITY, a column definition list must be inside ROWS FROM()");
            }
            definitions.addAll(definitions(0, node.children("coldeflist")));
        }
        return new From.Functions(calls, node.flag("ordinality"), alias(node), definitions);
    }

    private static List<From.Definition> definitions(int call, List<Node> columns) {
        return Lists.map(
                columns,
                it -> new From.Definition(
                        call,
                        only(it, "colname typeName is_local").text("colname"),
                        ExpressionBuilder.typeName(it.child("typeName"))));
    }
}
