package dev.blindfold.server.admin;

import dev.blindfold.pgwire.message.Message;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.function.Consumer;

/** Cuts what is written to it into the protocol's messages. Like a broken connection, it fails on a huge one. */
final class MessageSink extends OutputStream {
    static final int MOST_MEGABYTES = 8;
    private static final int HEADER_BYTES = 5;

    private final Consumer<Message> receiver;
    private final ByteBuffer header = ByteBuffer.allocate(HEADER_BYTES);
    private final ByteArrayOutputStream body = new ByteArrayOutputStream();
    private boolean overflowed;

    MessageSink(Consumer<Message> receiver) {
        this.receiver = receiver;
    }

    boolean hasOverflowed() {
        return overflowed;
    }

    @Override
    public void write(int value) throws IOException {
        write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        for (int at = offset, end = offset + length; at < end; ) {
            int toHeader = Math.min(header.remaining(), end - at);
            header.put(bytes, at, toHeader);
            at += toHeader;
            if (header.hasRemaining()) {
                return;
            }
            int size = header.getInt(1) - Integer.BYTES;
            if (size < 0 || size > MOST_MEGABYTES << 20) {
                overflowed = true;
                throw new IOException("a message is too large for the console");
            }
            int toBody = Math.min(size - body.size(), end - at);
            body.write(bytes, at, toBody);
            at += toBody;
            if (body.size() == size) {
                Message message = new Message((char) header.get(0), body.toByteArray());
                header.clear();
                body.reset();
                receiver.accept(message);
            }
        }
    }
}
