package dev.blindfold.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.sql.tree.Lists;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.ProxyProcess;
import dev.blindfold.testkit.Stack;
import java.io.IOException;
import java.io.StringReader;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/**
 * What a thief with a dump can tell of lookup and range, judged from the dump alone. The same measures must show the leaks of
 * equality and order, or they would prove nothing. Two proxies share the work.
 */
class LeakageTest {
    private static final int ROWS = 1000;
    private static final String BYTEA = "\\\\x";

    /** A cell's header, and the half of the nonce that one proxy's cells share. */
    private static final int COMMON_BYTES = 17;

    private static final Random RANDOM = new Random(20);
    private static final List<Integer> ALL_EQUAL = shuffled(_ -> 7);
    private static final List<Integer> MOSTLY_EQUAL = shuffled(n -> n % 10 == 0 ? n : 7);
    private static final List<Integer> DISTINCT = shuffled(n -> n);

    private static Stack stack;
    private static ProxyProcess second;
    private static int tables;

    /** The value of each id, and all that storing them added to the dump. */
    private record Stolen(List<Integer> values, Map<String, List<String>> fields) {
        List<String> ciphertexts() {
            return fields.keySet().stream()
                    .filter(it -> fields.get(it).getFirst().startsWith(BYTEA))
                    .toList();
        }

        /** Numbers of the catalog's own grow longer as it is used. */
        Map<String, List<Integer>> lengths() {
            Map<String, List<Integer>> lengths = new TreeMap<>();
            fields.forEach((column, all) -> lengths.put(
                    column,
                    all.stream()
                            .map(it -> it.matches("\\d+") ? 0 : it.length())
                            .sorted()
                            .toList()));
            return lengths;
        }

        /** How many times eight bytes of one row occur in an earlier row of the same column. */
        long repeatedWindows() {
            long repeated = 0;
            for (String column : ciphertexts()) {
                Set<String> seen = new HashSet<>();
                int from = BYTEA.length() + (column.matches("t\\.(word|amount)") ? 2 * COMMON_BYTES : 0);
                for (String hex : fields.get(column)) {
                    repeated += IntStream.iterate(from, at -> at + 16 <= hex.length(), at -> at + 2)
                            .mapToObj(at -> hex.substring(at, at + 16))
                            .distinct()
                            .filter(window -> !seen.add(window))
                            .count();
                }
            }
            return repeated;
        }

        /** The values, with the rows sorted by each column's bytes, and by where those stand in each other table. */
        List<List<Integer>> arrangements() {
            List<List<Integer>> all = new ArrayList<>();
            for (String column :
                    ciphertexts().stream().filter(it -> it.startsWith("t.")).toList()) {
                List<String> own = fields.get(column);
                all.add(sortedBy(Comparator.comparing(own::get)));
                for (String other : ciphertexts()) {
                    Map<String, Integer> places = new HashMap<>();
                    fields.get(other).forEach(field -> places.put(field, places.size()));
                    if (!other.startsWith("t.") && places.keySet().containsAll(own)) {
                        all.add(sortedBy(Comparator.comparing(row -> places.get(own.get(row)))));
                    }
                }
            }
            return all;
        }

        /** The most rows that a guess of one value for all the rows with one stored form could name. */
        long commonest() {
            return ciphertexts().stream()
                    .flatMap(column -> fields.get(column).stream()
                            .collect(Collectors.groupingBy(it -> it, Collectors.counting()))
                            .values()
                            .stream())
                    .reduce(0L, Math::max);
        }

        private List<Integer> sortedBy(Comparator<Integer> order) {
            return IntStream.range(0, ROWS)
                    .boxed()
                    .sorted(order)
                    .map(row -> values.get(Integer.parseInt(fields.get("t.id").get(row))))
                    .toList();
        }
    }

    @BeforeAll
    static void start() {
        stack = Stack.start();
        second = stack.proxy().twin().serve();
    }

    @AfterAll
    static void stop() {
        second.close();
        stack.close();
    }

