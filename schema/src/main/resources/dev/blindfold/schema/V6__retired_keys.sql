-- What the catalog remembers of columns that are gone, and what it has to notice beside those that are there.

-- The entries that no column has any more. With its key, each is all that is needed to read a copy of its cells.
CREATE TABLE blindfold.retired (LIKE blindfold.columns INCLUDING ALL);

-- Encrypted columns that were dropped from a table which is still there. The next column of the name takes the label.
CREATE TABLE blindfold.vacancies (
    schema_name   text,
    relation_name text,
    column_name   text,
    label         text NOT NULL,
    PRIMARY KEY (schema_name, relation_name, column_name)
);

GRANT SELECT ON blindfold.vacancies TO PUBLIC;

DO $$
BEGIN
    EXECUTE 'CREATE OR REPLACE VIEW blindfold.content AS ' || rtrim(pg_get_viewdef('blindfold.content'::regclass), ';') || $more$
        UNION ALL
        SELECT 'retired', ARRAY[id::text, name, declared_type::oid::text, modifier::text, label, key_id::text, default_sql], xmin
        FROM blindfold.retired
        UNION ALL
        SELECT 'vacancies', ARRAY[schema_name, relation_name, column_name, label], xmin FROM blindfold.vacancies$more$;
END $$;

-- A survey also lists the tables that have a vacancy, which may have no encrypted column left.
ALTER FUNCTION blindfold.survey RENAME TO survey_including;

CREATE FUNCTION blindfold.survey(relations oid[])
RETURNS TABLE (
    what text, number bigint, mac text, schema_name text, relation_name name, kind "char", is_partition boolean,
    column_name name, entry integer)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
    RETURN QUERY
    SELECT * FROM blindfold.survey_including(relations || ARRAY(
        SELECT c.oid FROM blindfold.vacancies v,
        LATERAL (SELECT oid, relnamespace FROM pg_class WHERE relname = v.relation_name::name OFFSET 0) c
        JOIN pg_namespace n ON n.oid = c.relnamespace
        WHERE n.nspname = v.schema_name::name));
END $$;

-- The places in two lists of each table that has the column, if this transaction's DDL has locked the table.
CREATE FUNCTION blindfold.added_columns(relations oid[], names text[]) RETURNS SETOF bigint
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT wanted.place FROM unnest(relations, names) WITH ORDINALITY wanted (relation, name, place)
    WHERE EXISTS (SELECT FROM pg_attribute WHERE attrelid = wanted.relation AND attname = wanted.name::name OFFSET 0)
      AND wanted.relation IN (SELECT relation FROM pg_locks WHERE pid = pg_backend_pid() AND mode = 'AccessExclusiveLock');
END;

