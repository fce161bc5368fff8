package dev.blindfold.pgwire.message;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Builds messages in a buffer, which is written when it fills or on {@link #flush}. */
public final class MessageWriter {
    private static final int BUFFER_BYTES = 16 * 1024;

    /** Most of a pool's thousands of clients never need more. */
    private static final int FIRST_BYTES = 2048;

    /** A value of at least this size is written from its own array, which saves holding it twice. */
    private static final int LARGE_BYTES = 4 * BUFFER_BYTES;

    /** A large value, and its place among the buffer's bytes. */
    private record Large(int at, byte[] value) {}

    private final List<Large> large = new ArrayList<>();
    private final OutputStream out;
    private ByteBuffer buffer = ByteBuffer.allocate(FIRST_BYTES);
    private int lengthAt;

    public MessageWriter(OutputStream out) {
        this.out = out;
    }

    public MessageWriter begin(char type) {
        return int8(type).beginUntyped();
    }

    /** Begins a start-up message, which has no type. */
    public MessageWriter beginUntyped() {
        lengthAt = buffer.position();
        return int32(0);
    }

    public MessageWriter int8(int value) {
        room(1).put((byte) value);
        return this;
    }

    public MessageWriter int16(int value) {
        room(2).putShort((short) value);
        return this;
    }

    public MessageWriter int32(int value) {
        room(4).putInt(value);
        return this;
    }

    public MessageWriter bytes(byte[] value) {
        if (value.length < LARGE_BYTES) {
            room(value.length).put(value);
        } else {
            large.add(new Large(buffer.position(), value));
        }
        return this;
    }

    /** A length and the bytes, or -1 for SQL's NULL. */
    public MessageWriter value(byte @Nullable [] value) {
        return value == null ? int32(-1) : int32(value.length).bytes(value);
    }

    /** A count and the values, as in DataRow and Bind. */
    public MessageWriter values(List<byte @Nullable []> values) {
        int16(values.size());
        for (byte[] value : values) {
            value(value);
        }
        return this;
    }

    public MessageWriter string(String value) {
        return bytes(value.getBytes(UTF_8)).int8(0);
    }

    public void end() {
        int length = buffer.position() - lengthAt;
        for (Large part : large) {
            length = Math.addExact(length, part.value().length);
        }
        buffer.putInt(lengthAt, length);
        if (buffer.position() >= BUFFER_BYTES || !large.isEmpty()) {
            flush();
        }
    }

    /** Adds to a message whose length has been written already, and needs no {@link #end}. */
    public void piece(byte[] value) {
        bytes(value);
        if (buffer.position() >= BUFFER_BYTES || !large.isEmpty()) {
            flush();
        }
    }

    /** Writes a message that was received, unchanged. */
    public void relay(Message message) {
        begin(message.type()).bytes(message.body()).end();
    }

    public void flush() {
        if (buffer.position() == 0 && large.isEmpty()) {
            return;
        }
        try {
            int written = 0;
            for (Large part : large) {
                out.write(buffer.array(), written, part.at() - written);
                out.write(part.value());
                written = part.at();
            }
            large.clear();
            out.write(buffer.array(), written, buffer.position() - written);
            out.flush();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        buffer = buffer.capacity() > 8 * BUFFER_BYTES ? ByteBuffer.allocate(2 * BUFFER_BYTES) : buffer.clear();
    }

    private ByteBuffer room(int bytes) {
        if (buffer.remaining() < bytes) {
            int capacity = Math.addExact(buffer.position() + buffer.position() / 2 + BUFFER_BYTES, bytes);
            buffer = ByteBuffer.allocate(capacity).put(buffer.flip());
        }
        return buffer;
    }
}
