package dev.blindfold.server.session;

import dev.blindfold.pgwire.message.Message;
import dev.blindfold.pgwire.message.MessageReader;
import dev.blindfold.server.spool.Headroom;
import dev.blindfold.sql.parse.Lexer;
import dev.blindfold.sql.parse.Token;
import dev.blindfold.values.error.SqlException;

/** How much a client may send in one message. The limits follow from the heap, as docs/limits.md lists them. */
final class MessageLimits {
    private static final long HEAP = Runtime.getRuntime().maxMemory();

    /** PostgreSQL's own limit, unless the heap could not hold a few copies of that much. */
    private static final int MOST_MESSAGE_BYTES = (int) Math.min(1L << 30, HEAP / 4);

    private static final int MOST_STATEMENT_BYTES = MOST_MESSAGE_BYTES / 4;
    private static final int MESSAGE_COPIES = 3;
    private static final int STATEMENT_COPIES = 8;

    /** What a token takes at the peak of planning: in the parsed, bound and rewritten trees, and in their check. */
    private static final int TOKEN_BYTES = 750;

    /** libpg_query cannot print a tree of over 1 GB, whatever the heap. */
    private static final long MOST_PLANNING_BYTES = Math.min(HEAP * 3 / 4, 5_000_000L * TOKEN_BYTES);

    /** No statement this short needs a claim, so its tokens are not counted. */
    private static final int SHORT_BYTES = 4096;

    private MessageLimits() {}

    /** Reads a message whose type has been read, and claims the memory that serving it will take. */
    static Message read(MessageReader in, char type, Headroom headroom) {
        boolean statement = type == 'Q' || type == 'P';
        Message message = in.read(
                type,
                statement ? MOST_STATEMENT_BYTES : MOST_MESSAGE_BYTES,
                length -> headroom.claim((long) MESSAGE_COPIES * length));
        if (statement && message.body().length > SHORT_BYTES) {
            headroom.claim(planningBytes(message));
        }
        return message;
    }

    private static long planningBytes(Message message) {
        byte[] body = message.body();
        // The text ends at a zero, as does a name before it.
        int start = message.type() == 'P' ? Math.min(zeroAfter(body, 0) + 1, body.length) : 0;
        int end = zeroAfter(body, start);
        long bytes = (long) STATEMENT_COPIES * body.length;
        Lexer lexer = new Lexer(body, start);
        for (Token token = lexer.next(); token != null && token.start() < end; token = lexer.next()) {
            bytes += TOKEN_BYTES;
            if (bytes > MOST_PLANNING_BYTES) {
                throw SqlException.tooLarge();
            }
        }
        return bytes;
    }

    private static int zeroAfter(byte[] body, int from) {
        int at = from;
        while (at < body.length && body[at] != 0) {
            at++;
        }
        return at;
    }
}
