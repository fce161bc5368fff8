package dev.blindfold.server.spool;

import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.Message;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Consumer;

/** Rows that wait for their reader, numbered from 0. */
public final class RowSpool {
    private static final int PAGE_BYTES = 32 << 10;

    /** What a row or a value takes as an object. */
    private static final int OVERHEAD = 24;

    private final Spool spool;
    private final NavigableMap<Long, Spool.Chunk> pages = new TreeMap<>();
    private final List<Row> last = new ArrayList<>();
    private long lastWeight;
    private long size;
    private long taken;
    private List<Row> read = List.of();
    private long readFrom;

    public RowSpool(Spool spool) {
        this.spool = spool;
    }

    /** Roughly the memory that a row takes. */
    public static long weight(Row row) {
        long weight = OVERHEAD;
        for (byte[] value : row.values()) {
            weight += OVERHEAD + (value == null ? 0 : value.length);
        }
        return weight;
    }

    public void add(Row row) {
        long weight = weight(row);
        if (lastWeight + weight > PAGE_BYTES) {
            turnPage();
        }
        last.add(row);
        lastWeight += weight;
        size++;
        if (weight > PAGE_BYTES) {
            turnPage();
        }
    }

    public long size() {
        return size;
    }

    public Row get(long number) {
        long lastFrom = size - last.size();
        if (number >= lastFrom) {
            return last.get((int) (number - lastFrom));
        }
        if (number < readFrom || number >= readFrom + read.size()) {
            Map.Entry<Long, Spool.Chunk> page = requireNonNull(pages.floorEntry(number));
            List<Row> rows = decode(page.getValue().read());
            if (page.getValue().length() > PAGE_BYTES) {
                return rows.getFirst();
            }
            read = rows;
            readFrom = page.getKey();
        }
        return read.get((int) (number - readFrom));
    }

    /** Nobody will ask for the rows before this one. */
    public void dropBefore(long number) {
        while (!pages.isEmpty()
                && Objects.requireNonNullElse(pages.higherKey(pages.firstKey()), size - last.size()) <= number) {
            requireNonNull(pages.pollFirstEntry()).getValue().free();
        }
    }

    /** Gives away the rows that have come since it last did. */
    public void drainTo(Consumer<Row> sink) {
        while (taken < size) {
            sink.accept(get(taken++));
        }
        dropBefore(size);
        last.clear();
        lastWeight = 0;
    }

    private void turnPage() {
        if (last.isEmpty()) {
            return;
        }
        ByteBuffer page = ByteBuffer.allocate(Math.toIntExact(lastWeight));
        for (Row row : last) {
            page.putShort((short) row.values().size());
            for (byte[] value : row.values()) {
                if (value == null) {
                    page.putInt(-1);
                } else {
                    page.putInt(value.length).put(value);
                }
            }
        }
        pages.put(size - last.size(), spool.put(Arrays.copyOf(page.array(), page.position())));
        last.clear();
        lastWeight = 0;
    }

    private static List<Row> decode(byte[] page) {
        List<Row> rows = new ArrayList<>();
        for (Message content = new Message('D', page); content.remaining() > 0; ) {
            rows.add(new Row(content.values()));
        }
        return rows;
    }
}
