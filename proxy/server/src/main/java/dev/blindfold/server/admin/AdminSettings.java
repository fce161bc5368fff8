package dev.blindfold.server.admin;

import dev.blindfold.values.error.SetupException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * The options of the admin port.
 *
 * @param tls if there is one, the port speaks only HTTPS
 * @param plaintext whether it may listen beyond loopback without TLS
 */
public record AdminSettings(
        InetSocketAddress address, @Nullable Pem tls, boolean plaintext) {
    public record Pem(Path chain, Path key) {}

    public AdminSettings {
        if (address.isUnresolved()) {
            throw new SetupException("cannot listen on " + address.getHostString() + ": unknown host");
        }
        if (tls == null && !plaintext && !address.getAddress().isLoopbackAddress()) {
            throw new SetupException("the console on " + address.getHostString() + " would send passwords and values"
                    + " in the clear: give --tls-cert and --tls-key, or --allow-plaintext");
        }
    }
}
