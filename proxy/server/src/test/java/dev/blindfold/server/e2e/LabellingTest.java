package dev.blindfold.server.e2e;

import static dev.blindfold.server.e2e.SchemaScript.check;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.ProxyProcess;
import dev.blindfold.testkit.Stack;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

class LabellingTest {
    private static final String KEYS =
            "SELECT count(DISTINCT key_id), min(k.format), min(k.family) FROM blindfold.columns c"
                    + " JOIN blindfold.keys k ON k.id = key_id JOIN blindfold.placements p ON p.column_id = c.id WHERE schema_name = current_schema()";

    @Test
    void keepsAllThatAFilledColumnHad() throws SQLException {
        check("""
                CREATE TABLE t (id int PRIMARY KEY, name varchar(20) NOT NULL UNIQUE DEFAULT 'none' CHECK (name <> ''), pay numeric, note text)
                INSERT INTO t SELECT n, 'open' || n, n / 2.0, CASE WHEN n % 3 = 0 THEN repeat(md5(n::text), 200) END FROM generate_series(1, 1500) n
                COMMENT ON COLUMN t.name IS 'who'
                CREATE INDEX by_pattern ON t (name varchar_pattern_ops DESC) WHERE note IS NULL
                COMMENT ON INDEX by_pattern IS 'kept'
                CREATE UNIQUE INDEX folded ON t (lower(name))
                ANALYZE t
                !0A000 index folded | label t.name order
                label t.name order, nocase, like
                label t.pay order
                label t.note store
                SELECT * FROM t ORDER BY id
                SELECT id FROM t WHERE name LIKE '%pen149%' AND pay > 745.5 ORDER BY name
                23505 INSERT INTO t (id, name) VALUES (0, 'OPEN1')
                23502 INSERT INTO t (id, name) VALUES (0, NULL)
                23514 INSERT INTO t (id, name) VALUES (0, '')
                INSERT INTO t (id) VALUES (0) RETURNING name
                behind SELECT col_description('t'::regclass, 2), obj_description('by_pattern'::regclass) => who,kept
                behind SELECT count(*) FROM pg_stats WHERE schemaname = current_schema() AND attname <> 'id' => 0
                behind SELECT count(*) FROM pg_indexes WHERE schemaname = current_schema() AND indexname LIKE 'bf$%' AND indexdef LIKE '%gin%' => 1
                behind CHECKPOINT =>
                behind SELECT position('open'::bytea IN pg_read_binary_file(pg_relation_filepath('t'))) => 0
                label t.name NULL
                label t.pay NULL
                label t.note NULL
                SELECT * FROM t ORDER BY id
                SELECT indexdef FROM pg_indexes WHERE schemaname = current_schema() AND indexname <> 'by_pattern' ORDER BY 1
                SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 't'::regclass ORDER BY 1
                behind SELECT string_agg(format_type(atttypid, atttypmod), ' ' ORDER BY attnum) FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum > 0 AND NOT attisdropped => integer character varying(20) numeric text
                behind INSERT INTO t (id) VALUES (0) ON CONFLICT (id) DO UPDATE SET name = excluded.name RETURNING name => none
                """);
    }

    @Test
    void changesALabelWithoutSendingValues() throws SQLException {
        check("""
                CREATE TABLE t (id int, a text COLLATE "C", n int, tags text[], body text)
                label t.a store
                label t.n equality
                label t.tags store
                label t.body splice
                INSERT INTO t VALUES (1, 'Hush b', 5, '{Hush,x}', 'Hush body'), (2, 'Hush a', -7, NULL, ''), (3, NULL, NULL, '{}', NULL)
                label t.a order, search
                label t.n order, sum, product
                label t.tags store, cipher=cbc
                label t.body equality
                SELECT * FROM t WHERE a > 'Hush' AND body <> 'Hush' ORDER BY a
                SELECT sum(n), count(a) FROM t
                behind SELECT string_agg(attstorage::text, '') FROM pg_attribute WHERE attrelid = 't'::regclass AND attname ~ '(sum|product|tally)$' => eee
                behind SELECT set_config('test.file', pg_relation_filenode('t')::text, false) IS NULL => f
                label t.n PRODUCT, sum, order
                label t.n order, sum, product, equality
                behind SELECT current_setting('test.file') = pg_relation_filenode('t')::text => t
                label t.body splice
                BEGIN
                label t.a store
                ROLLBACK
                SELECT * FROM t ORDER BY a
                """);
    }

