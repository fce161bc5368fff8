package dev.blindfold.server.finisher;

import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.backend.Reply;
import dev.blindfold.pgwire.message.Parse;
import dev.blindfold.values.SqlType;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;

/** The statements that stay prepared on one connection to the private database. */
final class KeptStatements {
    private static final int MOST_KEPT = 32;
    private static final int LONGEST_KEPT = 16 * 1024;

    private record Key(String sql, List<SqlType> types) {}

    private final Backend backend;
    private final SequencedMap<Key, String> names = new LinkedHashMap<>(16, 0.75f, true);
    private long made;

    KeptStatements(Backend backend) {
        this.backend = backend;
    }

    /** Sends what it takes to have this statement, and returns its name. */
    String prepare(String sql, List<SqlType> types) {
        if (sql.length() > LONGEST_KEPT) {
            backend.parse(new Parse("", sql, types), Reply.IGNORE);
            return "";
        }
        Key key = new Key(sql, types);
        String known = names.get(key);
        if (known != null) {
            return known;
        }
        if (names.size() == MOST_KEPT) {
            backend.close('S', requireNonNull(names.pollFirstEntry()).getValue(), Reply.IGNORE);
        }
        String name = "kept " + ++made;
        backend.parse(new Parse(name, sql, types), _ -> names.put(key, name) == null);
        return name;
    }

    void closeAll() {
        names.values().forEach(name -> backend.close('S', name, Reply.IGNORE));
        names.clear();
    }
}
