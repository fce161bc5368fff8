package dev.blindfold.server.e2e;

import static dev.blindfold.server.e2e.SchemaScript.check;

import java.sql.SQLException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Triggers that handle encrypted columns, beside PostgreSQL's. Their notices show the order in which they fire. */
class TriggersTest {
    private static final String PETS = """
            CREATE TABLE pet (id int PRIMARY KEY, name text, fed int DEFAULT 0)
            label pet.name equality
            CREATE FUNCTION say() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE '% % % % % %: % to %', TG_RELID::regclass, TG_NAME, TG_WHEN, TG_LEVEL, TG_OP, TG_ARGV, OLD, NEW; RETURN coalesce(NEW, OLD); END $$
            """;

    @Test
    void fireInOrderForEveryKindOfWrite() throws SQLException {
        check(PETS + """
                CREATE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN IF NEW.id = 9 THEN RETURN NULL; END IF; NEW.name := upper(NEW.name); RETURN NEW; END $$
                CREATE FUNCTION feed() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.fed := (SELECT count(*) FROM pet); RETURN NEW; END $$
                CREATE TRIGGER a BEFORE INSERT ON pet FOR EACH ROW EXECUTE FUNCTION feed()
                CREATE TRIGGER c BEFORE INSERT OR UPDATE OR DELETE ON pet FOR EACH ROW EXECUTE FUNCTION say('x', 'y z')
                CREATE TRIGGER b BEFORE INSERT OR UPDATE ON pet FOR EACH ROW EXECUTE FUNCTION shout()
                CREATE TRIGGER d AFTER INSERT OR UPDATE OR DELETE ON pet FOR EACH ROW EXECUTE FUNCTION say()
                CREATE TRIGGER e BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON pet EXECUTE FUNCTION say()
                CREATE TRIGGER f AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON pet EXECUTE FUNCTION say()
                CREATE TRIGGER g AFTER UPDATE OF name ON pet FOR EACH ROW WHEN (length(NEW.name) > length(OLD.name)) EXECUTE FUNCTION say()
                INSERT INTO pet VALUES (1, 'Hush a'), (9, 'Hush'), (2, 'Hush b') RETURNING *
                UPDATE pet SET name = name || 'x' WHERE id = 1
                UPDATE pet SET fed = 7 WHERE id = 2
                UPDATE pet SET fed = 7 WHERE false
                INSERT INTO pet VALUES (2, 'Hush again'), (3, NULL) ON CONFLICT (id) DO UPDATE SET name = excluded.name RETURNING *
                MERGE INTO pet USING (VALUES (1), (4)) v (n) ON id = n WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (n, 'Hush d')
                ALTER TABLE pet DISABLE TRIGGER c
                CREATE TRIGGER z BEFORE UPDATE ON pet FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()
                UPDATE pet SET fed = 7 WHERE id IN (2, 3)
                DELETE FROM pet WHERE id = 3
                SET session_replication_role = replica
                INSERT INTO pet VALUES (5, 'Hush e')
                RESET session_replication_role
                SELECT * FROM pet ORDER BY id
                TRUNCATE pet
                """);
    }

    @Test
    void keepHistoryOnlyWhereItIsEncrypted() throws SQLException {
        check(PETS + """
                CREATE TABLE diary (entry text)
                CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO diary SELECT o.name || '>' || n.name FROM was o JOIN now n USING (id); RETURN NULL; END $$
                CREATE TRIGGER note AFTER UPDATE ON pet REFERENCING OLD TABLE was NEW TABLE now EXECUTE FUNCTION note()
                INSERT INTO pet VALUES (1, 'Hush a'), (2, 'Hush b')
                !0A000 diary.entry | UPDATE pet SET name = 'Hush c'
                label diary.entry store
                UPDATE pet SET name = 'Hush c'
                SELECT * FROM diary ORDER BY 1
                CREATE FUNCTION measure() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.fed := length(NEW.name); RETURN NEW; END $$
                CREATE TRIGGER measure BEFORE INSERT ON pet FOR EACH ROW EXECUTE FUNCTION measure()
                !0A000 pet.fed | INSERT INTO pet VALUES (3, 'Hush d')
                """);
    }

    @Test
    void auditTheStatementAndTheFieldsOfARow() throws SQLException {
        check(PETS + """
                CREATE EXTENSION IF NOT EXISTS hstore SCHEMA public
                CREATE TABLE diary (pet text, fed text, rest jsonb, entry text, said text)
                label diary.entry store
                CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ DECLARE j jsonb := to_jsonb(NEW); BEGIN INSERT INTO diary VALUES (row_to_json(NEW) ->> 'id', j ->> 'fed', to_jsonb(NEW) - 'name', public.hstore(NEW.*), current_query()); RETURN NULL; END $$
                CREATE TRIGGER note AFTER INSERT ON pet FOR EACH ROW EXECUTE FUNCTION note()
                !0A000 diary.said | INSERT INTO pet VALUES (1, 'Hush a')
                label diary.said store
                INSERT INTO pet VALUES (1, 'Hush a')
                SELECT * FROM diary
                CREATE OR REPLACE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ DECLARE j jsonb := to_jsonb(NEW); BEGIN INSERT INTO diary (pet) VALUES (j ->> 'name'); RETURN NULL; END $$
                !0A000 diary.pet | INSERT INTO pet VALUES (2, 'Hush b')
                """);
    }

