package dev.blindfold.pgwire.backend;

import dev.blindfold.pgwire.message.Message;
import dev.blindfold.values.error.SqlException;

/** What to do with the answer to one message that was sent to a backend. */
@FunctionalInterface
public interface Reply {
    /** For a one-message answer that nobody needs. */
    Reply IGNORE = _ -> true;

    /** Takes the next message of the answer, and says whether it was the last. */
    boolean accept(Message message);

    /** The error to report when the backend answers with one. */
    default SqlException explain(SqlException error) {
        return error;
    }

    /** The message failed, or was skipped after an earlier one failed. */
    default void abandon() {}

    /** Whether a message is the last of the answer to Execute. */
    static boolean endsExecute(Message message) {
        return message.type() == 'C' || message.type() == 's' || message.type() == 'I';
    }
}
