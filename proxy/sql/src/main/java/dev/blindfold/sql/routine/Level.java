package dev.blindfold.sql.routine;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** What decides, at one place in a query level, for which rows an expression there is evaluated. */
final class Level {
    /** The FROM items that are complete here. */
    final List<From> from = new ArrayList<>();

    /** What those rows have passed. */
    final List<Expr> conditions = new ArrayList<>();

    /** The tests of the CASE, COALESCE, AND and OR around the place. */
    final List<Expr> guards = new ArrayList<>();

    List<Expr> groupBy = List.of();

    /** What tells its rows apart, if that is known. */
    List<Expr> identity = List.of();

    /** Whether the place is evaluated for just these rows, and once for each. */
    boolean exact = true;

    /** Whether the database may evaluate the place before it has tested the conditions. */
    boolean early = true;

    Set<String> aliases() {
        return from.stream()
                .flatMap(item -> item.leaves().stream())
                .map(From.Leaf::name)
                .collect(Collectors.toSet());
    }
}
