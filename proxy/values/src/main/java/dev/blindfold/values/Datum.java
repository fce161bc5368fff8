package dev.blindfold.values;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A valid, non-null plaintext value in PostgreSQL's binary format. It does not print its content. */
public record Datum(SqlType type, byte[] bytes) {
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Datum that && type.equals(that.type) && Arrays.equals(bytes, that.bytes);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(bytes);
    }

    @Override
    public String toString() {
        return "Datum[" + type + "]";
    }
}
