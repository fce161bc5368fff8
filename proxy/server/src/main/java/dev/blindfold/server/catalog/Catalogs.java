package dev.blindfold.server.catalog;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.upstream.Connector;
import dev.blindfold.server.home.Home;
import dev.blindfold.server.keys.MasterKey;
import dev.blindfold.server.keys.WrongKeyException;
import dev.blindfold.values.error.SetupException;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Finds the databases of the server that depend on this home's master key. */
public final class Catalogs {
    /** The database is closed to the role or to everybody, or has just been dropped. */
    private static final Set<String> SHUT_OUT = Set.of(
            SqlState.INSUFFICIENT_PRIVILEGE,
            SqlState.INVALID_AUTHORIZATION_SPECIFICATION,
            SqlState.INVALID_CATALOG_NAME,
            SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE);

    private Catalogs() {}

    /**
     * The main database first. Fails if one that the home knows cannot be entered. A copy of a main database that this
     * home has never served is left out like any backup, since it may be the main one of a copy of the home.
     */
    public static List<String> of(Connector main, MasterKey master, Home home) {
        List<String> names;
        try (Backend backend = main.connect(ControlConnection.SETTINGS)) {
            names = backend
                    .transact(database -> database.query(
                            "SELECT datname FROM pg_database ORDER BY datname <> current_database(), datname"))
                    .stream()
                    .map(row -> row.text(0))
                    .toList();
        }
        return names.stream()
                .filter(name -> isOurs(main.forDatabase(name), master, home))
                .toList();
    }

    /** Moves every catalog to the key's newest generation, and so too any that is made or copied meanwhile. */
    public static void rewrap(Connector main, MasterKey master, Home home) {
        Set<String> done = new HashSet<>();
        for (int before = -1; before < done.size(); ) {
            before = done.size();
            for (String name : of(main, master, home)) {
                if (done.add(name)) {
                    new CatalogAdmin(main.forDatabase(name), master, home).rewrap();
                }
            }
        }
    }

    private static boolean isOurs(Connector connector, MasterKey master, Home home) {
        if (connector.isMain()) {
            return true;
        }
        boolean known = new Anchor(home, connector).read().isPresent();
        try (Backend backend = connector.connect(ControlConnection.SETTINGS)) {
            return known
                    || backend.transact(database -> Migrations.exists(database, "content")
                            && isNamedUnder(master, CatalogStore.fetch(database)));
        } catch (SqlException e) {
            if (known || !SHUT_OUT.contains(e.state())) {
                throw new SetupException(
                        "cannot enter database " + connector.address().database() + ": " + e.text(), e);
            }
            return false;
        }
    }

    private static boolean isNamedUnder(MasterKey master, CatalogStore.Stored stored) {
        try {
            return !Anchor.Seen.of(new CatalogStore(master).authenticate(stored))
                    .database()
                    .isEmpty();
        } catch (WrongKeyException | SqlException _) {
            return false;
        }
    }
}
