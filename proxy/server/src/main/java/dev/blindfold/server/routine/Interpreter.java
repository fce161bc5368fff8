package dev.blindfold.server.routine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.server.execute.Context;
import dev.blindfold.server.execute.Doings;
import dev.blindfold.server.execute.Firing;
import dev.blindfold.server.execute.Inner;
import dev.blindfold.server.execute.Interruption;
import dev.blindfold.server.execute.Lookups;
import dev.blindfold.server.execute.TriggerCode;
import dev.blindfold.server.execute.Value;
import dev.blindfold.sql.bind.Callee;
import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.SessionCall;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.SecretKeys;
import dev.blindfold.sql.parse.StatementKind;
import dev.blindfold.sql.routine.CallPlanner;
import dev.blindfold.sql.routine.Enclosure;
import dev.blindfold.sql.routine.Program;
import dev.blindfold.sql.routine.Purposes;
import dev.blindfold.sql.routine.Sql;
import dev.blindfold.sql.routine.Substitution;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Runs routines for one session. */
public final class Interpreter implements TriggerCode {
    private static final int DEEPEST = 2000;

    /** So many calls fit a thread's stack. Overflowing it in the middle of a message would ruin the connection. */
    private static final int CALLS_PER_THREAD = 24;

    private static final int ACTIONS_PER_THREAD = 8;

    /** It holds for calls whose arguments make the same names, which are here by slot. */
    private record Studied(Purposes purposes, Lookups lookups, Map<Integer, @Nullable String> names) {}

    private final RoutineHost host;
    private final Context context;
    private final Runner runner;
    private final Conversions conversions;
    private final Failures failures = new Failures(this);
    private final CommandNames commandNames = new CommandNames(this);
    private final Transactions transactions;
    private final Observers observers;
    private final OneSnapshot oneSnapshot;
    private final SequencedMap<Code, Program> programs = Runner.recent();
    private final SequencedMap<Code, Studied> studied = Runner.recent();
    private final Map<Sql, Substitution> substitutions = new WeakHashMap<>();
    private final Deque<Activation> calls = new ArrayDeque<>();

    /** The routines that the statement in hand has been found to have the right to call. */
    private final Set<Integer> permitted = new HashSet<>();

    /** The tables of the triggers that are running. */
    private final Deque<Relation> inUse = new ArrayDeque<>();

    private @Nullable Interruption interruption;
    private int cursors;
    private int triggers;
    private int actions;

    public Interpreter(RoutineHost host) {
        this.host = host;
        context = host.context();
        runner = new Runner(this, host);
        conversions = new Conversions(context, runner);
        transactions = new Transactions(this, host);
        observers = new Observers(context);
        oneSnapshot = new OneSnapshot(context, observers);
    }

    /** A client's statement, if it calls routines of the trusted side or has them write a view. */
    public Optional<Inner> prepare(ParsedStatement statement, List<SqlType> declared) {
        return ViewRun.of(this, statement, declared)
                .or(() -> withCalls(statement, declared, new Lookups(context.catalog())));
    }

    public Optional<Inner> withCalls(ParsedStatement statement, List<SqlType> declared, Lookups lookups) {
        Optional<Enclosure> enclosure = Enclosure.of(statement);
        ParsedStatement query =
                enclosure.map(it -> ParsedStatement.parse(it.query())).orElse(statement);
        return CallPlanner.plan(query, declared, lookups).map(plan -> new Inner() {
            private final Description own = new CallShapes(Interpreter.this).of(plan);
            private final Description description =
                    enclosure.isEmpty() ? own : new Description(own.parameters(), List.of());

            @Override
            public Description description() {
                return description;
            }

            @Override
            public String run(List<Parameter> arguments, Formats formats, Consumer<Row> sink) {
                List<Value> values = Lists.generate(
                        arguments.size(),
                        i -> conversions.receive(
                                arguments.get(i), description.parameters().get(i)));
                Table table = timed(() -> runner.run(new Job(statement.sql(), values, null, values.size(), Job.ALL)));
                boolean returnsRows = !statement.is(StatementKind.CALL)
                        || !description.fields().isEmpty();
                for (List<Value> row : returnsRows ? table.rows() : List.<List<Value>>of()) {
                    sink.accept(sent(row, formats));
                }
                return table.tag();
            }

            @Override
            public boolean isCurrent() {
                return lookups.areCurrent();
            }
        });
    }

