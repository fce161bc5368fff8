package dev.blindfold.replicas.client;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import dev.blindfold.replicas.protocol.Packet;
import dev.blindfold.replicas.protocol.Signer;
import dev.blindfold.replicas.protocol.Tls;
import dev.blindfold.replicas.setup.Membership;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/**
 * Makes one call at a time to every replica. Each has one voice, its first reply, and nothing in a reply is read until
 * f + 1 replicas have sent the same bytes: at least one of those is correct.
 */
final class Quorum implements AutoCloseable {
    private static final long REPEAT_NANOSECONDS = TimeUnit.SECONDS.toNanos(1);

    private static final int BRIEF_REPLY_BYTES = 4096;

    private final Membership membership;
    private final Map<Integer, Peer> peers = new TreeMap<>();
    private final Map<Integer, ByteString> replies = new HashMap<>();

    /** The replicas that do not know this client. One that is catching up may yet reply. */
    private final Set<Integer> strangeTo = new HashSet<>();

    private long callId;
    private int mostReplyBytes;
    private boolean closing;

    Quorum(Membership membership, Signer client) {
        this.membership = membership;
        Tls tls = new Tls(client);
        for (Membership.Member each : membership.replicas()) {
            peers.put(each.number(), new Peer(each, tls, packet -> hear(each.number(), packet)));
        }
    }

    /** The reply that f + 1 replicas give in time. An interruption does not end the wait, and stays pending. */
    synchronized Optional<ByteString> ask(Packet.Purpose purpose, ByteString payload, int replyBytes, Duration timeout)
            throws SQLException {
        Packet call = begin(purpose, payload, replyBytes);
        long start = System.nanoTime();
        boolean interrupted = false;
        try {
            while (true) {
                try {
                    repeat(call, timeout.minusNanos(System.nanoTime() - start), () -> agreed().isPresent());
                    return agreed();
                } catch (InterruptedException _) {
                    interrupted = true;
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Waits until f + 1 replicas reply alike, or for the timeout. */
    synchronized void await(Packet.Purpose purpose, ByteString payload, Duration timeout)
            throws SQLException, InterruptedException {
        repeat(begin(purpose, payload, BRIEF_REPLY_BYTES), timeout, () -> agreed().isPresent());
    }

    /** Each replica's own word, by its number, for those that reply in time. */
    synchronized Map<Integer, ByteString> poll(Packet.Purpose purpose, Duration timeout)
            throws SQLException, InterruptedException {
        repeat(begin(purpose, ByteString.EMPTY, BRIEF_REPLY_BYTES), timeout, () -> replies.size() == peers.size());
        return Map.copyOf(replies);
    }

    /** What a replica made of the last call. */
    synchronized String conduct(int replica) {
        if (replies.containsKey(replica)) {
            return "answered";
        }
        return strangeTo.contains(replica)
                ? "does not know this client"
                : requireNonNull(peers.get(replica)).trouble();
    }

    /** Whether f + 1 replicas are connected, or may be about to be. */
    boolean mayBeHeard() {
        return peers.values().stream().filter(peer -> !peer.isDown()).count() > membership.faults();
    }

    /** From now on, only a withdrawal is waited for. */
    synchronized void stopWaiting() {
        closing = true;
        notifyAll();
    }

    @Override
    public void close() {
        peers.values().forEach(Peer::close);
    }

    private Packet begin(Packet.Purpose purpose, ByteString payload, int replyBytes) {
        mostReplyBytes = replyBytes;
        replies.clear();
        strangeTo.clear();
        return new Packet(++callId, purpose, payload);
    }

    private void repeat(Packet call, Duration timeout, BooleanSupplier enough)
            throws SQLException, InterruptedException {
        long start = System.nanoTime();
        long limit = TimeUnit.NANOSECONDS.convert(timeout);
        try {
            long nextSending = 0;
            for (long spent = 0; spent < limit && !enough.getAsBoolean(); spent = System.nanoTime() - start) {
                if (closing && call.purpose() != Packet.Purpose.ENTRUST) {
                    return;
                }
                if (strangeTo.size() >= membership.needed()) {
                    throw new SQLException(
                            "the replicas do not know this client: it was removed, or never added", "28000");
                }
                if (spent >= nextSending) {
                    peers.forEach((number, peer) -> {
                        if (!replies.containsKey(number)) {
                            peer.send(call, mostReplyBytes);
                        }
                    });
                    nextSending = spent + REPEAT_NANOSECONDS;
                }
                TimeUnit.NANOSECONDS.timedWait(this, Math.min(limit, nextSending) - spent);
            }
        } finally {
            peers.values().forEach(Peer::forgetCall);
        }
    }

    private Optional<ByteString> agreed() {
        return replies.values().stream()
                .filter(reply -> Collections.frequency(replies.values(), reply) > membership.faults())
                .findFirst();
    }

    private synchronized void hear(int replica, Packet packet) {
        if (packet.id() != callId) {
            return;
        }
        if (packet.purpose() == Packet.Purpose.REPLY) {
            replies.putIfAbsent(replica, packet.payload());
            strangeTo.remove(replica);
        } else if (packet.purpose() == Packet.Purpose.STRANGER) {
            strangeTo.add(replica);
        }
        notifyAll();
    }
}
