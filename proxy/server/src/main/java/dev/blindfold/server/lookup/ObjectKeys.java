package dev.blindfold.server.lookup;

import static java.util.Objects.requireNonNull;

import dev.blindfold.server.catalog.CatalogStore;
import dev.blindfold.server.catalog.Contents;
import dev.blindfold.server.catalog.Snapshot;
import dev.blindfold.server.catalog.WrappedKey;
import dev.blindfold.server.cell.KeyMaterial;
import dev.blindfold.server.lease.Lease;
import dev.blindfold.sql.catalog.CellFormat;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.KeyRef;
import dev.blindfold.sql.catalog.Label;
import dev.blindfold.values.Collation;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * The data key of all large objects, and those that it has replaced. No column refers to them. Their names record which
 * is the present one, and whether a label asks for it.
 */
public final class ObjectKeys {
    /** What a user's rights call the objects' content. */
    public static final EncryptedColumn CONTENT = new EncryptedColumn(
            0,
            "pg_largeobject.data",
            SqlType.BYTEA,
            Label.of(),
            new KeyRef(0, CellFormat.RANDOMIZED, Family.BYTEA, Collation.C),
            null,
            List.of(),
            null);

    /** How long after a rotation another proxy may still encrypt under the old key. */
    public static final Duration SPREAD = Lease.TERM;

    private final CatalogView session;

    ObjectKeys(CatalogView session) {
        this.session = session;
    }

    /** Whether an object may be encrypted, or the next one written has to be. */
    public boolean areInUse() {
        Contents contents = contents();
        return key(contents).isPresent() || areWanted(contents);
    }

    /** Whether what is written has to be encrypted. */
    public boolean areWanted() {
        return areWanted(contents());
    }

    /** The first call makes the key. From then on it is wanted, until {@link #release}. */
    public KeyMaterial current() {
        if (key(contents()).isEmpty()) {
            makeApart();
        }
        WrappedKey key = key(contents())
                .filter(it -> WrappedKey.OBJECTS.equals(it.name()))
                .orElseGet(() -> name(WrappedKey.OBJECTS));
        return session.shared().keys().material(key);
    }

    /** No label is left, so new objects stay plain. */
    public void release() {
        if (key(contents()).isPresent()) {
            name(WrappedKey.READ_OBJECTS);
        }
    }

    /** Replaces the key, if there is one, in the session's transaction. The old one goes on opening its objects. */
    public Optional<KeyMaterial> rotate() {
        Snapshot old = session.lock();
        return key(old.contents()).map(former -> {
            Contents contents = old.contents().copy();
            WrappedKey fresh = generate(old, requireNonNull(former.name()));
            contents.keys()
                    .put(former.ref().id(), new WrappedKey(former.ref(), WrappedKey.FORMER_OBJECTS, former.wrapped()));
            contents.keys().put(fresh.ref().id(), fresh);
            session.write(old, contents);
            return session.shared().keys().material(fresh);
        });
    }

    public Optional<KeyMaterial> withId(int id) {
        if (!contents().keys().containsKey(id)) {
            // Another proxy may have made it just now.
            session.shared().leases().renew();
        }
        return Optional.ofNullable(contents().keys().get(id))
                .filter(key -> key.servesObjects() || key.servedObjects())
                .map(session.shared().keys()::material);
    }

    private boolean areWanted(Contents contents) {
        return !contents.columns().isEmpty()
                || !session.shared().policy().entries().isEmpty()
                || key(contents)
                        .filter(key -> WrappedKey.OBJECTS.equals(key.name()))
                        .isPresent();
    }

    /** A database's first label waits until this proxy has seen its mark, but does not tell it of its commit. */
    private Contents contents() {
        session.claims();
        Lease lease = session.shared().leases().current();
        if (lease.snapshot().contents().columns().isEmpty() && !lease.marks().isEmpty()) {
            session.shared().leases().renew();
        }
        return session.snapshot().contents();
    }

    /**
     * In the session's transaction the catalog's lock would hold up every other writer of an object until its commit. If
     * somebody has that lock, it may be this session, and then the key is left to it.
     */
    private void makeApart() {
        Shared shared = session.shared();
        Snapshot old = shared.leases().renew().sound().snapshot();
        if (key(old.contents()).isPresent() || !areWanted(old.contents())) {
            return;
        }
        Contents contents = old.contents().copy();
        WrappedKey key = generate(old, WrappedKey.OBJECTS);
        contents.keys().put(key.ref().id(), key);
        try {
            shared.control().run(database -> {
                database.execute("SELECT set_config('lock_timeout', '100ms', true)");
                shared.store().lock(database);
                if (CatalogStore.stamp(database).equals(old.stamp())) {
                    shared.store()
                            .write(
                                    database,
                                    old.rows(),
                                    contents,
                                    old.stamp().version() + 1,
                                    key.ref().id());
                }
                return true;
            });
        } catch (SqlException e) {
            if (!e.state().equals(SqlState.LOCK_NOT_AVAILABLE)) {
                throw e;
            }
        }
        shared.leases().renew();
    }

    private WrappedKey name(String name) {
        Snapshot old = session.lock();
        Contents contents = old.contents().copy();
        WrappedKey key = key(contents)
                .map(it -> new WrappedKey(it.ref(), name, it.wrapped()))
                .orElseGet(() -> generate(old, name));
        contents.keys().put(key.ref().id(), key);
        if (!contents.equals(old.contents())) {
            session.write(old, contents);
        }
        return key;
    }

    private WrappedKey generate(Snapshot old, String name) {
        int id = session.shared().lastId().updateAndGet(last -> Math.max(last, old.lastId()) + 1);
        KeyRef like = CONTENT.key();
        return session.shared()
                .keys()
                .generate(new KeyRef(id, like.format(), like.family(), like.collation()), name, CONTENT.label());
    }

    private static Optional<WrappedKey> key(Contents contents) {
        return contents.keys().values().stream()
                .filter(WrappedKey::servesObjects)
                .findFirst();
    }
}
