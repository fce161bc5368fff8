package dev.blindfold.sql.parse;

import static dev.blindfold.sql.parse.ExpressionBuilder.expr;
import static dev.blindfold.sql.parse.ExpressionBuilder.optional;
import static dev.blindfold.sql.parse.Fields.only;
import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.Window;
import dev.blindfold.sql.tree.With;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Turns libpg_query's statement nodes into {@link Statement}. What it does not know, it refuses. */
public final class StatementBuilder {
    private static final Set<String> TYPES =
            Set.of("SelectStmt", "InsertStmt", "UpdateStmt", "DeleteStmt", "MergeStmt");
    private static final Map<String, String> LOCKS = Map.of(
            "LCS_FORUPDATE",
            "UPDATE",
            "LCS_FORNOKEYUPDATE",
            "NO KEY UPDATE",
            "LCS_FORSHARE",
            "SHARE",
            "LCS_FORKEYSHARE",
            "KEY SHARE");
    private static final Map<String, String> WAITS = Map.of("LockWaitSkip", "SKIP LOCKED", "LockWaitError", "NOWAIT");

    private StatementBuilder() {}

    /** Whether the node reads or writes rows and defines nothing, as SELECT INTO would. */
    public static boolean isRowStatement(Node node) {
        Node first = node;
        while (first.has("larg")) {
            first = first.child("larg");
        }
        return TYPES.contains(node.type()) && !first.has("intoClause");
    }

    public static Statement statement(Node node) {
        return node.is("SelectStmt") ? query(node) : WriteBuilder.write(node);
    }

    static Query query(Node node) {
        only(
                node,
                "distinctClause targetList fromClause whereClause groupClause groupDistinct havingClause windowClause valuesLists sortClause limitOffset limitCount limitOption lockingClause withClause op all larg rarg");
        Query.Limit limit = new Query.Limit(
                optional(node, "limitCount"),
                optional(node, "limitOffset"),
                node.text("limitOption").equals("LIMIT_OPTION_WITH_TIES"));
        return new Query(
                with(node),
                body(node),
                ExpressionBuilder.order(node, "sortClause", StatementBuilder::key),
                limit,
                Lists.map(node.children("lockingClause"), StatementBuilder::lock));
    }

    static With with(Node statement) {
        Node node = statement.optionalChild("withClause");
        if (node == null) {
            return With.NONE;
        }
        return new With(node.flag("recursive"), Lists.map(node.children("ctes"), cte -> {
            String materialized = only(cte, "ctename aliascolnames ctematerialized ctequery search_clause cycle_clause")
                    .text("ctematerialized");
            return new With.Cte(
                    cte.text("ctename"),
                    cte.names("aliascolnames"),
                    materialized.endsWith("Default") ? null : materialized.endsWith("Always"),
                    statement(cte.child("ctequery")),
                    Lists.ifPresent(cte.optionalChild("search_clause"), StatementBuilder::search),
                    Lists.ifPresent(cte.optionalChild("cycle_clause"), StatementBuilder::cycle));
        }));
    }

    private static With.Search search(Node node) {
        only(node, "search_col_list search_breadth_first search_seq_column");
        return new With.Search(
                node.flag("search_breadth_first"), node.names("search_col_list"), node.text("search_seq_column"));
    }

    private static With.Cycle cycle(Node node) {
        only(node, "cycle_col_list cycle_mark_column cycle_mark_value cycle_mark_default cycle_path_column");
        return new With.Cycle(
                node.names("cycle_col_list"),
                node.text("cycle_mark_column"),
                expr(node.child("cycle_mark_value")),
                expr(node.child("cycle_mark_default")),
                node.text("cycle_path_column"));
    }

    static List<Target> targets(List<Node> nodes) {
        return Lists.map(
                nodes, target -> new Target(expr(only(target, "name val").child("val")), target.optionalText("name")));
    }

    private static Query.Body body(Node node) {
        if (node.has("larg")) {
            return new Query.SetOperation(
                    Fields.words(node, "op", "SETOP_"),
                    node.flag("all"),
                    query(node.child("larg")),
                    query(node.child("rarg")));
        }
        if (node.has("valuesLists")) {
            return new Query.Rows(
                    Lists.map(node.children("valuesLists"), row -> ExpressionBuilder.exprs(row, "items")));
        }
        Map<String, Window> windows = new LinkedHashMap<>();
        for (Node window : node.children("windowClause")) {
            if (windows.put(window.text("name"), WindowBuilder.definition(window)) != null) {
                throw new SqlException("42P20", "window \"" + window.text("name") + "\" is already defined");
            }
        }
        // Plain DISTINCT is a list of one empty node.
        List<Expr> distinctOn = node.has("distinctClause")
                ? node.children("distinctClause").stream()
                        .filter(item -> !item.type().isEmpty())
                        .map(StatementBuilder::key)
                        .toList()
                : null;
        return new Query.Select(
                distinctOn,
                targets(node.children("targetList")),
                FromBuilder.items(node, "fromClause"),
                optional(node, "whereClause"),
                groupBy(node),
                optional(node, "havingClause"),
                windows);
    }

    private static Expr key(Node node) {
        if (node.is("A_Const") && !node.has("ival")) {
            throw new SqlException(SqlState.SYNTAX_ERROR, "non-integer constant in ORDER BY, GROUP BY or DISTINCT ON");
        }
        return node.is("A_Const") ? new Expr.Ordinal(node.child("ival").number("ival") - 1) : expr(node);
    }

    /** DISTINCT changes nothing where there is only one grouping set. */
    private static List<Expr> groupBy(Node select) {
        List<Expr> keys = Lists.map(select.children("groupClause"), StatementBuilder::group);
        return select.flag("groupDistinct")
                        && keys.stream()
                                .anyMatch(key -> key instanceof Expr.Form it
                                        && it.syntax().isGroupingSet())
                ? Lists.concat(List.of(Query.Select.DISTINCT_SETS), keys)
                : keys;
    }

    private static Expr group(Node node) {
        if (node.is("RowExpr") && node.text("row_format").equals("COERCE_IMPLICIT_CAST")) {
            return new Expr.Form(Syntax.GROUP, Lists.map(node.children("args"), StatementBuilder::group));
        }
        if (!node.is("GroupingSet")) {
            return key(node);
        }
        Syntax syntax = switch (Fields.words(only(node, "kind content"), "kind", "GROUPING_SET_")) {
            case "ROLLUP" -> Syntax.ROLLUP;
            case "CUBE" -> Syntax.CUBE;
            case "SETS" -> Syntax.GROUPING_SETS;
            default -> Syntax.GROUP;
        };
        return new Expr.Form(syntax, Lists.map(node.children("content"), StatementBuilder::group));
    }

    private static Query.Lock lock(Node node) {
        only(node, "lockedRels strength waitPolicy");
        return new Query.Lock(
                requireNonNull(LOCKS.get(node.text("strength"))),
                Lists.map(
                        node.children("lockedRels"),
                        table -> table.relationName().toString()),
                WAITS.getOrDefault(node.text("waitPolicy"), ""));
    }
}
