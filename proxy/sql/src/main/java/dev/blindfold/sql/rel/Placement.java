package dev.blindfold.sql.rel;

import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Trees;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Decides where each item of a FROM clause and each condition runs. Items that the database can join become one fetch,
 * with every condition that it can test.
 *
 * @param from the items of the finishing query
 * @param conditions what is left for it to test, not yet localized
 * @param hosts the fetches among the items that no outer join pads
 */
record Placement(List<From> from, List<Expr> conditions, List<Fetch> hosts) {
    /** Items that will be fetched together. */
    private static final class Group {
        final List<From> items = new ArrayList<>();
        final List<Expr> conditions = new ArrayList<>();
    }

    static Set<String> aliases(List<From> items) {
        return items.stream()
                .flatMap(item -> item.leaves().stream())
                .map(From.Leaf::name)
                .collect(Collectors.toSet());
    }

    static Placement of(Splitter splitter, List<From> clause, List<Expr> where) {
        List<From> items = new ArrayList<>();
        List<Expr> conditions = new ArrayList<>(where);
        clause.forEach(item -> flatten(item, items, conditions));
        List<Group> groups = new ArrayList<>();
        for (From item : items) {
            Group joined = merge(splitter, groups, items, Trees.inventory(item).freeAliases(), List.of(item), null);
            if (joined == null && item instanceof From.Table table && !table.isCte()) {
                throw splitter.refusal("TABLESAMPLE with these arguments cannot run in the database.");
            }
        }
        List<Expr> left = new ArrayList<>();
        for (Expr condition : conditions) {
            Trees.Inventory parts = Trees.inventory(condition);
            Set<String> free = parts.freeAliases();
            Set<String> needed = free.isEmpty() && !groups.isEmpty() ? aliases(groups.getFirst().items) : free;
            if (needed.isEmpty()
                    || splitter.analysis().effects().isVolatile(parts)
                    || merge(splitter, groups, items, needed, List.of(), condition) == null) {
                left.add(condition);
            }
        }
        return assemble(splitter, items, groups, left);
    }

    /** The one fetch, if it is all there is and nothing is left to test. */
    @Nullable
    Fetch sole() {
        return from.size() == 1
                        && hosts.size() == 1
                        && conditions.isEmpty()
                        && from.getFirst().equals(hosts.getFirst().table())
                ? hosts.getFirst()
                : null;
    }

    private static void flatten(From item, List<From> items, List<Expr> conditions) {
        if (item instanceof From.Join join && join.kind() == From.Join.Kind.INNER) {
            flatten(join.left(), items, conditions);
            flatten(join.right(), items, conditions);
            Expr.Form.parts(Syntax.AND, join.on()).stream()
                    .filter(it -> !it.equals(Expr.Literal.TRUE))
                    .forEach(conditions::add);
        } else {
            items.add(item);
        }
    }

    /** Joins the groups that have these aliases with more items and a condition, if the database can run the result. */
    private static @Nullable Group merge(
            Splitter splitter,
            List<Group> groups,
            List<From> order,
            Set<String> aliases,
            List<From> more,
            @Nullable Expr condition) {
        List<Group> touched = groups.stream()
                .filter(group -> !Collections.disjoint(aliases(group.items), aliases))
                .toList();
        Group merged = new Group();
        merged.items.addAll(more);
        for (Group group : touched) {
            merged.items.addAll(group.items);
            merged.conditions.addAll(group.conditions);
        }
        // A lateral item has to stay after what it reads.
        merged.items.sort(Comparator.comparingInt(order::indexOf));
        if (!splitter.canRun(Query.of(Query.Select.of(List.of(), merged.items, condition)))) {
            return null;
        }
        merged.conditions.addAll(Expr.Form.parts(Syntax.AND, condition));
        groups.removeAll(touched);
        groups.add(merged);
        return merged;
    }

    private static Placement assemble(Splitter splitter, List<From> items, List<Group> groups, List<Expr> conditions) {
        List<From> from = new ArrayList<>();
        List<Fetch> hosts = new ArrayList<>();
        List<From> local = new ArrayList<>(items);
        for (Group group : groups) {
            if (!splitter.needsDatabase(Trees.inventory(
                    Query.of(Query.Select.of(List.of(), group.items, Expr.Form.join(Syntax.AND, group.conditions)))))) {
                conditions.addAll(group.conditions);
                continue;
            }
            conditions.stream()
                    .map(condition -> Narrowing.implied(splitter, condition, group.items))
                    .filter(Objects::nonNull)
                    .forEach(group.conditions::add);
            group.conditions.addAll(SemiJoins.withOuterRows(splitter, conditions, group.items));
            hosts.add(splitter.fetch(group.items, group.conditions));
            from.add(hosts.getLast().table());
            local.removeAll(group.items);
        }
        for (From item : local) {
            from.add(
                    switch (item) {
                        case From.Join join -> outerJoin(splitter, join, conditions, hosts);
                        case From.Table table
                        when splitter.isRemote(table) -> throw splitter.refusal("A WITH query cannot be fetched here.");
                        default -> new Localizer(splitter, List.of()).from(item);
                    });
        }
        return new Placement(from, conditions, hosts);
    }

    /** WHERE can filter the preserved side before the join, and ON the padded side. */
    private static From outerJoin(Splitter splitter, From.Join join, List<Expr> where, List<Fetch> hosts) {
        List<Expr> on = new ArrayList<>(Expr.Form.parts(Syntax.AND, join.on()));
        boolean full = join.kind() == From.Join.Kind.FULL;
        boolean keepsLeft = join.kind() == From.Join.Kind.LEFT;
        Placement left = of(
                splitter, List.of(join.left()), full ? List.of() : take(splitter, keepsLeft ? where : on, join.left()));
        Placement right = of(
                splitter,
                List.of(join.right()),
                full ? List.of() : take(splitter, keepsLeft ? on : where, join.right()));
        hosts.addAll(full ? List.of() : (keepsLeft ? left : right).hosts());
        Localizer exprs = new Localizer(splitter, Lists.concat(left.hosts(), right.hosts()));
        return From.Join.on(
                join.kind(), left.asOne(splitter), right.asOne(splitter), Expr.Form.join(Syntax.AND, exprs.exprs(on)));
    }

    private static List<Expr> take(Splitter splitter, List<Expr> conditions, From side) {
        Set<String> aliases = aliases(List.of(side));
        List<Expr> taken = conditions.stream()
                .filter(it -> aliases.containsAll(Trees.inventory(it).freeAliases())
                        && !splitter.analysis().effects().isVolatile(Trees.inventory(it)))
                .toList();
        conditions.removeAll(taken);
        return taken;
    }

    /** As one side of a join, with the conditions inside it. */
    private From asOne(Splitter splitter) {
        From joined = from.stream()
                .reduce((a, b) -> From.Join.on(From.Join.Kind.INNER, a, b, null))
                .orElseThrow();
        if (conditions.isEmpty()) {
            return joined;
        }
        From.Alias alias = From.Alias.of(Facet.HIDDEN_PREFIX + "one" + splitter.newNumber());
        From oneRow = new From.Derived(Query.of(Query.Select.of(List.of(), List.of(), null)), false, alias);
        return From.Join.on(
                From.Join.Kind.INNER,
                joined,
                oneRow,
                Expr.Form.join(Syntax.AND, new Localizer(splitter, hosts).exprs(conditions)));
    }
}
