package dev.blindfold.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Stack;
import java.io.IOException;
import java.io.StringReader;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.postgresql.PGConnection;

/** With default planner settings, the database answers from indexes on ciphertext. */
class IndexUseTest {
    private static final int ROWS = 30_000;
    private static final Database PROXY = Stack.shared().proxied();

    @BeforeAll
    static void load() throws SQLException, IOException {
        PROXY.execute(
                "CREATE TABLE indexed (email text, salary integer, notes text, name text, login text)",
                "SECURITY LABEL FOR blindfold ON COLUMN indexed.email IS 'equality'",
                "SECURITY LABEL FOR blindfold ON COLUMN indexed.salary IS 'order'",
                "SECURITY LABEL FOR blindfold ON COLUMN indexed.notes IS 'search'",
                "SECURITY LABEL FOR blindfold ON COLUMN indexed.name IS 'like'",
                "SECURITY LABEL FOR blindfold ON COLUMN indexed.login IS 'nocase'");
        String rows = IntStream.range(0, ROWS)
                .mapToObj(i ->
                        "m%1$d@example.test\t%1$d\tcommon word%2$d Ο%2$dΣ\tN%1$05d\tLogin%1$d\n".formatted(i, i / 3))
                .collect(Collectors.joining());
        try (Connection connection = PROXY.connect()) {
            connection
                    .unwrap(PGConnection.class)
                    .getCopyAPI()
                    .copyIn("COPY indexed FROM STDIN", new StringReader(rows));
        }
        PROXY.execute(
                "CREATE INDEX ON indexed (email)",
                "CREATE INDEX ON indexed (salary)",
                "CREATE INDEX ON indexed (notes)",
                "CREATE INDEX ON indexed (name)",
                "CREATE INDEX ON indexed (lower(login))",
                "ANALYZE indexed");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            WHERE email = 'm77@example.test'                    | 1
            WHERE salary BETWEEN 500 AND 519                    | 20
            WHERE salary > 29990                                | 9
            ORDER BY salary DESC LIMIT 10                       | 10
            WHERE blindfold.has_words(notes, 'Word42')          | 3
            WHERE blindfold.has_words(notes, 'ο42ς')            | 3
            WHERE name LIKE '%12345%'                           | 1
            WHERE lower(login) = lower('LOGIN9')                | 1
            """)
    void scansAnIndex(String clause, int count) throws SQLException {
        String query = "SELECT * FROM indexed " + clause;
        assertThat(lines(query)).hasSize(count);
        assertThat(String.join("\n", lines("EXPLAIN " + query)))
                .contains("Index Scan")
                .doesNotContain("Seq Scan", "Sort");
    }

    private static List<String> lines(String sql) throws SQLException {
        List<String> lines = new ArrayList<>();
        try (Connection connection = PROXY.connect();
                Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(sql)) {
            while (rows.next()) {
                lines.add(rows.getString(1));
            }
        }
        return lines;
    }
}
