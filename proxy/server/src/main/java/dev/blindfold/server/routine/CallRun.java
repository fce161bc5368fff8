package dev.blindfold.server.routine;

import static java.util.Objects.requireNonNull;

import dev.blindfold.server.execute.Value;
import dev.blindfold.sql.bind.Callee;
import dev.blindfold.sql.bind.Callees;
import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.parse.Concealed;
import dev.blindfold.sql.routine.CallPlan;
import dev.blindfold.sql.routine.CallSecrets;
import dev.blindfold.sql.routine.Program;
import dev.blindfold.sql.routine.Purposes;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Datums;
import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One run of a statement that calls routines of the trusted side. */
final class CallRun {
    private final Interpreter interpreter;
    private final Conversions conversions;
    private final CallPlan plan;
    private final Job job;
    private final StatementOrder order;
    private CallSecrets.@Nullable Found secrets;

    /** Lazy, since the rows of a call mostly go straight to the caller and never become arrays. */
    private final Map<Integer, Supplier<Value>> slots = new HashMap<>();

    private Table last = Table.of(List.of(), List.of());

    CallRun(Interpreter interpreter, CallPlan plan, Job job) {
        this.interpreter = interpreter;
        this.plan = plan;
        this.job = job;
        conversions = interpreter.conversions();
        order = job.order() != null ? job.order() : new StatementOrder(interpreter.context(), interpreter.observers());
        if (job.values().size() < plan.parameters()) {
            throw new SqlException(SqlState.UNDEFINED_PARAMETER, "there is no parameter $" + plan.parameters());
        }
        IntStream.range(0, plan.parameters())
                .forEach(i -> slots.put(i, () -> job.values().get(i)));
    }

    Table run() {
        Table result = parts();
        if (job.order() == null) {
            order.finish();
        }
        return result;
    }

    private Table parts() {
        order.displace(plan.displaced());
        plan.stages().forEach(this::stage);
        try {
            return switch (plan.ending()) {
                case CallPlan.Single it -> Table.of(it.names(), values(it.values(), computed(it.values()), List.of()));
                case CallPlan.Listing it -> {
                    UnaryOperator<List<Value>> pick = row -> Lists.map(it.columns(), row::get);
                    String tag = it.tag().equals("CALL") ? it.tag() : it.tag() + " " + last.count();
                    yield new Table(
                            Value.Row.of(it.names(), pick.apply(last.shape().fields())),
                            Lists.map(last.rows(), pick),
                            tag,
                            last.count());
                }
                case CallPlan.Rest it -> run(it.statement(), job.wanted());
                case CallPlan.RowByRow it -> rowByRow(it);
                case CallPlan.Holding it -> holding(it);
            };
        } catch (SqlException e) {
            throw e.text().contains(CallPlan.CHANGED)
                    ? new SqlException(SqlState.SERIALIZATION_FAILURE, CallPlan.CHANGED)
                    : e;
        }
    }

    private Table holding(CallPlan.Holding ending) {
        Table source = source(ending.source());
        List<Value> shape = source.shape().fields();
        IntStream.range(0, shape.size())
                .forEach(i -> slots.put(
                        plan.parameters() + i,
                        () -> conversions.array(shape.get(i), Lists.map(source.rows(), row -> row.get(i)))));
        return run(
                ending.rest(
                        Lists.map(shape, Value::type),
                        plan.parameters(),
                        interpreter.context().catalog()),
                job.wanted());
    }

    private Table rowByRow(CallPlan.RowByRow ending) {
        Table source = source(ending.source());
        List<List<Value>> rows = new ArrayList<>();
        Value.Row shape = null;
        for (List<Value> row : source.rows()) {
            interpreter.checkInterruption();
            IntFunction<Value> values = i -> i < plan.parameters() ? slot(i) : row.get(i - plan.parameters());
            Table each = run(ending.each(), values, Job.ALL, secrets().concealed());
            shape = each.shape();
            rows.addAll(each.rows());
        }
        if (shape == null) {
            List<SqlType> types = Lists.concat(
                    Lists.map(job.values().subList(0, plan.parameters()), Value::type),
                    Lists.map(source.shape().fields(), Value::type));
            List<Description.Field> fields = new CallShapes(interpreter).of(ending.each(), new ArrayList<>(types));
            shape = Value.Row.of(
                    Lists.map(fields, Description.Field::name), Lists.map(fields, it -> conversions.nullOf(it.type())));
        }
        return new Table(
                shape, rows, source.tag().startsWith("SELECT") ? "SELECT " + rows.size() : source.tag(), rows.size());
    }

