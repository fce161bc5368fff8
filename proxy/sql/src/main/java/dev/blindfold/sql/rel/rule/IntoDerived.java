package dev.blindfold.sql.rel.rule;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.rel.Blocks;
import dev.blindfold.sql.rel.Facts;
import dev.blindfold.sql.rel.Rel;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.Trees;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Restates conditions on a derived table's columns as conditions on its own rows, for when its block is planned. */
final class IntoDerived {
    private final Facts facts;
    private final From.Alias alias;

    private IntoDerived(Facts facts, From.Alias alias) {
        this.facts = facts;
        this.alias = alias;
    }

    static Rel push(Rel.Derived derived, List<Expr> known, Facts facts) {
        List<Expr> conditions = known.stream()
                .filter(it -> facts.cannotFail(it)
                        && Trees.inventory(it)
                                .freeAliases()
                                .contains(derived.alias().name()))
                .toList();
        return conditions.isEmpty() || facts.analysis().effects().isVolatile(Facts.inventory(derived))
                ? derived
                : derived.mapInputs(block -> new IntoDerived(facts, derived.alias()).into(block, conditions));
    }

    private Rel into(Rel node, List<Expr> conditions) {
        return switch (node) {
            case Rel.Let _ -> node.mapInputs(input -> into(input, conditions));
            case Rel.Sort it
            when it.exprs().stream().noneMatch(facts::readsOtherRows) ->
                node.mapInputs(input -> into(input, conditions));
            case Rel.Limit it
            when isBarrier(it.limit()) -> node.mapInputs(input -> into(input, those(conditions, facts::onlyCompares)));
            case Rel.Distinct it
            when it.keys().isEmpty() -> node.mapInputs(input -> into(input, those(conditions, facts::onlyCompares)));
            // A constant is typed by the column that it meets, so every branch has to have the same.
            case Rel.SetOp _ ->
                node.mapInputs(input -> into(
                        input,
                        those(
                                conditions,
                                it -> facts.onlyCompares(it)
                                        && columns(it).stream()
                                                .allMatch(column ->
                                                        facts.stored(column).isPresent()))));
            case Rel.Project it -> underOutputs(it, conditions);
            default -> node;
        };
    }

    private Rel underOutputs(Rel.Project project, List<Expr> conditions) {
        List<Expr> outputs = Target.values(project.targets());
        Map<Expr, Expr> definitions = new HashMap<>();
        for (int i = 0; i < outputs.size(); i++) {
            if (outputs.get(i) instanceof Expr.Column && isSameInGroup(outputs.get(i), project)) {
                definitions.put(Expr.Column.of(alias.name(), alias.columns().get(i)), outputs.get(i));
            }
        }
        boolean merges = project.has(Rel.Aggregate.class) || outputs.stream().anyMatch(facts::readsOtherRows);
        List<Expr> pushed = Blocks.substituting(definitions)
                .exprs(those(
                        conditions,
                        it -> definitions.keySet().containsAll(columns(it)) && (!merges || facts.onlyCompares(it))));
        Rel rows = Blocks.rows(project);
        return pushed.isEmpty() ? project : project.replace(rows, new Rel.Narrow(rows, pushed));
    }

    /** Whether a test of the column keeps or drops each group, and each partition of a window, whole. */
    private static boolean isSameInGroup(Expr column, Rel.Project project) {
        List<Expr> groupBy = Blocks.groupBy(project);
        return (!project.has(Rel.Aggregate.class)
                        || (groupBy.contains(column) && groupBy.stream().noneMatch(Blocks::isGroupingSet)))
                && Blocks.outermost(project.exprs(), it -> it instanceof Expr.Call call && call.over() != null).stream()
                        .allMatch(call -> requireNonNull(((Expr.Call) call).over())
                                .partition()
                                .contains(column));
    }

    /** OFFSET 0 keeps conditions from seeing the rows below. Mere comparisons can tell nothing of them. */
    private static boolean isBarrier(Query.Limit limit) {
        return limit.equals(new Query.Limit(null, Expr.Literal.number(0), false));
    }

    private List<Expr> columns(Expr condition) {
        return Blocks.outermost(
                List.of(condition),
                it -> it instanceof Expr.Column column && column.alias().equals(alias.name()));
    }

    private static List<Expr> those(List<Expr> conditions, Predicate<Expr> test) {
        return conditions.stream().filter(test).toList();
    }
}
