package dev.blindfold.sql.rewrite;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Capability;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.plan.Formula;
import dev.blindfold.sql.plan.Slot;
import dev.blindfold.sql.plan.Source;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.TypeName;
import dev.blindfold.values.Family;
import dev.blindfold.values.Numerics;
import dev.blindfold.values.SqlType;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * sum and avg of an expression that is linear in encrypted columns. It is multiplied out into terms; the database
 * totals each term's column, and the proxy applies the constants, which are secret, after decrypting.
 */
final class Sums {
    /** Multiplying out can double the terms at every level. */
    private static final int MOST_TERMS = 16;

    /** A plain column that multiplies a term, and its scale. */
    private record Weight(Expr expr, int scale) {
        Expr whole() {
            return scale == 0
                    ? numeric(expr)
                    : Expr.Operator.of(expr, "*", Expr.Literal.number(BigInteger.TEN.pow(scale)));
        }
    }

    private record Term(
            Operand.@Nullable Encrypted value, @Nullable Weight weight, List<Source> factors) {
        Term times(Source factor) {
            return new Term(value, weight, Lists.concat(factors, List.of(factor)));
        }
    }

    private record Linear(List<Term> terms, SqlType type) {
        Linear negated() {
            return new Linear(Lists.map(terms, term -> term.times(new Source.Text("-1", SqlType.INTEGER))), type);
        }
    }

    private final Rewriter rewriter;
    private final EncryptedColumn column;
    private final String function;

    /** A row counts only if none of these is NULL. */
    private final Set<Expr> columns = new LinkedHashSet<>();

    Sums(Rewriter rewriter, EncryptedColumn column, String function) {
        this.rewriter = rewriter;
        this.column = column;
        this.function = function;
    }

    Operand rewrite(Expr argument, @Nullable Expr rewrittenFilter) {
        Linear linear = linear(argument, SqlType.NUMERIC);
        if (rewriter.effects().isVolatile(Trees.inventory(argument))
                || (rewrittenFilter != null && rewriter.effects().isVolatile(Trees.inventory(rewrittenFilter)))) {
            throw obstacle();
        }
        List<Expr> conditions = new ArrayList<>(Expr.Form.parts(Syntax.AND, rewrittenFilter));
        if (columns.size() > 1 || linear.terms().size() > 1) {
            columns.forEach(each -> conditions.add(Expr.Form.of(Syntax.IS_NOT_NULL, each)));
        }
        Expr filter = Expr.Form.join(Syntax.AND, conditions);
        Formula<Expr> count = count(linear, filter);
        Formula<Expr> total = linear.terms().stream()
                .map(term -> total(term, filter, count))
                .reduce((a, b) -> apply('+', a, b))
                .orElseThrow();
        if (function.equals("avg")) {
            total = apply('/', total, count);
        } else if (linear.type().is(SqlType.SMALLINT) || linear.type().is(SqlType.INTEGER)) {
            total = new Formula<>(total.operation(), SqlType.BIGINT, total.inputs(), total.operands());
        }
        return new Operand.Computed(column, function + "()", total);
    }

    /** Of the rows that are added up. Where there are none, some term's total is NULL. */
    private Formula<Expr> count(Linear linear, @Nullable Expr filter) {
        for (Term term : linear.terms()) {
            if (term.value() != null && term.weight() == null && PaddedTotals.serve(term.value())) {
                return new PaddedTotals(term.value(), filter).count();
            }
        }
        Expr count =
                Expr.Call.of("pg_catalog", "count", columns.iterator().next()).withFilter(filter);
        return Formula.reading(new Formula.Known(), SqlType.BIGINT, List.of(count));
    }

    private Formula<Expr> total(Term term, @Nullable Expr filter, Formula<Expr> count) {
        Formula<Expr> total;
        Weight weight = term.weight();
        if (term.value() == null && weight == null) {
            total = count;
        } else if (term.value() == null) {
            Expr sum = Expr.Call.of("pg_catalog", "sum", requireNonNull(weight).expr())
                    .withFilter(filter);
            total = Formula.reading(new Formula.Known(), SqlType.NUMERIC, List.of(numeric(sum)));
        } else if (PaddedTotals.serve(term.value())) {
            total = padded(new PaddedTotals(term.value(), filter), weight);
        } else {
            total = paillier(term.value(), weight, filter);
        }
        for (Source factor : term.factors()) {
            total = apply('*', total, Formula.combining(new Formula.Constant(factor), SqlType.NUMERIC, List.of()));
        }
        return total;
    }

    private Formula<Expr> padded(PaddedTotals totals, @Nullable Weight weight) {
        if (!rewriter.isLenient() && totals.mayOverflow(new Estimates(rewriter.analysis()), weight != null)) {
            throw Obstacle.of(column, function + "() over so many rows", null);
        }
        return weight == null
                ? totals.plain()
                : totals.weighted(numeric(weight.expr()), weight.whole(), weight.scale());
    }

