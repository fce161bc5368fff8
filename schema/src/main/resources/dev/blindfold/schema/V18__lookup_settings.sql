-- The proxy's look-ups run in the client's session. A setting such as enable_seqscan = off raises their estimated costs
-- until each is compiled, which takes seconds, and parallel_setup_cost = 0 starts workers for a few catalog rows.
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
    END LOOP;
END
$$;