    /** Runs the body of a DO. */
    public void run(String body) {
        Code code = Code.block(body);
        try {
            timed(() -> activate(frame(code), null, conversions.nullOf(Code.VOID)));
        } finally {
            programs.remove(code);
            studied.remove(code);
        }
    }

    @Override
    public Value.@Nullable Row fire(Code function, Firing firing) {
        Frame frame = frame(function);
        Value.Row shape = TriggerVariables.set(frame, firing, this);
        // PostgreSQL looks at the row that is returned only where it has a use for it.
        boolean ignored = firing.when().equals("AFTER") || firing.level().equals("STATEMENT");
        triggers++;
        inUse.push(firing.table());
        try {
            Value result = timed(() -> activate(frame, firing, ignored ? Value.Row.UNASSIGNED : shape))
                    .values()
                    .getFirst();
            return result.isNull() || ignored ? null : (Value.Row) result;
        } finally {
            inUse.pop();
            triggers--;
        }
    }

    @Override
    public Value.Scalar evaluate(SessionCall call) {
        return (Value.Scalar) timed(() -> {
            List<Value> values =
                    runner.run(Job.of(call.query(), List.of())).first().fields();
            return (call.routine() == null
                            ? values
                            : call(new Callee(call.routine(), List.of()), values)
                                    .values())
                    .getFirst();
        });
    }

    @Override
    public void cascade(String sql, List<Value> values) {
        actions++;
        try {
            // An action may set itself off, with no call in between that would change stacks.
            Runnable action = () -> timed(() -> runner.run(sql, values));
            if (actions % ACTIONS_PER_THREAD == 0) {
                onFreshStack(action);
            } else {
                action.run();
            }
        } finally {
            actions--;
        }
    }

    @Override
    public <T extends @Nullable Object> T deeper(Supplier<T> work) {
        triggers++;
        try {
            return work.get();
        } finally {
            triggers--;
        }
    }

    @Override
    public <T extends @Nullable Object> T observed(Doings doings, Supplier<T> code) {
        return observers.observed(doings, code);
    }

    @Override
    public void afterStatement(Runnable triggers) {
        runner.afterStatement(triggers);
    }

    @Override
    public List<Relation> tablesInUse() {
        return List.copyOf(inUse);
    }

    @Override
    public Value assign(Value value, SqlType type) {
        return conversions.assign(value, type);
    }

    @Override
    public Value valueOf(@Nullable Datum value, SqlType type) {
        if (value == null) {
            return conversions.nullOf(type);
        }
        return Value.Scalar.isBinary(type)
                ? new Value.Scalar(type, value.bytes(), null)
                : conversions.printed(new String(context.values().print(value), UTF_8), type);
    }

    @Override
    public @Nullable Datum datumOf(Value value, SqlType type) {
        boolean binary = Value.Scalar.isBinary(type);
        byte[] bytes = conversions.send(value, binary);
        return bytes == null
                ? null
                : binary ? new Datum(type, bytes) : context.values().parse(bytes, type);
    }

    @Override
    public boolean holds(String condition, Firing firing) {
        Frame frame = frame(Program.condition(condition));
        TriggerVariables.set(frame, firing, this);
        return transactions.asBound(() -> timed(() -> new Embedded(this, frame, null)
                .holds(frame.program().uses().getFirst().sql())));
    }

    Row sent(List<Value> row, Formats formats) {
        List<byte @Nullable []> sent = new ArrayList<>();
        row.forEach(value -> sent.add(conversions.send(value, formats.isBinary(sent.size()))));
        return new Row(sent);
    }

    /** Runs one action of a rule for one row. */
    Table act(Code action, Firing firing) {
        Frame frame = frame(action);
        TriggerVariables.set(frame, firing, this);
        Embedded embedded = new Embedded(this, frame, null);
        return transactions.asBound(() ->
                embedded.run(embedded.job(frame.program().uses().getFirst().sql(), Job.ALL)));
    }

