package dev.blindfold.sql.batch;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TypeName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** LIMIT and OFFSET, for a query that sees only some of the rows. */
final class Limits {
    private static final Expr MOST = Expr.Literal.number(Long.MAX_VALUE);

    private Limits() {}

    /** Keeps all the rows up to the last one that the limit may want. */
    static Query.Limit reach(Query.Limit limit) {
        if (limit.count() == null) {
            return Query.Limit.NONE;
        }
        Expr sum = Expr.Operator.of(
                new Expr.Cast(whole(limit.count()), TypeName.builtin("numeric")),
                "+",
                Expr.Form.of(Syntax.GREATEST, whole(limit.offset()), Expr.Literal.number(0)));
        return new Query.Limit(whole(Expr.Form.of(Syntax.LEAST, sum, MOST)), null, limit.withTies());
    }

    /** Gives the count and the offset. */
    static Query bounds(Query.Limit limit) {
        return Query.of(Query.Select.of(
                Target.unnamed(List.of(
                        Expr.Form.of(Syntax.COALESCE, whole(limit.count()), MOST),
                        Expr.Form.of(Syntax.COALESCE, whole(limit.offset()), Expr.Literal.number(0)))),
                List.of(),
                null));
    }

    private static Expr whole(@Nullable Expr value) {
        return new Expr.Cast(value == null ? Expr.Literal.NULL : value, TypeName.builtin("int8"));
    }
}
