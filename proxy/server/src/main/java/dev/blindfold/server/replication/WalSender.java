package dev.blindfold.server.replication;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.backend.Reply;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.ErrorResponse;
import dev.blindfold.pgwire.message.Message;
import dev.blindfold.pgwire.message.MessageReader;
import dev.blindfold.pgwire.message.MessageWriter;
import dev.blindfold.pgwire.message.Wire;
import dev.blindfold.server.execute.Context;
import dev.blindfold.server.lookup.CatalogService;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.values.Settings;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A client's second connection to the database, in replication mode. That mode has no extended protocol, which the proxy
 * needs for SQL, so only the replication commands come here.
 */
public final class WalSender {
    private static final int SNAPSHOT_COLUMN = 2;

    private final Backend backend;
    private final Wire sender;
    private final CatalogService catalog;
    private volatile boolean streaming;

    public WalSender(Backend backend, CatalogService catalog) {
        this.backend = backend;
        this.sender = backend.wire();
        this.catalog = catalog;
    }

    /** Answers up to, but without, ReadyForQuery. */
    public void run(ReplicationCommand command, Context session, Backend sql, Wire client) {
        switch (command) {
            case ReplicationCommand.Harmless it -> ask(it.text(), client.out()::relay);
            case ReplicationCommand.SlotWithSnapshot it -> createWithSnapshot(it, sql, client.out());
            case ReplicationCommand.Start it -> {
                sql.transact(database -> database.query(
                                "SELECT plugin FROM pg_catalog.pg_replication_slots WHERE slot_name OPERATOR(pg_catalog.=) $1 AND plugin IS NOT NULL",
                                it.slot()))
                        .forEach(row -> ReplicationCommand.requirePgoutput(row.text(0)));
                printAs(sql.transact(_ -> session.settings()));
                stream(it, new Changes(new Publisher(session, sql, catalog, it.publications()), client.out()), client);
            }
        }
    }

    /** May be called from any thread. */
    public void cancel() {
        backend.cancel();
    }

    /** A stream never comes to rest, and its client goes on from what it has acknowledged. From any thread. */
    public void drain() {
        if (streaming) {
            sender.close();
        }
    }

    private void createWithSnapshot(ReplicationCommand command, Backend sql, MessageWriter client) {
        if (sql.status() != 'T') {
            throw new SqlException(
                    SqlState.INTERNAL_ERROR,
                    "CREATE_REPLICATION_SLOT ... (SNAPSHOT 'use') must be called inside a transaction");
        }
        Row block = sql.channel()
                .query(
                        "SELECT pg_catalog.pg_current_xact_id_if_assigned() IS NULL, pg_catalog.current_setting('transaction_read_only')")
                .getFirst();
        if (!block.flag(0)) {
            throw new SqlException(
                    SqlState.INTERNAL_ERROR,
                    "CREATE_REPLICATION_SLOT ... (SNAPSHOT 'use') must be called before any query");
        }
        // Only a transaction that has not read can take a snapshot, and the proxy's own look-ups have.
        sql.transact(database -> database.execute("ROLLBACK"));
        sql.transact(database -> database.execute(
                "BEGIN ISOLATION LEVEL REPEATABLE READ" + (block.text(1).equals("on") ? ", READ ONLY" : "")));
        List<Message> answer = new ArrayList<>();
        ask(command.text(), answer::add);
        for (Message message : answer) {
            if (message.type() != 'D') {
                client.relay(message);
                continue;
            }
            List<byte @Nullable []> row = message.values();
            String snapshot = new String(requireNonNull(row.set(SNAPSHOT_COLUMN, null)), UTF_8);
            sql.query("SET TRANSACTION SNAPSHOT " + Printer.quote(snapshot), Reply.IGNORE, () -> {});
            client.begin('D').values(row).end();
        }
    }

    /** The database prints the plain columns, and SET has reached only the other connection. */
    private void printAs(Settings settings) {
        ask(
                Settings.PRINTING.stream()
                        .map(name -> "pg_catalog.set_config('" + name + "', " + Printer.quote(settings.get(name))
                                + ", false)")
                        .collect(Collectors.joining(", ", "SELECT ", "")),
                _ -> {});
    }

    private void stream(ReplicationCommand command, Changes changes, Wire client) {
        List<Thread> acknowledger = new ArrayList<>();
        try {
            ask(command.text(), message -> {
                if (message.type() == 'd') {
                    changes.relay(message);
                } else {
                    client.out().relay(message);
                }
                if (message.type() == 'W') {
                    streaming = true;
                    // A thread of its own, so that a client that is slow to read is still heard.
                    acknowledger.add(Thread.startVirtualThread(() -> acknowledge(client.in())));
                }
                if (!sender.in().hasBuffered()) {
                    client.out().flush();
                }
            });
        } catch (SqlException e) {
            if (!streaming) {
                throw e;
            }
            // The client may be part of the way through an acknowledgement, so its connection is of no further use.
            // A driver shows the error only after ReadyForQuery, and a close could overtake both.
            sender.close();
            if (!ErrorResponse.isFatal(e)) {
                ErrorResponse.write(client.out(), e);
                client.out().begin('Z').int8('I').end();
                client.out().flush();
                acknowledger.forEach(WalSender::join);
            }
            throw ErrorResponse.fatal(e);
        }
        streaming = false;
        acknowledger.forEach(WalSender::join);
    }

    private void acknowledge(MessageReader client) {
        try {
            Message message;
            do {
                message = client.read(Short.MAX_VALUE);
                if ("dcX".indexOf(message.type()) < 0) {
                    throw new SqlException(SqlState.PROTOCOL_VIOLATION, "invalid standby message type");
                }
                sender.out().relay(message);
                sender.out().flush();
            } while (message.type() == 'd');
        } catch (SqlException | UncheckedIOException _) {
            sender.close();
        }
    }

    private void ask(String text, Consumer<Message> answers) {
        sender.out().begin('Q').string(text).end();
        sender.out().flush();
        SqlException error = null;
        for (Message message = next(); message.type() != 'Z'; message = next()) {
            if (message.type() == 'E') {
                error = ErrorResponse.read(message);
                if (streaming || ErrorResponse.isFatal(error)) {
                    throw error;
                }
            } else {
                answers.accept(message);
            }
        }
        if (error != null) {
            throw error;
        }
    }

    private Message next() {
        return sender.in().read(Integer.MAX_VALUE);
    }

    private static void join(Thread thread) {
        try {
            thread.join();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new UncheckedIOException(new InterruptedIOException());
        }
    }
}
