package dev.blindfold.server.cli;

import dev.blindfold.pgwire.tls.ServerTls;
import dev.blindfold.server.admin.AdminSettings;
import dev.blindfold.server.app.ProxyApplication;
import dev.blindfold.server.listen.ListenSettings;
import dev.blindfold.server.pool.PoolSettings;
import dev.blindfold.server.pool.Pooling;
import dev.blindfold.values.error.SetupException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Help.Visibility;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "serve",
        description = "Migrate the catalog and serve clients. The port opens when the proxy is ready.",
        showDefaultValues = true)
final class ServeCommand implements Callable<Integer> {
    private static final Pattern ADDRESS = Pattern.compile("\\[?(.+?)]?:(\\d{1,5})");

    @Mixin
    private HomeOption home = new HomeOption();

    @Option(names = "--listen", paramLabel = "HOST:PORT", description = "Where clients connect.")
    private String listen = "127.0.0.1:6543";

    @Option(
            names = "--admin-listen",
            paramLabel = "HOST:PORT",
            description = "Where to serve health, metrics and the console. Without it there is no such port.")
    private @Nullable String adminListen;

    @Option(names = "--tls-cert", paramLabel = "FILE", description = "The certificate chain for clients, in PEM.")
    private @Nullable Path certificate;

    @Option(names = "--tls-key", paramLabel = "FILE", description = "Its private key, in PEM.")
    private @Nullable Path privateKey;

    @Option(names = "--allow-plaintext", description = "Serve clients beyond loopback without TLS.")
    private boolean plaintext;

    @Option(
            names = "--max-connections",
            paramLabel = "N",
            description = "The most sessions at once: 1000, or 5000 with --pool.")
    private @Nullable Integer mostConnections;

    @Option(
            names = "--pool",
            paramLabel = "N",
            defaultValue = "${env:BLINDFOLD_POOL}",
            showDefaultValue = Visibility.NEVER,
            description = "Share at most N database connections among the clients of each role, by transaction."
                    + " Default: $BLINDFOLD_POOL.")
    private @Nullable Integer poolSize;

    @Option(
            names = "--pool-timeout",
            paramLabel = "SECONDS",
            description = "The time a statement waits for a connection of the pool.")
    private int poolSeconds = 60;

    @Option(names = "--login-timeout", paramLabel = "SECONDS", description = "The time a client has to log in.")
    private int loginSeconds = 60;

    @Option(
            names = "--drain-timeout",
            paramLabel = "SECONDS",
            description = "The time open transactions have at shutdown.")
    private int drainSeconds = 30;

    @Option(names = "--json-logs", description = "Log one JSON object to a line, in the Elastic Common Schema.")
    private boolean jsonLogs;

    @Override
    public Integer call() throws InterruptedException {
        ListenSettings settings = new ListenSettings(
                address(listen),
                tls(),
                plaintext,
                mostConnections != null ? mostConnections : poolSize == null ? 1000 : 5000,
                Duration.ofSeconds(loginSeconds),
                Duration.ofSeconds(drainSeconds));
        AdminSettings admin = adminListen == null ? null : new AdminSettings(address(adminListen), pem(), plaintext);
        Pooling pooling =
                new Pooling(poolSize == null ? null : new PoolSettings(poolSize, Duration.ofSeconds(poolSeconds)));
        ProxyApplication.serve(home.open(), home.keyFile(), home.connector(), settings, pooling, admin, jsonLogs);
        return 0;
    }

    private AdminSettings.@Nullable Pem pem() {
        return certificate == null || privateKey == null ? null : new AdminSettings.Pem(certificate, privateKey);
    }

    private @Nullable ServerTls tls() {
        if (certificate != null && privateKey != null) {
            return ServerTls.load(certificate, privateKey);
        } else if (certificate != null || privateKey != null) {
            throw new SetupException("--tls-cert and --tls-key go together");
        }
        return null;
    }

    private static InetSocketAddress address(String text) {
        Matcher parts = ADDRESS.matcher(text);
        if (!parts.matches() || Integer.parseInt(parts.group(2)) > 65535) {
            throw new SetupException("an address looks like 127.0.0.1:6543 or [::1]:6543, not " + text);
        }
        return new InetSocketAddress(parts.group(1), Integer.parseInt(parts.group(2)));
    }
}
