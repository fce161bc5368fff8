package dev.blindfold.server.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.pgwire.backend.Reply;
import dev.blindfold.pgwire.message.Bind;
import dev.blindfold.pgwire.message.Descriptions;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Message;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.pgwire.message.Parse;
import dev.blindfold.server.execute.Execution;
import dev.blindfold.server.execute.RowDecoder;
import dev.blindfold.sql.parse.StatementKind;
import dev.blindfold.sql.planner.Planned;
import dev.blindfold.values.ClockWords;
import dev.blindfold.values.Description;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The session's portals, which last until their transaction ends. */
final class Portals {
    private final ClientState state;
    private final Map<String, Portal> byName = new HashMap<>();
    private final Map<String, Long> weights = new HashMap<>();

    /** The portals of the proxy's own that were open at the latest savepoint of each name, where there were any. */
    private final Map<String, List<Portal>> atSavepoint = new HashMap<>();

    Portals(ClientState state) {
        this.state = state;
        state.onTransactionEnd(this::closeAll);
        state.onTransactionEnd(atSavepoint::clear);
        state.quota()
                .count(() ->
                        weights.values().stream().mapToLong(Long::longValue).sum());
    }

    /** Binds a statement that is current, and runs the action once the database has accepted that. */
    Portal bind(Prepared statement, Bind given, Runnable accepted) {
        Bind bind = statement.complete(given);
        String name = bind.portal();
        if (!name.isEmpty() && byName.get(name) instanceof LocalPortal) {
            throw new SqlException(SqlState.DUPLICATE_CURSOR, "cursor \"" + name + "\" already exists");
        }
        Command command = statement.command();
        long weight = name.isEmpty()
                ? 0
                : statement.weight() + bind.size() + (command instanceof Command.Local ? SessionQuota.READER_BYTES : 0);
        if (weight > 0) {
            state.quota().admit("portals", weight);
        }
        Planned planned = command.planned();
        if (planned != null) {
            state.planObserver().running(planned);
        }
        Reply reply = Replies.explained(Replies.then(accepted, () -> {}), statement::source, command);
        Portal portal = switch (command) {
            case Command.Relayed _ -> {
                leaveOwnTransaction(statement);
                state.backend().bind(bind, reply);
                yield new Portal.Remote(state, name, statement, command, bind.results(), null);
            }
            case Command.Piped it -> {
                requireCount(bind, it.planned().parameters());
                Execution execution = new Execution(state, statement.source(), it.planned(), bind.parameters());
                List<Parameter> parameters = execution.parameters(it.plan());
                RowDecoder decoder = it.plan().decrypts() ? execution.decoder(it.plan(), bind.results()) : null;
                state.backend()
                        .bind(
                                new Bind(
                                        name,
                                        statement.name(),
                                        parameters,
                                        decoder == null ? bind.results() : decoder.databaseFormats()),
                                reply);
                yield new Portal.Remote(state, name, statement, command, bind.results(), decoder);
            }
            case Command.Local it -> {
                List<SqlType> types = it.shape().get().parameters();
                requireCount(bind, types);
                state.requireUnaborted();
                requireReadable(bind.parameters(), types);
                List<Description.Field> fields = it.shape().get().fields();
                if (fields != null && !bind.results().fits(fields.size())) {
                    throw new SqlException(
                            SqlState.PROTOCOL_VIOLATION,
                            "bind message has %d result formats but query has %d columns"
                                    .formatted(bind.results().binary().size(), fields.size()));
                }
                if (!name.isEmpty() && it.planned() != null) {
                    reserve(name);
                }
                // The portal that this replaces must go from the database too, or COPY FREEZE would object to it.
                if (name.isEmpty() && byName.get(name) instanceof Portal.Remote) {
                    state.backend().close('P', name, Reply.IGNORE);
                }
                state.backend().then(accepted);
                LocalPortal local = new LocalPortal(state, statement, it, bind);
                // A query sees the data as of its Bind, and other statements may run before a named portal does.
                if (!name.isEmpty() && state.isInBlock()) {
                    local.open();
                }
                yield local;
            }
        };
        state.observer().statement(command.route());
        close(name);
        byName.put(name, portal);
        if (weight > 0) {
            weights.put(name, weight);
        }
        return portal;
    }

