package dev.blindfold.server.table;

import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;

/** Finds values newer than a fixed snapshot. A query cannot see them, but the test of a new constraint does. */
final class UnseenValues {
    private static final String SEEN = "pg_temp.\"bf$seen\"";

    private UnseenValues() {}

    /** @param cell the quoted name of the column that holds the ciphertext */
    static void refuse(SchemaWork work, TableColumn column, String cell) {
        String digest = "coalesce(sha256(" + cell + "), '')";
        work.execute("CREATE TABLE " + SEEN + " (digest bytea PRIMARY KEY)");
        work.execute("INSERT INTO %s SELECT DISTINCT %s FROM %s"
                .formatted(SEEN, digest, column.table().name().sql()));
        work.execute(
                "CREATE FUNCTION %1$s(bytea) RETURNS boolean LANGUAGE sql STABLE AS 'SELECT EXISTS (SELECT FROM %1$s WHERE digest = $1)'"
                        .formatted(SEEN));
        try {
            work.execute(column.alterTable() + "ADD CONSTRAINT \"bf$seen\" CHECK (" + SEEN + "(" + digest + "))");
        } catch (SqlException e) {
            throw e.state().equals(SqlState.CHECK_VIOLATION)
                    ? new SqlException(
                            SqlState.SERIALIZATION_FAILURE, "could not serialize access due to concurrent update")
                    : e;
        }
        work.execute(column.alterTable() + "DROP CONSTRAINT \"bf$seen\"");
        work.execute("DROP FUNCTION " + SEEN);
        work.execute("DROP TABLE " + SEEN);
    }
}
