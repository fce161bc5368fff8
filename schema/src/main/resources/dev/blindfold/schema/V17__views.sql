-- Views that the proxy expands, materialized views that it feeds, and row security on ciphertext.

-- Whether this session is a proxy's. For the functions below, which run as the catalog's owner.
CREATE FUNCTION blindfold.is_attended() RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL RESTRICTED SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF pg_is_in_recovery() THEN
        RAISE feature_not_supported USING
            MESSAGE = 'a replica cannot tell whether this session is a proxy''s, which a view or a policy over encrypted columns requires',
            HINT = 'Run the statement on the primary.';
    END IF;
    RETURN EXISTS (
        SELECT FROM blindfold.sessions s, pg_stat_get_activity(pg_backend_pid()) a
        WHERE s.pid = pg_backend_pid() AND (a.backend_start IS NULL OR a.backend_start <= s.registered));
END $$;

-- A stub shows the rows of its view's tables, which only a proxy may see.
CREATE FUNCTION blindfold.attended() RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL RESTRICTED SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT blindfold.is_attended() THEN
        PERFORM blindfold.unexpanded();
    END IF;
    RETURN true;
END $$;

CREATE FUNCTION blindfold.unexpanded() RETURNS SETOF integer
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 1 AS $$
BEGIN
    RAISE feature_not_supported USING MESSAGE = 'this view can be read only through Blindfold';
END $$;

-- A relation in a schema that the role may not use, which a view can still lead it to.
CREATE FUNCTION blindfold.out_of_reach(schema_name name, relation_name name) RETURNS oid
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (SELECT c.oid FROM pg_namespace n JOIN pg_class c ON c.relnamespace = n.oid
            WHERE n.nspname = schema_name AND c.relname = relation_name AND NOT has_schema_privilege(n.oid, 'USAGE'));
END $$;

-- Whether a search path has a user's operator that could take the place of one of PostgreSQL's own.
CREATE FUNCTION blindfold.has_rival_operators(path name[]) RETURNS boolean
LANGUAGE sql STABLE STRICT
RETURN EXISTS (
    SELECT FROM pg_operator o JOIN pg_namespace n ON n.oid = o.oprnamespace
    WHERE o.oid >= 16384 AND o.oprleft < 16384 AND o.oprright < 16384 AND n.nspname = ANY (path) AND n.nspname <> 'blindfold'
      AND o.oprname IN ('=', '<>', '<', '<=', '>', '>=', '~~', '||'));

-- Whether a view reads an encrypted column of a type, such as citext, whose operators the search path does not find.
CREATE FUNCTION blindfold.lacks_operators(target oid, path name[]) RETURNS boolean
LANGUAGE sql STABLE STRICT
RETURN EXISTS (
    SELECT FROM pg_rewrite r JOIN pg_depend d ON d.classid = r.tableoid AND d.objid = r.oid
    JOIN pg_attribute a ON d.refclassid = 'pg_class'::regclass AND a.attrelid = d.refobjid AND a.attnum = d.refobjsubid
    JOIN pg_type t ON t.oid = a.atttypid JOIN blindfold.columns c ON t.typname = 'cell_' || c.id
    LEFT JOIN blindfold.column_bases b ON b.column_id = c.id
    JOIN pg_operator o ON o.oprleft = coalesce(b.base_type, c.declared_type) AND o.oprname = '='
    JOIN pg_namespace n ON n.oid = o.oprnamespace
    WHERE r.ev_class = target AND n.nspname <> ALL (path));

-- A view's options, and four lists of commands for the current role: see StoredView. The definition of a view that is
-- not expanded has operators without their schema, which a user's operator on the search path could capture, and a
-- missing one could leave to PostgreSQL's own.
CREATE FUNCTION blindfold.describe_view(
    target oid, expanded boolean, path name[], OUT barrier boolean, OUT check_option text,
    OUT granted text[], OUT partly_granted text[], OUT direct text[], OUT intercepted text[])
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    own_rights boolean;
    view_owner oid;
    captured   boolean := NOT expanded AND (blindfold.has_rival_operators(path) OR blindfold.lacks_operators(target, path));
