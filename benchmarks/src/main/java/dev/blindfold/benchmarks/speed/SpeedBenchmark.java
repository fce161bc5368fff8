package dev.blindfold.benchmarks.speed;

import static java.util.Objects.requireNonNull;

import dev.blindfold.benchmarks.measure.Chart;
import dev.blindfold.benchmarks.measure.ChartFolder;
import dev.blindfold.benchmarks.measure.Race;
import dev.blindfold.benchmarks.measure.Table;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.ProxyProcess;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Each workload runs in short turns on each route, so that a change in the machine's speed reaches all alike. */
@Command(
        name = "speed",
        description = "Throughput by JDBC and by pgbench, beside plain PostgreSQL, pgbouncer and ShardingSphere-JDBC.")
public final class SpeedBenchmark implements Callable<Integer> {
    enum Driver {
        JDBC,
        PGBENCH
    }

    private enum Trait {
        /** ShardingSphere-JDBC can run it too. */
        RIVALLED,
        /** Each operation has a connection of its own. */
        RECONNECTING
    }

    private interface Operation {
        void run(Client client) throws SQLException;
    }

    private interface Turn {
        double rate(int route) throws Exception;
    }

    /** With no scripts, only JDBC runs it. */
    private record Workload(
            String name, String caption, Operation operation, List<Pgbench.Script> scripts, Set<Trait> traits) {
        Workload(String name, String caption, Operation operation, List<Pgbench.Script> scripts, Trait... traits) {
            this(name, caption, operation, scripts, Set.of(traits));
        }
    }

    // The routes, in order.
    private static final int PLAIN = 0;
    private static final int PGBOUNCER = 1;
    private static final int BLINDFOLD = 2;
    private static final int POOLED = 3;
    private static final int SHARDING_SPHERE = 4;

    @Option(names = "--clients", description = "Connections.")
    int clients = 4;

    @Option(names = "--rows", description = "Rows in each table of people.")
    int rows = 20_000;

    @Option(names = "--millis", description = "The length of one turn. pgbench takes whole seconds.")
    int millis = 1_000;

    @Option(
            names = "--warm-up",
            description = "Turns that are not counted, while the JVMs compile. pgbench gets a quarter.")
    int warmUp = 12;

    @Option(names = "--rounds", description = "Turns that are counted. The median is reported.")
    int rounds = 7;

    @Option(names = "--only", description = "Runs the workloads whose names contain this.")
    String only = "";

    @Option(names = "--by", split = ",", description = "The clients: ${COMPLETION-CANDIDATES}.")
    List<Driver> drivers = List.of(Driver.values());

    @Mixin
    ChartFolder charts = new ChartFolder();

    @Override
    public Integer call() throws Exception {
        Tables tables = new Tables(rows);
        List<Workload> workloads = workloads(tables).stream()
                .filter(workload -> workload.name().contains(only))
                .toList();
        String[] jvm = {"-XX:+UseSerialGC", "-Xmx512m"};
        try (Cluster cluster =
                        Cluster.start("synchronous_commit = off", "shared_buffers = 512MB", "max_wal_size = 4GB");
                Rivals rivals = new Rivals();
                ProxyProcess proxy = ProxyProcess.init(cluster.newDatabase())
                        .withJvmOptions(jvm)
                        .serve();
                ProxyProcess pooled = ProxyProcess.init(cluster.newDatabase())
                        .withJvmOptions(jvm)
                        .serve("--pool", "16")) {
            List<Route> routes = new ArrayList<>(List.of(
                    Route.to("plain", cluster.newDatabase()),
                    rivals.pgbouncer(cluster.newDatabase()),
                    Route.to("Blindfold", proxy.database()),
                    Route.to("Blindfold --pool", pooled.database())));
            for (int route = 0; route < routes.size(); route++) {
                tables.fill(routes.get(route), route >= BLINDFOLD);
            }
            if (drivers.contains(Driver.JDBC)
                    && workloads.stream().anyMatch(it -> it.traits().contains(Trait.RIVALLED))) {
                routes.add(shardingSphere(rivals, cluster.newDatabase(), tables.people()));
            }
            report(workloads, routes);
            startUp(proxy, routes.get(BLINDFOLD), tables.people());
        }
        return 0;
    }

    private static List<Workload> workloads(Tables tables) {
        People people = tables.people();
        People open = tables.open();
        Counters counters = tables.counters();
        List<Pgbench.Script> none = List.of();
        return List.of(
                new Workload("look-up", "look-up", people::lookUp, people.lookUpScript(), Trait.RIVALLED),
                new Workload("look-up, 10 times the rows", "10x rows", tables.crowd()::lookUp, none),
                new Workload("100-row read", "100 rows", people::readPage, people.readPageScript(), Trait.RIVALLED),
                new Workload("look-up with a literal", "literal", people::lookUpByLiteral, none, Trait.RIVALLED),
                new Workload("look-up in a plain table", "plain", open::lookUp, open.lookUpScript()),
                new Workload("the same with a literal", "plain, lit.", open::lookUpByLiteral, none),
                new Workload("upper(name) of one row", "upper", people::readUpper, people.readUpperScript()),
                new Workload(
                        "a new connection for each look-up",
                        "connect",
                        people::lookUp,
                        people.lookUpScript(),
                        Trait.RECONNECTING),
                new Workload("insert, no trigger", "insert", people::insert, people.insertScript(), Trait.RIVALLED),
                new Workload("insert, trigger in the database", "trigger", tables.stamped()::insert, none),
                new Workload("insert, trigger on the trusted side", "trusted", tables.tidied()::insert, none),
                new Workload("increment a counter", "counter", counters::increment, counters.incrementScript()),
                new Workload("TPC-C-style mix", "TPC-C", Orders::transact, OrderScripts.all()));
    }

