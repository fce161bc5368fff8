package dev.blindfold.sql.routine;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.bind.Callee;
import dev.blindfold.sql.bind.Callees;
import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.With;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Takes the calls out of a bound statement, in the order of their evaluation, and puts their results in their places. */
final class Hoisting extends TreeMapper {
    private final Callees callees;
    private final Effects effects;
    private final Stages stages;
    private final List<Level> levels = new ArrayList<>(List.of(new Level()));
    private final List<With.Cte> ctes = new ArrayList<>();

    /** GROUP BY has to find its expression again among the outputs. */
    private final Map<List<Expr>, Expr> repeated = new HashMap<>();

    /** The rows of a call in the select list in hand, where no one array can stand for them. */
    private final List<From> added = new ArrayList<>();

    /** The write whose values are in hand. */
    private @Nullable Write writing;

    Hoisting(Callees callees, Effects effects, Stages stages) {
        this.callees = callees;
        this.effects = effects;
        this.stages = stages;
    }

    @Override
    public Expr expr(Expr expr) {
        if (expr instanceof Expr.Path path
                && callees.of(path.base()) != null
                && path.steps().getFirst().field() != null) {
            Expr field = field(
                    (Expr.Call) path.base(),
                    requireNonNull(path.steps().getFirst().field()));
            return path.steps().size() == 1 ? field : new Expr.Path(field, steps(Lists.rest(path.steps())));
        }
        Callee callee = callees.of(expr);
        if (callee == null) {
            return expr instanceof Expr.Form form && hasCall(form) ? lazily(form) : super.expr(expr);
        }
        List<Expr> key = Lists.concat(List.of(expr), Lists.concat(level().guards, level().conditions));
        Expr result = repeated.get(key);
        if (result == null) {
            result = call(callee, exprs(((Expr.Call) expr).arguments()));
            if (!stages.sideEffects(callee).hasEffects()
                    && !callee.code().returnsSet()
                    && !level().from.isEmpty()
                    && !level().early) {
                repeated.put(key, result);
            }
        }
        return result;
    }

    @Override
    public From from(From from) {
        if (from instanceof From.Join join) {
            int items = level().from.size();
            int conditions = level().conditions.size();
            From left = from(join.left());
            level().from.add(left);
            From right = from(join.right());
            level().from.add(right);
            Expr on = conditions(join.on());
            truncate(level().from, items);
            truncate(level().conditions, conditions);
            return From.Join.on(join.kind(), left, right, on);
        }
        if (!(from instanceof From.Functions item)) {
            return super.from(from);
        }
        Callee callee = item.calls().stream()
                .map(callees::of)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
        if (callee == null) {
            return super.from(from);
        }
        if (item.calls().size() > 1) {
            return sideBySide(item);
        }
        List<Expr> arguments = exprs(((Expr.Call) item.calls().getFirst()).arguments());
        return stages.table(
                stages.described(callee, item.definitions()),
                arguments,
                place(callee, arguments, true),
                item.ordinality(),
                requireNonNull(item.alias()));
    }

    @Override
    public With with(With with) {
        return new With(with.recursive(), Lists.map(with.ctes(), cte -> {
            ctes.add(new With.Cte(cte.name(), cte.columns(), cte.materialized(), statement(cte.body())));
            return ctes.getLast();
        }));
    }

    @Override
    public Query query(Query query) {
        if (!(query.body() instanceof Query.Select select)) {
            return within(() -> super.query(query));
        }
        With with = with(query.with());
        return within(() -> {
            List<From> from = items(select.from(), select.where());
            Expr where = conditions(select.where());
            level().exact = keepsAll(query.limit(), select) && !effects.isGrouped(select, query.order());
            level().early = levels.size() > 2 && !effects.isGrouped(select, query.order());
            level().groupBy = Lists.map(select.groupBy(), key -> expr(select.resolve(key)));
            Expr having = optional(select.having());
            List<Target> targets = targets(select.targets());
            // An item of FROM would not advance together with another set.
            if (!added.isEmpty() && targets.stream().anyMatch(it -> Trees.contains(it.value(), effects::spansRows))) {
                throw misplacedSet();
            }
            Query.Select mapped = new Query.Select(
                    Lists.ifPresent(select.distinctOn(), this::exprs),
                    targets,
                    Lists.concat(from, added),
                    where,
                    Lists.generate(
                            select.groupBy().size(),
                            i -> select.groupBy().get(i) instanceof Expr.Ordinal it
                                    ? it
                                    : level().groupBy.get(i)),
                    having,
                    select.windows());
            added.clear();
            return new Query(with, mapped, order(query.order()), within(() -> limit(query.limit())), query.locks());
        });
    }

