package dev.blindfold.sql.rel.rule;

import dev.blindfold.sql.rel.Blocks;
import dev.blindfold.sql.rel.Facts;
import dev.blindfold.sql.rel.Rel;
import dev.blindfold.sql.rel.Splitter;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Trees;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A derived table that only joins, filters and computes, and has to be finished, becomes part of the block that reads it.
 * Then the database can join its tables with the block's, and group or limit their rows.
 */
final class MergeDerived implements Rule {
    @Override
    public Rel apply(Rel block, Splitter splitter) {
        if (splitter.facts().locksOrWrites() || Blocks.groupBy(block).stream().anyMatch(Blocks::isGroupingSet)) {
            return block;
        }
        Rel rows = Blocks.rows(block);
        for (Rel.Derived derived : unpadded(rows)) {
            if (!derived.lateral()
                    && derived.block() instanceof Rel.Project project
                    && !project.has(Rel.Aggregate.class)) {
                Map<Expr, Expr> definitions = definitions(block, derived, project, splitter);
                if (definitions != null && !splitter.canRun(derived)) {
                    Rel merged = block.replace(rows, merge(rows, derived, project.input()));
                    return apply(
                            new PruneColumns().apply(Blocks.mapAll(merged, Blocks.substituting(definitions)), splitter),
                            splitter);
                }
            }
        }
        return block;
    }

    /** The inner filter joins the block's own, which is right wherever no outer join pads its rows. */
    private static Rel merge(Rel rows, Rel.Derived derived, Rel inner) {
        if (rows instanceof Rel.Narrow) {
            return rows.mapInputs(input -> merge(input, derived, inner));
        }
        return inner instanceof Rel.Filter filter
                ? Rel.filter(rows.replace(derived, filter.input()), filter.conditions())
                : rows.replace(derived, inner);
    }

    private static List<Rel.Derived> unpadded(Rel rel) {
        List<Rel> inputs = switch (rel) {
            case Rel.Join it when it.kind() == From.Join.Kind.LEFT -> List.of(it.left());
            case Rel.Join it when it.kind() == From.Join.Kind.RIGHT -> List.of(it.right());
            case Rel.Join it when it.kind() == From.Join.Kind.INNER -> it.inputs();
            case Rel.Product _, Rel.Filter _, Rel.Narrow _ -> rel.inputs();
            default -> List.of();
        };
        return rel instanceof Rel.Derived it
                ? List.of(it)
                : inputs.stream().flatMap(input -> unpadded(input).stream()).toList();
    }

    /** What stands for each column; null if some expression would then mean something else, or go unchecked. */
    private static @Nullable Map<Expr, Expr> definitions(
            Rel block, Rel.Derived derived, Rel.Project project, Splitter splitter) {
        String alias = derived.alias().name();
        List<Expr> read = Blocks.expressions(block);
        if (project.aliases().isEmpty()
                || readsUngrouped(block, alias, splitter)
                || read.stream().anyMatch(it -> Blocks.isRowOf(it, alias))
                || splitter.analysis().effects().isVolatile(Facts.inventory(project))) {
            return null;
        }
        List<Expr> inSubqueries = read.stream()
                .flatMap(it -> it instanceof Expr.Subquery subquery
                        ? Trees.inventory(subquery.query()).expressions().stream()
                        : Stream.empty())
                .toList();
        Map<Expr, Expr> definitions = new HashMap<>();
        for (int i = 0; i < project.targets().size(); i++) {
            Expr column = Expr.Column.of(alias, derived.alias().columns().get(i));
            Expr value = project.targets().get(i).value();
            Set<String> free = Trees.inventory(value).freeAliases();
            boolean own = !free.isEmpty() && project.aliases().containsAll(free);
            // PostgreSQL does not find a grouped expression inside a subquery, or among the operands of a longer AND.
            boolean losesGrouping = block.has(Rel.Aggregate.class)
                    && (inSubqueries.contains(column)
                            || (value instanceof Expr.Form form && form.syntax().isLogical()));
            boolean movable = read.contains(column)
                    ? own && (value instanceof Expr.Column || (isScalar(value, splitter.facts()) && !losesGrouping))
                    : value instanceof Expr.Column || value instanceof Expr.Literal;
            if (!movable) {
                return null;
            }
            definitions.put(column, value);
        }
        return project.has(Rel.Filter.class) && mayFailEarlier(block, alias, definitions, splitter)
                ? null
                : definitions;
    }

    /** That is an error, which a table's primary key might excuse once the table is in sight. */
    private static boolean readsUngrouped(Rel block, String alias, Splitter splitter) {
        List<Expr> keys = Blocks.keys(block);
        Predicate<Expr> grouped =
                it -> keys.contains(it) || splitter.analysis().effects().isAggregate(it);
        List<Expr> above = Lists.concat(
                Blocks.outputs(block),
                block.all(Rel.Filter.class).stream()
                        .filter(Blocks::isGrouped)
                        .flatMap(it -> it.exprs().stream())
                        .toList());
        return block.has(Rel.Aggregate.class)
                && Blocks.outermost(above, grouped.or(it -> it instanceof Expr.Column || it instanceof Expr.Subquery))
                        .stream()
                        .anyMatch(it -> !grouped.test(it)
                                && Trees.inventory(it).freeAliases().contains(alias));
    }

    private static boolean isScalar(Expr value, Facts facts) {
        return !facts.readsOtherRows(value)
                && !facts.reachesOut(value)
                && !Trees.contains(
                        value,
                        it -> it instanceof Expr.Star
                                || it instanceof Expr.Collate
                                || (it instanceof Expr.Form form && form.syntax() == Syntax.ROW));
    }

    /** Whether the database might test a condition that can fail on rows which a finished filter was to keep from it. */
    private static boolean mayFailEarlier(Rel block, String alias, Map<Expr, Expr> definitions, Splitter splitter) {
        return Blocks.rows(block).nodes().stream()
                .flatMap(node -> node.exprs().stream())
                .filter(it -> Trees.inventory(it).freeAliases().contains(alias))
                .map(Blocks.substituting(definitions)::expr)
                .anyMatch(it -> !splitter.facts().cannotFail(it));
    }
}
