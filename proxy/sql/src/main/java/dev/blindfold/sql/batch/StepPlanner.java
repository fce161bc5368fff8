package dev.blindfold.sql.batch;

import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.parse.ExpressionBuilder;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.TypeName;
import dev.blindfold.sql.tree.With;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.SqlType;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Chooses the step for a cut, and carries the table between its halves as arrays. */
final class StepPlanner {
    private static final String ROWS = Facet.HIDDEN_PREFIX + "rows";

    private final Batchable whole;
    private final Nesting nesting;
    private final Nesting.Cut cut;
    private final Batchable.Typer typer;
    private final String table;

    StepPlanner(Batchable whole, Nesting nesting, Nesting.Cut cut, Batchable.Typer typer) {
        this.whole = whole;
        this.nesting = nesting;
        this.cut = cut;
        this.typer = typer;
        this.table = whole.nextName();
    }

    Optional<Step> plan() {
        Block block = cut.block();
        Query query = block.query();
        if (!isClosed(query) || repeatsVolatileCall()) {
            return Optional.empty();
        }
        if (cut.apart() && query.order().isEmpty() && nesting.isRoot(cut.original())) {
            Query each = new Query(query.with(), query.body(), List.of(), Limits.reach(query.limit()), List.of());
            return Optional.of(new Step.Pass(whole.sql(each), bounds()));
        }
        if (cut.apart()) {
            // The rows that one row has made would not stay in order.
            return block.returnsSets() && !query.order().isEmpty()
                    ? Optional.empty()
                    : reduce(Reduction.ofOutputs(block, table));
        }
        Block grouped = block.withoutDistinct();
        return (grouped.isGrouped() ? Partials.of(grouped, table, this::types) : Optional.<Reduction>empty())
                .flatMap(this::reduce)
                .or(() -> reduce(Reduction.ofRows(grouped, table)));
    }

    private Optional<Step> reduce(Reduction reduction) {
        if (!isClosed(reduction.rest())) {
            return Optional.empty();
        }
        List<SqlType> columns = Lists.map(types(reduction.each()), SqlType::unmodified);
        Step.Sql each = whole.sql(packed(reduction.each(), columns));
        List<SqlType> arrays = typer.outputs(each.text().sql(), whole.parameters());
        for (int i = 0; i < columns.size(); i++) {
            SqlType type = columns.get(i);
            // An array of arrays would come back as its elements.
            if (BuiltinTypes.isBuiltin(type)
                    ? !BuiltinTypes.isPortable(type)
                    : arrays.get(i).is(type)) {
                return Optional.empty();
            }
        }
        Batchable rest = whole.followedBy(
                nesting.replacing(cut.original(), reduction.rest()), unpacked(reduction.each(), columns), arrays);
        if (!outputs(rest).equals(outputs(whole))) {
            return Optional.empty();
        }
        return Optional.of(new Step.Reduce(
                each,
                cut.apart() && cut.block().query().order().isEmpty() ? bounds() : null,
                Lists.ifPresent(reduction.merge(), merge -> rest.sql(packed(merge, columns))),
                reduction.keys().isEmpty() ? null : rest.sql(split(reduction.keys(), columns)),
                columns.size(),
                rest));
    }

    private Step.@Nullable Sql bounds() {
        Query query = cut.block().query();
        return cut.block().isLimited()
                ? whole.sql(nesting.standingAlone(Limits.bounds(query.limit()).withWith(query.with())))
                : null;
    }

    private Query packed(Query rows, List<SqlType> columns) {
        From.Alias alias = new From.Alias(ROWS, names(columns));
        return nesting.standingAlone(
                Query.of(Query.Select.of(arrays(ROWS, columns), List.of(new From.Derived(rows, false, alias)), null)));
    }

    private Query split(List<Expr> keys, List<SqlType> columns) {
        Expr hash = Expr.Call.of("pg_catalog", "hash_record", new Expr.Form(Syntax.ROW, keys));
        Target part = new Target(Expr.Operator.of(hash, "&", Expr.Literal.number(Step.PARTS - 1)), null);
        return nesting.standingAlone(Query.of(new Query.Select(
                        null,
                        Lists.concat(arrays(table, columns), List.of(part)),
                        List.of(From.Table.cte(table, table)),
                        null,
                        List.of(new Expr.Ordinal(columns.size())),
                        null,
                        Map.of()))
                .withWith(cut.block().query().with()));
    }

    private With.Cte unpacked(Query each, List<SqlType> columns) {
        List<Expr> values = Lists.generate(columns.size(), i -> {
            Expr element = Expr.Call.of(
                    "pg_catalog", "unnest", new Expr.Param(whole.parameters().size() + i, Position.NONE));
            return travelsAsText(columns.get(i))
                    ? new Expr.Cast(element, ExpressionBuilder.nameOf(columns.get(i)))
                    : element;
        });
        Query rows = Query.of(Query.Select.of(Target.unnamed(values), List.of(), null));
        if (whole.namesCollation()) {
            // A parameter has no collation, but a union gives its columns those of the query that made them.
            From source = new From.Derived(each, false, new From.Alias(ROWS, names(columns)));
            List<Expr> all = Lists.generate(columns.size(), i -> Reduction.column(ROWS, i));
            Query none = Query.of(Query.Select.of(Target.unnamed(all), List.of(source), Expr.Literal.FALSE));
            rows = Query.of(new Query.SetOperation("UNION", true, nesting.standingAlone(none), rows));
        }
        return new With.Cte(table, names(columns), null, rows);
    }

    private static List<Target> arrays(String alias, List<SqlType> columns) {
        return Target.unnamed(Lists.generate(columns.size(), i -> {
            Expr column = Reduction.column(alias, i);
            return Expr.Call.of(
                    "pg_catalog",
                    "array_agg",
                    travelsAsText(columns.get(i)) ? new Expr.Cast(column, TypeName.builtin("text")) : column);
        }));
    }

    private static boolean travelsAsText(SqlType type) {
        return BuiltinTypes.isBuiltin(type) && BuiltinTypes.elementOf(type).isPresent();
    }

    private static List<String> names(List<SqlType> columns) {
        return Lists.generate(columns.size(), i -> "c" + i);
    }

    private boolean isClosed(Query part) {
        return Trees.inventory(nesting.standingAlone(part)).freeAliases().isEmpty();
    }

    /** What is computed once, beside the batched rows, would have another value in each batch. */
    private boolean repeatsVolatileCall() {
        Trees.Inventory parts =
                Trees.inventory(nesting.standingAlone(cut.block().query()));
        Predicate<Expr> isVolatile = cut.block().kinds()::isVolatile;
        return parts.expressions().stream().anyMatch(isVolatile)
                && (!parts.queries().stream().allMatch(StepPlanner::readsOneItem)
                        || parts.expressions().stream().anyMatch(Expr.Subquery.class::isInstance)
                        || Trees.inventory(Limits.bounds(cut.block().query().limit())).expressions().stream()
                                .anyMatch(isVolatile));
    }

    private static boolean readsOneItem(Query query) {
        return query.body() instanceof Query.Select select
                && select.from().size() == 1
                && select.from().getFirst() instanceof From.Leaf;
    }

    private List<SqlType> types(Query part) {
        return typer.outputs(whole.sql(nesting.standingAlone(part)).text().sql(), whole.parameters());
    }

    private List<SqlType> outputs(Batchable query) {
        return Lists.map(typer.outputs(query.whole().text().sql(), query.parameters()), SqlType::unmodified);
    }
}
