-- Rows with their relations as one JSON value, in the forms that query builders and API servers generate.
CREATE TYPE rank AS ENUM ('guest', 'member', 'owner');
CREATE TABLE member (id integer PRIMARY KEY, mail varchar(80) NOT NULL, nick text, rank rank, joined timestamptz, credit numeric(9,2), prefs jsonb, photo bytea, active boolean, tags text[]);
CREATE TABLE topic (id integer PRIMARY KEY, member_id integer REFERENCES member, subject text, opened date, score float8);
CREATE TABLE answer (id bigint PRIMARY KEY, topic_id integer REFERENCES topic, member_id integer, body text);
CREATE TABLE badge (member_id integer, label text, PRIMARY KEY (member_id, label));
SECURITY LABEL FOR blindfold ON COLUMN member.mail IS 'equality';
SECURITY LABEL FOR blindfold ON COLUMN member.nick IS 'order';
SECURITY LABEL FOR blindfold ON COLUMN member.credit IS 'store';
SECURITY LABEL FOR blindfold ON COLUMN member.prefs IS 'store';
SECURITY LABEL FOR blindfold ON COLUMN member.photo IS 'store';
SECURITY LABEL FOR blindfold ON COLUMN topic.subject IS 'store';
SECURITY LABEL FOR blindfold ON COLUMN topic.opened IS 'order';
SECURITY LABEL FOR blindfold ON COLUMN answer.body IS 'store';
INSERT INTO member VALUES
  (1, 'a@Zebu7', 'Zebu7 "Al"', 'owner', '2024-03-31 01:30+00', 10.50, '{"k": ["Zebu7", 1.0]}', '\x00ff', true, '{x,"y z"}'),
  (2, 'b@Zebu7', 'Zebu7 Bo', 'guest', NULL, NULL, 'null', NULL, false, '{}'),
  (3, 'c@Zebu7', NULL, NULL, '2020-01-01 00:00+00', 0, NULL, '', NULL, NULL);
