-- A splice cell that comes from a dump may name pages that were swept since. Such a cell is refused.

-- False while pages and their rows may arrive apart: in a whole restore, which adds the key after the pages; on a
-- subscriber; and under extensions that move rows to other servers or into compressed form.
CREATE FUNCTION blindfold.splice_is_swept() RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT EXISTS (SELECT FROM pg_index WHERE indrelid = to_regclass('blindfold.splice_page') AND indisprimary)
       AND NOT EXISTS (SELECT FROM pg_subscription_rel WHERE srrelid = to_regclass('blindfold.splice_page'))
       AND NOT EXISTS (SELECT FROM pg_extension WHERE extname IN ('citus', 'timescaledb'))
       AND NOT pg_is_in_recovery()
$$;

-- The sweep deletes only while it has the advisory lock that these two functions share: "blfd" and "pg".
CREATE FUNCTION blindfold.require_pages(cell bytea) RETURNS boolean
LANGUAGE plpgsql STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT blindfold.splice_is_swept() THEN
        RETURN true;
    END IF;
    -- A proxy stores only cells that its transaction has read or made, and the sweep waits for that transaction.
    IF EXISTS (SELECT FROM blindfold.live_sessions WHERE pid = pg_backend_pid()) THEN
        RETURN true;
    END IF;
    PERFORM pg_advisory_xact_lock_shared(1651271268, 28775);
    IF EXISTS (
        WITH RECURSIVE tree (id) AS (
            SELECT encode(substr(cell, length(cell) - 16, 16), 'hex')::uuid
            UNION
            SELECT unnest(page.children)
            FROM tree, LATERAL (SELECT children FROM blindfold.splice_page WHERE id = tree.id OFFSET 0) page
        )
        SELECT FROM tree WHERE NOT EXISTS (SELECT FROM blindfold.splice_page WHERE id = tree.id OFFSET 0)
    ) THEN
        RAISE foreign_key_violation USING
            MESSAGE = 'the pages of a splice value are not in blindfold.splice_page',
            HINT = 'Load that table from the same dump first, in the same transaction:'
                ' `pg_restore -a -n blindfold -t splice_page -f pages.sql DUMP`, `pg_restore -a -t TABLE -f rows.sql DUMP`,'
                ' `psql -1 -v ON_ERROR_STOP=1 -f pages.sql -f rows.sql`.';
    END IF;
    RETURN true;
END $$;

-- An id names one content, so a dump's pages can be loaded on top of those that are here.
CREATE FUNCTION blindfold.skip_known_page() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(1651271268, 28775);
    RETURN CASE WHEN NOT EXISTS (SELECT FROM blindfold.splice_page WHERE id = NEW.id) THEN NEW END;
END $$;

-- Every dump turns this setting off, so the proxy's own inserts pay nothing.
CREATE TRIGGER skip_known BEFORE INSERT ON blindfold.splice_page FOR EACH ROW
WHEN (current_setting('check_function_bodies') = 'off') EXECUTE FUNCTION blindfold.skip_known_page();

-- A cell's last byte says whether it has pages. NOT VALID spares a scan, and has a whole restore add the check last.
CREATE FUNCTION blindfold.check_pages_of(id integer) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format(
        $sql$ALTER DOMAIN blindfold.%I ADD CONSTRAINT paged
             CHECK (substr(VALUE, length(VALUE)) <> decode('01', 'hex') OR blindfold.require_pages(VALUE)) NOT VALID$sql$,
        'cell_' || id);
END $$;

CREATE FUNCTION blindfold.declare_paged(token text, id integer) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM blindfold.lock_catalog(token);
    PERFORM blindfold.check_pages_of(id);
END $$;

DO $$
BEGIN
    PERFORM blindfold.check_pages_of(c.id)
    FROM blindfold.columns c JOIN blindfold.keys k ON k.id = c.key_id JOIN blindfold.domains() d ON d.id = c.id
    WHERE k.format = 'SPLICED';
END $$;
