package dev.blindfold.server.execute;

import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.sql.plan.Pipeline;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Datum;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.Values;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Runs the queries of a {@link Pipeline}, and fills its rows with what they return. */
final class RowLoader {
    private final Context context;
    private final Execution execution;
    private final Pipeline pipeline;

    RowLoader(Context context, Execution execution, Pipeline pipeline) {
        this.context = context;
        this.execution = execution;
        this.pipeline = pipeline;
    }

    /** Runs a plan that reads these rows. */
    String run(Plan plan, List<StagedRow> rows, Formats formats, Consumer<Row> sink) {
        execution.stage(pipeline.number(), new StagedRows(context, execution, pipeline.columns(), rows));
        return execution.run(plan, formats, sink);
    }

    /** The same, for the statement that the rows are staged for. */
    String write(Plan.Staged plan, List<StagedRow> rows, Formats formats, Consumer<Row> sink) {
        if (rows.size() != 1 || plan.forOneRow() == null || !(plan.write() instanceof Plan.Direct write)) {
            return run(plan.write(), rows, formats, sink);
        }
        execution.stage(pipeline.number(), new StagedRows(context, execution, pipeline.columns(), rows));
        List<Parameter> parameters = execution.parameters(write);
        execution.interruption().check();
        return execution.run(write, plan.forOneRow(), parameters, formats, sink);
    }

    /** The same, without waiting for the answer. */
    void post(Plan.Staged plan, List<StagedRow> rows, Consumer<String> tag) {
        Plan.Direct write = requireNonNull(plan.lastStatement());
        execution.stage(pipeline.number(), new StagedRows(context, execution, pipeline.columns(), rows));
        execution.post(write, rows.size() == 1 && plan.forOneRow() != null ? plan.forOneRow() : write.text(), tag);
    }

    /** The rows of the source. Where a join finds a row to change several times, the first counts. */
    List<StagedRow> fetch() {
        List<StagedRow> rows = new ArrayList<>();
        Set<List<ByteBuffer>> addresses = new HashSet<>();
        List<@Nullable Row> fetched = new ArrayList<>(query(pipeline.source(), List.of()));
        for (int i = 0; i < fetched.size(); i++) {
            StagedRow row = new StagedRow(pipeline.columns().size());
            assign(pipeline.source(), requireNonNull(fetched.set(i, null)), row);
            if (pipeline.address().isEmpty()
                    || addresses.add(
                            Lists.map(pipeline.address(), it -> ByteBuffer.wrap(requireNonNull(row.get(it)))))) {
                rows.add(row);
            }
        }
        return rows;
    }

    void fill(Pipeline.Load load, List<StagedRow> rows) {
        for (Row fetched : query(load, rows)) {
            assign(load, fetched, rows.get(fetched.integer(0)));
        }
    }

    /** Has the database evaluate the defaults that each row takes. It goes row by row, since one may read another's sequence. */
    void fill(List<Pipeline.Default> all, List<StagedRow> rows) {
        List<Pipeline.Default> defaults = new ArrayList<>(all);
        defaults.removeIf(it -> !Lists.any(rows, row -> row.holds(it.guard())));
        if (defaults.isEmpty()) {
            return;
        }
        int width = defaults.size();
        StringBuilder taken = new StringBuilder();
        rows.forEach(row -> defaults.forEach(it -> taken.append(row.holds(it.guard()) ? '1' : '0')));
        List<String> values = Lists.generate(
                width,
                i ->
                        "CASE WHEN pg_catalog.get_bit($1::pg_catalog.varbit, pg_catalog.int4pl(n, %s)) OPERATOR(pg_catalog.=) 1 THEN %s END"
                                .formatted(i, defaults.get(i).sql()));
        String sql =
                "SELECT %s FROM pg_catalog.generate_series(0, pg_catalog.int4mi(pg_catalog.length($1::pg_catalog.varbit), 1), $2::pg_catalog.int4) AS n"
                        .formatted(String.join(", ", values));
        Formats formats = new Formats(
                Lists.map(defaults, it -> pipeline.columns().get(it.column()).isBinary()));
        Iterator<StagedRow> next = rows.iterator();
        context.database()
                .run(new Request(sql, Request.of(sql, taken.toString(), width).parameters(), formats), fetched -> {
                    StagedRow row = next.next();
                    for (int i = 0; i < width; i++) {
                        if (row.holds(defaults.get(i).guard())) {
                            row.set(defaults.get(i).column(), fetched.raw(i));
                        }
                    }
                });
    }

    @Nullable
    Datum datum(StagedRow row, int index) {
        byte[] bytes = index < 0 ? null : row.get(index);
        return bytes == null ? null : datum(bytes, pipeline.columns().get(index));
    }

    Datum datum(byte[] bytes, Pipeline.Column column) {
        return column.isBinary()
                ? new Datum(column.type(), bytes)
                : context.values().parse(bytes, column.type());
    }

    /** Stores a value as an assignment would. */
    void set(StagedRow row, int index, @Nullable Datum value) {
        Pipeline.Column column = pipeline.columns().get(index);
        row.set(index, Lists.ifPresent(value, given -> {
            Values values = context.values();
            Datum cast = given.type().equals(column.type())
                    ? given
                    : values.cast(given, column.type(), Values.Coercion.ASSIGNMENT);
            return column.isBinary() ? cast.bytes() : values.print(cast);
        }));
    }

    private List<Row> query(Pipeline.Load load, List<StagedRow> rows) {
        List<Boolean> binary = new ArrayList<>(Collections.nCopies(load.width(), false));
        for (Pipeline.Output output : load.outputs()) {
            binary.set(
                    output.output(),
                    !output.type().isOpen() && (!fits(output) || column(output).isBinary()));
        }
        List<Row> fetched = new ArrayList<>();
        Budget budget = execution.budget();
        run(load.plan(), rows, new Formats(binary), row -> fetched.add(budget.count(row)));
        return fetched;
    }

    private void assign(Pipeline.Load load, Row fetched, StagedRow row) {
        for (Pipeline.Output output : load.outputs()) {
            Pipeline.Column column = column(output);
            byte[] bytes = row.holds(column.guard()) ? fetched.raw(output.output()) : null;
            if (bytes == null || fits(output) || (output.type().isOpen() && !column.isBinary())) {
                row.set(output.column(), bytes);
            } else {
                set(
                        row,
                        output.column(),
                        output.type().isOpen()
                                ? context.values().parse(bytes, column.type())
                                : new Datum(output.type(), bytes));
            }
        }
    }

    private boolean fits(Pipeline.Output output) {
        SqlType type = column(output).type();
        return type.equals(output.type()) || type.equals(output.type().unmodified());
    }

    private Pipeline.Column column(Pipeline.Output output) {
        return pipeline.columns().get(output.column());
    }
}
