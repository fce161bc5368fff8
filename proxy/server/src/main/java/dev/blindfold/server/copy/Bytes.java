package dev.blindfold.server.copy;

import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.Arrays;

/** A growing array for one thread. ByteArrayOutputStream takes a lock for every byte. */
final class Bytes {
    /** While it grows or is taken, it is in memory twice, beside the value that it is made from. */
    private static final long MOST_BYTES =
            Math.min(1 << 30, Runtime.getRuntime().maxMemory() / 8);

    private byte[] bytes;
    private int size;

    Bytes(int capacity) {
        this.bytes = new byte[capacity];
    }

    int size() {
        return size;
    }

    Bytes add(int unit) {
        room(1);
        bytes[size++] = (byte) unit;
        return this;
    }

    Bytes add(byte[] more) {
        return add(more, 0, more.length);
    }

    Bytes add(byte[] more, int from, int to) {
        room(to - from);
        System.arraycopy(more, from, bytes, size, to - from);
        size += to - from;
        return this;
    }

    Bytes int16(int value) {
        return add(value >> 8).add(value);
    }

    Bytes int32(int value) {
        return int16(value >> 16).int16(value);
    }

    /** Returns the content and starts afresh. */
    byte[] take() {
        byte[] content = Arrays.copyOf(bytes, size);
        size = 0;
        return content;
    }

    private void room(int more) {
        if (more > bytes.length - size) {
            if ((long) size + more > MOST_BYTES) {
                throw new SqlException(
                                SqlState.PROGRAM_LIMIT_EXCEEDED,
                                "a row of COPY data is longer than " + MOST_BYTES + " bytes")
                        .with(SqlException.HINT, "Give the proxy more memory.");
            }
            bytes = Arrays.copyOf(bytes, Math.addExact(size, Math.max(more, size / 2 + 16)));
        }
    }
}
