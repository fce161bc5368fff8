package dev.blindfold.sql.bind;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.SortKey;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.With;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * An aggregate belongs to the innermost query whose columns it reads, even if it is written in a subquery of that one.
 * Such a query is recast as one that groups and one that reads the groups. So in a bound tree every aggregate stands in
 * the query that it belongs to.
 */
final class OuterAggregates {
    private final Binder binder;
    private final Set<String> own;

    /** The aliases of the subqueries. */
    private final Set<String> inner = new HashSet<>();

    private OuterAggregates(Binder binder, Trees.Inventory parts, Set<String> own) {
        this.binder = binder;
        this.own = own;
        parts.leaves().forEach(leaf -> inner.add(leaf.name()));
        inner.removeAll(own);
    }

    /** Takes a bound SELECT, whose subqueries have been settled already. */
    static Query settle(Binder binder, Query query, Set<String> aliases) {
        Trees.Inventory parts = Trees.inventory(query);
        OuterAggregates level = new OuterAggregates(binder, parts, aliases);
        return level.standIn(Lists.rest(parts.queries())) ? level.new Recast(query).apply() : query;
    }

    /** A write has no groups. */
    static void requireNone(Binder binder, Write write, Set<String> aliases) {
        Trees.Inventory parts = Trees.inventory(write);
        new OuterAggregates(binder, parts, aliases).requireNoneIn(parts.queries());
    }

    private void requireNoneIn(List<Query> subqueries) {
        if (standIn(subqueries)) {
            throw new SqlException(
                    SqlState.GROUPING_ERROR, "an aggregate of the outer query is not allowed in this subquery");
        }
    }

    private boolean standIn(List<Query> subqueries) {
        Set<Query> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        for (Query subquery : subqueries) {
            if (!seen.contains(subquery)) {
                Trees.Inventory parts = Trees.inventory(subquery);
                seen.addAll(parts.queries());
                if (parts.expressions().stream().anyMatch(expr -> belongsHere(expr, true))) {
                    return true;
                }
            }
        }
        return false;
    }

    private boolean belongsHere(Expr expr, boolean inSubquery) {
        if (!binder.isAggregate(expr)) {
            return false;
        }
        // The direct arguments of an ordered-set aggregate have no say.
        Expr aggregated = expr instanceof Expr.Call call && call.style() == Expr.Call.Style.WITHIN_GROUP
                ? call.withArguments(List.of())
                : expr;
        Set<String> read = Trees.inventory(aggregated).freeAliases();
        return read.isEmpty() ? !inSubquery : !Collections.disjoint(read, own) && Collections.disjoint(read, inner);
    }

    /** Maps the clauses that follow grouping. A column that is neither grouped nor aggregated is left for PostgreSQL to judge. */
    private final class Recast extends TreeMapper {
        private final Query query;
        private final Query.Select select;
        private final String alias = binder.alias("groups");
        private final List<Expr> columns = new ArrayList<>();
        private final Set<Expr> keys = new HashSet<>();
        private int depth;

        Recast(Query query) {
            this.query = query;
            select = (Query.Select) query.body();
        }

        Query apply() {
            List<Expr> groupBy = Lists.map(select.groupBy(), this::key);
            List<Target> targets = Lists.map(
                    select.targets(), it -> it.with(keys.contains(it.value()) ? column(it.value()) : expr(it.value())));
            List<Expr> distinctOn = Lists.ifPresent(select.distinctOn(), this::exprs);
            Expr having = optional(select.having());
            List<SortKey> order = order(query.order());

            List<Target> outputs = Lists.generate(columns.size(), i -> new Target(columns.get(i), "c" + i));
            Query groups = new Query(
                    With.NONE,
                    new Query.Select(null, outputs, select.from(), select.where(), groupBy, null, Map.of()),
                    List.of(),
                    Query.Limit.NONE,
                    query.locks());
            requireNoneIn(Lists.rest(Trees.inventory(groups).queries()));
            for (int i = 0; i < columns.size(); i++) {
                Expr value = columns.get(i);
                binder.typing()
                        .define(
                                Expr.Column.of(alias, "c" + i),
                                () -> binder.typing().of(value));
            }
            List<From> from = List.of(new From.Derived(groups, false, new From.Alias(alias, groups.names())));
            return new Query(
                    query.with(),
                    new Query.Select(distinctOn, targets, from, having, List.of(), null, Map.of()),
                    order,
                    query.limit(),
                    List.of());
        }

        @Override
        public Expr expr(Expr expr) {
            boolean grouped = switch (expr) {
                case Expr.Column it -> own.contains(it.alias());
                case Expr.Star it -> own.containsAll(it.qualifier());
                case Expr.Literal _, Expr.Param _ -> false;
                default -> (depth == 0 && keys.contains(expr)) || belongsHere(expr, depth > 0);
            };
            return grouped ? column(expr instanceof Expr.Star star ? star.asValue() : expr) : super.expr(expr);
        }

        @Override
        public Query query(Query subquery) {
            depth++;
            Query mapped = super.query(subquery);
            depth--;
            return mapped;
        }

        private Expr key(Expr key) {
            if (key instanceof Expr.Form form && form.syntax().isGroupingSet()) {
                return new Expr.Form(form.syntax(), Lists.map(form.operands(), this::key));
            }
            keys.add(select.resolve(key));
            return key instanceof Expr.Ordinal ? new Expr.Ordinal(place(select.resolve(key))) : key;
        }

        private Expr column(Expr value) {
            return Expr.Column.of(alias, "c" + place(value));
        }

        private int place(Expr value) {
            if (!columns.contains(value)) {
                columns.add(value);
            }
            return columns.indexOf(value);
        }
    }
}
