package dev.blindfold.server.e2e;

import java.sql.SQLException;
import org.junit.jupiter.api.Test;

/** Checks, indexes and generated columns whose expressions read encrypted columns. */
class RowExpressionsTest {
    @Test
    void checksThatTheDatabaseCanTestStayThere() throws SQLException {
        SchemaScript.check("""
                CREATE TABLE trip (id int, mail text, phone text, starts date, ends date, CHECK (num_nonnulls(mail, phone) >= 1), CONSTRAINT ordered CHECK (starts < ends))
                COMMENT ON CONSTRAINT ordered ON trip IS 'no time travel'
                label trip.mail store
                label trip.phone equality
                label trip.starts order, key=@schema
                label trip.ends order, key=@schema
                ALTER TABLE trip ADD CHECK (trip.phone IS NULL OR id > 0), ADD note text CHECK (note IS NULL OR mail IS NOT NULL)
                behind SELECT count(*) FROM blindfold.definitions WHERE name = 'CHECK ordered' => 0
                INSERT INTO trip VALUES (1, 'Hush', NULL, '2020-01-01', '2020-01-02')
                23514 INSERT INTO trip VALUES (2, NULL, NULL)
                23514 UPDATE trip SET ends = '2019-01-01'
                23514 UPDATE trip SET phone = 'Hush', id = -1
                23514 ALTER TABLE trip ADD CHECK (starts = ends)
                42883 ALTER TABLE trip ADD CHECK (starts = mail)
                !0A000 whole row | ALTER TABLE trip ADD CHECK (trip IS NOT NULL)
                ALTER TABLE trip RENAME starts TO "from"
                SELECT conname, convalidated, pg_get_constraintdef(oid), pg_get_constraintdef(oid, true), pg_get_expr(conbin, conrelid), obj_description(oid, 'pg_constraint') FROM pg_constraint WHERE connamespace = '@schema'::regnamespace AND contype IN ('c', 'x') ORDER BY conrelid::regclass::text, 1
                UPDATE trip SET mail = 'Open'
                label trip.mail NULL
                label trip.ends NULL
                label trip."from" NULL
                label trip.phone NULL
                SELECT conname, convalidated, pg_get_constraintdef(oid), pg_get_constraintdef(oid, true), pg_get_expr(conbin, conrelid), obj_description(oid, 'pg_constraint') FROM pg_constraint WHERE connamespace = '@schema'::regnamespace AND contype IN ('c', 'x') ORDER BY conrelid::regclass::text, 1
                behind SELECT count(*) FROM pg_constraint WHERE conrelid = 'trip'::regclass AND pg_get_constraintdef(oid) ~ 'blindfold' => 0""");
    }

    @Test
    void otherChecksAreTestedOnTheWholeRow() throws SQLException {
        SchemaScript.check("""
                CREATE TABLE loan (id int PRIMARY KEY, owed int, ceiling int, kind varchar(9), due date, CONSTRAINT within CHECK (owed <= ceiling))
                INSERT INTO loan VALUES (1, 5, 10, 'Small', '2001-01-01')
                label loan.owed store
                label loan.kind equality
                label loan.due order
                ALTER TABLE loan ADD CHECK (kind IN ('Small', 'Large') OR ceiling > 100)
                23514 ALTER TABLE loan ADD CHECK (owed > ceiling)
                23514 INSERT INTO loan VALUES (2, 11, 10)
                23514 UPDATE loan SET ceiling = 4
                23514 UPDATE loan SET kind = 'Hush'
                UPDATE loan SET kind = 'Hush', ceiling = 101
                ALTER TABLE loan RENAME owed TO debt
                ALTER TABLE loan RENAME CONSTRAINT within TO bounded
                23514 UPDATE loan SET debt = 102
                ALTER TABLE loan ADD CONSTRAINT future CHECK (due > current_date) NOT VALID
                23514 UPDATE loan SET id = 3
                23514 ALTER TABLE loan VALIDATE CONSTRAINT future
                UPDATE loan SET due = '2999-01-01'
                ALTER TABLE loan VALIDATE CONSTRAINT future
                23514 ALTER TABLE loan ALTER ceiling TYPE bigint USING 1
                CREATE TABLE copy (LIKE loan INCLUDING ALL)
                23514 INSERT INTO copy VALUES (2, 11, 10)
                SELECT conname, convalidated, pg_get_constraintdef(oid), pg_get_constraintdef(oid, true), pg_get_expr(conbin, conrelid), obj_description(oid, 'pg_constraint') FROM pg_constraint WHERE connamespace = '@schema'::regnamespace AND contype IN ('c', 'x') ORDER BY conrelid::regclass::text, 1
                CREATE VIEW limits AS SELECT id, ceiling FROM loan
                !0A000 through view limits | UPDATE limits SET ceiling = 0
                !0A000 the action of foreign key | ALTER TABLE loan ADD FOREIGN KEY (ceiling) REFERENCES copy ON DELETE SET NULL NOT VALID
                DROP VIEW limits
                ALTER TABLE loan DROP ceiling
                UPDATE loan SET debt = 999
                SELECT conname, convalidated, pg_get_constraintdef(oid), pg_get_constraintdef(oid, true), pg_get_expr(conbin, conrelid), obj_description(oid, 'pg_constraint') FROM pg_constraint WHERE connamespace = '@schema'::regnamespace AND contype IN ('c', 'x') ORDER BY conrelid::regclass::text, 1""");
    }

