-- Counter tags, by which the labels lookup and range find rows. The n-th write of a value, or of a bucket, has a tag that
-- is made of n and a secret token. A statement sends the token, and these functions derive the tags.

-- Every tag that was ever issued. In any snapshot, those of one token are exactly its first N.
CREATE TABLE blindfold.ledger (
    key_id integer NOT NULL,
    tag    bytea   PRIMARY KEY
);

GRANT SELECT ON blindfold.ledger TO PUBLIC;

-- A row whose tag the ledger lacks would never be found. So no such row is stored, and no tag in use is deleted.

-- A fixed snapshot cannot see its own transaction's claims, so a proxy's session is believed, and asked only once. A
-- subscriber copies the ledger and the rows apart.
CREATE FUNCTION blindfold.require_issued(stored bytea) RETURNS boolean
LANGUAGE plpgsql STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
BEGIN
    IF blindfold.is_attended() THEN
        RETURN set_config('blindfold_ledger.believed', 'on', false) IS NOT NULL;
    END IF;
    PERFORM FROM blindfold.ledger WHERE tag = stored;
    IF FOUND OR EXISTS (SELECT FROM pg_subscription_rel WHERE srrelid = 'blindfold.ledger'::regclass) THEN
        RETURN true;
    END IF;
    RAISE foreign_key_violation USING
        MESSAGE = 'the tag of a lookup or range value is not in blindfold.ledger, so no query would find its row',
        HINT = 'Load that table from the same dump first:'
            ' `pg_restore -a -n blindfold -t ledger -f tags.sql DUMP`, `pg_restore -a -t TABLE -f rows.sql DUMP`,'
            ' `psql -1 -v ON_ERROR_STOP=1 -f tags.sql -f rows.sql`.';
END $$;

CREATE DOMAIN blindfold.issued_tag AS bytea;

-- NOT VALID spares a scan, and has a whole restore add the check last.
CREATE FUNCTION blindfold.check_tags(wanted boolean) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF wanted THEN
        ALTER DOMAIN blindfold.issued_tag ADD CONSTRAINT issued CHECK (
            VALUE IS NULL OR current_setting('blindfold_ledger.believed', true) = 'on' OR blindfold.require_issued(VALUE)) NOT VALID;
    ELSE
        ALTER DOMAIN blindfold.issued_tag DROP CONSTRAINT issued;
    END IF;
END $$;

SELECT blindfold.check_tags(true);

-- ADD COLUMN rewrites a table if the column's domain has a constraint. No other transaction sees it missing.
CREATE FUNCTION blindfold.constrain_tags(token text, wanted boolean) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM blindfold.lock_catalog(token);
    PERFORM blindfold.check_tags(wanted);
END $$;

-- A dump's ledger can be loaded on top of this one: of each token, the two together have the greater N.
CREATE FUNCTION blindfold.skip_known_tag() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
BEGIN
    IF EXISTS (SELECT FROM blindfold.ledger WHERE tag = NEW.tag) THEN
        RETURN NULL;
    END IF;
    PERFORM pg_advisory_xact_lock(hashtext('blindfold ledger'), NEW.key_id);
    RETURN CASE WHEN NOT EXISTS (SELECT FROM blindfold.ledger WHERE tag = NEW.tag) THEN NEW END;
END $$;

-- Every dump turns this setting off, so claims pay nothing.
CREATE TRIGGER skip_known BEFORE INSERT ON blindfold.ledger FOR EACH ROW
WHEN (current_setting('check_function_bodies') = 'off') EXECUTE FUNCTION blindfold.skip_known_tag();

CREATE FUNCTION blindfold.keep_tags() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RAISE foreign_key_violation USING
        MESSAGE = 'queries need blindfold.ledger to find the rows of lookup and range columns',
        HINT = 'A dump''s ledger can be loaded on top of this one. `blindfold key purge` deletes the tags of a retired key.';
END $$;

CREATE TRIGGER keep BEFORE UPDATE OR DELETE OR TRUNCATE ON blindfold.ledger
WHEN (current_setting('blindfold_ledger.purging', true) IS DISTINCT FROM 'on') EXECUTE FUNCTION blindfold.keep_tags();

CREATE FUNCTION blindfold.tag(token bytea, number bigint) RETURNS bytea
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN substr(sha256(token || int8send(number)), 1, 16);

-- How a salted check ends, if it is of this token's value. It is null only if the token is.
CREATE FUNCTION blindfold.salted(token bytea, stored bytea) RETURNS bytea
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN substr(sha256(token || coalesce(substr(stored, 1, 16), '')), 1, 8);

