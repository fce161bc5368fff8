package dev.blindfold.sql.demand;

import dev.blindfold.sql.rewrite.Analysis;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.secrecy.Lineage;
import dev.blindfold.sql.secrecy.Secrets;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.SortKey;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.With;
import dev.blindfold.sql.tree.Write;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Takes a bound statement apart into small queries over its tables: one for each condition, grouping and limited sort. The
 * planner stops at a statement's first obstacle, which would hide what the other parts need.
 */
final class Trials {
    private static final int MOST_BRANCHES = 8;

    private final Effects effects;
    private final Lineage lineage;
    private final Secrets secrets;
    private final Map<String, From> tables = new HashMap<>();
    private final Set<Query> queries = new LinkedHashSet<>();
    private final List<Expr> sorted = new ArrayList<>();

    Trials(Analysis analysis) {
        effects = analysis.effects();
        lineage = analysis.lineage();
        secrets = analysis.secrets();
        Trees.Inventory parts = analysis.inventory();
        parts.leaves().stream()
                .filter(leaf -> leaf instanceof From.Table it && !it.isCte())
                .forEach(leaf -> tables.put(leaf.name(), leaf));
        parts.queries().forEach(this::addQuery);
        parts.writes().forEach(this::addWrite);
    }

    Set<Query> queries() {
        return queries;
    }

    /** The keys of the sorts that have no limit. All their rows are fetched wherever they are sorted. */
    List<Expr> sorted() {
        return sorted;
    }

    private void addWrite(Write write) {
        switch (write) {
            case Write.Update it -> addConditions(it.from(), it.where());
            case Write.Delete it -> addConditions(it.using(), it.where());
            case Write.Merge it -> addConditions(List.of(it.source()), it.on());
            // Its conflicts need a unique index, which asks for itself.
            case Write.Insert _ -> {}
        }
    }

    private void addQuery(Query query) {
        if (!(query.body() instanceof Query.Select select)) {
            return;
        }
        addConditions(select.from(), select.where());
        List<Expr> outputs = Target.values(select.targets());
        List<SortKey> order = Lists.map(query.order(), key -> key.with(select.resolve(key.value())));
        if (effects.isGrouped(select, query.order())) {
            List<Expr> aggregates = new ArrayList<>();
            Stream.of(outputs, Lists.map(order, SortKey::value), Expr.Form.parts(Syntax.AND, select.having()))
                    .flatMap(List::stream)
                    .forEach(expr -> collectAggregates(expr, aggregates));
            addGrouping(Lists.map(select.groupBy(), select::resolve), aggregates);
        } else if (select.distinctOn() != null) {
            addGrouping(
                    select.distinctOn().isEmpty() ? outputs : Lists.map(select.distinctOn(), select::resolve),
                    List.of(Expr.Call.COUNT));
        } else if (!order.isEmpty() && query.limit().count() != null) {
            Query.Limit limit = new Query.Limit(Expr.Literal.number(1), null, false);
            // The first key's buckets narrow the rows, so those that only break its ties need no word.
            int deciding = secrets.origin(order.getFirst().value()).isPresent() ? 1 : order.size();
            add(new Query(
                    With.NONE,
                    Query.Select.of(List.of(), List.of(), null),
                    order.subList(0, deciding),
                    limit,
                    List.of()));
        } else {
            order.forEach(key -> sorted.add(key.value()));
        }
    }

    private void addConditions(List<From> from, @Nullable Expr where) {
        for (From item : from) {
            if (item instanceof From.Join join) {
                addConditions(List.of(join.left(), join.right()), join.on());
            }
        }
        Expr.Form.parts(Syntax.AND, where)
                .forEach(condition -> add(Query.of(Query.Select.of(List.of(), List.of(), condition))));
    }

    private void addGrouping(List<Expr> keys, List<Expr> aggregates) {
        List<Target> targets = Lists.map(aggregates, call -> new Target(call, "value"));
        add(Query.of(new Query.Select(null, targets, List.of(), null, keys, null, Map.of())));
    }

    private void collectAggregates(Expr expr, List<Expr> found) {
        if (effects.isAggregate(expr)) {
            found.add(expr);
        } else {
            Trees.children(expr).forEach(child -> collectAggregates(child, found));
        }
    }

    /** Adds it once for each branch of the set operations that it reads, with the tables that it then needs. */
    private void add(Query part) {
        for (int branch = 0, branches = 1; branch < Math.min(branches, MOST_BRANCHES); branch++) {
            Inliner inliner = new Inliner(branch);
            Query query = inliner.query(part);
            branches = Math.max(branches, inliner.branches);
            Query.Select select = (Query.Select) query.body();
            List<From> from = Trees.inventory(query).freeAliases().stream()
                    .sorted()
                    .flatMap(alias -> Stream.ofNullable(tables.get(alias)))
                    .toList();
            queries.add(query.withBody(
                    new Query.Select(null, select.targets(), from, select.where(), select.groupBy(), null, Map.of())));
        }
    }

    /** Puts in place of a derived column or a subquery what it gives. Their own conditions have their own trials. */
    private final class Inliner extends TreeMapper {
        private final int branch;
        private final Set<Expr> open = new HashSet<>();
        private int branches;

        Inliner(int branch) {
            this.branch = branch;
        }

        @Override
        public Expr expr(Expr expr) {
            return switch (expr) {
                case Expr.Column it
                when !lineage.of(it).isEmpty() && open.add(it) -> {
                    Expr defined = pick(lineage.of(it));
                    open.remove(it);
                    yield defined;
                }
                case Expr.Subquery it -> subquery(it);
                default -> super.expr(expr);
            };
        }

        private Expr subquery(Expr.Subquery it) {
            if (it.kind() == Expr.Subquery.Use.EXISTS || it.query().names().isEmpty()) {
                return Expr.Literal.TRUE;
            }
            List<Expr> outputs = Lists.generate(it.query().names().size(), i -> pick(Lineage.outputs(it.query(), i)));
            Expr value = outputs.size() == 1 ? outputs.getFirst() : new Expr.Form(Syntax.ROW, outputs);
            if (it.left() == null) {
                return it.kind() == Expr.Subquery.Use.ARRAY ? Expr.Form.of(Syntax.ARRAY, value) : value;
            }
            return new Expr.Operator(
                    it.operator().isEmpty() ? List.of("=") : it.operator(),
                    List.of(expr(it.left()), value),
                    Position.NONE);
        }

        private Expr pick(List<Expr> choices) {
            branches = Math.max(branches, choices.size());
            return expr(choices.get(branch % choices.size()));
        }
    }
}
