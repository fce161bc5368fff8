package dev.blindfold.benchmarks.speed;

import dev.blindfold.benchmarks.measure.Race;
import dev.blindfold.benchmarks.measure.Table;
import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.ProxyProcess;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "lookup", description = "The labels lookup and range, beside equality and order.")
public final class LookupBenchmark implements Callable<Integer> {
    private static final Pattern BUFFERS = Pattern.compile("Buffers: shared(?: hit=(\\d+))?(?: read=(\\d+))?");
    private static final Pattern ROWS = Pattern.compile("\\(actual rows=(\\d+)");
    private static final int SAMPLES = 21;

    /** Spreads the amounts over the heap. */
    private static final long STRIDE = 7919;

    private interface Operation {
        void run(String table) throws SQLException;
    }

    @Option(names = "--rows", description = "Of the large tables. The small one has a tenth.")
    int rows = 1_000_000;

    @Option(names = "--rounds", description = "Turns that are counted, after as many that are not.")
    int rounds = 9;

    @Option(names = "--repeats", description = "Look-ups or inserts in one turn.")
    int repeats = 2_000;

    private int added;

    @Override
    public Integer call() throws SQLException {
        try (Cluster cluster = Cluster.start("synchronous_commit = off", "shared_buffers = 1GB", "max_wal_size = 4GB");
                ProxyProcess proxy = ProxyProcess.init(cluster.newDatabase())
                        .withJvmOptions("-XX:+UseSerialGC", "-Xmx512m")
                        .serve();
                Client client = new Client(Route.to("Blindfold", proxy.database()), 0)) {
            double revealing = load(client, "revealing", rows, "equality", "order");
            double hiding = load(client, "hiding", rows, "lookup", "range");
            load(client, "small", rows / 10, "lookup", "range");
            client.runUnprepared("CREATE INDEX ON revealing (email)");
            client.runUnprepared("CREATE INDEX ON revealing (amount)");
            client.runUnprepared("VACUUM ANALYZE");

            Table table = new Table("", "equality, order", "lookup, range", "ratio");
            table.add("labelling both columns, seconds", revealing, hiding, hiding / revealing);
            int few = Math.max(1, repeats / 200);
            compare(
                    table,
                    "a rare value, per second",
                    repeats,
                    name -> client.run(
                            "SELECT id, email FROM " + name + " WHERE email = ?", email(1 + client.below(rows))));
            compare(table, "a 1% range, per second", few, name -> {
                int low = client.below(rows - rows / 100);
                client.run(
                        "SELECT id, amount FROM " + name + " WHERE amount >= ? AND amount < ?", low, low + rows / 100);
            });
            compare(
                    table,
                    "the last 10 in order, per second",
                    few,
                    name -> client.run("SELECT id, amount FROM " + name + " ORDER BY amount DESC LIMIT 10"));
            double small = buffers(client, "small");
            double large = buffers(client, "hiding");
            double fetched = fetchedPerMatch(client);
            compare(
                    table,
                    "an insert of one row, per second",
                    repeats,
                    name -> client.run(
                            "INSERT INTO " + name + " VALUES (?, ?, ?)",
                            rows + ++added,
                            email(rows + added),
                            client.below(rows)));
            table.print("One client, " + rows + " rows");
            System.out.printf(
                    "%nA lookup of a rare value reads %s buffers among %d rows, and %s among %d.%nA 1%% range fetches at most %s times its matches.%n",
                    Table.round(large), rows, Table.round(small), rows / 10, Table.round(fetched));
        }
        return 0;
    }

    /** Returns the seconds that the labels take. */
    private static double load(Client client, String table, int count, String emailLabel, String amountLabel)
            throws SQLException {
        client.runUnprepared("CREATE TABLE " + table + " (id integer PRIMARY KEY, email text, amount integer)");
        client.runUnprepared(
                "INSERT INTO %s SELECT n, 'person' || n || '@example.test', n::bigint * %d %% %3$d FROM generate_series(1, %3$d) n"
                        .formatted(table, STRIDE, count));
        long start = System.nanoTime();
        client.runUnprepared("SECURITY LABEL FOR blindfold ON COLUMN " + table + ".email IS '" + emailLabel + "'");
        client.runUnprepared("SECURITY LABEL FOR blindfold ON COLUMN " + table + ".amount IS '" + amountLabel + "'");
        return (System.nanoTime() - start) / 1e9;
    }

    private void compare(Table table, String what, int times, Operation operation) {
        Race<String> race = new Race<>();
        for (String name : List.of("revealing", "hiding")) {
            race.add(name, times, () -> {
                try {
                    operation.run(name);
                } catch (SQLException e) {
                    throw new IllegalStateException(e);
                }
            });
        }
        Race.Times<String> taken = race.run(Race.WALL, rounds, rounds);
        double revealing = 1e9 / taken.nanoseconds("revealing");
        double hiding = 1e9 / taken.nanoseconds("hiding");
        table.add(what, revealing, hiding, hiding / revealing);
    }

    /** The median, with those of the ledger. */
    private double buffers(Client client, String table) throws SQLException {
        double[] samples = new double[SAMPLES];
        for (int i = 0; i < SAMPLES; i++) {
            samples[i] = explained(
                    client,
                    "SELECT id, email FROM " + table + " WHERE email = '" + email(1 + client.below(rows / 10)) + "'",
                    BUFFERS);
        }
        return Race.median(samples);
    }

    /** The worst of several ranges. */
    private double fetchedPerMatch(Client client) throws SQLException {
        double worst = 0;
        for (int i = 0; i < SAMPLES; i++) {
            int low = client.below(rows - rows / 100);
            String query = "SELECT id FROM hiding WHERE amount >= " + low + " AND amount < " + (low + rows / 100);
            worst = Math.max(
                    worst,
                    explained(client, query, ROWS) / client.runUnprepared(query).size());
        }
        return worst;
    }

    /** The sum of a pattern's numbers, where it first matches the database's plan. */
    private static double explained(Client client, String query, Pattern figure) throws SQLException {
        String plan = String.join("\n", client.runUnprepared("EXPLAIN (ANALYZE, BUFFERS, TIMING OFF) " + query));
        Matcher found = figure.matcher(plan);
        if (!found.find()) {
            throw new IllegalStateException("the plan lacks the figure:\n" + plan);
        }
        return IntStream.rangeClosed(1, found.groupCount())
                .mapToDouble(group -> Double.parseDouble(Objects.requireNonNullElse(found.group(group), "0")))
                .sum();
    }

    private static String email(int id) {
        return "person" + id + "@example.test";
    }
}