BEGIN
    SELECT coalesce((options ->> 'security_barrier')::boolean, false), upper(coalesce(options ->> 'check_option', 'none')),
           coalesce((options ->> 'security_invoker')::boolean, false) OR pg_get_userbyid(relowner) = CURRENT_USER, relowner
    INTO barrier, check_option, own_rights, view_owner
    FROM pg_class, LATERAL (SELECT jsonb_object_agg(option_name, option_value) FROM pg_options_to_table(reloptions)) o (options)
    WHERE oid = target;
    SELECT coalesce(array_agg(command) FILTER (WHERE has_table_privilege(target, command)), '{}'),
           coalesce(array_agg(command) FILTER (WHERE CASE command
               WHEN 'DELETE' THEN has_table_privilege(target, command) ELSE has_any_column_privilege(target, command) END), '{}'),
           coalesce(array_agg(command) FILTER (WHERE NOT captured AND (own_rights OR NOT EXISTS (
               SELECT FROM pg_rewrite r
               JOIN pg_depend d ON d.classid = r.tableoid AND d.objid = r.oid AND d.refclassid = 'pg_class'::regclass
               JOIN pg_class c ON c.oid = d.refobjid
               WHERE r.ev_class = target AND c.oid <> target
                 AND (c.relrowsecurity OR NOT has_schema_privilege(c.relnamespace, 'USAGE')
                      OR NOT has_table_privilege(c.oid, command) OR NOT has_table_privilege(view_owner, c.oid, command))))), '{}'),
           coalesce(array_agg(command) FILTER (WHERE event <> '1' AND (
               EXISTS (SELECT FROM pg_trigger WHERE tgrelid = target AND tgtype & trigger_bit <> 0)
               OR EXISTS (SELECT FROM pg_rewrite WHERE ev_class = target AND ev_type::text = event)
               OR command <> 'DELETE' AND EXISTS (SELECT FROM pg_attrdef WHERE adrelid = target))), '{}')
    INTO granted, partly_granted, direct, intercepted
    FROM (VALUES ('SELECT', '1', 0), ('INSERT', '3', 4), ('UPDATE', '2', 16), ('DELETE', '4', 8)) c (command, event, trigger_bit);
END $$;

CREATE FUNCTION blindfold.qualified_definition(target regclass) RETURNS text
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp RETURN pg_get_viewdef(target);

-- A query with its names as the caller's search path resolves them, or NULL if they do not resolve.
CREATE FUNCTION blindfold.reading_of(query text) RETURNS text LANGUAGE plpgsql STRICT AS $$
DECLARE
    reading pg_catalog.text;
BEGIN
    EXECUTE pg_catalog.format('CREATE VIEW pg_temp."bf$reading" AS %s', query);
    reading := blindfold.qualified_definition(pg_catalog.to_regclass('pg_temp."bf$reading"'));
    DROP VIEW pg_temp."bf$reading";
    RETURN reading;
EXCEPTION
    WHEN insufficient_privilege THEN RAISE;
    WHEN syntax_error_or_access_rule_violation OR data_exception THEN RETURN NULL;
END $$;

-- The materialized views that a restore has refreshed with no proxy to give them rows.
CREATE TABLE blindfold.emptied (snapshot regclass PRIMARY KEY);

GRANT SELECT ON blindfold.emptied TO PUBLIC;

-- A refresh fills a table that is named after its view, has the view's owner, and is visible to no other transaction.
CREATE FUNCTION blindfold.note_refresh(fed boolean) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    refreshed regclass[] := ARRAY(
        SELECT m.oid FROM pg_class m JOIN pg_class t ON t.relname = ('pg_temp_' || m.oid)::name AND t.relowner = m.relowner
        WHERE m.relkind = 'm');
BEGIN
    DELETE FROM blindfold.emptied WHERE snapshot = ANY (refreshed);
    INSERT INTO blindfold.emptied SELECT unnest(refreshed) WHERE NOT fed;
END $$;

-- The query of each materialized view over encrypted columns. A restore, known by a setting that every dump makes,
-- must not fail here.
CREATE FUNCTION blindfold.fed_rows() RETURNS SETOF record
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF to_regclass('pg_temp."bf$feed"') IS NOT NULL THEN
        PERFORM blindfold.note_refresh(true);
        RETURN QUERY EXECUTE 'TABLE pg_temp."bf$feed"';
    ELSIF NOT current_setting('check_function_bodies')::boolean THEN
        PERFORM blindfold.note_refresh(false);
        RAISE WARNING 'a materialized view over encrypted columns is left empty: refresh it through Blindfold';
    ELSE
        RAISE feature_not_supported USING MESSAGE = 'this materialized view can be refreshed only through Blindfold';
    END IF;
