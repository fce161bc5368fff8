package dev.blindfold.server.execute;

import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.values.error.SqlException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** One row of a {@link Pipeline}. Each value is in binary or text, as its column says, and is sealed at most once. */
final class StagedRow {
    private final List<byte @Nullable []> values;
    private final Map<Integer, Map<Facet, byte[]>> sealed = new HashMap<>(0);

    private final UnaryOperator<SqlException> origin;

    /** Its place among the statement's rows, once it has come to be written. */
    private long number = -1;

    StagedRow(int width) {
        this(width, error -> error);
    }

    /** The origin adds to an error where the row came from. */
    StagedRow(int width, UnaryOperator<SqlException> origin) {
        this.origin = origin;
        values = Arrays.<byte @Nullable []>asList(new byte[width][]);
    }

    long number() {
        return number;
    }

    void setNumber(long number) {
        this.number = number;
    }

    SqlException blame(SqlException error) {
        return origin.apply(error);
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
