package dev.blindfold.sql.parse;

import static dev.blindfold.sql.parse.Fields.only;
import static dev.blindfold.sql.parse.Fields.position;
import static dev.blindfold.sql.parse.Fields.unknown;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.SortKey;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.TypeName;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.SqlType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Turns libpg_query's expression nodes into {@link Expr}. */
public final class ExpressionBuilder {
    private ExpressionBuilder() {}

    /** Parses one expression, such as a column's default. */
    public static Expr parse(String sql) {
        Node select = ParsedStatement.parse("SELECT (" + sql + "\n)").node();
        return expr(select.children("targetList").getFirst().child("val"));
    }

    /** The name of a built-in type, for a cast. */
    public static TypeName nameOf(SqlType type) {
        return ((Expr.Cast) parse("NULL::" + BuiltinTypes.spelling(type))).type();
    }

    public static Expr expr(Node node) {
        return switch (node.type()) {
            case "ColumnRef" -> column(only(node, "fields"));
            case "A_Const" -> literal(only(node, "ival fval boolval sval bsval isnull"));
            case "ParamRef" -> new Expr.Param(only(node, "number").number("number") - 1, position(node));
            case "TypeCast" ->
                new Expr.Cast(expr(only(node, "arg typeName").child("arg")), typeName(node.child("typeName")));
            case "CollateClause" ->
                new Expr.Collate(expr(only(node, "arg collname").child("arg")), node.names("collname"));
            case "A_Expr" -> operator(only(node, "kind name lexpr rexpr"));
            case "BoolExpr" -> form(node.text("boolop").replace("_EXPR", ""), only(node, "boolop args"), "args");
            case "NullTest" -> form(node.text("nulltesttype"), only(node, "arg nulltesttype"), "arg");
            case "BooleanTest" -> form(node.text("booltesttype"), only(node, "arg booltesttype"), "arg");
            case "CoalesceExpr" -> form("COALESCE", only(node, "args"), "args");
            case "MinMaxExpr" -> form(node.text("op").replace("IS_", ""), only(node, "op args"), "args");
            case "A_ArrayExpr" -> form("ARRAY", only(node, "elements"), "elements");
            case "RowExpr" -> form("ROW", only(node, "args row_format"), "args");
            case "GroupingFunc" -> form("GROUPING", only(node, "args"), "args");
            case "CaseExpr" -> caseOf(only(node, "arg args defresult"));
            case "FuncCall" ->
                call(
                        only(
                                node,
                                "funcname args agg_order agg_filter over agg_within_group agg_star agg_distinct func_variadic funcformat"));
            case "NamedArgExpr" ->
                new Expr.Named(
                        node.text("name"), expr(only(node, "arg name argnumber").child("arg")));
            case "SubLink" -> subquery(only(node, "subLinkType testexpr operName subselect"));
            case "A_Indirection" ->
                new Expr.Path(expr(only(node, "arg indirection").child("arg")), steps(node));
            case "SQLValueFunction" -> keyword(only(node, "op typmod"));
            case "SetToDefault" -> Expr.Keyword.DEFAULT;
            case "MergeSupportFunc" -> Expr.Phrase.MERGE_ACTION;
            default -> JsonSyntax.expr(node);
        };
    }

    public static TypeName typeName(Node node) {
        only(node, "names typmods typemod arrayBounds");
        return new TypeName(node.names("names"), exprs(node, "typmods"), node.has("arrayBounds"));
    }

    static List<Expr> exprs(Node node, String field) {
        return Lists.map(node.children(field), ExpressionBuilder::expr);
    }

    static @Nullable Expr optional(Node node, String field) {
        return node.has(field) ? expr(node.child(field)) : null;
    }

    static List<Expr.Step> steps(Node node) {
        return Lists.map(node.children("indirection"), step -> switch (step.type()) {
            case "String" -> new Expr.Step(step.text("sval"), null, null, false);
            case "A_Indices" ->
                new Expr.Step(null, optional(step, "lidx"), optional(step, "uidx"), step.flag("is_slice"));
            default -> {
                if (!node.is("A_Indirection")) {
                    throw unknown("an assignment to .*");
                }
                yield Expr.Step.EVERY_FIELD;
            }
        });
    }

    static List<SortKey> order(Node node, String field, Function<Node, Expr> key) {
        return Lists.map(node.children(field), item -> {
            String nulls = only(item, "node sortby_dir sortby_nulls useOp").text("sortby_nulls");
            return new SortKey(
                    key.apply(item.child("node")),
                    item.text("sortby_dir").equals("SORTBY_DESC"),
                    item.names("useOp"),
                    nulls.endsWith("DEFAULT") ? null : nulls.endsWith("FIRST"));
        });
    }

    private static Expr form(String syntax, Node node, String field) {
        return new Expr.Form(Syntax.valueOf(syntax), exprs(node, field));
    }

