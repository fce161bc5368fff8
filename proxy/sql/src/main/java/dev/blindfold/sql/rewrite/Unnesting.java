package dev.blindfold.sql.rewrite;

import dev.blindfold.sql.bind.Typing;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.parse.ExpressionBuilder;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.TypeName;
import dev.blindfold.values.SqlType;

/** Turns array parameters back into columns. */
public final class Unnesting {
    private Unnesting() {}

    /** A select-list item with the array's elements, which travelled in their {@link Plan.Carrier}, as this type. */
    public static Expr unnest(Expr array, SqlType type, Catalog catalog) {
        Expr element = Expr.Call.of("pg_catalog", "unnest", array);
        if (Plan.Carrier.of(type).element().equals(type)) {
            return element;
        }
        return new Expr.Cast(element, Typing.nameOf(type, catalog));
    }

    /** The name of a built-in type, for a cast. */
    public static TypeName nameOf(SqlType type) {
        return ExpressionBuilder.nameOf(type);
    }
}
