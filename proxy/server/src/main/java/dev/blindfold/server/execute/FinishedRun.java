package dev.blindfold.server.execute;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.pgwire.observe.Stage;
import dev.blindfold.server.batch.Batches;
import dev.blindfold.server.batch.Workbench;
import dev.blindfold.server.spool.RowSpool;
import dev.blindfold.server.spool.Spool;
import dev.blindfold.sql.batch.Batchable;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One run of a finished plan. The fetch is read in rounds: one for all its rows, unless a LIMIT or the reader may not
 * want them all. Rows go to a spool, so that the finishing database never waits for a client.
 */
final class FinishedRun implements Pulled {
    private static final int FIRST_ROUND = 256;
    private static final int GROWTH = 4;

    /** Rounds grow past this only while one request of the reader's lasts. */
    private static final int RESUMED_ROUND = 16_384;

    private static final int LONGEST_PULLED_ROUND = 1 << 20;
    private static final int LONGEST_ROUND = 1 << 24;

    private final Context context;
    private final Execution execution;
    private final Plan.Finished plan;
    private final Interruption interruption;
    private final Formats formats;
    private final List<Plan.Carrier> carriers;
    private final Spool spool;
    private final RowSpool answer;
    private final @Nullable Consumer<Row> reader;
    private final List<List<ArrayBuilder>> arrays;
    private final long mostRows;
    private final @Nullable SimpleRun simple;

    /** Null for as long as the proxy may compute the answer itself. */
    private @Nullable Batches batches;

    private SqlChannel.@Nullable Cursor cursor;
    private int round = FIRST_ROUND;
    private long fetched;

    /** What finishing gave during a round, whose other rows are then dropped. */
    private @Nullable SqlException failure;

    /** @param reader takes the rows out of the answer as they come; with none, they stay there and are pulled */
    FinishedRun(
            Context context,
            Execution execution,
            Plan.Finished plan,
            Formats formats,
            Spool spool,
            RowSpool answer,
            @Nullable Consumer<Row> reader) {
        this.context = context;
        this.execution = execution;
        this.plan = plan;
        this.interruption = execution.interruption();
        this.formats = formats;
        this.spool = spool;
        this.answer = answer;
        this.reader = reader;
        carriers = plan.carriers();
        arrays = Lists.map(plan.pieces(), piece -> Lists.map(piece.carriers(), it -> new ArrayBuilder(it.element())));
        mostRows = plan.fetch() == null ? 0 : context.finishSettings().mostRows();
        simple = plan.simple() == null || !execution.changedSettings().isEmpty()
                ? null
                : new SimpleRun(plan.simple(), context.values());
        if (simple == null) {
            batches = newBatches();
        } else if (plan.fetch() == null) {
            simple.add(new Row(List.of()));
        }
    }

    @Override
    public boolean advance() {
        try (var _ = context.observer().time(Stage.FINISH)) {
            boolean first = round == FIRST_ROUND;
            boolean more = plan.fetch() != null && fetchRound(plan.fetch());
            interruption.check();
            if (first && !more && finishHere()) {
                stop();
                return false;
            }
            interruption.watch(execution.isNested() ? null : context.database(), () -> finishRound(more));
            if (more && !isSatisfied()) {
                return true;
            }
            stop();
            return false;
        } catch (RuntimeException e) {
            if (batches != null && batches.isBusy()) {
                context.finisher().cancel();
            }
            throw e;
        } finally {
            if (batches != null) {
                batches.awaitThreads();
            }
        }
    }

    @Override
    public String tag() {
        return plan.tag() + " " + answer.size();
    }

    @Override
    public void restartClock() {
        interruption.restart();
        round = Math.min(round, RESUMED_ROUND);
    }

    @Override
    public void stop() {
        if (cursor != null) {
            cursor.close();
            cursor = null;
        }
    }

    private boolean isSatisfied() {
        return batches != null && batches.isSatisfied();
    }

    private Batches batches() {
        if (batches == null) {
            batches = newBatches();
        }
        return batches;
    }

