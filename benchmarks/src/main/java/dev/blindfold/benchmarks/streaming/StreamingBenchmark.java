package dev.blindfold.benchmarks.streaming;

import dev.blindfold.benchmarks.measure.Table;
import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.ProxyProcess;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Every value but the row's number is under {@code store}, so the database can do none of the work. */
@Command(name = "streaming", description = "Finished queries over millions of rows, with a small heap.")
public final class StreamingBenchmark implements Callable<Integer> {
    private static final int ROWS_PER_GROUP = 4;
    private static final int SMALL_PART = 100;
    private static final int QUICK_RUNS = 101;

    private record Question(String name, String sql, int runs) {}

    private record Outcome(List<String> rows, double milliseconds) {}

    private static final String FIRST = "SELECT id, amount FROM %s WHERE amount > 900 LIMIT 1";

    private static final List<Question> QUESTIONS = List.of(
            new Question("filter and sum", "SELECT count(*), sum(amount) FROM large WHERE amount % 3 = 1", 1),
            new Question("top 3", "SELECT id, amount FROM large ORDER BY amount DESC, id LIMIT 3", 1),
            new Question(
                    "HAVING, four rows to a group",
                    "SELECT customer, sum(amount) FROM large GROUP BY customer HAVING sum(amount) > 3000",
                    1),
            new Question("LIMIT 1", FIRST.formatted("large"), QUICK_RUNS),
            new Question("LIMIT 1, a hundredth of the rows", FIRST.formatted("small"), QUICK_RUNS));

    @Option(names = "--heap", description = "The proxy's heap, in MB.")
    int heap = 256;

    @Option(names = "--rows", description = "Rows in the table.")
    int rows = 3_000_000;

    @Override
    public Integer call() throws SQLException {
        Table table = new Table("query", "rows returned", "plain, ms", "proxy, ms", "same answer");
        boolean allSame = true;
        // Otherwise a scan could begin where another has stopped, and LIMIT would give other rows.
        try (Cluster cluster = Cluster.start("synchronize_seqscans = off");
                ProxyProcess proxy = ProxyProcess.init(cluster.newDatabase())
                        .withJvmOptions("-Xmx" + heap + "m", "-XX:+UseSerialGC")
                        .serve()) {
            Database plain = cluster.newDatabase();
            for (Database database : List.of(plain, proxy.database())) {
                load(database, "large", rows, !database.equals(plain));
                load(database, "small", rows / SMALL_PART, !database.equals(plain));
            }
            try (Connection direct = plain.connect();
                    Connection proxied = proxy.database().connect()) {
                // The finishing database starts at its first use.
                run(proxied, QUESTIONS.getLast());
                for (Question question : QUESTIONS) {
                    Outcome expected = run(direct, question);
                    Outcome actual = run(proxied, question);
                    boolean same = expected.rows().equals(actual.rows());
                    allSame &= same;
                    table.add(
                            question.name(),
                            actual.rows().size(),
                            "%.1f".formatted(expected.milliseconds()),
                            "%.1f".formatted(actual.milliseconds()),
                            same ? "yes" : "NO");
                }
            }
        } finally {
            table.print("%,d rows, and a heap of %d MB".formatted(rows, heap));
        }
        return allSame ? 0 : 1;
    }

    /** A group's rows lie far apart, so that no batch holds a whole one. */
    private static void load(Database database, String name, int count, boolean labelled) {
        database.execute("""
                CREATE TABLE %s AS SELECT n AS id, n %% %d AS customer, (hashint4(n) & 2147483647) %% 1000 AS amount
                FROM generate_series(1, %d) n""".formatted(name, Math.max(1, count / ROWS_PER_GROUP), count));
        for (String column : labelled ? List.of("customer", "amount") : List.<String>of()) {
            database.execute("SECURITY LABEL FOR blindfold ON COLUMN %s.%s IS 'store'".formatted(name, column));
        }
        database.execute("VACUUM ANALYZE " + name);
    }

    /** The sorted rows, and the median time. */
    private static Outcome run(Connection connection, Question question) throws SQLException {
        List<String> rows = new ArrayList<>();
        double[] times = new double[question.runs()];
        for (int run = 0; run < times.length; run++) {
            rows.clear();
            long start = System.nanoTime();
            try (Statement statement = connection.createStatement();
                    ResultSet result = statement.executeQuery(question.sql())) {
                while (result.next()) {
                    rows.add(result.getString(1) + " " + result.getString(2));
                }
            }
            times[run] = (System.nanoTime() - start) / 1e6;
        }
        Arrays.sort(times);
        return new Outcome(rows.stream().sorted().toList(), times[times.length / 2]);
    }
}
