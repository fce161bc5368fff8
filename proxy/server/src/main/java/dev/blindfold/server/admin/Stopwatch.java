package dev.blindfold.server.admin;

import dev.blindfold.pgwire.observe.Observer;
import dev.blindfold.pgwire.observe.Stage;
import java.util.function.LongSupplier;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/** Charges each moment of one thread to the innermost stage that it is in. */
final class Stopwatch {
    private final Thread owner = Thread.currentThread();
    private final LongSupplier nanos;
    private final ObjLongConsumer<Stage> charge;
    private @Nullable Stage current;
    private long since;

    Stopwatch(LongSupplier nanos, ObjLongConsumer<Stage> charge) {
        this.nanos = nanos;
        this.charge = charge;
    }

    Observer.Span enter(Stage stage) {
        // During COPY a second thread uses the session's connection.
        if (!Thread.currentThread().equals(owner)) {
            return Observer.Span.NONE;
        }
        Stage outer = current;
        switchTo(stage);
        return () -> switchTo(outer);
    }

    private void switchTo(@Nullable Stage next) {
        long now = nanos.getAsLong();
        if (current != null) {
            charge.accept(current, now - since);
        }
        current = next;
        since = now;
    }
}
