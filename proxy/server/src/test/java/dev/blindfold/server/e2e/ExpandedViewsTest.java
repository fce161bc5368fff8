package dev.blindfold.server.e2e;

import static dev.blindfold.server.e2e.SchemaScript.check;

import java.sql.SQLException;
import org.junit.jupiter.api.Test;

/** Views that compute on encrypted columns. */
class ExpandedViewsTest {
    @Test
    void lendsItsOwnersRightsAcrossLabels() throws SQLException {
        check("""
                GRANT USAGE ON SCHEMA @schema TO PUBLIC
                CREATE SCHEMA @schema_private
                CREATE TYPE grade AS ENUM ('low', 'high')
                CREATE TABLE @schema_private.person (id int PRIMARY KEY, given text, family varchar(20) COLLATE "POSIX", level grade)
                CREATE TABLE pay (person int, amount int)
                CREATE VIEW card AS SELECT id, given || ' ' || family AS line FROM @schema_private.person WHERE id < 3
                CREATE VIEW graded AS SELECT upper(given), level FROM @schema_private.person
                CREATE VIEW totals AS SELECT p.id, p.family, sum(amount) FROM @schema_private.person p JOIN pay ON person = p.id GROUP BY p.id
                CREATE VIEW both_views AS SELECT line, sum FROM card JOIN totals USING (id)
                CREATE VIEW own_rights WITH (security_invoker) AS SELECT amount + 1 AS more FROM pay
                CREATE VIEW ungranted AS SELECT amount + 1 AS more FROM pay
                GRANT SELECT ON graded, both_views, totals, own_rights TO PUBLIC
                label @schema_private.person.given equality, like
                label pay.amount sum
                INSERT INTO @schema_private.person VALUES (1, 'Hush a', 'Ash', 'low'), (2, 'Hush b', 'Birch', 'high'), (3, 'Hush c', 'Cedar', 'low')
                INSERT INTO pay VALUES (1, 5), (1, 6), (2, 7), (3, 8)
                SET ROLE pg_signal_backend
                SELECT * FROM both_views ORDER BY line
                SELECT * FROM totals ORDER BY 1
                42501 SELECT * FROM card
                42501 SELECT * FROM pay
                42501 SELECT * FROM own_rights
                42703 SELECT "bf$w1_1" FROM totals
                RESET ROLE
                label @schema_private.person.family equality
                GRANT SELECT ON pay TO PUBLIC
                SET ROLE pg_signal_backend
                SELECT * FROM both_views WHERE line LIKE 'Hush b%'
                SELECT * FROM totals ORDER BY 1
                SELECT * FROM own_rights ORDER BY 1
                42501 SELECT * FROM ungranted
                RESET ROLE
                SELECT table_name, column_name, udt_name, collation_name, character_maximum_length FROM information_schema.columns WHERE table_schema = current_schema ORDER BY 1, ordinal_position
                SELECT table_name, is_updatable FROM information_schema.views WHERE table_schema = current_schema AND table_name < 'g' ORDER BY 1
                """);
    }

    @Test
    void passesWritesOnToItsTable() throws SQLException {
        check("""
                CREATE TABLE t (id int PRIMARY KEY, name text, kind text DEFAULT 'new', n int, note text DEFAULT 'none')
                label t.name equality
                label t.kind store
                label t.n store
                CREATE VIEW v AS SELECT id AS k, name, upper(name) AS loud, n FROM t WHERE length(name) < 8
                CREATE VIEW above AS SELECT loud, k, n, name AS called FROM v WHERE k < 10
                CREATE VIEW simple AS SELECT id, n FROM t WHERE id < 3
                CREATE VIEW summed AS SELECT sum(n) FROM t
                INSERT INTO v VALUES (1, 'Hush a') RETURNING *
                INSERT INTO above (k, called, n) VALUES (2, 'Hush b', 2), (3, 'Hush too long', 3), (11, 'Hush c', 4)
                INSERT INTO v (k, name) VALUES (1, 'Hush d') ON CONFLICT (k) DO UPDATE SET name = excluded.name
                UPDATE above a SET n = coalesce(a.n, 0) + 10 WHERE loud LIKE 'HUSH%' AND k = 2 RETURNING loud, n
                UPDATE v SET n = 7 WHERE k > 2
                UPDATE simple SET n = n * 2
                INSERT INTO simple VALUES (20, 1)
                SELECT * FROM t ORDER BY id
                0A000 UPDATE v SET loud = 'x'
                42703 UPDATE v SET kind = 'x'
                55000 DELETE FROM summed
                GRANT USAGE ON SCHEMA @schema TO PUBLIC
                CREATE VIEW lent AS SELECT id, name, kind, upper(name) FROM t WHERE id > 10
                GRANT SELECT, INSERT, UPDATE ON lent TO PUBLIC
                SET ROLE pg_signal_backend
                INSERT INTO lent VALUES (30, 'Hush e')
                UPDATE lent SET name = 'Hush f' WHERE id IN (1, 11)
                42501 DELETE FROM lent
                RESET ROLE
                DELETE FROM above WHERE k <> 1
                SELECT * FROM t ORDER BY id
                """);
    }

    @Test
    void keepsABarrierAndRecursion() throws SQLException {
        check("""
                CREATE TABLE t (id int, name text, open text)
                label t.name store
                INSERT INTO t VALUES (1, 'Hush a', '1'), (2, 'Hush other', 'no number')
                CREATE VIEW v WITH (security_barrier = true) AS SELECT id, open FROM t WHERE length(name) = 6
                SELECT * FROM v WHERE open::int = 1
                DELETE FROM v WHERE open::int = 2
                CREATE RECURSIVE VIEW counted (n, name) AS SELECT id, name FROM t UNION ALL SELECT n + 2, name FROM counted WHERE n < 3
                SELECT * FROM counted ORDER BY 1
                SELECT relname, reloptions FROM pg_class WHERE oid = 'v'::regclass
                """);
    }
}
