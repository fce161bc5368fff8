package dev.blindfold.client.space;

import static dev.blindfold.client.space.Match.ANY;
import static dev.blindfold.client.space.Operation.EQUALITY;
import static dev.blindfold.client.space.Operation.ORDER;
import static dev.blindfold.client.space.Operation.PRODUCT;
import static dev.blindfold.client.space.Operation.SEARCH;
import static dev.blindfold.client.space.Operation.SUM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.testkit.Stack;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.PGConnection;

class TupleSpaceTest {
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private final Stack stack = Stack.shared();
    private TupleSpace space;

    @BeforeEach
    void connect() throws SQLException {
        space = open();
    }

    @AfterEach
    void disconnect() throws SQLException {
        space.close();
    }

    @Test
    void aTypeWhoseLabelsDifferIsRefused() throws SQLException {
        space.crypt("bare", Field.text(EQUALITY));
        String label = "SECURITY LABEL FOR blindfold ON COLUMN tuple_space.\"bare.tuples\".f1 IS ";
        for (String other : List.of("NULL", "'order'")) {
            stack.proxied().execute(label + other);
            try (TupleSpace later = open()) {
                assertThatThrownBy(() -> later.out("bare", Tuple.of("payroll")))
                        .hasMessageEndingWith(label + "'equality'");
                assertThatThrownBy(() -> later.crypt("bare", Field.text(EQUALITY)))
                        .hasMessageContaining("field 1 of bare is");
            }
        }
        stack.proxied().execute(label + "'equality, strength=128'");
        try (TupleSpace later = open()) {
            assertThat(later.rdAll("bare", Template.of(ANY))).isEmpty();
        }
    }

    @Test
    void aLateOrAbsentMatchIsFoundWithoutWalkingTheSpace() throws SQLException {
        space.crypt("crowd", Field.text(EQUALITY), Field.text(SEARCH));
        stack.proxied().execute("""
                INSERT INTO tuple_space."crowd.tuples" (f1, f2)
                SELECT CASE WHEN n > 3000 THEN 'late' ELSE 'early' END, 'item n' || n FROM generate_series(1, 6000) n ORDER BY n""", "VACUUM ANALYZE tuple_space.\"crowd.tuples\"");
        try (Connection connection = stack.proxied().connect();
                Statement statement = connection.createStatement();
                TupleSpace counted = new TupleSpace(connection)) {
            statement.execute("SET blindfold.finish = off");
            // The counters of one transaction are exact. Enough rounds reach the driver's and the server's generic
            // plans.
            connection.setAutoCommit(false);
            int rounds = 12;
            for (int round = 0; round < rounds; round++) {
                assertThat(counted.rdp("crowd", Template.of("absent", ANY))).isEmpty();
                assertThat(counted.inp("crowd", Template.of("early", Match.words("absent"))))
                        .isEmpty();
                assertThat(counted.rdp("crowd", Template.of(ANY, Match.words("item"))))
                        .contains(Tuple.of("early", "item n1"));
                assertThat(counted.rdp("crowd", Template.of(ANY, Match.words("n5000"))))
                        .contains(Tuple.of("late", "item n5000"));
                assertThat(counted.inp("crowd", Template.of("late", ANY)))
                        .contains(Tuple.of("late", "item n" + (3001 + round)));
            }
            try (ResultSet read = statement.executeQuery(
                    "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'crowd.tuples'")) {
                read.next();
                assertThat(read.getLong(1)).isBetween(1L, rounds * 500L);
            }
        }
    }

    @Test
    void aTextThatIsOnlySearchedCanBeLong() throws SQLException {
        space.crypt("essay", Field.text(SEARCH));
        Tuple essay = Tuple.of("many words ".repeat(1000) + "end");
        space.out("essay", essay);
        assertThat(space.inp("essay", Template.of(Match.words("end")))).contains(essay);
    }

