package dev.blindfold.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Stack;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

/** Which code stays in the database, how the rest is shown, and whose word it takes to run it. */
class CodePlacementTest {
    private static final String MOVED_ROUTINES =
            "behind SELECT string_agg(proname, ' ' ORDER BY proname) FROM pg_proc WHERE pronamespace = '@schema'::regnamespace AND prosrc LIKE '%-- blindfold%' => ";
    private static final String MOVED_TRIGGERS =
            "behind SELECT string_agg(tgname, ' ' ORDER BY tgname) FROM pg_trigger WHERE pg_get_triggerdef(oid) LIKE '%@schema.%fired_by_proxy%' => ";
    private static final String DEFINITIONS = """
            SELECT prosrc, lanname, pg_get_functiondef(p.oid) FROM pg_proc p JOIN pg_language l ON l.oid = prolang WHERE pronamespace = '@schema'::regnamespace ORDER BY proname
            SELECT tgenabled, tgqual IS NULL, pg_get_triggerdef(oid), obj_description(oid, 'pg_trigger') FROM pg_trigger WHERE tgrelid = 'member'::regclass ORDER BY tgname
            """;

    @Test
    void onlyCodeThatNeedsAValueLeavesTheDatabase() throws SQLException {
        SchemaScript.check("""
                CREATE TABLE guest (id int, mail text, spare text, visits int)
                CREATE TABLE tally (guest int, mail text)
                CREATE TABLE tally_old (guest int)
                CREATE FUNCTION counts(who int) RETURNS int LANGUAGE sql AS 'UPDATE guest SET visits = visits + 1 WHERE id = who AND mail IS NOT NULL RETURNING visits'
                CREATE FUNCTION spelt_alike() RETURNS text LANGUAGE sql AS 'SELECT mail || guest FROM tally'
                CREATE FUNCTION pairs() RETURNS boolean LANGUAGE plpgsql AS 'BEGIN RETURN EXISTS (SELECT * FROM guest a JOIN guest b ON a.mail = b.spare); END'
                CREATE FUNCTION known(n int) RETURNS void LANGUAGE plpgsql AS $$ BEGIN EXECUTE format('UPDATE %I SET visits = %s', 'guest', n); END $$
                CREATE FUNCTION finds(address text) RETURNS int LANGUAGE sql AS 'SELECT id FROM guest WHERE mail = address'
                CREATE FUNCTION calls() RETURNS int LANGUAGE sql AS 'SELECT finds(NULL)'
                CREATE FUNCTION takes(g guest) RETURNS int LANGUAGE sql AS 'SELECT g.id'
                CREATE FUNCTION runs(q text) RETURNS void LANGUAGE plpgsql AS 'BEGIN EXECUTE q; END'
                CREATE FUNCTION copies() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN EXECUTE 'INSERT INTO ' || quote_ident(TG_TABLE_NAME || '_old') || ' VALUES ($1)' USING NEW.guest; RETURN NEW; END $$
                CREATE FUNCTION stamps() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.visits := 1; RETURN NEW; END'
                CREATE FUNCTION whole() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM to_jsonb(OLD); RETURN NULL; END'
                CREATE TRIGGER copies AFTER INSERT ON tally FOR EACH ROW EXECUTE FUNCTION copies()
                CREATE TRIGGER stamps BEFORE UPDATE OF mail ON guest FOR EACH ROW WHEN (OLD.mail <> NEW.mail) EXECUTE FUNCTION stamps()
                CREATE TRIGGER on_plain AFTER DELETE ON tally FOR EACH ROW EXECUTE FUNCTION whole()
                CREATE TRIGGER on_cells AFTER DELETE ON guest FOR EACH ROW EXECUTE FUNCTION whole()
                label guest.mail equality, key=@schema
                %1$scalls finds pairs runs takes
                %2$son_cells
                label guest.spare equality, key=@schema
                %1$scalls finds runs takes
                INSERT INTO guest VALUES (1, 'Hush', 'Hush too', 5)
                UPDATE guest SET mail = 'Hush too'
                SELECT counts(1), pairs(), finds('Hush too')
                UPDATE guest SET spare = NULL
                label guest.spare NULL
                label guest.mail store
                %2$son_cells stamps
                """.replace("%1$s", MOVED_ROUTINES).replace("%2$s", MOVED_TRIGGERS));
    }