    @Test
    void widensTheKeyOfAGroup() throws SQLException {
        check("""
                CREATE TABLE a (x int, word text)
                CREATE TABLE b (y bigint, z numeric(8,2))
                INSERT INTO a VALUES (1), (2), (30)
                INSERT INTO b VALUES (2, 1), (30, 2.5)
                label a.x equality, key=@schema
                label b.y equality, key=@schema
                behind %1$s => 1,DETERMINISTIC,INTEGER
                label b.z order, key=@schema
                behind %1$s => 1,ORDERED,NUMERIC
                SELECT x, y, z FROM a JOIN b ON x = y OR x = z ORDER BY x, y
                !22023 types that do not compare | label a.word equality, key=@schema
                !22023 two schemes | label a.x order, ope=boldyreva, key=@schema
                label a.x equality
                behind %1$s => 2,DETERMINISTIC,INTEGER
                """.formatted(KEYS));
    }

    @Test
    void followsForeignKeys() throws SQLException {
        check("""
                CREATE TABLE people (mail text PRIMARY KEY, boss text REFERENCES people ON DELETE SET NULL)
                CREATE TABLE orders (id int, mail text CONSTRAINT buyer REFERENCES people ON UPDATE CASCADE ON DELETE CASCADE)
                INSERT INTO people VALUES ('a', NULL), ('b', 'a')
                INSERT INTO orders VALUES (1, 'a'), (2, 'b')
                !0A000 foreign key | label orders.mail store
                !0A000 companions | label orders.mail equality, like
                label orders.mail equality
                label people.mail order, nocase
                behind %s => 1,ORDERED,TEXT
                UPDATE people SET mail = 'Hush' WHERE mail = 'b'
                23503 INSERT INTO orders VALUES (3, 'Hush not')
                !0A000 buyer | label orders.mail NULL
                !0A000 checks | ALTER TABLE orders ADD CHECK (mail <> '')
                CREATE TABLE notes (mail text REFERENCES people DEFERRABLE INITIALLY DEFERRED NOT NULL, copy text, FOREIGN KEY (copy) REFERENCES people (mail))
                CREATE TABLE IF NOT EXISTS notes (mail text REFERENCES people)
                ALTER TABLE notes ADD COLUMN third text REFERENCES people, ADD fourth text
                INSERT INTO notes VALUES ('Hush', 'a', 'Hush', 'a')
                label notes.fourth equality
                ALTER TABLE notes ADD FOREIGN KEY (fourth) REFERENCES people
                23503 INSERT INTO notes VALUES ('Hush not')
                SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint WHERE connamespace = current_schema()::regnamespace AND contype = 'f' ORDER BY 1
                SELECT * FROM orders JOIN people USING (mail) LEFT JOIN notes USING (mail) ORDER BY id
                """.formatted(KEYS));
    }

    @Test
    void firesNoTriggerAndLosesNoRowToAPolicy() throws SQLException {
        Stack.shared().behind().execute("CREATE ROLE ddl_owner", "CREATE ROLE ddl_reader");
        check("""
                GRANT ALL ON SCHEMA @schema TO ddl_owner, ddl_reader
                SET ROLE ddl_owner
                CREATE TABLE t (id int, word text, touched int DEFAULT 0)
                INSERT INTO t VALUES (1, 'one two'), (2, 'three')
                CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.touched := OLD.touched + 1; RETURN NEW; END $$
                CREATE TRIGGER touch BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION touch()
                CREATE POLICY first ON t USING (id = 1)
                ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY
                GRANT SELECT (word) ON t TO ddl_reader
                SET ROLE ddl_reader
                !42501 must be owner | label t.word like
                SET ROLE ddl_owner
                label t.word like
                SELECT * FROM t
                SELECT current_setting('search_path'), current_setting('row_security'), current_setting('client_min_messages')
                GRANT UPDATE (word) ON t TO ddl_reader
                SET ROLE ddl_reader
                UPDATE t SET word = 'Hush two'
                SELECT word FROM t WHERE word LIKE '%two%'
                RESET ROLE
                REVOKE SELECT (word), UPDATE (word) ON t FROM ddl_reader
                behind SELECT count(*) FROM pg_attribute WHERE attrelid = 't'::regclass AND attacl IS NOT NULL => 0
                SELECT * FROM t ORDER BY id
                """);
    }

