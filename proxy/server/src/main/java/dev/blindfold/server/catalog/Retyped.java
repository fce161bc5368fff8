package dev.blindfold.server.catalog;

import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.server.cell.CellHeader;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.values.error.SetupException;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.List;

/**
 * Mends encrypted columns whose type was changed directly on the database. That leaves their cells in them, as bytes or
 * as text, and taking such a column for plain would hand clients ciphertext and mix their plaintext into it.
 */
final class Retyped {
    /** Children follow their parent. */
    private static final String CANDIDATE = """
            SELECT FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace JOIN pg_attribute ON attrelid = c.oid
            WHERE (nspname, relname, attname) = ($1::name, $2::name, $3::name) AND relkind IN ('r', 'p') AND attinhcount = 0
              AND atttypid <> to_regtype($4) AND has_column_privilege(c.oid, attnum, 'SELECT')""";

    /** Whether a value starts with the header, in either of the ways in which bytes become text. */
    @SuppressWarnings("InlineFormatString") // Too long to read in place.
    private static final String HOLDS_CELLS = """
            SELECT FROM %1$s
            WHERE starts_with(%2$s::text COLLATE "C", '\\x' || encode($1::bytea, 'hex'))
               OR starts_with(%2$s::text COLLATE "C", '\\261\\000')
            LIMIT 1""";

    private Retyped() {}

    /** Gives each its domain back, and says which. */
    static List<String> undo(SqlChannel database, Contents recorded) {
        database.execute("SELECT set_config('standard_conforming_strings', 'on', true)");
        List<String> mended = new ArrayList<>();
        recorded.placements()
                .forEach((table, placed) -> placed.forEach((column, id) -> {
                    EncryptedColumn entry = recorded.columns().get(id);
                    if (entry != null && holdsCells(database, table, column, entry)) {
                        restore(database, table, column, entry);
                        mended.add(
                                "column " + table + "." + column
                                        + " was retyped with its cells in it, and has its encrypted type back; retype it through the proxy");
                    }
                }));
        return mended;
    }

    private static boolean holdsCells(SqlChannel database, Name table, String column, EncryptedColumn entry) {
        return !database.query(CANDIDATE, table.schema(), table.name(), column, "blindfold." + entry.domain())
                        .isEmpty()
                && !database.query(HOLDS_CELLS.formatted(table.sql(), Name.quote(column)), CellHeader.of(entry.key()))
                        .isEmpty();
    }

    private static void restore(SqlChannel database, Name table, String column, EncryptedColumn entry) {
        String alter = "ALTER TABLE %1$s ALTER %2$s TYPE blindfold.%3$s USING %2$s::text::bytea"
                .formatted(table.sql(), Name.quote(column), entry.domain());
        try {
            database.execute(alter);
        } catch (SqlException e) {
            throw new SetupException(
                    ("nothing was accepted: column %s.%s still holds encrypted values, and cannot get its type back (%s)."
                                    + " Set any other values in it to NULL, and run this directly on the database: %s")
                            .formatted(table, column, e.text(), alter),
                    e);
        }
    }
}