    @Test
    void keepATextSearchColumnAsPostgresqlsOwnDoes() throws SQLException {
        check("""
                CREATE TABLE tale (title text, body text, words tsvector)
                CREATE TRIGGER words BEFORE INSERT OR UPDATE ON tale FOR EACH ROW EXECUTE FUNCTION tsvector_update_trigger(words, 'pg_catalog.english', title, body)
                label tale.body store
                !0A000 tale.words | INSERT INTO tale VALUES ('Cats and the', 'Hush dogs')
                label tale.words store
                INSERT INTO tale VALUES ('Cats and the', 'Hush dogs'), (NULL, NULL) RETURNING *
                UPDATE tale SET words = NULL RETURNING *
                UPDATE tale SET title = 'Mice' RETURNING *
                """);
    }

    @Test
    void theRestOfAStatementDoesNotSeeWhatAWriteInWithSetsOff() throws SQLException {
        check(PETS + """
                CREATE TABLE kennel (id int PRIMARY KEY, bookings int)
                CREATE TABLE booking (id int, kennel int REFERENCES kennel ON DELETE CASCADE)
                INSERT INTO kennel VALUES (1, 0), (2, 0)
                CREATE FUNCTION book() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN UPDATE kennel SET bookings = bookings + 1 WHERE id = NEW.kennel; RETURN NULL; END $$
                CREATE TRIGGER book AFTER INSERT ON booking FOR EACH ROW EXECUTE FUNCTION book()
                CREATE FUNCTION booked() RETURNS int LANGUAGE sql AS 'SELECT max(bookings) FROM kennel'
                CREATE FUNCTION all_bookings() RETURNS bigint LANGUAGE sql STABLE AS 'SELECT count(*) FROM booking'
                WITH b AS (INSERT INTO booking VALUES (1, 1) RETURNING *) INSERT INTO pet SELECT b.id, 'Hush' || bookings FROM b JOIN kennel ON kennel.id = kennel RETURNING *
                !0A000  | WITH b AS (INSERT INTO booking VALUES (2, 1) RETURNING id) INSERT INTO pet SELECT id, 'Hush' || booked() FROM b
                !0A000  | WITH b AS (INSERT INTO booking VALUES (2, 1) RETURNING id) INSERT INTO pet SELECT id, 'Hush' || id, all_bookings() FROM b
                !0A000  | WITH b AS (INSERT INTO booking VALUES (2, 1) RETURNING id), k AS (UPDATE kennel SET bookings = 0) INSERT INTO pet SELECT id, 'Hush' || id FROM b
                WITH k AS (DELETE FROM kennel WHERE id = 1 RETURNING id) INSERT INTO pet SELECT 5, 'Hush' || booking.id FROM k JOIN booking ON kennel = k.id RETURNING *
                """);
    }

    @Test
    void domainsComeBeforeThem() throws SQLException {
        check("""
                CREATE DOMAIN short AS text NOT NULL CHECK (length(VALUE) < 7)
                CREATE TABLE tag (id int, hidden short, shown short)
                label tag.hidden store
                CREATE FUNCTION trim_tag() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN IF NEW.id = 0 THEN RETURN NULL; END IF; NEW.hidden := left(coalesce(NEW.hidden, ''), 5); NEW.shown := left(NEW.shown, 2); RETURN NEW; END $$
                CREATE TRIGGER trim_tag BEFORE INSERT OR UPDATE ON tag FOR EACH ROW EXECUTE FUNCTION trim_tag()
                INSERT INTO tag VALUES (1, 'Hush a', 'abc'), (0, 'Hush b', 'abc')
                23514 INSERT INTO tag VALUES (2, 'Hush at length', 'abc')
                23514 INSERT INTO tag VALUES (0, 'Hush at length', 'abc')
                23514 INSERT INTO tag VALUES (3, 'Hush', 'at length')
                23502 INSERT INTO tag VALUES (4, NULL, 'abc')
                23514 UPDATE tag SET hidden = hidden || 'Hush'
                SELECT * FROM tag
                """);
    }

