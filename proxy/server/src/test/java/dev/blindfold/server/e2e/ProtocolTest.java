package dev.blindfold.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Stack;
import dev.blindfold.values.SqlType;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The same messages go to the proxy and to plain PostgreSQL, and the same messages must come back. */
class ProtocolTest {
    private static final String INSERT = "INSERT INTO notes VALUES ($1, $2, $3)";
    private static final String DIRECT =
            "SELECT id, body, n + 1 AS next FROM notes WHERE n >= $1 AND id < $2 ORDER BY id";
    private static final String FINISHED = "SELECT upper(body), id FROM notes WHERE length(body) > $1 ORDER BY id";

    private Twins twins;
    private RawClient proxied;
    private RawClient plain;

    @BeforeEach
    void connect() throws SQLException, IOException {
        twins = new Twins(Stack.shared());
        twins.same("CREATE TABLE notes (id integer PRIMARY KEY, body varchar(20), n bigint)");
        twins.label("notes.body", "store");
        twins.label("notes.n", "order");
        twins.same("INSERT INTO notes VALUES (1, 'Zebu7 one', 1), (2, 'Zebu7 two', 2), (3, 'Zebu7 three', 3)");
        proxied = new RawClient(Stack.shared().proxied());
        plain = new RawClient(Stack.shared().plain());
        same(client -> client.query("SET search_path = " + twins.schema()));
    }

    @AfterEach
    void disconnect() throws SQLException {
        same(client -> client.query("ROLLBACK; SELECT * FROM notes ORDER BY id"));
        proxied.close();
        plain.close();
        twins.close();
    }

    @Test
    void describesStatementsWithTheDeclaredTypes() {
        for (String sql : List.of(
                INSERT,
                DIRECT,
                FINISHED,
                "UPDATE notes SET n = n + $1 WHERE id = $2 RETURNING *",
                "SELECT FROM notes",
                "SELECT coalesce(id::numeric(6,2), NULL) FROM notes",
                "SELECT coalesce(body::varchar(6), NULL) FROM notes",
                "",
                "EXPLAIN " + DIRECT)) {
            same(client -> client.parse("", sql).describe('S', "").sync());
        }
        same(client -> client.parse("", DIRECT, SqlType.NUMERIC, SqlType.SMALLINT, SqlType.TEXT)
                .describe('S', "")
                .sync());
    }

    @Test
    void anErrorInABatchUndoesItAndSkipsTheRest() {
        same(client -> client.run(INSERT, 4, "Zebu7", 4)
                .run(INSERT, 1, "Zebu7 again", 5)
                .run(INSERT, 6, "Zebu7", 6)
                .sync());
        same(client -> client.run(INSERT, 4, "Zebu7", 4)
                .run(INSERT, 5, "Zebu7", "Zebu7")
                .parse("later", DIRECT)
                .sync());
        same(client -> client.run(INSERT, 1, "Zebu7", 4)
                .run(INSERT, 5, "Zebu7", "Zebu7")
                .sync());
        same(client -> client.run("UPDATE notes SET n = n + 1")
                .run("SELECT 1 / 0")
                .run(FINISHED, 1)
                .sync());
        same(client -> client.bind("", "later", 1, 1).sync());
    }

    @Test
    void aBatchSeesItsOwnWritesAndCommitsAtSync() {
        same(client -> client.run(INSERT, 4, "Zebu7 four", 4)
                .run("UPDATE notes SET n = n * 10")
                .run(FINISHED, 9)
                .run(DIRECT, 20, 9)
                .sync());
    }

    @Test
    void aSessionsFirstTemporaryTableSpoilsNoPortal() {
        same(client -> client.parse("finished", FINISHED)
                .bind("waiting", "finished", 1)
                .run("CREATE TEMP TABLE first_of_all ()")
                .execute("waiting", 0)
                .sync());
    }

    @Test
    void aLongBatchDoesNotDeadlock() {
        same(client -> {
            client.parse("insert", INSERT + " RETURNING body");
            IntStream.range(10, 2_000)
                    .forEach(id ->
                            client.bind("", "insert", id, "Zebu7 " + id, id).execute("", 0));
            return client.sync();
        });
    }

