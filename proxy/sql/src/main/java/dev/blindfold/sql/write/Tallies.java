package dev.blindfold.sql.write;

import dev.blindfold.sql.bind.SettingCall;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Trees;
import java.util.List;

/**
 * The conditions of an INSERT's source that read nothing of a row, and count the rows in a setting, as PostgREST's do.
 * Only the database can run them, so they move to the write, which meets the same rows.
 */
final class Tallies {
    private Tallies() {}

    static List<Expr> in(Query source, Effects effects) {
        if (!(source.body() instanceof Query.Select select)
                || select.distinctOn() != null
                || !source.limit().equals(Query.Limit.NONE)
                || effects.isGrouped(select, source.order())
                || select.targets().stream().anyMatch(it -> Trees.contains(it.value(), effects::spansRows))) {
            return List.of();
        }
        List<Expr> conditions = Expr.Form.parts(Syntax.AND, select.where());
        return conditions.stream().allMatch(Tallies::isTally) ? conditions : List.of();
    }

    static Query without(Query source, List<Expr> tallies) {
        return !tallies.isEmpty() && source.body() instanceof Query.Select select
                ? source.withBody(Query.Select.of(select.targets(), select.from(), null))
                : source;
    }

    private static boolean isTally(Expr condition) {
        Trees.Inventory parts = Trees.inventory(condition);
        return parts.freeAliases().isEmpty()
                && parts.queries().isEmpty()
                && Trees.contains(
                        condition,
                        it -> it instanceof Expr.Call call && call.function().equals(SettingCall.SET));
    }
}
