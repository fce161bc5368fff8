package dev.blindfold.server.replication;

import dev.blindfold.values.SqlType;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A table as the client of a stream is to see it.
 *
 * @param identity pg_class's {@code relreplident}
 */
record Published(int oid, String schema, String name, int identity, List<Column> columns) {
    /** How pgoutput names a type that is not built in: by its base type, with no schema for pg_catalog. */
    record Type(String schema, String name) {}

    /** @param reader makes the column's field from those of the stored row */
    record Column(
            int flags, String name, SqlType type, @Nullable Type named, Function<List<Field>, Field> reader) {}

    boolean isHidden() {
        return schema.equals("blindfold");
    }
}
