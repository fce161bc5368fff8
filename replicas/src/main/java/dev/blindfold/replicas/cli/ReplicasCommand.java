package dev.blindfold.replicas.cli;

import dev.blindfold.replicas.client.Administration;
import dev.blindfold.replicas.protocol.MalformedException;
import dev.blindfold.replicas.protocol.Standing;
import dev.blindfold.replicas.server.ReplicaHome;
import dev.blindfold.replicas.setup.ClientFile;
import dev.blindfold.replicas.setup.Endpoint;
import dev.blindfold.replicas.setup.Founding;
import dev.blindfold.replicas.setup.ReplicaException;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.logging.LogManager;
import java.util.stream.Collectors;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ScopeType;

/** The top of the command tree. Exit status 1 is a failure, and 2 a mistake in the arguments. */
@Command(
        name = "blindfold-replicas",
        description = "Runs the tuple space on replicas, of which under a third may stop or lie.",
        subcommands = {LocalCommand.class, ServeReplicaCommand.class, ClientCommand.class})
public final class ReplicasCommand {
    private static final Duration STATUS_PATIENCE = Duration.ofSeconds(5);

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = ScopeType.INHERIT,
            description = "Shows this help.")
    boolean help;

    public static void main(String[] arguments) {
        // The driver's warnings can quote a database's address.
        LogManager.getLogManager().reset();
        System.exit(new CommandLine(new ReplicasCommand())
                .setExpandAtFiles(false)
                .setExecutionExceptionHandler((failure, _, _) -> report(failure))
                .execute(arguments));
    }

    @Command(description = "Makes the keys of a new space: a home for each replica, and the owner's file.")
    void init(
            @Parameters(index = "0", paramLabel = "FOLDER", description = "Where to put them.") Path folder,
            @Parameters(
                            index = "1..*",
                            arity = "1..*",
                            paramLabel = "HOST:PORT",
                            description = "Four or more replicas. Each also uses the next port.")
                    List<String> addresses) {
        Founding founding = new Founding(folder);
        founding.create(addresses.stream().map(Endpoint::parse).toList());
        for (int number = 1; number <= addresses.size(); number++) {
            System.out.println(
                    "Move " + founding.home(number) + " to " + addresses.get(number - 1) + ", and serve it there.");
        }
        System.out.println(
                "Back up " + founding.owner() + ", and keep it from the replicas: it holds the key to every tuple.");
    }

    @Command(description = "Sets a stopped replica's state aside, so that it is rebuilt from the others.")
    void reset(@Parameters(paramLabel = "HOME", description = "The replica's folder.") Path folder) throws IOException {
        try (ReplicaHome home = new ReplicaHome(folder)) {
            System.out.println("The old state is in " + home.reset() + ". Delete it once the replica has caught up.");
        }
    }

    @Command(
            description =
                    "Shows how far each replica says that it has come. Fails unless all answer and reach each other.")
    int status(@Parameters(paramLabel = "FILE", description = "A client's file.") Path file)
            throws SQLException, InterruptedException {
        List<Administration.Status> all = new Administration(ClientFile.read(file), STATUS_PATIENCE).status();
        for (Administration.Status each : all) {
            System.out.println("replica " + each.replica().number() + " at "
                    + each.replica().endpoint() + ": "
                    + each.standing().map(ReplicasCommand::describe).orElse(each.conduct()));
        }
        return all.stream().allMatch(Administration.Status::isWell) ? 0 : 1;
    }

    private static String describe(Standing standing) {
        return standing.requests() + " requests"
                + standing.unreached().stream()
                        .map(number -> "; no connection to replica " + number)
                        .collect(Collectors.joining());
    }

    static int report(Throwable failure) {
        System.err.println("blindfold-replicas: "
                + switch (failure) {
                    case SQLException e -> e.getMessage() + " (" + e.getSQLState() + ")";
                    case ReplicaException _, IllegalArgumentException _, MalformedException _ -> failure.getMessage();
                    case OutOfMemoryError _ -> "out of memory: raise the limit, as with BLINDFOLD_JAVA_OPTS=-Xmx4g";
                    default -> failure.toString();
                });
        return failure instanceof IllegalArgumentException || failure instanceof MalformedException ? 2 : 1;
    }
}
