package dev.blindfold.server.pool;

import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.backend.Reply;
import dev.blindfold.values.SqlType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The statements that are prepared on one of a pool's connections, for whichever clients have them. */
final class SharedStatements {
    private static final int MOST_KEPT = 512;

    /** The scope has the settings that give the text its meaning. */
    record Key(String sql, List<SqlType> types, Object scope) {}

    /** A statement in the database. */
    static final class Entry {
        private final String name;
        private final long parsed;
        private @Nullable Key key;
        private boolean shared;

        private Entry(String name, @Nullable Key key) {
            this.name = name;
            this.key = key;
            parsed = System.nanoTime();
        }

        String name() {
            return name;
        }
    }

    /** The one that was used last is last. */
    private final SequencedMap<String, Entry> byName = new LinkedHashMap<>(16, 0.75f, true);

    private final Map<Key, Entry> byKey = new HashMap<>();

    /** Statements that are still to be closed. Their names are never used again. */
    private final List<String> unwanted = new ArrayList<>();

    /** Statements that the present client may have here under names that are not the pool's. */
    private final Set<String> named = new HashSet<>();

    private long made;

    /** Whether a client can go on with a statement that it has used, now that it has this scope. Null is like no other. */
    boolean stillServes(Entry entry, @Nullable Object scope) {
        if (!entry.equals(byName.get(entry.name))) {
            return false;
        }
        // The database may read the text again at any Bind, with the settings of that moment.
        if (entry.key != null && !entry.key.scope().equals(scope)) {
            if (entry.shared) {
                return false;
            }
            byKey.remove(entry.key);
            entry.key = null;
        }
        return true;
    }

    /** One that is older than a client's own Parse could have the columns and types of an earlier schema. */
    @Nullable
    Entry find(Key key, long parsedSince) {
        Entry entry = byKey.get(key);
        if (entry == null || entry.parsed - parsedSince < 0) {
            return null;
        }
        entry.shared = true;
        return byName.get(entry.name);
    }

    /** For a statement that is about to be parsed. With no key, it is for one client only. */
    Entry add(@Nullable Key key) {
        Entry replaced = key == null ? null : byKey.get(key);
        if (replaced != null) {
            remove(replaced);
        } else if (byName.size() >= MOST_KEPT) {
            remove(requireNonNull(byName.firstEntry()).getValue());
        }
        Entry entry = new Entry("blindfold shared " + ++made, key);
        byName.put(entry.name, entry);
        if (key != null) {
            byKey.put(key, entry);
        }
        return entry;
    }

    void remove(Entry entry) {
        if (byName.remove(entry.name, entry)) {
            unwanted.add(entry.name);
        }
        if (entry.key != null) {
            byKey.remove(entry.key, entry);
        }
    }

    /** The client has closed it. */
    void release(Entry entry) {
        if (entry.key == null) {
            remove(entry);
        }
    }

    void removeAll() {
        List.copyOf(byName.values()).forEach(this::remove);
    }

    /** Has each unwanted statement closed. One whose Close is skipped after an error stays unwanted. */
    void sweep(BiConsumer<String, Reply> closer) {
        while (!unwanted.isEmpty()) {
            String name = unwanted.removeLast();
            closer.accept(name, new Watched(Reply.IGNORE, () -> unwanted.add(name)));
        }
    }

    Set<String> named() {
        return named;
    }

    void forgetClient(Backend backend) {
        named.forEach(name -> backend.close('S', name, Reply.IGNORE));
        named.clear();
    }
}
