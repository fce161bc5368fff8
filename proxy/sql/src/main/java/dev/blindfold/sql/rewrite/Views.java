package dev.blindfold.sql.rewrite;

import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.plan.Slot;
import dev.blindfold.sql.plan.Source;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.TypeName;
import dev.blindfold.values.SqlType;
import java.util.ArrayList;
import java.util.List;

/** The query of a view over encrypted tables. */
public final class Views {
    private Views() {}

    /**
     * Rewrites it so that the view reads like a table: each encrypted output has its column's domain, and the
     * companions follow the outputs.
     */
    public static Plan.Direct plan(Analysis analysis, Query query) {
        Rewriter rewriter = new Rewriter(analysis);
        Projection<Query> projection = new QueryRewriter(rewriter).project(query);
        // A row that it has waited for may have a tag that the snapshot lacks.
        boolean locks = Trees.inventory(query).queries().stream()
                .anyMatch(it -> !it.locks().isEmpty());
        List<Target> outputs = new ArrayList<>();
        List<Target> companions = new ArrayList<>();
        for (Operand output : projection.outputs()) {
            BoundReads.requireNone(output, "a view's output");
            String name = projection.names().get(outputs.size());
            if (output instanceof Operand.Encrypted it
                    && it.type().equals(it.column().type())
                    && it.stored().equals(it.type())) {
                // A bare column keeps its domain by itself, and only a bare column can be written through the view.
                boolean bare = it.cell() instanceof Expr.Column column
                        && analysis.bound().column(column).isPresent();
                outputs.add(new Target(
                        bare
                                ? it.cell()
                                : new Expr.Cast(
                                        it.cell(),
                                        new TypeName(
                                                List.of("blindfold", it.column().domain()), List.of(), false)),
                        name));
                it.facets().forEach((facet, expr) -> {
                    if (facet != Facet.CELL && it.column().facets().contains(facet) && !(locks && facet.isCounted())) {
                        companions.add(new Target(expr, facet.columnName("v" + outputs.size())));
                    }
                });
            } else {
                outputs.add(new Target(rewriter.exprs().plain(output, "a view's output"), name));
            }
        }
        Plan.Direct plan =
                rewriter.direct(projection.builder().apply(Lists.concat(outputs, companions)), Layout.of(List.of()));
        if (!plan.slots().stream().allMatch(Views::isFixed)) {
            throw Obstacle.of(analysis.anyColumn(), "comparing with a value that changes", null);
        }
        return plan;
    }

    /** A view's constants are encrypted once, so they must not depend on when, or in which time zone, it is read. */
    public static boolean isFixed(Slot slot) {
        return switch (slot) {
            case Slot.Probe it ->
                !isToken(it)
                        && isFixed(it.value())
                        && (!it.stored().is(SqlType.TIMESTAMPTZ)
                                || (it.value() instanceof Source.Text text
                                        && text.type().is(SqlType.TIMESTAMPTZ)));
            case Slot.Sealed it -> isFixed(it.sealing().value());
            case Slot.Search it -> isFixed(it.value());
            case Slot.Spellings it -> isFixed(it.value());
            case Slot.Outcome it -> isFixed(it.test());
            case Slot.OfScheme _ -> true;
            case Slot.Plain _,
                    Slot.Packed _,
                    Slot.Staged _,
                    Slot.Pool _,
                    Slot.Verdict _,
                    Slot.Tokens _,
                    Slot.Covers _,
                    Slot.Paths _ -> false;
        };
    }

    /** Whether it is a token of {@code lookup}. In a definition, it would show a dump which rows have its value. */
    public static boolean isToken(Slot slot) {
        return slot instanceof Slot.Probe it && !it.column().key().format().isComparable();
    }

    private static boolean isFixed(Source source) {
        return switch (source) {
            case Source.Null _, Source.Text _ -> true;
            case Source.Cast it ->
                it.value() instanceof Source.Text text
                        && !text.type().is(SqlType.TIMESTAMPTZ)
                        && !it.type().is(SqlType.TIMESTAMPTZ);
            case Source.Fold it -> isFixed(it.value());
            case Source.NullTest it -> isFixed(it.value());
            case Source.Argument _, Source.Unchanged _, Source.Finite _, Source.Computed _, Source.Reach _ -> false;
        };
    }
}
