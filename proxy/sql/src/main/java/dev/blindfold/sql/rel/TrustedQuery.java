package dev.blindfold.sql.rel;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Trees;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Makes the query for the trusted nodes of a placed block. Each column that they read is added to its fetch. */
final class TrustedQuery {
    private final Splitter splitter;
    private final Effects effects;
    private final Rel block;
    private final Rel rows;
    private final Map<String, Fetch> fetches = new LinkedHashMap<>();

    TrustedQuery(Splitter splitter, Rel block) {
        this.splitter = splitter;
        this.effects = splitter.analysis().effects();
        this.block = block;
        this.rows = Blocks.rows(block);
    }

    Query build() {
        // Lateral and correlated blocks below read these.
        block.all(Rel.Fetched.class).forEach(node -> fetches.put(node.name(), splitter.open(node)));
        Locking.apply(splitter, block, fetches);
        Rel.Fetched groups =
                rows instanceof Rel.Fetched it ? it : rows instanceof Rel.Filter(Rel.Fetched it, var _) ? it : null;
        boolean groupedThere =
                groups != null && groups.rows().has(Rel.Aggregate.class) && !block.has(Rel.Aggregate.class);
        if (groupedThere) {
            return Lowering.query(above(block, fromGroups(requireNonNull(groups)), List.of()));
        }
        if (!block.has(Rel.Aggregate.class)) {
            return Lowering.query(above(block, new Localizer(splitter, hosts(rows), isRowForRow()), List.of()));
        }
        Localizer eachRow = new Localizer(splitter, hosts(rows));
        DependentColumns dependent = DependentColumns.of(splitter, block);
        return Lowering.query(
                above(block, overGroups(eachRow, dependent.withoutEquality()), eachRow.exprs(dependent.groupable())));
    }

    /** The nodes above the block's rows. */
    @SuppressWarnings("ReferenceEquality")
    private Rel above(Rel node, Localizer exprs, List<Expr> moreKeys) {
        if (node == rows) {
            return node instanceof Rel.Filter it ? where(it, exprs) : joins(node);
        }
        Rel over = node.mapInputs(input -> above(input, exprs, moreKeys));
        return switch (over) {
            case Rel.Lock it -> it.input();
            case Rel.Limit it -> it.mapExprs(new Localizer(splitter, List.of()));
            case Rel.Aggregate it ->
                new Rel.Aggregate(it.input(), Lists.concat(exprs.exprs(it.groupBy()), moreKeys), it.calls());
            default -> over.mapExprs(exprs);
        };
    }

    private Rel where(Rel.Filter filter, Localizer outputs) {
        Rel input = joins(filter.input());
        boolean having = filter.input() instanceof Rel.Fetched it
                && it.rows().has(Rel.Aggregate.class)
                && !block.has(Rel.Aggregate.class);
        List<Expr> conditions = (having ? outputs : new Localizer(splitter, hosts(filter))).exprs(filter.conditions());
        return Rel.filter(input, EarlierVersions.alsoTested(splitter, List.copyOf(fetches.values()), conditions));
    }

    private Rel joins(Rel node) {
        return switch (node) {
            case Rel.Fetched _ -> node;
            case Rel.Scan(From.Table table)
            when splitter.isRemote(table) -> throw splitter.refusal("A WITH query cannot be fetched here.");
            case Rel.Derived _, Rel.SetOp _ -> node.mapInputs(inner -> splitter.lift(splitter.branch(inner)));
            default -> {
                List<Fetch> hosts = node.inputs().stream()
                        .flatMap(input -> hosts(input).stream())
                        .toList();
                yield node.mapInputs(this::joins).mapExprs(new Localizer(splitter, hosts));
            }
        };
    }

    /** The fetches under a node that no outer join pads. */
    private List<Fetch> hosts(Rel node) {
        return switch (node) {
            case Rel.Fetched it -> List.of(requireNonNull(fetches.get(it.name())));
            case Rel.Join it when it.kind() == From.Join.Kind.LEFT -> hosts(it.left());
            case Rel.Join it when it.kind() == From.Join.Kind.RIGHT -> hosts(it.right());
            case Rel.Product _, Rel.Filter _ ->
                node.inputs().stream().flatMap(input -> hosts(input).stream()).toList();
            default -> List.of();
        };
    }

    /** Whether the outputs are evaluated once for each fetched row, and in its order where that shows. */
    private boolean isRowForRow() {
        List<Expr> outputs = Blocks.outputs(block);
        boolean inOrder = !block.has(Rel.Sort.class)
                || (rows instanceof Rel.Fetched it && it.rows().has(Rel.Sort.class))
                || outputs.stream().noneMatch(output -> Trees.contains(output, effects::drawsInSequence));
        return (rows instanceof Rel.Fetched || rows.equals(Rel.product(List.of())))
                && !block.has(Rel.Distinct.class)
                && !block.has(Rel.Limit.class)
                && outputs.stream().noneMatch(splitter.facts()::readsOtherRows)
                && inOrder;
    }

    /** After the database has grouped, keys and aggregates are columns of the fetch. */
    private Localizer fromGroups(Rel.Fetched groups) {
        List<Expr> keys = Blocks.keys(groups.rows());
        Fetch fetch = requireNonNull(fetches.get(groups.name()));
        return new Localizer(splitter, List.of(fetch), isRowForRow()) {
            @Override
            public Expr expr(Expr expr) {
                return keys.contains(expr) || effects.isAggregate(expr) ? fetch.column(expr) : super.expr(expr);
            }
        };
    }

    /** When the trusted side groups, only keys and aggregates' arguments are computed for each fetched row. */
    private Localizer overGroups(Localizer eachRow, List<Expr> sameInGroup) {
        List<Expr> keys = Blocks.keys(block);
        Map<Expr, Expr> localKeys = new HashMap<>();
        return new Localizer(splitter, List.of()) {
            @Override
            public Expr expr(Expr expr) {
                if (keys.contains(expr)) {
                    return localKeys.computeIfAbsent(expr, eachRow::expr);
                }
                if (sameInGroup.contains(expr)) {
                    return new Expr.Path(
                            Expr.Call.of("pg_catalog", "array_agg", eachRow.expr(expr)),
                            List.of(new Expr.Step(null, null, Expr.Literal.number(1), false)));
                }
                return expr instanceof Expr.Call && effects.isAggregate(expr) ? eachRow.expr(expr) : super.expr(expr);
            }
        };
    }
}
