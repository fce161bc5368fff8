package dev.blindfold.sql.rewrite;

import dev.blindfold.sql.bind.Bound;
import dev.blindfold.sql.catalog.Capability;
import dev.blindfold.sql.catalog.CellFormat;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.KeyRef;
import dev.blindfold.sql.catalog.Label;
import dev.blindfold.sql.catalog.LabelParser;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.tree.Lists;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A statement's tables as they would be if an obstacle's remedy were followed, to try whether that helps. */
public final class Relabelling {
    private Relabelling() {}

    /** Empty if the remedy is no change of a label. */
    public static Optional<Bound> following(Obstacle obstacle, Bound bound) {
        return following(obstacle, obstacle.missing(), bound);
    }

    /** With another word in the place of the one that the obstacle misses. */
    public static Optional<Bound> following(Obstacle obstacle, @Nullable Capability word, Bound bound) {
        EncryptedColumn column = obstacle.column();
        EncryptedColumn other = obstacle.toShareKeyWith();
        if (word != null) {
            Label label = LabelParser.combines(column.label(), word)
                    ? LabelParser.parse(LabelParser.print(column.label()) + ", " + word.word())
                    : Label.of(word);
            KeyRef key = widened(
                    column.key(),
                    switch (word) {
                        case ORDER -> CellFormat.ORDERED;
                        case EQUALITY -> CellFormat.DETERMINISTIC;
                        default -> CellFormat.RANDOMIZED;
                    });
            return Optional.of(map(
                    bound,
                    it -> it.key().id() != key.id() ? it : with(it, it.id() == column.id() ? label : it.label(), key)));
        }
        if (other != null) {
            KeyRef key = widened(column.key(), other.key().format());
            Set<Integer> merged = Set.copyOf(List.of(key.id(), other.key().id()));
            return Optional.of(map(bound, it -> merged.contains(it.key().id()) ? with(it, it.label(), key) : it));
        }
        return Optional.empty();
    }

    private static KeyRef widened(KeyRef key, CellFormat wanted) {
        CellFormat had = key.format();
        boolean enough = had.isOrdered() || (had.isComparable() && !wanted.isOrdered());
        return new KeyRef(key.id(), enough ? had : wanted, key.family(), key.collation());
    }

    private static EncryptedColumn with(EncryptedColumn it, Label label, KeyRef key) {
        return new EncryptedColumn(
                it.id(), it.name(), it.type(), label, key, it.defaultSql(), it.checks(), it.userDomain());
    }

    private static Bound map(Bound bound, UnaryOperator<EncryptedColumn> change) {
        Map<String, Relation> tables = new HashMap<>();
        bound.tables()
                .forEach((alias, table) ->
                        tables.put(alias, table.withColumns(Lists.map(table.columns(), it -> map(it, change)))));
        return new Bound(bound.statement(), tables, bound.expanded(), bound.checks());
    }

    private static Relation.Column map(Relation.Column column, UnaryOperator<EncryptedColumn> change) {
        if (column.encrypted() == null) {
            return column;
        }
        EncryptedColumn changed = change.apply(column.encrypted());
        Map<Facet, String> companions = changed.facets().stream()
                .filter(facet -> facet != Facet.CELL)
                .collect(Collectors.toMap(facet -> facet, changed::companion));
        return new Relation.Column(
                column.name(), column.number(), column.type(), column.collation(), changed, companions);
    }
}
