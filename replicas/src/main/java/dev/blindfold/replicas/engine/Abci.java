package dev.blindfold.replicas.engine;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.CodedOutputStream;
import dev.blindfold.replicas.protocol.Digest;
import dev.blindfold.replicas.protocol.Link;
import dev.blindfold.replicas.protocol.Protobuf;
import dev.blindfold.replicas.setup.ReplicaException;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;

/**
 * Serves ABCI 2.0, the protocol by which CometBFT 0.38 calls its application, on a Unix socket. The field numbers are
 * those of its {@code tendermint.abci} messages.
 *
 * <p>The digest of each answer goes into the next block, so a replica that answers differently from the rest stops.
 * The application hash is constant: each change of it would cost a further, empty block.
 */
final class Abci implements AutoCloseable {
    static final ByteString APPLICATION_HASH = Digest.of(ByteString.copyFromUtf8("blindfold tuple space 1"));

    private static final int ECHO = 1;
    private static final int FLUSH = 2;
    private static final int INFO = 3;
    private static final int INIT_CHAIN = 5;
    private static final int QUERY = 6;
    private static final int CHECK_TX = 8;
    private static final int COMMIT = 11;
    private static final int LIST_SNAPSHOTS = 12;
    private static final int LOAD_SNAPSHOT_CHUNK = 14;
    private static final int PREPARE_PROPOSAL = 16;
    private static final int PROCESS_PROPOSAL = 17;
    private static final int FINALIZE_BLOCK = 20;

    private static final int ACCEPT = 1;

    /** The most that a block spends on a request's tag and length. */
    private static final int FRAMING_BYTES = 6;

    private final Application application;
    private final Consumer<Throwable> onFailure;
    private final ServerSocketChannel listener;

    Abci(Path socket, Application application, Consumer<Throwable> onFailure) throws IOException {
        this.application = application;
        this.onFailure = onFailure;
        listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(UnixDomainSocketAddress.of(socket));
        Thread.ofPlatform().daemon().start(this::acceptUntilClosed);
    }

    @Override
    public void close() {
        Link.close(listener);
    }

    private void acceptUntilClosed() {
        try {
            while (true) {
                SocketChannel channel = listener.accept();
                Thread.ofPlatform()
                        .daemon()
                        .uncaughtExceptionHandler((_, e) -> onFailure.accept(e))
                        .start(() -> serve(channel));
            }
        } catch (IOException _) {
            // Closed.
        }
    }

    private void serve(SocketChannel channel) {
        try {
            InputStream in = new BufferedInputStream(Channels.newInputStream(channel));
            OutputStream out = new BufferedOutputStream(Channels.newOutputStream(channel));
            for (int first; (first = in.read()) >= 0; ) {
                byte[] bytes = new byte[CodedInputStream.readRawVarint32(first, in)];
                new DataInputStream(in).readFully(bytes);
                Protobuf request = Protobuf.of(ByteString.copyFrom(bytes));
                int call = request.choice();
                // A response's number is one more than its request's.
                ByteString response = Protobuf.writer()
                        .put(call + 1, respond(call, request.message(call)).bytes())
                        .bytes();
                CodedOutputStream delimited = CodedOutputStream.newInstance(out);
                delimited.writeBytesNoTag(response);
                delimited.flush();
                if (call == FLUSH) {
                    out.flush();
                }
            }
        } catch (IOException _) {
            // The engine has gone, which its exit will explain.
        }
    }

    private Protobuf.Writer respond(int call, Protobuf request) {
        Protobuf.Writer response = Protobuf.writer();
        return switch (call) {
            case ECHO -> response.put(1, request.bytes(1));
            // Any peer can ask for snapshots. There are none.
            case FLUSH, QUERY, LIST_SNAPSHOTS, LOAD_SNAPSHOT_CHUNK -> response;
            case INFO -> response.put(4, application.height()).put(5, APPLICATION_HASH);
            case INIT_CHAIN -> response.put(3, APPLICATION_HASH);
            case CHECK_TX ->
                response.put(1, !request.bytes(1).isEmpty() && application.accepts(request.bytes(1)) ? 0 : 1);
            case PREPARE_PROPOSAL -> response.putAll(1, fitting(request.all(2), request.number(1)));
            // Running a block ignores what does not belong in it.
            case PROCESS_PROPOSAL -> response.put(1, ACCEPT);
            case FINALIZE_BLOCK -> {
                List<ByteString> digests =
                        application.run(request.number(5), request.message(6).number(1), request.all(1));
                yield response.putAll(
                                2,
                                digests,
                                digest -> Protobuf.writer().put(2, digest).bytes())
                        .put(5, APPLICATION_HASH);
            }
            case COMMIT -> {
                application.commit();
                yield response;
            }
            default ->
                throw new ReplicaException("the engine made call " + call + ", which this replica does not know");
        };
    }

    private static List<ByteString> fitting(List<ByteString> requests, long room) {
        int count = 0;
        for (long left = room;
                count < requests.size() && (left -= requests.get(count).size() + FRAMING_BYTES) >= 0; ) {
            count++;
        }
        return requests.subList(0, count);
    }
}
