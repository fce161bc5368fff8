package dev.blindfold.server.e2e;

import static dev.blindfold.server.e2e.SchemaScript.check;

import java.sql.SQLException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Policies over encrypted columns. A setting is held for the whole database, so each test has its own. */
class RowSecurityTest {
    private static final String TABLE = """
            GRANT USAGE ON SCHEMA @schema TO PUBLIC
            CREATE TABLE note (id int PRIMARY KEY, reader text, body text)
            GRANT ALL ON note TO PUBLIC
            ALTER TABLE note ENABLE ROW LEVEL SECURITY
            """;

    @ParameterizedTest
    @ValueSource(strings = {"equality", "store"})
    void showsAndAcceptsOnlyTheRowsOfTheSetting(String label) throws SQLException {
        check(TABLE + """
                CREATE POLICY own ON note USING (reader = current_setting('@schema.reader'))
                CREATE POLICY boss ON note FOR SELECT USING (current_setting('@schema.reader', true) = 'boss')
                CREATE POLICY low ON note AS RESTRICTIVE USING (id < 100)
                label note.reader %s
                ALTER TABLE note ALTER reader SET DEFAULT current_setting('@schema.reader')
                INSERT INTO note VALUES (1, 'Hush a', '1'), (2, 'Hush b', 'no number'), (100, 'Hush a', '3')
                SET ROLE pg_signal_backend
                42704 TABLE note
                SET @schema.reader = 'Hush a'
                SHOW @schema.reader
                SELECT current_setting('@schema.reader'), length(current_setting('@schema.reader'))
                TABLE note
                SELECT id FROM note WHERE body::int > 0
                SELECT n.id, n.body, count(*) FROM note n, note m WHERE n.id = 1 GROUP BY n.id
                CREATE TEMP TABLE mine AS SELECT id FROM note
                TABLE mine
                BEGIN
                SELECT set_config('@schema.reader', 'Hush b', true)
                SELECT id FROM note
                ROLLBACK
                SELECT id FROM note
                DELETE FROM note WHERE id = 2
                INSERT INTO note (id, body) VALUES (3, '3') RETURNING *
                42501 INSERT INTO note VALUES (4, 'Hush b', '4')
                42501 UPDATE note SET reader = 'Hush b'
                UPDATE note SET body = body::int + 1
                SET @schema.reader = boss
                SELECT id, body FROM note ORDER BY id
                RESET ROLE
                SELECT policyname, permissive, cmd, qual, with_check FROM pg_policies WHERE schemaname = current_schema ORDER BY 1
                behind SET ROLE pg_signal_backend =>
                behind SET @schema.reader = 'x' =>
                behind DO 'BEGIN PERFORM FROM note; RAISE division_by_zero; EXCEPTION WHEN feature_not_supported THEN END' =>
                !0A000 in this way | ALTER ROLE pg_signal_backend SET @schema.reader = 'Hush'
                !0A000 in the clear | ALTER TABLE note ALTER body SET DEFAULT current_setting('@schema.reader')
                ALTER TABLE note RENAME reader TO addressee
                ALTER TABLE note RENAME TO letter
                SET ROLE pg_signal_backend
                SET @schema.reader = 'Hush b'
                SELECT id FROM letter
                RESET ROLE
                DELETE FROM letter
                INSERT INTO letter VALUES (1, 'open'), (2, 'other')
                SET @schema.reader = 'open'
                ALTER TABLE letter ALTER addressee DROP DEFAULT
                label letter.addressee NULL
                SET ROLE pg_signal_backend
                SELECT id FROM letter
                behind SET @schema.reader = 'other' =>
                behind SELECT id FROM letter => 2
                """.formatted(label));
    }

