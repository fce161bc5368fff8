package dev.blindfold.server.pool;

import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One client's time on a connection, from its handover to the next. That can span many transactions. */
final class Stay {
    private final Link link;
    private final CompletableFuture<Map<String, Long>> drawn = new CompletableFuture<>();

    // Written while the client holds the connection, and read by whoever takes it from the pool next.
    private final Set<Integer> sequences = new HashSet<>();
    private boolean drew;

    private volatile boolean deserted;

    Stay(Link link) {
        this.link = link;
    }

    Link link() {
        return link;
    }

    void mayDraw(Set<Integer> from) {
        drew = true;
        sequences.addAll(from);
    }

    /** The sequences whose {@code currval} the client must take along; null if it needs not even {@code lastval}. */
    @Nullable
    Set<Integer> sequences() {
        return drew && !deserted ? sequences : null;
    }

    /** The client has gone. */
    void desert() {
        deserted = true;
    }

    boolean isDeserted() {
        return deserted;
    }

    /** The first call counts. With null, what was drawn here is lost. */
    void end(@Nullable Map<String, Long> values) {
        drawn.complete(values);
    }

    /** For the client, once the connection has gone to another. It may have to wait for that handover. */
    @Nullable
    Map<String, Long> drawn() {
        return drew ? drawn.join() : Map.of();
    }
}
