package dev.blindfold.sql.rel;

import dev.blindfold.sql.rewrite.PrimaryKeys;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Trees;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Columns that a block may use ungrouped because their table's primary key is grouped. The trusted side knows no keys,
 * so it groups by them too, once the database has confirmed that they are allowed.
 *
 * @param withoutEquality those whose type cannot be grouped
 */
record DependentColumns(List<Expr> groupable, List<Expr> withoutEquality) {
    static DependentColumns of(Splitter splitter, Rel block) {
        List<Expr> keys = Blocks.keys(block);
        List<Expr> loose = new ArrayList<>();
        Blocks.outputs(block).forEach(output -> collect(splitter, output, keys, loose));
        block.all(Rel.Filter.class).stream()
                .filter(Blocks::isGrouped)
                .forEach(having -> having.conditions().forEach(it -> collect(splitter, it, keys, loose)));
        Set<Expr> everywhere = inEverySet(new Expr.Form(Syntax.GROUP, Blocks.groupBy(block)));
        DependentColumns found = new DependentColumns(new ArrayList<>(), new ArrayList<>());
        for (From.Table table : tables(block)) {
            Predicate<Expr> own =
                    it -> it instanceof Expr.Column column && column.alias().equals(table.name());
            List<Expr> columns = loose.stream()
                    .filter(own)
                    .filter(it -> !keys.contains(it))
                    .distinct()
                    .toList();
            List<Expr> grouped =
                    keys.stream().filter(everywhere::contains).filter(own).toList();
            if (!columns.isEmpty() && !grouped.isEmpty()) {
                splitter.requireValid(
                        Lowering.selecting(new Rel.Aggregate(new Rel.Scan(table), grouped, List.of()), columns));
                for (Expr column : columns) {
                    boolean groupable = splitter.facts()
                            .stored(column)
                            .filter(it -> PrimaryKeys.lacksEquality(it.type()))
                            .isEmpty();
                    (groupable ? found.groupable : found.withoutEquality).add(column);
                }
            }
        }
        return found;
    }

    private static List<From.Table> tables(Rel rel) {
        return rel.nodes().stream()
                .flatMap(node -> switch (node) {
                    case Rel.Scan(From.Table table) when !table.isCte() -> Stream.of(table);
                    case Rel.Fetched it -> tables(it.rows()).stream();
                    default -> Stream.<From.Table>empty();
                })
                .toList();
    }

    private static void collect(Splitter splitter, Expr expr, List<Expr> keys, List<Expr> found) {
        if (keys.contains(expr) || splitter.analysis().effects().isAggregate(expr)) {
            return;
        }
        if (expr instanceof Expr.Column) {
            found.add(expr);
        } else if (expr instanceof Expr.Star row) {
            found.addAll(splitter.analysis().secrets().columnsOf(row.qualifier().getFirst()));
            Lists.ifPresent(splitter.witness(row.qualifier().getFirst()), found::add);
        } else if (expr instanceof Expr.Subquery it) {
            Trees.inventory(it.query()).expressions().stream()
                    .filter(part -> part instanceof Expr.Column || part instanceof Expr.Star)
                    .forEach(part -> collect(splitter, part, keys, found));
        }
        Trees.children(expr).forEach(child -> collect(splitter, child, keys, found));
    }

    /** The keys that all of an item's grouping sets have. Only those can stand for a primary key. */
    private static Set<Expr> inEverySet(Expr item) {
        if (!(item instanceof Expr.Form form && form.syntax().isGroupingSet())) {
            return Set.of(item);
        }
        List<Set<Expr>> parts = Lists.map(form.operands(), DependentColumns::inEverySet);
        Set<Expr> keys = new HashSet<>();
        if (form.syntax() == Syntax.GROUP || form.syntax() == Syntax.GROUPING_SETS) {
            parts.forEach(keys::addAll);
        }
        if (form.syntax() == Syntax.GROUPING_SETS) {
            parts.forEach(keys::retainAll);
        }
        return keys;
    }
}