    /** The arguments have the types that the routine takes. */
    Results call(Callee callee, List<Value> arguments) {
        Code code = callee.code();
        requireRight(code);
        if (code.strict() && arguments.stream().anyMatch(Value::isNull)) {
            Results nothing = new Results(conversions, code, nothingFrom(callee));
            if (!code.returnsSet()) {
                nothing.add(nothing.shape());
            }
            return nothing;
        }
        return oneSnapshot.call(code, () -> {
            Frame frame = frame(code);
            for (int i = 0; i < arguments.size(); i++) {
                if (code.passed().get(i).isInput()) {
                    frame.set(Program.slotOf(code, i), arguments.get(i));
                }
            }
            return activate(frame, null, nothingFrom(callee));
        });
    }

    Value nothingFrom(Callee callee) {
        return callee.columns().isEmpty()
                ? conversions.nullOf(callee.code().result())
                : conversions.nullRow(Callee.base(callee.code().result(), context.catalog()), callee.columns());
    }

    /** A client's value, for a variable of this type or a field in it. It is secret as far as the routine means it for an encrypted column. */
    Value meant(Value value, SqlType type, Purposes purposes, int slot, @Nullable String field) {
        if (field == null && value instanceof Value.Row row) {
            List<String> names = conversions.nullOf(type) instanceof Value.Row shape
                            && !shape.names().isEmpty()
                    ? shape.names()
                    : row.names();
            List<Value> fields = Lists.generate(
                    row.fields().size(),
                    i -> row.fields().get(i).concealed(i < names.size() ? purposes.of(slot, names.get(i)) : null));
            return conversions.assign(new Value.Row(row.type(), row.names(), fields, row.isNull()), type);
        }
        EncryptedColumn column = purposes.of(slot, field);
        SecretKeys keys = purposes.keysOf(slot);
        // One with a secret of its own may have it anywhere, unless it says otherwise.
        boolean partly =
                value.secret() == null || (value instanceof Value.Scalar it && keys != null && keys.equals(it.keys()));
        return conversions.assign(value.concealed(column), type).onlyIn(partly && column != null ? keys : null);
    }

    /** Those of the routines that are running. */
    String bodies() {
        return calls.stream().map(it -> it.code().body()).distinct().collect(Collectors.joining(" "));
    }

    CommandNames commandNames() {
        return commandNames;
    }

    /** For a call with these arguments, in the order in which they are passed. */
    Purposes purposesIn(Code code, List<Value> arguments) {
        IntFunction<@Nullable String> text = slot -> IntStream.range(0, arguments.size())
                .filter(i -> Program.slotOf(code, i) == slot && arguments.get(i).secret() == null)
                .boxed()
                .findFirst()
                .map(i -> conversions.text(arguments.get(i)))
                .orElse(null);
        Studied known = studied.get(code);
        if (known == null
                || !known.lookups().areCurrent()
                || known.names().entrySet().stream()
                        .anyMatch(it -> !Objects.equals(it.getValue(), text.apply(it.getKey())))) {
            Map<Integer, @Nullable String> names = new HashMap<>();
            Lookups lookups = new Lookups(context.catalog());
            Purposes purposes = Purposes.of(
                    code,
                    program(code),
                    lookups,
                    () -> context.catalog().encryptedRelations().keySet(),
                    slot -> {
                        names.put(slot, text.apply(slot));
                        return names.get(slot);
                    });
            known = new Studied(purposes, lookups, names);
            studied.put(code, known);
        }
        return known.purposes();
    }

    Substitution substitution(Sql sql, Frame frame) {
        return substitution(sql, frame, Substitution::of);
    }

    Substitution substitution(Sql sql, Frame frame, Substitution.Maker maker) {
        Substitution known = substitutions.get(sql);
        if (known == null || !known.holdsFor(frame::shapeOf)) {
            known = maker.make(sql, context.catalog(), frame::shapeOf);
            substitutions.put(sql, known);
        }
        return known;
    }