    @Test
    void sumsAndMultipliesThePapersNumbers() throws SQLException {
        space.crypt("numbers", Field.integer(ORDER, SUM, PRODUCT));
        assertThat(space.rdSum("numbers", Template.of(ANY))).isEqualTo(Tuple.of(0));
        assertThat(space.rdProd("numbers", Template.of(ANY))).isEqualTo(Tuple.of(1));
        for (int value = 1000; value <= 10_000; value += 1000) {
            space.out("numbers", Tuple.of(value));
        }
        assertThat(space.rdSum("numbers", Template.of(ANY)).integer(0)).isEqualTo(55_000);
        assertThat(space.rdProd("numbers", Template.of(ANY)).decimal(0)).hasToString("36288" + "0".repeat(32));
        assertThat(space.rdSum("numbers", Template.of(Match.greaterThan(8000)))).isEqualTo(Tuple.of(19_000));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void selectsAsManyTuplesAsThePaper(boolean encrypted) throws SQLException {
        String type = "hundred_" + encrypted;
        space.crypt(
                type, encrypted ? Field.integer(ORDER) : Field.integer(ORDER).plain());
        for (int value = 0; value < 100; value++) {
            space.out(type, Tuple.of(value));
        }
        Map<Object, Integer> counts = Map.of(
                ANY,
                100,
                50,
                1,
                Match.not(50),
                99,
                Match.lessThan(50),
                50,
                Match.atMost(50),
                51,
                Match.greaterThan(50),
                49,
                Match.atLeast(50),
                50);
        for (var each : counts.entrySet()) {
            assertThat(space.rdAll(type, Template.of(each.getKey()))).hasSize(each.getValue());
        }
        assertThat(space.rdp(type, Template.of(Match.greaterThan(50)))).contains(Tuple.of(51));
        assertThat(space.inp(type, Template.of(Match.greaterThan(50)))).contains(Tuple.of(51));
        assertThat(space.inp(type, Template.of(51))).isEmpty();
        assertThat(space.inAll(type, Template.of(Match.atLeast(98)))).containsExactly(Tuple.of(98), Tuple.of(99));
        assertThat(space.inAll(type, Template.of(ANY))).hasSize(97);
        assertThat(space.rdp(type, Template.of(ANY))).isEmpty();
    }

    @Test
    void theDatabaseSeesNoValueOrWord() throws SQLException {
        space.crypt("letters", Field.text(EQUALITY), Field.text(SEARCH), Field.text(), Field.decimal(ORDER, SUM));
        Tuple first = Tuple.of("Quillon", "Hello, marmalade world", "'); DROP sealed --", new BigDecimal("7654321.25"));
        Tuple second = Tuple.of("Quillon", "hello again", "", -1);
        stack.tap().drain();
        space.out("letters", first);
        space.out("letters", second);
        assertThat(space.rdAll("letters", Template.of("Quillon", Match.words("HELLO"), ANY, ANY)))
                .containsExactly(first, second);
        assertThat(space.rdSum("letters", Template.of(ANY, ANY, ANY, ANY))).hasToString("(7654320.25)");
        assertThat(space.inAll("letters", Template.of(ANY, Match.words("marmalade hello"), ANY, ANY)))
                .containsExactly(first);
        assertThat(stack.tap().drain().text())
                .contains("letters")
                .doesNotContain("Quillon", "marmalade", "sealed", "7654321");
    }

    @Test
    void refusesWhatATypeDoesNotAllow() throws SQLException {
        space.crypt("strict", Field.integer(EQUALITY), Field.decimal());
        space.crypt("strict", Field.integer(EQUALITY), Field.decimal());
        assertRefused("already defined, as (integer =, decimal)", () -> space.crypt("strict", Field.text()));
        assertRefused(
                "field 1 of strict is (integer =), which does not allow <=",
                () -> space.rdp("strict", Template.of(Match.atMost(1), ANY)));
        assertRefused(
                "field 2 of strict is (decimal), which does not allow =",
                () -> space.inp("strict", Template.of(ANY, 1)));
        assertRefused("no field of strict allows +", () -> space.rdSum("strict", Template.of(ANY, ANY)));
        assertRefused("no field of strict allows &", () -> space.rdProd("strict", Template.of(ANY, ANY)));
        assertRefused("strict has 2 fields, not 1", () -> space.out("strict", Tuple.of(1)));
        assertRefused("not null", () -> space.out("strict", Tuple.of(1, null)));
        assertRefused("not null", () -> space.rdp("strict", Template.of(null, ANY)));
        assertRefused("field 1 of strict takes an integer", () -> space.out("strict", Tuple.of("1", 1)));
        assertRefused(
                "field 1 of strict takes an integer", () -> space.out("strict", Tuple.of(new BigDecimal("1.5"), 1)));
        assertRefused("9 after", () -> space.out("strict", Tuple.of(1, new BigDecimal("1e-10"))));
        assertRefused("29 digits", () -> space.out("strict", Tuple.of(1, new BigDecimal("1e999999999"))));
        assertRefused("there is no type absent", () -> space.rdAll("absent", Template.of(ANY)));
        assertRefused("a type's name", () -> space.crypt("a\"b", Field.text()));
        assertRefused("% needs a text field", () -> Field.integer(SEARCH));
        assertThat(space.rdAll("strict", Template.of(ANY, ANY))).isEmpty();
    }

    @Test
    void refusesToSendAnEncryptedFieldStraightToTheDatabase() throws SQLException {
        space.crypt("guarded", Field.text());
        try (TupleSpace direct = new TupleSpace(stack.behind().connect())) {
            assertThatThrownBy(() -> direct.out("guarded", Tuple.of("secret")))
                    .hasMessageContaining("not the Blindfold proxy");
        }
    }

    @Test
    void waitsForATupleOrTheTimeout() throws Exception {
        space.crypt("awaited", Field.text(EQUALITY));
        long start = System.nanoTime();
        assertThat(space.in("awaited", Template.of(ANY), Duration.ofMillis(200)))
                .isEmpty();
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(Duration.ofMillis(199));
        try (ExecutorService threads = Executors.newCachedThreadPool();
                TupleSpace reader = open();
                TupleSpace taker = open()) {
            Future<Optional<Tuple>> read = threads.submit(() -> reader.rd("awaited", Template.of("kept"), PATIENCE));
            Future<Optional<Tuple>> taken = threads.submit(() -> taker.in("awaited", Template.of("taken"), PATIENCE));
            Thread.sleep(200);
            assertThat(List.of(read, taken)).noneMatch(Future::isDone);
            space.out("awaited", Tuple.of("kept"));
            space.out("awaited", Tuple.of("taken"));
            assertThat(read.get()).contains(Tuple.of("kept"));
            assertThat(taken.get()).contains(Tuple.of("taken"));
        }
        assertThat(space.rdAll("awaited", Template.of(ANY))).containsExactly(Tuple.of("kept"));
    }

    @Test
    void notificationsCrossTheProxy() throws SQLException {
        space.crypt("announced", Field.text());
        try (Connection listener = stack.proxied().connect();
                Statement statement = listener.createStatement()) {
            statement.execute("LISTEN \"tuple_space.announced\"");
            space.out("announced", Tuple.of("news"));
            assertThat(listener.unwrap(PGConnection.class).getNotifications((int) PATIENCE.toMillis()))
                    .hasSize(1);
        }
    }

    @Test
    void eightTakersConsumeEachTupleOnce() throws Exception {
        int tuples = 10_000;
        int takers = 8;
        List<Long> consumed = new ArrayList<>();
        // Most tuples are there to be fought over from the start. The rest arrive while the takers work or wait.
        int early = 9_500;
        space.crypt("jobs", Field.text(EQUALITY), Field.integer());
        for (int job = 0; job < early; job++) {
            space.out("jobs", Tuple.of("ready", job));
        }
        try (ExecutorService threads = Executors.newCachedThreadPool()) {
            List<Future<List<Long>>> shares = IntStream.range(0, takers)
                    .mapToObj(_ -> threads.submit(this::takeUntilTold))
                    .toList();
            for (int job = early; job < tuples + takers; job++) {
                space.out("jobs", Tuple.of("ready", job < tuples ? job : -1));
            }
            for (Future<List<Long>> share : shares) {
                assertThat(share.get()).isNotEmpty();
                consumed.addAll(share.get());
            }
        }
        assertThat(consumed.stream().sorted().toList())
                .isEqualTo(LongStream.range(0, tuples).boxed().toList());
        assertThat(space.rdAll("jobs", Template.of(ANY, ANY))).isEmpty();
    }

    private List<Long> takeUntilTold() throws SQLException, InterruptedException {
        List<Long> share = new ArrayList<>();
        try (TupleSpace taker = open()) {
            for (long job;
                    (job = taker.in("jobs", Template.of("ready", ANY), PATIENCE)
                                    .orElseThrow()
                                    .integer(1))
                            >= 0; ) {
                share.add(job);
            }
        }
        return share;
    }

    @Test
    void severalClientsMayDefineOneTypeAtOnce() throws Exception {
        Callable<Tuple> client = () -> {
            try (TupleSpace own = open()) {
                own.crypt("raced", Field.text(EQUALITY));
                own.out("raced", Tuple.of("here"));
                return own.rdp("raced", Template.of("here")).orElseThrow();
            }
        };
        try (ExecutorService threads = Executors.newCachedThreadPool()) {
            for (Future<Tuple> each : threads.invokeAll(Collections.nCopies(4, client))) {
                assertThat(each.get()).isEqualTo(Tuple.of("here"));
            }
        }
        assertThat(space.rdAll("raced", Template.of(ANY))).hasSize(4);
    }

    private TupleSpace open() throws SQLException {
        return new TupleSpace(stack.proxied().connect());
    }

    private static void assertRefused(String message, ThrowingCallable operation) {
        assertThatThrownBy(operation)
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(message);
    }
}
