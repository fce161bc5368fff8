package dev.blindfold.server.listen;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.message.Wire;
import dev.blindfold.pgwire.upstream.Connector;
import dev.blindfold.server.auth.User;
import dev.blindfold.server.session.ClientSession;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A client's way into one database. The listener closes the connections, and then this, after the session has run. */
public interface Sessions extends AutoCloseable {
    /** Leads to any database of the server. */
    @FunctionalInterface
    interface Source {
        /** Throws the database's own error if there is none of that name, or the user's role may not log in to it. */
        Sessions enter(User user, String database);
    }

    Connector connector();

    /** The connection for a session, which may be a stand-in for those of a pool. */
    Backend connect(User user, Map<String, String> settings);

    /** The sender is a further connection, in replication mode, if the client asked for that. */
    ClientSession open(User user, Wire client, Backend backend, @Nullable Backend sender);

    /** The settings whose values must not reach the database in the clear. */
    Set<String> heldSettings();

    @Override
    void close();
}