    @Override
    public Write write(Write write) {
        if (!(write instanceof Write.Update update)) {
            return write instanceof Write.Insert insert ? insert(insert) : withTarget(write);
        }
        With with = with(write.with());
        return within(() -> {
            level().from.add(update.table());
            List<From> from = items(update.from(), update.where());
            Expr where = conditions(update.where());
            level().early = false;
            level().identity = stages.identity(update.table());
            List<Write.Assignment> assignments = valuesOf(
                    update,
                    () -> Lists.map(
                            update.assignments(),
                            it -> new Write.Assignment(it.column(), steps(it.steps()), expr(it.value()))));
            return new Write.Update(with, update.table(), assignments, from, where, returning(write));
        });
    }

    /** A call in ROWS FROM, as one call of {@code unnest} for each column. */
    private List<Expr> columnsOf(Expr call, Callee callee) {
        List<Expr> arguments = exprs(((Expr.Call) call).arguments());
        Occasions occasions = place(callee, arguments, true);
        List<Expr> sets = stages.sets(callee, arguments, occasions);
        if (occasions.rows() != null || !sets.stream().allMatch(Expr.Call.class::isInstance)) {
            throw Callees.refusal(callee.code(), "in this ROWS FROM");
        }
        return sets;
    }

    private From sideBySide(From.Functions item) {
        List<Expr> calls = new ArrayList<>();
        List<From.Definition> definitions = new ArrayList<>();
        for (int i = 0; i < item.calls().size(); i++) {
            Expr call = item.calls().get(i);
            Callee callee = callees.of(call);
            if (callee == null) {
                item.definitionsOf(i).forEach(it -> definitions.add(it.forCall(calls.size())));
                calls.add(expr(call));
            } else {
                calls.addAll(columnsOf(call, stages.described(callee, item.definitionsOf(i))));
            }
        }
        return new From.Functions(calls, item.ordinality(), item.alias(), definitions);
    }

    private <T> T valuesOf(Write write, Supplier<T> work) {
        Write outer = writing;
        writing = write;
        T result = work.get();
        writing = outer;
        return result;
    }

    /** The proposed row and the conflicting one are not there to go over. */
    private Write insert(Write.Insert it) {
        With with = with(it.with());
        if (it.source() != null && it.source().body() instanceof Query.Rows(List<List<Expr>> rows)) {
            Lists.rest(rows).stream()
                    .flatMap(List::stream)
                    .flatMap(value -> callees.in(Trees.inventory(value)).stream())
                    .filter(callee -> stages.sideEffects(callee).sees(it))
                    .forEach(callee -> {
                        throw CallPlan.seesEarlierRows(callee);
                    });
        }
        Query source = Lists.ifPresent(it.source(), given -> valuesOf(it, () -> query(given)));
        Write.Insert conflict = within(() -> {
            level().exact = false;
            return (Write.Insert) super.write(
                    new Write.Insert(With.NONE, it.table(), it.columns(), "", null, it.onConflict(), List.of()));
        });
        return new Write.Insert(
                with, it.table(), it.columns(), it.overriding(), source, conflict.onConflict(), returning(it));
    }

    private Write withTarget(Write write) {
        With with = with(write.with());
        return within(() -> {
            level().from.add(write.table());
            if (write instanceof Write.Delete it) {
                return new Write.Delete(
                        with, it.table(), items(it.using(), it.where()), conditions(it.where()), returning(write));
            }
            Write.Merge it = (Write.Merge) write;
            From source = from(it.source());
            level().from
                    .set(0, From.Join.on(From.Join.Kind.FULL, source, it.table(), hasCall(it.on()) ? null : it.on()));
            level().exact = false;
            Write.Merge rest = (Write.Merge)
                    super.write(new Write.Merge(With.NONE, it.table(), it.table(), it.on(), it.clauses(), List.of()));
            return new Write.Merge(with, it.table(), source, rest.on(), rest.clauses(), returning(write));
        });
    }

    /** It sees rows that do not exist yet. The outermost statement's has been lifted already. */
    private List<Target> returning(Write write) {
        write.returning().stream()
                .flatMap(target -> Trees.inventory(target.value()).expressions().stream())
                .map(callees::of)
                .filter(Objects::nonNull)
                .forEach(callee -> {
                    throw Callees.refusal(callee.code(), "in this RETURNING list");
                });
        return write.returning();
    }

    /** A call in FROM runs only for rows that WHERE keeps, as far as WHERE can be tested before the outer joins. */
    private List<From> items(List<From> items, @Nullable Expr where) {
        Set<String> padded = new HashSet<>();
        items.forEach(item -> padded.addAll(Trees.inventory(item).padded()));
        Expr.Form.parts(Syntax.AND, where).stream()
                .filter(it -> !hasCall(it)
                        && Collections.disjoint(padded, Trees.inventory(it).freeAliases()))
                .forEach(level().conditions::add);
        List<From> mapped = Lists.map(items, item -> {
            level().from.add(from(item));
            return level().from.getLast();
        });
        level().conditions.clear();
        return mapped;
    }

