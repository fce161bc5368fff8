package dev.blindfold.server.session;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.backend.Reply;
import dev.blindfold.pgwire.message.Parse;
import dev.blindfold.server.execute.Execution;
import dev.blindfold.sql.plan.ParameterTypes;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The session's prepared statements. One that is relayed or piped has a twin of the same name in the database. */
final class Statements {
    private final ClientState state;
    private final Backend backend;
    private final Commands commands;
    private final Map<String, Prepared> byName = new HashMap<>();
    private final Compiler compiler;

    Statements(ClientState state, Portals portals) {
        this.state = state;
        this.backend = state.backend();
        this.commands = new Commands(state, this, portals);
        this.compiler = new Compiler(state, commands);
        state.quota()
                .count(() ->
                        byName.values().stream().mapToLong(Prepared::weight).sum());
    }

    Commands commands() {
        return commands;
    }

    Compiler compiler() {
        return compiler;
    }

    /** Adds a statement, and runs the action once the database has accepted its twin. */
    Prepared add(String name, Compiled compiled, Runnable accepted) {
        if (!name.isEmpty() && byName.containsKey(name)) {
            throw new SqlException(
                    SqlState.DUPLICATE_PREPARED_STATEMENT, "prepared statement \"" + name + "\" already exists");
        }
        if (compiled.command() instanceof Command.Local) {
            state.requireUnaborted();
        }
        Prepared statement = new Prepared(name, compiled);
        if (!name.isEmpty()) {
            state.quota().admit("prepared statements", statement.weight());
        }
        if (backend.isShared()) {
            statement.heldUnder(backend.schemaVersion());
        }
        byName.put(name, statement);
        parseTwin(statement, accepted, () -> byName.remove(name, statement));
        return statement;
    }

    void forgetUnnamed() {
        byName.remove("");
    }

    @Nullable
    Prepared find(String name) {
        return byName.get(name);
    }

    Prepared get(String name) {
        Prepared statement = byName.get(name);
        if (statement == null) {
            throw new SqlException(
                    SqlState.INVALID_SQL_STATEMENT_NAME,
                    name.isEmpty()
                            ? "unnamed prepared statement does not exist"
                            : "prepared statement \"" + name + "\" does not exist");
        }
        return statement;
    }

    /** The statement, planned again if the catalog has changed under it. No value may be sent before this. */
    Prepared current(String name) {
        Prepared statement = get(name);
        Command old = statement.command();
        if (old.current().getAsBoolean()) {
            // No look-up shows what a function returns. A portal may report a modifier that the statement lacks.
            if (backend.isShared() && !statement.holdsUnder(backend.schemaVersion())) {
                if (statement.source().isRowStatement()) {
                    requireSameOutputs(statement, old, SqlType::unmodified);
                }
                statement.heldUnder(backend.schemaVersion());
            }
            return statement;
        }
        Command fresh = commands.of(statement.source(), statement.declared());
        boolean sameTwin = old instanceof Command.Relayed before
                && fresh instanceof Command.Relayed after
                && before.sql().equals(after.sql());
        // The database would object by itself, but not on a connection that has never had the statement.
        if (!sameTwin || backend.isShared()) {
            requireSameOutputs(statement, fresh, UnaryOperator.identity());
        }
        statement.replace(fresh);
        if (!sameTwin) {
            backend.close('S', name, Reply.IGNORE);
            // If the new twin fails, the next use has to make it again.
            parseTwin(
                    statement,
                    () -> {},
                    () -> statement.replace(
                            new Command.Local(() -> Command.Shape.NOTHING, (_, _, _) -> "", () -> false)));
        }
        return statement;
    }

    void close(String name, Runnable closed) {
        Prepared removed = byName.remove(name);
        backend.close('S', name, Replies.then(closed, () -> {
            if (removed != null) {
                byName.put(name, removed);
            }
        }));
    }

    /** The database has dropped every named statement. */
    void forgetNamed() {
        byName.keySet().removeIf(name -> !name.isEmpty());
        backend.allDeallocated();
    }

    private void parseTwin(Prepared statement, Runnable accepted, Runnable failed) {
        Reply reply = Replies.explained(Replies.then(accepted, failed), statement::source, statement.command());
        switch (statement.command()) {
            case Command.Relayed it ->
                backend.parse(new Parse(statement.name(), it.sql(), statement.declared()), reply);
            case Command.Piped it ->
                backend.parse(
                        new Parse(
                                statement.name(),
                                it.plan().text().sql(),
                                new ParameterTypes(it.planned().parameters(), 0)
                                        .ofSlots(it.plan().slots())),
                        reply);
            case Command.Local _ -> backend.then(accepted, failed);
        }
    }

    /** Drivers know this error by its routine's name, and prepare the statement again. */
    private void requireSameOutputs(Prepared statement, Command fresh, UnaryOperator<SqlType> compared) {
        List<Description.Field> promised = statement.promised();
        if (promised == null) {
            return;
        }
        List<Description.Field> fields = switch (fresh) {
            case Command.Relayed it ->
                state.database().describe(it.sql(), statement.declared()).fields();
            case Command.Piped it ->
                Execution.describe(state, statement.source(), it.planned()).fields();
            case Command.Local it -> Objects.requireNonNullElse(it.shape().get().fields(), List.of());
        };
        Function<Description.Field, List<Object>> identity =
                field -> List.of(field.name(), compared.apply(field.type()));
        if (!Lists.map(fields, identity).equals(Lists.map(promised, identity))) {
            throw new SqlException(SqlState.FEATURE_NOT_SUPPORTED, "cached plan must not change result type")
                    .with('R', "RevalidateCachedQuery");
        }
    }
}
