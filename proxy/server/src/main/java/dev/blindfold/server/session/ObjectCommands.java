package dev.blindfold.server.session;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Message;
import dev.blindfold.pgwire.message.MessageWriter;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.server.execute.Budget;
import dev.blindfold.server.execute.Inner;
import dev.blindfold.server.execute.Lookups;
import dev.blindfold.server.largeobject.LargeObjects;
import dev.blindfold.server.largeobject.ObjectRun;
import dev.blindfold.sql.bind.Binder;
import dev.blindfold.sql.bind.Errors;
import dev.blindfold.sql.largeobject.ObjectFunction;
import dev.blindfold.sql.largeobject.ObjectPlan;
import dev.blindfold.sql.largeobject.ObjectPlanner;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.Provenance;
import dev.blindfold.sql.print.Printed;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What handles large objects' content, in SQL or as the protocol's FunctionCall, where that content is encrypted. */
final class ObjectCommands {
    /** Stands for a parameter in the part of a statement that must not see it. */
    private static final Parameter UNUSED = new Parameter(SqlType.TEXT, false, null);

    private final ClientState state;

    ObjectCommands(ClientState state) {
        this.state = state;
    }

    /** Answers a FunctionCall. Drivers call nothing else by OID, and any other function could be a user's routine. */
    void call(Message message) {
        ObjectFunction function = ObjectFunction.withOid(message.int32())
                .orElseThrow(() -> SqlException.refusal(
                        "only the large-object functions can be called by OID through the proxy",
                        "Call the function in a SELECT."));
        MessageWriter out = state.client().out();
        state.catchUp();
        if (!function.handlesContent() || !state.catalog().objectKeys().areInUse()) {
            state.backend().call(message, result -> {
                out.relay(result);
                return true;
            });
            return;
        }
        Formats formats = Formats.read(message);
        List<byte @Nullable []> given = message.values();
        if (given.size() != function.parameters().size() || !formats.fits(given.size())) {
            throw new SqlException(
                    SqlState.PROTOCOL_VIOLATION,
                    "function call message contains %d arguments but function requires %d"
                            .formatted(given.size(), function.parameters().size()));
        }
        List<byte @Nullable []> arguments = new ArrayList<>();
        for (int i = 0; i < given.size(); i++) {
            arguments.add(read(
                    given.get(i), formats.isBinary(i), function.parameters().get(i)));
        }
        boolean binary = message.int16() == 1;
        byte[] result = new LargeObjects(state).call(function, arguments);
        if (!binary && result != null && function != ObjectFunction.PUT) {
            result = state.values().print(new Datum(function.result(), result));
        }
        out.begin('V').value(result).end();
    }

    Command of(ParsedStatement statement, List<SqlType> declared) {
        state.checkSettings();
        Lookups lookups = new Lookups(state.catalog());
        ObjectPlan plan = ObjectPlanner.plan(
                Binder.bindUnexpanded(statement.tree(), lookups, new Errors(statement)), declared.size(), lookups);
        List<SqlType> given =
                Lists.generate(plan.parameters(), i -> i < declared.size() ? declared.get(i) : SqlType.UNSPECIFIED);
        Inner inner = withoutPosition(() -> inner(plan, given, statement.provenance()));
        Description database = withoutPosition(inner::description);
        List<Description.Field> all = database.fields();
        List<Description.Field> fields = new ArrayList<>(all.subList(0, all.size() - plan.extras()));
        List<SqlType> extras = Lists.map(
                all.subList(fields.size(), all.size()), field -> field.type().unmodified());
        List<SqlType> known =
                Lists.generate(given.size(), i -> (plan.sent().contains(i) ? database.parameters() : given).get(i));

        Description own = describe(plan, Lists.concat(known, extras));
        int described = plan.contents().size();
        for (int position : plan.outputs().keySet()) {
            Description.Field field = own.fields().get(described++);
            fields.set(
                    position, new Description.Field(fields.get(position).name(), 0, 0, field.type(), field.length()));
        }
        List<SqlType> types =
                Lists.generate(known.size(), i -> (known.get(i).isOpen() ? own.parameters() : known).get(i));
        boolean returnsRows =
                !(plan.inner() instanceof Write write) || !write.returning().isEmpty();
        Command.Shape shape = new Command.Shape(types, returnsRows ? fields : null);
        return new Command.Local(
                () -> shape,
                (arguments, formats, sink) -> {
                    List<Parameter> typed = Lists.generate(
                            types.size(),
                            i -> new Parameter(
                                    types.get(i),
                                    arguments.get(i).binary(),
                                    arguments.get(i).bytes()));
                    ObjectRun run = new ObjectRun(state, plan, typed);
                    List<Row> rows = new ArrayList<>();
                    Budget budget = new Budget(Long.MAX_VALUE);
                    String tag = withoutPosition(() -> inner.run(
                            Lists.generate(typed.size(), i -> plan.sent().contains(i) ? typed.get(i) : UNUSED),
                            new Formats(Lists.generate(all.size(), i -> i >= fields.size() || formats.isBinary(i))),
                            row -> rows.add(budget.count(row))));
                    run.fillNewObjects();
                    rows.forEach(
                            row -> sink.accept(plan.outputs().isEmpty() ? row : run.complete(row, extras, formats)));
                    return tag;
                },
                () -> state.catalog().objectKeys().areInUse() && lookups.areCurrent() && inner.isCurrent());
    }

    /** The database's part of a plan, which may use encrypted tables like any statement. */
    private Inner inner(ObjectPlan plan, List<SqlType> given, Provenance provenance) {
        Printed printed = Printer.print(plan.inner());
        ParsedStatement statement = ParsedStatement.parse(printed.sql()).from(provenance.rewritten(printed::places));
        List<SqlType> types = Lists.generate(given.size(), i -> plan.sent().contains(i) ? given.get(i) : UNUSED.type());
        return new InnerCommand(state, statement, types, new RowCommands(state).ofTables(statement, types));
    }

    private Description describe(ObjectPlan plan, List<SqlType> values) {
        Set<Integer> used = Trees.inventory(plan.signature()).parameters();
        List<SqlType> types = Lists.generate(values.size(), i -> used.contains(i) ? values.get(i) : UNUSED.type());
        if (types.stream().anyMatch(type -> !type.isOpen() && !BuiltinTypes.isPortable(type))) {
            throw ObjectPlan.refusal("It would meet a value of a type that only the database has.");
        }
        String sql = Printer.print(plan.signature()).sql();
        return withoutPosition(() -> state.finisher().use(state.settings(), channel -> channel.describe(sql, types)));
    }

    private byte @Nullable [] read(byte @Nullable [] value, boolean binary, SqlType type) {
        if (value == null) {
            return null;
        }
        if (!binary) {
            return state.values().parse(value, type).bytes();
        }
        if (!type.is(SqlType.BYTEA) && value.length != BuiltinTypes.length(type)) {
            throw new SqlException(
                    SqlState.INVALID_BINARY_REPRESENTATION, "incorrect binary data format in function argument");
        }
        return value;
    }

    /** A position in a text that the proxy wrote means nothing to the client. */
    private static <T> T withoutPosition(Supplier<T> work) {
        try {
            return work.get();
        } catch (SqlException e) {
            throw e.with(SqlException.POSITION, null);
        }
    }
}
