package dev.blindfold.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Stack;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Functions that name no encrypted column and are not pure, when a statement gives them a secret. */
class InterpretedFunctionsTest {
    private static final String SCHEMA = """
            CREATE TABLE person (id int PRIMARY KEY, name text, born date, note text)
            CREATE TABLE setting (key text, value int)
            INSERT INTO setting VALUES ('adult', 18)
            CREATE FUNCTION years(d date) RETURNS int LANGUAGE sql STABLE RETURN extract(year FROM age(current_date, d))
            CREATE FUNCTION adult(d date) RETURNS boolean LANGUAGE plpgsql STABLE AS 'BEGIN RETURN years(d) >= (SELECT value FROM setting WHERE key = ''adult''); END'
            CREATE FUNCTION shown(t text) RETURNS text LANGUAGE sql STABLE AS 'SELECT CASE WHEN current_setting(''app.mask'', true) = ''on'' THEN ''*'' ELSE t END'
            CREATE FUNCTION told(anyelement) RETURNS boolean LANGUAGE plpgsql AS 'BEGIN RAISE NOTICE ''saw %'', $1; RETURN true; END'
            CREATE VIEW earlier AS SELECT id, shown(name), years(born) FROM person
            label person.name equality
            label person.born store
            INSERT INTO person VALUES (1, 'Hush Ann', '1980-02-03'), (2, 'Hush Bo', '2024-05-06')
            """;

    @Test
    void queriesAndViewsGivePostgresqlsAnswers() throws SQLException {
        SchemaScript.check(SCHEMA + """
                SELECT id, years(born), shown(name) FROM person ORDER BY id
                SELECT id FROM person WHERE adult(born)
                SELECT years(born) / 10, count(*) FROM person GROUP BY 1 ORDER BY 1
                SELECT id FROM person WHERE id = 2 AND told(name)
                SELECT * FROM earlier ORDER BY id
                CREATE VIEW later AS SELECT id FROM person WHERE NOT adult(born)
                TABLE later
                CREATE TABLE ages AS SELECT id, years(born) FROM person
                SELECT * FROM ages ORDER BY id
                BEGIN
                DECLARE grown CURSOR FOR SELECT id FROM person WHERE adult(born)
                FETCH ALL FROM grown
                COMMIT
                SET app.mask = 'on'
                SELECT * FROM earlier ORDER BY id
                behind SELECT @schema.adult('1900-01-01') IS NULL FROM (SELECT set_config('search_path', '@schema', false)) s => f
                """);
    }

