-- Calls of routines that run on the trusted side, from every place in a statement.
CREATE FUNCTION name_of(who integer) RETURNS text STABLE LANGUAGE sql AS 'SELECT name FROM people WHERE id = who';
CREATE FUNCTION id_of(address text, fallback integer DEFAULT -1) RETURNS integer LANGUAGE plpgsql AS $$
  BEGIN RETURN coalesce((SELECT id FROM people WHERE email = address), fallback); END $$;
CREATE FUNCTION id_of(years integer) RETURNS integer STRICT LANGUAGE sql AS 'SELECT min(id) FROM people WHERE age = $1';
CREATE FUNCTION billed(address text) RETURNS TABLE (number integer, amount numeric) STABLE LANGUAGE sql AS
  'SELECT id, total FROM bills WHERE email = address ORDER BY id';
CREATE FUNCTION older(years integer) RETURNS SETOF people LANGUAGE sql AS 'SELECT * FROM people WHERE age > years ORDER BY id';
CREATE FUNCTION mails() RETURNS SETOF text LANGUAGE sql AS 'SELECT email FROM people ORDER BY id';
CREATE FUNCTION both_of(who integer, OUT a text, OUT b date) LANGUAGE sql AS 'SELECT email, born FROM people WHERE id = who';
CREATE FUNCTION loose() RETURNS SETOF record LANGUAGE plpgsql AS $$ BEGIN RETURN QUERY SELECT id, email FROM people; END $$;
CREATE FUNCTION among(VARIADIC addresses text[]) RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM people WHERE email = ANY (addresses)';
CREATE FUNCTION unless_adult(who integer, x anyelement) RETURNS anyelement LANGUAGE sql AS 'SELECT x FROM people WHERE id = who AND age < 18';
CREATE FUNCTION owed(p people) RETURNS numeric STABLE LANGUAGE sql AS 'SELECT sum(total) FROM bills WHERE email = p.email';
CREATE FUNCTION bill(address text, amount numeric) RETURNS integer LANGUAGE sql AS
  'INSERT INTO bills (email, total) VALUES (address, amount) RETURNING id';
