package dev.blindfold.sql.rewrite;

import dev.blindfold.sql.plan.TableFacts;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;

/** How many groups some keys make, by the database's statistics. A wrong guess costs time, and changes no answer. */
public record Estimates(Analysis analysis) {
    /** The cells of so many rows fit one array, and take as long to decrypt as one Paillier total. */
    static final int SMALL_GROUP = 1000;

    /** Whether grouping these tables' rows by these columns of theirs would hardly make them fewer. */
    public boolean areNearlyUnique(List<Expr> keys, Set<String> aliases) {
        return aliases.stream().allMatch(alias -> {
            Optional<TableFacts> facts = analysis.statistics(alias);
            return facts.isPresent()
                    && groups(columnsOf(alias, keys)).orElse(0) > facts.get().rows() / 2;
        });
    }

    /** Whether even the largest group is known to be small. */
    public boolean makeSmallGroups(List<Expr> keys, Set<String> aliases) {
        double rows = 1;
        for (String alias : aliases) {
            TableFacts facts = analysis.statistics(alias).orElse(null);
            if (facts == null) {
                return false;
            }
            List<String> own = Lists.map(columnsOf(alias, keys), key -> ((Expr.Column) key).name());
            if (facts.primaryKey().isEmpty() || !own.containsAll(facts.primaryKey())) {
                rows *= own.stream()
                        .filter(facts.commonest()::containsKey)
                        .mapToDouble(facts.commonest()::get)
                        .min()
                        .orElse(Double.POSITIVE_INFINITY);
            }
        }
        return rows < SMALL_GROUP;
    }

    private static List<Expr> columnsOf(String alias, List<Expr> keys) {
        return keys.stream()
                .filter(key ->
                        key instanceof Expr.Column column && column.alias().equals(alias))
                .toList();
    }

    /** Empty unless each key is a table's column of which something is known. */
    OptionalDouble groups(List<Expr> keys) {
        Map<String, Set<String>> columns = new HashMap<>();
        for (Expr key : keys) {
            if (!(source(key) instanceof Expr.Column column)) {
                return OptionalDouble.empty();
            }
            columns.computeIfAbsent(column.alias(), _ -> new HashSet<>()).add(column.name());
        }
        double groups = 1;
        for (Map.Entry<String, Set<String>> entry : columns.entrySet()) {
            TableFacts facts = analysis.statistics(entry.getKey()).orElse(null);
            if (facts == null) {
                return OptionalDouble.empty();
            }
            if (!facts.primaryKey().isEmpty() && entry.getValue().containsAll(facts.primaryKey())) {
                groups *= facts.rows();
            } else if (facts.distinct().keySet().containsAll(entry.getValue())) {
                groups *= Math.min(
                        facts.rows(),
                        entry.getValue().stream()
                                .mapToDouble(facts.distinct()::get)
                                .reduce(1, (a, b) -> a * b));
            } else {
                return OptionalDouble.empty();
            }
        }
        return OptionalDouble.of(groups);
    }

    /** The rows of the table whose column this is. */
    public OptionalDouble rows(Expr column) {
        return source(column) instanceof Expr.Column it
                ? analysis.statistics(it.alias()).stream()
                        .mapToDouble(TableFacts::rows)
                        .findFirst()
                : OptionalDouble.empty();
    }

    /** What a derived table's column only renames. */
    private Expr source(Expr expr) {
        List<Expr> definitions =
                expr instanceof Expr.Column it ? analysis.lineage().of(it) : List.of();
        return definitions.size() == 1 ? source(definitions.getFirst()) : expr;
    }
}