    @Test
    void anEncryptedBooleanIsACondition() throws SQLException {
        SchemaScript.check("""
                CREATE TABLE card (owner int, main boolean, valid boolean)
                label card.main equality
                label card.valid equality
                CREATE INDEX ON card (owner) WHERE valid
                CREATE UNIQUE INDEX ON card (owner) WHERE main
                ALTER TABLE card ADD CHECK (COALESCE(valid, main))
                INSERT INTO card VALUES (1, true, true), (1, false, true), (1, false, true)
                23505 INSERT INTO card VALUES (1, true, true)
                23514 INSERT INTO card VALUES (2, false, NULL)""");
    }

    @Test
    void aDefaultReadsWhatItsOwnRowHasDrawn() throws SQLException {
        SchemaScript.check("""
                CREATE TABLE ticket (id serial, word text, twin bigint DEFAULT currval('ticket_id_seq'), CHECK (id > 0 AND word <> ''))
                label ticket.word store
                INSERT INTO ticket (word) SELECT 'Hush ' || n FROM generate_series(1, 3) n
                INSERT INTO ticket (word) VALUES ('Hush a'), ('Hush b')
                SELECT * FROM ticket ORDER BY id""");
    }

    @Test
    void partitionsShareTheirParentsRules() throws SQLException {
        SchemaScript.check("""
                CREATE TABLE reading (id int, low int, high int, CHECK (low <= high)) PARTITION BY RANGE (id)
                CREATE TABLE early PARTITION OF reading FOR VALUES FROM (0) TO (10)
                CREATE INDEX ON reading (abs(low))
                label reading.low store
                CREATE TABLE late (id int, low int, high int, CONSTRAINT reading_check CHECK (low <= high))
                ALTER TABLE reading ATTACH PARTITION late FOR VALUES FROM (10) TO (20)
                23514 INSERT INTO late VALUES (11, 2, 1)
                ALTER TABLE late ADD CHECK (low + 1 < high)
                ALTER TABLE reading DETACH PARTITION early
                23514 INSERT INTO early VALUES (1, 2, 1)
                23514 INSERT INTO reading VALUES (11, 2, 1)
                SELECT conname, convalidated, pg_get_constraintdef(oid), pg_get_constraintdef(oid, true), pg_get_expr(conbin, conrelid), obj_description(oid, 'pg_constraint') FROM pg_constraint WHERE connamespace = '@schema'::regnamespace AND contype IN ('c', 'x') ORDER BY conrelid::regclass::text, 1
                SELECT indexrelid::regclass::text, pg_get_indexdef(indexrelid), pg_get_indexdef(indexrelid, 0, true), pg_get_indexdef(indexrelid, 1, true), indkey::text, pg_get_expr(indexprs, indrelid), pg_get_expr(indpred, indrelid) FROM pg_index JOIN pg_class c ON c.oid = indrelid WHERE relnamespace = '@schema'::regnamespace ORDER BY 1""");
    }

