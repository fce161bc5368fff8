package dev.blindfold.sql.bind;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Casts;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.Values;
import dev.blindfold.values.error.SqlException;
import java.util.List;
import java.util.Set;

/** Spells out the cast that an assignment would make, and allows no other. */
record AssignmentCasts(Binder binder) {
    private static final Set<Integer> JSON = Set.of(114, 3802);

    /** The categories of intervals and of "char", which have assignment casts to or from others. */
    private static final String IRREGULAR = "TZ";

    /** The type is no domain, and has no modifier. */
    Expr assigned(Expr value, SqlType type) {
        Typing typing = binder.typing();
        if (value instanceof Expr.Form row && row.syntax() == Syntax.ROW) {
            Expr typed = new CompositeValues(binder.catalog(), typing).typed(value, type);
            if (typed.equals(value)) {
                throw refusal(type);
            }
            return typed;
        }
        SqlType given = typing.isOpen(value) ? null : typing.ifKnown(value);
        if (given != null && given.is(type)) {
            return value;
        }
        if (given != null) {
            require(coercions(given, type), given.oid(), type.oid());
        }
        return binder.resolve(typing.cast(value, type));
    }

    /** Whether the value has a type of its own, which is converted unasked. */
    boolean isImplicit(Expr value, SqlType type) {
        SqlType given = binder.typing().isOpen(value) ? null : binder.typing().ifKnown(value);
        return given != null && coercions(given, type).fits(given.oid(), type.oid());
    }

    private Coercions coercions(SqlType given, SqlType type) {
        return new Coercions(binder.catalog().traits(Set.copyOf(List.of(given.oid(), type.oid()))));
    }

    private void require(Coercions types, int given, int wanted) {
        SqlType from = SqlType.of(types.base(given));
        SqlType to = SqlType.of(types.base(wanted));
        char source = types.traits(from.oid()).category();
        char target = types.traits(to.oid()).category();
        if (types.fits(given, wanted) || target == 'S' || (JSON.contains(from.oid()) && JSON.contains(to.oid()))) {
            return;
        }
        if (source == 'A' && target == 'A') {
            require(
                    types,
                    types.traits(from.oid()).element(),
                    types.traits(to.oid()).element());
        } else if (!BuiltinTypes.isBuiltin(from) || !BuiltinTypes.isBuiltin(to)) {
            throw refusal(to);
        } else if (!Casts.exists(from, to, Values.Coercion.ASSIGNMENT)) {
            throw source == target || IRREGULAR.indexOf(source) >= 0 || IRREGULAR.indexOf(target) >= 0
                    ? refusal(to)
                    : Casts.missing(from, to, Values.Coercion.ASSIGNMENT);
        }
    }

    /** The catalog does not list assignment casts, so for the rarer ones there is no telling. */
    private SqlException refusal(SqlType type) {
        return SqlException.refusal(
                "this value cannot be converted for an element or a field in a statement that uses an encrypted table",
                "Cast it to " + binder.catalog().spelling(type) + ".");
    }
}
