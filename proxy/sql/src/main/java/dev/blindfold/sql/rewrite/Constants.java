package dev.blindfold.sql.rewrite;

import dev.blindfold.sql.bind.Typing;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.plan.ParameterTypes;
import dev.blindfold.sql.plan.Source;
import dev.blindfold.sql.scheme.Trigrams;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.UserType;
import dev.blindfold.values.Values;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Types constant expressions, and says how the trusted side evaluates them. */
public final class Constants {
    public record Typed(Source source, SqlType type) {
        /** As PostgreSQL converts it for a parameter or a column of this type. */
        public Source as(SqlType target, Values.Coercion coercion) {
            return type.equals(target) ? source : new Source.Cast(source, target, coercion);
        }
    }

    private final Effects effects;
    private final ParameterTypes parameters;
    private final BiFunction<Expr, EncryptedColumn, Source.Computed> planner;
    private final Map<Expr, Source.Computed> computed = new HashMap<>();

    Constants(Effects effects, ParameterTypes parameters, BiFunction<Expr, EncryptedColumn, Source.Computed> planner) {
        this.effects = effects;
        this.parameters = parameters;
        this.planner = planner;
    }

    /** Whether the context chooses its type, as for a quoted literal. */
    public boolean isOpen(Expr constant) {
        return switch (constant) {
            case Expr.Literal it -> it.kind() == Expr.Literal.Kind.STRING || it.kind() == Expr.Literal.Kind.NULL;
            case Expr.Param it -> parameters.get(it.index()).isOpen();
            default -> false;
        };
    }

    /** The column is the one that the constant is for, and that a refusal names. */
    public Typed compile(Expr constant, SqlType context, EncryptedColumn purpose) {
        if (constant instanceof Expr.Form form
                && form.syntax() == Syntax.ROW
                && effects.catalog().userTypes().is(context, UserType.Kind.COMPOSITE)) {
            return compile(new Expr.Cast(constant, Typing.nameOf(context, effects.catalog())), context, purpose);
        }
        Typed simple = simple(constant, context);
        if (simple != null) {
            return simple;
        }
        Source.Computed source = computed.get(constant);
        if (source == null) {
            source = planner.apply(constant, purpose);
            computed.put(constant, source);
        }
        return new Typed(source, source.type());
    }

    /** The forms that need no database, or null. */
    @Nullable
    Typed simple(Expr constant, SqlType context) {
        SqlType open = context.unmodified();
        return switch (constant) {
            case Expr.Param it ->
                new Typed(
                        new Source.Argument(it.index()),
                        parameters.infer(it.index(), open, it.at().offset()));
            case Expr.Literal it ->
                switch (it.kind()) {
                    case NULL -> new Typed(new Source.Null(), open);
                    case STRING -> text(it, context.modifiesLiterals() ? context : open);
                    case BOOLEAN -> text(it, SqlType.BOOLEAN);
                    case NUMBER -> number(it);
                    case BITS -> null;
                };
            case Expr.Cast it -> cast(it);
            case Expr.Call it -> fold(it);
            case Expr.Form it when it.syntax().isNullTest() -> nullTest(it);
            default -> null;
        };
    }

    private static Typed text(Expr.Literal literal, SqlType type) {
        return new Typed(new Source.Text(literal.text(), type), type);
    }

    /** Null for the spellings that version 16 added, such as 0xFF. */
    private static @Nullable Typed number(Expr.Literal literal) {
        int bits = literal.integerBits();
        if (bits < Long.SIZE) {
            return text(literal, bits < Integer.SIZE ? SqlType.INTEGER : SqlType.BIGINT);
        }
        return literal.text().matches("[-+.\\deE]+") ? text(literal, SqlType.NUMERIC) : null;
    }

    private @Nullable Typed cast(Expr.Cast cast) {
        SqlType type = effects.type(cast.type());
        // An interval's modifier changes how its literal is read.
        boolean readsDifferently = Family.of(type) == Family.OPAQUE && type.modifier() != -1;
        Typed value =
                readsDifferently || cast.type().names().getLast().startsWith("reg") ? null : simple(cast.value(), type);
        return value == null ? null : new Typed(value.as(type, Values.Coercion.EXPLICIT), type);
    }

    private @Nullable Typed fold(Expr.Call call) {
        if (!Trigrams.isFold(call)) {
            return null;
        }
        Typed value = simple(call.arguments().getFirst(), SqlType.TEXT);
        if (value == null || Family.of(value.type()) != Family.TEXT) {
            return null;
        }
        return new Typed(
                new Source.Fold(
                        value.as(SqlType.TEXT, Values.Coercion.IMPLICIT),
                        call.function().equals("upper")),
                SqlType.TEXT);
    }

    private @Nullable Typed nullTest(Expr.Form test) {
        Expr operand = test.operands().getFirst();
        // Only the database can read a value of such a type, and a cast to one keeps NULL.
        if (operand instanceof Expr.Cast cast && effects.needsDatabase(cast)) {
            operand = cast.value();
        }
        // The test gives a parameter no type.
        Source value = operand instanceof Expr.Param param
                ? new Source.Argument(param.index())
                : Lists.ifPresent(simple(operand, SqlType.TEXT), Typed::source);
        return value == null
                ? null
                : new Typed(new Source.NullTest(value, test.syntax() == Syntax.IS_NOT_NULL), SqlType.BOOLEAN);
    }
}
