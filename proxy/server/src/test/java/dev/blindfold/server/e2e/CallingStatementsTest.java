package dev.blindfold.server.e2e;

import static dev.blindfold.server.e2e.SchemaScript.check;

import dev.blindfold.testkit.Stack;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

/** A statement that calls a routine of the trusted side runs in parts, and must still act as one. */
class CallingStatementsTest {
    private static final String GUESTS = """
            CREATE TABLE guest (id int PRIMARY KEY, mail text, nights int DEFAULT 0)
            label guest.mail equality
            CREATE TABLE room (id int PRIMARY KEY, guest int REFERENCES guest ON DELETE CASCADE ON UPDATE CASCADE)
            CREATE TABLE floor (id int, name text)
            INSERT INTO floor VALUES (1, 'ground'), (2, 'first')
            CREATE FUNCTION admit(address text) RETURNS int LANGUAGE sql AS 'INSERT INTO guest SELECT coalesce(max(id), 0) + 1, address FROM guest RETURNING id'
            CREATE FUNCTION known(address text) RETURNS int LANGUAGE sql STABLE AS 'SELECT min(id) FROM guest WHERE mail = address'
            CREATE FUNCTION mail_of(int) RETURNS text LANGUAGE sql STABLE AS 'SELECT mail FROM guest WHERE id = $1'
            CREATE FUNCTION headcount(int) RETURNS bigint LANGUAGE sql AS $$ SELECT count(*) FROM guest WHERE mail LIKE '%' $$
            SELECT admit('Hush1')
            """;

    @Test
    void keepsWhatFlowsIntoAnArgumentOrMeetsAResult() throws SQLException {
        check(GUESTS + """
                SELECT admit('Hush' || id) FROM floor
                SELECT admit('Hush' || (SELECT max(id) FROM floor))
                SELECT count(admit('Hush é' || id || 'Hush')) FROM floor
                SELECT name, admit(address) FROM (VALUES (1, 'Hush x')) v (id, address) JOIN floor USING (id)
                SELECT name FROM floor WHERE known('Hush' || id) = id
                SELECT known(CASE WHEN id = 1 THEN 'Hush1' END) FROM floor ORDER BY 1
                WITH v (address) AS (VALUES ('Hush2')) SELECT known(address) FROM v, floor
                SELECT mail_of(id) = 'Hush' || id FROM floor ORDER BY id
                INSERT INTO room SELECT id, admit('Hush' || name) + 0 FROM floor RETURNING *
                CREATE TABLE letter (guest int, words text)
                label letter.words store
                INSERT INTO letter SELECT admit('Hush'), 'Hush' || id FROM floor RETURNING *
                !0A000 plain column floor.id | UPDATE floor SET id = known('Hush' || id)
                UPDATE guest SET nights = known('Hush2') + 1 WHERE mail = 'Hush1'
                SELECT * FROM guest ORDER BY id
                """);
    }

    @Test
    void keepsWhatABlockSelectsForAnEncryptedColumn() throws SQLException {
        check(GUESTS + """
                DO $$ DECLARE r record; BEGIN FOR r IN SELECT id + 10 AS id, address FROM (VALUES (1, 'Hush x')) v (id, address) JOIN floor USING (id) LOOP INSERT INTO guest VALUES (r.id, r.address); END LOOP; END $$
                DO $$ DECLARE n int; address text; BEGIN SELECT id + 20, 'Hush' || name INTO n, address FROM floor WHERE id = 2; INSERT INTO guest VALUES (n, address); END $$
                DO $$ DECLARE address text; BEGIN address := 'Hush' || (SELECT max(id) FROM floor); PERFORM admit(address); PERFORM admit('Hush' || id) FROM floor; END $$
                DO $$ DECLARE c CURSOR FOR SELECT 'Hush' || id AS address FROM floor; BEGIN FOR r IN c LOOP PERFORM admit(r.address); END LOOP; END $$
                DO $$ DECLARE c refcursor; address text; BEGIN OPEN c FOR SELECT 'Hush' || id FROM floor; FETCH c INTO address; PERFORM admit(address); END $$
                SELECT * FROM guest ORDER BY id
                """);
    }

