package dev.blindfold.server.execute;

import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.SqlType;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** An array parameter in binary format, built as the rows arrive so that no object is kept for each value. */
final class ArrayBuilder {
    private static final int HEADER_BYTES = 20;
    private static final int FIRST_BYTES = 256;

    private final SqlType element;
    private ByteBuffer buffer = ByteBuffer.allocate(FIRST_BYTES).position(HEADER_BYTES);
    private int count;

    ArrayBuilder(SqlType element) {
        this.element = element;
    }

    void add(byte @Nullable [] value) {
        int needed = Integer.BYTES + (value == null ? 0 : value.length);
        if (buffer.remaining() < needed) {
            buffer = ByteBuffer.allocate(Math.addExact(buffer.capacity() + buffer.capacity() / 2, needed))
                    .put(buffer.flip());
        }
        if (value == null) {
            buffer.putInt(-1);
        } else {
            buffer.putInt(value.length).put(value);
        }
        count++;
    }

    /** The size of the elements so far. */
    int bytes() {
        return buffer.position() - HEADER_BYTES;
    }

    void clear() {
        buffer = ByteBuffer.allocate(FIRST_BYTES).position(HEADER_BYTES);
        count = 0;
    }

    Parameter build() {
        // One dimension, which may have NULLs, of this element type and length, from 1.
        buffer.putInt(0, 1)
                .putInt(4, 1)
                .putInt(8, element.oid())
                .putInt(12, count)
                .putInt(16, 1);
        return new Parameter(
                BuiltinTypes.arrayOf(element).orElseThrow(), true, Arrays.copyOf(buffer.array(), buffer.position()));
    }
}
