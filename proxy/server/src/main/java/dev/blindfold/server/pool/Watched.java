package dev.blindfold.server.pool;

import dev.blindfold.pgwire.backend.Reply;
import dev.blindfold.pgwire.message.Message;
import dev.blindfold.values.error.SqlException;

/** A reply, and what to undo if its message fails or is skipped. */
record Watched(Reply reply, Runnable undo) implements Reply {
    @Override
    public boolean accept(Message message) {
        return reply.accept(message);
    }

    @Override
    public SqlException explain(SqlException error) {
        return reply.explain(error);
    }

    @Override
    public void abandon() {
        undo.run();
        reply.abandon();
    }
}
