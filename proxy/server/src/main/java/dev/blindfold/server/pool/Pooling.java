package dev.blindfold.server.pool;

import dev.blindfold.pgwire.upstream.Connector;
import dev.blindfold.server.lookup.CatalogService;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Whether and how a proxy pools connections, in all its databases. */
public final class Pooling {
    private final @Nullable PoolSettings settings;
    private final PoolUse use = new PoolUse();

    /** With null, each client has a connection of its own. */
    public Pooling(@Nullable PoolSettings settings) {
        this.settings = settings;
    }

    public Optional<PoolUse> use() {
        return settings == null ? Optional.empty() : Optional.of(use);
    }

    public Optional<Pools> start(Connector connector, CatalogService catalog) {
        return Optional.ofNullable(settings).map(chosen -> Pools.start(chosen, use, connector, catalog));
    }
}
