package dev.blindfold.sql.batch;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.SortKey;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.Window;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One SELECT, and the ways in which its rows depend on each other. */
record Block(Query query, Query.Select select, CallKinds kinds) {
    static Optional<Block> of(Query query, CallKinds kinds) {
        return query.body() instanceof Query.Select select
                ? Optional.of(new Block(query, select, kinds))
                : Optional.empty();
    }

    /** Everything that is evaluated after FROM and WHERE, but for the keys of groups. */
    List<Expr> outputs() {
        List<Expr> outputs = Lists.concat(Target.values(select.targets()), Lists.map(query.order(), SortKey::value));
        outputs.addAll(Objects.requireNonNullElse(select.distinctOn(), List.of()));
        outputs.addAll(Expr.Form.parts(Syntax.AND, select.having()));
        return outputs;
    }

    /** The nodes among the outputs that pass a test, outside subqueries. */
    List<Expr> find(Predicate<Expr> test) {
        List<Expr> found = new ArrayList<>();
        Deque<Expr> left = new ArrayDeque<>(outputs());
        while (!left.isEmpty()) {
            Expr expr = left.remove();
            if (test.test(expr)) {
                found.add(expr);
            }
            left.addAll(Trees.children(expr));
        }
        return found;
    }

    boolean isGrouped() {
        return !select.groupBy().isEmpty()
                || select.having() != null
                || !find(kinds::isAggregate).isEmpty();
    }

    List<Window> windows() {
        return Lists.map(
                find(it -> it instanceof Expr.Call call && call.over() != null),
                call -> requireNonNull(((Expr.Call) call).over()));
    }

    boolean comparesRows() {
        return isGrouped() || select.distinctOn() != null || !windows().isEmpty();
    }

    boolean returnsSets() {
        return !find(kinds::returnsSet).isEmpty();
    }

    boolean isLimited() {
        return !query.limit().equals(Query.Limit.NONE);
    }

    /** The keys of all its grouping sets. */
    List<Expr> groupKeys() {
        return select.groupBy().stream().flatMap(this::keysIn).distinct().toList();
    }

    /** Values on which two rows must agree to be compared with each other. Empty if any two may be. */
    List<Expr> partitionKeys() {
        List<List<Expr>> lists = Lists.map(windows(), Window::partition);
        if (select.distinctOn() != null) {
            lists.add(Lists.map(select.distinctOn(), select::resolve));
        }
        if (isGrouped()) {
            if (!lists.isEmpty()) {
                return List.of();
            }
            lists.add(select.groupBy().stream()
                    .filter(key -> !isGroupingSet(key))
                    .map(select::resolve)
                    .toList());
        }
        return lists.isEmpty()
                ? List.of()
                : lists.getFirst().stream()
                        .filter(key -> lists.stream().allMatch(list -> list.contains(key)))
                        .filter(key -> !Trees.contains(key, it -> kinds.isVolatile(it) || kinds.returnsSet(it)))
                        .toList();
    }

    /** DISTINCT as the GROUP BY that it is. */
    Block withoutDistinct() {
        if (!List.of().equals(select.distinctOn()) || isGrouped() || !windows().isEmpty() || returnsSets()) {
            return this;
        }
        List<Expr> all = Lists.generate(select.targets().size(), Expr.Ordinal::new);
        Query.Select grouped =
                new Query.Select(null, select.targets(), select.from(), select.where(), all, null, Map.of());
        return new Block(query.withBody(grouped), grouped, kinds);
    }

    /** A query with the same FROM and WHERE. */
    Query selecting(List<Expr> values, List<Expr> groupBy) {
        return Query.of(new Query.Select(
                        null, Target.unnamed(values), select.from(), select.where(), groupBy, null, Map.of()))
                .withWith(query.with());
    }

    /** The clauses after FROM and WHERE, changed to read another table. */
    Query reading(From table, TreeMapper change) {
        Query.Select changed = new Query.Select(
                Lists.ifPresent(select.distinctOn(), change::exprs),
                change.targets(select.targets()),
                List.of(table),
                null,
                change.exprs(select.groupBy()),
                change.optional(select.having()),
                Map.of());
        return new Query(query.with(), changed, change.order(query.order()), query.limit(), List.of());
    }

    Set<String> aliases() {
        return select.from().stream()
                .flatMap(item -> item.leaves().stream())
                .map(From.Leaf::name)
                .collect(Collectors.toSet());
    }

    private Stream<Expr> keysIn(Expr key) {
        return isGroupingSet(key) ? Trees.children(key).stream().flatMap(this::keysIn) : Stream.of(select.resolve(key));
    }

    private static boolean isGroupingSet(Expr key) {
        return key instanceof Expr.Form form && form.syntax().isGroupingSet();
    }
}
