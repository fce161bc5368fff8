package dev.blindfold.server.e2e;

import java.sql.SQLException;
import org.junit.jupiter.api.Test;

/** What ONLY, NO INHERIT and rules mean for a table with encrypted columns. */
class InheritedAndRuledTest {
    private static final String FAMILY = """
            CREATE TABLE parent (id int, pay int, tag text)
            label parent.pay store
            CREATE TABLE child () INHERITS (parent)
            INSERT INTO child VALUES (1, -5)
            """;

    @Test
    void aCheckThatIsNotInheritedIsNotTestedOnTheChildren() throws SQLException {
        SchemaScript.check(FAMILY + """
                ALTER TABLE parent ADD CONSTRAINT paid CHECK (pay > 0) NO INHERIT
                INSERT INTO parent VALUES (2, 7)
                ALTER TABLE parent ADD CONSTRAINT rich CHECK (pay > 10) NO INHERIT NOT VALID
                23514 ALTER TABLE parent VALIDATE CONSTRAINT rich
                DELETE FROM ONLY parent
                ALTER TABLE parent VALIDATE CONSTRAINT rich
                23514 ALTER TABLE parent ADD CHECK (pay > id)
                """);
    }

    @Test
    void aChildCanHaveEncryptedColumnsUnderAPlainParent() throws SQLException {
        SchemaScript.check("""
                CREATE TABLE stamped (id serial, version int DEFAULT 0, editor text)
                CREATE TABLE patient (name text UNIQUE, low int, high int, CHECK (low < high)) INHERITS (stamped)
                CREATE FUNCTION filled(t text) RETURNS boolean LANGUAGE plpgsql AS 'BEGIN RETURN btrim(t) <> repeat(t, 0); END'
                ALTER TABLE patient ADD CHECK (filled(name))
                CREATE VIEW shown AS SELECT editor, upper(name) FROM patient
                INSERT INTO patient (name, low, high) VALUES ('Early', 1, 2)
                label patient.name equality
                label patient.low store
                INSERT INTO patient (name, low, high) VALUES ('Hush', 3, 4)
                23514 UPDATE patient SET high = 0
                UPDATE stamped SET version = version + 1, editor = 'ed' RETURNING *
                ALTER TABLE stamped RENAME editor TO author
                ALTER TABLE stamped ADD born date DEFAULT '2001-01-01', ALTER version TYPE bigint
                SELECT * FROM patient ORDER BY id
                SELECT * FROM shown ORDER BY 2
                SELECT tableoid::regclass, stamped FROM stamped ORDER BY id
                23514 UPDATE patient SET low = 9
                23514 UPDATE patient SET name = ' '
                !0A000 would get past | ALTER TABLE patient ADD CHECK (low > version - 9)
                !0A000 would get past | ALTER TABLE patient ADD CHECK (low > high) NOT VALID
                !0A000 would get past | ALTER TABLE stamped ADD high int
                !0A000 cannot be merged | ALTER TABLE stamped ADD name text
                CREATE TABLE chart (number int PRIMARY KEY, body text) INHERITS (stamped)
                label chart.body bound
                !0A000 identifies the rows | ALTER TABLE stamped ADD number int
                label stamped.author store
                ALTER TABLE patient ADD CONSTRAINT mixed CHECK (low > version - 9)
                !0A000 would get past | SECURITY LABEL FOR blindfold ON COLUMN stamped.author IS NULL
                ALTER TABLE patient DROP CONSTRAINT mixed
                label stamped.author NULL
                ALTER TABLE patient NO INHERIT stamped
                ALTER TABLE patient ADD CONSTRAINT mixed CHECK (low > version - 9)
                !0A000 would get past | ALTER TABLE patient INHERIT stamped
                ALTER TABLE patient DROP CONSTRAINT mixed
                ALTER TABLE patient INHERIT stamped
                23514 UPDATE patient SET high = 0
                DELETE FROM stamped WHERE id = 1
                SELECT name FROM patient
                DROP TABLE stamped CASCADE
                CREATE TABLE patient (name text)
                INSERT INTO patient VALUES ('plain') RETURNING *
                """);
    }

    @Test
    void aUniqueIndexMayHaveTheDigestOfALongText() throws SQLException {
        String text = "'Hush' || (SELECT string_agg(md5(n::text), '') FROM generate_series(1, 300) n)";
        SchemaScript.check("""
                CREATE TABLE note (visit int, body varchar)
                CREATE UNIQUE INDEX once ON note (visit, md5(body))
                !0A000 cannot use encrypted column | SECURITY LABEL FOR blindfold ON COLUMN note.body IS 'store'
                label note.body equality
                INSERT INTO note VALUES (1, %1$s), (2, %1$s), (1, 'Hush')
                23505 INSERT INTO note VALUES (1, %1$s)
                INSERT INTO note VALUES (1, 'Hush') ON CONFLICT DO NOTHING
                !0A000 encrypted column | INSERT INTO note VALUES (1, 'Hush') ON CONFLICT (visit, md5(body)) DO NOTHING
                SELECT visit FROM note WHERE md5(body) = md5('Hush')
                SELECT pg_get_indexdef('once'::regclass)
                """.formatted(text));
    }

    @Test
    void aViewOfOnlyTheParentTakesAnInsert() throws SQLException {
        SchemaScript.check(FAMILY + """
                CREATE VIEW own AS SELECT * FROM ONLY parent
                INSERT INTO own VALUES (2, 7), (3, 8)
                SELECT * FROM own ORDER BY id
                0A000 WITH w AS (TABLE own) SELECT * FROM w TABLESAMPLE BERNOULLI (0)
                """);
    }

    @Test
    void aViewsColumnOfTheWholeRowShowsTheProposedOneInAnUpsert() throws SQLException {
        SchemaScript.check("""
                CREATE TABLE pair (id int UNIQUE, word text)
                label pair.id equality
                label pair.word store
                CREATE VIEW spelled AS SELECT id, word, pair::text AS whole FROM pair
                INSERT INTO spelled VALUES (1, 'Hush old')
                INSERT INTO spelled VALUES (1, 'Hush new') ON CONFLICT (id) DO UPDATE SET word = excluded.whole || spelled.whole
                SELECT * FROM pair
                """);
    }

    @Test
    void aRulesConditionMayLeaveOutItsRow() throws SQLException {
        SchemaScript.check(FAMILY + """
                CREATE RULE skipped AS ON INSERT TO parent WHERE id < 0 DO INSTEAD NOTHING
                INSERT INTO parent VALUES (-1, 7), (2, 8)
                SELECT * FROM parent ORDER BY id
                42702 CREATE RULE doubtful AS ON UPDATE TO parent WHERE id < 0 DO INSTEAD NOTHING
                !0A000 would use the ciphertext | CREATE RULE spared AS ON DELETE TO parent WHERE pay > 0 DO INSTEAD NOTHING
                !0A000 cannot redefine | CREATE RULE "_RETURN" AS ON SELECT TO parent DO INSTEAD SELECT 1 AS id, 2 AS pay, '' AS tag
                """);
    }

    @Test
    void usingMayReadAColumnThatTheStatementDrops() throws SQLException {
        SchemaScript.check("""
                CREATE TABLE person (given text, family text)
                label person.given store
                label person.family store
                INSERT INTO person VALUES ('Hush', 'Berg')
                ALTER TABLE person DROP family, ALTER given TYPE varchar(40) USING given || ' ' || family
                SELECT * FROM person
                """);
    }
}
