package dev.blindfold.pgwire.upstream;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Socket;

/** Two streams, for code that takes only a {@link Socket}. Its options and its timeout have no effect. */
final class StreamSocket extends Socket {
    private final InputStream in;
    private final OutputStream out;
    private final Closeable owner;

    StreamSocket(InputStream in, OutputStream out, Closeable owner) {
        this.in = in;
        this.out = out;
        this.owner = owner;
    }

    @Override
    public InputStream getInputStream() {
        return in;
    }

    @Override
    public OutputStream getOutputStream() {
        return out;
    }

    @Override
    public boolean isConnected() {
        return true;
    }

    @Override
    public void setTcpNoDelay(boolean on) {}

    @Override
    public void setKeepAlive(boolean on) {}

    @Override
    public void close() throws IOException {
        try (owner) {
            super.close();
        }
    }
}
