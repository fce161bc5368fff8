package dev.blindfold.server.execute;

import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.pgwire.observe.Stage;
import dev.blindfold.server.spool.RowSpool;
import dev.blindfold.server.spool.Spool;
import dev.blindfold.sql.bind.PolicyDemand;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.plan.Literals;
import dev.blindfold.sql.plan.ParameterTypes;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.plan.Source;
import dev.blindfold.sql.planner.Planned;
import dev.blindfold.sql.print.Printed;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Datums;
import dev.blindfold.values.Description;
import dev.blindfold.values.Settings;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One run of a plan, with its parameters bound. */
public final class Execution {
    private final Context context;
    private final ParsedStatement source;
    private final List<Parameter> arguments;
    private final @Nullable Literals literals;
    private final Sources sources;
    private final Interruption interruption;
    private final Map<Integer, StagedRows> staged = new HashMap<>();

    /** Read-modify-write and work on one row are hot, and their statements cost more to plan than to run. */
    private boolean repeated;

    /** The statement that the client's Sync may go with. */
    private Plan.@Nullable Direct last;

    private int nesting;

    /** How many staged plans are running, each inside the one before. */
    private int depth;

    /** The AFTER triggers of the writes inside a statement, which wait for the rest of it. */
    private final Deque<Runnable> endings = new ArrayDeque<>();

    /** Refuses what the client may not read, or has said must not be finished. The arguments need no types. */
    public Execution(Context context, ParsedStatement source, Planned planned, List<Parameter> arguments) {
        this(
                context,
                source,
                Lists.generate(
                        arguments.size(),
                        i -> new Parameter(
                                planned.parameters().get(i),
                                arguments.get(i).binary(),
                                arguments.get(i).bytes())),
                planned.literals());
        for (EncryptedColumn column : planned.reads()) {
            if (!context.identity().mayDecrypt(column)) {
                throw new SqlException(
                        SqlState.INSUFFICIENT_PRIVILEGE, "permission denied for encrypted column " + column.name());
            }
        }
        if (planned.heavy() != null && !context.finishSettings().enabled()) {
            throw planned.heavy()
                    .refusal("It would be finished outside the database, but " + FinishSettings.FINISH + " is off.")
                    .with(SqlException.HINT, planned.explanation().hint(planned.heavy()));
        }
    }

    Execution(Context context, ParsedStatement source, List<Parameter> typed) {
        this(context, source, typed, null);
    }

    private Execution(Context context, ParsedStatement source, List<Parameter> typed, @Nullable Literals literals) {
        this.literals = literals;
        this.context = context;
        this.source = source;
        this.arguments = typed;
        this.interruption = new Interruption(context);
        this.sources = new Sources(
                context, typed, literals == null ? Map.of() : literals.values(), this::compute, this::probe);
    }

    /** The parameters and outputs as the client is to see them. This may ask the database. */
    public static Description describe(Context context, ParsedStatement source, Planned planned) {
        ParameterTypes types = new ParameterTypes(planned.parameters(), 0);
        if (!(planned.plan() instanceof Plan.Direct direct)) {
            return new Description(types.resolved(), planned.fields());
        }
        Description description =
                new Planning(context, source).inDatabase(direct.text(), types.ofSlots(direct.slots()));
        types.learn(direct.slots(), description.parameters());
        return new Description(types.resolved(), direct.fields(description.fields()));
    }
    /**
     * The client's Sync follows this plan. It is sent with the plan's last statement if a failure after that could still be
     * made good: always in a transaction block, and otherwise only if there is nothing to undo.
     */
    public void endBatchWith(Plan plan, boolean inBlock, boolean changesNothing) {
        last = switch (plan) {
            case Plan.Finished it -> it.simple() != null && (inBlock || changesNothing) ? it.fetch() : null;
            case Plan.Staged it -> inBlock ? it.lastStatement() : null;
            default -> null;
        };
    }

