package dev.blindfold.server.splice;

import dev.blindfold.crypto.Secret;
import dev.blindfold.crypto.splice.DlEcb;
import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.pgwire.upstream.Connector;
import dev.blindfold.pgwire.upstream.UpstreamAddress;
import dev.blindfold.sql.catalog.Capability;
import dev.blindfold.sql.catalog.CellFormat;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.KeyRef;
import dev.blindfold.sql.catalog.Label;
import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.values.Collation;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.flywaydb.core.Flyway;

/** A migrated database with a domain for splice cells, and no proxy in front of it. */
final class Fixture implements AutoCloseable {
    /** Makes trees of many levels from a few kilobytes. */
    static final Shape TINY = new Shape(20, 60, 4, 100_000);

    private static final KeyRef KEY = new KeyRef(1, CellFormat.SPLICED, Family.BYTEA, Collation.C);
    private static final DlEcb.Keys KEYS = new DlEcb.Keys(Secret.random(32));

    private final Database database;
    private final List<Backend> backends = new ArrayList<>();

    Fixture(Cluster cluster) {
        database = cluster.newDatabase();
        Flyway.configure()
                .dataSource(database.jdbcUrl(), database.user(), database.password())
                .schemas("blindfold")
                .locations("classpath:dev/blindfold/schema")
                .load()
                .migrate();
        database.execute("CREATE EXTENSION IF NOT EXISTS blindfold", "CREATE DOMAIN blindfold.cell_1 AS bytea");
    }

    Backend connect() {
        Backend backend = new Connector(UpstreamAddress.parse(database.uri())).connect(Map.of());
        backends.add(backend);
        return backend;
    }

    static Splices splices(SqlChannel channel, SqlType type, Shape shape) {
        Label label = Label.of(Capability.SPLICE);
        return new Splices(
                channel, new EncryptedColumn(1, "docs.body", type, label, KEY, null, List.of(), null), KEYS, shape);
    }

    static Datum noise(Random random, int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return new Datum(SqlType.BYTEA, bytes);
    }

    @Override
    public void close() {
        backends.forEach(Backend::close);
        backends.clear();
    }
}
