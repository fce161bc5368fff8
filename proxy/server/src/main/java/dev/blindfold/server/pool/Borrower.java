package dev.blindfold.server.pool;

import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Greeting;
import dev.blindfold.pgwire.message.ErrorResponse;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Collections;
import java.util.EnumSet;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gets one client a connection for each transaction, with its own state and nobody else's. Only {@link #cancel} is for other threads. */
final class Borrower {
    private static final Logger LOG = LoggerFactory.getLogger(Borrower.class);

    /** A connection that has rested for longer is tested first, since the database may have ended it. */
    private static final Duration TRUSTED_REST = Duration.ofMillis(10);

    private static final int READ_ATTEMPTS = 2;

    private final Pool pool;
    private final CodeWatch watch;
    private final ClientSettings settings;
    private final Function<String, Link> opener;
    private final Drawn drawn = new Drawn();

    /** A mark that no other client has. */
    private final Object self = new Object();

    /** What may have happened since the connection's state was last read. */
    private final Set<Trace> traces = EnumSet.noneOf(Trace.class);

    /** Held while a cancel request is on its way, which must not reach the connection's next client. */
    private final ReentrantLock cancelling = new ReentrantLock();

    private KnownCode code;
    private @Nullable Stay stay;
    private boolean namesUnread;
    private volatile @Nullable Link link;
    private volatile Pool.@Nullable Request request;
    private volatile boolean cancelled;

    /** The opener takes the {@link KnownCode#era} of the moment. */
    Borrower(Pool pool, CodeWatch watch, ClientSettings settings, Function<String, Link> opener) {
        this.pool = pool;
        this.watch = watch;
        this.settings = settings;
        this.opener = opener;
        if (!watch.admits(pool.role())) {
            // The database says why, or lets it in after all.
            opener.apply("").close();
        }
        code = watch.current();
    }

    ClientSettings settings() {
        return settings;
    }

    KnownCode code() {
        return code;
    }

    Drawn drawn() {
        return drawn;
    }

    /** The connection in hand. */
    @Nullable
    Link link() {
        return link;
    }

    /** The latest, which lasts between transactions until another client takes the connection. */
    @Nullable
    Stay stay() {
        return stay;
    }

    /** Whether statements mean what they do for any client with the same {@link #settings}. */
    boolean isSettled() {
        Link held = link;
        return held != null && !held.isPinned() && !traces.contains(Trace.UNSETTLES) && !traces.contains(Trace.PINS);
    }

    /** What a new connection of the client's would say. */
    Greeting greeting() {
        Link example = pool.example(settings.login(), code.era()).orElseGet(() -> {
            Link opened = borrow();
            giveBack(opened);
            return opened;
        });
        settings.adopt(example.defaults());
        return example.greeting();
    }

    /** Call it before each transaction, even with a pinned connection in hand. */
    Link borrow() {
        cancelled = false;
        code = watch.current();
        Link taken = link;
        if (taken == null) {
            taken = stay != null && pool.resume(stay) ? resume(stay.link()) : move(take());
            pool.use().note(PoolUse.Event.LOAN);
            link = taken;
            if (cancelled) {
                giveBack(taken);
                throw new SqlException(SqlState.QUERY_CANCELED, "canceling statement due to user request");
            }
        }
        note(code.unnamed());
        return taken;
    }

    /** Something is about to run on the connection in hand. */
    void note(Traces more) {
        traces.addAll(more.kinds());
        if (more.has(Trace.UNREADABLE)) {
            Collections.addAll(traces, Trace.LEAVES_STATE, Trace.UNSETTLES);
            settings.mark(requireNonNull(link), self);
        }
        if (more.has(Trace.COMPUTES_NAMES)) {
            settings.mark(requireNonNull(link), Trace.COMPUTES_NAMES);
        }
        namesUnread |= settings.maySet(more.settings());
        if (more.has(Trace.FORGETS_DRAWN)) {
            drawn.forget();
        }
        if (more.has(Trace.DRAWS)) {
            requireNonNull(stay).mayDraw(more.sequences());
        }
    }

