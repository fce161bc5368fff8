package dev.blindfold.server.e2e;

import static dev.blindfold.server.e2e.SchemaScript.check;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.ProxyProcess;
import dev.blindfold.testkit.Stack;
import java.io.IOException;
import java.io.InputStream;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.assertj.core.api.AutoCloseableSoftAssertions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What was declared of a column outlasts its label, and shows meanwhile. */
class DeclarationsTest {
    private static final Map<String, String> LABELS = new TreeMap<>(Map.of(
            "members.mail", "equality, nocase",
            "members.\"Last, \"\"name\"\"\"", "equality",
            "members.code", "order",
            "members.tier", "equality",
            "members.bio", "like",
            "members.fee", "order, sum",
            "members.born", "order",
            "members.feels", "store",
            "visits.guest", "equality, search"));

    private static final List<String> QUESTIONS = List.of(
            """
            SELECT indexrelid::regclass::text, indkey, pg_get_expr(indexprs, indrelid), pg_get_expr(indexprs, indrelid, true),
                   pg_get_expr(indpred, indrelid), pg_get_expr(indpred, indrelid, true), pg_get_indexdef(indexrelid, 0, true),
                   pg_get_indexdef(indexrelid, 2, false), indcollation::oid[]::regcollation[],
                   ARRAY(SELECT (SELECT opcname FROM pg_opclass WHERE oid = class) FROM unnest(indclass) class)
            FROM pg_index WHERE indrelid IN ('members'::regclass, 'visits_early'::regclass) ORDER BY 1""",
            """
            SELECT indexrelid::regclass::text, indexprs IS NULL, indpred IS NULL, pg_typeof(indexprs), pg_typeof(indpred)
            FROM pg_index WHERE indrelid = 'members'::regclass ORDER BY 1""",
            """
            SELECT conname, convalidated, obj_description(oid, 'pg_constraint'), pg_typeof(conbin), conbin IS NULL
            FROM pg_constraint WHERE conrelid = 'members'::regclass ORDER BY 1""",
            """
            SELECT attname, attcollation::regcollation, attstorage, attcompression FROM pg_attribute
            WHERE attrelid = 'members'::regclass AND attnum > 0 AND NOT attisdropped ORDER BY 1""",
            "SELECT constraint_name, column_name FROM information_schema.constraint_column_usage WHERE table_name = 'members' ORDER BY 1, 2",
            "TABLE gold",
            "TABLE takings",
            "TABLE listed ORDER BY id");

    @Test
    @Tag("long")
    void aSchemaIsTheSameUnderItsLabelsInAnExportAndOnceTheyAreGone() throws IOException, SQLException {
        Database plain = Cluster.shared().newDatabase();
        Database behind = Cluster.shared().newDatabase();
        String script = schema(plain);
        Tools.psql(plain, script);
        List<String> declared = dump(plain);
        try (ProxyProcess proxy = ProxyProcess.start(behind);
                ProxyProcess copy = ProxyProcess.start(Cluster.shared().newDatabase());
                AutoCloseableSoftAssertions softly = new AutoCloseableSoftAssertions()) {
            Tools.psql(proxy.database(), script + labels(words -> "'" + words + "'"));
            softly.assertThat(difference(declared, dump(proxy.database())))
                    .as("labelled")
                    .isEmpty();
            Tools.psql(copy.database(), Tools.run("pg_dump", proxy.database(), ""));
            for (String question : QUESTIONS) {
                List<String> answer = Tools.rows(plain, question);
                assertThat(answer).isNotEmpty();
                softly.assertThat(difference(answer, Tools.rows(proxy.database(), question)))
                        .as("shown")
                        .isEmpty();
                softly.assertThat(difference(answer, Tools.rows(copy.database(), question)))
                        .as("restored")
                        .isEmpty();
            }

            // A further word gives each column a new entry.
            Tools.psql(proxy.database(), labels(words -> "'" + words + ", strength=128'") + labels(_ -> "NULL"));
            softly.assertThat(difference(declared, dump(behind, "--exclude-schema=blindfold")))
                    .as("unlabelled")
                    .isEmpty();
        }
    }

