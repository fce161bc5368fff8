package dev.blindfold.replicas.cli;

import dev.blindfold.replicas.server.Replica;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "serve",
        description = "Runs one replica until it is interrupted.",
        footer = "It runs a PostgreSQL in its home, unless BLINDFOLD_REPLICA_DATABASE holds the JDBC URL of another.")
final class ServeReplicaCommand implements Callable<Integer> {
    static final String DATABASE_VARIABLE = "BLINDFOLD_REPLICA_DATABASE";

    @Parameters(paramLabel = "HOME", description = "The replica's folder, from init.")
    Path home = Path.of("");

    @Option(names = "--listen", paramLabel = "HOST", description = "Where to listen. Default: the host in its address.")
    @Nullable
    String listen;

    @Option(
            names = "--round-timeout",
            paramLabel = "MS",
            description = "How long to wait for a silent proposer. Default: ${DEFAULT-VALUE}.")
    int roundMilliseconds = Replica.Options.DEFAULT_ROUND_MILLISECONDS;

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (roundMilliseconds < 10) {
            throw new IllegalArgumentException("--round-timeout must be at least 10");
        }
        Replica.Options options =
                new Replica.Options(System.getenv(DATABASE_VARIABLE), listen, Duration.ofMillis(roundMilliseconds));
        Consumer<String> log = System.err::println;
        try (Replica replica = new Replica(home, options, log)) {
            Runtime.getRuntime().addShutdownHook(new Thread(replica::close));
            return replica.awaitEnd().map(ReplicasCommand::report).orElse(0);
        }
    }
}
