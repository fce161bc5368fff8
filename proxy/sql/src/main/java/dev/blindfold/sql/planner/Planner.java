package dev.blindfold.sql.planner;

import dev.blindfold.sql.bind.Bound;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.check.PlanCheck;
import dev.blindfold.sql.plan.Describer;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.plan.Source;
import dev.blindfold.sql.rel.Explanation;
import dev.blindfold.sql.rel.Finishing;
import dev.blindfold.sql.rewrite.Analysis;
import dev.blindfold.sql.rewrite.Obstacle;
import dev.blindfold.sql.rewrite.Rewriter;
import dev.blindfold.sql.rewrite.Views;
import dev.blindfold.sql.secrecy.Writes;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.sql.write.WritePlanner;
import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.Values;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Plans a statement that uses an encrypted table: bind, rewrite, split if need be, and check. */
public final class Planner {
    private final Analysis analysis;
    private final Finishing finishing;
    private final Function<Bound, Planner> anew;

    private Planner(Bound bound, List<SqlType> declared, Catalog catalog, Describer describer) {
        analysis = new Analysis(
                bound,
                catalog,
                declared,
                describer,
                (constant, column, self) -> new Finishing(self, describer)
                        .planConstant(constant, Obstacle.of(column, "computing a value", null)));
        finishing = new Finishing(analysis, describer);
        anew = recast -> new Planner(recast, declared, catalog, describer);
    }

    public static Planned plan(Bound bound, List<SqlType> declared, Catalog catalog, Describer describer) {
        Planner exact = new Planner(bound, declared, catalog, describer);
        try {
            return exact.plan();
        } catch (SqlException refusal) {
            if (!exact.analysis.metRepetition() || !refusal.state().equals(SqlState.FEATURE_NOT_SUPPORTED)) {
                throw refusal;
            }
            Planner rough = new Planner(bound, declared, catalog, describer);
            rough.analysis.estimate();
            return rough.plan();
        }
    }

    /** For asking about a statement without planning it. */
    public static Analysis analyse(Bound bound, Catalog catalog, Describer describer) {
        return new Planner(bound, List.of(), catalog, describer).analysis;
    }

    /** Plans the INSERT that stands for a COPY FROM. */
    public static Planned planCopy(Bound bound, Catalog catalog, Describer describer) {
        Planner planner = new Planner(bound, List.of(), catalog, describer);
        Write copy = (Write) bound.statement();
        Writes.requireRowByRow(copy, planner.analysis.effects());
        Obstacle reason = Obstacle.rowByRow(planner.analysis.anyColumn());
        try {
            WritePlanner.Result result = new WritePlanner(planner.analysis, planner.finishing, reason).planCopy(copy);
            return planner.planned(result.plan(), result.fields(), reason, null);
        } catch (Obstacle obstacle) {
            throw obstacle.refusal("This part of a COPY cannot be finished outside the database.");
        }
    }

    /** Plans a view's query for the database to keep, unless it cannot run there; see {@link Views}. */
    public static Optional<Planned> planView(Bound bound, Catalog catalog, Describer describer) {
        Planner planner = new Planner(bound, List.of(), catalog, describer);
        try {
            return Optional.of(planner.checked(Views.plan(planner.analysis, (Query) bound.statement())));
        } catch (Obstacle _) {
            return Optional.empty();
        }
    }

    /** Plans a query that the database is to evaluate alone, unless it cannot. Its parameters are secret. */
    public static Optional<Planned> planInDatabase(
            Bound bound, List<SqlType> declared, Catalog catalog, Describer describer) {
        Planner planner = new Planner(bound, declared, catalog, describer);
        try {
            return Optional.of(
                    planner.checked(Rewriter.forDefinition(planner.analysis).plan(bound.statement())));
        } catch (Obstacle _) {
            return Optional.empty();
        }
    }

    /** Plans a {@link Tableless} query. Each of its values is kept as secret as those of the column, which is any. */
    public static Planned planTableless(
            Bound bound, List<SqlType> declared, EncryptedColumn column, Catalog catalog, Describer describer) {
        Planner planner = new Planner(bound, declared, catalog, describer);
        Analysis analysis = planner.analysis;
        Tableless.values(analysis.inventory(), analysis.effects())
                .forEach(value -> analysis.secrets().conceal(value, column));
        Plan.Finished plan = planner.finishing.finish(
                (Query) bound.statement(), Obstacle.of(column, "testing a value", null), "SELECT");
        return planner.planned(plan, plan.fields(), null, null);
    }

