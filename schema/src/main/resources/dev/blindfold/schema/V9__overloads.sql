-- What the proxy needs to choose among the functions or operators of one name as PostgreSQL does.

DROP FUNCTION blindfold.describe_routine(name, name[]);

-- One row for each overload that no other hides. Its place is its schema's in the search path. Its result's column names
-- are empty for a scalar, and null if a call decides them.
CREATE FUNCTION blindfold.routine_overloads(routine_name name, schemas name[])
RETURNS TABLE (
    routine oid, builtin boolean, schema_name name, place integer, kind "char", volatility "char", returns_set boolean,
    parameters text, parameter_names text[], variadic_type oid, defaults smallint, column_names text[], seeds boolean)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT DISTINCT ON (p.proargtypes)
           p.oid, n.nspname = 'pg_catalog' AND p.oid < 16384, n.nspname, coalesce(array_position(schemas, n.nspname), 1),
           p.prokind, p.provolatile, p.proretset, p.proargtypes::text,
           ARRAY(SELECT coalesce(a.name, '') FROM unnest(p.proargnames, p.proargmodes) WITH ORDINALITY a (name, mode, number)
                 WHERE coalesce(a.mode, 'i') IN ('i', 'b', 'v') ORDER BY a.number),
           p.provariadic, p.pronargdefaults,
           CASE WHEN t.typtype = 'c' THEN ARRAY(
                    SELECT a.attname::text FROM pg_attribute a
                    WHERE a.attrelid = t.typrelid AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum)
                WHEN cardinality(outputs.names) > 1 THEN ARRAY(
                    SELECT coalesce(nullif(o.name, ''), 'column' || o.number)
                    FROM unnest(outputs.names) WITH ORDINALITY o (name, number) ORDER BY o.number)
                WHEN t.typcategory = 'C' OR t.typname IN
                     ('record', 'anyelement', 'anynonarray', 'anycompatible', 'anycompatiblenonarray') THEN NULL
                ELSE array_remove(array_remove(outputs.names, ''), NULL) END,
           CASE WHEN p.provolatile = 'v' THEN coalesce(pg_get_function_sqlbody(p.oid), p.prosrc) ILIKE '%setseed%'
                ELSE false END
    FROM pg_proc p
    JOIN pg_namespace n ON n.oid = p.pronamespace
    JOIN pg_type t ON t.oid = p.prorettype,
    LATERAL (SELECT ARRAY(
        SELECT a.name FROM unnest(p.proargnames, p.proargmodes) WITH ORDINALITY a (name, mode, number)
        WHERE a.mode IN ('o', 'b', 't') ORDER BY a.number) AS names) outputs
    WHERE p.proname = routine_name
      -- Only a call that names the temporary schema finds a routine there.
      AND CASE WHEN n.oid = pg_my_temp_schema() THEN cardinality(schemas) = 1 AND schemas[1] IN ('pg_temp', n.nspname)
               ELSE n.nspname = ANY (schemas) END
    ORDER BY p.proargtypes, array_position(schemas, n.nspname);
END $$;

