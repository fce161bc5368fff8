-- Syntax from versions 16 to 18.
CREATE TABLE docs (id integer PRIMARY KEY, body jsonb, raw text, open jsonb);
SECURITY LABEL FOR blindfold ON COLUMN docs.body IS 'store';
SECURITY LABEL FOR blindfold ON COLUMN docs.raw IS 'equality';
INSERT INTO docs VALUES (1, '{"who": "Zebu7", "n": 4, "pets": [{"kind": "cat", "toys": ["ball", "box"]}, {"kind": "eel"}]}',
  '{"a": "Zebu7", "a": 2}', '[1, 2]'), (2, '[true]', 'Zebu7', '{"k": "v"}'), (3, NULL, NULL, NULL);
-- Constructors.
INSERT INTO docs VALUES (4, JSON_OBJECT('who': 'Zebu7', 'n' VALUE 1 RETURNING jsonb), JSON_ARRAY('Zebu7', NULL RETURNING text));
SELECT JSON_OBJECT('name': name, 'age': age ABSENT ON NULL), JSON_OBJECT(), JSON_ARRAY(RETURNING jsonb) FROM people;
SELECT JSON_ARRAY(name, wage, born, NULL NULL ON NULL RETURNING varchar(200)), JSON_ARRAY(id, town) FROM people;
SELECT JSON_OBJECT('x': raw FORMAT JSON RETURNING bytea FORMAT JSON ENCODING UTF8), JSON_OBJECT('x': body) FROM docs WHERE id = 1;
SELECT JSON_OBJECT(name: 1, name: 2 WITH UNIQUE KEYS) FROM people WHERE id = 1 /* fails */;
SELECT JSON(raw), JSON_SCALAR(raw), JSON_SERIALIZE(raw), JSON_SERIALIZE(raw RETURNING bytea) FROM docs WHERE id = 1;
SELECT JSON(raw WITH UNIQUE KEYS) FROM docs WHERE id = 1 /* fails */;
SELECT JSON_ARRAY(SELECT name FROM people ORDER BY id), JSON_ARRAY(SELECT body FROM docs ORDER BY id);
SELECT town, JSON_ARRAY(SELECT email FROM people p WHERE p.town = t.town ORDER BY id RETURNING text) FROM towns t;
SELECT JSON_ARRAY(SELECT id, name FROM people) /* fails */;
SELECT JSON_ARRAY((SELECT name FROM people WHERE id = 1), 2);
-- Aggregates.
SELECT JSON_ARRAYAGG(name ORDER BY id), JSON_ARRAYAGG(note ORDER BY age, id NULL ON NULL RETURNING jsonb) FROM people;
SELECT JSON_ARRAYAGG(id ORDER BY name, id) FILTER (WHERE email <> 'ann@Zebu7') FROM people;
SELECT JSON_ARRAYAGG(body ORDER BY id), JSON_ARRAYAGG(raw FORMAT JSON RETURNING text) FILTER (WHERE id = 1) FROM docs;
SELECT town, JSON_OBJECTAGG(email: age ABSENT ON NULL WITH UNIQUE KEYS RETURNING jsonb) FROM people WHERE id < 5 GROUP BY 1;
SELECT JSON_OBJECTAGG(id: note) OVER w FROM people WINDOW w AS (ORDER BY id);
SELECT JSON_OBJECTAGG(name: id WITH UNIQUE KEYS) FROM people WHERE id < 5 /* fails */;
SELECT (SELECT JSON_ARRAYAGG(JSON_OBJECT('n': p.name) ORDER BY p.id)) FROM people p;
SELECT JSON_ARRAYAGG(name RETURNING bytea) FROM people /* refused */;
SELECT name, any_value(age), any_value(wage) FROM people GROUP BY name;
-- Queries and tests.
SELECT raw IS JSON, raw IS NOT JSON OBJECT WITH UNIQUE KEYS, body IS JSON ARRAY, open IS JSON SCALAR FROM docs;
SELECT JSON_VALUE(body, '$.n' RETURNING numeric(4,1) DEFAULT -1 ON EMPTY ERROR ON ERROR), JSON_VALUE(open, '$.k') FROM docs;
SELECT JSON_QUERY(body, '$.pets[*].kind' WITH WRAPPER EMPTY OBJECT ON EMPTY), JSON_QUERY(body, '$.who' RETURNING text OMIT QUOTES) FROM docs;
SELECT id FROM docs WHERE JSON_EXISTS(body, '$ ? (@.who == $Who)' PASSING 'Zebu7' AS "Who" UNKNOWN ON ERROR);
SELECT id FROM docs WHERE JSON_EXISTS(body, '$ ? (@.who == "Zebu7")') OR JSON_VALUE(body, '$[0]') = 'Zebu7';
SELECT id FROM docs WHERE 'Zebu7' IS JSON OR JSON_EXISTS('"Zebu7"', '$.a') OR raw = 'Zebu7';
SELECT JSON_VALUE(body, 'strict $.none' ERROR ON ERROR) FROM docs /* fails */;
SELECT JSON_VALUE(open, '$.none' RETURNING mood), upper(raw) FROM docs;
SELECT JSON_VALUE(body, '$.who' RETURNING mood) FROM docs;
SELECT id, t.* FROM docs, JSON_TABLE(body, '$.pets[*] ? (@.kind != "Zebu7" && @.kind != $k)' AS pets PASSING raw AS k COLUMNS (
  n FOR ORDINALITY, kind varchar(9), plays boolean EXISTS PATH '$.toys', toys jsonb FORMAT JSON WITHOUT WRAPPER KEEP QUOTES,
  NESTED PATH '$.toys[*]' AS each COLUMNS (toy text PATH '$' DEFAULT 'none' ON ERROR)) ERROR ON ERROR) t (place);
