package dev.blindfold.sql.catalog;

import java.util.List;

/**
 * What the proxy computes or tests for each row that is written, because the database cannot.
 *
 * @param name of the generated column or the constraint
 * @param sql an expression over the table's columns
 * @param tables the OIDs of those among the table and its children that have the check; none if all do
 */
public record RowRule(Kind kind, String name, String sql, List<Integer> tables) {
    public RowRule(Kind kind, String name, String sql) {
        this(kind, name, sql, List.of());
    }

    public enum Kind {
        /** To the database, the column is an ordinary one. */
        GENERATED,
        CHECK,
        /** A check that stored rows may fail, so every UPDATE tests it, whatever it assigns. */
        STANDING_CHECK,
        /** The MAC of a bound column. Only a view lists it, to say what no write through it can keep; it has no SQL. */
        BINDING,
        /** Only in the catalog: a check that a parent and its children do not share. The database says which have it. */
        UNSHARED_CHECK
    }
}
