package dev.blindfold.server.session;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Reply;
import dev.blindfold.pgwire.message.Bind;
import dev.blindfold.pgwire.message.Descriptions;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Message;
import dev.blindfold.pgwire.message.MessageReader;
import dev.blindfold.pgwire.message.MessageWriter;
import dev.blindfold.pgwire.message.Parse;
import dev.blindfold.sql.plan.ParameterTypes;
import dev.blindfold.values.Description;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.List;

/** Parse, Bind, Describe, Execute and Close. Their answers reach the client in order, at the next Flush or Sync. */
final class ExtendedQuery {
    private final ClientState state;
    private final Statements statements;
    private final Portals portals;
    private final MessageWriter out;

    ExtendedQuery(ClientState state, Statements statements, Portals portals) {
        this.state = state;
        this.statements = statements;
        this.portals = portals;
        this.out = state.client().out();
    }

    void handle(Message message) {
        state.catchUpToRead();
        switch (message.type()) {
            case 'P' -> parse(message.last(Parse.read(message)));
            case 'B' -> {
                Bind bind = message.last(Bind.read(message));
                catchUpUnless(bind.portal().isEmpty());
                portals.bind(statements.current(bind.statement()), bind, sending('2'));
            }
            case 'D' -> describe(kind(message), message.last(message.string()));
            case 'E' -> {
                Portal portal = portal(message.string());
                catchUpUnless(portal.onlyReads());
                MessageReader in = state.client().in();
                state.syncFollows(in.hasBuffered() && in.peek() == 'S');
                state.running(() -> new String(portal.statement().source().source(), UTF_8));
                portal.execute(message.last(message.int32()), () -> {}, out::relay);
            }
            default -> close(kind(message), message.last(message.string()));
        }
    }

    /** A message whose effect outlasts the batch must not reach the database if an earlier read is to fail. */
    private void catchUpUnless(boolean passing) {
        if (!passing) {
            state.catchUp();
        }
    }

    private void parse(Parse parse) {
        catchUpUnless(parse.name().isEmpty());
        if (parse.name().isEmpty()) {
            statements.forgetUnnamed();
        }
        Compiled compiled = statements
                .compiler()
                .compile(
                        parse.sql(),
                        parse.types(),
                        parse.name().isEmpty() ? Compiler.Use.UNNAMED : Compiler.Use.NAMED,
                        _ -> {
                            throw new SqlException(
                                    SqlState.SYNTAX_ERROR, "cannot insert multiple commands into a prepared statement");
                        });
        statements.add(parse.name(), requireNonNull(compiled), sending('1'));
    }

    private void describe(char kind, String name) {
        if (kind == 'P') {
            portal(name).describe(out::relay, sending('n'));
            return;
        }
        Prepared statement = statements.current(name);
        Command command = statement.command();
        if (command instanceof Command.Local local) {
            Command.Shape shape = local.shape().get();
            if (shape.fields() != null) {
                state.requireUnaborted();
            }
            state.backend()
                    .then(() -> Descriptions.writeTypes(
                                    out.begin('t'), statement.hidesParameters() ? List.of() : shape.parameters())
                            .end());
            List<Description.Field> fields = shape.fields();
            state.backend()
                    .then(
                            fields == null
                                    ? sending('n')
                                    : () -> {
                                        statement.promise(fields);
                                        out.relay(Descriptions.ofFields(fields, Formats.TEXT));
                                    });
            return;
        }
        Reply reply = message -> {
            if (message.type() != 't') {
                Portals.describeRows(out::relay, message, statement, command, null, sending('n'));
                return true;
            }
            if (statement.hidesParameters()) {
                Descriptions.writeTypes(out.begin('t'), List.of()).end();
            } else if (command instanceof Command.Piped piped) {
                ParameterTypes types = new ParameterTypes(piped.planned().parameters(), 0);
                types.learn(piped.plan().slots(), Descriptions.readTypes(message));
                Descriptions.writeTypes(out.begin('t'), types.resolved()).end();
            } else {
                out.relay(message);
            }
            return false;
        };
        state.backend().describe('S', name, Replies.explained(reply, statement::source, command));
    }

    private void close(char kind, String name) {
        state.catchUp();
        if (kind == 'S') {
            statements.close(name, sending('3'));
        } else {
            portals.close(name);
            statements.commands().cursors().closed(name);
            state.backend().close('P', name, Replies.then(sending('3'), () -> {}));
        }
    }

    /** A cursor is a portal too. */
    private Portal portal(String name) {
        Portal portal = portals.find(name);
        return portal != null ? portal : statements.commands().cursors().asPortal(name);
    }

    private Runnable sending(char type) {
        return () -> out.begin(type).end();
    }

    private static char kind(Message message) {
        char kind = (char) message.int8();
        if (kind != 'S' && kind != 'P') {
            throw new SqlException(SqlState.PROTOCOL_VIOLATION, "invalid message subtype " + (int) kind);
        }
        return kind;
    }
}