    @Test
    void aDumpOfLookupAndRangeIsTheSameWhateverTheValues() throws Exception {
        Stolen equal = steal(ALL_EQUAL, "lookup", "range");
        Stolen skewed = steal(MOSTLY_EQUAL, "lookup", "range");
        Stolen distinct = steal(DISTINCT, "lookup", "range");
        assertThat(distinct.ciphertexts())
                .contains("t.word", "t.check", "t.tag", "t.amount", "t.bucket", "blindfold.ledger.tag");
        for (Stolen stolen : List.of(equal, skewed, distinct)) {
            assertThat(stolen.lengths()).isEqualTo(distinct.lengths());
            assertThat(stolen.repeatedWindows()).isZero();
            assertThat(stolen.commonest()).isOne();
        }
        assertThat(skewed.arrangements()).hasSize(7).noneMatch(LeakageTest::groupsEqualValues);
        assertThat(distinct.arrangements()).hasSize(7).noneMatch(LeakageTest::followsTheValues);
    }

    @Test
    void theSameMeasuresExposeEqualityAndOrder() throws Exception {
        Stolen skewed = steal(MOSTLY_EQUAL, "equality", "store");
        assertThat(skewed.repeatedWindows()).isPositive();
        assertThat(skewed.commonest()).isEqualTo(ROWS * 9 / 10);
        assertThat(skewed.arrangements()).anyMatch(LeakageTest::groupsEqualValues);
        assertThat(steal(DISTINCT, "store", "order").arrangements()).anyMatch(LeakageTest::followsTheValues);
    }

    @Test
    void aRareValueTakesAboutAsManyBuffersAmongTenTimesTheRows() throws SQLException {
        assertThat(buffers(20_000)).isLessThanOrEqualTo(buffers(2_000) + 6);
    }

    @Test
    void writersOnTwoProxiesAreFoundThroughEveryChangeOfKey() throws Exception {
        Database proxied = stack.proxied();
        proxied.execute(
                "CREATE TABLE busy (id serial, word text, amount int)",
                label("busy.word", "lookup"),
                label("busy.amount", "order"));
        String[] inserts = Collections.nCopies(25, "INSERT INTO busy (word, amount) VALUES ('same', 5)")
                .toArray(String[]::new);
        try (ExecutorService threads = Executors.newFixedThreadPool(4)) {
            List<CompletableFuture<Void>> writers = Stream.of(proxied, proxied, second.database(), second.database())
                    .map(side -> CompletableFuture.runAsync(() -> side.execute(inserts), threads))
                    .toList();
            stack.proxy().run("", "encrypt", "busy.amount", "range").orThrow();
            writers.forEach(CompletableFuture::join);
        }
        String count = "SELECT count(*) FROM busy WHERE word = 'same' AND amount > 4";
        assertThat(second.database().value(count)).isEqualTo("100");
        stack.proxy().run("", "verify", "--companions").orThrow();

        stack.behind()
                .execute("ALTER DATABASE " + stack.behind().name() + " SET log_parameter_max_length_on_error = 99");
        assertThat(stack.proxy().run("", "doctor").output()).contains("set log_parameter_max_length_on_error to 0");

        String key = stack.behind().value("SELECT key_id FROM blindfold.columns WHERE name = 'busy.word'");
        stack.behind()
                .execute(
                        "SET blindfold_ledger.purging = on",
                        "DELETE FROM blindfold.ledger WHERE key_id = " + key + " AND tag < '\\x80'");
        assertThat(stack.proxy().run("", "verify").output())
                .containsPattern("busy.word: 100 checked, [1-9]\\d+ damaged");
        stack.proxy().run("", "key", "rotate", "busy.word").orThrow();
        stack.proxy().run("", "key", "purge", "key-" + key).orThrow();
        assertThat(stack.behind().value("SELECT count(*) FROM blindfold.ledger WHERE key_id = " + key))
                .isEqualTo("0");
        assertThat(second.database().value(count)).isEqualTo("100");
    }

