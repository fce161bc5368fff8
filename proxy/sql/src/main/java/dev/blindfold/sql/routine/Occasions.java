package dev.blindfold.sql.routine;

import dev.blindfold.sql.bind.Callees;
import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.With;
import dev.blindfold.sql.tree.Write;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * When a call is made.
 *
 * @param condition what must hold for it
 * @param rows null for a call that is made once; else a query, whose outputs are still to be set, of the rows that it is made for
 * @param early whether the statement may evaluate the call for other rows too
 * @param identity what tells apart rows with equal arguments, if each needs a call
 * @param alone whether there must not be several rows
 */
record Occasions(@Nullable Expr condition, @Nullable Query rows, boolean early, List<Expr> identity, boolean alone) {
    Occasions forOneRow() {
        return new Occasions(condition, rows, early, identity, true);
    }

    static Occasions of(
            Code code,
            boolean hasEffects,
            List<Expr> arguments,
            boolean inFrom,
            List<Level> levels,
            List<With.Cte> ctes,
            Effects effects) {
        Level own = levels.getLast();
        List<Expr> guards =
                levels.stream().flatMap(level -> level.guards.stream()).toList();
        if (guards.stream().anyMatch(it -> effects.isVolatile(Trees.inventory(it)))) {
            throw Callees.refusal(code, "under a volatile condition");
        }
        Predicate<Expr> spansRows = it -> Trees.contains(it, effects::spansRows);
        Predicate<Expr> varies = it -> !Trees.inventory(it).freeAliases().isEmpty() || spansRows.test(it);
        boolean repeats = hasEffects && !inFrom && (!own.from.isEmpty() || !own.exact);
        if (!repeats && Lists.concat(arguments, guards).stream().noneMatch(varies)) {
            List<Expr> tests = levels.stream()
                    .flatMap(level ->
                            Lists.concat(level.from.isEmpty() ? level.conditions : List.of(), level.guards).stream())
                    .filter(it -> !varies.test(it) && !effects.isVolatile(Trees.inventory(it)))
                    .toList();
            if (!ctesFor(Stages.select(Lists.concat(arguments, tests)), ctes, code)
                    .ctes()
                    .isEmpty()) {
                return forRows(code, hasEffects, arguments, List.of(new Level()), tests, ctes, effects);
            }
            return new Occasions(Expr.Form.join(Syntax.AND, tests), null, false, List.of(), false);
        }
        Set<String> needed = new HashSet<>();
        Lists.concat(Lists.concat(arguments, guards), inFrom ? List.of() : own.conditions)
                .forEach(it -> needed.addAll(Trees.inventory(it).freeAliases()));
        int first = levels.size();
        do {
            Level level = levels.get(--first);
            level.from.forEach(item -> needed.addAll(Trees.inventory(item).freeAliases()));
            needed.removeAll(level.aliases());
        } while (!needed.isEmpty() && first > 0);
        List<Level> used = levels.subList(first, levels.size());
        if (!needed.isEmpty() || (hasEffects && !used.stream().allMatch(level -> level.exact))) {
            throw Callees.refusal(code, "here for each row");
        }
        List<Expr> tests = Lists.concat(
                used.stream().flatMap(level -> level.conditions.stream()).toList(), guards);
        return forRows(code, hasEffects, arguments, used, tests, ctes, effects);
    }

    private static Occasions forRows(
            Code code,
            boolean hasEffects,
            List<Expr> arguments,
            List<Level> levels,
            List<Expr> tests,
            List<With.Cte> ctes,
            Effects effects) {
        List<From> from = levels.stream()
                .flatMap(level -> level.from.stream())
                .map(Occasions::lateral)
                .toList();
        Set<String> aliases =
                levels.stream().flatMap(level -> level.aliases().stream()).collect(Collectors.toSet());
        List<Expr> kept = tests.stream()
                .filter(it -> aliases.containsAll(Trees.inventory(it).freeAliases())
                        && !Trees.contains(it, effects::spansRows))
                .toList();
        boolean grouped = arguments.stream().anyMatch(it -> Trees.contains(it, effects::spansRows));
        Expr condition = Expr.Form.join(Syntax.AND, kept);
        Query rows = Query.of(new Query.Select(
                null,
                Target.unnamed(arguments),
                from,
                condition,
                grouped ? levels.getLast().groupBy : List.of(),
                null,
                Map.of()));
        rows = rows.withWith(ctesFor(rows, ctes, code));
        if (effects.isVolatile(Trees.inventory(rows))
                || (grouped
                        && (levels.size() > 1
                                || hasEffects
                                || !levels.getLast().guards.isEmpty()))) {
            throw Callees.refusal(code, "here, since its arguments cannot be computed beforehand");
        }
        return new Occasions(
                condition,
                rows,
                levels.getLast().early || levels.size() > 1,
                hasEffects ? levels.getFirst().identity : List.of(),
                false);
    }

    /** Those that the query reads, directly or through others. */
    private static With ctesFor(Query query, List<With.Cte> all, Code code) {
        Set<String> wanted = new HashSet<>();
        List<With.Cte> kept = new ArrayList<>();
        addCtes(query, wanted);
        for (With.Cte cte : all.reversed()) {
            if (wanted.contains(cte.name())) {
                kept.addFirst(cte);
                addCtes(cte.body(), wanted);
            }
        }
        kept.forEach(cte -> wanted.remove(cte.name()));
        if (!wanted.isEmpty() || kept.stream().anyMatch(cte -> cte.body() instanceof Write)) {
            throw Callees.refusal(code, "for the rows of a write or of an unfinished recursion in WITH");
        }
        return new With(!kept.isEmpty(), kept);
    }

    private static void addCtes(Statement statement, Set<String> names) {
        Trees.Inventory parts = Trees.inventory(statement);
        Set<String> own = parts.ctes().stream().map(With.Cte::name).collect(Collectors.toSet());
        for (From.Leaf leaf : parts.leaves()) {
            if (leaf instanceof From.Table table
                    && table.isCte()
                    && !own.contains(table.relation().name())) {
                names.add(table.relation().name());
            }
        }
    }

    /** Beside the items of the levels around it, a subquery has to say that it reads them. */
    private static From lateral(From item) {
        return switch (item) {
            case From.Derived it ->
                new From.Derived(it.query(), !Trees.inventory(it).freeAliases().isEmpty(), it.alias());
            case From.Join it -> From.Join.on(it.kind(), lateral(it.left()), lateral(it.right()), it.on());
            case From.Table _, From.Functions _ -> item;
        };
    }
}