    @Test
    void movedCodeLooksAsDeclaredAndComesBack() throws SQLException {
        SchemaScript.check("""
                CREATE TABLE member (id int, mail text)
                CREATE FUNCTION bound(i int) RETURNS text RETURN (SELECT mail FROM member WHERE id = i)
                CREATE FUNCTION quoted(x text DEFAULT 'a''b', OUT y int) LANGUAGE plpgsql SET work_mem = '5MB' AS $f$ BEGIN /* $function$ */ SELECT id INTO y FROM member WHERE mail = x; END $f$
                CREATE FUNCTION tidy() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.mail := lower(NEW.mail); RETURN NEW; END'
                CREATE TRIGGER early BEFORE INSERT ON member FOR EACH ROW WHEN (NEW.mail <> 'it''s') EXECUTE FUNCTION tidy('a', 'b c')
                COMMENT ON TRIGGER early ON member IS 'first'
                ALTER TABLE member ENABLE ALWAYS TRIGGER early
                label member.mail equality
                CREATE TRIGGER late BEFORE UPDATE ON member FOR EACH ROW WHEN (OLD.mail LIKE 'x%') EXECUTE FUNCTION tidy()
                CREATE FUNCTION typed(m text) RETURNS SETOF member LANGUAGE sql AS 'SELECT * FROM member WHERE mail = m'
                ALTER FUNCTION quoted RENAME TO renamed
                INSERT INTO member VALUES (1, 'Hush')
                SELECT renamed('hush'), bound(1), t.* FROM typed('hush') t
                DROP FUNCTION bound
                ALTER TABLE member RENAME mail TO address
                SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE tgrelid = 'member'::regclass ORDER BY tgname
                ALTER TABLE member RENAME address TO mail
                UPDATE member SET mail = 'other' RETURNING *
                """ + DEFINITIONS + "label member.mail NULL\n" + DEFINITIONS
                + MOVED_ROUTINES + "null\n" + MOVED_TRIGGERS + "null");
    }

    @Test
    void codeThatIsChangedDirectlyStopsUntilItIsAccepted() throws SQLException {
        Stack stack = Stack.shared();
        try (SchemaScript script = new SchemaScript(stack)) {
            script.run("""
                    CREATE TABLE card (id int, pin text)
                    label card.pin equality
                    CREATE FUNCTION holder(p text) RETURNS int LANGUAGE sql AS 'SELECT id FROM card WHERE pin = p'
                    CREATE FUNCTION trims() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.pin := trim(NEW.pin); RETURN NEW; END'
                    CREATE TRIGGER trims BEFORE INSERT ON card FOR EACH ROW EXECUTE FUNCTION trims()
                    INSERT INTO card VALUES (1, ' Hush ')
                    SELECT holder('Hush')
                    behind CREATE OR REPLACE FUNCTION holder(p text) RETURNS int LANGUAGE sql AS 'SELECT 7' =>
                    !0A000 outside the proxy | SELECT holder('Hush')
                    behind CREATE OR REPLACE FUNCTION holder(p text) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT min(id) FROM card WHERE pin = p); END' =>
                    behind CREATE OR REPLACE FUNCTION trims() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.pin := btrim(NEW.pin); RETURN NEW; END' =>
                    behind CREATE FUNCTION planted() RETURNS text LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT pin FROM card); END' =>
                    ALTER TABLE card ADD note text
                    ALTER FUNCTION trims RENAME TO trims_again
                    ALTER FUNCTION trims_again RENAME TO trims
                    !0A000 catalog accept | SELECT planted()
                    label card.pin order
                    !0A000 outside the proxy | SELECT holder('Hush')
                    !0A000 outside the proxy | INSERT INTO card VALUES (2, 'Hush')
                    SELECT * FROM card
                    """);
            assertThat(stack.proxy()
                            .run(
                                    "",
                                    "catalog",
                                    "accept",
                                    "--database",
                                    stack.behind().name())
                            .output())
                    .contains("Accepted: function", "holder()", "trims()");
            script.run("""
                    SELECT pg_sleep(1.1)
                    INSERT INTO card VALUES (2, ' Hush too ')
                    SELECT holder('Hush too')
                    """);
        }
    }
}
