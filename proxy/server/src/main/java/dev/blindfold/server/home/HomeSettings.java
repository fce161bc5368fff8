package dev.blindfold.server.home;

import dev.blindfold.values.error.SetupException;
import java.util.Map;

/** The settings that {@code init} writes. The upstream is the database's URI, with its password. */
public record HomeSettings(String upstream) {
    public static final String FILE = "settings.properties";
    private static final String UPSTREAM = "upstream";

    public static HomeSettings read(Home home) {
        Entries entries = Entries.read(home, FILE)
                .orElseThrow(
                        () -> new SetupException(home.path(FILE) + " is missing: run `blindfold init --upstream URI`"));
        entries.allowOnly(
                UPSTREAM::equals, "the only setting is `upstream`, and options such as sslmode go into its URI");
        String upstream = entries.require(UPSTREAM);
        entries.line(UPSTREAM).requirePlain(upstream);
        return new HomeSettings(upstream);
    }

    public void write(Home home) {
        home.write(FILE, Entries.print("Read when a command starts.", Map.of(UPSTREAM, upstream)));
    }

    @Override
    public String toString() {
        return "HomeSettings";
    }
}