    @Test
    void portalsAreSuspendedAndInterleaved() {
        same(client -> client.query("BEGIN"));
        same(client -> client.parse("d", DIRECT)
                .parse("f", FINISHED)
                .bind("p", "d", 0, 9)
                .bind("q", "f", 0)
                .execute("p", 2)
                .execute("q", 2)
                .sync());
        same(client -> client.run("SELECT 1")
                .execute("q", 5)
                .execute("p", 5)
                .describe('P', "q")
                .close('P', "p")
                .sync());
        same(client -> client.execute("p", 1).sync());
        same(client -> client.query("ROLLBACK"));
        same(client -> client.execute("q", 1).sync());
    }

    @Test
    void statementsThatDifferInTheirLiteralsGetTheirOwnAnswers() {
        twins.same("CREATE TABLE open (word text)");
        for (int i = 10; i < 14; i++) {
            List<String> texts = List.of(
                    "INSERT INTO notes VALUES (%d, 'Zebu7 o''k %<d', -%<d)".formatted(i),
                    "UPDATE notes SET n = n * 2, body = 'Zebu7 %d' WHERE id = %<d".formatted(i),
                    "SELECT %d, body FROM notes WHERE n BETWEEN -%<d.5 AND '2' ORDER BY id LIMIT %d"
                            .formatted(i * 4, i % 3),
                    "SELECT body FROM notes WHERE n = -%d AND body LIKE '%%Zebu7%%'".formatted(i * 2),
                    "INSERT INTO open VALUES ('%s') RETURNING *".formatted(i < 12 ? "open " + i : "Zebu7 " + i));
            if (i == 12) {
                twins.label("open.word", "store");
            }
            for (String text : texts) {
                boolean simple = i % 2 == 0;
                same(client -> simple
                        ? client.query(text)
                        : client.parse("", text)
                                .describe('S', "")
                                .bind("", "")
                                .execute("", 0)
                                .sync());
            }
        }
    }

    @Test
    void flushAnswersWithoutCommitting() {
        assertThat(proxied.run(INSERT, 4, "Zebu7", 4).flush().until('C'))
                .isEqualTo(plain.run(INSERT, 4, "Zebu7", 4).flush().until('C'));
        assertThat(twins.same("SELECT id FROM notes WHERE id = 4").rows()).isEmpty();
        same(RawClient::sync);
    }

    @Test
    void misuseGetsTheSameErrors() {
        same(client -> client.parse("s", DIRECT).parse("s", FINISHED).sync());
        same(client -> client.bind("", "s", 1).sync());
        same(client ->
                client.close('S', "s").close('S', "never").bind("", "s", 1, 1).sync());
        same(client -> client.parse("", "SELECT 1; SELECT body FROM notes").sync());
        same(client -> client.query("SELECT 'é', bod FROM notes WHERE body = 'Zebu7'"));
        same(client -> client.query("SELECT 'é'; SELECT id, n FROM notes WHERE id = 'x'"));
        same(client -> client.query("SELECT 'é'; SELECT 1 + now()"));
        same(client -> client.query("INSERT INTO notes VALUS (9, 'Zebu7')"));
        same(client -> client.query(" ; "));
    }

    @Test
    void severalStatementsInOneQueryShareATransaction() {
        same(client -> client.query("UPDATE notes SET body = 'Zebu7 lost'; SELECT 1 / 0; DELETE FROM notes"));
        same(client -> client.query(
                "UPDATE notes SET n = n + 10; COMMIT; UPDATE notes SET n = n + 100; SELECT nothing FROM notes"));
        same(client -> client.query(
                "DELETE FROM notes WHERE n = 11; BEGIN; UPDATE notes SET body = 'Zebu7 open'; SAVEPOINT a"));
        same(client -> client.query("SELECT 1 / 0; COMMIT"));
        same(client -> client.query("ROLLBACK TO a; SELECT body FROM notes ORDER BY id; END; SELECT 1; SAVEPOINT b"));
        same(
                client -> client.query(
                        "SET LOCAL TIME ZONE 'Asia/Tokyo'; LOCK notes; DECLARE c BINARY CURSOR FOR SELECT n FROM notes ORDER BY n; FETCH ALL c"));
    }

