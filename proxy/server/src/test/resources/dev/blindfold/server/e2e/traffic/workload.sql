-- One statement a line. {t1} is a secret: t text, w its first letters, p a pattern, i integer, n numeric, d date,
-- b boolean, u uuid, with a digit for its rank. !STATE expects an error, and <- comes before the data of a COPY.

CREATE TABLE ni_people (id serial PRIMARY KEY, team int, mark text, name text UNIQUE, nick varchar(9), memo text DEFAULT 'none', story text, grade int CHECK (grade > 0), level int, pay numeric(8,2), factor int, born date, seen date, active boolean, vetted boolean, badge uuid, token text DEFAULT gen_random_uuid(), scan text, signed text, blocks text, tags text[], prefs jsonb)
SECURITY LABEL FOR blindfold ON COLUMN ni_people.name IS 'equality, key=ni-names'
SECURITY LABEL FOR blindfold ON COLUMN ni_people.nick IS 'nocase'
SECURITY LABEL FOR blindfold ON COLUMN ni_people.memo IS 'store'
SECURITY LABEL FOR blindfold ON COLUMN ni_people.story IS 'search, like'
SECURITY LABEL FOR blindfold ON COLUMN ni_people.grade IS 'order'
SECURITY LABEL FOR blindfold ON COLUMN ni_people.level IS 'order, ope=boldyreva'
SECURITY LABEL FOR blindfold ON COLUMN ni_people.pay IS 'sum, strength=112'
SECURITY LABEL FOR blindfold ON COLUMN ni_people.factor IS 'product, strength=112'
SECURITY LABEL FOR blindfold ON COLUMN ni_people.born IS 'order'
SECURITY LABEL FOR blindfold ON COLUMN ni_people.seen IS 'store'
SECURITY LABEL FOR blindfold ON COLUMN ni_people.active IS 'equality'
SECURITY LABEL FOR blindfold ON COLUMN ni_people.vetted IS 'store'
SECURITY LABEL FOR blindfold ON COLUMN ni_people.badge IS 'equality'
SECURITY LABEL FOR blindfold ON COLUMN ni_people.token IS 'store'
SECURITY LABEL FOR blindfold ON COLUMN ni_people.scan IS 'splice'
SECURITY LABEL FOR blindfold ON COLUMN ni_people.signed IS 'store, sign=ecdsa'
SECURITY LABEL FOR blindfold ON COLUMN ni_people.blocks IS 'store, cipher=cpcbc'
SECURITY LABEL FOR blindfold ON COLUMN ni_people.tags IS 'store'
SECURITY LABEL FOR blindfold ON COLUMN ni_people.prefs IS 'store'
CREATE TABLE ni_visits (id int PRIMARY KEY, name text, cost int, day date)
SECURITY LABEL FOR blindfold ON COLUMN ni_visits.name IS 'equality, key=ni-names'
SECURITY LABEL FOR blindfold ON COLUMN ni_visits.cost IS 'store'
SECURITY LABEL FOR blindfold ON COLUMN ni_visits.day IS 'equality'

-- Loading
INSERT INTO ni_people (team, name, nick, memo, story, grade, level, pay, factor, born, seen, active, vetted, badge, scan, signed, blocks) VALUES (1, {t0}, {t0}, {t1}, {t0}, {i0}, {i0}, {n0}, {i0}, {d0}, {d1}, {b0}, {b1}, {u0}, {t0}, {t0}, {t0}), (1, {t1}, {t1}, {t1}, {t3}, {i1}, {i1}, {n1}, {i1}, {d1}, {d2}, {b1}, {b1}, {u1}, repeat({t1}::text, 3000), {t1}, {t1}) RETURNING id, name, born
INSERT INTO ni_people (team, name, tags, prefs) VALUES (2, upper({t2}::text), ARRAY[{t0}::text, {t1}::text], jsonb_build_object('k', {i2}::int))
COPY ni_people (team, name, story, grade, pay, born, active, vetted) FROM STDIN <- 2\t{t3}\t{t2}\t{i3}\t{n3}\t{d3}\t{b0}\t{b0}\n3\t{t4}\t{t4}\t{i4}\t{n4}\t{d4}\t{b1}\t{b0}
COPY ni_visits FROM STDIN (FORMAT csv, HEADER) <- id,name,cost,day\n1,{t0},{i0},{d0}\n2,"{t0}",{i1},{d1}\n3,{t3},{i2},{d1}
INSERT INTO ni_visits SELECT n, {t1}, {i3}, {d2} FROM generate_series(4, 5) n
INSERT INTO ni_visits SELECT id + 10, name, grade, born FROM ni_people WHERE active = {b0}
INSERT INTO ni_visits (id, name) SELECT 20, v FROM unnest(ARRAY[{t5}::text]) v

