package dev.blindfold.server.cli;

import dev.blindfold.pgwire.upstream.Connector;
import dev.blindfold.pgwire.upstream.UpstreamAddress;
import dev.blindfold.server.auth.Users;
import dev.blindfold.server.home.Home;
import dev.blindfold.server.home.HomeSettings;
import dev.blindfold.server.keys.KeyBytes;
import dev.blindfold.server.keys.KeyFile;
import dev.blindfold.values.error.SetupException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The {@code --home} option that every command mixes in, and what that folder leads to. */
public class HomeOption {
    @Option(
            names = "--home",
            paramLabel = "DIR",
            defaultValue = "${env:BLINDFOLD_HOME}",
            description = "The folder of keys, users and settings. Default: $BLINDFOLD_HOME.")
    private @Nullable Path folder;

    public Path folder() {
        if (folder == null || folder.toString().isEmpty()) {
            throw new SetupException("give --home DIR, or set BLINDFOLD_HOME");
        }
        return folder;
    }

    void follow(HomeOption other) {
        folder = other.folder;
    }

    public Home open() {
        return Home.open(folder());
    }

    public Users users() {
        return new Users(open());
    }

    public KeyFile keyFile() {
        return new KeyFile(open(), KeyBytes.ofProcess());
    }

    public Connector connector() {
        return new Connector(UpstreamAddress.parse(HomeSettings.read(open()).upstream()));
    }
}
