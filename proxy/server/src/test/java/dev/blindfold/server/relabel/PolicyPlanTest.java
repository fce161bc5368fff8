package dev.blindfold.server.relabel;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.pgwire.upstream.Connector;
import dev.blindfold.pgwire.upstream.UpstreamAddress;
import dev.blindfold.server.finisher.FinishingDatabase;
import dev.blindfold.server.home.Home;
import dev.blindfold.server.keys.KeyBytes;
import dev.blindfold.server.keys.KeyFile;
import dev.blindfold.server.keys.MasterKey;
import dev.blindfold.server.lookup.CatalogService;
import dev.blindfold.server.policy.Policy;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.sql.catalog.LabelParser;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.ProxyProcess;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Holds each plan against what really applying its policy does. */
class PolicyPlanTest {
    private static Database database;
    private static Home home;
    private static MasterKey master;
    private static Connector connector;
    private static CatalogService catalog;
    private static FinishingDatabase finishing;

    @BeforeAll
    static void start() {
        database = Cluster.shared().newDatabase();
        home = Home.open(ProxyProcess.init(database).home());
        master = new KeyFile(home, KeyBytes.ofProcess()).open();
        connector = new Connector(UpstreamAddress.parse(database.uri()));
        catalog = CatalogService.open(connector, master, home);
        finishing = new FinishingDatabase(catalog.databaseBuild());
    }

    @AfterAll
    static void stop() {
        finishing.close();
        catalog.close();
    }

    @BeforeEach
    void clear() {
        database.execute("DROP SCHEMA public CASCADE", "CREATE SCHEMA public");
    }