    @Test
    void aFailedCommitIsTheStatementsError() {
        same(
                client -> client.query(
                        "CREATE TABLE tags (note integer REFERENCES notes DEFERRABLE INITIALLY DEFERRED); INSERT INTO tags VALUES (1)"));
        same(client -> client.query("DELETE FROM notes WHERE n = 1"));
        same(client -> client.query("DELETE FROM tags WHERE false; DELETE FROM notes WHERE n = 1"));
        same(client -> client.run("DELETE FROM notes WHERE n = $1", 1).sync());
    }

    @Test
    void aPreparedStatementFollowsALaterLabel() {
        same(client -> client.query("CREATE TABLE later (word text)"));
        same(client -> client.parse("add", "INSERT INTO later VALUES ($1) RETURNING *")
                .describe('S', "add")
                .bind("", "add", "open")
                .execute("", 0)
                .sync());
        twins.label("later.word", "equality");
        same(client -> client.bind("", "add", "Zebu7").execute("", 0).sync());
        twins.same("ALTER TABLE later ADD COLUMN extra integer");
        same(client -> client.bind("", "add", "Zebu7").execute("", 0).sync());
    }

    @Test
    void aSearchPathSetInsideABatchAppliesAtOnce() {
        twins.same("CREATE SCHEMA " + twins.schema() + "_b");
        twins.same("CREATE TABLE " + twins.schema() + "_b.notes (id integer, body text, n bigint)");
        same(client -> client.run("SELECT set_config('search_path', $1, true)", twins.schema() + "_b")
                .run(INSERT, 7, "open", 7)
                .run(DIRECT, 0, 9)
                .sync());
        same(client -> client.run(INSERT, 7, "Zebu7", 7)
                .run("DISCARD TEMP")
                .run(DIRECT, 0, 9)
                .sync());
    }

    @Test
    void notificationsReachAnIdleClient() {
        same(client -> client.query("LISTEN news"));
        twins.same("NOTIFY news, 'hello'");
        assertThat(proxied.until('A')).isEqualTo(plain.until('A'));
    }

    @Test
    void aSessionKnowsItsOwnProcessAndItsOwnNotifications() {
        assertThat(proxied.query("SELECT pg_backend_pid()").until('Z')).contains("D [" + proxied.process() + "]");
        same(client -> client.query("LISTEN mine; NOTIFY mine; SELECT body FROM notes WHERE n = 1"));
    }

    @Test
    void notificationsReachAClientThatListensFromARoutine() {
        same(client -> client.query("DO $$ BEGIN LISTEN inside; END $$"));
        twins.same("NOTIFY inside");
        sameUntil('A', client -> client);
    }

    @Test
    void changedSettingsComeAfterTheTagOrTheError() {
        same(client -> client.query("SET TIME ZONE 'Asia/Tokyo'; SELECT body FROM notes WHERE n = 1"));
        same(client -> client.query("BEGIN; SET LOCAL TIME ZONE 'Europe/Oslo'"));
        same(client -> client.query("SELECT 1 / 0"));
    }

    @Test
    void anErrorNeedsNoFlushAndAQueryAfterItIsSkipped() {
        sameUntil('E', client -> client.run(INSERT, 1, "Zebu7", 1));
        same(RawClient::sync);
        sameUntil('E', client -> client.run("SELECT n + 9223372036854775807 FROM notes"));
        same(RawClient::sync);
        same(client -> client.query("BEGIN; SAVEPOINT mark"));
        sameUntil('E', client -> client.run(INSERT, 1, "Zebu7", 1).query("RELEASE mark"));
        same(RawClient::sync);
        same(client -> client.query("ROLLBACK TO mark"));
    }

    @Test
    void noticesAndEarlierAnswersDoNotWaitForABlockedStatement() {
        twins.same("CREATE FUNCTION knock() RETURNS void LANGUAGE plpgsql AS"
                + " $$ BEGIN RAISE NOTICE 'here'; PERFORM pg_advisory_xact_lock(7301); END $$");
        twins.same("SELECT pg_advisory_lock(7301)");
        same(client -> client.query("SELECT 1").query("SELECT pg_advisory_xact_lock(7301)"));
        twins.same("SELECT pg_advisory_unlock(7301)");
        same(client -> client);
        twins.same("SELECT pg_advisory_lock(7301)");
        sameUntil('N', client -> client.query("SELECT knock()"));
        twins.same("SELECT pg_advisory_unlock(7301)");
        same(client -> client);
    }

