package dev.blindfold.server.code;

import dev.blindfold.server.catalog.SqlArrays;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.sql.tree.Lists;
import java.util.List;

/**
 * A routine that takes or returns the rows of a view which has to be made again.
 *
 * @param signature as SQL for internal steps
 * @param commands those that make it again, with its owner, grants and comment
 */
record SavedRoutine(String signature, List<String> commands) {
    private static final String USING_ROWS = """
            SELECT DISTINCT d.objid, d.objid::regprocedure FROM pg_type t
            JOIN pg_depend d ON d.refclassid = t.tableoid AND d.refobjid IN (t.oid, t.typarray)
            WHERE t.typrelid = ANY ($1::oid[]) AND d.classid = 'pg_proc'::regclass ORDER BY 1""";

    /** Default privileges apply to the new routine, so whatever they could have granted is revoked first. */
    private static final String COMMANDS = """
            SELECT command FROM pg_proc p, concat('ROUTINE ', p.oid::regprocedure) named, LATERAL (
                SELECT 1, pg_get_functiondef(p.oid)
                UNION ALL SELECT 2, format('COMMENT ON %s IS %L', named, obj_description(p.oid, 'pg_proc'))
                UNION ALL SELECT 3, format('ALTER %s OWNER TO %s', named, p.proowner::regrole)
                UNION ALL SELECT 4, format('REVOKE ALL ON %s FROM %s', named, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
                FROM (SELECT (aclexplode(defaclacl)).grantee FROM pg_default_acl WHERE defaclobjtype = 'f'
                      UNION SELECT 0 WHERE p.proacl IS NOT NULL) granted
                UNION ALL SELECT 5, format('GRANT EXECUTE ON %s TO %s%s', named,
                    CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
                FROM aclexplode(coalesce(p.proacl, acldefault('f', p.proowner)))
                WHERE p.proacl IS NOT NULL OR EXISTS (SELECT FROM pg_default_acl WHERE defaclobjtype = 'f')) steps (step, command)
            WHERE p.oid = $1 ORDER BY step""";

    static List<SavedRoutine> usingRowsOf(SchemaWork work, List<Integer> views) {
        return Lists.map(
                work.query(USING_ROWS, SqlArrays.oids(views)),
                row -> new SavedRoutine(row.text(1), work.texts(COMMANDS, row.text(0))));
    }

    void drop(SchemaWork work) {
        work.execute("DROP ROUTINE " + signature);
    }

    void create(SchemaWork work) {
        work.asBound(() -> new Placeholders(work).unchecked(() -> Lists.map(commands, work::runEdited)));
    }
}
