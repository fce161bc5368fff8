package dev.blindfold.sql.rel;

import dev.blindfold.sql.bind.SettingCall;
import dev.blindfold.sql.rewrite.Obstacle;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.With;
import dev.blindfold.sql.tree.Write;
import java.util.List;
import java.util.stream.Stream;

/**
 * Orders the fetches that read a setting after a write of the same statement that changes one. PostgreSQL's own order is
 * certain only for the outputs of an aggregate over all the write's rows, which is how PostgREST counts an upsert's.
 */
record SettingReads(Effects effects, Query query, Obstacle reason) {
    /** @param remote the WITH queries that run in the database, beside the fetches */
    void order(List<Fetch> fetches, With remote) {
        List<With.Cte> changing = remote.ctes().stream()
                .filter(cte -> cte.body() instanceof Write write && count(Trees.inventory(write), SettingCall.SET) > 0)
                .toList();
        List<Fetch> reading = fetches.stream()
                .filter(fetch -> count(Trees.inventory(fetch.query()), SettingCall.READ) > 0)
                .toList();
        if (changing.isEmpty() || reading.isEmpty()) {
            return;
        }
        if (changing.size() > 1 || !readsAfterAllOf(changing.getFirst())) {
            throw reason.refusal(
                    "A setting that a write changes with set_config can be read only beside an aggregate of its rows.");
        }
        String name = changing.getFirst().name();
        Query counted = Query.of(Query.Select.of(
                List.of(new Target(Expr.Call.COUNT, "rows")), List.of(From.Table.cte(name, name)), null));
        Expr hasRun =
                Expr.Operator.of(Expr.Subquery.of(Expr.Subquery.Use.SCALAR, counted), ">=", Expr.Literal.number(0));
        reading.forEach(fetch -> fetch.filter(hasRun));
    }

    private boolean readsAfterAllOf(With.Cte write) {
        return query.body() instanceof Query.Select select
                && select.groupBy().isEmpty()
                && effects.isGrouped(select, List.of())
                && drains(select.from(), write.name())
                && count(Trees.inventory(query), SettingCall.READ)
                        == count(Trees.inventory(write.body()), SettingCall.READ)
                                + Target.values(select.targets()).stream()
                                        .flatMap(this::outsideAggregates)
                                        .filter(it -> calls(it, SettingCall.READ))
                                        .count();
    }

    private Stream<Expr> outsideAggregates(Expr expr) {
        return effects.isAggregate(expr)
                ? Stream.empty()
                : Stream.concat(Stream.of(expr), Trees.children(expr).stream().flatMap(this::outsideAggregates));
    }

    private static boolean drains(List<From> from, String cte) {
        return from.size() == 1
                && switch (from.getFirst()) {
                    case From.Table it -> it.isCte() && it.relation().name().equals(cte);
                    case From.Join it -> it.kind() == From.Join.Kind.LEFT && drains(List.of(it.left()), cte);
                    case From.Derived it ->
                        it.query().limit().count() == null
                                && it.query().body() instanceof Query.Select inner
                                && drains(inner.from(), cte);
                    case From.Functions _ -> false;
                };
    }

    private static long count(Trees.Inventory inventory, String function) {
        return inventory.expressions().stream()
                .filter(it -> calls(it, function))
                .count();
    }

    private static boolean calls(Expr expr, String function) {
        return expr instanceof Expr.Call call && call.function().equals(function);
    }
}
