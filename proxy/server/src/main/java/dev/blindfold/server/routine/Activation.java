package dev.blindfold.server.routine;

import static java.util.Objects.requireNonNull;

import dev.blindfold.server.execute.Value;
import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.parse.Grammar;
import dev.blindfold.sql.routine.Conditions;
import dev.blindfold.sql.routine.Place;
import dev.blindfold.sql.routine.Sql;
import dev.blindfold.sql.routine.Step;
import dev.blindfold.sql.routine.Variable;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Datums;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One call of a routine, as it goes through its steps. */
final class Activation {
    /** Why the steps in hand end early. */
    private sealed interface Jump {}

    private record Returned() implements Jump {}

    private record Left(boolean continues, String label) implements Jump {}

    private final Interpreter interpreter;
    private final Conversions conversions;
    private final Frame frame;
    private final Code code;
    private final Embedded sql;
    private final CursorSteps cursors;
    private final Results results;
    private final boolean mayCommit;
    private Step.Line line;
    private long rowCount;
    private Failures.@Nullable Caught handled;

    Activation(Interpreter interpreter, Frame frame, Embedded sql, Results results, boolean mayCommit) {
        this.interpreter = interpreter;
        this.frame = frame;
        this.sql = sql;
        this.results = results;
        this.mayCommit = mayCommit;
        conversions = interpreter.conversions();
        code = frame.code();
        cursors = new CursorSteps(interpreter, frame, sql);
        line = frame.program().body();
    }

    /** Adds to the results. */
    void run() {
        try {
            lines(List.of(line));
        } catch (SqlException e) {
            throw Failures.within(e, place());
        }
        if (code.returnsSet() || !results.values().isEmpty()) {
            return;
        }
        if (code.language().equals("sql") && !code.result().is(Code.VOID)) {
            results.add(results.shape());
        } else if (!code.outputs().isEmpty()) {
            results.add(outputs());
        } else if (code.result().is(Code.VOID)) {
            results.add(new Value.Scalar(Code.VOID, code.language().equals("sql") ? null : new byte[0], null));
        } else {
            throw new SqlException(
                    "2F005",
                    "control reached end of " + (code.isTrigger() ? "trigger procedure" : "function")
                            + " without RETURN");
        }
    }

    Code code() {
        return code;
    }

    /** Whether a procedure or a DO block that is called now may end the transaction. */
    boolean letsCalleeCommit() {
        return mayCommit && line.step() instanceof Step.Call;
    }

    /** Its line in an error's context. */
    String place() {
        return code.language().equals("sql")
                ? "SQL function \"%s\" statement %d".formatted(code.name().name(), line.number())
                : "PL/pgSQL function %s line %d at %s"
                        .formatted(interpreter.signature(code), line.number(), line.what());
    }

    private @Nullable Jump lines(List<Step.Line> lines) {
        for (Step.Line next : lines) {
            line = next;
            interpreter.checkInterruption();
            Jump jump = switch (next.step()) {
                case Step.Block it -> block(it);
                case Step.Choice it -> choice(it);
                case Step.Loop it -> loop(it);
                case Step.Leave it ->
                    it.when() == null || sql.holds(it.when()) ? new Left(it.continues(), it.label()) : null;
                case Step.Return it -> {
                    if (it.value() != null) {
                        results.add(sql.value(it.value()));
                    }
                    yield new Returned();
                }
                default -> {
                    simple(next.step());
                    yield null;
                }
            };
            if (jump != null) {
                return jump;
            }
        }
        return null;
    }

    private void simple(Step step) {
        switch (step) {
            case Step.Assign it -> assign(it.target(), it.value());
            case Step.Run it -> statement(it);
            case Step.Perform it -> found(quoting(it.sql(), () -> sql.run(sql.job(it.sql(), 0))));
            case Step.Call it -> new OutArguments(interpreter, frame, sql).call(it.sql());
            case Step.Result it when sql.isPopulation(it.sql()) -> results.add(sql.value(it.sql()));
            case Step.Result it -> results.addAll(sql.run(sql.job(it.sql(), code.returnsSet() ? Job.ALL : 1)));
            case Step.ReturnNext it -> results.add(it.value() == null ? outputs() : sql.value(it.value()));
            case Step.ReturnQuery it -> results.addAll(found(sql.run(it.source(), List.of(), Job.ALL)));
            case Step.Raise it -> raise(it);
            case Step.Assert it -> check(it);
            case Step.Diagnostics it ->
                it.items().forEach(item -> sql.assign(item.target(), diagnostic(it.stacked(), item.item())));
            case Step.Open it -> cursors.open(it.cursor(), it.scroll(), it.source(), List.of());
            case Step.Close it -> cursors.close(it.cursor());
            case Step.Fetch it -> {
                Table table = found(
                        cursors.fetch(it.cursor(), it.into().isEmpty() ? "MOVE" : "FETCH", it.direction(), it.count()));
                if (!it.into().isEmpty()) {
                    sql.receive(it.into(), table);
                }
            }
            case Step.End it -> interpreter.transactions().end(it, mayCommit);
            case Step.Block _, Step.Choice _, Step.Loop _, Step.Leave _, Step.Return _ ->
                throw new IllegalArgumentException(line.what());
        }
    }

