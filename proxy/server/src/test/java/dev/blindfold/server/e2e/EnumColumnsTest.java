package dev.blindfold.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.testkit.Stack;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The label store on an enum, against plain PostgreSQL. */
class EnumColumnsTest {
    private static final String ALL = "SELECT * FROM t ORDER BY id";

    private Twins sides;

    @BeforeEach
    void createTable() throws SQLException {
        sides = new Twins(Stack.shared(), "prepareThreshold=1");
        sides.both("CREATE TYPE mood AS ENUM ('sad', 'it''s fine', 'glad')");
        sides.both("CREATE TABLE t (id int, m mood DEFAULT 'it''s fine'); INSERT INTO t VALUES (1, 'glad'), (2, NULL)");
        Jdbc.execute(sides.proxied(), "SECURITY LABEL FOR blindfold ON COLUMN t.m IS 'store'");
        sides.stack().tap().drain();
    }

    @AfterEach
    void disconnect() throws SQLException {
        sides.closeAndDrop();
    }

    @Test
    void readsAndWritesLabels() throws SQLException {
        sides.both("INSERT INTO t VALUES (3, 'sad'), (4, DEFAULT), (5, 'glad'::mood); INSERT INTO t (id) VALUES (6)");
        sides.both("UPDATE t SET m = 'sad' WHERE m IS NULL");
        assertThat(sides.query("INSERT INTO t VALUES (7, 'Sad') RETURNING m")).startsWith("22P02");
        assertThat(sides.sameOutcome("a parameter", connection -> insert(connection, "glad")))
                .isEqualTo("glad");
        assertThatThrownBy(() -> insert(sides.proxied(), "mad")).hasFieldOrPropertyWithValue("SQLState", "22P02");
        assertThat(sides.copyIn("COPY t FROM STDIN", "9\tsad\n10\tmad\n"))
                .isEqualTo("22P02 COPY t, line 2, column m: \"mad\"");
        sides.copyIn("COPY t FROM STDIN", "9\tsad\n");
        sides.copyIn("COPY t (id) FROM STDIN", "10\n");
        sides.copyOut("COPY (" + ALL + ") TO STDOUT BINARY");
        assertThat(sides.query(ALL)).contains("4|it's fine|", "9|sad|");
        assertThat(sides.stack().tap().drain().text()).doesNotContain("glad", "s fine");
    }

    @Test
    void neverAnswersAsIfItWereText() {
        for (String sql : List.of(
                "SELECT id FROM t ORDER BY m",
                "SELECT max(m) FROM t",
                "SELECT id FROM t WHERE m > 'sad'",
                "SELECT id FROM t WHERE m = 'mad'",
                "SELECT upper(m) FROM t",
                "SELECT m::text FROM t ORDER BY id",
                "SELECT DISTINCT m FROM t ORDER BY 1",
                "SELECT m, random() < 2 FROM t ORDER BY id",
                "SELECT coalesce(m, 'mad') FROM t ORDER BY id",
                "SELECT CASE WHEN id = 1 THEN m ELSE 'mad' END FROM t ORDER BY id",
                "SELECT m FROM t UNION ALL SELECT 'mad'",
                "INSERT INTO t VALUES (3, 'sad'::text) RETURNING m",
                "INSERT INTO t SELECT 3, 'mad' RETURNING m")) {
            Jdbc.Work work = connection -> Jdbc.rows(connection, sql);
            String answer = Jdbc.outcome(sides.proxied(), work);
            if (!answer.startsWith("0A000")) {
                assertThat(answer).as(sql).isEqualTo(Jdbc.outcome(sides.plain(), work));
            }
        }
    }

    @Test
    void followsChangesToTheTypeOrRefusesThem() throws SQLException {
        sides.both("ALTER TYPE mood ADD VALUE 'mad'");
        sides.both("ALTER TYPE mood RENAME TO temper");
        sides.both(
                "INSERT INTO t VALUES (3, 'mad'), (4, DEFAULT); ALTER TABLE t ALTER m SET DEFAULT 'sad'; INSERT INTO t (id) VALUES (5)");
        sides.both("ALTER TYPE temper RENAME VALUE 'sad' TO 'blue'");
        assertThatThrownBy(() -> Jdbc.execute(sides.proxied(), "DROP TYPE temper"))
                .hasFieldOrPropertyWithValue("SQLState", "2BP01");
        assertThatThrownBy(() -> Jdbc.execute(sides.proxied(), "DROP TYPE temper CASCADE"))
                .hasFieldOrPropertyWithValue("SQLState", "0A000");
        sides.query(ALL);
        Jdbc.execute(sides.proxied(), "SECURITY LABEL FOR blindfold ON COLUMN t.m IS NULL");
        sides.both("INSERT INTO t (id) VALUES (6)");
        assertThat(sides.query("SELECT m FROM t ORDER BY m")).startsWith("blue|blue|it's fine|glad|mad|");
        Jdbc.execute(sides.proxied(), "SECURITY LABEL FOR blindfold ON COLUMN t.m IS 'store'");
        sides.both("DROP SCHEMA " + sides.schema() + " CASCADE");
    }

    @Test
    void followsARenamedValueIntoArraysFieldsAndChecks() throws SQLException {
        sides.both("CREATE TYPE pair AS (word text, m mood)");
        sides.table("u", "m mood CHECK (m <> 'glad'), many mood[], p pair", "m order", "many store", "p store");
        sides.same("INSERT INTO u VALUES ('sad', '{{sad,NULL},{glad,sad}}', '(sad,sad)'), (NULL, '{}', '(,)')");
        sides.same("ALTER TYPE mood RENAME VALUE 'sad' TO 'downcast'");
        sides.same("ALTER TYPE mood RENAME VALUE 'glad' TO 'sad'");
        sides.same("SELECT * FROM u WHERE m < 'sad' OR m IS NULL");
        sides.same("SELECT m, m, count(*) FROM t GROUP BY ROLLUP (1, 2)");
        assertThat(sides.agree("INSERT INTO u VALUES ('sad')").state()).isEqualTo("23514");
    }

    private static String insert(Connection connection, String label) throws SQLException {
        try (PreparedStatement insert = connection.prepareStatement("INSERT INTO t VALUES (8, ?) RETURNING m")) {
            insert.setObject(1, label, Types.OTHER);
            ResultSet returned = insert.executeQuery();
            returned.next();
            return returned.getString(1);
        }
    }
}
