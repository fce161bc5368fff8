package dev.blindfold.sql.routine;

import dev.blindfold.sql.bind.Callee;
import dev.blindfold.sql.bind.Callees;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.SortKey;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.Write;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Splits a statement whose outputs make calls for each row: it returns what those outputs read, and a query with no
 * table computes them from each of its rows. So a routine runs just as often as in PostgreSQL.
 */
final class Lifting extends TreeMapper {
    private final Callees callees;
    private final Effects effects;
    private final Stages stages;
    private final List<Target> source = new ArrayList<>();
    private Set<String> aliases = Set.of();
    private int depth;

    Lifting(Callees callees, Effects effects, Stages stages) {
        this.callees = callees;
        this.effects = effects;
        this.stages = stages;
    }

    /** Empty if the statement has no such outputs, or sorts or groups by one. */
    Optional<CallPlan.Ending> rowByRow(Statement statement) {
        if (statement instanceof Query query && query.body() instanceof Query.Select select && !hasRows(select)) {
            return afterVolatile(query, select);
        }
        List<Target> targets = switch (statement) {
            case Write write -> write.returning();
            case Query query ->
                query.body() instanceof Query.Select select && select.distinctOn() == null
                        ? select.targets()
                        : List.of();
        };
        List<Integer> lifted = IntStream.range(0, targets.size())
                .filter(i -> isRowWise(targets.get(i).value(), statement))
                .boxed()
                .toList();
        if (lifted.isEmpty() || (statement instanceof Query query && !mayDefer(query, lifted))) {
            return Optional.empty();
        }
        aliases = new HashSet<>();
        lifted.forEach(
                i -> aliases.addAll(Trees.inventory(targets.get(i).value()).freeAliases()));
        source.addAll(Lists.generate(
                targets.size(), i -> lifted.contains(i) ? targets.get(i).with(Expr.Literal.NULL) : targets.get(i)));
        List<Target> each = Lists.generate(
                targets.size(),
                i -> targets.get(i)
                        .with(lifted.contains(i) ? expr(targets.get(i).value()) : slot(i)));
        Statement first = switch (statement) {
            case Write write -> write.withReturning(write.with(), source);
            case Query query -> query.withBody(((Query.Select) query.body()).withTargets(source));
        };
        return Optional.of(new CallPlan.RowByRow(
                CallPlan.Piece.of(first), CallPlan.Piece.of(Query.of(Query.Select.of(each, List.of(), null))), lifted));
    }

    /** In {@code SELECT set_config(...), f()} the call has to wait for the outputs before it. */
    private Optional<CallPlan.Ending> afterVolatile(Query query, Query.Select select) {
        List<Target> targets = select.targets();
        if (!query.equals(Query.of(Query.Select.of(targets, List.of(), null)))
                || targets.stream().anyMatch(it -> Trees.contains(it.value(), effects::spansRows))) {
            return Optional.empty();
        }
        List<Integer> later = IntStream.range(0, targets.size())
                .dropWhile(i -> hasCall(targets.get(i).value())
                        || !effects.isVolatile(Trees.inventory(targets.get(i).value())))
                .dropWhile(i -> !hasCall(targets.get(i).value()))
                .boxed()
                .toList();
        if (later.isEmpty()) {
            return Optional.empty();
        }
        List<Target> first = Lists.generate(
                targets.size(), i -> later.contains(i) ? targets.get(i).with(Expr.Literal.NULL) : targets.get(i));
        List<Target> each = Lists.generate(
                targets.size(),
                i -> later.contains(i) ? targets.get(i) : targets.get(i).with(slot(i)));
        return Optional.of(new CallPlan.RowByRow(
                CallPlan.Piece.of(query.withBody(select.withTargets(first))),
                CallPlan.Piece.of(query.withBody(select.withTargets(each))),
                later));
    }

    @Override
    public Expr expr(Expr expr) {
        boolean lifts = depth > 0
                ? expr instanceof Expr.Column column && aliases.contains(column.alias())
                : !(expr instanceof Expr.Named) && !effects.isConstant(expr) && (!hasCall(expr) || gathersRows(expr));
        if (!lifts) {
            return super.expr(expr);
        }
        source.add(new Target(expr, "value"));
        return slot(source.size() - 1);
    }

    @Override
    public Query query(Query query) {
        depth++;
        Query mapped = super.query(query);
        depth--;
        return mapped;
    }

    /** With no FROM, an argument that is a set still makes several. */
    private boolean hasRows(Query.Select select) {
        return !select.from().isEmpty()
                || select.targets().stream()
                        .anyMatch(target -> Trees.contains(
                                target.value(),
                                call -> callees.of(call) != null
                                        && Trees.children(call).stream()
                                                .anyMatch(
                                                        it -> !hasCall(it) && Trees.contains(it, effects::spansRows))));
    }

    private Expr slot(int output) {
        return new Expr.Param(stages.parameters() + output, Position.NONE);
    }

    private boolean isRowWise(Expr value, Statement statement) {
        Callee callee = callees.of(value);
        if (callee != null
                && (statement instanceof Write
                        || callee.code().returnsSet()
                        || stages.sideEffects(callee).hasEffects()
                        || !effects.isConstant(value))) {
            return true;
        }
        if (value instanceof Expr.Subquery && hasCall(value)) {
            return !gathersRows(value) && !Trees.inventory(value).freeAliases().isEmpty();
        }
        return !gathersRows(value) && Trees.children(value).stream().anyMatch(child -> isRowWise(child, statement));
    }

    /** Whether only the statement itself can evaluate this node. */
    private boolean gathersRows(Expr expr) {
        return expr instanceof Expr.Subquery
                ? Trees.inventory(expr).leaves().stream().anyMatch(From.Table.class::isInstance)
                        || Trees.inventory(expr).expressions().stream().anyMatch(Expr.Star.class::isInstance)
                : effects.isAggregate(expr) || (expr instanceof Expr.Call call && call.over() != null);
    }

    private boolean mayDefer(Query query, List<Integer> lifted) {
        Query.Select select = (Query.Select) query.body();
        boolean multiplies = lifted.stream()
                .anyMatch(i -> Trees.contains(
                        select.targets().get(i).value(),
                        it -> effects.spansRows(it) && !gathersRows(it) && hasCall(it)));
        boolean sameOutputs = select.groupBy().stream().noneMatch(this::hasCall);
        // Sets side by side advance together, so they cannot be in different halves.
        boolean multipliesFirst = select.targets().stream()
                .anyMatch(target -> Trees.contains(
                        target.value(), it -> effects.spansRows(it) && !gathersRows(it) && !hasCall(it)));
        return sameOutputs
                && !(multiplies && multipliesFirst)
                && !(multiplies && !query.limit().equals(Query.Limit.NONE))
                && Lists.concat(select.groupBy(), Lists.map(query.order(), SortKey::value)).stream()
                        .noneMatch(key -> Trees.contains(
                                key, it -> it instanceof Expr.Ordinal(int index) && lifted.contains(index)));
    }

    private boolean hasCall(Expr expr) {
        return Trees.inventory(expr).expressions().stream().anyMatch(it -> callees.of(it) != null);
    }
}
