package dev.blindfold.server.table;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;

/**
 * NOT VALID on a check that the proxy is to keep. Every row must pass such a check all the same, because an
 * update of another column does not test it.
 */
public final class UnvalidatedChecks {
    private static final String ON_COLUMN = """
            SELECT conrelid::regclass, conname FROM attribute
            JOIN pg_constraint ON conrelid = attrelid AND contype = 'c' AND conkey = ARRAY[attnum] AND NOT convalidated
             AND to_jsonb(pg_constraint) ->> 'conenforced' IS DISTINCT FROM 'false'
            ORDER BY conname, coninhcount""";

    private UnvalidatedChecks() {}

    /** Tests the rows of a plain column that is about to be encrypted. */
    public static void validate(SchemaWork work, TableColumn column) {
        for (Row row : column.query(work, ON_COLUMN)) {
            String sql = "ALTER TABLE " + row.text(0) + " VALIDATE CONSTRAINT " + Name.quote(row.text(1));
            requireToHold(row.text(1), column, () -> work.execute(sql));
        }
    }

    /** PostgreSQL would not have run the test, so neither a violation nor an error in the expression is its answer. */
    static void requireToHold(String name, TableColumn column, Runnable test) {
        try {
            test.run();
        } catch (SqlException e) {
            if (!e.state().equals(SqlState.CHECK_VIOLATION) && !e.state().startsWith("22")) {
                throw e;
            }
            throw SqlException.refusal(
                    "check %s of encrypted column %s cannot be NOT VALID while some row violates it"
                            .formatted(name, column),
                    "Correct those rows first, or do without the check.");
        }
    }
}
