package dev.blindfold.server.routine;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.server.execute.Context;
import dev.blindfold.server.execute.Doings;
import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.routine.Footprint;
import dev.blindfold.values.Datums;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Gives a STABLE routine a result that one snapshot would. Under READ COMMITTED each of its queries has its own, so if
 * anything has been committed in between, it is called again: the queries that give the same rows twice gave them at the
 * time of its last one too.
 */
final class OneSnapshot {
    private static final int MOST_CALLS = 5;

    /** One call, with a checksum for each of its queries of a table. */
    private static final class Attempt {
        private final List<Long> reads = new ArrayList<>();
        private final Set<Name> routines = new HashSet<>();
        private boolean onlySelects = true;

        boolean isBorneOutBy(Attempt next) {
            int earlier = reads.size() - 1;
            return next.reads.size() >= earlier
                    && next.reads.subList(0, earlier).equals(reads.subList(0, earlier));
        }
    }

    private final Context context;
    private final Observers observers;

    /** The routines that have been seen to make several queries. The others are spared the look at the snapshot. */
    private final Set<Integer> several = new HashSet<>();

    private @Nullable Attempt running;

    OneSnapshot(Context context, Observers observers) {
        this.context = context;
        this.observers = observers;
    }

    Results call(Code code, Supplier<Results> call) {
        if (code.volatility() == 'v' || running != null) {
            return call.get();
        }
        String before = several.contains(code.oid()) ? snapshot() : "";
        Attempt last = new Attempt();
        Results results = run(last, call);
        for (int calls = 1; last.reads.size() > 1 && canBeRepeated(last); calls++) {
            several.add(code.oid());
            String after = snapshot();
            if (after.equals(before)) {
                break;
            }
            if (calls == MOST_CALLS) {
                throw new SqlException(
                                SqlState.SERIALIZATION_FAILURE,
                                "routine %s runs on the trusted side, and what it reads keeps changing between its queries"
                                        .formatted(code.name().name()))
                        .with(SqlException.HINT, "Call it under REPEATABLE READ, or declare it VOLATILE.");
            }
            Attempt next = new Attempt();
            // The client has had the notices.
            Results again = observers.observed(new Doings(true), () -> run(next, call));
            if (last.isBorneOutBy(next)) {
                break;
            }
            before = after;
            last = next;
            results = again;
        }
        return results;
    }

    /** Hears of each statement that a routine has run. */
    void ran(Footprint statement, List<Row> rows, String tag) {
        if (running == null) {
            return;
        }
        running.onlySelects &= tag.startsWith("SELECT") && statement.written().isEmpty();
        running.routines.addAll(statement.routines());
        if (!statement.relations().isEmpty()) {
            // The order of the rows may differ by chance.
            running.reads.add(tag.hashCode()
                    + rows.stream().mapToLong(OneSnapshot::checksum).sum());
        }
    }

    private Results run(Attempt attempt, Supplier<Results> call) {
        running = attempt;
        try {
            return call.get();
        } finally {
            running = null;
        }
    }

    private boolean canBeRepeated(Attempt attempt) {
        return attempt.onlySelects
                && attempt.routines.stream()
                        .flatMap(name -> context.catalog().routine(name).stream())
                        .noneMatch(it -> it.volatility() == 'v');
    }

    private String snapshot() {
        return context.database()
                .queryRepeated("SELECT pg_catalog.pg_current_snapshot()")
                .getFirst()
                .text(0);
    }

    private static long checksum(Row row) {
        CRC32C sum = new CRC32C();
        for (byte[] value : row.values()) {
            sum.update(Datums.ofInteger(value == null ? -1 : value.length).bytes());
            sum.update(value == null ? new byte[0] : value);
        }
        return sum.getValue();
    }
}
