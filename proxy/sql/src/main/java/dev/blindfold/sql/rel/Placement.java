package dev.blindfold.sql.rel;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Trees;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Set;

/**
 * Decides where a block's scans, joins and filters run. Inputs that the database can join become one fetch, with every
 * condition that it can test. Rules then move the nodes above into a fetch, where they can.
 */
final class Placement {
    /** Inputs that will be fetched together. */
    private record Group(List<Rel> items, List<Expr> conditions) {
        Rel rows() {
            return Rel.filter(Rel.product(items), conditions);
        }
    }

    private final Splitter splitter;
    private final List<Rel> items = new ArrayList<>();
    private final List<Expr> conditions = new ArrayList<>();
    private final List<Group> groups = new ArrayList<>();

    private Placement(Splitter splitter) {
        this.splitter = splitter;
    }

    static Rel place(Rel rel, Splitter splitter) {
        return switch (rel) {
            case Rel.Values _, Rel.SetOp _ -> rel;
            case Rel.Unary it
            when !(it instanceof Rel.Filter) || Blocks.isGrouped(it) -> it.mapInputs(input -> place(input, splitter));
            default -> new Placement(splitter).joins(rel);
        };
    }

    private Rel joins(Rel rel) {
        flatten(rel);
        for (Rel item : items) {
            if (!join(Facts.inventory(item).freeAliases(), List.of(item), List.of())
                    && item instanceof Rel.Scan(From.Table table)
                    && !table.isCte()) {
                throw splitter.refusal("TABLESAMPLE with these arguments cannot run in the database.");
            }
        }
        conditions.removeIf(this::placeInDatabase);
        List<Rel> placed = new ArrayList<>();
        List<Rel> trusted = new ArrayList<>(items);
        for (Group group : groups) {
            if (splitter.needsDatabase(Facts.inventory(group.rows()))) {
                placed.add(splitter.fetched(group.rows()));
                trusted.removeAll(group.items());
            } else {
                conditions.addAll(group.conditions());
            }
        }
        trusted.forEach(item -> placed.add(item instanceof Rel.Join join ? outerJoin(join) : item));
        return Rel.filter(Rel.product(placed), conditions);
    }

    private void flatten(Rel rel) {
        if (rel instanceof Rel.Product
                || rel instanceof Rel.Filter
                || (rel instanceof Rel.Join join && join.kind() == From.Join.Kind.INNER)) {
            rel.inputs().forEach(this::flatten);
            conditions.addAll(rel.exprs());
        } else {
            items.add(rel);
        }
    }

    private boolean placeInDatabase(Expr condition) {
        Trees.Inventory parts = Trees.inventory(condition);
        Set<String> free = parts.freeAliases();
        Set<String> needed =
                free.isEmpty() && !groups.isEmpty() ? groups.getFirst().rows().aliases() : free;
        return !needed.isEmpty()
                && !splitter.analysis().effects().isVolatile(parts)
                && join(needed, List.of(), List.of(condition));
    }

    /** Joins the groups that have these aliases with more items and conditions, if the database can run the result. */
    private boolean join(Set<String> aliases, List<Rel> more, List<Expr> tests) {
        List<Group> touched = groups.stream()
                .filter(group -> !Collections.disjoint(group.rows().aliases(), aliases))
                .toList();
        Group joined = new Group(new ArrayList<>(more), new ArrayList<>());
        for (Group group : touched) {
            joined.items().addAll(group.items());
            joined.conditions().addAll(group.conditions());
        }
        // A lateral item has to stay after what it reads.
        joined.items().sort(Comparator.comparingInt(items::indexOf));
        if (!splitter.canRun(Rel.filter(Rel.product(joined.items()), tests))) {
            return false;
        }
        joined.conditions().addAll(tests);
        groups.removeAll(touched);
        groups.add(joined);
        return true;
    }

    /** WHERE can filter the preserved side before the join, and ON the padded side. */
    private Rel outerJoin(Rel.Join join) {
        List<Expr> on = new ArrayList<>(join.on());
        boolean full = join.kind() == From.Join.Kind.FULL;
        boolean keepsLeft = join.kind() == From.Join.Kind.LEFT;
        Rel left = side(join.left(), full ? new ArrayList<>() : keepsLeft ? conditions : on);
        Rel right = side(join.right(), full ? new ArrayList<>() : keepsLeft ? on : conditions);
        return new Rel.Join(join.kind(), left, right, on);
    }

    /** Takes out of the list the conditions that concern this side alone. */
    private Rel side(Rel side, List<Expr> tests) {
        List<Expr> taken = tests.stream()
                .filter(it -> side.aliases().containsAll(Trees.inventory(it).freeAliases())
                        && !splitter.analysis().effects().isVolatile(Trees.inventory(it)))
                .toList();
        tests.removeAll(taken);
        return new Placement(splitter).joins(Rel.filter(side, taken));
    }
}
