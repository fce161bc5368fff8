package dev.blindfold.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Stack;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The labels lookup, range and json beside plain PostgreSQL, with all that a table can have and undergo. */
class HiddenLabelsTest {
    private static final String VISITS = """
            CREATE TABLE visit (id serial PRIMARY KEY, ward int, finding varchar(40) DEFAULT 'none', age int, urgent boolean, form jsonb)
            INSERT INTO visit (ward, finding, age, urgent, form) SELECT n % 7, nullif('f' || n % 20, 'f3'), nullif(n * 37 % 100, 11), n % 3 = 0, jsonb_build_object('kind', 'k' || n % 9) FROM generate_series(1, 200) n
            label visit.finding lookup
            label visit.age range
            label visit.form json
            """;

    private static final String FOUND = """
            SELECT id FROM visit WHERE finding IN ('Hush', 'none', 'f7') ORDER BY id
            SELECT id FROM visit WHERE age BETWEEN 20 AND 30 ORDER BY id
            SELECT id FROM visit WHERE form ->> 'kind' = 'Hush' ORDER BY id
            """;

    @Test
    void theDatabaseAnswersEveryComparisonWithAConstant() throws SQLException {
        SchemaScript.check(VISITS + """
                label visit.urgent lookup
                SET blindfold.finish = off
                SELECT id FROM visit WHERE finding = 'f7' ORDER BY id
                SELECT id FROM visit WHERE 'f7' = finding::text AND id = 7
                SELECT count(*) FROM visit WHERE finding <> 'Hush' AND NOT finding = 'f2'
                SELECT count(*) FROM visit WHERE finding IN ('f1', 'f1', NULL, 'Hush')
                SELECT count(*) FROM visit WHERE finding NOT IN ('f1', NULL)
                SELECT count(*) FROM visit WHERE finding = NULL
                SELECT count(*) FROM visit WHERE finding = ANY ('{f1,NULL,Hush}') OR finding = ANY ('{}')
                SELECT count(*) FROM visit WHERE finding = ANY ('{f1,NULL,Hush}')
                SELECT id, finding <> ALL ('{f1,f2}'), finding = ANY (NULL::text[]), finding <> ALL ('{}'), finding IS DISTINCT FROM 'f1', finding IS NOT DISTINCT FROM NULL::text, CASE finding WHEN 'f4' THEN 1 WHEN 'f5' THEN 2 END FROM visit WHERE id < 7 ORDER BY id
                SELECT count(*) FILTER (WHERE urgent), count(*) FILTER (WHERE urgent IS NOT TRUE) FROM visit WHERE (ward, finding) <> (1, 'f1')
                SELECT a.id, b.id FROM visit a LEFT JOIN visit b ON b.id = a.id + 1 AND b.finding = 'f2' AND a.finding = 'f1' WHERE a.id < 25 ORDER BY 1
                SELECT count(*) FROM (SELECT finding AS f FROM visit ORDER BY id LIMIT 50) v WHERE f = 'f1'
                SELECT count(*) FROM (SELECT finding FROM visit UNION ALL SELECT finding FROM visit) v WHERE finding = 'f1'
                SELECT id FROM visit v WHERE EXISTS (SELECT FROM visit w WHERE w.id = v.id + 1 AND w.finding = 'f9') ORDER BY id
                SELECT 'Hush' IN (SELECT finding FROM visit), 'f1' NOT IN (SELECT finding FROM visit WHERE id > 3), 'none' <> ALL (SELECT finding FROM visit WHERE id < 3), (1, 'f1') IN (SELECT ward, finding FROM visit), (2, 'f1') <> ALL (SELECT ward, finding FROM visit)
                SELECT id FROM visit WHERE id < 25 AND 'f2' = ANY (SELECT finding FROM visit WHERE id = 2) ORDER BY id
                SELECT id FROM visit WHERE age < 5 OR (age > 90 AND age <= 93) OR form ? 'Hush' ORDER BY id
                SELECT age FROM visit ORDER BY age LIMIT 3
                SELECT min(age), max(age) FROM visit
                !0A000 GROUP BY | SELECT finding FROM visit GROUP BY finding
                !0A000 operator < | SELECT id FROM visit WHERE NOT age < 5
                !0A000 Add 'equality' | SELECT 1 FROM visit a JOIN visit b USING (finding)
                RESET blindfold.finish
                SELECT finding, count(*) FROM visit WHERE finding IN ('f1', 'f2') GROUP BY 1 ORDER BY 1
                SELECT v.id FROM visit v JOIN (VALUES ('f1', 37), ('f2', 74)) w (f, a) ON v.finding = w.f AND v.age = w.a ORDER BY 1
                SET transform_null_equals = on
                SELECT count(*) FROM visit WHERE finding = NULL
                """);
    }

