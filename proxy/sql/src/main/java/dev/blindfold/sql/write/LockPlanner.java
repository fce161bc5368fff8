package dev.blindfold.sql.write;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.plan.Locks;
import dev.blindfold.sql.plan.Pipeline;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.plan.WriteFacts;
import dev.blindfold.sql.rel.Finishing;
import dev.blindfold.sql.rewrite.Analysis;
import dev.blindfold.sql.rewrite.Obstacle;
import dev.blindfold.sql.rewrite.Rewriter;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.SortKey;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Plans a query that locks rows, where the database alone cannot tell which. As PostgreSQL does, it judges the rows on
 * the statement's snapshot, locks those that pass, and judges again one that has changed, beside the same partners.
 */
final class LockPlanner {
    /**
     * A table to lock.
     *
     * @param strength empty if the role may not lock its rows
     * @param lenient whether a row that a policy keeps from being locked still counts
     */
    record Wanted(From.Table table, String strength, String waiting, boolean lenient) {
        boolean isSure() {
            return !strength.isEmpty() && !lenient;
        }

        Locks.Table table(int address) {
            String lock = strength.isEmpty() ? "" : "FOR " + strength + " " + waiting;
            return new Locks.Table(Locks.Table.sqlOf(table), lock, lenient, address);
        }

        private Query.Lock clause() {
            return new Query.Lock(strength, List.of(table.name()), waiting);
        }
    }

    private static final From ONE_ROW = new From.Derived(
            Query.of(Query.Select.of(List.of(), List.of(), null)),
            false,
            From.Alias.of(Facet.HIDDEN_PREFIX + "partners"));

    private final Analysis analysis;
    private final Finishing finishing;
    private final Obstacle reason;

    LockPlanner(Analysis analysis, Finishing finishing, Obstacle reason) {
        this.analysis = analysis;
        this.finishing = finishing;
        this.reason = reason;
    }

    /** The columns that single out a row, among those that the role may read. */
    static Optional<List<String>> address(Analysis analysis, From.Table table) {
        WriteFacts facts = analysis.writeFacts(analysis.bound().table(table));
        if (!facts.has(WriteFacts.Trait.ADDRESS_DENIED)) {
            return Optional.of(Staging.ADDRESS);
        }
        return facts.keys().stream()
                .filter(key -> (table.only() || !facts.has(WriteFacts.Trait.CHILDREN))
                        && facts.columns(WriteFacts.Mark.IDENTIFYING).containsAll(key))
                .map(key -> key.stream().sorted().toList())
                .findFirst();
    }

    /** Plans a client's query, if it has a locking clause that has to wait for finishing, and can. */
    Optional<Judged> plan(Query query) {
        if (query.locks().isEmpty()
                || query.limit().withTies()
                || !(query.body() instanceof Query.Select select)
                || select.distinctOn() != null
                || analysis.effects().isGrouped(select, query.order())
                || Target.values(select.targets()).stream()
                        .anyMatch(it -> Trees.contains(it, analysis.effects()::spansRows))
                || databaseFindsRows(query)) {
            return Optional.empty();
        }
        Map<String, Wanted> wanted = new LinkedHashMap<>();
        for (Query.Lock lock : query.locks()) {
            for (From.Leaf leaf : leaves(select)) {
                boolean lockable = leaf instanceof From.Derived || (leaf instanceof From.Table it && !it.isCte());
                if (lock.aliases().isEmpty() ? lockable : lock.aliases().contains(leaf.name())) {
                    if (!(leaf instanceof From.Table table && hasAddresses(table))
                            || wanted.put(leaf.name(), new Wanted(table, lock.strength(), lock.waiting(), false))
                                    != null) {
                        return Optional.empty();
                    }
                }
            }
        }
        List<Expr> conditions = conditions(select, wanted.keySet());
        return wanted.isEmpty() || conditions == null
                ? Optional.empty()
                : Optional.of(judged(query, List.copyOf(wanted.values()), conditions, false));
    }

    /** Plans the query that finds the rows of an UPDATE or a DELETE, whose target is its first item. */
    Finishing.Typed plan(Query query, Wanted wanted) {
        Query locking = new Query(query.with(), query.body(), List.of(), Query.Limit.NONE, List.of(wanted.clause()));
        if (wanted.isSure() && databaseFindsRows(locking)) {
            return finishing.plan(locking);
        }
        Query.Select select = (Query.Select) query.body();
        if (!hasAddresses(wanted.table())) {
            return byKey(locking, wanted);
        }
        List<Expr> conditions =
                requireNonNull(conditions(select, Set.of(wanted.table().name())));
        return judged(query, List.of(wanted), conditions, false).typed();
    }

