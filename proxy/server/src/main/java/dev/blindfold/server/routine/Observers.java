package dev.blindfold.server.routine;

import dev.blindfold.server.execute.Context;
import dev.blindfold.server.execute.Doings;
import dev.blindfold.sql.routine.Footprint;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Tells what the code in hand does to those who have asked. */
final class Observers {
    private final Context context;
    private final Deque<Doings> asking = new ArrayDeque<>();

    Observers(Context context) {
        this.context = context;
    }

    <T extends @Nullable Object> T observed(Doings doings, Supplier<T> code) {
        asking.push(doings);
        try {
            return code.get();
        } finally {
            asking.pop();
            if (!asking.isEmpty()) {
                asking.getFirst().include(doings);
            }
        }
    }

    void ran(Footprint statement) {
        if (!asking.isEmpty()) {
            asking.getFirst().ran(statement);
        }
    }

    /** Sends it to the client, unless one of them has it wait. */
    void notice(String level, SqlException notice) {
        if (asking.stream().noneMatch(it -> it.holds(() -> notice(level, notice)))) {
            context.notice(level, notice);
        }
    }
}