    @Test
    void aKeyKeepsItsClassAndCollationWhereverItsIndexGoes() throws SQLException {
        check("""
                CREATE COLLATION own FROM "C"
                CREATE TABLE t (id int, s varchar(20), n int, c text COLLATE own, m text)
                CREATE INDEX folded ON t (lower(m))
                ALTER INDEX folded ALTER 1 SET STATISTICS 8
                label t.s equality
                label t.n order
                label t.c store
                label t.m nocase
                CREATE INDEX CONCURRENTLY prefix ON t (s COLLATE own varchar_pattern_ops, n int4_ops)
                CREATE UNIQUE INDEX ON t (s text_pattern_ops)
                42804 CREATE INDEX ON t (s int4_ops)
                42704 CREATE INDEX ON t (s no_ops)
                42804 CREATE INDEX ON t (n COLLATE "C")
                INSERT INTO t VALUES (1, 'Hush', 1)
                INSERT INTO t VALUES (2, 'Hush', 2) ON CONFLICT (s) DO NOTHING
                23505 INSERT INTO t VALUES (2, 'Hush', 2)
                ALTER INDEX prefix RENAME TO front
                ALTER COLLATION own RENAME TO mine
                2BP01 DROP COLLATION mine
                CREATE TABLE twin (LIKE t INCLUDING ALL)
                ALTER TABLE t ALTER c TYPE text COLLATE "POSIX", ALTER s SET STORAGE MAIN, ALTER n SET STORAGE PLAIN
                0A000 ALTER TABLE t ALTER n SET STORAGE MAIN
                0A000 ALTER TABLE t ALTER n SET COMPRESSION pglz
                SELECT indexdef FROM pg_indexes WHERE schemaname = current_schema() ORDER BY 1
                DELETE FROM t
                label t.s NULL
                label t.c NULL
                label t.m NULL
                label twin.c NULL
                SELECT indexdef FROM pg_indexes WHERE schemaname = current_schema() ORDER BY 1
                SELECT attname, attcollation::regcollation, attstorage FROM pg_attribute WHERE attrelid IN ('t'::regclass, 'twin'::regclass) AND attname IN ('s', 'n', 'c') ORDER BY attrelid, 1
                SELECT attstattarget FROM pg_attribute WHERE attrelid = 'folded'::regclass
                """);
    }

    @Test
    void aCheckKeepsItsCommentAndWhetherItIsValid() throws SQLException {
        String shown =
                "SELECT conname, pg_get_constraintdef(oid), obj_description(oid) FROM pg_constraint WHERE connamespace = current_schema()::regnamespace ORDER BY conrelid, 1";
        check("""
                CREATE TABLE t (n int)
                label t.n store
                ALTER TABLE t ADD CONSTRAINT small CHECK (n < 9) NOT VALID
                COMMENT ON CONSTRAINT small ON t IS 'one digit'
                ALTER TABLE t RENAME CONSTRAINT small TO tiny
                ALTER TABLE t ALTER n TYPE bigint
                CREATE TABLE noted (LIKE t INCLUDING ALL)
                CREATE TABLE bare (LIKE t INCLUDING CONSTRAINTS)
                %1$s
                ALTER TABLE t VALIDATE CONSTRAINT tiny
                COMMENT ON CONSTRAINT tiny ON noted IS NULL
                %1$s
                """.formatted(shown));
    }

    @Test
    void aForeignKeysTriggersStayDisabled() throws SQLException {
        check("""
                CREATE TABLE p (k int PRIMARY KEY)
                CREATE TABLE c (k int REFERENCES p)
                ALTER TABLE c DISABLE TRIGGER ALL
                label p.k equality
                SELECT tgfoid::regproc::text, tgenabled FROM pg_trigger WHERE tgrelid IN ('p'::regclass, 'c'::regclass) ORDER BY 1
                """);
    }

    @Test
    void theDatabaseDoesNotDrawANewEncryptedColumnsValues() throws SQLException {
        check("""
                CREATE TABLE t (id int, token uuid)
                label t.token store
                INSERT INTO t VALUES (1)
                ALTER TABLE t DROP token
                ALTER TABLE t ADD token uuid DEFAULT gen_random_uuid()
                SELECT count(token) FROM t
                ALTER TABLE t DROP token
                ALTER TABLE t ADD token uuid DEFAULT '00000000-0000-0000-0000-000000000001'
                TABLE t
                """);
    }

