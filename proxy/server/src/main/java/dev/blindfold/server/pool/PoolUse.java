package dev.blindfold.server.pool;

import static java.util.Objects.requireNonNull;

import java.util.EnumMap;
import java.util.EnumSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;

/** The figures of all of a proxy's pools together. */
public final class PoolUse {
    /** What a connection is doing. One that is pinned serves a single client, even between transactions. */
    public enum State {
        IDLE,
        LENT,
        PINNED
    }

    public enum Event {
        /** A client got a connection for a transaction. */
        LOAN,
        /** It was one that another client had used last. */
        HANDOVER,
        CONNECT,
        WAIT,
        TIMEOUT
    }

    private final Set<Pool> pools = ConcurrentHashMap.newKeySet();
    private final Map<Event, LongAdder> events = new EnumMap<>(Event.class);
    private final LongAdder waitedNanos = new LongAdder();

    public PoolUse() {
        EnumSet.allOf(Event.class).forEach(event -> events.put(event, new LongAdder()));
    }

    public int connections(State state) {
        return pools.stream().mapToInt(pool -> pool.count(state)).sum();
    }

    /** How many clients wait for a connection now. */
    public int waiting() {
        return pools.stream().mapToInt(Pool::waiting).sum();
    }

    public long count(Event event) {
        return requireNonNull(events.get(event)).sum();
    }

    public double secondsWaited() {
        return waitedNanos.sum() / 1e9;
    }

    Set<Pool> pools() {
        return pools;
    }

    void note(Event event) {
        requireNonNull(events.get(event)).increment();
    }

    void waited(long nanos) {
        waitedNanos.add(nanos);
    }
}
