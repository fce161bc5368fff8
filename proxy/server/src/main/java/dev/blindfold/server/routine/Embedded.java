package dev.blindfold.server.routine;

import dev.blindfold.server.execute.Firing;
import dev.blindfold.server.execute.Value;
import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.command.Copy;
import dev.blindfold.sql.command.SelectShape;
import dev.blindfold.sql.command.Setting;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.Provenance;
import dev.blindfold.sql.parse.SecretKeys;
import dev.blindfold.sql.parse.StatementKind;
import dev.blindfold.sql.routine.CallSecrets;
import dev.blindfold.sql.routine.Place;
import dev.blindfold.sql.routine.Program;
import dev.blindfold.sql.routine.Purposes;
import dev.blindfold.sql.routine.Sql;
import dev.blindfold.sql.routine.Step;
import dev.blindfold.sql.routine.Substitution;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Datums;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Runs the SQL in one call of a routine, with the values that its variables have. */
final class Embedded {
    private final Interpreter interpreter;
    private final Conversions conversions;
    private final Frame frame;
    private final @Nullable Firing firing;

    Embedded(Interpreter interpreter, Frame frame, @Nullable Firing firing) {
        this.interpreter = interpreter;
        this.frame = frame;
        this.firing = firing;
        conversions = interpreter.conversions();
    }

    Value value(Sql expression) {
        return value(expression, List.of());
    }

    private Value value(Sql expression, List<Place> targets) {
        Substitution text = interpreter.substitution(expression, frame, Substitution::ofValue);
        Value value = text.whole() != null ? frame.get(text.whole()) : evaluate(meant(job(text, 2), targets));
        if (text.population() != null) {
            return new Populating(interpreter, text.population()).apply(frame, value);
        }
        if (text.document() != null && frame.get(text.document()) instanceof Value.Row row) {
            Set<String> secret = IntStream.range(0, row.fields().size())
                    .filter(i -> row.fields().get(i).secret() != null)
                    .mapToObj(row.names()::get)
                    .collect(Collectors.toSet());
            return secret.isEmpty() ? value : value.onlyIn(new SecretKeys(secret, Set.of()));
        }
        if (text.choices().isEmpty()) {
            return value;
        }
        return value.isNull()
                ? Table.blank(frame.get(text.choices().getFirst()))
                : frame.get(text.choices().get((int) Datums.toLong(((Value.Scalar) value).datum())));
    }

    boolean isPopulation(Sql query) {
        return interpreter.substitution(query, frame, Substitution::ofResult).population() != null;
    }

    /** As one value, ROW(...) would be secret in all its fields if it were in any. */
    private Value evaluate(Job job) {
        String fields = job.values().stream().anyMatch(it -> it.secret() != null)
                ? interpreter.runner().fieldsOf(job.sql())
                : null;
        if (fields == null) {
            return single(run(job));
        }
        List<Value> values = run(job.with(fields, 1)).first().fields();
        return Value.Row.of(Lists.generate(values.size(), i -> "f" + (i + 1)), values);
    }

    private static Value single(Table table) {
        if (table.shape().fields().size() != 1) {
            throw new SqlException(
                    SqlState.SYNTAX_ERROR,
                    "query returned " + table.shape().fields().size() + " columns");
        }
        if (table.rows().size() > 1) {
            throw new SqlException(SqlState.CARDINALITY_VIOLATION, "query returned more than one row");
        }
        return table.first().fields().getFirst();
    }

    Value.Scalar value(Sql expression, SqlType type) {
        return (Value.Scalar) conversions.assign(value(expression), type);
    }

    /** The value for a variable. A constant in a DO block is the client's value, as an argument is. */
    Value given(Sql expression, Place target) {
        Value value = value(expression, List.of(target));
        return frame.code().kind() == 'b' && expression.hasValues()
                ? interpreter.meant(
                        value,
                        target.path().isEmpty() && value instanceof Value.Row
                                ? frame.typeOf(target.variable())
                                : SqlType.UNSPECIFIED,
                        interpreter.purposesIn(frame.code(), List.of()),
                        target.variable().slot(),
                        target.field())
                : value;
    }

