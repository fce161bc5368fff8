-- What the trusted side may take from the schema: code that came through the proxy, or that an admin has adopted.
CREATE TABLE blindfold.definitions (
    kind       text NOT NULL,
    name       text NOT NULL,
    definition text NOT NULL
);

-- For an entry whose declared type is a domain: the domain's default, and the type under it.
CREATE TABLE blindfold.column_bases (
    column_id   integer PRIMARY KEY,
    default_sql text,
    base_type   regtype NOT NULL,
    modifier    integer NOT NULL
);

GRANT SELECT ON blindfold.column_bases, blindfold.definitions TO PUBLIC;

DO $$
BEGIN
    EXECUTE 'CREATE OR REPLACE VIEW blindfold.content AS ' || rtrim(pg_get_viewdef('blindfold.content'::regclass), ';')
         || ' UNION ALL SELECT ''definitions'', ARRAY[kind, name, definition], xmin FROM blindfold.definitions'
         || ' UNION ALL SELECT ''column_bases'', ARRAY[column_id::text, default_sql, base_type::oid::text, modifier::text], xmin'
         || ' FROM blindfold.column_bases';
END $$;

-- The users' objects that the finishing database may be given. A version changes whenever its object does. A table's row
-- type is listed if something uses it or the proxy asks for it.
CREATE FUNCTION blindfold.definition_versions(wanted oid[], extensions name[])
RETURNS TABLE (object oid, version text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN QUERY
    WITH used (oid) AS (
        SELECT CASE WHEN t.typelem <> 0 THEN t.typelem ELSE t.oid END FROM pg_type t WHERE t.oid = ANY (wanted || ARRAY(
            SELECT refobjid FROM pg_depend WHERE refclassid = 'pg_type'::regclass AND refobjid >= 16384 AND deptype = 'n'
            UNION SELECT declared_type FROM blindfold.columns))
    ), cell AS (
        SELECT oid FROM pg_type WHERE oid >= 16384 AND typnamespace = 'blindfold'::regnamespace
    ), found (class, oid, namespace, version) AS (
        SELECT t.tableoid, t.oid, t.typnamespace, concat(t.xmin, t.ctid, CASE t.typtype
            WHEN 'e' THEN (SELECT string_agg(concat(e.xmin, e.ctid), '' ORDER BY e.oid) FROM pg_enum e WHERE e.enumtypid = t.oid)
            WHEN 'd' THEN (SELECT string_agg(concat(k.xmin, k.ctid), '' ORDER BY k.oid) FROM pg_constraint k WHERE k.contypid = t.oid)
            -- An encrypted column's declared type can change while its row stays.
            WHEN 'c' THEN (
                SELECT string_agg(concat(a.xmin, a.ctid, CASE WHEN a.atttypid IN (TABLE cell) THEN (
                    SELECT concat(d, blindfold.declared_collation(a.atttypid)) FROM blindfold.declared_type(a.atttypid) d) END), '' ORDER BY a.attnum)
                FROM pg_attribute a WHERE a.attrelid = t.typrelid AND a.attnum > 0) END,
            (SELECT count(*) FROM pg_opclass c WHERE c.oid >= 16384 AND c.opcintype = t.oid))
        FROM pg_type t
        WHERE t.oid >= 16384 AND t.typnamespace <> 'blindfold'::regnamespace AND (t.typtype IN ('e', 'd', 'r') OR t.typtype = 'c'
            AND (t.oid IN (TABLE used) OR t.typrelid IN (SELECT c.oid FROM pg_class c WHERE c.relkind = 'c')))
        UNION ALL
        SELECT p.tableoid, p.oid, p.pronamespace, concat(p.xmin, p.ctid) FROM pg_proc p
        WHERE p.oid >= 16384 AND p.pronamespace <> 'blindfold'::regnamespace AND p.prokind <> 'p'
          AND p.prorettype NOT IN ('trigger'::regtype, 'event_trigger'::regtype)
        UNION ALL
        SELECT o.tableoid, o.oid, o.oprnamespace, concat(o.xmin, o.ctid) FROM pg_operator o WHERE o.oid >= 16384 AND o.oprcode <> 0
        UNION ALL
        SELECT c.tableoid, c.oid, NULL, concat(c.xmin, c.ctid) FROM pg_cast c WHERE c.oid >= 16384
        UNION ALL
        SELECT c.tableoid, c.oid, c.collnamespace, concat(c.xmin, c.ctid) FROM pg_collation c WHERE c.oid >= 16384
        UNION ALL
        SELECT d.tableoid, d.oid, d.dictnamespace, concat(d.xmin, d.ctid) FROM pg_ts_dict d WHERE d.oid >= 16384
        UNION ALL
        SELECT c.tableoid, c.oid, c.cfgnamespace, concat(c.xmin, c.ctid, (
            SELECT string_agg(m::text, '' ORDER BY m.maptokentype, m.mapseqno) FROM pg_ts_config_map m WHERE m.mapcfg = c.oid))
        FROM pg_ts_config c WHERE c.oid >= 16384
    )
    SELECT f.oid, hashtextextended(concat(f.version, n.nspname), 0)::text
    FROM found f LEFT JOIN pg_namespace n ON n.oid = f.namespace
    WHERE coalesce(n.nspname !~ '^(pg_|blindfold$|information_schema$)', true) AND NOT EXISTS (
        SELECT FROM pg_depend d WHERE d.classid = f.class AND d.objid = f.oid
        AND (d.deptype = 'e' OR d.deptype = 'i' AND f.class <> 'pg_type'::regclass) OFFSET 0)
    UNION ALL
    SELECT x.oid, hashtextextended(concat(x.xmin, x.ctid, x.extnamespace::regnamespace), 0)::text
    FROM pg_extension x WHERE x.extname = ANY (extensions);
END $$;

-- The columns of a composite type or a relation, as clients see them.
CREATE FUNCTION blindfold.declared_fields(relation oid)
RETURNS TABLE (number smallint, name name, type oid, modifier integer, sorting oid)
LANGUAGE plpgsql STABLE STRICT ROWS 10 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT a.attnum, a.attname, coalesce(d.atttypid, a.atttypid), coalesce(d.atttypmod, a.atttypmod),
           CASE WHEN d.atttypid IS NULL THEN a.attcollation ELSE blindfold.declared_collation(a.atttypid) END
    FROM pg_attribute a, blindfold.declared_type(a.atttypid) d
    WHERE a.attrelid = relation AND a.attnum > 0 AND NOT a.attisdropped AND NOT starts_with(a.attname, 'bf$')
    ORDER BY a.attnum;
END $$;

-- The statements that make each of those objects; none where that cannot be done. They print alike under any settings.
--   needs      the objects that must be there first
--   provides   those that come with it, such as a type's array and an extension's members
--   types      those among them, each as an array of facts that ends with an enum's labels
--   operands   an operator's types and its result's, or a cast's
--   note       a cast's context, a collation's version, or whether not everybody may call a function
CREATE FUNCTION blindfold.describe_definitions(objects oid[])
RETURNS TABLE (
    object oid, kind text, schema_name name, object_name name, identity text, statements text[], needs oid[], provides oid[],
    members text[], types text[], operands oid[], note text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off SET plan_cache_mode = force_generic_plan
SET "DateStyle" = 'ISO' SET "IntervalStyle" = 'postgres' SET "TimeZone" = 'UTC' SET extra_float_digits = 3
SET bytea_output = 'hex' SET quote_all_identifiers = off AS $$
BEGIN
    RETURN QUERY
    WITH found (class, oid, kind, namespace, name, statements, needs, operands, note) AS (
        SELECT t.tableoid, t.oid, CASE t.typtype WHEN 'e' THEN 'ENUM' WHEN 'd' THEN 'DOMAIN' WHEN 'r' THEN 'RANGE' ELSE 'COMPOSITE' END,
               t.typnamespace, t.typname,
               CASE WHEN NOT EXISTS (SELECT FROM pg_opclass c WHERE c.oid >= 16384 AND c.opcintype = t.oid) THEN ARRAY[CASE t.typtype
                   WHEN 'e' THEN format('CREATE TYPE %s AS ENUM (%s)', t.oid::regtype, (
                       SELECT string_agg(quote_literal(e.enumlabel), ', ' ORDER BY e.enumsortorder) FROM pg_enum e WHERE e.enumtypid = t.oid))
                   WHEN 'd' THEN concat_ws(' ', 'CREATE DOMAIN', t.oid::regtype, 'AS', format_type(t.typbasetype, t.typtypmod),
                       'COLLATE ' || nullif(t.typcollation, 0)::regcollation, CASE WHEN t.typnotnull THEN 'NOT NULL' END, (
                       SELECT string_agg(format('CONSTRAINT %I CHECK (%s)', k.conname, pg_get_expr(k.conbin, 0)), ' ' ORDER BY k.conname)
                       FROM pg_constraint k WHERE k.contypid = t.oid AND k.contype = 'c'))
                   WHEN 'r' THEN (
                       SELECT format('CREATE TYPE %s AS RANGE (%s)', t.oid::regtype, concat_ws(', ', 'subtype = ' || r.rngsubtype::regtype,
                           'collation = ' || nullif(r.rngcollation, 0)::regcollation, 'multirange_type_name = ' || r.rngmultitypid::regtype))
                       FROM pg_range r JOIN pg_opclass c ON c.oid = r.rngsubopc
                       WHERE r.rngtypid = t.oid AND r.rngcanonical = 0 AND c.opcdefault)
                   ELSE format('CREATE TYPE %s AS (%s)', t.oid::regtype, (
                       SELECT string_agg(concat_ws(' ', quote_ident(f.name), format_type(f.type, f.modifier),
                           'COLLATE ' || nullif(f.sorting, 0)::regcollation), ', ' ORDER BY f.number)
                       FROM blindfold.declared_fields(t.typrelid) f)) END] END,
               ARRAY[t.typbasetype, t.typcollation] || ARRAY(
                   SELECT unnest(ARRAY[f.type, f.sorting]) FROM blindfold.declared_fields(t.typrelid) f
                   UNION SELECT unnest(ARRAY[r.rngsubtype, r.rngcollation]) FROM pg_range r WHERE r.rngtypid = t.oid
                   UNION SELECT d.refobjid FROM pg_constraint k JOIN pg_depend d ON d.classid = k.tableoid AND d.objid = k.oid
                   WHERE k.contypid = t.oid AND d.refobjid <> t.oid),
               NULL::oid[], NULL
        FROM pg_type t WHERE t.oid = ANY (objects)
        UNION ALL
        SELECT p.tableoid, p.oid, CASE p.prokind WHEN 'a' THEN 'AGGREGATE' ELSE 'FUNCTION' END, p.pronamespace, p.proname,
               CASE WHEN p.prokind = 'a' THEN ARRAY(
                        SELECT format('CREATE AGGREGATE %s.%I(%s) (%s)', p.pronamespace::regnamespace, p.proname,
                            CASE WHEN p.pronargs = 0 THEN '*' ELSE pg_get_function_arguments(p.oid) END, concat_ws(', ',
                            'sfunc = ' || a.aggtransfn, 'stype = ' || a.aggtranstype::regtype,
                            'finalfunc = ' || nullif(a.aggfinalfn::oid, 0)::regproc, CASE WHEN a.aggfinalextra THEN 'finalfunc_extra' END,
                            'initcond = ' || quote_literal(a.agginitval)))
                        FROM pg_aggregate a WHERE a.aggfnoid = p.oid AND a.aggkind = 'n' AND a.aggtranstype <> 'internal'::regtype
                          AND a.aggmtransfn = 0)
                    WHEN l.lanname IN ('sql', 'plpgsql') AND NOT p.proleakproof AND p.prosupport = 0
                    THEN ARRAY[pg_get_functiondef(p.oid)] END,
               NULL, NULL,
               CASE WHEN p.prokind = 'a' AND p.proparallel = 's' AND EXISTS (
                        SELECT FROM pg_aggregate a WHERE a.aggfnoid = p.oid AND a.aggcombinefn::oid >= 16384
                                                     AND a.aggcombinefn <> a.aggtransfn) THEN 'combines'
                    WHEN p.proacl IS NOT NULL AND NOT has_function_privilege('public', p.oid, 'EXECUTE') THEN 'restricted' END
        FROM pg_proc p JOIN pg_language l ON l.oid = p.prolang WHERE p.oid = ANY (objects)
        UNION ALL
        SELECT o.tableoid, o.oid, 'OPERATOR', o.oprnamespace, o.oprname,
               ARRAY[format('CREATE OPERATOR %s.%s (%s)', o.oprnamespace::regnamespace, o.oprname, concat_ws(', ',
                   'function = ' || o.oprcode, 'leftarg = ' || nullif(o.oprleft, 0)::regtype, 'rightarg = ' || o.oprright::regtype))],
               NULL, array_remove(ARRAY[o.oprleft, o.oprright, o.oprresult], 0), NULL
        FROM pg_operator o WHERE o.oid = ANY (objects)
        UNION ALL
        SELECT c.tableoid, c.oid, 'CAST', NULL, '',
               ARRAY[format('CREATE CAST (%s AS %s) %s%s', c.castsource::regtype, c.casttarget::regtype,
                   CASE c.castmethod WHEN 'f' THEN 'WITH FUNCTION ' || c.castfunc::regprocedure WHEN 'i' THEN 'WITH INOUT'
                        ELSE 'WITHOUT FUNCTION' END,
                   CASE c.castcontext WHEN 'i' THEN ' AS IMPLICIT' WHEN 'a' THEN ' AS ASSIGNMENT' END)],
               NULL, ARRAY[c.castsource, c.casttarget], c.castcontext::text
        FROM pg_cast c WHERE c.oid = ANY (objects)
        UNION ALL
        SELECT c.tableoid, c.oid, 'COLLATION', c.collnamespace, c.collname,
               ARRAY[format('CREATE COLLATION %s (%s)', c.oid::regcollation, concat_ws(', ',
                   'provider = ' || CASE c.collprovider WHEN 'i' THEN 'icu' WHEN 'b' THEN 'builtin' ELSE 'libc' END,
                   'locale = ' || quote_literal(coalesce(j ->> 'colllocale', j ->> 'colliculocale')),
                   'lc_collate = ' || quote_literal(c.collcollate), 'lc_ctype = ' || quote_literal(c.collctype),
                   'deterministic = ' || c.collisdeterministic, 'rules = ' || quote_literal(j ->> 'collicurules')))],
               NULL, NULL, pg_collation_actual_version(c.oid)
        FROM pg_collation c, to_jsonb(c) j WHERE c.oid = ANY (objects)
        UNION ALL
        SELECT d.tableoid, d.oid, 'DICTIONARY', d.dictnamespace, d.dictname,
               ARRAY[format('CREATE TEXT SEARCH DICTIONARY %s (%s)', d.oid::regdictionary, concat_ws(', ',
                   format('template = %s.%I', t.tmplnamespace::regnamespace, t.tmplname), d.dictinitoption))],
               NULL, NULL, NULL
        FROM pg_ts_dict d JOIN pg_ts_template t ON t.oid = d.dicttemplate WHERE d.oid = ANY (objects)
        UNION ALL
        SELECT c.tableoid, c.oid, 'CONFIGURATION', c.cfgnamespace, c.cfgname,
               format('CREATE TEXT SEARCH CONFIGURATION %s (parser = %s.%I)', c.oid::regconfig, p.prsnamespace::regnamespace, p.prsname)
               || ARRAY(SELECT format('ALTER TEXT SEARCH CONFIGURATION %s ADD MAPPING FOR %I WITH %s', c.oid::regconfig, t.alias,
                                      string_agg(m.mapdict::regdictionary::text, ', ' ORDER BY m.mapseqno))
                        FROM pg_ts_config_map m JOIN ts_token_type(p.oid) t ON t.tokid = m.maptokentype
                        WHERE m.mapcfg = c.oid GROUP BY t.alias ORDER BY t.alias COLLATE "C"),
               NULL, NULL, NULL
        FROM pg_ts_config c JOIN pg_ts_parser p ON p.oid = c.cfgparser WHERE c.oid = ANY (objects)
        UNION ALL
        SELECT x.tableoid, x.oid, 'EXTENSION', x.extnamespace, x.extname,
               ARRAY[format('CREATE EXTENSION %I SCHEMA %s VERSION %L', x.extname, x.extnamespace::regnamespace, x.extversion)],
               NULL, NULL, NULL
        FROM pg_extension x WHERE x.oid = ANY (objects)
    )
    SELECT f.oid, f.kind, n.nspname, f.name, (pg_identify_object(f.class, f.oid, 0)).identity COLLATE "default",
           coalesce(array_remove(f.statements, NULL), '{}') COLLATE "default",
           ARRAY(SELECT DISTINCT need FROM unnest(coalesce(f.needs, ARRAY(
                     SELECT d.refobjid FROM pg_depend d
                     WHERE d.classid = f.class AND d.objid = f.oid AND d.deptype = 'n'
                       AND d.refclassid NOT IN ('pg_namespace'::regclass, 'pg_language'::regclass)))) need
                 WHERE need >= 16384 ORDER BY need),
           made.oids,
           ARRAY(SELECT p.proname::text FROM pg_proc p WHERE p.oid = ANY (made.oids)
                 UNION SELECT o.oprname FROM pg_operator o WHERE o.oid = ANY (made.oids)) COLLATE "default",
           ARRAY(SELECT (ARRAY[t.oid::text, t.typname::text, t.typtype::text, t.typcollation::text, t.typarray::text,
                               t.typbasetype::text, t.typtypmod::text]
                         || ARRAY(SELECT e.enumlabel::text FROM pg_enum e WHERE e.enumtypid = t.oid ORDER BY e.enumsortorder))::text
                 FROM pg_type t WHERE t.oid = ANY (made.oids) AND t.typarray <> 0) COLLATE "default",
           coalesce(f.operands, '{}'), coalesce(f.note, '') COLLATE "default"
    FROM found f LEFT JOIN pg_namespace n ON n.oid = f.namespace,
    LATERAL (SELECT ARRAY(
        WITH RECURSIVE part (class, oid) AS (
            SELECT f.class, f.oid
            UNION
            SELECT d.classid, d.objid FROM part, LATERAL (
                SELECT * FROM pg_depend d WHERE d.refclassid = part.class AND d.refobjid = part.oid AND d.deptype IN ('e', 'i') OFFSET 0) d)
        SELECT part.oid FROM part) AS oids) made;
END $$;
