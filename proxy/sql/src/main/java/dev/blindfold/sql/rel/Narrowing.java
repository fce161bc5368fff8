package dev.blindfold.sql.rel;

import dev.blindfold.sql.rewrite.Analysis;
import dev.blindfold.sql.rewrite.Instants;
import dev.blindfold.sql.rewrite.Likes;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Trees;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Weakens a condition that has to be finished into one that the database can test, so that fewer rows are fetched. */
final class Narrowing {
    private Narrowing() {}

    /** A condition on these items alone that is true wherever the given one is, or null if none is found. */
    static @Nullable Expr implied(Splitter splitter, Expr condition, List<From> items) {
        if (condition instanceof Expr.Form(var syntax, var operands) && (syntax == Syntax.AND || syntax == Syntax.OR)) {
            List<Expr> weaker = operands.stream()
                    .map(operand -> implied(splitter, operand, items))
                    .filter(Objects::nonNull)
                    .toList();
            return syntax == Syntax.OR && weaker.size() < operands.size() ? null : Expr.Form.join(syntax, weaker);
        }
        if (condition instanceof Expr.Form(var syntax, var operands) && syntax == Syntax.BETWEEN) {
            return implied(
                    splitter,
                    Expr.Form.of(
                            Syntax.AND,
                            Expr.Operator.of(operands.getFirst(), ">=", operands.get(1)),
                            Expr.Operator.of(operands.getFirst(), "<=", operands.getLast())),
                    items);
        }
        Expr candidate = switch (condition) {
            case Expr.Operator operator -> weakened(operator, splitter.analysis(), Placement.aliases(items));
            case Expr.Subquery subquery -> SemiJoins.widened(splitter, subquery, items);
            default -> condition;
        };
        boolean repeatable = !splitter.analysis().effects().isVolatile(Trees.inventory(candidate));
        return repeatable && splitter.canRun(Query.of(Query.Select.of(List.of(), items, candidate))) ? candidate : null;
    }

    private static Expr weakened(Expr.Operator operator, Analysis analysis, Set<String> fetched) {
        return Optional.ofNullable(Likes.narrowing(operator, analysis))
                .or(() -> Optional.ofNullable(Instants.narrowing(operator, analysis)))
                .or(() -> operator.symbol().equals("=")
                        ? Stream.of(operator.operands(), operator.operands().reversed())
                                .flatMap(sides -> listed(sides.getFirst(), sides.getLast(), analysis, fetched).stream())
                                .findFirst()
                        : Optional.empty())
                .orElse(operator);
    }

    /** A join with a list of constants, as in a bulk UPDATE ... FROM unnest(...), needs only the rows that it lists. */
    private static Optional<Expr> listed(Expr value, Expr other, Analysis analysis, Set<String> fetched) {
        if (!(other instanceof Expr.Column column) || fetched.contains(column.alias())) {
            return Optional.empty();
        }
        List<Expr> items = analysis.lineage().of(column);
        Expr array = null;
        if (items.size() == 1
                && items.getFirst() instanceof Expr.Call call
                && call.function().equals("unnest")
                && call.arguments().size() == 1) {
            array = call.arguments().getFirst();
        } else if (!items.isEmpty() && items.stream().allMatch(Narrowing::isGiven)) {
            array = new Expr.Form(Syntax.ARRAY, items);
        }
        return Optional.ofNullable(array)
                .filter(analysis.effects()::isConstant)
                .map(it -> new Expr.Quantified(value, List.of("="), false, it));
    }

    private static boolean isGiven(Expr item) {
        return item instanceof Expr.Cast cast
                ? isGiven(cast.value())
                : item instanceof Expr.Literal || item instanceof Expr.Param;
    }
}
