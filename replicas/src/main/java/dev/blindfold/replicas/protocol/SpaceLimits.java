package dev.blindfold.replicas.protocol;

import java.time.Duration;

/** What every replica refuses. A replica with other limits would answer the log differently, so these never change. */
public final class SpaceLimits {
    public static final int REQUEST_BYTES = 1 << 20;

    /** Of the tuples that one request reads or takes, as they are stored. */
    public static final int SELECTED_BYTES = 64 << 20;

    /** Fits an entry of PostgreSQL's index, whether or not it can be compressed. */
    public static final int TOKEN_BYTES = 2600;

    public static final int MODULUS_BYTES = 4096;

    /** Each may become a join. */
    public static final int FIELDS = 64;

    /** How long a session is remembered. An older request of an unknown session could be a replay. */
    public static final Duration MEMORY = Duration.ofDays(1);

    private SpaceLimits() {}
}
