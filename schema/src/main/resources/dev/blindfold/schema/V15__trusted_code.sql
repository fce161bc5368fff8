-- Routines and triggers that run on the trusted side. The database keeps a placeholder for each, which raises when it is
-- reached and carries what was declared. The proxy runs that only if its digest is in the authenticated catalog.

-- The body of a routine's placeholder. The declared language and body follow as comments; 1 is this form's version.
CREATE FUNCTION blindfold.placeholder(language_name text, body text) RETURNS text
LANGUAGE sql IMMUTABLE STRICT
RETURN E'BEGIN RAISE feature_not_supported USING\n'
    || E'MESSAGE = ''this routine handles encrypted columns, so only the proxy can run it'',\n'
    || E'HINT = ''Call it through the proxy, and not from a default, a check, an index or a rule.''; END\n'
    || '-- blindfold 1 ' || language_name || replace(replace(E'\n' || body, E'\n', E'\n-- '), E'\r', E'\r-- ');

-- These two are null for any body but a placeholder's.
CREATE FUNCTION blindfold.declared_language(source text) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN CASE WHEN starts_with(source, blindfold.placeholder('sql', '')) THEN 'sql'
            WHEN starts_with(source, blindfold.placeholder('plpgsql', '')) THEN 'plpgsql' END;

CREATE FUNCTION blindfold.declared_body(source text) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN replace(replace(substr(source, length(blindfold.placeholder(blindfold.declared_language(source), '')) + 1),
                       E'\r-- ', E'\r'), E'\n-- ', E'\n');

CREATE FUNCTION blindfold.is_unquoted(language_name text, body text) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN language_name = 'sql' AND body ~* '^(BEGIN|RETURN)\M';

-- The CREATE OR REPLACE that gives a routine another language and body.
CREATE FUNCTION blindfold.redefinition(target oid, language_name text, body text) RETURNS text
LANGUAGE sql STABLE STRICT
RETURN (
    SELECT regexp_replace(left(printed, -1 - coalesce(
               length(pg_catalog.pg_get_function_sqlbody(target)),
               3 + length(p.prosrc) + 2 * length(substring(printed FROM '(\$\w*\$)\n$')))),
               '\n LANGUAGE \S+', E'\n LANGUAGE ' || language_name)
        || CASE WHEN blindfold.is_unquoted(language_name, body) THEN body ELSE 'AS ' || tag || '$' || body || tag || '$' END
        || E'\n'
    FROM pg_proc p, pg_catalog.pg_get_functiondef(target) printed, LATERAL (
        SELECT tag FROM generate_series(0, 99) n,
             concat(CASE p.prokind WHEN 'p' THEN '$procedure' ELSE '$function' END, repeat('x', n)) tag
        WHERE strpos(body, tag) = 0 LIMIT 1) quoting
    WHERE p.oid = target);

CREATE FUNCTION blindfold.pg_get_functiondef(target oid) RETURNS text
LANGUAGE sql STABLE STRICT
RETURN coalesce(
    (SELECT blindfold.redefinition(target, blindfold.declared_language(prosrc), blindfold.declared_body(prosrc))
     FROM pg_proc WHERE oid = target),
    pg_catalog.pg_get_functiondef(target));

CREATE FUNCTION blindfold.pg_get_function_sqlbody(target oid) RETURNS text
LANGUAGE sql STABLE STRICT
RETURN coalesce(
    (SELECT body FROM pg_proc, blindfold.declared_body(prosrc) body
     WHERE oid = target AND blindfold.is_unquoted(blindfold.declared_language(prosrc), body)),
    pg_catalog.pg_get_function_sqlbody(target));

-- What pg_proc would say of a placeholder's routine.
CREATE FUNCTION blindfold.declared_source(source text) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN CASE WHEN blindfold.is_unquoted(blindfold.declared_language(source), blindfold.declared_body(source)) THEN ''
            ELSE blindfold.declared_body(source) END;

CREATE FUNCTION blindfold.declared_prolang(source text) RETURNS oid
LANGUAGE sql STABLE
RETURN (SELECT oid FROM pg_language WHERE lanname = blindfold.declared_language(source));

-- The WHEN of a trigger's placeholder, with the declared one as its argument. It never lets the trigger fire, and stops
-- every write but the one that the proxy has marked, whose triggers the proxy fires itself. For that write's ON UPDATE
-- actions, it lets as many pass as the proxy has seen to.
CREATE FUNCTION blindfold.fired_by_proxy(condition text) RETURNS boolean
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    passes bigint;
BEGIN
    IF current_setting('blindfold_trigger.depth', true) = pg_trigger_depth()::text THEN
        RETURN false;
    END IF;
    passes := nullif(current_setting('blindfold_trigger.passes', true), '');
    IF passes > 0 THEN
        RETURN set_config('blindfold_trigger.passes', (passes - 1)::text, true) IS NULL;
    END IF;
    RAISE feature_not_supported USING
        MESSAGE = 'this write would skip a trigger that handles encrypted columns, which only the proxy can fire',
        HINT = 'Write to the table itself through the proxy, and not by a cascade, a rule or its parent.';
