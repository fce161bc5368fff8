package dev.blindfold.benchmarks.sizes;

import static java.util.Objects.requireNonNull;

import dev.blindfold.benchmarks.measure.Table;
import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.ProxyProcess;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;

/** Labels the only column of a table, and weighs the table before and after. */
@Command(name = "sizes", description = "The bytes that a row takes under each label.")
public final class SizesBenchmark implements Callable<Integer> {
    private record Sample(String name, String expression, List<String> labels) {}

    private static final int ROWS = 5_000;
    private static final List<Sample> SAMPLES = List.of(
            new Sample(
                    "integer",
                    "n",
                    List.of(
                            "store",
                            "lookup",
                            "range",
                            "equality",
                            "order",
                            "order, ope=boldyreva",
                            "total",
                            "sum",
                            "product")),
            new Sample(
                    "numeric(12,2)",
                    "(n * 1.25)::numeric(12,2)",
                    List.of("store", "equality", "order", "range, total", "order, sum")),
            new Sample(
                    "text: 5 words, 40 bytes",
                    "regexp_replace(md5(n::text) || 'wxyz', '(.{8})', '\\1 ', 'g') COLLATE \"C\"",
                    List.of("store", "store, sign=ecdsa", "lookup", "equality", "order", "nocase", "search", "like")));

    @Override
    public Integer call() throws SQLException {
        Table table = new Table("value", "label", "plain", "labelled", "times");
        try (Cluster cluster = Cluster.start()) {
            Database behind = cluster.newDatabase();
            try (ProxyProcess proxy = ProxyProcess.start(behind)) {
                for (Sample sample : SAMPLES) {
                    for (String label : sample.labels()) {
                        proxy.database()
                                .execute("CREATE TABLE sample AS SELECT %s AS v FROM generate_series(1, %d) n"
                                        .formatted(sample.expression(), ROWS));
                        double plain = bytesPerRow(behind);
                        proxy.database().execute("SECURITY LABEL FOR blindfold ON COLUMN sample.v IS '" + label + "'");
                        double labelled = bytesPerRow(behind);
                        table.add(sample.name(), label, plain, labelled, labelled / plain);
                        proxy.database().execute("DROP TABLE sample");
                    }
                }
            }
        }
        table.print("Bytes a row, with PostgreSQL's own row header and without indexes");
        return 0;
    }

    private static double bytesPerRow(Database database) throws SQLException {
        database.execute("VACUUM FULL sample");
        return Double.parseDouble(requireNonNull(database.value("SELECT pg_table_size('sample')"))) / ROWS;
    }
}
