package dev.blindfold.server.listen;

import dev.blindfold.pgwire.tls.ServerTls;
import dev.blindfold.values.error.SetupException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The options of the clients' port.
 *
 * @param plaintext whether clients beyond loopback may do without TLS
 * @param drainTime how long shutdown waits for open transactions
 */
public record ListenSettings(
        InetSocketAddress address,
        @Nullable ServerTls tls,
        boolean plaintext,
        int mostConnections,
        Duration loginTime,
        Duration drainTime) {
    public ListenSettings {
        if (address.isUnresolved()) {
            throw new SetupException("cannot listen on " + address.getHostString() + ": unknown host");
        }
        if (tls == null && !plaintext && !address.getAddress().isLoopbackAddress()) {
            throw new SetupException("clients of " + address.getHostString()
                    + " would send values in the clear: give --tls-cert and --tls-key, or --allow-plaintext");
        }
        if (mostConnections < 1 || !loginTime.isPositive() || drainTime.isNegative()) {
            throw new SetupException(
                    "--max-connections and --login-timeout must be positive, and --drain-timeout not negative");
        }
    }

    boolean requiresTlsOf(InetAddress client) {
        return !plaintext && !client.isLoopbackAddress();
    }
}
