package dev.blindfold.sql.ddl;

import dev.blindfold.sql.catalog.Name;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A column in CREATE TABLE or ADD COLUMN.
 *
 * @param type as written; empty in a partition's list
 * @param options STORAGE, COMPRESSION and a foreign column's OPTIONS
 */
public record ColumnDefinition(
        String name, String type, String options, boolean setsStorage, List<Constraint> constraints)
        implements TableCreation.Element {
    public ColumnDefinition with(String otherType, List<Constraint> others) {
        return new ColumnDefinition(name, otherType, options, setsStorage, others);
    }

    @Override
    public String sql() {
        return Stream.concat(
                        Stream.of(Name.quote(name), type, options),
                        constraints.stream().map(Constraint::sql))
                .collect(Collectors.joining(" "));
    }
}
