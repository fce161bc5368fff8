package dev.blindfold.testkit;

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
    private static @Nullable Stack shared;

    /**
     * The stack of the running test class, with databases of its own. Its tests need different table names or schemas.
     * Its servers are containers if there is an engine, and a test cannot stop them or reach their files.
     */
    public static synchronized Stack shared() {
        if (shared == null) {
            shared = start(Cluster.shared(), ProxyProcess::startShared);
        }
        return shared;
    }

    static synchronized void endShared() {
        if (shared != null) {
            shared.proxy.remove();
            shared.tap.close();
            shared = null;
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