    @Test
    void deferredOnesFollowResetAndRoutines() throws SQLException {
        check(PETS + """
                CREATE FUNCTION settle() RETURNS void LANGUAGE plpgsql AS $$ BEGIN SET CONSTRAINTS ALL IMMEDIATE; END $$
                CREATE FUNCTION forget() RETURNS void LANGUAGE sql AS 'RESET ALL'
                CREATE FUNCTION healthy() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN IF NEW.name LIKE '%ill' THEN RAISE check_violation; END IF; RETURN NULL; END $$
                CREATE CONSTRAINT TRIGGER healthy AFTER INSERT ON pet INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION healthy()
                BEGIN
                INSERT INTO pet VALUES (1, 'Hush ill')
                RESET ALL
                23514 COMMIT
                BEGIN
                INSERT INTO pet VALUES (1, 'Hush ill')
                SELECT forget()
                23514 COMMIT
                BEGIN
                INSERT INTO pet VALUES (1, 'Hush ill')
                23514 SELECT settle()
                ROLLBACK
                BEGIN
                INSERT INTO pet VALUES (1, 'Hush ill')
                23514 DO $$ BEGIN SET CONSTRAINTS healthy IMMEDIATE; END $$
                ROLLBACK
                SELECT count(*) FROM pet
                """);
    }

    @Test
    void deferredOnesDoNotPassThoseOfTheDatabase() throws SQLException {
        check(PETS + """
                CREATE TABLE errand (id int)
                CREATE TABLE tally_sheet (entry int)
                CREATE FUNCTION note_errand() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO tally_sheet VALUES (NEW.id); RETURN NULL; END $$
                CREATE FUNCTION note_pet() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN IF NEW.name LIKE 'H%' THEN RAISE NOTICE '%', (SELECT count(*) FROM tally_sheet); END IF; RETURN NULL; END $$
                CREATE CONSTRAINT TRIGGER note_errand AFTER INSERT ON errand INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION note_errand()
                CREATE CONSTRAINT TRIGGER note_pet AFTER INSERT ON pet INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION note_pet()
                BEGIN
                INSERT INTO pet VALUES (1, 'Hush')
                INSERT INTO errand VALUES (1)
                COMMIT
                BEGIN
                INSERT INTO errand VALUES (2)
                INSERT INTO pet VALUES (2, 'Hush')
                SET CONSTRAINTS note_errand IMMEDIATE
                COMMIT
                BEGIN
                INSERT INTO pet VALUES (3, 'Hush')
                INSERT INTO errand VALUES (3)
                !0A000 trigger note_pet and trigger note_errand | SET CONSTRAINTS ALL IMMEDIATE
                ROLLBACK
                BEGIN
                INSERT INTO errand VALUES (4)
                INSERT INTO pet VALUES (4, 'Hush')
                !0A000 trigger note_pet and trigger note_errand | COMMIT
                behind SELECT * FROM tally_sheet ORDER BY 1 => 1; 2
                """);
    }

    @Test
    void deferredOnesWaitForTheCommit() throws SQLException {
        check(PETS + """
                CREATE FUNCTION vet() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE 'vet %', NEW.name; IF NEW.name LIKE '%ill' THEN RAISE check_violation; END IF; RETURN NULL; END $$
                CREATE CONSTRAINT TRIGGER vet AFTER INSERT ON pet INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION vet()
                INSERT INTO pet VALUES (1, 'Hush a')
                23514 INSERT INTO pet VALUES (2, 'Hush ill')
                BEGIN
                INSERT INTO pet VALUES (3, 'Hush c')
                SAVEPOINT s
                INSERT INTO pet VALUES (4, 'Hush ill')
                ROLLBACK TO s
                SET CONSTRAINTS vet IMMEDIATE
                INSERT INTO pet VALUES (5, 'Hush e')
                SET CONSTRAINTS ALL DEFERRED
                INSERT INTO pet VALUES (6, 'Hush f')
                COMMIT
                BEGIN
                INSERT INTO pet VALUES (7, 'Hush ill')
                23514 COMMIT
                BEGIN
                INSERT INTO pet VALUES (8, 'Hush h')
                SAVEPOINT s
                55006 ALTER TABLE pet ADD legs int
                ROLLBACK TO s
                55006 TRUNCATE pet
                ROLLBACK
                SELECT id FROM pet ORDER BY id
                """);
    }

    @Test
    void countInTheDepthOfThoseThatTheySetOff() throws SQLException {
        check(PETS + """
                CREATE TABLE meal (pet int)
                CREATE FUNCTION deep() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE '%', pg_trigger_depth(); RETURN NULL; END $$
                CREATE TRIGGER deep AFTER INSERT ON meal FOR EACH ROW EXECUTE FUNCTION deep()
                CREATE FUNCTION serve() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE '%', NEW.name; INSERT INTO meal VALUES (NEW.id); RETURN NULL; END $$
                CREATE TRIGGER serve AFTER INSERT ON pet FOR EACH ROW EXECUTE FUNCTION serve()
                INSERT INTO pet VALUES (1, 'Hush a')
                INSERT INTO meal VALUES (1)
                """);
    }

