package dev.blindfold.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A TCP relay on loopback that keeps the bytes sent to the database and counts those coming back. */
public final class Tap implements AutoCloseable {
    /** What crossed the tap. */
    public record Traffic(byte[] sent, long returned) {
        public boolean contains(String text) {
            return contains(text.getBytes(UTF_8));
        }

        public boolean contains(byte[] bytes) {
            return text().contains(new String(bytes, StandardCharsets.ISO_8859_1));
        }

        /** The bytes sent, one character each. */
        public String text() {
            return new String(sent, StandardCharsets.ISO_8859_1);
        }
    }

    /** What crossed one connection, in each direction. */
    public record Conversation(ByteArrayOutputStream sent, ByteArrayOutputStream returned) {}

    private final int target;
    private final ServerSocket listener;
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private ByteArrayOutputStream sent = new ByteArrayOutputStream();
    private long returned;
    private @Nullable Map<Socket, Conversation> recording;

    private Tap(int target) throws IOException {
        this.target = target;
        this.listener = new ServerSocket(0, 1024, InetAddress.getLoopbackAddress());
    }

    public static Tap to(int port) {
        try {
            Tap tap = new Tap(port);
            Thread.ofPlatform().daemon().name("tap").start(tap::accept);
            return tap;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public int port() {
        return listener.getLocalPort();
    }

    /** What has crossed since the last call. */
    public synchronized Traffic drain() {
        Traffic traffic = new Traffic(sent.toByteArray(), returned);
        sent = new ByteArrayOutputStream();
        returned = 0;
        return traffic;
    }

    /** Runs an action, and returns what crossed each connection meanwhile. */
    public List<Conversation> record(Runnable action) {
        Map<Socket, Conversation> recorded = new LinkedHashMap<>();
        setRecording(recorded);
        try {
            action.run();
        } finally {
            setRecording(null);
        }
        return List.copyOf(recorded.values());
    }

    private synchronized void setRecording(@Nullable Map<Socket, Conversation> recorded) {
        recording = recorded;
    }

    /** Breaks every open connection. New ones still go through. */
    public void cut() {
        sockets.forEach(this::drop);
    }

    @Override
    public void close() {
        try {
            listener.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        cut();
    }

    private void accept() {
        while (!listener.isClosed()) {
            try {
                relay(listener.accept());
            } catch (IOException _) {
                // The tap was closed, or the database is down and the client has been dropped.
            }
        }
    }

    private void relay(Socket near) throws IOException {
        try {
            Socket far = new Socket(InetAddress.getLoopbackAddress(), target);
            sockets.addAll(List.of(near, far));
            Thread.ofPlatform().daemon().start(() -> pump(near, far, true));
            Thread.ofPlatform().daemon().start(() -> pump(far, near, false));
        } catch (IOException e) {
            drop(near);
            throw e;
        }
    }

    private void pump(Socket source, Socket sink, boolean outbound) {
        byte[] buffer = new byte[1 << 16];
        try {
            sink.setTcpNoDelay(true);
            for (int count; (count = source.getInputStream().read(buffer)) >= 0; ) {
                note(outbound ? source : sink, buffer, count, outbound);
                sink.getOutputStream().write(buffer, 0, count);
            }
        } catch (IOException _) {
            // One end is gone, so the other goes too.
        }
        drop(source);
        drop(sink);
    }

    private synchronized void note(Socket client, byte[] bytes, int count, boolean outbound) {
        if (recording != null) {
            Conversation own = recording.computeIfAbsent(
                    client, _ -> new Conversation(new ByteArrayOutputStream(), new ByteArrayOutputStream()));
            (outbound ? own.sent() : own.returned()).write(bytes, 0, count);
        }
        if (outbound) {
            sent.write(bytes, 0, count);
        } else {
            returned += count;
        }
    }

    private void drop(Socket socket) {
        sockets.remove(socket);
        try {
            socket.close();
        } catch (IOException _) {
            // It is closed either way.
        }
    }
}
