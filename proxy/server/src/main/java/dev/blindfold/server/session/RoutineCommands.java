package dev.blindfold.server.session;

import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.server.copy.CopyCommand;
import dev.blindfold.server.execute.Context;
import dev.blindfold.server.execute.Inner;
import dev.blindfold.server.execute.Lookups;
import dev.blindfold.server.routine.Interpreter;
import dev.blindfold.server.routine.RoutineHost;
import dev.blindfold.sql.bind.Callees;
import dev.blindfold.sql.ddl.CodeStatement;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.StatementKind;
import dev.blindfold.sql.routine.Enclosure;
import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/** The statements that run code on the trusted side, and the session as that code sees it. */
final class RoutineCommands implements RoutineHost {
    /** These evaluate a query or an expression in a way that has no place for such a call, unless the query can run first. */
    private static final Set<StatementKind> WITHOUT_CALLS = Set.of(
            StatementKind.DECLARE,
            StatementKind.EXPLAIN,
            StatementKind.COPY,
            StatementKind.CREATE_TABLE_AS,
            StatementKind.SELECT,
            StatementKind.EXECUTE);

    private final ClientState state;
    private final Commands commands;
    private final Interpreter interpreter;

    RoutineCommands(ClientState state, Commands commands) {
        this.state = state;
        this.commands = commands;
        interpreter = new Interpreter(this);
        state.runTriggersWith(interpreter);
    }

    /** Empty for a statement that runs no such code. */
    Optional<Command> of(ParsedStatement statement, List<SqlType> declared, Supplier<Command> otherwise) {
        if (statement.is(StatementKind.DO)) {
            return Optional.of(Command.Local.of(() -> block(statement, otherwise)));
        }
        if (!statement.isRowStatement() && !statement.is(StatementKind.CALL)) {
            return WITHOUT_CALLS.contains(statement.kind()) ? enclosing(statement, declared) : Optional.empty();
        }
        state.checkSettings();
        return interpreter.prepare(statement, declared).map(inner -> command(statement, inner, false));
    }

    private Optional<Command> enclosing(ParsedStatement statement, List<SqlType> declared) {
        Lookups lookups = Lookups.interpreting(state.catalog());
        if (!Callees.mayBeIn(statement, lookups)) {
            return Optional.empty();
        }
        state.checkSettings();
        boolean callsMoved = Callees.mayBeIn(statement, state.catalog());
        Enclosure enclosure = Enclosure.of(statement).orElse(null);
        if (enclosure == null) {
            Callees.refuseIn(statement, state.catalog());
            return Optional.empty();
        }
        if (!callsMoved && !needsInterpreting(enclosure, declared)) {
            return Optional.empty();
        }
        if (enclosure instanceof Enclosure.Export) {
            return Optional.of(Command.Local.of(() -> {
                state.checkSettings();
                Inner query = prepare(ParsedStatement.parse(enclosure.query()), List.of());
                return new CopyCommand(state, state.backend(), state.client()).export(statement, query);
            }));
        }
        return interpreter
                .withCalls(statement, declared, callsMoved ? new Lookups(state.catalog()) : lookups)
                .map(inner -> command(statement, inner, true));
    }

    private boolean needsInterpreting(Enclosure enclosure, List<SqlType> declared) {
        return Lookups.orInterpreting(
                state.catalog(),
                () -> {
                    commands.plan(ParsedStatement.parse(enclosure.query()), declared);
                    return false;
                },
                _ -> Optional.of(true));
    }

    /** For any other statement. A routine's own get their second try from the interpreter, which knows their secrets. */
    Command orInterpreting(ParsedStatement statement, List<SqlType> declared, Supplier<Command> ordinary) {
        return !statement.isRowStatement() || statement.provenance().inRoutine()
                ? ordinary.get()
                : Lookups.orInterpreting(
                        state.catalog(),
                        ordinary,
                        lookups -> interpreter
                                .withCalls(statement, declared, lookups)
                                .map(inner -> command(statement, inner, false)));
    }

    private static Command command(ParsedStatement statement, Inner inner, boolean enclosed) {
        Description description = inner.description();
        Command.Shape shape = new Command.Shape(
                description.parameters(),
                enclosed || (description.fields().isEmpty() && !statement.is(StatementKind.SELECT))
                        ? null
                        : description.fields());
        return new Command.Local(() -> shape, inner::run, inner::isCurrent);
    }

    @Override
    public Context context() {
        return state;
    }

    @Override
    public Inner prepare(ParsedStatement statement, List<SqlType> parameters) {
        return new InnerCommand(state, statement, parameters, commands.of(statement, parameters));
    }

    @Override
    public String clientText() {
        return state.clientText();
    }

    @Override
    public void executed() {
        state.executed();
        state.catchUp();
    }

    @Override
    public void requireBlock() {
        state.requireBlock();
    }

    @Override
    public boolean isInClientBlock() {
        return state.isInBlock() && !state.isInOwnBlock();
    }

    @Override
    public boolean recover() {
        boolean failed = state.backend().isFailed();
        state.backend().sync();
        return failed;
    }

    @Override
    public void settingsChanged() {
        state.settingsChanged();
    }

    private String block(ParsedStatement statement, Supplier<Command> otherwise) {
        state.checkSettings();
        CodeStatement.Block block = (CodeStatement.Block) CodeStatement.of(statement);
        if (state.catalog().bodies().ofBlock(block.language(), block.body()).isEmpty()
                || block.language().equals("sql")) {
            return new InnerCommand(state, statement, List.of(), otherwise.get()).run(List.of(), Formats.TEXT, _ -> {});
        }
        interpreter.run(block.body());
        return "DO";
    }
}