    @Test
    void everyKindOfWriteIsFoundAgain() throws SQLException {
        SchemaScript.check(VISITS + """
                INSERT INTO visit (finding, age, form) VALUES ('Hush', 25, '{"kind": "Hush"}'), ('Hush', 25, '{"kind": "Hush"}'), (NULL, NULL, NULL), (DEFAULT, 21, '[]')
                INSERT INTO visit (finding, age) SELECT 'Hush', 22 FROM generate_series(1, 70)
                INSERT INTO visit (finding, age, form) SELECT finding, age + 1, form FROM visit WHERE finding = 'f7' ORDER BY id
                UPDATE visit SET finding = 'Hush', age = 23 WHERE finding = 'f8'
                UPDATE visit SET finding = 'Hush' WHERE id IN (1, 2)
                UPDATE visit SET age = age + 1, form = '{"kind": "Hush"}' WHERE age BETWEEN 10 AND 25 AND finding IN ('f1', 'f2', 'f4')
                UPDATE visit SET finding = CASE WHEN ward = 1 THEN 'Hush' ELSE finding END WHERE id < 30
                UPDATE visit v SET finding = w.f FROM (VALUES (41, 'Hush'), (42, 'none')) w (id, f) WHERE v.id = w.id
                INSERT INTO visit (id, finding, age) VALUES (50, 'Hush', 29), (9000, 'Hush', 28) ON CONFLICT (id) DO UPDATE SET finding = excluded.finding, age = excluded.age WHERE excluded.finding = 'Hush'
                MERGE INTO visit v USING (VALUES (51), (9001)) s (id) ON v.id = s.id AND v.finding <> 'Hush' WHEN MATCHED THEN UPDATE SET finding = 'Hush' WHEN NOT MATCHED THEN INSERT (id, finding, age) VALUES (s.id, 'Hush', 27)
                WITH changed AS (UPDATE visit SET finding = 'Hush' WHERE id = 60 RETURNING id, finding) SELECT id FROM changed WHERE finding = 'Hush'
                DELETE FROM visit WHERE finding = ANY ('{f9,f10}')
                DELETE FROM visit WHERE age > 95 OR form @> '{"kind": "k2"}'
                SELECT id FROM visit WHERE finding = 'f11' ORDER BY id FOR UPDATE
                SELECT id FROM visit WHERE age < 9 ORDER BY age, id LIMIT 2 FOR UPDATE SKIP LOCKED
                CREATE FUNCTION tidy() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.finding := initcap(NEW.finding); NEW.age := (SELECT count(*) FROM visit WHERE finding = NEW.finding) % 10 + 20; RETURN NEW; END $$
                CREATE TRIGGER tidy BEFORE INSERT ON visit FOR EACH ROW EXECUTE FUNCTION tidy()
                INSERT INTO visit (finding) VALUES ('hush'), ('hush')
                BEGIN
                SAVEPOINT s
                INSERT INTO visit (finding) VALUES ('hush')
                ROLLBACK TO s
                INSERT INTO visit (finding) VALUES ('hush')
                COMMIT
                """ + FOUND);
    }

