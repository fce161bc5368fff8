package dev.blindfold.sql.parse;

import static dev.blindfold.sql.parse.Fields.only;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Part;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TypeName;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Turns the nodes of the SQL/JSON functions, and of IS JSON, into {@link Expr.Phrase}. */
final class JsonSyntax {
    private final List<Part> parts = new ArrayList<>();

    private JsonSyntax() {}

    static Expr expr(Node node) {
        JsonSyntax it = new JsonSyntax();
        return switch (node.type()) {
            case "JsonObjectConstructor" -> it.constructor("json_object", node, it::member);
            case "JsonArrayConstructor" -> it.constructor("json_array", node, it::value);
            case "JsonArrayQueryConstructor" -> arrayOfQuery(only(node, "query output format absent_on_null"));
            case "JsonArrayAgg", "JsonObjectAgg" -> aggregate(node);
            case "JsonParseExpr" ->
                it.open("json")
                        .value(only(node, "expr unique_keys").child("expr"))
                        .uniqueKeys(node.flag("unique_keys"))
                        .close("json");
            case "JsonScalarExpr" ->
                it.open("json_scalar").operand(only(node, "expr").child("expr")).close("json_scalar");
            case "JsonSerializeExpr" ->
                it.open("json_serialize")
                        .value(only(node, "expr output").child("expr"))
                        .returning(node)
                        .close("json_serialize");
            case "JsonIsPredicate" -> it.predicate(only(node, "expr format item_type unique_keys"));
            case "JsonFuncExpr" ->
                it.query(only(node, "op context_item pathspec passing output on_empty on_error wrapper quotes"));
            default -> throw Fields.unknown(node.type());
        };
    }

    static Expr table(Node node) {
        only(node, "context_item pathspec passing columns on_error alias lateral");
        return new JsonSyntax()
                .open(Expr.Phrase.JSON_TABLE)
                .value(node.child("context_item"))
                .path(",", node)
                .passing(node)
                .columns(node)
                .behaviours(node)
                .close(Expr.Phrase.JSON_TABLE);
    }

    private Expr constructor(String name, Node node, Consumer<Node> item) {
        open(name).list(only(node, "exprs output absent_on_null unique").children("exprs"), item);
        if (node.has("exprs")) {
            words(node.flag("absent_on_null") ? "ABSENT ON NULL" : "NULL ON NULL");
        }
        return uniqueKeys(node.flag("unique")).returning(node).close(name);
    }

    /** PostgreSQL runs these as its older aggregates. */
    private static Expr aggregate(Node node) {
        Node clauses = only(
                only(node, "constructor arg absent_on_null unique").child("constructor"),
                "output agg_filter agg_order over");
        boolean object = node.is("JsonObjectAgg");
        Node argument = node.child("arg");
        Node value = only(object ? only(argument, "key value").child("value") : argument, "raw_expr format");
        String function = (object ? "json_object_agg" : "json_agg")
                + (node.flag("unique") ? "_unique" : "")
                + (node.flag("absent_on_null") ? "_strict" : "");
        Expr.Call call = new Expr.Call(
                List.of("pg_catalog", function),
                Lists.concat(ExpressionBuilder.exprs(argument, "key"), ExpressionBuilder.exprs(value, "raw_expr")),
                Expr.Call.Style.PLAIN,
                ExpressionBuilder.order(clauses, "agg_order", ExpressionBuilder::expr),
                ExpressionBuilder.optional(clauses, "agg_filter"),
                Lists.ifPresent(clauses.optionalChild("over"), WindowBuilder::over),
                Fields.position(clauses));
        return new Expr.JsonAggregate(call, isMarkedJson(value), returned(clauses));
    }

    private static @Nullable TypeName returned(Node node) {
        Node output = node.optionalChild("output");
        if (output == null) {
            return null;
        }
        isMarkedJson(output.child("returning"));
        return ExpressionBuilder.typeName(output.child("typeName"));
    }

    /** Whether an aggregate's value or result is marked FORMAT JSON. */
    private static boolean isMarkedJson(Node node) {
        if (!node.child("format").text("encoding").equals("JS_ENC_DEFAULT")) {
            throw Fields.unknown("ENCODING in a JSON aggregate");
        }
        return hasFormat(node);
    }

    /** The aggregate over the query's rows, which is how PostgreSQL defines it. */
    private static Expr arrayOfQuery(Node node) {
        Query query = StatementBuilder.query(node.child("query"));
        Query first = query;
        while (first.body() instanceof Query.SetOperation operation) {
            first = operation.left();
        }
        List<Expr> outputs = first.body() instanceof Query.Select select
                ? Target.values(select.targets())
                : ((Query.Rows) first.body()).rows().getFirst();
        if (outputs.stream().anyMatch(Expr.Star.class::isInstance)) {
            throw Fields.unknown("* in the query of JSON_ARRAY");
        }
        if (outputs.size() != 1) {
            throw new SqlException(SqlState.SYNTAX_ERROR, "subquery must return only one column");
        }
        Expr array = new Expr.JsonAggregate(
                Expr.Call.of("pg_catalog", "json_agg_strict", Expr.Column.of("elements", "element")),
                isMarkedJson(node),
                returned(node));
        From rows = new From.Derived(query, false, new From.Alias("elements", List.of("element")));
        return Expr.Subquery.of(
                Expr.Subquery.Use.SCALAR,
                Query.of(Query.Select.of(List.of(new Target(array, "json_array")), List.of(rows), null)));
    }