    /** Each works or is refused, and an older server rejects its syntax. */
    @Test
    void theFormsOfNewerVersions() throws SQLException {
        String table = """
                CREATE TABLE t (id int, s text, span int4range, n int, twice int GENERATED ALWAYS AS (id * 2) STORED)
                label t.s equality, like
                label t.span store
                INSERT INTO t VALUES (1, 'Hush'), (2, NULL)
                """;
        check(table + (!hasVersion18(Stack.shared().plain()) ? """
                42601 ALTER TABLE t ADD CHECK (s <> 'x') NOT ENFORCED
                42601 ALTER TABLE t ALTER s SET STORAGE DEFAULT
                """ : """
                ALTER TABLE t ADD CONSTRAINT loose CHECK (s <> 'bad') NOT ENFORCED
                INSERT INTO t VALUES (3, 'bad')
                55000 ALTER TABLE t VALIDATE CONSTRAINT loose
                23502 ALTER TABLE t ADD CONSTRAINT needed NOT NULL s
                ALTER TABLE t ADD CONSTRAINT needed NOT NULL s NOT VALID
                23502 INSERT INTO t VALUES (4)
                label t.s equality
                SELECT conname, pg_get_constraintdef(oid), conenforced, convalidated FROM pg_constraint WHERE conrelid = 't'::regclass ORDER BY 1
                ALTER TABLE t DROP CONSTRAINT needed
                ALTER TABLE t ALTER s SET STORAGE DEFAULT, ALTER s SET STATISTICS DEFAULT, SET ACCESS METHOD DEFAULT
                ALTER TABLE t ALTER twice SET EXPRESSION AS (id * 3)
                55000 ALTER TABLE t ALTER s SET EXPRESSION AS ('x')
                ALTER TABLE t ALTER twice SET EXPRESSION AS (length(s || '!'))
                !0A000 virtual | ALTER TABLE t ADD loud text GENERATED ALWAYS AS (s || '!')
                ALTER TABLE t ADD next int GENERATED ALWAYS AS (n + 1), ADD note text STORAGE EXTERNAL
                !0A000 virtual | label t.n store
                !0A000 virtual | label t.next store
                !0A000 test it for overlap | ALTER TABLE t ADD UNIQUE (id, span WITHOUT OVERLAPS)
                !0A000 STORAGE | CREATE TABLE child (s text STORAGE MAIN) INHERITS (t)
                CREATE TABLE booked (room int4range, during int4range, PRIMARY KEY (room, during WITHOUT OVERLAPS))
                !0A000 booked_pkey | label booked.during store
                !0A000 used.span | CREATE TABLE used (LIKE t, room int4range, FOREIGN KEY (room, PERIOD span) REFERENCES booked)
                CREATE TABLE p (k text PRIMARY KEY)
                label p.k equality
                CREATE TABLE c (k text CONSTRAINT tied REFERENCES p NOT ENFORCED NOT NULL)
                INSERT INTO c VALUES ('Hush')
                label p.k equality, strength=128
                23503 ALTER TABLE c ALTER CONSTRAINT tied ENFORCED
                INSERT INTO p VALUES ('Hush')
                ALTER TABLE c ALTER CONSTRAINT tied ENFORCED
                SELECT * FROM t ORDER BY id
                """));
    }

    private static boolean hasVersion18(Database database) throws SQLException {
        return Integer.parseInt(Tools.rows(database, "SHOW server_version_num").getFirst()) >= 180_000;
    }

    private static String schema(Database database) throws IOException, SQLException {
        try (InputStream file = requireNonNull(DeclarationsTest.class.getResourceAsStream("declared/schema.sql"))) {
            return new String(file.readAllBytes(), UTF_8).replaceAll("(?m)^18 ", hasVersion18(database) ? "" : "-- ");
        }
    }

    private static String labels(UnaryOperator<String> text) {
        return LABELS.entrySet().stream()
                .map(label -> "SECURITY LABEL FOR blindfold ON COLUMN %s IS %s;%n"
                        .formatted(label.getKey(), text.apply(label.getValue())))
                .collect(Collectors.joining());
    }

    /** The lines that only one side has, marked as a diff marks them. */
    private static List<String> difference(List<String> expected, List<String> found) {
        List<String> extra = new ArrayList<>(found);
        List<String> lines = new ArrayList<>();
        for (String line : expected) {
            if (!extra.remove(line)) {
                lines.add("\n- " + line);
            }
        }
        extra.forEach(line -> lines.add("\n+ " + line));
        return lines.isEmpty() && !expected.equals(found) ? List.of("another order") : lines;
    }

    private static List<String> dump(Database database, String... option) {
        return Tools.run(
                        "pg_dump",
                        database,
                        "",
                        option.length == 0 ? "--no-security-labels" : option[0],
                        "--schema-only")
                .lines()
                .filter(line -> !line.isBlank() && !line.matches("--.*|\\\\(un)?restrict .*|.*EXTENSION.* blindfold.*"))
                .toList();
    }
}