    /** The transaction has ended. Reads what it has left, and says whether the connection can go back. */
    boolean settle(Link held) {
        if (traces.remove(Trace.DEFINES)) {
            watch.changed();
        }
        held.rest(isSettled() ? settings.reading() : null);
        if (traces.contains(Trace.PINS)) {
            held.setPinned(true);
            return false;
        }
        for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
            try {
                if (traces.contains(Trace.LEAVES_STATE) || (held.isPinned() && traces.contains(Trace.CLOSES))) {
                    held.setPinned(settings.readAll(held));
                } else if (namesUnread) {
                    settings.readNames(held);
                }
                traces.clear();
                namesUnread = false;
                return !held.isPinned();
            } catch (SqlException e) {
                // A late cancel, or the client's own statement_timeout.
                if (ErrorResponse.isFatal(e)) {
                    throw e;
                }
            }
        }
        traces.add(Trace.LEAVES_STATE);
        held.setPinned(true);
        return false;
    }

    void giveBack(Link held) {
        letGo();
        pool.giveBack(held);
    }

    /** Cancels the wait for a connection, or the statement on it. */
    void cancel() {
        cancelled = true;
        Pool.Request waiting = request;
        if (waiting != null) {
            pool.cancel(waiting);
        }
        cancelling.lock();
        try {
            Link held = link;
            if (held != null) {
                held.backend().cancel();
            }
        } finally {
            cancelling.unlock();
        }
    }

    /** A connection that is still in hand is pinned or in the middle of something, and so is closed. */
    void close() {
        Link held = link;
        letGo();
        if (stay != null) {
            stay.desert();
        }
        if (traces.contains(Trace.DEFINES)) {
            watch.changed();
        }
        if (held != null) {
            pool.discard(held);
            pool.giveBackEmpty();
        }
    }

    private void letGo() {
        cancelling.lock();
        try {
            link = null;
        } finally {
            cancelling.unlock();
        }
    }

    private @Nullable Link take() {
        String era = code.era();
        Pool.Request asked = new Pool.Request(each -> settings.suits(each, era));
        request = asked;
        try {
            return pool.take(asked, () -> cancelled).orElse(null);
        } finally {
            request = null;
        }
    }

    private Link resume(Link own) {
        try {
            if (own.hasRested(TRUSTED_REST)) {
                own.backend().sync();
            }
            return own;
        } catch (SqlException | UncheckedIOException _) {
            pool.discard(own);
            return move(null);
        }
    }

    /** Begins a stay in a place that the client has got, on a new connection if the one that is there will not do. */
    private Link move(@Nullable Link found) {
        Link held = found;
        boolean moved = false;
        try {
            Stay next = held == null ? null : handOver(held);
            if (next == null) {
                if (held != null) {
                    pool.discard(held);
                    held = null;
                }
                held = open();
                pool.opened(held);
                next = begin(held);
            }
            if (stay != null) {
                drawn.leave(stay);
            }
            drawn.enter(next);
            stay = next;
            moved = true;
            return next.link();
        } finally {
            if (!moved) {
                if (held != null) {
                    pool.discard(held);
                }
                pool.giveBackEmpty();
            }
        }
    }

    /** Null if the connection does not suit, or has died. */
    private @Nullable Stay handOver(Link used) {
        if (!settings.suits(used, code.era())) {
            used.seeOff();
            return null;
        }
        try {
            pool.use().note(PoolUse.Event.HANDOVER);
            return used.handOver(settings);
        } catch (SqlException | UncheckedIOException _) {
            return null;
        }
    }

    /** A failure is only the statement's, since the session has lost nothing. */
    private Link open() {
        try {
            return opener.apply(code.era());
        } catch (SqlException e) {
            throw ErrorResponse.survivable(e);
        }
    }

    private Stay begin(Link opened) {
        try {
            return opened.handOver(settings);
        } catch (SqlException e) {
            // For example, its role has been dropped. It must not go on as another.
            LOG.warn("a client's settings cannot be given to a new connection: SQLSTATE {}", e.state());
            throw ErrorResponse.fatal(
                    new SqlException(e.state(), "this session's settings cannot be restored: " + e.text()));
        }
    }
}