    @Test
    void writesAndTriggersCanCallThemAndLeakNothing() throws SQLException {
        SchemaScript.check(SCHEMA + """
                UPDATE person SET name = shown(name) || '!' WHERE adult(born) RETURNING name
                INSERT INTO person VALUES (3, shown('Hush Cy'), '2001-01-01')
                SELECT id FROM person WHERE name = shown('Hush Cy')
                CREATE FUNCTION guard() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN IF NOT adult(NEW.born) THEN RAISE check_violation; END IF; RETURN NEW; END'
                CREATE TRIGGER guard BEFORE INSERT ON person FOR EACH ROW EXECUTE FUNCTION guard()
                23514 INSERT INTO person VALUES (4, 'Hush Di', '2025-01-01')
                INSERT INTO person VALUES (4, 'Hush Di', '1999-01-01')
                DELETE FROM person WHERE NOT adult(born) RETURNING id
                !0A000 plain column | UPDATE person SET note = shown(name)
                CREATE FUNCTION kept(t text) RETURNS int LANGUAGE sql AS 'INSERT INTO setting VALUES (t, 1) RETURNING value'
                !0A000 plain column | SELECT kept(name) FROM person
                """);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "PERFORM upper(name) FROM person;"})
    void aConstantIsSecretIfItComesToMeetOneByWayOfTheCall(String moving) throws SQLException {
        SchemaScript.check(SCHEMA + """
                CREATE FUNCTION echo(t text, n int) RETURNS text LANGUAGE plpgsql STABLE AS $$ BEGIN %1$s PERFORM FROM setting WHERE key = t; RETURN t; END $$
                CREATE FUNCTION alike(a text, b text, OUT yes boolean) LANGUAGE plpgsql STABLE AS $$ BEGIN %1$s PERFORM FROM setting WHERE key = b; yes := a = b; END $$
                CREATE FUNCTION noted(t text, k text) RETURNS text LANGUAGE plpgsql AS $$ BEGIN %1$s INSERT INTO setting VALUES (k); RETURN t; END $$
                SELECT id FROM person WHERE name = echo('Hush Bo', id)
                SELECT id FROM person WHERE name = echo(echo('Hush Bo', 1), 2)
                SELECT id FROM person WHERE alike(name, 'Hush Bo')
                INSERT INTO person SELECT 3, echo(x, 0) FROM (VALUES ('Hush Cy')) v (x)
                INSERT INTO person VALUES (4, noted('Hush Di', 'added'))
                SELECT * FROM setting ORDER BY key
                """.formatted(moving));
    }

    @Test
    void whatWouldNotRunAsInPostgresqlIsRefused() throws SQLException {
        SchemaScript.check(SCHEMA + """
                !0A000 encrypted column | SELECT told(name) FROM person ORDER BY told(name)
                !0A000 encrypted column | SELECT told(name) FROM person OFFSET 1
                !0A000 encrypted column | SELECT told(name), generate_series(1, 2) FROM person
                !0A000 encrypted column | SELECT told(name) BETWEEN false AND true FROM person
                !0A000 encrypted column | SELECT told(name) IN (id = 1, id = 2) FROM person
                !0A000 encrypted column | SELECT told(name) OR true FROM person
                !0A000 encrypted column | SELECT (SELECT told(name) FROM person WHERE id = 1) WHERE false
                ALTER TABLE person ALTER note TYPE text COLLATE "POSIX"
                label person.note store
                !0A000 encrypted column | SELECT shown(x) FROM (SELECT note AS x FROM person) s
                SELECT shown(note COLLATE "default") FROM person
                CREATE FUNCTION longest() RETURNS text LANGUAGE sql RETURN (SELECT max(name || note) FROM person)
                !0A000 cannot rename | ALTER TABLE person RENAME note TO remark
                !0A000 cannot rename | ALTER TABLE person RENAME TO people
                ALTER TABLE person RENAME born TO birthday
                SELECT longest()
                """);
    }

    @Test
    void aVariableOfADomainOverARowKeepsItsCheck() throws SQLException {
        String block = "DO 'DECLARE s span; d date := (SELECT born FROM person WHERE id = 1); BEGIN %s; END'\n";
        SchemaScript.check(SCHEMA + """
                CREATE TYPE dates AS (first date, last date)
                CREATE DOMAIN span AS dates CHECK ((VALUE).first <= (VALUE).last)
                """
                + block.formatted("s := ROW(d, d + 1); s.last := d")
                + "23514 " + block.formatted("s := ROW(d, d - 1)")
                + "23514 " + block.formatted("s.first := d; s.last := d - 1"));
    }

    @Test
    void aQueryWithNoTableCanReadTheClockByName() throws SQLException {
        SchemaScript.check(SCHEMA + "SELECT date 'tomorrow' - date 'today' + 1");
    }

    @Test
    void oneThatIsChangedDirectlyIsGivenNoSecret() throws SQLException {
        Stack stack = Stack.shared();
        try (Twins twins = new Twins(stack, "currentSchema=@schema")) {
            twins.same("CREATE TABLE t (a text)");
            String define = "CREATE OR REPLACE FUNCTION " + twins.schema()
                    + ".cut(t text) RETURNS text LANGUAGE sql AS 'SELECT left(t, %d) WHERE now() IS NOT NULL'";
            stack.behind().execute(define.formatted(1));
            twins.label("t.a", "store");
            twins.same("INSERT INTO t VALUES ('Zebra')");
            assertThat(twins.throughProxy("SELECT cut(a) FROM t").rows()).containsExactly(List.of("Z"));

            stack.behind().execute(define.formatted(2));
            twins.label("t.a", "equality");
            assertThat(twins.throughProxy("SELECT cut(a) FROM t").state()).isEqualTo("0A000");
        }
    }
}
