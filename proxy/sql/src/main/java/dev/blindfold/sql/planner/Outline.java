package dev.blindfold.sql.planner;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.bind.Bound;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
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

    /** With the outputs' own names, types and collations. */
    public static Query typed(Bound query, Function<SqlType, TypeName> typeNames) {
        return new Outline(query, typeNames).query((Query) query.statement());
    }

    /** An EXISTS, so that the outputs' names and types do not matter. */
    public static Expr of(Bound query, Function<SqlType, TypeName> typeNames) {
        return Expr.Subquery.of(Expr.Subquery.Use.EXISTS, typed(query, typeNames));
    }

    @Override
    public Expr expr(Expr expr) {
        return switch (expr) {
            case Expr.Literal it -> it.blank();
            case Expr.Column it ->
                bound.column(it)
                        .filter(column -> column.encrypted() != null)
                        .map(column -> declared(it, column))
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

    /** A subquery gives a collation without the force of COLLATE, as a column does. */
    private Expr declared(Expr cell, Relation.Column column) {
        TypeName type = typeNames.apply(column.domain() == 0 ? column.type() : SqlType.of(column.domain()));
        Expr value = new Expr.Cast(cast(cell, "text"), type);
        Name collation = column.collation();
        if (collation == null) {
            return value;
        }
        Expr collated = new Expr.Collate(
                new Expr.Cast(Expr.Literal.NULL, type), List.of(requireNonNull(collation.schema()), collation.name()));
        return Expr.Form.of(
                Syntax.COALESCE,
                value,
                Expr.Subquery.of(
                        Expr.Subquery.Use.SCALAR,
                        Query.of(Query.Select.of(List.of(new Target(collated, "value")), List.of(), null))));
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
