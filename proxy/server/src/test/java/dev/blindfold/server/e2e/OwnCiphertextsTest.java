package dev.blindfold.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Stack;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Under a randomized label, a dump must not show which rows got one value. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class OwnCiphertextsTest {
    private final Stack stack = Stack.shared();
    private Twins twins;

    @BeforeAll
    void createTable() throws SQLException {
        twins = new Twins(stack);
        twins.same("CREATE TYPE tint AS ENUM ('red', 'blue')");
        twins.same("""
                CREATE TABLE vouchers (
                  id int PRIMARY KEY, batch int, tint tint, memo text DEFAULT 'none', spare text,
                  worth int DEFAULT 5 CHECK (worth >= 0), prose text, scan bytea)""");
        twins.label("vouchers.memo", "store, key=vouchers");
        twins.label("vouchers.spare", "store, key=vouchers");
        twins.label("vouchers.worth", "sum, product");
        twins.label("vouchers.prose", "search, nocase");
        twins.label("vouchers.scan", "splice");
        twins.same("CREATE VIEW open_vouchers AS SELECT id, batch, memo, worth FROM vouchers WHERE batch > 0");
    }

    @AfterAll
    void close() throws SQLException {
        twins.same("DROP SCHEMA " + twins.schema() + " CASCADE");
        twins.close();
    }

    @BeforeEach
    void fill() {
        twins.same("DELETE FROM vouchers");
        twins.same("""
                INSERT INTO vouchers (id, batch, tint, memo) VALUES
                (1, 1, 'red', 'Zebu7 a'), (2, 1, 'red', 'Zebu7 a'), (3, 1, 'blue', NULL), (4, 2, 'blue', NULL)""");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "UPDATE vouchers SET memo = 'Zebu7 b', worth = '7', prose = 'Zebu7 or not', scan = 'Zebu7'",
                "UPDATE vouchers SET memo = DEFAULT, worth = DEFAULT WHERE batch = 1 RETURNING id, memo",
                "UPDATE vouchers SET memo = 'Zebu7 b' WHERE id = 1 OR id = 2",
                "UPDATE vouchers SET memo = 'Zebu7 b' WHERE id = batch OR id = 2",
                "UPDATE vouchers SET memo = COALESCE(memo, 'Zebu7 b')",
                "UPDATE vouchers SET memo = 'Zebu7 b', worth = worth + 1",
                "UPDATE vouchers SET spare = memo",
                "UPDATE vouchers SET memo = (SELECT memo FROM vouchers WHERE id = 1)",
                "UPDATE vouchers v SET memo = o.memo FROM vouchers o WHERE o.id = 1",
                "UPDATE vouchers SET memo = l.m FROM (VALUES (1, 'Zebu7 b')) l (b, m) WHERE batch = l.b",
                "UPDATE vouchers SET memo = l.m, worth = 2 FROM (VALUES (1, 'Zebu7'), (3, 'Zebu7')) l (i, m) WHERE id = l.i",
                "UPDATE vouchers SET memo = 'Zebu7 b' RETURNING (SELECT count(*) FROM vouchers)",
                "UPDATE open_vouchers SET memo = 'Zebu7 b', worth = 3",
                "UPDATE open_vouchers SET memo = COALESCE(memo, 'Zebu7 b') WHERE random() >= 0",
                "WITH u AS (UPDATE vouchers SET memo = 'Zebu7 b' RETURNING id) SELECT count(*) FROM u",
                "WITH u AS (UPDATE vouchers SET memo = 'Zebu7 b' RETURNING id) SELECT v.memo FROM u JOIN vouchers v USING (id)",
                "UPDATE vouchers SET memo = l.m, spare = l.m FROM (VALUES (1, 'Zebu7'), (3, 'Zebu7')) l (i, m) WHERE id = l.i",
                "INSERT INTO vouchers (id, memo, spare) SELECT 11, m, m FROM (VALUES ('Zebu7 b')) l (m)",
                "MERGE INTO vouchers USING (VALUES (1, 'Zebu7'), (9, 'Zebu7')) l (n, m) ON id = n WHEN MATCHED THEN UPDATE SET memo = m, spare = m WHEN NOT MATCHED THEN INSERT (id, memo, spare) VALUES (n, m, m)",
                "INSERT INTO vouchers (id) VALUES (11), (12)",
                "INSERT INTO vouchers (id) SELECT generate_series(11, 14)",
                "INSERT INTO vouchers (id, memo) VALUES (generate_series(11, 14), 'Zebu7 b')",
                "INSERT INTO vouchers (id, memo) SELECT n, 'Zebu7 b' FROM (VALUES (11), (12)) l (n)",
                "INSERT INTO vouchers (id, memo) SELECT n, m FROM generate_series(11, 13) n, (VALUES ('Zebu7 b')) l (m)",
                "INSERT INTO vouchers (id, memo) SELECT DISTINCT batch + 10, 'Zebu7 b' FROM vouchers",
                "INSERT INTO vouchers (id, tint, memo) SELECT id + 10, tint, 'Zebu7 b' FROM vouchers",
                "INSERT INTO vouchers (id, memo, worth) SELECT id + 10, memo, worth FROM vouchers",
                "INSERT INTO vouchers (id, memo) SELECT id + 10, 'Zebu7 b' FROM vouchers UNION ALL SELECT 20, 'Zebu7 b'",
                "INSERT INTO vouchers (id) VALUES (1), (2), (9) ON CONFLICT (id) DO UPDATE SET memo = 'Zebu7 b', worth = 1",
                "INSERT INTO vouchers (id, memo) VALUES (1, NULL), (2, NULL) ON CONFLICT (id) DO UPDATE SET memo = COALESCE(excluded.memo, 'Zebu7')",
                "INSERT INTO vouchers (id, memo) VALUES (1, 'Zebu7'), (2, 'Zebu7') ON CONFLICT (id) DO UPDATE SET memo = excluded.memo, spare = excluded.memo",
                "INSERT INTO vouchers (id) SELECT generate_series(1, 6) ON CONFLICT (id) DO UPDATE SET memo = 'Zebu7 b'",
                "MERGE INTO vouchers USING generate_series(3, 7) n ON id = n WHEN MATCHED THEN UPDATE SET memo = 'Zebu7 b' WHEN NOT MATCHED THEN INSERT (id) VALUES (n)",
                "MERGE INTO vouchers USING (VALUES (1, 'Zebu7')) l (b, m) ON batch = l.b WHEN MATCHED THEN UPDATE SET memo = l.m",
                "MERGE INTO vouchers USING (VALUES (1), (2), (8), (9)) l (n) ON id = n WHEN MATCHED THEN UPDATE SET memo = 'Zebu7' WHEN NOT MATCHED THEN INSERT (id) VALUES (n)"
            })
    void eachRowGetsItsOwn(String sql) throws SQLException {
        twins.same(sql);
        assertRightAndDistinct();
    }

    /** Before PostgreSQL 17, both sides give a syntax error. */
    @Test
    void soDoRowsThatAMergeReturnsOrFindsNoSourceFor() throws SQLException {
        String merge = "MERGE INTO vouchers USING (VALUES (1)) l (n) ON ";
        twins.agree(merge + "id = n WHEN NOT MATCHED BY SOURCE THEN UPDATE SET memo = 'Zebu7 b'");
        twins.agree(merge + "batch = n WHEN MATCHED THEN UPDATE SET spare = 'Zebu7 b' RETURNING id, spare");
        twins.agree("UPDATE vouchers SET worth = 9 RETURNING old.worth, new.worth");
        assertRightAndDistinct();
    }

    @Test
    void soDoRowsThatANewColumnFills() throws SQLException {
        twins.same("ALTER TABLE vouchers ADD origin text DEFAULT 'unknown'");
        twins.label("vouchers.origin", "store");
        assertRightAndDistinct();
        twins.same("ALTER TABLE vouchers DROP origin");
        twins.same("ALTER TABLE vouchers ADD origin text DEFAULT 'lost'");
        assertRightAndDistinct();
        twins.same("ALTER TABLE vouchers DROP origin");
    }

    @Test
    void aParameterIsSealedForEachUse() throws SQLException {
        twins.same("PREPARE twice (text) AS INSERT INTO vouchers (id, memo, spare) VALUES (11, $1, $1), (12, $1, $1)");
        twins.same("EXECUTE twice ('Zebu7 b')");
        twins.same("BEGIN");
        for (int i = 0; i < 7; i++) {
            twins.same("UPDATE vouchers SET memo = ?, worth = ? WHERE batch = ?", "Zebu7 c", i, 1);
        }
        twins.same("COMMIT");
        assertRightAndDistinct();
    }

    @Test
    void aWriteByKeyStaysOneStatement() {
        for (String sql : List.of(
                "UPDATE vouchers SET memo = 'Zebu7' WHERE id = 1 AND batch = 1",
                "UPDATE vouchers SET memo = COALESCE('Zebu7', memo) WHERE 1 = id",
                "INSERT INTO vouchers (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET memo = 'Zebu7'",
                "MERGE INTO vouchers v USING (SELECT 1 AS id, 'Zebu7' AS m) s ON v.id = s.id WHEN MATCHED THEN UPDATE SET memo = s.m")) {
            assertThat(twins.throughProxy("EXPLAIN " + sql).rows().getFirst().getFirst())
                    .contains(" on vouchers");
            twins.same(sql);
            assertThat(twins.traffic().text()).doesNotContain("draw", "ctid");
        }
    }

    @Test
    void aKeyCountsOnlyWhileItHolds() throws SQLException {
        twins.same("CREATE TABLE stubs (id int CONSTRAINT one UNIQUE, memo text)");
        twins.label("stubs.memo", "store");
        twins.same("PREPARE by_key (text) AS UPDATE stubs SET memo = $1 WHERE id = 1");
        twins.same("EXECUTE by_key ('Zebu7')");
        twins.same("CREATE TABLE old_stubs () INHERITS (stubs)");
        twins.same("INSERT INTO old_stubs VALUES (1), (1)");
        twins.same("EXECUTE by_key ('Zebu7')");
        assertThat(stack.behind().value("SELECT count(DISTINCT memo::bytea) FROM " + twins.schema() + ".stubs"))
                .isEqualTo("2");
    }

    @Test
    void finishingNeedNotBeOn() {
        twins.throughProxy("SET blindfold.finish = off");
        try {
            twins.same("UPDATE vouchers SET memo = 'Zebu7', spare = memo");
            twins.same("INSERT INTO vouchers (id) SELECT id + 10 FROM vouchers");
        } finally {
            twins.throughProxy("RESET blindfold.finish");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "u AS (UPDATE vouchers SET memo = 'Zebu7 b' WHERE id IN (SELECT id FROM due) RETURNING id)",
                "l AS (SELECT id FROM vouchers WHERE id IN (SELECT id FROM due) LIMIT 500 FOR UPDATE SKIP LOCKED), u AS (UPDATE vouchers v SET memo = 'Zebu7 b' FROM l WHERE l.id = v.id RETURNING v.id)",
                "u AS (INSERT INTO vouchers (id) SELECT id + 100 FROM due RETURNING id)"
            })
    void aBatchThatAnotherWithQueryPicksIsCounted(String rest) throws SQLException {
        twins.same("INSERT INTO vouchers (id, batch) SELECT n, 7 FROM generate_series(10, 99) n");
        twins.same("WITH due AS (SELECT id FROM vouchers WHERE batch = 7), " + rest + " SELECT count(*) FROM u");
        assertRightAndDistinct();
    }

    @Test
    void rowsMayComeFromJsonWithAnEnum() throws SQLException {
        twins.same("""
                INSERT INTO vouchers (id, tint) SELECT * FROM
                json_to_recordset('[{"i": 11, "t": "red"}, {"i": 12, "t": "blue"}]') AS r (i int, t tint)""");
        assertRightAndDistinct();
    }

    @Test
    void rowsThatCannotBeForeseenGetTheirOwnThroughAView() throws SQLException {
        twins.same("INSERT INTO vouchers (id, batch, worth) SELECT n, 1, NULL FROM generate_series(10, 99) n");
        twins.same("UPDATE open_vouchers SET memo = 'Zebu7' WHERE random() >= 0");
        twins.same("UPDATE open_vouchers SET memo = (SELECT memo FROM vouchers WHERE id = 1)");
        assertRightAndDistinct();
        twins.same("UPDATE open_vouchers SET memo = 'Zebu7'");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "UPDATE vouchers SET memo = 'Zebu7 b' WHERE batch = 1",
                "UPDATE open_vouchers SET memo = 'Zebu7 b' WHERE batch = 1",
                "UPDATE vouchers SET memo = 'Zebu7 b' FROM (VALUES (1), (2), (3)) l (n) WHERE id = n AND batch = 1"
            })
    void rowsChangedMeanwhileAreTestedAgain(String sql) throws SQLException {
        assertThat(twins.agreeAfterWaitingFor("UPDATE vouchers SET batch = CASE id WHEN 1 THEN 2 ELSE 1 END", sql)
                        .count())
                .isEqualTo(2);
        assertRightAndDistinct();
    }

    private void assertRightAndDistinct() throws SQLException {
        twins.same("SELECT * FROM vouchers");
        twins.same("SELECT sum(worth), blindfold.product(worth) FROM vouchers");
        twins.same("SELECT id FROM vouchers WHERE blindfold.has_words(prose, 'not') AND lower(prose) = 'zebu7 or not'");
        assertThat(stack.behind().value("""
                        SELECT count(*) - count(DISTINCT value) FROM %s.vouchers v, json_each_text(to_json(v))
                        WHERE value LIKE '\\\\x%%' AND key !~ 'lower|upper'""".formatted(twins.schema()))).isEqualTo("0");
    }
}