    /** Plans a secret constant that stands outside any statement, as an assignment to a type. */
    public static Source planConstant(
            Expr constant, SqlType type, EncryptedColumn purpose, Catalog catalog, Describer describer) {
        Query query = Query.of(Query.Select.of(List.of(new Target(constant, "value")), List.of(), null));
        Analysis analysis = new Planner(new Bound(query, Map.of()), List.of(), catalog, describer).analysis;
        if (!analysis.effects().isConstant(constant)
                || !analysis.parameters().all().isEmpty()) {
            throw Obstacle.of(purpose, "computing a value", null).refusal("It has to be a constant.");
        }
        analysis.secrets().conceal(constant, purpose);
        analysis.draws().conceal(constant, purpose);
        return analysis.constants().compile(constant, type, purpose).as(type, Values.Coercion.ASSIGNMENT);
    }

    /** The plan of another session, with this one's catalog for its explanation. */
    public static Planned adopt(Planned planned, List<SqlType> declared, Catalog catalog, Describer describer) {
        return planned.with(new Explanation(
                planned.explanation().bound(), bound -> new Planner(bound, declared, catalog, describer).analysis));
    }

    /** The plan with no way back to the session that made it. It has to be {@linkplain #adopt adopted}. */
    public static Planned detach(Planned planned) {
        return planned.with(new Explanation(planned.explanation().bound(), _ -> {
            throw new IllegalStateException("the plan has no session");
        }));
    }

    private Planned plan() {
        analysis.inventory().writes().forEach(write -> WriteRefusals.check(analysis, write));
        Statement statement = analysis.bound().statement();
        try {
            WritePlanner.requireNoRowNeeds(analysis);
            return checked(new Rewriter(analysis).plan(statement));
        } catch (Obstacle reason) {
            analysis.inventory().writes().forEach(write -> Writes.requireRowByRow(write, analysis.effects()));
            try {
                if (WritePlanner.isFor(analysis)) {
                    WritePlanner.Result result = new WritePlanner(analysis, finishing, reason).plan(statement);
                    return planned(result.plan(), result.fields(), reason, result.heavy());
                }
                Plan.Finished plan = finishing.finish((Query) statement, reason, "SELECT");
                return planned(plan, plan.fields(), reason, Rewriter.heavyObstacle(analysis, (Query) statement));
            } catch (Obstacle obstacle) {
                throw obstacle.refusal("This part cannot be finished outside the database either.");
            }
        }
    }

    private Planned checked(Plan.Direct plan) {
        PlanCheck.verify(plan, analysis.secrets());
        return planned(plan, List.of(), null, null);
    }

    private Planned planned(
            Plan plan, List<Description.Field> fields, @Nullable Obstacle reason, @Nullable Obstacle heavy) {
        ReusedParameters.requireSettled(analysis);
        Set<EncryptedColumn> reads = new HashSet<>();
        for (Expr expr : analysis.inventory().expressions()) {
            List<Expr> columns = expr instanceof Expr.Star star
                    ? analysis.secrets().columnsOf(star.qualifier().getFirst())
                    : expr instanceof Expr.Column ? List.of(expr) : List.of();
            columns.forEach(column -> analysis.bound()
                    .column((Expr.Column) column)
                    .map(Relation.Column::encrypted)
                    .ifPresent(reads::add));
        }
        boolean returnsRows = !(analysis.bound().statement() instanceof Write write)
                || !write.returning().isEmpty();
        return new Planned(
                plan,
                analysis.parameters().all(),
                new DomainModifiers(analysis).correct(fields),
                FoldedTypes.of(analysis),
                returnsRows,
                !analysis.inventory().writes().isEmpty(),
                reads,
                analysis.anyColumn(),
                reason,
                heavy,
                new Explanation(analysis.bound(), other -> anew.apply(other).analysis),
                null);
    }
}
