package dev.blindfold.server.table;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.sql.catalog.Name;
import java.util.Set;

/** Keeps the hidden columns as usable as the column that they go with. */
public final class Companions {
    /** An index of the proxy's that PostgreSQL named, when it copied it to a partition or another table. */
    private static final String COPIED_INDEXES = """
            SELECT c.oid::regclass, c.relnamespace FROM attribute
            JOIN pg_index i ON i.indrelid = attrelid AND i.indnatts = 1 AND i.indkey[0] = attnum
            JOIN pg_class c ON c.oid = i.indexrelid
            JOIN pg_class top ON top.oid = coalesce(pg_partition_root(c.oid), c.oid)
            WHERE strpos(top.relname, 'bf$') > 0 AND NOT starts_with(c.relname, 'bf$')""";

    /** Partitions get theirs from their parent. */
    private static final String UNINDEXED_TABLES = """
            SELECT c.oid::regclass, c.relnamespace FROM attribute JOIN pg_class c ON c.oid = attrelid
            WHERE NOT c.relispartition AND NOT EXISTS (
                SELECT FROM pg_index i JOIN pg_class x ON x.oid = i.indexrelid
                WHERE i.indrelid = attrelid AND i.indkey[0] = attnum AND strpos(x.relname, 'bf$') > 0)""";

    /** What to revoke and then grant, so that companion {@code $3} has the privileges of the column. */
    private static final String GRANTS = """
            , privilege AS (
                SELECT a.attrelid, a.attname = $2 AS wanted, p.grantee, p.privilege_type, p.is_grantable
                FROM tree JOIN pg_attribute a ON a.attrelid = tree.oid AND a.attname IN ($2, $3), aclexplode(a.attacl) p)
            SELECT format(
                CASE WHEN bool_or(wanted) THEN 'GRANT %s (%I) ON %s TO %s'
                        || CASE WHEN is_grantable THEN ' WITH GRANT OPTION' ELSE '' END
                     ELSE 'REVOKE %s (%I) ON %s FROM %s CASCADE' END,
                privilege_type, $3, attrelid::regclass, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
            FROM privilege GROUP BY attrelid, grantee, privilege_type, is_grantable
            HAVING bool_or(wanted) = bool_and(wanted) ORDER BY bool_or(wanted)""";

    private Companions() {}

    /** Gives each companion that is searched an index, named so that clients do not see it. */
    static void index(SchemaWork work, TableColumn column) {
        String table = SchemaWork.oid(column.table().oid());
        column.column().companions().forEach((facet, name) -> {
            if (facet.index().isPresent()) {
                for (Row row : work.query(TableColumn.ATTRIBUTES + UNINDEXED_TABLES, table, name)) {
                    work.execute("CREATE INDEX %s ON %s USING %s (%s)"
                            .formatted(
                                    freeName(work, name, row),
                                    row.text(0),
                                    facet.index().get(),
                                    Name.quote(name)));
                }
                for (Row row : work.query(TableColumn.ATTRIBUTES + COPIED_INDEXES, table, name)) {
                    work.execute("ALTER INDEX " + row.text(0) + " RENAME TO " + freeName(work, name, row));
                }
            }
        });
    }

    public static void grant(SchemaWork work, TableColumn column) {
        for (String companion : column.column().hidden()) {
            work.texts(SchemaWork.TREE + GRANTS, SchemaWork.oid(column.table().oid()), column.name(), companion)
                    .forEach(work::execute);
        }
    }

    private static String freeName(SchemaWork work, String companion, Row row) {
        Set<String> taken = Set.copyOf(work.texts(
                "SELECT relname FROM pg_class WHERE starts_with(relname, $1) AND relnamespace = $2",
                companion,
                row.text(1)));
        return Name.quote(ObjectNames.choose(companion, "", "idx", taken::contains));
    }
}