END $$;

-- A printed trigger in four parts: up to WHEN, the declared condition, the rest, and whether it is a placeholder.
CREATE FUNCTION blindfold.trigger_parts(printed text, OUT head text, OUT condition text, OUT tail text, OUT moved boolean)
LANGUAGE sql IMMUTABLE STRICT
BEGIN ATOMIC
    SELECT part[1], CASE WHEN carried IS NULL THEN part[2] ELSE nullif(replace(carried, '''''', ''''), '') END, part[3],
           carried IS NOT NULL
    FROM regexp_match(printed, $re$^((?:[^"']|"[^"]*")* FOR EACH (?:ROW|STATEMENT) )(?:WHEN \(((?:[^"']|"[^"]*"|'[^']*')*)\) )?(EXECUTE FUNCTION .*)$$re$) part,
         substring(part[2], $re$^(?:"?blindfold"?\.)?"?fired_by_proxy"?\('(.*)'::"?text"?\)$$re$) carried;
END;

-- A WHEN that compares cells is printed with a cast of each.
CREATE FUNCTION blindfold.without_casts(printed text, target oid) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    field text;
BEGIN
    IF strpos(printed, '::bytea') > 0 THEN
        FOR field IN SELECT side || quote_ident(c.attname) FROM pg_trigger t, blindfold.cells() c, unnest('{old.,new.}'::text[]) side
                     WHERE t.oid = target AND c.attrelid = t.tgrelid LOOP
            printed := replace(replace(printed, '(' || field || ')::bytea', field), field || '::bytea', field);
        END LOOP;
    END IF;
    RETURN printed;
END $$;

CREATE FUNCTION blindfold.pg_get_triggerdef(target oid, pretty boolean DEFAULT false) RETURNS text
LANGUAGE sql STABLE STRICT
RETURN (SELECT CASE WHEN strpos(printed, 'fired_by_proxy') = 0 THEN blindfold.without_casts(printed, target)
                    ELSE (SELECT concat(head, 'WHEN (' || coalesce(bare, condition) || ') ', tail)
                          FROM blindfold.trigger_parts(printed), substring(CASE WHEN pretty THEN condition END, '^\(([^()]*)\)$') bare) END
        FROM pg_catalog.pg_get_triggerdef(target, pretty) printed);

CREATE FUNCTION blindfold.has_condition(target oid) RETURNS boolean
LANGUAGE sql STABLE STRICT
RETURN (blindfold.trigger_parts(pg_catalog.pg_get_triggerdef(target))).condition IS NOT NULL;

-- A body that does what a compiled routine does, for the proxy to run in its place.
CREATE FUNCTION blindfold.equivalent(routine oid) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN CASE routine WHEN 'pg_catalog.suppress_redundant_updates_trigger'::regproc::oid THEN $$
BEGIN
    IF TG_WHEN <> 'BEFORE' OR TG_LEVEL <> 'ROW' OR TG_OP <> 'UPDATE' THEN
        RAISE trigger_protocol_violated;
    ELSIF NEW::text = OLD::text THEN
        RETURN NULL;
    END IF;
    RETURN NEW;
END $$ END;

DROP FUNCTION blindfold.routine_bodies(oid[], name[]);

-- Routines as declared: those given, and the users' that have one of the names, or one of the words in their text or types.
-- An aggregate's body calls its functions. The settings make the printed parts the same for every session.
CREATE FUNCTION blindfold.stored_routines(routines oid[], names name[], words text[])
RETURNS TABLE (
    routine oid, schema_name name, routine_name name, kind "char", language_name text, body text, result oid,
    returns_set boolean, is_strict boolean, volatility "char", definer boolean, owner_name name, settings text[],
    argument_names text[], argument_modes text[], argument_types text[], argument_defaults text[], row_types text[],
    moved boolean, replaceable boolean, version xid)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off SET plan_cache_mode = force_generic_plan
SET DateStyle = 'ISO, MDY' SET TimeZone = 'UTC' SET IntervalStyle = 'postgres' SET extra_float_digits = 3
SET bytea_output = 'hex' SET quote_all_identifiers = off AS $$
BEGIN
    IF cardinality(words) > 0 THEN
        routines := routines || ARRAY(
            SELECT p.oid FROM pg_proc p, lower(concat(
                p.proname, ' ', p.prosrc, pg_catalog.pg_get_function_sqlbody(p.oid), ' ', pg_get_function_arguments(p.oid), ' ',
                p.prorettype::regtype)) whole
            WHERE p.oid >= 16384 AND p.pronamespace <> 'blindfold'::regnamespace AND p.probin IS NULL
              AND EXISTS (SELECT FROM unnest(words) word WHERE strpos(whole, lower(word)) > 0));
    END IF;
    RETURN QUERY
    SELECT p.oid, CASE WHEN n.oid = pg_my_temp_schema() THEN 'pg_temp' ELSE n.nspname END, p.proname, p.prokind,
           CASE WHEN p.prokind = 'a' THEN 'sql' WHEN blindfold.equivalent(p.oid) IS NOT NULL THEN 'plpgsql' ELSE coalesce(
               blindfold.declared_language(p.prosrc), (SELECT l.lanname FROM pg_language l WHERE l.oid = p.prolang)) END,
           CASE p.prokind WHEN 'a' THEN (
               SELECT 'SELECT ' || string_agg(step::text || '()', ', ') FROM pg_aggregate a,
               unnest(ARRAY[a.aggtransfn, a.aggfinalfn, a.aggcombinefn, a.aggmtransfn, a.aggmfinalfn]) step
               WHERE a.aggfnoid = p.oid AND step <> 0)
           ELSE coalesce(blindfold.declared_body(p.prosrc), blindfold.equivalent(p.oid),
                         pg_catalog.pg_get_function_sqlbody(p.oid), p.prosrc) END,
           p.prorettype, p.proretset, p.proisstrict, p.provolatile, p.prosecdef, pg_get_userbyid(p.proowner),
           coalesce(p.proconfig, '{}'), coalesce(p.proargnames, '{}'), coalesce(p.proargmodes::text[], '{}'), types.list::text[],
           ARRAY(SELECT coalesce(pg_get_function_arg_default(p.oid, place), '')
                 FROM generate_series(1, cardinality(types.list)) place WHERE p.pronargdefaults > 0),
           ARRAY(SELECT c.relname::text FROM unnest(types.list || p.prorettype) used,
                 LATERAL (SELECT t.oid, t.typelem FROM pg_type t WHERE t.oid = used AND used >= 16384 OFFSET 0) t,
                 LATERAL (SELECT r.typrelid FROM pg_type r WHERE r.oid IN (t.oid, t.typelem) OFFSET 0) r,
                 LATERAL (SELECT relname FROM pg_class WHERE oid = r.typrelid OFFSET 0) c),
           blindfold.declared_language(p.prosrc) IS NOT NULL,
           pg_has_role(p.proowner, 'USAGE') AND has_schema_privilege(n.oid, 'CREATE'), p.xmin
    FROM (SELECT unnest(routines) UNION
          SELECT found.oid FROM unnest(names) name, LATERAL (
              SELECT oid FROM pg_proc WHERE proname = name AND oid >= 16384 AND pronamespace <> 'blindfold'::regnamespace
              OFFSET 0) found) wanted (oid),
         LATERAL (SELECT xmin, * FROM pg_proc WHERE oid = wanted.oid OFFSET 0) p,
         LATERAL (SELECT oid, nspname FROM pg_namespace WHERE oid = p.pronamespace OFFSET 0) n,
         LATERAL (SELECT coalesce(p.proallargtypes, ARRAY(SELECT unnest(p.proargtypes))) AS list) types
    WHERE NOT pg_is_other_temp_schema(n.oid)
    ORDER BY p.oid;
END $$;

-- Users' triggers as declared, on some tables or on all. A partition's copy of a trigger has the root that it came from.
-- INSTEAD OF can have no WHEN, so such a trigger stays as it is, behind a placeholder named bf$guard.
CREATE FUNCTION blindfold.stored_triggers(tables oid[])
RETURNS TABLE (
    id oid, relation oid, schema_name text, relation_name text, root_schema text, root_name text,
    trigger_name name, type smallint, fires boolean, routine oid, arguments text, column_names text[],
    head text, condition text, tail text, moved boolean, old_table name, new_table name, is_deferrable boolean,
    is_deferred boolean, replaceable boolean)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off SET plan_cache_mode = force_generic_plan
SET DateStyle = 'ISO, MDY' SET TimeZone = 'UTC' SET IntervalStyle = 'postgres' SET extra_float_digits = 3
SET bytea_output = 'hex' SET quote_all_identifiers = off AS $$
BEGIN
    tables := coalesce(tables, ARRAY(SELECT DISTINCT tgrelid FROM pg_trigger WHERE NOT tgisinternal));
    RETURN QUERY
    SELECT t.oid, t.tgrelid, own.names[1], own.names[2], root.names[1], root.names[2], t.tgname, t.tgtype,
           t.tgenabled IN ('A', CASE current_setting('session_replication_role') WHEN 'replica' THEN 'R' ELSE 'O' END::"char"),
           t.tgfoid, encode(t.tgargs, 'hex'),
           ARRAY(SELECT a.attname::text FROM pg_attribute a WHERE a.attrelid = t.tgrelid AND a.attnum = ANY (t.tgattr)),
           part.head, CASE WHEN part.moved THEN part.condition ELSE blindfold.without_casts(part.condition, t.oid) END, part.tail,
           part.moved OR t.tgtype & 64 <> 0 AND EXISTS (
               SELECT FROM pg_trigger g WHERE g.tgrelid = t.tgrelid AND g.tgname = 'bf$guard' AND g.tgtype & t.tgtype & 28 <> 0),
           t.tgoldtable, t.tgnewtable, t.tgdeferrable, t.tginitdeferred, pg_has_role(c.relowner, 'USAGE')
    FROM (SELECT DISTINCT unnest(tables)) wanted (oid),
         LATERAL (SELECT relowner, relnamespace FROM pg_class WHERE oid = wanted.oid OFFSET 0) c,
         LATERAL (SELECT * FROM pg_trigger WHERE tgrelid = wanted.oid AND NOT tgisinternal AND tgname <> 'bf$guard' OFFSET 0) t,
         blindfold.trigger_parts(pg_catalog.pg_get_triggerdef(t.oid)) part,
         LATERAL (SELECT (pg_identify_object_as_address('pg_class'::regclass, t.tgrelid, 0)).object_names AS names) own,
         LATERAL (
             WITH RECURSIVE above (relid, parent) AS (
                 SELECT t.tgrelid, t.tgparentid
                 UNION ALL SELECT u.tgrelid, u.tgparentid FROM above JOIN pg_trigger u ON u.oid = above.parent)
             SELECT (pg_identify_object_as_address('pg_class'::regclass, relid, 0)).object_names AS names
             FROM above WHERE parent = 0) root
    WHERE c.relnamespace <> 'blindfold'::regnamespace AND NOT pg_is_other_temp_schema(c.relnamespace)
    ORDER BY t.tgrelid, t.tgname;
END $$;

-- A query that gives the partition for a row, and the columns whose values are its parameters.
CREATE FUNCTION blindfold.routing(target oid, OUT query text, OUT keys text[])
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    fields text;
BEGIN
    SELECT array_agg(name ORDER BY place), string_agg(format('$%s%s AS %I', place, collated, name), ', ' ORDER BY place)
    INTO keys, fields
    FROM (SELECT a.attname::text AS name, row_number() OVER (ORDER BY a.attnum) AS place,
                 '::' || format_type(a.atttypid, NULL)
                     || coalesce(' COLLATE ' || nullif(a.attcollation, 0)::regcollation, '') AS collated
          FROM pg_attribute a
          WHERE a.attrelid = target AND a.attname IN (
              SELECT k.attname FROM pg_partition_tree(target) t
              JOIN pg_depend d ON d.classid = 'pg_class'::regclass AND d.objid = t.relid AND d.deptype = 'i'
                              AND d.refclassid = d.classid AND d.refobjid = d.objid
              JOIN pg_attribute k ON k.attrelid = t.relid AND k.attnum = d.objsubid)) used;
    SELECT format('SELECT CASE WHEN false THEN 0::pg_catalog.oid %s END::pg_catalog.int4 FROM (SELECT %s) proposed',
                  string_agg(format('WHEN %s THEN %L', coalesce(pg_get_partition_constraintdef(relid), 'true'), relid::oid), ' '),
                  fields)
    INTO query FROM pg_partition_tree(target) WHERE isleaf;
END $$;

-- The foreign keys whose action leads to a moved row trigger, so that the proxy has to follow it. It does that before the
-- write, so the action must not also lead to a trigger in the database, which could tell.
--   assigned   the columns that the action writes
--   reached    the names under which code can read the tables that it leads to
--   earlier    the functions of the BEFORE triggers that the database fires for the write itself
CREATE FUNCTION blindfold.cascades(target oid)
RETURNS TABLE (
    key_name name, schema_name text, relation_name text, partitioned boolean, action "char",
    referencing text[], referenced text[], assigned text[], on_update boolean, reached text[], earlier text[],
    trigger_name name)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp SET jit = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    -- Each look-up of a table comes here, and few lead to a placeholder, which always has a WHEN.
    IF current_setting('session_replication_role') = 'replica' OR NOT EXISTS (
        WITH RECURSIVE below (oid, acted) AS (
            SELECT target, false
            UNION
            SELECT next.oid, true FROM below, LATERAL (
                SELECT tgconstrrelid FROM pg_trigger
                WHERE tgrelid = below.oid AND tgisinternal AND tgfoid::regproc::text ~ 'RI_FKey_(cascade|set)'
                UNION ALL
                SELECT inhrelid FROM pg_inherits WHERE inhparent = below.oid AND below.acted) next (oid))
        SELECT FROM below, LATERAL (SELECT FROM pg_trigger WHERE tgrelid = below.oid AND tgqual IS NOT NULL OFFSET 0) t
        WHERE acted) THEN
        RETURN;
    END IF;
    RETURN QUERY
    -- Causes and events are bits of tgtype: 8 for DELETE, and 16 for UPDATE.
    WITH RECURSIVE actions AS NOT MATERIALIZED (
        SELECT t.oid AS id, t.tgname, t.tgrelid, k.conname, k.conrelid, k.conkey, k.confkey, w.*,
               CASE WHEN w.cause = 8 AND w.kind = 'c' THEN 8 ELSE 16 END AS event
        FROM pg_trigger t, LATERAL (SELECT * FROM pg_constraint WHERE oid = t.tgconstraint OFFSET 0) k, LATERAL (
            VALUES (8, k.confdeltype, coalesce(k.confdelsetcols, k.conkey)), (16, k.confupdtype, k.conkey)) w (cause, kind, columns)
        WHERE t.tgrelid = k.confrelid AND t.tgtype & w.cause <> 0 AND t.tgenabled IN ('O', 'A') AND w.kind IN ('c', 'n', 'd')
          AND t.tgfoid::regproc::text NOT LIKE '"RI_FKey_check%'
    ), steps (first, relation, event, columns) AS (
        SELECT a.id, a.conrelid, a.event, blindfold.column_names(a.conrelid, a.columns) COLLATE "C"
        FROM actions a WHERE a.tgrelid = target
        UNION
        SELECT s.first, next.* FROM steps s, LATERAL (
            SELECT a.conrelid, a.event, blindfold.column_names(a.conrelid, a.columns) COLLATE "C" FROM actions a
            WHERE a.tgrelid = s.relation AND a.cause = s.event
              AND (s.event = 8 OR blindfold.column_names(a.tgrelid, a.confkey) && s.columns)
            UNION ALL
            SELECT p.relid, s.event, s.columns FROM pg_partition_tree(s.relation) p) next
    ), judged AS (
        SELECT s.first, array_agg(s.relation) AS relations FROM steps s LEFT JOIN LATERAL (
            SELECT t.*, strpos(pg_catalog.pg_get_triggerdef(t.oid), 'blindfold.fired_by_proxy(') > 0 AS moved FROM pg_trigger t
            WHERE t.tgrelid = s.relation AND t.tgtype & s.event <> 0 AND NOT t.tgisinternal AND t.tgenabled IN ('O', 'A')
            OFFSET 0) t
            ON s.event = 8 OR NOT t.moved OR cardinality(t.tgattr::smallint[]) = 0
            OR blindfold.column_names(t.tgrelid, t.tgattr::smallint[]) && s.columns
        GROUP BY s.first
        HAVING every(t.moved AND t.tgtype & 1 <> 0 AND (t.oid IS NULL OR coalesce(t.tgoldtable, t.tgnewtable) IS NULL))
    ), own AS (
        SELECT t.* FROM (SELECT target UNION SELECT relid FROM pg_partition_tree(target)) tree (oid), LATERAL (
            SELECT * FROM pg_trigger WHERE tgrelid = tree.oid AND NOT tgisinternal AND tgenabled IN ('O', 'A') OFFSET 0) t
        WHERE strpos(pg_catalog.pg_get_triggerdef(t.oid), 'blindfold.fired_by_proxy(') = 0
    )
    SELECT a.conname, address.object_names[1], address.object_names[2], c.relkind = 'p', a.kind,
           blindfold.column_names(a.conrelid, a.conkey), blindfold.column_names(target, a.confkey),
           blindfold.column_names(a.conrelid, a.columns), a.cause = 16,
           ARRAY(SELECT blindfold.related_names(judged.relations)::text),
           ARRAY(SELECT own.tgfoid::text FROM own WHERE own.tgtype & 3 = 3 AND own.tgtype & a.cause <> 0), a.tgname
    FROM judged JOIN actions a ON a.tgrelid = target AND a.id = judged.first,
         LATERAL (SELECT * FROM pg_class WHERE oid = a.conrelid OFFSET 0) c,
         pg_identify_object_as_address('pg_class'::regclass, c.oid, 0) address
    WHERE has_schema_privilege(c.relnamespace, 'USAGE') AND has_table_privilege(c.oid, 'SELECT')
      AND has_table_privilege(c.oid, CASE a.event WHEN 8 THEN 'DELETE' ELSE 'UPDATE' END)
      -- The triggers of an ON UPDATE get the new key before the row has it, so nothing else may follow from that key.
      -- And the proxy assigns every column of the referenced row, which an UPDATE OF in the database would notice.
      AND (a.cause = 8 OR a.kind <> 'd' AND c.relkind = 'r'
           AND NOT EXISTS (SELECT FROM own WHERE cardinality(own.tgattr::smallint[]) > 0)
           AND NOT EXISTS (SELECT FROM pg_attrdef d, unnest(a.conkey) number
                           WHERE d.adrelid = c.oid AND strpos(d.adbin::text, ':varattno ' || number || ' ') > 0))
    ORDER BY a.tgname;
END $$;

-- The triggers of a table that the database runs itself in this session, and not at the end of the transaction.
CREATE FUNCTION blindfold.own_triggers(target oid)
RETURNS TABLE (trigger_name name, type smallint, routine oid, is_internal boolean, key oid)
LANGUAGE plpgsql STABLE STRICT ROWS 4 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT t.tgname, t.tgtype, t.tgfoid, t.tgisinternal, t.tgconstraint FROM pg_trigger t
    WHERE t.tgrelid = target AND NOT t.tginitdeferred
      AND t.tgenabled IN ('A', CASE current_setting('session_replication_role') WHEN 'replica' THEN 'R' ELSE 'O' END::"char")
      -- Printing the trigger would lock its table.
      AND (t.tgqual IS NULL OR strpos(t.tgqual::text, ':funcid ' || 'blindfold.fired_by_proxy'::regproc::oid || ' ') = 0);
END $$;

-- Grows whenever the session updates or deletes a row of a table. NULL if the server does not count.
CREATE FUNCTION blindfold.changed_rows(target oid) RETURNS numeric
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (SELECT sum(pg_stat_get_xact_tuples_updated(tree.oid) + pg_stat_get_xact_tuples_deleted(tree.oid))
            FROM (SELECT target UNION SELECT relid FROM pg_partition_tree(target)) tree (oid)
            WHERE current_setting('track_counts')::boolean);
END $$;

-- What the database fires after an UPDATE or DELETE of a table: users' triggers, and the actions of foreign keys.
-- Events are bits of tgtype: 8 for DELETE, and 16 for UPDATE.
CREATE FUNCTION blindfold.after_triggers(target oid)
RETURNS TABLE (
    trigger_name name, events text[], each_row boolean, routines oid[], key_name name, relation oid, deletes boolean,
    referencing text[], referenced text[], further oid[], changes numeric)
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET jit = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN QUERY
    WITH RECURSIVE own AS (
        SELECT t.* FROM blindfold.own_triggers(target) t
        UNION
        SELECT t.* FROM pg_partition_tree(target) p, blindfold.own_triggers(p.relid) t WHERE NOT t.is_internal
    ), steps (first, oid, event, columns, is_further) AS (
        SELECT t.trigger_name, k.conrelid, CASE WHEN t.routine = '"RI_FKey_cascade_del"'::regproc THEN 8 ELSE 16 END, k.conkey, false
        FROM own t, LATERAL (SELECT * FROM pg_constraint WHERE oid = t.key OFFSET 0) k
        WHERE t.routine::regproc::text ~ '^"RI_FKey_(cascade|set)'
        UNION
        SELECT s.first, next.* FROM steps s, LATERAL (
            SELECT k.conrelid, CASE WHEN t.routine = '"RI_FKey_cascade_del"'::regproc THEN 8 ELSE 16 END, k.conkey, true
            FROM blindfold.own_triggers(s.oid) t, LATERAL (SELECT * FROM pg_constraint WHERE oid = t.key OFFSET 0) k
            WHERE t.type & s.event <> 0 AND t.routine::regproc::text ~ '^"RI_FKey_(cascade|set)'
              AND (s.event = 8 OR k.confkey && s.columns)
            UNION ALL
            SELECT p.relid, s.event, s.columns, s.is_further FROM pg_partition_tree(s.oid) p) next
    )
    SELECT t.trigger_name,
           array_remove(ARRAY[CASE WHEN t.type & 8 <> 0 THEN 'DELETE' END, CASE WHEN t.type & 16 <> 0 THEN 'UPDATE' END], NULL),
           t.type & 1 <> 0,
           CASE WHEN t.is_internal THEN ARRAY(
               SELECT DISTINCT u.routine FROM steps s, blindfold.own_triggers(s.oid) u
               WHERE s.first = t.trigger_name AND u.type & s.event <> 0 AND NOT u.is_internal) ELSE ARRAY[t.routine] END,
           k.conname, k.conrelid, t.routine = '"RI_FKey_cascade_del"'::regproc,
           blindfold.column_names(k.conrelid, k.conkey), blindfold.column_names(target, k.confkey),
           ARRAY(SELECT DISTINCT s.oid FROM steps s WHERE s.first = t.trigger_name AND s.is_further),
           blindfold.changed_rows(k.conrelid)
    FROM own t LEFT JOIN LATERAL (SELECT * FROM pg_constraint WHERE oid = t.key AND t.is_internal OFFSET 0) k ON true
    WHERE t.type & 66 = 0 AND t.type & 24 <> 0 AND (NOT t.is_internal OR t.trigger_name IN (SELECT first FROM steps))
    ORDER BY t.trigger_name;
END $$;

-- What using some relations, given or named, may use: the tables behind views, children, and the sequences of defaults.
-- Each that is written comes with the functions of the triggers that the database fires for it.
CREATE FUNCTION blindfold.touched(given oid[], names text[], written text[])
RETURNS TABLE (relation oid, is_written boolean, routines oid[])
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
    RETURN QUERY
    WITH RECURSIVE reached (oid, changed) AS (
        SELECT unnest(given), false
        UNION
        SELECT c.oid, c.relname::text = ANY (written) FROM pg_class c WHERE c.relname = ANY (names::name[])
        UNION
        SELECT next.oid, r.changed FROM reached r, LATERAL (
            SELECT inhrelid FROM pg_inherits WHERE inhparent = r.oid
            UNION ALL
            SELECT d.refobjid FROM (
                SELECT w.tableoid, w.oid FROM pg_rewrite w WHERE w.ev_class = r.oid
                UNION ALL SELECT a.tableoid, a.oid FROM pg_attrdef a WHERE a.adrelid = r.oid AND r.changed) part (class, oid),
                LATERAL (SELECT * FROM pg_depend WHERE classid = part.class AND objid = part.oid OFFSET 0) d
            WHERE d.refclassid = 'pg_class'::regclass) next (oid))
    SELECT r.oid, r.changed, ARRAY(SELECT t.routine FROM blindfold.own_triggers(r.oid) t WHERE r.changed AND NOT t.is_internal)
    FROM reached r;
END $$;

CREATE FUNCTION blindfold.column_names(target oid, numbers smallint[]) RETURNS text[]
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN ARRAY(SELECT (SELECT attname::text FROM pg_attribute WHERE attrelid = target AND attnum = number)
                 FROM unnest(numbers) WITH ORDINALITY listed (number, place) ORDER BY place);
END $$;

DROP FUNCTION blindfold.consequences(oid[], name[]);

-- What using some relations sets off, through views, rules, inheritance and triggers. Judging code takes many calls, so
-- OFFSET 0 keeps the plan to index probes.
--   view, rule   one that handles an encrypted column
--   parent       a relation with no encrypted column whose child has one
--   call         a routine that a view or rule calls
--   trigger      a trigger's routine
CREATE FUNCTION blindfold.consequences(relations oid[], names name[])
RETURNS TABLE (what text, relation oid, schema_name text, relation_name text, routine oid)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
    RETURN QUERY
    WITH RECURSIVE reached (oid) AS (
        SELECT c.oid FROM unnest(relations) given, LATERAL (SELECT oid FROM pg_class WHERE oid = given OFFSET 0) c
        UNION
        SELECT c.oid FROM unnest(names) given, LATERAL (SELECT oid FROM pg_class WHERE relname = given OFFSET 0) c
        WHERE c.oid >= 16384
        UNION
        SELECT next.oid FROM reached, LATERAL (
            SELECT d.refobjid FROM (SELECT oid FROM pg_rewrite WHERE ev_class = reached.oid OFFSET 0) r, LATERAL (
                SELECT * FROM pg_depend WHERE classid = 'pg_rewrite'::regclass AND objid = r.oid OFFSET 0) d
            WHERE d.refclassid = 'pg_class'::regclass
            UNION ALL
            SELECT i.inhrelid FROM pg_inherits i WHERE i.inhparent = reached.oid) next (oid)
    ), encrypted AS MATERIALIZED (
        SELECT a.* FROM reached, LATERAL (
            SELECT attrelid, attnum, attname, atttypid FROM pg_attribute WHERE attrelid = reached.oid AND atttypid >= 16384 OFFSET 0) a
        WHERE EXISTS (SELECT FROM blindfold.domains() d WHERE d.oid = a.atttypid OFFSET 0)
    ), rules AS MATERIALIZED (
        SELECT r.*, d.refclassid, d.refobjid, d.refobjsubid FROM reached, LATERAL (
            -- A reference to a whole row has no dependency of its own.
            SELECT oid, ev_class, ev_type, strpos(ev_action::text, ':varattno 0 ') > 0 AS whole
            FROM pg_rewrite WHERE ev_class = reached.oid OFFSET 0) r,
        LATERAL (SELECT * FROM pg_depend WHERE classid = 'pg_rewrite'::regclass AND objid = r.oid OFFSET 0) d
    ), found (what, relation, routine) AS (
        SELECT CASE r.ev_type WHEN '1' THEN 'view' ELSE 'rule' END, r.ev_class, 0::oid
        FROM rules r JOIN encrypted e ON r.refclassid = 'pg_class'::regclass AND e.attrelid = r.refobjid
        WHERE e.attnum = r.refobjsubid OR r.whole
        UNION
        SELECT 'parent', i.inhparent, 0
        FROM (SELECT DISTINCT attrelid FROM encrypted) e, LATERAL (SELECT * FROM pg_inherits WHERE inhrelid = e.attrelid OFFSET 0) i
        WHERE i.inhparent IN (SELECT oid FROM reached) AND i.inhparent NOT IN (SELECT attrelid FROM encrypted)
        UNION
        SELECT 'call', r.ev_class, r.refobjid FROM rules r
        WHERE r.refclassid = 'pg_proc'::regclass
          AND (SELECT pronamespace FROM pg_proc WHERE oid = r.refobjid) <> 'blindfold'::regnamespace
        UNION
        SELECT 'trigger', t.tgrelid, t.tgfoid
        FROM reached, LATERAL (SELECT * FROM pg_trigger WHERE tgrelid = reached.oid AND NOT tgisinternal OFFSET 0) t
    )
    SELECT f.what, f.relation, address.object_names[1], address.object_names[2], f.routine
    FROM found f, pg_identify_object_as_address('pg_class'::regclass, f.relation, 0) address;
END $$;

-- The checks that only the proxy can test, in a table and all below it. A partition's rows are those that pass its bounds.
-- The settings make the printed parts the same for every session.
CREATE FUNCTION blindfold.carried_checks(target oid, ending text)
RETURNS TABLE (check_name name, declared text, validated boolean, relation oid, bounds text, tree_size bigint)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp SET jit = off SET plan_cache_mode = force_generic_plan
SET DateStyle = 'ISO, MDY' SET TimeZone = 'UTC' SET IntervalStyle = 'postgres' SET extra_float_digits = 3
SET bytea_output = 'hex' SET quote_all_identifiers = off AS $$
BEGIN
    RETURN QUERY
    WITH RECURSIVE tree (oid) AS (SELECT target UNION SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = tree.oid)
    SELECT k.conname, blindfold.declared_text(printed), k.convalidated, k.conrelid,
           pg_get_partition_constraintdef(k.conrelid), (SELECT count(*) FROM tree)
    FROM tree, LATERAL (SELECT * FROM pg_constraint WHERE conrelid = tree.oid AND contype = 'c' OFFSET 0) k,
         pg_catalog.pg_get_expr(k.conbin, k.conrelid) printed
    WHERE right(printed, length(ending)) = ending AND to_jsonb(k) ->> 'conenforced' IS DISTINCT FROM 'false'
    ORDER BY 1, 4;
END $$;

-- The action of a rule's placeholder, with the declared CREATE RULE as its argument.
CREATE FUNCTION blindfold.applied_by_proxy(declaration text) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RAISE feature_not_supported USING
        MESSAGE = 'this write needs a rule that handles encrypted columns, which only the proxy can apply',
        HINT = 'Write to the view through the proxy, in a statement of its own, with the privilege on the whole view.';
END $$;

-- Null for any rule but a placeholder.
CREATE FUNCTION blindfold.declared_rule(target oid) RETURNS text
LANGUAGE sql STABLE STRICT
RETURN replace(substring(pg_catalog.pg_get_ruledef(target), $re$ DO INSTEAD +SELECT (?:"?blindfold"?\.)?"?applied_by_proxy"?\('((?:[^']|'')*)'::$re$),
               '''''', '''');

CREATE FUNCTION blindfold.pg_get_ruledef(target oid, pretty boolean DEFAULT false) RETURNS text
LANGUAGE sql STABLE STRICT
RETURN coalesce(blindfold.declared_rule(target), pg_catalog.pg_get_ruledef(target, pretty));

-- The rules for writes, as declared, on one relation or on all of the users'.
CREATE FUNCTION blindfold.stored_rules(target oid)
RETURNS TABLE (schema_name text, relation_name text, rule_name name, event text, declaration text, fires boolean, moved boolean)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT address.object_names[1], address.object_names[2], rulename,
           CASE ev_type WHEN '2' THEN 'UPDATE' WHEN '3' THEN 'INSERT' ELSE 'DELETE' END, blindfold.pg_get_ruledef(oid),
           ev_enabled IN ('A', CASE current_setting('session_replication_role') WHEN 'replica' THEN 'R' ELSE 'O' END::"char"),
           blindfold.declared_rule(oid) IS NOT NULL
    FROM pg_rewrite, pg_identify_object_as_address('pg_class'::regclass, ev_class, 0) address
    WHERE ev_type <> '1' AND oid >= 16384 AND ev_class = coalesce(target, ev_class)
    ORDER BY oid;
END;
