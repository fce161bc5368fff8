package dev.blindfold.server.auth;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ThrottleTest {
    private static final InetAddress HERE = InetAddress.ofLiteral("127.0.0.1");

    private long now;
    private final Throttle throttle = new Throttle(() -> now);

    @Test
    void parallelGuessesQueueUpUntilTheQueueIsFull() {
        List<Long> waits = Stream.generate(() -> throttle.delay(HERE, "ann", false))
                .limit(500)
                .flatMap(Optional::stream)
                .map(Duration::toMillis)
                .toList();
        assertThat(waits).startsWith(0L, 100L, 200L).endsWith(15_000L).hasSize(151);
        assertThat(throttle.delay(HERE, "ann", true)).isEmpty();
        assertThat(throttle.delay(HERE, "bob", true)).contains(Duration.ZERO);
        assertThat(throttle.delay(InetAddress.ofLiteral("127.0.0.2"), "ann", true))
                .contains(Duration.ZERO);
    }

    @Test
    void aPoolWithAStalePasswordOnlyDelaysTheRightOne() {
        for (int round = 0; round < 10; round++) {
            for (int connection = 0; connection < 12; connection++) {
                throttle.delay(HERE, "ann", false);
            }
            assertThat(throttle.delay(HERE, "ann", true)).contains(Duration.ofMillis(1200));
            now += Duration.ofMillis(1200).toNanos();
        }
        assertThat(throttle.delay(HERE, "ann", true)).contains(Duration.ZERO);
    }
}
