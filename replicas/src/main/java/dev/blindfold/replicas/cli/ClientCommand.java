package dev.blindfold.replicas.cli;

import dev.blindfold.replicas.client.Administration;
import dev.blindfold.replicas.setup.ClientFile;
import java.nio.file.Path;
import java.sql.SQLException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "client", description = "Lists, adds and removes the space's clients.")
final class ClientCommand {
    @Command(description = "Prints the clients' names.")
    void list(@Parameters(paramLabel = "FILE", description = "A client's file.") Path file) throws SQLException {
        as(file).clients().forEach(System.out::println);
    }

    @Command(description = "Admits a new client, and writes its file.")
    void add(
            @Parameters(index = "0", paramLabel = "OWNER", description = "The owner's file.") Path owner,
            @Parameters(index = "1", paramLabel = "NAME", description = "Letters, digits and underscores.") String name,
            @Parameters(index = "2", paramLabel = "FILE", description = "The file to write.") Path file)
            throws SQLException {
        as(owner).addClient(name, file);
    }

    @Command(description = "Refuses a client's requests from now on.")
    void remove(
            @Parameters(index = "0", paramLabel = "OWNER", description = "The owner's file.") Path owner,
            @Parameters(index = "1", paramLabel = "NAME", description = "The client's name.") String name)
            throws SQLException {
        as(owner).removeClient(name);
    }

    private static Administration as(Path file) {
        return new Administration(ClientFile.read(file));
    }
}