    boolean holds(Sql condition) {
        Value.Scalar value = value(condition, SqlType.BOOLEAN);
        return !value.isNull() && Datums.toBoolean(value.datum());
    }

    void assign(Place place, Value value) {
        frame.assign(place, value, this::value);
    }

    /** One variable that holds rows takes the whole row; otherwise each takes a column. */
    void assign(List<Place> targets, Value.Row row) {
        Place first = targets.getFirst();
        if (wholeRow(targets).isPresent()) {
            assign(first, row);
            return;
        }
        for (int i = 0; i < targets.size(); i++) {
            assign(targets.get(i), i < row.fields().size() ? row.fields().get(i) : Value.Scalar.nullOf(SqlType.TEXT));
        }
    }

    /** The first row of a result, or NULLs if it has none. */
    void receive(List<Place> targets, Table result) {
        if (result.rows().isEmpty()) {
            assign(targets, result.first());
        } else {
            receive(targets, result.first());
        }
    }

    void receive(List<Place> targets, Value.Row row) {
        width(targets)
                .ifPresent(width ->
                        new ExtraChecks(interpreter).widths(row.fields().size(), width));
        assign(targets, row);
    }

    /** How many columns the targets take; nothing for a record, which takes any. */
    private Optional<Integer> width(List<Place> targets) {
        Value.Row row = wholeRow(targets).orElse(null);
        return row == null
                ? Optional.of(targets.size())
                : Optional.of(row.fields().size())
                        .filter(_ ->
                                !frame.typeOf(targets.getFirst().variable()).is(Code.RECORD));
    }

    private Optional<Value.Row> wholeRow(List<Place> targets) {
        Place first = targets.getFirst();
        return targets.size() == 1
                        && first.path().isEmpty()
                        && frame.get(first.variable().slot()) instanceof Value.Row row
                ? Optional.of(row)
                : Optional.empty();
    }

    /** The statements of a source; only a string can hold more than one, or none. */
    List<Job> jobs(Step.Source source, long wanted) {
        return switch (source) {
            case Step.Static it -> List.of(job(it.sql(), wanted));
            case Step.Bound it -> {
                List<Value> values = Lists.map(it.arguments(), this::value);
                for (int i = 0; i < values.size(); i++) {
                    frame.declare(it.declared().arguments().get(i));
                    assign(Place.of(it.declared().arguments().get(i)), values.get(i));
                }
                yield List.of(job(it.declared().query(), wanted));
            }
            case Step.Dynamic it -> {
                Value command = value(it.text());
                String sql = conversions.text(command);
                if (sql == null) {
                    throw new SqlException("22004", "query string argument of EXECUTE is null");
                }
                EncryptedColumn secret = command.secret();
                List<Value> using = Lists.map(it.using(), this::value);
                yield Lists.map(
                        ParsedStatement.parseAll(sql),
                        statement -> dynamic(
                                secret == null
                                        ? statement.sql()
                                        : interpreter.commandNames().checked(statement, secret, frame),
                                using,
                                secret,
                                wanted));
            }
        };
    }

    Job job(Sql sql, long wanted) {
        return job(interpreter.substitution(sql, frame), wanted);
    }

    /** The rows are to go to these variables. */
    Table run(Step.Source source, List<Place> targets, long wanted) {
        Table last = new Table(Value.Row.of(List.of(), List.of()), List.of(), "", 0);
        for (Job job : jobs(source, wanted)) {
            last = run(meant(job, targets));
        }
        return last;
    }

    Table run(Job job) {
        ParsedStatement statement = interpreter.runner().statement(job.sql());
        requireAllowed(statement);
        if (!interpreter.runner().statement(job.sql()).isRowStatement()) {
            // LOCK and SET LOCAL need a block, and VACUUM must find one.
            interpreter.host().requireBlock();
        }
        return interpreter.runner().run(job);
    }

