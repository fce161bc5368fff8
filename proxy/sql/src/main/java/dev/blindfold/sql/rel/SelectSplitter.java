package dev.blindfold.sql.rel;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.SortKey;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.With;
import dev.blindfold.values.BuiltinTypes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Splits one SELECT. When one fetch has all its rows, grouping and LIMIT go to the database too, if they can. */
final class SelectSplitter {
    private static final Pattern NO_EQUALITY =
            Pattern.compile("pg_catalog\\.(json|jsonpath|xml|point|line|lseg|box|path|polygon|circle)");

    private final Splitter splitter;
    private final Effects effects;
    private final Query query;
    private final Query.Select select;

    /** Everything that is evaluated after grouping, but for HAVING. */
    private final List<Expr> outputs;

    SelectSplitter(Splitter splitter, Query query, Query.Select select) {
        this.splitter = splitter;
        this.effects = splitter.analysis().effects();
        this.query = query;
        this.select = select;
        outputs = Lists.concat(
                Lists.concat(Target.values(select.targets()), Lists.map(query.order(), SortKey::value)),
                Objects.requireNonNullElse(select.distinctOn(), List.of()));
    }

    Query split() {
        int earlierFetches = splitter.fetches().size();
        Placement placement = Placement.of(splitter, select.from(), Expr.Form.parts(Syntax.AND, select.where()));
        List<Fetch> fetches = List.copyOf(
                splitter.fetches().subList(earlierFetches, splitter.fetches().size()));
        Fetch sole = placement.sole();
        boolean grouped = effects.isGrouped(select, query.order());
        List<Expr> having = new ArrayList<>(Expr.Form.parts(Syntax.AND, select.having()));
        boolean groupedThere = grouped && sole != null && pushGrouping(sole, having);
        boolean rowForRow = (!grouped || (groupedThere && having.isEmpty()))
                && select.distinctOn() == null
                && outputs.stream()
                        .noneMatch(output ->
                                Trees.contains(output, it -> effects.spansRows(it) && !effects.isAggregate(it)));
        boolean limitedThere = query.limit().equals(Query.Limit.NONE) || (sole != null && rowForRow && pushLimit(sole));
        // The database numbers rows after it sorts them. With a LIMIT, it has been given the order already.
        boolean numberedInOrder = query.order().isEmpty()
                || !query.limit().equals(Query.Limit.NONE)
                || outputs.stream().noneMatch(output -> Trees.contains(output, effects::drawsInSequence))
                || (sole != null && rowForRow && pushLimit(sole));
        lock(fetches, placement, grouped, limitedThere);

        boolean once = rowForRow
                && limitedThere
                && numberedInOrder
                && (sole != null || (select.from().isEmpty() && select.where() == null));
        Localizer rows = new Localizer(splitter, placement.hosts(), once && !grouped);
        Map<Boolean, List<Expr>> dependent = (groupedThere ? List.<Expr>of() : dependentColumns())
                .stream().collect(Collectors.partitioningBy(this::canBeGrouped));
        Localizer after = groupedThere
                ? fromGroups(requireNonNull(sole), once)
                : grouped ? overGroups(rows, requireNonNull(dependent.get(false))) : rows;
        List<Expr> where = groupedThere
                ? after.exprs(having)
                : EarlierVersions.alsoTested(
                        splitter, fetches, new Localizer(splitter, placement.hosts()).exprs(placement.conditions()));
        Query.Select local = new Query.Select(
                Lists.ifPresent(select.distinctOn(), after::exprs),
                after.targets(select.targets()),
                placement.from(),
                Expr.Form.join(Syntax.AND, where),
                groupedThere
                        ? List.of()
                        : Lists.concat(after.exprs(select.groupBy()), rows.exprs(requireNonNull(dependent.get(true)))),
                groupedThere ? null : after.optional(select.having()),
                Map.of());
        Query.Limit limit = limitedThere ? Query.Limit.NONE : new Localizer(splitter, List.of()).limit(query.limit());
        return new Query(With.NONE, local, after.order(query.order()), limit, List.of());
    }

