package dev.blindfold.sql.introspect;

import dev.blindfold.sql.parse.Node;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Tells whether a statement does more with views' definitions than return them. The database has some only sealed, and
 * the proxy opens those wherever they stand whole in a result. This goes by names, and errs towards yes.
 */
final class DefinitionUses {
    static final String FUNCTION = "pg_get_viewdef";

    private static final Set<String> VIEWS = Set.of("pg_views", "pg_matviews", "pg_policies", "views");

    /** These keep their arguments' text in one piece, but for blanks and the closing semicolon. */
    private static final Set<String> JOINING = Set.of("concat", "concat_ws", "string_agg", "btrim", "ltrim", "rtrim");

    private final Set<String> columns =
            new HashSet<>(Set.of("definition", "view_definition", "qual", "with_check", FUNCTION));
    private final Set<String> rows = new HashSet<>(VIEWS);
    private boolean computed;

    private DefinitionUses() {}

    static boolean computeWithThem(Node statement) {
        if (!Set.of("SelectStmt", "PrepareStmt").contains(statement.type()) || statement.has("intoClause")) {
            return true;
        }
        DefinitionUses uses = new DefinitionUses();
        int known;
        do {
            known = uses.columns.size() + uses.rows.size();
            uses.query(statement.is("PrepareStmt") ? statement.child("query") : statement, true);
        } while (uses.columns.size() + uses.rows.size() > known);
        return uses.computed;
    }

    /** Returns whether an output may hold a definition. The names of the result's outputs are of no further use. */
    private boolean query(Node select, boolean isResult) {
        if (!select.is("SelectStmt") && !select.has("op")) {
            computed = true;
            return false;
        }
        boolean holds = false;
        for (Node target : select.children("targetList")) {
            Node value = target.child("val");
            if (isStar(value) || carries(value)) {
                holds = true;
                // Without a name, the output has one that is made from the expression.
                computed |= !isResult && !target.has("name") && !value.is("ColumnRef") && !isCall(value, FUNCTION);
                Optional.ofNullable(target.optionalText("name")).ifPresent(columns::add);
            }
        }
        for (String field : select.fields().keySet()) {
            for (Node child : field.equals("targetList") ? List.<Node>of() : select.children(field)) {
                if (field.equals("larg") || field.equals("rarg")) {
                    boolean inBranch = query(child, isResult);
                    // The outputs go by the left branch's names.
                    computed |= inBranch && !isResult && field.equals("rarg");
                    holds |= inBranch;
                } else {
                    consume(child);
                }
            }
        }
        return holds;
    }

    /** Whether an expression's value may hold a definition. */
    private boolean carries(Node expr) {
        if (expr.is("ColumnRef")) {
            computed |= isStar(expr) || rows.contains(expr.names("fields").getLast());
            return columns.contains(expr.names("fields").getLast());
        }
        if (expr.is("SubLink") && expr.text("subLinkType").equals("EXPR_SUBLINK")) {
            return query(expr.child("subselect"), false);
        }
        Set<String> passing = passingFields(expr);
        boolean holds = isCall(expr, FUNCTION);
        for (String field : expr.fields().keySet()) {
            for (Node child : expr.children(field)) {
                if (passing.contains(field)) {
                    holds |= carries(child);
                } else {
                    consume(child);
                }
            }
        }
        return holds && !expr.is("NullTest");
    }

    private static Set<String> passingFields(Node expr) {
        return switch (expr.type()) {
            case "TypeCast" ->
                expr.child("typeName").has("typmods")
                                || !Set.of("text", "varchar", "character_data")
                                        .contains(expr.child("typeName")
                                                .names("names")
                                                .getLast())
                        ? Set.of()
                        : Set.of("arg");
            case "CollateClause", "NullTest" -> Set.of("arg");
            case "CoalesceExpr" -> Set.of("args");
            case "CaseExpr" -> Set.of("args", "defresult");
            case "CaseWhen" -> Set.of("result");
            case "A_Expr" -> expr.names("name").getLast().equals("||") ? Set.of("lexpr", "rexpr") : Set.of();
            case "FuncCall" -> JOINING.contains(expr.names("funcname").getLast()) ? Set.of("args") : Set.of();
            default -> Set.of();
        };
    }

    /** Visits a part whose values, if it has any, are computed with. */
    private void consume(Node part) {
        if (part.is("RangeSubselect") || part.is("CommonTableExpr") || part.isRelation()) {
            source(part);
        } else if (part.is("SubLink") && part.text("subLinkType").equals("EXISTS_SUBLINK")) {
            query(part.child("subselect"), false);
        } else {
            boolean holds = part.is("SelectStmt") ? query(part, false) : carries(part);
            computed |= holds;
        }
    }

    private void source(Node item) {
        boolean holds = item.isRelation()
                ? rows.contains(item.text("relname"))
                : query(item.child(item.is("RangeSubselect") ? "subquery" : "ctequery"), false);
        if (holds) {
            Node alias = item.optionalChild("alias");
            rows.add(alias == null ? item.text("ctename") + item.text("relname") : alias.text("aliasname"));
            columns.addAll(alias == null ? item.names("aliascolnames") : alias.names("colnames"));
        }
    }

    private static boolean isStar(Node expr) {
        return expr.is("ColumnRef") && expr.names("fields").getLast().isEmpty();
    }

    private static boolean isCall(Node expr, String function) {
        return expr.is("FuncCall") && expr.names("funcname").getLast().equals(function);
    }
}