    @Test
    void uniqueIndexesMayBePartialOrComputed() throws SQLException {
        SchemaScript.check("""
                CREATE TABLE member (id int, mail varchar(40), alias text, gone boolean, code text)
                CREATE UNIQUE INDEX ON member (mail) WHERE mail <> '' AND NOT gone
                label member.mail equality
                label member.gone equality
                label member.alias equality, nocase
                label member.code equality
                CREATE UNIQUE INDEX ON member (id, coalesce(code, ''))
                CREATE UNIQUE INDEX CONCURRENTLY ON member (lower(alias)) NULLS NOT DISTINCT WHERE id > 100
                INSERT INTO member VALUES (1, '', NULL, false), (2, '', NULL, false), (3, 'Hush', NULL, true), (4, 'Hush', NULL, false), (101, NULL, NULL, NULL)
                23505 INSERT INTO member VALUES (5, 'Hush', NULL, false)
                23505 INSERT INTO member VALUES (1, NULL, NULL, NULL, '')
                23505 INSERT INTO member VALUES (102)
                INSERT INTO member VALUES (6, 'Hush', 'Hush', false) ON CONFLICT (mail) WHERE mail <> '' AND NOT gone DO UPDATE SET alias = excluded.alias RETURNING id
                INSERT INTO member (id) VALUES (1) ON CONFLICT (id, coalesce(code, '')) DO NOTHING
                !0A000 through this expression | CREATE UNIQUE INDEX ON member (btrim(code))
                !0A000 in this WHERE clause | CREATE UNIQUE INDEX ON member (id) WHERE code LIKE 'a%'
                !0A000 in this WHERE clause | SECURITY LABEL FOR blindfold ON COLUMN member.gone IS 'store'
                label member.mail order
                23505 INSERT INTO member VALUES (5, 'Hush', NULL, false)
                CREATE TABLE copy (LIKE member INCLUDING INDEXES)
                SELECT indexrelid::regclass::text, pg_get_indexdef(indexrelid), pg_get_indexdef(indexrelid, 0, true), pg_get_indexdef(indexrelid, 1, true), indkey::text, pg_get_expr(indexprs, indrelid), pg_get_expr(indpred, indrelid) FROM pg_index JOIN pg_class c ON c.oid = indrelid WHERE relnamespace = '@schema'::regnamespace ORDER BY 1""");
    }

    @Test
    void indexesThatCannotHelpAreKept() throws SQLException {
        SchemaScript.check("""
                CREATE TABLE page (id int, title varchar(40), body text, facts jsonb, tags text[])
                CREATE INDEX ON page USING gin (facts jsonb_path_ops) WITH (fastupdate = off)
                CREATE INDEX ON page USING gin (to_tsvector('english', body))
                label page.title equality
                label page.body store
                label page.facts store
                label page.tags store
                CREATE INDEX ON page (id, lower(title) DESC)
                CREATE INDEX ON page (((facts ->> 'n')::int), (tags[1])) INCLUDE (id) WHERE body <> ''
                CREATE INDEX ON page (title) WHERE id > 0 AND title LIKE 'a%'
                CREATE INDEX ON page ((title || body) text_pattern_ops)
                42P17 CREATE INDEX ON page ((body || now()))
                42704 CREATE INDEX ON page USING gin (title)
                INSERT INTO page VALUES (1, 'a', 'b', '{"n": 1}', '{c}')
                ALTER TABLE page RENAME body TO "Text"
                SELECT indexrelid::regclass::text, pg_get_indexdef(indexrelid), pg_get_indexdef(indexrelid, 0, true), pg_get_indexdef(indexrelid, 1, true), indkey::text, pg_get_expr(indexprs, indrelid), pg_get_expr(indpred, indrelid) FROM pg_index JOIN pg_class c ON c.oid = indrelid WHERE relnamespace = '@schema'::regnamespace ORDER BY 1
                behind SELECT count(*) FROM pg_index WHERE indrelid = 'page'::regclass AND pg_get_expr(indpred, indrelid) ~ ', false,' => 4
                label page.title NULL
                label page."Text" NULL
                label page.facts NULL
                label page.tags NULL
                SELECT indexrelid::regclass::text, pg_get_indexdef(indexrelid), pg_get_indexdef(indexrelid, 0, true), pg_get_indexdef(indexrelid, 1, true), indkey::text, pg_get_expr(indexprs, indrelid), pg_get_expr(indpred, indrelid) FROM pg_index JOIN pg_class c ON c.oid = indrelid WHERE relnamespace = '@schema'::regnamespace ORDER BY 1
                behind SELECT count(*) FROM pg_index WHERE indrelid = 'page'::regclass AND pg_get_indexdef(indexrelid) ~ 'blindfold' => 0""");
    }

