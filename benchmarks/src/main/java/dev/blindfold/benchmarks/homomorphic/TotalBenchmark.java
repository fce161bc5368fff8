package dev.blindfold.benchmarks.homomorphic;

import dev.blindfold.benchmarks.measure.Race;
import dev.blindfold.benchmarks.measure.Table;
import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.ProxyProcess;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "total",
        description = "sum() through the proxy under the labels total and sum, against plain PostgreSQL.")
public final class TotalBenchmark implements Callable<Integer> {
    /** Rows repeat this many ciphertexts, which costs a sum the same and fills the tables sooner. */
    private static final int DISTINCT = 1000;

    private static final String PLAIN = "plain";
    private static final List<String> TABLES = List.of(PLAIN, "total", "sum");
    private static final List<String> TYPES = List.of("integer", "numeric(14,2)");

    @Option(names = "--thousands", description = "Thousands of rows.")
    int thousands = 1000;

    @Option(names = "--rounds", description = "Timed rounds, of which the median counts.")
    int rounds = 5;

    @Override
    public Integer call() throws SQLException {
        try (Cluster cluster = Cluster.start()) {
            Database database = cluster.newDatabase();
            try (ProxyProcess proxy = ProxyProcess.init(database)
                    .withJvmOptions("-XX:+UseSerialGC", "-Xmx512m")
                    .serve()) {
                Table table = new Table(
                        "type", "workers", "plain, ms", "total, ms", "sum, ms", "total / plain", "sum / total");
                for (String type : TYPES) {
                    TABLES.forEach(name -> fill(database, proxy.database(), name, type));
                    for (int workers : new int[] {0, 2}) {
                        Race.Times<String> times = race(database, proxy.database(), workers);
                        double plain = times.nanoseconds(PLAIN) / 1e6;
                        double total = times.nanoseconds("total") / 1e6;
                        double sum = times.nanoseconds("sum") / 1e6;
                        table.add(type, Integer.toString(workers), plain, total, sum, total / plain, sum / total);
                    }
                }
                table.print("SELECT sum(value) over %,d rows, by the clock. The plain table is read directly."
                        .formatted(thousands * DISTINCT));
            }
        }
        return 0;
    }

    private void fill(Database database, Database proxied, String name, String type) {
        proxied.execute(
                "DROP TABLE IF EXISTS " + name,
                "CREATE TABLE %s (id integer, value %s)".formatted(name, type),
                "INSERT INTO %s SELECT n, hashint4(n) / 7.0 FROM generate_series(1, %d) n".formatted(name, DISTINCT));
        if (!name.equals(PLAIN)) {
            proxied.execute("SECURITY LABEL FOR blindfold ON COLUMN %s.value IS '%1$s'".formatted(name));
        }
        database.execute(
                "INSERT INTO %s SELECT t.* FROM generate_series(2, %d), %1$s t".formatted(name, thousands),
                "VACUUM ANALYZE " + name,
                "CHECKPOINT");
    }

    private Race.Times<String> race(Database database, Database proxied, int workers) throws SQLException {
        try (Connection direct = database.connect();
                Connection through = proxied.connect()) {
            for (Connection connection : List.of(direct, through)) {
                values(connection, "SELECT set_config('max_parallel_workers_per_gather', '" + workers + "', false)");
            }
            List<String> expected = values(direct, "SELECT sum(value) FROM " + PLAIN);
            Race<String> race = new Race<>();
            for (String name : TABLES) {
                race.add(name, 1, () -> {
                    if (!values(name.equals(PLAIN) ? direct : through, "SELECT sum(value) FROM " + name)
                            .equals(expected)) {
                        throw new IllegalStateException("wrong total under " + name);
                    }
                });
            }
            return race.run(Race.WALL, 2, rounds);
        }
    }

    private static List<String> values(Connection connection, String sql) {
        try (Statement statement = connection.createStatement();
                ResultSet result = statement.executeQuery(sql)) {
            List<String> values = new ArrayList<>();
            while (result.next()) {
                values.add(result.getString(1));
            }
            return values;
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }
}
