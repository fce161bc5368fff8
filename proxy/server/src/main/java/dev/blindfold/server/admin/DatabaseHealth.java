package dev.blindfold.server.admin;

import dev.blindfold.server.databases.Databases;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.stereotype.Component;

/** Up while the database answers and its catalog can be trusted. */
@Component("databaseHealthIndicator")
final class DatabaseHealth implements HealthIndicator {
    private static final int PATIENCE_SECONDS = 3;

    private final Databases databases;
    private CompletableFuture<Health> latest =
            CompletableFuture.completedFuture(Health.unknown().build());

    DatabaseHealth(Databases databases) {
        this.databases = databases;
    }

    @Override
    public Health health() {
        return probe().copy()
                .completeOnTimeout(down(SqlState.CONNECTION_FAILURE), PATIENCE_SECONDS, TimeUnit.SECONDS)
                .join();
    }

    /** One at a time, since on a network that drops everything a probe can hang for minutes. */
    private synchronized CompletableFuture<Health> probe() {
        if (latest.isDone()) {
            latest = CompletableFuture.supplyAsync(this::check, Thread::startVirtualThread);
        }
        return latest;
    }

    private Health check() {
        try {
            databases.check();
            return Health.up().build();
        } catch (RuntimeException e) {
            return down(e instanceof SqlException error ? error.state() : SqlState.INTERNAL_ERROR);
        }
    }

    /** Anybody may ask, so the error's text stays out. */
    private static Health down(String state) {
        return Health.down().withDetail("sqlstate", state).build();
    }
}
