package dev.blindfold.sql.planner;

import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.rewrite.Analysis;
import dev.blindfold.sql.secrecy.Flow;
import dev.blindfold.sql.secrecy.Lineage;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.SqlType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * PostgreSQL describes a portal from its plan, where the arms of CASE and COALESCE that literals rule out are gone. If
 * those that are left agree on a length or a precision, the output has it, although the statement's description does not.
 */
final class FoldedTypes {
    private enum Truth {
        FALSE,
        NULL,
        TRUE,
        OPEN
    }

    private final Analysis analysis;

    private FoldedTypes(Analysis analysis) {
        this.analysis = analysis;
    }

    /** For each output, the one type of the columns and casts that it can come from, if they have one. */
    static List<Optional<SqlType>> of(Analysis analysis) {
        Statement statement = analysis.bound().statement();
        int width = statement instanceof Write write
                ? write.returning().size()
                : ((Query) statement).names().size();
        return Lists.generate(width, i -> new FoldedTypes(analysis).single(Lineage.outputs(statement, i)));
    }

    private Optional<SqlType> single(List<Expr> definitions) {
        return definitions.size() == 1 ? type(definitions.getFirst()) : Optional.empty();
    }

    private Optional<SqlType> type(Expr expr) {
        return switch (expr) {
            case Expr.Column it ->
                analysis.bound()
                        .column(it)
                        .filter(column -> column.domain() == 0)
                        .map(Relation.Column::type)
                        .or(() -> single(analysis.lineage().of(it)));
            case Expr.Cast it
            when !it.type().modifiers().isEmpty() ->
                Optional.of(analysis.effects().type(it.type()));
            case Expr.Collate it -> type(it.value());
            case Expr.Subquery it when it.kind() == Expr.Subquery.Use.SCALAR -> single(Flow.sources(it));
            case Expr.Form(var syntax, var operands)
            when syntax == Syntax.NULLIF ->
                type(operands.getFirst()).filter(type -> isComparedAsItIs(type, operands.getLast()));
            case Expr.Form it -> {
                List<Optional<SqlType>> types = Lists.map(liveArms(it), this::type);
                yield types.stream().distinct().count() == 1 ? types.getFirst() : Optional.empty();
            }
            default -> Optional.empty();
        };
    }

    /** NULLIF gives its first operand as the comparison takes it, which for a varchar is as text. */
    private boolean isComparedAsItIs(SqlType type, Expr other) {
        return !type.is(SqlType.VARCHAR)
                && !(type.is(SqlType.CHAR)
                        && type(other).filter(SqlType.TEXT::is).isPresent());
    }

    private List<Expr> liveArms(Expr.Form form) {
        List<Expr> operands = form.operands();
        List<Expr> live = new ArrayList<>();
        switch (form.syntax()) {
            case GREATEST, LEAST -> live.addAll(operands);
            case COALESCE -> {
                for (Expr arm : operands) {
                    if (!isNull(arm)) {
                        live.add(arm);
                        if (bare(arm) instanceof Expr.Literal) {
                            break;
                        }
                    }
                }
            }
            case CASE, SIMPLE_CASE -> {
                boolean simple = form.syntax() == Syntax.SIMPLE_CASE;
                for (int i = simple ? 1 : 0; i < operands.size() - 1; i += 2) {
                    Truth test = truth(
                            simple ? Expr.Operator.of(operands.getFirst(), "=", operands.get(i)) : operands.get(i));
                    if (test == Truth.TRUE || test == Truth.OPEN) {
                        live.add(operands.get(i + 1));
                    }
                    if (test == Truth.TRUE) {
                        return live;
                    }
                }
                live.add(operands.getLast());
            }
            default -> {}
        }
        return live;
    }

    private Truth truth(Expr test) {
        if (isNull(test)) {
            return Truth.NULL;
        }
        return switch (test) {
            case Expr.Literal it when it.kind() == Expr.Literal.Kind.BOOLEAN -> truth(it.equals(Expr.Literal.TRUE));
            case Expr.Form(var syntax, var operands)
            when syntax == Syntax.AND || syntax == Syntax.OR -> {
                List<Truth> parts = Lists.map(operands, this::truth);
                yield List.of(truth(syntax == Syntax.OR), Truth.OPEN, Truth.NULL).stream()
                        .filter(parts::contains)
                        .findFirst()
                        .orElse(truth(syntax == Syntax.AND));
            }
            case Expr.Form(var syntax, var operands)
            when syntax == Syntax.NOT -> {
                Truth inner = truth(operands.getFirst());
                yield inner == Truth.TRUE || inner == Truth.FALSE ? truth(inner == Truth.FALSE) : inner;
            }
            case Expr.Form(var syntax, var operands)
            when syntax.isNullTest()
                    && (isNull(operands.getFirst()) || bare(operands.getFirst()) instanceof Expr.Literal) ->
                truth(isNull(operands.getFirst()) == (syntax == Syntax.IS_NULL));
            case Expr.Operator it
            when it.operands().getFirst() instanceof Expr.Literal left
                    && it.operands().getLast() instanceof Expr.Literal right -> compare(left, it.symbol(), right);
            default -> Truth.OPEN;
        };
    }

    private static Truth compare(Expr.Literal left, String symbol, Expr.Literal right) {
        boolean numbers = left.kind() == Expr.Literal.Kind.NUMBER;
        if (left.kind() != right.kind() || !symbol.matches(numbers ? "[<>]?=|<>?|>" : "=|<>")) {
            return Truth.OPEN;
        }
        int order = numbers
                ? Double.compare(Double.parseDouble(left.text()) + 0.0, Double.parseDouble(right.text()) + 0.0)
                : left.text().compareTo(right.text());
        return truth(symbol.contains(order < 0 ? "<" : order > 0 ? ">" : "="));
    }

    private static Truth truth(boolean value) {
        return value ? Truth.TRUE : Truth.FALSE;
    }

    private static boolean isNull(Expr expr) {
        Expr value = bare(expr);
        // Every operator gives NULL for a NULL, but for the joining of arrays.
        return value.equals(Expr.Literal.NULL)
                || (value instanceof Expr.Operator it
                        && !it.symbol().equals("||")
                        && it.operands().stream().anyMatch(FoldedTypes::isNull));
    }

    private static Expr bare(Expr expr) {
        return expr instanceof Expr.Cast cast ? bare(cast.value()) : expr;
    }
}