    @Test
    void anIdleClientHearsThatItsSessionHasEnded() throws IOException {
        Map<String, String> endings = Map.of(
                "SET idle_session_timeout = 100", "57P05",
                "SET idle_in_transaction_session_timeout = 100; BEGIN", "25P03");
        for (Map.Entry<String, String> ending : endings.entrySet()) {
            try (RawClient client = new RawClient(Stack.shared().proxied())) {
                assertThat(client.query(ending.getKey()).until('E')).endsWith("E " + ending.getValue() + " at null");
            }
        }
    }

    @Test
    void aBadLiteralFailsAtParseAndABadValueAtBind() {
        for (String text : List.of(
                "SELECT body FROM notes WHERE n = '%s'",
                "SELECT body FROM notes WHERE n = 1 AND id = '%s'",
                "UPDATE notes SET n = '%s' WHERE upper(body) = 'none'",
                "INSERT INTO notes VALUES (9, 'Zebu7', '%s') ON CONFLICT DO NOTHING")) {
            // Once it has run, the next text is like one that the session knows.
            for (String literal : List.of("x", "1", "2", "y")) {
                same(client -> client.run(text.formatted(literal)).sync());
                same(client -> client.query(text.formatted(literal)));
            }
        }
        same(client -> client.query("PREPARE bad AS SELECT id FROM notes WHERE n > 'x'"));
        same(client -> client.run(FINISHED, "x").sync());
    }

    @Test
    void aPreparedStatementKeepsTheMeaningOfItsLiterals() {
        createMoments();
        List<String> texts = List.of(
                "SELECT id FROM moments WHERE at < '2021-03-04 12:00' ORDER BY id",
                "SELECT id, at FROM moments WHERE at + '1 minute' < '03/04/2021 12:00' AND open < '2021-03-04 12:00' ORDER BY id",
                "SELECT at, open FROM moments WHERE at IS NOT NULL AND open < '2021-03-04 12:00' ORDER BY id",
                "INSERT INTO moments VALUES (9, '03/04/2021 12:00', '03/04/2021 12:00') RETURNING at, open");
        for (int i = 0; i < texts.size(); i++) {
            String name = "s" + i;
            String text = texts.get(i);
            same(client -> client.query("BEGIN; SET LOCAL TIME ZONE 'UTC'"));
            same(client -> client.parse(name, text).sync());
            same(client -> client.query("SET LOCAL TIME ZONE 'Asia/Tokyo'; SET LOCAL DateStyle = 'ISO, DMY'"));
            same(client -> client.bind("", name).execute("", 0).sync());
            same(client -> client.query("EXECUTE " + name));
            same(client -> client.run(text).run("SHOW TimeZone").sync());
            same(client -> client.query("ROLLBACK"));
        }
    }

    @Test
    void rowsArePrintedUnderTheSettingsOfTheirFetch() {
        createMoments();
        same(client -> client.query("BEGIN; DECLARE c CURSOR FOR SELECT at + '1 day' FROM moments ORDER BY id"));
        same(client -> client.parse("d", "SELECT at, open FROM moments ORDER BY id")
                .parse("f", "SELECT at + '1 day', open FROM moments ORDER BY id")
                .bind("d", "d")
                .bind("f", "f")
                .sync());
        for (String change : List.of("TIME ZONE 'Asia/Tokyo'", "DateStyle = German", "TIME ZONE 'America/Lima'")) {
            same(client -> client.query("SET LOCAL " + change));
            same(client -> client.execute("d", 1).execute("f", 1).run("FETCH c").sync());
        }
        for (String value : List.of("at", "at + '1 day'")) {
            assertThat(twins.throughProxy(
                                    "SELECT set_config('TimeZone', 'Asia/Dubai', true), " + value + " FROM moments")
                            .state())
                    .isEqualTo("0A000");
            twins.same("SELECT set_config('work_mem', '5MB', true), " + value + " FROM moments");
        }
    }

