package dev.blindfold.server.lease;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.server.catalog.Anchor;
import dev.blindfold.server.catalog.CatalogStore;
import dev.blindfold.server.catalog.Contents;
import dev.blindfold.server.catalog.ControlConnection;
import dev.blindfold.server.catalog.DatabaseFacts;
import dev.blindfold.server.catalog.Snapshot;
import dev.blindfold.server.catalog.SqlArrays;
import dev.blindfold.server.catalog.Stamp;
import dev.blindfold.server.catalog.Tampering;
import dev.blindfold.server.keys.WrongKeyException;
import dev.blindfold.values.error.SetupException;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedDeque;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Follows the committed catalog and the pending marks, and checks each new catalog against the anchor. */
public final class LeaseKeeper {
    private static final Logger LOG = LoggerFactory.getLogger(LeaseKeeper.class);
    private static final int MOST_RECENT = 16;

    /** Changes whenever a row does, and costs far less than reading them. */
    private static final String FINGERPRINT =
            "SELECT concat(count(*), ' ', sum(hashtext(written::text))) FROM blindfold.content";

    private static final String WITH_MARKS = """
            SELECT fingerprint.*, ticket, pid, names FROM (%s) fingerprint
            LEFT JOIN (SELECT ticket, pid, array_agg(relation_name) AS names FROM blindfold.live_pending GROUP BY 1, 2) marks
            ON true""".formatted(FINGERPRINT);

    private final ControlConnection control;
    private final CatalogStore store;
    private final Anchor anchor;
    private final Deque<Snapshot> recent = new ConcurrentLinkedDeque<>();
    private volatile Lease lease;
    private volatile boolean frozen;

    /** Guarded by the control connection's turn. */
    private String fingerprint = "";

    public LeaseKeeper(ControlConnection control, CatalogStore store, Anchor anchor) {
        this.control = control;
        this.store = store;
        this.anchor = anchor;
        Snapshot none = new Snapshot(Stamp.NONE, 0, Set.of(), Contents.empty());
        lease = new Lease(none, List.of(), System.nanoTime() - 1, null);
    }

    /** A lease that has not expired. Throws if the catalog cannot be trusted. */
    public Lease current() {
        Lease held = lease;
        // A fault is looked at again, so that service resumes the moment that an operator has mended it.
        return (held.hasExpired() || held.fault() != null ? renew() : held).sound();
    }

    /** From now on there is one catalog, and neither the database nor the anchor is looked at. */
    public void freeze(Snapshot snapshot) {
        frozen = true;
        lease = new Lease(snapshot, List.of(), System.nanoTime(), null);
    }

    /** The last lease, however old. */
    public Lease last() {
        return lease;
    }

    /** A catalog that this proxy has lately served. */
    public Optional<Snapshot> recent(Stamp stamp) {
        return recent.stream()
                .filter(snapshot -> snapshot.stamp().equals(stamp))
                .findFirst();
    }

    /** A lease that reflects every commit before this call. */
    public Lease renew() {
        if (frozen) {
            return lease;
        }
        try {
            return control.run(this::renewOn);
        } catch (SqlException e) {
            boolean missing = e.state().startsWith("42") || e.state().startsWith("3F");
            throw missing ? Tampering.damaged("the proxy's catalog cannot be read: " + e.text()) : e;
        }
    }

    private Lease renewOn(SqlChannel database) {
        Lease old = lease;
        long expires = System.nanoTime() + Lease.TERM.toNanos();
        boolean replica = DatabaseFacts.isReplica(database);
        // Marks first: one that has gone belongs to a commit that the catalog, read afterwards, includes.
        List<Row> rows = database.queryRepeated(replica ? FINGERPRINT : WITH_MARKS);
        List<Mark> marks = rows.stream()
                .filter(row -> !replica && !row.isNull(1))
                .map(row -> new Mark(row.text(1), row.integer(2), Set.copyOf(SqlArrays.names(row.text(3)))))
                .toList();
        String found = rows.getFirst().text(0);
        Snapshot snapshot = old.snapshot();
        SqlException fault = null;
        if (old.fault() != null || !found.equals(fingerprint)) {
            // The anchor first, or a proxy that shares the home could move it past what was read.
            Optional<Anchor.Seen> anchored = anchor.read();
            CatalogStore.Stored stored = CatalogStore.fetch(database);
            try {
                snapshot = adopt(snapshot, store.authenticate(stored), anchored, replica);
                fingerprint = found;
            } catch (SqlException e) {
                fault = e;
            } catch (WrongKeyException e) {
                fault = new SqlException(SqlState.DATA_CORRUPTED, String.valueOf(e.getMessage()));
            }
        }
        if (fault != null && old.fault() == null && snapshot.stamp().version() > 0) {
            LOG.error(
                    "Refusing statements: the catalog was altered outside the proxy. See `blindfold catalog status`.");
        }
        Lease renewed = new Lease(snapshot, marks, expires, fault);
        lease = renewed;
        return renewed;
    }

    private Snapshot adopt(Snapshot known, Snapshot found, Optional<Anchor.Seen> anchored, boolean replica) {
        if (replica
                && anchored.filter(
                                seen -> seen.stamp().version() > found.stamp().version())
                        .isPresent()) {
            throw new SqlException(
                    SqlState.CANNOT_CONNECT_NOW, "the replica has not caught up with the proxy's catalog");
        }
        anchored.ifPresent(seen -> anchor.requireSuccessor(seen, found));
        anchor.requireSuccessor(Anchor.Seen.of(known), found);
        if (found.stamp().equals(known.stamp()) && found.rows().equals(known.rows())) {
            return known;
        }
        try {
            anchor.advance(found);
        } catch (SetupException e) {
            LOG.error("A rollback of the catalog could go unnoticed after a restart: {}", e.getMessage());
        }
        recent.addFirst(found);
        if (recent.size() > MOST_RECENT) {
            recent.removeLast();
        }
        return found;
    }
}