    @Nullable
    Portal find(String name) {
        return byName.get(name);
    }

    void close(String name) {
        weights.remove(name);
        if (byName.remove(name) instanceof LocalPortal local) {
            local.close();
        }
    }

    void closeAll() {
        if (!byName.isEmpty()) {
            List.copyOf(byName.keySet()).forEach(this::close);
        }
    }

    void savepoint(String name) {
        List<Portal> open =
                byName.values().stream().filter(LocalPortal.class::isInstance).toList();
        atSavepoint.compute(name, (_, _) -> open.isEmpty() ? null : open);
    }

    /** The database drops its own portals that were opened since. */
    void rolledBackTo(String name) {
        List<Portal> older = atSavepoint.getOrDefault(name, List.of());
        Map.copyOf(byName).forEach((each, portal) -> {
            if (portal instanceof LocalPortal && !older.contains(portal)) {
                close(each);
            }
        });
    }

    /**
     * Passes on the database's RowDescription or NoData, with the types that the client is to see.
     *
     * @param formats those of a portal; null for a statement
     */
    static void describeRows(
            Consumer<Message> description,
            Message message,
            Prepared statement,
            Command command,
            @Nullable Formats formats,
            Runnable noRows) {
        if (message.type() == 'n') {
            noRows.run();
        } else if (command instanceof Command.Piped piped) {
            description.accept(statement.translate(piped, message, formats));
        } else {
            if (!statement.name().isEmpty() && statement.promised() == null) {
                statement.promise(Descriptions.readFields(message));
            }
            description.accept(message);
        }
    }

    /** The proxy's look-ups must not put a statement into a transaction block, if it behaves differently in one. */
    private void leaveOwnTransaction(Prepared statement) {
        if (state.backend().hasExecuted()
                && !state.batchHasWork()
                && !state.isInBlock()
                && byName.isEmpty()
                && (statement.source().is(StatementKind.CALL)
                        || statement.source().is(StatementKind.DECLARE))) {
            state.backend().sync();
        }
    }

    /** Portals and cursors share their names, so the database gets an empty portal to clash with and to CLOSE. */
    private void reserve(String name) {
        String empty = "blindfold empty";
        state.backend().close('S', empty, Reply.IGNORE);
        state.backend().parse(new Parse(empty, "", List.of()), Reply.IGNORE);
        state.backend().bind(new Bind(name, empty, List.of(), Formats.TEXT), Reply.IGNORE);
        state.backend().close('S', empty, Reply.IGNORE);
    }

    /** PostgreSQL reports a bad value at Bind. A type that only a database can read has to wait for Execute. */
    private void requireReadable(List<Parameter> arguments, List<SqlType> types) {
        for (int i = 0; i < types.size(); i++) {
            byte[] bytes = arguments.get(i).bytes();
            if (bytes == null || Family.of(types.get(i)) == Family.OPAQUE) {
                continue;
            }
            if (arguments.get(i).binary()) {
                state.values().receive(bytes, types.get(i));
            } else if (!ClockWords.matterTo(types.get(i)) || !ClockWords.areIn(new String(bytes, UTF_8))) {
                state.values().parse(bytes, types.get(i));
            }
        }
    }

    static void requireCount(Bind bind, List<SqlType> parameters) {
        if (bind.parameters().size() != parameters.size()) {
            throw new SqlException(
                    SqlState.PROTOCOL_VIOLATION,
                    "bind message supplies %d parameters, but prepared statement \"%s\" requires %d"
                            .formatted(bind.parameters().size(), bind.statement(), parameters.size()));
        }
    }
}