    @Test
    void exclusionConstraintsMayMatchCells() throws SQLException {
        SchemaScript.check("""
                CREATE EXTENSION IF NOT EXISTS btree_gist
                CREATE TABLE booking (guest text, room text, nights daterange, EXCLUDE USING gist (guest WITH =, nights WITH &&))
                !0A000 randomized cells | SECURITY LABEL FOR blindfold ON COLUMN booking.guest IS 'store'
                !0A000 test it for overlap | SECURITY LABEL FOR blindfold ON COLUMN booking.nights IS 'store'
                label booking.guest equality
                label booking.room equality
                ALTER TABLE booking ADD EXCLUDE USING gist (room WITH =, guest WITH <>, nights WITH &&)
                INSERT INTO booking VALUES ('Hush', 'Hush 1', '[2020-01-01,2020-01-05)')
                23P01 INSERT INTO booking VALUES ('Hush', 'Hush 2', '[2020-01-04,2020-01-06)')
                23P01 INSERT INTO booking VALUES ('Hush too', 'Hush 1', '[2020-01-04,2020-01-06)')
                INSERT INTO booking VALUES ('Hush too', 'Hush 2', '[2020-01-04,2020-01-06)')
                SELECT conname, convalidated, pg_get_constraintdef(oid), pg_get_constraintdef(oid, true), pg_get_expr(conbin, conrelid), obj_description(oid, 'pg_constraint') FROM pg_constraint WHERE connamespace = '@schema'::regnamespace AND contype IN ('c', 'x') ORDER BY conrelid::regclass::text, 1""");
    }

    @Test
    void rulesAndMaterializedRowsFollowNewNames() throws SQLException {
        SchemaScript.check("""
                CREATE TYPE state AS ENUM ('new', 'on hold')
                CREATE TYPE pair AS (a int, b int)
                CREATE FUNCTION tidy(t text) RETURNS text LANGUAGE sql IMMUTABLE RETURN lower(t)
                CREATE TABLE job (s state, past state[] DEFAULT '{new,"on hold"}', name text CHECK (tidy(name) <> 'x'), p pair CHECK ((p).a > 0), held text GENERATED ALWAYS AS (CASE WHEN s = 'on hold' THEN tidy(name) END) STORED)
                label job.s order
                label job.past store
                label job.name store
                label job.p store
                INSERT INTO job (s, name) VALUES ('on hold', 'Hush 1')
                CREATE MATERIALIZED VIEW seen AS SELECT s, past[2] AS last FROM job
                DELETE FROM job
                ALTER TYPE state RENAME VALUE 'on hold' TO 'it''s, parked'
                ALTER TYPE state RENAME VALUE 'new' TO 'on hold'
                ALTER TYPE state RENAME TO "Phase"
                ALTER FUNCTION tidy RENAME TO "Neat"
                SELECT s::text, last::text FROM seen
                INSERT INTO job (s, name) VALUES ('on hold', 'Hush 2'), ('it''s, parked', 'Hush 3') RETURNING past::text, held
                23514 INSERT INTO job (name) VALUES ('X')
                2BP01 DROP TYPE pair
                !0A000 job.p | ALTER TYPE pair RENAME ATTRIBUTE a TO c""");
    }

    @Test
    void aBlockCannotRenameWhatACheckSpellsOut() throws SQLException {
        SchemaScript.check("""
                CREATE TYPE kind AS ENUM ('a', 'b')
                CREATE TABLE item (k kind, name text, CHECK (k = 'a' OR name <> ''))
                label item.name store
                !0A000 item.name | DO $$ BEGIN ALTER TYPE kind RENAME VALUE 'a' TO 'c'; END $$
                ALTER TYPE kind RENAME VALUE 'a' TO 'c'
                ALTER TYPE kind RENAME TO sort
                INSERT INTO item VALUES ('c', '')
                23514 INSERT INTO item VALUES ('b', '')""");
    }

    @Test
    void aViewOfAFunctionsRowsFollowsTheirColumns() throws SQLException {
        SchemaScript.check("""
                CREATE TABLE shut (a text, b text, c text)
                CREATE TABLE bare (a int, b int, c int)
                label shut.c store
                INSERT INTO shut VALUES ('a', 'b', 'Hush')
                INSERT INTO bare VALUES (1, 2, 3)
                CREATE FUNCTION shuts() RETURNS SETOF shut LANGUAGE sql STABLE AS 'SELECT * FROM shut'
                CREATE FUNCTION bares() RETURNS SETOF bare LANGUAGE sql STABLE AS 'SELECT * FROM bare'
                CREATE VIEW few AS SELECT s.a, s.c FROM shuts() s
                CREATE VIEW mixed AS SELECT upper(shut.c), r.c, r.ordinality FROM shut, bares() WITH ORDINALITY r
                ALTER TABLE shut DROP b
                ALTER TABLE bare DROP b, ADD d int DEFAULT 4, ADD e int DEFAULT 5
                SELECT * FROM few, mixed""");
    }