CREATE FUNCTION forget(who integer) RETURNS void LANGUAGE plpgsql AS $$ BEGIN UPDATE people SET note = 'Zebu' || 7 WHERE id = who; END $$;
SELECT name_of(1), name_of(99), 'x' AS other, 1 + id_of('ben@Zebu7');
SELECT id_of('no@Zebu7'), id_of(fallback => 7, address => 'no@Zebu7'), id_of(45), id_of(NULL::integer);
SELECT id_of(true) /* fails */;
SELECT upper(name_of(id_of('cel@Zebu7')));
SELECT among('ann@Zebu7', 'ben@Zebu7'), among(VARIADIC ARRAY['cel@Zebu7']);
SELECT unless_adult(3, 1.50), unless_adult(1, current_date), unless_adult(3, 'a'::text);
SELECT * FROM billed('ann@Zebu7');
SELECT b.*, 1 FROM billed('ann@Zebu7') WITH ORDINALITY b (n, a, o) WHERE a > 864209753110;
SELECT * FROM billed('no@Zebu7') WHERE amount = 864209753110;
SELECT * FROM older(40);
SELECT mails();
SELECT m FROM mails() m WHERE m LIKE 'ann%Zebu7';
SELECT billed('ann@Zebu7')::text;
SELECT both_of(1)::text, (both_of(2)).b;
SELECT (both_of(1)).*;
SELECT * FROM both_of(99);
SELECT * FROM loose() AS t (n integer, m text);
SELECT * FROM loose() AS t (n text, m text) /* fails */;
SELECT * FROM loose() /* fails */;
SELECT id, name_of(id), length(name_of(id + 1)) + id FROM people ORDER BY id DESC LIMIT 4;
SELECT id, name_of(id) FROM people WHERE false;
SELECT id, name_of(id) FROM people ORDER BY 2, 1;
SELECT town, name_of(min(id)) FROM people GROUP BY town;
SELECT name_of(id), count(*) FROM people GROUP BY name_of(id);
SELECT town FROM people GROUP BY town HAVING name_of(max(id)) = 'Ann Zebu7';
SELECT id FROM bills WHERE items > -5 AND id_of(email) = 1;
SELECT id FROM people WHERE id = id_of('ben@Zebu7');
SELECT t.town, b.id FROM towns t LEFT JOIN bills b ON id_of(b.email) = t.size;
SELECT p.id, b.* FROM people p, billed(p.email) b WHERE p.town = 'Ash';
SELECT p.id, b.amount FROM people p LEFT JOIN billed(p.email) b ON true;
SELECT p.id, (SELECT sum(amount) FROM billed(p.email)) FROM people p;
SELECT town FROM towns t WHERE EXISTS (SELECT FROM people p WHERE p.town = t.town AND name_of(p.id) LIKE 'ben%');
WITH few AS (SELECT id FROM people WHERE id < 3) SELECT max(name_of(id)) FROM few;
SELECT CASE WHEN id_of(45) = 0 THEN bill('x@Zebu7', 1) END, coalesce(1, bill('x@Zebu7', 1));
SELECT bill('new@Zebu7', 864209753100), bill('new@Zebu7', 864209753101) WHERE id_of(45) = 2;
SELECT bill(email, 2) FROM people WHERE id < 3 ORDER BY id;
SELECT forget(1);
SELECT forget(id) FROM people WHERE town = 'Elm';
INSERT INTO towns VALUES ('Yew', NULL, id_of('cel@Zebu7'));
INSERT INTO towns VALUES ('Fir', name_of(1), 0) /* refused */;
UPDATE bills SET items = id_of('ben@Zebu7') WHERE id = 1 RETURNING id, name_of(items);
UPDATE bills SET email = name_of(id) WHERE id IN (2, 3);
DELETE FROM bills WHERE id_of(email) = 2;
SELECT * FROM bills ORDER BY id;
SELECT id, note FROM people ORDER BY id;
SELECT id FROM people WHERE id = 1 AND bill(email, 1) > 0;
SELECT id FROM people WHERE bill(email, 1) > 0 LIMIT 1 /* refused */;
EXPLAIN SELECT id_of('ann@Zebu7') /* refused */;
CREATE PROCEDURE raise_by(address text, INOUT amount numeric, OUT who text) LANGUAGE plpgsql AS $$
  BEGIN UPDATE people SET wage = wage + amount WHERE email = address RETURNING wage, name INTO amount, who; END $$;
CALL raise_by('ann@Zebu7', 2, NULL);
CALL raise_by(who => NULL, amount => 1, address => 'no@Zebu7');
SELECT raise_by('ann@Zebu7', 2, NULL) /* fails */;
CALL name_of(1) /* fails */;
SELECT mails(), generate_series(1, 2);
SELECT (older(40)).*;
SELECT name_of(generate_series(1, 2));
SELECT id, billed(email)::text FROM people ORDER BY 1, 2 LIMIT 1;
SELECT * FROM ROWS FROM (mails(), billed('ann@Zebu7')) WITH ORDINALITY;
SELECT p.id, p.owed FROM people p;
SELECT count(bill('same@Zebu7', 1)), count(*) FROM people;
SELECT count(*) FROM (SELECT forget(id) FROM people) AS done;
INSERT INTO towns SELECT 'Town ' || n, 'x', bill('same@Zebu7', 1) FROM generate_series(1, 2) n;
WITH gone AS (DELETE FROM towns WHERE size = 3 RETURNING size) SELECT max(name_of(size)) FROM gone;
CREATE FUNCTION next_age() RETURNS integer LANGUAGE sql AS 'SELECT max(age) + 1 FROM people';
UPDATE people SET age = next_age() WHERE id = 5;
UPDATE people SET age = next_age() /* refused */;
INSERT INTO people (id, age) VALUES (8, next_age()), (9, next_age()) /* refused */;
DECLARE billing CURSOR WITH HOLD FOR SELECT * FROM billed('ann@Zebu7');
FETCH ALL billing;
CLOSE billing;
CREATE TABLE kept AS SELECT id, name_of(id) FROM people;
SELECT * FROM kept;
PREPARE named (text) AS SELECT id_of($1);
EXECUTE named ('ann@Zebu7');
DEALLOCATE named;
-- Only the fields and the arrays that meet an encrypted column are secret.
CREATE FUNCTION take(batch jsonb) RETURNS void LANGUAGE plpgsql AS $$ DECLARE one jsonb; BEGIN
  INSERT INTO towns (town) VALUES (batch ->> 'town');
  FOR one IN SELECT jsonb_array_elements(batch -> 'bills') LOOP
    INSERT INTO bills (email, items) VALUES (one ->> 'to', (one ->> 'items')::integer);
  END LOOP; END $$;
