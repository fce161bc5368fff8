package dev.blindfold.server.lookup;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.blindfold.server.catalog.Anchor;
import dev.blindfold.server.catalog.CatalogStore;
import dev.blindfold.server.catalog.ControlConnection;
import dev.blindfold.server.catalog.DatabaseFacts;
import dev.blindfold.server.catalog.KeyRing;
import dev.blindfold.server.catalog.Ledger;
import dev.blindfold.server.lease.Announcer;
import dev.blindfold.server.lease.Attendance;
import dev.blindfold.server.lease.Claims;
import dev.blindfold.server.lease.Lease;
import dev.blindfold.server.lease.LeaseKeeper;
import dev.blindfold.server.policy.Policy;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Routine;
import dev.blindfold.sql.introspect.Introspection;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.SqlType;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/**
 * What all the sessions of one proxy share.
 *
 * @param epoch counts the transactions that ran DDL through this proxy
 * @param lastId the greatest id given out here, so that one which was rolled back is not used again
 * @param made plain relations lately made through this proxy, by OID. Another transaction may have been labelling a
 *     relation of the same name meanwhile, and neither could see the other's.
 * @param builtinRoutines by name; only those that were asked for in {@code pg_catalog}
 */
record Shared(
        DatabaseFacts facts,
        Policy policy,
        ControlConnection control,
        Ledger.Connections ledger,
        CatalogStore store,
        KeyRing keys,
        LeaseKeeper leases,
        Attendance attendance,
        Announcer announcer,
        Introspection introspection,
        CommittedDefinitions definitions,
        AtomicLong epoch,
        AtomicInteger lastId,
        Cache<Integer, Name> made,
        Cache<String, Routine> builtinRoutines,
        Cache<String, SqlType> builtinTypes,
        Cache<SharedLookups.Key, Object> lookups) {
    private static final int MOST_CACHED = 10_000;

    static Shared of(
            DatabaseFacts facts,
            ControlConnection control,
            CatalogStore store,
            KeyRing keys,
            Anchor anchor,
            Policy policy) {
        LeaseKeeper leases = new LeaseKeeper(control, store, anchor);
        Attendance attendance = new Attendance(control);
        AtomicLong epoch = new AtomicLong();
        return new Shared(
                facts,
                policy,
                control,
                new Ledger.Connections(control),
                store,
                keys,
                leases,
                attendance,
                new Announcer(control, leases, attendance),
                new Introspection((sql, values) -> Lists.map(
                        control.run(database -> database.query(sql, (Object[]) values)),
                        row -> Lists.generate(row.values().size(), row::text))),
                new CommittedDefinitions(control, leases, epoch),
                epoch,
                new AtomicInteger(),
                Caffeine.newBuilder().maximumSize(MOST_CACHED).build(),
                Caffeine.newBuilder().maximumSize(MOST_CACHED).build(),
                Caffeine.newBuilder().maximumSize(MOST_CACHED).build(),
                Caffeine.newBuilder()
                        .maximumSize(MOST_CACHED)
                        .expireAfterWrite(Lease.TERM)
                        .build());
    }

    /** Lists a connection in the database, and then reads any mark that was made without waiting for it. */
    void enrol(Claims joining) {
        try {
            attendance.join(joining);
            leases.renew();
        } catch (RuntimeException e) {
            attendance.leave(joining);
            leases.renew().sound();
            throw e;
        }
    }

    boolean wasMadeHere(int oid, Name name) {
        return name.equals(made.getIfPresent(oid));
    }
}
