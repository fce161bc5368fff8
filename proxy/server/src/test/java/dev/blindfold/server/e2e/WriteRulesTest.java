package dev.blindfold.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Stack;
import java.sql.SQLException;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Checks, privileges, policies and sequences apply to a write as in PostgreSQL, or it is refused. */
class WriteRulesTest {
    private final Stack stack = Stack.shared();
    private Twins twins;
    private String role;

    @BeforeEach
    void createTable() throws SQLException {
        twins = new Twins(stack);
        twins.same(
                "CREATE TABLE lockers (id int PRIMARY KEY, holder text, pin int CONSTRAINT positive CHECK (pin > 0))");
        twins.label("lockers.pin", "store");
        twins.same("INSERT INTO lockers VALUES (1, 'a', 11), (2, 'a', 22), (3, 'b', 33)");
        role = twins.schema() + "_clerk";
        stack.plain().execute("CREATE ROLE " + role);
        twins.same("GRANT USAGE ON SCHEMA " + twins.schema() + " TO " + role);
    }

    @AfterEach
    void close() throws SQLException {
        twins.same("RESET ROLE");
        twins.same("SELECT * FROM lockers");
        twins.same("DROP SCHEMA " + twins.schema() + " CASCADE");
        twins.close();
    }

    @Test
    void aConstantFailsItsCheckOnlyInARow() {
        for (String sql : List.of(
                "UPDATE lockers SET pin = -1 WHERE id = #",
                "UPDATE lockers SET pin = -1 WHERE id > #",
                "INSERT INTO lockers SELECT id + 10, holder, -1 FROM lockers WHERE id = #",
                "INSERT INTO lockers SELECT id + 10, holder, -1 FROM lockers WHERE id > #",
                "MERGE INTO lockers USING (SELECT # AS n) s ON id = n WHEN MATCHED THEN UPDATE SET pin = -1",
                "INSERT INTO lockers VALUES (#, 'c', 1) ON CONFLICT (id) DO UPDATE SET pin = -1")) {
            twins.same(sql.replace("#", "9"));
            Answer failed = twins.agree(sql.replace("#", "1"));
            assertThat(failed.state()).isEqualTo("23514");
            assertThat(failed.message()).contains("relation \"lockers\" violates check constraint \"positive\"");
        }
    }

    @Test
    void aFailedCheckIsRefusedIfATriggerMayDropTheRow() {
        String function =
                "CREATE OR REPLACE FUNCTION sift() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN %s RETURN NEW; END $$";
        twins.same(function.formatted("IF TG_OP = 'DELETE' THEN RETURN OLD; END IF;"));
        twins.same(
                "CREATE TRIGGER sift BEFORE INSERT OR UPDATE OR DELETE ON lockers FOR EACH ROW EXECUTE FUNCTION sift()");
        List<String> writes = List.of(
                "INSERT INTO lockers VALUES (9, NULL, -1)",
                "UPDATE lockers SET holder = NULL, pin = -1 WHERE id = 1",
                "UPDATE lockers SET holder = NULL, pin = -pin");
        writes.forEach(sql -> assertThat(twins.agree(sql).state()).as(sql).isEqualTo("23514"));
        twins.same(function.formatted("IF NEW.holder IS NULL THEN RETURN NULL; END IF;"));
        writes.forEach(
                sql -> assertThat(twins.throughProxy(sql).state()).as(sql).isEqualTo("0A000"));
        twins.same("INSERT INTO lockers VALUES (8, NULL, 1), (9, 'c', 1)");
    }

