package dev.blindfold.server.e2e;

import static dev.blindfold.server.e2e.SchemaScript.check;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.testkit.Stack;
import java.io.StringReader;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import org.junit.jupiter.api.Test;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyManager;

class CheckConstraintsTest {
    @Test
    void testsNotValidOnEveryUpdatedRow() throws SQLException {
        check("""
                CREATE TABLE t (id int, m int, n int)
                CREATE TABLE child () INHERITS (t)
                INSERT INTO t VALUES (1, 5, 5)
                INSERT INTO child VALUES (2, 0, 0)
                ALTER TABLE t ADD CONSTRAINT early CHECK (n > 0) NOT VALID
                label t.n order
                label t.m sum
                ALTER TABLE t ADD CONSTRAINT late CHECK (m > 0) NOT VALID
                23514 UPDATE t SET id = 2 WHERE id = 2
                23514 ALTER TABLE t VALIDATE CONSTRAINT late
                UPDATE t SET m = 1, n = 1 WHERE id = 2
                23514 INSERT INTO t VALUES (3, 0, 1)
                23514 INSERT INTO child VALUES (3, 1, 0)
                ALTER TABLE t VALIDATE CONSTRAINT early, VALIDATE CONSTRAINT late
                SELECT conname, convalidated, pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 't'::regclass ORDER BY 1
                """);
    }

    @Test
    void doesNotPassRowsThatItsSnapshotHides() throws SQLException {
        try (SchemaScript script = new SchemaScript(Stack.shared());
                Connection connection = script.connect(Stack.shared().proxied());
                Statement early = connection.createStatement()) {
            script.run("""
                    CREATE TABLE t (id int, m int) PARTITION BY LIST (id)
                    CREATE TABLE t1 PARTITION OF t DEFAULT
                    label t.m store
                    INSERT INTO t VALUES (1, 1), (2, NULL)
                    """);
            early.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
            script.run("INSERT INTO t VALUES (3, -1)");
            assertThatThrownBy(() -> early.execute("ALTER TABLE t ADD CHECK (m > 0)"))
                    .hasFieldOrPropertyWithValue("SQLState", "40001");
            early.execute("ROLLBACK");
            script.run("""
                    BEGIN ISOLATION LEVEL SERIALIZABLE
                    ALTER TABLE t ADD CHECK (m > -2)
                    COMMIT
                    23514 INSERT INTO t VALUES (4, -2)
                    """);
        }
    }

    @Test
    void keepsNoInherit() throws SQLException {
        check("""
                CREATE TABLE t (m int CHECK (m > 0) NO INHERIT, n int)
                label t.m store
                label t.n store
                ALTER TABLE t ADD CHECK (n > 0) NO INHERIT
                23514 INSERT INTO t VALUES (0, 1)
                23514 INSERT INTO t VALUES (1, 0)
                CREATE TABLE child () INHERITS (t)
                """);
    }

    @Test
    void mayReadTheSessionButNotTheDatabase() throws SQLException {
        check("""
                CREATE TABLE t (a text CHECK (a <> current_user), b text CHECK (b <> current_setting('app.x', true)), e text)
                label t.a store
                label t.b store
                label t.e store
                ALTER TABLE t ADD CHECK (e <> session_user)
                ALTER TABLE t ADD CHECK (e <> current_database())
                !0A000 t.e | ALTER TABLE t ADD CHECK (to_regclass(e) IS NULL)
                !0A000 t.e | ALTER TABLE t ADD CHECK (e::regclass IS NOT NULL)
                ALTER TABLE t ADD CHECK (length(e) > random())
                ALTER TABLE t ADD CHECK (e ~ '^[A-Z]' AND length(trim(e)) BETWEEN 2 AND 9 AND e NOT IN ('now()', 'B') AND e NOT LIKE '%!' ESCAPE '#' AND position('@' IN e) = 0 AND e SIMILAR TO '%' AND substring(e FROM 1 FOR 1) = upper(left(e, 1)) AND char_length(concat(e, 1)) > 0 AND e IS NORMALIZED)
                INSERT INTO t (e) VALUES ('Hush')
                23514 INSERT INTO t (a) VALUES (current_user)
                23514 INSERT INTO t (e) VALUES ('Hush!')
                """);
    }

    @Test
    void takesTheTimeFromTheClientsTransaction() throws SQLException {
        check("""
                CREATE TABLE t (at timestamptz CHECK (at <= now()), day date CHECK (day > '1900-01-01' AND day <= current_date), born date, year int, seen timestamp)
                label t.at order
                label t.day store
                label t.born store
                label t.year store
                label t.seen store
                ALTER TABLE t ADD CHECK (age(born) >= interval '18 years'), ADD CHECK (year BETWEEN 1900 AND extract(year FROM current_date) + 1)
                ALTER TABLE t ADD CHECK (seen IS NULL OR localtimestamp(0) + interval '1 hour' > seen), ADD CHECK (at <= clock_timestamp())
                SET TimeZone = 'Pacific/Kiritimati'
                INSERT INTO t VALUES (now(), current_date, current_date - interval '18 years', 2000, localtimestamp)
                23514 INSERT INTO t (at) VALUES (now() + interval '1 microsecond')
                23514 INSERT INTO t (day) VALUES (current_date + 1)
                23514 INSERT INTO t (born) VALUES (current_date - interval '17 years')
                23514 INSERT INTO t (year) VALUES (9999)
                23514 UPDATE t SET seen = seen + interval '2 hours'
                UPDATE t SET at = at - interval '1 day'
                ALTER TABLE t ADD CHECK (at < current_timestamp)
                ALTER TABLE t ADD CHECK (at > now() - interval '1 year'), ADD CHECK (age(born) < interval '150 years')
                23514 ALTER TABLE t ADD CHECK (NOT at < now())
                23514 ALTER TABLE t ADD CHECK (year < extract(month FROM now()))
                23514 UPDATE t SET at = at - interval '2 years'
                """);
    }

