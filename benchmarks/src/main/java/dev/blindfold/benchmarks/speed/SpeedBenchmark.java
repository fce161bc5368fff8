package dev.blindfold.benchmarks.speed;

import dev.blindfold.benchmarks.measure.Chart;
import dev.blindfold.benchmarks.measure.ChartFolder;
import dev.blindfold.benchmarks.measure.Race;
import dev.blindfold.benchmarks.measure.Table;
import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.ProxyProcess;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Each workload runs in short turns on each route, so that a change in the machine's speed reaches all alike. */
@Command(
        name = "speed",
        description = "Throughput over JDBC, beside plain PostgreSQL, pgbouncer and ShardingSphere-JDBC.")
public final class SpeedBenchmark implements Callable<Integer> {
    private interface Operation {
        void run(Client client) throws SQLException;
    }

    private record Workload(String name, String caption, Operation operation, boolean shardingSphere) {}

    private static final int ROWS = 20_000;

    private final People people = new People("people", ROWS);
    private final People crowd = new People("crowd", 10 * ROWS);
    private final People open = new People("unlabelled", ROWS);
    private final People stamped = new People("stamped", ROWS);
    private final People tidied = new People("tidied", ROWS);

    @Option(names = "--clients", description = "Connections, each with a thread.")
    int clients = 4;

    @Option(names = "--millis", description = "The length of one turn.")
    int millis = 1_000;

    @Option(names = "--warm-up", description = "Turns that are not counted, while the JVMs compile.")
    int warmUp = 12;

    @Option(names = "--rounds", description = "Turns that are counted. The median is reported.")
    int rounds = 7;

    @Option(names = "--only", description = "Runs the workloads whose names contain this.")
    String only = "";

    @Mixin
    ChartFolder charts = new ChartFolder();

    @Override
    public Integer call() throws Exception {
        try (Cluster cluster =
                        Cluster.start("synchronous_commit = off", "shared_buffers = 512MB", "max_wal_size = 4GB");
                Rivals rivals = new Rivals();
                ProxyProcess proxy = ProxyProcess.init(cluster.newDatabase())
                        .withJvmOptions("-XX:+UseSerialGC", "-Xmx512m")
                        .serve()) {
            Database plain = cluster.newDatabase();
            List<Route> routes = new ArrayList<>(List.of(
                    new Route("plain", () -> plain.connect(), false),
                    rivals.pgbouncer(cluster.newDatabase()),
                    new Route("Blindfold", () -> proxy.database().connect(), true)));
            for (Route route : routes) {
                fill(route);
            }
            routes.add(shardingSphere(rivals, cluster.newDatabase()));
            report(routes);
            startUp(proxy, routes.get(2));
        }
        return 0;
    }

    private void report(List<Route> routes) throws Exception {
        List<Workload> workloads = Stream.of(
                        new Workload("look-up", "look-up", people::lookUp, true),
                        new Workload("look-up, 10 times the rows", "10x rows", crowd::lookUp, false),
                        new Workload("100-row read", "100 rows", people::readPage, true),
                        new Workload("look-up with a literal", "literal", people::lookUpByLiteral, true),
                        new Workload("look-up in a plain table", "plain", open::lookUp, false),
                        new Workload("the same with a literal", "plain, lit.", open::lookUpByLiteral, false),
                        new Workload("insert, no trigger", "insert", people::insert, true),
                        new Workload("insert, trigger in the database", "trigger", stamped::insert, false),
                        new Workload("insert, trigger on the trusted side", "trusted", tidied::insert, false),
                        new Workload("TPC-C-style mix", "TPC-C", Orders::transact, false))
                .filter(workload -> workload.name().contains(only))
                .toList();
        Table table = new Table(
                "per second", "plain", "pgbouncer", "Blindfold", "ShardingSphere-JDBC", "Blindfold / pgbouncer");
        List<double[]> results = new ArrayList<>();
        for (Workload workload : workloads) {
            double[] rates = compare(workload.shardingSphere() ? routes : routes.subList(0, 3), workload.operation());
            table.add(
                    workload.name(),
                    rates[0],
                    rates[1],
                    rates[2],
                    rates.length > 3 ? rates[3] : "",
                    rates[2] / rates[1]);
            results.add(rates);
        }
        table.print(
                clients + " clients, " + ROWS + " rows, " + Runtime.getRuntime().availableProcessors() + " cores");
        Chart chart = new Chart(
                "Throughput",
                "share of plain PostgreSQL",
                workloads.stream().map(Workload::caption).toList());
        List.of(1, 2)
                .forEach(route -> chart.add(
                        routes.get(route).name(),
                        results.stream()
                                .mapToDouble(rates -> rates[route] / rates[0])
                                .toArray()));
        chart.writeBars(charts.file("speed"));
    }

