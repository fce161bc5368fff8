package dev.blindfold.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Stack;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The label {@code bound}. */
class BoundColumnsTest {
    private static final String TABLE = """
            CREATE TABLE chart (id serial PRIMARY KEY, owner text, ward int, note text, fee numeric)
            INSERT INTO chart (owner, ward, note, fee) VALUES ('ann', 1, 'same', 1.50), ('bo', 1, 'same', 1.5), (NULL, 2, NULL, NULL), ('di', 2, 'other', 7)
            label chart.note bound, row=owner
            label chart.fee order, bound
            """;

    private static final String ALL = "SELECT * FROM chart ORDER BY id\n";

    @Test
    void readsGiveTheSameAnswers() throws SQLException {
        SchemaScript.check(TABLE + ALL + """
                SELECT note FROM chart WHERE id IN (1, '3', NULL) AND ward = 1 AND owner = 'ann'
                SELECT note FROM chart WHERE id = 1.0 OR id = 4 ORDER BY id
                SELECT n, c.id, note, fee FROM generate_series(3, 6) n LEFT JOIN chart c ON id = n AND id = 4 ORDER BY n
                SELECT a.id, a.note, b.id, b.note FROM chart a LEFT JOIN chart b ON b.id = a.id AND a.id = 2 ORDER BY 1
                SELECT a.id, a.note, b.fee FROM chart a FULL JOIN chart b ON b.id = a.id + 2 ORDER BY 1, b.id
                SELECT id, (SELECT note FROM chart b WHERE b.id = a.id + 1), lag(note) OVER (ORDER BY id) FROM chart a ORDER BY id
                SELECT note, count(*), max(fee) > 2 FROM chart GROUP BY note ORDER BY 1
                SELECT id, note, count(*) FROM chart GROUP BY id ORDER BY id
                SELECT DISTINCT fee > 2, coalesce(note, owner), nullif(fee, 7) IS NULL FROM chart ORDER BY 2
                SELECT note FROM chart WHERE id = 1 UNION ALL SELECT note FROM chart WHERE id = 4 ORDER BY 1
                WITH w AS (SELECT * FROM chart WHERE fee < 2) SELECT to_json(w) FROM w ORDER BY id
                SELECT sum(fee) FROM chart WHERE note LIKE 's%'
                SELECT note FROM chart WHERE id = 2 FOR UPDATE
                CREATE VIEW notes AS SELECT id, note FROM chart WHERE ward = 1
                CREATE MATERIALIZED VIEW kept AS SELECT note FROM chart
                CREATE TABLE copied AS SELECT note, fee FROM chart
                SELECT * FROM notes, kept, copied ORDER BY 1, 3, 4, fee::text
                SELECT count(*) FROM pg_constraint WHERE conrelid = 'chart'::regclass
                """);
    }

    @Test
    void everyWriteBindsItsRows() throws SQLException {
        SchemaScript.check(TABLE + """
                SET blindfold.finish = off
                INSERT INTO chart (note) VALUES ('Hush') RETURNING *
                INSERT INTO chart DEFAULT VALUES
                INSERT INTO chart (id, owner, note) VALUES (DEFAULT, 'ed', 'Hush'), (50, NULL, NULL)
                UPDATE chart SET note = 'Hush' WHERE id = 1 RETURNING note, fee
                UPDATE chart SET ward = 9 WHERE id = 2 RETURNING note
                RESET blindfold.finish
                INSERT INTO chart (owner, note, fee) SELECT owner, note, fee FROM chart ORDER BY id
                UPDATE chart SET id = id + 100 WHERE ward = 1 RETURNING id, note
                UPDATE chart SET owner = 'flo', fee = fee + 1 WHERE note = 'other'
                UPDATE chart a SET note = b.note FROM chart b WHERE b.id = 4 AND a.id = 3 RETURNING b.note
                INSERT INTO chart (id, note) VALUES (2, 'Hush a'), (60, 'Hush b') ON CONFLICT (id) DO UPDATE SET note = excluded.note RETURNING id, upper(note)
                INSERT INTO chart (id) VALUES (2) ON CONFLICT (id) DO UPDATE SET id = 200
                INSERT INTO chart (id) VALUES (3) ON CONFLICT (id) DO UPDATE SET ward = 3 RETURNING note
                MERGE INTO chart USING (VALUES (3), (4), (70)) v (n) ON id = n WHEN MATCHED AND n = 3 THEN UPDATE SET owner = 'gus' WHEN MATCHED THEN UPDATE SET fee = 2 WHEN NOT MATCHED THEN INSERT (id, note) VALUES (n, 'Hush')
                WITH gone AS (DELETE FROM chart WHERE id = 5 RETURNING note) INSERT INTO chart (id, note) SELECT 80, note FROM gone
                CREATE VIEW notes AS SELECT id, note FROM chart
                UPDATE notes SET id = 90 WHERE id = 80
                INSERT INTO notes VALUES (91, 'Hush')
                CREATE VIEW wards AS SELECT id, ward FROM chart
                UPDATE wards SET ward = 4 WHERE id = 90
                DELETE FROM wards WHERE id = 91
                !0A000 binding of chart. | UPDATE wards SET id = 92 WHERE id = 90
                !0A000 chart. | INSERT INTO wards VALUES (93, 1)
                """ + ALL);
    }

