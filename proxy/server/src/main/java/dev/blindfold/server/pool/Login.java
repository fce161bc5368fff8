package dev.blindfold.server.pool;

import dev.blindfold.server.auth.Rights;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a connection was opened with. RESET goes back to its start-up settings, so only clients with the same can share it.
 *
 * @param role null for the proxy's own
 */
record Login(Rights.@Nullable Role role, Map<String, String> startup) {
    @Override
    public String toString() {
        return "Login";
    }
}
