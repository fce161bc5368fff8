package dev.blindfold.server.e2e;

import static dev.blindfold.server.e2e.SchemaScript.check;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.testkit.Stack;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;

class ViewsTest {
    @Test
    void appliesATablesDefaultsOnlyWherePostgresqlDoes() throws SQLException {
        check("""
                CREATE TABLE t (id int PRIMARY KEY, s text DEFAULT 'new')
                label t.s equality, like
                CREATE VIEW v AS SELECT id, s AS "a {b" FROM t WHERE id IN (SELECT generate_series(1, 99))
                CREATE VIEW above (k, s) AS SELECT * FROM v
                CREATE VIEW twice AS SELECT id, s, s AS again FROM t
                INSERT INTO v (id) VALUES (1)
                INSERT INTO above VALUES (2, DEFAULT), (3, 'Hush')
                INSERT INTO above (k) SELECT 4
                INSERT INTO twice (id) VALUES (5)
                INSERT INTO twice (id, again) VALUES (6, 'Hush')
                UPDATE above SET s = DEFAULT WHERE k = 3
                INSERT INTO above VALUES (4, 'Hush') ON CONFLICT (k) DO UPDATE SET s = DEFAULT
                UPDATE t SET s = DEFAULT WHERE id = 6
                SELECT * FROM t ORDER BY id
                CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END'
                CREATE TRIGGER pass INSTEAD OF INSERT ON v FOR EACH ROW EXECUTE FUNCTION pass()
                INSERT INTO v (id) VALUES (7) RETURNING *
                INSERT INTO above VALUES (8, DEFAULT) RETURNING *
                """);
    }

    @Test
    void refusesAnInsertThatWouldMissADefaultOrACheck() throws SQLException {
        check("""
                CREATE TABLE cu (id int, name text, active boolean DEFAULT true, n int CHECK (n > 0))
                CREATE VIEW brief AS SELECT id, name FROM cu
                CREATE VIEW briefer AS SELECT id FROM brief
                CREATE TABLE inbox (id int)
                CREATE RULE passing AS ON INSERT TO inbox DO ALSO INSERT INTO briefer VALUES (NEW.id)
                label cu.n store
                INSERT INTO brief VALUES (1, 'one')
                !0A000 rule passing | label cu.active equality
                DROP RULE passing ON inbox
                CREATE FUNCTION early() RETURNS void LANGUAGE sql AS 'INSERT INTO briefer VALUES (9)'
                label cu.active equality
                !0A000 cu.active | INSERT INTO brief VALUES (2, 'two')
                !0A000 cu.active | WITH w AS (INSERT INTO briefer VALUES (2) RETURNING id) SELECT * FROM w
                !0A000 cu.active | MERGE INTO brief USING inbox ON false WHEN NOT MATCHED THEN INSERT VALUES (2)
                !0A000 default | SELECT early()
                !0A000 default | DO 'BEGIN INSERT INTO brief VALUES (2); END'
                !0A000 default | CREATE RULE passing AS ON INSERT TO inbox DO ALSO INSERT INTO briefer VALUES (NEW.id)
                UPDATE brief SET name = 'uno'
                ALTER TABLE cu ALTER active DROP DEFAULT
                INSERT INTO briefer VALUES (3)
                SELECT * FROM cu ORDER BY id
                DELETE FROM briefer
                ALTER TABLE cu ADD CHECK (n IS NOT NULL)
                !0A000 cu.n | INSERT INTO briefer VALUES (4)
                CREATE VIEW whole AS SELECT * FROM cu
                23514 INSERT INTO whole (id) VALUES (4)
                """);
    }

