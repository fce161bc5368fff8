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
    void aViewOfOnlyTheParentTakesAnInsert() throws SQLException {
        SchemaScript.check(FAMILY + """
                CREATE VIEW own AS SELECT * FROM ONLY parent
                INSERT INTO own VALUES (2, 7), (3, 8)
                SELECT * FROM own ORDER BY id
                0A000 WITH w AS (TABLE own) SELECT * FROM w TABLESAMPLE BERNOULLI (0)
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