    @Test
    void definitionsKeepWorkingAndHoldNoToken() throws SQLException {
        SchemaScript.check(VISITS + """
                INSERT INTO visit (finding, age, form) VALUES ('Hush', 25, '{"kind": "Hush"}')
                CREATE INDEX ON visit (finding)
                CREATE INDEX ON visit USING gin (form)
                SELECT indexdef FROM pg_indexes WHERE schemaname = '@schema' ORDER BY 1
                !0A000 randomized | CREATE UNIQUE INDEX ON visit (finding)
                !0A000 WHERE clause | CREATE UNIQUE INDEX ON visit (id) WHERE finding = 'f1'
                CREATE VIEW plain_view AS SELECT id, finding, age FROM visit WHERE ward < 5
                CREATE VIEW secret_view AS SELECT id, age FROM visit WHERE finding = 'Hush'
                CREATE VIEW locking_view AS SELECT id, finding FROM visit FOR UPDATE
                behind SELECT count(*) FROM pg_views WHERE schemaname = '@schema' AND definition ~ 'salted|tags' => 0
                SELECT id FROM plain_view WHERE finding = 'f1' AND age > 30 ORDER BY id
                SELECT id FROM locking_view WHERE finding = 'f1' ORDER BY id
                TABLE secret_view
                UPDATE plain_view SET finding = 'Hush' WHERE finding = 'f2'
                DROP VIEW plain_view, secret_view, locking_view
                CREATE TABLE copied AS SELECT * FROM visit
                CREATE MATERIALIZED VIEW kept AS SELECT id, finding, age FROM visit
                SELECT count(*) FROM copied c JOIN kept k USING (id) WHERE c.finding = 'Hush' AND k.finding = 'Hush' AND c.age > 9 AND k.age < 90
                UPDATE copied SET ward = 0 WHERE finding = 'Hush' AND age > 9
                DROP MATERIALIZED VIEW kept
                ALTER TABLE visit ALTER age TYPE numeric(6,1), ALTER finding TYPE text
                """ + FOUND + """
                label visit.finding equality
                label visit.age order
                label visit.form json, paths=Other
                """ + FOUND + """
                label visit.finding lookup, range, like
                label visit.age range, min=0, max=100, buckets=10
                label visit.form JSON, PATHS=kind|a.B
                """ + FOUND + """
                SELECT 1 FROM visit WHERE form @> '{"kind": "Hush"}'
                label visit.finding lookup, index=off
                behind SELECT count(*) FROM pg_attribute WHERE attrelid = 'visit'::regclass AND attname ~ '^bf.*tag$' => 0
                label visit.age NULL
                """ + FOUND + """
                CREATE TYPE stage AS ENUM ('early', 'late')
                CREATE TABLE part (id int, s stage) PARTITION BY RANGE (id)
                CREATE TABLE part1 PARTITION OF part FOR VALUES FROM (0) TO (10)
                label part.s lookup, range
                CREATE TABLE part2 PARTITION OF part FOR VALUES FROM (10) TO (20)
                INSERT INTO part VALUES (1, 'late'), (11, 'early')
                ALTER TYPE stage ADD VALUE 'middle' BEFORE 'late'
                ALTER TYPE stage RENAME VALUE 'late' TO 'last'
                INSERT INTO part VALUES (2, 'middle')
                UPDATE part SET id = 12 WHERE s = 'last'
                SELECT id FROM part WHERE s > 'early' ORDER BY s LIMIT 5
                """);
    }

    @Test
    void aRoleNeedsNoMoreThanItsOwnPrivileges() throws SQLException {
        SchemaScript.check(VISITS + """
                GRANT USAGE ON SCHEMA @schema TO pg_monitor
                GRANT SELECT (finding, age), UPDATE (ward, finding) ON visit TO pg_monitor
                ALTER TABLE visit ENABLE ROW LEVEL SECURITY
                CREATE POLICY seen ON visit USING (finding <> 'f2')
                SET ROLE pg_monitor
                BEGIN ISOLATION LEVEL SERIALIZABLE
                UPDATE visit SET ward = 1 WHERE finding IN ('f1', 'f2')
                SELECT count(*) FROM visit WHERE finding IN ('f1', 'f2')
                SELECT age FROM visit ORDER BY age DESC LIMIT 4
                COMMIT
                RESET ROLE
                ALTER POLICY seen ON visit USING (age < 50)
                SET ROLE pg_monitor
                BEGIN ISOLATION LEVEL SERIALIZABLE
                SELECT count(*) FROM visit WHERE finding = 'f1' AND age > 9
                COMMIT
                """);
    }

