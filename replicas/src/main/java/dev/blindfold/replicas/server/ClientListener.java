package dev.blindfold.replicas.server;

import com.google.protobuf.ByteString;
import dev.blindfold.replicas.protocol.Envelope;
import dev.blindfold.replicas.protocol.Link;
import dev.blindfold.replicas.protocol.Signer;
import dev.blindfold.replicas.protocol.Tls;
import dev.blindfold.replicas.setup.Endpoint;
import dev.blindfold.replicas.setup.ReplicaException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Function;

/** Accepts clients, and tells each of the blocks that answer it. */
final class ClientListener implements AutoCloseable {
    private static final Duration ACCEPT_PAUSE = Duration.ofMillis(100);

    private final ServerSocket server = new ServerSocket();
    private final Tls tls;
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private final Set<Conversation> conversations = ConcurrentHashMap.newKeySet();

    ClientListener(Endpoint at, Signer identity) throws IOException {
        tls = new Tls(identity);
        try {
            server.bind(new InetSocketAddress(at.host(), at.port()));
        } catch (IOException e) {
            server.close();
            throw new ReplicaException("cannot listen on " + at, e);
        }
    }

    void start(Function<Link, Conversation> opener, Consumer<Throwable> onFailure) {
        Thread.Builder threads = Thread.ofVirtual().uncaughtExceptionHandler((_, e) -> onFailure.accept(e));
        Thread.ofPlatform().daemon().start(() -> {
            while (!server.isClosed()) {
                try {
                    Socket socket = server.accept();
                    sockets.add(socket);
                    threads.start(() -> serve(socket, opener));
                } catch (IOException _) {
                    // Closed, or for the moment out of descriptors.
                    LockSupport.parkNanos(ACCEPT_PAUSE.toNanos());
                }
            }
        });
    }

    void committed(Map<Envelope, ByteString> answers) {
        conversations.forEach(it -> it.committed(answers));
    }

    @Override
    public void close() {
        Link.close(server);
        sockets.forEach(Link::close);
    }

    private void serve(Socket socket, Function<Link, Conversation> opener) {
        try (socket;
                Link link = tls.accept(socket)) {
            Conversation conversation = opener.apply(link);
            conversations.add(conversation);
            try {
                conversation.serve();
            } finally {
                conversations.remove(conversation);
            }
        } catch (ReplicaException ours) {
            throw ours;
        } catch (IOException | RuntimeException _) {
            // The client left, or sent nonsense, which must end no more than its own connection.
        } finally {
            sockets.remove(socket);
        }
    }
}
