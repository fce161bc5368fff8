package dev.blindfold.server.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.pgwire.upstream.Connector;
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

    /** The file's entry, and the catalog's kind of definition, that hold the name of the catalog's database. */
    private static final String DATABASE = "database";

    /**
     * What the file says.
     *
     * @param database the name that the catalog bears; empty for one that was made in the main database
     */
    public record Seen(Stamp stamp, String database, List<String> columns) {
        public static Seen of(Snapshot snapshot) {
            return new Seen(
                    snapshot.stamp(),
                    nameIn(snapshot.contents()),
                    snapshot.contents().columnNames());
        }
    }

    private final Home home;
    private final String database;
    private final boolean main;
    private final String file;

    public Anchor(Home home, Connector connector) {
        this.home = home;
        database = connector.address().database();
        main = connector.isMain();
        file = main ? FILE : "catalog." + escape(database) + ".anchor";
    }

    public Optional<Seen> read() {
        try {
            return Entries.read(home, file).map(Anchor::parse);
        } catch (SetupException | NumberFormatException e) {
            String what = e instanceof SetupException ? e.getMessage() : home.path(file) + " is damaged";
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
        return new Seen(
                new Stamp(Long.parseLong(entries.require("version")), entries.require("mac")),
                entries.find(DATABASE).orElse(""),
                columns);
    }

    /** Records a committed catalog, unless a later one is recorded. */
    public void advance(Snapshot snapshot) {
        home.locked(FILE, () -> {
            if (read().map(seen -> seen.stamp().version()).orElse(0L)
                    < snapshot.stamp().version()) {
                write(Seen.of(snapshot));
            }
        });
    }

    /** The name now means another database, or none. */
    public void reset(Optional<Seen> expected) {
        home.locked(FILE, () -> expected.ifPresentOrElse(this::write, () -> home.delete(file)));
    }

    /**
     * Puts the database's name in a catalog that was made in another, or copied from one, and says whether it did. One
     * master key authenticates them all, so only that keeps one from standing in for another.
     */
    public boolean claim(Contents contents) {
        String name = nameIn(contents);
        if (name.equals(database) || (main && name.isEmpty())) {
            return false;
        }
        contents.define(DATABASE, "name", database);
        return true;
    }

    /** Throws XX001 unless the catalog is the one that was seen, or a later one of the same database. */
    public void requireSuccessor(Seen seen, Snapshot found) {
        requireNoRollback(seen.stamp(), found.stamp());
        String name = nameIn(found.contents());
        if (!name.equals(seen.database())
                && !name.equals(database)
                && seen.stamp().version() > 0) {
            throw Tampering.found("the proxy's catalog has been replaced by that of another database");
        }
    }

    private void write(Seen seen) {
        Map<String, String> values = new HashMap<>(Map.of(
                "version",
                Long.toString(seen.stamp().version()),
                "mac",
                seen.stamp().mac()));
        if (!seen.database().isEmpty()) {
            values.put(DATABASE, seen.database());
        }
        for (int i = 0; i < seen.columns().size(); i++) {
            values.put(COLUMN + "%05d".formatted(i + 1), seen.columns().get(i));
        }
        home.write(
                file,
                Entries.print("The latest catalog that this proxy has seen. Blindfold writes this file.", values));
    }

    private static String nameIn(Contents contents) {
        return contents.definitions(DATABASE).getOrDefault("name", "");
    }

    /** Capitals too, which some file systems do not tell from small letters. */
    private static String escape(String name) {
        StringBuilder escaped = new StringBuilder();
        for (byte each : name.getBytes(UTF_8)) {
            String letter = String.valueOf((char) each);
            escaped.append(letter.matches("[a-z0-9_-]") ? letter : "%%%02x".formatted(each));
        }
        return escaped.toString();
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
