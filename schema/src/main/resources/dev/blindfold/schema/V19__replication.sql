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

-- The generated columns that the proxy computes, which the database takes for ordinary ones and publishes unasked.
CREATE FUNCTION blindfold.unpublished_columns(wanted oid, publications text[]) RETURNS TABLE (number smallint, column_name name)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT g.number, g.column_name FROM blindfold.generated_columns() g
    WHERE g.relation = wanted AND NOT EXISTS (
        SELECT FROM pg_publication p LEFT JOIN pg_publication_rel ON prpubid = p.oid AND prrelid = wanted
        WHERE pubname = ANY (publications) AND coalesce(g.number = ANY (prattrs), to_jsonb(p) ->> 'pubgencols' = 's'))
$$;

-- A subscriber copies the columns that pg_get_publication_tables lists, or all of them if it lists as many as there are.
CREATE FUNCTION blindfold.published_columns(wanted oid, stored int2vector, publication text) RETURNS int2vector
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(string_agg(attnum::text, ' ' ORDER BY attnum), '')::int2vector FROM pg_attribute
    WHERE attrelid = wanted AND attnum = ANY (stored) AND NOT starts_with(attname, 'bf$')
      AND attnum NOT IN (SELECT number FROM blindfold.unpublished_columns(wanted, ARRAY[publication]))
$$;

-- The function as it is in PostgreSQL 15, and as it is later. PL/pgSQL checks a body's names only when it is called.
CREATE FUNCTION blindfold.pg_get_publication_tables_15(pubname text) RETURNS TABLE (relid oid, attrs int2vector, qual pg_node_tree)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY SELECT t.relid, blindfold.published_columns(t.relid, t.attrs, $1), t.qual FROM pg_get_publication_tables($1) t;
END $$;

CREATE FUNCTION blindfold.pg_get_publication_tables(VARIADIC pubname text[])
RETURNS TABLE (pubid oid, relid oid, attrs int2vector, qual pg_node_tree)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY SELECT t.pubid, t.relid, blindfold.published_columns(t.relid, t.attrs, p.pubname), t.qual
    FROM pg_get_publication_tables(VARIADIC $1) t JOIN pg_publication p ON p.oid = t.pubid;
END $$;

-- Under a publication FOR ALL TABLES, a table with no key cannot be changed without this.
ALTER TABLE blindfold.definitions REPLICA IDENTITY FULL;
ALTER TABLE blindfold.policy_keys REPLICA IDENTITY FULL;