    @Test
    void takeTheWritesOfAView() throws SQLException {
        check(PETS + """
                CREATE VIEW tag AS SELECT id, name FROM pet
                CREATE VIEW loud AS SELECT id, upper(name) AS name FROM pet
                CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN DELETE FROM pet WHERE id = OLD.id; IF TG_OP = 'DELETE' THEN RETURN OLD; END IF; INSERT INTO pet VALUES (NEW.id, NEW.name); RETURN NEW; END $$
                CREATE TRIGGER pass INSTEAD OF INSERT OR UPDATE OR DELETE ON tag FOR EACH ROW EXECUTE FUNCTION pass()
                CREATE TRIGGER pass INSTEAD OF INSERT OR UPDATE OR DELETE ON loud FOR EACH ROW EXECUTE FUNCTION pass()
                INSERT INTO tag VALUES (1, 'Hush a'), (2, 'Hush b') RETURNING *
                INSERT INTO loud VALUES (3, 'Hush c')
                UPDATE tag SET name = name || '!' WHERE id = 1
                label pet.name store
                UPDATE loud SET name = name || '?' WHERE id = 3 RETURNING *
                DELETE FROM tag WHERE id = 2 RETURNING *
                SELECT * FROM pet ORDER BY id
                SELECT tgname FROM pg_trigger WHERE tgrelid = 'tag'::regclass
                DROP TRIGGER pass ON tag
                behind SELECT count(*) FROM pg_trigger WHERE tgrelid = 'tag'::regclass => 0
                """);
    }

    @Test
    void theRulesOfAViewMoveAsTriggersDo() throws SQLException {
        check("""
                CREATE TABLE owner (id serial, name text, town text)
                CREATE VIEW card AS SELECT id, name, town, '/' || name AS path FROM owner
                CREATE RULE adds AS ON INSERT TO card DO INSTEAD INSERT INTO owner (name, town) VALUES (coalesce(NEW.name, NEW.path), NEW.town)
                CREATE RULE edits AS ON UPDATE TO card DO INSTEAD (UPDATE owner SET name = NEW.name WHERE id = OLD.id; UPDATE owner SET town = NEW.town WHERE id = OLD.id)
                label owner.name equality
                INSERT INTO card (name, path, town) VALUES ('Hush a', NULL, 'Ely'), (NULL, 'Hush b', DEFAULT)
                UPDATE card SET name = name || '!', town = 'Rye' WHERE id = 1
                CREATE RULE drops AS ON DELETE TO card DO INSTEAD DELETE FROM owner WHERE name = OLD.name
                DELETE FROM card WHERE path = '/Hush b'
                !0A000 rule adds | ALTER TABLE owner RENAME TO keeper
                !0A000 rule adds | ALTER TABLE owner RENAME town TO place
                GRANT USAGE ON SCHEMA @schema TO pg_monitor; GRANT ALL ON card TO pg_monitor
                SET ROLE pg_monitor
                !0A000 cannot have the rights | INSERT INTO card (name) VALUES ('Hush c')
                RESET ROLE
                SELECT * FROM card
                behind CREATE OR REPLACE RULE drops AS ON DELETE TO card DO INSTEAD SELECT blindfold.applied_by_proxy('CREATE RULE drops AS ON DELETE TO card DO INSTEAD DELETE FROM owner WHERE id = OLD.id') =>
                !0A000 outside the proxy | DELETE FROM card
                DROP RULE drops ON card
                TRUNCATE owner
                label owner.name NULL
                behind SELECT count(*) FROM pg_rules WHERE schemaname = '@schema' AND definition LIKE '%owner%' AND definition NOT LIKE '%blindfold%' => 2
                """);
    }

