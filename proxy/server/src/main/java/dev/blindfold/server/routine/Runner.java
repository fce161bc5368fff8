package dev.blindfold.server.routine;

import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.server.execute.Budget;
import dev.blindfold.server.execute.Context;
import dev.blindfold.server.execute.Inner;
import dev.blindfold.server.execute.Lookups;
import dev.blindfold.server.execute.Value;
import dev.blindfold.sql.bind.Callees;
import dev.blindfold.sql.bind.References;
import dev.blindfold.sql.bind.SettingCall;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.command.Handles;
import dev.blindfold.sql.command.SelectShape;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.Provenance;
import dev.blindfold.sql.parse.SecretKeys;
import dev.blindfold.sql.parse.StatementKind;
import dev.blindfold.sql.planner.Tableless;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.routine.CallPlan;
import dev.blindfold.sql.routine.CallPlanner;
import dev.blindfold.sql.routine.Enclosure;
import dev.blindfold.sql.routine.Footprint;
import dev.blindfold.sql.routine.ObjectNames;
import dev.blindfold.sql.routine.OutputSecrets;
import dev.blindfold.sql.routine.OutputSecrets.OutputSecret;
import dev.blindfold.sql.routine.SecretCommand;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Runs the SQL of routines, and keeps a plan for each set of parameter types and secrets. */
final class Runner {
    private static final int MOST_KEPT = 256;

    private record Parsed(
            ParsedStatement statement,
            @Nullable Target simple,
            @Nullable ObjectNames names) {
        Parsed(ParsedStatement statement, @Nullable Target simple) {
            this(statement, simple, simple == null ? null : ObjectNames.in(simple));
        }
    }

    private record Key(String sql, List<SqlType> types, Provenance provenance) {}

    private sealed interface Ready {}

    private record WithCalls(CallPlan plan, Lookups lookups) implements Ready {}

    /** One that names no object only computes, and leaves the session as it was. */
    private record Ordinary(
            Inner inner,
            List<Description.Field> fields,
            List<OutputSecret> secrets,
            boolean namesObjects,
            Footprint footprint)
            implements Ready {}

    private final Interpreter interpreter;
    private final RoutineHost host;
    private final Context context;
    private final SequencedMap<String, Parsed> parsed = recent();
    private final SequencedMap<Key, Ready> ready = recent();

    /** The secrecy of the outputs of the cursors that routines have opened. */
    private final SequencedMap<String, List<OutputSecret>> cursors = recent();

    /** That of the statement of which a part is running. */
    private @Nullable StatementOrder whole;

    Runner(Interpreter interpreter, RoutineHost host) {
        this.interpreter = interpreter;
        this.host = host;
        context = host.context();
    }

    static <K, V> SequencedMap<K, V> recent() {
        return new LinkedHashMap<>(16, 0.75f, true) {
            @Override
            protected boolean removeEldestEntry(Map.Entry<K, V> eldest) {
                return size() > MOST_KEPT;
            }
        };
    }

    Table run(String sql, List<Value> values) {
        return run(Job.of(sql, values));
    }

    Table run(Job written) {
        Job job = withNamesAsText(written);
        Parsed source = parse(job.sql());
        Target simple = source.simple();
        Value quick = simple == null ? null : Shortcut.evaluate(simple.value(), job.values());
        if (simple != null && quick != null) {
            return Table.of(
                    List.of(Objects.requireNonNullElse(simple.name(), "?column?")),
                    List.of(quick.concealed(job.literals())));
        }
        try {
            if (Enclosure.of(source.statement()).orElse(null) instanceof Enclosure.Feeding it
                    && Callees.mayBeIn(source.statement(), Lookups.interpreting(context.catalog()))
                    && callsOf(job.with(it.query(), 0)).isPresent()) {
                return feed(it, job);
            }
            return switch (prepare(job, source.statement())) {
                case WithCalls it -> new CallRun(interpreter, it.plan(), job).run();
                case Ordinary it -> inTurn(it, job);
            };
        } catch (SqlException e) {
            // It is a position in a text that the client did not send.
            throw e.with(SqlException.POSITION, null);
        }
    }

    void afterStatement(Runnable triggers) {
        if (whole == null) {
            triggers.run();
        } else {
            whole.postpone(triggers);
        }
    }

    ParsedStatement statement(String sql) {
        return parse(sql).statement();
    }

