package dev.blindfold.sql.rewrite;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.With;
import java.util.ArrayList;
import java.util.List;

/** Makes one FROM of the rows of several tables, each in columns of its own, which are NULL in the others' rows. */
final class Stacking {
    /** No limit, but it keeps the database from running the halves of a union side by side. */
    private static final Query.Limit FENCE = new Query.Limit(Expr.Literal.number(Long.MAX_VALUE), null, false);

    private Stacking() {}

    static List<From> inAnyOrder(List<From.Derived> tables) {
        return tables.stream()
                .map(From.class::cast)
                .reduce((left, right) -> From.Join.on(From.Join.Kind.FULL, left, right, Expr.Literal.FALSE))
                .stream()
                .toList();
    }

    /** The union has just two halves, since a column that is NULL in two would become text. */
    static List<From> endingWith(List<From.Derived> tables, int last, String alias) {
        List<From.Derived> others = new ArrayList<>(tables);
        From.Derived end = others.remove(last);
        Query union = Query.of(new Query.SetOperation("UNION", true, half(others, tables), half(List.of(end), tables)));
        List<String> names = tables.stream()
                .flatMap(table -> requireNonNull(table.alias()).columns().stream())
                .toList();
        return List.of(new From.Derived(union, false, new From.Alias(alias, names)));
    }

    private static Query half(List<From.Derived> own, List<From.Derived> all) {
        List<Expr> values = new ArrayList<>();
        for (From.Derived table : all) {
            boolean isOwn = Lists.map(own, From.Derived::name).contains(table.name());
            for (String column : requireNonNull(table.alias()).columns()) {
                values.add(isOwn ? Expr.Column.of(table.name(), column) : Expr.Literal.NULL);
            }
        }
        return new Query(
                With.NONE, Query.Select.of(Target.unnamed(values), inAnyOrder(own), null), List.of(), FENCE, List.of());
    }
}