    private Expr predicate(Node node) {
        String kind = Fields.words(node, "item_type", "JS_TYPE_");
        return words("(")
                .operand(node.child("expr"))
                .words(kind.equals("ANY") ? "IS JSON" : "IS JSON " + kind)
                .uniqueKeys(node.flag("unique_keys"))
                .close("");
    }

    private Expr query(Node node) {
        String name = node.text("op").replace("_OP", "").toLowerCase(Locale.ROOT);
        return open(name)
                .value(node.child("context_item"))
                .words(",")
                .operand(node.child("pathspec"))
                .passing(node)
                .returning(node)
                .wrapping(node)
                .behaviours(node)
                .close(name);
    }

    private JsonSyntax columns(Node node) {
        return words("COLUMNS (").list(node.children("columns"), this::column).words(")");
    }

    private void column(Node node) {
        only(node, "coltype name typeName pathspec format wrapper quotes columns on_empty on_error");
        switch (node.text("coltype")) {
            case "JTC_NESTED" -> path("NESTED PATH", node).columns(node);
            case "JTC_FOR_ORDINALITY" -> name(node).words("FOR ORDINALITY");
            case "JTC_EXISTS" ->
                name(node).type(node).words("EXISTS").path("PATH", node).behaviours(node);
            default ->
                name(node)
                        .type(node)
                        .format(node)
                        .path("PATH", node)
                        .wrapping(node)
                        .behaviours(node);
        }
    }

    private JsonSyntax path(String keyword, Node node) {
        Node path = node.optionalChild("pathspec");
        if (path == null) {
            return this;
        }
        words(keyword)
                .add(new Part.JsonPath(
                        ExpressionBuilder.expr(only(path, "string name").child("string"))));
        return path.has("name") ? words("AS").name(path) : this;
    }

    private JsonSyntax passing(Node node) {
        return node.has("passing")
                ? words("PASSING")
                        .list(
                                node.children("passing"),
                                it -> value(only(it, "val name").child("val"))
                                        .words("AS")
                                        .name(it))
                : this;
    }

    private JsonSyntax wrapping(Node node) {
        String wrapper = Fields.words(node, "wrapper", "JSW_");
        if (!wrapper.equals("UNSPEC")) {
            words(wrapper.equals("NONE") ? "WITHOUT WRAPPER" : "WITH " + wrapper + " WRAPPER");
        }
        String quotes = Fields.words(node, "quotes", "JS_QUOTES_");
        return quotes.equals("UNSPEC") ? this : words(quotes + " QUOTES");
    }

    private JsonSyntax behaviours(Node node) {
        return behaviour(node, "on_empty", "ON EMPTY").behaviour(node, "on_error", "ON ERROR");
    }

    private JsonSyntax behaviour(Node node, String field, String occasion) {
        Node behaviour = node.optionalChild(field);
        if (behaviour == null) {
            return this;
        }
        words(Fields.words(only(behaviour, "btype expr"), "btype", "JSON_BEHAVIOR_"));
        behaviour.children("expr").forEach(this::operand);
        return words(occasion);
    }

    private JsonSyntax returning(Node node) {
        Node output = node.optionalChild("output");
        return output == null
                ? this
                : words("RETURNING")
                        .type(only(output, "typeName returning"))
                        .format(only(output.child("returning"), "format"));
    }

    private JsonSyntax member(Node node) {
        return operand(only(node, "key value").child("key")).words(":").value(node.child("value"));
    }

    private JsonSyntax value(Node node) {
        return operand(only(node, "raw_expr format").child("raw_expr")).format(node);
    }

    private JsonSyntax format(Node node) {
        if (!hasFormat(node)) {
            return this;
        }
        String encoding = Fields.words(node.child("format"), "encoding", "JS_ENC_");
        return words(encoding.equals("DEFAULT") ? "FORMAT JSON" : "FORMAT JSON ENCODING " + encoding);
    }

    private static boolean hasFormat(Node node) {
        return !only(node.child("format"), "format_type encoding")
                .text("format_type")
                .equals("JS_FORMAT_DEFAULT");
    }

    private JsonSyntax uniqueKeys(boolean unique) {
        return unique ? words("WITH UNIQUE KEYS") : this;
    }

    private JsonSyntax list(List<Node> items, Consumer<Node> item) {
        for (int i = 0; i < items.size(); i++) {
            if (i > 0) {
                words(",");
            }
            item.accept(items.get(i));
        }
        return this;
    }

    private JsonSyntax operand(Node node) {
        return add(new Part.Operand(ExpressionBuilder.expr(node)));
    }

    private JsonSyntax type(Node node) {
        return add(new Part.Type(ExpressionBuilder.typeName(node.child("typeName"))));
    }

    private JsonSyntax name(Node node) {
        return add(new Part.Name(node.text("name")));
    }

    private JsonSyntax open(String name) {
        return words(name.toUpperCase(Locale.ROOT) + "(");
    }

    private Expr close(String name) {
        return new Expr.Phrase(name, List.copyOf(words(")").parts));
    }

    private JsonSyntax words(String sql) {
        return add(new Part.Words(sql));
    }

    private JsonSyntax add(Part part) {
        parts.add(part);
        return this;
    }
}
