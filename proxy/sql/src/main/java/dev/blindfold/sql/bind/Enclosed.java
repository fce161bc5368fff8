package dev.blindfold.sql.bind;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Target;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A bound query as a derived table, for computing more from its outputs. */
record Enclosed(From.Derived table, List<Target> targets) {
    static Enclosed of(Binder binder, Query query) {
        From.Alias alias = new From.Alias(binder.alias("source"), Binder.distinct(query.names()));
        List<Scope.Visible> columns =
                binder.columns(alias.columns(), alias, i -> binder.typing().ofOutput(query, i));
        return new Enclosed(
                new From.Derived(query, false, alias), Lists.map(columns, it -> new Target(it.value(), it.name())));
    }

    /** An output with no type of its own moves out of the table, which would make text of it. */
    static Enclosed leavingOpen(Binder binder, Query query) {
        if (!(query.body() instanceof Query.Select select) || select.distinctOn() != null) {
            return of(binder, query);
        }
        List<Target> given = select.targets();
        Enclosed rows = of(
                binder,
                query.withBody(select.withTargets(
                        Lists.map(given, it -> binder.typing().isOpen(it.value()) ? it.with(Expr.Literal.NULL) : it))));
        List<Target> targets = new ArrayList<>(rows.targets);
        for (int i = 0; i < given.size(); i++) {
            if (binder.typing().isOpen(given.get(i).value())) {
                targets.set(i, given.get(i));
            }
        }
        return new Enclosed(rows.table, targets);
    }

    List<Expr> values() {
        return Target.values(targets);
    }

    Query select(List<Target> outputs, @Nullable Expr where) {
        return Query.of(Query.Select.of(outputs, List.of(table), where));
    }
}
