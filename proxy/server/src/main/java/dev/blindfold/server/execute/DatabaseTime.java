package dev.blindfold.server.execute;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.values.SqlType;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

/**
 * The time in the client's transaction. The finishing database has a clock and a transaction of its own.
 *
 * @param started what {@code now()} gives
 * @param clock the database's clock when it was asked, in microseconds
 * @param asked {@link System#nanoTime} just before that
 */
record DatabaseTime(Parameter started, long clock, long asked) {
    static DatabaseTime read(SqlChannel database) {
        long asked = System.nanoTime();
        Row row = database.query(Request.of("SELECT pg_catalog.now(), pg_catalog.clock_timestamp()")
                        .binary())
                .getFirst();
        return new DatabaseTime(
                new Parameter(SqlType.TIMESTAMPTZ, true, row.raw(0)),
                ByteBuffer.wrap(Objects.requireNonNull(row.raw(1))).getLong(),
                asked);
    }

    /** What {@code clock_timestamp()} would give, without the connection, which a COPY may be using. */
    Parameter present() {
        long micros = clock + TimeUnit.NANOSECONDS.toMicros(System.nanoTime() - asked);
        return new Parameter(
                SqlType.TIMESTAMPTZ,
                true,
                ByteBuffer.allocate(Long.BYTES).putLong(micros).array());
    }
}
