package dev.blindfold.sql.batch;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.With;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Where each part of a query stands in the whole. */
@SuppressWarnings("ReferenceEquality") // Equal parts can stand in different places.
final class Nesting extends TreeMapper {
    /**
     * The outermost SELECT whose FROM and WHERE can take a table's rows in batches.
     *
     * @param original what stands for it in the whole query
     * @param apart whether it compares no row of a batch with one of another, ORDER BY and LIMIT aside
     */
    record Cut(Query original, Block block, boolean apart) {}

    private final Query root;
    private final CallKinds kinds;
    private final IdentityHashMap<Query, Object> holders = new IdentityHashMap<>();
    private final IdentityHashMap<From, Query> owners = new IdentityHashMap<>();
    private final Map<String, List<From.Leaf>> readers = new HashMap<>();
    private final Map<String, With.Cte> ctes = new HashMap<>();
    private final Deque<Query> open = new ArrayDeque<>();
    private boolean recursive;

    Nesting(Query root, CallKinds kinds) {
        this.root = root;
        this.kinds = kinds;
        query(root);
    }

    /** @param wholeGroups whether each batch holds all the rows that the table's reader compares with each other */
    Optional<Cut> cut(String table, boolean wholeGroups) {
        From.Leaf leaf = recursive ? null : onlyReader(table);
        return leaf == null || !keepsRowsApart(leaf) ? Optional.empty() : climb(leaf, wholeGroups);
    }

    /** A part of the whole, with the CTEs from outside it that it reads. */
    Query standingAlone(Query part) {
        Map<String, With.Cte> needed = new LinkedHashMap<>();
        gather(part, needed);
        return part.withWith(new With(false, List.copyOf(needed.values())).and(part.with()));
    }

    Query replacing(Query part, Query replacement) {
        return new TreeMapper() {
            @Override
            public Query query(Query query) {
                return query == part ? replacement : super.query(query);
            }
        }.query(root);
    }

    boolean isRoot(Query query) {
        return query == root;
    }

    @Override
    public Query query(Query query) {
        open.push(query);
        recursive |= query.with().recursive();
        for (With.Cte cte : query.with().ctes()) {
            ctes.put(cte.name(), cte);
            holders.put((Query) cte.body(), cte);
        }
        super.query(query);
        return open.pop();
    }

    @Override
    public From from(From from) {
        owners.put(from, open.getFirst());
        if (from instanceof From.Derived it) {
            holders.put(it.query(), it);
        } else if (from instanceof From.Table it) {
            readers.computeIfAbsent(it.relation().name(), _ -> new ArrayList<>())
                    .add(it);
        }
        return super.from(from);
    }

    @Override
    public Expr expr(Expr expr) {
        if (expr instanceof Expr.Subquery it) {
            holders.put(it.query(), it);
        }
        return super.expr(expr);
    }

    private Optional<Cut> climb(From.Leaf leaf, boolean wholeGroups) {
        Query query = requireNonNull(owners.get(leaf));
        Block block = new Block(query, (Query.Select) query.body(), kinds);
        boolean apart = wholeGroups || !block.comparesRows();
        if (!apart || block.isLimited() || !query.order().isEmpty() || isRoot(query)) {
            return Optional.of(new Cut(query, block, apart));
        }
        Object holder = holders.get(query);
        if (holder instanceof Expr.Subquery it && it.kind() == Expr.Subquery.Use.EXISTS) {
            Query.Limit one = new Query.Limit(Expr.Literal.number(1), null, false);
            // PostgreSQL does not evaluate the outputs, so they cannot fail.
            Query.Select select = block.comparesRows() || block.returnsSets()
                    ? block.select()
                    : block.select().withTargets(Target.unnamed(List.of(Expr.Literal.TRUE)));
            Query first = new Query(query.with(), select, List.of(), one, List.of());
            return Optional.of(new Cut(query, new Block(first, select, kinds), true));
        }
        From.Leaf outer = switch (holder) {
            case From.Derived it -> it;
            case With.Cte it -> onlyReader(it.name());
            case null, default -> null;
        };
        return outer != null && keepsRowsApart(outer) ? climb(outer, false) : Optional.of(new Cut(query, block, true));
    }

    private From.@Nullable Leaf onlyReader(String table) {
        List<From.Leaf> all = readers.getOrDefault(table, List.of());
        return all.size() == 1 ? all.getFirst() : null;
    }

    /** An outer join asks whether any row of the side that it pads has matched. */
    private boolean keepsRowsApart(From.Leaf leaf) {
        return ((Query.Select) requireNonNull(owners.get(leaf)).body())
                .from().stream().anyMatch(item -> hasUnpadded(item, leaf));
    }

    private static boolean hasUnpadded(From item, From.Leaf leaf) {
        return item instanceof From.Join join
                ? switch (join.kind()) {
                    case INNER -> hasUnpadded(join.left(), leaf) || hasUnpadded(join.right(), leaf);
                    case LEFT -> hasUnpadded(join.left(), leaf);
                    case RIGHT -> hasUnpadded(join.right(), leaf);
                    case FULL -> false;
                }
                : item == leaf;
    }

    private void gather(Statement part, Map<String, With.Cte> needed) {
        Trees.Inventory inside = Trees.inventory(part);
        List<String> own = Lists.map(inside.ctes(), With.Cte::name);
        for (From.Leaf leaf : inside.leaves()) {
            With.Cte cte =
                    leaf instanceof From.Table it ? ctes.get(it.relation().name()) : null;
            if (cte != null && !own.contains(cte.name()) && !needed.containsKey(cte.name())) {
                gather(cte.body(), needed);
                needed.put(cte.name(), cte);
            }
        }
    }
}
