package dev.blindfold.server.replication;

import dev.blindfold.pgwire.message.Message;
import dev.blindfold.pgwire.message.MessageWriter;
import org.jspecify.annotations.Nullable;

/**
 * One column of a row in the stream.
 *
 * @param kind {@code t} for text, {@code b} for binary, {@code n} for NULL, {@code u} for unchanged and not sent
 */
record Field(int kind, byte @Nullable [] bytes) {
    static Field read(Message data) {
        int kind = data.int8();
        return new Field(kind, kind == 't' || kind == 'b' ? data.value() : null);
    }

    void write(MessageWriter out) {
        out.int8(kind);
        if (bytes != null) {
            out.value(bytes);
        }
    }
}
