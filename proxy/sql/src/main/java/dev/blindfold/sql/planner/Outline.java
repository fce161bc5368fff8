package dev.blindfold.sql.planner;

import dev.blindfold.sql.bind.Bound;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.TypeName;
import dev.blindfold.values.SqlType;
import java.util.List;
import java.util.function.Function;

/**
 * A query for the database to analyse and never to run. Every constant is a NULL of its type, and every encrypted column
 * is cast to its declared type. So it holds no secret, and its names resolve as they would on plaintext.
 */
public final class Outline extends TreeMapper {
    private final Bound bound;
    private final Function<SqlType, TypeName> typeNames;

    private Outline(Bound bound, Function<SqlType, TypeName> typeNames) {
        this.bound = bound;
        this.typeNames = typeNames;
    }

    /** An EXISTS, so that the outputs' names and types do not matter. */
    public static Expr of(Bound query, Function<SqlType, TypeName> typeNames) {
        return Expr.Subquery.of(
                Expr.Subquery.Use.EXISTS, new Outline(query, typeNames).query((Query) query.statement()));
    }

    @Override
    public Expr expr(Expr expr) {
        return switch (expr) {
            case Expr.Literal it -> it.blank();
            case Expr.Column it ->
                bound.column(it)
                        .filter(column -> column.encrypted() != null)
                        .<Expr>map(column -> new Expr.Cast(cast(it, "text"), typeNames.apply(column.type())))
                        .orElse(it);
            case Expr.Form it when it.syntax() == Syntax.GROUPING -> new Expr.Form(it.syntax(), keys(it.operands()));
            case Expr.Call it
            when it.function().equals(Effects.HAS_WORDS) ->
                new Expr.Form(Syntax.IS_NULL, List.of(new Expr.Form(Syntax.ROW, exprs(it.arguments()))));
            case Expr.Call it
            when it.function().equals(Effects.PRODUCT) ->
                cast(super.expr(it.withName(List.of("pg_catalog", "sum"))), "numeric");
            default -> super.expr(expr);
        };
    }

    @Override
    public Query query(Query query) {
        Query mapped = super.query(query);
        if (!(query.body() instanceof Query.Select written && mapped.body() instanceof Query.Select it)) {
            return mapped;
        }
        List<Expr> keys = Lists.map(written.groupBy(), key -> key(key, written));
        return mapped.withBody(new Query.Select(
                it.distinctOn(), it.targets(), it.from(), it.where(), keys, it.having(), it.windows()));
    }

    /** Only a bare column in GROUP BY can stand for a primary key. */
    private Expr key(Expr key, Query.Select select) {
        if (key instanceof Expr.Form form && form.syntax().isGroupingSet()) {
            return new Expr.Form(form.syntax(), Lists.map(form.operands(), part -> key(part, select)));
        }
        return select.resolve(key) instanceof Expr.Column column ? column : expr(key);
    }

    private List<Expr> keys(List<Expr> keys) {
        return Lists.map(keys, key -> key instanceof Expr.Column ? key : expr(key));
    }

    private static Expr cast(Expr value, String type) {
        return new Expr.Cast(value, TypeName.builtin(type));
    }
}