    @Test
    void codeThatChangesAnIdentityRunsOnTheTrustedSide() throws SQLException {
        SchemaScript.check("""
                CREATE TABLE folio (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, owner text, note text)
                CREATE FUNCTION folio_owner() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.owner := upper(NEW.owner); RETURN NEW; END'
                CREATE TRIGGER folio_owner BEFORE INSERT OR UPDATE ON folio FOR EACH ROW EXECUTE FUNCTION folio_owner()
                CREATE FUNCTION folio_add() RETURNS void LANGUAGE plpgsql AS $$BEGIN INSERT INTO folio (owner) VALUES ('bo'); END$$
                label folio.note bound, row=owner
                INSERT INTO folio (owner, note) VALUES ('ann', 'Hush')
                428C9 INSERT INTO folio (id, note) VALUES (9, 'Hush')
                SELECT folio_add()
                TABLE folio ORDER BY id
                DROP FUNCTION folio_owner CASCADE
                CREATE VIEW folio_owners AS SELECT owner FROM folio
                DO $$BEGIN UPDATE folio SET owner = 'cy' WHERE id = 1; END$$
                !0A000 binding of folio.note | DO $$BEGIN UPDATE folio_owners SET owner = 'di'; END$$
                TABLE folio ORDER BY id
                DROP FUNCTION folio_add
                """);
    }

    @Test
    void theBindingFollowsTheSchema() throws SQLException {
        SchemaScript.check(TABLE + """
                ALTER TABLE chart RENAME owner TO "Own, er"
                ALTER TABLE chart ALTER id TYPE bigint, ALTER id DROP DEFAULT
                DROP SEQUENCE chart_id_seq
                ALTER TABLE chart ALTER note TYPE varchar(90) USING note || id, ADD extra date
                label chart.id equality
                label chart.extra bound, row="Own, er"
                UPDATE chart SET "Own, er" = 'eve', extra = '2020-02-02' WHERE id = 2
                !0A000 identifies the rows | ALTER TABLE chart DROP "Own, er"
                !0A000 identifies the rows | ALTER TABLE chart ALTER id TYPE text
                !0A000 identifies the rows | ALTER TABLE chart ALTER id TYPE bigint USING id + 1
                CREATE TABLE person (name text PRIMARY KEY)
                !0A000 foreign key | ALTER TABLE chart ADD FOREIGN KEY ("Own, er") REFERENCES person ON UPDATE CASCADE NOT VALID
                CREATE TABLE twin (LIKE chart INCLUDING ALL)
                INSERT INTO twin TABLE chart
                TABLE twin ORDER BY id
                label chart.note store
                label chart.fee NULL
                """ + ALL + """
                CREATE TABLE loose (k int, v text) PARTITION BY RANGE (k)
                CREATE TABLE low PARTITION OF loose FOR VALUES FROM (0) TO (10)
                CREATE TABLE high (k int, v text)
                INSERT INTO high VALUES (11, 'a'), (12, NULL)
                !0A000 no primary key | label loose.v bound
                !22023 no column | label loose.v bound, row=nothing
                !22023 needs the word bound | label loose.v store, row=k
                label loose.v bound, row=K
                ALTER TABLE loose ATTACH PARTITION high FOR VALUES FROM (10) TO (20)
                UPDATE loose SET k = 1 WHERE k = 11
                ALTER TABLE loose DETACH PARTITION high
                SELECT * FROM loose, high
                """);
    }

