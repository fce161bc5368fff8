package dev.blindfold.pgwire.message;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.time.Duration;

/** One end of a connection. Closing it closes the transport. */
public record Wire(MessageReader in, MessageWriter out, AutoCloseable transport) implements AutoCloseable {
    public static Wire of(Socket socket) throws IOException {
        socket.setTcpNoDelay(true);
        socket.setKeepAlive(true);
        return new Wire(
                new MessageReader(socket.getInputStream()), new MessageWriter(socket.getOutputStream()), socket);
    }

    /** Waits a while for something to read. Only a TCP socket can. */
    public boolean awaitInput(Duration patience) {
        if (in.hasBuffered() || !(transport instanceof Socket socket)) {
            return in.hasBuffered();
        }
        try {
            socket.setSoTimeout((int) Math.max(1, patience.toMillis()));
            try {
                in.awaitBytes();
                return true;
            } catch (UncheckedIOException e) {
                if (e.getCause() instanceof java.net.SocketTimeoutException) {
                    return false;
                }
                throw e;
            } finally {
                socket.setSoTimeout(0);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        try {
            transport.close();
        } catch (Exception _) {
            // The connection is being abandoned, so there is nobody to tell.
        }
    }
}