    /** If the statement selects nothing but a ROW(...), one that selects its fields. */
    @Nullable
    String fieldsOf(String sql) {
        Target simple = parse(sql).simple();
        return simple != null
                        && simple.value() instanceof Expr.Form row
                        && row.syntax() == Syntax.ROW
                        && !row.operands().isEmpty()
                ? Printer.print(Query.of(Query.Select.of(Target.unnamed(row.operands()), List.of(), null)))
                        .sql()
                : null;
    }

    /** How the statement runs, if it calls routines of the trusted side. */
    Optional<CallPlan> callsOf(Job job) {
        return prepare(job, statement(job.sql())) instanceof WithCalls it ? Optional.of(it.plan()) : Optional.empty();
    }

    /** Reads a value in binary that only a database can print. */
    Value echo(SqlType type, Parameter binary) {
        return new Value.Scalar(type, ask(type, new Parameter(type, true, binary.bytes()), Formats.TEXT), null);
    }

    byte @Nullable [] binary(Value.Scalar value) {
        return ask(value.type(), value.parameter(), Formats.BINARY);
    }

    /** A column to name where it is not known which one a value comes from. */
    @Nullable
    EncryptedColumn anyColumn() {
        return context.catalog().encryptedColumns().stream().findFirst().orElse(null);
    }

    private Job withNamesAsText(Job job) {
        ObjectNames names = parse(job.sql()).names();
        // Another text would move the concealed literals.
        if (names == null || !job.concealed().literals().isEmpty()) {
            return job;
        }
        List<Value> values = Lists.generate(
                job.values().size(),
                i -> job.values().get(i) instanceof Value.Scalar it
                                && names.printed().contains(i)
                                && Tableless.namesObject(it.type())
                        ? new Value.Scalar(SqlType.TEXT, it.bytes(), it.secret())
                        : job.values().get(i));
        return new Job(
                names.sql().isEmpty() ? job.sql() : names.sql(),
                values,
                job.literals(),
                job.given(),
                job.wanted(),
                job.concealed(),
                job.order());
    }

    /** The query runs first, unless its table exists, and the statement gets the rows as parameters. */
    private Table feed(Enclosure.Feeding statement, Job job) {
        if (statement.unless() != null
                && context.catalog().relation(statement.unless()).isPresent()) {
            return run(statement.head() + "SELECT", List.of());
        }
        List<Value> values = new ArrayList<>();
        return run(
                statement.head() + Splicing.query(run(job.with(statement.query(), Job.ALL)), values, interpreter),
                values);
    }

    private byte @Nullable [] ask(SqlType type, Parameter value, Formats format) {
        Request request = new Request("SELECT $1", List.of(value), format);
        // The built-in types that are not portable name the database's own objects.
        return (BuiltinTypes.isBuiltin(type) || !context.catalog().isPortable(type)
                        ? context.database().query(request)
                        : context.finisher().use(context.settings(), channel -> channel.query(request)))
                .getFirst()
                .raw(0);
    }

    private Parsed parse(String sql) {
        return parsed.computeIfAbsent(sql, _ -> {
            ParsedStatement statement = ParsedStatement.parse(sql);
            try {
                return new Parsed(statement, SelectShape.onlyOutput(statement).orElse(null));
            } catch (SqlException _) {
                return new Parsed(statement, null);
            }
        });
    }

    private Ready prepare(Job job, ParsedStatement written) {
        Map<Integer, EncryptedColumn> secrets = new HashMap<>();
        Map<Integer, SecretKeys> documents = new HashMap<>();
        for (int i = 0; i < job.values().size(); i++) {
            if (job.values().get(i) instanceof Value.Scalar it && it.keys() != null) {
                documents.put(i, it.keys());
            }
            EncryptedColumn secret = job.values().get(i).secret();
            if (secret != null) {
                secrets.put(i, secret);
            }
        }
        Key key = new Key(
                job.sql(),
                Lists.map(job.values(), it -> it.type().unmodified()),
                new Provenance(true, secrets, job.literals(), documents, job.concealed()));
        Ready known = ready.get(key);
        if (known instanceof WithCalls calls
                ? calls.lookups().areCurrent()
                : known instanceof Ordinary it && it.inner().isCurrent()) {
            return requireNonNull(known);
        }
        ParsedStatement statement = written.from(key.provenance());
        Function<Lookups, Optional<Ready>> withCalls =
                lookups -> CallPlanner.plan(statement, key.types(), lookups).map(plan -> new WithCalls(plan, lookups));
        Ready made = withCalls
                .apply(new Lookups(context.catalog()))
                .orElseGet(() ->
                        Lookups.orInterpreting(context.catalog(), () -> ordinary(statement, key.types()), withCalls));
        // What any other statement returns is not among its look-ups.
        if (made instanceof WithCalls || statement.isRowStatement()) {
            ready.put(key, made);
        }
        return made;
    }

