package dev.blindfold.sql.parse;

import static dev.blindfold.sql.parse.ExpressionBuilder.expr;
import static dev.blindfold.sql.parse.ExpressionBuilder.optional;
import static dev.blindfold.sql.parse.Fields.only;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.With;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/** Turns the nodes of INSERT, UPDATE, DELETE and MERGE into {@link Write}. */
final class WriteBuilder {
    private static final String COMMON = "relation withClause returningClause ";

    private WriteBuilder() {}

    static Write write(Node node) {
        if (!node.has("relation")) {
            throw Fields.unknown(node.type());
        }
        With with = StatementBuilder.with(node);
        From.Table table = FromBuilder.table(node.child("relation"), null);
        List<Target> returning = node.has("returningClause") ? returning(node.child("returningClause")) : List.of();
        return switch (node.type()) {
            case "InsertStmt" -> {
                only(node, COMMON + "cols selectStmt onConflictClause override");
                yield new Write.Insert(
                        with,
                        table,
                        Lists.map(node.children("cols"), WriteBuilder::column),
                        Lists.map(node.children("cols"), ExpressionBuilder::steps),
                        overriding(node),
                        Lists.ifPresent(node.optionalChild("selectStmt"), StatementBuilder::query),
                        Lists.ifPresent(node.optionalChild("onConflictClause"), WriteBuilder::onConflict),
                        returning);
            }
            case "UpdateStmt" -> {
                only(node, COMMON + "targetList whereClause fromClause");
                yield new Write.Update(
                        with,
                        table,
                        assignments(node),
                        FromBuilder.items(node, "fromClause"),
                        optional(node, "whereClause"),
                        returning);
            }
            case "DeleteStmt" -> {
                only(node, COMMON + "usingClause whereClause");
                yield new Write.Delete(
                        with, table, FromBuilder.items(node, "usingClause"), optional(node, "whereClause"), returning);
            }
            case "MergeStmt" -> {
                only(node, COMMON + "sourceRelation joinCondition mergeWhenClauses");
                yield new Write.Merge(
                        with,
                        table,
                        FromBuilder.item(node.child("sourceRelation")),
                        expr(node.child("joinCondition")),
                        Lists.map(node.children("mergeWhenClauses"), WriteBuilder::when),
                        returning);
            }
            default -> throw Fields.unknown(node.type());
        };
    }

    private static List<Target> returning(Node node) {
        List<Target> renames = Lists.map(
                only(node, "options exprs").children("options"),
                it -> new Target(
                        new Expr.Keyword(Fields.words(only(it, "option value"), "option", "RETURNING_OPTION_"), -1),
                        it.text("value")));
        return Lists.concat(renames, StatementBuilder.targets(node.children("exprs")));
    }

    private static String column(Node node) {
        return only(node, "name indirection").text("name");
    }

    private static String overriding(Node node) {
        return node.text("override").endsWith("_VALUE")
                ? Fields.words(node, "override", "OVERRIDING_").replace(" VALUE", "")
                : "";
    }

    private static List<Write.Assignment> assignments(Node node) {
        List<Write.Assignment> assignments = new ArrayList<>();
        Expr source = Expr.Literal.NULL;
        for (Node target : node.children("targetList")) {
            Node value = only(target, "name indirection val").child("val");
            boolean shared = value.is("MultiAssignRef");
            // The parser repeats the source for each column. With one copy, a literal that is secret is so for all.
            source = shared && value.number("colno") == 1 ? expr(value.child("source")) : source;
            assignments.add(new Write.Assignment(
                    target.text("name"), ExpressionBuilder.steps(target), shared ? share(value, source) : expr(value)));
        }
        return assignments;
    }

