package dev.blindfold.server.table;

import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.server.policy.DottedName;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A column of a table, as it was when it was looked up. */
public record TableColumn(Relation table, Relation.Column column) {
    /** Starts a query in which {@code attribute} is column {@code $2} in table {@code $1} and all below it. */
    public static final String ATTRIBUTES = SchemaWork.TREE + """
            , attribute AS (SELECT a.* FROM tree JOIN pg_attribute a ON a.attrelid = tree.oid AND a.attname = $2)
            """;

    /** Tells columns apart across look-ups. */
    public record Id(int table, String name) {}

    public static TableColumn of(Relation table, String name) {
        return new TableColumn(
                table,
                table.column(name)
                        .orElseThrow(() -> new SqlException(
                                SqlState.UNDEFINED_COLUMN,
                                "column \"%s\" of relation \"%s\" does not exist"
                                        .formatted(name, table.name().name()))));
    }

    public static TableColumn of(SchemaWork work, Id id) {
        return of(work.relation(id.table()), id.name());
    }

    public static List<TableColumn> encryptedIn(Relation table) {
        return table.columns().stream()
                .filter(column -> column.encrypted() != null)
                .map(column -> new TableColumn(table, column))
                .toList();
    }

    public Id id() {
        return new Id(table.oid(), name());
    }

    public String name() {
        return column.name();
    }

    public String quoted() {
        return Name.quote(name());
    }

    public @Nullable EncryptedColumn encrypted() {
        return column.encrypted();
    }

    /** The entry of a column that is known to be encrypted. */
    public EncryptedColumn entry() {
        return requireNonNull(column.encrypted());
    }

    public String alterTable() {
        return "ALTER TABLE " + table.name().sql() + " ";
    }

    /** Runs a query that follows {@link #ATTRIBUTES}. */
    public List<Row> query(SchemaWork work, String sql) {
        return work.query(ATTRIBUTES + sql, SchemaWork.oid(table.oid()), name());
    }

    /** The column in the table that the others inherit it from. */
    public TableColumn root(SchemaWork work) {
        List<Row> parents = work.query("""
                SELECT inhparent FROM pg_inherits JOIN pg_attribute ON attrelid = inhparent
                WHERE inhrelid = $1 AND attname = $2""", SchemaWork.oid(table.oid()), name());
        return parents.isEmpty()
                ? this
                : of(work, new Id(parents.getFirst().integer(0), name())).root(work);
    }

    public boolean isInherited(SchemaWork work) {
        return !root(work).id().equals(id());
    }

    /** A table shares an encrypted column's entry with all below it, so the entry changes only at the top. */
    public void requireRoot(SchemaWork work) {
        TableColumn root = root(work);
        if (!root.id().equals(id())) {
            throw SqlException.refusal(
                    "column " + this + " is inherited, and its encryption, default and checks are those of " + root,
                    "Change " + root + " instead.");
        }
    }

    /** With its schema, as SQL and the policy file spell it. */
    public String fullName() {
        return DottedName.print(table.name()) + "." + DottedName.print(name());
    }

    @Override
    public String toString() {
        return table.name().name() + "." + name();
    }
}