    @Test
    void badLabelsAreRefused() throws SQLException {
        SchemaScript.check("""
                CREATE TABLE t (n int, d jsonb, j json, x float8)
                !22023 does not suit | label t.d lookup
                !22023 does not suit | label t.d range
                !22023 jsonb | label t.j json
                !22023 needs the word range | label t.n lookup, buckets=5
                !22023 needs the word json | label t.d store, paths=a
                !22023 on or off | label t.n lookup, index=no
                !22023 go together | label t.n range, min=1
                !22023 less than max | label t.n range, min=5, max=5
                !22023 must be values | label t.n range, min=a, max=b
                !22023 finite | label t.x range, min=0, max=Infinity
                !22023 from 2 to | label t.n range, buckets=1
                !22023 empty key | label t.d json, paths=a..b
                label t.n range, key=@schema
                ALTER TABLE t ADD m int
                !22023 cannot share a key | label t.m range, buckets=8, key=@schema
                CREATE TABLE sharded (n int, id int) PARTITION BY LIST (id)
                label sharded.n lookup
                CREATE FOREIGN DATA WRAPPER nowhere
                CREATE SERVER nowhere FOREIGN DATA WRAPPER nowhere
                !0A000 index=off | CREATE FOREIGN TABLE shard PARTITION OF sharded DEFAULT SERVER nowhere
                """);
    }

    @Test
    void onlyAFewMoreRowsAreFetchedThanMatch() throws SQLException {
        try (Twins twins = new Twins(Stack.shared())) {
            twins.table("t", "id int PRIMARY KEY, early int, late int, form jsonb", "early range", "form json");
            twins.copyIn(
                    "COPY t FROM STDIN",
                    IntStream.range(0, 3000)
                            .mapToObj(n -> "%d\t%d\t%s\t{\"a\": {\"b\": [%1$d]}}\n"
                                    .formatted(n, n * 7 % 3000, n == 5 ? "\\N" : n * 11 % 3000))
                            .collect(Collectors.joining()));
            twins.label("t.late", "range");
            twins.same("DELETE FROM t WHERE late < 40");
            twins.same("SELECT id, late FROM t WHERE abs(late) = 1");
            long all = twins.traffic().returned();
            for (String query : List.of(
                    "SELECT id FROM t WHERE late >= 500 AND late < 530",
                    "SELECT id FROM t WHERE early BETWEEN 100 AND 130",
                    "SELECT id FROM t WHERE late IN (77, 2000) OR late > 2990",
                    "SELECT late FROM t ORDER BY late LIMIT 5 OFFSET 3",
                    "SELECT late FROM t ORDER BY late DESC LIMIT 5",
                    "SELECT id FROM t WHERE (late, id) > (1000, 0) AND id % 3 = 0 ORDER BY late, id LIMIT 5",
                    "SELECT min(late), max(late) FROM t",
                    "SELECT id FROM t WHERE form @> '{\"a\": {\"b\": [7.0]}}'",
                    "SELECT id FROM t WHERE form #>> '{a,b,0}' IN ('7', '9')",
                    "UPDATE t SET id = -id WHERE late BETWEEN 700 AND 705")) {
                twins.same(query);
                assertThat(twins.traffic().returned()).as(query).isLessThan(all / 10);
            }
        }
    }

    @Test
    void aValueWrittenFarMoreOftenThanThereAreRowsIsStillFound() throws SQLException {
        SchemaScript.check(VISITS + """
                INSERT INTO visit (finding, age) SELECT 'Hush', 25 FROM generate_series(1, 1500)
                DELETE FROM visit WHERE id > 210
                """ + FOUND);
    }

    @Test
    void claimsStartAgainWhereTheLedgerWasCutBack() throws SQLException {
        SchemaScript.check(VISITS + """
                TRUNCATE visit
                behind SELECT set_config('blindfold_ledger.purging', 'on', false) => on
                behind DELETE FROM blindfold.ledger WHERE key_id IN (SELECT key_id FROM blindfold.columns c JOIN pg_attribute ON attrelid = 'visit'::regclass AND atttypid = to_regtype('blindfold.cell_' || c.id)) =>
                INSERT INTO visit (finding, age) VALUES ('f7', 25)
                """ + FOUND);
    }

