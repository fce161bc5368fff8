package dev.blindfold.server.databases;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.upstream.Connector;
import dev.blindfold.server.auth.User;
import dev.blindfold.server.finisher.FinishingDatabase;
import dev.blindfold.server.lookup.CatalogService;
import dev.blindfold.server.pool.Pooling;
import dev.blindfold.server.pool.Pools;
import dev.blindfold.server.relabel.OperatorSession;
import dev.blindfold.server.splice.Sweeper;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What the sessions of one database share. */
public final class ServedDatabase {
    private final Connector connector;
    private final CatalogService catalog;
    private final FinishingDatabase finishing;
    private final Duration sweepInterval;
    private final @Nullable Pools pools;
    private final ReentrantLock waking = new ReentrantLock();

    /** Null while the database is dormant. */
    private volatile @Nullable Sweeper sweeper;

    ServedDatabase(
            Connector connector,
            CatalogService catalog,
            FinishingDatabase finishing,
            Duration sweepInterval,
            Pooling pooling) {
        this.pools = pooling.start(connector, catalog).orElse(null);
        this.connector = connector;
        this.catalog = catalog;
        this.finishing = finishing;
        this.sweepInterval = sweepInterval;
    }

    public Connector connector() {
        return connector;
    }

    public CatalogService catalog() {
        return catalog;
    }

    public FinishingDatabase finishing() {
        return finishing;
    }

    /** A client's connection. A pool needs the catalog, which a dormant database lacks. */
    public Backend connect(User user, Map<String, String> settings) {
        return pools == null || isDormant() ? user.connect(connector, settings) : pools.connect(user, settings);
    }

    public OperatorSession operator(Consumer<String> notices) {
        return new OperatorSession(connector, catalog, finishing, notices);
    }

    boolean isDormant() {
        return sweeper == null;
    }

    /** Makes or migrates the catalog, and brings views and listed columns up to date. */
    void wake() {
        if (!isDormant()) {
            return;
        }
        waking.lock();
        try {
            if (isDormant()) {
                catalog.start();
                Preparation.run(this);
                sweeper = Sweeper.start(connector, sweepInterval);
            }
        } finally {
            waking.unlock();
        }
    }

    /** Closes the proxy's own connections that are idle. They come back when they are needed. */
    void letGo() {
        if (pools != null) {
            pools.closeIdle();
        }
        catalog.letGo();
        Sweeper running = sweeper;
        if (running != null) {
            running.letGo();
        }
    }

    void close() {
        if (pools != null) {
            pools.close();
        }
        catalog.close();
        Sweeper running = sweeper;
        if (running != null) {
            running.close();
        }
    }
}
