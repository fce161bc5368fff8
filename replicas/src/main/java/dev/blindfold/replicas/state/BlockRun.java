package dev.blindfold.replicas.state;

import com.google.protobuf.ByteString;
import dev.blindfold.replicas.protocol.Digest;
import dev.blindfold.replicas.protocol.Envelope;
import dev.blindfold.replicas.protocol.SpaceAnswer;
import dev.blindfold.replicas.protocol.SpaceCommand;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Runs one block of the log, in the open transaction. The block's proposer may have put anything in it. */
final class BlockRun {
    /** Past this, answers wait in the database until their clients ask again. A block of any size then fits in memory. */
    private static final int HELD_BYTES = 16 << 20;

    private static final ByteString NO_EFFECT = Digest.of(ByteString.EMPTY);

    private final LedgerSql sql;
    private final SessionTable sessions;
    private final Clients clients;
    private final Tuples tuples;
    private final long height;
    private final long time;
    private final Map<Envelope, ByteString> digests = new HashMap<>();
    private final Map<Envelope, ByteString> answers = new HashMap<>();
    private final Map<String, Long> additions = new HashMap<>();
    private long position;
    private long heldBytes;

    BlockRun(LedgerSql sql, String space, Ledger.Progress before, long height, long time) {
        this.sql = sql;
        sessions = new SessionTable(sql, space);
        clients = new Clients(sql);
        tuples = new Tuples(sql);
        this.height = height;
        this.time = time;
        position = before.position();
    }

    /** Returns the digest of each request's answer. One that has no effect, such as a replay, has an empty answer. */
    List<ByteString> run(List<Envelope> requests) {
        // Withdrawals go first, so that a take in the same block never hides its tuples.
        Stream.concat(requests.stream().filter(this::isWithdrawal), requests.stream())
                .distinct()
                .forEachOrdered(this::run);
        sessions.forgetOld(height, time);
        sql.update("UPDATE replica.progress SET height = ?, position = ?, time = ?", height, position, time);
        return requests.stream()
                .map(request -> digests.getOrDefault(request, NO_EFFECT))
                .toList();
    }

    Ledger.Progress progress() {
        return new Ledger.Progress(height, position, time);
    }

    Map<Envelope, ByteString> answers() {
        return answers;
    }

    /** For each type that gained a tuple, the position of the last request by which it did. */
    Map<String, Long> additions() {
        return additions;
    }

    private boolean isWithdrawal(Envelope envelope) {
        return envelope.unchecked()
                .filter(request -> request.command() instanceof SpaceCommand.Withdraw)
                .isPresent();
    }

    private void run(Envelope envelope) {
        if (sessions.judge(envelope, time) instanceof Verdict.Fresh fresh) {
            ByteString answer = run(fresh);
            digests.put(envelope, Digest.of(answer));
            if (heldBytes < HELD_BYTES) {
                answers.put(envelope, answer);
                heldBytes += answer.size();
            }
        }
    }

    private ByteString run(Verdict.Fresh fresh) {
        position++;
        if (fresh.undoes()) {
            Tuples.Held.decode(sessions.takenBy(fresh.session())).forEach(this::add);
        }
        List<Tuples.Held> taken = new ArrayList<>();
        ByteString answer;
        try {
            answer = new SpaceAnswer.Done(
                            position, run(fresh.client(), fresh.request().command(), taken))
                    .encode();
        } catch (Refusal refusal) {
            answer = refusal.answer().encode();
        }
        sessions.record(fresh, height, answer, Tuples.Held.encode(taken));
        return answer;
    }

    private List<ByteString> run(String client, SpaceCommand command, List<Tuples.Held> taken) {
        return switch (command) {
            case SpaceCommand.Define(var type, var definition) -> {
                sql.update("INSERT INTO replica.types VALUES (?, ?) ON CONFLICT DO NOTHING", type, definition);
                yield definitionOf(type);
            }
            case SpaceCommand.Describe(var type) -> definitionOf(type);
            case SpaceCommand.Add(var type, var entry) -> {
                add(new Tuples.Held(type, position, entry.encode()));
                yield List.of();
            }
            case SpaceCommand.Find(var selection, var all, var take) -> {
                List<Tuples.Held> found = tuples.find(selection, all);
                if (take) {
                    tuples.remove(found);
                    taken.addAll(found);
                }
                yield found.stream().map(tuple -> tuple.entry().body()).toList();
            }
            case SpaceCommand.Total(var selection, var columns) -> tuples.total(selection, columns);
            case SpaceCommand.Withdraw() -> List.of();
            case SpaceCommand.Admit(var name, var key) -> asOwner(client, () -> clients.admit(name, key));
            case SpaceCommand.Revoke(var name) -> asOwner(client, () -> clients.revoke(name));
            case SpaceCommand.ListClients() -> clients.names();
        };
    }

    private void add(Tuples.Held tuple) {
        tuples.add(tuple);
        additions.put(tuple.type(), position);
    }

    private List<ByteString> definitionOf(String type) {
        return sql.list("SELECT definition FROM replica.types WHERE name = ?", row -> LedgerSql.bytes(row, 1), type);
    }

    private static List<ByteString> asOwner(String client, Runnable change) {
        if (!client.equals(Clients.OWNER)) {
            throw new Refusal(SpaceAnswer.Reason.NOT_OWNER);
        }
        change.run();
        return List.of();
    }
}