    @Test
    void aFixedSnapshotSeesItsOwnRowsAndNoLaterOnes() throws SQLException {
        try (Twins twins = new Twins(Stack.shared(), "currentSchema=@schema")) {
            twins.table("t", "id int PRIMARY KEY, word text, n int", "word lookup", "n range");
            for (String level : List.of("REPEATABLE READ", "SERIALIZABLE")) {
                twins.same("TRUNCATE t");
                twins.same("BEGIN ISOLATION LEVEL " + level);
                twins.same("SELECT id FROM t WHERE word = 'a'");
                for (Database side :
                        List.of(twins.stack().proxied(), twins.stack().plain())) {
                    side.execute("INSERT INTO " + twins.schema() + ".t VALUES (1, 'a', 1)");
                }
                twins.same("INSERT INTO t VALUES (2, 'a', 1)");
                assertThat(twins.same("SELECT id FROM t WHERE word = 'a'").rows())
                        .hasSize(1);
                twins.same("SELECT max(n) FROM t WHERE n < 9");
                twins.same("UPDATE t SET word = 'a', n = 2 WHERE word = 'a' AND n = 1");
                // In one batch, the end of a transaction is heard of only after the next has written.
                twins.both(
                        "COMMIT; BEGIN ISOLATION LEVEL " + level + "; SELECT FROM t; INSERT INTO t VALUES (3, 'a', 2)");
                twins.same("SELECT id FROM t WHERE word = 'a' AND n = 2");
                twins.same("COMMIT");
            }
        }
    }

    @Test
    void aWriteThatWaitsFindsARowThatGotTheSameValueAgain() throws SQLException {
        for (String key : List.of("PRIMARY KEY", "")) {
            try (Twins twins = new Twins(Stack.shared())) {
                twins.table("t", "id int " + key + ", word text, n int, hits int", "word lookup", "n range");
                twins.same("INSERT INTO t VALUES (1, 'a', 5, 0), (2, 'b', 500, 0)");
                for (String sql : List.of(
                        "UPDATE t SET hits = hits + 1 WHERE word = 'a'",
                        "UPDATE t SET hits = hits + 1 WHERE word IN ('a', 'c')",
                        "UPDATE t SET hits = hits + 1 WHERE n < 9",
                        "SELECT id FROM t WHERE word = 'a' FOR UPDATE",
                        "SELECT id FROM (SELECT * FROM t FOR UPDATE) l WHERE word = 'a'",
                        "SELECT id FROM (SELECT * FROM t WHERE n < 9 FOR UPDATE) l")) {
                    Answer answer = twins.agreeAfterWaitingFor("UPDATE t SET word = 'a', n = 6 WHERE id = 1", sql);
                    assertThat(Math.max(answer.count(), answer.rows().size()))
                            .as(sql)
                            .isOne();
                }
                twins.agreeAfterWaitingFor(
                        "UPDATE t SET word = 'b' WHERE id = 1", "DELETE FROM t WHERE word IN ('a', 'c')");
                twins.same("TABLE t");
            }
        }
    }

    @Test
    void aWriteThatWaitsForAChangeOfTheKeyFailsRatherThanSkipTheRow() throws SQLException {
        try (Twins twins = new Twins(Stack.shared())) {
            twins.table(
                    "t", "id int, part text DEFAULT 'p', word text, hits int, PRIMARY KEY (id, part)", "word lookup");
            twins.same("INSERT INTO t (id, word) SELECT n, 'w' || n FROM generate_series(1, 3) n");
            String waits = "UPDATE t SET hits = 1 WHERE word = 'w1'";
            for (List<String> pair : List.of(
                    // Another row takes its key.
                    List.of(
                            "UPDATE t SET id = 9 WHERE id = 1; UPDATE t SET id = 1 WHERE id = 2",
                            "DELETE FROM t WHERE word = 'w1'"),
                    List.of("UPDATE t SET id = id + 10", waits),
                    List.of(
                            "UPDATE t SET part = 'q', word = 'w1' WHERE word = 'w1'",
                            "SELECT id FROM t WHERE word IN ('w1', 'w9') FOR UPDATE"))) {
                assertThat(twins.proxiedAfterWaitingFor(pair.getFirst(), pair.getLast())
                                .state())
                        .as(pair.getFirst())
                        .isEqualTo("40001");
            }
            twins.agreeAfterWaitingFor("DELETE FROM t WHERE word = 'w1'", waits);
        }
    }

