package dev.blindfold.server.table;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.ddl.Reprinted;
import dev.blindfold.sql.ddl.SqlText;
import dev.blindfold.sql.tree.Lists;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * Drops a column and adds it again, where PostgreSQL has no way to alter it. A new column comes last, so those after it
 * are made again too, with their defaults, comments, indexes, checks and unique constraints. Nothing else
 * may depend on any of them.
 *
 * @param columns the column and those after it
 * @param extras the commands that restore what a definition leaves out
 */
public record LastColumns(TableColumn column, List<Remade> columns, List<String> extras) {
    /**
     * One of the columns.
     *
     * @param copied whether it has values that are not generated
     */
    record Remade(String quoted, String type, String generation, boolean copied) {}

    private static final String INDEXES = """
            SELECT DISTINCT objid, pg_get_indexdef(objid) FROM attribute first
            JOIN pg_attribute a ON a.attrelid = first.attrelid AND a.attnum >= first.attnum AND NOT starts_with(a.attname, 'bf$')
            JOIN pg_depend ON refclassid = 'pg_class'::regclass AND refobjid = a.attrelid AND refobjsubid = a.attnum
            JOIN pg_index ON classid = 'pg_class'::regclass AND indexrelid = objid ORDER BY 1""";

    /** The commands that make each check and unique constraint on them, its index, and whether that has options. */
    private static final String CONSTRAINTS = """
            SELECT format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname, pg_get_constraintdef(k.oid)),
              format('COMMENT ON CONSTRAINT %I ON %s IS %L', conname, conrelid::regclass, obj_description(k.oid, 'pg_constraint')),
              conindid, (SELECT reloptions IS NOT NULL FROM pg_class WHERE oid = conindid) IS TRUE
            FROM attribute first JOIN pg_constraint k ON conrelid = attrelid AND contype IN ('c', 'u')
            WHERE EXISTS (SELECT FROM pg_depend JOIN pg_attribute a ON (a.attrelid, a.attnum) = (refobjid, refobjsubid)
                          WHERE (classid, objid, refclassid) = (k.tableoid, k.oid, 'pg_class'::regclass) AND a.attrelid = conrelid
                            AND a.attnum >= first.attnum AND NOT starts_with(a.attname, 'bf$'))
            ORDER BY k.oid""";

    /** Each column, whether it is the top table's, its generation, type, default and comment, whether it is free, and NOT NULL. */
    private static final String FROM_COLUMN = """
            SELECT a.attname, a.attrelid = $1,
              CASE WHEN a.attgenerated = 's' THEN ' GENERATED ALWAYS AS (' || pg_get_expr(adbin, adrelid) || ') STORED' ELSE '' END,
              concat(format_type(a.atttypid, a.atttypmod), ' COLLATE ' || nullif(a.attcollation, t.typcollation)::regcollation),
              CASE WHEN a.attgenerated = '' THEN pg_get_expr(adbin, adrelid) END, col_description(a.attrelid, a.attnum),
              a.attacl IS NULL AND concat(a.attoptions) !~ 'n_distinct' AND coalesce(a.attstattarget, -1) = -1 AND a.attstorage = t.typstorage
              AND a.attcompression = '' AND a.attidentity = '' AND a.attgenerated <> 'v'
              AND (a.attrelid = $1) = a.attislocal AND a.attinhcount = (a.attrelid <> $1)::integer
              AND (a.attrelid = $1 OR col_description(a.attrelid, a.attnum) IS NULL)
              AND NOT EXISTS (SELECT FROM pg_seclabel WHERE classoid = 'pg_class'::regclass AND objoid = a.attrelid AND objsubid = a.attnum)
              AND NOT EXISTS (
                SELECT FROM pg_depend
                WHERE refclassid = 'pg_class'::regclass AND refobjid = a.attrelid AND refobjsubid = a.attnum AND objid IS DISTINCT FROM d.oid
                  AND NOT EXISTS (SELECT FROM pg_constraint k WHERE (k.tableoid, k.oid) = (classid, objid) AND contype IN ('n', 'c', 'u'))
                  AND NOT EXISTS (SELECT FROM pg_index WHERE classid = 'pg_class'::regclass AND indexrelid = objid))
              AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = a.attrelid AND objsubid = a.attnum AND deptype = 'i'),
              a.attnotnull
            FROM attribute first JOIN pg_attribute a ON a.attrelid = first.attrelid AND a.attnum >= first.attnum
            JOIN pg_type t ON t.oid = a.atttypid LEFT JOIN pg_attrdef d ON adrelid = a.attrelid AND adnum = a.attnum
            WHERE NOT a.attisdropped AND NOT starts_with(a.attname, 'bf$') ORDER BY a.attnum""";

