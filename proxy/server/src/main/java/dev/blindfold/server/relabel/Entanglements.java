package dev.blindfold.server.relabel;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.server.catalog.SqlArrays;
import dev.blindfold.server.table.ForeignKey;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.TableColumn;
import java.util.Collection;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What depends on the columns of many tables, read at once, so that a column with nothing on it costs no query. */
final class Entanglements {
    enum Kind {
        /** A primary key, or a unique constraint or index on bare columns. */
        UNIQUE,
        DEFAULT,
        /** A stored column that is generated from it, or from another column of the table. */
        GENERATED,
        /** Anything that only its own judge can decide. */
        OTHER
    }

    /**
     * A table and all below it.
     *
     * @param rows an estimate, or negative if there is none
     */
    record Size(long rows, long bytes, int indexes) {}

    /** An empty name stands for every column. Triggers, routines and foreign keys are judged apart. */
    private static final String DEPENDENTS = """
            SELECT DISTINCT d.refobjid, coalesce(a.attname, ''), kind
            FROM pg_depend d LEFT JOIN pg_attribute a ON a.attrelid = d.refobjid AND a.attnum = d.refobjsubid
            LEFT JOIN pg_constraint k ON d.classid = k.tableoid AND k.oid = d.objid
            LEFT JOIN pg_index i ON d.classid = 'pg_class'::regclass AND i.indexrelid = d.objid
            LEFT JOIN pg_class c ON d.classid = c.tableoid AND c.oid = d.objid
            LEFT JOIN pg_attrdef f ON d.classid = f.tableoid AND f.oid = d.objid,
            unnest(CASE
                WHEN d.classid IN ('pg_type'::regclass, 'pg_trigger'::regclass, 'pg_proc'::regclass)
                    OR k.contype IN ('f', 'n') OR c.relkind = 't' THEN '{}'::text[]
                WHEN k.contype IN ('p', 'u') THEN '{UNIQUE}'
                WHEN i.indisclustered THEN '{OTHER}'
                WHEN i.indexprs IS NOT NULL OR i.indpred IS NOT NULL THEN
                    CASE WHEN i.indisunique AND d.refobjsubid > 0 OR strpos(concat(i.indexprs, i.indpred), ':varattno 0 ') > 0
                        THEN '{OTHER}'::text[] ELSE '{}' END
                WHEN i.indisunique THEN CASE WHEN a.attcollation = ANY (i.indcollation) THEN '{UNIQUE}'::text[] ELSE '{OTHER}' END
                WHEN NOT i.indisunique THEN '{}'
                WHEN a.attgenerated <> '' OR f.adnum <> a.attnum THEN '{GENERATED,OTHER}'
                WHEN f.adnum = a.attnum AND NOT EXISTS (
                    SELECT FROM pg_depend u WHERE u.classid = d.classid AND u.objid = d.objid AND u.refobjid <> d.refobjid)
                    THEN '{DEFAULT}'
                ELSE '{OTHER}' END) kind
            WHERE d.refclassid = 'pg_class'::regclass AND d.refobjid >= 16384
            UNION
            SELECT t.typrelid, '', 'OTHER' FROM pg_type t, unnest(ARRAY[t.oid, t.typarray]) used
            JOIN pg_depend ON refclassid = 'pg_type'::regclass AND refobjid = used AND deptype = 'n'
            WHERE t.typrelid >= 16384 AND classid <> 'pg_proc'::regclass
            UNION
            SELECT oid, '', 'OTHER' FROM pg_class
            WHERE relkind IN ('r', 'p') AND oid >= 16384 AND (
                relkind = 'p' OR reloftype <> 0 OR NOT pg_has_role(relowner, 'USAGE')
                OR oid IN (SELECT inhrelid FROM pg_inherits))""";

    private static final String SIZES = """
            WITH RECURSIVE tree (root, oid) AS (
                SELECT oid, oid FROM unnest($1::oid[]) oid
                UNION SELECT root, inhrelid FROM tree JOIN pg_inherits ON inhparent = tree.oid),
            indexes AS (SELECT indrelid, count(*) FROM pg_index GROUP BY 1)
            SELECT root, CASE WHEN bool_or(reltuples < 0 AND bytes > 0) THEN -1 ELSE sum(greatest(reltuples, 0))::bigint END,
                sum(bytes), coalesce(max(count) FILTER (WHERE c.oid = root), 0)
            FROM tree JOIN pg_class c USING (oid) LEFT JOIN indexes ON indrelid = c.oid,
                LATERAL (SELECT CASE WHEN pg_relation_size(c.oid) > 0 THEN pg_total_relation_size(c.oid) ELSE 0 END OFFSET 0) size (bytes)
            GROUP BY root""";

    private final SchemaWork work;
    private final Map<TableColumn.Id, Set<Kind>> kinds = new HashMap<>();
    private final Map<TableColumn.Id, Set<ForeignKey>> foreignKeys = new HashMap<>();

    Entanglements(SchemaWork work) {
        this.work = work;
        for (Row row : work.query(DEPENDENTS)) {
            kinds.computeIfAbsent(new TableColumn.Id(row.integer(0), row.text(1)), _ -> EnumSet.noneOf(Kind.class))
                    .add(Kind.valueOf(row.text(2)));
        }
        for (ForeignKey key : ForeignKey.all(work)) {
            key.pairs().stream()
                    .flatMap(pair -> Stream.of(pair.referencing(), pair.referenced()))
                    .forEach(end -> foreignKeys
                            .computeIfAbsent(rootOf(end), _ -> new LinkedHashSet<>())
                            .add(key));
        }
    }

    boolean has(TableColumn column, Kind kind) {
        return has(column.id(), kind) || has(column.table().oid(), kind);
    }

    /** Whether something of the kind depends on the table as a whole. */
    boolean has(int table, Kind kind) {
        return has(new TableColumn.Id(table, ""), kind);
    }

    /** Those with the column at either end, in its table or any below it. */
    List<ForeignKey> foreignKeys(TableColumn column) {
        return List.copyOf(foreignKeys.getOrDefault(column.id(), Set.of()));
    }

    Map<Integer, Size> sizes(Collection<Integer> tables) {
        return work.query(SIZES, SqlArrays.oids(tables)).stream()
                .collect(Collectors.toMap(
                        row -> row.integer(0), row -> new Size(row.number(1), row.number(2), row.integer(3))));
    }

    private TableColumn.Id rootOf(TableColumn.Id column) {
        return has(column.table(), Kind.OTHER)
                ? TableColumn.of(work, column).root(work).id()
                : column;
    }

    private boolean has(TableColumn.Id column, Kind kind) {
        return kinds.getOrDefault(column, Set.of()).contains(kind);
    }
}
