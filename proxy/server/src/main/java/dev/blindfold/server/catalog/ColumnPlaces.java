package dev.blindfold.server.catalog;

import static java.util.Objects.requireNonNull;

import dev.blindfold.server.auth.ColumnPlace;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Where one catalog's columns are, for users' rights. Views do not count, since anyone may name one as they like. */
public final class ColumnPlaces {
    private final Map<Integer, ColumnPlace> places = new HashMap<>();

    ColumnPlaces(Contents contents) {
        contents.placements().keySet().stream()
                .filter(relation -> !contents.views().containsKey(relation))
                .collect(Collectors.groupingBy(Name::name))
                .values()
                .forEach(tables -> tables.forEach(table -> add(contents, table, tables.size() > 1)));
    }

    public ColumnPlace of(EncryptedColumn column) {
        int dot = column.name().lastIndexOf('.');
        return places.getOrDefault(
                column.id(),
                new ColumnPlace(
                        Set.of(), column.name().substring(0, dot), column.name().substring(dot + 1), false));
    }

    /** A partition has its parent's entries, which bear the parent's name. */
    private void add(Contents contents, Name table, boolean ambiguous) {
        requireNonNull(contents.placements().get(table)).forEach((column, id) -> {
            EncryptedColumn entry = contents.columns().get(id);
            if (entry != null && entry.name().equals(table.name() + "." + column)) {
                places.computeIfAbsent(id, _ -> new ColumnPlace(new HashSet<>(), table.name(), column, ambiguous))
                        .schemas()
                        .add(requireNonNull(table.schema()));
            }
        });
    }
}
