package dev.blindfold.sql.secrecy;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Trees;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;

/** The ways in which values move through expressions, for the analysis of what is secret. */
public final class Flow {
    private static final Set<String> COMPARISONS =
            Set.of("=", "<>", "<", "<=", ">", ">=", "~~", "~~*", "!~~", "!~~*", "~", "~*", "!~", "!~*");

    /** Their arguments name something in the database, and are no part of the result. */
    private static final Set<String> LOOKUPS = Set.of("nextval", "currval", "current_setting");

    private Flow() {}

    /** The operands whose values, and not merely whose truth or number, make the expression's value. */
    public static List<Expr> sources(Expr expr) {
        return switch (expr) {
            case Expr.Operator it when COMPARISONS.contains(it.name().getLast()) -> List.of();
            case Expr.Quantified _ -> List.of();
            case Expr.Form it when it.syntax().shape() == Syntax.Shape.CASE -> caseResults(it);
            case Expr.Form it
            when it.syntax() == Syntax.GROUPING
                    || (it.syntax().isPredicate() && !it.syntax().isLogical()) -> List.of();
            case Expr.Call it ->
                it.function().equals("count") || it.function().equals(Effects.HAS_WORDS) ? List.of() : arguments(it);
            case Expr.Subquery it ->
                it.left() != null
                                || it.kind() == Expr.Subquery.Use.EXISTS
                                || it.query().names().isEmpty()
                        ? List.of()
                        : Lineage.outputs(it.query(), 0);
            default -> Trees.children(expr);
        };
    }

    /** The sets of operands that the expression compares or combines with each other. */
    static List<List<Expr>> meetings(Expr expr) {
        return switch (expr) {
            case Expr.Form it
            when it.syntax().isLogical() || it.syntax().isGroupingSet() || it.syntax() == Syntax.ROW -> List.of();
            case Expr.Form it
            when it.syntax().shape() == Syntax.Shape.CASE -> {
                List<Expr> tests = new ArrayList<>(it.operands());
                Set<Expr> results = Collections.newSetFromMap(new IdentityHashMap<>());
                results.addAll(caseResults(it));
                tests.removeIf(results::contains);
                yield it.syntax() == Syntax.CASE ? List.of(caseResults(it)) : List.of(tests, caseResults(it));
            }
            case Expr.Call it -> List.of(arguments(it));
            case Expr.Subquery it
            when it.left() != null -> {
                List<Expr> left = Expr.Form.parts(Syntax.ROW, it.left());
                int width = it.query().names().size();
                yield Lists.generate(
                        width,
                        i -> Lists.concat(
                                left.size() == width ? List.of(left.get(i)) : left, Lineage.outputs(it.query(), i)));
            }
            default -> byField(Trees.children(expr));
        };
    }

    public static List<Expr> caseResults(Expr.Form form) {
        List<Expr> results = new ArrayList<>();
        for (int i = form.syntax() == Syntax.CASE ? 1 : 2; i < form.operands().size() - 1; i += 2) {
            results.add(form.operands().get(i));
        }
        results.add(form.operands().getLast());
        return results;
    }

    /** Rows of one width meet field by field. */
    private static List<List<Expr>> byField(List<Expr> operands) {
        List<List<Expr>> rows = Lists.map(operands, operand -> Expr.Form.parts(Syntax.ROW, operand));
        if (rows.isEmpty()
                || rows.stream().anyMatch(row -> row.size() != rows.getFirst().size())) {
            return List.of(operands);
        }
        return Lists.generate(rows.getFirst().size(), i -> Lists.map(rows, row -> row.get(i)));
    }

    private static List<Expr> arguments(Expr.Call call) {
        if (LOOKUPS.contains(call.function())) {
            return List.of();
        }
        List<Expr> arguments = new ArrayList<>(call.arguments());
        if (call.over() != null
                && arguments.size() > 1
                && Set.of("lag", "lead", "nth_value").contains(call.function())) {
            arguments.remove(1);
        }
        if (call.style() == Expr.Call.Style.WITHIN_GROUP) {
            call.order().forEach(key -> arguments.add(key.value()));
        }
        return arguments;
    }
}
