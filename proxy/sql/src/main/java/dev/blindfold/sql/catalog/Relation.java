package dev.blindfold.sql.catalog;

import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A table, view or the like, as the client sees it.
 *
 * @param name qualified; the schema of a temporary relation is {@code pg_temp}
 * @param kind pg_class's {@code relkind}
 * @param columns the visible columns, in order
 * @param hazard why the relation must not be used, such as a view that reads ciphertext and was not made through
 *     the proxy
 * @param view for a view over encrypted columns
 * @param insertion for a view, what an INSERT into it reaches
 * @param triggers the enabled ones that run on the trusted side, in the order of their names
 */
public record Relation(
        int oid,
        Name name,
        char kind,
        List<Column> columns,
        @Nullable String hazard,
        @Nullable StoredView view,
        Insertion insertion,
        List<Trigger> triggers) {
    public Relation(int oid, Name name, char kind, List<Column> columns, @Nullable String hazard) {
        this(oid, name, kind, columns, hazard, null, Insertion.NONE, List.of());
    }

    /** Whether the proxy has to fire a trigger for this kind of write. The database then fires none for it. */
    public boolean fires(Trigger.Event event) {
        return triggers.stream().anyMatch(trigger -> trigger.events().contains(event));
    }

    /**
     * A visible column.
     *
     * @param number pg_attribute's {@code attnum}
     * @param type the declared type, or the base type of a domain
     * @param collation null for the database's default
     * @param companions the hidden columns that this relation has for the column, which in a view may be too few
     * @param mirror in a table with shards, the hidden column that repeats the cell for filters
     * @param domain the OID of the domain that it is declared with, or 0
     */
    public record Column(
            String name,
            int number,
            SqlType type,
            @Nullable Name collation,
            @Nullable EncryptedColumn encrypted,
            Map<Facet, String> companions,
            @Nullable String mirror,
            int domain) {
        public Column(
                String name,
                int number,
                SqlType type,
                @Nullable Name collation,
                @Nullable EncryptedColumn encrypted,
                Map<Facet, String> companions) {
            this(
                    name,
                    number,
                    type,
                    collation,
                    encrypted,
                    companions,
                    null,
                    encrypted == null ? 0 : encrypted.domainOid());
        }

        /** The mirror, which depends on the cell, and then the companions. */
        public List<String> hidden() {
            return Stream.concat(Stream.ofNullable(mirror), companions.values().stream())
                    .toList();
        }
    }

    /** Not a view or a foreign table, so its rows have addresses. */
    public boolean isTable() {
        return kind == 'r' || kind == 'p';
    }

    /** The query of a view that the database cannot run, which stands in for it in each statement. */
    public @Nullable String expansion() {
        return view != null && view.expanded() ? view.query() : null;
    }

    public Relation withColumns(List<Column> changed) {
        return new Relation(oid, name, kind, changed, hazard, view, insertion, triggers);
    }

    public boolean isEncrypted() {
        return expansion() != null || columns.stream().anyMatch(column -> column.encrypted() != null);
    }

    /** The columns that identify the rows of one of its bound columns. */
    public List<Column> identityOf(EncryptedColumn bound) {
        return bound.label().row().stream()
                .map(part -> column(part).orElseThrow(() -> SqlException.corrupted(bound.name())))
                .toList();
    }

    /** A bound column whose rows this one identifies. */
    public Optional<EncryptedColumn> identifiedBy(String columnName) {
        return columns.stream()
                .flatMap(column -> Stream.ofNullable(column.encrypted()))
                .filter(entry -> entry.label().row().contains(columnName))
                .findFirst();
    }

    public Optional<Column> column(String columnName) {
        return columns.stream()
                .filter(column -> column.name().equals(columnName))
                .findFirst();
    }
}
