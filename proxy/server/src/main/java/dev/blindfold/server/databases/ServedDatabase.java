package dev.blindfold.server.databases;

import dev.blindfold.pgwire.upstream.Connector;
import dev.blindfold.server.finisher.FinishingDatabase;
import dev.blindfold.server.lookup.CatalogService;
import dev.blindfold.server.relabel.OperatorSession;
import dev.blindfold.server.splice.Sweeper;
import java.time.Duration;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What the sessions of one database share. */
public final class ServedDatabase {
    private final Connector connector;
    private final CatalogService catalog;
    private final FinishingDatabase finishing;
    private final Duration sweepInterval;
    private final ReentrantLock waking = new ReentrantLock();

    /** Null while the database is dormant. */
    private volatile @Nullable Sweeper sweeper;

    ServedDatabase(Connector connector, CatalogService catalog, FinishingDatabase finishing, Duration sweepInterval) {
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
        catalog.letGo();
        Sweeper running = sweeper;
        if (running != null) {
            running.letGo();
        }
    }

    void close() {
        catalog.close();
        Sweeper running = sweeper;
        if (running != null) {
            running.close();
        }
    }
}
