package dev.blindfold.sql.batch;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.TypeName;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** Aggregates each batch by itself, where the results can be merged into exactly what all the rows would give. */
final class Partials extends TreeMapper {
    /** Each of these merges its own results. */
    private static final Set<String> CLOSED =
            Set.of("min", "max", "bool_and", "bool_or", "every", "bit_and", "bit_or", "bit_xor");

    private static final Set<String> ADDING = Set.of("count", "sum", "avg");

    private final String table;
    private final List<Expr> keys;
    private final List<Expr> values;
    private final Map<Expr, SqlType> types = new HashMap<>();

    private Partials(String table, List<Expr> keys) {
        this.table = table;
        this.keys = keys;
        this.values = new ArrayList<>(keys);
    }

    static Optional<Reduction> of(Block block, String table, Function<Query, List<SqlType>> typer) {
        List<Expr> keys = block.groupKeys();
        List<Expr> calls = block.find(block.kinds()::isAggregate);
        if ((keys.isEmpty() && calls.isEmpty())
                || !calls.stream().allMatch(call -> merges((Expr.Call) call))
                || !keys.stream().allMatch(key -> Trees.contains(key, Expr.Column.class::isInstance))
                || Lists.concat(keys, calls).stream().anyMatch(it -> Trees.contains(it, block.kinds()::isVolatile))) {
            return Optional.empty();
        }
        Partials partials = new Partials(table, keys);
        calls.addAll(calls.stream()
                .map(Expr.Call.class::cast)
                .filter(call -> call.function().equals("avg"))
                .map(call -> call.withName(List.of("sum")))
                .toList());
        List<SqlType> results = typer.apply(block.selecting(calls, keys));
        for (int i = 0; i < calls.size(); i++) {
            // Floats that are added in another order are rounded differently.
            if (ADDING.contains(((Expr.Call) calls.get(i)).function()) && Family.of(results.get(i)) == Family.FLOAT) {
                return Optional.empty();
            }
            partials.types.put(calls.get(i), results.get(i));
        }
        Query rest = block.reading(From.Table.cte(table, table), partials);
        List<Expr> ordinals = Lists.generate(keys.size(), Expr.Ordinal::new);
        List<Expr> merged = Lists.generate(
                partials.values.size(),
                i -> i < keys.size()
                        ? Reduction.column(table, i)
                        : partials.merged((Expr.Call) partials.values.get(i)));
        Query merge = Query.of(new Query.Select(
                null, Target.unnamed(merged), List.of(From.Table.cte(table, table)), null, ordinals, null, Map.of()));
        return Optional.of(new Reduction(
                block.selecting(partials.values, ordinals), merge, partials.exprs(block.partitionKeys()), rest));
    }

    @Override
    public Expr expr(Expr expr) {
        if (keys.contains(expr)) {
            return Reduction.column(table, keys.indexOf(expr));
        }
        if (!(expr instanceof Expr.Call call && types.containsKey(call))) {
            return super.expr(expr);
        }
        return call.function().equals("avg")
                ? Expr.Operator.of(total(call.withName(List.of("sum"))), "/", total(call.withName(List.of("count"))))
                : merged(call);
    }

    /** A subquery has aggregates of its own. */
    @Override
    public Query query(Query query) {
        return query;
    }

    private static boolean merges(Expr.Call call) {
        return (CLOSED.contains(call.function()) || ADDING.contains(call.function()))
                && (call.style() == Expr.Call.Style.PLAIN || call.style() == Expr.Call.Style.STAR)
                && call.order().isEmpty();
    }

    private Expr merged(Expr.Call call) {
        if (CLOSED.contains(call.function())) {
            return over(call.function(), call);
        }
        TypeName bigint = TypeName.builtin("int8");
        if (call.function().equals("count")) {
            return Expr.Form.of(Syntax.COALESCE, new Expr.Cast(total(call), bigint), Expr.Literal.number(0));
        }
        return SqlType.BIGINT.equals(types.get(call)) ? new Expr.Cast(total(call), bigint) : total(call);
    }

    private Expr total(Expr.Call call) {
        return over("sum", call);
    }

    private Expr over(String aggregate, Expr.Call partial) {
        return Expr.Call.of("pg_catalog", aggregate, Reduction.column(table, Reduction.place(values, partial)));
    }
}
