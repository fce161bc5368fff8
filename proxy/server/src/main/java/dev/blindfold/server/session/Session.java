package dev.blindfold.server.session;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.message.ErrorResponse;
import dev.blindfold.pgwire.message.Message;
import dev.blindfold.pgwire.message.Wire;
import dev.blindfold.pgwire.observe.Stage;
import dev.blindfold.server.auth.Identity;
import dev.blindfold.server.execute.CompanionNames;
import dev.blindfold.server.execute.Server;
import dev.blindfold.server.finisher.Finisher;
import dev.blindfold.server.lookup.SessionCatalog;
import dev.blindfold.server.replication.ReplicationCommand;
import dev.blindfold.server.replication.WalSender;
import dev.blindfold.server.spool.Headroom;
import dev.blindfold.server.spool.Spools;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Serves one client, on one thread. Like a PostgreSQL backend it answers in order, and after an error ignores
 * everything up to the next Sync.
 */
public final class Session implements ClientSession {
    /** Watching both connections costs a change of threads, which a busy client is spared. */
    private static final Duration PAUSE = Duration.ofMillis(10);

    /** The messages that may need the database. */
    private static final String STARTS_WORK = "QFPBDE";

    private final Wire client;
    private final Backend backend;
    private final @Nullable WalSender sender;
    private final ClientState state;
    private final Statements statements;
    private final Portals portals;
    private final ExtendedQuery extended;
    private final Announcements announcements;
    private final CompletableFuture<Void> draining = new CompletableFuture<>();
    private final Headroom rowRoom = new Headroom();
    private boolean skipping;

    public Session(
            Identity identity,
            Wire client,
            Backend backend,
            SessionCatalog catalog,
            Finisher finisher,
            Server server,
            @Nullable WalSender sender) {
        this.sender = sender;
        this.client = client;
        this.backend = backend;
        state = new ClientState(identity, client, backend, catalog, finisher, server);
        portals = new Portals(state);
        statements = new Statements(state, portals);
        extended = new ExtendedQuery(state, statements, portals);
        announcements = new Announcements(state);
        backend.listen(announcements::hear);
        backend.admitRows(rowRoom::claimForRow);
    }

    @Override
    public void run() {
        try (SessionCatalog _ = state.catalog();
                Spools _ = state.spools();
                SessionQuota _ = state.quota();
                rowRoom) {
            ready();
            for (int type = nextType(); type != 'X'; type = nextType()) {
                serve((char) type);
            }
        } catch (SqlException fatal) {
            sayLast(fatal);
        } catch (UncheckedIOException _) {
            // If it was the client that went, nobody hears this.
            sayLast(new SqlException(SqlState.CONNECTION_FAILURE, "the proxy lost its connection to the database"));
        }
    }

    @Override
    public void cancel() {
        state.setCancelled(true);
        state.finisher().cancel();
        backend.cancel();
        if (sender != null) {
            sender.cancel();
        }
    }

    @Override
    public void drain() {
        draining.complete(null);
        if (sender != null) {
            sender.drain();
        }
    }

    private void serve(char type) {
        if ((type == 'Q' || type == 'F') && backend.hasUnanswered()) {
            // If an earlier message has failed, this one is skipped like any other, and ends nothing.
            attempt(backend::await);
        }
        SimpleQuery query = type == 'Q' && !skipping ? new SimpleQuery(state, statements, portals) : null;
        boolean endsBatch = type == 'S' || (!skipping && (type == 'Q' || type == 'F'));
        boolean succeeded = attempt(() -> {
            try (Headroom headroom = new Headroom();
                    var _ = state.observer().time(Stage.OTHER)) {
                Message message = MessageLimits.read(client.in(), type, headroom);
                if (!skipping && STARTS_WORK.indexOf(type) >= 0 && isBetweenTransactions()) {
                    backend.claimFor(message);
                    state.catalog().betweenTransactions();
                }
                if (query != null) {
                    run(query, message.last(message.string()));
                } else if (type == 'S') {
                    state.sync();
                } else if (!skipping) {
                    handle(message);
                }
            }
        });
        if (endsBatch) {
            if (!backend.isSynced()) {
                attempt(backend::sync);
            }
            if (!succeeded && query != null) {
                query.abandon();
            }
            skipping = false;
            state.batchEnded();
            backend.release();
            ready();
        }
    }

    private void run(SimpleQuery query, String text) {
        Optional<ReplicationCommand> command = sender == null ? Optional.empty() : ReplicationCommand.parse(text);
        if (sender != null && command.isPresent()) {
            state.requireUnaborted();
            sender.run(command.get(), state, backend, client);
        } else {
            query.run(text);
        }
    }

