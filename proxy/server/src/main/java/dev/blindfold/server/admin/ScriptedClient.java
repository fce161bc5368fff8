package dev.blindfold.server.admin;

import dev.blindfold.pgwire.message.Bind;
import dev.blindfold.pgwire.message.ErrorResponse;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Message;
import dev.blindfold.pgwire.message.MessageReader;
import dev.blindfold.pgwire.message.MessageWriter;
import dev.blindfold.pgwire.message.Parse;
import dev.blindfold.pgwire.message.Wire;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.StatementKind;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A client in memory, which sends one statement in a read-only transaction and hangs up without committing. */
final class ScriptedClient {
    /** One after the login and one after BEGIN come before the statement's answer. */
    private static final int READY_BEFORE_ANSWER = 2;

    private static final int MOST_NOTICES = 100;
    private static final String READ_ONLY = "25006";

    private final MessageSink received = new MessageSink(this::receive);
    private final Grid answer = new Grid(Formats.TEXT);
    private final List<Problem> notices = new ArrayList<>();
    private int ready;
    private @Nullable String tag;
    private @Nullable SqlException error;

    /** Why the text is not to be sent, in words about it and not about how it would have been run. */
    static Optional<SqlException> objectionTo(String sql) {
        List<ParsedStatement> statements;
        try {
            statements = ParsedStatement.parseAll(sql);
        } catch (SqlException e) {
            return Optional.of(e);
        }
        if (statements.size() != 1) {
            return Optional.of(new SqlException(
                    SqlState.SYNTAX_ERROR,
                    "the console runs one statement at a time, and this text has " + statements.size()));
        }
        ParsedStatement statement = statements.getFirst();
        return Optional.of(onlyReads()).filter(_ -> statement.isRowStatement() && !statement.is(StatementKind.SELECT));
    }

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
                tap.exchanges(),
                tap.unlisted(),
                answer.shown(),
                tag,
                error == null ? null : Problem.of(error.state().equals(READ_ONLY) ? onlyReads() : error),
                notices,
                tap.account());
    }

    private static SqlException onlyReads() {
        return new SqlException(READ_ONLY, "the console only reads, and this statement would write or lock")
                .with(SqlException.HINT, "Send it from a client, such as psql.");
    }

    private synchronized void receive(Message message) {
        if (error != null) {
            return;
        }
        switch (message.type()) {
            case 'Z' -> ready++;
            case 'E' -> error = ErrorResponse.read(message);
            case 'N' -> {
                if (notices.size() < MOST_NOTICES) {
                    notices.add(Problem.of(ErrorResponse.read(message)));
                }
            }
            case 'G', 'H' -> error = SqlException.refusal("the console does not show COPY", "Use SELECT.");
            case 'C' -> tag = ready == READY_BEFORE_ANSWER ? message.string() : null;
            default -> answer.accept(message);
        }
    }
}