    private static int buffers(int rows) throws SQLException {
        String table = "people" + rows;
        stack.proxied()
                .execute(
                        "CREATE TABLE %s AS SELECT n AS id, 'p' || n AS mail FROM generate_series(1, %d) n"
                                .formatted(table, rows),
                        "ALTER TABLE " + table + " ADD PRIMARY KEY (id)",
                        label(table + ".mail", "lookup"),
                        "ANALYZE " + table);
        try (Connection connection = stack.proxied().connect()) {
            String explain = "EXPLAIN (ANALYZE, BUFFERS) SELECT id FROM " + table + " WHERE mail = 'p77'";
            // The first also reads the system catalogs.
            Tools.rows(connection, explain);
            String plan = String.join("\n", Tools.rows(connection, explain));
            assertThat(plan).contains("Index").doesNotContain("Seq Scan");
            String write =
                    String.join("\n", Tools.rows(connection, "EXPLAIN DELETE FROM " + table + " WHERE mail = 'p77'"));
            assertThat(write).contains("Index").doesNotContain("Seq Scan");
            Matcher buffers = Pattern.compile("Buffers: shared hit=(\\d+)(?: read=(\\d+))?")
                    .matcher(plan);
            assertThat(buffers.find()).isTrue();
            return Integer.parseInt(buffers.group(1))
                    + Integer.parseInt(Objects.requireNonNullElse(buffers.group(2), "0"));
        }
    }

    /** Stores the values in every way, a fifth of the rows each. */
    private static Stolen steal(List<Integer> values, String wordLabel, String amountLabel)
            throws SQLException, IOException {
        Dump before = Dump.of(stack.behind());
        String t = "loot" + tables++;
        IntFunction<String> row = id -> "(%d, 'word %04d', %2$d)".formatted(id, values.get(id));
        String insert = "INSERT INTO " + t + " VALUES ";
        stack.proxied()
                .execute(
                        "CREATE TABLE " + t
                                + " (id int PRIMARY KEY, word text DEFAULT 'word none', amount int DEFAULT 0)",
                        insert + fifth(0, row, ", "),
                        label(t + ".word", wordLabel),
                        label(t + ".amount", amountLabel),
                        "BEGIN",
                        insert + fifth(1, row, ", "),
                        "ROLLBACK",
                        insert + fifth(1, row, ", "));
        try (Connection connection = second.database().connect()) {
            Jdbc.execute(connection, fifth(2, id -> insert + row.apply(id), "; "));
            String lines = fifth(3, id -> "%d\tword %04d\t%2$d\n".formatted(id, values.get(id)), "");
            Jdbc.copier(connection).copyIn("COPY " + t + " FROM STDIN", new StringReader(lines));
        }
        stack.proxied()
                .execute(
                        "INSERT INTO %s (id) SELECT generate_series(%d, %d)".formatted(t, ROWS * 4 / 5, ROWS - 1),
                        "UPDATE %s t SET word = v.w, amount = v.a FROM (VALUES %s) v (id, w, a) WHERE t.id = v.id"
                                .formatted(t, fifth(4, row, ", ")));
        return new Stolen(values, Dump.of(stack.behind()).since(before));
    }

    /** Whether neighbours are equal more often than by chance, which varies by 0.006 for these values. */
    private static boolean groupsEqualValues(List<Integer> values) {
        double chance = values.stream()
                        .mapToDouble(value -> Collections.frequency(values, value) - 1)
                        .sum()
                / ROWS
                / (ROWS - 1);
        return IntStream.range(1, ROWS)
                                .filter(i -> values.get(i).equals(values.get(i - 1)))
                                .count()
                        / (ROWS - 1.0)
                > chance + 0.04;
    }

    /** Whether Spearman's correlation is five deviations from none. The values are their own ranks. */
    private static boolean followsTheValues(List<Integer> ranks) {
        double squares = IntStream.range(0, ROWS)
                .mapToDouble(i -> Math.pow(ranks.get(i) - i, 2))
                .sum();
        return Math.abs(1 - 6 * squares / (Math.pow(ROWS, 3) - ROWS)) > 5 / Math.sqrt(ROWS);
    }

    private static String fifth(int number, IntFunction<String> item, String separator) {
        return IntStream.range(number * ROWS / 5, (number + 1) * ROWS / 5)
                .mapToObj(item)
                .collect(Collectors.joining(separator));
    }

    private static List<Integer> shuffled(IntFunction<Integer> value) {
        List<Integer> values = Lists.generate(ROWS, value);
        Collections.shuffle(values, RANDOM);
        return values;
    }

    private static String label(String column, String words) {
        return "SECURITY LABEL FOR blindfold ON COLUMN " + column + " IS '" + words + "'";
    }
}
