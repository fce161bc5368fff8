package dev.blindfold.server.lookup;

import static java.util.Objects.requireNonNull;

import dev.blindfold.server.lease.Lease;
import org.jspecify.annotations.Nullable;

/**
 * A pooled session's part in the look-ups that such sessions share. Without it, each of thousands of clients would ask for
 * every name every two seconds.
 */
final class SharedLookups {
    /** The kind tells one look-up from another with an equal argument. */
    record Key(Object scope, String kind, Object argument) {}

    /** How things stood before the open transaction began. */
    record Start(Lease lease, long epoch, long time) {}

    private final CatalogView session;
    private final Borrowing connection;
    private @Nullable Start start;

    SharedLookups(CatalogView session, Borrowing connection) {
        this.session = session;
        this.connection = connection;
    }

    void betweenTransactions() {
        Shared shared = session.shared();
        start = new Start(shared.leases().last(), shared.epoch().get(), System.nanoTime());
    }

    Start start() {
        return requireNonNull(start);
    }

    /**
     * Null unless the session sees what any other with its settings would. A transaction that began before a change may have
     * an older snapshot, which its own look-ups have to find out.
     */
    @Nullable
    Key key(String kind, Object argument, Lease lease) {
        boolean usual = start != null
                && !session.ranDdl()
                && start.epoch() == session.shared().epoch().get()
                && start.lease().marks().isEmpty()
                && lease.marks().isEmpty()
                && start.lease().snapshot().stamp().equals(lease.snapshot().stamp());
        Object scope = usual ? connection.scope() : null;
        return scope == null ? null : new Key(scope, kind, argument);
    }
}