CREATE FUNCTION blindfold.salted_each(tokens bytea[], stored bytea) RETURNS bytea[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN tokens IS NOT NULL THEN ARRAY(SELECT blindfold.salted(token, stored) FROM unnest(tokens) token) END;

-- A token's N, which is at least `known`, by doubling and bisection. It is called for each token, so its callers pin the
-- search path, and rule out a plan that scans the ledger because it was once small.
CREATE FUNCTION blindfold.issued(token bytea, known bigint) RETURNS bigint
LANGUAGE plpgsql STABLE STRICT AS $$
DECLARE
    reached bigint := known;
    step    bigint := 1;
    rising  boolean := true;
    probe   bytea;
BEGIN
    WHILE step > 0 LOOP
        probe := blindfold.tag(token, reached + step);
        PERFORM FROM blindfold.ledger WHERE tag = probe;
        IF FOUND THEN
            reached := reached + step;
        END IF;
        rising := rising AND FOUND;
        step := CASE WHEN rising THEN reached - known ELSE step / 2 END;
    END LOOP;
    RETURN reached;
END $$;

CREATE FUNCTION blindfold.count_tags(tokens bytea[]) RETURNS SETOF bigint
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off AS $$
    SELECT blindfold.issued(token, 0) FROM unnest(tokens) WITH ORDINALITY given (token, place) ORDER BY place
$$;

-- Issues the next tags of distinct tokens, and returns how many each had. The proxy calls it in a transaction of its own,
-- so tags are never taken back, and the lock is short. The commit of a row flushes all earlier WAL, and so its claim.
-- The tokens come in the order of their keys, so that claims cannot deadlock. A hint is an N that the token once had.
CREATE FUNCTION blindfold.claim_tags(keys integer[], tokens bytea[], amounts integer[], hints bigint[]) RETURNS SETOF bigint
LANGUAGE plpgsql VOLATILE STRICT
SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off SET lock_timeout = '20s'
SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    counts bigint[] := '{}';
    token  bytea;
    known  bigint;
    place  integer := 0;
BEGIN
    FOREACH token IN ARRAY tokens LOOP
        place := place + 1;
        IF keys[place] IS DISTINCT FROM keys[place - 1] THEN
            PERFORM pg_advisory_xact_lock(hashtext('blindfold ledger'), keys[place]), set_config('synchronous_commit', 'off', true);
        END IF;
        known := hints[place];
        IF known > 0 THEN
            -- A crash or a restore may have cut the ledger back.
            PERFORM FROM blindfold.ledger WHERE tag = blindfold.tag(token, known);
            known := CASE WHEN FOUND THEN known ELSE 0 END;
        END IF;
        counts[place] := blindfold.issued(token, known);
        RETURN NEXT counts[place];
    END LOOP;
    -- In any other order, neighbours in a dump would be of one value.
    INSERT INTO blindfold.ledger
    SELECT key, blindfold.tag(given, generate_series(had + 1, had + amount))
    FROM (SELECT unnest(keys), unnest(tokens), unnest(amounts), unnest(counts)) claims (key, given, amount, had) ORDER BY 2;
END $$;

REVOKE EXECUTE ON FUNCTION blindfold.claim_tags FROM PUBLIC;

-- Reads a user's relation under the statement's own search path, which its policies may need.
CREATE FUNCTION blindfold.read_tags(query text, tokens bytea[], path text) RETURNS SETOF bytea
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = on AS $$
BEGIN
    PERFORM set_config('search_path', path, true);
    RETURN QUERY EXECUTE query USING tokens;
END $$;

-- The tags of some tokens, on the statement's snapshot. Each token has 32 bytes, followed by 8 with an N that it is known
-- to have: a transaction with a fixed snapshot sees its own rows, and not their claims.
-- With the name of a check, only the tags of those tokens come back. Without, others may, and all do for `everything`.
CREATE FUNCTION blindfold.tags(
    sought bytea, relation oid, tag_name text, check_name text, everything boolean,
    path text DEFAULT current_setting('search_path'))
RETURNS SETOF bytea
LANGUAGE plpgsql STABLE ROWS 4 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off AS $$
DECLARE
    listed integer;
    tokens bytea[];
    counts bigint[];
    total  bigint;
    token  bytea;
BEGIN
    -- Each transaction prepares each expression anew, so one token with at most one tag takes a short way.
    -- If even that tag was never issued, it finds no row.
    IF substr(sought, 33) = '\x0000000000000000' AND NOT everything AND current_setting('transaction_isolation') <> 'serializable' THEN
        PERFORM FROM blindfold.ledger WHERE tag = blindfold.tag(substr(sought, 1, 32), 2);
        IF NOT FOUND THEN
            RETURN NEXT blindfold.tag(substr(sought, 1, 32), 1);
            RETURN;
        END IF;
    END IF;
    listed := length(sought) / 40;
    tokens := '{}';
    counts := '{}';
    total := 0;
    FOR place IN 1 .. listed LOOP
        tokens[place] := substr(sought, place * 40 - 39, 32);
        counts[place] := blindfold.issued(
            tokens[place], ('x' || encode(substr(sought, place * 40 - 7, 8), 'hex'))::bit(64)::bigint);
        total := total + counts[place];
    END LOOP;
    -- The ledger counts writes. Where they far outnumber the rows, reading the rows is quicker.
    IF total > 1000 AND NOT everything THEN
        PERFORM FROM blindfold.read_tags(
            format('SELECT %I::pg_catalog.bytea FROM %s OFFSET %s LIMIT 1', tag_name, relation::regclass,
                   CASE WHEN check_name IS NULL THEN total / 2 ELSE 2 * total / listed END),
            NULL, path);
        everything := NOT FOUND;
    END IF;
    IF everything THEN
        RETURN QUERY SELECT * FROM blindfold.read_tags(
            format('SELECT %1$I::pg_catalog.bytea FROM %2$s stored WHERE %1$I IS NOT NULL', tag_name, relation::regclass)
                || CASE WHEN check_name IS NULL THEN '' ELSE format(
                    ' AND EXISTS (SELECT FROM pg_catalog.unnest($1) given (token) WHERE blindfold.salted(given.token, stored.%1$I)'
                        ' OPERATOR(pg_catalog.=) pg_catalog.substr(stored.%1$I, 17))', check_name) END,
            tokens, path);
        RETURN;
    END IF;
    -- Another transaction's new row has a tag that is not looked for, so only reading every row shows the conflict.
    IF current_setting('transaction_isolation') = 'serializable' THEN
        PERFORM FROM blindfold.read_tags(
            format('SELECT pg_catalog.int8send(pg_catalog.count(%I)) FROM %s', tag_name, relation::regclass), NULL, path);
    END IF;
    FOR place IN 1 .. listed LOOP
        token := tokens[place];
        FOR number IN 1 .. counts[place] LOOP
            RETURN NEXT blindfold.tag(token, number);
        END LOOP;
    END LOOP;
END $$;

-- A statement that locks rows finds their keys by the tags, and would skip a row whose key changes while it waits. The
-- database evaluates this again after the wait, for the version that the snapshot has.
CREATE FUNCTION blindfold.require_key(relation oid, part oid, place tid, key_names text, key text, path text) RETURNS boolean
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    latest tid;
    writer bytea;
    next   bigint;
BEGIN
    -- Only a lock keeps the latest version from being replaced before it is read.
    WHILE writer IS NULL LOOP
        latest := currtid2(part::regclass::text, place);
        IF latest = place THEN
            RETURN true;
        END IF;
        place := latest;
        SELECT * INTO writer FROM blindfold.read_tags(
            format('SELECT CASE WHEN pg_catalog.record_out(ROW(%s))::pg_catalog.text OPERATOR(pg_catalog.=) %L'
                       ' THEN %L::pg_catalog.bytea ELSE pg_catalog.xidsend(xmin) END'
                       ' FROM %s WHERE tableoid OPERATOR(pg_catalog.=) %L AND ctid OPERATOR(pg_catalog.=) %L',
                   key_names, key, '', relation::regclass, part, place),
            NULL, path);
    END LOOP;
    IF writer = '' THEN
        RETURN true;
    END IF;
    -- A version that is visible while its writer runs is this transaction's own. The writer's number lacks its epoch.
    next := pg_snapshot_xmax(pg_current_snapshot())::text::bigint;
    IF pg_xact_status((next + (('x' || encode(writer, 'hex'))::bit(32)::bigint - next)::bit(32)::integer)::text::xid8) = 'in progress' THEN
        RETURN true;
    END IF;
    RAISE serialization_failure USING MESSAGE = 'could not serialize access due to concurrent update',
        DETAIL = 'Another transaction has changed the primary key of a row that was found by the index of an encrypted column.',
        HINT = 'Run the statement again.';
END $$;

-- Declared stable, so that an index can be searched by its result. It only ever returns true.
CREATE FUNCTION blindfold.keeps_key(
    relation oid, part oid, place tid, key_names text, key record, path text DEFAULT current_setting('search_path'))
RETURNS boolean
LANGUAGE plpgsql STABLE COST 1 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN current_setting('transaction_isolation') IN ('repeatable read', 'serializable')
        OR blindfold.require_key(relation, part, place, key_names, key::text, path);
END $$;

-- Whether the role can follow a row of a table to its latest version, which takes a right on the partition or child that has it.
CREATE FUNCTION blindfold.can_follow(target oid) RETURNS boolean
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp SET jit = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN (
        WITH RECURSIVE tree (oid) AS (SELECT target UNION SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = tree.oid)
        SELECT bool_and(has_table_privilege(oid, 'SELECT')
            AND has_schema_privilege((SELECT relnamespace FROM pg_class c WHERE c.oid = tree.oid), 'USAGE'))
        FROM tree);
END $$;