    /** On success, leaves in the list only the HAVING conditions that the database cannot test. */
    private boolean pushGrouping(Fetch fetch, List<Expr> having) {
        List<Expr> aggregates = new ArrayList<>();
        Lists.concat(outputs, having).forEach(output -> collect(output, effects::isAggregate, aggregates));
        List<Expr> groupBy = select.groupBy().isEmpty() && aggregates.isEmpty()
                ? List.of(Expr.Form.of(Syntax.GROUP))
                : Lists.map(select.groupBy(), this::resolved);
        if (keys().stream().anyMatch(effects::isConstant)) {
            return false;
        }
        List<Expr> wanted = Lists.concat(keys(), aggregates);
        if (!fetch.tryTo(it -> grouping(it, groupBy, null), wanted, splitter::canRun)) {
            return false;
        }
        // With no GROUP BY, only an aggregate in the fetch makes it one row.
        aggregates.forEach(fetch::column);
        having.removeIf(condition -> !effects.isVolatile(Trees.inventory(condition))
                && fetch.tryTo(it -> grouping(it, groupBy, condition), List.of(), splitter::canRun));
        return true;
    }

    private static Query grouping(Query fetch, List<Expr> groupBy, @Nullable Expr condition) {
        Query.Select it = (Query.Select) fetch.body();
        Expr having = Expr.Form.join(
                Syntax.AND,
                Lists.concat(Expr.Form.parts(Syntax.AND, it.having()), Expr.Form.parts(Syntax.AND, condition)));
        return fetch.withBody(new Query.Select(null, it.targets(), it.from(), it.where(), groupBy, having, Map.of()));
    }

    private boolean pushLimit(Fetch fetch) {
        List<SortKey> order = Lists.map(query.order(), key -> key.with(select.resolve(key.value())));
        boolean plainKeys = order.stream()
                .noneMatch(key -> effects.isConstant(key.value()) || effects.isVolatile(Trees.inventory(key.value())));
        return plainKeys
                && fetch.tryTo(
                        it -> new Query(it.with(), it.body(), order, query.limit(), it.locks()),
                        List.of(),
                        splitter::canRun);
    }

    private void lock(List<Fetch> fetches, Placement placement, boolean grouped, boolean limitedThere) {
        for (Query.Lock lock : query.locks()) {
            if (grouped
                    || select.distinctOn() != null
                    || (!limitedThere && !lock.waiting().isEmpty())) {
                throw splitter.refusal("The rows to lock would be known only after finishing.");
            }
            for (From.Leaf leaf : select.from().stream()
                    .flatMap(item -> item.leaves().stream())
                    .toList()) {
                boolean lockable = leaf instanceof From.Derived || (leaf instanceof From.Table table && !table.isCte());
                if (lock.aliases().isEmpty() ? lockable : lock.aliases().contains(leaf.name())) {
                    Fetch locked = fetches.stream()
                            .filter(fetch -> fetch.aliases().contains(leaf.name()))
                            .findFirst()
                            .orElseThrow(() -> splitter.refusal(
                                    "A subquery that is finished outside the database cannot be locked."));
                    // PostgreSQL tests a concurrently changed row again with the partners of its earlier version.
                    if (!placement.from().contains(locked.table())) {
                        throw splitter.refusal("An outer join that is finished outside the database cannot be locked.");
                    }
                    locked.lock(new Query.Lock(lock.strength(), List.of(leaf.name()), lock.waiting()));
                }
            }
        }
    }

    /** After the database has grouped, keys and aggregates are columns of the fetch. */
    private Localizer fromGroups(Fetch fetch, boolean once) {
        List<Expr> keys = keys();
        return new Localizer(splitter, List.of(fetch), once) {
            @Override
            public Expr expr(Expr expr) {
                return keys.contains(expr) || effects.isAggregate(expr) ? fetch.column(expr) : super.expr(expr);
            }
        };
    }

    /** When the finishing query groups, only keys and aggregates' arguments are computed for each fetched row. */
    private Localizer overGroups(Localizer rows, List<Expr> sameInGroup) {
        List<Expr> keys = keys();
        Map<Expr, Expr> localKeys = new HashMap<>();
        return new Localizer(splitter, List.of()) {
            @Override
            public Expr expr(Expr expr) {
                if (keys.contains(expr)) {
                    return localKeys.computeIfAbsent(expr, rows::expr);
                }
                if (sameInGroup.contains(expr)) {
                    return new Expr.Path(
                            Expr.Call.of("pg_catalog", "array_agg", rows.expr(expr)),
                            List.of(new Expr.Step(null, null, Expr.Literal.number(1), false)));
                }
                return expr instanceof Expr.Call && effects.isAggregate(expr) ? rows.expr(expr) : super.expr(expr);
            }
        };
    }