    /** One column's share of {@code SET (a, b) = ...}. */
    private static Expr share(Node node, Expr source) {
        int index = node.number("colno") - 1;
        int count = node.number("ncolumns");

        List<Expr> items = switch (source) {
            case Expr.Form(var syntax, var operands) when syntax == Syntax.ROW -> operands;
            case Expr.Subquery it
            when it.kind() == Expr.Subquery.Use.SCALAR && it.query().body() instanceof Query.Select select ->
                Target.values(select.targets());
            default -> throw Fields.unknown("this source of a multiple-column assignment");
        };
        boolean starred = items.stream().anyMatch(Expr.Star.class::isInstance);
        if (!starred && items.size() != count) {
            throw new SqlException(SqlState.SYNTAX_ERROR, "number of columns does not match number of values");
        }
        if (!starred && !(source instanceof Expr.Subquery)) {
            return items.get(index);
        }
        Query row = source instanceof Expr.Subquery it
                ? it.query()
                : Query.of(Query.Select.of(Target.unnamed(items), List.of(), null));
        // Each column runs the subquery anew, so it must not be free to pick another row.
        if (!row.limit().equals(Query.Limit.NONE)) {
            throw Fields.unknown("LIMIT in a multiple-column assignment");
        }
        if (starred) {
            // Only the binder knows how many columns a * has. It compares those of a union.
            Query none = Query.of(Query.Select.of(
                    Target.unnamed(Collections.nCopies(count, Expr.Literal.NULL)), List.of(), Expr.Literal.FALSE));
            row = Query.of(new Query.SetOperation("UNION", true, row, none));
        }
        From.Alias alias = new From.Alias("source", Lists.generate(count, i -> "c" + i));
        return Expr.Subquery.of(
                Expr.Subquery.Use.SCALAR,
                Query.of(Query.Select.of(
                        Target.unnamed(List.of(Expr.Column.of(alias.name(), "c" + index))),
                        List.of(new From.Derived(row, false, alias)),
                        null)));
    }

    private static Write.OnConflict onConflict(Node node) {
        Node infer = only(node, "action infer targetList whereClause").optionalChild("infer");
        infer = infer == null ? new Node("", Map.of()) : only(infer, "indexElems whereClause conname");
        if (infer.children("indexElems").stream()
                .anyMatch(key -> !key.text("ordering").endsWith("DEFAULT")
                        || !key.text("nulls_ordering").endsWith("DEFAULT"))) {
            throw new SqlException(
                    SqlState.INVALID_COLUMN_REFERENCE, "a sort order is not allowed in ON CONFLICT clause");
        }
        List<Expr> keys = Lists.map(
                infer.children("indexElems"),
                key -> only(key, "name expr ordering nulls_ordering").has("name")
                        ? new Expr.Column(List.of(key.text("name")), Position.NONE)
                        : expr(key.child("expr")));
        return new Write.OnConflict(
                keys,
                optional(infer, "whereClause"),
                infer.optionalText("conname"),
                assignments(node),
                optional(node, "whereClause"),
                Write.OnConflict.EXCLUDED);
    }

    private static Write.When when(Node node) {
        only(node, "matchKind commandType override condition targetList values");
        Write.When.Match matched = Write.When.Match.valueOf(
                node.text("matchKind").replace("MERGE_WHEN_", "").replace("_BY_TARGET", ""));
        Write.When.Action action = Write.When.Action.valueOf(Fields.words(node, "commandType", "CMD_"));
        return new Write.When(
                matched,
                optional(node, "condition"),
                action,
                overriding(node),
                action == Write.When.Action.INSERT ? inserted(node) : assignments(node));
    }

    private static List<Write.Assignment> inserted(Node node) {
        List<Node> columns = node.children("targetList");
        List<Expr> values = ExpressionBuilder.exprs(node, "values");
        if (!columns.isEmpty() && columns.size() != values.size()) {
            throw new SqlException(
                    SqlState.SYNTAX_ERROR, "INSERT has a different number of expressions and target columns");
        }
        return Lists.generate(
                values.size(),
                i -> columns.isEmpty()
                        ? Write.Assignment.of("", values.get(i))
                        : new Write.Assignment(
                                column(columns.get(i)), ExpressionBuilder.steps(columns.get(i)), values.get(i)));
    }
}
