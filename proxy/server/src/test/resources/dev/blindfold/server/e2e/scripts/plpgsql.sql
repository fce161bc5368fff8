-- The language, in routines that read secrets and so run on the trusted side.
CREATE FUNCTION loops(OUT trail text) LANGUAGE plpgsql AS $$
  <<body>> DECLARE r record; n integer := 0; one integer; part integer[]; a text; b integer;
  BEGIN
    trail := '';
    <<outer>> FOR r IN SELECT id, name FROM people ORDER BY id LOOP
      FOR i IN REVERSE 9..1 BY 4 LOOP
        CONTINUE outer WHEN i = 5 AND r.id = 2;
        EXIT outer WHEN r.name IS NULL;
        trail := trail || i || left(r.name, 1);
      END LOOP;
    END LOOP;
    WHILE n < 3 LOOP body.n := n + 1; END LOOP;
    FOREACH one IN ARRAY ARRAY[[1, 2], [3, NULL]] LOOP trail := concat(trail, one); END LOOP;
    FOREACH part SLICE 1 IN ARRAY ARRAY[[1, 2], [3, 4]] LOOP trail := trail || part::text; END LOOP;
    FOR a, b IN EXECUTE 'SELECT email, age FROM people WHERE id = $1' USING n LOOP trail := trail || a || b || FOUND; END LOOP;
    CASE b WHEN 1, -2 THEN trail := trail || 'low'; ELSE NULL; END CASE;
    CASE WHEN b > 0 THEN trail := 'never'; WHEN b < 0 THEN trail := trail || FOUND; END CASE;
  END $$;
SELECT loops();
CREATE FUNCTION variables(who people.id%TYPE) RETURNS text LANGUAGE plpgsql AS $$
  DECLARE
    p people%ROWTYPE; q people; t towns; pay people.wage%TYPE; short varchar(3); names text[]; m mood; doc jsonb;
    same ALIAS FOR who; stamp CONSTANT date NOT NULL := '2020-02-29'; r record;
  BEGIN
    SELECT * INTO p FROM people WHERE id = same;
    SELECT * INTO t FROM towns WHERE town = p.town;
    q := p;
    q.age := q.age + 1.6;
    pay := 1.005; short := 12; m := 'fine';
    names[2] := p.name; names[4] := 'a "b", c'; names[0:1] := ARRAY['x', NULL];
    doc['a']['b'] := to_jsonb(q.born);
    r := ROW(1, q.email);
    RETURN concat_ws('|', q, t, (t).size, pay, short, names, m < p.mood, doc, stamp + 1, r, r.f2, q IS DISTINCT FROM p, to_jsonb(t), to_jsonb(q) -> 'age');
  END $$;
CREATE FUNCTION attempt(what integer) RETURNS text LANGUAGE plpgsql AS $$
  DECLARE n integer := 0; who text; hint text; r record; kept text NOT NULL := '';
  BEGIN
    UPDATE people SET note = 'before' WHERE id = 5;
    BEGIN
      UPDATE people SET note = 'inside' WHERE id = 5;
      n := 1;
      CASE what
        WHEN 1 THEN UPDATE people SET email = (SELECT email FROM people WHERE id = 1) WHERE id = 2;
        WHEN 2 THEN SELECT name INTO STRICT who FROM people WHERE age = 31;
        WHEN 3 THEN SELECT name INTO STRICT who FROM people WHERE age = 99;
        WHEN 4 THEN SELECT 1 / (age - 45) INTO n FROM people WHERE id = 2;
        WHEN 5 THEN RAISE 'of % and %%, %', what, who USING ERRCODE = 'check_violation', HINT = 'a hint';
        WHEN 6 THEN RAISE unique_violation;
        WHEN 7 THEN BEGIN RAISE SQLSTATE 'U0001'; EXCEPTION WHEN OTHERS THEN n := 2; RAISE; END;
        WHEN 8 THEN ASSERT n = 0, 'not zero';
        WHEN 9 THEN n := r.x;
        WHEN 10 THEN SELECT name FROM people;
        WHEN 11 THEN n := 2147483647 + n;
        WHEN 12 THEN DECLARE name text; BEGIN PERFORM name FROM people; END;
        WHEN 13 THEN EXECUTE NULL;
        WHEN 14 THEN n := 'x';
        WHEN 15 THEN COMMIT;
        WHEN 16 THEN NULL;
      END CASE;
    EXCEPTION WHEN assert_failure OR OTHERS THEN
      GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
      RETURN concat_ws('|', SQLSTATE, SQLERRM, CASE what WHEN 5 THEN hint END, n, (SELECT note FROM people WHERE id = 5));
    END;
    RETURN (SELECT note FROM people WHERE id = 5);
  END $$;
