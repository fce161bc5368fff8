package dev.blindfold.server.table;

import dev.blindfold.values.SqlType;
import java.util.function.Function;

/** A plain, empty twin of an encrypted column, on which PostgreSQL judges and spells what is declared of that column. */
public final class Scratch {
    public static final String TABLE = "pg_temp.\"bf$scratch\"";

    private Scratch() {}

    /**
     * Runs a statement on the twin, and reads what it has left.
     *
     * @param column its definition
     * @param statement runs on {@link #TABLE}, under the client's settings
     * @param reader gets the table's OID, as a parameter of a query
     */
    public static <T> T after(SchemaWork work, String column, String statement, Function<String, T> reader) {
        work.execute("CREATE TABLE %s (%s)".formatted(TABLE, column));
        work.runEdited(statement);
        return work.internally(() -> {
            T result = reader.apply(SchemaWork.oid(work.oidOf(TABLE)));
            work.execute("DROP TABLE " + TABLE);
            return result;
        });
    }

    /** For a subcommand of ALTER TABLE. */
    public static <T> T altered(
            SchemaWork work, TableColumn column, SqlType type, String subcommand, Function<String, T> reader) {
        return after(
                work, column.quoted() + " " + work.spelling(type), "ALTER TABLE " + TABLE + " " + subcommand, reader);
    }
}
