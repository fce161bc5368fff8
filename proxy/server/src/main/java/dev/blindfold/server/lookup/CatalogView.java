package dev.blindfold.server.lookup;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.server.catalog.Anchor;
import dev.blindfold.server.catalog.CatalogStore;
import dev.blindfold.server.catalog.Contents;
import dev.blindfold.server.catalog.Described;
import dev.blindfold.server.catalog.Snapshot;
import dev.blindfold.server.catalog.Stamp;
import dev.blindfold.server.catalog.Tampering;
import dev.blindfold.server.catalog.Temporaries;
import dev.blindfold.server.catalog.Vouchers;
import dev.blindfold.server.catalog.WrappedKey;
import dev.blindfold.server.lease.Claims;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.values.error.SqlException;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Which catalog a session sees: the committed one, or one that its transaction has written. */
sealed class CatalogView permits SupposedView {
    private final Shared shared;
    private final Backend backend;

    /** What this transaction has written, oldest first. Savepoints decide which one is in force. */
    private final Map<Stamp, Snapshot> written = new LinkedHashMap<>();

    private final Set<String> announced = new HashSet<>();
    private final Temporaries temporaries = new Temporaries();
    private final Map<String, String> temporaryCode = new HashMap<>();
    private final Witnesses witnesses = new Witnesses(this);
    private final SessionDefinitions definitions;
    private @Nullable Claims claims;
    private @Nullable Snapshot own;
    private String lockedIn = "";
    private String writtenIn = "";
    private boolean ranDdl;
    private boolean editing;
    private long generation;

    CatalogView(Shared shared, Backend backend) {
        this.shared = shared;
        this.backend = backend;
        definitions = new SessionDefinitions(this, shared.definitions());
    }

    Shared shared() {
        return shared;
    }

    SqlChannel database() {
        return backend.channel();
    }

    /** Whether its labels exist only in memory, so that the database cannot be held against them. */
    boolean isSupposed() {
        return false;
    }

    Optional<Described> describe(Name name) {
        return Described.read(database(), name);
    }

    Optional<Described> describe(int oid) {
        return Described.read(database(), oid);
    }

    Temporaries temporaries() {
        return temporaries;
    }

    Vouchers vouchers(Snapshot snapshot) {
        return new Vouchers(snapshot.contents().definitions(Vouchers.KIND), temporaryCode);
    }

    /** Nothing is taken back, since a rollback may bring the code back. */
    void vouchTemporary(String key, String state) {
        temporaryCode.put(key, state);
        forgetNames();
    }

    Witnesses witnesses() {
        return witnesses;
    }

    SessionDefinitions definitions() {
        return definitions;
    }

    boolean ranDdl() {
        return ranDdl;
    }

    /** Changes whenever this session's names may resolve differently. */
    long generation() {
        return generation + shared.epoch().get();
    }

    boolean hasWritten() {
        return !written.isEmpty();
    }

    /** From a change of the catalog until the next statement on rows. Tables and catalog may disagree meanwhile. */
    boolean isEditing() {
        return editing && hasWritten();
    }

    /** Null unless the session is a pool's. */
    @Nullable
    SharedLookups sharedLookups() {
        return backend instanceof Borrowing borrowing ? new SharedLookups(this, borrowing) : null;
    }

    /** The first call lists the session in the database. */
    Claims claims() {
        if (backend instanceof Borrowing borrowing) {
            return borrowing.claims();
        }
        if (claims == null) {
            int pid = database()
                    .query("SELECT pg_catalog.pg_backend_pid()")
                    .getFirst()
                    .integer(0);
            Claims joining = new Claims(pid, backend.isOnStandby(), backend::cancel);
            shared.enrol(joining);
            claims = joining;
        }
        return claims;
    }

    /** The catalog in force for the next statement. */
    Snapshot snapshot() {
        return written.isEmpty() ? shared.leases().current().snapshot() : inForce(CatalogStore.stamp(database()));
    }

    /** The catalog in force for a statement that saw this stamp. It is a later one if the statement's snapshot is old. */
    Snapshot inForce(Stamp seen) {
        Snapshot committed = shared.leases().current().snapshot();
        own = written.get(seen);
        if (own != null) {
            return own;
        }
        if (isAhead(seen, committed)) {
            committed = shared.leases().renew().sound().snapshot();
            if (isAhead(seen, committed)) {
                throw Tampering.found("this connection sees a catalog that the proxy did not write");
            }
        }
        return committed;
    }

