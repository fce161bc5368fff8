package dev.blindfold.server.table;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * SET STORAGE and SET COMPRESSION of one table's column, which a change of the column's type resets.
 *
 * @param storage pg_attribute's code, as it is for the declared type, or null for that type's default
 */
public record ColumnStorage(
        String table, @Nullable String storage, @Nullable String compression) {
    private static final Map<String, String> WORDS =
            Map.of("p", "PLAIN", "e", "EXTERNAL", "m", "MAIN", "x", "EXTENDED");

    private static final String SET = """
            SELECT attrelid::regclass,
                   CASE WHEN attstorage <> typstorage THEN coalesce(blindfold.swapped_storage(atttypid, attstorage), attstorage) END,
                   CASE attcompression WHEN 'p' THEN 'pglz' WHEN 'l' THEN 'lz4' END
            FROM attribute JOIN pg_type t ON t.oid = atttypid WHERE attstorage <> typstorage OR attcompression <> ''""";

    /** Those that a change is to keep, in the column's table and all below it. */
    public static List<ColumnStorage> keptBy(SchemaWork work, Change change) {
        boolean retypes = change.target() != null
                && !change.target().type().equals(change.column().column().type());
        return retypes
                ? List.of()
                : change.column().query(work, SET).stream()
                        .map(row -> new ColumnStorage(row.text(0), row.optionalText(1), row.optionalText(2)))
                        .toList();
    }

    /** The subcommand that does to an encrypted column's cells what this one would do to its values. */
    public static String translate(SchemaWork work, TableColumn column, String subcommand) {
        String storage = Scratch.altered(
                work,
                column,
                column.entry().type(),
                subcommand,
                scratch -> work.texts("SELECT attstorage FROM pg_attribute WHERE attrelid = $1 AND attnum = 1", scratch)
                        .getFirst());
        return setStorage(work, column, storage);
    }

    public void restore(SchemaWork work, TableColumn column) {
        if (storage != null) {
            work.execute("ALTER TABLE ONLY " + table + " " + setStorage(work, column, storage));
        }
        if (compression != null) {
            work.execute(
                    "ALTER TABLE ONLY %s ALTER %s SET COMPRESSION %s".formatted(table, column.quoted(), compression));
        }
    }

    private static String setStorage(SchemaWork work, TableColumn column, String declared) {
        String code = work.texts(
                        "SELECT coalesce(blindfold.swapped_storage(atttypid, $3), $3) FROM pg_attribute WHERE attrelid = $1 AND attname = $2",
                        SchemaWork.oid(column.table().oid()),
                        column.name(),
                        declared)
                .getFirst();
        return "ALTER " + column.quoted() + " SET STORAGE " + WORDS.get(code);
    }
}
