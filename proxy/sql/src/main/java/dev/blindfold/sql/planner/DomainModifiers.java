package dev.blindfold.sql.planner;

import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.rewrite.Analysis;
import dev.blindfold.sql.secrecy.Flow;
import dev.blindfold.sql.secrecy.Lineage;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.values.Description;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * A domain's column reaches the trusted side as its base type, with the domain's length or precision. PostgreSQL drops
 * that where the value is merged with one of another type.
 */
record DomainModifiers(Analysis analysis) {
    private static final int NO_DOMAIN = 0;
    private static final int DROPPED = -1;
    private static final Set<Syntax> MERGING =
            Set.of(Syntax.CASE, Syntax.SIMPLE_CASE, Syntax.COALESCE, Syntax.GREATEST, Syntax.LEAST);

    List<Description.Field> correct(List<Description.Field> fields) {
        return Lists.generate(fields.size(), i -> {
            Description.Field it = fields.get(i);
            return it.type().modifier() >= 0
                            && merged(Lineage.outputs(analysis.bound().statement(), i), Set.of()) == DROPPED
                    ? new Description.Field(
                            it.name(), it.table(), it.number(), it.type().unmodified(), it.length())
                    : it;
        });
    }

    /** The path has the columns that are being followed, since a recursive query's are defined by themselves. */
    private int merged(List<Expr> values, Set<Expr> path) {
        return values.stream()
                .filter(value -> !path.contains(value))
                .map(value -> domain(value, path))
                .reduce((left, right) -> left.equals(right) ? left : DROPPED)
                .orElse(NO_DOMAIN);
    }

    private int domain(Expr expr, Set<Expr> path) {
        return switch (expr) {
            case Expr.Column it -> {
                Set<Expr> longer = new HashSet<>(path);
                longer.add(it);
                yield analysis.bound()
                        .column(it)
                        .map(Relation.Column::domain)
                        .orElseGet(() -> merged(analysis.lineage().of(it), longer));
            }
            case Expr.Collate it -> domain(it.value(), path);
            case Expr.Subquery it when it.kind() == Expr.Subquery.Use.SCALAR -> merged(Flow.sources(it), path);
            case Expr.Form it
            when it.syntax() == Syntax.NULLIF ->
                domain(it.operands().getFirst(), path) == NO_DOMAIN ? NO_DOMAIN : DROPPED;
            case Expr.Form it when MERGING.contains(it.syntax()) -> merged(Flow.sources(it), path);
            default -> NO_DOMAIN;
        };
    }
}
