package dev.blindfold.server.session;

import dev.blindfold.pgwire.backend.Reply;
import dev.blindfold.pgwire.message.Message;
import dev.blindfold.server.execute.RewrittenErrors;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.values.error.SqlException;
import java.util.function.Supplier;

/** The replies that a session's messages share. */
final class Replies {
    private Replies() {}

    /** For a one-message answer. */
    static Reply then(Runnable succeeded, Runnable failed) {
        return new Reply() {
            @Override
            public boolean accept(Message message) {
                succeeded.run();
                return true;
            }

            @Override
            public void abandon() {
                failed.run();
            }
        };
    }

    /** Makes errors speak of the client's text, which is not the text that the database got. */
    static Reply explained(Reply reply, Supplier<ParsedStatement> statement, Command command) {
        return new Reply() {
            @Override
            public boolean accept(Message message) {
                return reply.accept(message);
            }

            @Override
            public void abandon() {
                reply.abandon();
            }

            @Override
            public SqlException explain(SqlException error) {
                ParsedStatement source = statement.get();
                if (command instanceof Command.Piped piped) {
                    return RewrittenErrors.explain(error, piped.plan().text(), source);
                }
                String position = error.fields().get(SqlException.POSITION);
                if (position == null) {
                    return error;
                }
                int sent = Integer.parseInt(position);
                int written = command instanceof Command.Relayed it
                        ? it.writtenPosition().applyAsInt(sent)
                        : sent;
                return error.with(
                        SqlException.POSITION, Integer.toString(written + source.position(source.start()) - 1));
            }
        };
    }
}
