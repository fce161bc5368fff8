package dev.blindfold.sql.rel;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.SortKey;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Makes a plan of a bound query. Subqueries and WITH queries stay trees until their own turn comes. */
public record Lifting(Effects effects) {
    public Rel query(Query query) {
        Rel rel = switch (query.body()) {
            case Query.Select it -> select(it, query.order());
            case Query.Rows it -> new Rel.Values(it.rows());
            case Query.SetOperation it -> new Rel.SetOp(it.operator(), it.all(), query(it.left()), query(it.right()));
        };
        rel = query.order().isEmpty() ? rel : new Rel.Sort(rel, query.order());
        rel = query.limit().equals(Query.Limit.NONE) ? rel : new Rel.Limit(rel, query.limit());
        rel = query.locks().isEmpty() ? rel : new Rel.Lock(rel, query.locks());
        return query.with().ctes().isEmpty() ? rel : new Rel.Let(rel, query.with());
    }

    private Rel select(Query.Select select, List<SortKey> order) {
        Rel rel = Rel.filter(Rel.product(Lists.map(select.from(), this::from)), conjuncts(select.where()));
        if (effects.isGrouped(select, order)) {
            List<Expr> having = conjuncts(select.having());
            List<Expr> above = Lists.concat(Target.values(select.targets()), Lists.map(order, SortKey::value));
            above.addAll(Objects.requireNonNullElse(select.distinctOn(), List.of()));
            above.addAll(having);
            List<Expr> calls = Blocks.outermost(above, effects::isAggregate).stream()
                    .distinct()
                    .toList();
            rel = Rel.filter(new Rel.Aggregate(rel, select.groupBy(), calls), having);
        }
        rel = new Rel.Project(rel, select.targets());
        return select.distinctOn() == null ? rel : new Rel.Distinct(rel, select.distinctOn());
    }

    private Rel from(From from) {
        return switch (from) {
            case From.Derived it -> new Rel.Derived(query(it.query()), requireNonNull(it.alias()), it.lateral());
            case From.Leaf it -> new Rel.Scan(it);
            case From.Join it ->
                new Rel.Join(
                        it.kind(),
                        from(it.left()),
                        from(it.right()),
                        Expr.Literal.TRUE.equals(it.on()) ? List.of() : conjuncts(it.on()));
        };
    }

    private static List<Expr> conjuncts(@Nullable Expr condition) {
        return Expr.Form.parts(Syntax.AND, condition);
    }
}