    @Test
    void areThoseOfTheTableThatHoldsTheRow() throws SQLException {
        check("""
                CREATE TABLE visit (year int, who text) PARTITION BY RANGE (year)
                CREATE TABLE early PARTITION OF visit FOR VALUES FROM (0) TO (10)
                CREATE TABLE late (who text, year int)
                ALTER TABLE visit ATTACH PARTITION late FOR VALUES FROM (10) TO (20)
                label visit.who equality
                CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE '% % on %: % to %', TG_NAME, TG_OP, TG_TABLE_NAME, OLD, NEW; IF TG_OP <> 'DELETE' THEN NEW.who := NEW.who || '+'; END IF; RETURN CASE TG_OP WHEN 'DELETE' THEN OLD ELSE NEW END; END $$
                CREATE TRIGGER everywhere AFTER INSERT OR UPDATE OR DELETE ON visit FOR EACH ROW EXECUTE FUNCTION tell()
                CREATE TRIGGER here BEFORE INSERT OR DELETE ON late FOR EACH ROW EXECUTE FUNCTION tell()
                INSERT INTO visit VALUES (1, 'Hush a'), (11, 'Hush b') RETURNING *
                23514 INSERT INTO visit VALUES (99, 'Hush c')
                UPDATE visit SET year = 2 WHERE year = 1
                UPDATE visit SET year = 12 WHERE year = 2 RETURNING *
                DELETE FROM visit WHERE year = 11
                CREATE TABLE elder (id int, who text)
                label elder.who equality
                CREATE TABLE heir () INHERITS (elder)
                CREATE TABLE quiet (more int) INHERITS (elder)
                INSERT INTO heir VALUES (1, 'Hush a')
                INSERT INTO quiet VALUES (2, 'Hush b')
                CREATE TRIGGER above BEFORE INSERT OR UPDATE ON elder FOR EACH ROW EXECUTE FUNCTION tell()
                CREATE TRIGGER below BEFORE INSERT OR UPDATE ON heir FOR EACH ROW EXECUTE FUNCTION tell()
                INSERT INTO elder VALUES (3, 'Hush c')
                UPDATE elder SET id = id + 10 RETURNING *
                """);
    }

    @Test
    void fireForTheActionsOfForeignKeys() throws SQLException {
        check(PETS + """
                CREATE TABLE street (id int PRIMARY KEY)
                CREATE TABLE home (id int PRIMARY KEY, street int REFERENCES street ON DELETE CASCADE)
                ALTER TABLE pet ADD home int REFERENCES home ON DELETE CASCADE
                CREATE TABLE toy (name text, pet int REFERENCES pet ON DELETE SET NULL)
                label toy.name store
                CREATE TRIGGER a BEFORE DELETE ON pet FOR EACH ROW EXECUTE FUNCTION say()
                CREATE TRIGGER b AFTER DELETE ON pet FOR EACH ROW EXECUTE FUNCTION say()
                CREATE TRIGGER c AFTER UPDATE ON toy FOR EACH ROW EXECUTE FUNCTION say()
                INSERT INTO street VALUES (1), (2)
                INSERT INTO home VALUES (1, 1), (2, 1), (3, 2)
                INSERT INTO pet VALUES (1, 'Hush a', 0, 1), (2, 'Hush b', 0, 2), (3, 'Hush c', 0, 3)
                INSERT INTO toy VALUES ('Hush d', 1), ('Hush e', 3)
                DELETE FROM street WHERE id = 1 RETURNING *
                SELECT * FROM toy FULL JOIN pet ON pet = id ORDER BY toy.name
                CREATE FUNCTION peek() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM FROM home; RETURN OLD; END $$
                CREATE TRIGGER peek BEFORE DELETE ON pet FOR EACH ROW EXECUTE FUNCTION peek()
                BEGIN
                DELETE FROM home
                ROLLBACK
                CREATE TRIGGER peek BEFORE UPDATE ON toy FOR EACH ROW EXECUTE FUNCTION peek()
                !0A000 may read home | DELETE FROM home
                """);
    }

    @Test
    void fireLevelByLevelAmongTheActions() throws SQLException {
        check(PETS + """
                CREATE TABLE toy (id int PRIMARY KEY, pet int REFERENCES pet ON DELETE CASCADE, name text)
                CREATE TABLE bite (toy int REFERENCES toy ON DELETE CASCADE, pet int REFERENCES pet ON DELETE CASCADE, seen int REFERENCES pet ON DELETE SET NULL, name text)
                CREATE TABLE diary (n serial, entry text)
                label toy.name store
                label bite.name store
                label diary.entry store
                CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO diary (entry) VALUES (concat_ws(' ', TG_TABLE_NAME, TG_WHEN, pg_trigger_depth(), OLD::text)); RETURN OLD; END $$
                CREATE TRIGGER note AFTER DELETE ON pet FOR EACH ROW EXECUTE FUNCTION note()
                CREATE TRIGGER "Early" AFTER DELETE ON pet FOR EACH ROW EXECUTE FUNCTION say()
                CREATE TRIGGER note BEFORE DELETE ON toy FOR EACH ROW EXECUTE FUNCTION note()
                CREATE TRIGGER note BEFORE DELETE ON bite FOR EACH ROW EXECUTE FUNCTION note()
                CREATE TRIGGER say BEFORE UPDATE ON bite FOR EACH ROW EXECUTE FUNCTION say()
                CREATE TRIGGER tell AFTER UPDATE OR DELETE ON bite FOR EACH ROW EXECUTE FUNCTION say()
                INSERT INTO pet SELECT n, 'Hush' FROM generate_series(1, 5) n
                INSERT INTO toy SELECT n, n, 'Hush' FROM generate_series(1, 5) n
                INSERT INTO bite VALUES (1, NULL, 2, 'Hush a'), (1, 2, NULL, 'Hush b'), (2, NULL, NULL, 'Hush c')
                DELETE FROM pet WHERE id < 3
                SELECT entry FROM diary ORDER BY n
                CREATE FUNCTION tally() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE '% %', OLD.name, (SELECT count(*) FROM toy); RETURN OLD; END $$
                CREATE TRIGGER tally AFTER DELETE ON pet FOR EACH ROW EXECUTE FUNCTION tally()
                DELETE FROM pet WHERE id = 3
                !0A000 before trigger tally | DELETE FROM pet
                """);
    }

