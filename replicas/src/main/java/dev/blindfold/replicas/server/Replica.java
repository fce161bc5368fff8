package dev.blindfold.replicas.server;

import com.google.protobuf.ByteString;
import dev.blindfold.replicas.engine.Application;
import dev.blindfold.replicas.engine.Engine;
import dev.blindfold.replicas.protocol.Envelope;
import dev.blindfold.replicas.setup.Endpoint;
import dev.blindfold.replicas.setup.PrivateFiles;
import dev.blindfold.replicas.setup.ReplicaFile;
import dev.blindfold.replicas.state.Ledger;
import dev.blindfold.replicas.state.Verdict;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A running replica. Any failure stops it: the space bears a stopped replica better than one that guesses. */
public final class Replica implements AutoCloseable {
    private static final Duration CHORE_PAUSE = Duration.ofSeconds(1);
    private static final String DIVERGED =
            "this replica has answered differently from the others, so its database has been changed or damaged";

    /**
     * How a replica runs.
     *
     * @param database a JDBC URL; with none, it runs a PostgreSQL in its home
     * @param listen a host to listen on, in place of the one in its address
     * @param roundTimeout how long it waits for a proposal before it moves to the next proposer
     */
    public record Options(
            @Nullable String database, @Nullable String listen, Duration roundTimeout) {
        public static final int DEFAULT_ROUND_MILLISECONDS = 500;
    }

    private final Deque<Runnable> closings = new ArrayDeque<>();
    private final CompletableFuture<Optional<Throwable>> end = new CompletableFuture<>();
    private final ReplicaHome home;
    private final Engine engine;

    /** Returns once it listens. It has then still to find the others, and to catch up with them. */
    public Replica(Path folder, Options options, Consumer<String> log) throws IOException, InterruptedException {
        home = new ReplicaHome(folder);
        closings.push(home::close);
        try {
            if (Files.exists(home.divergence())) {
                throw home.mustBeReset(DIVERGED);
            }
            ReplicaFile file = home.file();
            Endpoint address = file.self().endpoint();
            Endpoint listen = options.listen() == null ? address : new Endpoint(options.listen(), address.port());
            ClientListener listener = new ClientListener(listen, file.answers());
            closings.push(listener::close);
            Ledger ledger = openLedger(options);
            engine = new Engine(
                    file,
                    home.engine(),
                    new Engine.Tuning(listen, options.roundTimeout()),
                    new Driven(ledger, listener),
                    line -> {
                        if (!end.isDone()) {
                            log.accept(line);
                        }
                    },
                    this::fail);
            closings.push(engine::close);
            Withdrawals withdrawals = new Withdrawals(home.withdrawals(), ledger, engine::submit);
            listener.start(link -> new Conversation(link, ledger, engine, withdrawals), this::fail);
            Thread.startVirtualThread(() -> doChores(withdrawals));
            log.accept("replica " + file.self().number() + " is listening on " + listen);
        } catch (IOException | InterruptedException | RuntimeException e) {
            close();
            throw e;
        }
    }

    /** Waits until it is closed, or has failed and must be. Returns the failure. */
    public Optional<Throwable> awaitEnd() {
        return end.join();
    }

    public long enginePid() {
        return engine.pid();
    }

    @Override
    public synchronized void close() {
        end.complete(Optional.empty());
        while (!closings.isEmpty()) {
            closings.pop().run();
        }
    }

    private Ledger openLedger(Options options) throws IOException, InterruptedException {
        String url = options.database();
        if (url == null) {
            PrivateDatabase database =
                    new PrivateDatabase(home.database(), home.file().secret());
            closings.push(database::close);
            url = database.url();
        }
        Ledger ledger =
                new Ledger(url, home.file().membership(), home.file().self().number());
        closings.push(ledger::close);
        if (ledger.progress().height() > 0 && !Files.exists(home.engine().log())) {
            throw home.mustBeReset("this replica has a database, but has lost its log");
        }
        return ledger;
    }

    private void doChores(Withdrawals withdrawals) {
        try {
            while (!end.isDone()) {
                boolean up = engine.dial();
                if (up) {
                    withdrawals.press();
                }
                Thread.sleep(up ? CHORE_PAUSE : CHORE_PAUSE.dividedBy(10));
            }
        } catch (IOException | InterruptedException | RuntimeException e) {
            fail(e);
        }
    }

    private void fail(Throwable cause) {
        if (cause instanceof Engine.DivergedException) {
            try {
                PrivateFiles.replace(home.divergence(), new byte[0]);
            } finally {
                end.complete(Optional.of(home.mustBeReset(DIVERGED)));
            }
        }
        end.complete(Optional.of(cause));
    }

    private record Driven(Ledger ledger, ClientListener listener) implements Application {
        @Override
        public long height() {
            return ledger.progress().height();
        }

        @Override
        public boolean accepts(ByteString request) {
            return ledger.judge(new Envelope(request)) instanceof Verdict.Fresh;
        }

        @Override
        public List<ByteString> run(long height, long time, List<ByteString> requests) {
            return ledger.run(height, time, requests.stream().map(Envelope::new).toList());
        }

        @Override
        public void commit() {
            listener.committed(ledger.commit());
        }
    }
}