    @Test
    void keepsTheFunctionsAndTypesThatItWasMadeWith() throws SQLException {
        check("""
                CREATE TYPE mood AS ENUM ('sad', 'glad', 'spare')
                CREATE TYPE pair AS (a int, b int)
                CREATE TABLE t (id int, m mood, p pair, word varchar, amt int)
                label t.amt sum
                INSERT INTO t VALUES (1, 'sad', '(1,2)', 'a', 10), (2, 'glad', '(3,4)', 'b', 20)
                CREATE FUNCTION f(int) RETURNS int LANGUAGE sql IMMUTABLE RETURN $1 + 1
                CREATE OPERATOR ### (RIGHTARG = int, FUNCTION = f)
                CREATE VIEW kept AS SELECT f(id), ### id AS op, (p).a, amt FROM t WHERE m = 'glad'::mood
                CREATE VIEW summed AS SELECT f(id), upper(word), sum(amt) FROM t WHERE m >= 'sad'::mood AND ### id > 0 GROUP BY 1, 2
                CREATE SCHEMA @schema_other
                CREATE FUNCTION @schema_other.f(int) RETURNS int LANGUAGE sql RETURN -1
                CREATE FUNCTION @schema_other.upper(varchar) RETURNS text LANGUAGE sql RETURN 'wrong'
                SET search_path = @schema_other, @schema
                SELECT * FROM summed ORDER BY 1
                SET search_path = @schema
                2BP01 DROP FUNCTION f
                ALTER FUNCTION f RENAME TO g
                CREATE FUNCTION f(int) RETURNS int LANGUAGE sql RETURN -2
                ALTER TYPE mood RENAME TO feeling
                ALTER FUNCTION g SET SCHEMA @schema_other
                ALTER OPERATOR ### (NONE, int) SET SCHEMA @schema_other
                ALTER SCHEMA @schema_other RENAME TO @schema_moved
                !0A000 summed | ALTER TYPE feeling RENAME VALUE 'sad' TO 'blue'
                ALTER TYPE feeling RENAME VALUE 'spare' TO 'extra'
                !0A000 kept | ALTER TYPE pair RENAME ATTRIBUTE a TO c
                SELECT * FROM summed ORDER BY 1
                label t.amt sum, order
                SELECT * FROM summed ORDER BY 1
                SELECT * FROM kept
                CREATE FUNCTION near(int, feeling) RETURNS boolean LANGUAGE sql RETURN $1 = 1
                CREATE OPERATOR = (LEFTARG = int, RIGHTARG = feeling, FUNCTION = near)
                CREATE VIEW both_kinds AS SELECT sum(amt) FROM t WHERE id = m AND word = 'a'
                SELECT * FROM both_kinds
                CREATE SEQUENCE s
                !0A000 by a string | CREATE VIEW numbered AS SELECT nextval('s'), amt FROM t
                CREATE VIEW numbered AS SELECT nextval('s'::text), amt FROM t
                CREATE FUNCTION lower(int) RETURNS int LANGUAGE sql RETURN 0
                CREATE VIEW own AS SELECT lower(id), sum(amt) FROM t GROUP BY id
                SELECT * FROM own ORDER BY 2
                CREATE VIEW mixed AS SELECT lower(id) a, lower(word) b, amt FROM t
                SELECT * FROM mixed ORDER BY amt
                """);
    }

    @Test
    void doesNotTakeAnotherOperatorOrConfigurationFromItsReader() throws SQLException {
        check("""
                CREATE TABLE t (word varchar, amt int)
                label t.amt sum
                INSERT INTO t VALUES ('cats', 1), ('b', 2)
                CREATE TEXT SEARCH CONFIGURATION own (COPY = english)
                CREATE VIEW listed AS SELECT sum(amt) FROM t WHERE word IN ('cats', 'c')
                CREATE VIEW stems AS SELECT to_tsvector('own', word)::text, sum(amt) FROM t GROUP BY 1
                !0A000 by a string | CREATE VIEW sized AS SELECT pg_relation_size('t'), amt FROM t
                CREATE SCHEMA @schema_other
                CREATE TEXT SEARCH CONFIGURATION @schema_other.own (COPY = simple)
                CREATE FUNCTION always(varchar, varchar) RETURNS boolean RETURN true
                CREATE OPERATOR @schema_other.= (LEFTARG = varchar, RIGHTARG = varchar, FUNCTION = always)
                TABLE listed
                SET search_path = @schema_other, @schema
                !0A000 other operators | TABLE listed
                TABLE stems ORDER BY 2
                SET search_path = @schema
                TABLE listed
                !0A000 stems | ALTER TEXT SEARCH CONFIGURATION own RENAME TO mine
                CREATE TABLE u (word varchar, amt int)
                SET search_path = @schema, @schema_other
                CREATE VIEW others AS SELECT amt FROM u WHERE word IS DISTINCT FROM 'x'::varchar
                !0A000 user's operator | label u.amt store
                """);
    }

