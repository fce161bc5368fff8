package dev.blindfold.server.auth;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.net.InetAddress;
import java.time.Duration;
import java.util.Optional;
import java.util.function.LongSupplier;

/**
 * Spaces out the verdicts on one name from one address after a failure. A right password waits its turn too, or a guesser
 * would take any delay for a no. The gap does not grow: a pool with a stale password looks like a guesser, and would lock
 * out the right one.
 */
final class Throttle {
    private static final Duration GAP = Duration.ofMillis(100);
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(15);

    private record Caller(InetAddress address, String name) {}

    private final LongSupplier nanos;
    private final Cache<Caller, Long> turns = Caffeine.newBuilder()
            .maximumSize(10_000)
            .expireAfterWrite(LONGEST_WAIT.plus(GAP))
            .build();

    Throttle(LongSupplier nanos) {
        this.nanos = nanos;
    }

    /** How long to hold this verdict back. Empty if the queue is full, and it must not be given at all. */
    synchronized Optional<Duration> delay(InetAddress address, String name, boolean right) {
        // Longer than any user's name, and bounds the memory that a caller can take.
        Caller caller = new Caller(address, name.substring(0, Math.min(name.length(), 64)));
        long now = nanos.getAsLong();
        Long turn = turns.getIfPresent(caller);
        long wait = turn == null ? 0 : Math.max(0, turn - now);
        if (wait > LONGEST_WAIT.toNanos()) {
            return Optional.empty();
        }
        if (!right) {
            turns.put(caller, now + wait + GAP.toNanos());
        }
        return Optional.of(Duration.ofNanos(wait));
    }
}
