package dev.blindfold.pgwire.backend;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.message.Bind;
import dev.blindfold.pgwire.message.ErrorResponse;
import dev.blindfold.pgwire.message.Message;
import dev.blindfold.pgwire.message.MessageWriter;
import dev.blindfold.pgwire.message.Parse;
import dev.blindfold.pgwire.message.Piecewise;
import dev.blindfold.pgwire.message.Wire;
import dev.blindfold.pgwire.observe.Observer;
import dev.blindfold.pgwire.observe.Stage;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntConsumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A logged-in connection, used by one thread. Messages are pipelined: each is sent with a {@link Reply}, and answers
 * are read only when somebody waits. After an error the backend ignores everything up to the next {@link #sync}.
 */
public class Backend implements AutoCloseable {
    /** Unanswered requests must fit the sockets' buffers, or both ends could block on writing. */
    private static final int MOST_UNANSWERED_BYTES = 48 * 1024;

    private static final int MESSAGE_OVERHEAD = 32;

    /** Work of the proxy's own that must keep its place among the answers. */
    private record Step(Runnable action, Runnable undo) implements Reply {
        @Override
        public boolean accept(Message message) {
            throw new IllegalStateException("a step has no answer");
        }

        @Override
        public void abandon() {
            undo.run();
        }
    }

    private final @Nullable Wire wire;
    private final Greeting greeting;
    private final Map<String, String> settings;
    private final Runnable canceller;
    private final Deque<Reply> awaited = new ArrayDeque<>();

    @SuppressWarnings("this-escape") // The channel only keeps the reference.
    private final BackendChannel channel = new BackendChannel(this);

    private Consumer<Message> listener = _ -> {};
    private Observer observer = Observer.NONE;
    private IntConsumer admission = _ -> {};
    private long unansweredBytes;
    private @Nullable SqlException failure;
    private boolean synced = true;
    private boolean syncSent;
    private boolean executed;
    private char status = 'I';

    /** The canceller sends a CancelRequest for this connection. */
    public Backend(Wire wire, Greeting greeting, Runnable canceller) {
        this(greeting, canceller, wire);
    }

    /** For a stand-in that borrows other connections, and overrides {@link #wire}. */
    protected Backend(Greeting greeting, Runnable canceller) {
        this(greeting, canceller, null);
    }

    private Backend(Greeting greeting, Runnable canceller, @Nullable Wire wire) {
        this.wire = wire;
        this.greeting = greeting;
        this.settings = new LinkedHashMap<>(greeting.settings());
        this.canceller = canceller;
    }

    public Greeting greeting() {
        return greeting;
    }

    /** For a connection in replication mode, whose protocol this class does not speak. */
    public Wire wire() {
        return requireNonNull(wire);
    }

    /** Whether each transaction may run on another connection, where statements are parsed again. */
    public boolean isShared() {
        return false;
    }

    /** If it is shared, this is another after any DDL. */
    public Object schemaVersion() {
        return this;
    }

    /** If it is shared, this waits for the connection that a client's message will need. */
    public void claimFor(Message message) {}

    /** If it is shared, and between transactions, this gives its connection back. */
    public void release() {}

    public SqlChannel channel() {
        return channel;
    }

    /** The channel's statements have gone, or were parsed under other settings. */
    public void statementsDropped() {
        channel.forgetStatements();
    }

    /** The backend has dropped all its named statements. */
    public void allDeallocated() {
        statementsDropped();
    }

    /** Drops the channel's statement, which an error may have left behind. */
    public void closeOwnStatement() {
        close('S', BackendChannel.NAME, Reply.IGNORE);
    }

    /** Runs work in a transaction of its own, on a connection that no client shares. */
    public <T extends @Nullable Object> T transact(Function<SqlChannel, T> work) {
        T result;
        try {
            result = work.apply(channel);
        } catch (RuntimeException e) {
            if (!(e instanceof UncheckedIOException)
                    && !(e instanceof SqlException error && ErrorResponse.isFatal(error))) {
                abort();
                sync();
            }
            throw e;
        }
        sync();
        return result;
    }

    /** The settings that the backend reports, as of the last {@link #sync}. */
    public Map<String, String> settings() {
        return Collections.unmodifiableMap(settings);
    }

    /** Takes on these values of reported settings, and tells the listener of those that are new. */
    public void adopt(Map<String, String> reported) {
        reported.forEach((name, value) -> {
            if (!value.equals(settings.get(name))) {
                hear(new Message('S', (name + '\0' + value + '\0').getBytes(UTF_8)));
            }
        });
    }

    /** Whether the server was in recovery when this session began. */
    public boolean isOnStandby() {
        return "on".equals(greeting.settings().get("in_hot_standby"));
    }

    /** Receives notices, notifications and changes of settings. */
    public void listen(Consumer<Message> newListener) {
        listener = newListener;
    }

    /** Sets who hears of this connection's work, and of that of the session that uses it. */
    public void observe(Observer newObserver) {
        observer = newObserver;
    }

    /** Sets who hears each row's length before it is read, and may wait for memory or refuse it. Other answers count as 0. */
    public void admitRows(IntConsumer newAdmission) {
        admission = newAdmission;
    }

    public Observer observer() {
        return observer;
    }

    /** This connection, which must be new and is not to be used again, with its bytes passing through a tap. */
    public Backend through(UnaryOperator<Wire> tap) {
        return new Backend(tap.apply(wire()), greeting, canceller);
    }

    /** The status in the last ReadyForQuery. */
    public char status() {
        return status;
    }

    /** Whether an error has made the backend ignore messages until the next Sync. */
    public boolean isFailed() {
        return failure != null;
    }

    /** That error, as the reply to its message explained it. */
    public @Nullable SqlException failure() {
        return failure;
    }

    public void parse(Parse parse, Reply reply) {
        send(parse.sql().length(), parse::write, reply);
    }

    public void bind(Bind bind, Reply reply) {
        send(bind.size(), bind::write, reply);
    }

    /** With further parameters. If a piece fails, the connection is out of step. Nothing may wait before the next Sync. */
    public void bind(Bind bind, List<Piecewise> more, Reply reply) {
        send(0, out -> bind.write(out, more), reply);
    }

    /** The kind is {@code S} for a statement and {@code P} for a portal. */
    public void describe(char kind, String name, Reply reply) {
        send(name.length(), out -> out.begin('D').int8(kind).string(name).end(), reply);
    }

    public void execute(String portal, int mostRows, Reply reply) {
        executed = true;
        send(
                portal.length(),
                out -> out.begin('E').string(portal).int32(mostRows).end(),
                reply);
    }

    public void close(char kind, String name, Reply reply) {
        send(name.length(), out -> out.begin('C').int8(kind).string(name).end(), reply);
    }

    /** Runs an action once everything sent so far has succeeded. */
    public void then(Runnable action) {
        then(action, () -> {});
    }

    /** Runs an action once everything sent so far has succeeded, or else the other. */
    public void then(Runnable action, Runnable otherwise) {
        if (awaited.isEmpty()) {
            action.run();
        } else {
            awaited.add(new Step(action, otherwise));
        }
    }

    /** For CopyData and CopyDone, which have no answer of their own. */
    public MessageWriter out() {
        return wire().out();
    }

    /** Sends what has been written, without asking for answers. */
    public void flush() {
        wire().out().flush();
    }

    /** Expects an answer with no request, as at the end of COPY. */
    public void expect(Reply reply) {
        awaited.add(reply);
    }

    /** Reads every outstanding answer. Throws the first error, the backend's or a reply's. */
    public void await() {
        if (!awaited.isEmpty()) {
            if (!syncSent) {
                wire().out().begin('H').end();
            }
            wire().out().flush();
            drain(false);
        }
    }

    /** Like {@link #await}, but writes nothing, so that during COPY another thread can go on using {@link #out}. */
    public void readAnswers() {
        drain(false);
    }

    /** Ends the batch, which commits an implicit transaction. Throws the first error, after the backend is ready. */
    public void sync() {
        sync(() -> {});
    }

    /** The same, with an action for when everything has been sent and the answers are still to come. */
    public void sync(Runnable sent) {
        syncEarly();
        finishBatch(sent);
    }

    /**
     * Sends the Sync now, and leaves its answer for {@link #sync}, which then costs no round trip. Anything else that is sent
     * first reads that answer, and begins a new batch.
     */
    void syncEarly() {
        if (!syncSent) {
            wire().out().begin('S').end();
            syncSent = true;
        }
    }

    /** From PostgreSQL 18, messages with no Sync open a transaction block that {@link #query} would leave open. */
    public boolean queryEndsBatch() {
        return synced || settings.getOrDefault("server_version", "").matches("1[5-7]\\b.*");
    }

    /** Runs one statement by the simple protocol, which ends the batch like {@link #sync}. */
    public void query(String sql, Reply reply, Runnable sent) {
        // After an error the backend would skip it, and send no ReadyForQuery.
        await();
        send(sql.length(), out -> out.begin('Q').string(sql).end(), reply);
        finishBatch(sent);
    }

    /** Passes on a FunctionCall, which ends the batch like {@link #sync}. */
    public void call(Message functionCall, Reply reply) {
        await();
        send(functionCall.body().length, out -> out.relay(functionCall), reply);
        finishBatch(() -> {});
    }

    public static SqlException inFailedTransaction() {
        return new SqlException(
                SqlState.IN_FAILED_SQL_TRANSACTION,
                "current transaction is aborted, commands ignored until end of transaction block");
    }

    private void finishBatch(Runnable sent) {
        wire().out().flush();
        sent.run();
        drain(true);
    }

    /**
     * Makes the backend fail, so that its transaction aborts as it would for an error of its own.
     *
     * @return whether the transaction had aborted before this batch's message
     */
    public boolean abort() {
        try {
            await();
            if (!isFailed()) {
                parse(
                        new Parse("blindfold abort", "SELECT 'stopped by the proxy'::pg_catalog.int4", List.of()),
                        Reply.IGNORE);
                await();
            }
            return false;
        } catch (SqlException e) {
            if (ErrorResponse.isFatal(e)) {
                throw e;
            }
            return isFailed() ? e.state().equals(SqlState.IN_FAILED_SQL_TRANSACTION) : abort();
        }
    }

    /** Completes when the backend has sent something, or has gone. */
    public CompletableFuture<?> arrival() {
        return wire().in().arrival();
    }

    /** Reads a message that the backend has sent unasked, and passes it on. Throws if it is an error. */
    public void readUnasked() {
        Message message = wire().in().read(Integer.MAX_VALUE);
        if (!relayIfUnasked(message)) {
            throw message.type() == 'E' ? fail(message) : unexpected(message);
        }
    }

    public boolean hasUnanswered() {
        return !awaited.isEmpty();
    }

    /** Whether a portal has run since the last Sync. From PostgreSQL 18, what follows it is in a transaction block. */
    public boolean hasExecuted() {
        return executed;
    }

    /** Whether nothing has been sent since the last Sync. */
    public boolean isSynced() {
        return synced;
    }

    /** May be called from any thread. */
    public void cancel() {
        canceller.run();
    }

    @Override
    public void close() {
        try (Wire own = wire()) {
            own.out().begin('X').end();
            own.out().flush();
        } catch (UncheckedIOException _) {
            // It is gone already.
        }
    }

    private void send(long bytes, Consumer<MessageWriter> request, Reply reply) {
        try {
            if (syncSent && !isFailed()) {
                finishBatch(() -> {});
            }
            if (unansweredBytes + bytes > MOST_UNANSWERED_BYTES) {
                await();
            }
            if (isFailed()) {
                throw inFailedTransaction();
            }
            request.accept(wire().out());
        } catch (SqlException e) {
            reply.abandon();
            throw e;
        }
        synced = false;
        unansweredBytes += bytes + MESSAGE_OVERHEAD;
        awaited.add(reply);
    }

    private void drain(boolean untilReady) {
        RuntimeException first = null;
        while (untilReady || !awaited.isEmpty()) {
            Message message;
            try {
                message = nextAnswer();
            } catch (SqlException refusedRow) {
                first = first == null ? refusedRow : first;
                continue;
            }
            if (relayIfUnasked(message)) {
                continue;
            }
            if (message.type() == 'Z' && untilReady) {
                status = (char) message.int8();
                failure = null;
                synced = true;
                syncSent = false;
                executed = false;
                break;
            }
            RuntimeException error = message.type() == 'E' ? fail(message) : deliver(message, first != null);
            first = first == null ? error : first;
        }
        unansweredBytes = 0;
        if (first != null) {
            throw first;
        }
    }

    private Message nextAnswer() {
        try (var _ = observer.time(Stage.DATABASE)) {
            char type = (char) wire().in().readByte();
            return wire().in()
                    .read(type, Integer.MAX_VALUE, length -> admission.accept(type == 'D' || type == 'd' ? length : 0));
        }
    }

    private SqlException fail(Message message) {
        SqlException error = ErrorResponse.read(message);
        if (ErrorResponse.isFatal(error)) {
            throw error;
        }
        failure = error;
        Reply reply = awaited.peek();
        // Last first, so that each undoes its own change.
        while (!awaited.isEmpty()) {
            awaited.removeLast().abandon();
        }
        failure = reply == null ? error : reply.explain(error);
        return failure;
    }

    /** Once a reply has thrown, the later answers are read and dropped, to keep the connection in step. */
    private @Nullable RuntimeException deliver(Message message, boolean dropping) {
        Reply reply = awaited.peek();
        if (reply == null) {
            throw unexpected(message);
        }
        RuntimeException error = null;
        boolean last;
        try {
            last = dropping ? endsAnswer(message) : reply.accept(message);
        } catch (UncheckedIOException e) {
            throw e;
        } catch (RuntimeException e) {
            error = e;
            last = endsAnswer(message);
        } catch (OutOfMemoryError _) {
            error = new SqlException(SqlState.OUT_OF_MEMORY, "the proxy has no room for this row");
            last = endsAnswer(message);
        }
        if (last) {
            awaited.remove();
            while (awaited.peek() instanceof Step step) {
                awaited.remove();
                (dropping || error != null ? step.undo() : step.action()).run();
            }
        }
        return error;
    }

    private static boolean endsAnswer(Message message) {
        return Reply.endsExecute(message) || "123TnGV".indexOf(message.type()) >= 0;
    }

    private boolean relayIfUnasked(Message message) {
        boolean unasked = message.type() == 'S' || message.type() == 'N' || message.type() == 'A';
        if (unasked) {
            hear(message);
        }
        return unasked;
    }

    /** Takes a notice, a notification or a change of a setting. */
    protected void hear(Message message) {
        if (message.type() == 'S') {
            settings.put(message.string(), message.string());
        }
        listener.accept(new Message(message.type(), message.body()));
    }

    private static SqlException unexpected(Message message) {
        return ErrorResponse.fatal(new SqlException(
                SqlState.PROTOCOL_VIOLATION, "unexpected message '" + message.type() + "' from the database"));
    }
}
