-- MERGE and upserts whose conditions or values the proxy has to compute.
MERGE INTO people p USING bills b ON p.id = b.id
  WHEN MATCHED AND b.items < 0 THEN DELETE
  WHEN MATCHED AND length(p.name) > 9 THEN DO NOTHING
  WHEN MATCHED AND b.items <> 0 THEN UPDATE SET wage = p.wage + b.total, age = 100 / b.items, town = b.items::text
  WHEN MATCHED THEN UPDATE SET note = DEFAULT, name = 'Zebu7 else', mood = 'sad';
MERGE INTO people p USING towns t ON p.id = t.size + 2
  WHEN MATCHED THEN UPDATE SET name = t.mayor, town = p.town || '+'
  WHEN NOT MATCHED AND t.size IS NOT NULL THEN INSERT (id, name, town, age) VALUES (t.size + 2, t.mayor, t.town, t.size);
MERGE INTO bills b USING (VALUES (1, 864209753101.5, 'a@Zebu7'), (50, 864209753102, 'b@Zebu7')) v (id, total, email) ON b.id = v.id
  WHEN MATCHED THEN UPDATE SET total = b.total + v.total, items = b.items + 1
  WHEN NOT MATCHED THEN INSERT (email, total) VALUES (upper(v.email), v.total);
WITH owed AS (SELECT email, sum(total) AS total FROM bills GROUP BY email)
MERGE INTO people p USING owed o ON o.email = p.email WHEN MATCHED AND o.total > p.wage THEN UPDATE SET wage = o.total - p.wage;
MERGE INTO people p USING (SELECT 'ANN2@Zebu7'::text AS email, CAST(3 AS integer) AS years) s ON upper(p.email) = upper(s.email)
  WHEN MATCHED THEN UPDATE SET age = p.age + s.years + (SELECT count(*) FROM bills b WHERE b.id > p.id);
MERGE INTO towns t USING (people p JOIN bills b ON b.id = p.id) ON t.size = p.id AND p.name LIKE '%lik Z%'
  WHEN MATCHED THEN UPDATE SET size = b.items;
MERGE INTO people p USING towns t ON p.id = 1 WHEN MATCHED THEN UPDATE SET age = p.age + 1 /* fails */;
MERGE INTO people p USING towns t ON p.id = 1 WHEN MATCHED AND t.town = 'Elm' THEN UPDATE SET age = p.age + 1;
MERGE INTO people p USING towns t ON p.id = t.size WHEN MATCHED THEN UPDATE SET name = repeat(t.town, 30) /* fails */;
MERGE INTO people p USING towns t ON p.id = t.size WHEN MATCHED THEN UPDATE SET town = CASE WHEN p.age * 2 > 9 THEN 'old' END;
MERGE INTO people p USING (VALUES (60, 'Zebu7 twice')) v (id, x) ON false
  WHEN NOT MATCHED THEN INSERT (id, town, note) VALUES (v.id, v.x, upper(v.x)) /* refused */;
MERGE INTO people p USING towns t ON p.id = t.size WHEN MATCHED AND count(*) > 0 THEN UPDATE SET age = p.age + 1 /* fails */;
MERGE INTO people p USING towns t ON false WHEN MATCHED THEN UPDATE SET age = t.mayor /* fails */;
WITH gone AS (DELETE FROM towns RETURNING size) MERGE INTO people p USING gone ON p.id = gone.size
  WHEN MATCHED THEN UPDATE SET age = p.age + 1;
INSERT INTO people AS p (id, age) VALUES (1, 5), (70, 6), (3, 7) ON CONFLICT (id) DO UPDATE SET age = p.age + excluded.age RETURNING id, age;
INSERT INTO people AS p (id, email, age) VALUES (71, 'new@Zebu7', 1), (72, 'ann@Zebu7', 2), (73, 'cel@Zebu7', 3)
  ON CONFLICT ON CONSTRAINT people_email_key DO UPDATE SET age = p.age * excluded.age, email = excluded.email WHERE p.age % 2 = 0;
