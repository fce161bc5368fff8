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
 * @param type the declared type, or the one under a declared domain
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
        List<Check> checks,
        @Nullable UserDomain userDomain) {
    /** The domain that a column is declared with, which checks its values, and the domain's default. */
    public record UserDomain(SqlType type, @Nullable String defaultSql) {}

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

    /** Of the user's domain, or 0. */
    public int domainOid() {
        return userDomain == null ? 0 : userDomain.type().oid();
    }

    public SqlType declaredType() {
        return userDomain == null ? type : userDomain.type();
    }

    /** What a write that gives no value stores. */
    public @Nullable String appliedDefault() {
        return defaultSql != null || userDomain == null ? defaultSql : userDomain.defaultSql();
    }

    /** Whether a value of the right type can still be unfit for it. */
    public boolean isChecked() {
        return userDomain != null || !checks.isEmpty();
    }

    public EncryptedColumn withName(String other) {
        return new EncryptedColumn(id, other, type, label, key, defaultSql, checks, userDomain);
    }

    public EncryptedColumn withLabel(Label other) {
        return new EncryptedColumn(id, name, type, other, key, defaultSql, checks, userDomain);
    }

    public EncryptedColumn withDomain(@Nullable UserDomain other) {
        return new EncryptedColumn(id, name, type, label, key, defaultSql, checks, other);
    }

    /** Whether it is of type citext, and its cells hold the folded text. */
    public boolean isCaseless() {
        return key.isCaseless(type);
    }

    /** Whether it is of type citext, whatever its cells hold. */
    public boolean ignoresCase() {
        return key.ignoresCase(type);
    }

    /** Everything that a write of this column stores. */
    public Set<Facet> facets() {
        Set<Facet> facets = EnumSet.allOf(Facet.class);
        facets.removeIf(facet -> !facet.isStoredFor(label, key, type));
        return facets;
    }

    /** Those that are made from the value alone. */
    public Set<Facet> valueFacets() {
        Set<Facet> facets = facets();
        facets.remove(Facet.BIND);
        return facets;
    }

    public boolean isBound() {
        return label.has(Capability.BOUND);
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
