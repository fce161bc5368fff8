package dev.blindfold.replicas.state;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import dev.blindfold.crypto.Secret;
import dev.blindfold.replicas.protocol.Digest;
import dev.blindfold.replicas.protocol.Entry;
import dev.blindfold.replicas.protocol.Envelope;
import dev.blindfold.replicas.protocol.MalformedException;
import dev.blindfold.replicas.protocol.Matching;
import dev.blindfold.replicas.protocol.Protobuf;
import dev.blindfold.replicas.protocol.Signer;
import dev.blindfold.replicas.protocol.SpaceAnswer;
import dev.blindfold.replicas.protocol.SpaceCommand;
import dev.blindfold.replicas.protocol.SpaceLimits;
import dev.blindfold.replicas.protocol.SpaceRequest;
import dev.blindfold.replicas.setup.Membership;
import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Blocks as a lying proposer might fill them. No engine is needed to run one. */
class LedgerTest {
    private static final long NOW = 1_800_000_000L;
    private static final Matching JOBS = new Matching("job", List.of());
    private static final SpaceCommand TAKE = new SpaceCommand.Find(JOBS, false, true);
    private static final Signer OWNER = new Signer(Secret.random(32), "client");
    private static final Membership SPACE = new Membership("one", OWNER.key(), List.of());

    private static Cluster cluster;

    private final Database database = cluster.newDatabase();
    private final Ledger ledger = open(database, 1);
    private long time = NOW;
    private int sessions = 100;

