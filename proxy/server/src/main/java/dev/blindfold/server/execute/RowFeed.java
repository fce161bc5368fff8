package dev.blindfold.server.execute;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.plan.Pipeline;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.planner.Planned;
import dev.blindfold.sql.write.CopyPlanner;
import dev.blindfold.values.Datum;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Hands the rows of a COPY to the {@link RowPipeline}, a batch at a time. Fields go by their position in the COPY. */
public final class RowFeed {
    private final Pipeline plan;
    private final RowLoader loader;
    private final RowPipeline pipeline;
    private List<StagedRow> rows = new ArrayList<>();
    private long passed;
    private Budget budget = new Budget(Long.MAX_VALUE);
    private long taken;

    public RowFeed(Context context, ParsedStatement source, Planned planned) {
        Execution execution = new Execution(context, source, planned, List.of());
        Plan.Staged staged = (Plan.Staged) planned.plan();
        plan = staged.pipeline();
        loader = new RowLoader(context, execution, plan);
        pipeline = new RowPipeline(context, execution, staged, Formats.TEXT, _ -> {});
    }

    public void start() {
        pipeline.start();
    }

    /** Begins a row. The origin adds its place in the file to an error that is known to be the row's. */
    public void next(UnaryOperator<SqlException> origin) {
        rows.add(new StagedRow(plan.columns().size(), origin));
    }

    /** A value of unknown type is the text of a plain field. */
    public void set(int field, @Nullable Datum value) {
        int column = CopyPlanner.value(field);
        StagedRow row = rows.getLast();
        if (value != null && value.type().equals(SqlType.UNKNOWN)) {
            row.set(column, value.bytes());
        } else {
            loader.set(row, column, value);
        }
        budget.count(new Row(Collections.singletonList(row.get(column))));
    }

    /** Returns false if the field's column has no default. */
    public boolean takeDefault(int field) {
        int flag = CopyPlanner.defaulted(field);
        rows.getLast().set(flag, new byte[] {1});
        return plan.defaults().stream().anyMatch(it -> it.guard() == flag);
    }

    /** Writes the rows that have been added since the last call. */
    public void write() {
        pipeline.add(rows, all -> {
            List<StagedRow> kept = wanted(all);
            passed += kept.size();
            return kept;
        });
        rows = new ArrayList<>();
        budget = new Budget(Long.MAX_VALUE);
    }

    /** Returns how many rows were written. */
    public long end() {
        pipeline.end();
        // Unlike INSERT, COPY counts a row whatever an INSTEAD OF trigger returns.
        return plan.triggers() != null && plan.triggers().tag() != null ? passed : pipeline.count();
    }

    /** How many rows have passed the condition. */
    public long taken() {
        return taken;
    }

    private List<StagedRow> wanted(List<StagedRow> all) {
        List<StagedRow> wanted = passing(all);
        taken += wanted.size();
        return wanted;
    }

    private List<StagedRow> passing(List<StagedRow> all) {
        if (plan.source().width() == 0) {
            return all;
        }
        BitSet met = new BitSet();
        loader.run(plan.source().plan(), all, Formats.TEXT, row -> met.set(row.integer(0)));
        return met.stream().mapToObj(all::get).toList();
    }
}
