package dev.blindfold.server.relabel;

import static java.util.Objects.requireNonNull;

import dev.blindfold.server.table.TableColumn;
import dev.blindfold.sql.catalog.Label;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** A column, and the label that it is to get. */
record Wanted(TableColumn column, Label label) {
    /** Those that name a key, by its name. */
    static Map<String, List<Wanted>> byKey(Collection<Wanted> all) {
        return all.stream()
                .filter(it -> it.label().key() != null)
                .collect(Collectors.groupingBy(
                        it -> requireNonNull(it.label().key()), HashMap::new, Collectors.toList()));
    }
}