SELECT raw, json_table.v FROM docs LEFT JOIN LATERAL JSON_TABLE(open, '$[*]' COLUMNS (v integer PATH '$')) ON true;
SELECT id FROM people JOIN JSON_TABLE('["ann@Zebu7"]', '$[*]' COLUMNS (email text PATH '$')) j USING (email);
SELECT v FROM JSON_TABLE((SELECT body FROM docs WHERE id = 1), '$' COLUMNS (v text PATH '$.who'));
CREATE VIEW kinds AS SELECT id, kind, JSON_VALUE(body, '$.who') AS who FROM docs, JSON_TABLE(body, '$.pets[*]' COLUMNS (kind text)) t;
SELECT * FROM kinds;
CREATE VIEW bundles AS SELECT JSON_ARRAYAGG(name ORDER BY id) AS names, JSON_ARRAY(SELECT size FROM towns ORDER BY 1) AS sizes FROM people;
SELECT * FROM bundles;
UPDATE docs SET body = JSON_OBJECT('was': body, 'by': 'Zebu7') WHERE id = 2 RETURNING JSON_QUERY(body, '$.was');
-- Small things.
SELECT * FROM (SELECT name FROM people), (SELECT 1 AS one), (VALUES (2)) WHERE name > 'B';
SELECT unnamed_subquery.name FROM (SELECT name FROM people) /* fails */;
SELECT seen AT LOCAL, SYSTEM_USER IS NULL OR true, upper(note) FROM people;
SELECT id, age + 0b11, wage * 1_0.5 FROM people WHERE age IN (0x1F, 0o55) AND wage < 0xFFFF_FFFF_FFFF_FFFF_F;
-- The row before and after a write.
UPDATE people SET name = 'Di Zebu7', ratio = 7.50 WHERE id = 1 RETURNING old.name, new.name, name, old.ratio, new.ratio, old.name < new.name;
UPDATE people SET age = age + 1, note = note || '!' WHERE id < 3 RETURNING new.age - old.age, old.note, upper(new.note);
UPDATE bills SET total = 864209753100 WHERE id = 1 RETURNING WITH (OLD AS new, NEW AS n) new.*, n.*, new.ctid = n.ctid;
UPDATE bills AS old SET items = 3 WHERE id = 1 RETURNING old.items, new.total, (SELECT new.email FROM towns LIMIT 1);
UPDATE bills b SET items = 3 RETURNING WITH (OLD AS b) 1 /* fails */;
UPDATE bills SET items = 3 RETURNING WITH (OLD AS a, OLD AS b) 1 /* fails */;
UPDATE bills SET items = 3 WHERE old.id = 1 /* fails */;
UPDATE bills SET items = 3 RETURNING old /* refused */;
INSERT INTO people (id, email) VALUES (2, 'b2@Zebu7'), (6, 'f@Zebu7') ON CONFLICT (id) DO UPDATE SET email = excluded.email RETURNING old.email, new.email;
INSERT INTO people (id, age) VALUES (2, 1), (7, 1) ON CONFLICT (id) DO UPDATE SET age = people.age + excluded.age RETURNING old.age, new.age;
WITH gone AS (DELETE FROM people WHERE id = 7 RETURNING old.age AS was, new.age AS now) SELECT was * 2, now FROM gone;
DELETE FROM people WHERE id = 6 AND note LIKE 'n%' RETURNING old.email, new.email;
-- MERGE.
MERGE INTO bills b USING (VALUES (1), (9)) s (k) ON b.id = s.k
  WHEN MATCHED THEN UPDATE SET email = 'z@Zebu7'
  WHEN NOT MATCHED BY TARGET THEN INSERT (id, email) VALUES (k, 'w@Zebu7')
  WHEN NOT MATCHED BY SOURCE AND email = 'lost@Zebu7' THEN DELETE
  WHEN NOT MATCHED BY SOURCE AND total > 864209753150 THEN UPDATE SET total = 864209753150
  RETURNING merge_action(), b.*, old.email, (SELECT merge_action() = 'DELETE');