INSERT INTO topic VALUES (1, 1, 'Zebu7 first', '2024-01-02', 0.1), (2, 1, NULL, '2024-01-01', NULL), (3, 2, 'Zebu7 \', NULL, 'NaN'), (4, NULL, 'Zebu7 stray', '2023-05-05', 1e30);
INSERT INTO answer VALUES (1, 1, 2, 'Zebu7 yes'), (2, 1, 1, 'Zebu7 no'), (3, 3, 3, NULL);
INSERT INTO badge VALUES (1, 'early'), (1, 'kind'), (3, 'quiet');
-- Whole rows.
SELECT row_to_json(m), to_jsonb(m), to_json(m.*) FROM member m;
SELECT json_agg(m ORDER BY id), jsonb_agg(to_jsonb(m) - 'photo' ORDER BY nick) FROM member m;
SELECT array_to_json(array_agg(t ORDER BY id)), array_to_json(array_agg(row_to_json(t) ORDER BY id)) FROM topic t;
SELECT m.id, json_agg(t ORDER BY t.id), json_agg(t.* ORDER BY t.id) FILTER (WHERE t.id IS NOT NULL) FROM member m LEFT JOIN topic t ON t.member_id = m.id GROUP BY m.id;
SELECT to_jsonb(m) || jsonb_build_object('topics', coalesce(jsonb_agg(t ORDER BY t.id) FILTER (WHERE t IS DISTINCT FROM NULL), '[]')) FROM member m LEFT JOIN topic t ON t.member_id = m.id GROUP BY m.id;
SELECT m.*, coalesce(json_agg(DISTINCT jsonb_build_object('s', t.subject)), '[]'), json_agg(DISTINCT b.label) FROM member m LEFT JOIN topic t ON t.member_id = m.id LEFT JOIN badge b ON b.member_id = m.id GROUP BY m.id;
SELECT t.id, jsonb_agg(DISTINCT a.*) FROM topic t LEFT JOIN answer a ON a.topic_id = t.id GROUP BY t.id;
SELECT json_build_object('topic', t, 'by', m) FROM topic t LEFT JOIN member m ON m.id = t.member_id;
SELECT json_object_agg(mail, to_json(m) ORDER BY id) FROM member m;
SELECT id, key, value FROM member m, jsonb_each(to_jsonb(m)) WHERE id = 1;
SELECT to_json(ARRAY(SELECT t FROM topic t WHERE t.member_id = m.id ORDER BY t.id)) FROM member m;
SELECT (SELECT to_json(b) FROM badge b WHERE b.member_id = m.id ORDER BY label LIMIT 1), upper(nick) FROM member m;
SELECT json_build_object('m', mail, 'badges', (SELECT json_agg(b ORDER BY label) FROM badge b WHERE b.member_id = m.id)) FROM member m;
-- As Prisma joins relations.
SELECT t1.id, t1.mail, t1.rank::text, rel.data AS topics FROM member AS t1 LEFT JOIN LATERAL (SELECT COALESCE(JSONB_AGG(data), '[]') AS data FROM (SELECT t4.data FROM (SELECT JSONB_BUILD_OBJECT('id', t3.id, 'subject', t3.subject, 'opened', t3.opened, 'answers', sub.data) AS data, t3.opened FROM (SELECT t2.* FROM topic AS t2 WHERE t1.id = t2.member_id) AS t3 LEFT JOIN LATERAL (SELECT COALESCE(JSONB_AGG(data), '[]') AS data FROM (SELECT JSONB_BUILD_OBJECT('body', t6.body) AS data FROM (SELECT t5.* FROM answer AS t5 WHERE t3.id = t5.topic_id) AS t6 ORDER BY t6.id) AS t7) AS sub ON true) AS t4 ORDER BY t4.opened DESC LIMIT 5) AS t8) AS rel ON true WHERE t1.mail = 'a@Zebu7' AND 1=1 LIMIT 1;
SELECT t1.id, rel.data AS author FROM topic AS t1 LEFT JOIN LATERAL (SELECT JSONB_BUILD_OBJECT('mail', t2.mail, 'rank', t2.rank::text, 'credit', t2.credit::text, 'photo', encode(t2.photo, 'base64'), 'prefs', t2.prefs, 'tags', t2.tags, 'kind', t2.rank) AS data FROM member AS t2 WHERE t1.member_id = t2.id LIMIT 1) AS rel ON true ORDER BY t1.id OFFSET 1;
SELECT t1.mail, JSONB_BUILD_OBJECT('topics', COALESCE(n.c, 0)) FROM member t1 LEFT JOIN LATERAL (SELECT COUNT(*) AS c FROM topic t2 WHERE t1.id = t2.member_id AND t2.subject LIKE '%Zebu7%') n ON true;
-- As PostgREST embeds them.
WITH source AS (SELECT member.*, COALESCE(emb.emb, '[]') AS topic FROM member LEFT JOIN LATERAL (SELECT json_agg(emb)::jsonb AS emb FROM (SELECT topic_1.* FROM topic AS topic_1 WHERE topic_1.member_id = member.id ORDER BY topic_1.id) AS emb) AS emb ON TRUE WHERE member.mail = 'a@Zebu7' ORDER BY member.nick LIMIT 10 OFFSET 0) SELECT null::bigint AS total, pg_catalog.count(_t) AS page, coalesce(json_agg(_t), '[]') AS body, nullif(current_setting('response.headers', true), '') AS headers, '' AS inserted FROM (SELECT * FROM source) _t;
WITH source AS (SELECT topic.subject, row_to_json(emb.*)::jsonb AS member FROM topic LEFT JOIN LATERAL (SELECT member_1.mail, member_1.rank, member_1.prefs->'k' AS k FROM member AS member_1 WHERE member_1.id = topic.member_id) AS emb ON TRUE ORDER BY topic.id), counted AS (SELECT 1 FROM topic) SELECT (SELECT pg_catalog.count(*) FROM counted), pg_catalog.count(_t), coalesce(json_agg(_t)->0, 'null') FROM (SELECT * FROM source) _t;
WITH source AS (SELECT member.nick, COALESCE(emb.emb, '[]') AS topic FROM member INNER JOIN LATERAL (SELECT json_agg(emb)::jsonb AS emb FROM (SELECT t.subject FROM topic t WHERE t.opened > '2024-01-01' AND t.member_id = member.id) AS emb) AS emb ON emb IS NOT NULL) SELECT pg_catalog.count(_t), coalesce(json_strip_nulls(json_agg(_t)), '[]') FROM (SELECT * FROM source) _t;
WITH source AS (SELECT topic.id, row_to_json(emb.*)::jsonb AS member FROM topic LEFT JOIN LATERAL (SELECT m.nick FROM member m WHERE m.id = topic.member_id) emb ON TRUE WHERE emb IS DISTINCT FROM NULL ORDER BY emb.nick, topic.id) SELECT json_agg(_t) FROM (SELECT * FROM source) _t;
WITH source AS (SELECT topic.* FROM topic ORDER BY id) SELECT (SELECT coalesce(string_agg(a.k, ','), '') FROM (SELECT json_object_keys(r)::text AS k FROM (SELECT row_to_json(hh) AS r FROM source AS hh LIMIT 1) s) a) || E'\n' || coalesce(string_agg(substring(_t::text, 2, length(_t::text) - 2), E'\n'), '') FROM (SELECT * FROM source) _t;
WITH source AS (UPDATE topic SET score = 2 WHERE id = 2 RETURNING topic.*) SELECT pg_catalog.count(_t), array[]::text[], coalesce(json_agg(_t), '[]') FROM (SELECT topic.*, row_to_json(emb.*)::jsonb AS member FROM source AS topic LEFT JOIN LATERAL (SELECT m.mail FROM member m WHERE m.id = topic.member_id) emb ON TRUE) _t;
-- As Hasura does.
SELECT coalesce(json_agg(root ORDER BY "root.nick" ASC NULLS LAST), '[]') AS root FROM (SELECT row_to_json((SELECT e FROM (SELECT base.id AS id, base.mail AS mail, base.rank AS rank, rel.topics AS topics) AS e)) AS root, base.nick AS "root.nick" FROM (SELECT * FROM member WHERE ('true') ORDER BY nick ASC NULLS LAST LIMIT 2) AS base LEFT OUTER JOIN LATERAL (SELECT coalesce(json_agg(topics ORDER BY k), '[]') AS topics FROM (SELECT row_to_json((SELECT e FROM (SELECT inner_base.subject AS subject) AS e)) AS topics, inner_base.id AS k FROM (SELECT * FROM topic WHERE ((base.id) = (member_id))) AS inner_base) AS r) AS rel ON ('true')) AS r;
SELECT json_build_object('aggregate', json_build_object('count', COUNT(*), 'sum', json_build_object('credit', sum(credit))), 'nodes', coalesce(json_agg(nodes ORDER BY id), '[]')) FROM (SELECT base.credit, base.id, row_to_json((SELECT e FROM (SELECT base.nick) AS e)) AS nodes FROM (SELECT * FROM member WHERE EXISTS (SELECT 1 FROM topic t WHERE t.member_id = member.id AND t.subject ILIKE ('%zebu7%')::text)) base) r;
SELECT s.result_id, resp.root FROM UNNEST(('{1,2}')::integer[], ('{"{\"m\":1}","{\"m\":2}"}')::json[]) AS s (result_id, vars) LEFT OUTER JOIN LATERAL (SELECT coalesce((json_agg(root) -> 0), 'null') AS root FROM (SELECT row_to_json((SELECT e FROM (SELECT base.mail) e)) AS root FROM (SELECT * FROM member WHERE id = (s.vars #>> ARRAY['m'])::integer) base) r) resp ON ('true');
-- As jOOQ, Drizzle and Kysely do.
SELECT member.mail, (SELECT coalesce(jsonb_agg(jsonb_build_array(v0, v1, v2) ORDER BY v0), jsonb_build_array()) FROM (SELECT topic.id AS v0, topic.subject AS v1, (SELECT coalesce(jsonb_agg(jsonb_build_array(v0)), jsonb_build_array()) FROM (SELECT DISTINCT answer.body AS v0 FROM answer WHERE answer.topic_id = topic.id ORDER BY 1) AS t) AS v2 FROM topic WHERE topic.member_id = member.id) AS t) AS topics FROM member ORDER BY member.nick;
SELECT topic.id, ROW(member.mail, ROW(member.nick, member.rank)) AS nested, ARRAY(SELECT ROW(a.id, a.body) FROM answer a WHERE a.topic_id = topic.id ORDER BY a.id) FROM topic JOIN member ON member.id = topic.member_id;
SELECT m.id, mt.data FROM member m LEFT JOIN LATERAL (SELECT coalesce(json_agg(json_build_array(mt.id, mt.subject, ma.data) ORDER BY mt.opened DESC), '[]'::json) AS data FROM (SELECT *, row_number() OVER (ORDER BY mt.opened DESC) FROM topic mt WHERE mt.member_id = m.id ORDER BY mt.opened DESC LIMIT 3) mt LEFT JOIN LATERAL (SELECT json_build_array(ma.mail, ma.rank, ma.joined) AS data FROM (SELECT * FROM member ma WHERE ma.id = mt.member_id LIMIT 1) ma) ma ON true) mt ON true;
SELECT id, (SELECT coalesce(json_agg(agg), '[]') FROM (SELECT * FROM topic WHERE topic.member_id = member.id ORDER BY subject) AS agg), (SELECT to_json(obj) FROM (SELECT * FROM answer WHERE answer.member_id = member.id) AS obj) FROM member;
WITH RECURSIVE chain AS (SELECT id, jsonb_build_array(to_jsonb(t)) AS path FROM topic t WHERE id = 1 UNION ALL SELECT t.id, path || to_jsonb(t) FROM chain JOIN topic t ON t.id = chain.id + 1) SELECT * FROM chain;
-- Rows whose columns share a name or have been renamed, and the rows of joins.
SELECT row_to_json(x), to_jsonb(x), x::text, x IS NULL FROM (SELECT * FROM topic t JOIN answer a ON a.topic_id = t.id) x;
SELECT b.label, json_agg(x ORDER BY subject), count(x) FROM badge b LEFT JOIN (SELECT t.id, t.member_id AS k, t.subject, t.id FROM topic t) x ON x.k = b.member_id AND x.subject > '' GROUP BY b.label;
WITH c AS (SELECT id, subject FROM topic) SELECT to_json(d), d FROM c AS d (k, v);
SELECT to_json(j), to_json(j.*) FROM (topic JOIN answer USING (id)) j;
SELECT to_json(u), body FROM topic FULL JOIN answer USING (id, member_id) AS u;
SELECT x, count(*) FROM (SELECT upper(subject), upper(body) FROM topic, answer) x GROUP BY x;
SELECT to_json(j) FROM badge LEFT JOIN (topic JOIN answer USING (id)) j ON false /* refused */;
SELECT (SELECT to_json(x) FROM (SELECT label, label FROM badge WHERE member_id = m.id ORDER BY 1 LIMIT 1) x), mail FROM member m;