    /** In a DO block, the constants that flow into a variable are secret if that is meant for an encrypted column. */
    Job meant(Job job, List<Place> targets) {
        if (frame.code().kind() != 'b' || targets.isEmpty()) {
            return job;
        }
        Purposes purposes = interpreter.purposesIn(frame.code(), List.of());
        ParsedStatement whole = interpreter
                .runner()
                .statement(job.sql())
                .from(new Provenance(true, Map.of(), null, Map.of(), job.concealed()));
        ParsedStatement statement = whole.is(StatementKind.DECLARE) ? whole.query() : whole;
        if (!statement.isRowStatement()
                || targets.stream().allMatch(it -> purposes.of(it.variable().slot(), it.field()) == null)) {
            return job;
        }
        Optional<List<String>> row = wholeRow(targets).map(Value.Row::names);
        Place first = targets.getFirst();
        return job.within(
                null,
                CallSecrets.ofOutputs(
                        statement,
                        Lists.map(job.values(), it -> it.type().unmodified()),
                        interpreter.context().catalog(),
                        (i, name) -> row.isPresent()
                                ? Optional.ofNullable(purposes.of(
                                        first.variable().slot(),
                                        isRecord(first) || i >= row.get().size()
                                                ? name
                                                : row.get().get(i)))
                                : targets.stream()
                                        .skip(i)
                                        .findFirst()
                                        .map(it -> purposes.of(it.variable().slot(), it.field()))));
    }

    private boolean isRecord(Place place) {
        return frame.typeOf(place.variable()).is(Code.RECORD);
    }

    private Job job(Substitution text, long wanted) {
        // A DO block's literals are the client's.
        return spliced(new Job(
                text.sql(),
                Lists.map(text.parameters(), frame::get),
                null,
                frame.code().kind() == 'b' ? 0 : -1,
                wanted));
    }

    /** A row is passed field by field, as a variable is. */
    private Job dynamic(String sql, List<Value> using, @Nullable EncryptedColumn secret, long wanted) {
        if (using.isEmpty()) {
            return spliced(new Job(sql, using, secret, 0, wanted));
        }
        Program program = Program.ofParameters(sql, Lists.map(using, Value::type));
        Frame parameters = new Frame(interpreter, frame.code(), program);
        IntStream.range(0, using.size()).forEach(i -> parameters.set(i, using.get(i)));
        Substitution text = Substitution.of(
                program.uses().getFirst().sql(), interpreter.context().catalog(), parameters::shapeOf);
        return spliced(new Job(text.sql(), Lists.map(text.parameters(), parameters::get), secret, 0, wanted));
    }

    private Job spliced(Job written) {
        Job job = Splicing.withClientText(
                interpreter.triggerDepth() == 0
                        ? written
                        : Splicing.withTriggerDepth(written, interpreter.triggerDepth()),
                interpreter);
        return firing == null || firing.transitions().isEmpty()
                ? job
                : Splicing.withTables(job, interpreter.runner().statement(job.sql()), firing, interpreter);
    }

    private void requireAllowed(ParsedStatement statement) {
        if (statement.is(StatementKind.TRANSACTION)) {
            throw new SqlException(SqlState.FEATURE_NOT_SUPPORTED, "unsupported transaction command in PL/pgSQL");
        }
        if (statement.is(StatementKind.SET) && interpreter.isInDefiner()) {
            String name = Setting.of(statement).name();
            if (name.equals("role") || name.equals("session_authorization")) {
                throw new SqlException(
                        SqlState.INSUFFICIENT_PRIVILEGE,
                        "cannot set parameter \"" + name + "\" within security-definer function");
            }
        }
        if (statement.is(StatementKind.COPY) && !Copy.of(statement).onServer()) {
            throw new SqlException(SqlState.FEATURE_NOT_SUPPORTED, "cannot COPY to/from client in PL/pgSQL");
        }
        if (statement.is(StatementKind.SELECT) && !statement.isRowStatement()) {
            throw new SqlException(SqlState.FEATURE_NOT_SUPPORTED, "EXECUTE of SELECT ... INTO is not implemented");
        }
        if (frame.code().volatility() != 'v'
                && (SelectShape.locksRows(statement) || !statement.is(StatementKind.SELECT))) {
            String command = statement.is(StatementKind.SELECT) ? "SELECT FOR UPDATE" : statement.word();
            throw new SqlException(
                    SqlState.FEATURE_NOT_SUPPORTED, command + " is not allowed in a non-volatile function");
        }
    }
}
