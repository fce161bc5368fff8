package dev.blindfold.replicas;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.client.space.Field;
import dev.blindfold.client.space.Match;
import dev.blindfold.client.space.Operation;
import dev.blindfold.client.space.Template;
import dev.blindfold.client.space.Tuple;
import dev.blindfold.client.space.TupleSpace;
import dev.blindfold.replicas.History.Step;
import dev.blindfold.replicas.History.Verb;
import dev.blindfold.testkit.Machine;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Concurrent clients that make random calls on one type, which must be empty and is left so. */
final class ConcurrentClients {
    private static final String TYPE = "load";
    private static final int CLIENTS = 4;
    private static final int STEPS = Integer.getInteger("blindfold.replicas.steps", 10);
    private static final long SEED = Long.getLong("blindfold.seed", 1);
    private static final List<Verb> VERBS = List.of(Verb.values());
    private static final int RANGE = 1000;

    private final AtomicLong clock = new AtomicLong();
    private final Queue<Step> steps = new ConcurrentLinkedQueue<>();

    private ConcurrentClients() {}

    /** Asserts that the answers are linearizable, and each tuple taken once. The fault strikes a third of the way in. */
    static void check(String address, Runnable fault) throws Exception {
        new ConcurrentClients().run(address, fault);
    }

    static void check(String address) throws Exception {
        check(address, () -> {});
    }

    private void run(String address, Runnable fault) throws Exception {
        try (TupleSpace space = TupleSpace.connect(address);
                ExecutorService threads = Executors.newCachedThreadPool()) {
            space.crypt(TYPE, Field.integer(Operation.ORDER, Operation.SUM));
            // Whatever the seed, there is a tuple to omit, one to bring back, and a sum to get wrong.
            for (int i = 1; i <= 3; i++) {
                call(space, Verb.OUT, -i);
            }
            for (Verb verb : List.of(Verb.INP, Verb.RD_ALL, Verb.RD_SUM)) {
                call(space, verb, Long.MIN_VALUE);
            }
            List<Future<Void>> clients = IntStream.range(0, CLIENTS)
                    .mapToObj(i -> threads.submit(() -> client(address, i)))
                    .toList();
            Machine.await(
                    "the clients",
                    () -> steps.size() >= CLIENTS * STEPS / 3
                            || clients.stream().anyMatch(Future::isDone));
            fault.run();
            for (Future<Void> client : clients) {
                client.get();
            }
            call(space, Verb.IN_ALL, Long.MIN_VALUE);
        }
        assertThat(steps.stream().filter(step -> step.verb().takes()).flatMap(step -> step.answer().stream()))
                .containsExactlyInAnyOrderElementsOf(steps.stream()
                        .filter(step -> step.verb() == Verb.OUT)
                        .map(Step::operand)
                        .toList());
        assertThat(History.isLinearizable(List.copyOf(steps)))
                .as("linearizable: %s", steps)
                .isTrue();
    }

    private Void client(String address, int number) throws SQLException, InterruptedException {
        Random random = new Random(SEED * 7919 + number * 104_729L);
        long distinct = (long) CLIENTS * STEPS;
        try (TupleSpace space = TupleSpace.connect(address)) {
            for (int i = 0; i < STEPS; i++) {
                Verb verb = random.nextInt(3) == 0 ? Verb.OUT : VERBS.get(random.nextInt(VERBS.size()));
                long rough = random.nextInt(RANGE) * distinct;
                call(space, verb, verb == Verb.OUT ? rough + (long) number * STEPS + i : rough - RANGE / 4 * distinct);
            }
        }
        return null;
    }

    private void call(TupleSpace space, Verb verb, long operand) throws SQLException, InterruptedException {
        Template template = Template.of(Match.atLeast(operand));
        long called = clock.incrementAndGet();
        Stream<Tuple> answer = switch (verb) {
            case OUT -> {
                space.out(TYPE, Tuple.of(operand));
                yield Stream.empty();
            }
            case RDP -> space.rdp(TYPE, template).stream();
            case INP -> space.inp(TYPE, template).stream();
            case IN -> space.in(TYPE, template, Duration.ofMillis(300)).stream();
            case RD_ALL -> space.rdAll(TYPE, template).stream();
            case IN_ALL -> space.inAll(TYPE, template).stream();
            case RD_SUM -> Stream.of(space.rdSum(TYPE, template));
        };
        steps.add(new Step(
                verb, operand, answer.map(tuple -> tuple.integer(0)).toList(), called, clock.incrementAndGet()));
    }
}
