package dev.blindfold.server.pool;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.backend.Greeting;
import dev.blindfold.pgwire.backend.Reply;
import dev.blindfold.pgwire.message.Bind;
import dev.blindfold.pgwire.message.Message;
import dev.blindfold.pgwire.message.Parse;
import dev.blindfold.pgwire.message.Wire;
import dev.blindfold.server.lease.Claims;
import dev.blindfold.server.lookup.Borrowing;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What a session takes for its connection to the database, while it borrows one of a pool's for each transaction. */
final class PooledBackend extends Backend implements Borrowing {
    /**
     * A client with many connections on one thread, as pgbench is, may wait for this Parse while its other connections hold
     * the whole pool.
     */
    private static final Pattern BEGIN = Pattern.compile("(?i)\\s*(begin|start transaction)[\\s;]*");

    /** Above any real process's number, so that signalling it reaches nobody. */
    private static final int FIRST_PROCESS = 1 << 30;

    private static final AtomicInteger CLIENTS = new AtomicInteger();

    private final Borrower borrower;
    private final ClientStatements statements;
    private boolean inTransaction;

    private PooledBackend(Borrower borrower, Greeting greeting) {
        super(greeting, borrower::cancel);
        this.borrower = borrower;
        statements = new ClientStatements(borrower, new ClientStatements.Sender() {
            @Override
            public void parse(Parse parse, Reply reply) {
                PooledBackend.super.parse(parse, reply);
            }

            @Override
            public void close(String statement, Reply reply) {
                PooledBackend.super.close('S', statement, reply);
            }
        });
    }

    static PooledBackend logIn(Borrower borrower) {
        Greeting usual = borrower.greeting();
        Map<String, String> settings = new LinkedHashMap<>(usual.settings());
        String application = borrower.settings().application();
        if (application != null) {
            settings.put(ClientSettings.APPLICATION, application);
        }
        int process = FIRST_PROCESS + Math.floorMod(CLIENTS.getAndIncrement(), FIRST_PROCESS);
        return new PooledBackend(borrower, new Greeting(process, settings, usual.notices()));
    }

    @Override
    public Wire wire() {
        return link().backend().wire();
    }

    @Override
    public boolean isShared() {
        return true;
    }

    @Override
    public Object schemaVersion() {
        return borrower.code();
    }

    @Override
    public void claimFor(Message message) {
        if (!inTransaction && !(message.type() == 'P' && isBegin(message))) {
            link();
        }
    }

    @Override
    public void release() {
        Link held = borrower.link();
        if (held == null || !inTransaction || status() != 'I' || !isSynced() || hasUnanswered()) {
            return;
        }
        inTransaction = false;
        Backend real = held.backend();
        real.adopt(settings());
        real.listen(message -> {
            // Notices are about the pool's own statement.
            if (message.type() != 'N') {
                hear(message);
            }
        });
        boolean free = borrower.settle(held);
        real.listen(_ -> {});
        if (free) {
            borrower.giveBack(held);
        }
    }

    @Override
    public Claims claims() {
        return link().claims();
    }

    @Override
    public void valuesSent() {
        Link held = borrower.link();
        if (held != null) {
            Runnable release = held.endBatch();
            then(release, release);
        }
    }

    @Override
    public @Nullable Object scope() {
        link();
        return borrower.isSettled() ? borrower.settings().naming() : null;
    }

    @Override
    public void parse(Parse parse, Reply reply) {
        if (borrower.link() == null
                && BEGIN.matcher(parse.sql()).matches()
                && !parse.name().startsWith("blindfold ")) {
            statements.defer(parse);
            reply.accept(new Message('1', new byte[0]));
        } else {
            link();
            statements.parse(parse, reply);
        }
    }

    @Override
    public void bind(Bind bind, Reply reply) {
        link();
        String name = statements.toBind(bind, reply);
        super.bind(new Bind(bind.portal(), name, bind.parameters(), bind.results()), mending(reply, _ -> {}));
    }

    @Override
    public void describe(char kind, String name, Reply reply) {
        link();
        if (kind == 'S') {
            super.describe(kind, statements.toDescribe(name, reply), mending(reply, statements.typing(name)));
        } else {
            super.describe(kind, name, reply);
        }
    }

    @Override
    public void close(char kind, String name, Reply reply) {
        if (kind == 'P') {
            // It may be a cursor WITH HOLD.
            if (link().isPinned() && !name.isEmpty() && !name.startsWith("blindfold ")) {
                borrower.note(Traces.of(Trace.CLOSES));
            }
            super.close(kind, name, reply);
        } else if (!name.isEmpty() && ClientStatements.keepsName(name)) {
            super.close(kind, name, new Watched(reply, statements.close(name)));
        } else {
            Reply watched = new Watched(reply, statements.close(name));
            then(() -> watched.accept(new Message('3', new byte[0])), watched::abandon);
        }
    }

    @Override
    public void query(String sql, Reply reply, Runnable sent) {
        link();
        super.query(statements.toQuery(sql, reply), reply, sent);
    }

    @Override
    public void call(Message functionCall, Reply reply) {
        link();
        borrower.note(Traces.of(Trace.LEAVES_STATE));
        super.call(functionCall, reply);
    }

    @Override
    public void sync(Runnable sent) {
        if (borrower.link() == null) {
            sent.run();
        } else {
            super.sync(sent);
        }
    }

    @Override
    public void flush() {
        if (borrower.link() != null) {
            borrower.link().backend().flush();
        }
    }

    @Override
    public CompletableFuture<?> arrival() {
        Link held = borrower.link();
        return held == null ? new CompletableFuture<>() : held.backend().arrival();
    }

    @Override
    public void readUnasked() {
        // Listening on a pinned connection begins no transaction.
        boolean was = inTransaction;
        inTransaction = true;
        try {
            super.readUnasked();
        } finally {
            inTransaction = was;
        }
    }

    @Override
    public void allDeallocated() {
        statements.forgetNamed();
        super.allDeallocated();
    }

    @Override
    public void close() {
        borrower.close();
    }

    /** A client knows its own notifications by the process that it was told of. */
    @Override
    protected void hear(Message message) {
        Link held = borrower.link();
        ByteBuffer body = ByteBuffer.wrap(message.body());
        if (message.type() == 'A'
                && held != null
                && body.getInt(0) == held.greeting().process()) {
            body.putInt(0, greeting().process());
        }
        super.hear(message);
    }

    private Link link() {
        Link held = borrower.link();
        if (held != null && inTransaction) {
            return held;
        }
        Link taken = borrower.borrow();
        inTransaction = true;
        if (held == null) {
            adopt(taken.backend().settings());
        }
        return taken;
    }

    /** Code that the proxy cannot read may have dropped the statements. The next attempt then parses them again. */
    private Reply mending(Reply reply, Consumer<Message> reader) {
        return new Reply() {
            @Override
            public boolean accept(Message message) {
                reader.accept(message);
                return reply.accept(message);
            }

            @Override
            public SqlException explain(SqlException error) {
                if (error.state().equals(SqlState.INVALID_SQL_STATEMENT_NAME)) {
                    statements.forgetPlaces();
                }
                return reply.explain(error);
            }

            @Override
            public void abandon() {
                reply.abandon();
            }
        };
    }

    private static boolean isBegin(Message parse) {
        return parse.body().length < 128
                && BEGIN.matcher(Parse.read(new Message('P', parse.body())).sql())
                        .matches();
    }
}