INSERT INTO people AS p (id, age) VALUES (70, 1) ON CONFLICT ON CONSTRAINT people_pkey DO UPDATE SET age = p.age - 1 RETURNING age;
INSERT INTO people AS p (id, mood) VALUES (70, 'glad') ON CONFLICT (id) DO UPDATE SET age = p.age - 1, mood = excluded.mood;
INSERT INTO people AS p (id, age) VALUES (1, 5), (1.2, 6) ON CONFLICT (id) DO UPDATE SET age = p.age + 1 /* fails */;
INSERT INTO people AS p (id, email) VALUES (80, 'x@Zebu7'), (81, 'x@Zebu7') ON CONFLICT (email) DO UPDATE SET age = p.age + 1 /* fails */;
INSERT INTO people AS p (id, age) VALUES (82, 5), (1, 2147483647) ON CONFLICT (id) DO UPDATE SET age = p.age + excluded.age /* fails */;
INSERT INTO people AS p (id, age) VALUES (1, 5), (1, 6) ON CONFLICT (id) DO UPDATE SET age = p.age + 1 WHERE p.age < 0;
INSERT INTO people AS p (id, age) VALUES (1, 5), (3, 6) ON CONFLICT (id) DO UPDATE SET age = p.age + 1, id = p.id + 2 /* fails */;
INSERT INTO people AS p (id, age) VALUES (1, 5), (3, 6) ON CONFLICT (id) DO UPDATE SET age = (SELECT sum(age) FROM people);
INSERT INTO people AS p (id, age) VALUES (1, 2), (3, 0) ON CONFLICT (id) DO UPDATE SET age = 100 / excluded.age WHERE excluded.age <> 0;
INSERT INTO people AS p (id, town) VALUES (1, 'Zebu7') ON CONFLICT (id) DO UPDATE SET note = excluded.town /* refused */;
INSERT INTO people AS p (id, town) VALUES (1, generate_series(1, 0)) ON CONFLICT (id) DO UPDATE SET age = p.age + 1;
MERGE INTO people p USING towns t ON p.id = t.size WHEN MATCHED AND p.age * 2 = 1
  THEN UPDATE SET age = p.age + (SELECT id FROM bills WHERE id >= t.size);
MERGE INTO people p USING towns t ON false WHEN NOT MATCHED
  THEN INSERT (id, town, age) VALUES (nextval('bills_id_seq'), t.town || currval('bills_id_seq'), t.size) /* refused */;