-- What would take cells for values, in some relations, their children and the tables behind them. DDL through the
-- proxy makes none of these. Whether an object works may depend on the entries, which the proxy judges:
--   computes   it computes with the cell, and never works
--   unique     it compares cells of one column
--   refers     it compares them with those of the entry `other`, which is null for a plain column
--   follows    the same, and its action writes this column
CREATE FUNCTION blindfold.cell_users(relations oid[])
RETURNS TABLE (what text, class oid, object oid, entry integer, other integer)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN QUERY
    WITH RECURSIVE reached (oid) AS (
        SELECT unnest(relations)
        UNION
        SELECT next.oid FROM reached, LATERAL (
            SELECT d.refobjid FROM pg_rewrite r, LATERAL (
                SELECT refobjid FROM pg_depend
                WHERE classid = 'pg_rewrite'::regclass AND objid = r.oid AND refclassid = 'pg_class'::regclass OFFSET 0) d
            WHERE r.ev_class = reached.oid
            UNION ALL
            SELECT i.inhrelid FROM pg_inherits i WHERE i.inhparent = reached.oid OFFSET 0) next (oid)
    ), cell AS MATERIALIZED (
        SELECT a.* FROM reached, LATERAL (
            SELECT attrelid, attnum, (SELECT d.id FROM blindfold.domains() d WHERE d.oid = atttypid) AS id
            FROM pg_attribute WHERE attrelid = reached.oid AND atttypid >= 16384 OFFSET 0) a
        WHERE a.id IS NOT NULL
    )
    SELECT found.what, d.classid, d.objid, cell.id, found.other
    FROM cell,
    LATERAL (
        SELECT classid, objid, bool_or(refobjsubid = cell.attnum) AS named FROM pg_depend
        WHERE refclassid = 'pg_class'::regclass AND refobjid = cell.attrelid GROUP BY classid, objid) d,
    LATERAL (
        -- A whole row has no dependency of its own, so its mark is looked for.
        SELECT 'computes', NULL::integer FROM pg_constraint k
        WHERE d.classid = 'pg_constraint'::regclass AND k.oid = d.objid AND k.contype IN ('c', 'x')
          AND (d.named OR strpos(k.conbin::text, ':varattno 0 ') > 0)
        UNION ALL
        SELECT 'computes', NULL FROM pg_policy p
        WHERE d.classid = 'pg_policy'::regclass AND p.oid = d.objid
          AND (d.named OR strpos(concat(p.polqual, p.polwithcheck), ':varattno 0 ') > 0)
        UNION ALL
        SELECT 'computes', NULL FROM pg_attrdef e JOIN pg_attribute g ON g.attrelid = e.adrelid AND g.attnum = e.adnum
        WHERE d.classid = 'pg_attrdef'::regclass AND e.oid = d.objid AND d.named AND NOT starts_with(g.attname, 'bf$')
        UNION ALL
        SELECT CASE WHEN k.conrelid = cell.attrelid AND pair.near = cell.attnum
                     AND (k.confupdtype IN ('c', 'n', 'd') OR k.confdeltype IN ('n', 'd')) THEN 'follows' ELSE 'refers' END,
               (SELECT o.id FROM pg_attribute a JOIN blindfold.domains() o ON o.oid = a.atttypid
                WHERE a.attrelid = ends.other_table AND a.attnum = ends.other_column)
        FROM pg_constraint k, unnest(k.conkey, k.confkey) pair (near, far),
        LATERAL (VALUES (k.conrelid, pair.near, k.confrelid, pair.far), (k.confrelid, pair.far, k.conrelid, pair.near))
            ends (own_table, own_column, other_table, other_column)
        WHERE d.classid = 'pg_constraint'::regclass AND k.oid = d.objid AND k.contype = 'f'
          AND ends.own_table = cell.attrelid AND ends.own_column = cell.attnum
    ) found (what, other)
    UNION ALL
    -- Of a cell, an index may ask only whether it is NULL.
    SELECT CASE WHEN i.computes THEN 'computes' ELSE 'unique' END, 'pg_class'::regclass, i.indexrelid, cell.id, NULL
    FROM cell, LATERAL (
        SELECT indexrelid, cell.attnum = ANY ((indkey::int2[])[0:indnkeyatts - 1]) AS keyed,
               regexp_replace(concat(indexprs, indpred), '\{NULLTEST :arg \{VAR [^}]*\}', '', 'g')
                   ~ (':varattno (0|' || cell.attnum || ') ') AS computes
        FROM pg_index WHERE indrelid = cell.attrelid AND (indisunique OR indisexclusion) AND indisready OFFSET 0) i
    WHERE i.computes OR i.keyed;
END $$;

-- Changes whenever DDL does anything to a relation, to the relations and routines of some names, or to the relations
-- behind those. It first waits for DDL that holds the relation, and is volatile so that it then sees the outcome.
CREATE FUNCTION blindfold.witness(target oid, names name[]) RETURNS numeric
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    PERFORM pg_relation_size(target);
    RETURN (
        WITH RECURSIVE reached (oid) AS (
            SELECT target
            UNION
            SELECT c.oid FROM unnest(names) name, LATERAL (SELECT oid FROM pg_class WHERE relname = name OFFSET 0) c
            UNION
            SELECT d.refobjid FROM reached, LATERAL (SELECT oid FROM pg_rewrite WHERE ev_class = reached.oid OFFSET 0) r,
            LATERAL (SELECT refobjid FROM pg_depend
                     WHERE classid = 'pg_rewrite'::regclass AND objid = r.oid AND refclassid = 'pg_class'::regclass OFFSET 0) d
        )
        SELECT sum(hashtextextended(xmin::text, oid::bigint)) FROM (
            SELECT part.* FROM reached, LATERAL (
                SELECT oid, xmin FROM pg_class WHERE oid = reached.oid
                UNION ALL SELECT oid, xmin FROM pg_rewrite WHERE ev_class = reached.oid
                UNION ALL SELECT oid, xmin FROM pg_trigger WHERE tgrelid = reached.oid OFFSET 0) part
            UNION ALL
            SELECT p.* FROM unnest(names) name, LATERAL (SELECT oid, xmin FROM pg_proc WHERE proname = name OFFSET 0) p
        ) versions);
END $$;
