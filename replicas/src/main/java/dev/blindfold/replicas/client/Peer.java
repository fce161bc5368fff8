package dev.blindfold.replicas.client;

import dev.blindfold.replicas.protocol.Link;
import dev.blindfold.replicas.protocol.Packet;
import dev.blindfold.replicas.protocol.Tls;
import dev.blindfold.replicas.setup.Membership;
import java.io.IOException;
import java.net.Socket;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A client's connection to one replica. It is made again whenever it is down and there is a call to make. */
final class Peer implements AutoCloseable {
    private static final Duration RETRY_PAUSE = Duration.ofMillis(500);

    private final Membership.Member replica;
    private final Tls tls;
    private final Consumer<Packet> recipient;

    private @Nullable Packet call;
    private @Nullable Socket socket;
    private @Nullable Link link;
    private @Nullable String trouble;
    private long callId;
    private int mostReplyBytes;
    private boolean closed;

    Peer(Membership.Member replica, Tls tls, Consumer<Packet> recipient) {
        this.replica = replica;
        this.tls = tls;
        this.recipient = recipient;
        Thread.startVirtualThread(this::serve);
    }

    /** Sends the call now, or once there is a connection. */
    synchronized void send(Packet packet, int replyBytes) {
        call = packet;
        callId = packet.id();
        mostReplyBytes = replyBytes;
        if (link != null) {
            link.send(packet);
        }
        notifyAll();
    }

    synchronized void forgetCall() {
        call = null;
    }

    /** Why it has not replied. */
    synchronized String trouble() {
        return link == null ? Objects.requireNonNullElse(trouble, "connecting") : "connected, but has not answered";
    }

    /** Whether its last connection, or attempt at one, has failed. */
    synchronized boolean isDown() {
        return link == null && trouble != null;
    }

    @Override
    public synchronized void close() {
        closed = true;
        if (socket != null) {
            Link.close(socket);
        }
        notifyAll();
    }

    private void serve() {
        try {
            for (Socket next; (next = socketForCall()) != null; Thread.sleep(RETRY_PAUSE)) {
                converse(next);
            }
        } catch (InterruptedException _) {
            close();
        }
    }

    private synchronized @Nullable Socket socketForCall() throws InterruptedException {
        while (call == null && !closed) {
            wait();
        }
        socket = closed ? null : new Socket();
        return socket;
    }

    private void converse(Socket next) {
        try (next;
                Link opened = tls.connect(
                        next, replica.endpoint().host(), replica.endpoint().port(), replica.answerKey())) {
            connected(opened);
            while (true) {
                Link.Heading reply = opened.next();
                if (isWanted(reply)) {
                    recipient.accept(opened.read(reply));
                } else {
                    opened.skip(reply);
                }
            }
        } catch (IOException e) {
            lost(e);
        }
    }

    /** A late reply, or a liar's long one, must not fill the application's memory. */
    private synchronized boolean isWanted(Link.Heading reply) {
        return reply.id() == callId && reply.size() <= mostReplyBytes;
    }

    private synchronized void connected(Link opened) {
        link = opened;
        if (call != null) {
            opened.send(call);
        }
    }

    private synchronized void lost(IOException cause) {
        link = null;
        trouble = cause instanceof UnknownHostException
                ? "unknown host"
                : Objects.requireNonNullElse(cause.getMessage(), "it closed the connection");
    }
}
