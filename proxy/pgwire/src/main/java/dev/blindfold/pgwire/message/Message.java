package dev.blindfold.pgwire.message;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A received message, read field by field. Reading past its end is a protocol violation. */
public final class Message {
    private final char type;
    private final byte[] body;
    private int at;

    public Message(char type, byte[] body) {
        this.type = type;
        this.body = body;
    }

    public char type() {
        return type;
    }

    public byte[] body() {
        return body;
    }

    public int remaining() {
        return body.length - at;
    }

    public int int8() {
        return body[advance(1)] & 0xff;
    }

    /** Unsigned, as the protocol's counts are. */
    public int int16() {
        return int8() << 8 | int8();
    }

    public int int32() {
        return int16() << 16 | int16();
    }

    public byte[] bytes(int length) {
        int start = advance(length);
        return Arrays.copyOfRange(body, start, at);
    }

    /** A length and that many bytes, or null for SQL's NULL. */
    public byte @Nullable [] value() {
        int length = int32();
        return length == -1 ? null : bytes(length);
    }

    /** A count and that many values, as in DataRow and Bind. */
    public List<byte @Nullable []> values() {
        int count = int16();
        List<byte @Nullable []> values = new ArrayList<>(count);
        for (int i = 0; i < count; i++) {
            values.add(value());
        }
        return values;
    }

    /** A zero-terminated string, which must be UTF-8. */
    public String string() {
        int end = at;
        while (end < body.length && body[end] != 0) {
            end++;
        }
        int start = advance(end - at + 1);
        String text = new String(body, start, end - start, UTF_8);
        if (text.indexOf('\uFFFD') >= 0) {
            byte[] again = text.getBytes(UTF_8);
            if (!Arrays.equals(again, 0, again.length, body, start, end)) {
                throw new SqlException(
                        SqlState.CHARACTER_NOT_IN_REPERTOIRE, "invalid byte sequence for encoding \"UTF8\"");
            }
        }
        return text;
    }

    /** Passes on the last thing that was read, if nothing follows it. */
    public <T> T last(T read) {
        if (remaining() > 0) {
            throw new SqlException(SqlState.PROTOCOL_VIOLATION, "invalid message format");
        }
        return read;
    }

    private int advance(int length) {
        if (length < 0 || length > remaining()) {
            throw new SqlException(SqlState.PROTOCOL_VIOLATION, "insufficient data left in message");
        }
        at += length;
        return at - length;
    }
}
