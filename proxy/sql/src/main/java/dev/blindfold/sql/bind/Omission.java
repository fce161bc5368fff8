package dev.blindfold.sql.bind;

import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.parse.ExpressionBuilder;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Syntax;
import java.util.Set;

/** What it takes to leave an encrypted column out of an INSERT or a COPY. */
public final class Omission {
    /** The operators and functions that checks mostly use, and that give NULL for any NULL operand. */
    private static final Set<String> STRICT = Set.of(
            ("= <> < <= > >= + - * / % ~ ~* !~ !~* ~~ ~~* !~~ !~~* @> <@ && ? -> ->> abs btrim cardinality char_length"
                            + " character_length jsonb_typeof left length lower octet_length right round scale upper")
                    .split(" "));

    private Omission() {}

    /** Whether the column cannot be left to the database, which would store NULL unchecked. */
    public static boolean needsValue(EncryptedColumn column) {
        return column.defaultSql() != null
                || column.isBound()
                || column.userDomain() != null
                || !column.checks().stream().allMatch(check -> admitsNull(ExpressionBuilder.parse(check.sql())));
    }

    /** Whether the check is sure not to be false when its column is NULL. */
    private static boolean admitsNull(Expr check) {
        return switch (check) {
            case Expr.Form it
            when it.syntax() == Syntax.AND -> it.operands().stream().allMatch(Omission::admitsNull);
            case Expr.Form it
            when it.syntax() == Syntax.OR -> it.operands().stream().anyMatch(Omission::admitsNull);
            case Expr.Form it
            when it.syntax() == Syntax.IS_NULL -> isNull(it.operands().getFirst());
            default -> isNull(check);
        };
    }

    private static boolean isNull(Expr expr) {
        return switch (expr) {
            case Expr.Column _ -> true;
            case Expr.Cast it -> isNull(it.value());
            case Expr.Collate it -> isNull(it.value());
            case Expr.Operator it ->
                STRICT.contains(it.symbol()) && it.operands().stream().anyMatch(Omission::isNull);
            case Expr.Call it ->
                STRICT.contains(it.function()) && it.arguments().stream().anyMatch(Omission::isNull);
            case Expr.Quantified it ->
                STRICT.contains(Expr.Operator.symbolOf(it.operator())) && isNull(it.left()) && hasElements(it.array());
            case Expr.Form it
            when Set.of(Syntax.AND, Syntax.OR, Syntax.NOT).contains(it.syntax()) ->
                it.operands().stream().allMatch(Omission::isNull);
            default -> false;
        };
    }

    private static boolean hasElements(Expr array) {
        return array instanceof Expr.Cast cast
                ? hasElements(cast.value())
                : array instanceof Expr.Form form
                        && form.syntax() == Syntax.ARRAY
                        && !form.operands().isEmpty();
    }
}
