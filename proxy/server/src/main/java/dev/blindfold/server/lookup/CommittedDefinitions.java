package dev.blindfold.server.lookup;

import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.server.catalog.ControlConnection;
import dev.blindfold.server.catalog.Snapshot;
import dev.blindfold.server.definition.Definition;
import dev.blindfold.server.definition.DefinitionReader;
import dev.blindfold.server.definition.Definitions;
import dev.blindfold.server.lease.LeaseKeeper;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Routine;
import dev.blindfold.values.SqlType;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The users' objects as last committed, which all sessions share. They are read on the proxy's own connection. */
final class CommittedDefinitions {
    private static final long FRESH_NANOS = Duration.ofSeconds(2).toNanos();

    private record Held(Definitions definitions, Snapshot snapshot, long epoch, long expiries, long read) {}

    private final DefinitionReader reader = new DefinitionReader();
    private final ControlConnection control;
    private final LeaseKeeper leases;
    private final AtomicLong epoch;
    private final AtomicLong expiries = new AtomicLong();
    private final Map<String, Optional<Routine>> builtins = new ConcurrentHashMap<>();
    private volatile @Nullable Held held;

    CommittedDefinitions(ControlConnection control, LeaseKeeper leases, AtomicLong epoch) {
        this.control = control;
        this.leases = leases;
        this.epoch = epoch;
    }

    Definitions current() {
        Snapshot snapshot = leases.current().snapshot();
        return fresh(snapshot)
                .orElseGet(() -> control.run(database -> fresh(snapshot).orElseGet(() -> {
                    long ddl = epoch.get();
                    long expired = expiries.get();
                    long now = System.nanoTime();
                    Held last = held;
                    Definitions found = read(database, snapshot, last == null ? Definitions.NONE : last.definitions());
                    held = new Held(found, snapshot, ddl, expired, now);
                    return found;
                })));
    }

    void expire() {
        expiries.incrementAndGet();
    }

    /** Returns whether this is news. */
    boolean want(SqlType type) {
        boolean news = reader.want(type);
        if (news) {
            expire();
        }
        return news;
    }

    /** As a connection sees them. Returns the last ones if they have not changed. */
    Definitions read(SqlChannel database, Snapshot snapshot, Definitions last) {
        List<Definition> all = reader.read(database);
        Map<String, String> vouched = snapshot.contents().definitions(Definition.VOUCHED);
        return last.isOf(all, vouched) ? last : new Definitions(all, vouched, name -> builtin(database, name));
    }

    private Optional<Definitions> fresh(Snapshot snapshot) {
        return Optional.ofNullable(held)
                .filter(it -> it.snapshot().equals(snapshot)
                        && it.epoch() == epoch.get()
                        && it.expiries() == expiries.get()
                        && System.nanoTime() - it.read() < FRESH_NANOS)
                .map(Held::definitions);
    }

    private Optional<Routine> builtin(SqlChannel database, String name) {
        Optional<Routine> known = builtins.get(name);
        if (known == null) {
            known = Optional.of(List.copyOf(OverloadLookup.routines(database, new Name("pg_catalog", name))
                            .values()))
                    .filter(overloads -> !overloads.isEmpty())
                    .map(overloads -> new Routine(overloads, null));
            builtins.put(name, known);
        }
        return known;
    }
}
