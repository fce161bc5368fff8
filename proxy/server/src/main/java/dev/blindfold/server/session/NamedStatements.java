package dev.blindfold.server.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.server.ddl.SchemaCommand;
import dev.blindfold.server.execute.Execution;
import dev.blindfold.server.execute.Planning;
import dev.blindfold.server.view.QueryDefinitions;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.command.Handles;
import dev.blindfold.sql.ddl.PreparedCopy;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.planner.Planned;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.List;
import java.util.function.BooleanSupplier;

/** PREPARE, EXECUTE and DEALLOCATE. They share their names with the protocol's prepared statements. */
final class NamedStatements {
    /** A statement that uses an encrypted table, with EXECUTE's arguments evaluated on the trusted side. */
    record Invocation(ParsedStatement source, Planned planned, List<Parameter> arguments) {}

    private final ClientState state;
    private final Statements statements;
    private final RowCommands rows;

    NamedStatements(ClientState state, Statements statements, RowCommands rows) {
        this.state = state;
        this.statements = statements;
        this.rows = rows;
    }

    Command prepare(ParsedStatement statement) {
        return Command.Local.of(() -> {
            String name = Handles.name(statement);
            if (statements.find(name) != null) {
                throw new SqlException(
                        SqlState.DUPLICATE_PREPARED_STATEMENT, "prepared statement \"" + name + "\" already exists");
            }
            Effects types = new Effects(state.catalog());
            List<SqlType> declared = Lists.map(
                    Handles.parameters(statement), type -> types.type(type).unmodified());
            ParsedStatement inner = statement.prepared();
            Command command = statements.commands().of(inner, declared);
            Planned planned = command.planned();
            List<Description.Field> fields = planned == null
                    ? null
                    : RowCommands.shape(state, inner, planned).fields();
            Prepared prepared = statements.add(name, new Compiled(inner, declared, command), () -> {});
            if (fields != null) {
                prepared.promise(fields);
            }
            state.backend().await();
            return "PREPARE";
        });
    }

    Command execute(ParsedStatement statement) {
        Prepared target = statements.current(Handles.name(statement));
        Command command = target.command();
        BooleanSupplier unchanged = unchanged(target);
        if (command instanceof Command.Relayed relayed) {
            return new Command.Relayed(
                    RowCommands.resolve(state, statement).plainOnly("EXECUTE").sql(),
                    relayed.effect(),
                    unchanged,
                    relayed.showsViews());
        }
        if (command instanceof Command.Local calling && calling.planned() == null) {
            Command.Shape own = calling.shape().get();
            EncryptedColumn column =
                    state.catalog().encryptedColumns().stream().findFirst().orElseThrow(() -> notExecutable(target));
            return new Command.Local(
                    () -> new Command.Shape(List.of(), own.fields()),
                    (_, formats, sink) ->
                            calling.runner().run(arguments(statement, target, own.parameters(), column), formats, sink),
                    unchanged);
        }
        Command.Shape shape = RowCommands.shape(state, target.source(), planOf(target));
        return new Command.Local(
                () -> new Command.Shape(List.of(), shape.fields()),
                (_, formats, sink) -> {
                    Invocation it = invoke(statement, target);
                    return rows.run(it.source(), it.planned(), state::settingsChanged, it.arguments(), formats, sink);
                },
                unchanged);
    }

    Command copy(PreparedCopy copy) {
        return Command.Local.of(() -> {
            state.checkSettings();
            Prepared target = statements.current(copy.name());
            ParsedStatement statement = copy.with(target.source());
            List<SqlType> types = QueryDefinitions.parametersOf(state, statement, target.declared());
            List<SqlType> all = types.isEmpty() ? target.declared() : types;
            if (all.size() != copy.arguments().size()) {
                throw wrongArguments(target);
            }
            List<Parameter> arguments = Lists.generate(types.size(), i -> {
                Expr.Literal literal = copy.arguments().get(i);
                return new Parameter(
                        types.get(i),
                        false,
                        literal.kind() == Expr.Literal.Kind.NULL
                                ? null
                                : literal.text().getBytes(UTF_8));
            });
            boolean existed = state.catalog().relation(copy.table()).isPresent();
            String tag = new SchemaCommand(state, arguments).run(statement);
            // Unlike a query that is written out, EXECUTE counts its rows even WITH NO DATA.
            return copy.withData() || existed ? tag : "SELECT 0";
        });
    }

    private static SqlException wrongArguments(Prepared target) {
        return new SqlException(
                SqlState.SYNTAX_ERROR, "wrong number of parameters for prepared statement \"" + target.name() + "\"");
    }

    Command deallocate(ParsedStatement statement) {
        String name = Handles.name(statement);
        return Command.Local.of(() -> {
            if (name.isEmpty()) {
                String tag = state.database().execute(statement.sql());
                forgetAll();
                return tag;
            }
            statements.close(statements.get(name).name(), () -> {});
            return "DEALLOCATE";
        });
    }

    void forgetAll() {
        statements.forgetNamed();
    }

    Prepared target(ParsedStatement execute) {
        return statements.current(Handles.name(execute));
    }

    @SuppressWarnings("ReferenceEquality") // Planning again makes a new command, even an equal one.
    BooleanSupplier unchanged(Prepared target) {
        Command command = target.command();
        return () -> statements.current(target.name()).command() == command;
    }

    Invocation invoke(ParsedStatement execute, Prepared target) {
        Planned planned = planOf(target);
        List<SqlType> types =
                Execution.describe(state, target.source(), planned).parameters();
        return new Invocation(target.source(), planned, arguments(execute, target, types, planned.anyColumn()));
    }

    private List<Parameter> arguments(
            ParsedStatement execute, Prepared target, List<SqlType> types, EncryptedColumn column) {
        List<Expr> given = Handles.arguments(execute);
        if (given.size() != types.size()) {
            throw wrongArguments(target);
        }
        Planning planning = new Planning(state, execute);
        planning.references(execute);
        return Lists.generate(types.size(), i -> {
            Expr argument = given.get(i);
            if (argument instanceof Expr.Literal literal && literal.kind() == Expr.Literal.Kind.STRING) {
                return Parameter.from(literal.text());
            }
            Datum value = planning.constant(planning.resolved(argument), types.get(i), column)
                    .get();
            return new Parameter(types.get(i), true, value == null ? null : value.bytes());
        });
    }

    private static Planned planOf(Prepared target) {
        Planned planned = target.command().planned();
        if (planned == null) {
            throw notExecutable(target);
        }
        return planned;
    }

    private static SqlException notExecutable(Prepared target) {
        return SqlException.refusal(
                "prepared statement \"" + target.name() + "\" cannot be run with EXECUTE",
                "Run it with the protocol's Bind and Execute.");
    }
}
