package dev.blindfold.replicas.client;

import dev.blindfold.replicas.protocol.Link;
import dev.blindfold.replicas.protocol.Packet;
import dev.blindfold.replicas.protocol.SpaceLimits;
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

    /** Room for the framing of each tuple. */
    private static final int REPLY_BYTES = 2 * SpaceLimits.SELECTED_BYTES;

    private final Membership.Member replica;
    private final Tls tls;
    private final Consumer<Packet> recipient;

    private @Nullable Packet call;
    private @Nullable Socket socket;
    private @Nullable Link link;
    private String trouble = "connecting";
    private boolean closed;

    Peer(Membership.Member replica, Tls tls, Consumer<Packet> recipient) {
        this.replica = replica;
        this.tls = tls;
        this.recipient = recipient;
        Thread.startVirtualThread(this::serve);
    }

    /** Sends the call now, or once there is a connection. */
    synchronized void send(Packet packet) {
        call = packet;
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
        return link == null ? trouble : "connected, but has not answered";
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
                recipient.accept(opened.receive(REPLY_BYTES));
            }
        } catch (IOException e) {
            lost(e);
        }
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
