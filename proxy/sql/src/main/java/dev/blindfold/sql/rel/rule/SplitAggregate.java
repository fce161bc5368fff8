package dev.blindfold.sql.rel.rule;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.rel.Blocks;
import dev.blindfold.sql.rel.Facts;
import dev.blindfold.sql.rel.Lowering;
import dev.blindfold.sql.rel.Rel;
import dev.blindfold.sql.rel.Splitter;
import dev.blindfold.sql.rewrite.Estimates;
import dev.blindfold.sql.rewrite.PrimaryKeys;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Syntax;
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
import org.jspecify.annotations.Nullable;

/**
 * Where the trusted side has to group, or to remove duplicates, the database first merges the rows that agree on every
 * column which is read there. It sends each once, with its count and what totals it can make.
 */
final class SplitAggregate implements Rule {
    private static final Set<String> OF_EXTREMES = Set.of("min", "max", "bool_and", "bool_or", "every");

    @Override
    public Rel apply(Rel block, Splitter splitter) {
        Rel rows = Blocks.rows(block);
        Rel.Aggregate aggregate = block.first(Rel.Aggregate.class);
        List<Expr> exprs =
                block.nodes().stream().flatMap(node -> node.exprs().stream()).toList();
        Facts facts = splitter.facts();
        if (!((rows instanceof Rel.Filter it ? it.input() : rows) instanceof Rel.Fetched fetched)
                || fetched.rows().has(Rel.Aggregate.class)
                || block.has(Rel.Lock.class)
                || (aggregate == null
                        && (!block.has(Rel.Distinct.class) || exprs.stream().anyMatch(facts::readsOtherRows)))
                || exprs.stream()
                        .anyMatch(it -> facts.isVolatile(it)
                                || facts.reachesOut(it)
                                || Trees.contains(it, Expr.Star.class::isInstance))) {
            return block;
        }
        Partials partials = new Partials(splitter, fetched);
        Map<Expr, Expr> merged = new HashMap<>();
        for (Expr call : aggregate == null ? List.<Expr>of() : aggregate.calls()) {
            Expr overPartials = call instanceof Expr.Call it ? partials.merge(it) : call;
            if (overPartials == null) {
                return block;
            }
            merged.put(call, overPartials);
        }
        Rel above = replacing(block, Blocks.substituting(merged));
        List<Expr> keys = Blocks.outermost(
                        above.nodes().stream()
                                .flatMap(node -> node.exprs().stream())
                                .toList(),
                        it -> it instanceof Expr.Column column
                                && fetched.aliases().contains(column.alias()))
                .stream()
                .distinct()
                .toList();
        Rel groups = new Rel.Aggregate(fetched.rows(), keys, partials.calls);
        PrimaryKeys primaryKeys = new PrimaryKeys(splitter.analysis());
        boolean pays = !keys.isEmpty()
                && keys.stream()
                        .allMatch(key -> facts.hasOneSpelling(key) || primaryKeys.isHiddenAndDetermined(key, keys))
                && splitter.canRun(Lowering.selecting(groups, Lists.concat(keys, partials.calls)))
                && !new Estimates(splitter.analysis()).areNearlyUnique(keys, fetched.aliases());
        return pays
                ? above.replace(
                        requireNonNull(above.first(Rel.Fetched.class)),
                        new Rel.Fetched(fetched.name(), groups, partials.calls))
                : block;
    }

    private static Rel replacing(Rel node, TreeMapper mapper) {
        return node instanceof Rel.Fetched
                ? node
                : node.mapInputs(input -> replacing(input, mapper)).mapExprs(mapper);
    }

    /** The aggregates that the database is to compute. */
    private static final class Partials {
        private final Splitter splitter;
        private final Rel.Fetched fetched;
        private final List<Expr> calls = new ArrayList<>();

        Partials(Splitter splitter, Rel.Fetched fetched) {
            this.splitter = splitter;
            this.fetched = fetched;
        }

        /** The aggregate over merged rows; null if they do not tell it. */
        @Nullable
        Expr merge(Expr.Call call) {
            String function = call.function();
            if (call.style() == Expr.Call.Style.DISTINCT) {
                return call;
            }
            if (function.equals("count") && call.style() == Expr.Call.Style.STAR) {
                return count(partial(Expr.Call.COUNT), call.filter());
            }
            if (call.style() != Expr.Call.Style.PLAIN
                    || !call.order().isEmpty()
                    || call.arguments().size() != 1) {
                return null;
            }
            Expr value = call.arguments().getFirst();
            Optional<SqlType> type = splitter.facts().stored(value).map(Relation.Column::type);
            if (OF_EXTREMES.contains(function)) {
                Expr whole = call.withFilter(null);
                return splitter.facts().hasOneSpelling(value) && canCompute(whole)
                        ? call.withArguments(List.of(partial(whole)))
                        : call;
            }
            if (type.isEmpty() || !fetched.aliases().contains(((Expr.Column) value).alias())) {
                return null;
            }
            boolean exact = Family.of(type.get()) == Family.INTEGER || Family.of(type.get()) == Family.NUMERIC;
            return switch (function) {
                case "count" -> count(partial(builtin("count", value)), call.filter());
                case "sum" ->
                    !exact
                            ? null
                            : type.get().is(SqlType.INTEGER) || type.get().is(SqlType.SMALLINT)
                                    ? cast(total(value, call.filter()), "int8")
                                    : total(value, call.filter());
                case "avg" ->
                    exact
                            ? Expr.Operator.of(
                                    total(value, call.filter()),
                                    "/",
                                    sum(partial(builtin("count", value)), call.filter()))
                            : null;
                default -> null;
            };
        }

        /** An encrypted column becomes a key, since a Paillier total for each merged row would cost more than it saves. */
        private Expr total(Expr value, @Nullable Expr filter) {
            return sum(
                    splitter.analysis().secrets().origin(value).isEmpty()
                            ? partial(builtin("sum", value))
                            : Expr.Operator.of(cast(value, "numeric"), "*", partial(Expr.Call.COUNT)),
                    filter);
        }

        private boolean canCompute(Expr call) {
            return splitter.canRun(Lowering.selecting(fetched.rows(), List.of(call)));
        }

        private Expr partial(Expr call) {
            if (!calls.contains(call)) {
                calls.add(call);
            }
            return new Rel.Fetched(fetched.name(), fetched.rows(), calls).column(call);
        }

        private static Expr count(Expr counts, @Nullable Expr filter) {
            return cast(Expr.Form.of(Syntax.COALESCE, sum(counts, filter), Expr.Literal.number(0)), "int8");
        }

        private static Expr sum(Expr value, @Nullable Expr filter) {
            return builtin("sum", value).withFilter(filter);
        }

        private static Expr.Call builtin(String function, Expr argument) {
            return Expr.Call.of("pg_catalog", function, argument);
        }

        private static Expr cast(Expr value, String type) {
            return new Expr.Cast(value, TypeName.builtin(type));
        }
    }
}
