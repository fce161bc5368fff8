package dev.blindfold.server.admin;

import dev.blindfold.pgwire.message.Bind;
import dev.blindfold.pgwire.message.ErrorResponse;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Message;
import dev.blindfold.pgwire.message.MessageReader;
import dev.blindfold.pgwire.message.MessageWriter;
import dev.blindfold.pgwire.message.Parse;
import dev.blindfold.pgwire.message.Wire;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A client in memory, which sends one statement in a read-only transaction and hangs up without committing. */
final class ScriptedClient {
    /** One after the login and one after BEGIN come before the statement's answer. */
    private static final int READY_BEFORE_ANSWER = 2;

    private final MessageSink received = new MessageSink(this::receive);
    private final Grid answer = new Grid(Formats.TEXT);
    private int ready;
    private @Nullable String tag;
    private @Nullable SqlException error;

    /** The proxy's end of the connection. Parse takes a single statement, so the text cannot leave the transaction. */
    Wire sending(String sql) {
        ByteArrayOutputStream script = new ByteArrayOutputStream();
        MessageWriter out = new MessageWriter(script);
        out.begin('Q').string("BEGIN READ ONLY").end();
        new Parse("", sql, List.of()).write(out);
        new Bind("", "", List.of(), Formats.TEXT).write(out);
        out.begin('D').int8('P').string("").end();
        out.begin('E').string("").int32(Grid.MOST_ROWS + 1).end();
        out.begin('S').end();
        out.begin('X').end();
        out.flush();
        return new Wire(
                new MessageReader(new ByteArrayInputStream(script.toByteArray())),
                new MessageWriter(received),
                received);
    }

    /** What it has been told, beside what the tap has seen. */
    synchronized Trace trace(DatabaseTap tap) {
        if (received.hasOverflowed() || tap.hasOverflowed()) {
            error = new SqlException(
                    SqlState.PROGRAM_LIMIT_EXCEEDED,
                    "the console cannot show a row of more than " + MessageSink.MOST_MEGABYTES + " MB");
        }
        return new Trace(
                tap.exchanges(), tap.unlisted(), answer.shown(), tag, error == null ? null : Problem.of(error));
    }

    private synchronized void receive(Message message) {
        if (error != null) {
            return;
        }
        switch (message.type()) {
            case 'Z' -> ready++;
            case 'E' -> error = ErrorResponse.read(message);
            case 'G', 'H' -> error = SqlException.refusal("the console does not show COPY", "Use SELECT.");
            case 'C' -> tag = ready == READY_BEFORE_ANSWER ? message.string() : null;
            default -> answer.accept(message);
        }
    }
}
