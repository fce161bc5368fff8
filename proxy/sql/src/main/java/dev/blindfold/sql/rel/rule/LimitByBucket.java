package dev.blindfold.sql.rel.rule;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.check.PlanCheck;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.rel.Lowering;
import dev.blindfold.sql.rel.Rel;
import dev.blindfold.sql.rel.Splitter;
import dev.blindfold.sql.rewrite.Analysis;
import dev.blindfold.sql.rewrite.BucketWindow;
import dev.blindfold.sql.rewrite.Rewriter;
import dev.blindfold.sql.scheme.Candidates;
import dev.blindfold.sql.scheme.ValueTest;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.secrecy.Secrets;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.values.SqlType;
import java.util.List;

/**
 * The first N values of a column with the label {@code range}, or its least or greatest, lie in the buckets from that end
 * up to the Nth row that surely passes the filter. Probes find how many those are. Rows may go before the fetch runs, so it
 * counts again on its own snapshot, and returns every value if they are too few.
 */
final class LimitByBucket implements Rule {
    @Override
    public Rel apply(Rel block, Splitter splitter) {
        Analysis analysis = splitter.analysis();
        Secrets secrets = analysis.secrets();
        Effects effects = analysis.effects();
        List<End> ends = End.wantedBy(block, splitter);
        Expr.Column column = ends.stream().map(End::value).distinct().count() == 1
                ? ValueTest.columnWith(Facet.BUCKET, ends.getFirst().value(), secrets, effects)
                : null;
        Rel.Fetched fetched = column == null ? null : End.fetchOf(block, splitter);
        List<Expr> bounds = End.testsOf(block);
        if (column == null || fetched == null || !bounds.stream().allMatch(test -> isBound(test, column, analysis))) {
            return block;
        }
        // The windows take the place of all the buckets within the bounds.
        List<Expr> conditions = (fetched.rows() instanceof Rel.Filter it ? it.conditions() : List.<Expr>of())
                .stream()
                        .flatMap(condition -> Expr.Form.parts(Syntax.AND, condition).stream())
                        .filter(condition -> !column.equals(Candidates.bucketsOf(condition, secrets, effects)))
                        .toList();
        Rel rows = Rel.filter(fetched.rows() instanceof Rel.Filter it ? it.input() : fetched.rows(), conditions);
        List<BucketWindow> windows = Lists.map(
                ends,
                end -> new BucketWindow(
                        column, end.descending(), analysis.parameters().add(SqlType.INTEGER), bounds));
        List<Expr> filled = Lists.generate(
                ends.size(),
                i -> hasMoreThan(
                        ends.get(i).count(),
                        Rel.filter(rows, List.of(windows.get(i).surelyHas()))));
        List<Expr> enough = Lists.generate(
                ends.size(), i -> Expr.Form.of(Syntax.OR, windows.get(i).covers(), filled.get(i)));
        boolean neverNull = !bounds.isEmpty() || conditions.contains(Expr.Form.of(Syntax.IS_NOT_NULL, column));
        Expr nulls = switch (neverNull ? End.Nulls.IGNORED : ends.getFirst().nulls()) {
            case FIRST -> Expr.Literal.TRUE;
            case LAST -> Expr.Form.of(Syntax.NOT, filled.getFirst());
            case IGNORED -> Expr.Literal.FALSE;
        };
        Expr tooNarrow = Expr.Form.of(Syntax.NOT, requireNonNull(Expr.Form.join(Syntax.AND, enough)));
        Rel narrowed = Rel.filter(rows, List.of(BucketWindow.anyHas(windows, tooNarrow, nulls)));
        if (!splitter.canRun(narrowed)) {
            return block;
        }
        for (int i = 0; i < windows.size(); i++) {
            Plan.Direct probe =
                    new Rewriter(analysis).plan(Lowering.selecting(Rel.product(List.of()), List.of(enough.get(i))));
            PlanCheck.verify(probe, secrets);
            windows.get(i).sizeBy(probe, analysis);
        }
        return block.replace(fetched, fetched.with(narrowed));
    }

    private static boolean isBound(Expr test, Expr.Column column, Analysis analysis) {
        List<ValueTest> parts = ValueTest.of(test, Facet.BUCKET, analysis.secrets(), analysis.effects());
        return !parts.isEmpty()
                && parts.stream()
                        .allMatch(part -> part.isBound() && part.column().equals(column));
    }

    private static Expr hasMoreThan(Expr count, Rel rows) {
        return Expr.Subquery.of(
                Expr.Subquery.Use.EXISTS,
                Lowering.query(new Rel.Limit(rows, new Query.Limit(Expr.Literal.number(1), count, false))));
    }
}
