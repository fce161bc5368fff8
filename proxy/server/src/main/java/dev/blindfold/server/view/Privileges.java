package dev.blindfold.server.view;

import dev.blindfold.server.table.SchemaWork;
import java.util.List;

/** The owner, grants and comments of a relation that is going to be dropped and made again. */
final class Privileges {
    private static final String GRANTEE = "CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END";

    /** Default privileges may give the new relation grants that the old one did not have, so those are revoked. So are a view's owner's, which it may have given up. */
    private static final String COMMANDS = """
            WITH part AS (
                SELECT NULL::name AS name, 0 AS number, relacl AS acl FROM pg_class WHERE oid = $1::oid
                UNION ALL
                SELECT attname, attnum, attacl FROM pg_attribute WHERE attrelid = $1::oid AND NOT starts_with(attname, 'bf$')),
            command (step, text) AS (
                SELECT 1.0, format('ALTER %s %s OWNER TO %s', $2::text, oid::regclass, relowner::regrole) FROM pg_class WHERE oid = $1::oid
                UNION
                SELECT 2, format('REVOKE ALL ON %s FROM %s', c.oid::regclass, @grantee)
                FROM pg_class c, pg_default_acl, aclexplode(defaclacl)
                WHERE c.oid = $1::oid AND defaclobjtype IN ('r', 'S') AND grantee <> relowner
                UNION
                SELECT 2, format('REVOKE ALL ON %s FROM %s', oid::regclass, relowner::regrole)
                FROM pg_class WHERE oid = $1::oid AND relkind = 'v' AND relacl IS NOT NULL
                UNION
                -- Grants keep their order, which a dump shows.
                SELECT 4 - 0.5 / place, format('GRANT %s %s ON %s TO %s %s', privilege_type, '(' || quote_ident(name) || ')', $1::oid::regclass,
                                 @grantee, CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END)
                FROM part, aclexplode(acl) WITH ORDINALITY p (grantor, grantee, privilege_type, is_grantable, place)
                UNION
                SELECT 4, format('COMMENT ON %s %s%s IS %L', CASE number WHEN 0 THEN $2::text ELSE 'COLUMN' END, $1::oid::regclass,
                                 '.' || quote_ident(name), description)
                FROM part JOIN pg_description ON classoid = 'pg_class'::regclass AND objoid = $1::oid AND objsubid = number)
            SELECT text FROM command ORDER BY step""".replace("@grantee", GRANTEE);

    private Privileges() {}

    /** The commands that restore them. The kind is TABLE, VIEW or SEQUENCE. */
    static List<String> of(SchemaWork work, int relation, String kind) {
        return work.texts(COMMANDS, SchemaWork.oid(relation), kind);
    }
}
