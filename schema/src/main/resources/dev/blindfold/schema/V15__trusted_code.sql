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
-- every write but the one that the proxy has marked, whose triggers the proxy fires itself.
CREATE FUNCTION blindfold.fired_by_proxy(condition text) RETURNS boolean
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF current_setting('blindfold_trigger.depth', true) = pg_trigger_depth()::text THEN
        RETURN false;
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

-- The foreign keys whose ON DELETE action the proxy takes itself, since it leads to a moved row trigger. The action then
-- comes before the delete, so it must not lead back to the table, or to a trigger in the database, which could tell.
CREATE FUNCTION blindfold.cascades(target oid)
RETURNS TABLE (
    key_name name, schema_name text, relation_name text, partitioned boolean, action "char",
    referencing text[], referenced text[], cleared text[])
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp SET jit = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    IF current_setting('session_replication_role') = 'replica' OR NOT EXISTS (
        SELECT FROM pg_trigger WHERE tgrelid = target AND tgisinternal AND tgtype & 8 <> 0) THEN
        RETURN;
    END IF;
    RETURN QUERY
    WITH RECURSIVE actions AS MATERIALIZED (
        -- The events are bits of tgtype.
        SELECT t.tgname, k.*, CASE k.confdeltype WHEN 'c' THEN 8 ELSE 16 END AS event
        FROM pg_constraint k JOIN pg_trigger t ON t.tgconstraint = k.oid AND t.tgrelid = k.confrelid AND t.tgtype & 8 <> 0
        WHERE k.confdeltype IN ('c', 'n', 'd') AND t.tgenabled IN ('O', 'A')
    ), reached (first, relation, event) AS (
        SELECT a.oid, a.conrelid, a.event FROM actions a WHERE a.confrelid = target
        UNION
        SELECT r.first, next.* FROM reached r, LATERAL (
            SELECT a.conrelid, a.event FROM actions a WHERE a.confrelid = r.relation AND r.event = 8
            UNION ALL
            SELECT p.relid, r.event FROM pg_partition_tree(r.relation) p) next
    ), judged AS (
        SELECT r.first FROM reached r
        LEFT JOIN pg_trigger t ON t.tgrelid = r.relation AND t.tgtype & r.event <> 0 AND NOT t.tgisinternal AND t.tgenabled IN ('O', 'A')
        GROUP BY r.first
        HAVING bool_and(r.relation <> target)
           AND every(t.tgtype & 1 <> 0 AND strpos(pg_catalog.pg_get_triggerdef(t.oid), 'blindfold.fired_by_proxy(') > 0)
    )
    SELECT a.conname, address.object_names[1], address.object_names[2], c.relkind = 'p', a.confdeltype,
           blindfold.column_names(a.conrelid, a.conkey), blindfold.column_names(a.confrelid, a.confkey),
           blindfold.column_names(a.conrelid, coalesce(a.confdelsetcols, a.conkey))
    FROM judged JOIN actions a ON a.oid = judged.first JOIN pg_class c ON c.oid = a.conrelid,
         pg_identify_object_as_address('pg_class'::regclass, c.oid, 0) address
    WHERE has_schema_privilege(c.relnamespace, 'USAGE') AND has_table_privilege(c.oid, 'SELECT')
      AND has_table_privilege(c.oid, CASE a.event WHEN 8 THEN 'DELETE' ELSE 'UPDATE' END)
    ORDER BY a.tgname;
END $$;

CREATE FUNCTION blindfold.column_names(target oid, numbers smallint[]) RETURNS text[]
LANGUAGE sql STABLE STRICT
RETURN ARRAY(SELECT attname::text FROM unnest(numbers) WITH ORDINALITY listed (number, place)
             JOIN pg_attribute ON attrelid = target AND attnum = number ORDER BY place);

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