    /** The parts with no call are tested first, as their lower cost has it in PostgreSQL. */
    private @Nullable Expr conditions(@Nullable Expr condition) {
        List<Expr> parts = Expr.Form.parts(Syntax.AND, condition);
        parts.stream().filter(it -> !hasCall(it)).forEach(level().conditions::add);
        boolean exact = level().exact;
        level().exact = exact && level().from.isEmpty();
        List<Expr> mapped = Lists.map(parts, part -> {
            if (!hasCall(part)) {
                return part;
            }
            level().conditions.add(expr(part));
            return level().conditions.getLast();
        });
        level().exact = exact;
        return Expr.Form.join(Syntax.AND, mapped);
    }

    /** An operand of these is evaluated only if those before it leave the result open. */
    private Expr lazily(Expr.Form form) {
        List<Expr> guards = level().guards;
        int before = guards.size();
        List<Expr> operands = new ArrayList<>();
        for (Expr written : form.operands()) {
            Expr operand = expr(written);
            int index = operands.size() - (form.syntax() == Syntax.SIMPLE_CASE ? 1 : 0);
            operands.add(operand);
            switch (form.syntax()) {
                case AND -> guards.add(Expr.Form.of(Syntax.IS_NOT_FALSE, operand));
                case OR -> guards.add(Expr.Form.of(Syntax.IS_NOT_TRUE, operand));
                case COALESCE -> guards.add(Expr.Form.of(Syntax.IS_NULL, operand));
                case CASE, SIMPLE_CASE -> {
                    if (index >= 0 && index % 2 == 0) {
                        guards.add(
                                form.syntax() == Syntax.CASE
                                        ? operand
                                        : Expr.Operator.of(operands.getFirst(), "=", operand));
                    } else if (index >= 0) {
                        guards.add(Expr.Form.of(Syntax.IS_NOT_TRUE, guards.removeLast()));
                    }
                }
                default -> {}
            }
        }
        truncate(guards, before);
        return new Expr.Form(form.syntax(), operands);
    }

    /** The fields of a set of rows are sets that advance together. */
    private Expr field(Expr.Call call, String name) {
        Callee callee = requireNonNull(callees.of(call));
        int index = Lists.map(callee.columns(), Callee.Column::name).indexOf(name);
        if (!callee.code().returnsSet() || index < 0) {
            return stages.field(expr(call), name);
        }
        List<Expr> arguments = exprs(call.arguments());
        Occasions occasions = place(callee, arguments, false);
        if (occasions.rows() != null) {
            throw misplacedSet();
        }
        return stages.sets(callee, arguments, occasions).get(index);
    }

    private Expr call(Callee callee, List<Expr> arguments) {
        Occasions occasions = place(callee, arguments, false);
        if (!callee.code().returnsSet()) {
            return stages.value(callee, arguments, occasions);
        }
        if (occasions.rows() == null
                && callee.columns().isEmpty()
                && !callee.code().result().is(Code.RECORD)) {
            return stages.sets(callee, arguments, occasions).getFirst();
        }
        if (!level().from.isEmpty() || !added.isEmpty() || occasions.rows() != null) {
            throw Callees.refusal(callee.code(), "here, because it returns a set");
        }
        added.add(stages.table(callee, arguments, occasions, false, null));
        return stages.rowOf(callee, (From.Derived) added.getLast());
    }

    private Occasions place(Callee callee, List<Expr> arguments, boolean inFrom) {
        SideEffects its = stages.sideEffects(callee);
        boolean sees = !inFrom && writing != null && its.sees(writing);
        Occasions occasions =
                Occasions.of(callee.code(), its.hasEffects() || sees, arguments, inFrom, levels, ctes, effects);
        return sees ? occasions.forOneRow() : occasions;
    }

    private <T> T within(Supplier<T> work) {
        List<From> outer = List.copyOf(added);
        added.clear();
        levels.add(new Level());
        T result = work.get();
        levels.removeLast();
        if (!added.isEmpty()) {
            throw misplacedSet();
        }
        added.addAll(outer);
        return result;
    }

    private static SqlException misplacedSet() {
        return SqlException.refusal(
                "a routine that runs on the trusted side and returns a set cannot be called here", "Call it in FROM.");
    }

    /** With no FROM there is one row to compute, which a LIMIT above 0 leaves alone. */
    private static boolean keepsAll(Query.Limit limit, Query.Select select) {
        return limit.equals(Query.Limit.NONE)
                || (select.from().isEmpty()
                        && limit.count() instanceof Expr.Literal it
                        && it.text().matches("[1-9]\\d*"));
    }

    private Level level() {
        return levels.getLast();
    }

    private boolean hasCall(Expr expr) {
        return Trees.inventory(expr).expressions().stream().anyMatch(it -> callees.of(it) != null);
    }

    private static void truncate(List<?> items, int size) {
        items.subList(size, items.size()).clear();
    }
}