    @Test
    void runsInTheDatabaseBehindViewsAndSubqueries() throws SQLException {
        check(TABLE + """
                CREATE TABLE member (name text, team int, until timestamptz)
                CREATE TABLE plan (team int)
                GRANT SELECT ON member, plan TO PUBLIC
                ALTER TABLE plan ENABLE ROW LEVEL SECURITY
                label note.reader equality
                label member.name equality
                label member.until order
                CREATE POLICY by_role ON note TO pg_signal_backend USING (reader = current_user) WITH CHECK (reader IN ('Hush new', 'Hush too'))
                CREATE POLICY by_team ON plan USING (team IN (SELECT team FROM member WHERE name = nullif(current_setting('@schema.name', true), '') AND until > now()))
                CREATE VIEW ids WITH (security_invoker) AS SELECT id FROM note
                GRANT SELECT ON ids TO PUBLIC
                INSERT INTO note VALUES (1, 'pg_signal_backend'), (2, 'Hush')
                INSERT INTO member VALUES ('Hush a', 1, 'infinity'), ('Hush a', 2, '2001-01-01'), ('Hush b', 3, 'infinity')
                INSERT INTO plan VALUES (1), (2), (3)
                SET ROLE pg_signal_backend
                TABLE ids
                TABLE plan
                SET @schema.name = 'Hush a'
                TABLE plan
                INSERT INTO note VALUES (3, 'Hush new')
                42501 INSERT INTO note VALUES (4, 'Hush old')
                RESET ROLE
                SELECT qual FROM pg_policies WHERE schemaname = current_schema AND tablename = 'note'
                label member.name order
                ALTER POLICY by_role ON note USING (reader IS NULL)
                2BP01 ALTER TABLE member DROP until
                SET ROLE pg_signal_backend
                TABLE plan
                TABLE ids
                RESET ROLE
                ALTER POLICY by_role ON note USING (length(reader) = 4)
                SET ROLE pg_signal_backend
                SELECT id FROM note
                !0A000 through a view | TABLE ids
                """);
    }

    @Test
    void theProxyAppliesThemToEveryCommand() throws SQLException {
        check(TABLE + """
                label note.reader store
                CREATE POLICY see ON note FOR SELECT USING (reader IN (current_setting('@schema.who'), 'Hush all'))
                CREATE POLICY own ON note USING (reader = current_setting('@schema.who'))
                CREATE VIEW whole WITH (security_invoker) AS TABLE note
                GRANT ALL ON whole TO PUBLIC
                INSERT INTO note VALUES (1, 'Hush a', '1'), (2, 'Hush b', 'no number'), (3, 'Hush all', '3')
                SET @schema.who = 'Hush a'
                SET ROLE pg_signal_backend
                UPDATE whole SET body = body::int + 1 RETURNING *
                SELECT * FROM note WHERE body::int > 0 FOR UPDATE
                INSERT INTO note VALUES (1, 'Hush a'), (4, 'Hush a') ON CONFLICT (id) DO UPDATE SET body = note.body::int + 1
                42501 INSERT INTO note VALUES (2, 'Hush a') ON CONFLICT (id) DO UPDATE SET reader = excluded.reader, body = note.body::int + 1
                42501 INSERT INTO note VALUES (1, 'Hush a') ON CONFLICT (id) DO UPDATE SET reader = 'Hush b'
                INSERT INTO note VALUES (1, 'Hush a') ON CONFLICT (id) DO UPDATE SET body = 'x' WHERE note.id > 2
                MERGE INTO note USING (VALUES (1), (5)) s (id) ON note.id = s.id WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (s.id, 'Hush a')
                MERGE INTO note USING (VALUES (2)) s (id) ON note.id = s.id WHEN MATCHED THEN DELETE
                42501 MERGE INTO note USING (VALUES (3)) s (id) ON note.id = s.id WHEN MATCHED THEN UPDATE SET reader = 'Hush a'
                42501 MERGE INTO note USING (VALUES (6)) s (id) ON note.id = s.id WHEN NOT MATCHED THEN INSERT VALUES (6, 'Hush b')
                SELECT * FROM whole ORDER BY id
                RESET ROLE
                SELECT * FROM note ORDER BY id
                """);
    }

