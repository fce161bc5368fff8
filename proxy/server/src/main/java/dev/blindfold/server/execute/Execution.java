package dev.blindfold.server.execute;

import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.pgwire.observe.Stage;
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
import dev.blindfold.values.Description;
import dev.blindfold.values.Settings;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One run of a plan, with its parameters bound. */
public final class Execution {
    private final Context context;
    private final ParsedStatement source;
    private final List<Parameter> arguments;
    private final @Nullable Literals literals;
    private final Sources sources;
    private final Interruption interruption;
    private @Nullable StagedRows staged;

    /** Read-modify-write is hot, and its two statements cost more to plan than to run. */
    private boolean repeated;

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
                    .refusal("It would be finished outside the database, but " + FinishSettings.FINISH + " is off.");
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
        this.sources = new Sources(context, typed, literals == null ? Map.of() : literals.values(), this::compute);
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
    /** Runs a plan to its end, and returns the command tag. The sink must not use the database. */
    public String run(Plan plan, Formats formats, Consumer<Row> sink) {
        return switch (plan) {
            case Plan.Direct it -> {
                List<Parameter> parameters = parameters(it);
                interruption.check();
                yield run(it, it.text(), parameters, formats, sink);
            }
            case Plan.Finished it -> {
                try (var _ = context.observer().time(Stage.FINISH)) {
                    yield finish(it, formats, sink);
                }
            }
            case Plan.Staged it -> {
                repeated = true;
                StagedRows rows = new StagedRows(context, sources, it.columns(), interruption);
                Budget budget = budget();
                run(it.source(), rows.formats(), row -> rows.add(budget.count(row)));
                staged = rows;
                yield run(it.write(), formats, sink);
            }
            case Plan.Upsert it -> new UpsertRun(context, this, it, formats, sink).run();
        };
    }

    /** Runs a statement that returns a direct plan's rows: the plan's own, or a FETCH from a cursor over it. */
    public String run(
            Plan.Direct plan, Printed statement, List<Parameter> parameters, Formats formats, Consumer<Row> sink) {
        RowDecoder decoder = decoder(plan, formats);
        Request request = request(statement.sql(), parameters, decoder.databaseFormats());
        context.observer().sending(statement.sql());
        List<Row> held = new ArrayList<>();
        Budget budget = new Budget(Long.MAX_VALUE);
        Consumer<Row> receiver =
                plan.readsPages() ? row -> held.add(budget.count(row)) : row -> sink.accept(decoder.decode(row));
        String tag = RewrittenErrors.explaining(
                statement,
                source,
                () -> repeated
                        ? context.database().runRepeated(request, receiver)
                        : context.database().run(request, receiver));
        held.forEach(row -> sink.accept(decoder.decode(row)));
        return tag;
    }

    /** Encrypts the constants. This may use the database. */
    public List<Parameter> parameters(Plan.Direct plan) {
        try (var _ = context.observer().time(Stage.ENCRYPT)) {
            return Lists.map(plan.slots(), new SlotFiller(context, sources, arguments, staged, interruption)::fill);
        }
    }

    /** A statement of the plan's, whose literals mean what they did when the client's was prepared. */
    public Request request(String sql, List<Parameter> parameters, Formats formats) {
        if (literals == null) {
            return new Request(sql, parameters, formats);
        }
        Settings then = literals.settings();
        Settings now = context.settings();
        return new Request(
                sql,
                parameters,
                formats,
                Lists.map(
                        then.differences(now, Settings.READING),
                        name -> new Request.Changed(name, then.get(name), now.get(name))));
    }

    public RowDecoder decoder(Plan.Direct plan, Formats formats) {
        return new RowDecoder(context, sources, plan, formats);
    }

    Sources sources() {
        return sources;
    }

    private String finish(Plan.Finished plan, Formats formats, Consumer<Row> sink) {
        List<Parameter> parameters = Lists.concat(Lists.map(plan.arguments(), arguments::get), fetch(plan, formats));
        List<Boolean> binary = Lists.generate(plan.fields().size(), formats::isBinary);
        List<Plan.Carrier> opaque =
                plan.carriers().stream().filter(Plan.Carrier::isOpaqueOutput).toList();
        opaque.forEach(carrier -> binary.set(carrier.output(), true));
        long[] count = {0};
        Settings settings = context.settings();
        Request request = request(plan.text().sql(), parameters, new Formats(binary));
        RewrittenErrors.explaining(
                plan.text(),
                source,
                () -> context.finisher()
                        .use(
                                settings,
                                channel -> channel.run(request, row -> {
                                    count[0]++;
                                    for (Plan.Carrier carrier : opaque) {
                                        row.values()
                                                .set(
                                                        carrier.output(),
                                                        Lists.ifPresent(
                                                                row.raw(carrier.output()),
                                                                bytes -> Arrays.copyOfRange(
                                                                        bytes, carrier.prefix(), bytes.length)));
                                    }
                                    sink.accept(row);
                                })));
        return plan.tag() + " " + count[0];
    }

    private List<Parameter> fetch(Plan.Finished plan, Formats results) {
        if (plan.fetch() == null) {
            return List.of();
        }
        List<Plan.Carrier> carriers = plan.carriers();
        List<ArrayBuilder> arrays = Lists.map(carriers, carrier -> new ArrayBuilder(carrier.element()));
        Budget budget = budget();
        fetchRows(
                plan,
                new Formats(Lists.map(
                        carriers,
                        carrier -> (carrier.isOpaqueOutput() && carrier.prefix() == 0)
                                ? results.isBinary(carrier.output())
                                : !carrier.asText())),
                row -> {
                    for (Plan.Piece piece : plan.pieces()) {
                        if (!row.isNull(piece.first())) {
                            // A piece with no table is a value such as now(), not a row to finish.
                            if (piece.hasRows()) {
                                budget.count(row);
                            }
                            for (int i = piece.first();
                                    i < piece.first() + piece.carriers().size();
                                    i++) {
                                arrays.get(i).add(row.raw(i));
                            }
                        }
                    }
                });
        return Lists.map(arrays, ArrayBuilder::build);
    }

    /** An error in a value that only the fetch asked for is no error of the client's statement. */
    private void fetchRows(Plan.Finished plan, Formats formats, Consumer<Row> sink) {
        Plan.Direct fetch = requireNonNull(plan.fetch());
        List<Parameter> parameters = parameters(fetch);
        try {
            run(fetch, fetch.text(), parameters, formats, sink);
        } catch (SqlException e) {
            if (plan.eager() == null || !e.state().matches("(21|22|P0).*")) {
                throw e;
            }
            throw SqlException.refusal(
                            plan.eager(), "Label the columns of its conditions, so that the database can test them.")
                    .with(
                            SqlException.DETAIL,
                            "A subquery or function failed for a row that the statement might have skipped: "
                                    + e.getMessage());
        }
    }

    private Budget budget() {
        return new Budget(context.finishSettings().mostRows(), context.observer());
    }

    private @Nullable Datum compute(Source.Computed constant) {
        List<Row> rows = new ArrayList<>();
        run(constant.plan(), Formats.BINARY, rows::add);
        return Lists.ifPresent(rows.getFirst().raw(0), bytes -> new Datum(constant.type(), bytes));
    }
}