    @Test
    void aStatementFindsTheRowsThatItChangesItself() throws SQLException {
        SchemaScript.check(VISITS + """
                UPDATE visit v SET id = -id FROM generate_series(1, 3) n WHERE finding IN ('f1', 'f2')
                BEGIN
                SAVEPOINT s
                SET LOCAL enable_hashagg = off; SET LOCAL enable_sort = off; SET LOCAL enable_hashjoin = off
                UPDATE visit v SET id = id + 1000 FROM generate_series(1, 3) n WHERE finding = 'f4'
                COMMIT
                INSERT INTO visit (finding, age) VALUES ('Hush', 25) RETURNING EXISTS (SELECT WHERE finding = 'Hush'), EXISTS (SELECT WHERE age = 25)
                UPDATE visit SET finding = 'Hush' WHERE id = 5 RETURNING EXISTS (SELECT WHERE finding = 'Hush')
                INSERT INTO visit (id, finding) VALUES (6, 'Hush') ON CONFLICT (id) DO UPDATE SET ward = 9 WHERE EXISTS (SELECT WHERE excluded.finding = 'Hush')
                """ + FOUND);
    }

    @Test
    void theDatabaseKeepsNoRowWhoseTagTheLedgerLacks() throws SQLException {
        SchemaScript.check(VISITS + """
                ALTER TABLE visit ADD later text
                label visit.later lookup
                CREATE TABLE copied AS SELECT * FROM visit
                behind SELECT count(*) FROM pg_attribute WHERE attrelid IN ('visit'::regclass, 'copied'::regclass) AND atttypid = 'blindfold.issued_tag'::regtype => 6
                behind SELECT count(*) FROM (SELECT tag::blindfold.issued_tag FROM blindfold.ledger LIMIT 1) known => 1
                """);
        try (Connection behind = Stack.shared().behind().connect()) {
            for (String sql :
                    List.of("SELECT '\\x00'::blindfold.issued_tag", "DELETE FROM blindfold.ledger WHERE false")) {
                assertThat(Answer.of(behind, sql, List.of()).state()).as(sql).isEqualTo("23503");
            }
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            int   | 1  | store    | lookup
            int   | 1  | store    | range
            int   | 1  | store    | total
            int   | 1  | order    | order, sum
            jsonb | [] | store    | json
            text  | a  | store    | search
            text  | a  | equality | equality, like
            text  | a  | equality | equality, nocase
            """)
    void aDumpFromBeforeACompanionDoesNotLoad(String type, String value, String before, String after)
            throws SQLException {
        SchemaScript.check("""
                CREATE TABLE t (v %s)
                INSERT INTO t VALUES ('%s')
                label t.v %s
                behind SELECT set_config('dump.v', v::text, false) = '' FROM t => f
                label t.v %s
                behind DO $$ BEGIN INSERT INTO t (v) VALUES (current_setting('dump.v')::bytea); EXCEPTION WHEN check_violation THEN END $$ =>
                TABLE t
                """.formatted(type, value, before, after));
    }

    @Test
    void twoSerializableTransactionsCannotBothMissTheOthersRow() throws SQLException {
        try (Twins twins = new Twins(Stack.shared(), "currentSchema=@schema");
                Connection other = twins.stack().proxied().connect("currentSchema=" + twins.schema())) {
            twins.table("t", "id int, word text, n int", "word lookup", "n range");
            twins.same("INSERT INTO t SELECT n, 'w' || n, 1000 + n FROM generate_series(1, 2000) n");
            twins.same("ANALYZE t");
            for (String test : List.of("word = 'a'", "n BETWEEN 4 AND 6")) {
                for (boolean writesFirst : List.of(false, true)) {
                    List<String> work =
                            List.of("SELECT count(*) FROM t WHERE " + test, "INSERT INTO t VALUES (0, 'a', 5)");
                    List<String> states = new ArrayList<>();
                    for (String sql : Stream.of(
                                    List.of("BEGIN ISOLATION LEVEL SERIALIZABLE"),
                                    writesFirst ? work.reversed() : work,
                                    List.of("COMMIT"))
                            .flatMap(List::stream)
                            .toList()) {
                        Stream.of(twins.proxied(), other)
                                .forEach(side -> states.add(
                                        Answer.of(side, sql, List.of()).state()));
                    }
                    assertThat(states).as(test).containsOnlyOnce("40001");
                }
            }
        }
    }
}
