package dev.blindfold.sql.write;

import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.rel.WholeRows;
import dev.blindfold.sql.rewrite.Analysis;
import dev.blindfold.sql.rewrite.StagedTable;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.With;
import dev.blindfold.sql.tree.Write;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;

/** Splits RETURNING into the bare values that the write returns, and the outputs that are computed from them. */
final class Returning {
    private final Analysis analysis;
    private final Write write;

    Returning(Analysis analysis, Write write) {
        this.analysis = analysis;
        this.write = write;
    }

    /** The write goes into WITH, and a query computes the outputs. */
    Query asQuery() {
        String name = Facet.HIDDEN_PREFIX + "written";
        Map<Expr, String> columns = new LinkedHashMap<>(Map.of(Expr.Literal.TRUE, "c0"));
        List<Target> targets =
                outputs(value -> Expr.Column.of(name, columns.computeIfAbsent(value, _ -> "c" + columns.size())));
        List<Target> returning = columns.entrySet().stream()
                .map(entry -> new Target(entry.getKey(), entry.getValue()))
                .toList();
        With.Cte cte =
                new With.Cte(name, List.copyOf(columns.values()), null, write.withReturning(With.NONE, returning));
        return Query.of(Query.Select.of(targets, List.of(From.Table.cte(name, name)), null))
                .withWith(write.with().and(new With(false, List.of(cte))));
    }

    /** The outputs, with what the function gives for each value that only the write can return. */
    List<Target> outputs(UnaryOperator<Expr> returned) {
        return Lists.map(write.returning(), target -> {
            Set<String> written = Trees.inventory(target.value()).freeAliases();
            return target.with(
                    new TreeMapper() {
                        @Override
                        public Expr expr(Expr expr) {
                            if (expr instanceof Expr.Star row
                                    && written.containsAll(row.qualifier())
                                    && analysis.secrets().origin(row).isPresent()
                                    && isAlwaysThere(row)) {
                                return new WholeRows(analysis).rebuild(row, this::expr, null);
                            }
                            boolean bare = switch (expr) {
                                case Expr.Column it -> written.contains(it.alias());
                                case Expr.Star it -> written.containsAll(it.qualifier());
                                default ->
                                    expr.equals(Expr.Phrase.MERGE_ACTION) || expr.equals(StagedTable.CURRENT_ROW);
                            };
                            return bare ? returned.apply(expr) : super.expr(expr);
                        }
                    }.expr(target.value()));
        });
    }

    private boolean isAlwaysThere(Expr.Star row) {
        String alias = row.qualifier().getFirst();
        return write instanceof Write.Merge
                ? alias.equals(write.table().name())
                : !analysis.inventory().padded().contains(alias);
    }
}
