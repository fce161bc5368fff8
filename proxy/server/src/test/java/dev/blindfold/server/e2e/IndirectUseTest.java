package dev.blindfold.server.e2e;

import static dev.blindfold.server.e2e.SchemaScript.check;

import java.sql.SQLException;
import org.junit.jupiter.api.Test;

/** DDL that would reach an encrypted column without naming it. */
class IndirectUseTest {
    @Test
    void refusesTheRowType() throws SQLException {
        check("""
                CREATE TABLE wrapped (id int, s text)
                CREATE TABLE h (id int)
                label wrapped.s equality
                !0A000 row type | CREATE TABLE x (id int, old wrapped)
                !0A000 row type | CREATE TABLE x (old @schema.wrapped[])
                !0A000 row type | CREATE TABLE x (old _wrapped)
                !0A000 row type | ALTER TABLE h ADD old wrapped DEFAULT ROW(1, 'Hush')
                !0A000 row type | CREATE TABLE x AS SELECT * FROM jsonb_populate_record(NULL::wrapped, '{"id":1,"s":"Hush"}')
                !0A000 row type | CREATE TABLE x AS SELECT _wrapped('{"(1,Hush)"}')
                !0A000 row type | CREATE VIEW x AS SELECT ROW(1, 'Hush')::wrapped
                !0A000 row type | CREATE DOMAIN x AS wrapped
                !0A000 row type | CREATE TYPE x AS (old wrapped)
                !0A000 row type | CREATE TYPE x AS RANGE (subtype = wrapped)
                CREATE FUNCTION f(x wrapped.id%TYPE) RETURNS int LANGUAGE sql AS 'SELECT 1'
                CREATE TYPE pair AS (a int, b text)
                CREATE TABLE x (old h, two pair, name text, number serial)
                """);
    }

    @Test
    void refusesALabelWhileTheRowTypeIsInUse() throws SQLException {
        check("""
                CREATE TABLE held (id int, s text)
                CREATE DOMAIN d AS held[]
                !0A000 row type | label held.s store
                DROP DOMAIN d
                CREATE TABLE h (old held)
                !0A000 row type | label held.s store
                DROP TABLE h
                label held.s store
                """);
    }

    @Test
    void findsAPolicysSecretsHoweverItReachesThem() throws SQLException {
        check("""
                CREATE TABLE q (id int, s text)
                CREATE TABLE o (id int)
                CREATE TABLE r (q int)
                label q.s equality
                CREATE VIEW loud AS SELECT id, upper(s) AS b FROM q
                CREATE POLICY p1 ON o USING (id IN (SELECT a FROM q x (a, b) WHERE b = 'Hush'))
                CREATE POLICY p2 ON o USING (id IN (SELECT a FROM (q CROSS JOIN o) x (a, b, c) WHERE b = 'Hush'))
                CREATE POLICY p3 ON o USING (id IN (SELECT a FROM (SELECT * FROM q) x (a, b) WHERE b = 'Hush'))
                CREATE POLICY p4 ON o USING (id IN (WITH x (a, b) AS (TABLE q) SELECT a FROM x WHERE b = 'Hush'))
                CREATE POLICY p5 ON o USING ((id, 'Hush') IN (SELECT y.* FROM q y))
                CREATE POLICY p6 ON o USING (EXISTS (SELECT FROM q y WHERE y::text = '(1,Hush)'))
                CREATE POLICY p7 ON o USING (EXISTS (SELECT FROM q WHERE q.to_jsonb ->> 's' = 'Hush'))
                CREATE POLICY p8 ON o USING (EXISTS (SELECT FROM q JOIN (VALUES ('Hush')) v (s) USING (s)))
                CREATE POLICY p9 ON o USING (EXISTS (SELECT FROM q NATURAL JOIN (VALUES ('Hush')) v (s)))
                CREATE POLICY p10 ON q USING ((q).s = 'Hush')
                CREATE POLICY p11 ON o USING (id IN (SELECT id FROM loud WHERE b = 'Hush'))
                CREATE POLICY p ON o USING (id IN (SELECT x.a FROM q x (a)) AND EXISTS (SELECT count(*) FROM q JOIN o USING (id)))
                ALTER TABLE q ADD q int CHECK (q > 0)
                ALTER TABLE q DROP q
                CREATE POLICY p ON r USING (q IN (SELECT q.id FROM q))
                ALTER POLICY p ON o USING (id IN (SELECT a FROM q x (a, b) WHERE b = 'Hush'))
                """);
    }
}
