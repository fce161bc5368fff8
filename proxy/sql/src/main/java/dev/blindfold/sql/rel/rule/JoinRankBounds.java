package dev.blindfold.sql.rel.rule;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.rel.Rel;
import dev.blindfold.sql.rel.Splitter;
import dev.blindfold.sql.scheme.Ranks;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Syntax;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Turns (a OR unranked) AND (b OR unranked) into (a AND b) OR unranked, so that an index is read between both bounds. */
final class JoinRankBounds implements Rule {
    @Override
    public Rel apply(Rel block, Splitter splitter) {
        Rel plan = block;
        for (Rel.Fetched fetched : block.all(Rel.Fetched.class)) {
            if (fetched.rows() instanceof Rel.Filter filter) {
                plan = plan.replace(fetched, fetched.with(new Rel.Filter(filter.input(), joined(filter.conditions()))));
            }
        }
        return plan;
    }

    private static List<Expr> joined(List<Expr> conditions) {
        List<Expr> joined = new ArrayList<>();
        Map<Expr, List<Expr>> bounds = new LinkedHashMap<>();
        for (Expr condition : conditions.stream()
                .flatMap(it -> Expr.Form.parts(Syntax.AND, it).stream())
                .toList()) {
            List<Expr> ways = Expr.Form.parts(Syntax.OR, condition);
            if (ways.size() > 1 && Ranks.isUnranked(ways.getLast())) {
                bounds.computeIfAbsent(ways.getLast(), _ -> new ArrayList<>())
                        .add(requireNonNull(Expr.Form.join(Syntax.OR, ways.subList(0, ways.size() - 1))));
            } else {
                joined.add(condition);
            }
        }
        bounds.forEach((unranked, all) ->
                joined.add(Expr.Form.of(Syntax.OR, requireNonNull(Expr.Form.join(Syntax.AND, all)), unranked)));
        return bounds.isEmpty() ? conditions : joined;
    }
}
