package dev.blindfold.server.admin;

import dev.blindfold.server.pool.PoolUse;
import dev.blindfold.server.pool.Pooling;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Locale;

/** The use of the connection pools, all together. Without {@code --pool} there are no such metrics. */
final class PoolMetrics {
    PoolMetrics(Pooling pooling, MeterRegistry registry) {
        pooling.use().ifPresent(use -> register(use, registry));
    }

    private static void register(PoolUse use, MeterRegistry registry) {
        for (PoolUse.State state : PoolUse.State.values()) {
            Gauge.builder("blindfold.pool.connections", () -> use.connections(state))
                    .description("The pools' connections to the database")
                    .tag("state", state.name().toLowerCase(Locale.ROOT))
                    .register(registry);
        }
        Gauge.builder("blindfold.pool.waiting", use::waiting)
                .description("Clients that wait for a connection")
                .register(registry);
        for (PoolUse.Event event : PoolUse.Event.values()) {
            FunctionCounter.builder("blindfold.pool.events", use, it -> (double) it.count(event))
                    .description("Loans, handovers between clients, new connections, waits and timeouts")
                    .tag("event", event.name().toLowerCase(Locale.ROOT))
                    .register(registry);
        }
        FunctionCounter.builder("blindfold.pool.wait.seconds", use, PoolUse::secondsWaited)
                .description("Time that clients have waited for a connection")
                .register(registry);
    }
}