    @Test
    void keepsADecryptedValueWhereAStatementIsWrittenAnew() throws SQLException {
        check(GUESTS + """
                DO $$ DECLARE address text := mail_of(1); c CURSOR FOR SELECT id FROM floor WHERE name <> address; BEGIN FOR r IN c LOOP RAISE NOTICE '%', r.id; END LOOP; END $$
                DO $$ DECLARE c refcursor; n int; BEGIN OPEN c FOR EXECUTE format('SELECT id FROM floor WHERE name <> %L', mail_of(1)); FETCH c INTO n; RAISE NOTICE '%', n; END $$
                !0A000 plain column floor.name | DO $$ DECLARE address text := mail_of(1); c CURSOR FOR SELECT * FROM floor FOR UPDATE; BEGIN FOR r IN c LOOP UPDATE floor SET name = address WHERE CURRENT OF c; END LOOP; END $$
                DO $$ DECLARE c CURSOR FOR SELECT * FROM guest FOR UPDATE; BEGIN FOR r IN c LOOP UPDATE guest SET mail = r.mail || '!', nights = 1 WHERE CURRENT OF c; END LOOP; END $$
                SELECT * FROM guest
                PREPARE floors_but (text) AS SELECT id FROM floor WHERE name <> $1
                !0A000 this kind of statement | DO $$ BEGIN EXECUTE format('CREATE TABLE kept AS EXECUTE floors_but (%L)', mail_of(1)); END $$
                !0A000 this kind of statement | DO $$ BEGIN EXECUTE format('CREATE MATERIALIZED VIEW kept AS SELECT id FROM floor WHERE name <> %L', mail_of(1)); END $$
                CREATE TABLE scan (content oid, owner text)
                !0A000  | DO $$ DECLARE address text := mail_of(1); BEGIN INSERT INTO scan VALUES (lo_from_bytea(0, 'x'), address); END $$
                """);
    }

    @Test
    void doesNotSeeItsOwnWrites() throws SQLException {
        check(GUESTS + """
                CREATE VIEW numbers AS SELECT id FROM guest
                CREATE FUNCTION rooms(int) RETURNS bigint LANGUAGE sql STABLE AS 'SELECT count(*) FROM room'
                CREATE FUNCTION evict(address text) RETURNS int LANGUAGE sql AS 'DELETE FROM guest WHERE mail = address RETURNING id'
                CREATE FUNCTION floors(address text) RETURNS text LANGUAGE plpgsql STABLE AS $$ DECLARE g guest; BEGIN RETURN address || (SELECT count(*) FROM room); END $$
                INSERT INTO room VALUES (1, 1)
                !0A000 mail_of would see | SELECT mail_of(admit('Hush'))
                !0A000 mail_of would see | UPDATE guest SET mail = 'Hush' RETURNING mail_of(id)
                !0A000 would see | SELECT * FROM admit('Hush') a JOIN guest ON id = a
                !0A000 would see | SELECT * FROM admit('Hush') a JOIN numbers ON id = a
                !0A000 would see | SELECT evict('Hush1'), rooms(0)
                SELECT admit('Hush'), rooms(0)
                SELECT mail_of(2), admit('Hush'), headcount(0)
                UPDATE guest SET nights = 1 RETURNING floors(mail)
                WITH added AS (INSERT INTO guest VALUES (7, 'Hush') RETURNING id) SELECT headcount(0) FROM added
                CREATE FUNCTION arrive() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO guest VALUES (NEW.id, lower('Ann')); RETURN NEW; END $$
                CREATE TRIGGER arrive INSTEAD OF INSERT ON numbers FOR EACH ROW EXECUTE FUNCTION arrive()
                !0A000 mail_of would see | INSERT INTO numbers VALUES (20) RETURNING mail_of(id)
                INSERT INTO numbers VALUES (20), (21) RETURNING headcount(id)
                INSERT INTO guest VALUES (8, 'Hush') RETURNING headcount(id)
                !0A000 another order | INSERT INTO guest VALUES (9, 'Hush'), (10, 'Hush') RETURNING headcount(id)
                """);
    }

