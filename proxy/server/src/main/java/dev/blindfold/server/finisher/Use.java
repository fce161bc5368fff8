package dev.blindfold.server.finisher;

import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.pgwire.message.ErrorResponse;
import dev.blindfold.server.definition.Definitions;
import dev.blindfold.values.Settings;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One piece of work in the private database, which another thread may cancel at any stage. */
final class Use {
    private static final Duration POLL = Duration.ofMillis(50);

    /** Bound while a thread has a turn. Work inside work must not wait for another, or all could wait for ever. */
    private static final ScopedValue<Boolean> HAS_TURN = ScopedValue.newInstance();

    private final FinishingDatabase database;
    private final Definitions definitions;
    private volatile boolean cancelled;
    private volatile @Nullable PrivateConnection connection;

    Use(FinishingDatabase database, Definitions definitions) {
        this.definitions = definitions;
        this.database = database;
    }

    <T extends @Nullable Object> T run(Settings settings, Function<SqlChannel, T> work) {
        return inTurn(settings, () -> {
            SqlChannel channel = PrivateChannel.translating(() -> begin(settings));
            requireWanted();
            return work.apply(channel);
        });
    }

    /** A connection that died in the pool shows only now, and is replaced if the sink has had nothing. */
    Exchange exchange(Settings settings, Exchange exchange, Consumer<Row> sink) {
        return inTurn(settings, () -> {
            AtomicBoolean answered = new AtomicBoolean();
            while (true) {
                PrivateConnection pooled = database.takeIdle(definitions);
                try {
                    exchangeOn(pooled, settings, exchange, row -> {
                        answered.setPlain(true);
                        sink.accept(row);
                    });
                    return exchange;
                } catch (SqlException e) {
                    if (!e.state().equals(SqlState.SYSTEM_ERROR)) {
                        throw e;
                    }
                    release(false);
                    if (pooled == null || answered.getPlain()) {
                        throw e;
                    }
                }
            }
        });
    }

    /** Keeps asking, because PostgreSQL ignores a request that arrives between two statements. */
    void cancel() {
        if (cancelled) {
            return;
        }
        cancelled = true;
        Thread.startVirtualThread(() -> {
            try {
                for (PrivateConnection busy = connection; busy != null; busy = connection) {
                    busy.cancel();
                    Thread.sleep(POLL);
                }
            } catch (InterruptedException _) {
                Thread.currentThread().interrupt();
            }
        });
    }

    /** The channel of the work in progress, which checks what it is sent if the versions differ. */
    SqlChannel guarded(SqlChannel channel, Settings settings) {
        Differences differences = requireNonNull(connection).differences();
        return differences != null
                ? new GuardedChannel(channel, differences, work -> new Use(database, definitions).run(settings, work))
                : channel;
    }

    /** For the work in progress. */
    Translation translation() {
        return new Translation(requireNonNull(connection).workspace(), definitions);
    }

    private void exchangeOn(@Nullable PrivateConnection pooled, Settings settings, Exchange asked, Consumer<Row> sink) {
        PrivateConnection taken =
                pooled == null ? PrivateChannel.translating(() -> database.connect(definitions)) : pooled;
        connection = taken;
        requireWanted();
        Translation translation = translation();
        Exchange exchange = new Exchange(
                translation.toPrivate(asked.request()), translation.toPrivate(asked.types()), asked.arrays());
        PrivateChannel channel = PrivateChannel.translating(() -> taken.adopt(settings));
        if (guarded(channel, settings) instanceof GuardedChannel guard) {
            guard.check(exchange);
        }
        channel.explaining(() -> {
            taken.exchange(settings, exchange, translation, PrivateChannel.marking(sink));
            return exchange;
        });
    }

    private <T extends @Nullable Object> T inTurn(Settings settings, Supplier<T> work) {
        boolean first = !HAS_TURN.isBound();
        if (first) {
            awaitTurn(settings.timeout());
        }
        try {
            T result = ScopedValue.where(HAS_TURN, true).call(work::get);
            requireWanted();
            return result;
        } finally {
            release(true);
            database.turns().release(first ? 1 : 0);
        }
    }

    private SqlChannel begin(Settings settings) {
        while (true) {
            PrivateConnection pooled = database.takeIdle(definitions);
            PrivateConnection taken = pooled == null ? database.connect(definitions) : pooled;
            connection = taken;
            try {
                return taken.begin(settings);
            } catch (SqlException | UncheckedIOException e) {
                release(false);
                if (pooled == null || (e instanceof SqlException error && !ErrorResponse.isFatal(error))) {
                    throw e;
                }
            }
        }
    }

    private void release(boolean reusable) {
        PrivateConnection used = connection;
        connection = null;
        if (used == null) {
            return;
        }
        // A cancel request may still be on its way, and must not reach the next user.
        if (reusable && !cancelled && used.reset()) {
            database.giveBack(used);
        } else {
            used.close();
        }
    }

    private void awaitTurn(Duration timeout) {
        long start = System.nanoTime();
        try {
            while (!database.turns().tryAcquire(POLL.toMillis(), TimeUnit.MILLISECONDS)) {
                requireWanted();
                if (!timeout.isZero() && System.nanoTime() - start > timeout.toNanos()) {
                    throw new SqlException(SqlState.QUERY_CANCELED, "canceling statement due to statement timeout");
                }
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw cancellation();
        }
    }

    private void requireWanted() {
        if (cancelled) {
            throw cancellation();
        }
    }

    private static SqlException cancellation() {
        return new SqlException(SqlState.QUERY_CANCELED, "canceling statement due to user request");
    }
}
