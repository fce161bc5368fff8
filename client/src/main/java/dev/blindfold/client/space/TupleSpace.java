package dev.blindfold.client.space;

import dev.blindfold.client.space.Store.Extent;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One connection to a tuple space, single or replicated, for one thread at a time. Each operation is atomic, and takes
 * the oldest tuples first.
 *
 * <p>A tuple or template that does not suit its type gives {@link IllegalArgumentException}, and nothing is sent. After
 * a lost connection it is unknown whether the operation happened, so a tuple is taken at most once.
 */
public final class TupleSpace implements AutoCloseable {
    private interface Attempt {
        Optional<Tuple> run() throws SQLException;
    }

    private final Store store;

    /** A type never changes, so each is read once. */
    private final Map<String, TupleType> types = new HashMap<>();

    private @Nullable Consumer<List<Tuple>> recipient;

    /** The single space. Takes over the connection, and closes it when it is closed. */
    public TupleSpace(Connection connection) throws SQLException {
        this(new SqlStore(connection));
    }

    private TupleSpace(Store store) {
        this.store = store;
    }

    /** Connects to a single space by a libpq URI or a JDBC URL, or to a replicated one by {@code replicated:FILE}. */
    public static TupleSpace connect(String address) throws SQLException {
        return new TupleSpace(Address.open(address));
    }

    /**
     * Defines a type. In a single space that needs an admin if it has encrypted fields. Defining it again the same way
     * does nothing.
     */
    public void crypt(String type, Field... fields) throws SQLException {
        TupleType wanted = new TupleType(type, List.of(fields));
        TupleType defined = store.define(wanted);
        if (!defined.equals(wanted)) {
            throw new IllegalArgumentException(type + " is already defined, as (" + defined.description() + ")");
        }
    }

    public void out(String type, Tuple tuple) throws SQLException {
        store.add(type(type), tuple);
    }

    /** Reads a matching tuple, if there is one. */
    public Optional<Tuple> rdp(String type, Template template) throws SQLException {
        return store.read(type(type), template, Extent.OLDEST).stream().findFirst();
    }

    /** Takes a matching tuple, if there is one that nobody else is taking. */
    public Optional<Tuple> inp(String type, Template template) throws SQLException {
        return store.take(type(type), template, Extent.OLDEST, recipient).stream()
                .findFirst();
    }

    /** Reads a matching tuple, waiting for one until the timeout. */
    public Optional<Tuple> rd(String type, Template template, Duration timeout)
            throws SQLException, InterruptedException {
        return await(type, timeout, () -> rdp(type, template));
    }

    /** Takes a matching tuple, waiting for one until the timeout. */
    public Optional<Tuple> in(String type, Template template, Duration timeout)
            throws SQLException, InterruptedException {
        return await(type, timeout, () -> inp(type, template));
    }

    public List<Tuple> rdAll(String type, Template template) throws SQLException {
        return store.read(type(type), template, Extent.ALL);
    }

    public List<Tuple> inAll(String type, Template template) throws SQLException {
        return store.take(type(type), template, Extent.ALL, recipient);
    }

    /** The sum over the matching tuples of each field that allows {@link Operation#SUM}; zeros if none match. */
    public Tuple rdSum(String type, Template template) throws SQLException {
        return store.total(type(type), template, Operation.SUM);
    }

    /** The product over the matching tuples of each field that allows {@link Operation#PRODUCT}; ones if none match. */
    public Tuple rdProd(String type, Template template) throws SQLException {
        return store.total(type(type), template, Operation.PRODUCT);
    }

    @Override
    public void close() throws SQLException {
        store.close();
    }

    TupleType type(String name) throws SQLException {
        TupleType type = types.get(name);
        if (type == null) {
            type = store.type(name)
                    .orElseThrow(
                            () -> new IllegalArgumentException("there is no type " + name + ": define it with crypt"));
            types.put(name, type);
        }
        return type;
    }

    /** From now on, tuples that are taken go to the recipient first, and stay in the space if it throws. */
    void deliverTo(Consumer<List<Tuple>> first) {
        recipient = first;
    }

    private Optional<Tuple> await(String type, Duration timeout, Attempt attempt)
            throws SQLException, InterruptedException {
        if (timeout.isNegative()) {
            throw new IllegalArgumentException("a timeout cannot be negative");
        }
        long start = System.nanoTime();
        Optional<Tuple> found = attempt.run();
        if (found.isPresent() || timeout.isZero()) {
            return found;
        }
        try (Store.Watch watch = store.watch(type(type))) {
            for (long left; found.isEmpty() && (left = millisecondsLeft(start, timeout)) > 0; found = attempt.run()) {
                watch.await(left);
                if (Thread.interrupted()) {
                    throw new InterruptedException();
                }
            }
            return found;
        }
    }

    private static long millisecondsLeft(long start, Duration timeout) {
        return TimeUnit.MILLISECONDS.convert(timeout.minusNanos(System.nanoTime() - start));
    }
}