SELECT n, attempt(n) FROM generate_series(1, 17) n;
CREATE FUNCTION counted() RETURNS SETOF text LANGUAGE plpgsql AS $$
  DECLARE n bigint;
  BEGIN
    UPDATE people SET age = age + 1 WHERE name = (SELECT name FROM people WHERE id = 1);
    GET DIAGNOSTICS n = ROW_COUNT;
    RETURN NEXT n || ' ' || FOUND;
    PERFORM FROM people WHERE age > 99;
    RETURN NEXT FOUND;
    RETURN QUERY SELECT email FROM people ORDER BY id;
    RETURN QUERY EXECUTE format('SELECT %I FROM people WHERE id = $1', 'story') USING 2;
  END $$;
SELECT * FROM counted();
CREATE FUNCTION walk() RETURNS TABLE (n integer, who text) LANGUAGE plpgsql AS $$
  DECLARE c SCROLL CURSOR (low integer) FOR SELECT id, name FROM people WHERE age > low ORDER BY id; d refcursor;
  BEGIN
    OPEN c(low := 0);
    FETCH LAST FROM c INTO n, who; RETURN NEXT;
    MOVE BACKWARD 1 IN c;
    FETCH PRIOR FROM c INTO n, who; RETURN NEXT;
    CLOSE c;
    FOR r IN c(40) LOOP n := r.id; who := r.name; RETURN NEXT; END LOOP;
    OPEN d FOR EXECUTE 'SELECT id, reverse(email) FROM people WHERE id > $1 ORDER BY 2' USING 2;
    LOOP FETCH d INTO n, who; EXIT WHEN NOT FOUND; RETURN NEXT; END LOOP;
  END $$;
SELECT * FROM walk();
CREATE FUNCTION opened(c refcursor) RETURNS refcursor LANGUAGE plpgsql AS $$ BEGIN OPEN c FOR SELECT name FROM people ORDER BY id; RETURN c; END $$;
BEGIN;
SELECT opened('mine')::text;
FETCH 2 FROM mine;
COMMIT;
CREATE FUNCTION depth(n integer) RETURNS integer LANGUAGE plpgsql AS $$
  BEGIN RETURN CASE WHEN n = 0 THEN (SELECT age FROM people WHERE id = 2) ELSE 1 + depth(n - 1) END; END $$;
SELECT depth(60);
CREATE FUNCTION endless() RETURNS text LANGUAGE plpgsql AS $$ BEGIN RETURN endless(); PERFORM FROM people WHERE age = 1; END $$;
SELECT endless() /* fails */;
CREATE FUNCTION unfinished() RETURNS text LANGUAGE plpgsql AS $$ BEGIN PERFORM FROM people WHERE age = 1; END $$;
SELECT unfinished() /* fails */;
CREATE FUNCTION meddle() RETURNS void STABLE LANGUAGE plpgsql AS $$ BEGIN UPDATE people SET age = 1; END $$;
SELECT meddle() /* fails */;
SET statement_timeout = '200ms';
DO $$ BEGIN PERFORM FROM people WHERE age = 1; LOOP BEGIN NULL; EXCEPTION WHEN OTHERS THEN NULL; END; END LOOP; END $$ /* fails */;
RESET statement_timeout;
CREATE FUNCTION dated() RETURNS text SET DateStyle = 'ISO, DMY' SET TimeZone = 'Asia/Tokyo' LANGUAGE sql AS
  'SELECT seen::timestamptz::text FROM people WHERE id = 1';
SELECT dated(), current_setting('TimeZone') = 'Asia/Tokyo';
-- Procedures end transactions, unless their caller's is a block.
CREATE PROCEDURE batches(INOUT done integer) LANGUAGE plpgsql AS $$
  DECLARE r record;
  BEGIN
    FOR r IN SELECT id, email FROM people ORDER BY id LOOP
      INSERT INTO bills (email, items) VALUES (r.email, 100 + r.id);
      IF r.id % 2 = 0 THEN ROLLBACK; ELSE COMMIT; done := done + 1; END IF;
    END LOOP;
  END $$;