    private void handle(Message message) {
        switch (message.type()) {
            case 'P', 'B', 'D', 'E', 'C' -> extended.handle(message);
            case 'H' -> {
                backend.await();
                client.out().flush();
            }
            case 'F' -> {
                state.server().wake();
                new ObjectCommands(state).call(message);
            }
            // What is left of a COPY that failed.
            case 'd', 'c', 'f' -> {}
            default ->
                throw ErrorResponse.fatal(new SqlException(
                        SqlState.PROTOCOL_VIOLATION, "invalid frontend message type " + (int) message.type()));
        }
    }

    /** Runs a step. If it fails, the client gets the error, and the database's transaction aborts as for its own. */
    private boolean attempt(Runnable step) {
        SqlException error;
        try {
            step.run();
            return true;
        } catch (SqlException e) {
            error = e;
        } catch (UncheckedIOException e) {
            throw e;
        } catch (StackOverflowError _) {
            error = new SqlException(SqlState.PROGRAM_LIMIT_EXCEEDED, "statement is nested too deeply");
        } catch (RuntimeException e) {
            LoggerFactory.getLogger(Session.class).error("a statement failed inside the proxy", Redacted.of(e));
            error = new SqlException(
                    SqlState.INTERNAL_ERROR, "the statement failed inside the proxy; its log says where");
        }
        report(error);
        return false;
    }

    private void report(SqlException raised) {
        SqlException error = raised;
        try {
            if (!ErrorResponse.isFatal(error)) {
                // An earlier message's error comes first, and in PostgreSQL would have kept this one from happening.
                backend.await();
            }
        } catch (SqlException earlier) {
            error = earlier;
        }
        if (ErrorResponse.isFatal(error)) {
            throw error;
        }
        boolean healthy = !backend.isFailed() && !(backend.isSynced() && backend.status() != 'T');
        boolean abortedBefore = healthy
                ? backend.abort()
                : backend.isSynced() && backend.status() == 'E' && !ErrorResponse.isFromDatabase(error);
        if (abortedBefore && !error.state().equals(SqlState.SYNTAX_ERROR)) {
            error = Backend.inFailedTransaction();
        }
        if (!skipping) {
            error = statements.commands().cursors().explain(error);
            state.observer().failed(error);
            ErrorResponse.write(client.out(), CompanionNames.restore(error, state.catalog()));
            client.out().flush();
        }
        skipping = true;
        state.setCancelled(false);
    }

    private void ready() {
        announcements.release();
        client.out().begin('Z').int8(backend.status()).end();
        client.out().flush();
    }

    /** Waits for the client's next message. Nothing that either side is owed stays in a buffer meanwhile. */
    private int nextType() {
        if (client.in().hasBuffered()) {
            return client.in().readByte();
        }
        backend.flush();
        state.catalog().valuesSent();
        client.out().flush();
        stopIfDrained();
        if (!client.awaitInput(PAUSE)) {
            // PostgreSQL sends an error without being asked, and some drivers hold back Sync until they know.
            attempt(backend::await);
            relayUntilClientSpeaks();
        }
        // As in PostgreSQL, a cancel that finds nothing running is ignored.
        state.setCancelled(false);
        return client.in().readByte();
    }

    /** An idle client gets its notifications, and hears that the database has ended its session. */
    private void relayUntilClientSpeaks() {
        CompletableFuture<?> spoken = client.in().arrival();
        while (!spoken.isDone()) {
            stopIfDrained();
            CompletableFuture<?> heard = backend.arrival();
            if (heard.isDone()) {
                attempt(backend::readUnasked);
                announcements.release();
                continue;
            }
            client.out().flush();
            CompletableFuture<?> any =
                    CompletableFuture.anyOf(spoken, heard, isBetweenTransactions() ? draining : spoken);
            // Whoever reads the connection gets its failure.
            any.exceptionally(_ -> null).join();
        }
    }

    private void stopIfDrained() {
        if (draining.isDone() && isBetweenTransactions()) {
            throw new SqlException(
                    SqlState.ADMIN_SHUTDOWN, "terminating connection because the proxy is shutting down");
        }
    }

    private boolean isBetweenTransactions() {
        return backend.isSynced() && backend.status() == 'I';
    }

    private void sayLast(SqlException error) {
        try {
            ErrorResponse.write(client.out(), ErrorResponse.fatal(error));
            client.out().flush();
        } catch (UncheckedIOException _) {
            // The client has gone.
        }
    }
}