    @BeforeAll
    static void start() {
        cluster = Cluster.start();
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @AfterEach
    void close() {
        ledger.close();
    }

    @Test
    void aRequestTakesEffectOnceHoweverItIsReplayed() {
        Envelope first = request(1, 1, 0, add("a"));
        Envelope take = request(2, 1, 0, TAKE);
        block(first, first);
        block(first, request(1, 2, 1, add("b")), first);
        ByteString answer = block(take).getFirst();
        assertThat(block(first, take, take)).containsOnly(ByteString.EMPTY);
        assertThat(ledger.answerTo((Verdict.Answered) ledger.judge(take))).contains(answer);
        assertThat(bodies(answer)).containsExactly("a");
        assertThat(held()).containsExactly("b");
    }

    @Test
    void whatNoClientSignedHasNoEffect() {
        SpaceRequest request = new SpaceRequest(session(1), 1, 0, NOW, add("forged"));
        byte[] real = Envelope.sign(SPACE.space(), OWNER, request).bytes().toByteArray();
        List<Envelope> forged = new ArrayList<>(List.of(
                Envelope.sign("another", OWNER, request),
                Envelope.sign(SPACE.space(), new Signer(Secret.random(32), "client"), request)));
        for (int at = 0; at < real.length; at++) {
            byte[] changed = real.clone();
            changed[at] ^= 1;
            forged.add(new Envelope(ByteString.copyFrom(changed)));
            forged.add(new Envelope(ByteString.copyFrom(real, 0, at)));
        }
        assertThat(block(forged.toArray(Envelope[]::new))).containsOnly(ByteString.EMPTY);
        assertThat(held()).isEmpty();
    }

    @Test
    void aTakeWhoseAnswerWasNeverUsedIsUndone() {
        block(request(1, 1, 0, add("a")), request(1, 2, 1, add("b")), request(1, 3, 2, add("c")));
        block(request(2, 1, 0, TAKE));
        assertThat(held()).containsExactly("b", "c");
        long before = ledger.progress().position();
        block(request(2, 2, 0, new SpaceCommand.Withdraw()));
        assertThat(ledger.hasGrown("job", before)).isTrue();
        assertThat(held()).containsExactly("a", "b", "c");

        // In one block the withdrawal wins, so nobody sees the tuple gone.
        List<ByteString> answers =
                block(request(2, 3, 0, TAKE), request(3, 1, 0, TAKE), request(2, 4, 0, new SpaceCommand.Withdraw()));
        assertThat(bodies(answers.get(1))).containsExactly("a");

        block(request(3, 2, 1, new SpaceCommand.Withdraw()));
        assertThat(held()).containsExactly("b", "c");
    }

    @Test
    void aWithdrawalStillCountsAfterALongOutage() {
        block(request(1, 1, 0, add("a")), request(2, 1, 0, TAKE));
        Envelope withdrawal = request(2, 2, 0, new SpaceCommand.Withdraw());
        time += Duration.ofDays(30).toSeconds();
        emptyBlockAt(1000);
        block(withdrawal);
        assertThat(held()).containsExactly("a");
    }

    @Test
    void aForgottenSessionCannotBeReplayed() throws SQLException {
        Envelope old = request(1, 1, 0, add("a"));
        block(old);
        time += SpaceLimits.MEMORY.toSeconds() + 1;
        emptyBlockAt(2000);
        assertThat(database.value("SELECT count(*) FROM replica.sessions")).isEqualTo("0");
        assertThat(ledger.judge(old)).isEqualTo(new Verdict.Expired());
        block(old);
        block(request(1, 2, 1, add("b")));
        assertThat(held()).containsExactly("a", "b");
    }

    @Test
    void noCommandOfAClientStopsAReplicaOrSplitsTwo() {
        Random random = new Random(Long.getLong("blindfold.seed", 1));
        ByteString token = ByteString.copyFrom(new byte[] {1, 7});
        Matching selection = new Matching(
                "job",
                List.of(
                        new Matching.Condition(0, Matching.Comparison.AT_LEAST, List.of(token)),
                        new Matching.Condition(0, Matching.Comparison.WORDS, List.of(token, token))));
        Entry.Token word = new Entry.Token(0, true, token);
        byte[] longest = new byte[SpaceLimits.TOKEN_BYTES];
        random.nextBytes(longest);
        List<SpaceCommand> commands = List.of(
                new SpaceCommand.Add(
                        "job", new Entry(token, List.of(new Entry.Token(0, false, token), word, word), List.of(token))),
                new SpaceCommand.Add(
                        "j".repeat(40),
                        new Entry(token, List.of(new Entry.Token(0, false, ByteString.copyFrom(longest))), List.of())),
                new SpaceCommand.Find(selection, false, true),
                new SpaceCommand.Total(selection, List.of(new SpaceCommand.Column(0, ByteString.copyFrom(new byte[] {
                    1, 11
                })))),
                new SpaceCommand.Total(JOBS, List.of(new SpaceCommand.Column(0, ByteString.EMPTY))),
                new SpaceCommand.Define("job", token),
                new SpaceCommand.Admit("other", OWNER.key()));
        List<Envelope> requests = new ArrayList<>();
        while (requests.size() < 400) {
            byte[] bytes =
                    commands.get(random.nextInt(commands.size())).encode().toByteArray();
            bytes[random.nextInt(bytes.length)] ^= (byte) (random.nextBoolean() ? 1 << random.nextInt(8) : 0);
            try {
                requests.add(request(
                        1,
                        requests.size() + 1,
                        requests.size() - random.nextInt(2),
                        SpaceCommand.decode(Protobuf.of(ByteString.copyFrom(bytes)))));
            } catch (MalformedException _) {
                // A replica would ignore it.
            }
        }
        Database other = cluster.newDatabase();
        other.execute("ALTER DATABASE " + other.name() + " SET enable_indexscan = off");
        try (Ledger second = open(other, 2)) {
            assertThat(second.run(1, NOW, requests))
                    .doesNotContain(Digest.of(ByteString.EMPTY))
                    .isEqualTo(ledger.run(1, NOW, requests));
        }
    }

    @Test
    void aTotalDoesNotDependOnWhereRowsLie() throws SQLException {
        // Modulo 15, the product of 3 and 5 is no residue. That is noticed unless it comes last.
        for (int operand : List.of(3, 5, 2)) {
            Entry entry = new Entry(ByteString.EMPTY, List.of(), List.of(residue(operand)));
            block(request(operand, 1, 0, new SpaceCommand.Add("job", entry)));
        }
        SpaceCommand total = new SpaceCommand.Total(JOBS, List.of(new SpaceCommand.Column(0, residue(15))));
        List<ByteString> before = block(request(10, 1, 0, total));
        database.execute("UPDATE replica.tuples SET entry = entry WHERE id < 3", "ANALYZE replica.tuples");
        assertThat(block(request(11, 1, 0, total))).isEqualTo(before);
    }

    @Test
    void aBlockHoldsFewLongAnswersInMemoryAndLosesNone() {
        String body = "x".repeat(1_000_000);
        block(request(1, 1, 0, add(body)));
        List<Envelope> reads = IntStream.range(2, 22)
                .mapToObj(session -> request(session, 1, 0, new SpaceCommand.Find(JOBS, true, false)))
                .toList();
        List<ByteString> digests = ledger.run(2, NOW, reads);
        assertThat(ledger.commit().keySet()).contains(reads.getFirst()).doesNotContain(reads.getLast());
        ByteString last = ledger.answerTo((Verdict.Answered) ledger.judge(reads.getLast()))
                .orElseThrow();
        assertThat(bodies(last).equals(List.of(body))).isTrue();
        assertThat(Digest.of(last)).isEqualTo(digests.getLast());
    }

    @Test
    void theDatabasesTimeoutsDoNotApply() throws SQLException {
        Database hasty = cluster.newDatabase();
        hasty.execute("ALTER DATABASE " + hasty.name() + " SET statement_timeout = '1h'");
        try (Ledger second = open(hasty, 2)) {
            hasty.execute(
                    "ALTER TABLE replica.progress ADD CHECK (height = 0 OR current_setting('statement_timeout') = '0')");
            assertThat(second.run(1, NOW, List.of(request(1, 1, 0, add("a"))))).hasSize(1);
        }
    }

    @Test
    void theOldestMatchIsFoundWithoutReadingTheRest() throws SQLException {
        // Field 0 says which half a tuple is in, 1 is its id, and 2 has the word 7. Field 3 has the id as a word.
        database.execute("INSERT INTO replica.tuples SELECT 'job', i, '' FROM generate_series(1, 8000) i", """
                INSERT INTO replica.tokens SELECT 'job', f, f > 1, int4send((ARRAY[(i > 4000)::int, i, 7, i])[f + 1]), i
                FROM generate_series(1, 8000) i, generate_series(0, 3) f""");
        Map<List<Matching.Condition>, Long> oldest = Map.of(
                List.of(where(0, "=", 0)), 1L,
                List.of(where(0, "=", 1)), 4001L,
                List.of(where(0, "<>", 1)), 1L,
                List.of(where(1, ">=", 3)), 3L,
                List.of(where(1, ">", 7990)), 7991L,
                List.of(where(2, "%", 7)), 1L,
                List.of(where(2, "%", 7, 8)), 0L,
                List.of(where(0, "=", 1), where(2, "%", 7)), 4001L,
                List.of(where(0, "=", 1), where(3, "%", 7900)), 7900L,
                List.of(where(1, ">", 0), where(0, "=", 1)), 4001L);
        String rowsRead =
                "SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class WHERE relnamespace = 'replica'::regnamespace";
        try (LedgerSql sql = new LedgerSql(urlOf(database), true)) {
            for (String statistics : List.of("SELECT", "ANALYZE replica.tuples, replica.tokens")) {
                sql.update(statistics);
                oldest.forEach((conditions, id) -> {
                    long before = sql.first(rowsRead, row -> row.getLong(1)).orElseThrow();
                    assertThat(new Search(sql, new Matching("job", conditions))
                                    .oldest()
                                    .map(Tuples.Held::id)
                                    .orElse(0L))
                            .isEqualTo(id);
                    assertThat(sql.first(rowsRead, row -> row.getLong(1)).orElseThrow() - before)
                            .as("rows read for %s after %s", conditions, statistics)
                            .isBetween(1L, 2100L);
                });
            }
        }
    }

    @Test
    void aBlockThatWasNotCommittedLeavesNoTrace() throws SQLException {
        ledger.run(1, NOW, List.of(request(1, 1, 0, add("a"))));
        assertThat(ledger.progress().height()).isZero();
        assertThat(database.value("SELECT (SELECT count(*) FROM replica.tuples) + height FROM replica.progress"))
                .isEqualTo("0");
    }

    @Test
    void aDatabaseServesOneReplica() throws SQLException {
        assertThatThrownBy(() -> open(database, 2)).hasMessageContaining("another replica is using this database");
        database.value(
                "SELECT pg_terminate_backend(pid, 60000) FROM pg_locks l JOIN pg_database d ON d.oid = l.database WHERE locktype = 'advisory' AND datname = current_database()");
        assertThatThrownBy(() -> open(database, 2)).hasMessageContaining("belongs to replica 1 of space one");
    }

    private static Ledger open(Database database, int number) {
        return new Ledger(urlOf(database), SPACE, number);
    }

    private static String urlOf(Database database) {
        return database.jdbcUrl() + "?user=" + database.user() + "&password=" + database.password();
    }

    private static Matching.Condition where(int field, String comparison, int... values) {
        return new Matching.Condition(
                field,
                Stream.of(Matching.Comparison.values())
                        .filter(it -> it.symbol().equals(comparison))
                        .findFirst()
                        .orElseThrow(),
                IntStream.of(values)
                        .mapToObj(it -> ByteString.copyFrom(
                                ByteBuffer.allocate(Integer.BYTES).putInt(it).array()))
                        .toList());
    }

    private static SpaceCommand add(String body) {
        return new SpaceCommand.Add("job", new Entry(ByteString.copyFromUtf8(body), List.of(), List.of()));
    }

    private static ByteString residue(int value) {
        return ByteString.copyFrom(new byte[] {1, (byte) value});
    }

    private static ByteString session(int number) {
        return ByteString.copyFromUtf8("%016d".formatted(number));
    }

    private Envelope request(int session, long sequence, long received, SpaceCommand command) {
        return Envelope.sign(
                SPACE.space(), OWNER, new SpaceRequest(session(session), sequence, received, time, command));
    }

    private List<ByteString> block(Envelope... requests) {
        ledger.run(ledger.progress().height() + 1, time, List.of(requests));
        Map<Envelope, ByteString> answers = ledger.commit();
        return Stream.of(requests)
                .map(it -> answers.getOrDefault(it, ByteString.EMPTY))
                .toList();
    }

    private void emptyBlockAt(long height) {
        ledger.run(height, time, List.of());
        ledger.commit();
    }

    private List<String> held() {
        return bodies(block(request(sessions++, 1, 0, new SpaceCommand.Find(JOBS, true, false)))
                .getFirst());
    }

    private static List<String> bodies(ByteString answer) {
        return ((SpaceAnswer.Done) SpaceAnswer.decode(answer))
                .values().stream().map(ByteString::toStringUtf8).toList();
    }
}
