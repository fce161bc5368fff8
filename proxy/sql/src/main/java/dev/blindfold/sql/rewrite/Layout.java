package dev.blindfold.sql.rewrite;

import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Target;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Operands laid out as a select list. Each operand's first expression keeps its position, so ordinals still hold, and
 * the other facets follow at the end.
 *
 * @param shape the operands again, with ordinals into the list for expressions
 */
public record Layout(List<Expr> exprs, List<Operand> shape) {
    public static Layout of(List<Operand> operands) {
        // An operand with no expression at all still takes up its position.
        List<Expr> exprs = new ArrayList<>(Collections.nCopies(operands.size(), Expr.Literal.NULL));
        Set<Integer> placed = new HashSet<>();
        List<Operand> shape = Lists.generate(
                operands.size(),
                i -> operands.get(i).map(expr -> {
                    if (placed.add(i)) {
                        exprs.set(i, expr);
                        return new Expr.Ordinal(i);
                    }
                    // A sum and an average of one column then share their list of nonces.
                    int known = operands.get(i) instanceof Operand.Computed ? exprs.lastIndexOf(expr) : -1;
                    if (known >= operands.size()) {
                        return new Expr.Ordinal(known);
                    }
                    exprs.add(expr);
                    return new Expr.Ordinal(exprs.size() - 1);
                }));
        return new Layout(exprs, shape);
    }

    /** The outputs' names, then names of the proxy's own for the other facets. */
    public List<String> names(List<String> outputs) {
        return Lists.generate(exprs.size(), i -> i < outputs.size() ? outputs.get(i) : Facet.HIDDEN_PREFIX + i);
    }

    public List<Target> targets(List<String> outputs) {
        List<String> names = names(outputs);
        return Lists.generate(exprs.size(), i -> new Target(exprs.get(i), names.get(i)));
    }

    /** The operands as a query sees them that has this list under an alias. */
    public List<Operand> under(String alias, List<String> outputs) {
        List<String> names = names(outputs);
        return Lists.map(
                shape,
                operand -> operand.map(ordinal -> Expr.Column.of(alias, names.get(((Expr.Ordinal) ordinal).index()))));
    }
}
