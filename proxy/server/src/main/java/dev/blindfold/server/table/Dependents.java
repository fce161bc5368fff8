package dev.blindfold.server.table;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.sql.bind.Omission;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Refuses, by name, whatever in the database would compute with an encrypted column's cells as if they were values. */
public final class Dependents {
    /** Indexes, keys, views, policies and code have judges of their own. A whole row has no dependency, so its mark is looked for. */
    @SuppressWarnings("InlineFormatString") // Too long to read in place.
    private static final String QUERY = """
            , direct AS (
                SELECT d.classid, d.objid, d.refobjsubid, d.deptype, a.attrelid, a.attnum, a.attgenerated
                FROM attribute a JOIN pg_depend d ON d.refclassid = 'pg_class'::regclass AND d.refobjid = a.attrelid)
            SELECT pg_describe_object(classid, objid, 0) FROM direct d
            WHERE refobjsubid = attnum AND CASE classid
                WHEN 'pg_class'::regclass THEN (
                    SELECT relkind NOT IN ('i', 'I') AND NOT (relkind = 'S' AND deptype = 'a') FROM pg_class WHERE oid = objid)
                WHEN 'pg_constraint'::regclass THEN (
                    SELECT CASE contype WHEN 'f' THEN to_jsonb(k) ->> 'conperiod' = 'true'
                                    WHEN 'c' THEN NOT (%1$s OR blindfold.is_translated(classid, objid))
                                    ELSE contype NOT IN ('p', 'u', 'n', 'x') END
                FROM pg_constraint k WHERE oid = objid)
                WHEN 'pg_attrdef'::regclass THEN (
                    SELECT NOT (%1$s OR blindfold.is_translated(classid, objid))
                        AND NOT EXISTS (
                            SELECT FROM pg_attribute g
                            WHERE g.attrelid = adrelid AND g.attnum = adnum AND starts_with(g.attname, 'bf$'))
                    FROM pg_attrdef WHERE oid = objid)
                WHEN 'pg_rewrite'::regclass THEN (
                    SELECT r.ev_type <> '1' AND NOT EXISTS (
                        SELECT FROM direct v JOIN pg_rewrite own ON v.classid = own.tableoid AND v.objid = own.oid
                        WHERE v.refobjsubid = v.attnum AND own.ev_type = '1' AND own.ev_class = r.ev_class)
                    FROM pg_rewrite r WHERE oid = objid)
                WHEN 'pg_policy'::regclass THEN false
                WHEN 'pg_publication_rel'::regclass THEN (
                    SELECT strpos(prqual::text, ':varattno ' || attnum || ' ') > 0 FROM pg_publication_rel WHERE oid = objid)
                WHEN 'pg_statistic_ext'::regclass THEN (SELECT stxexprs IS NOT NULL FROM pg_statistic_ext WHERE oid = objid)
                WHEN 'pg_trigger'::regclass THEN false
                WHEN 'pg_proc'::regclass THEN false
                ELSE true END
            UNION ALL
            SELECT pg_describe_object(classid, objid, 0) FROM direct d
            WHERE strpos(CASE classid
                WHEN 'pg_class'::regclass THEN (SELECT concat(indexprs, indpred) FROM pg_index WHERE indexrelid = objid)
                WHEN 'pg_constraint'::regclass THEN (SELECT conbin::text FROM pg_constraint WHERE oid = objid)
                WHEN 'pg_rewrite'::regclass THEN (
                    SELECT CASE WHEN ev_class = attrelid AND strpos(ev_action::text, ':returningList (') > 0 THEN ':varattno 0 '
                        ELSE concat(ev_qual, ev_action) END
                    FROM pg_rewrite WHERE oid = objid AND ev_type <> '1')
                END, ':varattno 0 ') > 0
            UNION ALL
            SELECT 'the partition key of table ' || attrelid::regclass FROM attribute a
            JOIN pg_depend d ON d.classid = 'pg_class'::regclass AND d.objid = attrelid AND d.objsubid = attnum
            WHERE d.refobjid = attrelid AND d.deptype = 'i'
            UNION ALL
            SELECT 'foreign table ' || attrelid::regclass FROM attribute JOIN pg_class c ON c.oid = attrelid
            WHERE relkind = 'f' AND NOT relispartition
            UNION ALL
            SELECT 'table ' || a.attrelid::regclass || ', which also inherits it from ' || inhparent::regclass || ','
            FROM attribute a JOIN pg_inherits ON inhrelid = a.attrelid
            JOIN pg_attribute p ON p.attrelid = inhparent AND p.attname = a.attname
            WHERE %1$s AND a.attinhcount > 1 AND inhparent NOT IN (SELECT oid FROM tree)""";

    /** The rules that insert, and that name the table or a view of it. */
    private static final String INSERTING = """
            WITH RECURSIVE named (oid, rule) AS (
                SELECT $1::oid, 0::oid
                UNION
                SELECT r.ev_class, CASE r.ev_type WHEN '1' THEN 0::oid ELSE r.oid END FROM named
                JOIN pg_depend d ON d.refclassid = 'pg_class'::regclass AND d.refobjid = named.oid
                JOIN pg_rewrite r ON d.classid = r.tableoid AND d.objid = r.oid
                WHERE named.rule = 0 AND r.ev_class <> named.oid)
            SELECT pg_describe_object(r.tableoid, r.oid, 0) FROM named JOIN pg_rewrite r ON r.oid = named.rule
            WHERE strpos(r.ev_action::text, ':commandType 3 ') > 0""";

    private Dependents() {}

    /** A plain column's default, checks and generated columns pass, because labelling translates them. */
    public static void refuse(SchemaWork work, TableColumn column) {
        for (SqlException refusal : refusals(work, column, column.encrypted())) {
            throw refusal;
        }
    }

    /** All of them, for a column that has this entry or is to get it. */
    public static List<SqlException> refusals(SchemaWork work, TableColumn column, @Nullable EncryptedColumn entry) {
        List<SqlException> refusals = new ArrayList<>();
        for (Row dependent : column.query(work, QUERY.formatted(column.encrypted() == null))) {
            refusals.add(refusal(dependent.text(0), column.toString()));
        }
        refusals.addAll(UnnamedOperators.refusals(work, column));
        if (entry != null && Omission.needsValue(entry)) {
            for (String rule :
                    work.texts(INSERTING, SchemaWork.oid(column.table().oid()))) {
                refusals.add(SqlException.refusal(
                        rule + " would miss the default or the checks of encrypted column " + column,
                        "Drop the rule, and send its INSERT from the application."));
            }
        }
        return refusals;
    }

    public static SqlException refusal(String dependent, String column) {
        return SqlException.refusal(
                dependent + " would use the ciphertext of encrypted column " + column,
                "The database cannot read the column's values. Do this in the application, or leave the column plain.");
    }
}