    @Test
    void aTableIsLockedBesideAnOuterJoin() {
        String join = "SELECT a.id, b.id FROM lockers a LEFT JOIN lockers b ON %s WHERE a.pin > 11 FOR UPDATE OF a";
        twins.same(join.formatted("b.id = a.id + 1"));
        twins.same(join.formatted("b.pin = a.pin + 11"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "INSERT INTO lockers AS l SELECT n, 'c', n + 1 FROM generate_series(1, 900) n ON CONFLICT (id) DO UPDATE SET pin = l.pin + excluded.pin WHERE l.pin > 5 RETURNING id",
                "UPDATE lockers SET pin = pin * 2 WHERE pin > 5",
                "MERGE INTO lockers USING generate_series(1, 900) n ON id = n WHEN MATCHED AND pin > 5 THEN UPDATE SET pin = pin + 1 WHEN NOT MATCHED THEN INSERT VALUES (n, 'c', 7)"
            })
    void aBatchTakesAFewStatements(String sql) {
        twins.same("INSERT INTO lockers SELECT n, 'c', n + 1 FROM generate_series(4, 600) n");
        assertThat(twins.same(sql).count()).isGreaterThan(500);
        // Counts the Execute messages: a length, a portal and no limit on rows.
        assertThat(Pattern.compile("E\\x00{3}[\\x09-\\x3f][ -~]*\\x00{5}")
                        .matcher(twins.traffic().text())
                        .results()
                        .count())
                .as("far fewer than rows, with those of planning and of the lease")
                .isBetween(2L, 250L);
    }

    /** The change makes one row fail the condition, and another meet it. The third meets it before and after. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "DELETE FROM lockers WHERE pin IN (22, 33, 44) AND (id, pin) <> (2, 33)",
                "UPDATE lockers SET pin = pin + 1 WHERE pin IN (22, 33, 44) AND (id, pin) <> (2, 33) RETURNING pin",
                "SELECT * FROM lockers WHERE pin IN (22, 33, 44) AND (id, pin) <> (2, 33) FOR UPDATE",
                "SELECT * FROM (SELECT * FROM lockers) l WHERE pin IN (22, 33, 44) AND (id, pin) <> (2, 33) FOR SHARE",
                "DELETE FROM lockers USING (VALUES (1, 22), (2, 22), (3, 33), (3, 44)) l (i, p) WHERE id = i AND pin / 23 = p / 23 AND pin > 11",
                "MERGE INTO lockers USING (SELECT 11 AS n) s ON pin > n AND (id, pin) <> (2, 33) WHEN MATCHED THEN DELETE"
            })
    void aChangedRowMustMatchBeforeAndAfter(String sql) throws SQLException {
        assertThat(twins.agreeAfterWaitingFor("UPDATE lockers SET pin = pin + 11", sql)
                        .count())
                .isEqualTo(1);
    }

    @Test
    void anOmittedColumnMeetsEveryCheck() {
        twins.same("ALTER TABLE lockers ADD tags text[]");
        twins.label("lockers.tags", "store");
        twins.same("DELETE FROM lockers");
        for (String check : List.of(
                "cardinality(array_append(tags, 'x')) > 1",
                "cardinality(tags || 'x'::text) > 1",
                "array_to_string(ARRAY[tags], '') <> ''",
                "tags[1] = ANY ('{}')")) {
            twins.same("ALTER TABLE lockers ADD CONSTRAINT tagged CHECK (" + check + ")");
            assertThat(twins.agree("INSERT INTO lockers (id) VALUES (1)").state())
                    .as(check)
                    .isEqualTo("23514");
            twins.same("ALTER TABLE lockers DROP CONSTRAINT tagged");
        }
    }

    @Test
    void aRoleWithGrantsOnColumnsWritesByAKeyThatItMayRead() {
        grant("UPDATE (pin), SELECT (id, holder, pin)");
        twins.same("UPDATE lockers SET pin = 5 WHERE holder = 'a'");
        twins.same("UPDATE lockers SET pin = pin + 1");
        twins.same("UPDATE lockers SET pin = pin * 2 WHERE pin = 6 RETURNING id, pin");
        twins.same("RESET ROLE");
        twins.same("REVOKE SELECT (id) ON lockers FROM " + role);
        twins.same("SET ROLE " + role);
        assertRefused("UPDATE lockers SET pin = pin + 1", "SELECT privilege");
        twins.same("RESET ROLE");
        twins.same("REVOKE ALL ON lockers FROM " + role);
        grant("UPDATE");
        twins.same("UPDATE lockers SET pin = 6");
    }

    @Test
    void aDeleteNeedsNoRightToUpdate() {
        grant("SELECT");
        assertThat(twins.agree("DELETE FROM lockers WHERE pin = 11").state()).isEqualTo("42501");
        grant("DELETE");
        twins.same("DELETE FROM lockers WHERE pin = 11");
    }

    @Test
    void aDefaultNeedsItsColumnGranted() {
        grant("INSERT (id)");
        twins.same("INSERT INTO lockers (id) VALUES (4)");
        twins.same("RESET ROLE");
        twins.same("ALTER TABLE lockers ALTER pin SET DEFAULT 1");
        twins.same("SET ROLE " + role);
        assertRefused("INSERT INTO lockers (id) VALUES (5)", "Grant the role INSERT");
        grant("INSERT (pin)");
        twins.same("INSERT INTO lockers (id) VALUES (5)");
    }

    @Test
    void policiesForUpdateDoNotHideRowsFromOtherWrites() {
        twins.same("ALTER TABLE lockers ENABLE ROW LEVEL SECURITY");
        twins.same("CREATE POLICY reads ON lockers FOR SELECT USING (id < 3)");
        twins.same("CREATE POLICY changes ON lockers FOR UPDATE USING (id > 1)");
        twins.same("CREATE POLICY removes ON lockers FOR DELETE USING (true)");
        grant("ALL");
        assertThat(twins.agree(
                                "MERGE INTO lockers USING (SELECT 1 AS n) s ON id = n WHEN MATCHED THEN UPDATE SET pin = pin + 1")
                        .state())
                .isEqualTo("42501");
        assertThat(twins.same("DELETE FROM lockers WHERE pin = 11").count()).isEqualTo(1);
        twins.same("UPDATE lockers SET pin = pin + 1");
        // It reads no column, so it reaches the row that SELECT does not.
        assertThat(twins.same("UPDATE lockers SET pin = 7").count()).isEqualTo(2);
        twins.same("RESET ROLE");
        twins.same("ALTER POLICY removes ON lockers USING (id > 1)");
        twins.same("SET ROLE " + role);
        twins.same("DELETE FROM lockers WHERE pin > 0");
    }

    @Test
    void anEncryptedColumnSharesNoSequence() {
        twins.same("CREATE SEQUENCE tickets START 10");
        twins.same("CREATE SEQUENCE pins START 50");
        twins.same("ALTER TABLE lockers ALTER id SET DEFAULT nextval('tickets')");
        twins.same("INSERT INTO lockers (pin) VALUES (nextval('pins')), (nextval('pins'))");
        twins.same("INSERT INTO lockers (id, pin) VALUES (4, nextval('tickets'))");
        assertRefused("INSERT INTO lockers (pin) VALUES (nextval('tickets'))", "sequence");
        assertRefused("UPDATE lockers SET id = nextval('pins'), pin = nextval('pins')", "sequence");
    }

    private void grant(String privileges) {
        twins.same("RESET ROLE");
        twins.same("GRANT " + privileges + " ON lockers TO " + role);
        twins.same("SET ROLE " + role);
    }

    private void assertRefused(String sql, String why) {
        Answer answer = twins.throughProxy(sql);
        assertThat(answer.state()).as(answer.message()).isEqualTo("0A000");
        assertThat(answer.message()).contains(why);
    }
}
