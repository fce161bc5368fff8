package dev.blindfold.sql.rewrite;

import dev.blindfold.sql.catalog.Capability;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.plan.Formula;
import dev.blindfold.sql.plan.Source;
import dev.blindfold.sql.scheme.JsonTest;
import dev.blindfold.sql.scheme.Scheme;
import dev.blindfold.sql.scheme.Trigrams;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The operators that are not comparisons. The proxy does {@code + - *} on returned rows itself. */
final class Operators {
    private static final Set<String> IN_PROXY = Set.of("+", "-", "*");
    private static final Set<String> DIVISIONS = Set.of("/", "%");

    private final Rewriter rewriter;

    Operators(Rewriter rewriter) {
        this.rewriter = rewriter;
    }

    static boolean isExactNumber(SqlType type) {
        return Family.of(type) == Family.INTEGER || Family.of(type) == Family.NUMERIC;
    }

    /** The result type of arithmetic on two exact numbers. */
    static SqlType commonType(SqlType one, SqlType other) {
        if (one.is(SqlType.NUMERIC) || other.is(SqlType.NUMERIC)) {
            return SqlType.NUMERIC;
        }
        return BuiltinTypes.length(one) >= BuiltinTypes.length(other) ? one : other;
    }

    Operand rewrite(Expr.Operator operator) {
        if (rewriter.isLenient()
                && Scheme.first(it -> it.narrow(operator, rewriter.secrets(), rewriter.effects()))
                        .isPresent()) {
            return new Operand.Plain(Expr.Literal.TRUE);
        }
        // Otherwise the obstacle in upper(c) LIKE x would be upper(), which no label helps.
        Expr.Column matched = Trigrams.matched(operator, rewriter.secrets(), rewriter.effects());
        if (matched != null
                && rewriter.secrets()
                        .origin(matched)
                        .filter(it -> !it.label().has(Capability.LIKE))
                        .isPresent()) {
            rewriter.exprs().plain(rewriter.exprs().operand(matched), "LIKE", Capability.LIKE);
        }
        List<Operand> operands = rewriter.exprs().operands(operator.operands());
        Optional<EncryptedColumn> origin =
                operands.stream().map(Operand::origin).filter(Objects::nonNull).findFirst();
        String symbol = operator.symbol();
        if (origin.isPresent() && (IN_PROXY.contains(symbol) || (rewriter.isLenient() && DIVISIONS.contains(symbol)))) {
            Formula<Expr> formula = arithmetic(symbol.charAt(0), operator, operands, origin.get());
            if (formula != null) {
                return new Operand.Computed(origin.get(), "arithmetic", formula);
            }
        }
        boolean like = Trigrams.isLike(symbol);
        String operation = like ? "LIKE" : "operator " + operator.name().getLast();
        boolean json = JsonTest.isOperator(symbol)
                && origin.filter(it -> it.type().is(SqlType.JSONB)).isPresent();
        Capability needed = like ? Capability.LIKE : json ? Capability.JSON : null;
        return new Operand.Plain(new Expr.Operator(
                operator.name(),
                Lists.map(operands, it -> rewriter.exprs().plain(it, operation, needed)),
                operator.at()));
    }

    private @Nullable Formula<Expr> arithmetic(
            char symbol, Expr.Operator operator, List<Operand> operands, EncryptedColumn column) {
        int known = operands.getFirst().origin() != null ? 0 : operands.size() - 1;
        Formula<Expr> first = number(operator.operands().get(known), operands.get(known), SqlType.NUMERIC, column);
        if (first == null) {
            return null;
        }
        if (operands.size() == 1) {
            Formula<Expr> zero = Formula.combining(
                    new Formula.Constant(new Source.Text("0", SqlType.SMALLINT)), SqlType.SMALLINT, List.of());
            return symbol == '*'
                    ? null
                    : Formula.combining(
                            new Formula.Arithmetic(symbol), first.type().unmodified(), List.of(zero, first));
        }
        Formula<Expr> second =
                number(operator.operands().get(1 - known), operands.get(1 - known), first.type(), column);
        return second == null
                ? null
                : Formula.combining(
                        new Formula.Arithmetic(symbol),
                        commonType(first.type(), second.type()),
                        known == 0 ? List.of(first, second) : List.of(second, first));
    }

    /** The operand as a formula, if it is known to be an exact number. */
    private @Nullable Formula<Expr> number(Expr original, Operand operand, SqlType context, EncryptedColumn column) {
        Formula<Expr> formula = switch (operand) {
            case Operand.Encrypted it -> it.formula(List.of());
            case Operand.Computed it -> it.formula();
            case Operand.Constant it -> {
                Constants.Typed value = rewriter.constant(it.expr(), context, column);
                yield Formula.<Expr>combining(new Formula.Constant(value.source()), value.type(), List.of());
            }
            case Operand.Plain it ->
                plainType(original)
                        .map(type -> Formula.reading(new Formula.Known(), type, List.of(it.expr())))
                        .orElse(null);
            case Operand.Folded _ -> null;
        };
        return formula != null && isExactNumber(formula.type()) ? formula : null;
    }

    /** The type of a plain expression, where the planner knows it. */
    Optional<SqlType> plainType(Expr expr) {
        return expr instanceof Expr.Column column
                ? rewriter.analysis().bound().column(column).map(Relation.Column::type)
                : Optional.empty();
    }
}