MERGE INTO bills b USING towns t ON b.id = t.size WHEN MATCHED THEN UPDATE SET items = 1 RETURNING *;
MERGE INTO bills b USING towns t ON b.id = t.size WHEN NOT MATCHED BY SOURCE AND t.size = 1 THEN DELETE /* fails */;
WITH m AS (MERGE INTO bills b USING towns t ON b.id = t.size WHEN MATCHED THEN UPDATE SET items = 2 RETURNING merge_action() AS act, email)
  SELECT act || upper(email) FROM m;
MERGE INTO bills b USING towns t ON b.id = t.size WHEN MATCHED THEN UPDATE SET items = 4 WHEN NOT MATCHED BY SOURCE AND b.id = 9 THEN DELETE
  RETURNING merge_action() || upper(email), t.town, to_jsonb(b);
MERGE INTO bills b USING (VALUES (3, 5), (11, 6)) s (k, more) ON b.id = k
  WHEN MATCHED THEN UPDATE SET total = total + b.items WHEN NOT MATCHED THEN INSERT (id, email) VALUES (k, 'v@Zebu7')
  RETURNING merge_action(), k, old.total, new.total * 2, upper(email);
MERGE INTO bills b USING people p ON b.email = p.email AND b.id = 3 WHEN MATCHED THEN UPDATE SET total = total + wage RETURNING p.email, b.*;
MERGE INTO bills b USING towns t ON b.id = t.size WHEN NOT MATCHED BY SOURCE THEN UPDATE SET total = total + 1;
MERGE INTO bills b USING (VALUES (3), (12)) s (k) ON b.id = k WHEN MATCHED THEN UPDATE SET total = total - 1
  WHEN NOT MATCHED THEN INSERT (id, email) VALUES (k, 'u@Zebu7') WHEN NOT MATCHED BY SOURCE AND email LIKE 'v%' THEN DELETE
  RETURNING merge_action(), k, b.*;
SELECT merge_action(), upper(note) FROM people /* fails */;
SELECT * FROM bills;
CREATE COLLATION b_first (provider = icu, locale = 'und', rules = '&b < a');
CREATE TABLE lettered (letter text COLLATE b_first);
SECURITY LABEL FOR blindfold ON COLUMN lettered.letter IS 'store';
INSERT INTO lettered VALUES ('a'), ('b'), ('c');
SELECT string_agg(letter, '' ORDER BY letter) FROM lettered;
SECURITY LABEL FOR blindfold ON COLUMN lettered.letter IS NULL;
SELECT string_agg(letter, '' ORDER BY letter) FROM lettered;
