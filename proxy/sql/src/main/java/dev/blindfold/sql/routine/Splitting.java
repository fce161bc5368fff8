package dev.blindfold.sql.routine;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.bind.Bound;
import dev.blindfold.sql.bind.Callees;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.SortKey;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.With;
import dev.blindfold.sql.tree.Write;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Cuts a bound statement in two, so that a query which makes calls runs by itself and the rest reads its rows. Each half
 * is planned anew. A call with effects is cut off only where PostgreSQL would make it for just the same rows.
 */
final class Splitting {
    private final Bound bound;
    private final Callees callees;
    private final Effects effects;
    private final boolean hasEffects;
    private final From.Table held;
    private final List<Expr> outputs = new ArrayList<>();

    Splitting(Bound bound, Callees callees, Effects effects, boolean hasEffects) {
        this.bound = bound;
        this.callees = callees;
        this.effects = effects;
        this.hasEffects = hasEffects;
        Set<String> taken = aliases(Trees.inventory(bound.statement()).leaves());
        String name = IntStream.iterate(1, i -> i + 1)
                .mapToObj(i -> "held " + i)
                .filter(it -> !taken.contains(it))
                .findFirst()
                .orElseThrow();
        held = From.Table.cte(name, name);
    }

    /** Two statements; the second reads the rows of the first as {@code held}, whose columns go by number. */
    record Cut(Statement first, From.Table held, Statement rest) {}

    Optional<Cut> cut() {
        Statement statement = bound.statement();
        Optional<With.Cte> cte = statement.with().ctes().stream()
                .filter(it -> it.body() instanceof Write || hasCall(Trees.inventory(it.body())))
                .findFirst();
        if (cte.isPresent()) {
            return readsAll(statement) || cte.get().body() instanceof Write
                    ? withQuery(statement, cte.get())
                    : Optional.empty();
        }
        if (statement instanceof Write.Insert insert) {
            return source(insert);
        }
        if (!(statement instanceof Query query && query.body() instanceof Query.Select select)
                || select.from().isEmpty()
                || !readsAll(query)) {
            return Optional.empty();
        }
        return subquery(query, select)
                .or(() -> filter(query, select))
                .or(() -> sorting(query, select))
                .or(() -> gathering(query, select));
    }

    static String column(int index) {
        return "c" + index;
    }

    private Optional<Cut> withQuery(Statement statement, With.Cte cte) {
        With with = statement.with();
        Set<String> read = ctesReadBy(statement);
        boolean isRead = Trees.inventory(statement).leaves().stream()
                .anyMatch(it -> it instanceof From.Table table
                        && table.isCte()
                        && table.relation().name().equals(cte.name()));
        if (!isRead || !read.isEmpty() || cte.columns().isEmpty()) {
            return Optional.empty();
        }
        With.Cte reading = new With.Cte(
                cte.name(),
                cte.columns(),
                null,
                reading(Lists.map(
                        cte.columns(),
                        name -> new Target(heldColumn(cte.columns().indexOf(name)), name))));
        With changed = new With(with.recursive(), Lists.map(with.ctes(), it -> it.equals(cte) ? reading : it));
        return alone(
                        cte.body(),
                        new With(false, with.ctes().subList(0, with.ctes().indexOf(cte))))
                .map(first -> new Cut(first, held, under(statement, changed)));
    }

    /** A literal stays behind, where it takes the type of its column. */
    private Optional<Cut> source(Write.Insert insert) {
        Query source = insert.source();
        if (source == null
                || !(source.body() instanceof Query.Select select)
                || select.from().isEmpty()
                || !hasCall(Trees.inventory(source))) {
            return Optional.empty();
        }
        Query reading = reading(Lists.generate(select.targets().size(), i -> {
            Target target = select.targets().get(i);
            return target.value() instanceof Expr.Literal ? target : target.with(heldColumn(i));
        }));
        Write rest = new Write.Insert(
                insert.with(),
                insert.table(),
                insert.columns(),
                insert.overriding(),
                reading,
                insert.onConflict(),
                insert.returning());
        return alone(source, insert.with()).map(first -> new Cut(first, held, rest));
    }

