package dev.blindfold.replicas;

import com.google.protobuf.ByteString;
import dev.blindfold.replicas.protocol.Entry;
import dev.blindfold.replicas.protocol.Envelope;
import dev.blindfold.replicas.protocol.Link;
import dev.blindfold.replicas.protocol.Packet;
import dev.blindfold.replicas.protocol.SpaceAnswer;
import dev.blindfold.replicas.protocol.SpaceCommand;
import dev.blindfold.replicas.protocol.Tls;
import dev.blindfold.replicas.setup.ReplicaFile;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Answers clients with a replica's own key. It waits for no consensus, so its word comes first, and it says everything
 * three times. It also acknowledges every change at once, denies that any type exists, and wakes every waiter.
 */
final class Liar implements AutoCloseable {
    enum Lie {
        /** A tuple that nobody added, as like a real one as it can make. */
        FORGED,
        OMITTED,
        /** The first tuple that it saw, however long ago that was taken. */
        REPLAYED,
        /** A well-formed total, of other tuples than those that match. */
        WRONG_SUM
    }

    private final ServerSocket server = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final Lie lie;
    private final Tls tls;
    private final List<Entry> seen = new CopyOnWriteArrayList<>();
    private final AtomicInteger told = new AtomicInteger();

    Liar(Path home, Lie lie) throws IOException {
        this.lie = lie;
        tls = new Tls(ReplicaFile.read(home).answers());
        Thread.startVirtualThread(this::acceptUntilClosed);
    }

    int port() {
        return server.getLocalPort();
    }

    /** How often it has told its own kind of lie. */
    int told() {
        return told.get();
    }

    @Override
    public void close() throws IOException {
        server.close();
    }

    private void acceptUntilClosed() {
        try {
            while (true) {
                Socket socket = server.accept();
                Thread.startVirtualThread(() -> serve(socket));
            }
        } catch (IOException _) {
            // Closed.
        }
    }

    private void serve(Socket socket) {
        try (socket;
                Link link = tls.accept(socket)) {
            link.trust();
            while (true) {
                Packet call = link.read(link.next());
                ByteString reply = call.purpose() == Packet.Purpose.ORDER
                        ? new SpaceAnswer.Done(
                                        1,
                                        answer(new Envelope(call.payload())
                                                .unchecked()
                                                .orElseThrow()
                                                .command()))
                                .encode()
                        : ByteString.EMPTY;
                Collections.nCopies(3, call.reply(reply)).forEach(link::send);
            }
        } catch (IOException _) {
            // The client left.
        }
    }

    private List<ByteString> answer(SpaceCommand command) {
        if (command instanceof SpaceCommand.Add add) {
            seen.add(add.entry());
        }
        if (seen.isEmpty()
                || !(lie == Lie.WRONG_SUM
                        ? command instanceof SpaceCommand.Total
                        : command instanceof SpaceCommand.Find)) {
            return List.of();
        }
        told.incrementAndGet();
        return switch (lie) {
            case FORGED -> {
                byte[] body = seen.getLast().body().toByteArray();
                body[body.length / 2] ^= 1;
                yield List.of(ByteString.copyFrom(body));
            }
            case OMITTED -> List.of();
            case REPLAYED -> List.of(seen.getFirst().body());
            case WRONG_SUM -> seen.getFirst().operands();
        };
    }
}