    /** Runs a plan to its end, and returns the command tag. The sink must not use the database. */
    public String run(Plan plan, Formats formats, Consumer<Row> sink) {
        return switch (plan) {
            case Plan.Direct it -> {
                List<Parameter> parameters = parameters(it);
                interruption.check();
                yield run(it, it.text(), parameters, formats, sink);
            }
            case Plan.Finished it -> {
                repeated |= it.simple() != null;
                yield finish(it, formats, sink);
            }
            case Plan.Staged it -> {
                repeated = true;
                depth++;
                try {
                    String tag = new RowPipeline(context, this, it, formats, sink).run();
                    endWrites();
                    yield tag;
                } catch (SqlException e) {
                    throw PolicyDemand.explained(e);
                } finally {
                    depth--;
                }
            }
            case Plan.Locked it -> new RowLocks(context, this, it, formats).run(sink);
        };
    }

    /**
     * Runs a plan that {@linkplain Plan.Staged#canBePosted can be posted} up to its write, and sends that without waiting.
     * The consumer gets the command tag with the answer.
     */
    public void post(Plan.Staged plan, Consumer<String> tag) {
        repeated = true;
        try {
            new RowPipeline(context, this, plan, Formats.TEXT, _ -> {}).post(tag);
        } catch (SqlException e) {
            throw PolicyDemand.explained(e);
        }
    }

    /** Gives the statement the whole of {@code statement_timeout} again. */
    public void restartClock() {
        interruption.restart();
    }

    void post(Plan.Direct write, Printed statement, Consumer<String> tag) {
        Request request = request(statement.sql(), parameters(write), Formats.TEXT);
        interruption.check();
        context.planObserver().sending(request, write, context);
        context.database().post(request, tag, error -> PolicyDemand.explained(explain(error, statement)));
    }

    /** Runs a statement that returns a direct plan's rows: the plan's own, or a FETCH from a cursor over it. */
    public String run(
            Plan.Direct plan, Printed statement, List<Parameter> parameters, Formats formats, Consumer<Row> sink) {
        return run(plan, statement, parameters, formats, () -> true, sink);
    }

    /** Begins a query whose rows are added to the spool as they are asked for, where its plan allows. */
    public Pulled open(Plan plan, Formats formats, Spool spool, RowSpool rows) {
        return plan instanceof Plan.Finished it
                ? new FinishedRun(context, this, it, formats, spool, rows, null)
                : Pulled.atOnce(() -> run(plan, formats, rows::add));
    }

    /** Rows that come when they are no longer wanted are not decrypted. */
    @SuppressWarnings("ReferenceEquality") // An equal plan may be another step.
    String run(
            Plan.Direct plan,
            Printed statement,
            List<Parameter> parameters,
            Formats formats,
            BooleanSupplier wanted,
            Consumer<Row> sink) {
        RowDecoder decoder = decoder(plan, formats);
        Request request = request(statement.sql(), parameters, decoder.databaseFormats());
        context.planObserver().sending(request, plan, context);
        SqlChannel database = context.database();
        if (plan == last && !plan.readsPages() && endings.isEmpty()) {
            database.endBatchWithNext();
        }
        return decoding(
                plan,
                decoder,
                wanted,
                sink,
                receiver -> RewrittenErrors.explaining(
                        statement,
                        source,
                        () -> repeated ? database.runRepeated(request, receiver) : database.run(request, receiver)));
    }

    /** The same, for rows that are read in parts. */
    SqlChannel.Cursor open(Plan.Direct plan, Formats formats, BooleanSupplier wanted) {
        List<Parameter> parameters = parameters(plan);
        RowDecoder decoder = decoder(plan, formats);
        Request request = request(plan.text().sql(), parameters, decoder.databaseFormats());
        context.planObserver().sending(request, plan, context);
        SqlChannel.Cursor cursor = RewrittenErrors.explaining(
                plan.text(), source, () -> context.database().open(request));
        return new SqlChannel.Cursor() {
            @Override
            public boolean fetch(int rows, Consumer<Row> sink) {
                return decoding(
                        plan,
                        decoder,
                        wanted,
                        sink,
                        receiver ->
                                RewrittenErrors.explaining(plan.text(), source, () -> cursor.fetch(rows, receiver)));
            }

            @Override
            public void close() {
                cursor.close();
            }
        };
    }

    /** Encrypts the constants. This may use the database. */
    public List<Parameter> parameters(Plan.Direct plan) {
        try (var _ = context.observer().time(Stage.ENCRYPT)) {
            return new SlotFiller(context, sources, arguments, staged, interruption).fill(plan.slots());
        }
    }

    /** A statement of the plan's, whose literals mean what they did when the client's was prepared. */
    public Request request(String sql, List<Parameter> parameters, Formats formats) {
        return new Request(sql, parameters, formats, changedSettings());
    }

