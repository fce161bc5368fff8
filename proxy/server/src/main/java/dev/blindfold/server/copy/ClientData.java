package dev.blindfold.server.copy;

import dev.blindfold.pgwire.message.ErrorResponse;
import dev.blindfold.pgwire.message.Message;
import dev.blindfold.pgwire.message.MessageReader;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import org.jspecify.annotations.Nullable;

/** The bytes of the client's CopyData messages, whose boundaries mean nothing. */
final class ClientData {
    /** The longest message, line or binary row. Each is copied, and perhaps spelt in hexadecimal, on its way. */
    static final int MOST_BYTES = (int) Math.min(1 << 28, Runtime.getRuntime().maxMemory() / 32);

    private final MessageReader client;
    private byte[] buffer = {};
    private int at;
    private boolean done;

    ClientData(MessageReader client) {
        this.client = client;
    }

    /** The next message's bytes, or null after CopyDone. Not for use once single bytes have been read. */
    byte @Nullable [] nextMessage() {
        while (!done) {
            Message message = client.read(MOST_BYTES);
            switch (message.type()) {
                case 'd' -> {
                    return message.body();
                }
                case 'c' -> done = true;
                case 'f' ->
                    throw new SqlException(SqlState.QUERY_CANCELED, "COPY from stdin failed: " + message.string());
                // A driver may have sent Flush or Sync before it knew that the statement was a COPY.
                case 'H', 'S' -> {}
                default ->
                    throw ErrorResponse.fatal(new SqlException(
                            SqlState.PROTOCOL_VIOLATION,
                            "unexpected message type 0x%02X during COPY from stdin".formatted((int) message.type())));
            }
        }
        return null;
    }

    /** The byte this far ahead, or -1 past the end. */
    int peek(int ahead) {
        while (at + ahead >= buffer.length) {
            byte[] more = nextMessage();
            if (more == null) {
                return -1;
            }
            buffer = at == buffer.length
                    ? more
                    : new Bytes(0).add(buffer, at, buffer.length).add(more).take();
            at = 0;
        }
        return buffer[at + ahead] & 0xff;
    }

    /** Takes a byte; -1 at the end. */
    int next() {
        int unit = peek(0);
        at += unit < 0 ? 0 : 1;
        return unit;
    }

    /** Moves the bytes at hand, up to the first that the table marks, and says whether there were any. */
    boolean moveUntil(boolean[] marked, Bytes into) {
        int from = at;
        while (at < buffer.length && !marked[buffer[at] & 0xff]) {
            at++;
        }
        into.add(buffer, from, at);
        return at > from;
    }

    /** Exactly this many bytes, or null if the data ends first. */
    byte @Nullable [] take(int count) {
        Bytes taken = new Bytes(Math.min(count, buffer.length - at));
        while (taken.size() < count) {
            if (peek(0) < 0) {
                return null;
            }
            int from = at;
            at += Math.min(count - taken.size(), buffer.length - at);
            taken.add(buffer, from, at);
        }
        return taken.take();
    }

    void skipRest() {
        while (peek(0) >= 0) {
            at = buffer.length;
        }
    }

    static void requireFits(long bytes) {
        if (bytes > MOST_BYTES) {
            throw new SqlException(
                            SqlState.PROGRAM_LIMIT_EXCEEDED,
                            "a row of COPY data is longer than " + MOST_BYTES + " bytes")
                    .with(SqlException.HINT, "Look for a quote that is never closed, or give the proxy more memory.");
        }
    }
}
