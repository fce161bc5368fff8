package dev.blindfold.server.table;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.ddl.Constraint;
import dev.blindfold.values.error.SqlException;

/** Exclusion constraints and keys WITHOUT OVERLAPS. The database can enforce those that only match cells. */
public final class Exclusions {
    private static final String ON_COLUMN = """
            SELECT conname, pg_get_constraintdef(k.oid) FROM attribute JOIN pg_constraint k ON conrelid = attrelid
            WHERE conexclop IS NOT NULL""";

    private Exclusions() {}

    /** Judges those that a table has, for a column as it is or is to be. */
    static void requireToWork(SchemaWork work, TableColumn column, EncryptedColumn entry) {
        for (Row row : column.query(work, ON_COLUMN)) {
            if (Constraint.printed(row.text(0), row.text(1)) instanceof Constraint.Exclusion exclusion) {
                requireToWork(exclusion, column, entry);
            }
        }
    }

    public static void requireToWork(Constraint.Exclusion exclusion, TableColumn column, EncryptedColumn entry) {
        String what = exclusion.name().isEmpty() ? "the constraint" : "constraint " + exclusion.name();
        if (exclusion.computed().contains(column.name())) {
            throw SqlException.refusal(
                    what + " cannot compute with encrypted column " + column + ", or test it for overlap",
                    "The database can only compare its cells with = and <>. Leave the column plain, or test this in the application.");
        }
        if (exclusion.matched().contains(column.name()) && !entry.key().format().isComparable()) {
            throw Indexes.notComparable(what, entry);
        }
    }
}
