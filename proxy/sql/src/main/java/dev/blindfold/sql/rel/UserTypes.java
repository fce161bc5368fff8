package dev.blindfold.sql.rel;

import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.SortKey;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.Trees;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * Values of types that the finishing database does not have. They pass through it as bytes. An enum's bytes start with
 * its rank, so they can also be sorted and grouped there.
 */
final class UserTypes {
    private UserTypes() {}

    /** What to fetch in place of an enum. */
    static Expr ranked(Expr value) {
        Expr rank =
                Expr.Call.of("pg_catalog", "array_position", Expr.Call.of("pg_catalog", "enum_range", value), value);
        return Expr.Operator.of(
                Expr.Call.of("pg_catalog", "int4send", rank), "||", Expr.Call.of("pg_catalog", "enum_send", value));
    }

    /** The carrier for a column of the finishing query; empty if the query would compute with it. */
    static Optional<Plan.Carrier> carrier(Query local, Expr column, boolean isEnum) {
        if (!(local.body() instanceof Query.Select select)) {
            return Optional.empty();
        }
        int output = Target.values(select.targets()).indexOf(column);
        List<Expr> keys = Lists.concat(
                Lists.concat(select.groupBy(), Objects.requireNonNullElse(select.distinctOn(), List.of())),
                local.order().stream()
                        .filter(key -> key.using().isEmpty())
                        .map(SortKey::value)
                        .toList());
        List<Expr> all = Trees.inventory(local).expressions();
        boolean compared = keys.contains(column)
                || (output >= 0 && (select.distinctOn() != null || all.contains(new Expr.Ordinal(output))));
        boolean computed =
                Collections.frequency(all, column) > Collections.frequency(keys, column) + (output < 0 ? 0 : 1);
        return computed || (compared && !isEnum) ? Optional.empty() : Optional.of(Plan.Carrier.opaque(output, isEnum));
    }
}