-- Queries that the database runs
SELECT * FROM ni_people WHERE name = {t0}
SELECT id FROM ni_people WHERE name IN ({t1}, {t5}) OR badge = {u0}
SELECT id FROM ni_people WHERE name = ANY (ARRAY[{t1}::text, {t3}::text])
SELECT id FROM ni_people WHERE ({t0}::text IS NULL OR name = {t0}) AND ({i0}::int IS NULL OR grade = {i0})
SELECT id FROM ni_people WHERE grade BETWEEN {i1} AND {i3} AND born < {d4} ORDER BY born DESC
SELECT id FROM ni_people WHERE (grade, born) > ({i0}, {d0}) AND level IS DISTINCT FROM {i1}
SELECT id FROM ni_people WHERE born >= {d1}::date + 1 AND grade < {i2} + 5
SELECT id FROM ni_people WHERE active <> {b0}
SELECT min(born), max(grade), max(level) FROM ni_people
SELECT id FROM ni_people WHERE lower(nick) = lower({t1})
SELECT id FROM ni_people WHERE blindfold.has_words(story, {w0}) OR blindfold.has_words(story, {w2})
SELECT id FROM ni_people WHERE story LIKE {p3}
SELECT team, sum(pay), avg(pay * {i0}), COALESCE(sum(pay), {n0}) FROM ni_people GROUP BY team ORDER BY team
SELECT blindfold.product(factor) FROM ni_people
SELECT count(*) FROM ni_people JOIN ni_visits USING (name) GROUP BY name ORDER BY 1
SELECT id, CASE grade WHEN {i0} THEN 1 WHEN {i1} THEN 2 END, NULLIF(grade, {i3}), COALESCE(name, {t5}) FROM ni_people
SELECT id, grade + {i1}, rank() OVER (ORDER BY born) FROM ni_people ORDER BY id
SELECT name FROM ni_visits WHERE day = {d1} UNION ALL SELECT {t5}
WITH wanted (name) AS (VALUES ({t0}), ({t4})) SELECT id FROM ni_people WHERE name IN (SELECT name FROM wanted) ORDER BY id
SELECT substring(scan FROM 4 FOR 20), length(scan) FROM ni_people WHERE id = 2
COPY ni_people TO STDOUT
COPY (SELECT name FROM ni_people WHERE grade > {i0} AND vetted = {b0}) TO STDOUT (FORMAT csv)
PREPARE ni_find (int, date) AS SELECT id FROM ni_people WHERE grade = $1 OR seen = $2
EXECUTE ni_find ({i1}, {d1})
BEGIN
DECLARE ni_cursor CURSOR FOR SELECT name FROM ni_people WHERE born > {d0}
FETCH 2 FROM ni_cursor
COMMIT

-- Finishing
SELECT id FROM ni_people WHERE memo = {t1} AND vetted = {b1} AND seen > {d1}
SELECT upper(name) || {t2}, extract(year FROM born), NOT vetted FROM ni_people ORDER BY memo, id
SELECT p.id, v.id FROM ni_people p JOIN ni_visits v ON v.cost = p.grade AND v.day <> {d4}
SELECT vetted, sum(grade) FROM ni_people GROUP BY vetted HAVING sum(grade) > {i1}
SELECT id FROM ni_people p WHERE EXISTS (SELECT FROM ni_visits v WHERE v.name = p.name AND v.cost > {i0})
SELECT id FROM ni_people WHERE {t0} = ANY (tags) AND (prefs ->> 'k')::int = {i2}
SELECT id FROM ni_people WHERE story ~ {w2} OR seen < now() - make_interval(days => {i0})