    private @Nullable Jump block(Step.Block block) {
        for (Step.Declaration declaration : block.declarations()) {
            Variable variable = declaration.variable();
            line = new Step.Line(declaration.line(), "statement block local variable initialization", block);
            frame.declare(variable);
            if (declaration.initial() != null) {
                assign(Place.of(variable), declaration.initial());
            } else if (variable.type() instanceof Variable.Cursor
                    && Grammar.current().major() < 16) {
                sql.assign(Place.of(variable), Value.Scalar.text(variable.name()));
            }
        }
        Jump jump = block.handling() == null ? lines(block.body()) : guarded(block.body(), block.handling());
        return jump instanceof Left left
                        && !left.label().isEmpty()
                        && left.label().equals(block.label())
                ? null
                : jump;
    }

    private @Nullable Jump guarded(List<Step.Line> body, Step.Catch handling) {
        Transactions.Savepoint savepoint = interpreter.transactions().savepoint();
        Failures.Caught caught;
        Step.Handler handler;
        try {
            Jump jump = lines(body);
            savepoint.release();
            return jump;
        } catch (SqlException e) {
            handler = handling.handlers().stream()
                    .filter(it ->
                            it.conditions().stream().anyMatch(condition -> Conditions.matches(condition, e.state())))
                    .findFirst()
                    .orElse(null);
            if (handler == null || !Transactions.mayBeCaught(e)) {
                savepoint.abandon();
                throw e;
            }
            caught = interpreter.failures().caught(Failures.within(e, place()), savepoint.rollBack());
        }
        frame.set(handling.state().slot(), caught.item("returned_sqlstate"));
        frame.set(handling.message().slot(), caught.item("message_text"));
        Failures.Caught outer = handled;
        handled = caught;
        try {
            return lines(handler.body());
        } finally {
            handled = outer;
        }
    }

    private @Nullable Jump choice(Step.Choice choice) {
        if (choice.subject() != null) {
            simple(choice.subject());
        }
        for (Step.Branch branch : choice.branches()) {
            if (sql.holds(branch.condition())) {
                return lines(branch.body());
            }
        }
        if (choice.otherwise() == null) {
            throw new SqlException("20000", "case not found")
                    .with(SqlException.HINT, "CASE statement is missing ELSE part.");
        }
        return lines(choice.otherwise());
    }

    private @Nullable Jump loop(Step.Loop loop) {
        Step.Line own = line;
        Course course = Course.of(loop.course(), interpreter, frame, sql, cursors);
        boolean ran = false;
        Jump jump = null;
        while (jump == null && course.advance()) {
            ran = true;
            jump = lines(loop.body());
            line = own;
            interpreter.checkInterruption();
            if (jump instanceof Left left && left.continues() && isFor(left, loop)) {
                jump = null;
            }
        }
        course.end();
        if (!(loop.course() instanceof Step.While)) {
            frame.set("found", Shortcut.truth(ran));
        }
        return jump instanceof Left left && isFor(left, loop) ? null : jump;
    }

    private static boolean isFor(Left jump, Step.Loop loop) {
        return jump.label().isEmpty() || jump.label().equals(loop.label());
    }

    private void assign(Place target, Sql expression) {
        sql.assign(target, sql.given(expression, target));
    }

