package dev.blindfold.server.app;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.message.Wire;
import dev.blindfold.pgwire.observe.Observers;
import dev.blindfold.pgwire.upstream.Connector;
import dev.blindfold.server.auth.User;
import dev.blindfold.server.databases.Databases;
import dev.blindfold.server.databases.Visit;
import dev.blindfold.server.listen.Sessions;
import dev.blindfold.server.lookup.CatalogService;
import dev.blindfold.server.lookup.SessionCatalog;
import dev.blindfold.server.replication.WalSender;
import dev.blindfold.server.session.ClientSession;
import dev.blindfold.server.session.Session;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.values.error.SetupException;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Makes a client's session in the database that it has entered. */
record DatabaseSessions(Visit visit, Optional<Observers> observers) implements Sessions {
    static Sessions enter(Databases databases, Optional<Observers> observers, User user, String database) {
        // As PostgreSQL cuts it, or one database would have several names.
        String name = Name.cut(database, Name.MOST_BYTES);
        try {
            return new DatabaseSessions(
                    databases.enter(
                            name, connector -> user.connect(connector, Map.of()).close()),
                    observers);
        } catch (SetupException e) {
            throw e.getCause() instanceof SqlException cause && cause.state().equals(SqlState.DATA_CORRUPTED)
                    ? cause
                    : Visit.unserved(name, e);
        }
    }

    @Override
    public Connector connector() {
        return visit.database().connector();
    }

    @Override
    public Backend connect(User user, Map<String, String> settings) {
        return visit.database().connect(user, settings);
    }

    @Override
    public ClientSession open(User user, Wire client, Backend backend, @Nullable Backend sender) {
        if (sender != null) {
            visit.wake();
        }
        observers.map(it -> it.forSession(connector().address().database())).ifPresent(backend::observe);
        CatalogService catalog = visit.database().catalog();
        SessionCatalog view = visit.isDormant() ? catalog.forSession(backend) : catalog.forClient(backend);
        return new Session(
                user.identity(catalog::placeOf),
                client,
                backend,
                view,
                visit.database().finishing().newFinisher(view.definitionSource()),
                visit,
                sender == null ? null : new WalSender(sender, catalog));
    }

    @Override
    public Set<String> heldSettings() {
        return visit.database().catalog().heldSettings();
    }

    @Override
    public void close() {
        visit.close();
    }
}
