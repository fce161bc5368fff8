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

    @Test
    void aConditionThatOnlyCastsKeepsItToo() throws SQLException {
        SchemaScript.check(TABLE + """
                CREATE TABLE u (id int, x text)
                CREATE FUNCTION bump() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.id := NEW.id + 1; RETURN NEW; END'
                CREATE TRIGGER changed BEFORE UPDATE ON u FOR EACH ROW WHEN (OLD.x::citext IS DISTINCT FROM NEW.x::citext) EXECUTE FUNCTION bump()
                label u.x store
                INSERT INTO u VALUES (1, 'Ab')
                SET search_path = @schema
                UPDATE u SET x = 'AB' RETURNING id
                label u.x NULL
                UPDATE u SET x = 'ab' RETURNING id
                """);
    }

    @Test
    void domainsAndPureFunctionsKeepItInFinishing() throws SQLException {
        SchemaScript.check(TABLE + """
                CREATE DOMAIN login AS citext CHECK (VALUE IS DISTINCT FROM 'root')
                CREATE FUNCTION same(a citext, b citext) RETURNS boolean LANGUAGE sql IMMUTABLE RETURN a IS NOT DISTINCT FROM b
                ALTER TABLE t ADD name login
                label t.x store
                label t.name store
                23514 INSERT INTO t VALUES (1, 'Ab', NULL, 'ROOT')
                INSERT INTO t VALUES (1, 'Ab', NULL, 'Hush')
                SELECT same(x, 'AB') FROM t
                """);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void unquotedBodiesAndRulesKeepItUnderAnyPath(boolean labelledFirst) throws SQLException {
        String code = """
                CREATE FUNCTION others(who citext) RETURNS bigint LANGUAGE sql RETURN (SELECT count(*) FROM t WHERE y IS DISTINCT FROM who AND x LIKE 'h%')
                CREATE FUNCTION named(who citext) RETURNS bigint LANGUAGE sql SET search_path = '' RETURN (SELECT count(*) FROM t WHERE x = who)
                CREATE VIEW v AS SELECT * FROM t
                CREATE RULE r AS ON UPDATE TO v DO INSTEAD UPDATE t SET x = NEW.x WHERE y IS NOT DISTINCT FROM NEW.y
                """;
        String label = "label t.x store\n";
        String uses = """
                UPDATE v SET x = 'Hash', y = 'ZED'
                SELECT others('zed'), others('ann'), named('HASH')
                """;
        SchemaScript.check(
                TABLE + (labelledFirst ? label + code : code + label) + """
                INSERT INTO t VALUES (1, 'Hush', 'Zed')
                SET search_path = @schema
                """ + uses + "label t.x NULL\n" + uses);
    }

    @Test
    void oneThatItsAuthorsPathWouldReadAsTextIsRefused() throws SQLException {
        SchemaScript.check(TABLE + """
                label t.x store
                SET search_path = @schema
                !0A000 not on the search path | CREATE FUNCTION n() RETURNS bigint LANGUAGE sql RETURN (SELECT count(*) FROM t WHERE x = 'a')
                """);
    }

    @Test
    void whatOnlyMakesWayForALabelKeepsIt() throws SQLException {
        SchemaScript.check(TABLE + """
                ALTER TABLE t ADD CHECK (y IS DISTINCT FROM 'root')
                CREATE VIEW v AS SELECT * FROM t
                CREATE MATERIALIZED VIEW m AS SELECT * FROM t
                CREATE INDEX partial ON m (id) WHERE y IS DISTINCT FROM 'ann'
                CREATE TABLE other (name citext)
                CREATE POLICY p ON other USING (name IS DISTINCT FROM 'ann' AND EXISTS (SELECT id FROM v))
                label t.x store
                23514 INSERT INTO t VALUES (1, 'Hush', 'ROOT')
                SELECT pg_get_indexdef('partial'::regclass)
                SELECT qual FROM pg_policies WHERE schemaname = current_schema
                """);
    }
}