    @Test
    void aRowsErrorComesWhenTheRowIsReached() {
        String inProxy = " FOR SELECT 6 / (3 - n) FROM notes";
        for (List<String> steps : List.of(
                List.of("DECLARE c CURSOR" + inProxy, "FETCH 2 c", "FETCH c"),
                List.of("DECLARE c SCROLL CURSOR" + inProxy, "MOVE 2 c", "FETCH PRIOR c", "MOVE ALL c"),
                List.of("DECLARE c CURSOR" + inProxy, "CLOSE c"),
                List.of("DECLARE c CURSOR WITH HOLD" + inProxy, "FETCH c"),
                List.of("DECLARE c CURSOR WITH HOLD FOR SELECT n + 9223372036854775805 FROM notes", "FETCH c"),
                List.of(
                        "DECLARE c CURSOR FOR SELECT upper(body) FROM notes WHERE 1 / (id - 1) > 0",
                        "SELECT 1",
                        "FETCH c"))) {
            same(client -> client.query("BEGIN"));
            steps.forEach(step -> same(client -> client.query(step)));
            same(client -> client.query("COMMIT"));
        }
        same(client -> client.query("DECLARE c CURSOR WITH HOLD" + inProxy));
        same(client -> client.query("FETCH c"));
        same(client -> client.parse("", "SELECT 6 / (3 - n) FROM notes")
                .bind("", "")
                .execute("", 2)
                .execute("", 1)
                .sync());
    }

    @Test
    void aFinishedPortalBehavesAsOneInTheDatabase() {
        same(client -> client.query("BEGIN"));
        same(client -> client.parse("f", FINISHED).bind("p", "f", 0).sync());
        same(client -> client.query("DELETE FROM notes WHERE id = 2"));
        same(client -> client.execute("p", 3).execute("p", 3).sync());
        same(client -> client.parse("", "UPDATE notes SET n = n * 2 RETURNING id > 0")
                .bind("", "")
                .execute("", 1)
                .execute("", 5)
                .sync());
        same(client -> client.run("UPDATE notes SET n = n * 2").execute("", 0).sync());
        same(client -> client.parse("", FINISHED).sync());
        same(client -> client.bind("", "f", 0).sync());
        same(client -> client.describe('S', "f").sync());
        same(client -> client.run("ROLLBACK").bind("", "f", 0).execute("", 0).sync());
        same(client -> client.query("INSERT INTO notes VALUES (1, 'Zebu7', 1) RETURNING body"));
    }

    @Test
    void aFinishedPortalHasItsNameAmongTheCursors() {
        same(client -> client.parse("f", FINISHED).sync());
        for (String closing : List.of("CLOSE p", "CLOSE ALL", "DECLARE p CURSOR FOR SELECT 1")) {
            same(client -> client.query("BEGIN"));
            same(client -> client.bind("p", "f", 0).bind("", "f", 0).sync());
            same(client -> client.query(closing));
            same(client -> client.execute("p", 0).sync());
            same(client -> client.query("ROLLBACK"));
        }
        same(client -> client.query("BEGIN; DECLARE p CURSOR FOR SELECT 1"));
        same(client -> client.bind("p", "f", 0).sync());
        same(client -> client.query("ROLLBACK; BEGIN; SELECT body FROM notes WHERE n = 1"));
        same(client -> client.execute("", 0).sync());
    }

    @Test
    void onlyTheClientDecidesWhatIsInATransactionBlock() {
        same(client -> client.run("BEGIN").query("DELETE FROM notes; SELECT 1"));
        same(client -> client.run("ROLLBACK AND CHAIN").query("DELETE FROM notes; SELECT 1"));
        same(client -> client.query("ROLLBACK"));
        same(client -> client.query("SELECT 'é'; BEGIN /* é */ READ ONLY; DELETE FROM notes"));
        same(client -> client.query("ROLLBACK"));
        same(client ->
                client.run("DECLARE c CURSOR FOR SELECT upper(body) FROM notes").sync());
        twins.same("CREATE TABLE open (id integer)");
        same(client -> client.run("DECLARE c CURSOR FOR SELECT id FROM open").sync());
        twins.same("CREATE PROCEDURE settle() LANGUAGE plpgsql AS $$ BEGIN COMMIT; END $$");
        same(client -> client.run("CALL settle()").sync());
        same(client -> client.query("CALL settle()"));
    }

