package dev.blindfold.sql.scheme;

import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.secrecy.Secrets;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Syntax;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A test that holds only where a column's value is above a constant, below one, or among some.
 *
 * @param value the column as the test has it, perhaps in a cast that changes nothing
 * @param whole false if the value is only the first field of a row that is compared
 */
public record ValueTest(Expr value, Expr.Column column, Kind kind, List<Expr> constants, boolean whole) {
    public enum Kind {
        ABOVE,
        BELOW,
        AMONG,
        IN_ARRAY
    }

    /** What a condition says of a column that has this companion: nothing, one test, or the halves of a BETWEEN. */
    public static List<ValueTest> of(Expr condition, Facet facet, Secrets secrets, Effects effects) {
        Reader reader = new Reader(facet, secrets, effects);
        return switch (condition) {
            case Expr.Operator it
            when it.operands().size() == 2 ->
                reader.comparison(
                        it.operands().getFirst(), it.symbol(), it.operands().getLast());
            case Expr.Form(var syntax, var operands)
            when syntax == Syntax.IN -> reader.test(operands.getFirst(), Kind.AMONG, Lists.rest(operands), true);
            case Expr.Form(var syntax, var operands)
            when syntax == Syntax.BETWEEN && operands.stream().skip(1).allMatch(effects::isConstant) ->
                Lists.concat(
                        reader.comparison(operands.getFirst(), ">=", operands.get(1)),
                        reader.comparison(operands.getFirst(), "<=", operands.getLast()));
            case Expr.Quantified it
            when !it.all() && Expr.Operator.symbolOf(it.operator()).equals("=") ->
                reader.test(it.left(), Kind.IN_ARRAY, List.of(it.array()), true);
            default -> List.of();
        };
    }

    /** The column with this companion that an expression is, if it is one. */
    public static Expr.@Nullable Column columnWith(Facet facet, Expr value, Secrets secrets, Effects effects) {
        return Trigrams.uncast(value, secrets, effects) instanceof Expr.Column column
                        && secrets.origin(column)
                                .filter(it -> it.facets().contains(facet))
                                .isPresent()
                ? column
                : null;
    }

    public boolean isBound() {
        return kind == Kind.ABOVE || kind == Kind.BELOW;
    }

    private record Reader(Facet facet, Secrets secrets, Effects effects) {
        List<ValueTest> comparison(Expr left, String symbol, Expr right) {
            if (!Set.of("=", "<", "<=", ">", ">=").contains(symbol)) {
                return List.of();
            }
            boolean swapped = effects.isConstant(left);
            List<Expr> fields = Expr.Form.parts(Syntax.ROW, swapped ? right : left);
            List<Expr> constants = Expr.Form.parts(Syntax.ROW, swapped ? left : right);
            // With transform_null_equals, a comparison with NULL is a test for it.
            if (fields.isEmpty()
                    || fields.size() != constants.size()
                    || constants.getFirst().equals(Expr.Literal.NULL)) {
                return List.of();
            }
            Kind kind = symbol.equals("=") ? Kind.AMONG : symbol.startsWith(">") != swapped ? Kind.ABOVE : Kind.BELOW;
            return test(fields.getFirst(), kind, constants.subList(0, 1), fields.size() == 1);
        }

        List<ValueTest> test(Expr value, Kind kind, List<Expr> constants, boolean whole) {
            Expr.Column column = columnWith(facet, value, secrets, effects);
            return column != null && constants.stream().allMatch(effects::isConstant)
                    ? List.of(new ValueTest(value, column, kind, constants, whole))
                    : List.of();
        }
    }
}
