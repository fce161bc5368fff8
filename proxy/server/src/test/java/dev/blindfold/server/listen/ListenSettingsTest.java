package dev.blindfold.server.listen;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.server.session.Redacted;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** Only values are made here: nothing listens or connects. */
class ListenSettingsTest {
    private static final InetAddress ELSEWHERE = InetAddress.ofLiteral("192.0.2.1");

    @Test
    void plaintextBeyondLoopbackMustBeAskedFor() {
        assertThatThrownBy(() -> settings("0.0.0.0", false)).hasMessageContaining("--allow-plaintext");
        assertThat(settings("0.0.0.0", true).requiresTlsOf(ELSEWHERE)).isFalse();
        assertThat(settings("127.0.0.1", false).requiresTlsOf(ELSEWHERE)).isTrue();
        assertThat(settings("127.0.0.1", false).requiresTlsOf(InetAddress.getLoopbackAddress()))
                .isFalse();
    }

    @Test
    void aLoggedFailureShowsNoMessage() {
        Throwable failure = new IllegalStateException("salary 100", new NumberFormatException("ssn 123"));
        assertThat(Redacted.of(failure))
                .hasMessage("java.lang.IllegalStateException")
                .hasRootCauseMessage("java.lang.NumberFormatException");
    }

    private static ListenSettings settings(String host, boolean plaintext) {
        return new ListenSettings(
                new InetSocketAddress(host, 6543), null, plaintext, 1, Duration.ofSeconds(1), Duration.ZERO);
    }
}
