package dev.blindfold.server.cli;

import dev.blindfold.pgwire.upstream.Connector;
import dev.blindfold.server.finisher.FinishingDatabase;
import dev.blindfold.server.lookup.CatalogService;
import dev.blindfold.server.relabel.OperatorSession;
import dev.blindfold.server.relabel.Rehearsal;
import java.util.function.Consumer;
import java.util.function.Function;

/** Opens a session on the database for a command that works on columns. */
final class Operator {
    private Operator() {}

    /** For a command that changes nothing. */
    static <T> T rehearse(HomeOption home, Function<Rehearsal, T> work) {
        try (Rehearsal session = Rehearsal.open(home.connector(), home.keyFile().open(), home.open())) {
            return work.apply(session);
        }
    }

    static <T> T run(HomeOption home, Function<OperatorSession, T> work) {
        Connector connector = home.connector();
        Consumer<String> notices = System.err::println;
        try (CatalogService catalog =
                        CatalogService.open(connector, home.keyFile().open(), home.open());
                FinishingDatabase finishing = new FinishingDatabase(catalog.databaseBuild());
                OperatorSession session = new OperatorSession(connector, catalog, finishing, notices)) {
            return work.apply(session);
        }
    }
}