SELECT take('{"town": "Box", "bills": [{"to": "j@Zebu7", "items": 41}]}');
CREATE FUNCTION spill(batch jsonb) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  UPDATE towns SET mayor = batch ->> 'bills'; PERFORM take(batch); END $$;
SELECT spill('{"town": "Bay", "bills": [{"to": "j@Zebu7", "items": 42}]}') /* refused */;
CREATE FUNCTION pairs(counts integer[], addresses text[]) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  FOR i IN 1..cardinality(addresses) LOOP INSERT INTO bills (items, email) VALUES (counts[i], addresses[i]); END LOOP; END $$;
SELECT pairs('{43}', '{k@Zebu7}');
SELECT email, items FROM bills WHERE items > 40;
CREATE FUNCTION find_in(source regclass, address text) RETURNS SETOF integer LANGUAGE plpgsql AS $$ BEGIN
  LOCK people; RETURN QUERY EXECUTE format('SELECT id FROM %s WHERE email = %L', source, address); END $$;
SELECT * FROM find_in('people', 'ann@Zebu7');
CREATE FUNCTION count_of(model anyelement, OUT n bigint) LANGUAGE plpgsql AS $$ BEGIN
  EXECUTE 'SELECT count(email) FROM ' || pg_typeof(model) INTO n; END $$;
SELECT count_of(p) FROM people p WHERE id = 1;
CREATE FUNCTION is_town(size integer) RETURNS boolean STABLE LANGUAGE sql AS 'SELECT EXISTS (SELECT FROM towns WHERE size = $1)';
CREATE FUNCTION titled(who integer) RETURNS text LANGUAGE plpgsql AS $$ DECLARE n text := name_of(who); BEGIN
  IF n IS NULL OR is_town(who) THEN RETURN NULL; END IF; RETURN n || CASE WHEN is_town(who) THEN '!' ELSE '?' END; END $$;
SELECT titled(4);
CREATE FUNCTION late(address text, other text, n integer) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  PERFORM FROM towns WHERE mayor = address; PERFORM FROM towns WHERE mayor = other;
  EXECUTE format('UPDATE bills SET items = $2, email = %L WHERE email = $1', other) USING address, n; END $$;
SELECT late('k@Zebu7', 'l@Zebu7', 44);
SELECT email FROM bills WHERE items = 44;
CREATE FUNCTION later(target text, a text, b text, c text) RETURNS bigint LANGUAGE plpgsql AS $$
  DECLARE n bigint; q text := 'SELECT count(*) FROM people WHERE true'; found_name text := (SELECT 'bills' FROM towns LIMIT 1); BEGIN
  PERFORM FROM towns WHERE mayor = a; PERFORM FROM towns WHERE mayor = b; PERFORM FROM towns WHERE mayor = c;
  EXECUTE format('UPDATE %I SET items = 45 WHERE email = $1', target) USING a; q := q || ' AND email = ' || quote_literal(b);
  EXECUTE 'DELETE FROM ' || found_name || ' WHERE email = ''' || c || ''''; EXECUTE q INTO n; RETURN n; END $$;
SELECT later('bills', 'm@Zebu7', 'ann@Zebu7', 'n@Zebu7');
SELECT loose() /* fails */;
SELECT bill('once@Zebu7', 1) LIMIT 1;
CALL raise_by('no@Zebu7', 1, (1 / 0)::text);