    /** Plans the query that joins the source of a MERGE to its target. */
    Finishing.Typed planMerge(Query query, Wanted wanted) {
        From.Join join = (From.Join) ((Query.Select) query.body()).from().getFirst();
        if (hasAddresses(wanted.table())) {
            return judged(query, List.of(wanted), Expr.Form.parts(Syntax.AND, join.on()), true)
                    .typed();
        }
        throw reason.refusal("A MERGE that is finished takes the SELECT privilege on the whole table.");
    }

    /** A plan, and its outputs. */
    record Judged(Plan plan, List<Description.Field> fields) {
        Finishing.Typed typed() {
            return new Finishing.Typed(plan, Lists.map(fields, Description.Field::type));
        }
    }

    /** The conditions are those that join the locked tables to the others; a MERGE's leave a row unmatched. */
    private Judged judged(Query query, List<Wanted> wanted, List<Expr> conditions, boolean merges) {
        Query.Select select = (Query.Select) query.body();
        List<Expr> outputs = new ArrayList<>(Target.values(select.targets()));
        List<Locks.Table> tables = new ArrayList<>();
        List<Expr> found = new ArrayList<>();
        int firstArgument = -1;
        for (Wanted table : wanted) {
            tables.add(table.table(outputs.size()));
            for (String name : Staging.ADDRESS) {
                outputs.add(Expr.Column.of(table.table().name(), name));
                Expr.Param part = analysis.parameters().add(found.size() % 2 == 0 ? SqlType.OID : SqlType.TID);
                firstArgument = found.isEmpty() ? part.index() : firstArgument;
                found.add(Expr.Operator.of(outputs.getLast(), "=", part));
            }
        }
        int count = bound(query.limit().count(), outputs);
        int offset = bound(query.limit().offset(), outputs);
        Partners partners = new Partners(
                analysis, select, wanted.stream().map(it -> it.table().name()).toList());
        Lists.concat(
                        Lists.concat(conditions, Expr.Form.parts(Syntax.AND, select.where())),
                        Target.values(select.targets()))
                .forEach(partners::collect);
        List<Integer> positions = Lists.map(partners.values(), value -> {
            if (!outputs.contains(value)) {
                outputs.add(value);
            }
            return outputs.indexOf(value);
        });
        int width = select.targets().size();
        List<Target> targets = Lists.generate(
                outputs.size(), i -> i < width ? select.targets().get(i) : new Target(outputs.get(i), "judged"));
        Judged judge = describe(
                new Query(query.with(), select.withTargets(targets), query.order(), Query.Limit.NONE, List.of()));

        List<Locks.Partner> kept = Lists.map(
                positions,
                i -> new Locks.Partner(i, judge.fields().get(i).type().unmodified()));
        TreeMapper pinned = partners.pinned(Lists.map(kept, Locks.Partner::type));
        Expr matches = Expr.Form.join(Syntax.AND, Lists.concat(found, pinned.exprs(conditions)));
        List<From> from = merges
                ? List.of(From.Join.on(
                        From.Join.Kind.LEFT, ONE_ROW, wanted.getFirst().table(), matches))
                : Lists.map(wanted, it -> it.table());
        List<Expr> where = Lists.concat(
                Expr.Form.parts(Syntax.AND, merges ? null : matches),
                Expr.Form.parts(Syntax.AND, pinned.optional(select.where())));
        Query recheck =
                Query.of(Query.Select.of(pinned.targets(select.targets()), from, Expr.Form.join(Syntax.AND, where)));
        // A changed row that leaves its source would then take two clauses of the MERGE.
        boolean bySource = merges
                && Set.of(From.Join.Kind.RIGHT, From.Join.Kind.FULL)
                        .contains(((From.Join) select.from().getFirst()).kind());
        Plan again = bySource ? null : recheck((Query) WithQueries.attach(query.with(), recheck));
        Locks locks = new Locks(tables, width, outputs.size(), count, offset, again, firstArgument, kept, merges);
        return new Judged(new Plan.Locked(judge.plan(), locks), judge.fields().subList(0, width));
    }

