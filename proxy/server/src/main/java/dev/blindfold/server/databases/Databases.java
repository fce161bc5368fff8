package dev.blindfold.server.databases;

import dev.blindfold.pgwire.upstream.Connector;
import dev.blindfold.server.catalog.Anchor;
import dev.blindfold.server.finisher.DatabaseBuild;
import dev.blindfold.server.finisher.FinishingDatabase;
import dev.blindfold.server.home.Home;
import dev.blindfold.server.keys.MasterKey;
import dev.blindfold.server.lookup.CatalogService;
import dev.blindfold.server.policy.Policy;
import dev.blindfold.server.pool.Pooling;
import dev.blindfold.values.error.SetupException;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The databases that are open. The upstream's, the main one, stays so; any other closes when its clients have gone. */
public final class Databases implements AutoCloseable {
    /** Well within the five seconds that DROP DATABASE, run by anyone, waits for other connections to end. */
    private static final Duration CONNECTED = Duration.ofSeconds(1);

    private static final Duration REMEMBERED = Duration.ofMinutes(10);
    private static final Duration TICK = Duration.ofMillis(250);

    /** One name's database, and who is using it. */
    static final class Slot {
        private final Connector connector;
        private final ReentrantLock opening = new ReentrantLock();
        private volatile @Nullable ServedDatabase served;

        // Guarded by the Databases.
        private int visits;
        private long lastLeft;

        private Slot(Connector connector) {
            this.connector = connector;
        }

        private Optional<ServedDatabase> served() {
            return Optional.ofNullable(served);
        }

        private String name() {
            return connector.address().database();
        }
    }

    private final Connector main;
    private final MasterKey master;
    private final Home home;
    private final Policy policy;
    private final Duration sweepInterval;
    private final Pooling pooling;
    private final Map<DatabaseBuild, FinishingDatabase> finishing = new ConcurrentHashMap<>();

    /** Guarded by this. */
    private final Map<String, Slot> slots = new HashMap<>();

    private volatile boolean begun;
    private volatile boolean closed;

    public Databases(Connector main, MasterKey master, Home home, Duration sweepInterval, Pooling pooling) {
        this.pooling = pooling;
        this.main = main;
        this.master = master;
        this.home = home;
        this.sweepInterval = sweepInterval;
        policy = Policy.read(home);
        Thread.ofVirtual().name("databases").start(this::keepTidy);
    }

    /** Opens the main database, which migrates its catalog and applies the policy file. */
    public void begin() {
        enter().close();
        begun = true;
    }

    /** The main database. */
    public Visit enter() {
        return enter(main.address().database(), _ -> {});
    }

    /**
     * Opens a database if need be, and keeps it open until the visit is closed.
     *
     * @param knock runs before a database is opened, and throws if the visitor could not log in to it
     */
    public Visit enter(String name, Consumer<Connector> knock) {
        Slot slot;
        boolean alone;
        synchronized (this) {
            slot = slots.computeIfAbsent(name, _ -> new Slot(main.forDatabase(name)));
            alone = slot.visits++ == 0;
        }
        boolean entered = false;
        try {
            Visit visit = new Visit(this, slot, open(slot, alone, knock));
            entered = true;
            return visit;
        } finally {
            if (!entered) {
                leave(slot);
            }
        }
    }

    /** Throws unless the main database is open, answers, and has a catalog that can be trusted. */
    public void check() {
        if (!begun) {
            throw new SqlException(SqlState.CANNOT_CONNECT_NOW, "the proxy is starting");
        }
        try (Visit visit = enter()) {
            visit.database().catalog().check();
        } catch (SetupException e) {
            throw e.getCause() instanceof SqlException cause ? cause : e;
        }
    }

    @Override
    public void close() {
        closed = true;
        all().forEach(this::retire);
        finishing.values().forEach(FinishingDatabase::close);
    }

    synchronized void leave(Slot slot) {
        slot.visits--;
        slot.lastLeft = System.nanoTime();
        if (slot.visits == 0 && slot.served == null) {
            slots.remove(slot.name(), slot);
        }
    }

    synchronized Optional<Slot> find(String name) {
        return Optional.ofNullable(slots.get(name));
    }

    /** Closes the proxy's own connections to a database, unless it has more visitors than this. */
    synchronized void letGo(Slot slot, int visitors) {
        if (slot.visits <= visitors) {
            slot.served().ifPresent(ServedDatabase::letGo);
        }
    }

    /** The next visitor of that name opens the database afresh. */
    synchronized void retire(Slot slot) {
        slots.remove(slot.name(), slot);
        slot.served().ifPresent(ServedDatabase::close);
    }

    Anchor anchorOf(String name) {
        return new Anchor(home, main.forDatabase(name));
    }

    private ServedDatabase open(Slot slot, boolean alone, Consumer<Connector> knock) {
        ServedDatabase known = slot.served;
        if (known != null && (!alone || slot.connector.isMain() || isStillServed(known))) {
            return known;
        }
        slot.opening.lock();
        try {
            if (known != null) {
                slot.served = null;
                known.close();
            }
            ServedDatabase served = slot.served;
            if (served == null) {
                if (closed) {
                    throw new SqlException(SqlState.ADMIN_SHUTDOWN, "the proxy is shutting down");
                }
                knock.accept(slot.connector);
                served = open(slot.connector);
                slot.served = served;
            }
            return served;
        } finally {
            slot.opening.unlock();
        }
    }

    /** While it had no client here, another proxy on this home may have dropped it and made it again. */
    private static boolean isStillServed(ServedDatabase database) {
        try {
            if (!database.isDormant()) {
                database.catalog().refresh();
            }
            return true;
        } catch (SqlException _) {
            return false;
        }
    }

    private ServedDatabase open(Connector connector) {
        CatalogService catalog = CatalogService.unstarted(connector, master, home, policy);
        try {
            ServedDatabase served = new ServedDatabase(
                    connector,
                    catalog,
                    finishing.computeIfAbsent(catalog.databaseBuild(), FinishingDatabase::new),
                    sweepInterval,
                    pooling);
            if (connector.isMain() || new Anchor(home, connector).read().isPresent() || !catalog.ask(Dormancy::suits)) {
                served.wake();
            }
            return served;
        } catch (RuntimeException e) {
            catalog.close();
            throw e;
        }
    }

    private synchronized List<Slot> all() {
        return List.copyOf(slots.values());
    }

    private void keepTidy() {
        while (!closed) {
            LockSupport.parkNanos(TICK.toNanos());
            try {
                all().forEach(this::tidy);
            } catch (OutOfMemoryError _) {
                // Some session has filled the heap and will fail. This thread has to outlive it.
            }
        }
    }

    private synchronized void tidy(Slot slot) {
        if (slot.visits > 0 || slot.connector.isMain()) {
            return;
        }
        long idle = System.nanoTime() - slot.lastLeft;
        if (idle > REMEMBERED.toNanos()) {
            retire(slot);
        } else if (idle > CONNECTED.toNanos()) {
            letGo(slot, 0);
        }
    }
}
