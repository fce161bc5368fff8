package dev.blindfold.replicas;

import static dev.blindfold.client.space.Match.ANY;
import static dev.blindfold.client.space.Operation.EQUALITY;
import static dev.blindfold.client.space.Operation.ORDER;
import static dev.blindfold.client.space.Operation.PRODUCT;
import static dev.blindfold.client.space.Operation.SEARCH;
import static dev.blindfold.client.space.Operation.SUM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import dev.blindfold.client.space.Field;
import dev.blindfold.client.space.Match;
import dev.blindfold.client.space.Template;
import dev.blindfold.client.space.Tuple;
import dev.blindfold.client.space.TupleSpace;
import dev.blindfold.replicas.client.Administration;
import dev.blindfold.replicas.protocol.Envelope;
import dev.blindfold.replicas.protocol.Link;
import dev.blindfold.replicas.protocol.Packet;
import dev.blindfold.replicas.protocol.SpaceCommand;
import dev.blindfold.replicas.protocol.SpaceRequest;
import dev.blindfold.replicas.protocol.Tls;
import dev.blindfold.replicas.setup.ClientFile;
import dev.blindfold.replicas.setup.Membership;
import dev.blindfold.testkit.Machine;
import dev.blindfold.testkit.Stack;
import java.math.BigDecimal;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class ReplicatedSpaceTest {
    private static final Duration PATIENCE = Duration.ofMinutes(3);
    private static final List<Object> TEXTS =
            List.of("", "a", "a b", "ab", "B A", "é", "\uFFFD", "😀 b", "ΟΔΟΣ", "οδος a");
    private static final List<Object> INTEGERS = List.of(Long.MIN_VALUE, -256, -1, 0, 1, 3, 255, Long.MAX_VALUE);
    private static final List<Object> DECIMALS = Stream.of(
                    "-" + "9".repeat(29), "-0.000000001", "0", "0.5", "1", "1.25", "1e28")
            .<Object>map(BigDecimal::new)
            .toList();

    private interface Call {
        Object on(TupleSpace space) throws SQLException;
    }

    private static Replicas replicas;

    @BeforeAll
    static void start() {
        replicas = new Replicas();
    }

    @AfterAll
    static void stop() {
        replicas.close();
    }

    @Test
    void answersAsTheSingleSpaceDoes() throws SQLException {
        Field[] fields = {
            Field.text(ORDER, SEARCH), Field.integer(ORDER, SUM, PRODUCT), Field.decimal(ORDER, SUM, PRODUCT),
            Field.text(EQUALITY), Field.decimal(ORDER, SUM).plain(),
                    Field.text(ORDER).plain()
        };
        List<List<Object>> values = List.of(TEXTS, INTEGERS, DECIMALS, TEXTS, DECIMALS, TEXTS);
        List<Function<Object, Object>> matches =
                List.of(value -> value, Match::not, Match::lessThan, Match::atMost, Match::greaterThan, Match::atLeast);
        Random random = new Random(Long.getLong("blindfold.seed", 1));
        try (TupleSpace single = TupleSpace.connect(Stack.shared().proxied().uri());
                TupleSpace replicated = replicas.connect()) {
            single.crypt("same", fields);
            replicated.crypt("same", fields);
            for (int step = 0; step < 10 * Integer.getInteger("blindfold.replicas.steps", 10); step++) {
                Tuple tuple =
                        new Tuple(values.stream().map(all -> pick(random, all)).toList());
                Object[] wanted =
                        Collections.nCopies(fields.length, (Object) ANY).toArray();
                for (int i = random.nextInt(3); i > 0; i--) {
                    int field = random.nextInt(fields.length);
                    wanted[field] = pick(random, matches).apply(pick(random, values.get(field)));
                }
                if (random.nextInt(5) == 0) {
                    wanted[0] = Match.words(pick(random, List.of("A", "b a", "οδος", "ΟΔΟΣ", "É")));
                }
                Template template = Template.of(wanted);
                Call out = space -> {
                    space.out("same", tuple);
                    return "";
                };
                Call call = step < 15 || random.nextInt(4) == 0
                        ? out
                        : pick(
                                random,
                                List.<Call>of(
                                        space -> space.rdp("same", template),
                                        space -> space.inp("same", template),
                                        space -> space.rdAll("same", template),
                                        space -> space.rdAll("same", template),
                                        space -> space.rdSum("same", template),
                                        space -> space.rdProd("same", template)));
                assertThat(outcome(call, replicated)).as("step %d", step).isEqualTo(outcome(call, single));
            }
            Template all = Template.of(ANY, ANY, ANY, ANY, ANY, ANY);
            assertThat(replicated.inAll("same", all)).isNotEmpty().isEqualTo(single.inAll("same", all));
            assertThat(replicated.rdSum("same", all)).isEqualTo(Tuple.of(0, 0, 0));
            assertThat(replicated.rdProd("same", all)).isEqualTo(Tuple.of(1, 1));
        }
    }

    @Test
    void noReplicaHoldsAValueAWordOrTheKey() throws Exception {
        try (TupleSpace space = replicas.connect()) {
            space.crypt(
                    "letters",
                    Field.text(EQUALITY),
                    Field.text(ORDER),
                    Field.text(SEARCH),
                    Field.text(),
                    Field.text().plain());
            space.out("letters", Tuple.of("Quillon", "Zephyrine", "hello marmalade", "undisclosed", "postmarked"));
            assertThat(space.rdAll(
                            "letters",
                            Template.of("Quillon", Match.atLeast("Zephyrine"), Match.words("marmalade"), ANY, ANY)))
                    .hasSize(1);
        }
        replicas.awaitLevel();
        StringBuilder held = new StringBuilder(
                replicas.value(
                        1,
                        "SELECT string_agg(encode(b, 'escape'), '') FROM (SELECT entry FROM replica.tuples UNION ALL SELECT token FROM replica.tokens UNION ALL SELECT answer FROM replica.sessions) t (b)"));
        assertThat(held).contains("postmarked");
        try (Stream<Path> files = Files.walk(replicas.home(1))) {
            files.filter(Files::isRegularFile).forEach(file -> held.append(Machine.textOf(file)));
        }
        byte[] key = replicas.owner().spaceKey().reveal();
        assertThat(Stream.of(
                        "Quillon",
                        "Zephyrine",
                        "marmalade",
                        "undisclosed",
                        Base64.getEncoder().encodeToString(key)))
                .noneMatch(held.toString()::contains);
    }

    @Test
    void waitersAreWokenAndTheRestTimeOut() throws Exception {
        try (ExecutorService threads = Executors.newCachedThreadPool();
                TupleSpace space = replicas.connect();
                TupleSpace reader = replicas.connect();
                TupleSpace taker = replicas.connect();
                TupleSpace quitter = replicas.connect()) {
            space.crypt("awaited", Field.text(EQUALITY));
            // Longer than the test waits, so only being woken ends them.
            Duration forever = Duration.ofDays(365_000);
            Future<Optional<Tuple>> read = threads.submit(() -> reader.rd("awaited", Template.of("kept"), forever));
            Future<Optional<Tuple>> taken = threads.submit(() -> taker.in("awaited", Template.of("taken"), forever));
            Future<Optional<Tuple>> never = threads.submit(() -> quitter.in("awaited", Template.of("absent"), forever));
            try {
                assertThat(space.in("awaited", Template.of(ANY), Duration.ofSeconds(1)))
                        .isEmpty();
                assertThat(List.of(read, taken)).noneMatch(Future::isDone);
                space.out("awaited", Tuple.of("kept"));
                space.out("awaited", Tuple.of("taken"));
                assertThat(read).succeedsWithin(PATIENCE).isEqualTo(Optional.of(Tuple.of("kept")));
                assertThat(taken).succeedsWithin(PATIENCE).isEqualTo(Optional.of(Tuple.of("taken")));
            } finally {
                threads.shutdownNow();
            }
            assertThatThrownBy(never::get).hasCauseInstanceOf(InterruptedException.class);
            assertThat(space.rdAll("awaited", Template.of(ANY))).containsExactly(Tuple.of("kept"));
        }
    }

    @Test
    void clientsThatDefineOneTypeAtOnceShareItsKeys() throws Exception {
        Callable<Void> client = () -> {
            try (TupleSpace own = replicas.connect()) {
                own.crypt("raced", Field.text(EQUALITY));
                own.out("raced", Tuple.of("here"));
                return null;
            }
        };
        try (ExecutorService threads = Executors.newCachedThreadPool();
                TupleSpace space = replicas.connect()) {
            for (Future<Void> each : threads.invokeAll(Collections.nCopies(3, client))) {
                each.get();
            }
            assertThat(space.rdAll("raced", Template.of("here"))).hasSize(3);
            assertThatThrownBy(() -> space.crypt("raced", Field.text()))
                    .hasMessageContaining("already defined, as (text =)");
        }
    }

    @Test
    void onlyTheClientsThatTheOwnerAdmitsAreServed() throws Exception {
        Administration owner = new Administration(replicas.owner(), PATIENCE);
        Path file = replicas.newFile();
        owner.addClient("worker", file);
        Administration worker = new Administration(ClientFile.read(file), PATIENCE);
        assertThat(worker.clients()).containsExactly("owner", "worker");
        Path refused = replicas.newFile();
        assertFails("42501", () -> worker.addClient("friend", refused));
        assertFails("42710", () -> owner.addClient("worker", refused));
        assertThat(refused).doesNotExist();
        assertFails("42501", () -> owner.removeClient("owner"));
        assertFails("42704", () -> owner.removeClient("nobody"));
        try (TupleSpace space = Replicas.connect(file)) {
            space.crypt("guarded", Field.text());
            owner.removeClient("worker");
            assertFails("28000", () -> space.out("guarded", Tuple.of("late")));
            assertFails("28000", () -> space.inp("guarded", Template.of(ANY)));
        }
        assertFails("28000", () -> new Administration(replicas.owner().newcomer(), PATIENCE).clients());
        try (TupleSpace space = replicas.connect()) {
            assertThat(space.rdAll("guarded", Template.of(ANY))).isEmpty();
        }
    }

    @Test
    void whatIsTooLargeIsRefusedAndWhatFitsIsKept() throws SQLException {
        try (TupleSpace space = replicas.connect()) {
            space.crypt("large", Field.text(ORDER), Field.text());
            Tuple largest = Tuple.of("x".repeat(324), "y".repeat(1_040_000));
            space.out("large", largest);
            assertFails("54000", () -> space.out("large", Tuple.of("x".repeat(325), "")));
            assertFails("54000", () -> space.out("large", Tuple.of("", "y".repeat(1 << 20))));
            assertFails(
                    "54011",
                    () -> space.crypt(
                            "wide", Collections.nCopies(65, Field.text()).toArray(Field[]::new)));
            assertThat(space.inAll("large", Template.of(Match.lessThan("x".repeat(5000)), ANY))
                            .equals(List.of(largest)))
                    .isTrue();
            replicas.awaitLevel();
        }
        // Closing releases the long answer, and does not undo the take.
        Machine.await(
                "the answer to be released",
                () -> replicas.value(1, "SELECT count(*) FROM replica.sessions WHERE length(answer) > 1000000")
                        .equals("0"));
        try (TupleSpace space = replicas.connect()) {
            assertThat(space.rdAll("large", Template.of(ANY, ANY))).isEmpty();
        }
    }

    @Test
    void aReplicaRepliesToACallOnceAndSaysWhomItReaches() throws Exception {
        ClientFile owner = replicas.owner();
        Membership.Member first = owner.membership().replicas().getFirst();
        SpaceRequest request = new SpaceRequest(
                ByteString.copyFromUtf8("sixteen of these"),
                1,
                0,
                Instant.now().getEpochSecond(),
                new SpaceCommand.ListClients());
        Packet call = new Packet(
                1,
                Packet.Purpose.ORDER,
                Envelope.sign(owner.membership().space(), owner.identity(), request)
                        .bytes());
        Machine.await("the replicas to meet", () -> areWell(owner));
        try (Link link = new Tls(owner.identity())
                .connect(new Socket(), first.endpoint().host(), first.endpoint().port(), first.answerKey())) {
            link.send(call);
            assertThat(link.read(link.next()).id()).isEqualTo(1);
            link.send(call);
            link.send(new Packet(2, Packet.Purpose.STATUS, ByteString.EMPTY));
            assertThat(link.read(link.next()).id()).isEqualTo(2);
        }
    }

    @Test
    void aFileIsReadAsEditorsSaveItOrTheCauseIsNamed() throws Exception {
        String text = Files.readString(replicas.ownerFile());
        try (TupleSpace space =
                Replicas.connect(Files.writeString(replicas.newFile(), "\uFEFF" + text.replace("\n", " \r\n")))) {
            space.crypt("saved", Field.text());
        }
        Map<String, String> broken = Map.of(
                text.replace("format = 1", "format = 2"), "newer version",
                text.replaceFirst("key = ....", "key = "), "the value of key is not valid",
                text.substring(0, text.indexOf("replica.4")), "has no line for replica.4.address",
                Files.readString(replicas.home(1).resolve("replica.properties")), "is not the file of a client");
        for (var each : broken.entrySet()) {
            Path file = Files.writeString(replicas.newFile(), each.getKey());
            assertThatThrownBy(() -> TupleSpace.connect("replicated:" + file)).hasMessageContaining(each.getValue());
        }
        assertFails("08001", () -> TupleSpace.connect("replicated:" + replicas.newFile()));
        String otherKey =
                text.replaceFirst("key = .*", "key = " + Base64.getEncoder().encodeToString(new byte[32]));
        try (TupleSpace space = Replicas.connect(Files.writeString(replicas.newFile(), otherKey))) {
            assertFails("XX001", () -> space.out("saved", Tuple.of("unreadable")));
        }
    }

    private static boolean areWell(ClientFile client) {
        try {
            return new Administration(client, PATIENCE).status().stream().allMatch(Administration.Status::isWell);
        } catch (SQLException | InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    private static <T> T pick(Random random, List<T> all) {
        return all.get(random.nextInt(all.size()));
    }

    private static Object outcome(Call call, TupleSpace space) {
        try {
            return call.on(space);
        } catch (IllegalArgumentException e) {
            return e.getMessage();
        } catch (SQLException e) {
            return e.getSQLState();
        }
    }

    private static void assertFails(String state, ThrowingCallable operation) {
        assertThatThrownBy(operation)
                .isInstanceOfSatisfying(
                        SQLException.class, e -> assertThat(e.getSQLState()).isEqualTo(state));
    }
}