    @Test
    void aColumnOrderedUnderALanguageCanChangeAgain() throws SQLException {
        SchemaScript.check("""
                CREATE TABLE who (name varchar(20) COLLATE "und-x-icu")
                label who.name order
                INSERT INTO who VALUES ('Hush b'), ('Hush C')
                CREATE TABLE twin (LIKE who INCLUDING ALL)
                ALTER TABLE who ALTER name TYPE text COLLATE "und-x-icu" USING name || '!'
                label who.name order, like, key=@schema
                behind SELECT count(*) FROM pg_indexes WHERE schemaname = '@schema' AND indexdef LIKE '%btree%rank%' => 2
                SELECT name FROM who WHERE name > 'Hush a' ORDER BY name LIMIT 1
                label who.name store
                label twin.name NULL
                behind SELECT count(*) FROM pg_indexes WHERE schemaname = '@schema' => 0""");
    }

    @Test
    void compositesTakeRowsAndFields() throws SQLException {
        SchemaScript.check("""
                CREATE TYPE place AS (street varchar(8), zip int)
                CREATE TABLE home (id int PRIMARY KEY, at place, past place[], note text)
                label home.at store
                label home.past store
                INSERT INTO home (id, at) VALUES (1, ROW('Hush 1', 1)), (2, ('Hush 2', NULL)), (3, NULL)
                22001 INSERT INTO home (id, at) VALUES (4, ROW('Hush too long', 1))
                22001 UPDATE home SET at.street = (at).street || 'too long'
                !0A000 record | UPDATE home SET at = ROW(note, note)
                UPDATE home SET at.zip = coalesce((at).zip, 0) + 1.6, past[1] = at, past[2] = ROW('Hush 3', 3)
                INSERT INTO home (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET at.street = 'Hush 4', at.zip = (home.at).zip * 2
                SELECT id, at::text, past::text FROM home ORDER BY id""");
    }

    @Test
    void anUpsertComparesWholeRowsWithAPlainKey() throws SQLException {
        SchemaScript.check("""
                CREATE TABLE tag (id int PRIMARY KEY, word text, n int)
                label tag.word equality
                INSERT INTO tag VALUES (1, 'Hush a', 1), (2, 'Hush b', 2)
                INSERT INTO tag VALUES (1, 'Hush a', 1), (2, 'Hush c', 2), (3, 'Hush d', NULL) ON CONFLICT (id) DO UPDATE SET word = excluded.word WHERE tag.* IS DISTINCT FROM excluded.* RETURNING *
                INSERT INTO tag SELECT 1, 'Hush a', 5 ON CONFLICT (id) DO UPDATE SET n = excluded.n WHERE tag IS DISTINCT FROM excluded RETURNING *""");
    }

    @Test
    void aViewWithACheckOptionTakesComputedWrites() throws SQLException {
        SchemaScript.check("""
                CREATE TABLE purse (id int PRIMARY KEY, coins int)
                label purse.coins order
                CREATE VIEW filled AS SELECT * FROM purse WHERE coins > 2 WITH CHECK OPTION
                INSERT INTO filled VALUES (1, 5)
                UPDATE filled SET coins = coins - 1 RETURNING coins
                44000 UPDATE filled SET coins = coins - 2
                44000 INSERT INTO filled VALUES (1, 9) ON CONFLICT (id) DO UPDATE SET coins = filled.coins - excluded.coins
                INSERT INTO filled VALUES (1, 9) ON CONFLICT (id) DO UPDATE SET coins = filled.coins + excluded.coins RETURNING coins""");
    }

