package dev.blindfold.benchmarks.tpch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Stack;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class TpchTest {
    private static final Workload WORKLOAD = new Workload(0.01);

    private static Connection plain;
    private static Connection proxied;

    @BeforeAll
    static void load() throws SQLException, IOException {
        Stack stack = Stack.shared();
        WORKLOAD.loadPlain(stack.plain());
        WORKLOAD.loadEncrypted(stack.proxied(), false);
        plain = stack.plain().connect();
        proxied = stack.proxied().connect();
    }

    @AfterAll
    static void disconnect() throws SQLException {
        plain.close();
        proxied.close();
    }

    static IntStream numbers() {
        return IntStream.rangeClosed(1, Workload.QUERIES);
    }

    @ParameterizedTest(name = "Q{0}")
    @MethodSource("numbers")
    void givesPlainPostgresAnswer(int number) throws SQLException {
        Answer expected = Answer.of(plain, WORKLOAD.query(number));
        assertThat(expected.rows()).isNotEmpty();
        assertThat(Answer.of(proxied, WORKLOAD.query(number))).isEqualTo(expected);
    }

    @Test
    void onlyTheKeysAreInTheClear() throws SQLException {
        assertThat(Stack.shared().behind().value("""
                SELECT string_agg(DISTINCT regexp_replace(column_name, '^[a-z]+_', ''), ' ')
                FROM information_schema.columns WHERE table_schema = 'public' AND data_type NOT IN ('bytea', 'ARRAY')
                """))
                .isEqualTo("custkey linenumber nationkey orderkey partkey regionkey suppkey");
    }

    /** The table of line items has 60,175 rows. A query that runs whole in the database fetches none. */
    @ParameterizedTest(name = "Q{0}")
    @CsvSource({
        "1, 60175",
        "2, 20",
        "3, 500",
        "4, 0",
        "5, 200",
        "6, 1500",
        "7, 200",
        "8, 100",
        "9, 4000",
        "10, 1600",
        "11, 1000",
        "12, 2",
        "13, 16500",
        "14, 1000",
        "15, 3000",
        "16, 1500",
        "17, 1000",
        "18, 30000",
        "19, 10",
        "20, 1000",
        "21, 0",
        "22, 2500"
    })
    void fetchesFewRowsToFinish(int number, long most) throws SQLException {
        assertThat(TpchBenchmark.rowsFetched(proxied, WORKLOAD.query(number))).isLessThanOrEqualTo(most);
    }
}
