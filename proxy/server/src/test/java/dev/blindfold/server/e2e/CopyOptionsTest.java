package dev.blindfold.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Stack;
import java.io.StringReader;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The options that PostgreSQL 16 to 18 added. An older server's errors for them are compared in the same way. */
class CopyOptionsTest {
    private static final String FAULTY =
            "1\t{1}\tab\t5\nx\t{2}\tab\t5\n3\t{3\tab\t5\n4\t{4}\ttoo long\t5\n5\t{5}\tcd\ty\n6\t{6}\tef\t7\n";

    private Twins both;

    @BeforeEach
    void createTable() throws SQLException {
        both = new Twins(Stack.shared());
        both.table(
                "crates",
                "id int DEFAULT 99, slots int[], mark varchar(3) DEFAULT 'new', weight int CHECK (weight > 0),"
                        + " number bigint DEFAULT floor(random())",
                "mark equality",
                "weight store",
                "number store");
    }

    @AfterEach
    void close() throws SQLException {
        both.query("SELECT * FROM crates ORDER BY 1, 2, 3, 4, 5");
        both.closeAndDrop();
    }

    @Test
    void aFieldCanAskForItsDefault() {
        load("(DEFAULT '\\D')", "\\D\t{1}\t\\D\t1\n2\t{2}\t\\\\D\t2\n");
        load("(FORMAT csv, DEFAULT 'D', FORCE_NULL *)", "D,,D,1\n2,{2},\"D\",\"\"\n");
        load("(FORMAT csv, DEFAULT '', NULL 'N', FORCE_NOT_NULL *)", ",{},N,1\n");
        load("(DEFAULT 'D')", "1\t{1}\tab\t1\n2\t{2}\tab\tD\n");
        load("(DEFAULT 'D')", "1\tD\tab\t1\n");
        both.copyIn("COPY crates (id, number) FROM STDIN (DEFAULT 'D')", "1\tD\n2\t-5\n3\tD\n");
    }

    @Test
    void rowsWithBadFieldsCanBeSkipped() {
        for (String options : List.of(
                "ON_ERROR ignore",
                "ON_ERROR 'IGNORE', LOG_VERBOSITY verbose",
                "ON_ERROR ignore, LOG_VERBOSITY silent",
                "ON_ERROR ignore, REJECT_LIMIT 4",
                "ON_ERROR ignore, REJECT_LIMIT 3",
                "ON_ERROR stop, LOG_VERBOSITY default")) {
            load("(" + options + ")", FAULTY);
        }
        load("(ON_ERROR ignore)", FAULTY.repeat(60));
        load("(ON_ERROR ignore)", "x\t{1}\n1\t{1}\n");
        load("(ON_ERROR ignore)", "x\t{1}\tab\t1\n1\t{1}\tab\t-1\n");
    }

    @Test
    void badOptionsGiveTheServersErrors() {
        for (String options : List.of(
                "DEFAULT '\\N'",
                "DEFAULT E'a\\nb'",
                "DEFAULT E'a\\tb'",
                "FORMAT csv, DEFAULT 'a\"'",
                "FORMAT binary, DEFAULT 'D'",
                "FORMAT binary, ON_ERROR ignore",
                "ON_ERROR never",
                "ON_ERROR",
                "ON_ERROR stop, ON_ERROR stop",
                "LOG_VERBOSITY loud",
                "REJECT_LIMIT 1",
                "ON_ERROR ignore, REJECT_LIMIT 0",
                "ON_ERROR ignore, REJECT_LIMIT -1",
                "ON_ERROR ignore, REJECT_LIMIT 'few'",
                "FORCE_NULL *")) {
            assertThat(load("(" + options + ")", "")).doesNotStartWith("COPY");
        }
        for (String options : List.of("DEFAULT 'D'", "ON_ERROR stop", "LOG_VERBOSITY verbose", "NULL 0", "NULL -1")) {
            both.copyOut("COPY (SELECT max(mark) FROM crates) TO STDOUT (" + options + ")");
        }
    }

    @Test
    void skippingIsRefusedWhereOnlyTheDatabaseCanJudge() throws SQLException {
        both.both("CREATE DOMAIN even AS int CHECK (VALUE % 2 = 0); ALTER TABLE crates ADD bay even");
        Jdbc.Work load = connection -> ""
                + Jdbc.copier(connection)
                        .copyIn("COPY crates (bay) FROM STDIN (ON_ERROR ignore)", new StringReader("1\n"));
        assertThat(Jdbc.outcome(both.proxied(), load))
                .startsWith(both.plain().getMetaData().getDatabaseMajorVersion() < 17 ? "42601" : "0A000");
    }

    /** The notices are part of the outcome. */
    private String load(String options, String data) {
        String sql = "COPY crates (id, slots, mark, weight) FROM STDIN " + options;
        return both.sameOutcome(sql, connection -> {
            connection.clearWarnings();
            StringBuilder outcome =
                    new StringBuilder("COPY " + Jdbc.copier(connection).copyIn(sql, new StringReader(data)));
            for (SQLWarning notice = connection.getWarnings(); notice != null; notice = notice.getNextWarning()) {
                outcome.append('\n').append(notice.getMessage());
            }
            return outcome.toString();
        });
    }
}
