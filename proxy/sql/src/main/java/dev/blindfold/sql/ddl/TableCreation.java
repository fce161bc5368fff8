package dev.blindfold.sql.ddl;

import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.ParsedStatement;
import java.util.List;
import java.util.stream.Collectors;

/**
 * CREATE TABLE, or CREATE FOREIGN TABLE.
 *
 * @param table in the schema {@code pg_temp} if it is temporary
 * @param head the text before the list of elements, and {@code tail} that after it
 */
public record TableCreation(
        Name table, List<Element> elements, List<Name> parents, boolean partition, String head, String tail) {
    /** An item of the list in parentheses. */
    public sealed interface Element permits ColumnDefinition, Constraint, Like {
        String sql();
    }

    /** LIKE, with PostgreSQL's bits for the INCLUDING options. */
    public record Like(Name model, int including, String sql) implements Element {
        public boolean copiesComments() {
            return (including & 1) != 0;
        }

        public boolean copiesChecks() {
            return (including & (1 << 2)) != 0;
        }

        public boolean copiesDefaults() {
            return (including & (1 << 3)) != 0;
        }

        public boolean copiesGenerated() {
            return (including & (1 << 4)) != 0;
        }
    }

    public static TableCreation of(ParsedStatement statement) {
        return new TableBuilder(statement).creation();
    }

    public List<Like> likes() {
        return elements.stream()
                .filter(Like.class::isInstance)
                .map(Like.class::cast)
                .toList();
    }

    /** The statement with other elements. A partition's list may be left out, but not left empty. */
    public String sql(List<Element> others) {
        return others.isEmpty() && partition
                ? head + " " + tail
                : others.stream().map(Element::sql).collect(Collectors.joining(", ", head + " (", ") " + tail));
    }
}