    void checkInterruption() {
        requireNonNull(interruption).check();
    }

    /** Empty for one that does not exist. */
    String setting(String name) {
        return Objects.requireNonNullElse(
                context.database()
                        .query("SELECT pg_catalog.current_setting($1, true)", name)
                        .getFirst()
                        .optionalText(0),
                "");
    }

    String signature(Code code) {
        return code.kind() == 'b'
                ? code.name().name()
                : code.arguments().stream()
                        .filter(Code.Argument::isInput)
                        // After an error the database cannot be asked for a name.
                        .map(it -> BuiltinTypes.isBuiltin(it.type())
                                ? BuiltinTypes.displayName(it.type())
                                : conversions.knownName(it.type()))
                        .collect(Collectors.joining(",", code.name().name() + "(", ")"));
    }

    boolean isInDefiner() {
        return calls.stream().anyMatch(it -> it.code().securityDefiner());
    }

    int triggerDepth() {
        return triggers;
    }

    String callStack() {
        return calls.stream().map(Activation::place).collect(Collectors.joining("\n"));
    }

    String newCursorName() {
        return "<unnamed cursor " + ++cursors + ">";
    }

    RoutineHost host() {
        return host;
    }

    Context context() {
        return context;
    }

    Runner runner() {
        return runner;
    }

    Conversions conversions() {
        return conversions;
    }

    OneSnapshot oneSnapshot() {
        return oneSnapshot;
    }

    Observers observers() {
        return observers;
    }

    Failures failures() {
        return failures;
    }

    Transactions transactions() {
        return transactions;
    }

    /** The database would check this before it ran the placeholder. */
    private void requireRight(Code code) {
        String sql = "SELECT pg_catalog.has_function_privilege($1::pg_catalog.oid, 'EXECUTE')";
        if (!permitted.contains(code.oid())
                && !context.database()
                        .query(sql, Integer.toUnsignedString(code.oid()))
                        .getFirst()
                        .flag(0)) {
            throw new SqlException(
                    SqlState.INSUFFICIENT_PRIVILEGE,
                    "permission denied for " + (code.kind() == 'p' ? "procedure " : "function ")
                            + code.name().name());
        }
        if (calls.isEmpty()) {
            permitted.add(code.oid());
        }
    }

    private Frame frame(Code code) {
        code.arguments().forEach(argument -> conversions.spelling(argument.type()));
        return new Frame(this, code, program(code));
    }

    private Program program(Code code) {
        return programs.computeIfAbsent(code, Program::of);
    }

    private Results activate(Frame frame, @Nullable Firing firing, Value shape) {
        if (calls.size() >= DEEPEST) {
            throw new SqlException("54001", "stack depth limit exceeded")
                    .with(SqlException.HINT, "The trusted side allows " + DEEPEST + " nested calls.");
        }
        Code code = frame.code();
        boolean mayCommit = code.kind() != 'f'
                && code.language().equals("plpgsql")
                && !code.securityDefiner()
                && code.settings().isEmpty()
                && (calls.isEmpty() ? !host.isInClientBlock() : calls.getFirst().letsCalleeCommit());
        Results results = new Results(conversions, code, shape);
        Activation activation = new Activation(this, frame, new Embedded(this, frame, firing), results, mayCommit);
        calls.push(activation);
        try {
            return transactions.around(code, () -> {
                if (calls.size() % CALLS_PER_THREAD == 0) {
                    onFreshStack(activation::run);
                } else {
                    activation.run();
                }
                return results;
            });
        } finally {
            calls.pop();
        }
    }

    private static void onFreshStack(Runnable work) {
        try {
            CompletableFuture.runAsync(work, Thread::startVirtualThread).join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }

    /** The outermost work starts the clock of {@code statement_timeout}. */
    <T> T timed(Supplier<T> work) {
        if (interruption != null) {
            return work.get();
        }
        interruption = new Interruption(context);
        transactions.reset();
        try {
            return work.get();
        } finally {
            interruption = null;
            permitted.clear();
        }
    }
}
