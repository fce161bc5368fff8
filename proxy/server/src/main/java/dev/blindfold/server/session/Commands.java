package dev.blindfold.server.session;

import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.pgwire.observe.Stage;
import dev.blindfold.server.copy.CopyCommand;
import dev.blindfold.server.ddl.SchemaCommand;
import dev.blindfold.server.relabel.Following;
import dev.blindfold.server.view.QueryDefinitions;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.StatementBuilder;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/** Decides what each kind of statement needs from the session. */
final class Commands {
    private final ClientState state;
    private final Portals portals;
    private final RowCommands rows;
    private final Cursors cursors;
    private final NamedStatements named;
    private final RoutineCommands routines;

    Commands(ClientState state, Statements statements, Portals portals) {
        this.state = state;
        this.portals = portals;
        rows = new RowCommands(state);
        cursors = new Cursors(state, portals);
        named = new NamedStatements(state, statements, rows);
        routines = new RoutineCommands(state, this);
    }

    List<ParsedStatement> parse(String sql) {
        try (var _ = state.observer().time(Stage.PLAN)) {
            return ParsedStatement.parseAll(sql);
        }
    }

    Command of(ParsedStatement statement, List<SqlType> declared) {
        try (var _ = state.observer().time(Stage.PLAN)) {
            Supplier<Command> ordinary = () -> plan(statement, declared);
            return routines.of(statement, declared, ordinary).orElseGet(ordinary);
        }
    }

    private Command plan(ParsedStatement statement, List<SqlType> declared) {
        Node node = statement.node();
        if (StatementBuilder.isRowStatement(node)) {
            if (CurrentOf.isIn(node)) {
                return new CurrentOf(state, cursors, rows).of(statement, declared);
            }
            return new HeldSettingCommands(state)
                    .select(statement, declared, rows)
                    .orElseGet(() -> Following.planning(state, () -> rows.of(statement, declared)));
        }
        return switch (node.type()) {
            case "TransactionStmt" ->
                Set.of("TRANS_STMT_COMMIT", "TRANS_STMT_PREPARE").contains(node.text("kind"))
                        ? TriggerCommands.commit(state, statement, transactionEffect(node))
                        : Command.Relayed.of(statement.sql(), transactionEffect(node));
            case "ConstraintsSetStmt" -> TriggerCommands.setConstraints(state, statement);
            case "TruncateStmt" -> TriggerCommands.truncate(state, statement);
            case "VariableSetStmt" -> SettingCommands.set(state, statement);
            case "VariableShowStmt" -> SettingCommands.show(state, statement);
            case "PrepareStmt" -> named.prepare(statement);
            case "ExecuteStmt" -> named.execute(statement);
            case "DeallocateStmt" -> named.deallocate(statement);
            case "DeclareCursorStmt" -> cursors.declare(statement, declared);
            case "FetchStmt" -> cursors.fetch(statement);
            case "ClosePortalStmt" ->
                Command.Relayed.of(statement.sql(), () -> cursors.closed(node.optionalText("portalname")));
            case "ExplainStmt" -> new Explain(state, statement, named).command(declared);
            case "CallStmt" -> rows.call(statement);
            case "ListenStmt", "UnlistenStmt", "NotifyStmt", "LockStmt", "CheckPointStmt" ->
                Command.Relayed.of(statement.sql(), () -> {});
            case "DiscardStmt" -> Command.Relayed.of(statement.sql(), () -> discarded(node));
            case "CopyStmt" ->
                Command.Local.of(() -> {
                    Runnable effect =
                            RowCommands.resolve(state, statement, node).effect();
                    String tag = new CopyCommand(state, state.backend(), state.client()).run(statement);
                    effect.run();
                    return tag;
                });
            case "CreateTableAsStmt", "SelectStmt" -> tableAs(statement, declared);
            default ->
                Command.Local.of(() -> {
                    state.checkSettings();
                    String tag = new SchemaCommand(state).run(statement);
                    if (node.is("DoStmt")) {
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

    private Runnable transactionEffect(Node node) {
        return switch (node.text("kind")) {
            case "TRANS_STMT_COMMIT", "TRANS_STMT_ROLLBACK" ->
                () -> {
                    state.backend().then(state::transactionEnded);
                    if (node.flag("chain")) {
                        state.backend().then(state::blockBegan);
                    }
                    state.awaitBeforeNext();
                };
            case "TRANS_STMT_BEGIN", "TRANS_STMT_START" -> state::blockBegan;
            case "TRANS_STMT_SAVEPOINT" -> () -> portals.savepoint(node.text("savepoint_name"));
            case "TRANS_STMT_ROLLBACK_TO" ->
                () -> {
                    state.forget();
                    portals.rolledBackTo(node.text("savepoint_name"));
                };
            case "TRANS_STMT_PREPARE" ->
                throw SqlException.refusal(
                        "PREPARE TRANSACTION is not supported through the proxy",
                        "The proxy has to see a transaction end on the connection that began it.");
            default -> () -> {};
        };
    }

    private void discarded(Node node) {
        state.settingsChanged();
        if (node.text("target").equals("DISCARD_ALL")) {
            state.backend().then(named::forgetAll);
            cursors.closed(null);
            state.awaitBeforeNext();
        }
    }
}
