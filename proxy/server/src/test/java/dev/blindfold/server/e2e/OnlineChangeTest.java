package dev.blindfold.server.e2e;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Machine;
import dev.blindfold.testkit.Stack;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;

class OnlineChangeTest {
    private static final String STAGES =
            "SELECT count(*) FROM pg_class WHERE relname LIKE 'bf$stage%' AND relkind = 'r'";

    /** Its own, because a job is killed. */
    private static final Stack STACK = Stack.start();

    @AfterAll
    static void stop() {
        STACK.close();
    }

    @Test
    void survivesWritersAndAKill() throws Exception {
        AtomicBoolean done = new AtomicBoolean();
        try (SchemaScript script = new SchemaScript(STACK);
                ExecutorService pool = Executors.newSingleThreadExecutor();
                Connection blocker = script.connect(STACK.behind());
                Statement blocking = blocker.createStatement()) {
            script.run("""
                    CREATE TABLE t (id int PRIMARY KEY, word text UNIQUE, pad text)
                    INSERT INTO t SELECT n, 'word' || n, repeat('-', 300) FROM generate_series(1, 6000) n
                    """);
            Future<Integer> writes = pool.submit(() -> write(script, done));
            try {
                String[] command = {"encrypt", script.schema() + ".t.word", "order, nocase"};
                Process first = STACK.proxy().command(command).start();
                try {
                    Machine.await("a first batch", () -> !first.isAlive() || hasCopiedRows(blocking));
                } finally {
                    first.destroyForcibly().waitFor();
                }
                script.run("behind " + STAGES + " => 1");
                assertThat(STACK.proxy()
                                .run("", "key", "rotate", script.schema() + ".t.word")
                                .output())
                        .contains("another job is unfinished");
                assertThat(STACK.proxy().run("", command).orThrow().output()).contains("100%", "is encrypted");
            } finally {
                done.set(true);
            }
            assertThat(writes.get()).isPositive();
            script.run("""
                    SELECT id, word FROM t ORDER BY word
                    23505 INSERT INTO t SELECT 0, word FROM t LIMIT 1
                    behind SELECT count(*) FROM t WHERE position('word'::bytea IN word) > 0 => 0
                    behind %s => 0
                    """.formatted(STAGES));
        }
    }

    @Test
    void rotatesAGroupAndKeepsWhatHangsOnItsTables() throws SQLException {
        try (SchemaScript script = new SchemaScript(STACK)) {
            script.run("""
                    CREATE TABLE people (id int GENERATED ALWAYS AS IDENTITY (START 10 INCREMENT 5) PRIMARY KEY, mail text CONSTRAINT one_mail UNIQUE CHECK (mail <> ''), bio text, age int CHECK (age > 0), twice int GENERATED ALWAYS AS (age * 2) STORED) WITH (fillfactor = 70)
                    CREATE TABLE orders (id serial, mail text REFERENCES people (mail), buyer int REFERENCES people)
                    label people.mail equality, nocase
                    label people.bio search
                    CREATE UNIQUE INDEX folded ON people (lower(mail))
                    CREATE VIEW mails AS SELECT mail FROM people WHERE mail <> 'nobody'
                    CREATE FUNCTION older() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.age := NEW.age + 1; RETURN NEW; END $$
                    CREATE TRIGGER older BEFORE INSERT ON people FOR EACH ROW EXECUTE FUNCTION older()
                    CREATE POLICY adults ON people FOR SELECT USING (age > 17)
                    ALTER TABLE people ENABLE ROW LEVEL SECURITY, CLUSTER ON one_mail, ALTER age SET STATISTICS 7, ALTER age SET (n_distinct = 90)
                    COMMENT ON TRIGGER older ON people IS 'a trigger'
                    COMMENT ON INDEX folded IS 'an index'
                    COMMENT ON COLUMN people.mail IS 'a column'
                    GRANT SELECT (mail) ON people TO PUBLIC
                    INSERT INTO people (mail, bio, age) VALUES ('Hush@a', 'Hush one', 30), (NULL, NULL, 2)
                    INSERT INTO orders (mail, buyer) VALUES ('Hush@a', 10)
                    behind SELECT set_config('test.cell', mail::text, false) IS NULL FROM orders => f
                    """);
            STACK.tap().drain();
            STACK.proxy()
                    .run("", "key", "rotate", script.schema() + ".people.mail")
                    .orThrow();
            assertThat(STACK.tap().drain().contains("Hush")).isFalse();
            script.run("""
                    behind SELECT current_setting('test.cell') = mail::text FROM orders => f
                    INSERT INTO people (mail, age) VALUES ('Hush@b', 40) RETURNING *
                    INSERT INTO orders (mail) VALUES ('Hush@b') RETURNING *
                    23505 INSERT INTO people (mail) VALUES ('Hush@B')
                    23514 INSERT INTO people (mail) VALUES ('')
                    23503 INSERT INTO orders (mail) VALUES ('Hush@c')
                    SELECT * FROM mails JOIN orders USING (mail) JOIN people USING (mail) ORDER BY people.id
                    SELECT conname, convalidated, pg_get_constraintdef(oid) FROM pg_constraint WHERE connamespace = current_schema()::regnamespace AND conname <> 'people_mail_check' ORDER BY 1
                    SELECT relname, relkind, reloptions, relrowsecurity, obj_description(oid, 'pg_class') FROM pg_class WHERE relnamespace = current_schema()::regnamespace ORDER BY 1
                    SELECT attstattarget, 'n_distinct=90' = ANY (attoptions) FROM pg_attribute WHERE attrelid = 'people'::regclass AND attname = 'age'
                    SELECT policyname, cmd, qual FROM pg_policies WHERE schemaname = current_schema()
                    SELECT pg_get_serial_sequence('orders', 'id'), col_description('people'::regclass, 2), has_column_privilege('public', 'people', 'mail', 'SELECT')
                    SELECT obj_description(oid, 'pg_trigger') FROM pg_trigger WHERE tgrelid = 'people'::regclass AND NOT tgisinternal
                    """);
        }
    }

