package dev.blindfold.server.session;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.blindfold.server.backend.Backend;
import dev.blindfold.server.backend.Reply;
import dev.blindfold.server.backend.Row;
import dev.blindfold.server.execute.Budget;
import dev.blindfold.server.execute.RowDecoder;
import dev.blindfold.server.wire.Bind;
import dev.blindfold.server.wire.Descriptions;
import dev.blindfold.server.wire.Formats;
import dev.blindfold.server.wire.Message;
import dev.blindfold.server.wire.MessageWriter;
import dev.blindfold.sql.catalog.Description;
import dev.blindfold.sql.error.SqlException;
import dev.blindfold.sql.error.SqlState;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.planner.Planned;
import dev.blindfold.sql.tree.Lists;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A statement with its parameters bound. */
sealed interface Portal {
    /** Sends the client the portal's RowDescription; if there is none, runs the action. */
    void describe(Runnable noRows);

    /** Sends the client up to this many rows, or all for 0. The consumer gets the message that ends them. */
    void execute(int mostRows, Consumer<Message> end);

    /** The portal is in the database. With no decoder, its rows pass through. */
    record Remote(
            SessionState state,
            String name,
            Prepared statement,
            Command command,
            Formats formats,
            @Nullable RowDecoder decoder)
            implements Portal {
        @Override
        public void describe(Runnable noRows) {
            state.backend().describe('P', name, explained(message -> {
                Portals.describeRows(state.client().out(), message, statement, command, formats, noRows);
                return true;
            }));
        }

        @Override
        public void execute(int mostRows, Consumer<Message> end) {
            MessageWriter out = state.client().out();
            boolean followsWork = state.batchHasWork();
            state.backend().execute(name, mostRows, explained(message -> {
                if (Reply.endsExecute(message)) {
                    end.accept(message);
                    return true;
                }
                if (command instanceof Command.Relayed relayed) {
                    relayed.relay(message, state);
                } else if (decoder == null) {
                    out.relay(message);
                } else {
                    Row row = decoder.decode(new Row(message.values()));
                    out.begin('D').values(row.values()).end();
                }
                return false;
            }));
            state.executed();
            if (command instanceof Command.Relayed relayed) {
                relayed.effect().run();
            } else if (command instanceof Command.Piped piped) {
                piped.effect().run();
                guardAgainstFailedDecryption(piped, followsWork);
            }
        }

        /**
         * If a row fails to decrypt, the client is told that the statement failed, so nothing may run after it and no
         * write may have committed. Cells that an INSERT has just written cannot fail, which keeps batches pipelined.
         */
        private void guardAgainstFailedDecryption(Command.Piped piped, boolean followsWork) {
            if (decoder == null || piped.plan().returnsOnlyItsOwnCells()) {
                return;
            }
            state.awaitBeforeNext();
            if (state.backend().status() == 'I'
                    && (followsWork || piped.planned().writes())) {
                state.catchUp();
            }
        }

        private Reply explained(Reply reply) {
            return Replies.explained(reply, statement::source, command);
        }
    }

    /** The proxy runs the command at the first Execute, and keeps the rows that the client has not yet asked for. */
    final class Local implements Portal {
        private final SessionState state;
        private final Prepared statement;
        private final Command.Local command;
        private final Bind bind;
        private final Deque<Row> rows = new ArrayDeque<>();
        private @Nullable String tag;

        Local(SessionState state, Prepared statement, Command.Local command, Bind bind) {
            this.state = state;
            this.statement = statement;
            this.command = command;
            this.bind = bind;
        }

        @Override
        public void describe(Runnable noRows) {
            Planned planned = command.planned();
            List<Description.Field> fields = Lists.ifPresent(
                    command.shape().get().fields(),
                    described -> planned == null ? described : planned.inPortal(described));
            if (fields != null && !bind.results().fits(fields.size())) {
                throw new SqlException(
                        SqlState.PROTOCOL_VIOLATION, "bind message has the wrong number of result formats");
            }
            state.backend()
                    .then(
                            fields == null
                                    ? noRows
                                    : () -> {
                                        statement.promise(fields);
                                        Descriptions.writeFields(state.client().out(), fields, bind.results());
                                    });
        }

        @Override
        public void execute(int mostRows, Consumer<Message> end) {
            state.backend().await();
            boolean resumed = tag != null;
            if (resumed && state.backend().status() == 'E') {
                throw Backend.inFailedTransaction();
            }
            if (tag == null) {
                // Time has passed since Bind, and unlike a portal in the database this one holds no locks.
                if (!command.current().getAsBoolean()) {
                    throw new SqlException(SqlState.SERIALIZATION_FAILURE, "a table changed between Bind and Execute");
                }
                Budget budget = new Budget(Long.MAX_VALUE);
                tag = command.runner()
                        .run(
                                bind.parameters(),
                                bind.results(),
                                mostRows <= 0 ? this::send : row -> rows.add(budget.count(row)));
                state.executed();
                Planned planned = command.planned();
                if (rows.size() > mostRows
                        && planned != null
                        && planned.plan() instanceof Plan.Finished it
                        && it.skipsLocked()) {
                    throw requireNonNull(planned.reason())
                            .refusal("With SKIP LOCKED, it would lock more rows than the client has asked for.");
                }
            }
            int sent = 0;
            for (; !rows.isEmpty() && (mostRows <= 0 || sent < mostRows); sent++) {
                send(rows.remove());
            }
            String finalTag = resumed && tag.startsWith("SELECT") ? "SELECT " + sent : tag;
            Message last = rows.isEmpty()
                    ? new Message('C', (finalTag + '\0').getBytes(UTF_8))
                    : new Message('s', new byte[0]);
            state.backend().then(() -> end.accept(last));
        }

        private void send(Row row) {
            state.client().out().begin('D').values(row.values()).end();
        }
    }
}
