package dev.blindfold.sql.rewrite;

import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.With;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * One statement, and so one snapshot, for the rows of several queries. Each has columns of its own, which are NULL in the
 * other queries' rows.
 */
public record SeveralQueries(Analysis analysis, With with, List<Query> queries) {
    /** No limit, but it keeps the database from running the halves of a union side by side. */
    private static final Query.Limit FENCE = new Query.Limit(Expr.Literal.number(Long.MAX_VALUE), null, false);

    /** Some queries' rows, and what each of their columns is called there. */
    private record Rows(From from, List<Expr> columns) {
        Query selecting(List<Expr> values, Query.Limit limit) {
            return new Query(
                    With.NONE,
                    Query.Select.of(Target.unnamed(values), List.of(from), null),
                    List.of(),
                    limit,
                    List.of());
        }

        List<Expr> nulls() {
            return Collections.nCopies(columns.size(), Expr.Literal.NULL);
        }
    }

    /**
     * A full join on false, which keeps each column's modifier and collation. It is no way to run them: the database would
     * store one side whole, and cost the join as their product, which sets off JIT compilation.
     */
    public Plan.Direct toDescribe() {
        return plan(false, queries.size() - 1);
    }

    /**
     * A union, with the same columns as {@link #toDescribe}.
     *
     * @param last the query whose rows must follow all the others'
     */
    public Plan.Direct toRun(int last) {
        return plan(true, last);
    }

    private Plan.Direct plan(boolean asUnion, int last) {
        Rewriter rewriter = new Rewriter(analysis);
        if (queries.size() == 1) {
            return rewriter.plan(
                    queries.getFirst().withWith(with.and(queries.getFirst().with())));
        }
        With rewritten = new CteRewriter(rewriter).rewrite(with);
        List<Integer> order = new ArrayList<>(Lists.generate(queries.size(), i -> i));
        order.sort(Comparator.comparing(i -> i == last));
        SortedMap<Integer, List<Operand>> shapes = new TreeMap<>();
        List<Rows> parts = new ArrayList<>();
        for (int i : order) {
            Projection<Query> projection = new QueryRewriter(rewriter).project(queries.get(i));
            Layout layout = rewriter.results(projection);
            int offset = parts.stream().mapToInt(it -> it.columns().size()).sum();
            shapes.put(
                    i, Lists.map(layout.shape(), operand -> operand.map(it -> new Expr.Ordinal(offset + index(it)))));
            parts.add(named(projection.build(layout), layout.exprs().size(), rewriter));
        }
        Rows all = asUnion && !parts.isEmpty()
                ? union(balanced(parts.subList(0, parts.size() - 1), rewriter), parts.getLast(), FENCE, rewriter)
                : parts.stream().reduce(SeveralQueries::join).orElse(null);
        List<Expr> columns = all == null ? List.of() : all.columns();
        Layout layout = Layout.of(shapes.values().stream()
                .flatMap(List::stream)
                .map(operand -> operand.map(it -> columns.get(index(it))))
                .toList());
        Query.Select select =
                Query.Select.of(layout.targets(List.of()), all == null ? List.of() : List.of(all.from()), null);
        return rewriter.direct(Query.of(select).withWith(rewritten), layout);
    }

    /** Each level repeats every column below it, so there are as few levels as can be. */
    private static Rows balanced(List<Rows> parts, Rewriter rewriter) {
        int half = parts.size() / 2;
        return half == 0
                ? parts.getFirst()
                : union(
                        balanced(parts.subList(0, half), rewriter),
                        balanced(parts.subList(half, parts.size()), rewriter),
                        Query.Limit.NONE,
                        rewriter);
    }

    /** Two at a time, so that each NULL takes the type of the column that it stands for. */
    private static Rows union(Rows left, Rows right, Query.Limit limit, Rewriter rewriter) {
        Query both = Query.of(new Query.SetOperation(
                "UNION",
                true,
                left.selecting(Lists.concat(left.columns(), right.nulls()), limit),
                right.selecting(Lists.concat(left.nulls(), right.columns()), limit)));
        return named(both, left.columns().size() + right.columns().size(), rewriter);
    }

    private static Rows join(Rows left, Rows right) {
        return new Rows(
                From.Join.on(From.Join.Kind.FULL, left.from(), right.from(), Expr.Literal.FALSE),
                Lists.concat(left.columns(), right.columns()));
    }

    private static Rows named(Query query, int width, Rewriter rewriter) {
        From.Alias alias = new From.Alias(rewriter.newAlias(), Lists.generate(width, i -> "c" + i));
        return new Rows(
                new From.Derived(query, false, alias),
                Lists.map(alias.columns(), name -> Expr.Column.of(alias.name(), name)));
    }

    private static int index(Expr ordinal) {
        return ((Expr.Ordinal) ordinal).index();
    }
}
