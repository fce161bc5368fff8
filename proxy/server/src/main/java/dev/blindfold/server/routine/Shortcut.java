package dev.blindfold.server.routine;

import dev.blindfold.server.execute.Value;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.values.Datums;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Evaluates the expressions that counters and conditions are mostly made of, and spares them a round trip. */
final class Shortcut {
    private static final Set<Integer> TEXTS = Set.of(SqlType.TEXT.oid(), SqlType.VARCHAR.oid(), 19);

    private final List<Value> parameters;

    private Shortcut(List<Value> parameters) {
        this.parameters = parameters;
    }

    /** Null for whatever it does not know, or where PostgreSQL would give an error. */
    static @Nullable Value evaluate(Expr expr, List<Value> parameters) {
        return new Shortcut(parameters).value(expr);
    }

    private @Nullable Value value(Expr expr) {
        return switch (expr) {
            case Expr.Param it -> it.index() >= 0 && it.index() < parameters.size() ? parameters.get(it.index()) : null;
            case Expr.Literal it ->
                switch (it.kind()) {
                    case NULL -> Value.Scalar.nullOf(SqlType.TEXT);
                    case STRING -> Value.Scalar.text(it.text());
                    case BOOLEAN -> truth(it.text().equals("true"));
                    case NUMBER ->
                        it.integerBits() < Integer.SIZE
                                ? Value.Scalar.of(Datums.ofInteger(Integer.parseInt(it.text())))
                                : null;
                    case BITS -> null;
                };
            case Expr.Operator it
            when it.name().size() == 1 && it.operands().size() == 2 ->
                operator(
                        it.symbol(),
                        value(it.operands().getFirst()),
                        value(it.operands().getLast()));
            case Expr.Form it -> form(it);
            default -> null;
        };
    }

    private @Nullable Value form(Expr.Form form) {
        Value first = form.operands().isEmpty() ? null : value(form.operands().getFirst());
        if (!(first instanceof Value.Scalar it)) {
            return null;
        }
        return switch (form.syntax()) {
            case IS_NULL, IS_NOT_NULL -> truth(it.isNull() == (form.syntax() == Syntax.IS_NULL));
            case NOT -> isTruth(it) ? truth(!Datums.toBoolean(it.datum())).concealed(it.secret()) : null;
            case AND, OR ->
                fold(form.syntax() == Syntax.OR, form.operands().stream().map(this::value));
            case IN -> fold(true, Lists.rest(form.operands()).stream().map(each -> operator("=", it, value(each))));
            default -> null;
        };
    }

    private static @Nullable Value fold(boolean decisive, Stream<@Nullable Value> operands) {
        EncryptedColumn secret = null;
        for (Iterator<@Nullable Value> each = operands.iterator(); each.hasNext(); ) {
            if (!(each.next() instanceof Value.Scalar it && isTruth(it))) {
                return null;
            }
            secret = secret == null ? it.secret() : secret;
            if (Datums.toBoolean(it.datum()) == decisive) {
                return truth(decisive).concealed(secret);
            }
        }
        return truth(!decisive).concealed(secret);
    }

    private static @Nullable Value operator(String symbol, @Nullable Value one, @Nullable Value other) {
        if (!(one instanceof Value.Scalar left && other instanceof Value.Scalar right)
                || left.isNull()
                || right.isNull()) {
            return null;
        }
        if (TEXTS.contains(left.type().oid()) && TEXTS.contains(right.type().oid())) {
            return switch (symbol) {
                case "=", "<>" -> truth(Arrays.equals(left.bytes(), right.bytes()) == symbol.equals("="));
                case "||" ->
                    Value.Scalar.text(Datums.text(left.datum()) + Datums.text(right.datum()))
                            .concealed(left.secret())
                            .concealed(right.secret());
                default -> null;
            };
        }
        if (Family.of(left.type()) != Family.INTEGER || Family.of(right.type()) != Family.INTEGER) {
            return null;
        }
        long a = Datums.toLong(left.datum());
        long b = Datums.toLong(right.datum());
        return switch (symbol) {
            case "=", "<>", "<", "<=", ">", ">=" ->
                truth(symbol.equals("<>") ? a != b : symbol.contains(a == b ? "=" : a < b ? "<" : ">"));
            case "+", "-", "*" -> {
                long result = symbol.equals("+") ? a + b : symbol.equals("-") ? a - b : a * b;
                yield left.type().is(SqlType.INTEGER) && right.type().is(SqlType.INTEGER) && result == (int) result
                        ? Value.Scalar.of(Datums.ofInteger((int) result))
                                .concealed(left.secret())
                                .concealed(right.secret())
                        : null;
            }
            default -> null;
        };
    }

    private static boolean isTruth(Value.Scalar value) {
        return value.type().is(SqlType.BOOLEAN) && !value.isNull();
    }

    static Value.Scalar truth(boolean value) {
        return Value.Scalar.of(Datums.ofBoolean(value));
    }
}
