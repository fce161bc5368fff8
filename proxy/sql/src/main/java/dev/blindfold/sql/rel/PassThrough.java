package dev.blindfold.sql.rel;

import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.Trees;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** Finds the values that a finishing query only returns. Those can be of a type that the trusted side lacks. */
final class PassThrough {
    private PassThrough() {}

    /** The carrier for a column of the finishing query; empty if the query would compute with it. */
    static Optional<Plan.Carrier> carrier(Query local, Expr column) {
        if (!(local.body() instanceof Query.Select select)) {
            return Optional.empty();
        }
        int output = Target.values(select.targets()).indexOf(column);
        List<Expr> all = Trees.inventory(local).expressions();
        boolean compared = output >= 0 && (select.distinctOn() != null || all.contains(new Expr.Ordinal(output)));
        return compared || Collections.frequency(all, column) > (output < 0 ? 0 : 1)
                ? Optional.empty()
                : Optional.of(Plan.Carrier.opaque(output));
    }
}
