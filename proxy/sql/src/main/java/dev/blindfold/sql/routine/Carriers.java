package dev.blindfold.sql.routine;

import dev.blindfold.sql.bind.Callee;
import dev.blindfold.sql.bind.Typing;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.SqlType;
import java.util.List;

/** Gives a statement rows that the trusted side holds, as one array parameter for each column. */
public final class Carriers {
    public static final SqlType TEXTS = SqlType.of(1009);

    private Carriers() {}

    /** Whether an array can hold the values in binary. Any others travel as text. */
    public static boolean isBinary(SqlType type) {
        return BuiltinTypes.isPortable(type) && BuiltinTypes.arrayOf(type).isPresent();
    }

    public static SqlType arrayFor(SqlType type) {
        return isBinary(type) ? BuiltinTypes.arrayOf(type.unmodified()).orElseThrow() : TEXTS;
    }

    /** The rows, from parameters that start at this index. */
    public static Query query(List<Callee.Column> columns, int first, Catalog catalog) {
        return Query.of(Query.Select.of(
                Lists.generate(columns.size(), i -> {
                    SqlType type = columns.get(i).type();
                    Expr value = Expr.Call.of("pg_catalog", "unnest", new Expr.Param(first + i, Position.NONE));
                    return new Target(
                            isBinary(type) && type.modifier() < 0
                                    ? value
                                    : new Expr.Cast(value, Typing.nameOf(type, catalog)),
                            columns.get(i).name());
                }),
                List.of(),
                null));
    }
}
