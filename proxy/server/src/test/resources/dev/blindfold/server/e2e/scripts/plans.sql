-- Each rule of the planner, where it applies and where it must not.
CREATE TABLE posts (id integer PRIMARY KEY, author bigint, title text, score float8, sent timestamptz, tags text[], code char(6), body jsonb, cost numeric);
SECURITY LABEL FOR blindfold ON COLUMN posts.title IS 'store';
SECURITY LABEL FOR blindfold ON COLUMN posts.tags IS 'store';
SECURITY LABEL FOR blindfold ON COLUMN posts.body IS 'store';
INSERT INTO posts VALUES
  (1, 1, 'Zebu7 "one", {a}', 0.1, '2024-03-31 01:30+00', '{x,"y z",NULL}', 'ab', '{"k": 1}', 1.5),
  (2, 1, 'NULL', '-0', '1801-01-01 00:00+00', '{}', '', 'null', 1.50),
  (3, 3, NULL, 'NaN', 'infinity', NULL, NULL, NULL, 2),
  (4, NULL, '', 1e-320, NULL, '{{a},{b}}', 'ab  c', '[]', NULL),
  (5, 1, 'Zebu7 \', '-Infinity', '0044-03-15 12:00+00 BC', '{x}', 'ab', '{"k": 1}', 1.500);
CREATE TABLE replies (id integer PRIMARY KEY, post integer, words text);
SECURITY LABEL FOR blindfold ON COLUMN replies.words IS 'store';
INSERT INTO replies VALUES (1, 1, 'Zebu7 yes'), (2, 1, 'Zebu7 no'), (3, 3, NULL), (4, 9, 'Zebu7 lost');
-- Derived tables and WITH queries that join the block around them.
SELECT * FROM (SELECT id, upper(name) AS u FROM people WHERE id < 5) d WHERE id > 1 ORDER BY id LIMIT 2;
SELECT u, count(*) FROM (SELECT upper(note) AS u, id FROM people WHERE note <> 'Zebu7') d JOIN towns ON size = d.id GROUP BY u;
SELECT d.u, (SELECT count(*) FROM towns WHERE length(town) < length(d.u)) FROM (SELECT upper(note) AS u FROM people) d GROUP BY d.u;
SELECT a AND length(u) > 0 FROM (SELECT note > 'Zebu7' AND id > 1 AS a, upper(note) AS u FROM people) d GROUP BY a, u;
SELECT t.town, d.u, d.one FROM towns t LEFT JOIN (SELECT town, coalesce(note, 'Zebu7') AS u, 1 AS one FROM people) d ON d.town = t.town;
SELECT d.u, t.size FROM (SELECT p.town, lower(p.note) AS u FROM people p, bills b WHERE b.email = p.email) d LEFT JOIN towns t ON t.town = d.town;
SELECT d FROM (SELECT id, upper(note) AS u FROM people) d WHERE id = 1;
SELECT 6 / n FROM (SELECT id - 2 AS n, note FROM people WHERE note <> 'Zebu7') d WHERE 6 / n > 0;
SELECT id FROM (SELECT id, upper(age) FROM people) d /* fails */;
SELECT id, note FROM (SELECT id, note, upper(note) AS u FROM people) d WHERE u > '' GROUP BY id /* fails */;
WITH a AS (SELECT id, upper(note) AS u FROM people), b AS (SELECT * FROM a WHERE id > 1) SELECT u FROM b WHERE id < 4;
WITH a (k, u) AS (SELECT id, upper(note) FROM people) SELECT x.u, y.u FROM a x JOIN a y ON x.k = y.k + 1 WHERE x.k = 4;
SELECT count(*) FROM (SELECT id, note, mood FROM people WHERE name LIKE '%nn Zebu7%') q;
-- Conditions that go into a derived table.
SELECT * FROM (SELECT town, string_agg(note, '/' ORDER BY id) AS s FROM people GROUP BY town) d WHERE town = 'Elm';
SELECT * FROM (SELECT town, max(note) AS s FROM people GROUP BY ROLLUP (town)) d WHERE town IS NULL;
SELECT n FROM (SELECT cost, count(title || '') AS n FROM posts GROUP BY cost) d WHERE cost = 1.5;
SELECT * FROM (SELECT id, town, rank() OVER (PARTITION BY town ORDER BY note, id) AS r FROM people) d WHERE town = 'Elm' AND id > 3;
SELECT * FROM (SELECT id, upper(note) FROM people ORDER BY note, id LIMIT 2) d WHERE id > 1;
SELECT * FROM (SELECT DISTINCT ON (town) id, town FROM people ORDER BY town, note, id) d WHERE id > 2;
SELECT * FROM (SELECT id, upper(note) FROM people OFFSET 0) d WHERE id IN (1, 3);
SELECT * FROM (SELECT id, note FROM people UNION SELECT id, words FROM replies) d WHERE id = 1;
SELECT * FROM (SELECT id, note FROM people UNION ALL SELECT cost, title FROM posts) d WHERE id = '1.5';
SELECT t.town, d.s FROM towns t LEFT JOIN (SELECT town, min(note) AS s FROM people GROUP BY town) d ON d.town = t.town WHERE t.size = 5 OR d.town IS NULL;
SELECT p.id, d.s FROM people p JOIN (SELECT post, max(words) AS s FROM replies GROUP BY post) d ON d.post = p.id WHERE d.post < 3;
SELECT p.id, r.id FROM people p LEFT JOIN replies r ON r.post = p.id AND r.words > 'Zebu7 o' WHERE p.town = 'Ash';
SELECT p.id, r.id FROM people p FULL JOIN (SELECT id, post FROM replies WHERE words > 'Zebu7') r ON r.post = p.id WHERE p.id IS NULL OR p.id > 2;
-- Rows that the database merges before the trusted side groups them.
SELECT upper(town), extract(year FROM born), count(*), count(note), sum(id), avg(id), min(name), sum(age), avg(age) FROM people GROUP BY 1, 2;
SELECT count(*), sum(age), max(id), count(*) FILTER (WHERE age % 2 = 1), count(DISTINCT age / 10) FROM people WHERE age % 3 <> 0;
SELECT count(*), sum(age), avg(id) FROM people WHERE age % 100 = 99;
SELECT age / 10, sum(count(*)) OVER (ORDER BY age / 10), grouping(age / 10) FROM people GROUP BY ROLLUP (age / 10) HAVING count(*) > 0;
SELECT ratio::text, count(*) FROM people GROUP BY 1;
SELECT DISTINCT lower(name) || town FROM people;
SELECT abs(p.age), sum(b.rate), avg(b.rate) FROM people p JOIN bills b ON b.email = p.email GROUP BY 1;
-- What a primary key determines.
SELECT p.id, p.note, p.ratio, count(b.id) FROM people p LEFT JOIN bills b ON b.email = p.email GROUP BY p.id, p.note, p.ratio;
SELECT DISTINCT p.id, p.title, p.tags, p.body FROM replies r LEFT JOIN posts p ON p.id = r.post ORDER BY p.id DESC LIMIT 2;
SELECT DISTINCT p.id, p.title FROM posts p JOIN replies r ON r.post = p.id ORDER BY p.title;
SELECT DISTINCT p.id, p.title FROM posts p ORDER BY p.author /* fails */;
SELECT DISTINCT p.id, p.title, row_number() OVER (ORDER BY p.id, r.id) FROM posts p JOIN replies r ON r.post = p.id;
SELECT id, note, count(*) FROM people GROUP BY ROLLUP (id), note;
-- LIMIT and ORDER BY.
SELECT id FROM people WHERE note <> 'Zebu7' ORDER BY age DESC, id LIMIT 2 OFFSET 1;
SELECT town, count(*) FROM people GROUP BY town HAVING sum(age) > 0 ORDER BY town DESC LIMIT 1;
SELECT p.id, r.id FROM people p LEFT JOIN replies r ON r.post = p.id AND r.words > 'Zebu7' ORDER BY p.id LIMIT 2 OFFSET 2;
SELECT p.id, r.id FROM people p LEFT JOIN replies r ON r.post = p.id AND r.words > 'Zebu7' ORDER BY p.id LIMIT 9223372036854775807 OFFSET 1 + 1;
SELECT p.id FROM people p LEFT JOIN replies r ON r.post = p.id AND r.words > 'Zebu7' ORDER BY p.id LIMIT -1 /* fails */;
-- Correlated subqueries read their rows by key, and get every value back as it was.
SELECT id, (SELECT json_agg(x ORDER BY x.id)::text FROM posts x WHERE x.author = p.id) FROM people p;
SET extra_float_digits = -5;
SELECT id, (SELECT string_agg(float8send(score)::text || sent::text || title, '/' ORDER BY id) FROM posts WHERE author = p.id) FROM people p;
RESET extra_float_digits;
SELECT id, (SELECT count(*) FROM posts y WHERE y.code = x.code AND y.author = x.author AND y.title <> x.title) FROM posts x;
SELECT id, (SELECT upper(title) FROM posts WHERE author = p.id) FROM people p WHERE id > 1;
SELECT id, (SELECT upper(title) FROM posts WHERE author = p.id) FROM people p /* fails */;
SELECT id FROM people p WHERE id = 2 OR 'NULL' IN (SELECT title FROM posts WHERE author = p.id);
-- Nested reads, as ORMs write them.
SELECT p.id, l.posts::text FROM people p LEFT JOIN LATERAL (
  SELECT coalesce(jsonb_agg(jsonb_build_object('title', x.title, 'replies', r.all)), '[]') AS posts
  FROM (SELECT * FROM posts WHERE author = p.id ORDER BY id DESC LIMIT 3) x
  LEFT JOIN LATERAL (SELECT json_agg(to_jsonb(y) ORDER BY y.id) AS all FROM replies y WHERE y.post = x.id) r ON true) l ON true
  ORDER BY p.id LIMIT 3;
SELECT p.name, (SELECT coalesce(json_agg(a), '[]')::text FROM (SELECT id, title, (SELECT row_to_json(o) FROM (
  SELECT words FROM replies WHERE post = posts.id ORDER BY words LIMIT 1) o) AS reply FROM posts WHERE author = p.id ORDER BY id) a)
  FROM (SELECT * FROM people ORDER BY town, id LIMIT 3) p;
SELECT json_agg(json_build_array(p.id, p.note, (SELECT count(title || '') FROM posts WHERE author = p.id)))::text FROM (SELECT * FROM people ORDER BY id DESC) p;
-- A cast that changes nothing, and one that does.
SELECT id FROM people WHERE name::text LIKE '%nn Zebu7';
SELECT id FROM people WHERE upper(name::varchar)::text LIKE 'BEN ZEBU7%';
SELECT id FROM people WHERE name::varchar(3) LIKE 'Ann';
-- Fetches that are narrowed by the keys which a finished derived table passes on.
SELECT d.id, (SELECT max(words) FROM replies WHERE post = d.id) FROM (SELECT id FROM posts WHERE id < 4 ORDER BY title, id LIMIT 2) d;
WITH a AS (SELECT id, post FROM replies WHERE id < 4 AND words > '') SELECT (SELECT max(title) FROM posts WHERE id = d.i AND author = d.p) FROM (SELECT x.id - 0 AS n, x.post AS i, y.post AS p FROM a x, a y ORDER BY 1 LIMIT 9) d;
-- Several fetches keep their columns' types.
SELECT a.code, b.code, c.cost, c.score, r.words FROM posts a JOIN posts b ON a.title = b.title JOIN posts c ON c.title = b.title, replies r WHERE r.words > c.title;
-- Small groups send their cells, also under a test against a finished subquery.
CREATE TABLE amounts (id integer PRIMARY KEY, post integer, n smallint, d numeric(6,2), e numeric);
SECURITY LABEL FOR blindfold ON COLUMN amounts.n IS 'store';
SECURITY LABEL FOR blindfold ON COLUMN amounts.d IS 'order';
SECURITY LABEL FOR blindfold ON COLUMN amounts.e IS 'store';
INSERT INTO amounts SELECT g, nullif(g % 6, 0), CASE WHEN g % 6 <> 2 THEN 32000 + g END, CASE WHEN g = 9 THEN 'NaN' WHEN g % 5 > 0 THEN g / 4.0 - 3 END, g / 3.0 FROM generate_series(1, 40) g;
ANALYZE amounts, posts;
SELECT post, sum(n), avg(n), sum(d), avg(d), count(n), sum(n) FILTER (WHERE post > 3) FROM amounts GROUP BY post;
SELECT post, sum(n), sum(e), sum(d) FILTER (WHERE d > 1) FROM amounts GROUP BY ROLLUP (post);
SELECT post, sum(d), min(d), sum(d) FILTER (WHERE d > 1) FROM amounts GROUP BY post HAVING avg(n) > 0;
SELECT p.id, p.title, count(*), sum(a.n) FROM posts p JOIN amounts a ON a.post = p.id WHERE p.id IN (SELECT post FROM amounts GROUP BY post HAVING count(*) > 6 AND sum(n) > 9) GROUP BY p.id, p.title;
SELECT post, count(*), sum(n) FROM amounts a WHERE post > (SELECT count(*) FROM replies WHERE words > 'Zebu7 m' AND id <= a.id) GROUP BY post;
-- A table that only feeds aggregates is grouped before it is joined.
SELECT p.title, count(*), sum(a.n), avg(a.d), min(a.id), max(a.d) FROM posts p JOIN amounts a ON a.post = p.id WHERE a.id > 3 GROUP BY p.title;
SELECT count(*), sum(a.n), count(DISTINCT p.title), min(r.words) FROM posts p, replies r, amounts a WHERE a.post = p.author AND r.post = p.id;
SELECT p.*, sum(a.n) FILTER (WHERE p.title > 'Zebu7') FROM amounts a JOIN posts p ON a.post = p.id GROUP BY p.id;
-- A page of parents.
SELECT p.id, json_agg(r ORDER BY r.id) FROM posts p LEFT JOIN replies r ON r.post = p.id GROUP BY p.id ORDER BY p.id DESC LIMIT 2 OFFSET 2;
SELECT p.id, r.id, max(r.words) FROM posts p JOIN replies r ON r.post <= p.id GROUP BY p.id, r.id ORDER BY p.author, max(r.words), 1, 2 LIMIT 3 OFFSET 1;
SELECT r.id, max(p.title) FROM posts p LEFT JOIN replies r ON r.post = p.id GROUP BY r.id ORDER BY r.id NULLS FIRST LIMIT 2;
