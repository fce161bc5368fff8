package dev.blindfold.sql.bind;

import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Casts;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.UserType;
import dev.blindfold.values.UserTypes;
import dev.blindfold.values.Values;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Gives a row constructor the type of the encrypted column that it is stored in, which no anonymous record could reach. */
record CompositeValues(Catalog catalog, Typing typing) {
    /** A cast cuts a value of these types to the declared length. These functions can raise an error instead. */
    private static final Map<Integer, String> LIMITS =
            Map.of(1042, "bpchar", 1043, "varchar", 1560, "bit", 1562, "varbit");

    /** Any other value stays as it is. */
    Expr typed(Expr value, SqlType type) {
        return value instanceof Expr.Form row && row.syntax() == Syntax.ROW
                ? fieldsOf(type)
                        .filter(fields -> fields.size() == row.operands().size())
                        .flatMap(fields -> row(type, fields, row.operands()))
                        .orElse(value)
                : value;
    }

    Optional<List<Relation.Column>> fieldsOf(SqlType type) {
        UserTypes types = catalog.userTypes();
        SqlType base = types.base(type);
        return types.is(base, UserType.Kind.COMPOSITE)
                ? catalog.relation(Name.of(Typing.nameOf(base, catalog).names()))
                        .map(Relation::columns)
                : Optional.empty();
    }

    /** Nothing if the cast would do more than an assignment: convert a text, or cut the elements of an array. */
    private Optional<Expr> row(SqlType type, List<Relation.Column> fields, List<Expr> values) {
        List<Expr> operands = new ArrayList<>();
        for (int i = 0; i < fields.size(); i++) {
            SqlType field = catalog.userTypes().base(fields.get(i).type());
            Expr value = typed(values.get(i), fields.get(i).type());
            SqlType given = typing.evident(value);
            if (given != null
                    && BuiltinTypes.isBuiltin(field)
                    && Casts.exists(given, field, Values.Coercion.EXPLICIT)
                    && !Casts.exists(given, field, Values.Coercion.ASSIGNMENT)) {
                return Optional.empty();
            }
            String limit = LIMITS.get(
                    catalog.userTypes().elementOf(field).orElse(field).oid());
            if (limit != null && field.modifier() >= 0) {
                if (!LIMITS.containsKey(field.oid())) {
                    return Optional.empty();
                }
                value = Expr.Call.of(
                        "pg_catalog",
                        limit,
                        cast(value, field.unmodified()),
                        Expr.Literal.number(field.modifier()),
                        Expr.Literal.FALSE);
            }
            operands.add(
                    value instanceof Expr.Param || value instanceof Expr.Literal
                            ? cast(value, field.unmodified())
                            : value);
        }
        return Optional.of(cast(new Expr.Form(Syntax.ROW, operands), type));
    }

    private Expr cast(Expr value, SqlType type) {
        return new Expr.Cast(value, Typing.nameOf(type, catalog));
    }
}