END $$;

-- Policies. A condition that the catalog has starts with a call of this, which names its entry and costs nothing.
CREATE FUNCTION blindfold.policy(id text) RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN true;

CREATE FUNCTION blindfold.policy_id(tree pg_node_tree, relation oid) RETURNS text
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
RETURN substring(pg_get_expr(tree, relation) FROM '^\("?blindfold"?\."?policy"?\(.([0-9a-f-]{36})');

CREATE FUNCTION blindfold.is_proxys_policy(class oid, object oid) RETURNS boolean
LANGUAGE sql STABLE STRICT
RETURN class = 'pg_policy'::regclass AND EXISTS (
    SELECT FROM pg_policy p JOIN blindfold.definitions d
    ON d.name IN (blindfold.policy_id(polqual, polrelid), blindfold.policy_id(polwithcheck, polrelid)) WHERE p.oid = object);

-- In the place of pg_get_expr. A text that is sealed cannot be searched.
CREATE FUNCTION blindfold.policy_text(searched boolean, tree pg_node_tree, relation oid, pretty boolean DEFAULT false)
RETURNS text LANGUAGE sql STABLE STRICT COST 10000
RETURN coalesce(
    (SELECT CASE WHEN searched THEN substr(blindfold.unsealed(' ' || definition), 2) ELSE definition END
     FROM blindfold.definitions WHERE kind = 'policy text' AND name = (SELECT blindfold.policy_id(tree, relation))),
    pg_catalog.pg_get_expr(tree, relation, pretty));

-- Stands for a condition that only the proxy can test. A routine's statement has not been through the proxy.
CREATE FUNCTION blindfold.policy_gate() RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL RESTRICTED SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    callers text;
BEGIN
    GET DIAGNOSTICS callers = PG_CONTEXT;
    IF strpos(callers, E'\n') > 0 OR NOT blindfold.is_attended() THEN
        RAISE feature_not_supported USING
            MESSAGE = 'a policy of this table cannot run on ciphertext, so only a statement that Blindfold has planned can use the table',
            HINT = 'Label the policy''s columns so that the database can test it.';
    END IF;
    RETURN true;
END $$;

-- The ciphertexts that a condition compares cells with are in a setting, under a MAC that ties them to the session, the
-- role and the settings that they were made from. It keeps roles from each other's rows, and hides nothing from the
-- database's administrators. The MAC is NMAC with SHA-256, whose two keys each fill a block.
CREATE TABLE blindfold.policy_keys (inner_key bytea NOT NULL, outer_key bytea NOT NULL);

INSERT INTO blindfold.policy_keys
SELECT string_agg(uuid_send(gen_random_uuid()), ''), string_agg(uuid_send(gen_random_uuid()), '') FROM generate_series(1, 4);

CREATE FUNCTION blindfold.policy_mac(id text, who name, content jsonb) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL RESTRICTED SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    message text := jsonb_build_array(id, who, SESSION_USER, pg_backend_pid(), content, ARRAY(
        SELECT current_setting(name, true) FROM jsonb_array_elements_text(content -> 'settings') name));
BEGIN
    RETURN (SELECT encode(sha256(outer_key || sha256(inner_key || convert_to(message, 'UTF8'))), 'hex') FROM blindfold.policy_keys LIMIT 1);
END $$;

-- Values that are not steady, such as the time, end with the transaction and are made again for each statement.
CREATE FUNCTION blindfold.supply_policy(
    token text, id text, who name, settings text[], steady boolean, slots text[], failure text[]) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    content jsonb := jsonb_build_object('settings', settings, 'steady', steady, 'slots', slots, 'failure', failure);
BEGIN
    PERFORM FROM blindfold.state WHERE token_hash = encode(sha256(convert_to(token, 'UTF8')), 'hex');
    IF NOT FOUND THEN
        RAISE insufficient_privilege USING MESSAGE = 'only the proxy may give a policy its values';
    END IF;
    PERFORM set_config('blindfold_policy.p' || replace(id, '-', ''), blindfold.policy_mac(id, who, content) || content, NOT steady);
