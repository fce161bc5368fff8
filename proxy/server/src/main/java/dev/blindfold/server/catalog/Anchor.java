package dev.blindfold.server.catalog;

import dev.blindfold.server.home.Entries;
import dev.blindfold.server.home.Home;
import dev.blindfold.values.error.SetupException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The home folder's record of the latest catalog. An old catalog still authenticates, so only this shows a rollback.
 * It is written after the commit: a crash in between leaves the database ahead, which is accepted.
 */
public final class Anchor {
    private static final String FILE = "catalog.anchor";
    private static final String COLUMN = "column.";

    /** What the file says. */
    public record Seen(Stamp stamp, List<String> columns) {}

    private final Home home;

    public Anchor(Home home) {
        this.home = home;
    }

    public Optional<Seen> read() {
        try {
            return Entries.read(home, FILE).map(Anchor::parse);
        } catch (SetupException | NumberFormatException e) {
            String what = e instanceof SetupException ? e.getMessage() : home.path(FILE) + " is damaged";
            throw new SetupException(
                    what + ". If it cannot be mended, delete it: `serve` writes another, but cannot tell a rollback"
                            + " made until then",
                    e);
        }
    }

    private static Seen parse(Entries entries) {
        List<String> columns = entries.names().stream()
                .filter(name -> name.startsWith(COLUMN))
                .map(entries::require)
                .sorted()
                .toList();
        return new Seen(new Stamp(Long.parseLong(entries.require("version")), entries.require("mac")), columns);
    }

    /** Records a committed catalog, unless a later one is recorded. */
    public void advance(Snapshot snapshot) {
        Stamp stamp = snapshot.stamp();
        home.locked(FILE, () -> {
            if (read().map(seen -> seen.stamp().version()).orElse(0L) >= stamp.version()) {
                return;
            }
            Map<String, String> values =
                    new HashMap<>(Map.of("version", Long.toString(stamp.version()), "mac", stamp.mac()));
            List<String> columns = snapshot.contents().columnNames();
            for (int i = 0; i < columns.size(); i++) {
                values.put(COLUMN + "%05d".formatted(i + 1), columns.get(i));
            }
            home.write(
                    FILE,
                    Entries.print("The latest catalog that this proxy has seen. Blindfold writes this file.", values));
        });
    }

    /** Throws XX001 unless the catalog is the known one or a later one. */
    public static void requireNoRollback(Stamp known, Stamp found) {
        if (found.version() < known.version()) {
            throw Tampering.found("the proxy's catalog has been rolled back from version %d to version %d"
                    .formatted(known.version(), found.version()));
        }
        if (found.version() == known.version() && !found.equals(known)) {
            throw Tampering.found("the proxy's catalog has been replaced by another of version " + found.version());
        }
    }
}
