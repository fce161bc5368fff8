package dev.blindfold.server.finisher;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.pgwire.upstream.Connector;
import dev.blindfold.pgwire.upstream.UpstreamAddress;
import dev.blindfold.testkit.Cluster;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Collation;
import dev.blindfold.values.Settings;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Plain PostgreSQL, asked through the protocol so that binary values can be compared byte for byte. */
final class Reference implements AutoCloseable {
    static final Collation COLLATION = new Collation('c', "C.UTF-8", "C.UTF-8", true);

    private static @Nullable FinishingDatabase shared;

    private final Backend backend = new Connector(
                    UpstreamAddress.parse(Cluster.shared().database("postgres").uri()))
            .connect(Map.of());

    /** One for all tests that do it no harm. It stops with the JVM. */
    FinishingDatabase finishingDatabase() {
        if (shared == null) {
            shared = new FinishingDatabase(build());
        }
        return shared;
    }

    DatabaseBuild build() {
        Row version = query(Request.of("SELECT current_setting('server_version_num')::integer / 10000"))
                .getFirst();
        return new DatabaseBuild(version.integer(0), COLLATION, "");
    }

    Settings settings() {
        return Settings.of(query(Request.of(Settings.QUERY)).getFirst()::text);
    }

    void set(String name, String value) {
        query(Request.of("SELECT set_config($1, $2, false)", name, value));
    }

    List<Row> query(Request request) {
        return backend.transact(channel -> channel.query(request));
    }

    byte[] value(Request request) {
        byte[] value = query(request).getFirst().raw(0);
        if (value == null) {
            throw SqlException.refusal("a datum is never NULL", "So a cast that gives NULL must be refused.");
        }
        return value;
    }

    SqlType type(String spelling) {
        return backend.transact(channel -> channel.describe("SELECT NULL::" + spelling, List.of()))
                .fields()
                .getFirst()
                .type();
    }

    /** What a column of the type holds after this value is inserted. */
    byte[] assign(Parameter value, SqlType type) {
        String table = "t" + type.oid() + "_" + (type.modifier() + 1);
        query(Request.of("CREATE TEMP TABLE IF NOT EXISTS " + table + " (v " + BuiltinTypes.spelling(type) + ")"));
        return value(Request.of("INSERT INTO " + table + " VALUES ($1) RETURNING v", value)
                .binary());
    }

    /** The bytes in hexadecimal, or the SQLSTATE. */
    static String outcome(Supplier<byte[]> work) {
        try {
            return HexFormat.of().formatHex(work.get());
        } catch (SqlException e) {
            return "error " + e.state();
        }
    }

    @Override
    public void close() {
        backend.close();
    }
}