    @Test
    void aRefusalAbortsTheTransactionAndSaysWhatWouldHelp() {
        twins.throughProxy("SET blindfold.finish = off");
        twins.throughProxy("BEGIN");
        twins.throughProxy("DELETE FROM notes");
        assertThat(twins.throughProxy("SELECT id FROM notes WHERE body = 'Zebu7'")
                        .message())
                .contains("notes.body", "operator =", "'equality'");
        assertThat(twins.throughProxy("SHOW blindfold.finish").state()).isEqualTo("25P02");
        twins.throughProxy("COMMIT");
        assertThat(twins.throughProxy("SHOW blindfold.finish").rows()).containsExactly(List.of("off"));
        assertThat(twins.throughProxy("SET blindfold.finish = perhaps").state()).isEqualTo("22023");
        assertThat(twins.throughProxy("EXPLAIN SELECT id FROM notes WHERE body = 'Zebu7' AND n = 2")
                        .rows()
                        .toString())
                .contains("Finished by the proxy", "Add 'equality'", "<encrypted>")
                .doesNotContain("\\x");
    }

    @Test
    void finishingIsBounded() {
        twins.throughProxy("SET blindfold.max_finish_rows = 2");
        assertThat(twins.throughProxy("SELECT upper(body) FROM notes").state()).isEqualTo("54000");
        twins.same("SELECT upper(body) FROM notes WHERE n > 1");
        twins.same(
                "UPDATE notes SET body = upper(v.body) FROM unnest(ARRAY[1], ARRAY['Zebu7']) v (id, body) WHERE notes.id = v.id");
        twins.same("SELECT upper(body) FROM notes ORDER BY n LIMIT 2");
    }

    @Test
    void errorsShowNoCiphertext() {
        twins.same("CREATE UNIQUE INDEX ON notes (n)");
        assertThat(twins.agree("INSERT INTO notes VALUES (4, 'Zebu7', 3)").message())
                .contains("Key (n)=(<encrypted>)");
        assertThat(twins.agree("INSERT INTO notes VALUES (NULL, 'Zebu7', 4)").message())
                .doesNotContain("\\x");
    }

    @Test
    void errorsNameAFoldedKeyAsItWasWritten() throws SQLException {
        SchemaScript.check("""
                CREATE TABLE member (team int, mail varchar(80), "Nick" text)
                label member.mail nocase
                label member."Nick" nocase
                INSERT INTO member VALUES (1, 'Hush', 'Hush'), (2, 'HUSH', 'Hush too')
                !23505 Key (upper(mail::text))=(<encrypted>) is duplicated | CREATE UNIQUE INDEX ON member (upper(mail))
                CREATE UNIQUE INDEX ON member (team, lower(mail))
                CREATE UNIQUE INDEX ON member (lower("Nick"))
                !23505 Key (team, lower(mail::text))=(1, <encrypted>) | INSERT INTO member VALUES (1, 'HUSH')
                !23505 Key (lower("Nick"))=(<encrypted>) | UPDATE member SET "Nick" = 'HUSH' WHERE team = 2
                """);
    }

    private void createMoments() {
        twins.same("CREATE TABLE moments (id integer, at timestamptz, open timestamptz)");
        twins.label("moments.at", "order");
        twins.same("INSERT INTO moments VALUES (1, '2021-03-04 01:00Z', '2021-03-04 01:00Z'),"
                + " (2, '2021-03-04 08:00Z', '2021-03-04 08:00Z'), (3, '2021-03-20 00:00Z', '2021-03-04 02:00Z')");
    }

    private void same(UnaryOperator<RawClient> messages) {
        sameUntil('Z', messages);
    }

    private void sameUntil(char last, UnaryOperator<RawClient> messages) {
        assertThat(messages.apply(proxied).until(last))
                .isEqualTo(messages.apply(plain).until(last));
        twins.assertNoLeak("a batch");
    }
}
