package dev.blindfold.replicas;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.blindfold.client.space.Field;
import dev.blindfold.client.space.Match;
import dev.blindfold.client.space.Operation;
import dev.blindfold.client.space.Template;
import dev.blindfold.client.space.Tuple;
import dev.blindfold.client.space.TupleSpace;
import dev.blindfold.replicas.server.ReplicaHome;
import dev.blindfold.testkit.Machine;
import java.io.IOException;
import java.nio.file.Files;
import java.sql.SQLTimeoutException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each test leaves all four replicas running. */
class FaultyReplicasTest {
    private static final Template ALL = Template.of(Match.ANY);

    private static Replicas replicas;

    @BeforeAll
    static void start() {
        replicas = new Replicas();
    }

    @AfterAll
    static void stop() {
        replicas.close();
    }

    @AfterEach
    void mend() {
        replicas.startAll();
        replicas.awaitLevel();
    }

    @Test
    void oneStopsAndCatchesUp() throws Exception {
        for (int number : victims(1)) {
            ConcurrentClients.check(replicas.address(), () -> replicas.stop(number));
            replicas.start(number);
            assertLevelWithTheRest(number);
        }
    }

    @Test
    void oneIsSlow() throws Exception {
        for (int number : victims(2)) {
            String pid = Long.toString(replicas.get(number).enginePid());
            // Frozen for longer than a round, so it proposes and votes late.
            String stutter =
                    "trap 'kill -CONT $0; exit' TERM; while kill -STOP $0; do sleep 0.4; kill -CONT $0; sleep 0.05; done";
            Process brake = new ProcessBuilder("sh", "-c", stutter, pid).start();
            try {
                ConcurrentClients.check(replicas.address());
            } finally {
                brake.destroy();
                brake.waitFor();
            }
            assertLevelWithTheRest(number);
        }
    }

    @ParameterizedTest
    @EnumSource
    void oneLies(Liar.Lie lie) throws Exception {
        for (int number : victims(List.of(Liar.Lie.values()).indexOf(lie) + 1)) {
            try (Liar liar = new Liar(replicas.home(number), lie)) {
                ConcurrentClients.check(replicas.detour(Map.of(number, liar.port())));
                assertThat(liar.told()).isPositive();
            }
        }
    }

    @Test
    void aLiarHasOneVoiceAndCannotSpeakForAnother() throws Exception {
        try (Liar first = new Liar(replicas.home(1), Liar.Lie.OMITTED);
                Liar second = new Liar(replicas.home(2), Liar.Lie.OMITTED);
                TupleSpace alone = TupleSpace.connect(impatient(
                        replicas.detour(Map.of(1, first.port(), 2, first.port(), 3, first.port(), 4, first.port()))));
                TupleSpace two = TupleSpace.connect(
                        replicas.detour(Map.of(1, first.port(), 2, second.port(), 3, first.port(), 4, first.port())))) {
            Machine.await(
                    "the liar to be found out",
                    () -> assertThrows(SQLTimeoutException.class, () -> alone.rdp("denied", ALL))
                            .getMessage()
                            .matches(".*: answered(; [^;]*does not have this replica's key){3}.*"));
            // Two are more than the space bears, and show that these lies would pass if they were believed.
            assertThatThrownBy(() -> two.rdp("denied", ALL)).hasMessageContaining("there is no type denied");
        }
    }

    @Test
    void oneHasItsDatabaseEditedAndIsReset() throws Exception {
        for (int number : victims(3)) {
            try (TupleSpace space = replicas.connect()) {
                space.crypt("edited", Field.text());
                for (String word : List.of("taken", "hidden", "kept")) {
                    space.out("edited", Tuple.of(word));
                }
                replicas.awaitLevel();
                replicas.database(number)
                        .execute("CREATE TABLE old AS SELECT * FROM replica.tuples WHERE type = 'edited'");
                assertThat(space.inp("edited", ALL)).contains(Tuple.of("taken"));
                replicas.awaitLevel();
                replicas.database(number)
                        .execute(
                                "DELETE FROM replica.tuples WHERE id = (SELECT min(id) FROM replica.tuples WHERE type = 'edited')",
                                "INSERT INTO replica.tuples SELECT * FROM old ORDER BY id LIMIT 1");
                assertThat(space.inAll("edited", ALL)).containsExactly(Tuple.of("hidden"), Tuple.of("kept"));
            }
            ConcurrentClients.check(replicas.address());
            assertFoundOutAndReset(number);
        }
    }

    @Test
    @Tag("long")
    void oneHasItsDatabaseEditedWhileItIsDown() throws Exception {
        for (int number : victims(2)) {
            try (TupleSpace space = replicas.connect()) {
                space.crypt("asleep", Field.text());
                space.out("asleep", Tuple.of("hidden"));
                replicas.awaitLevel();
                replicas.stop(number);
                replicas.database(number).execute("DELETE FROM replica.tuples WHERE type = 'asleep'");
                assertThat(space.inAll("asleep", ALL)).containsExactly(Tuple.of("hidden"));
                // The engine has another way of catching up when it is several blocks behind.
                for (int block = 0; block < 5; block++) {
                    space.rdp("asleep", ALL);
                }
            }
            replicas.start(number);
            assertFoundOutAndReset(number);
        }
    }