    @Test
    void readsTheTimeDuringCopy() throws SQLException {
        try (SchemaScript script = new SchemaScript(Stack.shared());
                Connection connection = script.connect(Stack.shared().proxied())) {
            script.run("""
                    CREATE TABLE t (day date CHECK (day <= current_date))
                    label t.day store
                    """);
            CopyManager copy = connection.unwrap(PGConnection.class).getCopyAPI();
            String rows = "2001-02-03\n".repeat(30_000);
            assertThatCode(() -> copy.copyIn("COPY t FROM STDIN", new StringReader(rows)))
                    .doesNotThrowAnyException();
            assertThatThrownBy(() -> copy.copyIn("COPY t FROM STDIN", new StringReader(rows + "9999-01-01\n")))
                    .hasMessageContaining("t_day_check");
            script.run("behind SELECT count(*) FROM t => 30000");
        }
    }

    @Test
    void keepsNamesApart() throws SQLException {
        check("""
                CREATE TABLE t (id int, bal int CHECK (bal >= 0), n int CONSTRAINT k CHECK (n > 0))
                CREATE TABLE child (own int CONSTRAINT mine CHECK (own > 0)) INHERITS (t)
                label t.bal order
                label t.n order
                ALTER TABLE t RENAME bal TO old
                ALTER TABLE t ADD bal int CHECK (bal >= 0) CHECK (bal < 9)
                ALTER TABLE t ADD CHECK (bal <> 5)
                CREATE VIEW n_and_n AS SELECT n, n AS again FROM t
                42710 ALTER TABLE t ADD other int CONSTRAINT k CHECK (other > 0)
                42710 ALTER TABLE t ADD other int CONSTRAINT k UNIQUE
                42710 ALTER TABLE t ADD CONSTRAINT mine CHECK (n < 100)
                42710 CREATE TABLE late (CONSTRAINT k CHECK (id > 0)) INHERITS (t)
                SELECT conrelid::regclass::text, conname, pg_get_constraintdef(oid) FROM pg_constraint WHERE connamespace = current_schema()::regnamespace ORDER BY 1, 2
                """);
    }

    @Test
    void aChildHasChecksOfItsOwn() throws SQLException {
        check("""
                CREATE TABLE animal (id int, name text CONSTRAINT lone CHECK (name <> 'lone') NO INHERIT)
                CREATE TABLE cat (CONSTRAINT size CHECK (length(name) < 7)) INHERITS (animal)
                label animal.name store
                CREATE TABLE dog (legs int, CONSTRAINT size CHECK (length(name) > 5)) INHERITS (animal)
                CREATE TABLE fish (id int, name text CHECK (name LIKE '%f'))
                label fish.name equality
                ALTER TABLE fish INHERIT animal
                INSERT INTO animal VALUES (1, 'Hush long'); INSERT INTO cat VALUES (2, 'lone'); INSERT INTO dog VALUES (3, 'Hush d'); INSERT INTO fish VALUES (4, 'Hush f')
                23514 INSERT INTO animal VALUES (5, 'lone')
                23514 INSERT INTO cat VALUES (5, 'Hush long')
                23514 INSERT INTO fish VALUES (5, 'Hush')
                23514 UPDATE animal SET name = 'Hush long' WHERE id = 2
                23514 UPDATE animal SET name = 'Hush' WHERE id = 3
                UPDATE animal SET name = 'Hush longer' WHERE id IN (1, 3)
                ALTER TABLE animal RENAME name TO called
                23514 UPDATE cat SET called = called || 'Hush'
                ALTER TABLE dog ADD CONSTRAINT fits CHECK (length(called) > legs)
                !0A000 does not see all | UPDATE animal SET called = 'Hush f'
                UPDATE animal SET id = id + 10
                ALTER TABLE dog DROP CONSTRAINT fits, DROP CONSTRAINT size
                UPDATE animal SET called = 'Hush f'
                ALTER TABLE fish NO INHERIT animal
                23514 INSERT INTO fish VALUES (5, 'Hush')
                SELECT conrelid::regclass::text, pg_get_constraintdef(oid) FROM pg_constraint WHERE connamespace = '@schema'::regnamespace ORDER BY 1, 2
                SELECT * FROM animal ORDER BY id
                """);
    }

    @Test
    void aPartitionHasChecksOfItsOwn() throws SQLException {
        check("""
                CREATE TABLE visit (year int, name text) PARTITION BY LIST (year)
                label visit.name store
                CREATE TABLE early PARTITION OF visit (CHECK (name LIKE '%e')) FOR VALUES IN (1)
                CREATE TABLE late (year int, name text CHECK (name LIKE '%l'))
                ALTER TABLE visit ATTACH PARTITION late DEFAULT
                INSERT INTO visit VALUES (1, 'Hush e'), (2, 'Hush l')
                23514 INSERT INTO visit VALUES (1, 'Hush l')
                23514 INSERT INTO late VALUES (2, 'Hush e')
                23514 UPDATE visit SET year = 3 WHERE year = 1
                UPDATE visit SET year = 3, name = 'Hush all' WHERE year = 1
                ALTER TABLE early ADD CONSTRAINT brief CHECK (length(name) < 9)
                SET client_min_messages = warning
                ALTER TABLE visit ADD CONSTRAINT brief CHECK (length(name) < 9)
                23514 INSERT INTO visit VALUES (2, 'Hush and all')
                ALTER TABLE visit DROP CONSTRAINT brief
                INSERT INTO visit VALUES (2, 'Hush and all')
                SELECT * FROM visit ORDER BY year
                """);
    }
}
