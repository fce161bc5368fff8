package dev.blindfold.server.catalog;

import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.server.cell.ObjectHeader;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;

/**
 * Which key each encrypted large object is under. Only the objects say so.
 *
 * @param keys each object's key id, by the object's number
 * @param hidden how many objects belong to roles whose rights the connection lacks
 */
public record ObjectCensus(Map<Integer, Integer> keys, long hidden) {
    /** Of a row {@code m} of pg_largeobject_metadata. */
    public static final String MAY_WRITE =
            "(pg_has_role(m.lomowner, 'USAGE') OR current_setting('lo_compat_privileges')::boolean)";

    public static ObjectCensus take(SqlChannel database) {
        Map<Integer, Integer> keys = new HashMap<>();
        String starts = "SELECT oid, lo_get(oid, 0, %d) FROM pg_largeobject_metadata m WHERE %s"
                .formatted(ObjectHeader.LENGTH, MAY_WRITE);
        database.run(
                Request.of(starts).binary(),
                row -> ObjectHeader.keyId(requireNonNull(row.raw(1)))
                        .ifPresent(key -> keys.put(
                                ByteBuffer.wrap(requireNonNull(row.raw(0))).getInt(), key)));
        String hidden = database.query("SELECT count(*) FROM pg_largeobject_metadata m WHERE NOT " + MAY_WRITE)
                .getFirst()
                .text(0);
        return new ObjectCensus(keys, Long.parseLong(hidden));
    }

    boolean mayNeed(int key) {
        return hidden > 0 || keys.containsValue(key);
    }
}