    @Test
    void showsItsDefinitionButDoesNotLetItBeSearched() throws SQLException {
        check("""
                CREATE TABLE t (word text)
                CREATE VIEW v AS SELECT word FROM t WHERE word = 'needle'
                label t.word equality
                SELECT viewname, definition IS NULL FROM pg_views WHERE schemaname = current_schema()
                SELECT count(d) > 0 FROM (SELECT 1 AS d, definition FROM pg_views) s
                SET search_path = pg_catalog
                SELECT 'AS ' || d FROM (SELECT view_definition AS d FROM information_schema.views WHERE table_schema = '@schema') s
                SELECT pg_get_viewdef('@schema.v'), * FROM pg_views WHERE schemaname = '@schema'
                SET search_path = @schema
                !0A000 searched | SELECT viewname FROM pg_views WHERE definition LIKE '%needle%'
                !0A000 searched | SELECT length(d) FROM (SELECT pg_get_viewdef('v') AS d) s
                !0A000 searched | SELECT to_json(x) FROM pg_views x WHERE schemaname = current_schema()
                !0A000 searched | CREATE TABLE kept AS SELECT pg_get_viewdef('v'::regclass, true)
                SELECT viewname FROM pg_views WHERE schemaname = 'pg_catalog' AND definition LIKE '%pg_lock_status%'
                """);
    }

    @Test
    void readsItsDatesOnce() throws SQLException {
        check("""
                CREATE TABLE od (at timestamptz, day date, seen timestamptz, note text, amt int)
                label od.amt sum
                label od.seen order
                label od.note equality
                INSERT INTO od VALUES ('2024-01-01 02:00Z', '2024-02-01', '2024-01-01 02:00Z', '2024-01-01', 1), ('2024-01-01 09:00Z', '2024-01-02', '2024-01-01 09:00Z', 'x', 20)
                SET TimeZone = 'America/New_York'
                SET DateStyle = 'ISO, DMY'
                CREATE VIEW a AS SELECT sum(amt) FROM od WHERE at >= '2024-01-01'
                CREATE VIEW b AS SELECT sum(amt) FROM od WHERE day = ANY ('{01/02/2024}') AND note IN ('2024-01-01', 'Hush 1-2')
                CREATE VIEW c AS SELECT seen >= '2024-01-01' AS late, concat('1-2', '3'), sum(amt) FROM od GROUP BY seen >= '2024-01-01'
                CREATE VIEW d AS SELECT sum(amt) FROM od WHERE at <@ '[2024-01-01,)'::tstzrange AND at > date '2023-12-31' + interval '1' day
                SET IntervalStyle = sql_standard
                CREATE VIEW e AS SELECT sum(amt), extract(epoch FROM interval '-1 2:00:00') FROM od
                RESET IntervalStyle
                SELECT * FROM e
                !0A000 now | CREATE VIEW frozen AS SELECT sum(amt) FROM od WHERE at < 'now'
                SET TimeZone = 'UTC'
                SET DateStyle = 'ISO, MDY'
                SELECT * FROM a, b, c, d ORDER BY late
                label od.amt sum, order
                SELECT * FROM a, b, c, d ORDER BY late
                """);
    }

