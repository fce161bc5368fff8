-- What rewritten INSERT, UPDATE, DELETE and MERGE statements call, and the look-ups that plan them.

-- The next ciphertext of a pool: four bytes of width, then ciphertexts of that width. A setting that is local to the
-- transaction keeps the place, beside the pool's last bytes, which tell it from the pool of an earlier statement.
CREATE FUNCTION blindfold.draw(pool bytea, counter integer) RETURNS bytea
LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    setting text := 'blindfold_pool.place' || counter;
    tag     text := encode(substr(pool, greatest(1, length(pool) - 15)), 'hex');
    noted   text := current_setting(setting, true);
    width   integer := ('x' || encode(substr(pool, 1, 4), 'hex'))::bit(32)::integer;
    place   integer := CASE WHEN split_part(noted, ' ', 1) = tag THEN split_part(noted, ' ', 2)::integer ELSE 5 END;
BEGIN
    IF place > length(pool) THEN
        RAISE feature_not_supported USING
            MESSAGE = 'the statement writes more rows than the proxy could foresee, and each needs a ciphertext of its own',
            HINT = 'Write fewer rows at a time, or write to the table in a statement of its own.';
    END IF;
    noted := set_config(setting, tag || ' ' || (place + width), true);
    RETURN substr(pool, place, width);
END $$;

-- Raises the error of a check that the proxy has found a value to fail, once there is a row to take the value.
CREATE FUNCTION blindfold.reject(table_name text, check_name text) RETURNS bytea
LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RAISE check_violation USING TABLE = table_name, CONSTRAINT = check_name,
        MESSAGE = format('new row for relation "%s" violates check constraint "%s"', table_name, check_name);
END $$;

-- What bears on how the current role's writes to a relation can run. A row with no names states a trait.
CREATE FUNCTION blindfold.describe_writes(target oid) RETURNS TABLE (what text, names text[])
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    WITH policies AS (
        SELECT polcmd, array_agg(rule ORDER BY rule) AS rules
        FROM (SELECT polcmd, concat_ws(' ', polpermissive, polroles, pg_get_expr(polqual, polrelid)) AS rule
              FROM pg_policy WHERE polrelid = target AND row_security_active(target)) p
        GROUP BY polcmd
    )
    SELECT 'KEY', ARRAY(
        SELECT a.attname::text FROM pg_attribute a
        WHERE a.attrelid = target AND a.attnum = ANY (i.indkey[0:i.indnkeyatts - 1]) ORDER BY a.attnum)
    FROM pg_index i
    WHERE i.indrelid = target AND i.indisunique AND i.indimmediate AND i.indisvalid
      AND i.indexprs IS NULL AND i.indpred IS NULL
    UNION ALL
    SELECT 'SEQUENCE', ARRAY[a.attname::text, s.relname::text]
    FROM pg_attrdef d
    JOIN pg_attribute a ON a.attrelid = d.adrelid AND a.attnum = d.adnum
    JOIN pg_depend n ON n.classid = 'pg_attrdef'::regclass AND n.objid = d.oid AND n.refclassid = 'pg_class'::regclass
    JOIN pg_class s ON s.oid = n.refobjid AND s.relkind = 'S'
    WHERE d.adrelid = target
    UNION ALL
    SELECT 'UNGRANTED', ARRAY[a.attname::text] FROM pg_attribute a
    WHERE a.attrelid = target AND a.attnum > 0 AND NOT a.attisdropped
      AND NOT has_column_privilege(target, a.attnum, 'INSERT') AND has_any_column_privilege(target, 'INSERT')
    UNION ALL
    SELECT trait, '{}' FROM (VALUES
        ('CHILDREN', EXISTS (SELECT FROM pg_class c WHERE c.oid = target AND c.relkind = 'r' AND c.relhassubclass)),
        ('RULES', EXISTS (SELECT FROM pg_rewrite r WHERE r.ev_class = target AND r.ev_type <> '1')),
        -- The attributes are ctid and tableoid.
        ('ADDRESS_DENIED', NOT (has_column_privilege(target, -1::smallint, 'SELECT') AND has_column_privilege(target, -6::smallint, 'SELECT'))
            AND (has_any_column_privilege(target, 'UPDATE, INSERT') OR has_table_privilege(target, 'DELETE'))),
        ('LOCK_DENIED', has_table_privilege(target, 'DELETE') AND NOT has_any_column_privilege(target, 'UPDATE')),
        ('ROW_SECURITY', row_security_active(target)),
        ('DELETE_POLICIES', (SELECT rules FROM policies WHERE polcmd = 'd') IS DISTINCT FROM (SELECT rules FROM policies WHERE polcmd = 'w')),
        ('SELECT_POLICIES', (SELECT rules FROM policies WHERE polcmd = 'r') IS DISTINCT FROM (SELECT rules FROM policies WHERE polcmd = 'w'))
    ) traits (trait, holds) WHERE holds
    ORDER BY 1, 2;
END $$;

-- Whether the users' and extensions' routines of a name may make random values, themselves or by those that they name,
-- and whether all of them are compiled code. Nothing more can be known of such code than that it is volatile.
CREATE FUNCTION blindfold.describe_randomness(routine_name name, OUT draws boolean, OUT compiled boolean)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    WITH RECURSIVE routines AS NOT MATERIALIZED (
        SELECT p.proname, p.provolatile, l.lanname IN ('c', 'internal') AS native,
               coalesce(pg_get_function_sqlbody(p.oid), p.prosrc) AS body
        FROM pg_proc p JOIN pg_language l ON l.oid = p.prolang WHERE p.oid >= 16384
    ), reached AS (
        SELECT * FROM routines WHERE proname = routine_name
        UNION
        SELECT called.* FROM reached, regexp_matches(reached.body, '(\w+)"?\s*\(', 'g') word
        JOIN routines called ON called.proname IN (word[1]::name, lower(word[1])::name)
        WHERE NOT reached.native
    )
    SELECT coalesce(bool_or(CASE WHEN native THEN provolatile = 'v'
                                 ELSE body ~* 'random|\mrand\M|\muuidv?[147]\M|\marray_(shuffle|sample)\M' END), false),
           coalesce(bool_and(native), false)
    INTO draws, compiled FROM reached;
END $$;