    /** PostgreSQL would push a condition into the subquery, and make fewer calls. */
    private Optional<Cut> subquery(Query query, Query.Select select) {
        From.Derived part = select.from().stream()
                .flatMap(item -> item.leaves().stream())
                .filter(it -> it instanceof From.Derived
                        && hasCall(Trees.inventory(it))
                        && Trees.inventory(it).freeAliases().isEmpty())
                .map(From.Derived.class::cast)
                .findFirst()
                .orElse(null);
        if (part == null
                || (hasEffects && (select.where() != null || !select.from().equals(List.of(part))))) {
            return Optional.empty();
        }
        Query reading =
                reading(Target.unnamed(Lists.generate(part.query().names().size(), this::heldColumn)));
        Query rest = new TreeMapper() {
            @Override
            public From from(From from) {
                return from.equals(part) ? new From.Derived(reading, false, part.alias()) : super.from(from);
            }
        }.query(query);
        return alone(part.query(), query.with()).map(first -> new Cut(first, held, rest));
    }

    /** The conditions that make calls become an output of the rows that pass the others. */
    private Optional<Cut> filter(Query query, Query.Select select) {
        List<Expr> parts = Expr.Form.parts(Syntax.AND, select.where());
        Expr test =
                Expr.Form.join(Syntax.AND, parts.stream().filter(this::hasCall).toList());
        if (test == null
                || (hasEffects && (select.from().size() > 1 || select.from().getFirst() instanceof From.Join))) {
            return Optional.empty();
        }
        Expr others = Expr.Form.join(
                Syntax.AND, parts.stream().filter(it -> !hasCall(it)).toList());
        return belowOutputs(query, select, others, test, (_, _) -> false);
    }

    /** Sorting, DISTINCT and LIMIT come after the calls. */
    private Optional<Cut> sorting(Query query, Query.Select select) {
        List<Expr> values = Target.values(select.targets());
        List<Expr> keys = Lists.concat(
                Lists.map(query.order(), SortKey::value),
                select.distinctOn() == null ? List.of() : select.distinctOn());
        if ((select.distinctOn() == null && keys.isEmpty() && query.limit().equals(Query.Limit.NONE))
                || Lists.concat(values, keys).stream().noneMatch(this::hasCall)
                || !query.locks().isEmpty()) {
            return Optional.empty();
        }
        outputs.clear();
        List<Target> targets = Lists.map(select.targets(), it -> it.with(hold(it.value())));
        UnaryOperator<Expr> key = it -> it instanceof Expr.Ordinal ? it : holdOnce(it);
        Query rest = new Query(
                With.NONE,
                new Query.Select(
                        Lists.ifPresent(select.distinctOn(), on -> Lists.map(on, key)),
                        targets,
                        List.of(held),
                        null,
                        List.of(),
                        null,
                        select.windows()),
                Lists.map(query.order(), it -> it.with(key.apply(it.value()))),
                query.limit(),
                List.of());
        Query first = Query.of(new Query.Select(
                null,
                Target.unnamed(outputs),
                select.from(),
                select.where(),
                select.groupBy(),
                select.having(),
                select.windows()));
        return apart(first.withWith(query.with()), rest);
    }

    /** Aggregates and window functions come after the calls in their arguments and keys. */
    private Optional<Cut> gathering(Query query, Query.Select select) {
        List<Expr> keys = Lists.map(select.groupBy(), select::resolve);
        return belowOutputs(
                query,
                select,
                select.where(),
                null,
                (expr, gathered) -> (gathered || keys.contains(expr))
                        && hasCall(expr)
                        && !Trees.contains(expr, effects::spansRows));
    }

    private interface Choice {
        /** Whether to compute an expression for each row; {@code gathered} says that an aggregate or a window reads it. */
        boolean takes(Expr expr, boolean gathered);
    }

