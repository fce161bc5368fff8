package dev.blindfold.server.e2e;

import static dev.blindfold.server.e2e.SchemaScript.check;

import java.sql.SQLException;
import org.junit.jupiter.api.Test;

class SchemaChangeTest {
    @Test
    void renamesAddsDropsAndRetypes() throws SQLException {
        check("""
                CREATE TABLE t (id int, name varchar(10) CHECK (name <> 'x'), n int DEFAULT 7, bio text)
                label t.name equality, like
                label t.n order, sum
                label t.bio search
                INSERT INTO t VALUES (1, 'Hush one', 70000, 'Hush'), (2, NULL, 5, NULL)
                ALTER TABLE t RENAME name TO title
                ALTER TABLE t ADD bio int DEFAULT 3, DROP bio, DROP IF EXISTS nothing
                ALTER TABLE t RENAME TO u
                ALTER TABLE IF EXISTS u ALTER COLUMN title SET DATA TYPE varchar(10)
                22001 ALTER TABLE u ALTER title TYPE varchar(5)
                22003 ALTER TABLE u ALTER n TYPE smallint
                42804 ALTER TABLE u ALTER title TYPE int
                ALTER TABLE u ALTER title TYPE varchar(5) USING title::varchar(5), ALTER n TYPE numeric(12, 2) USING CAST(n AS numeric(12, 2))
                ALTER TABLE u ALTER n TYPE bigint USING n * 2
                ALTER TABLE u ALTER bio TYPE text USING title
                ALTER TABLE u ALTER bio TYPE text USING u::text
                !22023 sum | ALTER TABLE u ALTER n TYPE real
                INSERT INTO u (id, title) VALUES (3, 'Hush')
                23514 INSERT INTO u (id, title) VALUES (4, 'x')
                SELECT * FROM u ORDER BY id
                SELECT sum(n) FROM u WHERE title LIKE 'Hush%'
                ALTER TABLE u DROP title
                behind SELECT count(*) FROM pg_attribute WHERE attrelid = 'u'::regclass AND attname LIKE 'bf$%' => 1
                TRUNCATE u
                VACUUM u
                DROP TABLE u
                behind SELECT count(*) FROM blindfold.placements WHERE schema_name = current_schema() => 0
                """);
    }

    @Test
    void keepsDefaultsAndChecksInTheProxy() throws SQLException {
        check("""
                CREATE TABLE t (id int, n int, word text)
                label t.n store
                label t.word equality
                INSERT INTO t VALUES (1, 5, 'Hush'), (2, NULL, 'Hush')
                ALTER TABLE t ALTER n SET DEFAULT 6 * 7, ALTER word SET DEFAULT 'none', ALTER word SET NOT NULL
                22P02 ALTER TABLE t ALTER n SET DEFAULT 'many'
                23502 ALTER TABLE t ALTER n SET NOT NULL
                INSERT INTO t (id) VALUES (3) RETURNING *
                ALTER TABLE t ALTER n DROP DEFAULT
                INSERT INTO t (id) VALUES (4) RETURNING *
                23514 ALTER TABLE t ADD CHECK (n > 5)
                23514 ALTER TABLE t ADD CHECK (n IS NOT NULL)
                42804 ALTER TABLE t ADD CHECK (n + 1)
                DELETE FROM t WHERE id = 3
                ALTER TABLE t ADD CHECK (t.n > 0), ADD CHECK (n < 10) NOT VALID
                23514 INSERT INTO t VALUES (5, 10)
                ALTER TABLE t VALIDATE CONSTRAINT t_n_check1
                42710 ALTER TABLE t ADD CONSTRAINT t_n_check CHECK (id > 0)
                ALTER TABLE t RENAME CONSTRAINT t_n_check1 TO small
                ALTER TABLE t DROP CONSTRAINT small
                INSERT INTO t VALUES (5, 10)
                23514 INSERT INTO t VALUES (6, 0)
                23505 ALTER TABLE t ADD UNIQUE (word)
                ALTER TABLE t ADD PRIMARY KEY (id, word)
                !0A000 randomized | ALTER TABLE t ADD UNIQUE (n)
                ALTER TABLE t ADD CHECK (n > id)
                ALTER TABLE t ADD size int GENERATED ALWAYS AS (length(word)) STORED
                ALTER TABLE t ADD EXCLUDE (word WITH =, id WITH =)
                """);
    }

