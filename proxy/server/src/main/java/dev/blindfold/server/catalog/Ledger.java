package dev.blindfold.server.catalog;

import dev.blindfold.crypto.search.CounterTags;
import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.sql.catalog.KeyRef;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Datums;
import dev.blindfold.values.PgArrays;
import dev.blindfold.values.SqlType;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * One session's use of the table of every counter tag that was issued. Tags are like a sequence's numbers: they are claimed
 * outside the session's transaction, so none is issued twice and no writer waits for another. Safe for many threads.
 */
public final class Ledger {
    /** The connections that a proxy's sessions share for this. Each is opened when it is first needed. */
    public static final class Connections implements AutoCloseable {
        private static final int MOST = 4;

        private final List<ControlConnection> all;

        public Connections(ControlConnection model) {
            all = Lists.generate(MOST, _ -> model.another());
        }

        /** The claims under one key take turns anyway. */
        private ControlConnection of(KeyRef key) {
            return all.get(Math.floorMod(Integer.bitCount(key.id()) + key.id(), MOST));
        }

        public void letGo() {
            all.forEach(ControlConnection::letGo);
        }

        @Override
        public void close() {
            all.forEach(ControlConnection::close);
        }
    }

    private static final String CLAIM = "SELECT * FROM blindfold.claim_tags($1, $2, $3)";
    private static final String COUNT = "SELECT * FROM blindfold.count_tags($1, $2)";

    private final Connections connections;

    /** The keys under which the session's transaction may have written rows. */
    private final Set<Integer> claimed = ConcurrentHashMap.newKeySet();

    public Ledger(Connections connections) {
        this.connections = connections;
    }

    /** A new tag for each token. They may repeat. */
    public List<byte[]> claim(KeyRef key, List<byte[]> tokens) {
        if (tokens.isEmpty()) {
            return List.of();
        }
        Map<byte[], Integer> amounts = new TreeMap<>(Arrays::compareUnsigned);
        tokens.forEach(token -> amounts.merge(token, 1, Integer::sum));
        List<byte[]> distinct = List.copyOf(amounts.keySet());
        Datum wanted = PgArrays.of(
                SqlType.INTEGER,
                amounts.values().stream()
                        .<byte @Nullable []>map(it -> Datums.ofInteger(it).bytes())
                        .toList());
        claimed.add(key.id());
        List<Long> had = ask(key, Request.of(CLAIM, Datums.ofInteger(key.id()), array(distinct), wanted));
        Map<byte[], Long> last = new TreeMap<>(Arrays::compareUnsigned);
        for (int i = 0; i < distinct.size(); i++) {
            last.put(distinct.get(i), had.get(i));
        }
        return Lists.map(tokens, token -> CounterTags.tag(token, last.merge(token, 1L, Long::sum)));
    }

    /** How many tags each token has by now. */
    public List<Long> counts(KeyRef key, List<byte[]> tokens) {
        List<byte[]> sorted = sorted(tokens);
        List<Long> counts = ask(key, Request.of(COUNT, Datums.ofInteger(key.id()), array(sorted)));
        return Lists.map(tokens, token -> counts.get(Collections.binarySearch(sorted, token, Arrays::compareUnsigned)));
    }

    /** Tokens as {@code blindfold.tags} takes them. A fixed snapshot lacks the claims of its own transaction's rows. */
    public byte[] sought(KeyRef key, List<byte[]> tokens) {
        List<byte[]> sorted = sorted(tokens);
        List<Long> known = claimed.contains(key.id()) ? counts(key, sorted) : Collections.nCopies(sorted.size(), 0L);
        ByteBuffer sought = ByteBuffer.allocate(sorted.size() * (CounterTags.TOKEN_BYTES + Long.BYTES));
        for (int i = 0; i < sorted.size(); i++) {
            sought.put(sorted.get(i)).putLong(known.get(i));
        }
        return sought.array();
    }

    /** The session is in no transaction, and has prepared no statement for the next. */
    public void idle() {
        claimed.clear();
    }

    /** Drops the tags of all keys but these. The caller holds the catalog's lock, so no key is being made. */
    static void keepOnly(SqlChannel database, Set<Integer> keys) {
        database.execute("DELETE FROM blindfold.ledger WHERE key_id <> ALL ($1::integer[])", SqlArrays.oids(keys));
    }

    private List<Long> ask(KeyRef key, Request request) {
        List<Long> numbers = new ArrayList<>();
        connections.of(key).run(database -> {
            // It is run again if the connection breaks.
            numbers.clear();
            return database.runRepeated(request, row -> numbers.add(row.number(0)));
        });
        return numbers;
    }

    /** Distinct, and in an order that says nothing of their values. */
    private static List<byte[]> sorted(List<byte[]> tokens) {
        Set<byte[]> sorted = new TreeSet<>(Arrays::compareUnsigned);
        sorted.addAll(tokens);
        return List.copyOf(sorted);
    }

    private static Datum array(List<byte[]> tokens) {
        return PgArrays.of(SqlType.BYTEA, new ArrayList<byte @Nullable []>(tokens));
    }
}
