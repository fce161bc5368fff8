package dev.blindfold.server.pool;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.upstream.Connector;
import dev.blindfold.server.auth.Rights;
import dev.blindfold.server.auth.User;
import dev.blindfold.server.lookup.CatalogService;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The pools of one database, one for each role. */
public final class Pools implements AutoCloseable {
    private static final Duration LONGEST_IDLE = Duration.ofMinutes(10);
    private static final Duration TICK = Duration.ofSeconds(30);

    private final PoolSettings settings;
    private final PoolUse use;
    private final Connector connector;
    private final CatalogService catalog;
    private final CodeWatch code;
    private final Map<String, Pool> byRole = new ConcurrentHashMap<>();
    private final Thread reaper = Thread.ofVirtual().name("pool").unstarted(this::reap);

    private Pools(PoolSettings settings, PoolUse use, Connector connector, CatalogService catalog) {
        this.settings = settings;
        this.use = use;
        this.connector = connector;
        this.catalog = catalog;
        code = new CodeWatch(catalog);
    }

    static Pools start(PoolSettings settings, PoolUse use, Connector connector, CatalogService catalog) {
        Pools pools = new Pools(settings, use, connector, catalog);
        pools.reaper.start();
        return pools;
    }

    /** What a client takes for a connection of its own. This waits only if no connection has its start-up settings. */
    public Backend connect(User user, Map<String, String> startup) {
        Rights.Role role = user.rights().role();
        Pool pool = byRole.computeIfAbsent(
                role == null ? connector.address().user() : role.name(), name -> new Pool(name, settings, use));
        Map<String, String> shared = new LinkedHashMap<>(startup);
        String application = shared.remove(ClientSettings.APPLICATION);
        Login login = new Login(role, shared);
        return PooledBackend.logIn(new Borrower(
                pool,
                code,
                new ClientSettings(login, application),
                era -> new Link(login, era, user.connect(connector, shared), catalog)));
    }

    /** Closes the connections that no client is using. */
    public void closeIdle() {
        byRole.values().forEach(pool -> pool.closeIdle(Duration.ZERO));
    }

    @Override
    public void close() {
        reaper.interrupt();
        byRole.values().forEach(Pool::close);
    }

    private void reap() {
        try {
            while (true) {
                Thread.sleep(TICK);
                byRole.values().forEach(pool -> pool.closeIdle(LONGEST_IDLE));
            }
        } catch (InterruptedException _) {
            // The pools are closing.
        }
    }
}