-- The same for an operator. A prefix operator has one parameter.
CREATE FUNCTION blindfold.operator_overloads(symbol name, schemas name[])
RETURNS TABLE (builtin boolean, schema_name name, place integer, parameters text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT o.oid < 16384, n.nspname, array_position(schemas, n.nspname), concat_ws(' ', nullif(o.oprleft, 0), o.oprright)
    FROM pg_operator o JOIN pg_namespace n ON n.oid = o.oprnamespace
    WHERE o.oprname = symbol AND n.nspname = ANY (schemas) AND n.oid <> pg_my_temp_schema()
    ORDER BY o.oid;
END $$;

-- Some types, and those that they are made of. An element is that of an array, a range or a multirange.
CREATE FUNCTION blindfold.type_traits(types oid[])
RETURNS TABLE (type_oid oid, kind "char", category "char", preferred boolean, base oid, element oid, implicit_casts text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
    RETURN QUERY
    WITH RECURSIVE described AS NOT MATERIALIZED (
        SELECT t.oid, t.typtype, t.typcategory, t.typispreferred, t.typbasetype,
               CASE WHEN t.typtype IN ('r', 'm')
                    THEN (SELECT r.rngsubtype FROM pg_range r WHERE t.oid IN (r.rngtypid, r.rngmultitypid))
                    WHEN t.typlen = -1 THEN t.typelem ELSE 0 END AS part
        FROM pg_type t
    ), reached (oid) AS (
        SELECT unnest(types)
        UNION
        SELECT unnest(ARRAY[d.typbasetype, d.part]) FROM reached JOIN described d USING (oid)
    )
    SELECT d.oid, d.typtype, d.typcategory, d.typispreferred, d.typbasetype, d.part,
           array_to_string(ARRAY(SELECT c.casttarget FROM pg_cast c WHERE c.castsource = d.oid AND c.castcontext = 'i'), ' ')
    FROM reached JOIN described d USING (oid);
END $$;

-- What users have added that a statement can use without naming a schema:
--   operator        one that values of built-in types, enums or domains could meet
--   configuration   a text search configuration
--   override        one that has a built-in one's name, or a built-in one with a user's dictionary
--   cast            a function that casts one built-in type to another; it has no name here unless it takes one argument
--   seeder          a routine that calls setseed, and that a trigger, a view or another routine may call
CREATE FUNCTION blindfold.additions(schemas name[])
RETURNS TABLE (what text, schema_name name, object_name name, source oid, target oid)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN QUERY
    SELECT DISTINCT 'operator', NULL::name, o.oprname, 0::oid, 0::oid
    FROM pg_operator o
    WHERE o.oid >= 16384 AND (SELECT n.nspname FROM pg_namespace n WHERE n.oid = o.oprnamespace) = ANY (schemas)
      AND EXISTS (
        SELECT FROM pg_type t
        WHERE t.oid IN (o.oprleft, o.oprright) AND (
            t.oid < 16384 OR t.typtype IN ('e', 'd') OR t.oid IN (
                SELECT c.casttarget FROM pg_cast c WHERE c.castcontext = 'i' AND c.castsource < 16384 AND c.oid >= 16384))
        OFFSET 0)
    UNION ALL
    SELECT CASE WHEN c.cfgname IN (SELECT b.cfgname FROM pg_ts_config b WHERE b.oid < 16384) THEN 'override'
                ELSE 'configuration' END, NULL, c.cfgname, 0, 0
    FROM pg_ts_config c JOIN pg_namespace n ON n.oid = c.cfgnamespace
    WHERE CASE WHEN c.oid < 16384 THEN c.oid IN (SELECT m.mapcfg FROM pg_ts_config_map m WHERE m.mapdict >= 16384)
               ELSE n.nspname = ANY (schemas) AND NOT EXISTS (
                   SELECT FROM pg_ts_config b
                   WHERE b.cfgname = c.cfgname AND b.oid < 16384
                     AND array_position(schemas, 'pg_catalog') < array_position(schemas, n.nspname)) END
    UNION ALL
    SELECT 'cast', n.nspname, CASE WHEN p.pronargs = 1 THEN p.proname END, c.castsource, c.casttarget
    FROM pg_cast c JOIN pg_proc p ON p.oid = c.castfunc JOIN pg_namespace n ON n.oid = p.pronamespace
    WHERE c.oid >= 16384 AND c.castsource < 16384 AND c.casttarget < 16384
    UNION ALL
    SELECT 'seeder', NULL, p.proname, 0, 0
    FROM pg_proc p
    WHERE p.oid >= 16384 AND
          CASE WHEN p.pronamespace <> 'blindfold'::regnamespace
                    AND coalesce(pg_get_function_sqlbody(p.oid), p.prosrc) ILIKE '%setseed%'
               THEN EXISTS (SELECT FROM pg_depend d WHERE d.refclassid = 'pg_proc'::regclass AND d.refobjid = p.oid)
                    OR EXISTS (SELECT FROM pg_proc c WHERE c.oid >= 16384 AND strpos(lower(c.prosrc), lower(p.proname)) > 0)
           END;
END $$;
