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
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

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

    /** Their subqueries read lineitem, but only the rows that the outer query asks about. */
    @ParameterizedTest(name = "Q{0}")
    @ValueSource(ints = {17, 20})
    void aCorrelatedSubqueryFetchesFewRows(int number) throws SQLException {
        assertThat(TpchBenchmark.rowsFetched(proxied, WORKLOAD.query(number))).isLessThan(1000);
    }
}