    private Formula<Expr> paillier(Operand.Encrypted value, @Nullable Weight weight, @Nullable Expr filter) {
        Expr.Call plain = Expr.Call.of(
                        "blindfold",
                        "paillier_sum",
                        requireNonNull(value.facets().get(Facet.SUM)),
                        rewriter.slot(new Slot.OfScheme(value.column(), Facet.SUM)))
                .withFilter(filter);
        List<Expr> inputs = new ArrayList<>(List.of(plain));
        if (weight != null) {
            inputs.addFirst(plain.withArguments(Lists.concat(plain.arguments(), List.of(weight.whole()))));
            if (Family.of(value.stored()) == Family.INTEGER) {
                inputs.removeLast();
            }
        }
        Formula<Expr> total = Formula.reading(
                new Formula.Total(value.column(), weight == null ? 0 : weight.scale()), SqlType.NUMERIC, inputs);
        return new SmallGroups(rewriter).cheapest(total, value, weight == null ? null : numeric(weight.expr()), filter);
    }

    private Linear linear(Expr expr, SqlType context) {
        if (expr instanceof Expr.Operator operator
                && !rewriter.effects().isConstant(expr)
                && Set.of("+", "-", "*").contains(operator.symbol())) {
            return combine(operator, context);
        }
        Operand operand = rewriter.exprs().operand(expr);
        if (operand instanceof Operand.Encrypted value
                && (value.facets().containsKey(Facet.SUM) || PaddedTotals.serve(value))) {
            columns.add(value.cell());
            return new Linear(List.of(new Term(value, null, List.of())), value.type());
        }
        if (operand instanceof Operand.Constant) {
            Constants.Typed value = rewriter.constant(expr, context, column);
            if (Operators.isExactNumber(value.type())) {
                return new Linear(
                        List.of(new Term(null, null, List.of(new Source.Finite(value.source(), column)))),
                        value.type());
            }
        }
        Optional<SqlType> type = new Operators(rewriter)
                .plainType(expr)
                .filter(it -> Operators.isExactNumber(it) && !it.equals(SqlType.NUMERIC));
        if (operand instanceof Operand.Plain plain && type.isPresent() && Numerics.scale(type.get()) >= 0) {
            columns.add(plain.expr());
            return new Linear(
                    List.of(new Term(null, new Weight(plain.expr(), Numerics.scale(type.get())), List.of())),
                    type.get());
        }
        throw operand instanceof Operand.Encrypted value
                ? Obstacle.of(value.column(), function + "()", Capability.TOTAL)
                : obstacle();
    }

    private Linear combine(Expr.Operator operator, SqlType context) {
        String symbol = operator.symbol();
        if (operator.operands().size() == 1) {
            Linear only = linear(operator.operands().getFirst(), context);
            return symbol.equals("-") ? only.negated() : only;
        }
        // A constant with no type takes the other side's.
        boolean constantFirst =
                rewriter.effects().isConstant(operator.operands().getFirst());
        Linear known = linear(operator.operands().get(constantFirst ? 1 : 0), context);
        Linear other = linear(operator.operands().get(constantFirst ? 0 : 1), known.type());
        Linear left = constantFirst ? other : known;
        Linear right = constantFirst ? known : other;
        List<Term> terms = new ArrayList<>();
        if (symbol.equals("*")) {
            left.terms().forEach(one -> right.terms().forEach(another -> terms.add(multiply(one, another))));
        } else {
            terms.addAll(Lists.concat(left.terms(), (symbol.equals("-") ? right.negated() : right).terms()));
        }
        if (terms.size() > MOST_TERMS) {
            throw obstacle();
        }
        return new Linear(terms, Operators.commonType(left.type(), right.type()));
    }

    private Term multiply(Term one, Term other) {
        if ((one.value() != null && other.value() != null) || (one.weight() != null && other.weight() != null)) {
            throw obstacle();
        }
        return new Term(
                one.value() != null ? one.value() : other.value(),
                one.weight() != null ? one.weight() : other.weight(),
                Lists.concat(one.factors(), other.factors()));
    }

    private static Formula<Expr> apply(char operator, Formula<Expr> left, Formula<Expr> right) {
        return Formula.combining(new Formula.Arithmetic(operator), SqlType.NUMERIC, List.of(left, right));
    }

    private static Expr numeric(Expr expr) {
        return new Expr.Cast(expr, TypeName.builtin("numeric"));
    }

    private Obstacle obstacle() {
        return Obstacle.of(column, function + "() of this expression", Capability.TOTAL);
    }
}
