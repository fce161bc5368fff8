package dev.blindfold.server.e2e;

import java.sql.SQLException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Stored expressions whose text does not name the operator of citext that they use. */
class ExtensionOperatorsTest {
    private static final String TABLE = """
            CREATE EXTENSION IF NOT EXISTS citext SCHEMA public
            SET search_path = @schema, public
            CREATE TABLE t (id int, x citext, y citext)
            """;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ALTER TABLE t ADD CHECK (x IS DISTINCT FROM y)",
                "ALTER TABLE t ADD CHECK (CASE x WHEN 'root' THEN false END)",
                "ALTER TABLE t ADD CHECK ((id, x) < (id, y))",
                "ALTER TABLE t ADD g citext GENERATED ALWAYS AS (nullif(x, y)) STORED",
                "CREATE UNIQUE INDEX ON t (x) WHERE y IS DISTINCT FROM 'root'"
            })
    void aRuleWithOneIsRefusedBeforeOrAfterTheLabel(String rule) throws SQLException {
        SchemaScript.check(TABLE + """
                BEGIN
                %1$s
                !0A000 without naming it | SECURITY LABEL FOR blindfold ON COLUMN t.x IS 'equality'
                ROLLBACK
                label t.x equality
                !0A000 without naming it | %1$s
                ALTER TABLE t ADD CHECK (x <> y AND x::text IS DISTINCT FROM 'Root')
                23514 INSERT INTO t VALUES (1, 'Ab', 'aB')
                INSERT INTO t VALUES (1, 'root', 'aB')
                """.formatted(rule));
    }

    @Test
    void aTriggersConditionKeepsItUnderAnyPathAndAfterTheLabel() throws SQLException {
        SchemaScript.check(TABLE + """
                CREATE FUNCTION bump() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.id := NEW.id + 1; RETURN NEW; END'
                CREATE TRIGGER changed BEFORE UPDATE ON t FOR EACH ROW WHEN (OLD.x IS DISTINCT FROM NEW.x) EXECUTE FUNCTION bump()
                label t.x store
                INSERT INTO t VALUES (1, 'Ab')
                UPDATE t SET x = 'aB' RETURNING id
                SET search_path = @schema
                UPDATE t SET x = 'AB' RETURNING id
                UPDATE t SET x = 'cd' RETURNING id
                SHOW search_path
                label t.x NULL
                UPDATE t SET x = 'CD' RETURNING id
                """);
    }
}