    /** The very catalog that has this stamp. */
    Snapshot exactly(Stamp seen) {
        Snapshot snapshot = inForce(seen);
        if (snapshot.stamp().equals(seen)) {
            return snapshot;
        }
        shared.leases().renew().sound();
        return shared.leases().recent(seen).orElseThrow(() -> Tampering.concurrentChange("labels"));
    }

    /** The catalog of the last look-up, without using the connection. */
    Snapshot lastSeen() {
        return own != null ? own : shared.leases().last().snapshot();
    }

    /** Does not use the connection. A key that DDL has just dropped is still found, for the cells being read. */
    WrappedKey key(EncryptedColumn column) {
        int id = column.key().id();
        WrappedKey key = lastSeen().contents().keys().get(id);
        if (key != null) {
            return key;
        }
        return Stream.concat(
                        List.copyOf(written.values()).reversed().stream(),
                        Stream.of(shared.leases().last().snapshot()))
                .map(snapshot -> snapshot.contents().keys().get(id))
                .filter(Objects::nonNull)
                .findFirst()
                .orElseThrow(() -> Tampering.concurrentChange("column " + column.name()));
    }

    /** Takes the catalog's lock, and returns the catalog that it protects. */
    Snapshot lock() {
        // No label can overtake the holder of the lock, and the present holder may be waiting for these claims.
        claims().endBatch().run();
        String transaction = shared.store().lock(database());
        if (!transaction.equals(lockedIn)) {
            announced.clear();
            shared.leases().renew().sound();
        }
        lockedIn = transaction;
        editing = true;
        ranDdl = true;
        Stamp stamp = CatalogStore.stamp(database());
        Snapshot snapshot = inForce(stamp);
        Anchor.requireNoRollback(snapshot.stamp(), stamp);
        return snapshot;
    }

    /** Replaces what {@link #lock} returned. */
    Snapshot write(Snapshot old, Contents contents) {
        boolean again = written.containsKey(old.stamp()) && writtenIn.equals(lockedIn);
        Snapshot next = shared.store()
                .write(
                        database(),
                        old.rows(),
                        contents,
                        old.stamp().version() + (again ? 0 : 1),
                        Math.max(old.lastId(), shared.lastId().get()));
        written.put(next.stamp(), next);
        writtenIn = lockedIn;
        own = next;
        editing = true;
        generation++;
        return next;
    }

    /** Call it under {@link #lock}. */
    void announce(Collection<String> names) {
        Set<String> added = new HashSet<>(names);
        added.removeAll(announced);
        if (!added.isEmpty()) {
            shared.announcer().announce(database(), claims().pid(), lockedIn, Set.copyOf(added));
            announced.addAll(added);
        }
    }

    void forgetNames() {
        generation++;
    }

    void schemaChanged() {
        generation++;
        ranDdl = true;
        editing = true;
    }

    void transactionEnded() {
        if (!ranDdl) {
            return;
        }
        ranDdl = false;
        definitions.transactionEnded();
        shared.epoch().incrementAndGet();
        if (lockedIn.isEmpty()) {
            return;
        }
        lockedIn = "";
        written.clear();
        own = null;
        try {
            // So the anchor is on disk, and the marks are gone, before the client hears of the commit.
            shared.leases().renew();
        } catch (SqlException _) {
            // The marks stay until a renewal succeeds, which is safe.
        }
    }

    void endEditing() {
        if (isEditing()) {
            editing = false;
            generation++;
        }
    }

    /** A statement that is sent but unanswered may not have its lock yet, and would then run on the label's new cells. */
    void valuesSent() {
        witnesses.expire();
        endEditing();
        if (backend instanceof Borrowing borrowing) {
            borrowing.valuesSent();
        } else if (claims != null) {
            Runnable release = claims.endBatch();
            backend.then(release, release);
        }
    }

    /** A commit may be in flight. Its marks end with its transaction, not with the session. */
    void close() {
        if (ranDdl) {
            shared.epoch().incrementAndGet();
        }
        if (claims != null) {
            shared.attendance().leave(claims);
        }
    }

    private static boolean isAhead(Stamp seen, Snapshot known) {
        return !seen.equals(known.stamp()) && seen.version() >= known.stamp().version();
    }
}
