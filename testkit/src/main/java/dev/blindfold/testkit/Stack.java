package dev.blindfold.testkit;

import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The proxy, a tap behind it, and two databases of one cluster.
 *
 * @param plain the reference: an ordinary database, for doing the same work without the proxy
 * @param behind the proxy's database, seen directly
 */
public record Stack(Cluster cluster, Tap tap, ProxyProcess proxy, Database plain, Database behind)
        implements AutoCloseable {
    /** One proxy serves a JVM's classes in turn, since starting it and warming it up would be much of their time. */
    private static @Nullable Stack servers;

    private static @Nullable Stack shared;

    /**
     * The stack of the running test class, with databases of its own. Its tests need different table names or schemas.
     * Its servers are containers if there is an engine, and a test cannot stop them or reach their files. Its database
     * is not the proxy's main one, so a command needs {@code --database}.
     */
    public static synchronized Stack shared() {
        if (servers == null) {
            servers = start(Cluster.shared(), ProxyProcess::startShared);
        }
        if (shared == null) {
            Cluster cluster = servers.cluster;
            shared = new Stack(cluster, servers.tap, servers.proxy, cluster.newDatabase(), cluster.newDatabase());
            shared.proxy.turnTo(shared.behind.name());
            // The first login makes the catalog.
            shared.proxied().execute();
            shared.tap.drain();
        }
        return shared;
    }

    /** Drops the databases of {@link #shared}, whose next call makes new ones. */
    public static synchronized void endShared() {
        Stack ending = shared;
        shared = null;
        if (ending != null) {
            for (Database database : List.of(ending.plain, ending.behind)) {
                ending.proxied().named("postgres").execute("DROP DATABASE " + database.name() + " WITH (FORCE)");
            }
        }
    }

    /** A new local proxy, and new databases on the shared cluster. */
    public static Stack start() {
        return start(Cluster.shared());
    }

    public static Stack start(Cluster cluster) {
        return start(cluster, ProxyProcess::start);
    }

    private static Stack start(Cluster cluster, Function<Database, ProxyProcess> proxy) {
        Database behind = cluster.newDatabase();
        Tap tap = Tap.to(cluster.port());
        return new Stack(cluster, tap, proxy.apply(behind.onPort(tap.port())), cluster.newDatabase(), behind);
    }

    /** The proxy's database, seen through the proxy by an admin. */
    public Database proxied() {
        return proxy.database();
    }

    /** Leaves the cluster running. */
    @Override
    public void close() {
        proxy.close();
        tap.close();
    }
}
