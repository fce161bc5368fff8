package dev.blindfold.server.execute;

import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.time.Duration;
import java.util.Map;

/** Applies cancels and {@code statement_timeout} between the steps of a statement, where no database is there to. */
public final class Interruption {
    private static final Map<String, Long> MILLISECONDS =
            Map.of("", 1L, "ms", 1L, "s", 1000L, "min", 60_000L, "h", 3_600_000L, "d", 86_400_000L);

    private final Context context;
    private final long start = System.nanoTime();

    public Interruption(Context context) {
        this.context = context;
    }

    /** Gives 57014 if the statement is to stop. This may use the database. */
    public void check() {
        if (context.isCancelled()) {
            throw new SqlException(SqlState.QUERY_CANCELED, "canceling statement due to user request");
        }
        String timeout = context.settings().get("statement_timeout");
        if (timeout.equals("0")) {
            return;
        }
        String unit = timeout.replaceFirst("\\d+", "");
        long amount = Long.parseLong(timeout.substring(0, timeout.length() - unit.length()));
        if (Duration.ofNanos(System.nanoTime() - start).toMillis() > amount * MILLISECONDS.getOrDefault(unit, 1L)) {
            throw new SqlException(SqlState.QUERY_CANCELED, "canceling statement due to statement timeout");
        }
    }
}
