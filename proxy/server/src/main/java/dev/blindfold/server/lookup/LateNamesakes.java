package dev.blindfold.server.lookup;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.upstream.Connector;
import dev.blindfold.server.catalog.Contents;
import dev.blindfold.server.catalog.ControlConnection;
import dev.blindfold.server.catalog.Snapshot;
import dev.blindfold.server.catalog.SqlArrays;
import dev.blindfold.values.error.SqlException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Records a plain relation that was made through this proxy while another transaction was labelling one of the same
 * name. Until then only this proxy's memory vouches for it.
 */
final class LateNamesakes {
    private static final Logger LOG = LoggerFactory.getLogger(LateNamesakes.class);

    private final Shared shared;
    private final Connector connector;
    private final AtomicBoolean running = new AtomicBoolean();
    private long checkedEpoch;
    private long checkedVersion;

    LateNamesakes(Shared shared, Connector connector) {
        this.shared = shared;
        this.connector = connector;
    }

    /** Returns at once; the recording may have to wait for the catalog's lock. */
    void check() {
        long epoch = shared.epoch().get();
        Snapshot snapshot = shared.leases().last().snapshot();
        if (running.get() || (epoch == checkedEpoch && snapshot.stamp().version() == checkedVersion)) {
            return;
        }
        checkedEpoch = epoch;
        checkedVersion = snapshot.stamp().version();
        Contents contents = snapshot.contents();
        List<Integer> suspects = shared.made().asMap().entrySet().stream()
                .filter(made -> snapshot.isEncryptedName(made.getValue().name())
                        && !contents.namesakes().contains(made.getValue())
                        && !contents.isEncrypted(made.getValue()))
                .map(Map.Entry::getKey)
                .toList();
        // Most suspects have been dropped since, or were never committed.
        if (!suspects.isEmpty() && anyExists(suspects)) {
            running.set(true);
            Thread.startVirtualThread(this::record);
        }
    }

    private boolean anyExists(List<Integer> relations) {
        return !shared.control()
                .run(database -> database.query("SELECT FROM pg_class WHERE oid = ANY ($1)", SqlArrays.oids(relations)))
                .isEmpty();
    }

    private void record() {
        try (Backend backend = connector.connect(ControlConnection.SETTINGS);
                SessionCatalog catalog = new CachingCatalog(new CatalogView(shared, backend))) {
            catalog.edit().reconcile();
            backend.sync();
            catalog.transactionEnded();
        } catch (SqlException | UncheckedIOException _) {
            LOG.warn("Cannot record a plain relation that shares an encrypted one's name; the next DDL will");
        } finally {
            running.set(false);
        }
    }
}