    /** It is seldom needed, so where it cannot be planned, only a row that has changed is an error. */
    private @Nullable Plan recheck(Query query) {
        Trees.Inventory parts = Trees.inventory(query);
        if (!parts.freeAliases().isEmpty()
                || parts.queries().stream().anyMatch(it -> !it.locks().isEmpty())) {
            return null;
        }
        try {
            return finishing.plan(query).plan();
        } catch (SqlException e) {
            if (!e.state().equals(SqlState.FEATURE_NOT_SUPPORTED)) {
                throw e;
            }
            return null;
        }
    }

    /** A role that may not read addresses locks, with the query itself, the rows whose keys have passed. */
    private Finishing.Typed byKey(Query locking, Wanted wanted) {
        if (!wanted.isSure()) {
            throw reason.refusal(
                    "Without the right to lock its rows, it takes the SELECT privilege on the whole table.");
        }
        Query.Select select = (Query.Select) locking.body();
        Relation table = analysis.bound().table(wanted.table());
        Staging passed = new Staging(analysis);
        List<Expr> same = Lists.map(address(analysis, wanted.table()).orElseThrow(), name -> {
            Expr key = Expr.Column.of(wanted.table().name(), name);
            return Expr.Operator.of(
                    key,
                    "=",
                    passed.column(passed.stored(key, table.column(name).orElseThrow())));
        });
        Query judge = Query.of(select.withTargets(passed.outputs())).withWith(locking.with());
        Pipeline.Load keys = passed.load(judge, finishing.plan(judge));
        Expr hasPassed = Expr.Subquery.of(
                Expr.Subquery.Use.EXISTS,
                Query.of(
                        Query.Select.of(List.of(), List.of(passed.table().table()), Expr.Form.join(Syntax.AND, same))));
        Expr where = Expr.Form.join(
                Syntax.AND, Lists.concat(List.of(hasPassed), Expr.Form.parts(Syntax.AND, select.where())));
        Finishing.Typed locked =
                finishing.plan(locking.withBody(Query.Select.of(select.targets(), select.from(), where)));
        return new Finishing.Typed(new Plan.Staged(passed.holding(keys), locked.plan()), locked.types());
    }

    private Judged describe(Query query) {
        try {
            Plan.Direct direct = new Rewriter(analysis).plan(query);
            return new Judged(direct, finishing.describe(direct));
        } catch (Obstacle obstacle) {
            Plan.Finished finished = finishing.finish(query, obstacle, "SELECT");
            return new Judged(finished, finished.fields());
        }
    }

    private int bound(@Nullable Expr value, List<Expr> outputs) {
        if (value == null) {
            return -1;
        }
        outputs.add(new Expr.Cast(value, analysis.nameOf(SqlType.BIGINT)));
        return outputs.size() - 1;
    }

    private boolean databaseFindsRows(Query query) {
        Query.Select select = (Query.Select) query.body();
        List<SortKey> order = Lists.map(query.order(), key -> key.with(select.resolve(key.value())));
        return Rewriter.canPlan(
                analysis, new Query(query.with(), select.withTargets(List.of()), order, query.limit(), query.locks()));
    }

    private boolean hasAddresses(From.Table table) {
        Relation relation = analysis.bound().tables().get(table.name());
        return relation != null
                && relation.isTable()
                && !analysis.writeFacts(relation).has(WriteFacts.Trait.ADDRESS_DENIED);
    }

    private static List<From.Leaf> leaves(Query.Select select) {
        return select.from().stream().flatMap(item -> item.leaves().stream()).toList();
    }

    /** The conditions of the joins that bear on the locked tables; null if an outer join may leave one out. */
    private static @Nullable List<Expr> conditions(Query.Select select, Set<String> locked) {
        List<Expr> conditions = new ArrayList<>();
        for (Deque<From> pending = new ArrayDeque<>(select.from()); !pending.isEmpty(); ) {
            if (pending.pop() instanceof From.Join join
                    && join.leaves().stream().anyMatch(leaf -> locked.contains(leaf.name()))) {
                if (join.kind() == From.Join.Kind.INNER) {
                    conditions.addAll(Expr.Form.parts(Syntax.AND, join.on()));
                } else if (join.kind() != From.Join.Kind.LEFT
                        || join.right().leaves().stream().anyMatch(leaf -> locked.contains(leaf.name()))) {
                    return null;
                }
                pending.addAll(List.of(join.left(), join.right()));
            }
        }
        return conditions;
    }
}
