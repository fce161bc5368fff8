-- Counter tags, by which the labels lookup and range find rows. The n-th write of a value, or of a bucket, has a tag that
-- is made of n and a secret token. A statement sends the token, and these functions derive the tags.

-- Every tag that was ever issued. In any snapshot, those of one token are exactly its first N.
CREATE TABLE blindfold.ledger (
    key_id integer NOT NULL,
    tag    bytea   NOT NULL,
    PRIMARY KEY (key_id, tag)
);

GRANT SELECT ON blindfold.ledger TO PUBLIC;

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
CREATE FUNCTION blindfold.issued(wanted_key integer, token bytea, known bigint) RETURNS bigint
LANGUAGE plpgsql STABLE STRICT AS $$
DECLARE
    reached bigint := known;
    step    bigint := 1;
    rising  boolean := true;
    probe   bytea;
BEGIN
    WHILE step > 0 LOOP
        probe := blindfold.tag(token, reached + step);
        PERFORM FROM blindfold.ledger WHERE key_id = wanted_key AND tag = probe;
        IF FOUND THEN
            reached := reached + step;
        END IF;
        rising := rising AND FOUND;
        step := CASE WHEN rising THEN reached - known ELSE step / 2 END;
    END LOOP;
    RETURN reached;
END $$;

CREATE FUNCTION blindfold.count_tags(wanted_key integer, tokens bytea[]) RETURNS SETOF bigint
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off AS $$
    SELECT blindfold.issued(wanted_key, token, 0) FROM unnest(tokens) WITH ORDINALITY given (token, place) ORDER BY place
$$;

-- Issues the next tags of distinct tokens, and returns how many each had. The proxy calls it in a transaction of its own,
-- so tags are never taken back, and the lock is short. The commit of a row flushes all earlier WAL, and so its claim.
CREATE FUNCTION blindfold.claim_tags(wanted_key integer, tokens bytea[], amounts integer[]) RETURNS SETOF bigint
LANGUAGE plpgsql VOLATILE STRICT
SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off SET lock_timeout = '20s' AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('blindfold ledger'), wanted_key), set_config('synchronous_commit', 'off', true);
    RETURN QUERY
    WITH counted AS MATERIALIZED (
        SELECT token, amount, place, blindfold.issued(wanted_key, token, 0) AS had
        FROM ROWS FROM (unnest(tokens), unnest(amounts)) WITH ORDINALITY given (token, amount, place)
    ), added AS (
        -- In any other order, neighbours in a dump would be of one value.
        INSERT INTO blindfold.ledger
        SELECT wanted_key, blindfold.tag(token, number) FROM counted, generate_series(had + 1, had + amount) number ORDER BY 2
    )
    SELECT had FROM counted ORDER BY place;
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
    wanted_key integer, sought bytea, relation oid, tag_name text, check_name text, everything boolean,
    path text DEFAULT current_setting('search_path'))
RETURNS SETOF bytea
LANGUAGE plpgsql STABLE ROWS 4 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off AS $$
DECLARE
    listed integer := length(sought) / 40;
    tokens bytea[] := '{}';
    counts bigint[] := '{}';
    total  bigint := 0;
    token  bytea;
BEGIN
    FOR place IN 1 .. listed LOOP
        tokens[place] := substr(sought, place * 40 - 39, 32);
        counts[place] := blindfold.issued(
            wanted_key, tokens[place], ('x' || encode(substr(sought, place * 40 - 7, 8), 'hex'))::bit(64)::bigint);
        total := total + counts[place];
    END LOOP;
    -- The ledger counts writes. Where they far outnumber the rows, reading the rows is quicker.
    IF total > 1000 AND NOT everything THEN
        PERFORM FROM blindfold.read_tags(
            format('SELECT %I FROM %s OFFSET %s LIMIT 1', tag_name, relation::regclass,
                   CASE WHEN check_name IS NULL THEN total / 2 ELSE 2 * total / listed END),
            NULL, path);
        everything := NOT FOUND;
    END IF;
    IF everything THEN
        RETURN QUERY SELECT * FROM blindfold.read_tags(
            format('SELECT %1$I FROM %2$s stored WHERE %1$I IS NOT NULL', tag_name, relation::regclass)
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
