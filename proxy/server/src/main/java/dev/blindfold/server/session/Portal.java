package dev.blindfold.server.session;

import dev.blindfold.pgwire.backend.Reply;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Message;
import dev.blindfold.pgwire.message.MessageWriter;
import dev.blindfold.server.execute.ParallelDecoder;
import dev.blindfold.server.execute.RowDecoder;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A statement with its parameters bound. */
sealed interface Portal permits Portal.Remote, LocalPortal {
    Prepared statement();

    /** Whether running it is known to leave nothing that a rollback would have to undo. */
    default boolean onlyReads() {
        return false;
    }

    /** Gives the consumer the portal's RowDescription; if there is none, runs the action. */
    void describe(Consumer<Message> description, Runnable noRows);

    /**
     * Sends the client up to this many rows, or all for 0.
     *
     * @param end gets the message that ends them
     */
    void execute(int mostRows, Runnable beforeRow, Consumer<Message> end);

    /** The portal is in the database. With no decoder, its rows pass through. */
    record Remote(
            ClientState state,
            String name,
            Prepared statement,
            Command command,
            Formats formats,
            @Nullable RowDecoder decoder)
            implements Portal {
        @Override
        public boolean onlyReads() {
            return command instanceof Command.Piped piped && piped.onlyReads();
        }

        @Override
        public void describe(Consumer<Message> description, Runnable noRows) {
            state.backend().describe('P', name, explained(message -> {
                Portals.describeRows(description, message, statement, command, formats, noRows);
                return true;
            }));
        }

        @Override
        public void execute(int mostRows, Runnable beforeRow, Consumer<Message> end) {
            MessageWriter out = state.client().out();
            boolean followsChanges = state.batchHasChanges();
            ParallelDecoder rows = decoder == null
                    ? null
                    : decoder.into(
                            state.values(),
                            row -> out.begin('D').values(row.values()).end());
            Runnable guard =
                    command instanceof Command.Piped it ? Printing.guard(state, it.planned(), formats) : () -> {};
            List<Message> last = new ArrayList<>(1);
            state.backend().execute(name, mostRows, explained(message -> {
                if (Reply.endsExecute(message)) {
                    if (rows != null) {
                        rows.end();
                    }
                    return last.add(message);
                }
                beforeRow.run();
                if (command instanceof Command.Relayed relayed) {
                    relayed.relay(message, state);
                } else if (rows == null) {
                    out.relay(message);
                } else {
                    rows.accept(new Row(message.values()));
                }
                return false;
            }));
            if (onlyReads()) {
                state.executedRead();
            } else {
                state.executed();
            }
            Runnable ended = () -> end.accept(last.getFirst());
            if (command instanceof Command.Relayed relayed) {
                state.backend().then(ended);
                relayed.effect().run();
            } else if (command instanceof Command.Piped piped) {
                piped.effect().run();
                guard.run();
                state.backend().then(ended);
                guardAgainstFailedDecryption(piped, followsChanges);
            }
        }

        /**
         * If a row fails to decrypt, the client is told that the statement failed, so no change may follow it and no
         * write may have committed. Cells that an INSERT has just written cannot fail, which keeps batches pipelined.
         */
        private void guardAgainstFailedDecryption(Command.Piped piped, boolean followsChanges) {
            if (decoder == null || piped.plan().returnsOnlyItsOwnCells()) {
                return;
            }
            state.awaitBeforeChanges();
            boolean syncCommits = !state.isInBlock() || state.isInOwnBlock();
            if (syncCommits && (followsChanges || piped.planned().writes())) {
                state.catchUp();
            }
        }

        private Reply explained(Reply reply) {
            return Replies.explained(reply, statement::source, command);
        }
    }
}