    @Test
    void neverComeAfterWhatTheDatabaseShouldDoLater() throws SQLException {
        check(PETS + """
                CREATE TABLE toy (pet int REFERENCES pet ON DELETE CASCADE)
                CREATE FUNCTION tally() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE '% %', OLD.name, (SELECT count(*) FROM toy); RETURN OLD; END $$
                CREATE TRIGGER tally AFTER DELETE ON pet FOR EACH ROW EXECUTE FUNCTION tally()
                INSERT INTO pet SELECT n, 'Hush' FROM generate_series(1, 5) n
                INSERT INTO toy VALUES (1), (2), (3)
                DELETE FROM pet WHERE id > 3
                DELETE FROM pet WHERE id = 3
                !0A000 foreign key toy_pet_fkey | DELETE FROM pet
                WITH born AS (INSERT INTO pet VALUES (6, 'Hush') RETURNING id) INSERT INTO toy TABLE born
                WITH gone AS (DELETE FROM pet WHERE id = 6 RETURNING id) INSERT INTO toy SELECT 1 FROM gone
                """);
    }

    @Test
    void thatReadTablesKeepAStatementWhole() throws SQLException {
        check(PETS + """
                ALTER TABLE pet ADD mother int REFERENCES pet
                CREATE TRIGGER say BEFORE INSERT OR UPDATE ON pet FOR EACH ROW EXECUTE FUNCTION say()
                INSERT INTO pet VALUES (1, 'Hush a')
                INSERT INTO pet VALUES (1, 'Hush b'), (2, 'Hush c') ON CONFLICT (id) DO UPDATE SET name = excluded.name
                CREATE FUNCTION feed() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.fed := (SELECT count(*) FROM pet); RETURN NEW; END $$
                CREATE TRIGGER feed BEFORE INSERT ON pet FOR EACH ROW EXECUTE FUNCTION feed()
                21000 INSERT INTO pet VALUES (3, 'Hush d'), (3, 'Hush e') ON CONFLICT (id) DO UPDATE SET name = excluded.name
                21000 INSERT INTO pet VALUES (1, 'Hush d'), (1, 'Hush e') ON CONFLICT (id) DO UPDATE SET name = excluded.name
                INSERT INTO pet VALUES (1, 'Hush d'), (1, 'Hush e') ON CONFLICT (id) DO UPDATE SET name = excluded.name WHERE excluded.name LIKE '%e'
                !0A000 pet_mother_fkey | INSERT INTO pet VALUES (4, 'Hush f', 0, 5), (5, 'Hush g', 0, NULL)
                DROP TRIGGER say ON pet
                CREATE OR REPLACE FUNCTION feed() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.name := upper(NEW.name); CREATE INDEX ON pet (fed); RETURN NEW; END $$
                55006 INSERT INTO pet VALUES (6, 'Hush h')
                """);
    }

    @Test
    @Tag("long")
    void buildAnAuditRowFieldByField() throws SQLException {
        check(PETS + """
                CREATE TABLE diary (n bigserial, source regclass, whole boolean, said text, entry jsonb)
                label diary.said store
                label diary.entry store
                CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ DECLARE line diary; kind oid; BEGIN SELECT atttypid INTO kind FROM pg_attribute WHERE attrelid = TG_RELID AND attname = 'id'; IF kind <> to_regtype('int') THEN RETURN NULL; END IF; line := ROW(nextval('diary_n_seq'), TG_RELID, 'f', current_query(), NULL); line.entry := to_jsonb(NEW); INSERT INTO diary VALUES (line.*); RETURN NULL; END $$
                CREATE TRIGGER note AFTER INSERT ON pet FOR EACH ROW EXECUTE FUNCTION note()
                INSERT INTO pet VALUES (1, 'Hush a')
                SELECT n, source::text, whole, said, entry FROM diary
                CREATE FUNCTION once() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE '% %', OLD.name, OLD.xmin::text = (txid_current() % (2 ^ 32)::bigint)::text; RETURN NEW; END $$
                CREATE TRIGGER once BEFORE UPDATE ON pet FOR EACH ROW EXECUTE FUNCTION once()
                BEGIN
                UPDATE pet SET fed = 1
                UPDATE pet SET fed = 2
                COMMIT
                CREATE TRIGGER late AFTER UPDATE ON pet FOR EACH ROW EXECUTE FUNCTION once()
                !0A000 old.xmin | UPDATE pet SET fed = 3
                """);
    }

