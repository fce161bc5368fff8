package dev.blindfold.benchmarks.tpch;

import dev.blindfold.benchmarks.measure.Race;
import dev.blindfold.benchmarks.measure.Table;
import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.ProxyProcess;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Runs each query in turns on plain PostgreSQL and through the proxy, and compares every answer. */
@Command(name = "tpch", description = "The 22 TPC-H queries with all but the keys encrypted, against plain PostgreSQL.")
public final class TpchBenchmark implements Callable<Integer> {

    private static final Pattern ACTUAL_ROWS = Pattern.compile("\\(actual rows=(\\d+)");

    @Option(names = "--scale", description = "TPC-H's scale factor: 1 has six million line items.")
    double scale = 0.1;

    @Option(names = "--rounds", description = "Timed rounds, after one to warm up. The median is reported.")
    int rounds = 5;

    @Option(names = "--queries", split = ",", description = "Only the queries with these numbers.")
    int[] numbers = IntStream.rangeClosed(1, Workload.QUERIES).toArray();

    @Option(names = "--sum", description = "Add the label sum to each column that a query totals.")
    boolean sums;

    @Option(names = "--explain", description = "Print each query's EXPLAIN ANALYZE through the proxy.")
    boolean explain;

    @Override
    public Integer call() throws SQLException, IOException {
        if (!(scale > 0) || rounds < 1 || Arrays.stream(numbers).anyMatch(it -> it < 1 || it > Workload.QUERIES)) {
            System.err.println("The scale and the rounds must be positive, and the queries from 1 to 22.");
            return 2;
        }
        Workload workload = new Workload(scale);
        // Both databases fit in memory at the default scale, and neither is charged for a disk that it does not have.
        try (Cluster cluster = Cluster.start(
                        "shared_buffers = 1GB",
                        "work_mem = 64MB",
                        "random_page_cost = 1.1",
                        "jit = off",
                        "max_wal_size = 4GB");
                ProxyProcess proxy = ProxyProcess.init(cluster.newDatabase())
                        .withJvmOptions("-XX:+UseSerialGC", "-Xmx4g")
                        .serve()) {
            Database reference = cluster.newDatabase();
            long start = System.nanoTime();
            workload.loadPlain(reference);
            long middle = System.nanoTime();
            workload.loadEncrypted(proxy.database(), sums);
            System.out.printf(
                    "Generated, loaded and indexed in %.0f s plain and %.0f s encrypted.%n",
                    (middle - start) / 1e9, (System.nanoTime() - middle) / 1e9);
            try (Connection plain = reference.connect();
                    Connection proxied = proxy.database().connect()) {
                report(workload, plain, proxied);
            }
        }
        return 0;
    }

    void report(Workload workload, Connection plain, Connection proxied) throws SQLException {
        Table table = new Table("query", "rows", "plain, ms", "proxy, ms", "ratio", "rows fetched for finishing");
        double[] ratios = new double[numbers.length];
        for (int i = 0; i < numbers.length; i++) {
            String name = "Q" + numbers[i];
            String sql = workload.query(numbers[i]);
            Answer expected = Answer.of(plain, sql);
            if (explain) {
                System.out.printf("%n%s%n%s%n", name, explain(proxied, sql));
            }
            Race<Connection> race = new Race<>();
            for (Connection connection : List.of(plain, proxied)) {
                race.add(connection, 1, () -> check(name, connection, sql, expected));
            }
            Race.Times<Connection> times = race.run(Race.WALL, 1, rounds);
            ratios[i] = times.nanoseconds(proxied) / times.nanoseconds(plain);
            table.add(
                    name,
                    expected.rows().size(),
                    times.nanoseconds(plain) / 1e6,
                    times.nanoseconds(proxied) / 1e6,
                    ratios[i],
                    rowsFetched(proxied, sql));
        }
        table.print("TPC-H at scale " + scale + ", " + Runtime.getRuntime().availableProcessors()
                + " cores. Every answer equals plain PostgreSQL's.");
        System.out.printf(
                "%nMedian ratio: %s. Worst: %s.%n",
                Table.round(Race.median(ratios)),
                Table.round(Arrays.stream(ratios).max().orElseThrow()));
    }

    private static String explain(Connection proxied, String sql) throws SQLException {
        return Answer.of(proxied, "EXPLAIN (ANALYZE, TIMING OFF) " + sql).rows().stream()
                .map(List::getFirst)
                .collect(Collectors.joining("\n"));
    }

    /** What the top of the database's plan returned, if the proxy then finished it. */
    static long rowsFetched(Connection proxied, String sql) throws SQLException {
        String plan = explain(proxied, sql);
        if (!plan.startsWith("Finished by the proxy")) {
            return 0;
        }
        return Long.parseLong(
                ACTUAL_ROWS.matcher(plan).results().findFirst().orElseThrow().group(1));
    }

    private static void check(String name, Connection connection, String sql, Answer expected) {
        try {
            if (!Answer.of(connection, sql).equals(expected)) {
                throw new IllegalStateException(name + " gave another answer than plain PostgreSQL");
            }
        } catch (SQLException e) {
            throw new IllegalStateException(name + " failed", e);
        }
    }
}
