package dev.blindfold.values;

import java.util.List;

/** What a database says of a statement that it has parsed but not run. */
public record Description(List<SqlType> parameters, List<Field> fields) {
    /**
     * A result column.
     *
     * @param table the OID of the table that it comes straight from, or 0
     * @param number its number in that table
     * @param length pg_type's {@code typlen}
     */
    public record Field(String name, int table, int number, SqlType type, int length) {}
}
