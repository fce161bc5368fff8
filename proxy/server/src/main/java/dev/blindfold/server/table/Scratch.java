package dev.blindfold.server.table;

import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.Clause;
import dev.blindfold.sql.ddl.Constraint;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;

/** A plain, empty twin of an encrypted column, on which PostgreSQL judges and spells what is declared of that column. */
public final class Scratch {
    static final Name NAME = new Name("pg_temp", "bf$scratch");
    public static final String TABLE = NAME.sql();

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
            String scratch = SchemaWork.oid(work.oidOf(TABLE));
            UnnamedOperators.refuseOn(work, scratch);
            T result = reader.apply(scratch);
            work.execute("DROP TABLE " + TABLE);
            return result;
        });
    }

    /** For a statement on a twin of a whole table. */
    static <T> T after(SchemaWork work, List<Relation.Column> columns, String statement, Function<String, T> reader) {
        String definitions = work.internally(() -> columns.stream()
                .map(column -> Name.quote(column.name()) + " " + work.spelling(column.type()))
                .collect(Collectors.joining(", ")));
        return after(work, definitions, statement, reader);
    }

    /** For a subcommand of ALTER TABLE. */
    public static <T> T altered(
            SchemaWork work, TableColumn column, SqlType type, String subcommand, Function<String, T> reader) {
        return after(
                work,
                column.quoted() + " " + work.internally(() -> work.spelling(type)),
                "ALTER TABLE " + TABLE + " " + subcommand,
                reader);
    }

    /** Has PostgreSQL judge a foreign key between two types, which their cells do not show. */
    public static void referencing(SchemaWork work, SqlType near, SqlType far) {
        if (!near.is(far)) {
            String columns =
                    work.internally(() -> "near %s, far %s UNIQUE".formatted(work.spelling(near), work.spelling(far)));
            try {
                after(
                        work,
                        columns,
                        "ALTER TABLE %1$s ADD FOREIGN KEY (near) REFERENCES %1$s (far)".formatted(TABLE),
                        _ -> true);
            } catch (SqlException e) {
                throw e.state().equals(SqlState.DATATYPE_MISMATCH)
                        ? new SqlException(e.state(), "foreign key constraint cannot be implemented")
                                .with(SqlException.DETAIL, "Its columns are of incompatible types.")
                        : e;
            }
        }
    }

    /** How PostgreSQL prints the expression of a generated column. It may find fault with it. */
    public static String generating(SchemaWork work, TableColumn column, Clause value) {
        String add = "ALTER TABLE %s ADD %s %s %s"
                .formatted(
                        TABLE,
                        column.quoted(),
                        work.spelling(column.column().type()),
                        new Constraint.Generated(value.unqualified(), true).sql());
        return after(
                work,
                column.table().columns().stream()
                        .filter(other -> !other.equals(column.column()))
                        .toList(),
                add,
                scratch -> work.texts("SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = $1", scratch)
                        .getFirst());
    }
}
