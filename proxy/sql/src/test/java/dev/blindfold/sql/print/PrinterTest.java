package dev.blindfold.sql.print;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.StatementBuilder;
import dev.blindfold.sql.tree.Statement;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PrinterTest {
    private static final List<String> OPERATORS = List.of(
            "+",
            "-",
            "*",
            "^",
            "||",
            "=",
            "<",
            "AND",
            "OR",
            "LIKE",
            "IS DISTINCT FROM",
            "AT TIME ZONE",
            "OPERATOR(s.+)");
    private static final List<String> WRAPPERS = List.of(
            "NOT %s",
            "- %s",
            "%s IS NULL",
            "%s::int[]",
            "%s COLLATE \"C\"",
            "%s BETWEEN a AND b",
            "%s NOT IN (1, -2)",
            "(%s)[1:]",
            "%s = ANY (SELECT 1)");

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT DISTINCT ON (1, b) E'\\\\''', x'1F', \"a\"\"b\" AS \"select\", interval '1' day, current_time(2) FROM ONLY s.t TABLESAMPLE system (5) REPEATABLE (1)",
                "SELECT f(VARIADIC a), g(x => 1), count(*) FILTER (WHERE a), sum(DISTINCT a ORDER BY b USING <), mode() WITHIN GROUP (ORDER BY a DESC NULLS LAST)",
                "SELECT sum(a) OVER (PARTITION BY b ORDER BY c GROUPS BETWEEN 1 PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE TIES), (r).f, ROW(), ARRAY[[1], [2]]",
                "SELECT a FROM t GROUP BY GROUPING SETS ((), (1, b), ROLLUP (c)), CUBE (d) HAVING grouping(a) = 0 ORDER BY 1 OFFSET 2 FETCH FIRST 3 ROWS WITH TIES",
                "WITH RECURSIVE w (n) AS MATERIALIZED (VALUES (1) UNION ALL (SELECT n FROM w LIMIT 1)) SELECT n FROM w, LATERAL (SELECT) l FULL JOIN u ON true FOR KEY SHARE OF u SKIP LOCKED",
                "SELECT * FROM ROWS FROM (f(), g()) WITH ORDINALITY r (a, b), json_to_record('{}') j (k int, l text)",
                "SELECT * FROM ROWS FROM (f(), g() AS (k int, l text)) WITH ORDINALITY r (a) GROUP BY DISTINCT a, CUBE (l)",
                "WITH RECURSIVE w AS (SELECT 1) SEARCH BREADTH FIRST BY a, b SET s CYCLE a SET c TO date 'epoch' DEFAULT NULL USING p SELECT 1",
                "INSERT INTO t (a[1:], b, c.d[2]) VALUES (1, 2, 3)",
                "MERGE INTO t USING u ON a WHEN NOT MATCHED THEN INSERT (a[1], b) VALUES (1, 2)",
                "INSERT INTO t AS x (a) OVERRIDING USER VALUE VALUES (DEFAULT) ON CONFLICT (a, lower(b)) WHERE c DO UPDATE SET d[1] = excluded.d WHERE e RETURNING a",
                "MERGE INTO t USING u JOIN v ON a ON b WHEN MATCHED AND c THEN DELETE WHEN MATCHED THEN UPDATE SET a = 1 WHEN NOT MATCHED THEN INSERT (a) VALUES (2)",
                "WITH d AS (DELETE FROM t USING u WHERE a RETURNING *) UPDATE t SET (a, b) = (1, CASE c WHEN 1 THEN 2 END) FROM d"
            })
    void printsWhatParsesBackTheSame(String sql) {
        assertRoundTrip(sql);
    }

    @Test
    void keepsTheGroupingOfRandomExpressions() {
        Random random = new Random(1);
        for (int i = 0; i < 2_000; i++) {
            assertRoundTrip("SELECT " + expression(random, 4));
        }
    }

    private static String expression(Random random, int depth) {
        if (depth == 0) {
            return List.of("a", "-1", "2.5", "'x'", "$1", "NULL").get(random.nextInt(6));
        }
        String left = "(" + expression(random, depth - 1) + ")";
        return random.nextInt(3) == 0
                ? WRAPPERS.get(random.nextInt(WRAPPERS.size())).formatted(left)
                : left + " " + OPERATORS.get(random.nextInt(OPERATORS.size())) + " ("
                        + expression(random, random.nextInt(depth)) + ")";
    }

    private static void assertRoundTrip(String sql) {
        Statement tree = build(sql);
        assertThat(build(Printer.print(tree).sql())).as(sql).isEqualTo(tree);
    }

    private static Statement build(String sql) {
        return StatementBuilder.statement(ParsedStatement.parse(sql).node());
    }
}
