package dev.blindfold.server.cli;

import dev.blindfold.pgwire.upstream.Connector;
import dev.blindfold.server.catalog.Catalogs;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of a command that acts on one database: the home, and which database of its server. */
final class DatabaseOption extends HomeOption {
    @Option(
            names = "--database",
            paramLabel = "NAME",
            description = "A database of the upstream's server. Default: the one that the upstream names.")
    private @Nullable String database;

    @Override
    public Connector connector() {
        return database == null ? main() : main().forDatabase(database);
    }

    Connector main() {
        return super.connector();
    }

    boolean isGiven() {
        return database != null;
    }

    /** The same options, for each database that depends on the home's master key. */
    List<DatabaseOption> everyDatabase() {
        return Catalogs.of(main(), keyFile().open(), open()).stream()
                .map(this::on)
                .toList();
    }

    private DatabaseOption on(String name) {
        DatabaseOption other = new DatabaseOption();
        other.follow(this);
        other.database = name;
        return other;
    }
}