    private void statement(Step.Run step) {
        Supplier<Table> work =
                () -> sql.run(step.source(), step.into(), step.into().isEmpty() ? 0 : 2);
        Table table = step.source() instanceof Step.Static(Sql written) ? quoting(written, work) : work.get();
        boolean isStatic = step.source() instanceof Step.Static;
        boolean writes = table.tag().matches("(INSERT|UPDATE|DELETE|MERGE) .*");
        rowCount = step.into().isEmpty() || writes || !isStatic ? table.count() : Math.min(1, table.count());
        if (isStatic && (writes || table.tag().startsWith("SELECT"))) {
            frame.set("found", Shortcut.truth(table.count() > 0));
        }
        boolean returnsRows = !table.shape().fields().isEmpty();
        if (step.into().isEmpty()) {
            if (isStatic && returnsRows) {
                throw new SqlException(SqlState.SYNTAX_ERROR, "query has no destination for result data")
                        .with(
                                SqlException.HINT,
                                writes ? null : "If you want to discard the results of a SELECT, use PERFORM instead.");
            }
            return;
        }
        if (!returnsRows) {
            throw new SqlException(SqlState.SYNTAX_ERROR, "INTO used with a command that cannot return data");
        }
        if (step.strict() && table.rows().isEmpty()) {
            throw new SqlException(Conditions.NO_DATA_FOUND, "query returned no rows");
        }
        if (table.rows().size() > 1 && (step.strict() || (writes && isStatic))) {
            throw new SqlException(Conditions.TOO_MANY_ROWS, "query returned more than one row")
                    .with(
                            SqlException.HINT,
                            isStatic ? "Make sure the query returns a single row, or use LIMIT 1." : null);
        }
        if (table.rows().size() > 1 && isStatic) {
            new ExtraChecks(interpreter).tooManyRows();
        }
        sql.receive(step.into(), table);
    }

    /** Adds a statement to the context of an error in its run. That of a DO block may hold secrets. */
    private Table quoting(Sql statement, Supplier<Table> work) {
        try {
            return work.get();
        } catch (SqlException e) {
            boolean quoted = code.kind() != 'b'
                    && code.language().equals("plpgsql")
                    && !e.state().startsWith("42");
            throw quoted
                    ? Failures.within(
                            e, "SQL statement \"" + statement.statement().sql().strip() + "\"")
                    : e;
        }
    }

    private Table found(Table table) {
        rowCount = table.count();
        frame.set("found", Shortcut.truth(table.count() > 0));
        return table;
    }

    private Value outputs() {
        List<Value> values = IntStream.range(0, code.arguments().size())
                .filter(i -> code.arguments().get(i).isOutput())
                .mapToObj(frame::get)
                .toList();
        return values.size() == 1 && code.kind() != 'p'
                ? values.getFirst()
                : Value.Row.of(Lists.map(code.outputs(), Code.Argument::name), values);
    }

    private void raise(Step.Raise step) {
        if (step.condition() != null || step.format() != null || !step.options().isEmpty()) {
            interpreter.failures().raise(step, sql, place());
        } else if (handled == null) {
            throw new SqlException("0Z002", "RAISE without parameters cannot be used outside an exception handler");
        } else {
            throw interpreter.failures().raising(handled);
        }
    }

    private void check(Step.Assert step) {
        if (sql.holds(step.condition())
                || interpreter.setting("plpgsql.check_asserts").equals("off")) {
            return;
        }
        Value message = step.message() == null ? Value.Scalar.nullOf(SqlType.TEXT) : sql.value(step.message());
        String text = Objects.requireNonNullElse(conversions.text(message), "assertion failed");
        throw interpreter
                .failures()
                .raising(new Failures.Caught(new SqlException(Conditions.ASSERT_FAILURE, text), message.secret()));
    }

    private Value diagnostic(boolean stacked, String item) {
        if (stacked && handled == null) {
            throw new SqlException("0Z002", "GET STACKED DIAGNOSTICS cannot be used outside an exception handler");
        }
        return stacked
                ? requireNonNull(handled).item(item)
                : switch (item) {
                    case "row_count" -> Value.Scalar.of(Datums.ofBigint(rowCount));
                    case "pg_context" -> Value.Scalar.text(interpreter.callStack());
                    case "pg_routine_oid" -> Value.Scalar.of(Datums.ofBigint(Integer.toUnsignedLong(code.oid())));
                    default ->
                        throw new SqlException(
                                SqlState.SYNTAX_ERROR,
                                "diagnostics item " + item.toUpperCase(Locale.ROOT)
                                        + " is not allowed in GET CURRENT DIAGNOSTICS");
                };
    }
}