    @Test
    void whatHasBeenMovedIsRefused() throws SQLException {
        SchemaScript.check(TABLE + """
                behind CREATE TABLE saved AS TABLE chart =>
                behind UPDATE chart a SET note = b.note FROM saved b WHERE (a.id, b.id) IN ((1, 2), (2, 1)) =>
                !XX001 chart.note | SELECT note FROM chart WHERE id = 1
                !XX001 chart.note | SELECT max(note) FROM chart
                !XX001 chart.note | WITH RECURSIVE r AS (SELECT note, 1 AS n FROM chart UNION ALL SELECT note, n + 1 FROM r WHERE n < 2) TABLE r
                !XX001 chart.note | SELECT id FROM chart WHERE note = 'same'
                !XX001 chart.note | UPDATE chart SET owner = 'eve' WHERE id = 1
                !XX001 chart.note | UPDATE chart SET note = 'Hush' WHERE id = 1
                !XX001 chart.note | label chart.note equality, bound
                SELECT note FROM chart WHERE id = 4
                behind UPDATE chart a SET note = b.note FROM saved b WHERE a.id = b.id =>
                behind UPDATE chart SET note = NULL WHERE id = 4 =>
                !XX001 chart.note | SELECT note FROM chart WHERE id = 4
                !XX001 chart.note | label chart.note NULL
                behind UPDATE chart SET owner = 'eve' WHERE id = 1 =>
                !XX001 chart.note | SELECT note FROM chart WHERE owner = 'eve'
                SELECT fee FROM chart WHERE id = 1
                behind UPDATE chart SET id = -id WHERE id IN (3, 4) =>
                behind UPDATE chart SET id = 7 + id WHERE id < 0 =>
                !XX001 chart.fee | SELECT fee FROM chart WHERE id = 3
                !XX001 chart.fee | SELECT fee FROM chart WHERE id = 4
                !XX001 chart.fee | SELECT DISTINCT fee FROM chart
                !XX001 chart.fee | SELECT sum(fee) FROM chart
                """);
    }

    @Test
    void aRowIsNotFoundByAValueThatWasMovedToIt() throws SQLException {
        SchemaScript.check("""
                CREATE TABLE login (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, mail text, state text, tries int)
                INSERT INTO login (mail, state) VALUES ('Ann', 'open'), ('Bo', 'shut'), ('Cy', 'new')
                label login.mail equality, nocase, search, bound
                label login.state lookup, bound
                !0A000 login. | UPDATE login SET id = DEFAULT
                SET blindfold.finish = off
                SELECT id, mail <> 'Bo' FROM login WHERE state IN ('open', 'shut') OR lower(mail) = 'cy' ORDER BY id
                UPDATE login SET tries = 1 WHERE mail = 'Ann' RETURNING id
                RESET blindfold.finish
                behind UPDATE login SET id = DEFAULT WHERE id = 1 =>
                !XX001 login.mail | SELECT id FROM login WHERE mail = 'Ann'
                !XX001 login.mail | SELECT id FROM login WHERE lower(mail) = 'ann'
                !XX001 login.mail | SELECT id FROM login WHERE blindfold.has_words(mail, 'ann')
                !XX001 login.mail | SELECT mail = 'Ann' FROM login WHERE id = 4
                !XX001 login.state | SELECT count(*) FROM login WHERE state = ANY ('{open}')
                !XX001 login.state | SELECT EXISTS (SELECT FROM login WHERE state = 'open')
                !XX001 login.mail | DELETE FROM login WHERE mail = 'Ann'
                SELECT id FROM login WHERE mail = 'Bo' OR state = 'new' ORDER BY id
                """);
    }

