package dev.blindfold.server.execute;

import dev.blindfold.sql.catalog.Facet;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One row of a {@link Pipeline}. Each value is in binary or text, as its column says, and is sealed at most once. */
final class StagedRow {
    private final List<byte @Nullable []> values;
    private final Map<Integer, Map<Facet, byte[]>> sealed = new HashMap<>(0);

    StagedRow(int width) {
        values = Arrays.<byte @Nullable []>asList(new byte[width][]);
    }

    byte @Nullable [] get(int column) {
        return values.get(column);
    }

    void set(int column, byte @Nullable [] value) {
        values.set(column, value);
        sealed.remove(column);
    }

    /** Whether a boolean column is true; with -1 for the column, always. */
    boolean holds(int guard) {
        byte[] flag = guard < 0 ? null : values.get(guard);
        return guard < 0 || (flag != null && flag[0] != 0);
    }

    Map<Integer, Map<Facet, byte[]>> sealed() {
        return sealed;
    }
}
