package dev.blindfold.server.execute;

import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Applies cancels and {@code statement_timeout} to the work that the proxy does, where no database is there to. */
public final class Interruption {
    /** Shorter work is not watched. */
    private static final Duration DELAY = Duration.ofMillis(200);

    private static final Duration POLL = Duration.ofMillis(20);
    private static final ScheduledThreadPoolExecutor TIMER = new ScheduledThreadPoolExecutor(
            1, Thread.ofPlatform().daemon().name("interruptions").factory());

    static {
        TIMER.setRemoveOnCancelPolicy(true);
    }

    private final Context context;
    private volatile long start = System.nanoTime();
    private volatile Duration timeout = Duration.ZERO;
    private volatile @Nullable RuntimeException heard;

    public Interruption(Context context) {
        this.context = context;
    }

    void restart() {
        start = System.nanoTime();
    }

    /** Gives 57014 if the statement is to stop. This may use the database. */
    public void check() {
        timeout = context.settings().timeout();
        recheck();
    }

    /** The same, under the timeout that the last check has found. May be called from any thread. */
    void recheck() {
        RuntimeException reason = reason();
        if (reason != null) {
            throw reason;
        }
    }

    /**
     * Runs work that does not use the database, and cancels what it does in the finishing database if need be.
     *
     * @param database an idle connection to keep busy meanwhile, so that cancelling or ending its backend is noticed
     */
    void watch(@Nullable SqlChannel database, Runnable work) {
        CountDownLatch ended = new CountDownLatch(1);
        FutureTask<Boolean> watcher = new FutureTask<>(() -> watchUntil(ended, database));
        AtomicBoolean claimed = new AtomicBoolean();
        Future<?> alarm = TIMER.schedule(
                () -> {
                    if (claimed.compareAndSet(false, true)) {
                        Thread.startVirtualThread(watcher);
                    }
                },
                timeout.isZero() ? DELAY.toNanos() : Math.min(DELAY.toNanos(), nanosLeft()),
                TimeUnit.NANOSECONDS);
        try {
            work.run();
        } finally {
            alarm.cancel(false);
            ended.countDown();
            if (!claimed.compareAndSet(false, true) && hasStopped(watcher)) {
                recheck();
            }
        }
    }

    /** Says whether it has stopped the work. */
    private boolean watchUntil(CountDownLatch ended, @Nullable SqlChannel database) throws InterruptedException {
        try {
            if (database != null && reason() == null) {
                database.stayBusy(() -> ended.getCount() > 0 && reason() == null);
            }
        } catch (RuntimeException e) {
            heard = e;
        }
        do {
            if (reason() != null) {
                context.finisher().cancel();
            }
        } while (!ended.await(POLL.toMillis(), TimeUnit.MILLISECONDS));
        return reason() != null;
    }

    private static boolean hasStopped(FutureTask<Boolean> watcher) {
        try {
            return watcher.get();
        } catch (InterruptedException | ExecutionException e) {
            throw new IllegalStateException(e);
        }
    }

    private @Nullable RuntimeException reason() {
        if (heard != null) {
            return heard;
        }
        if (context.isCancelled()) {
            return new SqlException(SqlState.QUERY_CANCELED, "canceling statement due to user request");
        }
        return timeout.isZero() || nanosLeft() > 0
                ? null
                : new SqlException(SqlState.QUERY_CANCELED, "canceling statement due to statement timeout");
    }

    private long nanosLeft() {
        return timeout.toNanos() - (System.nanoTime() - start);
    }
}
