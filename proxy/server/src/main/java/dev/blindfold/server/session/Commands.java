package dev.blindfold.server.session;

import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.pgwire.observe.Stage;
import dev.blindfold.server.copy.CopyCommand;
import dev.blindfold.server.ddl.SchemaCommand;
import dev.blindfold.server.execute.Server;
import dev.blindfold.server.execute.SharedPlans;
import dev.blindfold.server.relabel.Following;
import dev.blindfold.server.view.QueryDefinitions;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.command.Handles;
import dev.blindfold.sql.command.PositionedWrite;
import dev.blindfold.sql.command.Transaction;
import dev.blindfold.sql.ddl.PreparedCopy;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.Spellings;
import dev.blindfold.sql.parse.StatementKind;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Decides what each kind of statement needs from the session. */
final class Commands {
    private final ClientState state;
    private final Portals portals;
    private final RowCommands rows;
    private final Cursors cursors;
    private final NamedStatements named;
    private final RoutineCommands routines;
    private final DatabaseCommands databases;

    Commands(ClientState state, Statements statements, Portals portals) {
        this.state = state;
        this.portals = portals;
        rows = new RowCommands(state);
        cursors = new Cursors(state, portals);
        named = new NamedStatements(state, statements, rows);
        routines = new RoutineCommands(state, this);
        databases = new DatabaseCommands(state);
    }

    List<ParsedStatement> parse(String sql) {
        try (var _ = state.observer().time(Stage.PLAN)) {
            return SharedPlans.parse(state.identity(), sql);
        }
    }

    Command of(ParsedStatement statement, List<SqlType> declared) {
        try (var _ = state.observer().time(Stage.PLAN)) {
            Supplier<Command> ordinary = () -> plan(statement, declared);
            return databases
                    .of(statement)
                    .or(() -> whileDormant(statement))
                    .or(() -> routines.of(statement, declared, ordinary))
                    .orElseGet(() -> routines.orInterpreting(statement, declared, ordinary));
        }
    }

    /** In a database that has no catalog yet, serves what needs none. For anything else it makes the catalog. */
    private Optional<Command> whileDormant(ParsedStatement statement) {
        Server server = state.server();
        if (!server.isDormant()) {
            return Optional.empty();
        }
        if (!server.leavesDormant(statement)) {
            server.wake();
            return Optional.empty();
        }
        return Optional.of(
                switch (statement.kind()) {
                    case TRANSACTION, SET, SHOW, DEALLOCATE, DISCARD -> plan(statement, List.of());
                    default -> {
                        state.checkSettings();
                        boolean sets = Spellings.functions(statement).stream()
                                .anyMatch(function -> function.name().equals("set_config"));
                        yield new Command.Relayed(
                                statement.sql(), sets ? state::settingsChanged : () -> {}, server::isDormant);
                    }
                });
    }

