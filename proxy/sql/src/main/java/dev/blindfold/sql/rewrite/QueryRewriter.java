package dev.blindfold.sql.rewrite;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Capability;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.SortKey;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.With;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** SELECT and its FROM clause. */
final class QueryRewriter {
    /** The alias of a set operation or a VALUES list, inside the SELECT that picks its outputs. */
    static final String ROWS = Facet.HIDDEN_PREFIX + "rows";

    private final Rewriter rewriter;
    private final ExpressionRewriter exprs;
    private final Comparisons comparisons;

    QueryRewriter(Rewriter rewriter) {
        this.rewriter = rewriter;
        this.exprs = rewriter.exprs();
        this.comparisons = new Comparisons(rewriter);
    }

    Projection<Query> project(Query query) {
        if (!query.locks().isEmpty()) {
            Trees.inventory(query).leaves().forEach(leaf -> rewriter.lock(leaf.name()));
        }
        With with = new CteRewriter(rewriter).rewrite(query.with());
        Query.Limit limit = exprs.plainMapper("LIMIT").limit(query.limit());
        if (query.body() instanceof Query.Select select) {
            Query.Select shorter = new PrimaryKeys(rewriter.analysis()).withoutDetermined(select, query);
            return rewriter.boundReads().inside(shorter, () -> select(query, shorter, with, limit));
        }
        SetOperations.Combined combined = new SetOperations(rewriter).rewrite(query.body());
        List<String> columns = Lists.generate(query.names().size(), i -> "c" + i);
        From.Alias alias = new From.Alias(ROWS, combined.layout().names(columns));
        List<Operand> outputs = combined.layout().under(alias.name(), columns);
        List<SortKey> order = comparisons.order(query.order(), key -> outputs.get(((Expr.Ordinal) key).index()));
        List<From> from = List.of(new From.Derived(Query.of(combined.body()), false, alias));
        return new Projection<>(
                query.names(),
                outputs,
                targets -> new Query(with, Query.Select.of(targets, from, null), order, limit, List.of()));
    }

    From from(From from) {
        return switch (from) {
            case From.Table it
            when it.isCte() -> {
                Rewriter.CteShape cte = rewriter.cte(it.relation().name());
                rewriter.define(it.name(), cte.columns(), cte.layout().under(it.name(), cte.columns()));
                yield it;
            }
            case From.Table it -> {
                rewriter.scan(it.name());
                yield exprs.plainMapper("a function in FROM").from(from);
            }
            case From.Functions _ -> exprs.plainMapper("a function in FROM").from(from);
            case From.Derived it -> {
                Projection<Query> inner = project(it.query());
                Layout layout = settle(inner);
                List<String> columns = requireNonNull(it.alias()).columns();
                rewriter.define(it.name(), columns, layout.under(it.name(), columns));
                List<String> names = it.alias().isRecord() ? List.of() : layout.names(columns);
                yield new From.Derived(inner.build(layout), it.lateral(), new From.Alias(it.name(), names));
            }
            case From.Join it ->
                From.Join.on(it.kind(), from(it.left()), from(it.right()), new Filters(rewriter).rewrite(it.on()));
        };
    }

    /** Lays out outputs for another part of the statement to read, with all their facets. */
    Layout settle(Projection<?> projection) {
        return Layout.of(Lists.map(
                projection.outputs(),
                output -> new Unifier(rewriter)
                        .settle(List.of(output), "a derived table")
                        .getFirst()));
    }

    private Projection<Query> select(Query query, Query.Select select, With with, Query.Limit limit) {
        List<From> from = Lists.map(select.from(), this::from);
        Expr where = Mirrors.in(
                new Filters(rewriter).rewrite(select.where()),
                from,
                rewriter.analysis().bound());
        Map<Expr, Operand> groupKeys = new HashMap<>();
        List<Expr> groupBy = Lists.map(select.groupBy(), key -> groupKey(key, select, groupKeys));
        return exprs.withGroupKeys(select, groupKeys, () -> {
            List<Operand> computed = exprs.operands(Target.values(select.targets()));
            boolean distinct =
                    select.distinctOn() != null && select.distinctOn().isEmpty();
            List<Operand> outputs =
                    distinct ? Lists.map(computed, output -> deduplicated(output, "DISTINCT")) : computed;
            Function<Expr, Operand> keys =
                    key -> key instanceof Expr.Ordinal(int index) ? keyOf(outputs.get(index), key) : exprs.operand(key);
            List<Expr> distinctOn = Lists.ifPresent(
                    select.distinctOn(),
                    on -> Lists.map(on, key -> comparisons.key(keys.apply(key), Capability.EQUALITY, "DISTINCT ON")));
            Expr having = exprs.optionalCondition(select.having());
            boolean byBuckets = !query.order().isEmpty()
                    && rewriter.isLenient()
                    && !distinct
                    && comparisons.hasBuckets(
                            keys.apply(query.order().getFirst().value()));
            List<SortKey> order = comparisons.order(byBuckets ? Lists.rest(query.order()) : query.order(), keys);
            return new Projection<>(
                    query.names(),
                    outputs,
                    targets -> new Query(
                            with,
                            new Query.Select(distinctOn, targets, from, where, groupBy, having, Map.of()),
                            order,
                            limit,
                            query.locks()));
        });
    }

    /** An output as a key: by its ordinal, since a constant in that place would be taken for one. */
    private Operand keyOf(Operand output, Expr ordinal) {
        if (output instanceof Operand.Constant constant) {
            exprs.plain(constant, "sorting or grouping");
        }
        return output instanceof Operand.Plain || output instanceof Operand.Constant
                ? new Operand.Plain(ordinal)
                : output;
    }

    private Expr groupKey(Expr key, Query.Select select, Map<Expr, Operand> groupKeys) {
        if (key instanceof Expr.Form form && form.syntax().isGroupingSet()) {
            return new Expr.Form(form.syntax(), Lists.map(form.operands(), each -> groupKey(each, select, groupKeys)));
        }
        Operand operand = exprs.operand(select.resolve(key));
        if (operand instanceof Operand.Encrypted value) {
            BoundReads.requireNone(value, "GROUP BY");
            // The other facets differ within a group. Any one spelling of the value will do, as in PostgreSQL.
            Map<Facet, Expr> facets = new EnumMap<>(value.bare().facets());
            facets.computeIfPresent(
                    Facet.WRITTEN,
                    (_, written) -> Expr.Form.of(
                            Syntax.CASE,
                            Expr.Form.of(Syntax.IS_NULL, value.cell()),
                            Expr.Literal.NULL,
                            firstOf(written)));
            groupKeys.put(select.resolve(key), value.withFacets(facets));
        }
        return comparisons.key(
                key instanceof Expr.Ordinal ? keyOf(operand, key) : operand, Capability.EQUALITY, "GROUP BY");
    }

    private static Expr firstOf(Expr bytes) {
        return Expr.Call.of("blindfold", "min", bytes);
    }

    /** An output that equal rows must agree on, so its cell alone. */
    Operand deduplicated(Operand output, String operation) {
        if (output.origin() == null) {
            return output;
        }
        comparisons.key(output, Capability.EQUALITY, operation);
        BoundReads.requireNone(output, operation);
        Operand.Encrypted value = (Operand.Encrypted) output;
        if (value.facets().containsKey(Facet.WRITTEN)) {
            throw Obstacle.of(value.column(), operation + " of values that can be equal and print differently", null);
        }
        return value.bare();
    }
}