    @Test
    void makesTheIndexThatTheLabelCanUse() throws SQLException {
        check("""
                CREATE TABLE t (id int, mail varchar(50), note text, n int)
                label t.mail nocase
                label t.note like
                label t.n order
                INSERT INTO t VALUES (1, 'Hush@a', 'Hush', 1)
                CREATE UNIQUE INDEX ON t (lower(mail))
                CREATE INDEX ON t (lower(mail))
                CREATE INDEX CONCURRENTLY ON t (id, upper(mail) DESC) INCLUDE (n)
                CREATE INDEX ON t (n int4_ops DESC NULLS LAST) WHERE note IS NOT NULL
                CREATE INDEX IF NOT EXISTS t_n_idx ON t (n)
                SELECT indexname FROM pg_indexes WHERE schemaname = current_schema() ORDER BY 1
                23505 INSERT INTO t VALUES (2, 'Hush@A')
                !0A000 randomized | CREATE UNIQUE INDEX ON t (note)
                !0A000 randomized | CREATE UNIQUE INDEX CONCURRENTLY ON t ((note))
                CREATE INDEX ON t (lower(note))
                CREATE INDEX ON t (id) WHERE n > 0
                CREATE INDEX ON t USING gin (to_tsvector('simple', note))
                DROP INDEX CONCURRENTLY t_lower_idx1
                REINDEX TABLE CONCURRENTLY t
                label t.mail equality, nocase
                23505 INSERT INTO t VALUES (2, 'Hush@A')
                """);
    }

    @Test
    void coversPartitions() throws SQLException {
        check("""
                CREATE TABLE t (id int, word text DEFAULT 'none' CHECK (word <> ''), n int) PARTITION BY RANGE (id)
                CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (0) TO (10)
                CREATE TABLE t2 (n int, id int, word text DEFAULT 'none' CONSTRAINT t_word_check CHECK (word <> ''))
                CREATE INDEX ON t (lower(word))
                INSERT INTO t VALUES (1, 'one', 1)
                INSERT INTO t2 VALUES (2, 11, 'eleven')
                !0A000 partition key | label t.id order
                !0A000 inherited | label t1.word store
                label t.word like, nocase
                label t1.word like, nocase
                label t.n sum
                ALTER TABLE t ATTACH PARTITION t2 FOR VALUES FROM (10) TO (20)
                !0A000 another type or default | CREATE TABLE t3 PARTITION OF t (word DEFAULT 'other') DEFAULT
                CREATE TABLE t3 PARTITION OF t (word DEFAULT 'none') FOR VALUES FROM (20) TO (30)
                CREATE TABLE t4 (LIKE t INCLUDING ALL)
                INSERT INTO t4 VALUES (31, 'Hush four', 4)
                ALTER TABLE t ATTACH PARTITION t4 DEFAULT
                INSERT INTO t3 VALUES (21, 'Hush three', 3)
                UPDATE t SET id = 2 WHERE id = 21
                SELECT * FROM t WHERE word LIKE '%e%' OR lower(word) = lower('Hush Four') ORDER BY id
                behind SELECT count(*), count(*) FILTER (WHERE indexname LIKE 'bf$%') FROM pg_indexes WHERE schemaname = current_schema() AND indexdef LIKE '%gin%' => 5,5
                ALTER TABLE t DETACH PARTITION t1
                ALTER TABLE t1 DROP CONSTRAINT t_word_check
                INSERT INTO t1 VALUES (3, '', 0)
                23514 INSERT INTO t VALUES (12, '', 0)
                42804 ALTER TABLE t ATTACH PARTITION t1 FOR VALUES FROM (0) TO (10)
                label t.word store, nocase
                SELECT sum(n) FROM t
                SELECT * FROM t1 WHERE word LIKE '%' ORDER BY id
                DROP TABLE t
                SELECT * FROM t1 ORDER BY id
                """);
    }

    @Test
    void coversInheritanceAndCopies() throws SQLException {
        check("""
                CREATE TABLE t (id int, word text DEFAULT 'none')
                CREATE TABLE early (own text) INHERITS (t)
                INSERT INTO early VALUES (1, 'one', 'mine')
                label early.own store
                label t.word search, equality
                CREATE TABLE late () INHERITS (t)
                CREATE TEMP TABLE copy (LIKE t)
                INSERT INTO late VALUES (2, 'Hush')
                INSERT INTO copy SELECT * FROM t
                INSERT INTO copy (id) VALUES (3)
                SELECT * FROM copy ORDER BY id
                ALTER TABLE early NO INHERIT t
                ALTER TABLE t DROP word
                SELECT * FROM early WHERE word = 'one'
                SELECT * FROM late
                """);
    }