    /**
     * Nothing if that would lose something. The column's own values are the caller's concern.
     *
     * @param type gives its new type and clauses from its present type
     */
    public static Optional<LastColumns> from(SchemaWork work, TableColumn column, UnaryOperator<String> type) {
        List<Row> rows = column.query(work, FROM_COLUMN);
        List<Row> own = rows.stream().filter(row -> row.flag(1)).toList();
        List<Row> indexes = column.query(work, INDEXES);
        List<Row> constraints = column.query(work, CONSTRAINTS);
        // Children have defaults, indexes and later columns of their own.
        boolean alone = work.tree(column.table().oid()).size() == 1;
        List<String> names = Lists.map(own, row -> row.text(0));
        if (!(alone || (indexes.isEmpty() && constraints.isEmpty()))
                || constraints.stream().anyMatch(row -> row.flag(3))
                || !rows.stream()
                        .allMatch(row -> row.flag(6) && (alone || row.isNull(4)) && names.contains(row.text(0)))) {
            return Optional.empty();
        }
        List<Remade> columns = new ArrayList<>();
        List<String> extras = new ArrayList<>();
        for (Row row : own) {
            TableColumn each = TableColumn.of(column.table(), row.text(0));
            boolean first = columns.isEmpty();
            boolean copied = !first
                    && row.text(2).isEmpty()
                    && (each.encrypted() != null || !new ColumnReader(work, each).isAllNull());
            if (copied && !alone) {
                return Optional.empty();
            }
            columns.add(new Remade(each.quoted(), first ? type.apply(row.text(3)) : row.text(3), row.text(2), copied));
            String alter = column.alterTable() + "ALTER " + each.quoted();
            if (!row.isNull(4)) {
                extras.add(alter + " SET DEFAULT " + row.text(4));
            }
            if (row.flag(7)) {
                extras.add(alter + " SET NOT NULL");
            }
            if (!row.isNull(5)) {
                extras.add("COMMENT ON COLUMN %s.%s IS %s"
                        .formatted(column.table().name().sql(), each.quoted(), SqlText.literal(row.text(5))));
            }
        }
        for (Row constraint : constraints) {
            extras.addAll(List.of(Reprinted.asWritten(constraint.text(0)), constraint.text(1)));
            extras.addAll(SavedIndex.extrasOf(work, constraint.integer(2)));
        }
        for (Row index : indexes) {
            extras.add(Reprinted.asWritten(index.text(1)));
            extras.addAll(SavedIndex.extrasOf(work, index.integer(0)));
        }
        return Optional.of(new LastColumns(column, columns, extras));
    }

    /** Whether the table would be rewritten for the sake of a later column. */
    public boolean rewrites() {
        return columns.stream()
                .anyMatch(each -> each.copied() || !each.generation().isEmpty());
    }

    public boolean includes(String name) {
        return columns.stream().anyMatch(each -> each.quoted().equals(Name.quote(name)));
    }

    /** Values are copied by a change of type, which fires no trigger and misses no row. */
    public void replace(SchemaWork work) {
        List<String> steps = new ArrayList<>();
        List<String> copies = new ArrayList<>();
        List<String> leftovers = new ArrayList<>();
        for (Remade each : columns) {
            if (each.copied()) {
                String old = Name.quote("bf$old" + copies.size());
                work.execute(column.alterTable() + "RENAME " + each.quoted() + " TO " + old);
                copies.add("ALTER %s TYPE %s USING %s".formatted(each.quoted(), each.type(), old));
                leftovers.add("DROP " + old);
            } else {
                steps.add("DROP " + each.quoted());
            }
            steps.add("ADD " + each.quoted() + " " + each.type() + each.generation());
        }
        work.asBound(() -> {
            Stream.of(steps, copies, leftovers)
                    .filter(list -> !list.isEmpty())
                    .forEach(list -> work.execute(column.alterTable() + String.join(", ", list)));
            extras.forEach(work::execute);
        });
    }
}