SELECT * FROM people ORDER BY id;
SELECT * FROM bills ORDER BY id;
SELECT * FROM towns ORDER BY town;
SELECT sum(age), sum(wage), max(name), (SELECT sum(total) FROM bills) FROM people;
-- Only the index says which row conflicts.
CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE TABLE tags (id serial, tag text, rank integer UNIQUE DEFERRABLE, uses integer);
SECURITY LABEL FOR blindfold ON COLUMN tags.uses IS 'store';
CREATE UNIQUE INDEX ON tags (tag COLLATE caseless) NULLS NOT DISTINCT;
CREATE TABLE old_tags () INHERITS (tags);
INSERT INTO old_tags (tag, uses) VALUES ('oak', 500);
INSERT INTO tags (tag, rank, uses) VALUES ('oak', 1, 1), (NULL, 2, 1);
INSERT INTO tags AS t (tag, uses) VALUES ('OAK', 1), (nullif('a', 'a'), 1), ('elm', 1) ON CONFLICT (tag) WHERE id > 9 DO UPDATE SET uses = t.uses + 1;
INSERT INTO tags AS t (tag, uses) VALUES ('ash', 1), ('ASH', 1) ON CONFLICT (tag) DO UPDATE SET uses = t.uses + 1 /* fails */;
INSERT INTO tags AS t (tag, rank) VALUES ('oak', 2), (NULL, 1) ON CONFLICT (tag) DO UPDATE SET uses = t.uses + 1, rank = excluded.rank;
SELECT * FROM tags;
CREATE TABLE parts (id integer PRIMARY KEY, uses integer) PARTITION BY RANGE (id);
CREATE TABLE low_parts PARTITION OF parts FOR VALUES FROM (0) TO (10);
CREATE TABLE high_parts PARTITION OF parts DEFAULT;
SECURITY LABEL FOR blindfold ON COLUMN parts.uses IS 'store';
INSERT INTO parts VALUES (1, 1), (11, 1);
INSERT INTO parts AS p VALUES (11, 5), (2, 1) ON CONFLICT (id) DO UPDATE SET uses = p.uses + excluded.uses RETURNING *;
INSERT INTO parts AS p VALUES (1, 5) ON CONFLICT (id) DO UPDATE SET uses = p.uses + 1, id = 12 /* refused */;
SELECT * FROM parts;
-- A check sees only the values that a clause writes.
CREATE TABLE stock (id integer PRIMARY KEY, parent integer, seen integer, units integer CHECK (units IS NOT NULL), manual text);
SECURITY LABEL FOR blindfold ON COLUMN stock.units IS 'store';
SECURITY LABEL FOR blindfold ON COLUMN stock.manual IS 'splice';
INSERT INTO stock VALUES (1, NULL, 0, 1, 'Zebu7'), (2, NULL, 0, 2, 'Zebu7');
MERGE INTO stock s USING bills b ON s.id = b.id WHEN MATCHED AND s.units = 2 THEN DELETE
  WHEN MATCHED THEN UPDATE SET units = s.units + 1, manual = s.manual || ' Zebu7 more'
  WHEN NOT MATCHED AND b.items > 0 THEN INSERT (id, units) VALUES (b.id, b.items);
MERGE INTO stock s USING bills b ON s.id = b.id WHEN NOT MATCHED THEN INSERT (id, units) VALUES (b.id, b.items) /* fails */;
-- Triggers and foreign keys see an upsert as one statement. The proxy cannot foresee what a trigger proposes.
PREPARE restock AS INSERT INTO stock AS s (id, units) VALUES (1, 1), (2, 1) ON CONFLICT (id) DO UPDATE SET units = s.units + 1;
CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.seen := 7; RETURN NEW; END';
CREATE TRIGGER stamp BEFORE INSERT OR UPDATE ON stock FOR EACH ROW EXECUTE FUNCTION stamp();
EXECUTE restock;
INSERT INTO stock AS s (id, seen, units) VALUES (1, 0, 1) ON CONFLICT (id) DO UPDATE SET units = s.units + excluded.seen /* refused */;
CREATE FUNCTION idle() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
CREATE TRIGGER idle BEFORE INSERT ON stock FOR EACH ROW EXECUTE FUNCTION idle();
EXECUTE restock;
CREATE OR REPLACE TRIGGER idle AFTER UPDATE ON stock FOR EACH STATEMENT EXECUTE FUNCTION idle();
EXECUTE restock;
CREATE OR REPLACE TRIGGER idle AFTER UPDATE ON stock FOR EACH ROW EXECUTE FUNCTION idle();
EXECUTE restock;
INSERT INTO stock AS s (id, units) VALUES (1, 1) ON CONFLICT (id) DO UPDATE SET units = s.units + 1;
DROP TRIGGER idle ON stock;
EXECUTE restock;
ALTER TABLE stock ADD FOREIGN KEY (parent) REFERENCES stock;
EXECUTE restock;
SELECT * FROM stock ORDER BY id;
-- The word RETURNS in a routine's header names no table.
CREATE TABLE returns (why text);
SECURITY LABEL FOR blindfold ON COLUMN returns.why IS 'store';
CREATE FUNCTION twice(n integer) RETURNS integer RETURN 2 * n;
SELECT twice(2);
CREATE FUNCTION reasons() RETURNS bigint RETURN (SELECT count(*) FROM returns);
SELECT reasons();
DROP FUNCTION reasons;
DROP TABLE returns;
