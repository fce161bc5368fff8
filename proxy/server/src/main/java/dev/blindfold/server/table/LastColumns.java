package dev.blindfold.server.table;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.ddl.SqlText;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.function.UnaryOperator;

/**
 * Drops a column and adds it again, where PostgreSQL has no way to alter it. A new column comes last, so those after it
 * are made again too, which loses nothing if each is generated or holds only NULLs, and nothing depends on it.
 *
 * @param definitions of the column and those after it, by name
 * @param comments the commands that restore them
 */
public record LastColumns(TableColumn column, SequencedMap<String, String> definitions, List<String> comments) {
    /** Each column, its definition without a type, its type, whether it is generated, its comment, and whether it is free. */
    private static final String FROM_COLUMN = """
            SELECT a.attname, a.attrelid = $1,
              concat(CASE WHEN a.attgenerated = 's' THEN ' GENERATED ALWAYS AS (' || pg_get_expr(adbin, adrelid) || ') STORED' END,
                     CASE WHEN a.attnotnull THEN ' NOT NULL' END),
              concat(format_type(a.atttypid, a.atttypmod), ' COLLATE ' || nullif(a.attcollation, t.typcollation)::regcollation),
              a.attgenerated = 's', col_description(a.attrelid, a.attnum),
              a.attacl IS NULL AND concat(a.attoptions) !~ 'n_distinct' AND coalesce(a.attstattarget, -1) = -1 AND a.attstorage = t.typstorage
              AND a.attcompression = '' AND a.attidentity = '' AND a.atthasdef = (a.attgenerated = 's')
              AND (a.attrelid = $1) = a.attislocal AND a.attinhcount = (a.attrelid <> $1)::integer
              AND (a.attrelid = $1 OR col_description(a.attrelid, a.attnum) IS NULL)
              AND NOT EXISTS (SELECT FROM pg_seclabel WHERE classoid = 'pg_class'::regclass AND objoid = a.attrelid AND objsubid = a.attnum)
              AND NOT EXISTS (
                SELECT FROM pg_depend
                WHERE refclassid = 'pg_class'::regclass AND refobjid = a.attrelid AND refobjsubid = a.attnum AND objid IS DISTINCT FROM d.oid
                  AND NOT EXISTS (SELECT FROM pg_constraint k WHERE (k.tableoid, k.oid, contype) = (classid, objid, 'n')))
              AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = a.attrelid AND objsubid = a.attnum AND deptype = 'i')
            FROM attribute first JOIN pg_attribute a ON a.attrelid = first.attrelid AND a.attnum >= first.attnum
            JOIN pg_type t ON t.oid = a.atttypid LEFT JOIN pg_attrdef d ON adrelid = a.attrelid AND adnum = a.attnum
            WHERE NOT a.attisdropped AND NOT starts_with(a.attname, 'bf$') ORDER BY a.attnum""";

    /**
     * Nothing if that would lose something. The column's own values are the caller's concern.
     *
     * @param type gives its new type and clauses from its present type
     */
    public static Optional<LastColumns> from(SchemaWork work, TableColumn column, UnaryOperator<String> type) {
        SequencedMap<String, String> definitions = new LinkedHashMap<>();
        List<String> comments = new ArrayList<>();
        List<Row> rows = column.query(work, FROM_COLUMN);
        if (!rows.stream().allMatch(row -> row.flag(6))) {
            return Optional.empty();
        }
        for (Row row : rows.stream().filter(row -> row.flag(1)).toList()) {
            TableColumn each = TableColumn.of(column.table(), row.text(0));
            boolean first = definitions.isEmpty();
            if (!first && (each.encrypted() != null || !(row.flag(4) || new ColumnReader(work, each).isAllNull()))) {
                return Optional.empty();
            }
            definitions.put(each.quoted(), (first ? type.apply(row.text(3)) : row.text(3)) + row.text(2));
            if (!row.isNull(5)) {
                comments.add("COMMENT ON COLUMN %s.%s IS %s"
                        .formatted(column.table().name().sql(), each.quoted(), SqlText.literal(row.text(5))));
            }
        }
        return rows.stream().allMatch(row -> definitions.containsKey(Name.quote(row.text(0))))
                ? Optional.of(new LastColumns(column, definitions, comments))
                : Optional.empty();
    }

    public void replace(SchemaWork work) {
        List<String> steps = new ArrayList<>();
        definitions.keySet().forEach(name -> steps.add("DROP " + name));
        definitions.forEach((name, definition) -> steps.add("ADD " + name + " " + definition));
        work.execute(column.alterTable() + String.join(", ", steps));
        comments.forEach(work::execute);
    }
}