    private Batches newBatches() {
        List<Parameter> arguments = Lists.map(plan.arguments(), execution::argument);
        List<Boolean> binary = Lists.generate(plan.fields().size(), formats::isBinary);
        carriers.stream().filter(Plan.Carrier::isOpaqueOutput).forEach(carrier -> binary.set(carrier.output(), true));
        List<Request.Changed> changed = execution.changedSettings();
        Workbench bench = new Workbench(
                context.finisher().prepare(context.settings(), plan.text().sql()),
                spool,
                (sql, answers) -> new Request(sql, arguments, answers ? new Formats(binary) : Formats.BINARY, changed),
                execution::explain,
                interruption::recheck,
                answer::add);
        List<SqlType> types =
                Lists.concat(Lists.map(arguments, Parameter::type), Lists.map(carriers, Plan.Carrier::array));
        return new Batches(bench, plan.query().withParameters(types), plan.text(), Lists.map(arrays, List::size));
    }

    /** Says whether the proxy could compute the whole answer. */
    private boolean finishHere() {
        List<Row> rows = simple == null || failure != null
                ? null
                : simple.answer(Lists.map(plan.arguments(), execution::argument), formats);
        if (rows != null) {
            rows.forEach(answer::add);
        }
        return rows != null;
    }

    private void finishRound(boolean more) {
        if (failure != null) {
            throw failure;
        }
        cutBatches();
        if (more && plan.flow() != null) {
            batches().advance(plan.flow().piece(), true);
        }
        if (!more || isSatisfied()) {
            batches().finish();
        }
    }

    /** Says whether the database has more rows. An error in a value that only the fetch asked for is not the client's. */
    private boolean fetchRound(Plan.Direct fetch) {
        try {
            return receive(fetch);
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

    private boolean receive(Plan.Direct fetch) {
        Formats wanted = new Formats(Lists.map(
                carriers,
                carrier -> carrier.isOpaqueOutput() ? formats.isBinary(carrier.output()) : !carrier.asText()));
        Batchable.Need need =
                plan.flow() == null ? Batchable.Need.ALL : plan.flow().need();
        // An Execute with a count of rows keeps the database from using its parallel workers.
        if (need == Batchable.Need.ALL || (need == Batchable.Need.ROW && reader != null)) {
            List<Parameter> parameters = execution.parameters(fetch);
            interruption.check();
            execution.run(fetch, fetch.text(), parameters, wanted, this::isWanted, this::collect);
            return false;
        }
        if (cursor == null) {
            cursor = execution.open(fetch, wanted, this::isWanted);
        }
        interruption.check();
        int rows = round;
        round = Math.min(round * GROWTH, reader == null ? LONGEST_PULLED_ROUND : LONGEST_ROUND);
        return cursor.fetch((int) Math.min(rows - 1, mostRows - fetched) + 1, this::collect);
    }

    private boolean isWanted() {
        return failure == null && !isSatisfied();
    }

    private void collect(Row row) {
        try {
            for (int i = 0; i < arrays.size() && isWanted(); i++) {
                if (!row.isNull(plan.pieces().get(i).first())) {
                    collect(row, i);
                }
            }
        } catch (SqlException e) {
            failure = e;
        }
    }

    private void collect(Row row, int index) {
        Plan.Piece piece = plan.pieces().get(index);
        // A piece with no table is a value such as now(), not a row to finish.
        if (piece.hasRows()) {
            Budget.requireRows(++fetched, mostRows);
            context.observer().finishing();
        }
        if (simple != null) {
            simple.add(row);
        }
        List<ArrayBuilder> columns = arrays.get(index);
        long bytes = 0;
        for (int i = 0; i < columns.size(); i++) {
            columns.get(i).add(row.raw(piece.first() + i));
            bytes += columns.get(i).bytes();
        }
        if (bytes >= Batches.BYTES) {
            interruption.recheck();
            if (plan.flow() != null && plan.flow().piece() == index) {
                cutBatches();
                batches().advance(index, false);
            } else {
                cutBatch(index);
            }
            if (reader != null) {
                answer.drainTo(reader);
            }
        }
    }

    private void cutBatches() {
        for (int i = 0; i < arrays.size(); i++) {
            cutBatch(i);
        }
    }

    private void cutBatch(int index) {
        List<ArrayBuilder> columns = arrays.get(index);
        if (columns.getFirst().bytes() > 0) {
            List<byte @Nullable []> built = new ArrayList<>();
            columns.forEach(column -> built.add(column.build().bytes()));
            batches().add(index, built);
            columns.forEach(ArrayBuilder::clear);
        }
    }
}
