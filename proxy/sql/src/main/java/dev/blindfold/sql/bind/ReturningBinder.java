package dev.blindfold.sql.bind;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.parse.Grammar;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Binds RETURNING, which from version 18 also sees the target's row as it was and as it has become. */
final class ReturningBinder {
    private final Binder binder;
    private final Scope outer;

    ReturningBinder(Binder binder, Scope outer) {
        this.binder = binder;
        this.outer = outer;
    }

    List<Target> bind(Write write, Scope.Item target, List<Scope.Item> others) {
        // The order is that of RETURNING *.
        List<Scope.Item> items = write instanceof Write.Merge
                ? Lists.concat(others, List.of(target))
                : Lists.concat(List.of(target), others);
        List<String> unnamed = new ArrayList<>(
                Grammar.current().major() >= 18 && !write.returning().isEmpty()
                        ? List.of(Write.OLD, Write.NEW)
                        : List.of());
        List<Target> outputs = new ArrayList<>();
        for (Target written : write.returning()) {
            String word = written.value() instanceof Expr.Keyword it ? it.word().toLowerCase(Locale.ROOT) : "";
            if (!word.equals(Write.OLD) && !word.equals(Write.NEW)) {
                outputs.add(written);
            } else if (!unnamed.remove(word)) {
                throw new SqlException(
                        SqlState.SYNTAX_ERROR, word.toUpperCase(Locale.ROOT) + " cannot be specified multiple times");
            } else if (!add(items, requireNonNull(written.name()), version(target, word))) {
                throw new SqlException(
                        SqlState.DUPLICATE_ALIAS, "table name \"" + written.name() + "\" specified more than once");
            }
        }
        unnamed.forEach(word -> add(items, word, version(target, word)));
        return binder.in(outer.nested(items)).expand(outputs);
    }

    /** False if the name is taken. Only a qualified name reaches the columns. */
    private static boolean add(List<Scope.Item> items, String name, Scope.Item row) {
        return items.stream().noneMatch(item -> name.equals(item.name()))
                && items.add(new Scope.Item(name, row.alias(), row.relation(), row.columns(), false));
    }

    private static Scope.Item version(Scope.Item target, String word) {
        String alias = requireNonNull(target.alias());
        List<Scope.Visible> columns = WriteTarget.over(target, List.of(alias, word));
        return new Scope.Item(word, alias, target.relation(), columns, false);
    }
}