    @Test
    void letsAChildRepeatAnInheritedColumn() throws SQLException {
        check("""
                CREATE TABLE p (id int, s varchar(9) COLLATE "C" DEFAULT 'none', n int)
                label p.s like, order
                label p.n sum
                CREATE TABLE c (own int, s character varying(9) DEFAULT 'none' NOT NULL COLLATE "C" UNIQUE, n integer) INHERITS (p)
                INSERT INTO c (id, s, n) VALUES (1, 'Hush', 2), (2, DEFAULT, 3)
                23502 INSERT INTO c (s) VALUES (NULL)
                23505 INSERT INTO c (s) VALUES ('Hush')
                SELECT sum(n) FROM p WHERE s LIKE 'Hus%'
                42804 CREATE TABLE d (n bigint) INHERITS (p)
                42P21 CREATE TABLE d (s varchar(9)) INHERITS (p)
                !0A000 p.n | CREATE TABLE d (n int DEFAULT 1) INHERITS (p)
                !0A000 p.n | CREATE TABLE d (n int GENERATED ALWAYS AS (id) STORED) INHERITS (p)
                label p.s equality
                ALTER TABLE c NO INHERIT p
                SELECT * FROM c ORDER BY id
                """);
    }

    @Test
    void refusesColumnsThatWouldBeMerged() throws SQLException {
        check("""
                CREATE TABLE p (id int, s text)
                CREATE TABLE other (s text)
                CREATE TABLE c (own text) INHERITS (p)
                label p.s equality
                label c.own store
                !0A000 p.s | CREATE TABLE d () INHERITS (other, p)
                !0A000 c.own | ALTER TABLE p ADD own text
                """);
    }

    @Test
    void refusesATypedTableAndAKeyThatIgnoresBlanks() throws SQLException {
        check("""
                CREATE TYPE pair AS (id int, s text)
                CREATE TABLE typed OF pair
                !0A000 typed table | label typed.s store
                CREATE TABLE p (code char(4) PRIMARY KEY)
                CREATE TABLE c (code varchar(4) REFERENCES p)
                INSERT INTO p VALUES ('a')
                INSERT INTO c VALUES ('a ')
                !0A000 cannot compare | label p.code equality
                ALTER TABLE c DROP CONSTRAINT c_code_fkey
                label p.code equality
                !0A000 cannot compare | ALTER TABLE c ADD FOREIGN KEY (code) REFERENCES p
                """);
    }

    @Test
    void keepsWhatHangsOnThePartitionsIndexes() throws SQLException {
        check("""
                CREATE TABLE p (id int, e text, n int) PARTITION BY LIST (id)
                CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1)
                CREATE INDEX ON p (lower(e))
                CREATE INDEX partial ON p ((n + 1)) WHERE e IS NOT NULL
                ALTER INDEX p1_expr_idx RENAME TO mine
                ALTER INDEX mine SET (fillfactor = 50)
                ALTER INDEX mine ALTER 1 SET STATISTICS 7
                ALTER INDEX p_lower_idx ALTER 1 SET STATISTICS 8
                COMMENT ON INDEX mine IS 'kept'
                CREATE STATISTICS pairs ON e, n FROM p1
                ALTER STATISTICS pairs SET STATISTICS 9
                label p.e nocase
                CREATE TABLE p2 PARTITION OF p FOR VALUES IN (2)
                CREATE INDEX ON p (id, upper(e))
                CREATE TABLE twin (LIKE p INCLUDING INDEXES)
                label p.e nocase, like
                SELECT relname, reloptions, obj_description(oid, 'pg_class') FROM pg_class WHERE relnamespace = current_schema()::regnamespace ORDER BY 1
                SELECT attstattarget, stxstattarget FROM pg_attribute, pg_statistic_ext WHERE attrelid = 'mine'::regclass AND stxrelid = 'p1'::regclass
                """);
    }