    @Test
    void oneIsWipedAndCatchesUp() throws Exception {
        for (int number : victims(4)) {
            try (TupleSpace space = replicas.connect()) {
                space.crypt("wiped", Field.text(Operation.SEARCH));
                space.out("wiped", Tuple.of("from before"));
                replicas.awaitLevel();
                replicas.stop(number);
                Machine.delete(replicas.home(number).resolve("engine"));
                assertThatThrownBy(() -> replicas.start(number)).hasMessageContaining("has lost its log");
                replicas.loseDatabase(number);
                space.out("wiped", Tuple.of("from meanwhile"));
            }
            replicas.start(number);
            assertLevelWithTheRest(number);
            // With one more stopped, nothing is decided without its vote. With another out of reach, its answer is
            // needed.
            int stopped = number % 4 + 1;
            replicas.stop(stopped);
            int nowhere = replicas.owner()
                    .membership()
                    .replicas()
                    .get(stopped - 1)
                    .endpoint()
                    .port();
            try (TupleSpace space = TupleSpace.connect(replicas.detour(Map.of(stopped % 4 + 1, nowhere)))) {
                assertThat(space.inAll("wiped", Template.of(Match.words("from"))))
                        .containsExactly(Tuple.of("from before"), Tuple.of("from meanwhile"));
            }
            replicas.start(stopped);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void twoStopAndNothingIsLost(boolean theRestRestartToo) throws Exception {
        try (TupleSpace patient = replicas.connect();
                ExecutorService threads = Executors.newCachedThreadPool()) {
            patient.crypt("outage", Field.integer(Operation.EQUALITY));
            patient.out("outage", Tuple.of(1));
            patient.out("outage", Tuple.of(2));
            FutureTask<Optional<Tuple>> abandoned;
            try (TupleSpace taker = TupleSpace.connect(impatient(replicas.address()));
                    TupleSpace quitter = replicas.connect()) {
                quitter.rdp("outage", ALL);
                Machine.await("the taker to connect", () -> succeeds(() -> taker.rdp("outage", ALL)));
                replicas.awaitLevel();
                replicas.stop(3);
                replicas.stop(4);
                abandoned = new FutureTask<>(() -> quitter.inp("outage", Template.of(2)));
                Thread quitting = Thread.ofPlatform().start(abandoned);
                Machine.await("the take to be sent", () -> quitting.getState() == Thread.State.TIMED_WAITING);
                assertThatThrownBy(() -> taker.inAll("outage", ALL))
                        .isInstanceOf(SQLTimeoutException.class)
                        .hasMessageContainingAll(
                                "timed out after 1 s", "needs 3 of its 4 replicas", "The take is withdrawn");
            }
            assertThatThrownBy(abandoned::get).hasMessageContainingAll("is closed", "The take is withdrawn");
            // It is repeated each second until they are back, and must count once.
            Future<Void> waiting = threads.submit(() -> {
                patient.out("outage", Tuple.of(3));
                return null;
            });
            if (theRestRestartToo) {
                replicas.stop(1);
                replicas.stop(2);
                replicas.loseDatabase(1);
            }
            replicas.startAll();
            waiting.get();
            Machine.await(
                    "the withdrawal",
                    () -> replicas.home(2).resolve("withdrawals").toFile().list().length == 0);
            assertThat(patient.inAll("outage", ALL)).containsExactly(Tuple.of(1), Tuple.of(2), Tuple.of(3));
        }
    }

    /** One replica, or for the long run each in turn. */
    private static List<Integer> victims(int usual) {
        return Boolean.getBoolean("blindfold.replicas.each") ? List.of(1, 2, 3, 4) : List.of(usual);
    }

    private static void assertFoundOutAndReset(int number) throws IOException {
        Machine.await(
                "it to be found out", () -> Files.exists(replicas.home(number).resolve("diverged")));
        assertThat(replicas.get(number).awaitEnd().orElseThrow())
                .hasMessageContaining("answered differently from the others");
        replicas.stop(number);
        assertThatThrownBy(() -> replicas.start(number)).hasMessageContaining("blindfold-replicas reset");
        try (ReplicaHome home = new ReplicaHome(replicas.home(number))) {
            assertThat(home.reset().resolve("data")).isNotEmptyDirectory();
        }
        replicas.loseDatabase(number);
        replicas.start(number);
        assertLevelWithTheRest(number);
    }

    private static void assertLevelWithTheRest(int number) {
        String state = """
                SELECT md5(concat(
                    (SELECT string_agg(t::text, '' ORDER BY id) FROM replica.tuples t),
                    (SELECT string_agg(t::text, '' ORDER BY t) FROM replica.tokens t),
                    (SELECT string_agg(t::text, '' ORDER BY name) FROM replica.types t),
                    (SELECT string_agg(t::text, '' ORDER BY id) FROM replica.sessions t)))""";
        replicas.awaitLevel();
        assertThat(replicas.value(number, state)).isEqualTo(replicas.value(number % 4 + 1, state));
    }

    private static String impatient(String address) {
        return address.replaceFirst("\\d+$", "1");
    }

    private static boolean succeeds(Callable<?> operation) {
        try {
            operation.call();
            return true;
        } catch (Exception _) {
            return false;
        }
    }
}
