package dev.blindfold.sql.catalog;

/**
 * What the proxy computes or tests for each row that is written, because the database cannot.
 *
 * @param name of the generated column or the constraint
 * @param sql an expression over the table's columns
 */
public record RowRule(Kind kind, String name, String sql) {
    public enum Kind {
        /** To the database, the column is an ordinary one. */
        GENERATED,
        CHECK,
        /** A check that stored rows may fail, so every UPDATE tests it, whatever it assigns. */
        STANDING_CHECK,
        /** The MAC of a bound column. Only a view lists it, to say what no write through it can keep; it has no SQL. */
        BINDING
    }
}