    /** The tables, the policy's lines, and a part of the blocker or nothing. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            t (a text UNIQUE, b text DEFAULT 'x' CHECK (b <> '')) | t.a = equality; t.b = like |
            t (a text UNIQUE) | t.a = store | unique index t_a_key
            t (a text); CREATE UNIQUE INDEX i ON t (lower(a)) | t.a = equality | in lower or upper case
            t (a text); CREATE UNIQUE INDEX i ON t (lower(a)) | t.a = nocase |
            t (a text); CREATE UNIQUE INDEX i ON t (a) WHERE a <> '' | t.a = equality |
            t (a text); CREATE UNIQUE INDEX i ON t (reverse(a)) | t.a = equality | through this expression
            t (a text, n int); CREATE UNIQUE INDEX i ON t (n) WHERE a > 'b' | t.a = equality | in this WHERE clause
            t (a text); CREATE INDEX ON t (reverse(a)) | t.a = store |
            t (a text UNIQUE); INSERT INTO t VALUES (repeat('long', 100)) | t.a = order | too long
            t (a serial) | t.a = store | cannot use sequence
            t (a int GENERATED ALWAYS AS IDENTITY) | t.a = store | sequence
            t (a text) | t.a = sum | does not suit the type
            t (a int, b text) | t.a = equality, key=k; t.b = equality, key=k | cannot share a key
            t (a int) PARTITION BY RANGE (a) | t.a = order | partition key
            t (n int, a text) PARTITION BY LIST (n); CREATE TABLE u PARTITION OF t DEFAULT | t.a = like; u.a = like |
            t (n int, a text) PARTITION BY LIST (n); CREATE TABLE u PARTITION OF t DEFAULT | u.a = like | is inherited
            t (n int); CREATE TABLE u (a text) INHERITS (t) | u.a = store |
            t (n int); CREATE TABLE u (a text, CHECK (length(a) < n)) INHERITS (t) | u.a = store | would get past
            t (a text); CREATE TABLE u (whole t) | t.a = store | row type
            t (a int4range, EXCLUDE USING gist (a WITH &&)) | t.a = store | test it for overlap
            t (a text); CREATE STATISTICS s ON (length(a)) FROM t | t.a = store | statistics object
            t (a text); CREATE RULE r AS ON DELETE TO t WHERE old.a = 'x' DO INSTEAD NOTHING | t.a = store | rule r
            t (a text PRIMARY KEY); CREATE TABLE u (b text REFERENCES t) | t.a = equality |
            t (a text PRIMARY KEY); CREATE TABLE u (b text REFERENCES t) | u.b = store | randomized cells of column u.b
            t (a text PRIMARY KEY); CREATE TABLE u (b text REFERENCES t ON UPDATE CASCADE) | u.b = equality, like | action of foreign key
            t (n int PRIMARY KEY); CREATE TABLE u (n int REFERENCES t ON DELETE SET NULL, a int, CHECK (a > n)) | u.a = store | cannot apply check
            t (a numeric, b numeric, CHECK (a < b)) | t.a = equality; t.b = store |
            t (a text, b text GENERATED ALWAYS AS (upper(a)) STORED) | t.a = store |
            t (a text, b text GENERATED ALWAYS AS (upper(a)) STORED UNIQUE) | t.a = store | unique index t_b_key
            t (a text); CREATE VIEW v AS SELECT upper(a) FROM t; CREATE VIEW w AS TABLE v; CREATE MATERIALIZED VIEW m AS TABLE t | t.a = store |
            t (a text); CREATE VIEW v AS TABLE t; CREATE TABLE u (whole v) | t.a = store | cannot be made again
            t (a text); ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (a = current_user) | t.a = equality |
            t (a text); CREATE TRIGGER g BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger() | t.a = store |
            t (a text UNIQUE) | t.a = lookup | unique index t_a_key
            t (a date) | t.a = range, min=soon, max=later | must be values
            t (a text) | t.a = bound | no primary key
            t (n int PRIMARY KEY, a text, b jsonb) | t.a = bound, range; t.b = json |
            t (a oid) | t.a = store |
            """)
    void itBlocksJustWhatApplyingRefuses(String tables, String lines, @Nullable String blocker) {
        database.execute("CREATE TABLE " + tables);
        Policy policy = Policy.parse(lines.replace(';', '\n').getBytes(UTF_8));
        List<String> foreseen = Lists.map(plan(policy).blockers(), PolicyPlan.Blocker::problem);
        String met = apply(policy, new ArrayList<>());
        if (blocker == null) {
            assertThat(met).isEmpty();
            assertThat(foreseen).isEmpty();
        } else {
            assertThat(met).contains(blocker);
            assertThat(foreseen).anyMatch(it -> it.contains(blocker));
        }
    }

    /** The same for indexes, views and policies that are made again, and for several columns of one table. */
    @Tag("long")
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            t (n int PRIMARY KEY, a text, b oid); INSERT INTO t VALUES (1, 'x') | t.n = equality; t.a = bound; t.b = store |
            t (a text, b text GENERATED ALWAYS AS (upper(a)) STORED UNIQUE); INSERT INTO t VALUES ('x') | t.a = store; t.b = equality |
            t (a text PRIMARY KEY, b text REFERENCES t, c text); INSERT INTO t VALUES ('x', 'x', 'x') | t.b = order; t.c = equality, key=k; t.a = equality, key=k |
            t (a text, b text); CREATE INDEX ON t (a, b); INSERT INTO t VALUES (repeat('x', 200), repeat('y', 200)) | t.a = order; t.b = order | too long
            t (a text UNIQUE); INSERT INTO t VALUES (repeat('x', 290)) | t.a = order |
            t (a text UNIQUE); INSERT INTO t VALUES (repeat('x', 299)) | t.a = order | too long
            t (a varchar(254) UNIQUE); INSERT INTO t VALUES (repeat('é', 200)) | t.a = order | too long
            t (a text UNIQUE); INSERT INTO t VALUES ('x') | t.a = order, pad=400 | too long
            t (a text, n int); CREATE INDEX ON t (n) INCLUDE (a); INSERT INTO t VALUES (repeat('x', 4000), 1) | t.a = store | too long
            t (a text); ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (upper(a) LIKE current_user) | t.a = store |
            t (a text); ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (pg_has_role(a, 'USAGE')) | t.a = store | policy p
            t (a text); CREATE MATERIALIZED VIEW m AS TABLE t; CREATE UNIQUE INDEX ON m (a) | t.a = store | cannot compare
            t (a text); CREATE MATERIALIZED VIEW m AS TABLE t; CREATE UNIQUE INDEX ON m (a) | t.a = equality |
            t (a text); CREATE INDEX i ON t (a text_pattern_ops); ALTER TABLE t CLUSTER ON i | t.a = equality | stay clustered
            t (a text); CREATE INDEX i ON t (a); ALTER TABLE t CLUSTER ON i | t.a = equality |
            """)
    void itForeseesWhatIsMadeAgain(String tables, String lines, @Nullable String blocker) {
        itBlocksJustWhatApplyingRefuses(tables, lines, blocker);
    }

    @Test
    void applyingRewritesEachTableOnce() throws SQLException {
        database.execute("""
                CREATE TABLE t (a text PRIMARY KEY, b text, c int);
                CREATE TABLE u (d text, a text REFERENCES t, e text);
                INSERT INTO t VALUES ('x', 'y', 1);
                INSERT INTO u VALUES ('y', 'x', 'z');
                CREATE SEQUENCE rewrites;
                CREATE FUNCTION count_rewrite() RETURNS event_trigger LANGUAGE plpgsql
                    AS $$ BEGIN PERFORM nextval('public.rewrites'); END $$;
                CREATE EVENT TRIGGER count_rewrite ON table_rewrite EXECUTE FUNCTION count_rewrite()""");
        String lines = "t.a = equality\nt.b = equality, key=k\nt.c = range, total\nu.d = equality, key=k\nu.e = like";
        assertThat(apply(Policy.parse(lines.getBytes(UTF_8)), new ArrayList<>()))
                .isEmpty();
        assertThat(database.value("SELECT last_value FROM rewrites")).isEqualTo("2");
    }

    @Test
    void itListsEveryBlockerAtOnceAndWaitsForNoWriter() throws SQLException {
        database.execute("""
                CREATE TABLE t (a text UNIQUE, b text, c serial);
                CREATE STATISTICS one ON (length(b)) FROM t;
                CREATE STATISTICS two ON (upper(b)) FROM t;
                CREATE TABLE u (d date)""");
        try (Connection writer = database.connect()) {
            writer.setAutoCommit(false);
            writer.createStatement().execute("INSERT INTO t VALUES ('a', 'b')");
            PolicyPlan plan = plan(Policy.parse(
                    "t.a = store\nt.b = store\nt.c = store\nu.d = like\nu.e = store\nv.f = store".getBytes(UTF_8)));
            assertThat(plan.blockers().toString())
                    .contains("t_a_key", "Add equality", "public.one", "public.two", "t_c_seq", "column u.d");
            assertThat(plan.notes()).hasSize(2);
        }
    }

    @Test
    void itForeseesTheCodeThatMovesAndTheColumnsThatFollow() {
        database.execute("""
                CREATE TABLE people (id int, mail text PRIMARY KEY, shout text GENERATED ALWAYS AS (upper(mail)) STORED, seen date);
                INSERT INTO people (mail) SELECT n FROM generate_series(1, 50) n;
                ANALYZE people;
                CREATE TABLE orders (buyer text REFERENCES people);
                CREATE TABLE log (id int, was jsonb, rest jsonb, key text, address text);
                CREATE TABLE archive (LIKE people);
                CREATE TABLE letters (id int, addressee text);
                INSERT INTO letters VALUES (1, 'somebody');
                CREATE VIEW mails AS SELECT mail FROM people;
                CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS $$
                DECLARE
                    was jsonb := to_jsonb(OLD);
                    address text := lower(NEW.mail);
                BEGIN
                    INSERT INTO log VALUES (NEW.id, was, to_jsonb(NEW) - 'mail' - 'shout', was ->> 'id', address);
                    INSERT INTO archive SELECT OLD.*;
                    RETURN NULL;
                END $$;
                CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.seen := now(); RETURN NEW; END';
                CREATE TRIGGER audit AFTER UPDATE ON people FOR EACH ROW EXECUTE FUNCTION audit();
                CREATE TRIGGER stamp BEFORE UPDATE ON people FOR EACH ROW EXECUTE FUNCTION stamp();
                CREATE PROCEDURE address() LANGUAGE sql AS 'INSERT INTO letters SELECT id, mail FROM people';
                CREATE FUNCTION first_mail() RETURNS text LANGUAGE sql AS 'SELECT min(mail) FROM mails';
                CREATE FUNCTION heads() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM people'""");
        Policy policy = Policy.parse("people.mail = equality".getBytes(UTF_8));
        PolicyPlan plan = plan(policy);
        assertThat(plan.followers())
                .extracting(it -> it.column() + " " + LabelParser.print(it.label()) + " " + it.automatic())
                .containsExactlyInAnyOrder(
                        "orders.buyer equality true",
                        "people.shout store true",
                        "log.was store true",
                        "log.address equality true",
                        "archive.mail equality true",
                        "archive.shout store true",
                        "letters.addressee store false");
        assertThat(plan.blockers()).singleElement().asString().contains("public.letters.addressee = store");
        assertThat(plan.rewrites().getFirst()).satisfies(it -> {
            assertThat(it.labels()).containsOnlyKeys("mail", "shout");
            assertThat(it.rows()).isEqualTo(50);
            assertThat(it.remade()).containsExactly("public.mails");
        });

        List<String> notices = new ArrayList<>();
        assertThat(apply(policy, notices)).isEmpty();
        assertThat(plan.moving()).hasSize(4).allMatch(it -> notices.toString().contains(it.code()));
        assertThat(notices.toString()).doesNotContain("heads");
    }

    private static PolicyPlan plan(Policy policy) {
        try (Rehearsal session = Rehearsal.open(connector, master, home)) {
            return PolicyPlanner.plan(session, policy);
        }
    }

    /** Rolls back, and returns the error or nothing. */
    private static String apply(Policy policy, List<String> notices) {
        try (OperatorSession session = new OperatorSession(connector, catalog, finishing, notices::add)) {
            return session.transact(() -> {
                new PolicyEnforcer(new SchemaWork(session), policy).applyEverywhere((_, _, _) -> {});
                throw new SqlException(SqlState.QUERY_CANCELED, "");
            });
        } catch (SqlException e) {
            return e.text();
        }
    }
}
