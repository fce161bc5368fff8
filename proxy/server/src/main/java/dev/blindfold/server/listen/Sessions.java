package dev.blindfold.server.listen;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.message.Wire;
import dev.blindfold.server.auth.User;
import dev.blindfold.server.session.ClientSession;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Makes the session of a client that has logged in. The listener closes the connections after it has run. */
@FunctionalInterface
public interface Sessions {
    /** The sender is a further connection, in replication mode, if the client asked for that. */
    ClientSession open(User user, Wire client, Backend backend, @Nullable Backend sender);

    /** The settings whose values must not reach the database in the clear. */
    default Set<String> heldSettings() {
        return Set.of();
    }
}