    @Test
    void takesItsValuesFromTheClaimsOfAToken() throws SQLException {
        check(TABLE + """
                CREATE TABLE plan (id int PRIMARY KEY, author int, title text)
                GRANT ALL ON plan TO PUBLIC
                ALTER TABLE plan ENABLE ROW LEVEL SECURITY
                label note.reader equality
                label plan.title store
                CREATE FUNCTION claims() RETURNS jsonb STABLE LANGUAGE sql AS $$ SELECT current_setting('@schema.claims')::jsonb $$
                CREATE FUNCTION subject() RETURNS int STABLE LANGUAGE sql AS $$ SELECT (@schema.claims() ->> 'sub')::int $$
                CREATE FUNCTION my_notes() RETURNS SETOF int STABLE LANGUAGE sql AS $$ SELECT id FROM @schema.note WHERE reader = @schema.claims() ->> 'mail' $$
                CREATE POLICY own ON note USING (reader = claims() ->> 'mail')
                CREATE POLICY own ON plan USING (author = (SELECT subject()))
                CREATE POLICY noted ON plan FOR SELECT USING (id IN (SELECT my_notes()))
                CREATE FUNCTION mail() RETURNS text STABLE LANGUAGE sql AS $$ SELECT @schema.claims() ->> 'mail' $$
                ALTER TABLE note ALTER reader SET DEFAULT mail()
                INSERT INTO note VALUES (1, 'Hush a'), (2, 'Hush b')
                INSERT INTO plan VALUES (1, 0), (2, 0), (3, 7)
                SELECT set_config('@schema.claims', '{"sub": 7, "mail": "Hush a"}', false)
                SET ROLE pg_signal_backend
                INSERT INTO note (id) VALUES (9) RETURNING reader
                SELECT * FROM note ORDER BY id
                INSERT INTO plan VALUES (3, 7, 'Hush') ON CONFLICT (id) DO UPDATE SET title = excluded.title || subject()
                SELECT * FROM plan ORDER BY id
                """);
    }

    @ParameterizedTest
    @ValueSource(strings = {"equality", "store"})
    void hasARoutineLookUpAColumn(String label) throws SQLException {
        check(TABLE + """
                CREATE TABLE friend (name text, note int, close boolean)
                INSERT INTO friend VALUES (NULL, NULL, true)
                CREATE FUNCTION is_friend(who text, needed boolean DEFAULT false) RETURNS boolean LANGUAGE sql STABLE SECURITY DEFINER AS 'SELECT EXISTS (SELECT 1 FROM friend WHERE name = who AND (close OR NOT needed))'
                CREATE FUNCTION is_hidden(int) RETURNS boolean LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$ BEGIN RETURN EXISTS (SELECT FROM friend f WHERE f.name LIKE '%%c' AND $1 = f.note); END $$
                CREATE POLICY seen ON note USING (is_friend(reader)) WITH CHECK (is_friend(reader, true))
                CREATE POLICY hidden ON note AS RESTRICTIVE USING (NOT is_hidden(id))
                label friend.name equality
                label note.reader %s
                INSERT INTO friend VALUES ('Hush a', 1, true), ('Hush b', NULL, false), ('Hush c', 2, true)
                INSERT INTO note VALUES (1, 'Hush a'), (2, 'Hush a'), (3, 'Hush b'), (4, 'Hush d'), (5, NULL)
                SET ROLE pg_signal_backend
                SELECT * FROM note ORDER BY id
                INSERT INTO note VALUES (6, 'Hush c')
                42501 INSERT INTO note VALUES (7, 'Hush b')
                42501 TABLE friend
                RESET ROLE
                DELETE FROM friend WHERE name = 'Hush a'
                SET ROLE pg_signal_backend
                SELECT * FROM note ORDER BY id
                RESET ROLE
                CREATE FUNCTION is_near(who text) RETURNS boolean LANGUAGE sql STABLE AS 'SELECT EXISTS (SELECT FROM friend WHERE name > who)'
                !0A000 a row's values | CREATE POLICY near ON note USING (is_near(reader))
                CREATE OR REPLACE FUNCTION is_friend(who text, needed boolean DEFAULT false) RETURNS boolean LANGUAGE sql STABLE SECURITY DEFINER AS 'SELECT count(*) > 0 FROM friend WHERE name > who'
                SET ROLE pg_signal_backend
                !0A000 cannot run | TABLE note
                """.formatted(label));
    }

