package dev.blindfold.replicas.client;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.blindfold.client.space.Match;
import dev.blindfold.client.space.Operation;
import dev.blindfold.client.space.Template;
import dev.blindfold.client.space.Tuple;
import dev.blindfold.replicas.protocol.Digest;
import dev.blindfold.replicas.protocol.Envelope;
import dev.blindfold.replicas.protocol.Matching;
import dev.blindfold.replicas.protocol.SpaceAnswer;
import dev.blindfold.replicas.protocol.SpaceCommand;
import dev.blindfold.replicas.protocol.SpaceRequest;
import dev.blindfold.replicas.setup.ClientFile;
import dev.blindfold.replicas.setup.ReplicaFile;
import dev.blindfold.replicas.state.Ledger;
import dev.blindfold.testkit.Cluster;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * The fixture is a space as the first version left it: a client's file, a replica's, and the requests of its log, each
 * with the digest of its answer. Its keys are public, and for tests only. Never change it: if this fails, a wiped replica
 * could no longer catch up, or a client read what it had stored.
 */
class StoredLogTest {
    private static final Path FIXTURE = Path.of("src/test/fixtures/1");
    private static final long TIME = 1_800_000_000L;

    private final ClientFile client = ClientFile.read(FIXTURE.resolve("owner"));
    private long sequence;

    @Test
    void anOldLogGivesTheSameAnswersAndItsTuplesStillMatchAndOpen() throws Exception {
        try (Cluster cluster = Cluster.start();
                Ledger ledger = new Ledger(
                        cluster.newDatabase().jdbcUrl() + "?user=" + Cluster.USER + "&password=" + Cluster.PASSWORD,
                        client.membership(),
                        ReplicaFile.read(FIXTURE).self().number())) {
            for (String line : Files.readAllLines(FIXTURE.resolve("log"))) {
                List<ByteString> parts = Stream.of(line.split(" "))
                        .map(Base64.getDecoder()::decode)
                        .map(ByteString::copyFrom)
                        .toList();
                assertThat(Digest.of(run(ledger, new Envelope(parts.get(0))))).isEqualTo(parts.get(1));
            }
            ByteString sealed = ask(ledger, new SpaceCommand.Describe("job")).getFirst();
            TypeCipher cipher = new TypeCipher(KeyedType.open(client.spaceKey(), "job", sealed));
            Matching some =
                    cipher.selection(Template.of("print", Match.lessThan(5), Match.words("REPORT"), Match.atLeast(1)));
            assertThat(cipher.decrypt(ask(ledger, new SpaceCommand.Find(some, true, false))))
                    .containsExactly(Tuple.of("print", 3, "Annual report", new BigDecimal("1.5")));
            Matching all = cipher.selection(Template.of(Match.ANY, Match.ANY, Match.ANY, Match.ANY));
            for (var each : Map.of(
                            Operation.SUM, Tuple.of(-5, new BigDecimal("1.75")), Operation.PRODUCT, Tuple.of(-24))
                    .entrySet()) {
                List<ByteString> totals = ask(ledger, new SpaceCommand.Total(all, cipher.columns(each.getKey())));
                assertThat(cipher.decryptTotals(each.getKey(), totals)).isEqualTo(each.getValue());
            }
        }
    }

    private List<ByteString> ask(Ledger ledger, SpaceCommand command) {
        ByteString session = ByteString.copyFrom(new byte[SpaceRequest.SESSION_BYTES]);
        SpaceRequest request = new SpaceRequest(session, ++sequence, sequence - 1, TIME, command);
        ByteString answer = run(ledger, Envelope.sign(client.membership().space(), client.identity(), request));
        return ((SpaceAnswer.Done) SpaceAnswer.decode(answer)).values();
    }

    private static ByteString run(Ledger ledger, Envelope request) {
        ledger.run(ledger.progress().height() + 1, TIME, List.of(request));
        return ledger.commit().get(request);
    }
}
