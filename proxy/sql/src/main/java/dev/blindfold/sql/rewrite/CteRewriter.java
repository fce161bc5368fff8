package dev.blindfold.sql.rewrite;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.With;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.List;

/** WITH. */
final class CteRewriter {
    private final Rewriter rewriter;
    private final QueryRewriter queries;

    CteRewriter(Rewriter rewriter) {
        this.rewriter = rewriter;
        this.queries = new QueryRewriter(rewriter);
    }

    With rewrite(With with) {
        return new With(with.recursive(), Lists.map(with.ctes(), cte -> {
            Statement body = cte.body() instanceof Query query
                            && query.body() instanceof Query.SetOperation union
                            && readsItself(cte)
                    ? recursive(cte, query, union)
                    : simple(cte);
            Layout layout = rewriter.cte(cte.name()).layout();
            return new With.Cte(cte.name(), layout.names(cte.columns()), cte.materialized(), body);
        }));
    }

    private static boolean readsItself(With.Cte cte) {
        return Trees.inventory(cte.body()).leaves().stream()
                .anyMatch(leaf ->
                        leaf instanceof From.Table table && table.relation().equals(new Name(null, cte.name())));
    }

    private Statement simple(With.Cte cte) {
        Projection<?> projection = rewriter.project(cte.body());
        Layout layout = queries.settle(projection);
        declare(cte, layout);
        return projection.build(layout);
    }

    /** The first branch fixes each column's form, and the recursive one has to produce the same. */
    private Statement recursive(With.Cte cte, Query query, Query.SetOperation union) {
        With with = rewrite(query.with());
        Projection<Query> first = queries.project(union.left());
        List<Operand> start = Lists.map(first.outputs(), output -> {
            Operand settled = new Unifier(rewriter)
                    .settle(List.of(output), "a recursive query")
                    .getFirst();
            BoundReads.requireNone(settled, "a recursive query");
            return settled instanceof Operand.Encrypted it
                    ? new Operand.Encrypted(
                            it.column(), it.type(), it.stored(), it.bare().facets(), false)
                    : new Operand.Plain(rewriter.exprs().plain(settled, "a recursive query"));
        });
        Layout declared = Layout.of(start);
        declare(cte, declared);
        SetOperations.Combined combined = new SetOperations(rewriter)
                .combine(
                        union, new Projection<>(first.names(), start, first.builder()), queries.project(union.right()));
        for (int i = 0; i < start.size(); i++) {
            Operand result = combined.layout().shape().get(i);
            if (!result.equals(declared.shape().get(i))) {
                throw Obstacle.of(
                        requireNonNull(result.origin()), "a recursive query that changes a column's type", null);
            }
        }
        if (!query.order().isEmpty() || !query.limit().equals(Query.Limit.NONE)) {
            throw new SqlException(
                    SqlState.FEATURE_NOT_SUPPORTED, "ORDER BY and LIMIT in a recursive query are not implemented");
        }
        return Query.of(combined.body()).withWith(with);
    }

    private void declare(With.Cte cte, Layout layout) {
        rewriter.declare(cte.name(), new Rewriter.CteShape(cte.columns(), layout));
    }
}
