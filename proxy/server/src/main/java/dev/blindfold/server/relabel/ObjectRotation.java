package dev.blindfold.server.relabel;

import dev.blindfold.server.catalog.ObjectCensus;
import dev.blindfold.server.cell.KeyMaterial;
import dev.blindfold.server.largeobject.LargeObjects;
import dev.blindfold.server.lookup.ObjectKeys;
import dev.blindfold.values.error.SetupException;
import dev.blindfold.values.error.SqlException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Gives the large objects a new key, and encrypts each again in a transaction of its own, while clients go on. */
public final class ObjectRotation {
    private static final int MOST_ROUNDS = 20;
    private static final Duration PAUSE = Duration.ofMillis(250);

    private static final String WRITERS = """
            SELECT backend_xid::text FROM pg_stat_activity
            WHERE datname = current_database() AND backend_xid IS NOT NULL AND pid <> pg_backend_pid()
            UNION ALL
            SELECT transaction::text FROM pg_prepared_xacts WHERE database = current_database()""";

    private final OperatorSession session;

    public ObjectRotation(OperatorSession session) {
        this.session = session;
    }

    /** Returns whether the objects had a key. */
    public boolean run() {
        Optional<KeyMaterial> fresh =
                session.transact(() -> session.catalog().objectKeys().rotate());
        fresh.ifPresent(key -> {
            awaitOlderWriters();
            moveTo(key);
        });
        return fresh.isPresent();
    }

    /** They may have made objects under the old key, which nobody else sees yet. */
    private void awaitOlderWriters() {
        pause(ObjectKeys.SPREAD);
        Set<String> awaited = writers();
        for (int round = 1; !awaited.isEmpty(); round++) {
            if (round == MOST_ROUNDS) {
                session.notice("NOTICE", new SqlException("00000", "waiting for the transactions " + awaited));
            }
            pause(PAUSE);
            awaited.retainAll(writers());
        }
    }

    private void moveTo(KeyMaterial key) {
        String failure = "";
        for (int round = 0; round < MOST_ROUNDS; round++) {
            ObjectCensus census = session.transact(() -> ObjectCensus.take(session.database()));
            List<Integer> left = census.keys().keySet().stream()
                    .filter(object -> !Integer.valueOf(key.key().id())
                            .equals(census.keys().get(object)))
                    .toList();
            if (left.isEmpty()) {
                requireNoneHidden(census);
                return;
            }
            for (int object : left) {
                try {
                    session.transact(() -> {
                        new LargeObjects(session).rekey(object, key);
                        return true;
                    });
                } catch (SqlException e) {
                    // Mostly a client has just written or unlinked it.
                    failure = "large object " + Integer.toUnsignedString(object) + " keeps its old key: " + e.text();
                }
            }
            pause(PAUSE);
        }
        throw new SetupException(failure
                + ". Restore or unlink it if it is damaged, and run `blindfold key rotate --large-objects` again");
    }

    private static void requireNoneHidden(ObjectCensus census) {
        if (census.hidden() > 0) {
            throw new SetupException(census.hidden() + " large objects of other owners may keep their old key: grant"
                    + " the owners' roles to the proxy's role, and run `blindfold key rotate --large-objects` again");
        }
    }

    private Set<String> writers() {
        Set<String> found = new HashSet<>();
        session.transact(() -> session.database().query(WRITERS)).forEach(row -> found.add(row.text(0)));
        return found;
    }

    private static void pause(Duration time) {
        try {
            Thread.sleep(time);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new SetupException("interrupted: run `blindfold key rotate --large-objects` again", e);
        }
    }
}