    /**
     * Columns that may be used ungrouped because their table's primary key is grouped. The finishing query knows no
     * keys, so it groups by them too, once the database has confirmed that they are allowed.
     */
    private List<Expr> dependentColumns() {
        if (select.groupBy().isEmpty()) {
            return List.of();
        }
        List<Expr> keys = keys();
        List<Expr> found = new ArrayList<>();
        Lists.concat(outputs, Expr.Form.parts(Syntax.AND, select.having()))
                .forEach(output -> collectLoose(output, keys, found));
        Set<Expr> everywhere = inEverySet(new Expr.Form(Syntax.GROUP, Lists.map(select.groupBy(), this::resolved)));
        List<Expr> dependent = new ArrayList<>();
        for (From.Leaf leaf :
                select.from().stream().flatMap(item -> item.leaves().stream()).toList()) {
            Predicate<Expr> own =
                    it -> it instanceof Expr.Column column && column.alias().equals(leaf.name());
            List<Expr> loose = found.stream()
                    .filter(own)
                    .filter(it -> !keys.contains(it))
                    .distinct()
                    .toList();
            List<Expr> grouped =
                    keys.stream().filter(everywhere::contains).filter(own).toList();
            if (!loose.isEmpty() && !grouped.isEmpty() && leaf instanceof From.Table table && !table.isCte()) {
                splitter.requireValid(Query.of(new Query.Select(
                        null,
                        Lists.map(loose, it -> new Target(it, "value")),
                        List.of(leaf),
                        null,
                        grouped,
                        null,
                        Map.of())));
                dependent.addAll(loose);
            }
        }
        return dependent;
    }

    private void collectLoose(Expr expr, List<Expr> keys, List<Expr> found) {
        if (keys.contains(expr) || effects.isAggregate(expr)) {
            return;
        }
        switch (expr) {
            case Expr.Column _ -> found.add(expr);
            case Expr.Star row -> {
                found.addAll(
                        splitter.analysis().secrets().columnsOf(row.qualifier().getFirst()));
                Lists.ifPresent(splitter.witness(row.qualifier().getFirst()), found::add);
            }
            case Expr.Subquery it -> {
                Trees.children(it).forEach(child -> collectLoose(child, keys, found));
                Trees.inventory(it.query()).expressions().stream()
                        .filter(part -> part instanceof Expr.Column || part instanceof Expr.Star)
                        .forEach(part -> collectLoose(part, keys, found));
            }
            default -> Trees.children(expr).forEach(child -> collectLoose(child, keys, found));
        }
    }

    /** The keys that all of an item's grouping sets have. Only those can stand for a primary key. */
    private static Set<Expr> inEverySet(Expr item) {
        if (!(item instanceof Expr.Form form && form.syntax().isGroupingSet())) {
            return Set.of(item);
        }
        List<Set<Expr>> parts = Lists.map(form.operands(), SelectSplitter::inEverySet);
        Set<Expr> keys = new HashSet<>();
        if (form.syntax() == Syntax.GROUP || form.syntax() == Syntax.GROUPING_SETS) {
            parts.forEach(keys::addAll);
        }
        if (form.syntax() == Syntax.GROUPING_SETS) {
            parts.forEach(keys::retainAll);
        }
        return keys;
    }

    private boolean canBeGrouped(Expr column) {
        return splitter.analysis()
                .bound()
                .column((Expr.Column) column)
                .filter(it -> BuiltinTypes.isBuiltin(it.type())
                        && NO_EQUALITY.matcher(BuiltinTypes.spelling(it.type())).matches())
                .isEmpty();
    }

    private List<Expr> keys() {
        List<Expr> keys = new ArrayList<>();
        select.groupBy()
                .forEach(key -> collect(
                        resolved(key),
                        it -> !(it instanceof Expr.Form form && form.syntax().isGroupingSet()),
                        keys));
        return keys;
    }

    private Expr resolved(Expr key) {
        return key instanceof Expr.Form form && form.syntax().isGroupingSet()
                ? new Expr.Form(form.syntax(), Lists.map(form.operands(), this::resolved))
                : select.resolve(key);
    }

    /** Collects the outermost expressions that pass the test. */
    private static void collect(Expr expr, Predicate<Expr> test, List<Expr> found) {
        if (test.test(expr)) {
            found.add(expr);
        } else {
            Trees.children(expr).forEach(child -> collect(child, test, found));
        }
    }
}
