package dev.blindfold.server.e2e;

import java.sql.SQLException;
import org.junit.jupiter.api.Test;

/** What migrations do to encrypted columns that have rows. */
class ColumnMigrationsTest {
    @Test
    void usingComputesTheNewValues() throws SQLException {
        SchemaScript.check("""
                CREATE TABLE item (id int PRIMARY KEY, price numeric(8,2), flag text, seen timestamp, name text UNIQUE CHECK (name <> ''), CHECK (price > id))
                INSERT INTO item SELECT n, n + 0.25, (ARRAY['yes', '', NULL])[n % 3 + 1], '2020-01-01'::timestamp + n * interval '1 hour', 'n' || n FROM generate_series(1, 1200) n
                label item.price order
                label item.flag store
                label item.seen order
                label item.name equality, like
                ALTER TABLE item ALTER price TYPE bigint USING round(price * 100), ALTER flag TYPE boolean USING nullif(flag, '')::boolean
                ALTER TABLE item ALTER flag TYPE text USING CASE WHEN flag IS NULL THEN 'Hush ' || name END
                ALTER TABLE item ALTER seen TYPE timestamptz USING seen AT TIME ZONE 'Asia/Tokyo'
                23505 ALTER TABLE item ALTER name TYPE text USING left(name, 2)
                23514 ALTER TABLE item ALTER name TYPE text USING replace(name, 'n1200', '')
                23514 ALTER TABLE item ALTER price TYPE int USING 7
                42804 ALTER TABLE item ALTER price TYPE int USING price::text
                42803 ALTER TABLE item ALTER price TYPE int USING max(price)
                22012 ALTER TABLE item ALTER price TYPE int USING price + 1 / (id - 1100)
                !0A000 cannot fill plain column | ALTER TABLE item ALTER id TYPE bigint USING price
                !0A000 the same statement retypes | ALTER TABLE item ALTER flag TYPE text USING name, ALTER name TYPE text USING flag
                ALTER TABLE item ALTER name TYPE text USING upper(name)
                SELECT * FROM item WHERE name LIKE 'N119%' OR id < 4 ORDER BY id
                ALTER TABLE item ALTER seen TYPE date USING NULL
                SELECT count(seen), count(flag), max(price) FROM item""");
    }

    @Test
    void whatOnlyChangesTheCatalogRewritesNothing() throws SQLException {
        SchemaScript.check("""
                CREATE TABLE note (id int, title varchar(5) CHECK (title <> 'no'), cost numeric(4,2))
                label note.title equality
                label note.cost order
                INSERT INTO note VALUES (1, 'Hush', 1.5)
                CREATE TABLE before AS SELECT pg_relation_filenode('note') AS file
                ALTER TABLE note ALTER title TYPE varchar(9), ALTER cost TYPE numeric(9,2)
                SELECT file = pg_relation_filenode('note') AS widened FROM before
                INSERT INTO note VALUES (2, 'Hush more', 12345.5)
                ALTER TABLE note ALTER title TYPE text USING title::text
                23514 INSERT INTO note VALUES (3, 'no')
                ALTER TABLE note ADD body text COLLATE "C", ADD rank int
                CREATE INDEX ON note (rank)
                COMMENT ON COLUMN note.rank IS 'last'
                SELECT file = pg_relation_filenode('note') AS as_text FROM before
                label note.body equality, like
                label note.rank order
                SELECT file = pg_relation_filenode('note') FROM before
                UPDATE note SET body = 'Hush ' || id, rank = 3 - id
                SELECT * FROM note WHERE body LIKE 'Hush%' AND cost > 1 ORDER BY rank
                SELECT attname, attcollation::regcollation, col_description(attrelid, attnum) FROM pg_attribute WHERE attrelid = 'note'::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum
                behind SELECT count(*) FROM pg_attribute JOIN pg_constraint ON contypid = atttypid WHERE attrelid = 'note'::regclass AND conname = 'encrypted' => 4""");
    }

    @Test
    void aColumnMayTakeADomain() throws SQLException {
        SchemaScript.check("""
                CREATE DOMAIN short AS varchar(9) CHECK (VALUE LIKE 'H%')
                CREATE TABLE tag (id int, word text)
                label tag.word equality
                INSERT INTO tag VALUES (1, 'Hush'), (2, 'other')
                23514 ALTER TABLE tag ALTER word TYPE short
                ALTER TABLE tag ALTER word TYPE short USING 'H' || word
                23514 INSERT INTO tag VALUES (3, 'other')
                SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 'tag'::regclass AND attname = 'word'
                ALTER TABLE tag ALTER word TYPE varchar(9)
                INSERT INTO tag VALUES (3, 'other')
                SELECT * FROM tag ORDER BY id""");
    }

    @Test
    void aColumnMayComeFromOneAncestorByTwoWays() throws SQLException {
        SchemaScript.check("""
                CREATE TABLE top (id int PRIMARY KEY, word text)
                CREATE TABLE east () INHERITS (top)
                CREATE TABLE west () INHERITS (top)
                CREATE TABLE early () INHERITS (east, west)
                INSERT INTO early VALUES (1, 'open')
                label top.word equality
                CREATE TABLE late () INHERITS (east, west)
                INSERT INTO late VALUES (2, 'Hush')
                ALTER TABLE late NO INHERIT east
                label top.word store
                SELECT * FROM west ORDER BY id
                label top.id equality
                42804 CREATE TABLE pointer (id numeric REFERENCES top)""");
    }

    @Test
    void aRandomDefaultIsDrawnByTheProxy() throws SQLException {
        SchemaScript.check("""
                CREATE TABLE ticket (id int, token uuid)
                label ticket.token equality
                INSERT INTO ticket SELECT generate_series(1, 5)
                ALTER TABLE ticket DROP token
                ALTER TABLE ticket ADD token uuid NOT NULL UNIQUE DEFAULT gen_random_uuid()
                ALTER TABLE ticket ALTER token TYPE text USING gen_random_uuid()::text
                SELECT count(DISTINCT token) FROM ticket""");
    }
}
