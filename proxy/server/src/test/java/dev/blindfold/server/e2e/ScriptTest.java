package dev.blindfold.server.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Stack;
import java.io.IOException;
import java.io.InputStream;
import java.sql.SQLException;
import java.util.List;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Runs each script through the proxy and on plain PostgreSQL. A statement must succeed alike on both, unless its last
 * comment says that it {@code fails} alike on both, is {@code refused} by the proxy, or {@code shows its constant}
 * in words of the proxy's own.
 */
class ScriptTest {
    /** DDL slows as the catalog grows, and a routine is judged by the tables of its names in every schema. */
    @AfterEach
    void startAfresh() {
        Stack.endShared();
    }

    @ParameterizedTest
    @CsvSource({
        "database, prepareThreshold=-1",
        "finishing, preferQueryMode=simple",
        "subqueries, preferQueryMode=extended",
        "names, preferQueryMode=extended",
        "writes, preferQueryMode=extended",
        "merges, prepareThreshold=-1",
        "calls, preferQueryMode=simple",
        "plpgsql, preferQueryMode=extended",
        "overloads, preferQueryMode=extended",
        "tableless, preferQueryMode=simple",
        "tableless, preferQueryMode=extended",
        "collations, preferQueryMode=extended",
        "types, prepareThreshold=-1",
        "functions, preferQueryMode=extended",
        "surroundings, preferQueryMode=extended",
        "views, preferQueryMode=extended",
        "session, preferQueryMode=simple",
        "session, preferQueryMode=extended"
    })
    void agreesWithPlainPostgresql(String script, String mode) throws SQLException, IOException {
        try (Twins twins = new Twins(Stack.shared(), mode)) {
            statements("tables").forEach(sql -> run(twins, sql));
            SoftAssertions softly = new SoftAssertions();
            statements(script).forEach(sql -> softly.check(() -> run(twins, sql)));
            softly.assertAll();
        }
    }

    @Tag("long")
    @ParameterizedTest
    @CsvSource({
        "database, preferQueryMode=simple",
        "finishing, prepareThreshold=-1",
        "merges, preferQueryMode=simple",
        "calls, prepareThreshold=-1",
        "plpgsql, preferQueryMode=simple",
        "types, preferQueryMode=simple"
    })
    void agreesInAnotherModeToo(String script, String mode) throws SQLException, IOException {
        agreesWithPlainPostgresql(script, mode);
    }

    @Test
    void agreesOnBatchesOfWrites() throws SQLException, IOException {
        agreesWithPlainPostgresql("batches", "preferQueryMode=extended");
    }

    @Test
    void agreesUnderEachRuleOfThePlanner() throws SQLException, IOException {
        agreesWithPlainPostgresql("plans", "preferQueryMode=extended");
    }

    @Test
    void agreesOnNestedReads() throws SQLException, IOException {
        agreesWithPlainPostgresql("nested", "preferQueryMode=extended");
    }

    /** An older database rejects most of it, and then so must the proxy. */
    @Test
    void agreesOnSyntaxFromLaterVersions() throws SQLException, IOException {
        try (Twins twins = new Twins(Stack.shared(), "preferQueryMode=simple")) {
            boolean hasAll = twins.plain().getMetaData().getDatabaseMajorVersion() >= 18;
            statements("tables").forEach(sql -> run(twins, sql));
            SoftAssertions softly = new SoftAssertions();
            for (String sql : statements("recent")) {
                if (hasAll) {
                    softly.check(() -> run(twins, sql));
                } else if (sql.startsWith("SECURITY LABEL")) {
                    assertThat(twins.throughProxy(sql).state())
                            .as("its table may not have been made")
                            .isIn("", "42P01");
                } else if (!sql.endsWith("/* refused */")) {
                    softly.check(() -> twins.agree(sql));
                }
            }
            softly.assertAll();
        }
    }

    private static void run(Twins twins, String sql) {
        if (sql.startsWith("SECURITY LABEL")) {
            assertThat(twins.throughProxy(sql.replace("key=", "key=" + twins.schema()))
                            .message())
                    .as(sql)
                    .isEmpty();
        } else if (sql.endsWith("/* refused */")) {
            Answer answer = twins.throughProxy(sql);
            assertThat(answer.state()).as("%s%n%s", sql, answer.message()).isEqualTo("0A000");
        } else if (sql.endsWith("/* shows its constant */")) {
            assertThat(twins.throughProxy(sql).rows().toString()).as(sql).contains(Twins.WORD);
        } else if (sql.endsWith("/* fails */")) {
            assertThat(twins.agree(sql).state()).as(sql).isNotEmpty();
        } else {
            twins.same(sql);
        }
    }

    private static List<String> statements(String script) throws IOException {
        try (InputStream in = ScriptTest.class.getResourceAsStream("scripts/" + script + ".sql")) {
            return List.of(new String(in.readAllBytes(), UTF_8)
                    .replaceAll("(?m)^--.*\n", "")
                    .split(";\n(?! )"));
        }
    }
}
