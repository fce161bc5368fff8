package dev.blindfold.sql.scheme;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Capability;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.secrecy.Secrets;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** LIKE on a column with trigram tokens: the tokens narrow the candidates, and finishing rechecks each. */
public final class Trigrams implements Scheme {
    private static final String MAY_MATCH = "may_match";

    public static boolean isLike(String symbol) {
        return Set.of("~~", "~~*", "!~~", "!~~*").contains(symbol);
    }

    public static boolean isFold(Expr.Call call) {
        return call.isSimple()
                && call.arguments().size() == 1
                && (call.function().equals("lower") || call.function().equals("upper"));
    }

    @Override
    public @Nullable Expr answer(Expr.Call call, Subject subject) {
        Expr required = call.name().equals(List.of(Effects.INTERNAL, MAY_MATCH)) ? subject.sought(Facet.GRAMS) : null;
        return required != null
                ? Expr.Operator.of(requireNonNull(subject.companion(Facet.GRAMS)), "@>", required)
                : null;
    }

    @Override
    public @Nullable Expr narrow(Expr.Operator operator, Secrets secrets, Effects effects) {
        Expr text = matched(operator, secrets, effects);
        if (text == null || !secrets.origin(text).orElseThrow().label().has(Capability.LIKE)) {
            return null;
        }
        return operator.symbol().startsWith("!")
                ? Expr.Form.of(Syntax.IS_NOT_NULL, text)
                : Expr.Call.of(
                        Effects.INTERNAL, MAY_MATCH, text, operator.operands().getLast());
    }

    /** The encrypted column whose tokens would narrow a LIKE, if it had them. */
    public static Expr.@Nullable Column matched(Expr.Operator operator, Secrets secrets, Effects effects) {
        if (!isLike(operator.symbol())
                || operator.operands().size() != 2
                || !effects.isConstant(operator.operands().getLast())) {
            return null;
        }
        Expr text = uncast(operator.operands().getFirst(), secrets, effects);
        // Folding strips a char(n)'s padding, which its tokens have.
        boolean folded = text instanceof Expr.Call call && isFold(call);
        if (folded) {
            text = uncast(Trees.children(text).getFirst(), secrets, effects);
        }
        return text instanceof Expr.Column column
                        && secrets.origin(column)
                                .filter(it -> !folded || !it.type().is(SqlType.CHAR))
                                .isPresent()
                ? column
                : null;
    }

    /** Without the casts that leave every text as it is. One from char(n) does not: it strips the padding. */
    static Expr uncast(Expr text, Secrets secrets, Effects effects) {
        if (text instanceof Expr.Cast cast
                && uncast(cast.value(), secrets, effects) instanceof Expr.Column column
                && secrets.origin(column).isPresent()) {
            EncryptedColumn stored = secrets.origin(column).get();
            SqlType type = effects.type(cast.type());
            boolean same = Family.of(type) == Family.TEXT
                    && !type.is(SqlType.CHAR)
                    && !stored.type().is(SqlType.CHAR)
                    && BuiltinTypes.alwaysFits(stored.type(), type);
            return same ? column : text;
        }
        return text;
    }
}
