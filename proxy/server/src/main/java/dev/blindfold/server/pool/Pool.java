package dev.blindfold.server.pool;

import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.SequencedSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;

/** The connections of one role, and the queue for them. It counts places, each of which has a connection or may open one. */
final class Pool {
    /** How far down the queue a free connection looks for a client that can use it as it is. */
    private static final int LOOK_AHEAD = 64;

    /** How often the first in the queue can be passed over for that reason. */
    private static final int MOST_PASSES = 16;

    /** A client's request for a place. An empty place has no connection yet. */
    static final class Request {
        private final Predicate<Link> suits;
        private final CompletableFuture<Optional<Link>> place = new CompletableFuture<>();
        private int passes;

        Request(Predicate<Link> suits) {
            this.suits = suits;
        }
    }

    private final String role;
    private final PoolSettings settings;
    private final PoolUse use;

    // All guarded by this. While anybody waits, no connection is idle and no place is empty.
    private final Set<Link> open = new HashSet<>();
    private final SequencedSet<Link> idle = new LinkedHashSet<>();
    private final SequencedSet<Request> queue = new LinkedHashSet<>();
    private int places;
    private boolean closed;

    Pool(String role, PoolSettings settings, PoolUse use) {
        this.role = role;
        this.settings = settings;
        this.use = use;
        use.pools().add(this);
    }

    String role() {
        return role;
    }

    PoolUse use() {
        return use;
    }

    /** Takes back the connection of this stay, unless another client has had it since. */
    synchronized boolean resume(Stay stay) {
        return stay.equals(stay.link().stay()) && idle.remove(stay.link());
    }

    /** Waits for a place, which must be given back. Its connection may not suit. */
    Optional<Link> take(Request request, BooleanSupplier cancelled) {
        synchronized (this) {
            // A connection that a client may come back to is taken only once the pool cannot grow.
            Optional<Link> found = idle.stream()
                    .filter(link -> link.isDeserted() && request.suits.test(link))
                    .max(Comparator.comparingInt(link -> link.defined().size()));
            if (found.isEmpty() && places < settings.size()) {
                places++;
                return found;
            }
            found = found.or(() -> idle.stream().filter(request.suits).findFirst())
                    .or(() -> idle.stream().findFirst());
            if (found.isPresent()) {
                idle.remove(found.get());
                return found;
            }
            queue.add(request);
        }
        if (cancelled.getAsBoolean()) {
            cancel(request);
        }
        return await(request);
    }

    /** May be called from any thread. */
    void cancel(Request request) {
        fail(request, new SqlException(SqlState.QUERY_CANCELED, "canceling statement due to user request"));
    }

    synchronized void opened(Link link) {
        use.note(PoolUse.Event.CONNECT);
        open.add(link);
    }

    /** Closes a connection, and leaves its place with the caller. */
    void discard(Link link) {
        synchronized (this) {
            open.remove(link);
        }
        link.close();
    }

    void giveBack(Link link) {
        synchronized (this) {
            if (!queue.isEmpty()) {
                next(link).place.complete(Optional.of(link));
                return;
            } else if (!closed) {
                idle.add(link);
                return;
            }
        }
        discard(link);
        giveBackEmpty();
    }

    synchronized void giveBackEmpty() {
        if (queue.isEmpty()) {
            places--;
        } else {
            queue.removeFirst().place.complete(Optional.empty());
        }
    }

    /** An open connection that began as a new one with this login would. It is not lent, and may be in use. */
    synchronized Optional<Link> example(Login login, String era) {
        return open.stream()
                .filter(link -> link.login().equals(login) && link.era().equals(era))
                .findFirst();
    }

    synchronized int count(PoolUse.State state) {
        int pinned = (int) open.stream().filter(Link::isPinned).count();
        return switch (state) {
            case IDLE -> idle.size();
            case LENT -> open.size() - idle.size() - pinned;
            case PINNED -> pinned;
        };
    }

    synchronized int waiting() {
        return queue.size();
    }

    void closeIdle(Duration longerThan) {
        List<Link> old;
        synchronized (this) {
            old = idle.stream().filter(link -> link.hasRested(longerThan)).toList();
            old.forEach(idle::remove);
        }
        for (Link link : old) {
            link.seeOff();
            discard(link);
            giveBackEmpty();
        }
    }

    void close() {
        synchronized (this) {
            closed = true;
        }
        closeIdle(Duration.ZERO);
        use.pools().remove(this);
    }

    /** Opening a connection costs as much as many transactions, so the first in the queue may wait a little longer. */
    private Request next(Link link) {
        Request first = queue.getFirst();
        Request chosen = first.passes++ < MOST_PASSES
                ? queue.stream()
                        .limit(LOOK_AHEAD)
                        .filter(request -> request.suits.test(link))
                        .findFirst()
                        .orElse(first)
                : first;
        queue.remove(chosen);
        return chosen;
    }

    private Optional<Link> await(Request request) {
        use.note(PoolUse.Event.WAIT);
        long start = System.nanoTime();
        try {
            request.place.get(settings.patience().toNanos(), TimeUnit.NANOSECONDS);
        } catch (TimeoutException _) {
            if (fail(request, timeout())) {
                use.note(PoolUse.Event.TIMEOUT);
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            cancel(request);
        } catch (ExecutionException _) {
            // It is thrown below.
        }
        use.waited(System.nanoTime() - start);
        if (request.place.isCompletedExceptionally()) {
            throw (SqlException) request.place.exceptionNow();
        }
        return request.place.join();
    }

    /** False if the request has just got its place. */
    private synchronized boolean fail(Request request, SqlException error) {
        return queue.remove(request) && request.place.completeExceptionally(error);
    }

    private SqlException timeout() {
        return new SqlException(
                        SqlState.TOO_MANY_CONNECTIONS,
                        "no connection in the pool of role \"%s\" became free within %d seconds"
                                .formatted(role, settings.patience().toSeconds()))
                .with(
                        SqlException.DETAIL,
                        "Of its %d connections, %d are pinned to a client, and the rest are in transactions."
                                .formatted(settings.size(), count(PoolUse.State.PINNED)))
                .with(SqlException.HINT, "The statement did not run. Try again, or raise --pool or --pool-timeout.");
    }
}