    private void stage(CallPlan.Stage stage) {
        CallPlan.Computation guard = stage.guard();
        boolean runs = guard == null
                || (conversions.assign(values(guard, computed(guard), List.of()).getFirst(), SqlType.BOOLEAN)
                                instanceof Value.Scalar it
                        && !it.isNull()
                        && Datums.toBoolean(it.datum()));
        Table driver = stage.rows() == null ? null : run(stage.rows(), Job.ALL);
        if (stage.alone() && driver != null && driver.rows().size() > 1) {
            throw CallPlan.seesEarlierRows(stage.callee());
        }
        SequencedMap<String, List<Value>> keyed = new LinkedHashMap<>();
        for (List<Value> row : driver != null
                ? driver.rows()
                : runs ? List.of(List.<Value>of(Value.Scalar.text(""))) : List.<List<Value>>of()) {
            if (keyed.putIfAbsent(requireNonNull(conversions.text(row.getFirst())), row) != null && stage.once()) {
                throw Callees.refusal(
                        stage.callee().code(), "here for several rows with the same arguments, since it has effects");
            }
        }
        List<Value> computed = keyed.isEmpty() ? List.of() : computed(stage.arguments());
        List<Results> results = Lists.map(List.copyOf(keyed.values()), row -> {
            List<Value> arguments = arguments(stage, computed, row);
            return order.call(stage.callee().code(), () -> interpreter.call(stage.callee(), arguments));
        });
        if (stage.form() == CallPlan.Form.VALUE && stage.callee().code().kind() != 'p') {
            Value value = results.isEmpty()
                    ? interpreter.nothingFrom(stage.callee())
                    : results.getFirst().values().getFirst();
            slots.put(stage.whole(), () -> value);
            slots.put(stage.keys(), () -> Shortcut.truth(!value.isNull()));
            IntStream.range(0, stage.columns().size())
                    .forEach(i -> slots.put(
                            stage.column(i), () -> ((Value.Row) value).fields().get(i)));
            return;
        }
        EncryptedColumn keySecret = driver == null
                ? null
                : driver.shape().secret() != null
                        ? driver.shape().secret()
                        : secrets().keyed().get(stage.callee());
        List<String> keys = List.copyOf(keyed.keySet());
        slots.put(
                stage.keys(),
                () -> json(
                        "{%s}", Lists.generate(keys.size(), i -> TextForms.quoted(keys.get(i)) + ":" + i), keySecret));
        if (stage.form() == CallPlan.Form.LOOKUP) {
            List<Value> values = Lists.map(results, result -> result.values().getFirst());
            List<String> texts = Lists.map(
                    values,
                    value -> value.isNull() ? "null" : TextForms.quoted(requireNonNull(conversions.text(value))));
            slots.put(
                    stage.answers(),
                    () -> json("[%s]", texts, Value.Row.of(List.of(), values).secret()));
        } else {
            table(stage, results);
        }
    }

    private void table(CallPlan.Stage stage, List<Results> results) {
        List<List<Value>> rows = new ArrayList<>();
        List<Value> owners = new ArrayList<>();
        List<Value> shape = Lists.map(stage.columns(), column -> conversions.nullOf(column.type()));
        for (int key = 0; key < results.size(); key++) {
            List<Value> secrecy = columns(stage, results.get(key).shape());
            IntStream.range(0, secrecy.size())
                    .forEach(i ->
                            shape.set(i, shape.get(i).concealed(secrecy.get(i).secret())));
            long number = 0;
            for (Value value : results.get(key).values()) {
                rows.add(Lists.concat(
                        columns(stage, value),
                        stage.ordinality() ? List.of(Value.Scalar.of(Datums.ofBigint(++number))) : List.of()));
                owners.add(Value.Scalar.of(Datums.ofInteger(key)));
            }
        }
        last = new Table(Value.Row.of(Lists.map(stage.columns(), Callee.Column::name), shape), rows, "", rows.size());
        slots.put(stage.answers(), () -> conversions.array(Value.Scalar.nullOf(SqlType.INTEGER), owners));
        IntStream.range(0, shape.size())
                .forEach(i -> slots.put(
                        stage.column(i), () -> conversions.array(shape.get(i), Lists.map(rows, row -> row.get(i)))));
    }

