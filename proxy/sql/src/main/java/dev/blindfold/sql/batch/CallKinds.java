package dev.blindfold.sql.batch;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Trees;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Predicate;

/** What the catalog said of a query's functions when it was planned, since it cannot be asked in the middle of a fetch. */
public record CallKinds(Set<Callee> aggregates, Set<Callee> sets, Set<Callee> volatiles) {
    record Callee(String name, int inputs) {
        static Callee of(Expr.Call call) {
            return new Callee(call.function(), call.inputs().size());
        }
    }

    public static CallKinds of(
            Query query, Predicate<Expr> isAggregate, Predicate<Expr> spansRows, Predicate<Expr> isVolatile) {
        CallKinds kinds = new CallKinds(new HashSet<>(Set.of(new Callee("sum", 1))), new HashSet<>(), new HashSet<>());
        for (Expr expr : Trees.inventory(query).expressions()) {
            if (expr instanceof Expr.Call call && call.over() == null) {
                if (spansRows.test(call)) {
                    (isAggregate.test(call) ? kinds.aggregates : kinds.sets).add(Callee.of(call));
                }
                Expr bare = call.withArguments(Lists.map(call.arguments(), _ -> Expr.Literal.NULL));
                if (isVolatile.test(bare)) {
                    kinds.volatiles.add(Callee.of(call));
                }
            }
        }
        return kinds;
    }

    boolean isAggregate(Expr expr) {
        return expr instanceof Expr.Call call && call.over() == null && aggregates.contains(Callee.of(call));
    }

    boolean returnsSet(Expr expr) {
        return expr instanceof Expr.Call call && sets.contains(Callee.of(call));
    }

    boolean isVolatile(Expr expr) {
        return expr instanceof Expr.Call call && volatiles.contains(Callee.of(call));
    }
}
