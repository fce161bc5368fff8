package dev.blindfold.sql.catalog;

import dev.blindfold.values.SqlType;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An entry of the authenticated catalog. Partitions and views of a column share its entry.
 *
 * @param name {@code table.column}, for messages
 * @param type the declared type
 * @param defaultSql the column's default, which the proxy evaluates
 * @param checks the column's CHECK constraints, which the proxy enforces
 */
public record EncryptedColumn(
        int id,
        String name,
        SqlType type,
        Label label,
        KeyRef key,
        @Nullable String defaultSql,
        List<Check> checks) {
    /** A constraint whose expression calls the column {@code value}. */
    public record Check(
            String name,
            String expression,
            State state,
            @Nullable String comment) {
        /** Stored by name. */
        public enum State {
            VALID,
            NOT_VALID,
            NOT_ENFORCED
        }

        public Check(String name, String expression) {
            this(name, expression, State.VALID, null);
        }

        /** What a value must pass. */
        public String sql() {
            return state == State.NOT_ENFORCED ? "true" : expression;
        }

        public Check withComment(@Nullable String text) {
            return new Check(name, expression, state, text);
        }

        /** As it is once the existing rows are known to pass. */
        public Check validated() {
            return state == State.NOT_VALID ? new Check(name, expression, State.VALID, comment) : this;
        }
    }

    /** Starts the name of each column's own domain, in the schema {@code blindfold}. */
    public static final String DOMAIN_PREFIX = "cell_";

    /** The name of its table, for messages. */
    public String table() {
        return name.substring(0, Math.max(0, name.lastIndexOf('.')));
    }

    public String domain() {
        return DOMAIN_PREFIX + id;
    }

    /** Everything that a write of this column stores. */
    public Set<Facet> facets() {
        Set<Facet> facets = EnumSet.allOf(Facet.class);
        facets.removeIf(facet -> !facet.isStoredFor(label, key, type));
        return facets;
    }

    /** The name of the column that repeats the cell as a plain bytea, in a table that has shards. */
    public String mirror() {
        return Facet.HIDDEN_PREFIX + id + "$mirror";
    }

    /** The name of a companion column in a table. */
    public String companion(Facet facet) {
        return facet.columnName(Integer.toString(id));
    }
}
