package dev.blindfold.replicas.protocol;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import javax.net.ssl.SSLSocket;

/** An authenticated connection. Sending never waits, so a peer that does not read holds nobody up. */
public final class Link implements AutoCloseable {
    private static final int VERSION = 1;
    private static final int BACKLOG = 4;
    private static final List<Packet.Purpose> PURPOSES = List.of(Packet.Purpose.values());

    /** What precedes a payload, so that one that is not wanted takes no memory. */
    public record Heading(long id, Packet.Purpose purpose, int size) {}

    private final Socket socket;
    private final ByteString peer;
    private final DataInputStream in;
    private final DataOutputStream out;
    private final BlockingQueue<Packet> unsent = new ArrayBlockingQueue<>(BACKLOG);
    private final Thread writer;

    Link(Socket socket, SSLSocket secured, ByteString peer) throws IOException {
        this.socket = socket;
        this.peer = peer;
        in = new DataInputStream(new BufferedInputStream(secured.getInputStream()));
        out = new DataOutputStream(new BufferedOutputStream(secured.getOutputStream()));
        writer = Thread.startVirtualThread(this::writeUntilClosed);
    }

    /** The public key that the other side has proved to be its own. */
    public ByteString peer() {
        return peer;
    }

    /** Lets the peer be silent for as long as it likes. */
    public void trust() throws IOException {
        socket.setSoTimeout(0);
    }

    /** Past a short backlog, the oldest packet is dropped. Only the latest call matters, and it is repeated. */
    public void send(Packet packet) {
        while (!unsent.offer(packet)) {
            unsent.poll();
        }
    }

    /** Waits for a packet, which the caller must then {@link #read} or {@link #skip}. */
    public Heading next() throws IOException {
        if (in.readUnsignedByte() != VERSION) {
            throw new IOException("it speaks another version of the protocol");
        }
        long id = in.readLong();
        int purpose = in.readUnsignedByte();
        int size = in.readInt();
        if (purpose >= PURPOSES.size() || size < 0) {
            throw new IOException("it sent a malformed message");
        }
        return new Heading(id, PURPOSES.get(purpose), size);
    }

    public Packet read(Heading next) throws IOException {
        byte[] payload = new byte[next.size()];
        in.readFully(payload);
        return new Packet(next.id(), next.purpose(), UnsafeByteOperations.unsafeWrap(payload));
    }

    public void skip(Heading next) throws IOException {
        in.skipNBytes(next.size());
    }

    /** Closes the socket under the TLS, whose own closing would wait for a blocked writer. */
    @Override
    public void close() {
        close(socket);
        writer.interrupt();
    }

    public static void close(Closeable socket) {
        try {
            socket.close();
        } catch (IOException _) {
            // It is closed all the same.
        }
    }

    private void writeUntilClosed() {
        try {
            while (true) {
                Packet packet = unsent.take();
                out.writeByte(VERSION);
                out.writeLong(packet.id());
                out.writeByte(PURPOSES.indexOf(packet.purpose()));
                out.writeInt(packet.payload().size());
                packet.payload().writeTo(out);
                out.flush();
            }
        } catch (IOException | InterruptedException _) {
            close(socket);
        }
    }
}