    private static List<Value> columns(CallPlan.Stage stage, Value result) {
        boolean spreads =
                !stage.callee().columns().isEmpty() || stage.callee().code().kind() == 'p';
        return !spreads ? List.of(result) : result instanceof Value.Row row ? row.fields() : List.of();
    }

    /** What a client passes is secret from the start if the routine means it for an encrypted column. */
    private List<Value> arguments(CallPlan.Stage stage, List<Value> computed, List<Value> row) {
        Code code = stage.callee().code();
        List<CallPlan.Operand> operands = stage.arguments().values();
        List<Value> values = values(stage.arguments(), computed, row);
        return Lists.generate(operands.size(), i -> {
            CallPlan.Operand operand = operands.get(i);
            Value value = values.get(i);
            boolean isGiven = job.given() >= 0
                    && (!(operand instanceof CallPlan.Varying)
                            || secrets().keyed().containsKey(stage.callee()))
                    && !(operand instanceof CallPlan.Slot(int index) && index >= job.given());
            SqlType type = code.passed().get(i).type();
            if (!isGiven) {
                return conversions.assign(value, type);
            }
            int slot = Program.slotOf(code, i);
            Value meant = interpreter.meant(value, type, interpreter.purposesIn(code, values), slot, null);
            Purposes own = secrets().own().get(stage.callee());
            return own == null || own.of(slot, null) == null ? meant : interpreter.meant(meant, type, own, slot, null);
        });
    }

    private List<Value> computed(CallPlan.Computation computation) {
        return computation.query() == null
                ? List.of()
                : run(computation.query(), 1).first().fields();
    }

    private List<Value> values(CallPlan.Computation computation, List<Value> computed, List<Value> row) {
        return Lists.map(computation.values(), operand -> value(operand, computed, row));
    }

    private Value value(CallPlan.Operand operand, List<Value> computed, List<Value> row) {
        return switch (operand) {
            case CallPlan.Slot it -> slot(it.index());
            case CallPlan.Text(String text) ->
                text == null
                        ? Value.Scalar.nullOf(SqlType.TEXT)
                        : Value.Scalar.text(text).concealed(job.literals());
            case CallPlan.Computed it -> computed.get(it.index());
            case CallPlan.Varying it -> row.get(it.index());
            case CallPlan.Fields it ->
                Value.Row.of(
                        Lists.generate(it.fields().size(), i -> "f" + (i + 1)),
                        Lists.map(it.fields(), field -> value(field, computed, row)));
        };
    }

    private Value json(String brackets, List<String> items, @Nullable EncryptedColumn secret) {
        return conversions
                .parse(brackets.replace("%s", String.join(",", items)), CallPlan.JSONB)
                .concealed(secret);
    }

    private Table run(CallPlan.Piece piece, long wanted) {
        return run(piece, this::slot, wanted, secrets().concealed());
    }

    /** Runs the first of two halves. */
    private Table source(CallPlan.Piece piece) {
        EncryptedColumn any = anyColumn();
        Concealed known = secrets().concealed();
        return run(
                piece,
                this::slot,
                Job.ALL,
                any == null
                        ? known
                        : plan.secrets()
                                .beforeResults(
                                        known, piece, interpreter.context().catalog(), any));
    }

    private Table run(CallPlan.Piece piece, IntFunction<Value> values, long wanted, Concealed concealed) {
        return interpreter.runner().run(job.part(piece, values, wanted).within(order, piece.concealed(concealed)));
    }

    /** Null if no value is the client's. In a routine the literals are schema text, and the variables know their own secrecy. */
    private @Nullable EncryptedColumn anyColumn() {
        return job.given() < 0 ? null : interpreter.runner().anyColumn();
    }

    private CallSecrets.Found secrets() {
        if (secrets == null) {
            EncryptedColumn any = anyColumn();
            secrets = any == null
                    ? new CallSecrets.Found(Concealed.NONE, new IdentityHashMap<>(), new IdentityHashMap<>())
                    : plan.secrets()
                            .study(
                                    interpreter.context().catalog(),
                                    code -> interpreter.purposesIn(code, List.of()),
                                    any);
        }
        return secrets;
    }

    private Value slot(int index) {
        return requireNonNull(slots.get(index)).get();
    }
}
