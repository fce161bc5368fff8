package dev.blindfold.server.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Stack;
import java.io.IOException;
import java.io.InputStream;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Each paragraph of {@code plans.txt} is a query, then the nodes and hints that EXPLAIN shows for it. */
class GoldenPlansTest {
    private static final int ROWS = 2000;
    private static Twins twins;

    @BeforeAll
    static void load() throws SQLException {
        twins = new Twins(Stack.shared());
        twins.same("CREATE TABLE shop (id int PRIMARY KEY, city text, owner text, motto text)");
        twins.same(
                "CREATE TABLE sale (id int PRIMARY KEY, shop int, day date, kind text, price numeric(8,2), memo text, tip int)");
        twins.same(
                "INSERT INTO shop SELECT n, 'city ' || n % 3, 'owner ' || n, 'motto ' || n FROM generate_series(1, 50) n");
        twins.same("""
                INSERT INTO sale SELECT n, n %% 50, date '2020-01-01' + n %% 9, 'kind ' || n %% 4,
                    CASE WHEN n = 7 THEN 'NaN' WHEN n %% 11 > 0 THEN n / 8.0 - 99 END, 'memo ' || n, nullif(n %% 5, 1)
                FROM generate_series(1, %d) n""".formatted(ROWS));
        twins.label("shop.owner", "store");
        twins.label("shop.motto", "like");
        twins.label("sale.day", "order");
        twins.label("sale.kind", "equality");
        twins.label("sale.price", "sum");
        twins.label("sale.memo", "store");
        twins.same("ANALYZE shop, sale");
    }

    @AfterAll
    static void disconnect() throws SQLException {
        twins.close();
    }

    static Stream<String> paragraphs() throws IOException {
        try (InputStream in = GoldenPlansTest.class.getResourceAsStream("plans.txt")) {
            return Stream.of(new String(in.readAllBytes(), UTF_8)
                    .replaceAll("(?m)^--.*\n", "")
                    .strip()
                    .split("\n\n"));
        }
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("paragraphs")
    void placesTheNodes(String paragraph) {
        String query = paragraph.lines().findFirst().orElseThrow();
        twins.same(query);
        List<String> lines = explain(query);
        Stream<String> nodes = lines.getFirst().startsWith("Finished by the proxy")
                ? lines.stream()
                        .skip(2)
                        .takeWhile(line -> !line.startsWith("  Trusted side"))
                        .map(line -> line.substring(2).replace("\"", "").replace(twins.schema() + ".", ""))
                : Stream.of("database  all of it");
        assertThat(shortened(query + nodes.collect(Collectors.joining("\n", "\n", ""))))
                .isEqualTo(shortened(paragraph));
    }

    /** Where a long line is cut depends on the length of the schema's name. */
    private static String shortened(String plan) {
        return plan.replaceAll("(?m)^(.{100}).*[.]{3}$", "$1");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            SELECT sum(price) FROM sale WHERE id > 7                                     | true  | false
            SELECT kind, sum(price) FROM sale GROUP BY kind                              | true  | false
            SELECT shop, sum(price), avg(price * tip - 1) FROM sale GROUP BY shop        | false | true
            SELECT id FROM sale GROUP BY id HAVING sum(price) FILTER (WHERE tip > 2) > 9 | false | true
            SELECT id, (SELECT sum(price) FROM sale WHERE shop = s.id + 1) FROM shop s   | false | true
            SELECT least(id, 20), sum(price), sum(tip * price) FROM sale GROUP BY 1      | true  | true
            """)
    void smallGroupsSendCellsInThePlaceOfPaillierTotals(String query, boolean totals, boolean cells) {
        twins.same(query);
        String plan = String.join("\n", explain("(VERBOSE) " + query));
        assertThat(plan.contains("paillier_sum")).as(plan).isEqualTo(totals);
        assertThat(plan.contains("array_agg")).as(plan).isEqualTo(cells);
    }

    @Test
    void paillierCiphertextsLeaveALongRowAndTheOtherColumnsStay() throws SQLException {
        twins.same("CREATE TABLE wide (a int, b int, c int, d int, note text)");
        twins.same("INSERT INTO wide SELECT n, n, n, n, repeat('x', 300) FROM generate_series(1, 20) n");
        List<String> columns = List.of("a", "b", "c", "d");
        columns.forEach(column -> twins.label("wide." + column, "sum, key=wide"));
        twins.same("INSERT INTO wide SELECT * FROM wide");
        twins.same("SELECT sum(a), avg(b + d) FROM wide");
        twins.same("SELECT reloptions FROM pg_class WHERE oid = 'wide'::regclass");
        String table = " FROM pg_class WHERE oid = '%s.wide'::regclass".formatted(twins.schema());
        Database behind = Stack.shared().behind();
        assertThat(Long.parseLong(behind.value("SELECT pg_relation_size(oid)" + table)))
                .isLessThan(40 * 1500);

        columns.forEach(column -> twins.label("wide." + column, "store, key=wide"));
        assertThat(behind.value("SELECT count(reloptions)" + table)).isEqualTo("0");
    }

    @Test
    void aPlanDoesNotOutliveThePrimaryKeyThatItReliesOn() {
        twins.same("CREATE TABLE pair (id int PRIMARY KEY, word text)");
        twins.label("pair.word", "store");
        twins.same("INSERT INTO pair VALUES (1, 'one')");
        twins.same("PREPARE words AS SELECT DISTINCT id, word FROM pair");
        twins.same("EXECUTE words");
        twins.same("ALTER TABLE pair DROP CONSTRAINT pair_pkey");
        twins.same("INSERT INTO pair VALUES (1, 'two'), (1, 'one')");
        assertThat(twins.same("EXECUTE words").rows()).hasSize(2);
    }

    private static List<String> explain(String query) {
        return twins.throughProxy("EXPLAIN " + query).rows().stream()
                .map(List::getFirst)
                .toList();
    }
}