    @Test
    void fireForANewKey() throws SQLException {
        check(PETS + """
                CREATE TABLE toy (kind text, owner int REFERENCES pet ON UPDATE CASCADE, giver bigint REFERENCES pet ON UPDATE CASCADE, seen int REFERENCES pet ON UPDATE SET NULL, worn int DEFAULT 0, UNIQUE (owner, worn))
                CREATE TABLE tag (pet text PRIMARY KEY)
                CREATE TABLE bell (tag text PRIMARY KEY REFERENCES tag ON UPDATE CASCADE)
                CREATE TABLE ring (bell text REFERENCES bell ON UPDATE CASCADE)
                label toy.kind store
                label tag.pet equality
                CREATE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.kind := NEW.kind || NEW.owner; RETURN NEW; END $$
                CREATE TRIGGER a BEFORE UPDATE ON toy FOR EACH ROW EXECUTE FUNCTION shout()
                CREATE TRIGGER b AFTER UPDATE ON toy FOR EACH ROW EXECUTE FUNCTION say()
                CREATE TRIGGER c AFTER UPDATE OF giver ON toy FOR EACH ROW EXECUTE FUNCTION say()
                CREATE TRIGGER d AFTER UPDATE ON ring FOR EACH ROW EXECUTE FUNCTION say()
                INSERT INTO pet VALUES (1, 'Hush a'), (2, 'Hush b'), (3, 'Hush c')
                INSERT INTO toy VALUES ('Hush d', 1, 1, 1), ('Hush e', 2, 1, NULL)
                UPDATE pet SET id = id + 10, name = 'Hush f' RETURNING *
                UPDATE pet SET id = id, fed = 1
                23505 UPDATE pet SET id = 12 WHERE id = 11
                INSERT INTO pet VALUES (12) ON CONFLICT (id) DO UPDATE SET id = 22
                SELECT * FROM toy ORDER BY owner
                INSERT INTO tag VALUES ('Hush g'); INSERT INTO bell VALUES ('Hush g'); INSERT INTO ring VALUES ('Hush g'), ('Hush g')
                UPDATE tag SET pet = 'Hush h'
                SELECT * FROM ring
                CREATE FUNCTION veto() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NULL; END $$
                CREATE TRIGGER veto BEFORE UPDATE ON tag FOR EACH ROW EXECUTE FUNCTION veto()
                !0A000 not changed as foreseen | UPDATE tag SET pet = 'Hush i'
                CREATE TRIGGER veto BEFORE UPDATE ON toy FOR EACH ROW EXECUTE FUNCTION veto()
                !0A000 drops the row | UPDATE pet SET id = 1 WHERE id = 11
                """);
    }

    @Test
    void fireForActionsThatLeadBackToTheirTable() throws SQLException {
        check(PETS + """
                ALTER TABLE pet ADD mother int REFERENCES pet ON DELETE CASCADE ON UPDATE CASCADE
                CREATE TRIGGER say AFTER UPDATE OR DELETE ON pet FOR EACH ROW EXECUTE FUNCTION say()
                INSERT INTO pet SELECT n, 'Hush', 0, nullif(n / 2, 0) FROM generate_series(1, 15) n
                INSERT INTO pet SELECT n, 'Hush', 0, nullif(n - 1, 99) FROM generate_series(100, 130) n
                DELETE FROM pet WHERE id = 100
                DELETE FROM pet WHERE id IN (2, 4) RETURNING id
                UPDATE pet SET id = 20 WHERE id = 1
                !0A000 foreign key pet_mother_fkey | UPDATE pet SET id = id + 100
                SELECT * FROM pet ORDER BY id
                DELETE FROM pet
                """);
    }

    @Test
    void takeNoActionForARowThatTheDatabaseKeeps() throws SQLException {
        check(PETS + """
                CREATE TABLE home (id int PRIMARY KEY)
                ALTER TABLE pet ADD home int REFERENCES home ON DELETE CASCADE
                CREATE TRIGGER say AFTER DELETE ON pet FOR EACH ROW EXECUTE FUNCTION say()
                CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN CASE WHEN OLD.id > 1 THEN OLD END; END $$
                CREATE TRIGGER keep BEFORE DELETE ON home FOR EACH ROW EXECUTE FUNCTION keep()
                INSERT INTO home VALUES (1), (2), (3)
                INSERT INTO pet VALUES (1, 'Hush a', 0, 1), (2, 'Hush b', 0, 2), (3, 'Hush c', 0, 3)
                !0A000 not changed as foreseen | DELETE FROM home WHERE id = 1
                DELETE FROM home WHERE id = 2
                CREATE OR REPLACE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN ASSERT NOT EXISTS (SELECT FROM pet WHERE home = OLD.id); RETURN OLD; END $$
                !P0004 assertion | DELETE FROM home WHERE id = 3
                SELECT * FROM pet ORDER BY id
                """);
    }

