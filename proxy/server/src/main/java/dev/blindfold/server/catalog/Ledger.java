package dev.blindfold.server.catalog;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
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
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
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

        private static final int MOST_HINTS = 20_000;

        private final List<ControlConnection> all;

        /** The last N of tokens that are written often, which spares a claim its search. The database checks each. */
        private final Cache<ByteBuffer, Long> hints = Caffeine.newBuilder()
                .maximumSize(MOST_HINTS)
                .executor(Runnable::run)
                .build();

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

    /** Stands for a value or a bucket under a key. */
    public record Token(KeyRef key, byte[] bytes) {
        private static final Comparator<Token> ORDER = Comparator.comparingInt(
                        (Token it) -> it.key().id())
                .thenComparing(Token::bytes, Arrays::compareUnsigned);
    }

    /** A lesser N is found in a few probes. */
    private static final int LEAST_HINT = 8;

    private static final String CLAIM = "SELECT * FROM blindfold.claim_tags($1, $2, $3, $4)";
    private static final String COUNT = "SELECT * FROM blindfold.count_tags($1)";

    private final Connections connections;

    /** The keys under which the session's transaction may have written rows. */
    private final Set<Integer> claimed = ConcurrentHashMap.newKeySet();

    public Ledger(Connections connections) {
        this.connections = connections;
    }

    /** A new tag for each token, from one round trip. They may repeat. */
    public List<byte[]> claim(List<Token> tokens) {
        if (tokens.isEmpty()) {
            return List.of();
        }
        Map<Token, Integer> amounts = new TreeMap<>(Token.ORDER);
        tokens.forEach(token -> amounts.merge(token, 1, Integer::sum));
        List<Token> distinct = List.copyOf(amounts.keySet());
        List<Integer> keys = Lists.map(distinct, token -> token.key().id());
        claimed.addAll(keys);
        List<Datum> hints = Lists.map(
                distinct,
                token -> Datums.ofBigint(Objects.requireNonNullElse(
                        connections.hints.getIfPresent(ByteBuffer.wrap(token.bytes())), 0L)));
        List<Long> had = ask(
                distinct.getFirst().key(),
                Request.of(
                        CLAIM,
                        array(SqlType.INTEGER, Lists.map(keys, Datums::ofInteger)),
                        array(Lists.map(distinct, Token::bytes)),
                        array(SqlType.INTEGER, Lists.map(List.copyOf(amounts.values()), Datums::ofInteger)),
                        array(SqlType.BIGINT, hints)));
        Map<Token, Long> last = new TreeMap<>(Token.ORDER);
        for (int i = 0; i < distinct.size(); i++) {
            last.put(distinct.get(i), had.get(i));
        }
        List<byte[]> tags =
                Lists.map(tokens, token -> CounterTags.tag(token.bytes(), last.merge(token, 1L, Long::sum)));
        last.forEach((token, count) -> {
            if (count >= LEAST_HINT) {
                connections.hints.put(ByteBuffer.wrap(token.bytes()), count);
            }
        });
        return tags;
    }

    /** How many tags each token has by now. */
    public List<Long> counts(KeyRef key, List<byte[]> tokens) {
        List<byte[]> sorted = sorted(tokens);
        List<Long> counts = ask(key, Request.of(COUNT, array(sorted)));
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
        database.execute("SELECT pg_catalog.set_config('blindfold_ledger.purging', 'on', true)");
        database.execute("DELETE FROM blindfold.ledger WHERE key_id <> ALL ($1::integer[])", SqlArrays.oids(keys));
    }

    private List<Long> ask(KeyRef key, Request request) {
        List<Long> numbers = new ArrayList<>();
        connections.of(key).run(database -> {
            // It is run again if the connection breaks.
            numbers.clear();
            database.endBatchWithNext();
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

    private static Datum array(SqlType type, List<Datum> numbers) {
        return PgArrays.of(
                type, numbers.stream().<byte @Nullable []>map(Datum::bytes).toList());
    }

    private static Datum array(List<byte[]> tokens) {
        return PgArrays.of(SqlType.BYTEA, new ArrayList<byte @Nullable []>(tokens));
    }
}
