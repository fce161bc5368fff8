-- The proxy's look-ups run in the client's session. A setting such as enable_seqscan = off raises their estimated costs
-- until each is compiled, which takes seconds, and parallel_setup_cost = 0 starts workers for a few catalog rows.
-- Planning them costs more than running them, so each is planned once in a session.
DO $$
DECLARE
    lookup regprocedure;
BEGIN
    FOR lookup IN
        SELECT p.oid FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_language l ON l.oid = p.prolang
        WHERE p.pronamespace = 'blindfold'::regnamespace AND l.lanname = 'plpgsql'
          AND p.provolatile = 's' AND p.proconfig IS NOT NULL
    LOOP
        EXECUTE format('ALTER FUNCTION %s SET jit = off SET max_parallel_workers_per_gather = 0', lookup);
        EXECUTE format('ALTER FUNCTION %s SET plan_cache_mode = force_generic_plan', lookup);
    END LOOP;
END
$$;

-- OFFSET 0 keeps the pattern from being tried on the rule of every system view.
CREATE OR REPLACE FUNCTION blindfold.rules_matching(relations oid[], names name[], pattern text) RETURNS SETOF name
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN QUERY
    WITH RECURSIVE reached (oid) AS (
        SELECT c.oid FROM pg_class c WHERE c.oid = ANY (relations) OR (c.relname = ANY (names) AND c.oid >= 16384)
        UNION
        SELECT next.refobjid FROM reached, LATERAL (
            SELECT d.refobjid FROM pg_rewrite r JOIN pg_depend d ON d.classid = 'pg_rewrite'::regclass AND d.objid = r.oid
            WHERE r.ev_class = reached.oid AND d.refclassid = 'pg_class'::regclass OFFSET 0) next
    )
    SELECT (SELECT c.relname FROM pg_class c WHERE c.oid = reached.oid)
    FROM reached, LATERAL (SELECT ev_action FROM pg_rewrite WHERE ev_class = reached.oid OFFSET 0) r
    WHERE r.ev_action::text ~ pattern;
END $$;
