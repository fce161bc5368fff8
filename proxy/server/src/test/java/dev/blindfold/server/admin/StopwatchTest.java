package dev.blindfold.server.admin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.pgwire.observe.Stage;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class StopwatchTest {
    @Test
    void eachMomentGoesToTheInnermostStageOfTheOwningThread() {
        AtomicLong clock = new AtomicLong();
        Map<Stage, Long> charged = new EnumMap<>(Stage.class);
        Stopwatch stopwatch = new Stopwatch(clock::get, (stage, nanos) -> charged.merge(stage, nanos, Long::sum));
        clock.addAndGet(1000);
        try (var _ = stopwatch.enter(Stage.PLAN)) {
            clock.addAndGet(1);
            try (var _ = stopwatch.enter(Stage.DATABASE)) {
                clock.addAndGet(10);
            }
            CompletableFuture.runAsync(() -> stopwatch.enter(Stage.ENCRYPT), Thread::startVirtualThread)
                    .join();
            clock.addAndGet(100);
        }
        assertThat(charged).isEqualTo(Map.of(Stage.PLAN, 101L, Stage.DATABASE, 10L));
    }
}