    /** An index that is relabelled as one of the key makes the server return the wrong row. */
    @Test
    void aGenuineRowIsRefusedForAnothersKey() throws SQLException {
        try (Twins twins = new Twins(Stack.shared())) {
            twins.table("t", "id int PRIMARY KEY, other int, note text", "note bound");
            twins.same("INSERT INTO t VALUES (1, 2, 'first'), (2, 1, 'second')");
            String table = twins.schema() + ".t";
            twins.stack()
                    .behind()
                    .execute(
                            "CREATE INDEX crossed ON " + table + " (other)",
                            "ALTER TABLE " + table + " DROP CONSTRAINT t_pkey",
                            "UPDATE pg_index SET indkey = '1' WHERE indexrelid = '" + twins.schema()
                                    + ".crossed'::regclass");
            try (var fresh = twins.stack().proxied().connect("currentSchema=" + twins.schema())) {
                Jdbc.execute(fresh, "SET enable_seqscan = off; SET enable_bitmapscan = off");
                assertThat(Jdbc.rows(fresh, "SELECT other FROM t WHERE id = 1"))
                        .isEqualTo(twins.query("SELECT 1 AS other"));
                for (String sql : new String[] {
                    "SELECT note FROM t WHERE id = 1",
                    "SELECT note FROM t WHERE id IN (1, 5)",
                    "DELETE FROM t WHERE id = 1 RETURNING note",
                    "UPDATE t SET other = other WHERE id = 1 RETURNING note",
                    "UPDATE t SET note = note || '!' WHERE id = 1"
                }) {
                    assertThat(Answer.of(fresh, sql, List.of()).state()).as(sql).isEqualTo("XX001");
                }
                assertThat(Answer.of(fresh, "SELECT note FROM t WHERE id = ?", List.of(2L))
                                .state())
                        .isEqualTo("XX001");
            }
        }
    }

    @Test
    void aWriteThatSpellsOutItsRowIsOneStatement() throws SQLException {
        try (Twins twins = new Twins(Stack.shared())) {
            twins.table(
                    "t",
                    "id int PRIMARY KEY, code varchar(3), note text, fee numeric",
                    "note bound, row=code",
                    "fee equality, bound");
            for (List<Object> write : List.<List<Object>>of(
                    List.of("INSERT INTO t VALUES (?, ?, ?, 1.50), ('2', NULL, NULL, NULL)", 1L, "ab    ", Twins.WORD),
                    List.of("INSERT INTO t (code, id) VALUES (7, 2.6)"),
                    List.of(
                            "INSERT INTO t (id, code, note) VALUES (1, 'x', 'a'), (4, 'x', 'b') ON CONFLICT DO NOTHING"),
                    List.of("UPDATE t SET note = ?, fee = 2.0 WHERE code = '7' AND ? = id", Twins.WORD, 3L),
                    List.of("UPDATE t SET fee = NULL WHERE id = 1 RETURNING *"),
                    List.of("UPDATE t SET fee = 1 WHERE id = 3000000000"))) {
                twins.same(
                        (String) write.getFirst(),
                        write.subList(1, write.size()).toArray());
                assertThat(twins.traffic().contains("bf$staged"))
                        .as("%s", write)
                        .isFalse();
            }
            twins.same("UPDATE t SET note = 'c', fee = 5 WHERE id = 4");
            twins.same("UPDATE t SET fee = 6 WHERE id = 2.0");
            twins.same("INSERT INTO t (id, code) VALUES (generate_series(5, 6), 'y')");
            twins.same("TABLE t");
        }
    }

    @Test
    void aViewLendsItsOwnersRights() throws SQLException {
        SchemaScript.check(TABLE + """
                CREATE VIEW notes AS SELECT ward, note FROM chart
                CREATE VIEW shouted AS SELECT upper(note) AS note FROM notes
                GRANT USAGE ON SCHEMA @schema TO pg_monitor
                GRANT SELECT, UPDATE ON notes, shouted TO pg_monitor
                SET ROLE pg_monitor
                SELECT * FROM notes, shouted ORDER BY 1, 2, 3
                !0A000 chart.note | UPDATE notes SET note = 'Hush'
                behind UPDATE chart SET id = 9 WHERE id = 1 =>
                !XX001 chart.note | SELECT note FROM shouted
                """);
    }

    @Test
    void copyBindsItsRows() throws SQLException {
        try (Twins twins = new Twins(Stack.shared())) {
            twins.table(
                    "t",
                    "id serial, day date DEFAULT '2020-01-01', code char(4), note text, PRIMARY KEY (id, day)",
                    "note bound, row=code");
            twins.copyIn("COPY t (code, note) FROM STDIN", "a\t" + Twins.WORD + "\n\\N\t\\N\n");
            twins.copyIn("COPY t (id) FROM STDIN", "7\n");
            twins.copyOut("COPY t TO STDOUT");
            twins.same("SELECT * FROM t WHERE id = ? AND code = ?", 1, "a ");
        }
    }
}
