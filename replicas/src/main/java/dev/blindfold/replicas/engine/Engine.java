package dev.blindfold.replicas.engine;

import dev.blindfold.replicas.protocol.Envelope;
import dev.blindfold.replicas.setup.Child;
import dev.blindfold.replicas.setup.Endpoint;
import dev.blindfold.replicas.setup.Membership;
import dev.blindfold.replicas.setup.PrivateFiles;
import dev.blindfold.replicas.setup.ReplicaException;
import dev.blindfold.replicas.setup.ReplicaFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** A running CometBFT. */
public final class Engine implements AutoCloseable {
    private static final String SERIES = "0.38.";

    /** After this line the engine stays up, and decides nothing. */
    private static final Pattern GAVE_UP = Pattern.compile("E\\[[^]]*] CONSENSUS FAILURE.*");

    /**
     * A block that over two thirds have signed has other digests than ours: while deciding, or while catching up, which
     * the engine would retry for ever. It has other words for a mere proposal, which proves nothing.
     */
    private static final Pattern CONTRADICTED = Pattern.compile(
            "E\\[[^]]*] (CONSENSUS FAILURE.*|Error in validation [^\"]*\")wrong Block.Header.LastResultsHash.*");

    /**
     * How one replica's engine runs.
     *
     * @param roundTimeout how long it waits for a proposal before it moves to the next proposer
     */
    public record Tuning(Endpoint listen, Duration roundTimeout) {}

    /** The others decided a block that contradicts this replica's answers. */
    public static final class DivergedException extends RuntimeException {}

    private final Path sockets;
    private final Abci abci;
    private final Rpc rpc;
    private final List<Membership.Member> peers;
    private final Child child;

    public Engine(
            ReplicaFile replica,
            EngineFiles files,
            Tuning tuning,
            Application application,
            Consumer<String> log,
            Consumer<Throwable> onFailure)
            throws IOException {
        String program = program();
        // A socket's path must be short, and a home's may not be.
        sockets = Files.createTempDirectory("blindfold-engine");
        rpc = new Rpc(sockets.resolve("rpc"));
        peers = EngineFiles.others(replica).toList();
        files.write(replica, tuning, sockets.resolve("abci"), rpc.socket());
        abci = new Abci(sockets.resolve("abci"), application, onFailure);
        child = Child.start(
                List.of(
                        program,
                        "start",
                        "--home",
                        files.folder().toAbsolutePath().toString()),
                line -> {
                    if (CONTRADICTED.matcher(line).matches()) {
                        onFailure.accept(new DivergedException());
                    } else if (GAVE_UP.matcher(line).matches()) {
                        onFailure.accept(new ReplicaException("the engine failed: " + line));
                    } else {
                        log.accept("engine: " + line);
                    }
                });
        child.whenEnded(last -> onFailure.accept(new ReplicaException("the engine stopped: " + last)));
    }

    /** Offers a request for ordering. It is lost if the engine is not up yet, so the caller must repeat it. */
    public void submit(Envelope request) {
        rpc.submit(request.bytes());
    }

    /** Starts to connect to the replicas that are not connected. Returns whether the engine is up. */
    public boolean dial() {
        return rpc.dial(peers.stream()
                .map(it -> EngineFiles.idOf(it.peerKey()) + "@" + it.endpoint().forReplicas())
                .toList());
    }

    /** The numbers of the replicas that it has no connection to. */
    public List<Integer> unreached() {
        String connections = rpc.connections();
        return peers.stream()
                .filter(it -> !connections.contains(EngineFiles.idOf(it.peerKey())))
                .map(Membership.Member::number)
                .toList();
    }

    public long pid() {
        return child.pid();
    }

    @Override
    public void close() {
        child.close();
        abci.close();
        PrivateFiles.delete(sockets);
    }

    private static String program() {
        String program = System.getProperty("blindfold.cometbft", "cometbft");
        Child.Outcome version = Child.run(List.of(program, "version"));
        if (version.status() != 0 || !version.output().startsWith(SERIES)) {
            throw new ReplicaException("a replica needs CometBFT " + SERIES + "x, and " + program + " gave: "
                    + version.output() + ". Run ./dev replicas build, or name the program in BLINDFOLD_COMETBFT");
        }
        return program;
    }
}
