-- Views that the proxy expands, materialized views that it feeds, and row security on ciphertext.

-- A stub shows the rows of its view's tables, which only a proxy may see. A replica cannot tell whose a session is.
CREATE FUNCTION blindfold.attended() RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL RESTRICTED SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF pg_is_in_recovery() THEN
        RAISE feature_not_supported USING
            MESSAGE = 'on a replica, a view that computes on encrypted columns cannot lend its owner''s rights',
            HINT = 'Give the role the same rights on the view''s tables, and read the view through Blindfold.';
    END IF;
    PERFORM FROM blindfold.sessions s, pg_stat_get_activity(pg_backend_pid()) a
    WHERE s.pid = pg_backend_pid() AND (a.backend_start IS NULL OR a.backend_start <= s.registered);
    IF NOT FOUND THEN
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

-- A view's options, and four lists of commands for the current role: see StoredView. The definition of a view that is
-- not expanded has operators without their schema, which a user's operator on the search path could capture.
CREATE FUNCTION blindfold.describe_view(
    target oid, expanded boolean, path name[], OUT barrier boolean, OUT check_option text,
    OUT granted text[], OUT partly_granted text[], OUT direct text[], OUT intercepted text[])
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    own_rights boolean;
    view_owner oid;
    captured   boolean := NOT expanded AND EXISTS (
        SELECT FROM pg_operator o JOIN pg_namespace n ON n.oid = o.oprnamespace
        WHERE o.oid >= 16384 AND o.oprleft < 16384 AND o.oprright < 16384 AND n.nspname = ANY (path));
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
