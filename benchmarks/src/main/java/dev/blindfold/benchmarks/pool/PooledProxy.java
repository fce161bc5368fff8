package dev.blindfold.benchmarks.pool;

import static java.util.Objects.requireNonNull;

import dev.blindfold.benchmarks.measure.Footprint;
import dev.blindfold.benchmarks.measure.Table;
import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.ProxyProcess;
import java.sql.SQLException;

/** A proxy with a pool and one table of accounts, and the samples that have been taken of it. */
final class PooledProxy implements AutoCloseable {
    static final int ACCOUNTS = 2000;

    private final Cluster cluster = Cluster.start("synchronous_commit = off");
    private final Database behind = cluster.newDatabase();
    private final ProxyProcess proxy;
    private final String title;
    private final Table samples = new Table(
            "when", "statements", "live heap, MB", "resident, MB", "threads", "open files", "database connections");

    PooledProxy(int size, int heap) {
        title = "--pool " + size + ", with a heap of " + heap + " MB";
        // With the whole heap touched at the start, growth in resident memory is native memory's.
        proxy = ProxyProcess.init(behind)
                .withJvmOptions(
                        "-Xms" + heap + "m",
                        "-Xmx" + heap + "m",
                        "-XX:+AlwaysPreTouch",
                        "-XX:+UseSerialGC",
                        Footprint.COMPACT_FULLY)
                .serve("--pool", Integer.toString(size));
        database()
                .execute(
                        "CREATE TABLE accounts (id int PRIMARY KEY, name text UNIQUE, balance bigint)",
                        "CREATE TABLE notes (id bigserial PRIMARY KEY, note text)",
                        "INSERT INTO accounts SELECT n, 'person ' || n, 0 FROM generate_series(0, " + (ACCOUNTS - 1)
                                + ") n",
                        "SECURITY LABEL FOR blindfold ON COLUMN accounts.name IS 'equality'",
                        "SECURITY LABEL FOR blindfold ON COLUMN accounts.balance IS 'store'",
                        "SECURITY LABEL FOR blindfold ON COLUMN notes.note IS 'store'",
                        "ANALYZE accounts");
    }

    Database database() {
        return proxy.database();
    }

    void sample(String when, long statements) throws SQLException {
        System.err.println(when + ": " + statements);
        Footprint held = Footprint.of(proxy.pid());
        samples.add(
                when,
                statements,
                held.heapMegabytes(),
                held.residentMegabytes(),
                held.threads(),
                held.files(),
                requireNonNull(behind.value("""
                        SELECT count(*) FROM pg_stat_activity
                        WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()""")));
    }

    @Override
    public void close() {
        samples.print(title);
        proxy.close();
        cluster.close();
    }
}
