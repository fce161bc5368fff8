package dev.blindfold.sql.scheme;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.secrecy.Secrets;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.TypeName;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The label {@code order} under a language's collation. A text with a lower rank comes first; between equal ranks only the
 * trusted side can tell. A rank that another library made says nothing, so its row is always a candidate.
 */
public final class Ranks implements Scheme {
    private static final String RANK = "rank";
    private static final String RANK_OF = "rank_of";
    private static final String UNRANKED = "unranked";
    private static final Set<String> INEQUALITIES = Set.of("<", "<=", ">", ">=");

    /** A test that puts a column's texts above a constant, or below it. */
    public record Bound(Expr.Column text, boolean isLower, Expr constant) {
        /** Null if the test is no such thing. Rows are compared by their first fields before all else. */
        public static @Nullable Bound of(Expr.Operator test, Secrets secrets, Effects effects) {
            if (test.operands().size() != 2 || !INEQUALITIES.contains(test.symbol())) {
                return null;
            }
            Expr left = firstField(test.operands().getFirst());
            Expr right = firstField(test.operands().getLast());
            boolean above = test.symbol().startsWith(">");
            boolean onTheLeft = effects.isConstant(right);
            Expr.Column text = ranked(onTheLeft ? left : right, secrets, effects);
            Expr constant = onTheLeft ? right : left;
            return text != null && effects.isConstant(constant) ? new Bound(text, above == onTheLeft, constant) : null;
        }

        /** Holds only where the test does. */
        public Expr surely() {
            return Expr.Form.of(Syntax.AND, compare(isLower ? ">" : "<"), Expr.Form.of(Syntax.NOT, unranked(text)));
        }

        private Expr compare(String symbol) {
            return Expr.Operator.of(rank(text), symbol, Expr.Call.of(Effects.INTERNAL, RANK_OF, text, constant));
        }

        private static Expr firstField(Expr value) {
            return value instanceof Expr.Form(var syntax, var fields) && syntax == Syntax.ROW && !fields.isEmpty()
                    ? fields.getFirst()
                    : value;
        }
    }

    /** The column with ranks that an expression is, if it is one. */
    public static Expr.@Nullable Column ranked(Expr value, Secrets secrets, Effects effects) {
        return ValueTest.columnWith(Facet.RANK, value, secrets, effects);
    }

    public static Expr rank(Expr.Column text) {
        return Expr.Call.of(Effects.INTERNAL, RANK, text);
    }

    public static Expr unranked(Expr.Column text) {
        return Expr.Call.of(Effects.INTERNAL, UNRANKED, text);
    }

    public static boolean isUnranked(Expr test) {
        return test instanceof Expr.Call call && call.name().equals(List.of(Effects.INTERNAL, UNRANKED));
    }

    @Override
    public @Nullable Expr narrow(Expr.Operator test, Secrets secrets, Effects effects) {
        return Lists.ifPresent(
                Bound.of(test, secrets, effects),
                bound -> Expr.Form.of(Syntax.OR, bound.compare(bound.isLower() ? ">=" : "<="), unranked(bound.text())));
    }

    @Override
    public @Nullable Expr answer(Expr.Call call, Subject subject) {
        Expr rank = subject.companion(Facet.RANK);
        if (rank == null || !call.name().getFirst().equals(Effects.INTERNAL)) {
            return null;
        }
        return switch (call.name().getLast()) {
            case RANK -> rank;
            case RANK_OF -> subject.sought(Facet.RANK);
            case UNRANKED -> {
                Expr mark = requireNonNull(subject.parameter(Facet.RANK));
                Expr past = Expr.Operator.of(mark, "||", bytes("01"));
                yield Expr.Form.of(Syntax.OR, Expr.Operator.of(rank, "<", mark), Expr.Operator.of(rank, ">", past));
            }
            default -> null;
        };
    }

    public static Expr bytes(String hex) {
        return new Expr.Cast(Expr.Literal.string("\\x" + hex), TypeName.builtin("bytea"));
    }
}
