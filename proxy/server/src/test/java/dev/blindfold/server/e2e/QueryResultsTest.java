package dev.blindfold.server.e2e;

import static dev.blindfold.server.e2e.SchemaScript.check;

import java.sql.SQLException;
import org.junit.jupiter.api.Test;

/** CREATE TABLE AS, materialized views, and columns that follow a secret. */
class QueryResultsTest {
    @Test
    void aNewTableInheritsLabels() throws SQLException {
        check("""
                CREATE TABLE t (id int, name varchar(20) COLLATE "POSIX" DEFAULT 'x', pay numeric(8,2))
                label t.name equality, like
                label t.pay order, sum
                INSERT INTO t VALUES (1, 'Hush a', 1.50), (2, 'Hush b', 2), (3, NULL, NULL)
                CREATE TABLE copied (k) WITH (fillfactor = 70) AS SELECT *, name || '!' AS loud, length(name) > 1 AS long, 'x' AS fixed FROM t
                SELECT * FROM copied ORDER BY k
                SELECT column_name, udt_name, collation_name, character_maximum_length, numeric_scale, column_default FROM information_schema.columns WHERE table_schema = current_schema AND table_name = 'copied' ORDER BY ordinal_position
                behind SELECT k, fixed FROM copied WHERE k = 1 => 1,x
                behind SELECT count(*) FROM copied JOIN t USING (name) => 2
                SELECT name, sum(pay) INTO TEMP staged FROM t WHERE name = 'Hush a' GROUP BY 1
                INSERT INTO staged VALUES ('Hush c', 3)
                SELECT * FROM staged ORDER BY 2
                CREATE TEMP TABLE hollow AS TABLE t WITH NO DATA
                INSERT INTO hollow VALUES (4, 'Hush d', 4)
                INSERT INTO t SELECT * FROM hollow
                42P07 CREATE TABLE copied AS TABLE t
                CREATE TABLE IF NOT EXISTS copied AS SELECT id FROM t WHERE name = 'Hush a'
                42601 CREATE TABLE wide (a, b) AS SELECT name FROM t
                PREPARE few (int, text) AS SELECT id, name FROM t WHERE id = $1 OR name = $2
                CREATE TABLE chosen AS EXECUTE few (3, 'Hush a')
                SELECT * FROM chosen ORDER BY id
                42601 CREATE TABLE unchosen AS EXECUTE few (3)
                !0A000 row type | CREATE TABLE whole AS SELECT t FROM t
                CREATE TABLE moved AS WITH gone AS (DELETE FROM t WHERE name = 'Hush d' RETURNING *) TABLE gone
                DROP TABLE t
                SELECT * FROM moved
                SELECT sum(pay) FROM copied WHERE name LIKE 'Hush%'
                """);
    }

    @Test
    void aMaterializedViewKeepsItsRowsUntilItIsRefreshed() throws SQLException {
        check("""
                CREATE TABLE t (id int, town text, pay int)
                INSERT INTO t VALUES (1, 'north', 1), (2, 'north', 2)
                CREATE MATERIALIZED VIEW m (place) AS SELECT town, sum(pay), count(*) FROM t GROUP BY 1
                CREATE UNIQUE INDEX m_place ON m (place)
                CREATE VIEW above AS SELECT place, sum FROM m
                COMMENT ON MATERIALIZED VIEW m IS 'by town'
                GRANT SELECT ON m TO PUBLIC
                INSERT INTO t VALUES (3, 'south', 4)
                label t.town equality, like
                label t.pay order
                SELECT * FROM m
                INSERT INTO t VALUES (4, 'Hush', 8)
                REFRESH MATERIALIZED VIEW CONCURRENTLY m
                SELECT * FROM above ORDER BY sum
                CREATE MATERIALIZED VIEW later AS SELECT id, upper(town) FROM t WHERE town <> 'Hush no' ORDER BY id DESC WITH NO DATA
                55000 TABLE later
                ALTER TABLE t RENAME town TO city
                REFRESH MATERIALIZED VIEW later
                TABLE later
                CREATE UNIQUE INDEX later_key ON later (upper, id)
                CREATE UNIQUE INDEX m_sum ON m (sum)
                UPDATE t SET city = 'Hush too' WHERE id = 4
                REFRESH MATERIALIZED VIEW CONCURRENTLY later
                label t.pay equality
                SELECT * FROM later WHERE upper = upper('Hush too')
                SELECT * FROM m WHERE sum = 8
                DROP INDEX later_key, m_sum
                2BP01 DROP TABLE t
                42809 DELETE FROM m
                SELECT matviewname, hasindexes, ispopulated, obj_description(matviewname::text::regclass, 'pg_class') FROM pg_matviews WHERE schemaname = current_schema ORDER BY 1
                SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 'm'::regclass AND attnum > 0 ORDER BY attnum
                SELECT indexdef FROM pg_indexes WHERE schemaname = current_schema
                ALTER MATERIALIZED VIEW later OWNER TO pg_signal_backend
                42501 REFRESH MATERIALIZED VIEW later
                DROP MATERIALIZED VIEW later
                DELETE FROM t WHERE id = 4
                REFRESH MATERIALIZED VIEW m
                label t.city NULL
                label t.pay NULL
                SELECT * FROM m ORDER BY sum
                behind SELECT place, sum FROM m ORDER BY sum => north,3; south,4
                """);
    }

    @Test
    void anEmptyColumnFollowsASecret() throws SQLException {
        check("""
                CREATE TABLE t (id int, word text, next text, size int, used text)
                label t.word equality, like
                INSERT INTO t VALUES (1, 'Hush', NULL, NULL, 'open')
                !0A000 t.next | UPDATE t SET next = word
                !22023 Boolean | SET blindfold.follow = perhaps
                SET blindfold.follow = on
                SHOW blindfold.follow
                UPDATE t SET next = word, size = length(word)
                !0A000 t.used | UPDATE t SET used = word
                SELECT * FROM t WHERE next = 'Hush'
                behind SELECT label FROM blindfold.columns JOIN blindfold.placements ON id = column_id WHERE schema_name = current_schema AND column_name = 'size' => store
                """);
    }
}