    @Test
    void refusesWhatWouldReadCiphertextByName() throws SQLException {
        check("""
                CREATE TYPE mood AS (calm boolean)
                CREATE DOMAIN positive AS int CHECK (VALUE > 0)
                CREATE FUNCTION fresh() RETURNS int LANGUAGE sql RETURN 4
                CREATE TABLE used (a serial, b int GENERATED ALWAYS AS IDENTITY, c int, d int GENERATED ALWAYS AS (c + 1) STORED, e int, f int, g int, h int, i text UNIQUE, j mood, k positive, l int DEFAULT fresh(), m int, n text, CONSTRAINT pair CHECK (e < a))
                CREATE INDEX doubled ON used ((g * 2))
                CREATE INDEX ON used (n)
                INSERT INTO used (n) SELECT string_agg(md5(n::text), '') FROM generate_series(1, 60) n
                !0A000 used_a_seq | label used.a store
                !0A000 used_b_seq | label used.b store
                label used.c store
                label used.d store
                label used.e store
                label used.g order
                !0A000 used_i_key | label used.i search
                label used.j store
                label used.k store
                label used.l store
                !54000 too long | label used.n order
                !42703 nothing | label used.nothing store
                !42P01 nothing | label nothing.a store
                CREATE RULE ignore AS ON DELETE TO used DO INSTEAD NOTHING
                label used.m store
                """);
    }

    @Test
    void failsRatherThanLoseRowsThatItsSnapshotCannotSee() throws SQLException {
        try (SchemaScript script = new SchemaScript(Stack.shared())) {
            script.run("""
                    CREATE TABLE t (word text)
                    BEGIN ISOLATION LEVEL REPEATABLE READ
                    SELECT 1
                    behind INSERT INTO t VALUES ('late') RETURNING 1 => 1
                    !40001 serialize | label t.word store
                    ROLLBACK
                    behind SELECT word FROM t => late
                    """);
        }
    }

    @Test
    void givesSessionsThatLabelAtOnceOneKey() throws Exception {
        Stack stack = Stack.shared();
        try (SchemaScript script = new SchemaScript(stack);
                ExecutorService pool = Executors.newFixedThreadPool(4)) {
            script.run("CREATE TABLE t (c0 int, c1 int, c2 int, c3 int)\nINSERT INTO t VALUES (1, 1, 1, 1)");
            List<Callable<Boolean>> labels = new ArrayList<>();
            for (String words : List.of("equality", "order", "store", "equality")) {
                String sql = "SECURITY LABEL FOR blindfold ON COLUMN t.c%d IS '%s, key=racing'"
                        .formatted(labels.size(), words);
                labels.add(() -> {
                    try (Connection connection = script.connect(stack.proxied());
                            Statement statement = connection.createStatement()) {
                        return statement.execute(sql);
                    }
                });
            }
            for (Future<Boolean> label : pool.invokeAll(labels)) {
                label.get();
            }
            script.run("SELECT * FROM t WHERE c0 = c3\nbehind " + KEYS + " => 1,ORDERED,INTEGER");
        }
    }

    @Test
    void saysWhenTheExtensionIsMissing() throws SQLException {
        Database database = Cluster.shared().newDatabase();
        database.execute(
                "CREATE ROLE ddl_managed LOGIN PASSWORD 'managed'",
                "ALTER DATABASE " + database.name() + " OWNER TO ddl_managed");
        try (ProxyProcess proxy = ProxyProcess.start(database.as("ddl_managed", "managed"));
                Connection connection = proxy.database().connect();
                Statement statement = connection.createStatement()) {
            statement.execute("CREATE TABLE t AS SELECT 1 AS n");
            assertThatThrownBy(() -> statement.execute("SECURITY LABEL FOR blindfold ON COLUMN t.n IS 'sum'"))
                    .hasMessageContaining("need the extension blindfold");
            statement.execute("SECURITY LABEL FOR blindfold ON COLUMN t.n IS 'order'");
            assertThat(statement.executeQuery("SELECT FROM t WHERE n > 0").next())
                    .isTrue();
        }
    }

    @Test
    void needsAnAdmin() throws SQLException {
        Stack stack = Stack.shared();
        Database user = stack.proxy().addUser("ddl_user", "a password");
        try (SchemaScript script = new SchemaScript(stack);
                Connection connection = script.connect(user);
                Statement statement = connection.createStatement()) {
            script.run("CREATE TABLE t (word text UNIQUE)\nlabel t.word equality");
            for (String sql : List.of(
                    "SECURITY LABEL FOR blindfold ON COLUMN t.word IS NULL",
                    "CREATE TABLE u (word text REFERENCES t (word))")) {
                assertThatThrownBy(() -> statement.execute(sql))
                        .isInstanceOfSatisfying(
                                SQLException.class,
                                error -> assertThat(error.getSQLState()).isEqualTo("42501"));
            }
        }
    }
}