    @Test
    void keepsUnvalidatedChecksAndStatisticsTargets() throws SQLException {
        try (SchemaScript script = new SchemaScript(STACK)) {
            script.run("""
                    CREATE TABLE t (id int, n int, word text)
                    INSERT INTO t VALUES (1, -1, 'one')
                    ALTER TABLE t ADD CONSTRAINT positive CHECK (n > 0) NOT VALID, ADD CONSTRAINT filled CHECK (word <> '') NOT VALID
                    COMMENT ON CONSTRAINT positive ON t IS 'kept'
                    CREATE INDEX mixed ON t (lower(word), (n + 1))
                    ALTER INDEX mixed ALTER 1 SET STATISTICS 6
                    ALTER INDEX mixed ALTER 2 SET STATISTICS 7
                    CREATE STATISTICS pairs ON id, n FROM t
                    ALTER STATISTICS pairs SET STATISTICS 8
                    """);
            STACK.proxy()
                    .run("", "encrypt", script.schema() + ".t.word", "nocase")
                    .orThrow();
            script.run("""
                    SELECT * FROM t
                    23514 INSERT INTO t VALUES (2, -2, 'Hush')
                    SELECT conname, convalidated, obj_description(oid, 'pg_constraint') FROM pg_constraint WHERE conrelid = 't'::regclass AND conname <> 'filled' ORDER BY 1
                    SELECT attstattarget FROM pg_attribute WHERE attrelid = 'mixed'::regclass AND attnum = 2
                    SELECT stxstattarget FROM pg_statistic_ext WHERE stxrelid = 't'::regclass
                    """);
        }
    }