    private static Expr column(Node node) {
        List<String> names = node.names("fields");
        return node.children("fields").getLast().is("A_Star")
                ? new Expr.Star(names.subList(0, names.size() - 1), position(node))
                : new Expr.Column(names, position(node));
    }

    private static Expr literal(Node node) {
        Position at = position(node);
        if (node.has("ival")) {
            return new Expr.Literal(
                    Expr.Literal.Kind.NUMBER,
                    Integer.toString(node.child("ival").number("ival")),
                    at);
        }
        if (node.has("fval")) {
            return new Expr.Literal(Expr.Literal.Kind.NUMBER, node.child("fval").text("fval"), at);
        }
        if (node.has("boolval")) {
            return new Expr.Literal(
                    Expr.Literal.Kind.BOOLEAN,
                    Boolean.toString(node.child("boolval").flag("boolval")),
                    at);
        }
        if (node.has("bsval")) {
            return new Expr.Literal(Expr.Literal.Kind.BITS, node.child("bsval").text("bsval"), at);
        }
        return node.has("sval")
                ? new Expr.Literal(Expr.Literal.Kind.STRING, node.child("sval").text("sval"), at)
                : Expr.Literal.NULL;
    }

    private static Expr keyword(Node node) {
        String word = node.text("op").substring("SVFOP_".length());
        return word.endsWith("_N")
                ? new Expr.Keyword(word.substring(0, word.length() - 2), node.number("typmod"))
                : new Expr.Keyword(word, -1);
    }

    private static Expr operator(Node node) {
        List<String> name = node.names("name");
        List<Expr> operands = Lists.concat(exprs(node, "lexpr"), exprs(node, "rexpr"));
        String kind = node.text("kind").substring("AEXPR_".length());
        return switch (kind) {
            case "OP", "LIKE", "ILIKE", "SIMILAR" -> new Expr.Operator(name, operands, position(node));
            case "OP_ANY", "OP_ALL" ->
                new Expr.Quantified(operands.getFirst(), name, kind.equals("OP_ALL"), operands.getLast());
            case "DISTINCT", "NOT_DISTINCT" -> new Expr.Form(Syntax.valueOf("IS_" + kind + "_FROM"), operands);
            case "IN" -> new Expr.Form(name.getLast().equals("=") ? Syntax.IN : Syntax.NOT_IN, operands);
            case "NULLIF", "BETWEEN", "NOT_BETWEEN" -> new Expr.Form(Syntax.valueOf(kind), operands);
            case "BETWEEN_SYM", "NOT_BETWEEN_SYM" -> new Expr.Form(Syntax.valueOf(kind + "METRIC"), operands);
            default -> throw unknown(kind);
        };
    }

    private static Expr caseOf(Node node) {
        List<Expr> operands = new ArrayList<>(exprs(node, "arg"));
        for (Node when : node.children("args")) {
            operands.add(expr(only(when, "expr result").child("expr")));
            operands.add(expr(when.child("result")));
        }
        operands.add(node.has("defresult") ? expr(node.child("defresult")) : Expr.Literal.NULL);
        return new Expr.Form(node.has("arg") ? Syntax.SIMPLE_CASE : Syntax.CASE, operands);
    }

    private static Expr call(Node node) {
        Expr.Call.Style style = Expr.Call.Style.PLAIN;
        if (node.flag("agg_star")) {
            style = Expr.Call.Style.STAR;
        } else if (node.flag("agg_distinct")) {
            style = Expr.Call.Style.DISTINCT;
        } else if (node.flag("func_variadic")) {
            style = Expr.Call.Style.VARIADIC;
        } else if (node.flag("agg_within_group")) {
            style = Expr.Call.Style.WITHIN_GROUP;
        }
        return new Expr.Call(
                node.names("funcname"),
                exprs(node, "args"),
                style,
                order(node, "agg_order", ExpressionBuilder::expr),
                optional(node, "agg_filter"),
                Lists.ifPresent(node.optionalChild("over"), WindowBuilder::over),
                position(node));
    }

    private static Expr subquery(Node node) {
        Query query = StatementBuilder.query(node.child("subselect"));
        String kind = node.text("subLinkType").replace("_SUBLINK", "");
        return switch (kind) {
            case "EXPR" -> Expr.Subquery.of(Expr.Subquery.Use.SCALAR, query);
            case "EXISTS", "ARRAY" -> Expr.Subquery.of(Expr.Subquery.Use.valueOf(kind), query);
            case "ANY", "ALL" ->
                new Expr.Subquery(
                        Expr.Subquery.Use.valueOf(kind),
                        optional(node, "testexpr"),
                        node.has("operName") ? node.names("operName") : List.of("="),
                        query);
            default -> throw unknown(kind);
        };
    }
}
