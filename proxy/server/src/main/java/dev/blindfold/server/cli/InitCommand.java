package dev.blindfold.server.cli;

import dev.blindfold.pgwire.upstream.UpstreamAddress;
import dev.blindfold.server.home.Home;
import dev.blindfold.server.home.HomeSettings;
import dev.blindfold.server.keys.KeyBytes;
import dev.blindfold.server.keys.KeyFile;
import dev.blindfold.values.error.SetupException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "init", description = "Create the master key and the settings. Never overwrites a key.")
final class InitCommand implements Runnable {
    @Mixin
    private HomeOption homeOption = new HomeOption();

    @Option(
            names = "--upstream",
            paramLabel = "URI",
            description =
                    "postgresql://USER:PASSWORD@HOST:PORT/DB, or any connection string of libpq. Default: $BLINDFOLD_UPSTREAM.")
    private @Nullable String upstream;

    @Option(
            names = "--key-source",
            paramLabel = "SOURCE",
            description = "What protects the master key: " + KeyFile.SOURCES + ". Default: file.")
    private String keySource = "file";

    static UpstreamAddress upstreamOrDefault(@Nullable String upstream) {
        String uri = upstream == null ? System.getenv("BLINDFOLD_UPSTREAM") : upstream;
        if (uri == null) {
            throw new SetupException("give --upstream URI, or set BLINDFOLD_UPSTREAM");
        }
        return UpstreamAddress.parse(uri);
    }

    @Override
    public void run() {
        UpstreamAddress address = upstreamOrDefault(upstream);
        Home home = Home.create(homeOption.folder());
        KeyFile key = new KeyFile(home, KeyBytes.ofProcess());
        boolean kept = home.locked(KeyFile.NAME, () -> {
            boolean hasKey = key.exists();
            if (hasKey && home.read(HomeSettings.FILE).isPresent()) {
                throw new SetupException(home + " has a master key already, and init never overwrites one. To change"
                        + " the database's address, delete " + HomeSettings.FILE + " there, and run init again");
            }
            if (!hasKey
                    && home.names().stream().anyMatch(name -> name.endsWith(".anchor") || name.endsWith(".retired"))) {
                throw new SetupException(home + " has been in use, and a new key would not open its data: put "
                        + KeyFile.NAME + " back from a backup. For another database, give an empty folder");
            }
            // The key comes last, so that an init that fails can be run again.
            new HomeSettings(address.uriWithPassword()).write(home);
            if (!hasKey) {
                key.create(keySource);
            }
            return hasKey;
        });
        System.out.println(
                kept
                        ? "Kept the master key in " + home + ", and wrote the settings for " + address + "."
                        : "Created " + home + " for " + address + ".");
        System.out.println("Back that folder up: without its master key the data cannot be read.");
    }
}
