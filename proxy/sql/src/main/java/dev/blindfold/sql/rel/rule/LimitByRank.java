package dev.blindfold.sql.rel.rule;

import dev.blindfold.sql.rel.Lowering;
import dev.blindfold.sql.rel.Rel;
import dev.blindfold.sql.rel.Splitter;
import dev.blindfold.sql.scheme.Ranks;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.SortKey;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import java.util.ArrayList;
import java.util.List;

/**
 * The first N texts of a collation, or its least or greatest, have ranks no further on than the Nth of the rows that surely
 * pass the filter. The database finds that rank in its index, and leaves out what lies beyond.
 */
final class LimitByRank implements Rule {
    @Override
    public Rel apply(Rel block, Splitter splitter) {
        List<End> ends = End.wantedBy(block, splitter);
        Expr.Column text = ends.size() == 1
                ? Ranks.ranked(
                        ends.getFirst().value(),
                        splitter.analysis().secrets(),
                        splitter.analysis().effects())
                : null;
        Rel.Fetched fetched = text == null ? null : End.fetchOf(block, splitter);
        if (text == null || fetched == null) {
            return block;
        }
        End wanted = ends.getFirst();
        Expr rank = Ranks.rank(text);
        Expr unranked = Ranks.unranked(text);
        List<Expr> sure = new ArrayList<>(List.of(Expr.Form.of(Syntax.NOT, unranked)));
        for (Expr test : End.testsOf(block).stream()
                .flatMap(it -> ImpliedFilter.inequalities(it).stream())
                .toList()) {
            Ranks.Bound bound = test instanceof Expr.Operator operator
                    ? Ranks.Bound.of(
                            operator,
                            splitter.analysis().secrets(),
                            splitter.analysis().effects())
                    : null;
            if (bound == null) {
                return block;
            }
            sure.add(bound.surely());
        }
        Rel inOrder = new Rel.Sort(
                new Rel.Project(Rel.filter(fetched.rows(), sure), List.of(new Target(rank, "rank"))),
                List.of(new SortKey(rank, wanted.descending(), List.of(), null)));
        Expr furthest = Expr.Subquery.of(
                Expr.Subquery.Use.SCALAR,
                Lowering.query(new Rel.Limit(inOrder, new Query.Limit(Expr.Literal.number(1), wanted.count(), false))));
        Expr near = Expr.Operator.of(
                rank,
                wanted.descending() ? ">=" : "<=",
                Expr.Form.of(Syntax.COALESCE, furthest, Ranks.bytes(wanted.descending() ? "" : "ff")));
        Expr isNull = Expr.Form.of(Syntax.IS_NULL, rank);
        Expr needed = switch (wanted.nulls()) {
            case FIRST -> Expr.Form.of(Syntax.OR, near, isNull);
            case LAST ->
                Expr.Form.of(Syntax.OR, near, Expr.Form.of(Syntax.AND, isNull, Expr.Form.of(Syntax.IS_NULL, furthest)));
            case IGNORED -> near;
        };
        Rel narrowed = Rel.filter(fetched.rows(), List.of(Expr.Form.of(Syntax.OR, needed, unranked)));
        return splitter.canRun(narrowed) ? block.replace(fetched, fetched.with(narrowed)) : block;
    }
}