    private Ordinary ordinary(ParsedStatement statement, List<SqlType> types) {
        Optional<EncryptedColumn> secret = statement.provenance().secret();
        boolean readsRows = statement.isRowStatement();
        if (secret.isPresent() && !readsRows && !SecretCommand.isPlanned(statement)) {
            throw SqlException.refusal(
                    "a routine cannot build this kind of statement from a value of encrypted column "
                            + secret.get().name(),
                    "The database would see the value. Use it only in SELECT, INSERT, UPDATE, DELETE or MERGE.");
        }
        Inner inner = host.prepare(statement, types);
        List<Description.Field> fields = inner.description().fields();
        if (readsRows && SettingCall.maySetHeld(statement, context.catalog())) {
            OutputSecret held = new OutputSecret(context.catalog().heldFor(), null);
            return new Ordinary(inner, fields, Collections.nCopies(fields.size(), held), true, Footprint.of(statement));
        }
        if (statement.is(StatementKind.DECLARE)) {
            cursors.put(Handles.name(statement), secretsOf(statement.query(), types));
        }
        List<OutputSecret> secrets = readsRows
                ? fields.isEmpty() ? List.of() : secretsOf(statement, types)
                : statement.is(StatementKind.FETCH) && cursors.containsKey(Handles.name(statement))
                        ? cursors.getOrDefault(Handles.name(statement), List.of())
                        : statement.is(StatementKind.FETCH) || statement.is(StatementKind.EXECUTE)
                                ? Collections.nCopies(fields.size(), new OutputSecret(anyColumn(), null))
                                : List.of();
        References names = readsRows ? References.of(statement, context.catalog()) : null;
        return new Ordinary(
                inner,
                fields,
                secrets,
                names == null || names.namesRelation() || names.mayChangeSettings(),
                Footprint.of(statement));
    }

    /** Empty if none is secret. */
    private List<OutputSecret> secretsOf(ParsedStatement statement, List<SqlType> types) {
        return statement.provenance().secret().isPresent()
                        || References.of(statement, context.catalog()).usesEncryptedTable()
                ? OutputSecrets.of(statement, types, Lookups.of(context))
                : List.of();
    }

    private Table inTurn(Ordinary plan, Job job) {
        interpreter.observers().ran(plan.footprint());
        StatementOrder outer = whole;
        whole = job.order();
        try {
            return whole == null ? execute(plan, job) : whole.piece(plan.footprint(), () -> execute(plan, job));
        } finally {
            whole = outer;
        }
    }

    private Table execute(Ordinary plan, Job job) {
        Conversions conversions = interpreter.conversions();
        List<Description.Field> fields = plan.fields();
        List<Row> rows = new ArrayList<>();
        Budget budget = new Budget(Long.MAX_VALUE);
        long[] returned = {0};
        String tag = plan.inner()
                .run(
                        Lists.map(
                                job.values(), value -> conversions.scalar(value).parameter()),
                        new Formats(Lists.map(fields, field -> Conversions.readsBinary(field.type()))),
                        row -> {
                            if (returned[0]++ < job.wanted()) {
                                rows.add(budget.count(row));
                            }
                        });
        interpreter.oneSnapshot().ran(plan.footprint(), rows, tag);
        if (plan.namesObjects()) {
            host.executed();
        }
        IntFunction<OutputSecret> secret =
                i -> i < plan.secrets().size() ? plan.secrets().get(i) : OutputSecret.NONE;
        String counted = tag.substring(tag.lastIndexOf(' ') + 1);
        return new Table(
                Value.Row.of(
                        Lists.map(fields, Description.Field::name),
                        Lists.generate(
                                fields.size(),
                                i -> conversions
                                        .nullOf(fields.get(i).type())
                                        .concealed(secret.apply(i).column()))),
                Lists.map(
                        rows,
                        row -> Lists.generate(
                                fields.size(),
                                i -> conversions
                                        .read(fields.get(i).type(), row.raw(i))
                                        .concealed(secret.apply(i).column())
                                        .onlyIn(secret.apply(i).keys()))),
                tag,
                counted.matches("\\d+") ? Long.parseLong(counted) : returned[0]);
    }
}