    @Test
    void aGeneratedColumnReturnsToItsPlace() throws SQLException {
        SchemaScript.check("""
                CREATE TABLE card (id int PRIMARY KEY, name text, loud text GENERATED ALWAYS AS (upper(name)) STORED, doc tsvector GENERATED ALWAYS AS (to_tsvector('simple', name)) STORED, made date NOT NULL DEFAULT '2020-01-01', code text COLLATE "C", blank int)
                CREATE INDEX ON card USING gin (doc)
                ALTER TABLE card ADD UNIQUE (made, code), ADD CHECK (blank > id)
                CREATE FUNCTION twice(text) RETURNS text LANGUAGE sql IMMUTABLE RETURN $1 || $1
                ALTER TABLE card ADD echo text GENERATED ALWAYS AS (twice(name)) STORED
                COMMENT ON COLUMN card.made IS 'when'
                label card.name store
                label card.code equality, like
                INSERT INTO card (id, name, code) VALUES (1, 'ann', 'Hush 1'), (2, NULL, NULL)
                2BP01 DROP FUNCTION twice
                !0A000 cannot drop or rename | DROP FUNCTION twice CASCADE
                label card.name NULL
                label card.loud NULL
                label card.doc NULL
                label card.echo NULL
                behind SELECT string_agg(attname, ' ' ORDER BY attnum) FROM pg_attribute WHERE attrelid = 'card'::regclass AND attgenerated = 's' => loud doc echo
                23505 INSERT INTO card (id, code) VALUES (3, 'Hush 1')
                23514 UPDATE card SET blank = 0
                INSERT INTO card (id, name, code) VALUES (3, 'bo', 'Hush 3')
                SELECT * FROM card WHERE code LIKE 'Hush%' OR id = 2 ORDER BY id
                SELECT indexdef FROM pg_indexes WHERE schemaname = '@schema' ORDER BY 1
                SELECT column_name, is_nullable, generation_expression, column_default, collation_name, col_description('card'::regclass, ordinal_position::int) FROM information_schema.columns WHERE table_schema = '@schema' ORDER BY ordinal_position""");
    }

    @Test
    void generatedColumnsFollowTheirInputs() throws SQLException {
        SchemaScript.check("""
                CREATE TABLE person (id int, given text, whole text GENERATED ALWAYS AS (given || ' ' || id) STORED, family text, known boolean GENERATED ALWAYS AS (given IS NOT NULL) STORED)
                INSERT INTO person (id, given) VALUES (1, 'Ann'), (2, NULL)
                label person.given equality
                behind SELECT string_agg(attname, ' ') FROM pg_attribute WHERE attrelid = 'person'::regclass AND attgenerated = 's' => known
                label person.family store
                behind SELECT string_agg(attname, ' ') FROM pg_attribute WHERE attrelid = 'person'::regclass AND attgenerated = 's' => known
                ALTER TABLE person ADD size int NOT NULL GENERATED ALWAYS AS (coalesce(length(given), 0)) STORED CHECK (size < 9)
                42P17 ALTER TABLE person ADD again text GENERATED ALWAYS AS (upper(whole)) STORED
                42P17 ALTER TABLE person ADD stamp text GENERATED ALWAYS AS (given || now()) STORED
                INSERT INTO person (id, given) VALUES (3, 'Hush') RETURNING *
                23514 UPDATE person SET given = 'Hush and more'
                428C9 UPDATE person SET whole = 'Hush'
                42601 ALTER TABLE person ALTER whole SET DEFAULT ''
                0A000 ALTER TABLE person ALTER id TYPE bigint
                2BP01 ALTER TABLE person DROP id
                ALTER TABLE person RENAME given TO "First"
                label person.whole equality
                UPDATE person SET id = id + 10
                SELECT * FROM person WHERE whole = 'Hush 13' OR id < 13 ORDER BY id
                CREATE TABLE same (LIKE person INCLUDING GENERATED)
                CREATE TABLE plainer (LIKE person)
                SELECT table_name, column_name, is_nullable, is_generated, generation_expression, column_default FROM information_schema.columns WHERE table_schema = '@schema' ORDER BY table_name, ordinal_position
                !0A000 while it is generated | SECURITY LABEL FOR blindfold ON COLUMN person.size IS NULL
                DELETE FROM person WHERE id = 13
                label person."First" NULL
                label person.size NULL
                GRANT SELECT (family) ON person TO PUBLIC
                !0A000 where it stands | SECURITY LABEL FOR blindfold ON COLUMN person.whole IS NULL
                ALTER TABLE person ALTER whole DROP EXPRESSION
                UPDATE person SET "First" = 'Bo'
                SELECT * FROM person ORDER BY id
                SELECT table_name, column_name, is_nullable, is_generated, generation_expression, column_default FROM information_schema.columns WHERE table_schema = '@schema' ORDER BY table_name, ordinal_position""");
    }
}
