-- A stream of changes runs behind the catalog, and knows a column by the OID that its domain had then.
CREATE TABLE blindfold.dropped_domains (
    domain oid PRIMARY KEY,
    entry  integer NOT NULL
);

CREATE OR REPLACE FUNCTION blindfold.drop_domain(token text, id integer) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET client_min_messages = warning AS $$
BEGIN
    PERFORM blindfold.lock_catalog(token);
    INSERT INTO blindfold.dropped_domains
    SELECT oid, id FROM pg_type WHERE oid = to_regtype(format('blindfold.%I', 'cell_' || id))
    ON CONFLICT (domain) DO UPDATE SET entry = excluded.entry;
    EXECUTE format('DROP DOMAIN IF EXISTS blindfold.%I', 'cell_' || id);
END $$;

-- NULL for a type that is not the proxy's, and no row for one that is not known.
CREATE FUNCTION blindfold.entry_of_domain(wanted oid) RETURNS SETOF integer
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE WHEN typnamespace = 'blindfold'::regnamespace THEN substring(typname FROM '^cell_(\d+)$')::integer END
    FROM pg_type WHERE oid = wanted
    UNION ALL
    SELECT entry FROM blindfold.dropped_domains WHERE domain = wanted AND NOT EXISTS (SELECT FROM pg_type WHERE oid = wanted)
$$;

-- Under a publication FOR ALL TABLES, a table with no key cannot be changed without this.
ALTER TABLE blindfold.definitions REPLICA IDENTITY FULL;
ALTER TABLE blindfold.policy_keys REPLICA IDENTITY FULL;
