package dev.blindfold.replicas.client;

import dev.blindfold.client.space.Store;
import dev.blindfold.replicas.setup.ClientFile;
import dev.blindfold.replicas.setup.ReplicaException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Opens {@code replicated:FILE[?timeout=SECONDS]}. No replica is contacted before the first operation. */
public final class ReplicatedConnector implements Store.Connector {
    static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(30);

    private static final Pattern ADDRESS = Pattern.compile("([^?]+)(?:\\?timeout=(\\d{1,5}(?:\\.\\d{1,3})?))?");

    @Override
    public Store connect(String rest) throws SQLException {
        Matcher parts = ADDRESS.matcher(rest);
        if (!parts.matches()) {
            throw new IllegalArgumentException("expected replicated:FILE or replicated:FILE?timeout=SECONDS");
        }
        Duration timeout = parts.group(2) == null
                ? DEFAULT_TIMEOUT
                : Duration.ofMillis(
                        new BigDecimal(parts.group(2)).movePointRight(3).longValueExact());
        if (timeout.isZero()) {
            throw new IllegalArgumentException("the timeout must be more than zero");
        }
        try {
            return new ReplicatedStore(ClientFile.read(Path.of(parts.group(1))), timeout);
        } catch (ReplicaException e) {
            throw new SQLException(e.getMessage(), "08001", e);
        }
    }
}
