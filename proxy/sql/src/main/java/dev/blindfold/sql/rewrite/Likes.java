package dev.blindfold.sql.rewrite;

import dev.blindfold.sql.catalog.Capability;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** LIKE on a column with trigram tokens: the tokens narrow the candidates, and finishing rechecks each. */
public final class Likes {
    static final String MAY_MATCH = "may_match";

    private Likes() {}

    public static boolean isLike(String symbol) {
        return Set.of("~~", "~~*", "!~~", "!~~*").contains(symbol);
    }

    /** A condition that the database can test and that holds wherever the operator does; null without tokens. */
    public static @Nullable Expr narrowing(Expr.Operator operator, Analysis analysis) {
        if (!isLike(operator.symbol())
                || operator.operands().size() != 2
                || !analysis.effects().isConstant(operator.operands().getLast())) {
            return null;
        }
        Expr text = uncast(operator.operands().getFirst(), analysis);
        // Folding strips a char(n)'s padding, which its tokens have.
        boolean folded = text instanceof Expr.Call call && Calls.isFold(call);
        if (folded) {
            text = uncast(Trees.children(text).getFirst(), analysis);
        }
        if (!(text instanceof Expr.Column)
                || analysis.secrets()
                        .origin(text)
                        .filter(it -> it.label().has(Capability.LIKE)
                                && (!folded || !it.type().is(SqlType.CHAR)))
                        .isEmpty()) {
            return null;
        }
        return operator.symbol().startsWith("!")
                ? Expr.Form.of(Syntax.IS_NOT_NULL, text)
                : Expr.Call.of(
                        Effects.INTERNAL, MAY_MATCH, text, operator.operands().getLast());
    }

    /** Without the casts that leave every text as it is. One from char(n) does not: it strips the padding. */
    private static Expr uncast(Expr text, Analysis analysis) {
        if (text instanceof Expr.Cast cast
                && uncast(cast.value(), analysis) instanceof Expr.Column column
                && analysis.secrets().origin(column).isPresent()) {
            EncryptedColumn stored = analysis.secrets().origin(column).get();
            SqlType type = analysis.effects().type(cast.type());
            boolean same = Family.of(type) == Family.TEXT
                    && !type.is(SqlType.CHAR)
                    && !stored.type().is(SqlType.CHAR)
                    && BuiltinTypes.alwaysFits(stored.type(), type);
            return same ? column : text;
        }
        return text;
    }
}
