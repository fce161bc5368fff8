package dev.blindfold.sql.write;

import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.plan.Pipeline;
import dev.blindfold.sql.rewrite.Analysis;
import dev.blindfold.sql.rewrite.Obstacle;
import dev.blindfold.sql.rewrite.Rewriter;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.With;
import dev.blindfold.sql.tree.Write;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Runs first the parts of a statement that need steps of their own: subqueries that lock what only finishing can judge,
 * and the writes inside WITH. The rest of the statement reads their results as staged rows.
 */
final class Parts {
    private final WritePlanner planner;
    private final Analysis analysis;
    private final Obstacle reason;

    Parts(WritePlanner planner, Analysis analysis, Obstacle reason) {
        this.planner = planner;
        this.analysis = analysis;
        this.reason = reason;
    }

    /** Empty if the statement has no such part. */
    Optional<WritePlanner.Result> planFirst(Statement statement) {
        return lockingPart(statement).or(() -> writeInWith(statement));
    }

    @SuppressWarnings("ReferenceEquality") // The very query, not an equal one.
    private Optional<WritePlanner.Result> lockingPart(Statement statement) {
        for (Query part : Trees.inventory(statement).queries()) {
            if (part == statement || part.locks().isEmpty()) {
                continue;
            }
            Query alone = (Query) WithQueries.attach(statement.with(), part);
            if (!standsAlone(alone)) {
                continue;
            }
            Staging rows = new Staging(analysis);
            Query.Select select = (Query.Select) part.body();
            List<Target> outputs = Lists.map(select.targets(), it -> it.with(fromHeld(rows, it.value())));
            Query first = new Query(
                    alone.with(),
                    select.withTargets(rows.outputs()),
                    Lists.map(part.order(), key -> key.with(select.resolve(key.value()))),
                    part.limit(),
                    part.locks());
            WritePlanner.Result locked = planner.locking(first).orElse(null);
            if (locked != null) {
                Pipeline held = rows.holding(rows.load(first, locked.typed()));
                Statement rest = new TreeMapper() {
                    @Override
                    public Query query(Query query) {
                        return query == part ? reading(rows, outputs) : super.query(query);
                    }
                }.statement(statement);
                WithQueries.requireRepeatable(statement.with(), rest, part, analysis, reason);
                return Optional.of(planner.plan(rest).after(held, locked.heavy()));
            }
        }
        return Optional.empty();
    }

    private boolean standsAlone(Query part) {
        Trees.Inventory parts = Trees.inventory(part);
        return parts.freeAliases().isEmpty()
                && parts.writes().isEmpty()
                && WithQueries.hasAll(parts)
                && part.body() instanceof Query.Select select
                && select.distinctOn() == null
                && select.groupBy().isEmpty()
                && Target.values(select.targets()).stream().allMatch(it -> canBeHeld(it) || canBeRecomputed(it));
    }

    private boolean canBeRecomputed(Expr value) {
        Trees.Inventory parts = Trees.inventory(value);
        return parts.queries().isEmpty()
                && !analysis.effects().isVolatile(parts)
                && parts.expressions().stream()
                        .noneMatch(it -> analysis.effects().spansRows(it)
                                || ((it instanceof Expr.Column || it instanceof Expr.Star) && !canBeHeld(it)));
    }

    /** A computed secret has no key to be sealed under, so it is computed again from its columns. */
    private Expr fromHeld(Staging rows, Expr value) {
        return canBeHeld(value)
                ? hold(rows, value)
                : new TreeMapper() {
                    @Override
                    public Expr expr(Expr part) {
                        return part instanceof Expr.Column ? hold(rows, part) : super.expr(part);
                    }
                }.expr(value);
    }

    private Optional<WritePlanner.Result> writeInWith(Statement statement) {
        With with = statement.with();
        List<With.Cte> writes = writes(with);
        if (writes.isEmpty() || runsWhole(statement, Set.of())) {
            return Optional.empty();
        }
        With.Cte cte = writes.stream()
                .filter(it -> writes(WithQueries.readBy(with, it.body())).isEmpty())
                .findFirst()
                .orElseThrow(() -> reason.refusal("The writes inside WITH read each other."));
        Write write = (Write) WithQueries.attach(with, cte.body());
        return inPlace(statement, cte, write)
                .or(() -> readFirst(statement, cte, write))
                .or(() -> Optional.of(beforehand(statement, cte, write)));
    }

    /** Whether all the writes, apart from those that are staged already, can go to the database in one statement. */
    private boolean runsWhole(Statement statement, Set<String> staged) {
        for (With.Cte cte : writes(statement.with())) {
            if ((!staged.contains(cte.name()) && RowNeeds.apply(analysis, (Write) cte.body()))
                    || !Rewriter.canPlan(analysis, WithQueries.attach(statement.with(), cte.body()))) {
                return false;
            }
        }
        return !(statement instanceof Write write) || (!RowNeeds.apply(analysis, write) && planner.isSendable(write));
    }

