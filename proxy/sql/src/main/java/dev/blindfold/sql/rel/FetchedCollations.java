package dev.blindfold.sql.rel;

import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.plan.Describer;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.rewrite.Analysis;
import dev.blindfold.sql.rewrite.Obstacle;
import dev.blindfold.sql.secrecy.Flow;
import dev.blindfold.sql.secrecy.Lineage;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.With;
import dev.blindfold.sql.tree.Write;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** The collations of a fetch's outputs, which the arrays that take them to the finishing query do not carry. */
record FetchedCollations(Analysis analysis, Describer describer, Plan.Direct fetch, With ctes, Obstacle reason) {
    private static final Name DEFAULT = new Name("pg_catalog", "default");
    private static final String ALIAS = "fetched";

    /** Empty for the default. */
    Optional<List<String>> of(int output, Expr value) {
        Optional<Name> collation = fetch.outputs().get(output).isPresent() || isStored(value, new HashSet<>())
                ? declared(value, new HashSet<>())
                : Optional.of(computed(output));
        return collation
                .filter(it -> !it.equals(DEFAULT))
                .map(it -> List.of(Objects.requireNonNullElse(it.schema(), "pg_catalog"), it.name()));
    }

    /** Whether it is one table's column, however often renamed, or merge_action(), which has the default. */
    private boolean isStored(Expr value, Set<Expr> seen) {
        if (!(value instanceof Expr.Column column) || !seen.add(column)) {
            return value.equals(Expr.Phrase.MERGE_ACTION);
        }
        List<Expr> sources = definitions(column);
        return analysis.bound().column(column).isPresent()
                || (sources.size() == 1 && isStored(sources.getFirst(), seen));
    }

    /** A write whose RETURNING is finished is in a WITH query that the client's statement does not have. */
    private List<Expr> definitions(Expr.Column column) {
        List<Expr> known = analysis.lineage().of(column);
        return ctes.ctes().stream()
                .filter(cte -> known.isEmpty()
                        && cte.body() instanceof Write
                        && cte.name().equals(column.alias())
                        && cte.columns().contains(column.name()))
                .findFirst()
                .map(cte -> Lineage.outputs(cte.body(), cte.columns().indexOf(column.name())))
                .orElse(known);
    }

    /** The database only copies an encrypted value, or picks one of several. */
    private Optional<Name> declared(Expr expr, Set<Expr> seen) {
        Optional<Name> own = Optional.empty();
        List<Expr> sources = Flow.sources(expr);
        if (expr instanceof Expr.Column column) {
            own = analysis.bound().column(column).map(Relation.Column::collation);
            sources = seen.add(column) ? definitions(column) : List.of();
        }
        return own.isPresent()
                ? own
                : sources.stream()
                        .flatMap(it -> declared(it, seen).stream())
                        .filter(it -> !it.equals(DEFAULT))
                        .findFirst();
    }

    /** The fetch stands in a branch that is never taken, so the database analyses it and runs nothing of it. */
    private Name computed(int output) {
        Query whole = (Query) fetch.tree();
        With reads = new With(whole.with().recursive(), Lists.map(whole.with().ctes(), this::asRead));
        From rows = new From.Derived(
                whole.withWith(reads), false, new From.Alias(ALIAS, Lists.generate(output + 1, i -> "bf$" + i)));
        Expr value = Expr.Subquery.of(
                Expr.Subquery.Use.SCALAR, select(Expr.Column.of(ALIAS, "bf$" + output), List.of(rows)));
        Expr untaken = Expr.Form.of(Syntax.CASE, Expr.Literal.FALSE, value, Expr.Literal.NULL);
        return describer
                .collation(
                        Printer.print(select(untaken, List.of())),
                        analysis.parameters().ofSlots(fetch.slots()))
                .orElseThrow(() -> reason.refusal("A text is made from columns of different collations. Add COLLATE."));
    }

    /** A write cannot stand in a subquery, but a query of its tables has the same outputs. */
    private With.Cte asRead(With.Cte cte) {
        if (!(cte.body() instanceof Write write)) {
            return cte;
        }
        List<From> from = Lists.concat(
                List.of(write.table()),
                switch (write) {
                    case Write.Insert _ -> List.<From>of();
                    case Write.Update it -> it.from();
                    case Write.Delete it -> it.using();
                    case Write.Merge it -> List.of(it.source());
                });
        Query read = Query.of(Query.Select.of(write.returning(), from, null)).withWith(write.with());
        Trees.Inventory parts = Trees.inventory(read);
        if (!parts.freeAliases().isEmpty() || parts.expressions().contains(Expr.Phrase.MERGE_ACTION)) {
            throw reason.refusal(
                    "Text that the database computes beside merge_action(), old or new can only be returned.");
        }
        return new With.Cte(cte.name(), cte.columns(), cte.materialized(), read);
    }

    private static Query select(Expr value, List<From> from) {
        return Query.of(Query.Select.of(List.of(new Target(value, "value")), from, null));
    }
}
