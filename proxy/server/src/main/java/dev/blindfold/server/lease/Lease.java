package dev.blindfold.server.lease;

import dev.blindfold.server.catalog.Snapshot;
import dev.blindfold.values.error.SqlException;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the proxy may rely on for a short while.
 *
 * @param snapshot the latest catalog that authenticated
 * @param expires on the scale of {@link System#nanoTime}
 * @param fault why nothing may be served
 */
public record Lease(
        Snapshot snapshot,
        List<Mark> marks,
        long expires,
        @Nullable SqlException fault) {
    public static final Duration TERM = Duration.ofSeconds(2);

    boolean hasExpired() {
        return System.nanoTime() - expires > 0;
    }

    /** Whether a backend other than this one has marked the name. */
    public boolean isPending(String name, int pid) {
        for (Mark mark : marks) {
            if (mark.pid() != pid && mark.names().contains(name)) {
                return true;
            }
        }
        return false;
    }

    /** Whether a backend other than this one has marked any name. */
    public boolean hasMarks(int pid) {
        return marks.stream().anyMatch(mark -> mark.pid() != pid);
    }

    public Lease sound() {
        if (fault != null) {
            throw new SqlException(fault.fields());
        }
        return this;
    }
}