    /** Where only one write needs staging, it stays in the statement, and so shares its snapshot. */
    private Optional<WritePlanner.Result> inPlace(Statement statement, With.Cte cte, Write write) {
        if (!RowNeeds.apply(analysis, write) && planner.isSendable(write)) {
            return Optional.empty();
        }
        RowPlanner.Result staged = planner.stage(write);
        Pipeline pipeline = staged.pipeline();
        if (pipeline.triggers() != null
                || pipeline.conflicts() != null
                || pipeline.unlocked() != null
                || !pipeline.relayed().isEmpty()) {
            return Optional.empty();
        }
        Statement rest = replacing(statement, cte, WithQueries.replace(staged.write(), With.NONE));
        return runsWhole(rest, Set.of(cte.name())) && cte.body().with().ctes().isEmpty()
                ? Optional.of(planner.sent(rest).after(pipeline.insideWith(), planner.heavy(write, staged)))
                : Optional.empty();
    }

    /** In PostgreSQL, the rest of a statement does not see a write's changes. So what it reads of that table is read first. */
    private Optional<WritePlanner.Result> readFirst(Statement statement, With.Cte cte, Write write) {
        Statement rest = replacing(statement, cte, Query.of(Query.Select.of(List.of(), List.of(), null)));
        EarlierRows earlier = new EarlierRows(analysis, reason);
        return earlier.readBy(rest, write).map(table -> {
            Staging rows = new Staging(analysis);
            EarlierRows.Read read = earlier.hold(statement, table, rows);
            WritePlanner.Result first = planner.sent(read.query());
            Pipeline held = rows.holding(rows.load(read.query(), first.typed()));
            return planner.plan(read.rest()).after(held, first.heavy());
        });
    }

    private WritePlanner.Result beforehand(Statement statement, With.Cte cte, Write write) {
        Staging rows = new Staging(analysis);
        Map<Expr, Expr> held = new HashMap<>();
        UnaryOperator<Expr> holding = value -> held.computeIfAbsent(value, _ -> hold(rows, value));
        List<Target> outputs = new Returning(analysis, write).outputs(holding);
        Statement rest = unseeing(replacing(statement, cte, reading(rows, outputs)), write, rows, holding);
        Write returning = write.withReturning(write.with(), rows.outputs());
        WritePlanner.Result first = planner.write(returning);
        Pipeline pipeline = rows.holding(rows.load(returning, first.typed()));
        return planner.plan(rest).after(pipeline, first.heavy());
    }

    /** In PostgreSQL, the rest of a statement leaves alone the rows that a write has changed. */
    private Statement unseeing(Statement rest, Write write, Staging rows, UnaryOperator<Expr> holding) {
        return new TreeMapper() {
            @Override
            public Write write(Write later) {
                Write copy = super.write(later);
                if (write instanceof Write.Delete
                        || !new EarlierRows(analysis, reason).canSkipRowsOf(write, later.table())) {
                    return copy;
                }
                return switch (copy) {
                    case Write.Update it ->
                        new Write.Update(
                                it.with(),
                                it.table(),
                                it.assignments(),
                                it.from(),
                                unwritten(it, it.where()),
                                it.returning());
                    case Write.Delete it ->
                        new Write.Delete(it.with(), it.table(), it.using(), unwritten(it, it.where()), it.returning());
                    default -> copy;
                };
            }

            private @Nullable Expr unwritten(Write later, @Nullable Expr where) {
                List<Expr> same = Lists.map(
                        Staging.ADDRESS,
                        name -> Expr.Operator.of(
                                holding.apply(Expr.Column.of(write.table().name(), name)),
                                "=",
                                Expr.Column.of(later.table().name(), name)));
                Query match = Query.of(
                        Query.Select.of(List.of(), List.of(rows.table().table()), Expr.Form.join(Syntax.AND, same)));
                Expr test = Expr.Form.of(Syntax.NOT, Expr.Subquery.of(Expr.Subquery.Use.EXISTS, match));
                return Expr.Form.join(Syntax.AND, Lists.concat(List.of(test), Expr.Form.parts(Syntax.AND, where)));
            }
        }.statement(rest);
    }

    /** The statement with another body for a WITH query, and without the queries that nothing reads any more. */
    private Statement replacing(Statement statement, With.Cte replaced, Statement body) {
        With with = new With(
                statement.with().recursive(),
                Lists.map(
                        statement.with().ctes(),
                        cte -> cte.name().equals(replaced.name())
                                ? new With.Cte(cte.name(), cte.columns(), cte.materialized(), body)
                                : cte));
        Statement roots = WithQueries.replace(statement, new With(false, writes(with)));
        WithQueries.requireRepeatable(with, roots, replaced.body(), analysis, reason);
        Set<String> unread = new HashSet<>(WithQueries.names(with));
        unread.removeAll(WithQueries.names(roots.with().and(WithQueries.readBy(with, roots))));
        return WithQueries.replace(statement, WithQueries.without(with, unread));
    }

    private boolean canBeHeld(Expr value) {
        return Staging.columnBehind(analysis, value).isPresent()
                || analysis.secrets().influence(value).isEmpty();
    }

    private Expr hold(Staging rows, Expr value) {
        if (!canBeHeld(value)) {
            throw reason.refusal("A write inside WITH cannot then return a secret that is no table's column.");
        }
        Optional<Relation.Column> column = Staging.columnBehind(analysis, value);
        Expr.Column held = rows.column(column.isPresent() ? rows.stored(value, column.get()) : rows.plain(value));
        analysis.lineage().define(held, value);
        return held;
    }

    private static Query reading(Staging rows, List<Target> outputs) {
        return Query.of(Query.Select.of(outputs, List.of(rows.table().table()), null));
    }

    private static List<With.Cte> writes(With with) {
        return with.ctes().stream().filter(cte -> cte.body() instanceof Write).toList();
    }
}
