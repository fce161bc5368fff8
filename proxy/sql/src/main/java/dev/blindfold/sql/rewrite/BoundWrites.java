package dev.blindfold.sql.rewrite;

import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.plan.Source;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.Values;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Finds the identity of a written row in the statement itself. A constant can then be bound to it beforehand, and the
 * write needs no staging.
 */
record BoundWrites(Analysis analysis, Write write) {
    /**
     * Null unless the statement spells out each identifying column.
     *
     * @param row for an INSERT, the item of its VALUES
     */
    @Nullable
    List<Source> identity(EncryptedColumn target, List<Expr> row) {
        Function<Relation.Column, @Nullable Source> finder = switch (write) {
            case Write.Insert it
            when !row.isEmpty() && !it.overriding().equals("USER") ->
                column -> given(column, it.columns().indexOf(column.name()), row);
            // A failed check is an error only if there is a row.
            case Write.Update it when !target.isChecked() -> column -> pinned(column, it);
            default -> _ -> null;
        };
        List<Source> identity = new ArrayList<>();
        for (Relation.Column column : analysis.bound().table(write.table()).identityOf(target)) {
            Source value = BoundReads.isRechecked(column) ? finder.apply(column) : null;
            if (value == null) {
                return null;
            }
            identity.add(value);
        }
        return identity;
    }

    private @Nullable Source given(Relation.Column column, int place, List<Expr> row) {
        return place < 0
                ? null
                : Lists.ifPresent(
                        analysis.constants().simple(row.get(place), column.type()),
                        value -> value.as(column.type(), Values.Coercion.ASSIGNMENT));
    }

    private @Nullable Source pinned(Relation.Column column, Write.Update update) {
        SqlType type = column.type().is(SqlType.VARCHAR) ? SqlType.TEXT : column.type();
        for (Expr condition : Expr.Form.parts(Syntax.AND, update.where())) {
            List<Expr> others =
                    BoundReads.comparedWith(Expr.Column.of(update.table().name(), column.name()), condition);
            Constants.Typed value = condition instanceof Expr.Operator && others.size() == 1
                    ? analysis.constants().simple(others.getFirst(), type)
                    : null;
            if (value != null
                    && Family.of(value.type()) == Family.of(type)
                    && !type.is(SqlType.CHAR)
                    && !value.type().is(SqlType.CHAR)) {
                return value.source();
            }
        }
        return null;
    }
}
