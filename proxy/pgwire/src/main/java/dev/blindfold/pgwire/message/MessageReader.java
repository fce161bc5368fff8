package dev.blindfold.pgwire.message;

import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** Cuts a byte stream into messages. Failures of the stream are thrown as {@link UncheckedIOException}. */
public final class MessageReader {
    private static final int BUFFER_BYTES = 16 * 1024;

    /** While a stream keeps the buffer full, a larger one saves system calls. */
    private static final int BULK_BYTES = 4 * BUFFER_BYTES;

    private final InputStream in;
    private byte[] buffer = new byte[BUFFER_BYTES];
    private int start;
    private int end;

    /** A read into the empty buffer that another thread is making, and the count that it will give. */
    private @Nullable CompletableFuture<Integer> ahead;

    public MessageReader(InputStream in) {
        this.in = in;
    }

    /** Whether bytes have been received and not yet read. */
    public boolean hasBuffered() {
        return start < end;
    }

    /** Reads a message. One that is too long is skipped, so the stream stays usable after the 54000. */
    public Message read(int mostBytes) {
        return read((char) readByte(), mostBytes);
    }

    /** Reads the rest of a message whose type is known, or that has none, as at start-up. */
    public Message read(char type, int mostBytes) {
        return read(type, mostBytes, _ -> {});
    }

    /** The same, with a check of the length that may wait, or refuse the message. */
    public Message read(char type, int mostBytes, IntConsumer admit) {
        int length = (readByte() << 24 | readByte() << 16 | readByte() << 8 | readByte()) - 4;
        if (length < 0) {
            throw new UncheckedIOException(new IOException("invalid message length"));
        }
        try {
            if (length > mostBytes) {
                throw new SqlException(
                        SqlState.PROGRAM_LIMIT_EXCEEDED, "message is longer than " + mostBytes + " bytes");
            }
            admit.accept(length);
        } catch (SqlException refusal) {
            for (int left = length; left > 0; left -= take(left)) {
                awaitBytes();
            }
            throw refusal;
        }
        // The body grows as bytes arrive, so a length alone claims little memory.
        byte[] body = new byte[Math.min(length, 64 * BUFFER_BYTES)];
        for (int filled = 0; filled < length; ) {
            awaitBytes();
            if (filled == body.length) {
                body = Arrays.copyOf(body, (int) Math.min(length, 4L * filled));
            }
            int from = start;
            int count = take(body.length - filled);
            System.arraycopy(buffer, from, body, filled, count);
            filled += count;
        }
        return new Message(type, body);
    }

    public int readByte() {
        awaitBytes();
        return buffer[start++] & 0xff;
    }

    /** The next byte, which stays unread. */
    public int peek() {
        awaitBytes();
        return buffer[start] & 0xff;
    }

    /** Gives up what has been received and not read, to whoever reads the stream from here on. */
    public InputStream takeBuffered() {
        int from = start;
        return new ByteArrayInputStream(buffer, from, take(end - start));
    }

    /** Blocks until a byte can be read. If the socket's timeout passes first, nothing is lost. */
    public void awaitBytes() {
        while (start == end) {
            CompletableFuture<Integer> begun = ahead;
            ahead = null;
            if (begun == null) {
                fitBuffer();
            }
            try {
                end = begun == null ? receive() : begun.join();
            } catch (CompletionException e) {
                throw e.getCause() instanceof UncheckedIOException lost ? lost : e;
            }
            start = 0;
        }
    }

    /** Completes when reading would give a byte or fail. With it, one thread can wait for several streams. */
    public CompletableFuture<?> arrival() {
        if (hasBuffered()) {
            return CompletableFuture.completedFuture(null);
        }
        if (ahead == null) {
            ahead = CompletableFuture.supplyAsync(this::receive, Thread::startVirtualThread);
        }
        return ahead;
    }

    /** Goes by how much the last read gave. The buffer is empty. */
    private void fitBuffer() {
        if (end == buffer.length && buffer.length < BULK_BYTES) {
            buffer = new byte[BULK_BYTES];
        } else if (end < BUFFER_BYTES / 16 && buffer.length > BUFFER_BYTES) {
            buffer = new byte[BUFFER_BYTES];
        }
    }

    private int receive() {
        try {
            int count = in.read(buffer);
            if (count < 0) {
                throw new EOFException("connection closed");
            }
            return count;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private int take(int most) {
        int count = Math.min(most, end - start);
        start += count;
        return count;
    }
}