    @Test
    void hasTheDependenciesAndPrivilegesOfAPlainView() throws SQLException {
        check("""
                CREATE TABLE c (id int PRIMARY KEY, name text)
                CREATE TABLE o (c int, amt int)
                label o.amt sum, product
                label c.id equality
                INSERT INTO c VALUES (1, 'one')
                INSERT INTO o VALUES (1, 5), (1, 6)
                CREATE VIEW v AS SELECT c.id, c.name, sum(amt) FROM c JOIN o ON o.c = c.id GROUP BY c.id
                CREATE VIEW sets AS SELECT id, grouping(id), sum(amt) FROM c, o GROUP BY ROLLUP (1) ORDER BY 1 FETCH FIRST 2 ROWS WITH TIES
                2BP01 ALTER TABLE c DROP CONSTRAINT c_pkey
                REVOKE DELETE ON v FROM CURRENT_USER
                label c.id order
                SELECT * FROM v
                SELECT * FROM sets ORDER BY 1
                CREATE TEMP VIEW mine AS SELECT sum(amt) FROM o
                ALTER TABLE o RENAME TO orders
                SELECT * FROM mine, v
                SELECT count(*) FROM pg_class, aclexplode(relacl) WHERE oid = 'v'::regclass AND privilege_type = 'DELETE'
                CREATE TABLE guarded (id int)
                CREATE POLICY p ON guarded USING (true)
                CREATE POLICY q ON guarded USING (id IN (SELECT sum FROM v))
                ALTER POLICY p ON guarded WITH CHECK (EXISTS (SELECT FROM v))
                label orders.amt sum
                """);
    }

    @Test
    void survivesAnExport() throws SQLException {
        String script = """
                CREATE TYPE mood AS ENUM ('sad', 'glad');
                CREATE FUNCTION f(int) RETURNS int LANGUAGE sql RETURN $1 + 1;
                CREATE TABLE c (id int PRIMARY KEY, name text, m mood);
                CREATE TABLE o (c int, at timestamptz, amt int);
                SECURITY LABEL FOR blindfold ON COLUMN o.amt IS 'sum, product';
                SECURITY LABEL FOR blindfold ON COLUMN c.m IS 'store';
                SECURITY LABEL FOR blindfold ON COLUMN c.name IS 'search';
                INSERT INTO c VALUES (1, 'one', 'sad');
                INSERT INTO o VALUES (1, '2024-01-01 02:00Z', 5), (1, '2024-01-01 09:00Z', 6);
                SET TimeZone = 'America/New_York';
                CREATE VIEW kept AS SELECT f(c), 'sad'::mood, amt FROM o WHERE at > '2024-01-01';
                CREATE VIEW summed AS SELECT f(c.id), c.name, sum(amt) FROM c JOIN o ON o.c = c.id WHERE m IS NOT NULL GROUP BY c.id;
                CREATE VIEW own AS SELECT blindfold.product(amt) FROM o, c WHERE blindfold.has_words(name, 'one');
                CREATE TABLE team (code text PRIMARY KEY);
                CREATE TABLE player (team text REFERENCES team, n int);
                SECURITY LABEL FOR blindfold ON COLUMN team.code IS 'equality';
                INSERT INTO team VALUES ('red');
                CREATE VIEW signed AS SELECT * FROM player WHERE team IN (SELECT code FROM team) AND n > 0 WITH CHECK OPTION;
                CREATE VIEW seniors AS SELECT * FROM signed WHERE n > 5 WITH LOCAL CHECK OPTION;
                """;
        try (Stack first = Stack.start();
                Stack restored = Stack.start()) {
            Tools.psql(first.proxied(), script);
            Tools.psql(first.plain(), script.replaceAll("(?m)^.*blindfold.*", ""));
            Tools.psql(restored.proxied(), Tools.run("pg_dump", first.proxied(), ""));
            for (String sql : List.of("TABLE kept", "TABLE summed")) {
                assertThat(Tools.rows(restored.proxied(), sql)).isNotEmpty().isEqualTo(Tools.rows(first.plain(), sql));
            }
            assertThat(Tools.rows(restored.proxied(), "TABLE own")).containsExactly("30");
            restored.proxied().execute("INSERT INTO seniors VALUES ('red', 6)");
            assertThatThrownBy(() -> restored.proxied().execute("INSERT INTO signed VALUES ('red', 0)"))
                    .hasMessageContaining("check option");
            assertThat(Tools.rows(restored.proxied(), "TABLE signed")).containsExactly("red|6");
        }
    }
}