    @Test
    void aTableStaysTheSameObject() throws SQLException {
        try (SchemaScript script = new SchemaScript(STACK)) {
            script.run("""
                    CREATE TABLE t (id int PRIMARY KEY, n int, boss int) PARTITION BY RANGE (id)
                    CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10) WITH (fillfactor = 60)
                    CREATE TABLE high PARTITION OF t DEFAULT
                    INSERT INTO t VALUES (1, 2, 3), (11, 3, 2), (12, NULL, 2)
                    label t.n order, key=@schema
                    label t.boss order, key=@schema
                    CREATE FUNCTION nothing() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NULL; END $$
                    CREATE TRIGGER off BEFORE INSERT ON low FOR EACH ROW EXECUTE FUNCTION nothing()
                    ALTER TABLE low DISABLE TRIGGER off, REPLICA IDENTITY FULL
                    CREATE MATERIALIZED VIEW ids AS SELECT id FROM t
                    CREATE PUBLICATION @schema FOR TABLE low
                    CREATE TABLE kept AS SELECT oid::regclass AS name, reltype FROM pg_class WHERE oid IN ('t'::regclass, 'low'::regclass)
                    behind SELECT set_config('test.cell', n::text, false) IS NULL FROM low => f
                    """);
            STACK.proxy().run("", "key", "rotate", script.schema() + ".t.n").orThrow();
            script.run("""
                    behind SELECT current_setting('test.cell') = n::text FROM low => f
                    SELECT a.id, b.id FROM t a JOIN t b ON a.n = b.boss WHERE a.n > 1 ORDER BY 1, 2
                    SELECT relname, reloptions, relreplident FROM kept JOIN pg_class c ON c.oid = name AND c.reltype = kept.reltype ORDER BY 1
                    SELECT tgenabled FROM pg_trigger WHERE tgrelid = 'low'::regclass
                    SELECT tablename FROM pg_publication_tables WHERE pubname = '@schema'
                    REFRESH MATERIALIZED VIEW ids
                    SELECT * FROM ids ORDER BY 1
                    """);
        }
    }

    @Test
    void resumesAtTheSwitchAfterRowsHaveMoved() throws Exception {
        try (SchemaScript script = new SchemaScript(STACK);
                Connection reader = script.connect(STACK.proxied());
                Statement reading = reader.createStatement()) {
            script.run("""
                    CREATE TABLE t (id int PRIMARY KEY, word text UNIQUE)
                    INSERT INTO t SELECT n, 'word' || n FROM generate_series(1, 300) n
                    label t.word equality
                    """);
            String[] command = {"key", "rotate", script.schema() + ".t.word"};
            reading.execute("BEGIN; SELECT count(*) FROM t");
            Process job = startWaiting(command);
            try {
                assertThat(STACK.proxy()
                                .run("", "verify", "--companions")
                                .orThrow()
                                .output())
                        .containsOnlyOnce(script.schema() + ".t.word: 300 checked, 0 damaged")
                        .doesNotContain("bf$");
            } finally {
                job.destroyForcibly().waitFor();
            }
            reading.execute("COMMIT");
            // After the vacuum, each place has another row of the same transaction.
            script.run("""
                    DELETE FROM t WHERE id = 1
                    VACUUM FULL t
                    UPDATE t SET word = 'word1' WHERE id = 2
                    UPDATE t SET word = NULL WHERE id = 3
                    """);
            STACK.proxy().run("", command).orThrow();
            script.run("SELECT * FROM t ORDER BY id\nbehind " + STAGES + " => 0");
        }
    }

    @Test
    void startsAfreshWhenTheColumnHasChanged() throws Exception {
        try (SchemaScript script = new SchemaScript(STACK);
                Connection reader = script.connect(STACK.proxied());
                Statement reading = reader.createStatement()) {
            script.run("""
                    CREATE TABLE t (mood text, other text)
                    INSERT INTO t VALUES ('sad', 'glad')
                    """);
            String[] command = {"encrypt", script.schema() + ".t.mood", "store"};
            reading.execute("BEGIN; SELECT count(*) FROM t");
            startWaiting(command).destroyForcibly().waitFor();
            reading.execute("COMMIT");
            script.run("ALTER TABLE t RENAME mood TO former\nALTER TABLE t RENAME other TO mood");
            STACK.proxy().run("", command).orThrow();
            script.run("SELECT * FROM t");
        }
    }

    @Test
    void dropsTheCopyThatTheFirstReleaseLeft() throws SQLException {
        try (SchemaScript script = new SchemaScript(STACK)) {
            script.run("""
                    CREATE TABLE t (id int PRIMARY KEY, word text)
                    INSERT INTO t VALUES (1, 'one'), (2, 'two')
                    behind CREATE TABLE blindfold."bf$shadow$1" (LIKE t, "bf$place" tid, "bf$version" xid) =>
                    """);
            STACK.proxy()
                    .run("", "encrypt", script.schema() + ".t.word", "store")
                    .orThrow();
            script.run("""
                    SELECT * FROM t ORDER BY id
                    behind SELECT count(*) FROM pg_class WHERE relname LIKE 'bf$shadow%' => 0
                    """);
        }
    }

