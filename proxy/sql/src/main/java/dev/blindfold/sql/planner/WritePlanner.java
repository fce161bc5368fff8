package dev.blindfold.sql.planner;

import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.rel.Finishing;
import dev.blindfold.sql.rel.WholeRows;
import dev.blindfold.sql.rewrite.Analysis;
import dev.blindfold.sql.rewrite.Obstacle;
import dev.blindfold.sql.rewrite.Rewriter;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.With;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.sql.write.Staging;
import dev.blindfold.sql.write.Upsert;
import dev.blindfold.values.Description;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Plans a write in the first way that works: as it is, with RETURNING finished, as two steps of an upsert, or staged. */
final class WritePlanner {
    private static final String WRITTEN = Facet.HIDDEN_PREFIX + "written";

    /** A plan, its outputs, and what in it needs finishing to be on. */
    record Result(
            Plan plan,
            List<Description.Field> fields,
            @Nullable Obstacle heavy) {}

    private final Analysis analysis;
    private final Finishing finishing;

    WritePlanner(Analysis analysis, Finishing finishing) {
        this.analysis = analysis;
        this.finishing = finishing;
    }

    Result plan(Write write) {
        return plan(write, true);
    }

    /** A query over the one write in its WITH, if that write needs staging. It may read nothing else, so one snapshot suffices. */
    Optional<Result> planInsideWith(Query query, Obstacle reason) {
        if (query.with().ctes().size() != 1
                || !(query.with().ctes().getFirst().body() instanceof Write write)
                || write instanceof Write.Merge
                || !write.with().ctes().isEmpty()
                || Rewriter.canPlan(analysis, write)
                || Trees.inventory(query.withWith(With.NONE)).leaves().stream()
                        .anyMatch(leaf -> leaf instanceof From.Table table && !table.isCte())) {
            return Optional.empty();
        }
        With.Cte cte = query.with().ctes().getFirst();
        Staging.Result staged = new Staging(analysis, finishing, reason, write).plan();
        analysis.stage(staged.rows());
        Query rest = query.withWith(
                new With(false, List.of(new With.Cte(cte.name(), cte.columns(), cte.materialized(), staged.write()))));
        Plan.Finished plan = finishing.finish(rest, reason, "SELECT");
        return Optional.of(new Result(
                new Plan.Staged(staged.source(), staged.rows().columns(), plan),
                plan.fields(),
                reason.isRepetition() ? null : reason));
    }

    private Result plan(Write write, boolean mayStage) {
        Obstacle reason;
        try {
            Plan.Direct direct = new Rewriter(analysis).plan(write);
            return new Result(direct, finishing.describe(direct), null);
        } catch (Obstacle obstacle) {
            reason = obstacle;
        }
        if ((!(write instanceof Write.Merge) || !write.returning().isEmpty())
                && Rewriter.canPlan(analysis, write.withReturning(write.with(), List.of()))) {
            Query query = returningAsQuery(write);
            Plan.Finished finished = finishing.finish(query, reason, write.tag());
            return new Result(
                    finished,
                    new WholeRows(analysis).retype(write, finished.fields(), reason),
                    Rewriter.heavyObstacle(analysis, query));
        }
        if (!mayStage) {
            throw reason.refusal("This part of a write cannot be finished outside the database.");
        }
        Optional<List<Upsert.Steps>> upsert = Upsert.of(write, analysis, finishing, reason);
        return upsert.isPresent() ? inSteps(upsert.get(), write.returning().size()) : staged(write, reason);
    }

    private Result inSteps(List<Upsert.Steps> upsert, int width) {
        List<Result> parts = new ArrayList<>();
        List<Plan.UpsertRow> rows = new ArrayList<>();
        for (Upsert.Steps steps : upsert) {
            Result insert = plan(steps.insertOrLock(), false);
            Result update = plan(steps.update());
            parts.addAll(List.of(insert, update));
            rows.add(new Plan.UpsertRow(insert.plan(), update.plan()));
        }
        Obstacle heavy = parts.stream()
                .map(Result::heavy)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
        return new Result(
                new Plan.Upsert(rows, width), parts.getFirst().fields().subList(0, width), heavy);
    }

    /** A MERGE has to come from {@link dev.blindfold.sql.write.LockedMerge}. */
    Result staged(Write write, Obstacle reason) {
        Staging.Result staged = new Staging(analysis, finishing, reason, write).plan();
        analysis.stage(staged.rows());
        Result rest = plan(staged.write(), false);
        Obstacle heavy = reason.isRepetition()
                ? null
                : write instanceof Write.Insert || write instanceof Write.Merge
                        ? reason
                        : Rewriter.heavyObstacle(analysis, staged.query());
        return new Result(
                new Plan.Staged(staged.source(), staged.rows().columns(), rest.plan()),
                rest.fields(),
                heavy != null ? heavy : rest.heavy());
    }

    private boolean isAlwaysThere(Expr.Star row, Write write) {
        String alias = row.qualifier().getFirst();
        return write instanceof Write.Merge
                ? alias.equals(write.table().name())
                : !analysis.inventory().padded().contains(alias);
    }

    /** The write goes into WITH and returns bare columns; a query computes the rest of RETURNING from them. */
    private Query returningAsQuery(Write write) {
        Map<Expr, String> columns = new LinkedHashMap<>(Map.of(Expr.Literal.TRUE, "c0"));
        List<Target> targets = Lists.map(write.returning(), target -> {
            Set<String> written = Trees.inventory(target.value()).freeAliases();
            return target.with(
                    new TreeMapper() {
                        @Override
                        public Expr expr(Expr expr) {
                            if (expr instanceof Expr.Star row
                                    && written.containsAll(row.qualifier())
                                    && analysis.secrets().origin(row).isPresent()
                                    && isAlwaysThere(row, write)) {
                                return new WholeRows(analysis).rebuild(row, this::expr, null);
                            }
                            boolean returned = switch (expr) {
                                case Expr.Column it -> written.contains(it.alias());
                                case Expr.Star it -> written.containsAll(it.qualifier());
                                default -> expr.equals(Expr.Phrase.MERGE_ACTION);
                            };
                            return returned
                                    ? Expr.Column.of(WRITTEN, columns.computeIfAbsent(expr, _ -> "c" + columns.size()))
                                    : super.expr(expr);
                        }
                    }.expr(target.value()));
        });
        List<Target> returning = columns.entrySet().stream()
                .map(entry -> new Target(entry.getKey(), entry.getValue()))
                .toList();
        With.Cte cte =
                new With.Cte(WRITTEN, List.copyOf(columns.values()), null, write.withReturning(With.NONE, returning));
        return Query.of(Query.Select.of(targets, List.of(From.Table.cte(WRITTEN, WRITTEN)), null))
                .withWith(write.with().and(new With(false, List.of(cte))));
    }
}
