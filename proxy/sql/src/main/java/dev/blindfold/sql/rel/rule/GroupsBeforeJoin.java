package dev.blindfold.sql.rel.rule;

import dev.blindfold.sql.rel.Blocks;
import dev.blindfold.sql.rel.Lowering;
import dev.blindfold.sql.rel.Rel;
import dev.blindfold.sql.rel.Splitter;
import dev.blindfold.sql.rewrite.Estimates;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Where a joined table only feeds aggregates, {@link SplitAggregate} can merge its rows by the join's keys, before the join.
 * The other tables' wide cells are then neither repeated nor sorted, and need not be comparable.
 */
record GroupsBeforeJoin(Splitter splitter, Rel.Fetched fetched) {
    /** @param read the columns that the trusted side reads besides */
    Optional<Rel.Fetched> of(List<Expr> calls, List<Expr> read) {
        Set<String> totalled = new HashSet<>();
        calls.forEach(call -> totalled.addAll(Trees.inventory(call).freeAliases()));
        if (totalled.size() != 1
                || !(fetched.rows() instanceof Rel.Filter(Rel.Product(var tables), var conditions))
                || !tables.stream().allMatch(it -> it instanceof Rel.Scan(From.Table _))
                || read.stream().anyMatch(it -> totalled.contains(((Expr.Column) it).alias()))) {
            return Optional.empty();
        }
        List<Expr> own = new ArrayList<>();
        List<Expr> joins = new ArrayList<>();
        conditions.forEach(it -> (Trees.inventory(it).freeAliases().equals(totalled) ? own : joins).add(it));
        // A test of another table might leave few of the groups, which would all have been made.
        if (joins.stream().anyMatch(it -> CarriedEqualities.sides(it).isEmpty())) {
            return Optional.empty();
        }
        List<Expr> keys = joins.stream()
                .flatMap(it -> CarriedEqualities.sides(it).stream())
                .filter(it -> totalled.contains(it.alias()))
                .distinct()
                .map(Expr.class::cast)
                .toList();
        Estimates estimates = new Estimates(splitter.analysis());
        if (keys.isEmpty()
                || !keys.stream().allMatch(splitter.facts()::hasOneSpelling)
                || estimates.areNearlyUnique(keys, totalled)
                || !estimates.makeSmallGroups(keys, totalled)) {
            return Optional.empty();
        }
        Rel table = tables.stream()
                .filter(it -> it.aliases().equals(totalled))
                .findFirst()
                .orElseThrow();
        List<Expr> outputs = Lists.concat(keys, calls);
        From.Alias alias = new From.Alias(fetched.name() + "$groups", Lists.generate(outputs.size(), i -> "c" + i));
        List<Expr> columns = Lists.map(alias.columns(), name -> Expr.Column.of(alias.name(), name));
        Rel groups = new Rel.Project(
                new Rel.Aggregate(Rel.filter(table, own), keys, calls),
                Lists.generate(outputs.size(), i -> new Target(outputs.get(i), "c" + i)));
        Map<Expr, Expr> renamed = new HashMap<>();
        for (int i = 0; i < outputs.size(); i++) {
            renamed.put(outputs.get(i), columns.get(i));
            splitter.analysis().lineage().define((Expr.Column) columns.get(i), outputs.get(i));
        }
        TreeMapper renaming = Blocks.substituting(renamed);
        Rel rows = Rel.filter(
                new Rel.Product(tables).replace(table, new Rel.Derived(groups, alias, false)), renaming.exprs(joins));
        List<Expr> partials = renaming.exprs(calls);
        return splitter.canRun(Lowering.selecting(rows, partials))
                ? Optional.of(new Rel.Fetched(fetched.name(), rows, partials))
                : Optional.empty();
    }
}