    List<Request.Changed> changedSettings() {
        if (literals == null) {
            return List.of();
        }
        Settings then = literals.settings();
        Settings now = context.settings();
        return Lists.map(
                then.differences(now, Settings.READING),
                name -> new Request.Changed(name, then.get(name), now.get(name)));
    }

    public RowDecoder decoder(Plan.Direct plan, Formats formats) {
        return new RowDecoder(context, sources, plan, formats);
    }

    /** Does this once the whole statement has made its writes, which may be now. */
    void afterWrites(Runnable ending) {
        endings.add(ending);
        endWrites();
    }

    private void endWrites() {
        while (depth <= 1 && !endings.isEmpty()) {
            context.routines().afterStatement(endings.remove());
        }
    }

    /** From now on, the plan's statements read these rows under that number. */
    void stage(int number, StagedRows rows) {
        staged.put(number, rows);
    }

    /** The same run, with the parameters that the proxy binds itself from this index on. */
    Execution withArguments(int first, List<Parameter> more) {
        List<Parameter> unused = Collections.nCopies(first - arguments.size(), Parameter.from(null));
        Execution extended =
                new Execution(context, source, Lists.concat(arguments, Lists.concat(unused, more)), literals);
        extended.staged.putAll(staged);
        return extended;
    }

    Sources sources() {
        return sources;
    }

    Parameter argument(int index) {
        return arguments.get(index);
    }

    Interruption interruption() {
        return interruption;
    }

    /** Whether it is computing a constant, perhaps while the connection is in the middle of other work. */
    boolean isNested() {
        return nesting > 0;
    }

    SqlException explain(SqlException error, Printed statement) {
        return RewrittenErrors.explain(error, statement, source);
    }

    private String finish(Plan.Finished plan, Formats formats, Consumer<Row> sink) {
        try (Spool spool = context.spools().open()) {
            RowSpool rows = new RowSpool(spool);
            FinishedRun run = new FinishedRun(context, this, plan, formats, spool, rows, sink);
            for (boolean more = true; more; ) {
                try {
                    more = run.advance();
                } catch (SqlException e) {
                    // PostgreSQL sends the rows that come before one that fails.
                    if (e.state().startsWith("2")) {
                        rows.drainTo(sink);
                    }
                    throw e;
                }
                rows.drainTo(sink);
            }
            return run.tag();
        }
    }

    /** Runs a statement into a receiver that decrypts for the sink. A spliced value's pages are read afterwards. */
    private <T> T decoding(
            Plan.Direct plan,
            RowDecoder decoder,
            BooleanSupplier wanted,
            Consumer<Row> sink,
            Function<Consumer<Row>, T> statement) {
        if (plan.readsPages()) {
            try (Spool spool = context.spools().open()) {
                RowSpool held = new RowSpool(spool);
                T result = statement.apply(held::add);
                held.drainTo(row -> {
                    if (wanted.getAsBoolean()) {
                        sink.accept(decoder.decode(row));
                    }
                });
                return result;
            }
        }
        ParallelDecoder rows = decoder.into(sink);
        T result = statement.apply(row -> {
            if (wanted.getAsBoolean()) {
                rows.accept(row);
            }
        });
        rows.end();
        return result;
    }

    Budget budget() {
        return new Budget(context.finishSettings().mostRows(), context.observer());
    }

    /** Doubles a window until it is enough, as it is once it has every bucket. */
    private Datum probe(Source.Reach reach) {
        int empty = new Selected(context, sources, reach.selection()).neverWritten(reach.descending());
        for (int more = 1; ; more *= 2) {
            Datum size = Datums.ofInteger(empty + more);
            Datum enough = withArguments(reach.parameter(), List.of(Parameter.of(size)))
                    .compute(new Source.Computed(reach.probe(), SqlType.BOOLEAN));
            if (Datums.toBoolean(requireNonNull(enough))) {
                return size;
            }
        }
    }

    private @Nullable Datum compute(Source.Computed constant) {
        List<Row> rows = new ArrayList<>();
        nesting++;
        try {
            run(constant.plan(), Formats.BINARY, rows::add);
        } finally {
            nesting--;
        }
        return Lists.ifPresent(rows.getFirst().raw(0), bytes -> new Datum(constant.type(), bytes));
    }
}
