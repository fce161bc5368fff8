package dev.blindfold.server.cli;

import dev.blindfold.pgwire.upstream.Connector;
import dev.blindfold.server.catalog.CatalogAdmin;
import dev.blindfold.server.catalog.Catalogs;
import dev.blindfold.server.catalog.DataKey;
import dev.blindfold.server.home.Home;
import dev.blindfold.server.keys.KeyFile;
import dev.blindfold.server.keys.MasterKey;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.LabelParser;
import dev.blindfold.values.error.SetupException;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "key", description = "Manage keys.", subcommands = KeyCommand.Rotate.class)
final class KeyCommand {
    @Command(description = "Show each data key, and the columns that it serves or once served.")
    void list(@Mixin DatabaseOption home) {
        for (DataKey key : CatalogCommand.admin(home).dataKeys()) {
            System.out.println(key.name() + (key.inUse() ? ": in use" : ": retired"));
            if (key.objects() != DataKey.ObjectUse.NOTHING) {
                System.out.println((key.inUse() ? "  serves" : "  served") + " the large objects");
            }
            key.columns().forEach(column -> System.out.println("  serves " + describe(column)));
            key.retired().forEach(column -> System.out.println("  served " + describe(column)));
        }
    }

    @Command(
            description =
                    "Prepare the database for a copy of a column that was dropped, decrypted or given another key.")
    void restore(
            @Mixin DatabaseOption home,
            @Parameters(paramLabel = "KEY", description = "A name from `key list`.") String name) {
        for (EncryptedColumn column : CatalogCommand.admin(home).restore(name)) {
            System.out.println("The cells of " + describe(column) + " have the type blindfold." + column.domain());
        }
        System.out.println("Load their table directly into the database, and then run `blindfold catalog accept`.");
    }

    @Command(description = "Destroy retired keys for good. No copy of their cells can be read with this catalog again.")
    void purge(
            @Mixin DatabaseOption home,
            @Parameters(arity = "1..*", paramLabel = "KEY", description = "Names from `key list`.")
                    List<String> names) {
        CatalogCommand.admin(home).purge(names);
        names.forEach(name -> System.out.println("Purged " + name));
    }

    @Command(
            description = "Seal the same master key again, under the newest version of its source's key, and hand it to"
                    + " the proxies that run on this home.")
    void reseal(@Mixin HomeOption home) {
        KeyFile file = home.keyFile();
        warnOf(file.reseal(), home.open());
        System.out.println(
                "Sealed the master key again, with " + file.source() + ". Back up " + home.open() + " again.");
    }

    private static void warnOf(List<String> unopened, Home home) {
        unopened.forEach(name -> System.out.println(home.path(name)
                + " could not be opened, and is unchanged: keep the source or passphrase that sealed it."));
    }

    private static String describe(EncryptedColumn column) {
        return column.name() + " (" + LabelParser.print(column.label()) + ")";
    }

    @Command(name = "rotate", description = "Replace a key. If it is interrupted, run it again.")
    static final class Rotate implements Runnable {
        @Mixin
        private DatabaseOption home = new DatabaseOption();

        @Option(names = "--master", description = "The master key. The data keys are rewrapped.")
        boolean master;

        @Option(names = "--large-objects", description = "The key of the large objects, which are re-encrypted.")
        boolean objects;

        @Option(names = "--all", description = "The master key, and then every data key that is in use.")
        boolean all;

        @Option(
                names = "--key-source",
                paramLabel = "SOURCE",
                description = "What protects the new key: " + KeyFile.SOURCES + ". Default: as before.")
        private @Nullable String keySource;

        @Option(
                names = "--prepare",
                description = "Only add the new master key to its file, to be copied to other homes.")
        private boolean prepare;

        @Parameters(
                arity = "0..1",
                paramLabel = "TABLE.COLUMN",
                description = "A column, whose values are re-encrypted.")
        private @Nullable String column;

        @Option(names = "--offline", description = "Rewrite the column's table in place, and block it meanwhile.")
        private boolean offline;

        @Override
        public void run() {
            long subjects = Stream.of(master, objects, all, column != null)
                    .filter(given -> given)
                    .count();
            if (subjects != 1 || ((keySource != null || prepare) && !master) || (offline && (master || objects))) {
                throw new SetupException("give --master [--key-source SOURCE] [--prepare], TABLE.COLUMN [--offline],"
                        + " --large-objects, or --all [--offline]");
            }
            if (master && home.isGiven()) {
                throw new SetupException("one master key serves every database, so --master takes no --database");
            }
            if (column != null) {
                EncryptCommand.change(home, column, null, offline);
            } else if (objects) {
                DataRotation.objects(home);
            } else {
                // First, or the old master key would open the new data keys.
                rotateMaster();
                if (all) {
                    DataRotation.all(home.isGiven() ? List.of(home) : home.everyDatabase(), offline);
                }
            }
        }

        private void rotateMaster() {
            Home folder = home.open();
            KeyFile file = home.keyFile();
            Connector connector = home.main();
            MasterKey old = file.open();
            for (String name : Catalogs.of(connector, old, folder)) {
                Connector each = connector.forDatabase(name);
                for (String finding :
                        new CatalogAdmin(each, old, folder).status().findings()) {
                    throw new SetupException(finding + ". See `blindfold catalog status"
                            + (each.isMain() ? "`" : " --database " + name + "`"));
                }
            }
            if (prepare) {
                warnOf(file.prepare(keySource), folder);
                System.out.println(
                        KeyFile.NAME + " holds a new key, which nothing uses yet. Copy it to each other"
                                + " proxy's home and run `blindfold key reseal` there. Then run `blindfold key rotate --master`.");
                return;
            }
            KeyFile.Rotation done = file.rotate(keySource, key -> Catalogs.rewrap(connector, key, folder));
            System.out.println("Rotated the master key. Back up " + folder + " again, and copy " + KeyFile.NAME
                    + " to any other proxy's home.");
            System.out.println("Older backups need " + folder.path(done.retired()) + ": keep it in the home.");
            warnOf(done.left(), folder);
        }
    }
}
