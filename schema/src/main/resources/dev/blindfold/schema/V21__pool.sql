-- What `serve --pool` asks of a connection. All of it runs with the rights of the client that holds the connection.

-- The code that could leave something on a connection: the users' routines, and the expressions that call a function which
-- does. A body is left out if its version is known. `unnamed` says that a statement can run it without naming it.
CREATE FUNCTION blindfold.session_code(known text[])
RETURNS TABLE (version text, name text, unnamed boolean, language name, body text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off SET lock_timeout = '200ms' AS $$
DECLARE
    -- Printing an expression locks its tables, so only those that match are printed.
    calls text := (
        SELECT format(':funcid (%s) |:relid %s ', string_agg(oid::text, '|'), 'pg_prepared_statements'::regclass::oid)
        FROM pg_proc WHERE proname ~ '^(set_config|setseed|set_limit|dblink_connect.*|pg_(try_)?advisory_lock.*)$');
BEGIN
    RETURN QUERY
    SELECT v.version, lower(p.proname),
        EXISTS (SELECT FROM pg_depend WHERE refclassid = p.tableoid AND refobjid = p.oid AND deptype = 'n'
                AND classid <> 'pg_event_trigger'::regclass),
        l.lanname,
        CASE WHEN v.version IN (SELECT unnest(known)) THEN NULL
             -- A SET clause makes a custom setting exist for good.
             ELSE concat((SELECT string_agg(format('SET LOCAL %I; ', split_part(s, '=', 1)), '') FROM unnest(p.proconfig) s
                          WHERE s ~ '^[^=]*[.]'),
                 CASE WHEN p.prosqlbody::text ~ calls THEN pg_get_function_sqlbody(p.oid) ELSE p.prosrc END) END
    FROM pg_proc p JOIN pg_language l ON l.oid = p.prolang, concat(p.oid, ' ', p.xmin) v (version)
    WHERE p.oid >= 16384 AND p.pronamespace <> 'blindfold'::regnamespace
        -- Compiled code is trusted to leave nothing unless it is volatile. These two libraries only draw random values.
        AND (l.lanname NOT IN ('c', 'internal') OR p.provolatile = 'v' AND p.prokind = 'f'
            AND coalesce(p.probin, '') NOT IN ('$libdir/pgcrypto', '$libdir/uuid-ossp'))
    UNION ALL
    SELECT concat(r.oid, ' ', r.xmin), lower(c.relname), true, 'sql', pg_get_ruledef(r.oid)
    FROM pg_rewrite r JOIN pg_class c ON c.oid = r.ev_class WHERE r.oid >= 16384 AND r.ev_action::text ~ calls
    UNION ALL
    SELECT '', NULL, true, 'sql', pg_get_expr(tree, relation) FROM (
        SELECT adbin, adrelid FROM pg_attrdef
        UNION ALL SELECT conbin, conrelid FROM pg_constraint
        UNION ALL SELECT polqual, polrelid FROM pg_policy
        UNION ALL SELECT polwithcheck, polrelid FROM pg_policy) expressions (tree, relation)
    WHERE tree::text ~ calls;
END $$;

-- What a session has that a new one lacks: its settings, in an order in which they can be set again, and a row of the kind
-- 'pin' if there is more, or 'mark' for what no reset removes.
-- The search path is an argument because this function has its own. Nothing lists custom settings.
CREATE FUNCTION blindfold.session_state(path text, customs text[]) RETURNS TABLE (kind text, name text, value text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT CASE WHEN s.name IS NULL THEN 'custom' WHEN s.context = 'user' THEN 'setting' ELSE 'pin' END, coalesce(s.name, c),
        CASE WHEN s.name = 'search_path' THEN path ELSE coalesce(s.setting, current_setting(c, true)) END
    FROM pg_settings s FULL JOIN unnest(customs) c ON c = lower(s.name)
    WHERE CASE WHEN s.name IS NULL THEN current_setting(c, true) IS NOT NULL
               WHEN s.name = 'search_path' THEN path <> s.reset_val
               ELSE s.source = 'session' AND s.name NOT IN ('transaction_isolation', 'transaction_read_only', 'transaction_deferrable') END;
    RETURN QUERY VALUES ('setting', 'session_authorization', SESSION_USER::text), ('setting', 'role', current_setting('role'));
    RETURN QUERY SELECT 'mark', 'pg_temp', '' WHERE pg_my_temp_schema() <> 0;
    IF EXISTS (SELECT FROM pg_depend WHERE refclassid = 'pg_namespace'::regclass AND refobjid = pg_my_temp_schema())
        OR EXISTS (SELECT FROM pg_listening_channels())
        OR EXISTS (SELECT FROM pg_cursors WHERE is_holdable)
        OR EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid())
    THEN
        RETURN QUERY VALUES ('pin', '', '');
    END IF;
END $$;

-- The session's lastval, and its currval for each of these sequences, as far as it has them.
CREATE FUNCTION blindfold.drawn(sequences oid[]) RETURNS TABLE (sequence text, value bigint)
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    FOREACH sequence IN ARRAY sequences::text[] || 'last'::text LOOP
        BEGIN
            value := CASE WHEN sequence = 'last' THEN pg_catalog.lastval() ELSE pg_catalog.currval(sequence::oid) END;
            RETURN NEXT;
        EXCEPTION WHEN OTHERS THEN
            -- Nothing was drawn, the sequence has gone, or the role may not read it.
        END;
    END LOOP;
END $$;

-- Makes the session like a new one, gives it these settings, and returns what it had drawn. A SET clause would undo the
-- search path, so this names every function with its schema and uses no operator.
CREATE FUNCTION blindfold.hand_over(sequences oid[], replan boolean, names text[], settings text[])
RETURNS TABLE (sequence text, value bigint)
LANGUAGE plpgsql AS $$
BEGIN
    IF sequences IS NOT NULL THEN
        RETURN QUERY SELECT * FROM blindfold.drawn(sequences);
    END IF;
    SET SESSION AUTHORIZATION DEFAULT;
    RESET ROLE;
    RESET ALL;
    EXECUTE 'CLOSE ALL';
    UNLISTEN *;
    DISCARD SEQUENCES;
    DISCARD TEMP;
    PERFORM pg_catalog.pg_advisory_unlock_all();
    IF replan THEN
        DISCARD PLANS;
    END IF;
    FOR i IN 1..pg_catalog.cardinality(names) LOOP
        PERFORM pg_catalog.set_config(names[i], settings[i], false);
    END LOOP;
END $$;

-- In the place of the built-in ones, for a client that drew on another connection. `earlier` goes by the sequence's OID.
CREATE FUNCTION blindfold.currval(earlier jsonb, sequence regclass) RETURNS bigint
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN pg_catalog.currval(sequence);
EXCEPTION WHEN object_not_in_prerequisite_state THEN
    IF NOT earlier ? sequence::oid::text THEN
        RAISE;
    END IF;
    RETURN earlier ->> sequence::oid::text;
END $$;

CREATE FUNCTION blindfold.lastval(earlier bigint) RETURNS bigint
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN pg_catalog.lastval();
EXCEPTION WHEN object_not_in_prerequisite_state THEN
    RETURN earlier;
END $$;