    /** The first half has the FROM clause, and returns the columns and the chosen expressions that the rest reads. */
    private Optional<Cut> belowOutputs(
            Query query, Query.Select select, @Nullable Expr where, @Nullable Expr test, Choice choice) {
        Set<String> aliases = aliases(
                select.from().stream().flatMap(it -> it.leaves().stream()).toList());
        outputs.clear();
        Expr kept = test == null ? null : hold(test);
        Query.Select upper = new Query.Select(
                select.distinctOn(),
                select.targets(),
                List.of(held),
                kept,
                select.groupBy(),
                select.having(),
                select.windows());
        Query rest = new TreeMapper() {
            private boolean gathered;

            @Override
            public Expr expr(Expr expr) {
                if (choice.takes(expr, gathered)) {
                    return gathered ? hold(expr) : holdOnce(expr);
                }
                if (expr instanceof Expr.Column column && aliases.contains(column.alias())) {
                    return holdOnce(expr);
                }
                boolean outer = gathered;
                gathered = expr instanceof Expr.Call call
                        && call.filter() == null
                        && (call.over() == null
                                ? effects.isAggregate(call)
                                : !effects.isGrouped(select, query.order()));
                Expr mapped = super.expr(expr);
                gathered = outer;
                return mapped;
            }
        }.query(query.withWith(With.NONE).withBody(upper));
        return outputs.stream().anyMatch(this::hasCall) && query.locks().isEmpty()
                ? apart(
                        Query.of(Query.Select.of(Target.unnamed(outputs), select.from(), where))
                                .withWith(query.with()),
                        rest)
                : Optional.empty();
    }

    /** Empty if the rest needs more of the first than its rows. */
    private Optional<Cut> apart(Query first, Query rest) {
        return Trees.inventory(rest).freeAliases().isEmpty() && ctesReadBy(rest).equals(Set.of(held.name()))
                ? Optional.of(new Cut(first, held, rest))
                : Optional.empty();
    }

    /** A part with the WITH queries around it, if it needs them and they give the same rows a second time. */
    private Optional<Statement> alone(Statement part, With around) {
        if (ctesReadBy(part).isEmpty()) {
            return Optional.of(part);
        }
        Statement whole = under(part, around.and(part.with()));
        boolean repeatable = around.ctes().stream()
                .allMatch(it -> it.body() instanceof Query && !effects.isVolatile(Trees.inventory(it.body())));
        return repeatable && ctesReadBy(whole).isEmpty() ? Optional.of(whole) : Optional.empty();
    }

    private boolean readsAll(Statement statement) {
        return !hasEffects
                || Trees.inventory(statement).queries().stream()
                        .noneMatch(it -> !it.limit().equals(Query.Limit.NONE) && readsCalls(it));
    }

    private boolean readsCalls(Query query) {
        return hasCall(Trees.inventory(query)) || !ctesReadBy(query).isEmpty();
    }

    /** Those that it does not define. */
    private static Set<String> ctesReadBy(Statement statement) {
        Trees.Inventory parts = Trees.inventory(statement);
        List<String> own = Lists.map(parts.ctes(), With.Cte::name);
        return parts.leaves().stream()
                .filter(it -> it instanceof From.Table table && table.isCte())
                .map(it -> ((From.Table) it).relation().name())
                .filter(Predicate.not(own::contains))
                .collect(Collectors.toSet());
    }

    private static Statement under(Statement statement, With with) {
        return statement instanceof Write write
                ? write.withReturning(with, write.returning())
                : ((Query) statement).withWith(with);
    }

    /** A held value has no collation of its own. */
    private Expr hold(Expr value) {
        if (value instanceof Expr.Collate it) {
            return new Expr.Collate(hold(it.value()), it.collation());
        }
        outputs.add(value);
        return collated(value, outputs.size() - 1);
    }

    private Expr holdOnce(Expr value) {
        return outputs.contains(value) ? collated(value, outputs.indexOf(value)) : hold(value);
    }

    private Expr collated(Expr value, int index) {
        return (value instanceof Expr.Column it ? bound.column(it) : Optional.<Relation.Column>empty())
                .map(Relation.Column::collation)
                .<Expr>map(it -> new Expr.Collate(heldColumn(index), List.of(requireNonNull(it.schema()), it.name())))
                .orElse(heldColumn(index));
    }

    private Expr heldColumn(int index) {
        return Expr.Column.of(held.name(), column(index));
    }

    private Query reading(List<Target> targets) {
        return Query.of(Query.Select.of(targets, List.of(held), null));
    }

    private static Set<String> aliases(List<From.Leaf> leaves) {
        return leaves.stream().map(From.Leaf::name).collect(Collectors.toSet());
    }

    private boolean hasCall(Expr expr) {
        return hasCall(Trees.inventory(expr));
    }

    private boolean hasCall(Trees.Inventory parts) {
        return !callees.in(parts).isEmpty();
    }
}