END $$;

CREATE FUNCTION blindfold.supplied(id text, who name) RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL RESTRICTED SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    kept    text := current_setting('blindfold_policy.p' || replace(id, '-', ''), true);
    content jsonb := nullif(substr(kept, 65), '');
BEGIN
    RETURN CASE WHEN left(kept, 64) = blindfold.policy_mac(id, who, content) THEN content END;
END $$;

CREATE FUNCTION blindfold.is_supplied(id text) RETURNS boolean
LANGUAGE sql STABLE RETURN coalesce((blindfold.supplied(id, CURRENT_USER) -> 'steady')::boolean, false);

CREATE FUNCTION blindfold.policy_value(id text, slot integer) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL RESTRICTED SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    content jsonb := blindfold.supplied(id, CURRENT_USER);
BEGIN
    IF content -> 'failure' ->> 0 IS NOT NULL THEN
        RAISE USING ERRCODE = content -> 'failure' ->> 0, MESSAGE = content -> 'failure' ->> 1;
    ELSIF content -> 'slots' -> slot IS NULL THEN
        RAISE feature_not_supported USING
            MESSAGE = 'a policy compares an encrypted column with a value that only Blindfold can give it',
            HINT = 'Connect through Blindfold, and do not change the role or the policy''s settings inside the statement.';
    END IF;
    RETURN content -> 'slots' ->> slot;
END $$;

CREATE FUNCTION blindfold.is_subject(role oid, target oid) RETURNS boolean
LANGUAGE sql STABLE STRICT
RETURN EXISTS (
    SELECT FROM pg_class c, pg_roles r WHERE c.oid = target AND r.oid = role AND relrowsecurity
    AND NOT rolsuper AND NOT rolbypassrls AND (relforcerowsecurity OR NOT pg_has_role(role, relowner, 'USAGE')));

CREATE FUNCTION blindfold.policies_for(role oid, target oid) RETURNS SETOF oid
LANGUAGE sql STABLE STRICT
BEGIN ATOMIC
    SELECT oid FROM pg_policy WHERE polrelid = target AND blindfold.is_subject(role, target)
    AND EXISTS (SELECT FROM unnest(polroles) named WHERE CASE named WHEN 0 THEN true ELSE pg_has_role(role, named, 'USAGE') END);
END;

CREATE FUNCTION blindfold.tables_under(conditions text[], names name[]) RETURNS SETOF name
LANGUAGE sql STABLE STRICT
BEGIN ATOMIC
    SELECT relname FROM pg_class c JOIN pg_policy ON polrelid = c.oid
    WHERE relname = ANY (names) AND ARRAY[blindfold.policy_id(polqual, polrelid), blindfold.policy_id(polwithcheck, polrelid)] && conditions;
END;

-- It prints under the caller's search path.
CREATE FUNCTION blindfold.policies_in_force(target oid)
RETURNS TABLE (command text, permissive boolean, using_id text, using_text text, check_id text, check_text text)
LANGUAGE sql STABLE STRICT
BEGIN ATOMIC
    SELECT CASE polcmd WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT' WHEN 'w' THEN 'UPDATE' WHEN 'd' THEN 'DELETE' END,
           polpermissive, blindfold.policy_id(polqual, polrelid), pg_get_expr(polqual, polrelid),
           blindfold.policy_id(polwithcheck, polrelid), pg_get_expr(polwithcheck, polrelid)
    FROM pg_policy
    WHERE oid IN (SELECT blindfold.policies_for((SELECT oid FROM pg_roles WHERE rolname = CURRENT_USER), target)) ORDER BY polname;
END;