-- Writes
UPDATE ni_people SET memo = {t2}, grade = {i2}, vetted = {b0}, seen = {d3} WHERE id = 1
UPDATE ni_people SET memo = {t3}, pay = {n2}, story = {t5}, factor = {i2} WHERE team = 1
UPDATE ni_people SET memo = DEFAULT, token = DEFAULT WHERE born > {d2}
UPDATE ni_people SET pay = pay + {n1}, vetted = NOT vetted, seen = seen + 1 WHERE grade < {i4} RETURNING pay
UPDATE ni_people SET mark = 'found' WHERE memo = {t3} AND vetted = {b1}
UPDATE ni_people SET mark = CASE WHEN grade > {i2} THEN 'high' ELSE mark END
UPDATE ni_people SET signed = COALESCE(signed, {t4}), blocks = memo
UPDATE ni_people SET scan = overlay(scan PLACING {t5} FROM 9000) WHERE id = 2
UPDATE ni_people SET scan = scan || {t4} WHERE id = 1
UPDATE ni_visits v SET cost = l.cost FROM (VALUES (1, {i4}), (2, {i5})) l (id, cost) WHERE v.id = l.id
INSERT INTO ni_people (name, grade) VALUES ({t0}, {i5}), ({t5}, {i5}) ON CONFLICT (name) DO UPDATE SET grade = excluded.grade, memo = {t4}
INSERT INTO ni_visits VALUES (1, {t0}, {i1}, {d0}) ON CONFLICT (id) DO UPDATE SET cost = ni_visits.cost - excluded.cost WHERE ni_visits.cost > {i0}
MERGE INTO ni_visits v USING (VALUES (2), (30)) s (id) ON v.id = s.id WHEN MATCHED AND v.day = {d1} THEN UPDATE SET cost = {i2} WHEN NOT MATCHED THEN INSERT VALUES (s.id, {t4}, {i2}, {d5})
MERGE INTO ni_visits v USING ni_people p ON v.id = p.id WHEN MATCHED AND v.cost < {i3} THEN UPDATE SET cost = p.grade + {i0} WHEN MATCHED THEN DELETE
DELETE FROM ni_visits WHERE cost = {i2} RETURNING name
DELETE FROM ni_visits WHERE day = {d3}

-- Errors
!23505 INSERT INTO ni_people (name) VALUES ({t1})
!23514 INSERT INTO ni_people (grade) VALUES (0 - {i1})
!23514 UPDATE ni_people SET grade = 0 - {i1} WHERE id = 1
!23514 UPDATE ni_people SET grade = grade - {i5} - {i5}
!22001 UPDATE ni_people SET nick = {t1}::text || {t2}::text
!22P02 SELECT id FROM ni_people WHERE grade = {t1}::text::int
!22012 SELECT {i1} / (grade - grade) FROM ni_people
!42703 SELECT id FROM ni_people WHERE name = {t1} AND nowhere = {i1}
!42P01 INSERT INTO ni_nowhere VALUES ({t1}, {i1}, {d1})
!42601 SELECT id FROM ni_people WHERE name = {t1} {i1}
!42883 SELECT nothing(name, {t1}, {i1}, {b1}) FROM ni_people
!0A000 UPDATE ni_people SET mark = name || {t1}
!22007 COPY ni_visits FROM STDIN <- 40\t{t0}\t{i0}\t{t0}
!22P04 COPY ni_visits FROM STDIN <- 40\t{t0}\t{i0}\t{d0}\t{b0}
!22P02 COPY ni_visits FROM STDIN <- {t0}\t40\t{i0}\t{d0}
!23505 COPY ni_people (name, seen) FROM STDIN <- {t0}\t{d0}

-- DDL over stored secrets
CREATE VIEW ni_seniors AS SELECT id, name, memo FROM ni_people WHERE born < {d2} AND active = {b0}
SELECT * FROM ni_seniors
UPDATE ni_seniors SET memo = {t0}
CREATE VIEW ni_vetted AS SELECT id, upper(name) FROM ni_people WHERE vetted = {b0} AND seen > {d0}
SELECT * FROM ni_vetted
DROP VIEW ni_seniors, ni_vetted
CREATE INDEX ON ni_people (born)
ALTER TABLE ni_people ADD CHECK (seen > '1900-01-01')
!23514 ALTER TABLE ni_people ADD CHECK (pay < 0)
ALTER TABLE ni_people ALTER seen SET DEFAULT '2001-02-03'
ALTER TABLE ni_people ALTER grade TYPE bigint
SECURITY LABEL FOR blindfold ON COLUMN ni_people.memo IS 'equality'
INSERT INTO ni_people (team, vetted) VALUES (4, {b1})
SELECT id, seen FROM ni_people WHERE memo = {t0}
