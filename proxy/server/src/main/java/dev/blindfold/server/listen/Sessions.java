package dev.blindfold.server.listen;

import dev.blindfold.server.auth.User;
import dev.blindfold.server.backend.Backend;
import dev.blindfold.server.session.ClientSession;
import dev.blindfold.server.wire.Wire;

/** Makes the session of a client that has logged in. The listener closes both connections after it has run. */
@FunctionalInterface
public interface Sessions {
    ClientSession open(User user, Wire client, Backend backend);
}
