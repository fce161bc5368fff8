package dev.blindfold.server.execute;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.values.error.SqlException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The ciphertexts of one constant.
 *
 * @param copies none for NULL, or for a value that is not to be stored
 * @param failedCheck the name of a check that the value fails
 */
record SealedConstant(
        List<Map<Facet, byte[]>> copies, @Nullable String failedCheck) {
    static final SealedConstant NULL = new SealedConstant(List.of(), null);

    byte @Nullable [] first(Facet facet) {
        return copies.isEmpty() ? null : copies.getFirst().get(facet);
    }

    /** As {@code blindfold.draw} reads it. The ciphertexts of one value have one width. */
    byte @Nullable [] pool(Facet facet) {
        byte[] first = first(facet);
        if (first == null) {
            return null;
        }
        ByteBuffer pool = ByteBuffer.allocate(Integer.BYTES + first.length * copies.size())
                .putInt(first.length);
        for (Map<Facet, byte[]> copy : copies) {
            byte[] bytes = requireNonNull(copy.get(facet));
            if (bytes.length != first.length) {
                throw SqlException.refusal(
                        "this value cannot be written to several rows at once", "Write one row at a time.");
            }
            pool.put(bytes);
        }
        return pool.array();
    }
}
