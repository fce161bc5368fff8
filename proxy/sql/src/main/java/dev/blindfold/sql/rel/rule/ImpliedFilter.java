package dev.blindfold.sql.rel.rule;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.rel.Blocks;
import dev.blindfold.sql.rel.Lowering;
import dev.blindfold.sql.rel.Rel;
import dev.blindfold.sql.rel.Splitter;
import dev.blindfold.sql.rewrite.Instants;
import dev.blindfold.sql.scheme.BoundTests;
import dev.blindfold.sql.scheme.Candidates;
import dev.blindfold.sql.scheme.Scheme;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Trees;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Weakens a condition that has to be finished into one that the database can test on some rows. */
record ImpliedFilter(Splitter splitter, Rel rows) {
    /** A condition on these rows alone that is true wherever the given one is, or null if none is found. */
    @Nullable
    Expr of(Expr condition) {
        if (condition instanceof Expr.Form(var syntax, var operands) && (syntax == Syntax.AND || syntax == Syntax.OR)) {
            List<Expr> weaker =
                    operands.stream().map(this::of).filter(Objects::nonNull).toList();
            return syntax == Syntax.OR && weaker.size() < operands.size() ? null : Expr.Form.join(syntax, weaker);
        }
        if (inequalities(condition).size() > 1) {
            return of(new Expr.Form(Syntax.AND, inequalities(condition)));
        }
        Expr candidate = switch (condition) {
            case Expr.Operator operator -> weakened(operator);
            case Expr.Subquery subquery -> widened(subquery);
            default -> condition;
        };
        if (canTest(candidate)) {
            return candidate;
        }
        Expr unproven = BoundTests.narrowing(candidate, splitter.analysis().secrets());
        return unproven != null && canTest(unproven) ? unproven : byCompanions(candidate);
    }

    private boolean canTest(Expr condition) {
        return !splitter.facts().isVolatile(condition)
                && splitter.canRun(Rel.filter(Blocks.joins(rows), List.of(condition)));
    }

    /** What buckets or path tokens can tell of a condition. */
    private @Nullable Expr byCompanions(Expr condition) {
        return Expr.Form.join(
                Syntax.AND,
                Expr.Form.parts(Syntax.AND, condition).stream()
                        .flatMap(test -> Stream.ofNullable(Candidates.of(
                                test,
                                splitter.analysis().secrets(),
                                splitter.analysis().effects())))
                        .filter(this::canTest)
                        .toList());
    }

    /** The two halves of a BETWEEN, or else the condition alone. */
    static List<Expr> inequalities(Expr condition) {
        return condition instanceof Expr.Form(var syntax, var operands) && syntax == Syntax.BETWEEN
                ? List.of(
                        Expr.Operator.of(operands.getFirst(), ">=", operands.get(1)),
                        Expr.Operator.of(operands.getFirst(), "<=", operands.getLast()))
                : List.of(condition);
    }

    private Expr weakened(Expr.Operator operator) {
        return Scheme.first(it -> it.narrow(
                        operator,
                        splitter.analysis().secrets(),
                        splitter.analysis().effects()))
                .or(() -> Optional.ofNullable(Instants.narrowing(operator, splitter.analysis())))
                .or(() -> operator.symbol().equals("=")
                        ? Stream.of(operator.operands(), operator.operands().reversed())
                                .flatMap(sides -> listed(sides.getFirst(), sides.getLast()).stream())
                                .findFirst()
                        : Optional.empty())
                .orElse(operator);
    }

    /** IN or EXISTS over more rows than the given one has, with only the conditions that the database can test. */
    private Expr widened(Expr.Subquery subquery) {
        boolean grows = subquery.kind() == Expr.Subquery.Use.ANY || subquery.kind() == Expr.Subquery.Use.EXISTS;
        if (!grows
                || !(splitter.lift(subquery.query()) instanceof Rel.Project(Rel.Filter filter, var targets))
                || Blocks.isGrouped(filter)) {
            return subquery;
        }

        Expr weaker = new ImpliedFilter(splitter, new Rel.Product(List.of(Blocks.joins(rows), filter.input())))
                .of(requireNonNull(Expr.Form.join(Syntax.AND, filter.conditions())));
        if (weaker == null) {
            return subquery;
        }
        Query wider = Lowering.query(new Rel.Project(Rel.filter(filter.input(), List.of(weaker)), targets));
        Expr widened = new Expr.Subquery(subquery.kind(), subquery.left(), subquery.operator(), wider);
        return splitter.facts().isRepeatable(Trees.inventory(widened)) ? widened : subquery;
    }

    /** A join with a list of constants, as in a bulk UPDATE ... FROM unnest(...), needs only the rows that it lists. */
    private Optional<Expr> listed(Expr value, Expr other) {
        if (!(other instanceof Expr.Column column)
                || rows.aliases().contains(column.alias())
                || splitter.analysis().lineage().isProposed(column)) {
            return Optional.empty();
        }
        List<Expr> items = splitter.analysis().lineage().of(column);
        Expr array = null;
        if (items.size() == 1
                && items.getFirst() instanceof Expr.Call call
                && call.function().equals("unnest")
                && call.arguments().size() == 1) {
            array = call.arguments().getFirst();
        } else if (!items.isEmpty() && items.stream().allMatch(ImpliedFilter::isGiven)) {
            array = new Expr.Form(Syntax.ARRAY, items);
        }
        return Optional.ofNullable(array)
                .filter(splitter.analysis().effects()::isConstant)
                .map(it -> new Expr.Quantified(value, List.of("="), false, it));
    }

    private static boolean isGiven(Expr item) {
        return item instanceof Expr.Cast cast
                ? isGiven(cast.value())
                : item instanceof Expr.Literal || item instanceof Expr.Param;
    }
}
