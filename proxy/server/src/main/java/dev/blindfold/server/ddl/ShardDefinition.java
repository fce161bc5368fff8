package dev.blindfold.server.ddl;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.List;
import java.util.stream.Collectors;

/** The SQL that makes, on a shard, the table behind a foreign partition. Cells are plain bytea there. */
public final class ShardDefinition {
    private static final String REMOTE_NAME = """
            SELECT format('%I.%I',
                coalesce((SELECT option_value FROM pg_options_to_table(ftoptions) WHERE option_name = 'schema_name'), nspname),
                coalesce((SELECT option_value FROM pg_options_to_table(ftoptions) WHERE option_name = 'table_name'), relname))
            FROM pg_foreign_table JOIN pg_class c ON c.oid = ftrelid JOIN pg_namespace n ON n.oid = relnamespace
            WHERE ftrelid = $1::oid""";

    private static final String COLUMNS = """
            SELECT concat_ws(' ', quote_ident(attname),
                CASE WHEN typnamespace = 'blindfold'::regnamespace THEN 'bytea' ELSE format_type(atttypid, atttypmod) END,
                CASE WHEN attcollation <> typcollation THEN 'COLLATE ' || attcollation::regcollation END,
                CASE WHEN attnotnull THEN 'NOT NULL' END,
                CASE WHEN attgenerated <> '' THEN 'GENERATED ALWAYS AS (' || pg_get_expr(adbin, adrelid) || ') STORED' END)
            FROM pg_attribute JOIN pg_type t ON t.oid = atttypid LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
            WHERE attrelid = $1::oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum""";

    /** The parents' indexes that are on columns alone, with mirrors in place of cells. */
    private static final String INDEXES = """
            SELECT DISTINCT amname, (
                SELECT string_agg(quote_ident(coalesce(mirror.attname, a.attname)), ', ' ORDER BY place)
                FROM unnest(indkey::int2[]) WITH ORDINALITY k (number, place)
                JOIN pg_attribute a ON a.attrelid = indrelid AND a.attnum = number JOIN pg_type t ON t.oid = a.atttypid
                LEFT JOIN pg_attribute mirror ON mirror.attrelid = indrelid AND typnamespace = 'blindfold'::regnamespace
                    AND mirror.attname = 'bf$' || split_part(typname, '_', 2) || '$mirror'
                WHERE place <= indnkeyatts)
            FROM pg_index JOIN pg_class c ON c.oid = indexrelid JOIN pg_am m ON m.oid = relam
            WHERE indrelid IN (SELECT relid FROM pg_partition_ancestors($1::oid)) AND indexprs IS NULL
              AND coalesce(blindfold.pg_get_expr(indpred, indrelid), '') = ''
                AND NOT EXISTS (SELECT FROM pg_opclass o WHERE o.oid = ANY (indclass) AND NOT opcdefault)
            ORDER BY 1, 2""";

    private ShardDefinition() {}

    /** The partition is named as in SQL. */
    public static String of(SqlChannel database, String partition) {
        String oid = database.query("SELECT $1::pg_catalog.regclass::pg_catalog.oid", partition)
                .getFirst()
                .text(0);
        database.execute("SET LOCAL search_path = pg_catalog, pg_temp");
        List<Row> found = database.query(REMOTE_NAME, oid);
        if (found.isEmpty()) {
            throw new SqlException(SqlState.WRONG_OBJECT_TYPE, partition + " is not a foreign table");
        }
        String table = found.getFirst().text(0);
        return database.query(COLUMNS, oid).stream()
                        .map(column -> "    " + column.text(0))
                        .collect(Collectors.joining(",\n", "CREATE TABLE " + table + " (\n", "\n);\n"))
                + database.query(INDEXES, oid).stream()
                        .map(index ->
                                "CREATE INDEX ON " + table + " USING " + index.text(0) + " (" + index.text(1) + ");\n")
                        .collect(Collectors.joining());
    }
}