    @Test
    void makesViewsAndMakesThemAgain() throws SQLException {
        check("""
                CREATE TABLE t (id int, name text, pay int)
                INSERT INTO t VALUES (1, 'one', 10), (2, 'two', 20)
                CREATE VIEW rich (who, worth) WITH (security_barrier) AS SELECT name, pay FROM t WHERE pay > 15 WITH CHECK OPTION
                CREATE VIEW names AS SELECT * FROM rich
                COMMENT ON VIEW rich IS 'kept'
                GRANT SELECT (who) ON rich TO PUBLIC
                label t.pay equality
                label t.pay order, sum
                label t.name equality, like
                behind SELECT obj_description(oid), array_to_string(reloptions, ' '), has_column_privilege('public', oid, 'who', 'SELECT') FROM pg_class WHERE oid = 'rich'::regclass => kept,security_barrier=true check_option=cascaded,t
                INSERT INTO rich VALUES ('Hush', 30)
                44000 INSERT INTO rich VALUES ('Hush', 3)
                SELECT sum(worth) FROM names WHERE who LIKE '%us%'
                CREATE VIEW everything AS SELECT * FROM t
                ALTER TABLE t RENAME name TO title
                ALTER TABLE t ADD name text
                ALTER TABLE t RENAME TO u
                ALTER VIEW rich RENAME who TO person
                label u.title order
                SELECT * FROM everything ORDER BY name
                CREATE OR REPLACE VIEW rich (person, worth, id) AS SELECT title, pay, id FROM u
                42P16 CREATE OR REPLACE VIEW rich AS SELECT title, pay, id FROM u
                SELECT * FROM names ORDER BY who
                0A000 ALTER TABLE u ALTER pay TYPE bigint
                CREATE VIEW loud AS SELECT upper(title), pay FROM u WHERE title <> 'Hush not'
                2BP01 ALTER TABLE u DROP pay
                label u.pay NULL
                SELECT * FROM rich WHERE worth % 20 = 10 ORDER BY person
                SELECT * FROM loud ORDER BY pay
                DROP TABLE u CASCADE
                """);
    }

    @Test
    void doesNotLetAViewsTimesDrift() throws SQLException {
        check("""
                CREATE TABLE t (at timestamptz)
                label t.at order
                SET TimeZone = 'Asia/Tokyo'
                CREATE VIEW recent AS SELECT at FROM t WHERE at > '2024-01-01'
                label t.at order, strength=128
                SET TimeZone = 'UTC'
                label t.at order
                INSERT INTO t VALUES ('2023-12-31 20:00Z'), ('2023-12-31 10:00Z')
                SELECT * FROM recent
                """);
    }

    @Test
    void refusesWhatWouldHandleAColumnUnseen() throws SQLException {
        check("""
                CREATE TABLE guarded (id int, word text)
                label guarded.word equality
                !0A000 rule | CREATE RULE r AS ON INSERT TO guarded WHERE new.word = 'Hush' DO INSTEAD NOTHING
                !0A000 guarded.word | CREATE STATISTICS s ON (word || 'Hush') FROM guarded
                !0A000 guarded.word | CREATE PUBLICATION p FOR TABLE guarded WHERE (word = 'Hush')
                42P01 CREATE TABLE copy AS SELECT id FROM gaurded WHERE word = 'Hush'
                42703 CREATE TABLE copy AS SELECT id FROM guarded WHERE wrod = 'Hush'
                CREATE POLICY p ON guarded USING (id > 0)
                CREATE TABLE copy AS SELECT id FROM guarded
                DO $$ BEGIN INSERT INTO copy VALUES (1); COMMIT; RAISE NOTICE 'done'; END $$
                SELECT * FROM copy
                """);
    }

    @Test
    void protectsTheProxysOwnObjects() throws SQLException {
        check("""
                CREATE TABLE t (word text)
                label t.word search
                !42501 blindfold | DROP SCHEMA blindfold CASCADE
                !42501 blindfold | DROP TABLE blindfold.keys
                !42501 blindfold | TRUNCATE blindfold.keys
                !42501 blindfold | DROP EXTENSION blindfold
                !42501 blindfold | ALTER SCHEMA blindfold RENAME TO other
                !42501 blindfold | ALTER TABLE t SET SCHEMA blindfold
                !42501 blindfold | ALTER TABLE t ADD other blindfold.cell_1
                !42501 blindfold | GRANT ALL ON ALL TABLES IN SCHEMA blindfold TO PUBLIC
                !0A000 proxy | DO $$ BEGIN DELETE FROM blindfold.keys; END $$
                !42939 bf$ | ALTER TABLE t ADD "bf$1$sum" bytea
                !42939 bf$ | ALTER TABLE t RENAME word TO bf$word
                !42939 bf$ | DROP INDEX "bf$1$words_idx"
                COMMENT ON TABLE t IS 'bf$ is fine here'
                SET search_path = blindfold
                !42501 search_path | DROP TABLE keys
                """);
    }
}
