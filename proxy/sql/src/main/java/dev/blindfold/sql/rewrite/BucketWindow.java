package dev.blindfold.sql.rewrite;

import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.plan.Selection;
import dev.blindfold.sql.plan.Slot;
import dev.blindfold.sql.plan.Source;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import java.util.List;
import java.util.Set;

/**
 * Some buckets at one end of a column with the label {@code range}. It travels through a plan as a call, inside the calls
 * that the methods here make.
 *
 * @param size how many; a parameter of the proxy's own
 * @param bounds the tests of the column that the rows have to pass
 */
public record BucketWindow(Expr.Column column, boolean descending, Expr.Param size, List<Expr> bounds) {
    private static final String SURELY_IN = "surely_in";
    private static final String COVERS = "covers";
    private static final String IN_WINDOWS = "in_windows";

    /** The row is in one of its buckets, and so far from the bounds that it passes them. */
    public Expr surelyHas() {
        return Expr.Call.of(Effects.INTERNAL, SURELY_IN, asCall());
    }

    /** No bucket within the bounds is outside it. */
    public Expr covers() {
        return Expr.Call.of(Effects.INTERNAL, COVERS, asCall());
    }

    /**
     * The row is in one of these windows of a column.
     *
     * @param tooNarrow where it holds, every value is let through
     * @param nulls where it holds, so is NULL
     */
    public static Expr anyHas(List<BucketWindow> windows, Expr tooNarrow, Expr nulls) {
        List<Expr> arguments = Lists.concat(List.of(tooNarrow, nulls), Lists.map(windows, BucketWindow::asCall));
        return Expr.Call.of(Effects.INTERNAL, IN_WINDOWS).withArguments(arguments);
    }

    /** From now on its size is the least, or nearly, for which the query returns true. */
    public void sizeBy(Plan.Direct probe, Analysis analysis) {
        analysis.noteReach(new Source.Reach(selection(new Rewriter(analysis)), descending, probe, size.index()));
    }

    static boolean isTest(Expr.Call call) {
        return call.name().getFirst().equals(Effects.INTERNAL)
                && Set.of(SURELY_IN, COVERS, IN_WINDOWS).contains(call.name().getLast());
    }

    static Expr rewrite(Expr.Call test, Rewriter rewriter) {
        List<Expr> arguments = test.arguments();
        BucketWindow last = of(arguments.getLast());
        if (test.name().getLast().equals(COVERS)) {
            return rewriter.slot(new Slot.Covers(last.selection(rewriter), last.planned(rewriter, false)));
        }
        TaggedColumn tagged = TaggedColumn.of(rewriter, last.column, Facet.BUCKET)
                .orElseThrow(
                        () -> Obstacle.of(rewriter.secrets().origin(last.column).orElseThrow(), "ORDER BY", null));
        if (test.name().getLast().equals(SURELY_IN)) {
            return tagged.among(last.tokens(rewriter, true), Expr.Literal.FALSE);
        }
        Expr tokens = arguments.stream()
                .skip(2)
                .map(window -> of(window).tokens(rewriter, false))
                .reduce((some, more) -> Expr.Operator.of(some, "||", more))
                .orElseThrow();
        Expr tooNarrow = rewriter.exprs().condition(arguments.getFirst());
        return arguments.get(1).equals(Expr.Literal.FALSE)
                ? tagged.among(tokens, tooNarrow)
                : tagged.amongOrNull(tokens, tooNarrow, rewriter.exprs().condition(arguments.get(1)));
    }

    private Expr asCall() {
        return Expr.Call.of(Effects.INTERNAL, descending ? "last" : "first")
                .withArguments(Lists.concat(List.of(column, size), bounds));
    }

    private static BucketWindow of(Expr window) {
        Expr.Call call = (Expr.Call) window;
        List<Expr> arguments = call.arguments();
        return new BucketWindow(
                (Expr.Column) arguments.getFirst(),
                call.name().getLast().equals("last"),
                (Expr.Param) arguments.get(1),
                arguments.subList(2, arguments.size()));
    }

    private Expr tokens(Rewriter rewriter, boolean inner) {
        return rewriter.slot(new Slot.Tokens(Facet.BUCKET, selection(rewriter), planned(rewriter, inner)));
    }

    private Selection selection(Rewriter rewriter) {
        Filters filters = new Filters(rewriter);
        return filters.selection(column, filters.valueTests(bounds, Facet.BUCKET));
    }

    private Selection.Window planned(Rewriter rewriter, boolean inner) {
        return new Selection.Window(descending, rewriter.analysis().sizeIn(size), inner);
    }
}
