package dev.blindfold.server.execute;

import dev.blindfold.values.Datum;
import java.util.Arrays;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Remembers what one result's deterministic cells have opened to. Safe for many threads, since an entry is immutable. */
final class RepeatedCells implements Function<byte[], Datum> {
    private static final int SLOTS = 8192;
    private static final int LONGEST = 160;

    /** A short result would not repay the table. */
    private static final int FIRST_CELLS = 256;

    /** A column whose cells have not repeated by then is given up. */
    private static final int MOST_MISSES_IN_A_ROW = 1024;

    private record Entry(byte[] cell, Datum value) {}

    private final Function<byte[], Datum> open;
    private @Nullable Entry @Nullable [] entries;
    private int misses;

    RepeatedCells(Function<byte[], Datum> open) {
        this.open = open;
    }

    void forget() {
        entries = null;
        misses = 0;
    }

    @Override
    public Datum apply(byte[] cell) {
        @Nullable Entry[] table = entries;
        if (table == null || cell.length > LONGEST) {
            if (table == null && misses <= FIRST_CELLS && ++misses > FIRST_CELLS) {
                entries = new Entry[SLOTS];
            }
            return open.apply(cell);
        }
        int slot = Arrays.hashCode(cell) & (SLOTS - 1);
        Entry known = table[slot];
        if (known != null && Arrays.equals(known.cell(), cell)) {
            if (misses > 0) {
                misses = 0;
            }
            return known.value();
        }
        Datum value = open.apply(cell);
        table[slot] = new Entry(cell, value);
        if (++misses > MOST_MISSES_IN_A_ROW) {
            entries = null;
        }
        return value;
    }
}
