package dev.blindfold.server.e2e;

import static dev.blindfold.server.e2e.Jdbc.execute;
import static dev.blindfold.server.e2e.Jdbc.rows;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.sql.tree.Lists;
import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Machine;
import dev.blindfold.testkit.ProxyProcess;
import dev.blindfold.testkit.Tap;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.PGConnection;
import org.postgresql.PGNotification;

/** {@code serve --pool}: each client is answered as on a connection of its own, however often it changes connections. */
class PoolTest {
    private static final int SIZE = 2;
    private static final int ADMIN_PORT = Machine.freePort();

    private static Database plain;
    private static Database behind;
    private static Tap tap;
    private static ProxyProcess proxy;
    private static Database pooled;

    @BeforeAll
    static void start() {
        plain = Cluster.shared().newDatabase();
        behind = Cluster.shared().newDatabase();
        tap = Tap.to(behind.port());
        proxy = ProxyProcess.init(behind.onPort(tap.port()))
                .serve("--pool", "" + SIZE, "--admin-listen", "127.0.0.1:" + ADMIN_PORT);
        pooled = proxy.database();
        plain.execute("CREATE ROLE pool_reader");
        for (Database each : List.of(plain, pooled)) {
            each.execute(
                    "CREATE TABLE notes (id serial PRIMARY KEY, word text, tenant text)",
                    "CREATE SCHEMA other",
                    "CREATE TABLE other.notes (id int, word text)",
                    "INSERT INTO other.notes VALUES (0, 'elsewhere')",
                    "GRANT SELECT ON notes TO pool_reader",
                    "CREATE FUNCTION inner_login(t text) RETURNS text LANGUAGE sql STABLE"
                            + " AS $$ SELECT set_config('app.deep', t, false) $$",
                    "CREATE FUNCTION log_in(t text) RETURNS text LANGUAGE plpgsql STABLE"
                            + " AS $$ BEGIN RETURN inner_login(t); END $$",
                    "CREATE FUNCTION remember(k text, v text) RETURNS text LANGUAGE sql"
                            + " AS $$ SELECT set_config('app.' || k, v, false) $$",
                    "CREATE FUNCTION configured() RETURNS int LANGUAGE sql SET app.clause = 'on' AS 'SELECT 1'",
                    "CREATE FUNCTION compiled(text, text, bool) RETURNS text LANGUAGE internal AS 'set_config_by_name'",
                    "CREATE SEQUENCE tickets",
                    "CREATE FUNCTION ticket() RETURNS bigint LANGUAGE sql AS $$ SELECT nextval('tickets') $$",
                    "CREATE TABLE by_default (n bigint DEFAULT ticket())",
                    "CREATE TABLE by_trigger (n bigint)",
                    "CREATE VIEW by_view AS TABLE by_trigger",
                    "CREATE FUNCTION number() RETURNS trigger LANGUAGE plpgsql"
                            + " AS $$ BEGIN NEW.n = ticket(); RETURN NEW; END $$",
                    "CREATE TRIGGER number BEFORE INSERT ON by_trigger FOR EACH ROW EXECUTE FUNCTION number()",
                    "CREATE FUNCTION run(s text) RETURNS void LANGUAGE plpgsql AS $$ BEGIN EXECUTE s; END $$");
        }
        pooled.execute("SECURITY LABEL FOR blindfold ON COLUMN notes.word IS 'equality'");
    }

    @AfterAll
    static void stop() {
        proxy.close();
        tap.close();
    }

