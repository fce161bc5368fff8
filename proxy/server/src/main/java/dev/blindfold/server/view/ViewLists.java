package dev.blindfold.server.view;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.TreeMapper;
import java.util.List;

/**
 * Turns {@code = ANY (ARRAY[...])} of constants back into the IN that PostgreSQL prints so. A list's values are encrypted
 * one by one when the view is made, whereas an array would have to be computed whenever it is read.
 */
final class ViewLists extends TreeMapper {
    @Override
    public Expr expr(Expr expr) {
        Expr mapped = super.expr(expr);
        if (!(mapped instanceof Expr.Quantified it)
                || !Expr.Operator.symbolOf(it.operator()).equals(it.all() ? "<>" : "=")) {
            return mapped;
        }
        boolean widened = it.array() instanceof Expr.Cast cast
                && is(cast, "text")
                && it.left() instanceof Expr.Cast left
                && is(left, "text");
        if ((widened ? ((Expr.Cast) it.array()).value() : it.array()) instanceof Expr.Form array
                && array.syntax() == Syntax.ARRAY
                && !array.operands().isEmpty()
                && array.operands().stream()
                        .allMatch(element -> widened
                                ? element instanceof Expr.Cast cast && is(cast, "varchar") && isTyped(cast)
                                : isTyped(element))) {
            return new Expr.Form(
                    it.all() ? Syntax.NOT_IN : Syntax.IN, Lists.concat(List.of(it.left()), array.operands()));
        }
        return mapped;
    }

    /** A bare string would take its type from the left side of IN, and in an array it is text. */
    private static boolean isTyped(Expr constant) {
        return switch (constant) {
            case Expr.Cast it -> !it.type().array() && (it.value() instanceof Expr.Literal || isTyped(it.value()));
            case Expr.Literal it -> it.kind() != Expr.Literal.Kind.STRING && !it.equals(Expr.Literal.NULL);
            default -> false;
        };
    }

    private static boolean is(Expr.Cast cast, String type) {
        return cast.type().names().getLast().equals(type)
                && cast.type().modifiers().isEmpty();
    }
}
