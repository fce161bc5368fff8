package dev.blindfold.sql.rewrite;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Capability;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.plan.Formula;
import dev.blindfold.sql.secrecy.Flow;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** CASE, COALESCE, NULLIF, GREATEST and LEAST, which pick one of their operands and so can pick among ciphertexts. */
final class Choices {
    private final Rewriter rewriter;
    private final ExpressionRewriter exprs;

    Choices(Rewriter rewriter) {
        this.rewriter = rewriter;
        this.exprs = rewriter.exprs();
    }

    Operand rewrite(Expr.Form form) {
        return switch (form.syntax()) {
            case CASE, SIMPLE_CASE -> caseOf(form);
            case NULLIF -> nullIf(form);
            case COALESCE -> coalesce(form);
            default -> extreme(form);
        };
    }

    private Operand caseOf(Expr.Form form) {
        List<Expr> operands = form.operands();
        List<Expr> results = Flow.caseResults(form);
        List<Expr> head = new ArrayList<>();
        List<Expr> tests;
        if (form.syntax() == Syntax.CASE) {
            tests = Lists.generate(results.size() - 1, i -> exprs.condition(operands.get(2 * i)));
        } else {
            Operand tested = exprs.operand(operands.getFirst());
            List<Comparisons.Pair> pairs = Lists.generate(
                    results.size() - 1,
                    i -> new Comparisons(rewriter).pair(tested, "=", exprs.operand(operands.get(2 * i + 1))));
            boolean stillSimple = pairs.stream()
                    .allMatch(pair -> pair.left().equals(pairs.getFirst().left()));
            head.addAll(stillSimple ? List.of(pairs.getFirst().left()) : List.of());
            tests = Lists.map(
                    pairs, pair -> stillSimple ? pair.right() : Expr.Operator.of(pair.left(), "=", pair.right()));
        }
        // PostgreSQL looks at the ELSE first when it chooses the type.
        List<Operand> arms = exprs.operands(Lists.concat(List.of(results.getLast()), results.subList(0, tests.size())));
        return pick(form, arms, values -> {
            List<Expr> parts = new ArrayList<>(head);
            for (int i = 0; i < tests.size(); i++) {
                parts.addAll(List.of(tests.get(i), values.get(i + 1)));
            }
            parts.add(values.getFirst());
            return new Expr.Form(head.isEmpty() ? Syntax.CASE : Syntax.SIMPLE_CASE, parts);
        });
    }

    private Operand coalesce(Expr.Form form) {
        List<Operand> arms = exprs.operands(form.operands());
        if (arms.size() == 2
                && arms.getFirst() instanceof Operand.Computed total
                && arms.getLast() instanceof Operand.Constant fallback) {
            Constants.Typed value =
                    rewriter.constant(fallback.expr(), total.formula().type(), total.column());
            if (Operators.isExactNumber(total.formula().type()) && Operators.isExactNumber(value.type())) {
                SqlType type = Operators.commonType(total.formula().type(), value.type());
                List<Formula<Expr>> both = List.of(
                        total.formula(),
                        Formula.combining(new Formula.Constant(value.source()), value.type(), List.of()));
                return new Operand.Computed(
                        total.column(), total.operation(), Formula.combining(new Formula.Coalesce(), type, both));
            }
        }
        return pick(form, arms, values -> new Expr.Form(Syntax.COALESCE, values));
    }

    private Operand extreme(Expr.Form form) {
        List<Operand> arms = Lists.map(exprs.operands(form.operands()), arm -> {
            if (arm instanceof Operand.Encrypted it) {
                new Comparisons(rewriter)
                        .key(it, Capability.ORDER, form.syntax().words());
                if (it.facets().containsKey(Facet.WRITTEN)) {
                    throw Obstacle.of(it.column(), form.syntax().words(), null);
                }
                return it.bare();
            }
            return arm;
        });
        return pick(form, arms, values -> new Expr.Form(form.syntax(), values));
    }

    private Operand nullIf(Expr.Form form) {
        Operand value = exprs.operand(form.operands().getFirst());
        Operand other = exprs.operand(form.operands().getLast());
        if (!(value instanceof Operand.Encrypted it)) {
            return new Operand.Plain(
                    Expr.Form.of(Syntax.NULLIF, exprs.plain(value, "NULLIF"), exprs.plain(other, "NULLIF")));
        }
        // The result has the type of the chosen operator's left side, which is the value's only in these cases.
        SqlType otherType = other instanceof Operand.Constant constant
                ? rewriter.constant(constant.expr(), Comparisons.openType(it), it.column())
                        .type()
                : other instanceof Operand.Encrypted cell ? cell.type() : it.type();
        boolean integers = Family.of(it.type()) == Family.INTEGER && Family.of(otherType) == Family.INTEGER;
        if (it.type().is(SqlType.VARCHAR) || !(otherType.is(it.type()) || integers)) {
            throw Obstacle.of(it.column(), "NULLIF with a conversion", null);
        }
        Expr equal = new Comparisons(rewriter).compare(value, "=", other);
        SqlType type = it.column().userDomain() == null ? it.type() : it.type().unmodified();
        return repeatable(form, it.withType(type))
                .map(facet -> Expr.Form.of(Syntax.CASE, equal, Expr.Literal.NULL, facet));
    }

    /** Makes the same choice for each facet. */
    private Operand pick(Expr.Form form, List<Operand> arms, Function<List<Expr>, Expr> choice) {
        List<Operand> unified = new Unifier(rewriter)
                .unify(
                        arms,
                        form.syntax() == Syntax.SIMPLE_CASE
                                ? "CASE"
                                : form.syntax().words());
        if (!(unified.getFirst() instanceof Operand.Encrypted first)) {
            return new Operand.Plain(choice.apply(Lists.map(unified, arm -> ((Operand.Plain) arm).expr())));
        }
        Map<Facet, Expr> facets = new EnumMap<>(Facet.class);
        first.facets()
                .keySet()
                .forEach(facet -> facets.put(
                        facet,
                        choice.apply(Lists.map(
                                unified,
                                arm -> requireNonNull(
                                        ((Operand.Encrypted) arm).facets().get(facet))))));
        return repeatable(form, first.withFacets(facets));
    }

    /** Each facet repeats the test, so a volatile one could pick differently for each. */
    private Operand.Encrypted repeatable(Expr.Form form, Operand.Encrypted result) {
        if (result.facets().size() > 1 && rewriter.effects().isVolatile(Trees.inventory(form))) {
            throw Obstacle.of(result.column(), "a choice by a volatile function", null);
        }
        return result;
    }
}
