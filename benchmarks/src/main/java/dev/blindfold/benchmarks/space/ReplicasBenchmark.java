package dev.blindfold.benchmarks.space;

import dev.blindfold.benchmarks.measure.Table;
import dev.blindfold.client.space.Field;
import dev.blindfold.client.space.Match;
import dev.blindfold.client.space.Operation;
import dev.blindfold.client.space.Template;
import dev.blindfold.client.space.Tuple;
import dev.blindfold.client.space.TupleSpace;
import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.ProxyProcess;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Each operation, on a single and a replicated space, plain and encrypted. The plain single space has no proxy. */
@Command(name = "replicas", description = "Latency and throughput of the tuple space, single beside replicated.")
public final class ReplicasBenchmark implements Callable<Integer> {
    private static final Duration PATIENCE = Duration.ofMinutes(1);
    private static final Template ALL = Template.of(Match.ANY);
    private static final Field ORDERED = Field.integer(Operation.ORDER);
    private static final Field SUMMED = Field.integer(Operation.SUM);
    private static final Field MULTIPLIED = Field.integer(Operation.PRODUCT);

    /** The operation with a number, which says whether its answer is right. */
    private interface Step {
        boolean run(TupleSpace space, String type, int number) throws SQLException, InterruptedException;
    }

    /** The tuples are what the space must hold for a given count of operations. */
    private record Case(String name, Field field, IntFunction<List<Tuple>> tuples, Step step) {}

    private record Subject(List<TupleSpace> clients, boolean encrypted) {}

    private record Timing(double[] milliseconds, double seconds) {}

    private static final List<Case> CASES = List.of(
            new Case("`out`, `<`", ORDERED, _ -> List.of(), ReplicasBenchmark::out),
            new Case("`out`, `+`", SUMMED, _ -> List.of(), ReplicasBenchmark::out),
            new Case("`out`, `&`", MULTIPLIED, _ -> List.of(), ReplicasBenchmark::out),
            new Case(
                    "`rdp`, a value of 100",
                    ORDERED,
                    _ -> numbers(100, 1),
                    (space, type, i) -> space.rdp(type, Template.of(i % 100)).isPresent()),
            new Case(
                    "`rdp`, a range of 100",
                    ORDERED,
                    _ -> numbers(100, 1),
                    (space, type, _) -> space.rdp(type, Template.of(Match.greaterThan(50)))
                            .filter(found -> found.integer(0) > 50)
                            .isPresent()),
            new Case(
                    "`rdp`, a word of 11 texts",
                    Field.text(Operation.SEARCH),
                    _ -> texts(),
                    (space, type, _) ->
                            space.rdp(type, Template.of(Match.words("hello"))).isPresent()),
            new Case(
                    "`rd`",
                    ORDERED,
                    _ -> numbers(100, 1),
                    (space, type, i) ->
                            space.rd(type, Template.of(i % 100), PATIENCE).isPresent()),
            new Case(
                    "`inp`",
                    ORDERED,
                    count -> numbers(count, 1),
                    (space, type, i) -> space.inp(type, Template.of(i)).isPresent()),
            new Case(
                    "`in`",
                    ORDERED,
                    count -> numbers(count, 1),
                    (space, type, i) -> space.in(type, Template.of(i), PATIENCE).isPresent()),
            new Case(
                    "`rdAll`, 100 tuples",
                    ORDERED,
                    _ -> numbers(100, 1),
                    (space, type, _) -> space.rdAll(type, ALL).size() == 100),
            new Case(
                    "`inAll`, 10 tuples",
                    ORDERED,
                    count -> numbers(count, 10),
                    (space, type, i) -> space.inAll(type, Template.of(i)).size() == 10),
            new Case(
                    "`rdSum`, 10 tuples",
                    SUMMED,
                    _ -> thousands(),
                    (space, type, _) -> space.rdSum(type, ALL).equals(Tuple.of(55_000))),
            new Case(
                    "`rdProd`, 10 tuples",
                    MULTIPLIED,
                    _ -> thousands(),
                    (space, type, _) -> space.rdProd(type, ALL).equals(Tuple.of(new BigDecimal("36288e32")))));

    @Option(
            names = "--operations",
            description = "Timed calls by one client. Each of the concurrent clients makes a quarter as many.")
    int operations = 100;

    @Option(names = "--clients", description = "Concurrent clients, for throughput.")
    int clients = 16;

    private final List<TupleSpace> opened = new ArrayList<>();