    @Test
    void replaceFieldsOfTheirRowFromADocument() throws SQLException {
        check(PETS + """
                CREATE FUNCTION patch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW := jsonb_populate_record(NEW, jsonb_build_object(TG_ARGV[0], upper(to_jsonb(NEW) ->> TG_ARGV[0]))); NEW := json_populate_record(NEW, '{"fed": 4, "other": 1}'); RETURN NEW; END $$
                CREATE TRIGGER patch BEFORE INSERT ON pet FOR EACH ROW EXECUTE FUNCTION patch('name')
                INSERT INTO pet VALUES (1, 'Hush a'), (2, NULL) RETURNING *
                CREATE FUNCTION copy() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN jsonb_populate_record(NULL::pet, to_jsonb(NEW) - 'name'); END $$
                CREATE TRIGGER copy BEFORE UPDATE ON pet FOR EACH ROW EXECUTE FUNCTION copy()
                UPDATE pet SET fed = 5 RETURNING *
                CREATE FUNCTION change(which int, fields jsonb) RETURNS pet LANGUAGE plpgsql AS $$ DECLARE p pet; BEGIN SELECT * INTO p FROM pet WHERE id = which; p := jsonb_populate_record(p, fields); UPDATE pet SET name = p.name WHERE id = which; RETURN p; END $$
                SELECT * FROM change(1, '{"name": "Hush b"}')
                22P02 SELECT * FROM change(1, '{"fed": "Hush b"}')
                CREATE OR REPLACE FUNCTION copy() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN jsonb_populate_record(NEW, jsonb_build_object('fed', length(NEW.name))); END $$
                !0A000 pet.fed | UPDATE pet SET name = 'Hush again'
                """);
    }

    @Test
    void makeARowOfTheirTablesType() throws SQLException {
        check(PETS + """
                CREATE FUNCTION made() RETURNS trigger LANGUAGE plpgsql AS $$ DECLARE r record; BEGIN r := ROW(7, 'seven', '3')::pet; r.name := NEW.name; RETURN r; END $$
                CREATE TRIGGER made BEFORE INSERT ON pet FOR EACH ROW EXECUTE FUNCTION made()
                INSERT INTO pet VALUES (1, 'Hush') RETURNING *
                CREATE FUNCTION named(int, text) RETURNS pet LANGUAGE sql AS 'SELECT ROW($1, $2, 0)::pet'
                SELECT * FROM named(1, 'one')
                42846 DO $$ DECLARE r pet; BEGIN r := ROW(1)::pet; END $$
                SET plpgsql.extra_errors = 'strict_multi_assignment'; SET plpgsql.extra_warnings = 'too_many_rows'
                42804 DO $$ DECLARE r pet; BEGIN SELECT name INTO r.name, r.id FROM pet; END $$
                DO $$ DECLARE r record; BEGIN SELECT name INTO r FROM pet, generate_series(1, 2); END $$
                """);
    }

    @Test
    void countInTheDepthThatAHelperAsksFor() throws SQLException {
        check(PETS + """
                CREATE FUNCTION depth() RETURNS int LANGUAGE sql AS 'SELECT pg_trigger_depth()'
                CREATE FUNCTION level() RETURNS int LANGUAGE plpgsql AS $$ BEGIN RETURN depth(); END $$
                CREATE FUNCTION deep() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE '% %', NEW.name, level(); RETURN NULL; END $$
                CREATE TRIGGER deep AFTER INSERT ON pet FOR EACH ROW EXECUTE FUNCTION deep()
                INSERT INTO pet VALUES (1, 'Hush')
                SELECT level()
                """);
    }

    @Test
    void areNeverSkipped() throws SQLException {
        check(PETS + """
                CREATE TABLE home (id int PRIMARY KEY)
                ALTER TABLE pet ADD home int REFERENCES home ON UPDATE SET DEFAULT
                CREATE TRIGGER say AFTER UPDATE OR DELETE ON pet FOR EACH ROW EXECUTE FUNCTION say()
                INSERT INTO home VALUES (1)
                INSERT INTO pet VALUES (1, 'Hush', 0, 1)
                !0A000 skip a trigger | UPDATE home SET id = 2
                behind DO $$ BEGIN DELETE FROM pet; EXCEPTION WHEN feature_not_supported THEN END $$ =>
                SELECT * FROM pet
                """);
    }
}
