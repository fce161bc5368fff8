package dev.blindfold.sql.rel.rule;

import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.rel.Blocks;
import dev.blindfold.sql.rel.Facts;
import dev.blindfold.sql.secrecy.Secrets;
import dev.blindfold.sql.tree.Expr;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** From {@code a.k = b.k AND a.k > 5} follows {@code b.k > 5}. */
final class CarriedEqualities {
    private CarriedEqualities() {}

    static List<Expr> add(List<Expr> conditions, Facts facts) {
        Set<Expr> all = new LinkedHashSet<>(conditions);
        for (Expr equality : conditions) {
            List<Expr.Column> sides = sides(equality);
            if (!sides.isEmpty() && areAlike(sides.getFirst(), sides.getLast(), facts)) {
                for (List<Expr.Column> way : List.of(sides, sides.reversed())) {
                    List.copyOf(all).stream()
                            .filter(it -> testsOnly(it, way.getFirst()) && facts.onlyCompares(it))
                            .map(Blocks.substituting(Map.of(way.getFirst(), way.getLast()))::expr)
                            .forEach(all::add);
                }
            }
        }
        return List.copyOf(all);
    }

    /** The two columns that a condition equates; empty for any other condition. */
    static List<Expr.Column> sides(Expr condition) {
        return condition instanceof Expr.Operator it
                        && it.symbol().equals("=")
                        && it.operands().size() == 2
                        && it.operands().getFirst() instanceof Expr.Column left
                        && it.operands().getLast() instanceof Expr.Column right
                ? List.of(left, right)
                : List.of();
    }

    private static boolean testsOnly(Expr condition, Expr column) {
        return Set.copyOf(Blocks.outermost(List.of(condition), Expr.Column.class::isInstance))
                .equals(Set.of(column));
    }

    /** One constant sent in the clear and encrypted, or under two keys, would show the database that they are the same. */
    private static boolean areAlike(Expr one, Expr other, Facts facts) {
        Optional<Relation.Column> first = facts.stored(one);
        Optional<Relation.Column> second = facts.stored(other);
        Secrets secrets = facts.analysis().secrets();
        return first.isPresent()
                && second.isPresent()
                && first.get().type().is(second.get().type())
                && Objects.equals(first.get().collation(), second.get().collation())
                && secrets.origin(one)
                        .map(EncryptedColumn::key)
                        .equals(secrets.origin(other).map(EncryptedColumn::key));
    }
}