    @Test
    void aDefinersRoutineThatFailsLeavesTheCallerItsOwnRole() throws SQLException {
        check(TABLE + """
                CREATE TABLE guest (name text)
                label guest.name equality
                CREATE FUNCTION guest_id() RETURNS int STABLE SECURITY DEFINER LANGUAGE plpgsql AS $$ BEGIN PERFORM FROM guest WHERE length(name) = 1; RAISE division_by_zero; END $$
                CREATE POLICY see ON note FOR SELECT USING (id = 1)
                CREATE POLICY remove ON note FOR DELETE USING (id = guest_id())
                INSERT INTO note (id) VALUES (1), (2)
                SET ROLE pg_signal_backend
                SELECT id, current_user FROM note
                22012 DELETE FROM note
                """);
    }

    @Test
    void aRuleThatTouchesNoSecretStays() throws SQLException {
        check("""
                CREATE TABLE t (id int, word text, gone boolean)
                CREATE TABLE log (id int)
                CREATE RULE soft AS ON DELETE TO t DO INSTEAD UPDATE t SET gone = true WHERE id = old.id
                CREATE VIEW v AS SELECT id, word FROM t
                CREATE RULE noted AS ON DELETE TO v DO INSTEAD INSERT INTO log VALUES (old.id)
                label t.word equality
                CREATE RULE counted AS ON UPDATE TO t WHERE new.id > 1 DO ALSO INSERT INTO log VALUES (new.id)
                !0A000 t.word | CREATE RULE bad AS ON INSERT TO log DO ALSO INSERT INTO t VALUES (1, 'Hush')
                !0A000 t.word | CREATE RULE bad AS ON INSERT TO t WHERE new.word = 'Hush' DO INSTEAD NOTHING
                INSERT INTO t VALUES (1, 'Hush a'), (2, 'Hush b')
                DELETE FROM t WHERE word = 'Hush b'
                DELETE FROM v WHERE word = 'Hush a'
                SELECT * FROM t, log ORDER BY 1, 4
                """);
    }

    @ParameterizedTest
    @ValueSource(strings = {"equality", "store"})
    void takesItsValuesFromRoutines(String label) throws SQLException {
        check(TABLE + """
                CREATE TABLE login (id int, name text)
                CREATE TABLE task (owner int)
                GRANT SELECT ON login, task TO PUBLIC
                ALTER TABLE task ENABLE ROW LEVEL SECURITY
                CREATE FUNCTION me() RETURNS text STABLE LANGUAGE plpgsql AS $$ BEGIN RETURN current_setting('@schema.me', true); END $$
                CREATE FUNCTION my_id() RETURNS int STABLE LANGUAGE sql AS 'SELECT id FROM login WHERE name = me()'
                CREATE FUNCTION log_in(who text) RETURNS void LANGUAGE plpgsql AS $$ BEGIN PERFORM set_config('@schema.me', who, false); END $$
                CREATE POLICY own ON note USING (reader = me())
                CREATE POLICY own ON task USING (owner = my_id())
                CREATE VIEW mine AS SELECT owner FROM task WHERE owner = my_id()
                label note.reader %s
                label login.name equality
                INSERT INTO note VALUES (1, 'Hush a'), (2, 'Hush b')
                INSERT INTO login VALUES (7, 'Hush a'), (8, 'Hush b'), (9, 'open')
                INSERT INTO task VALUES (7), (8), (9)
                CREATE FUNCTION sign() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.name := current_setting('@schema.me'); RETURN NEW; END $$
                CREATE TRIGGER sign BEFORE UPDATE ON login FOR EACH ROW EXECUTE FUNCTION sign()
                SET @schema.me = 'Hush a'
                UPDATE login SET id = 7 WHERE id = 7 RETURNING *
                RESET @schema.me
                SET ROLE pg_signal_backend
                TABLE note
                SELECT log_in('Hush a')
                SELECT * FROM note, task
                SET @schema.me = 'Hush b'
                SELECT * FROM note, task
                RESET ROLE
                TABLE mine
                DELETE FROM login WHERE id < 9
                TRUNCATE note
                SET @schema.me = 'open'
                label login.name NULL
                label note.reader NULL
                behind SET @schema.me = 'open' =>
                behind TABLE mine => 9
                behind SET ROLE pg_signal_backend =>
                behind TABLE task => 9
                """.formatted(label));
    }
}