CALL batches(0);
DO $$ DECLARE n integer := 10; BEGIN CALL batches(n); INSERT INTO bills (items) VALUES (n); COMMIT AND CHAIN; INSERT INTO bills (email) VALUES ('Zebu7'); RAISE 'stop'; END $$ /* fails */;
BEGIN;
CALL batches(0) /* fails */;
ROLLBACK;
SELECT email, items FROM bills ORDER BY id;
-- A secret goes into no plain column, notification, statement text or setting, and no handler hides the refusal.
DO $$ DECLARE m text; BEGIN SELECT email INTO m FROM people WHERE id = 1; UPDATE towns SET mayor = 'x' || m; EXCEPTION WHEN OTHERS THEN NULL; END $$ /* refused */;
DO $$ DECLARE r record; BEGIN FOR r IN SELECT * FROM people LOOP PERFORM pg_notify('c', r.name); END LOOP; END $$ /* refused */;
DO $$ BEGIN EXECUTE format('NOTIFY c, %L', (SELECT email FROM people WHERE id = 1)); END $$ /* refused */;
DO $$ BEGIN EXECUTE format('UPDATE towns SET mayor = %L', (SELECT email FROM people WHERE id = 1)); END $$ /* refused */;
DO $$ DECLARE m text := (SELECT email FROM people WHERE id = 1); BEGIN PERFORM set_config('app.m', m, false); END $$ /* refused */;
DO $$ BEGIN RAISE '%', (SELECT email FROM people WHERE id = 1); EXCEPTION WHEN OTHERS THEN UPDATE towns SET mayor = SQLERRM; END $$ /* refused */;
DO $$ BEGIN PERFORM email::integer FROM people WHERE id = 1; EXCEPTION WHEN OTHERS THEN UPDATE towns SET mayor = SQLERRM; END $$ /* refused */;
DO $$ DECLARE a text[]; BEGIN a[1] := (SELECT email FROM people WHERE id = 1); UPDATE towns SET mayor = a[1]; END $$ /* refused */;
DO $$ BEGIN UPDATE people SET id = 1, age = 3; EXCEPTION WHEN OTHERS THEN UPDATE towns SET mayor = SQLERRM WHERE town = 'Oak'; END $$;
-- What a later statement encrypts, an earlier one does not send.
CREATE FUNCTION enrol(address text, place text) RETURNS boolean LANGUAGE plpgsql AS $$
  DECLARE tidy text := lower(address);
  BEGIN
    PERFORM FROM towns WHERE mayor = tidy;
    INSERT INTO people (id, town, email) VALUES (50 + length(place), place, tidy);
    RETURN FOUND;
  END $$;
SELECT enrol('Q@Zebu7', 'Ash');
DO $$ DECLARE m text := 'do@Zebu7'; BEGIN PERFORM FROM towns WHERE mayor = m; PERFORM enrol(m, 'Birch'); END $$;
DO $$ BEGIN FOR i IN 60..62 LOOP INSERT INTO people (id, email) VALUES (i, i || '@Zebu7'); END LOOP; END $$;
DO $$ DECLARE r record; BEGIN FOR r IN SELECT id, email FROM people WHERE id > 59 LOOP
  EXECUTE format('UPDATE people SET story = %L WHERE id = $1', r.email) USING r.id; END LOOP; END $$;
SELECT id, town, email, story FROM people ORDER BY id;
SELECT * FROM towns;
DO $$ BEGIN EXECUTE format('SELECT 1 AS %I FROM towns', (SELECT email FROM people WHERE id = 1)); END $$ /* refused */;
DO $$ BEGIN EXECUTE format('SELECT FROM towns /* %s */', (SELECT email FROM people WHERE id = 1)); END $$;
DO $$ DECLARE m text := (SELECT email FROM people WHERE id = 1); BEGIN
  CREATE TABLE picked AS SELECT id, name, m FROM people WHERE email = m; END $$;
SELECT * FROM picked;
CREATE DOMAIN initials AS varchar(3);
DO $$ DECLARE i initials; BEGIN SELECT email INTO i FROM people WHERE id = 1; END $$ /* fails */;
DO $$ DECLARE c CURSOR FOR SELECT email FROM people ORDER BY id; skipped text; BEGIN
  FOR r IN c LOOP FETCH c INTO skipped; INSERT INTO picked (m) VALUES (r.email || skipped); END LOOP; END $$;
SELECT m FROM picked ORDER BY m;
DO $$ DECLARE c CURSOR FOR SELECT email FROM people; BEGIN OPEN c; FOR r IN c LOOP NULL; END LOOP; END $$ /* fails */;
CREATE FUNCTION unmasked() RETURNS text LANGUAGE plpgsql SECURITY DEFINER AS $$ BEGIN
  RESET ROLE; RETURN (SELECT max(email) FROM people); END $$;
SELECT unmasked() /* fails */;
CREATE FUNCTION mail_of(p people) RETURNS text LANGUAGE sql STABLE AS 'SELECT p.email';
CREATE FUNCTION alike(text, int) RETURNS boolean LANGUAGE sql RETURN false;
CREATE OPERATOR ~~ (function = alike, leftarg = text, rightarg = int);
SELECT id FROM people WHERE mail_of(people) LIKE '6%' ORDER BY id;