    @Override
    public Integer call() throws Exception {
        if (operations < 4 || clients < 1) {
            System.err.println("This needs at least four operations and one client.");
            return 2;
        }
        try (Cluster cluster = Cluster.start();
                ProxyProcess proxy = ProxyProcess.init(cluster.newDatabase())
                        .withJvmOptions("-XX:+UseSerialGC")
                        .serve();
                LocalReplicas replicas = new LocalReplicas()) {
            List<TupleSpace> replicated = connect(replicas.address());
            compare(List.of(
                    new Subject(connect(cluster.newDatabase().uri()), false),
                    new Subject(connect(proxy.database().uri()), true),
                    new Subject(replicated, false),
                    new Subject(replicated, true)));
            for (TupleSpace each : opened) {
                each.close();
            }
        }
        return 0;
    }

    private void compare(List<Subject> subjects) throws Exception {
        List<String> headings = List.of(
                "operation", "single, plain", "single, encrypted", "replicated, plain", "replicated, encrypted");
        Table latency = new Table(headings);
        Table throughput = new Table(headings);
        int many = clients * operations / 4;
        for (Case each : CASES) {
            List<Object> times = new ArrayList<>(List.of(each.name()));
            List<Object> rates = new ArrayList<>(times);
            for (Subject subject : subjects) {
                if (!subject.encrypted()
                        && (each.field().allows(Operation.SEARCH)
                                || each.field().allows(Operation.PRODUCT))) {
                    times.add("-");
                    rates.add("-");
                    continue;
                }
                String type = "case" + CASES.indexOf(each) + "_" + subject.encrypted();
                List<TupleSpace> all = subject.clients();
                for (TupleSpace client : all) {
                    client.crypt(
                            type,
                            subject.encrypted() ? each.field() : each.field().plain());
                }
                List<Tuple> tuples = each.tuples().apply(2 * many + operations);
                run(all, type, 0, tuples.size(), (space, _, i) -> {
                    space.out(type, tuples.get(i));
                    return true;
                });
                // The first run warms up.
                run(all, type, 0, many, each.step());
                rates.add(many / run(all, type, many, many, each.step()).seconds());
                double[] sorted = run(all.subList(0, 1), type, 2 * many, operations, each.step())
                        .milliseconds();
                Arrays.sort(sorted);
                times.add(
                        Table.round(sorted[operations / 2]) + " (" + Table.round(sorted[operations * 95 / 100]) + ")");
            }
            latency.add(times);
            throughput.add(rates);
        }
        latency.print("Latency of one client in ms: the median (and 95th percentile) of " + operations + " calls");
        throughput.print("Operations a second, from " + clients + " clients");
    }

    /** The clients share out the numbered operations. */
    private static Timing run(List<TupleSpace> spaces, String type, int first, int count, Step step)
            throws InterruptedException, ExecutionException {
        AtomicInteger next = new AtomicInteger();
        double[] milliseconds = new double[count];
        List<Callable<Boolean>> workers = spaces.stream()
                .<Callable<Boolean>>map(space -> () -> {
                    boolean right = true;
                    for (int i; (i = next.getAndIncrement()) < count; ) {
                        long start = System.nanoTime();
                        right &= step.run(space, type, first + i);
                        milliseconds[i] = (System.nanoTime() - start) / 1e6;
                    }
                    return right;
                })
                .toList();
        try (ExecutorService threads = Executors.newCachedThreadPool()) {
            long start = System.nanoTime();
            for (Future<Boolean> each : threads.invokeAll(workers)) {
                if (!each.get()) {
                    throw new IllegalStateException("a wrong answer in " + type);
                }
            }
            return new Timing(milliseconds, (System.nanoTime() - start) / 1e9);
        }
    }

    private List<TupleSpace> connect(String address) throws SQLException {
        List<TupleSpace> spaces = new ArrayList<>();
        while (spaces.size() < clients) {
            spaces.add(TupleSpace.connect(address));
        }
        opened.addAll(spaces);
        return spaces;
    }

    private static boolean out(TupleSpace space, String type, int number) throws SQLException {
        space.out(type, Tuple.of(number));
        return true;
    }

    private static List<Tuple> numbers(int count, int copies) {
        return IntStream.range(0, count * copies)
                .mapToObj(i -> Tuple.of(i / copies))
                .toList();
    }

    /** The paper's 1,000 to 10,000. */
    private static List<Tuple> thousands() {
        return IntStream.rangeClosed(1, 10).mapToObj(i -> Tuple.of(1000 * i)).toList();
    }

    /** As in the paper: ten of the same 100 words, and one that also has the word that is sought. */
    private static List<Tuple> texts() {
        String words = IntStream.range(1000, 1100).mapToObj(i -> "w" + i).collect(Collectors.joining(" "));
        return IntStream.rangeClosed(0, 10)
                .mapToObj(i -> Tuple.of(i < 10 ? words : words + " hello"))
                .toList();
    }
}