    private void report(List<Workload> workloads, List<Route> routes) throws Exception {
        Table table = new Table(
                "per second",
                "by",
                "plain",
                "pgbouncer",
                "Blindfold",
                "with --pool",
                "ShardingSphere-JDBC",
                "Blindfold / pgbouncer",
                "with --pool / pgbouncer");
        Map<String, double[]> charted = new LinkedHashMap<>();
        try (Pgbench pgbench = new Pgbench(clients)) {
            for (Workload workload : workloads) {
                if (drivers.contains(Driver.JDBC)) {
                    boolean rivalled = workload.traits().contains(Trait.RIVALLED);
                    double[] rates = byJdbc(rivalled ? routes : routes.subList(0, SHARDING_SPHERE), workload);
                    add(table, workload, "JDBC", rates);
                    // A pool's new connections are so much cheaper than PostgreSQL's that they would dwarf the other
                    // bars.
                    if (!workload.traits().contains(Trait.RECONNECTING)) {
                        charted.put(workload.caption(), rates);
                    }
                }
                if (drivers.contains(Driver.PGBENCH) && !workload.scripts().isEmpty()) {
                    add(
                            table,
                            workload,
                            "pgbench",
                            compare(
                                    SHARDING_SPHERE,
                                    warmUp / 4,
                                    route -> pgbench.turn(
                                            requireNonNull(routes.get(route).database()),
                                            workload.scripts(),
                                            workload.traits().contains(Trait.RECONNECTING),
                                            millis)));
                }
            }
        } finally {
            table.print(clients + " clients, " + rows + " rows, "
                    + Runtime.getRuntime().availableProcessors() + " cores");
        }
        if (!charted.isEmpty()) {
            Chart chart = new Chart("Throughput", "share of plain PostgreSQL", List.copyOf(charted.keySet()));
            for (int route : List.of(PGBOUNCER, BLINDFOLD, POOLED)) {
                chart.add(
                        routes.get(route).name(),
                        charted.values().stream()
                                .mapToDouble(rates -> rates[route] / rates[PLAIN])
                                .toArray());
            }
            chart.writeBars(charts.file("speed"));
        }
    }

    private static void add(Table table, Workload workload, String driver, double[] rates) {
        table.add(
                workload.name(),
                driver,
                rates[PLAIN],
                rates[PGBOUNCER],
                rates[BLINDFOLD],
                rates[POOLED],
                rates.length > SHARDING_SPHERE ? rates[SHARDING_SPHERE] : "",
                rates[BLINDFOLD] / rates[PGBOUNCER],
                rates[POOLED] / rates[PGBOUNCER]);
    }

    /** Each route's median. */
    private double[] compare(int routes, int uncounted, Turn turn) throws Exception {
        double[][] rates = new double[routes][rounds];
        for (int round = -uncounted; round < rounds; round++) {
            for (int route = 0; route < routes; route++) {
                rates[route][Math.max(0, round)] = turn.rate(route);
            }
        }
        return Arrays.stream(rates).mapToDouble(Race::median).toArray();
    }

    private double[] byJdbc(List<Route> routes, Workload workload) throws Exception {
        List<Client> all = new ArrayList<>();
        try (ExecutorService threads = Executors.newFixedThreadPool(clients)) {
            for (int i = 0; i < routes.size() * clients; i++) {
                all.add(new Client(routes.get(i / clients), i % clients));
            }
            return compare(
                    routes.size(),
                    warmUp,
                    route -> turn(threads, all.subList(route * clients, (route + 1) * clients), workload));
        } finally {
            for (Client client : all) {
                client.close();
            }
        }
    }

    private double turn(ExecutorService threads, List<Client> connected, Workload workload)
            throws InterruptedException, ExecutionException {
        long start = System.nanoTime();
        long end = start + millis * 1_000_000L;
        List<Callable<Integer>> loops = Lists.map(connected, client -> () -> {
            int done = 0;
            for (; System.nanoTime() < end; done++) {
                if (workload.traits().contains(Trait.RECONNECTING)) {
                    client.reconnect();
                }
                workload.operation().run(client);
            }
            return done;
        });
        int total = 0;
        for (Future<Integer> done : threads.invokeAll(loops)) {
            total += done.get();
        }
        return total * 1e9 / (System.nanoTime() - start);
    }

    private static Route shardingSphere(Rivals rivals, Database database, People people) throws Exception {
        try (Client direct = new Client(Route.to("direct", database), 0)) {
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

    private static void startUp(ProxyProcess proxy, Route route, People people) throws SQLException {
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
