package dev.blindfold.server.batch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.message.Piecewise;
import dev.blindfold.server.spool.Spool;
import dev.blindfold.sql.tree.Lists;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Rows for the finishing database, as one array for each column. It is kept, and sent, in the parts that it came in. */
final class ArrayTable {
    private static final int HEADER_BYTES = 20;
    private static final int COUNT_AT = 12;
    private static final Piecewise EMPTY = Piecewise.of(false, "{}".getBytes(UTF_8));

    private record Part(int rows, List<Spool.Chunk> columns) {}

    private final int width;
    private final Deque<Part> parts = new ArrayDeque<>();
    private long rows;
    private long bytes;

    ArrayTable(int width) {
        this.width = width;
    }

    /** Takes an array in binary format for each column. With no rows, they may be null. */
    void add(Spool spool, List<byte @Nullable []> arrays) {
        byte[] first = arrays.getFirst();
        if (first != null) {
            List<Spool.Chunk> columns = Lists.generate(width, i -> spool.put(requireNonNull(arrays.get(i))));
            count(new Part(ByteBuffer.wrap(first).getInt(COUNT_AT), columns));
        }
    }

    /** Moves all the other's rows to the end of this one. */
    void takeAll(ArrayTable other) {
        takeFrom(other, Long.MAX_VALUE);
    }

    /** Removes the first rows: at least this many bytes of them, if there are that many. */
    ArrayTable removeFirst(long least) {
        ArrayTable first = new ArrayTable(width);
        first.takeFrom(this, least);
        return first;
    }

    int width() {
        return width;
    }

    long rows() {
        return rows;
    }

    long bytes() {
        return bytes;
    }

    boolean isEmpty() {
        return parts.isEmpty();
    }

    Piecewise column(int index) {
        if (isEmpty()) {
            return EMPTY;
        }
        int length = HEADER_BYTES
                + parts.stream()
                        .mapToInt(part -> part.columns().get(index).length() - HEADER_BYTES)
                        .sum();
        return new Piecewise(true, length, out -> {
            int from = 0;
            for (Part part : parts) {
                byte[] array = part.columns().get(index).read();
                byte[] piece = parts.size() == 1 ? array : Arrays.copyOfRange(array, from, array.length);
                if (from == 0) {
                    ByteBuffer.wrap(piece).putInt(COUNT_AT, (int) rows);
                }
                out.accept(piece);
                from = HEADER_BYTES;
            }
        });
    }

    void clear() {
        parts.forEach(part -> part.columns().forEach(Spool.Chunk::free));
        parts.clear();
        rows = 0;
        bytes = 0;
    }

    private void takeFrom(ArrayTable other, long least) {
        for (long taken = 0; taken < least && !other.isEmpty(); ) {
            Part part = other.parts.remove();
            other.rows -= part.rows();
            other.bytes -= size(part);
            taken += size(part);
            count(part);
        }
    }

    private void count(Part part) {
        parts.add(part);
        rows += part.rows();
        bytes += size(part);
    }

    private static long size(Part part) {
        return part.columns().stream()
                .mapToLong(chunk -> chunk.length() - HEADER_BYTES)
                .sum();
    }
}
