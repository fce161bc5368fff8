package dev.blindfold.server.pool;

import dev.blindfold.values.error.SetupException;
import java.time.Duration;

/**
 * The options of {@code serve --pool}.
 *
 * @param size the most connections that the clients of one role share, in one database
 * @param patience how long a statement waits for one
 */
public record PoolSettings(int size, Duration patience) {
    public PoolSettings {
        if (size < 1 || !patience.isPositive()) {
            throw new SetupException("--pool and --pool-timeout must be positive");
        }
    }
}
