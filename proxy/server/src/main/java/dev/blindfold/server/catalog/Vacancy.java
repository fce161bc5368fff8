package dev.blindfold.server.catalog;

import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.sql.catalog.Label;
import java.util.List;

/**
 * The name of an encrypted column that was dropped from a table or renamed, with the label that it had.
 *
 * @param table by OID
 */
public record Vacancy(int table, String column, Label label) {
    public static List<Vacancy> filledByThisTransaction(SqlChannel database, List<Vacancy> open) {
        return open.isEmpty()
                ? open
                : database
                        .query(
                                "SELECT * FROM blindfold.added_columns($1, $2)",
                                SqlArrays.oids(open.stream().map(Vacancy::table).toList()),
                                SqlArrays.texts(
                                        open.stream().map(Vacancy::column).toList()))
                        .stream()
                        .map(row -> open.get(row.integer(0) - 1))
                        .toList();
    }
}
