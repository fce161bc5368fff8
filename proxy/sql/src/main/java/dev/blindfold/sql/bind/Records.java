package dev.blindfold.sql.bind;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The whole rows of joins, and of derived tables whose columns are renamed or share a name. */
final class Records {
    private final Binder binder;
    private final Set<List<Scope.Visible>> padded = new HashSet<>();

    /** Each is made once, so that GROUP BY and DISTINCT ON find it again. */
    private final Map<List<Scope.Visible>, Expr> made = new HashMap<>();

    Records(Binder binder) {
        this.binder = binder;
    }

    /** From now on, an outer join may have left out the rows of these items. */
    void pad(List<Scope.Item> items) {
        items.forEach(it -> padded.add(it.columns()));
    }

    /** Nothing tells whether a padded join's row is there, and versions of PostgreSQL differ on what it then is. */
    boolean canMake(Scope.Item item) {
        return item.alias() == null ? !padded.contains(item.columns()) : !binder.standsForView(item.alias());
    }

    /** A record that is never NULL. */
    Expr of(List<Scope.Visible> fields) {
        return of(new Scope.Item(null, null, null, fields, true));
    }

    Expr of(Scope.Item item) {
        return made.computeIfAbsent(item.columns(), columns -> {
            Query fields = Query.of(Query.Select.of(
                    Lists.map(columns, it -> new Target(it.value(), it.name())), List.of(), null));
            From.Alias alias = new From.Alias(From.Alias.RECORD + made.size(), Binder.distinct(fields.names()));
            Expr present = Lists.ifPresent(
                    item.alias(), it -> Expr.Form.of(Syntax.IS_DISTINCT_FROM, row(it), Expr.Literal.NULL));
            return Expr.Subquery.of(
                    Expr.Subquery.Use.SCALAR,
                    Query.of(Query.Select.of(
                            List.of(new Target(row(alias.name()).asValue(), "value")),
                            List.of(new From.Derived(fields, false, alias)),
                            present)));
        });
    }

    private static Expr.Star row(String alias) {
        return new Expr.Star(List.of(alias), Position.NONE);
    }
}
