package dev.blindfold.sql.write;

import dev.blindfold.sql.plan.Pipeline;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.rel.Finishing;
import dev.blindfold.sql.rel.WholeRows;
import dev.blindfold.sql.rewrite.Analysis;
import dev.blindfold.sql.rewrite.Obstacle;
import dev.blindfold.sql.rewrite.Rewriter;
import dev.blindfold.sql.rewrite.StagedTable;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.Description;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Plans a statement that writes or locks rows, and that the database cannot run as it is. */
public final class WritePlanner {
    /** A plan, its outputs, and what in it needs finishing to be on. */
    public record Result(
            Plan plan,
            List<Description.Field> fields,
            @Nullable Obstacle heavy) {
        /** This plan, after rows have been staged for it. */
        Result after(Pipeline pipeline, @Nullable Obstacle earlier) {
            return new Result(
                    new Plan.Staged(pipeline, plan, StagedTable.forOneRow(plan, pipeline)),
                    pipeline.width() < 0 ? fields : fields.subList(0, pipeline.width()),
                    earlier != null ? earlier : heavy);
        }

        Finishing.Typed typed() {
            return new Finishing.Typed(plan, Lists.map(fields, Description.Field::type));
        }
    }

    private final Analysis analysis;
    private final Finishing finishing;
    private final Obstacle reason;

    /** The reason is why the whole statement cannot run in the database. */
    public WritePlanner(Analysis analysis, Finishing finishing, Obstacle reason) {
        this.analysis = analysis;
        this.finishing = finishing;
        this.reason = reason;
    }

    public static boolean isFor(Analysis analysis) {
        return !analysis.inventory().writes().isEmpty()
                || analysis.inventory().queries().stream()
                        .anyMatch(query -> !query.locks().isEmpty());
    }

    /** Throws an obstacle if the proxy has to see the rows of one of the statement's writes. */
    public static void requireNoRowNeeds(Analysis analysis) {
        if (analysis.inventory().writes().stream().anyMatch(write -> RowNeeds.apply(analysis, write))) {
            throw Obstacle.rowByRow(analysis.anyColumn());
        }
    }

    /** Plans the parts that have to run first, and then the rest. */
    public Result plan(Statement statement) {
        return new Parts(this, analysis, reason)
                .planFirst(statement)
                .orElseGet(() -> statement instanceof Write write ? write(write) : query((Query) statement));
    }

    /** Plans what {@link CopyPlanner#statement} has made. */
    public Result planCopy(Write copy) {
        Expr where =
                copy.returning().isEmpty() ? null : copy.returning().getFirst().value();
        RowPlanner.Result staged =
                new RowPlanner(analysis, finishing, reason, copy.withReturning(copy.with(), List.of())).planCopy(where);
        return sent(staged.write()).after(staged.pipeline(), null);
    }

    /** A write that has no other inside it. */
    Result write(Write write) {
        if (!RowNeeds.apply(analysis, write) && isSendable(write)) {
            return sent(write);
        }
        RowPlanner.Result staged = stage(write);
        return sent(staged.write()).after(staged.pipeline(), heavy(write, staged));
    }

    RowPlanner.Result stage(Write write) {
        Obstacle obstacle = obstacleIn(write.withReturning(write.with(), List.of()));
        return new RowPlanner(analysis, finishing, obstacle != null ? obstacle : reason, write).plan();
    }

    @Nullable
    Obstacle heavy(Write write, RowPlanner.Result staged) {
        Obstacle obstacle = obstacleIn(write.withReturning(write.with(), List.of()));
        if (obstacle == null || obstacle.isLight()) {
            return null;
        }
        return write instanceof Write.Merge
                        || (write instanceof Write.Insert && staged.pipeline().conflicts() == null)
                ? obstacle
                : Rewriter.heavyObstacle(analysis, staged.query());
    }

    /** Whether the database can make the changes, even if the proxy has to compute what is returned. */
    boolean isSendable(Write write) {
        return Rewriter.canPlan(analysis, write.withReturning(write.with(), List.of()));
    }

    /** A statement whose writes need no more staging. */
    Result sent(Statement statement) {
        Obstacle obstacle;
        try {
            Plan.Direct direct = new Rewriter(analysis).plan(statement);
            return new Result(direct, finishing.describe(direct), null);
        } catch (Obstacle found) {
            obstacle = found;
        }
        if (statement instanceof Query query) {
            Plan.Finished plan = finishing.finish(query, obstacle, "SELECT");
            return new Result(plan, plan.fields(), Rewriter.heavyObstacle(analysis, query));
        }
        Write write = (Write) statement;
        if (!isSendable(write)) {
            throw obstacle.refusal("This part of a write cannot be finished outside the database.");
        }
        Query query = new Returning(analysis, write).asQuery();
        Plan.Finished finished = finishing.finish(query, obstacle, write.tag());
        return new Result(
                finished,
                new WholeRows(analysis).retype(write, finished.fields(), obstacle),
                Rewriter.heavyObstacle(analysis, query));
    }

    Optional<Result> locking(Query query) {
        return new LockPlanner(analysis, finishing, reason)
                .plan(query)
                .map(judged -> new Result(judged.plan(), judged.fields(), Rewriter.heavyObstacle(analysis, query)));
    }

    private Result query(Query query) {
        return locking(query).orElseGet(() -> sent(query));
    }

    private @Nullable Obstacle obstacleIn(Statement statement) {
        try {
            new Rewriter(analysis).plan(statement);
            return null;
        } catch (Obstacle obstacle) {
            return obstacle;
        }
    }
}