    Command plan(ParsedStatement statement, List<SqlType> declared) {
        if (statement.isRowStatement()) {
            if (PositionedWrite.isOne(statement)) {
                return new CurrentOf(state, cursors, rows).of(statement, declared);
            }
            return new HeldSettingCommands(state)
                    .select(statement, declared, rows)
                    .orElseGet(() -> Following.planning(state, () -> rows.of(statement, declared)));
        }
        return switch (statement.kind()) {
            case TRANSACTION -> transaction(statement);
            case SET_CONSTRAINTS -> TriggerCommands.setConstraints(state, statement);
            case TRUNCATE -> TriggerCommands.truncate(state, statement);
            case SET -> SettingCommands.set(state, statement);
            case SHOW -> SettingCommands.show(state, statement);
            case PREPARE -> named.prepare(statement);
            case EXECUTE -> named.execute(statement);
            case DEALLOCATE -> named.deallocate(statement);
            case DECLARE -> cursors.declare(statement, declared);
            case FETCH -> cursors.fetch(statement);
            case CLOSE ->
                Command.Relayed.of(
                        statement.sql(),
                        () -> cursors.closed(Handles.name(statement).isEmpty() ? null : Handles.name(statement)));
            case EXPLAIN -> new Explain(state, statement, named).command(declared);
            case CALL -> rows.call(statement);
            case SIGNAL -> Command.Relayed.of(statement.sql(), () -> {});
            case DISCARD -> Command.Relayed.of(statement.sql(), () -> discarded(statement));
            case COPY ->
                Command.Local.of(() -> {
                    Runnable effect = RowCommands.resolve(state, statement).effect();
                    String tag = new CopyCommand(state, state.backend(), state.client()).run(statement);
                    effect.run();
                    return tag;
                });
            case CREATE_TABLE_AS, SELECT ->
                PreparedCopy.of(statement).map(named::copy).orElseGet(() -> tableAs(statement, declared));
            default ->
                Command.Local.of(() -> {
                    state.checkSettings();
                    state.deferredTriggers().before(statement);
                    String tag = new SchemaCommand(state).run(statement);
                    if (statement.is(StatementKind.DO)) {
                        state.settingsChanged();
                    }
                    return tag;
                });
        };
    }

    private Command tableAs(ParsedStatement statement, List<SqlType> declared) {
        Supplier<List<SqlType>> types = () -> QueryDefinitions.parametersOf(state, statement, declared);
        return new Command.Local(
                () -> new Command.Shape(types.get(), null),
                (values, _, _) -> {
                    state.checkSettings();
                    List<SqlType> known = types.get();
                    List<Parameter> typed = Lists.generate(
                            Math.min(known.size(), values.size()),
                            i -> new Parameter(
                                    known.get(i),
                                    values.get(i).binary(),
                                    values.get(i).bytes()));
                    return new SchemaCommand(state, typed).run(statement);
                },
                () -> true);
    }

    /** Whether a column of the table would read a literal and a parameter differently. */
    boolean readsLiteralsApart(Name table) {
        return state.catalog().relation(table).stream()
                .flatMap(relation -> relation.columns().stream())
                .anyMatch(column -> column.type().modifiesLiterals());
    }

    Cursors cursors() {
        return cursors;
    }

    private Command transaction(ParsedStatement statement) {
        Transaction transaction = Transaction.of(statement);
        boolean prepares = transaction.action() == Transaction.Action.PREPARE;
        BooleanSupplier allowed = () -> !prepares || !state.catalog().hasChangedSchema();
        if (!allowed.getAsBoolean()) {
            // It would hold the catalog's lock for as long as it stayed prepared.
            state.endBlockWithBatch();
            throw SqlException.refusal(
                    "cannot PREPARE a transaction that has changed the schema or a label",
                    "Commit those changes in a transaction of their own.");
        }
        return prepares || transaction.action() == Transaction.Action.COMMIT
                ? TriggerCommands.commit(state, statement, transactionEffect(transaction), allowed)
                : Command.Relayed.of(statement.sql(), transactionEffect(transaction));
    }

    private Runnable transactionEffect(Transaction transaction) {
        return switch (transaction.action()) {
            case COMMIT, ROLLBACK, PREPARE ->
                () -> {
                    state.backend().then(state::transactionEnded);
                    if (transaction.chain()) {
                        state.backend().then(state::blockBegan);
                    }
                    state.awaitBeforeNext();
                };
            case BEGIN, START -> state::blockBegan;
            case SAVEPOINT -> () -> portals.savepoint(transaction.name());
            case ROLLBACK_TO ->
                () -> {
                    state.forget();
                    portals.rolledBackTo(transaction.name());
                };
            default -> () -> {};
        };
    }

    private void discarded(ParsedStatement statement) {
        state.settingsChanged();
        if (Handles.discardsAll(statement)) {
            state.backend().then(named::forgetAll);
            cursors.closed(null);
            state.awaitBeforeNext();
        }
    }
}
