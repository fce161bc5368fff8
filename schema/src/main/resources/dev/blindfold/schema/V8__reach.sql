-- All that a statement can read by using some relations, routines or code: through views, rules, inheritance, policies,
-- foreign keys and triggers. Code is followed by the words in it. A table comes with its file, which a rewrite replaces.
CREATE FUNCTION blindfold.reach(relations oid[], routines oid[], code text)
RETURNS TABLE (is_routine boolean, object oid, schema_name name, relation_name name, file oid)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
    RETURN QUERY
    WITH RECURSIVE reached (class, oid) AS (
        SELECT 'pg_class'::regclass::oid, unnest(relations)
        UNION
        SELECT 'pg_proc'::regclass::oid, unnest(routines || 0::oid)
        UNION
        SELECT next.class, next.oid FROM reached r, LATERAL (
            SELECT d.refclassid, d.refobjid FROM (
                SELECT tableoid, oid FROM pg_rewrite WHERE ev_class = r.oid
                UNION ALL SELECT tableoid, oid FROM pg_policy WHERE polrelid = r.oid
                UNION ALL SELECT tableoid, oid FROM pg_attrdef WHERE adrelid = r.oid
                UNION ALL SELECT tableoid, oid FROM pg_trigger WHERE tgrelid = r.oid AND NOT tgisinternal
                UNION ALL SELECT tableoid, oid FROM pg_constraint WHERE conrelid = r.oid
                UNION ALL SELECT tableoid, oid FROM pg_proc WHERE oid = r.oid) part
            JOIN pg_depend d ON d.classid = part.tableoid AND d.objid = part.oid
            UNION ALL
            SELECT r.class, inhrelid FROM pg_inherits WHERE inhparent = r.oid
            UNION ALL
            SELECT named.tableoid, named.oid
            FROM (SELECT prosrc FROM pg_proc WHERE oid = r.oid AND probin IS NULL UNION ALL SELECT code WHERE r.oid = 0) body,
            LATERAL (SELECT tableoid, oid, relname FROM pg_class WHERE oid >= 16384 AND relkind IN ('r', 'p', 'v')
                     UNION ALL SELECT tableoid, oid, proname FROM pg_proc WHERE oid >= 16384) named
            WHERE CASE WHEN strpos(lower(body.prosrc), lower(named.relname)) > 0 THEN
                lower(named.relname) = ANY (regexp_split_to_array(lower(body.prosrc), '[^[:alnum:]_$]+'))
                OR strpos(body.prosrc, quote_ident(named.relname)) > 0 AND quote_ident(named.relname) <> named.relname END
        ) next (class, oid)
        WHERE next.class IN ('pg_class'::regclass, 'pg_proc'::regclass) AND next.oid >= 16384
    )
    SELECT r.class = 'pg_proc'::regclass, r.oid, n.nspname, c.relname, CASE WHEN c.relkind = 'r' THEN c.relfilenode END
    FROM reached r
    LEFT JOIN pg_class c ON c.tableoid = r.class AND c.oid = r.oid
    LEFT JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE r.oid <> 0;
END $$;