-- The catalog's conditions that a statement can meet: on the relations that it names, or unseen, by way of views, rules,
-- other policies and code. A view's tables are read as its owner. Where the proxy applies a named table's policies, it
-- sees what they read too. Code that is not inlined is stopped by the gate, so only routines in SQL count as unseen.
CREATE FUNCTION blindfold.policies_reached(relations oid[], routines text, refreshing boolean, applied text[])
RETURNS TABLE (id text, unseen boolean, described text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    me oid := (SELECT oid FROM pg_roles WHERE rolname = CURRENT_USER);
    coded oid[] := '{}';
BEGIN
    IF NOT EXISTS (SELECT FROM pg_policy) THEN
        RETURN;
    END IF;
    IF routines <> '' OR EXISTS (SELECT FROM pg_class c WHERE c.oid = ANY (relations) AND (relhastriggers OR relhasrules OR relrowsecurity)) THEN
        coded := ARRAY(SELECT r.object FROM blindfold.reach(relations, '{}', replace(routines, '"', '')) r WHERE r.is_routine);
    END IF;
    RETURN QUERY
    WITH RECURSIVE reached (oid, role, hidden) AS (
        SELECT unnest(relations), me, false
        UNION
        SELECT r.object, me, p.prolang = (SELECT l.oid FROM pg_language l WHERE lanname = 'sql') AND NOT p.prosecdef
        FROM pg_proc p, blindfold.reach('{}', ARRAY[p.oid], '') r
        WHERE p.oid = ANY (coded) AND p.pronamespace <> 'blindfold'::regnamespace AND NOT r.is_routine
        UNION
        SELECT d.refobjid, part.role, true FROM reached JOIN pg_class c ON c.oid = reached.oid, LATERAL (
            SELECT r.tableoid, r.oid, CASE WHEN ev_type = '1' AND EXISTS (
                SELECT FROM pg_options_to_table(c.reloptions) WHERE CASE option_name WHEN 'security_invoker' THEN option_value::boolean END)
                THEN me ELSE c.relowner END
            FROM pg_rewrite r WHERE ev_class = c.oid AND (c.relkind <> 'm' OR refreshing)
            UNION ALL
            SELECT 'pg_policy'::regclass::oid, p, reached.role FROM blindfold.policies_for(reached.role, c.oid) p
            WHERE reached.hidden OR NOT EXISTS (
                SELECT FROM blindfold.policies_in_force(c.oid) f WHERE ARRAY[f.using_id, f.check_id] && applied)
        ) part (class, oid, role)
        JOIN pg_depend d ON d.classid = part.class AND d.objid = part.oid AND d.refclassid = 'pg_class'::regclass
        WHERE d.refobjid <> c.oid
    )
    SELECT marked.id, bool_or(reached.hidden), min(pg_describe_object(p.tableoid, p.oid, 0))
    FROM reached, blindfold.policies_for(reached.role, reached.oid) chosen JOIN pg_policy p ON p.oid = chosen,
    unnest(ARRAY[blindfold.policy_id(polqual, polrelid), blindfold.policy_id(polwithcheck, polrelid)]) marked (id)
    WHERE marked.id IS NOT NULL GROUP BY marked.id;
END $$;

-- What has the name of a setting as a string, and so may read or set it inside the database.
CREATE FUNCTION blindfold.setting_users(setting text) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
    RETURN QUERY
    SELECT pg_describe_object(class, object, 0) FROM (
        SELECT tableoid, oid, concat(pg_get_expr(polqual, polrelid), pg_get_expr(polwithcheck, polrelid)) FROM pg_policy
        UNION ALL SELECT tableoid, oid, pg_get_expr(adbin, adrelid) FROM pg_attrdef
        UNION ALL SELECT tableoid, oid, pg_get_constraintdef(oid) FROM pg_constraint WHERE oid >= 16384 AND contype = 'c'
        UNION ALL SELECT tableoid, oid, pg_get_ruledef(oid) FROM pg_rewrite WHERE oid >= 16384
        UNION ALL SELECT tableoid, oid, coalesce(pg_get_function_sqlbody(oid), prosrc) FROM pg_proc
                  WHERE oid >= 16384 AND blindfold.declared_body(prosrc) IS NULL
    ) user_of (class, object, source)
    WHERE CASE WHEN strpos(lower(source), quote_literal(setting)) = 0 THEN false
               -- A trigger's function has no placeholder, and runs in the database only for triggers that stay there.
               WHEN class = 'pg_proc'::regclass AND (SELECT prorettype FROM pg_proc WHERE oid = object) = 'trigger'::regtype
               THEN EXISTS (SELECT FROM blindfold.stored_triggers(ARRAY(SELECT tgrelid FROM pg_trigger WHERE tgfoid = object))
                            WHERE routine = object AND NOT moved)
               ELSE source IS NOT NULL END;
END $$;
