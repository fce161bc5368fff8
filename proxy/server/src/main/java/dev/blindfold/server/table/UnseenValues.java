package dev.blindfold.server.table;

import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;

/** Finds values newer than a fixed snapshot. A query cannot see them, but the test of a new constraint does. */
final class UnseenValues {
    private static final String SEEN = "pg_temp.\"bf$seen\"";

    private UnseenValues() {}

    /** @param bytes an expression of type bytea, for what is tested of each row */
    static void refuse(SchemaWork work, Relation table, String bytes) {
        if (work.hasFixedSnapshot()) {
            ColumnReader.withEveryRowVisible(work, table, () -> test(work, table, bytes));
        }
    }

    private static void test(SchemaWork work, Relation table, String cell) {
        String alter = "ALTER TABLE " + table.name().sql() + " ";
        String digest = "coalesce(sha256(" + cell + "), '')";
        work.execute("CREATE TABLE " + SEEN + " (digest bytea PRIMARY KEY)");
        work.execute("INSERT INTO %s SELECT DISTINCT %s FROM %s"
                .formatted(SEEN, digest, table.name().sql()));
        work.execute(
                "CREATE FUNCTION %1$s(bytea) RETURNS boolean LANGUAGE sql STABLE AS 'SELECT EXISTS (SELECT FROM %1$s WHERE digest = $1)'"
                        .formatted(SEEN));
        try {
            work.execute(alter + "ADD CONSTRAINT \"bf$seen\" CHECK (" + SEEN + "(" + digest + "))");
        } catch (SqlException e) {
            throw e.state().equals(SqlState.CHECK_VIOLATION)
                    ? new SqlException(
                            SqlState.SERIALIZATION_FAILURE, "could not serialize access due to concurrent update")
                    : e;
        }
        work.execute(alter + "DROP CONSTRAINT \"bf$seen\"");
        work.execute("DROP FUNCTION " + SEEN);
        work.execute("DROP TABLE " + SEEN);
    }
}