    /** The client takes the two tables in one order and then in the other, each time while the switch wants both. */
    @Test
    void givesWayInADeadlock() throws Exception {
        try (SchemaScript script = new SchemaScript(STACK);
                Connection client = script.connect(STACK.proxied());
                Statement statement = client.createStatement();
                Connection watcher = script.connect(STACK.behind());
                Statement watching = watcher.createStatement()) {
            script.run("""
                    CREATE TABLE parent (word text PRIMARY KEY)
                    CREATE TABLE child (word text REFERENCES parent)
                    INSERT INTO parent VALUES ('one')
                    """);
            statement.execute("BEGIN; SELECT FROM parent");
            Process job = startWaiting("encrypt", script.schema() + ".parent.word", "equality");
            try {
                for (String held : List.of("parent", "child", "parent")) {
                    Machine.await("the switch to wait", () -> !job.isAlive() || isBlocked(watching));
                    statement.execute("INSERT INTO child VALUES ('one')");
                    statement.execute("COMMIT; BEGIN; SELECT FROM " + held);
                }
                statement.execute("COMMIT");
                assertThat(job.waitFor()).isZero();
            } finally {
                job.destroyForcibly();
            }
            script.run("behind SELECT count(*), min(length(word)) > 3 FROM child => 3,t");
        }
    }

    @Test
    void waitsForASnapshotThatBypassesTheProxy() throws Exception {
        try (SchemaScript script = new SchemaScript(STACK);
                Connection dump = script.connect(STACK.behind());
                Statement dumping = dump.createStatement()) {
            script.run("CREATE TABLE t (word text)\nINSERT INTO t VALUES ('one')");
            dumping.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
            Process job = startWaiting("encrypt", script.schema() + ".t.word", "store");
            try {
                assertThat(ask(dumping, "SELECT FROM t")).isTrue();
                dumping.execute("COMMIT");
                assertThat(job.waitFor()).isZero();
            } finally {
                job.destroyForcibly();
            }
        }
    }

    /** Returns once the job has had to give way. */
    private static Process startWaiting(String... command) throws IOException {
        Path log = Machine.temporaryFolder("job").resolve("log");
        Process job = STACK.proxy()
                .command(command)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        Machine.await(
                "the job to wait", () -> !job.isAlive() || Machine.textOf(log).contains("waiting: "));
        assertThat(job.isAlive()).as(Machine.textOf(log)).isTrue();
        Machine.delete(requireNonNull(log.getParent()));
        return job;
    }

    private static boolean isBlocked(Statement statement) {
        return ask(
                statement,
                "SELECT FROM pg_locks WHERE NOT granted AND mode = 'AccessExclusiveLock' AND locktype = 'relation'");
    }

    /** Makes the same changes through the proxy and on plain PostgreSQL, until told to stop. */
    private int write(SchemaScript script, AtomicBoolean done) throws SQLException, InterruptedException {
        Random random = new Random(6);
        List<String> statements = List.of(
                "UPDATE t SET word = ? WHERE id = ?",
                "INSERT INTO t (word, id) VALUES (?, ?) ON CONFLICT (id) DO NOTHING",
                "DELETE FROM t WHERE word = ? OR id = ?");
        int count = 0;
        try (Connection proxied = script.connect(STACK.proxied());
                Connection plain = script.connect(STACK.plain())) {
            while (!done.get()) {
                int id = 1 + random.nextInt(6500);
                for (Connection connection : List.of(proxied, plain)) {
                    try (PreparedStatement statement = connection.prepareStatement(statements.get(count % 3))) {
                        statement.setString(1, "word written " + count);
                        statement.setInt(2, id);
                        statement.execute();
                    }
                }
                count++;
                Thread.sleep(5);
            }
        }
        return count;
    }

    private static boolean hasCopiedRows(Statement statement) {
        return ask(
                statement,
                "SELECT FROM pg_class WHERE relname LIKE 'bf$stage%' AND relkind = 'r' AND pg_relation_size(oid) > 500000");
    }

    private static boolean ask(Statement statement, String sql) {
        try {
            return statement.executeQuery(sql).next();
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }
}