    /** Each case has statements for one client, and after a bar, what to ask of it and of a new client. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "SET TimeZone = 'Asia/Tokyo' | SELECT timestamptz '2020-01-01 00:00+00'::text",
                "SET work_mem = '9MB'; BEGIN; SET work_mem = '7MB'; ROLLBACK | SHOW work_mem",
                "BEGIN; SET LOCAL work_mem = '7MB'; COMMIT | SHOW work_mem",
                "SET search_path = other | SELECT word FROM notes WHERE id = 0",
                "SET ROLE pool_reader | SELECT current_user, session_user",
                "SET SESSION AUTHORIZATION pool_reader | SELECT current_user, session_user",
                "SET SESSION CHARACTERISTICS AS TRANSACTION READ ONLY | SHOW transaction_read_only",
                "SET app.tenant = 'a' | SELECT current_setting('app.tenant', true)",
                "SET app.gone = 'a'; RESET app.gone | SELECT current_setting('app.gone', true)",
                "SELECT set_config('app.brief', 'a', true) | SELECT current_setting('app.brief', true)",
                "SELECT log_in('b') | SELECT current_setting('app.deep', true)",
                "SELECT run('SET app.told = 1') | SELECT current_setting('app.told', true)",
                "DO $$ BEGIN PERFORM set_config('app.block', 'c', false) ; END $$ | SELECT current_setting('app.block', true)",
                "SELECT configured() | SELECT current_setting('app.clause', true)",
                "SELECT set_config(k, 'a', true) FROM lower('app.computed') k; SET work_mem = '9MB'"
                        + " | SELECT current_setting('app.computed', true) IS NULL OR current_setting('work_mem') = '9MB'",
                "SELECT compiled('work_mem', '9MB', false) | SHOW work_mem",
                "CREATE TEMP TABLE brief AS SELECT 1; DROP TABLE brief; SET work_mem = '9MB'"
                        + " | SELECT pg_my_temp_schema() = 0 OR current_setting('work_mem') = '9MB'",
                "INSERT INTO by_default DEFAULT VALUES | SELECT currval('tickets')",
                "INSERT INTO by_view VALUES (0) | SELECT currval('tickets')",
                "PREPARE p AS SELECT currval('tickets'); SELECT ticket() | EXECUTE p",
                "SET application_name = 'mine' | SHOW application_name",
                "SET TimeZone = 'Asia/Tokyo'; SET application_name = 'x'; RESET ALL"
                        + " | SELECT current_setting('TimeZone'), current_setting('application_name')",
                "PREPARE p AS SELECT 1; PREPARE q AS SELECT 2; DEALLOCATE q | EXECUTE p",
                "PREPARE p AS SELECT 1 | SELECT name FROM pg_prepared_statements",
                "PREPARE p AS SELECT 1; SET work_mem = '9MB'; DISCARD ALL | EXECUTE p",
                "PREPARE p AS SELECT word FROM notes WHERE word = $1 | EXECUTE p ('none')",
                "INSERT INTO notes (word) VALUES ('drawn') | SELECT lastval() = currval('notes_id_seq')",
                "SELECT nextval('notes_id_seq'); DISCARD SEQUENCES | SELECT lastval()"
            })
    void stateFollowsItsClientAndNoOther(String script) throws SQLException {
        String[] parts = script.split(" \\| ", -1);
        try (Connection client = connect(pooled);
                Connection reference = connect(plain)) {
            for (String sql : parts[0].split("(?<! ); ", -1)) {
                execute(client, sql);
                execute(reference, sql);
                if (!script.contains("BEGIN;") && !sql.startsWith("CREATE TEMP")) {
                    churn();
                }
            }
            assertSameForNewClients(parts[1]);
            assertThat(ask(client, parts[1])).isEqualTo(ask(reference, parts[1]));
            assertThat(metric("connections{state=\"pinned\"}")).isZero();
        }
    }

    /** The third part, if there is one, ends the pin. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "CREATE TEMP TABLE mine AS SELECT 1 | TABLE mine | DROP TABLE mine",
                "SELECT pg_advisory_lock(7) | SELECT pg_try_advisory_xact_lock(7) | SELECT pg_advisory_unlock(7)",
                "LISTEN news | SELECT pg_listening_channels() | UNLISTEN *",
                "DECLARE held CURSOR WITH HOLD FOR SELECT upper(word) FROM notes WHERE id < 0 | FETCH held | CLOSE held",
                "SELECT remember('made', 'up') | SELECT current_setting('app.made', true)",
                "SELECT setseed(0.5) | SELECT random() BETWEEN 0 AND 1"
            })
    void whatCannotFollowPinsTheConnection(String script) throws SQLException {
        String[] parts = script.split(" \\| ", -1);
        try (Connection client = connect(pooled);
                Connection reference = connect(plain)) {
            execute(client, parts[0]);
            execute(reference, parts[0]);
            assertThat(metric("connections{state=\"pinned\"}")).isOne();
            try (Connection other = connect(pooled);
                    Connection otherReference = connect(plain)) {
                assertThat(ask(other, parts[1])).isEqualTo(ask(otherReference, parts[1]));
            }
            assertThat(ask(client, parts[1])).isEqualTo(ask(reference, parts[1]));
            if (parts.length > 2) {
                execute(client, parts[2]);
                assertThat(metric("connections{state=\"pinned\"}")).isZero();
            }
        }
        Machine.await("the pin's end", () -> metric("connections{state=\"pinned\"}") == 0);
    }

    @Test
    void aTriggerCanSetSomethingUnseen() throws SQLException {
        pooled.execute(
                "CREATE TABLE visits (who text)",
                "CREATE FUNCTION greet() RETURNS trigger LANGUAGE plpgsql"
                        + " AS $$ BEGIN PERFORM set_config('app.visitor', NEW.who, false); RETURN NEW; END $$",
                "CREATE TRIGGER greet BEFORE INSERT ON visits FOR EACH ROW EXECUTE FUNCTION greet()");
        try (Connection client = connect(pooled)) {
            execute(client, "INSERT INTO visits VALUES ('Ida')");
            assertSameForNewClients("SELECT current_setting('app.visitor', true)");
            assertThat(rows(client, "SHOW app.visitor")).contains("Ida");
        } finally {
            pooled.execute("DROP TABLE visits");
        }
    }

    @Test
    void aListenerHearsNotificationsAndKnowsItsOwn() throws SQLException {
        try (Connection client = connect(pooled)) {
            PGConnection listener = client.unwrap(PGConnection.class);
            execute(client, "LISTEN events");
            pooled.execute("NOTIFY events, 'theirs'");
            assertThat(listener.getNotifications(60_000))
                    .singleElement()
                    .matches(it -> it.getParameter().equals("theirs") && it.getPID() != listener.getBackendPID());
            execute(client, "NOTIFY events");
            assertThat(listener.getNotifications(60_000))
                    .extracting(PGNotification::getPID)
                    .containsExactly(listener.getBackendPID());
            execute(client, "UNLISTEN *");
        }
    }

    @Test
    void theProtocolsStatementsFollowTheirClient() throws Exception {
        List<List<String>> transcripts = new ArrayList<>();
        for (Database database : List.of(plain, pooled)) {
            database.execute("CREATE TABLE shapes (a int)", "INSERT INTO shapes VALUES (1)");
            List<String> transcript = new ArrayList<>();
            try (RawClient one = new RawClient(database);
                    RawClient two = new RawClient(database)) {
                String noon = "SELECT extract(epoch FROM timestamptz '2020-01-01 12:00')";
                List<Supplier<RawClient>> steps = List.of(
                        () -> one.parse("s", "SELECT 'one', $1::int").parse("", "SELECT 'unnamed one'"),
                        () -> two.parse("s", "SELECT 'two', $1::int").parse("", "SELECT 'unnamed two'"),
                        () -> one.bind("", "s", 1).execute("", 0).bind("", "").execute("", 0),
                        () -> two.describe('S', "s").bind("", "").execute("", 0),
                        () -> two.bind("", "s", "bad").close('S', "s"),
                        () -> two.bind("", "s", 2).execute("", 0).close('S', "s"),
                        () -> two.bind("", "s", 2),
                        () -> two.parse("bad", "SELECT nothing"),
                        () -> two.bind("", "bad"),
                        () -> one.run("SET TimeZone = 'Asia/Tokyo'"),
                        () -> one.parse("noon", noon),
                        () -> two.parse("noon", noon),
                        () -> one.bind("", "noon").execute("", 0),
                        () -> two.bind("", "noon").execute("", 0),
                        () -> one.parse("all", "TABLE shapes").describe('S', "all"),
                        () -> two.run("ALTER TABLE shapes ADD b int"),
                        () -> two.parse("all", "TABLE shapes").bind("", "all").execute("", 0),
                        () -> one.bind("", "all").execute("", 0),
                        () -> two.run("DEALLOCATE ALL"),
                        () -> one.bind("", "s", 3).execute("", 0));
                for (Supplier<RawClient> step : steps) {
                    transcript.addAll(step.get().sync().until('Z'));
                    churn();
                }
            }
            transcripts.add(transcript);
        }
        assertThat(transcripts.getLast()).isEqualTo(transcripts.getFirst());
    }

    @Test
    void aDescribedStatementKeepsItsTypes() throws Exception {
        List<List<String>> transcripts = new ArrayList<>();
        for (Database database : List.of(plain, pooled)) {
            database.execute("CREATE TABLE grown (id int)", "CREATE FUNCTION answer() RETURNS int RETURN 1");
            try (RawClient client = new RawClient(database)) {
                client.parse("delete", "DELETE FROM grown WHERE id = $1").describe('S', "delete");
                client.parse("answer", "SELECT answer()").describe('S', "answer");
                client.sync().until('Z');
                database.execute(
                        "ALTER TABLE grown ALTER id TYPE bigint",
                        "DROP FUNCTION answer",
                        "CREATE FUNCTION answer() RETURNS real RETURN 1");
                // These cannot use the open connections, and so replace them.
                churn("options=-c geqo=off");
                transcripts.add(Lists.concat(
                        client.describe('S', "delete").sync().until('Z'),
                        client.bind("", "answer").execute("", 0).sync().until('Z')));
            }
        }
        assertThat(transcripts.getLast()).isEqualTo(transcripts.getFirst());
    }

    @Test
    void aDatabasesNewSettingsReachNewClientsAtOnceAndNoOthers() throws SQLException {
        String sql = "SELECT current_setting('search_path'), nullif(current_setting('app.preset', true), '')";
        String alter = "ALTER DATABASE " + behind.name();
        try (Connection old = connect(pooled)) {
            String before = rows(old, sql);
            behind.execute(alter + " SET search_path = other", alter + " SET app.preset = 'given'");
            try (Connection young = connect(pooled)) {
                assertThat(rows(old, sql)).isEqualTo(before);
                behind.execute(alter + " RESET ALL");
                churn();
                assertThat(rows(young, sql)).contains("other", "given");
                assertThat(rows(old, sql)).isEqualTo(before);
            }
        }
    }

    @Test
    void anOpenConnectionLetsNobodyIntoAClosedDatabase() throws SQLException {
        try (Connection old = connect(pooled)) {
            plain.execute("ALTER DATABASE " + behind.name() + " ALLOW_CONNECTIONS false");
            try {
                assertThatThrownBy(() -> connect(pooled)).hasFieldOrPropertyWithValue("SQLState", "55000");
            } finally {
                plain.execute("ALTER DATABASE " + behind.name() + " ALLOW_CONNECTIONS true");
            }
            assertThat(rows(old, "SELECT 'still here'")).contains("still here");
        }
    }

    @Test
    void manyClientsKeepTheirOwnOnFewConnections() throws Exception {
        Set<String> processes = ConcurrentHashMap.newKeySet();
        List<Callable<Void>> clients = new ArrayList<>();
        for (int i = 0; i < 24; i++) {
            int me = i + 1;
            clients.add(() -> {
                try (Connection client = pooled.connect("prepareThreshold=1", "ApplicationName=client" + me);
                        PreparedStatement write = client.prepareStatement("INSERT INTO notes (word) VALUES (?)");
                        PreparedStatement read = client.prepareStatement("""
                                SELECT concat_ws(' ', current_setting('application_name'), current_setting('lock_timeout')),
                                    word, pg_backend_pid()
                                FROM notes WHERE id = currval('notes_id_seq')""")) {
                    execute(client, "SET lock_timeout = '" + me + "min'");
                    for (int turn = 0; turn < 10; turn++) {
                        String word = Twins.WORD + me + "/" + turn;
                        write.setString(1, word);
                        write.execute();
                        try (ResultSet row = read.executeQuery()) {
                            assertThat(row.next()).isTrue();
                            assertThat(row.getString(1)).isEqualTo("client" + me + " " + me + "min");
                            assertThat(row.getString(2)).isEqualTo(word);
                            processes.add(row.getString(3));
                        }
                    }
                }
                return null;
            });
        }
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (Future<Void> client : threads.invokeAll(clients)) {
                client.get();
            }
        }
        assertThat(processes).hasSizeLessThanOrEqualTo(SIZE);
        assertThat(Twins.hasSecret(tap.drain())).isFalse();
    }

    @Test
    void aFullPoolServesInOrderAndAWaitCanBeCancelled() throws Exception {
        pooled.execute("CREATE TABLE turns (at serial, who int)");
        List<Connection> clients = new ArrayList<>();
        for (int i = 0; i < SIZE + 4; i++) {
            clients.add(connect(pooled));
        }
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (Connection holder : clients.subList(0, SIZE)) {
                execute(holder, "BEGIN");
            }
            List<Future<String>> waiters = new ArrayList<>();
            for (int i = 1; i <= 4; i++) {
                int who = i;
                waiters.add(threads.submit(() -> ask(
                        clients.get(SIZE + who - 1), "INSERT INTO turns (who) VALUES (" + who + ") RETURNING who")));
                Machine.await("the queue", () -> metric("waiting") == who);
            }
            clients.get(SIZE + 1).unwrap(PGConnection.class).cancelQuery();
            assertThat(waiters.get(1).get()).contains("57014");
            execute(clients.getFirst(), "COMMIT");
            waiters.getLast().get();
            assertThat(pooled.value("SELECT array_agg(who ORDER BY at) FROM turns"))
                    .isEqualTo("{1,3,4}");
            assertThat(metric("events_total{event=\"wait\"}")).isGreaterThanOrEqualTo(4);
        } finally {
            for (Connection client : clients) {
                client.close();
            }
        }
    }

    @Test
    void aCancelReachesOnlyItsOwnClient() throws Exception {
        try (Connection blocker = behind.connect();
                Connection idle = connect(pooled);
                Connection holder = connect(pooled);
                Connection busy = connect(pooled);
                ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            execute(holder, "BEGIN");
            execute(idle, "SELECT 1");
            for (Connection target : List.of(idle, busy)) {
                execute(blocker, "SELECT pg_advisory_lock(99)");
                Future<String> answer = threads.submit(() -> ask(busy, "SELECT pg_advisory_xact_lock(99)"));
                Machine.await(
                        "the lock's waiter",
                        () -> ask(blocker, "SELECT 'waits' FROM pg_locks WHERE objid = 99 AND NOT granted")
                                .contains("waits"));
                target.unwrap(PGConnection.class).cancelQuery();
                if (target.equals(busy)) {
                    assertThat(answer.get()).contains("57014");
                }
                execute(blocker, "SELECT pg_advisory_unlock(99)");
                assertThat(answer.get().contains("57014")).isEqualTo(target.equals(busy));
            }
            execute(holder, "COMMIT");
        }
    }

    @Test
    void aLabelWaitsForPooledWritersAndStopsOldSnapshots() throws Exception {
        pooled.execute("CREATE TABLE late (word text)", "INSERT INTO late VALUES ('first')");
        try (Connection writer = pooled.connect("prepareThreshold=1");
                PreparedStatement insert = writer.prepareStatement("INSERT INTO late VALUES (?)");
                Connection old = connect(pooled)) {
            insert.setString(1, "second");
            insert.execute();
            execute(old, "BEGIN ISOLATION LEVEL REPEATABLE READ");
            execute(old, "SELECT 1 FROM other.notes");
            pooled.execute("SECURITY LABEL FOR blindfold ON COLUMN late.word IS 'store'");
            tap.drain();
            insert.setString(1, Twins.WORD);
            insert.execute();
            assertThat(Twins.hasSecret(tap.drain())).isFalse();
            // Another client has just looked the table up, which must not spare this one its own look.
            assertThat(ask(old, "SELECT count(*) FROM late")).contains("40001");
            execute(old, "ROLLBACK");
            assertThat(rows(old, "SELECT word FROM late")).contains("first", "second", Twins.WORD);
        }
    }

    @Test
    void aNewClientPlansAndLooksUpNothingThatOthersHave() throws SQLException {
        String sql = "SELECT md5(word) FROM notes WHERE id < 0";
        List<Integer> exchanges = new ArrayList<>();
        for (int i = 0; i < 5; i++) {
            tap.drain();
            assertThat(pooled.value(sql)).isNull();
            exchanges.add(tap.drain().text().split("blindfold internal", -1).length);
        }
        assertThat(Collections.min(exchanges)).isLessThan(exchanges.getFirst() / 2);
    }

    @Test
    void clientsOutliveARestartOfTheDatabaseAndAWaitHasAnEnd() throws SQLException {
        try (Cluster cluster = Cluster.start();
                ProxyProcess small = ProxyProcess.init(cluster.newDatabase()).serve("--pool=1", "--pool-timeout=1");
                Connection client = small.database().connect("prepareThreshold=1");
                Connection other = small.database().connect()) {
            execute(client, "CREATE TABLE t (word text); SECURITY LABEL FOR blindfold ON COLUMN t.word IS 'store'");
            execute(client, "SET app.me = 'kept'");
            PreparedStatement insert = client.prepareStatement("INSERT INTO t VALUES (?)");
            insert.setString(1, "twice");
            insert.execute();
            cluster.kill();
            cluster.restart();
            insert.execute();
            assertThat(rows(client, "SELECT count(*), current_setting('app.me') FROM t"))
                    .contains("2", "kept");

            execute(client, "BEGIN");
            assertThatThrownBy(() -> execute(other, "DELETE FROM t"))
                    .hasMessageContaining("became free within 1 seconds")
                    .hasFieldOrPropertyWithValue("SQLState", "53300");
            execute(client, "COMMIT");
            assertThat(rows(other, "SELECT count(*) FROM t")).contains("2");
        }
    }

    private static Connection connect(Database database) throws SQLException {
        return database.connect("prepareThreshold=0");
    }

    /** Gives every connection of the pool to another client. */
    private static void churn(String... options) throws SQLException {
        try (Connection one = pooled.connect(options);
                Connection two = pooled.connect(options)) {
            one.setAutoCommit(false);
            execute(one, "SELECT 1");
            execute(two, "SELECT 1");
            one.commit();
        }
    }

    /** On each of the pool's connections. */
    private static void assertSameForNewClients(String sql) throws SQLException {
        try (Connection one = connect(pooled);
                Connection two = connect(pooled);
                Connection reference = connect(plain)) {
            execute(one, "BEGIN");
            String expected = ask(reference, sql);
            assertThat(ask(two, sql)).isEqualTo(expected);
            assertThat(ask(one, sql)).isEqualTo(expected);
            execute(one, "ROLLBACK");
        }
    }

    /** The rows, or the SQLSTATE. */
    private static String ask(Connection connection, String sql) {
        try {
            return rows(connection, sql);
        } catch (SQLException e) {
            return e.getSQLState();
        }
    }

    private static int metric(String name) {
        try (InputStream page = URI.create("http://127.0.0.1:" + ADMIN_PORT + "/actuator/prometheus")
                .toURL()
                .openStream()) {
            return new String(page.readAllBytes(), UTF_8)
                    .lines()
                    .filter(line -> line.startsWith("blindfold_pool_" + name + " "))
                    .map(line -> (int) Double.parseDouble(line.substring(line.lastIndexOf(' '))))
                    .findFirst()
                    .orElseThrow();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
