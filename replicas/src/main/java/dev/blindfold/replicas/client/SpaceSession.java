package dev.blindfold.replicas.client;

import com.google.protobuf.ByteString;
import dev.blindfold.crypto.Secret;
import dev.blindfold.replicas.protocol.Envelope;
import dev.blindfold.replicas.protocol.Packet;
import dev.blindfold.replicas.protocol.Protobuf;
import dev.blindfold.replicas.protocol.Signer;
import dev.blindfold.replicas.protocol.SpaceAnswer;
import dev.blindfold.replicas.protocol.SpaceCommand;
import dev.blindfold.replicas.protocol.SpaceLimits;
import dev.blindfold.replicas.protocol.SpaceRequest;
import dev.blindfold.replicas.setup.ClientFile;
import dev.blindfold.replicas.setup.Membership;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Collectors;

/**
 * A client's numbered requests, for one thread at a time. A request is repeated until it is answered, and takes effect
 * once.
 *
 * <p>A take that times out may still be in the replicas' queues, and would lose its tuples when they recover. So each
 * request says which answer was last used, replicas put back what an unused one took, and a take that fails is followed
 * by a withdrawal that the replicas keep on disk.
 */
final class SpaceSession implements AutoCloseable {
    private static final Duration LONGEST_WITHDRAWAL = Duration.ofSeconds(10);

    /** Replicas keep a session's last answer for a day, so one that is longer than this is not left as the last. */
    private static final int KEPT_ANSWER_BYTES = 64 << 10;

    private static final String CLOSED = "this connection to the tuple space is closed";

    /** What is done with an answer. */
    interface Use<T> {
        T of(List<ByteString> values) throws SQLException;
    }

    private final Membership membership;
    private final Signer identity;
    private final Quorum quorum;
    private final Duration timeout;
    private final ByteString id =
            ByteString.copyFrom(Secret.random(SpaceRequest.SESSION_BYTES).reveal());

    private final Lock busy = new ReentrantLock();

    private long sequence;
    private long received;
    private long position;

    /** Whether the replicas may hold a take that was never used, or a long answer. */
    private boolean owesWithdrawal;

    private volatile boolean closed;

    SpaceSession(ClientFile file, Duration timeout) {
        membership = file.membership();
        identity = file.identity();
        quorum = new Quorum(membership, identity);
        this.timeout = timeout;
    }

    List<ByteString> order(SpaceCommand command) throws SQLException {
        return order(command, values -> values);
    }

    /** If the use throws, what the command took goes back into the space. */
    <T> T order(SpaceCommand command, Use<T> use) throws SQLException {
        busy.lock();
        try {
            return orderAlone(command, use);
        } finally {
            busy.unlock();
        }
    }

    private <T> T orderAlone(SpaceCommand command, Use<T> use) throws SQLException {
        if (closed) {
            throw new SQLException(CLOSED, "08003");
        }
        ByteString request = next(command);
        owesWithdrawal |= takes(command);
        Optional<ByteString> reply = quorum.ask(Packet.Purpose.ORDER, request, command.mostAnswerBytes(), timeout);
        if (reply.isEmpty()) {
            throw timedOut(command);
        }
        SpaceAnswer.Done done = switch (SpaceAnswer.decode(reply.get())) {
            case SpaceAnswer.Done it -> it;
            case SpaceAnswer.Refused(var reason) -> throw reason.exception();
        };
        position = done.position();
        try {
            T result = use.of(done.values());
            received = sequence;
            owesWithdrawal = reply.get().size() > KEPT_ANSWER_BYTES;
            return result;
        } catch (SQLException | RuntimeException e) {
            if (takes(command)) {
                giveBack(e);
            }
            throw e;
        }
    }

    /** Waits until the type has gained a tuple since this session's last answer, or for the timeout. */
    void awaitTuple(String type, Duration patience) throws SQLException, InterruptedException {
        quorum.await(
                Packet.Purpose.WATCH,
                Protobuf.writer().put(1, type).put(2, position).bytes(),
                patience);
    }

    /** From another thread, this ends the call in progress, and lets a take withdraw itself first. */
    @Override
    public void close() {
        closed = true;
        quorum.stopWaiting();
        try (quorum) {
            if (busy.tryLock(2 * LONGEST_WITHDRAWAL.toSeconds(), TimeUnit.SECONDS)) {
                try {
                    if (owesWithdrawal) {
                        withdraw();
                    }
                } finally {
                    owesWithdrawal = false;
                    busy.unlock();
                }
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    private ByteString next(SpaceCommand command) throws SQLException {
        SpaceRequest request =
                new SpaceRequest(id, ++sequence, received, Instant.now().getEpochSecond(), command);
        ByteString bytes = Envelope.sign(membership.space(), identity, request).bytes();
        if (bytes.size() > SpaceLimits.REQUEST_BYTES) {
            throw new SQLException(
                    "once encrypted, this request takes %d bytes, and a replicated space allows %d"
                            .formatted(bytes.size(), SpaceLimits.REQUEST_BYTES),
                    "54000");
        }
        return bytes;
    }

    private void giveBack(Exception failure) {
        try {
            order(new SpaceCommand.Withdraw());
        } catch (SQLException e) {
            failure.addSuppressed(e);
        }
    }

    /** Whether a correct replica has promised to get a withdrawal into the log. */
    private boolean withdraw() {
        // However short the timeout, tuples are worth waiting for.
        Duration patience =
                quorum.mayBeHeard() ? LONGEST_WITHDRAWAL : Collections.min(List.of(timeout, LONGEST_WITHDRAWAL));
        try {
            owesWithdrawal = quorum.ask(Packet.Purpose.ENTRUST, next(new SpaceCommand.Withdraw()), 0, patience)
                    .isEmpty();
            return !owesWithdrawal;
        } catch (SQLException _) {
            // This client has been removed.
            return false;
        }
    }

    private SQLException timedOut(SpaceCommand command) {
        String problem = closed
                ? CLOSED
                : "timed out after %s s: the space needs %d of its %d replicas to work (%s)"
                        .formatted(
                                BigDecimal.valueOf(timeout.toMillis(), 3)
                                        .stripTrailingZeros()
                                        .toPlainString(),
                                membership.needed(),
                                membership.replicas().size(),
                                membership.replicas().stream()
                                        .map(it -> it.number() + " at " + it.endpoint() + ": "
                                                + quorum.conduct(it.number()))
                                        .collect(Collectors.joining("; ")));
        if (takes(command) || command instanceof SpaceCommand.Withdraw) {
            return withdraw()
                    ? new SQLTimeoutException(
                            problem + ". The take is withdrawn, and its tuples stay in the space", "08006")
                    : new SQLTimeoutException(
                            problem + ". The take could not be withdrawn: the next operation that this connection"
                                    + " completes puts back any tuple that it took",
                            "08007");
        }
        return switch (command) {
            case SpaceCommand.Add _, SpaceCommand.Define _, SpaceCommand.Admit _, SpaceCommand.Revoke _ ->
                new SQLTimeoutException(problem + ". The change may still take effect, once", "08007");
            default -> new SQLTimeoutException(problem, "08006");
        };
    }

    private static boolean takes(SpaceCommand command) {
        return command instanceof SpaceCommand.Find find && find.take();
    }
}