    @Test
    void firesAfterTriggersLast() throws SQLException {
        check(GUESTS + """
                CREATE FUNCTION lodge(who int) RETURNS void LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE 'lodging %', mail_of(who); INSERT INTO room VALUES (who, who); END $$
                CREATE FUNCTION lodged() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE '% has % rooms', NEW.mail, (SELECT count(*) FROM room WHERE guest = NEW.id); RETURN NULL; END $$
                CREATE TRIGGER lodged AFTER INSERT ON guest FOR EACH ROW EXECUTE FUNCTION lodged()
                WITH added AS (INSERT INTO guest VALUES (2, 'Hush') RETURNING id) SELECT lodge(id) FROM added
                INSERT INTO guest VALUES (3, 'Hush') RETURNING lodge(id)
                CREATE FUNCTION bill() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN UPDATE guest SET nights = nights + 1; RETURN NULL; END $$
                CREATE TRIGGER bill AFTER INSERT ON floor FOR EACH ROW EXECUTE FUNCTION bill()
                !0A000 another order | WITH added AS (INSERT INTO floor VALUES (3) RETURNING id) SELECT headcount(id) FROM added
                UPDATE floor SET name = 'top' WHERE id = 2 RETURNING headcount(id)
                """);
    }

    @Test
    void keepsAParameterThatIsOnlyTested() throws SQLException {
        try (Twins twins = new Twins(Stack.shared(), "prepareThreshold=0")) {
            twins.same("CREATE TABLE member (id int, mail text); CREATE TABLE seat AS SELECT 1 AS id");
            twins.throughProxy("SECURITY LABEL FOR blindfold ON COLUMN member.mail IS 'equality'");
            twins.same(
                    "CREATE FUNCTION member_with(text) RETURNS int LANGUAGE sql STABLE AS 'SELECT id FROM member WHERE mail = $1'");
            twins.same("INSERT INTO member VALUES (1, ?)", Twins.WORD);
            twins.same("SELECT id FROM seat WHERE ?::text IS NULL OR id = member_with(?)", Twins.WORD, Twins.WORD);
        }
    }

    @Test
    void callsFromLeftToRight() throws SQLException {
        check(GUESTS + """
                CREATE FUNCTION stay() RETURNS int LANGUAGE sql AS 'UPDATE guest SET nights = nights + 1 WHERE id = 1 RETURNING nights'
                CREATE FUNCTION invoice() RETURNS text LANGUAGE sql AS 'SELECT mail || nights FROM guest WHERE id = 1'
                CREATE FUNCTION me() RETURNS text LANGUAGE sql STABLE AS $$ SELECT mail_of(current_setting('desk.guest')::int) $$
                SELECT invoice(), stay(), invoice(), stay() AS again, invoice()
                SELECT set_config('desk.guest', '1', true), me()
                !0A000 another order | SELECT ROW(stay(), invoice())
                !0A000 another order | SELECT admit(name), stay() FROM floor WHERE id = 1
                """);
    }

    @Test
    void refusesFieldsOfAPopulatedRow() throws SQLException {
        check(GUESTS + """
                !0A000 cannot fill in a row | UPDATE guest SET (mail) = (SELECT mail FROM jsonb_populate_record(guest, '{"mail": "Hush"}'))
                !0A000 cannot fill in a row | SELECT (jsonb_populate_record(g, '{"mail": "Hush"}')).mail FROM guest g
                """);
    }
}
