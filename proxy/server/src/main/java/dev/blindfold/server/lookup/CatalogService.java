package dev.blindfold.server.lookup;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.pgwire.upstream.Connector;
import dev.blindfold.server.auth.ColumnPlace;
import dev.blindfold.server.catalog.Anchor;
import dev.blindfold.server.catalog.CatalogAdmin;
import dev.blindfold.server.catalog.CatalogStore;
import dev.blindfold.server.catalog.Contents;
import dev.blindfold.server.catalog.ControlConnection;
import dev.blindfold.server.catalog.DatabaseFacts;
import dev.blindfold.server.catalog.KeyRing;
import dev.blindfold.server.catalog.Migrations;
import dev.blindfold.server.catalog.Snapshot;
import dev.blindfold.server.finisher.DatabaseBuild;
import dev.blindfold.server.home.Home;
import dev.blindfold.server.keys.MasterKey;
import dev.blindfold.server.lease.Claims;
import dev.blindfold.server.policy.Policy;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.values.error.SetupException;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The authenticated catalog of one database, for all of a proxy's sessions. */
public final class CatalogService implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(CatalogService.class);
    private static final Duration RENEWAL = Duration.ofMillis(250);

    private final Shared shared;
    private final Connector connector;
    private final Anchor anchor;
    private final LateNamesakes lateNamesakes;
    private final Thread renewer;

    private CatalogService(Shared shared, Connector connector, Anchor anchor) {
        this.shared = shared;
        this.connector = connector;
        this.anchor = anchor;
        lateNamesakes = new LateNamesakes(shared, connector);
        // A platform thread, so that busy sessions cannot starve it.
        renewer = Thread.ofPlatform().daemon().name("catalog-lease").unstarted(this::keepRenewing);
    }

    /** A service that has been {@linkplain #start started}. */
    public static CatalogService open(Connector connector, MasterKey master, Home home) {
        CatalogService service = unstarted(connector, master, home, Policy.read(home));
        try {
            service.start();
            return service;
        } catch (RuntimeException e) {
            service.close();
            throw e;
        }
    }

    /** Changes nothing in the database. Nothing can be looked up until {@link #start}. */
    public static CatalogService unstarted(Connector connector, MasterKey master, Home home, Policy policy) {
        ControlConnection control = new ControlConnection(connector);
        try {
            Anchor anchor = new Anchor(home, connector);
            DatabaseFacts facts = control.run(DatabaseFacts::read);
            Shared shared = Shared.of(facts, control, new CatalogStore(master), new KeyRing(master), anchor, policy);
            return new CatalogService(shared, connector, anchor);
        } catch (RuntimeException e) {
            control.close();
            throw e instanceof SqlException error ? unusable(error) : e;
        }
    }

    /**
     * Checks the master key and the anchor, and only then migrates the schema and installs the extension.
     *
     * @throws SetupException if the database cannot be served, saying why
     */
    public void start() {
        try {
            prepare(shared.control(), shared.store(), ask(DatabaseFacts::isReplica));
            SqlException fault = shared.leases().renew().fault();
            // A replica that is behind will catch up.
            if (fault != null && !fault.state().equals(SqlState.CANNOT_CONNECT_NOW)) {
                throw fault;
            }
        } catch (SqlException e) {
            throw unusable(e);
        }
        if (renewer.getState() == Thread.State.NEW) {
            renewer.start();
        }
    }

    /** Runs work on the proxy's own connection, in a transaction of its own. */
    public <T> T ask(Function<SqlChannel, T> work) {
        return shared.control().run(work);
    }

    /** Closes the proxy's own connections until they are next needed. */
    public void letGo() {
        shared.control().letGo();
        shared.ledger().letGo();
    }

    public Policy policy() {
        return shared.policy();
    }

    public boolean hasEncryptedColumns() {
        return !shared.leases().last().snapshot().contents().placements().isEmpty();
    }

    /** As committed, so that no transaction gains rights by its own DDL. */
    public ColumnPlace placeOf(EncryptedColumn column) {
        return shared.leases().last().snapshot().places().of(column);
    }

    /** An entry that a column has or once had, until its key is purged. */
    public Optional<EncryptedColumn> entry(int id) {
        Contents contents = shared.leases().renew().sound().snapshot().contents();
        return Optional.ofNullable(
                contents.columns().getOrDefault(id, contents.retired().get(id)));
    }

    /** The entry that a table's column has now. */
    public Optional<EncryptedColumn> entry(Name table, String column) {
        Contents contents = shared.leases().current().snapshot().contents();
        return Optional.ofNullable(
                        contents.placements().getOrDefault(table, Map.of()).get(column))
                .map(contents.columns()::get);
    }

    /** The backend is not used until the first look-up. */
    public SessionCatalog forSession(Backend backend) {
        return new CachingCatalog(new CatalogView(shared, backend));
    }

    /** Lists the session at once, so that an online change does not take its snapshots for those of a direct one. */
    public SessionCatalog forClient(Backend backend) {
        CatalogView session = new CatalogView(shared, backend);
        try {
            if (!backend.isShared()) {
                backend.transact(_ -> session.claims());
            }
        } catch (SqlException _) {
            // The first look-up tries again, and tells the client.
        }
        return new CachingCatalog(session);
    }

    /** Lists a pool's connection as a session, so that labels wait for its claims. */
    public void enrol(Claims connection) {
        shared.enrol(connection);
    }

    public void withdraw(Claims connection) {
        shared.attendance().leave(connection);
    }

    public boolean hasExpandedViews() {
        return shared.leases()
                .last()
                .snapshot()
                .contents()
                .expandedViews()
                .findAny()
                .isPresent();
    }

    /** As last seen, so that a login does not wait for the database. */
    public Set<String> heldSettings() {
        return shared.leases().last().snapshot().heldSettings().keySet();
    }

    public DatabaseBuild databaseBuild() {
        return shared.facts().build();
    }

    /** Reads the catalog now, rather than when the lease is next renewed. */
    public void refresh() {
        shared.leases().renew().sound();
    }

    /** Throws if the database cannot be reached or its catalog cannot be trusted. */
    public void check() {
        shared.leases().current();
    }

    @Override
    public void close() {
        renewer.interrupt();
        shared.control().close();
        shared.ledger().close();
    }

    private static SetupException unusable(SqlException error) {
        String hint = error.fields().get(SqlException.HINT);
        return new SetupException(error.text() + (hint == null ? "" : ". " + hint), error);
    }

    private void prepare(ControlConnection control, CatalogStore store, boolean replica) {
        boolean current = control.run(Migrations::isCurrent);
        if (replica && !current) {
            throw new SetupException("the replica's catalog is missing or old: first start this build on the primary");
        }
        Optional<Anchor.Seen> anchored = anchor.read();
        CatalogStore.Stored stored = control.run(database ->
                Migrations.exists(database, "content") ? CatalogStore.fetch(database) : CatalogStore.Stored.NOTHING);
        boolean fresh = anchored.isEmpty() && stored.equals(CatalogStore.Stored.NOTHING);
        Snapshot found = fresh ? null : store.authenticate(stored);
        if (replica) {
            return;
        }
        if (found != null) {
            anchored.ifPresent(seen -> anchor.requireSuccessor(seen, found));
        }
        if (!current) {
            Migrations.migrate(connector);
        }
        if (fresh) {
            control.run(database -> {
                store.issueToken(database, false);
                return true;
            });
        }
        if (anchor.claim(found == null ? Contents.empty() : found.contents().copy())) {
            control.run(database -> claim(database, store));
        }
        Migrations.installExtension(control);
    }

    private Snapshot claim(SqlChannel database, CatalogStore store) {
        CatalogAdmin.lock(database);
        Optional<Anchor.Seen> anchored = anchor.read();
        Snapshot old = store.authenticate(CatalogStore.fetch(database));
        anchored.ifPresent(seen -> anchor.requireSuccessor(seen, old));
        Contents contents = old.contents().copy();
        return anchor.claim(contents)
                ? store.write(database, old.rows(), contents, old.stamp().version() + 1, old.lastId())
                : old;
    }

    private void keepRenewing() {
        boolean failing = false;
        while (true) {
            try {
                Thread.sleep(RENEWAL);
                // With no session nothing relies on the lease, and the next one renews it.
                if (!shared.attendance().isEmpty()
                        || !shared.leases().last().marks().isEmpty()) {
                    shared.attendance().acknowledge(shared.leases().renew().marks());
                }
                lateNamesakes.check();
                failing = false;
            } catch (InterruptedException _) {
                return;
            } catch (OutOfMemoryError _) {
                // Some session has filled the heap and will fail. This thread has to outlive it.
            } catch (RuntimeException e) {
                if (!failing && !Thread.currentThread().isInterrupted()) {
                    LOG.warn(
                            "Cannot renew the catalog's lease: {}",
                            e instanceof SqlException error ? "SQLSTATE " + error.state() : e.toString());
                }
                failing = true;
            }
        }
    }
}