    private double[] compare(List<Route> routes, Operation operation) throws Exception {
        double[][] rates = new double[routes.size()][rounds];
        List<Client> all = new ArrayList<>();
        try (ExecutorService threads = Executors.newFixedThreadPool(clients)) {
            for (int i = 0; i < routes.size() * clients; i++) {
                all.add(new Client(routes.get(i / clients), i % clients));
            }
            for (int round = -warmUp; round < rounds; round++) {
                for (int route = 0; route < routes.size(); route++) {
                    rates[route][Math.max(0, round)] =
                            turn(threads, all.subList(route * clients, (route + 1) * clients), operation);
                }
            }
        } finally {
            for (Client client : all) {
                client.close();
            }
        }
        return Arrays.stream(rates).mapToDouble(Race::median).toArray();
    }

    private double turn(ExecutorService threads, List<Client> connected, Operation operation)
            throws InterruptedException, ExecutionException {
        long start = System.nanoTime();
        long end = start + millis * 1_000_000L;
        List<Callable<Integer>> loops = connected.stream()
                .<Callable<Integer>>map(client -> () -> {
                    int done = 0;
                    for (; System.nanoTime() < end; done++) {
                        operation.run(client);
                    }
                    return done;
                })
                .toList();
        int total = 0;
        for (Future<Integer> done : threads.invokeAll(loops)) {
            total += done.get();
        }
        return total * 1e9 / (System.nanoTime() - start);
    }

    private void fill(Route route) throws SQLException {
        try (Client client = new Client(route, 0)) {
            for (People table : List.of(people, crowd, open, stamped, tidied)) {
                table.create(client, route.labels() && !table.equals(open));
                table.load(client);
            }
            stamped.addTrigger(client, "NEW.id := abs(NEW.id)");
            tidied.addTrigger(client, "NEW.email := lower(NEW.email)");
            Orders.create(client, route.labels());
            client.runUnprepared("VACUUM ANALYZE");
        }
    }

    private Route shardingSphere(Rivals rivals, Database database) throws Exception {
        try (Client direct = new Client(new Route("direct", () -> database.connect(), false), 0)) {
            people.create(direct, false);
            Route route = rivals.shardingSphere(
                    database,
                    Path.of(System.getProperty("blindfold.root", "."), "benchmarks/target/shardingsphere-class-path"));
            try (Client client = new Client(route, 0)) {
                people.load(client);
            }
            direct.runUnprepared("VACUUM ANALYZE");
            return route;
        }
    }

    private void startUp(ProxyProcess proxy, Route route) throws SQLException {
        double[] seconds = new double[3];
        for (int i = 0; i < seconds.length; i++) {
            proxy.stop();
            long start = System.nanoTime();
            proxy.restart();
            try (Client client = new Client(route, 0)) {
                people.lookUp(client);
            }
            seconds[i] = (System.nanoTime() - start) / 1e9;
        }
        System.out.println("From starting the proxy to its first answer: " + Table.round(Race.median(seconds)) + " s");
    }
}
