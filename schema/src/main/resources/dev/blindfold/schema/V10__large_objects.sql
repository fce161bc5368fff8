-- Stands for lo_from_bytea inside a statement. It makes the object empty, and notes it for the proxy to fill.
-- The proxy notes beforehand the contents that are NULL.
CREATE FUNCTION blindfold.new_object(wanted oid, content integer) RETURNS oid
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    noted text := current_setting('blindfold.new_objects');
    made  oid;
BEGIN
    IF strpos(noted, format(' %s:none', content)) = 0 THEN
        made := lo_create(wanted);
        PERFORM set_config('blindfold.new_objects', format('%s %s:%s', noted, content, made), true);
    END IF;
    RETURN made;
END $$;

-- The labelled columns of type oid. Each is marked by a statistics object, since that follows the column through
-- renames, drops and dumps, and changes no answer. Its comment is the label.
CREATE FUNCTION blindfold.object_labels()
RETURNS TABLE (objoid oid, objsubid integer, objnamespace oid, attname name, label text, mark text)
LANGUAGE plpgsql STABLE ROWS 5 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT a.attrelid, d.refobjsubid, c.relnamespace, a.attname, obj_description(s.oid, 'pg_statistic_ext'),
           format('%s.%I', s.stxnamespace::regnamespace, s.stxname)
    FROM pg_statistic_ext s
    JOIN pg_depend d ON d.classid = s.tableoid AND d.objid = s.oid AND d.refclassid = 'pg_class'::regclass
    JOIN pg_attribute a ON a.attrelid = d.refobjid AND a.attnum = d.refobjsubid
    JOIN pg_class c ON c.oid = a.attrelid
    JOIN pg_type t ON t.oid = a.atttypid
    WHERE starts_with(s.stxname, 'bf$objects$') AND 'oid'::regtype IN (t.oid, t.typbasetype);
END $$;

CREATE FUNCTION blindfold.all_labels()
RETURNS TABLE (objoid oid, objsubid integer, objnamespace oid, attname name, label text)
LANGUAGE sql STABLE ROWS 50 SET search_path = pg_catalog, pg_temp AS $$
    SELECT * FROM blindfold.added_labels()
    UNION ALL
    SELECT objoid, objsubid, objnamespace, attname, label FROM blindfold.object_labels()
$$;

-- The views and rules, among those that some relations reach, whose trees have a node that matches the pattern.
-- PostgreSQL records no dependency on its own functions and tables.
CREATE FUNCTION blindfold.rules_matching(relations oid[], names name[], pattern text) RETURNS SETOF name
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
    RETURN QUERY
    WITH RECURSIVE reached (oid) AS (
        SELECT c.oid FROM pg_class c WHERE c.oid = ANY (relations) OR (c.relname = ANY (names) AND c.oid >= 16384)
        UNION
        SELECT d.refobjid FROM reached JOIN pg_rewrite r ON r.ev_class = reached.oid
        JOIN pg_depend d ON d.classid = 'pg_rewrite'::regclass AND d.objid = r.oid AND d.refclassid = 'pg_class'::regclass
    )
    SELECT c.relname FROM reached JOIN pg_class c ON c.oid = reached.oid JOIN pg_rewrite r ON r.ev_class = c.oid
    WHERE r.ev_action::text ~ pattern;
END $$;
