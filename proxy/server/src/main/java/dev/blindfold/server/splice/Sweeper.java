package dev.blindfold.server.splice;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.upstream.Connector;
import dev.blindfold.values.error.SqlException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the {@link Sweep} in the background, for as long as the proxy serves. */
public final class Sweeper implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Sweeper.class);

    /** Patience doubles from the least to the most, so that long transactions delay the sweep but do not starve it. */
    private static final Duration LEAST_PATIENCE = Duration.ofSeconds(2);

    private static final Duration MOST_PATIENCE = Duration.ofMinutes(10);

    /** The pause after a round is at least this many times its effort. */
    private static final int REST_FACTOR = 10;

    private static final Duration WARN_AFTER = Duration.ofHours(1);

    private final Connector connector;
    private final Duration interval;
    private final CountDownLatch closed = new CountDownLatch(1);
    private final Semaphore askedToLeave = new Semaphore(0);
    private String lastWarning = "";

    private Sweeper(Connector connector, Duration interval) {
        this.connector = connector;
        this.interval = interval;
    }

    /** With an interval of zero it never sweeps. */
    public static Sweeper start(Connector connector, Duration interval) {
        Sweeper sweeper = new Sweeper(connector, interval);
        if (interval.isPositive()) {
            Thread.ofVirtual().name("sweeper").start(sweeper::run);
        }
        return sweeper;
    }

    /** Does not wait: a round is one transaction, so it is safe to abandon. */
    @Override
    public void close() {
        closed.countDown();
        letGo();
    }

    /** Hangs up once no round is in hand. The next round connects again. */
    public void letGo() {
        if (askedToLeave.availablePermits() == 0) {
            askedToLeave.release();
        }
    }

    private void run() {
        while (rest(interval)) {
            askedToLeave.drainPermits();
            try (Backend backend = connector.connect(
                    Map.of("application_name", "blindfold sweep", "default_transaction_read_only", "off"))) {
                keepSweeping(new Sweep(backend));
            } catch (SqlException e) {
                // No statement of the sweep has a user's value in it.
                warn("a round failed with SQLSTATE " + e.state() + ": " + e.text());
            } catch (UncheckedIOException _) {
                warn("the connection to the database was lost");
            } catch (OutOfMemoryError _) {
                // Some session has filled the heap and will fail. The next round starts afresh.
            }
        }
    }

    private void keepSweeping(Sweep sweep) {
        Duration patience = LEAST_PATIENCE;
        long lastFinished = System.nanoTime();
        do {
            Sweep.Outcome outcome = sweep.runIfNeeded(patience);
            patience = outcome == Sweep.Outcome.OUTWAITED
                    ? Collections.min(List.of(patience.multipliedBy(2), MOST_PATIENCE))
                    : LEAST_PATIENCE;
            if (outcome == Sweep.Outcome.SETTLED || outcome == Sweep.Outcome.UNSETTLED) {
                lastFinished = System.nanoTime();
                lastWarning = "";
            } else if (System.nanoTime() - lastFinished > WARN_AFTER.toNanos()) {
                warn("for an hour, a long transaction or a table that cannot be scanned has stopped it");
            }
        } while (stay(Collections.max(List.of(interval, sweep.effort().multipliedBy(REST_FACTOR)))));
    }

    private void warn(String reason) {
        if (!reason.equals(lastWarning)) {
            LOG.warn("the sweep is not freeing the pages of splice columns: {}", reason);
        }
        lastWarning = reason;
    }

    /** Pauses, and says whether to keep the connection. */
    private boolean stay(Duration pause) {
        try {
            return closed.getCount() > 0 && !askedToLeave.tryAcquire(pause.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    /** Whether to go on. */
    private boolean rest(Duration pause) {
        try {
            return !closed.await(pause.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            return false;
        }
    }
}
