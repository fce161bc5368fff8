package dev.blindfold.server.execute;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.sql.plan.Locks;
import dev.blindfold.sql.plan.Pipeline;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Runs a write whose rows pass through the proxy: lock and fetch, defaults, BEFORE ROW, generated columns, checks, seal,
 * write, AFTER ROW, AFTER STATEMENT, RETURNING.
 */
public final class RowPipeline {
    /** What the write has returned for a staged row. */
    private record Returned(StagedRow row, Row values) {}

    private final Context context;
    private final Pipeline pipeline;
    private final Plan.Staged plan;
    private final RowLoader loader;
    private final @Nullable RowTriggers triggers;
    private final @Nullable RowByRow singly;
    private final Execution execution;
    private final Formats formats;
    private final Consumer<Row> sink;
    private final List<Row> held = new ArrayList<>();
    private final IdentityHashMap<StagedRow, Pipeline.Violation> unfit = new IdentityHashMap<>();
    private final Budget budget = new Budget(Long.MAX_VALUE);
    private String tag = "";
    private long count;
    private long numbered;

    RowPipeline(Context context, Execution execution, Plan.Staged plan, Formats wanted, Consumer<Row> sink) {
        this.context = context;
        this.pipeline = plan.pipeline();
        this.plan = plan;
        this.sink = sink;
        loader = new RowLoader(context, execution, pipeline);
        triggers = Lists.ifPresent(pipeline.triggers(), fired -> new RowTriggers(context, pipeline, fired, loader));
        singly = Lists.ifPresent(
                pipeline.triggers(), fired -> new RowByRow(context, fired.table(), loader, pipeline.conflicts()));
        this.execution = execution;
        if (pipeline.width() > 0 && !wanted.fits(pipeline.width())) {
            throw new SqlException(SqlState.PROTOCOL_VIOLATION, "bind message has the wrong number of result formats");
        }
        formats = !isNumbered()
                ? wanted
                : new Formats(Lists.generate(
                        pipeline.returned(),
                        i -> i < pipeline.width()
                                ? wanted.isBinary(i)
                                : i > pipeline.width()
                                        && requireNonNull(triggers).isBinary(i - pipeline.width() - 1)));
    }

    String run() {
        start();
        add(loader.fetch(), rows -> rows);
        return end();
    }

    void post(Consumer<String> done) {
        List<StagedRow> rows = loader.fetch();
        loader.fill(pipeline.defaults(), rows);
        loader.post(plan, prepare(rows, pipeline.changes()), done);
    }

    void start() {
        if (triggers != null) {
            triggers.start();
        }
    }

    /** Takes some of the statement's rows all the way into the table. The filter sees them with their defaults. */
    void add(List<StagedRow> given, UnaryOperator<List<StagedRow>> filter) {
        loader.fill(pipeline.defaults(), given);
        List<StagedRow> rows = filter.apply(given);
        if (triggers == null || !triggers.rowAtATime() || rows.isEmpty()) {
            process(rows);
            return;
        }
        for (StagedRow row : rows.subList(0, rows.size() - 1)) {
            long before = count;
            requireNonNull(singly).early(row, () -> {
                process(List.of(row));
                return count > before;
            });
        }
        process(List.of(rows.getLast()));
    }

    /** Returns the command tag. */
    String end() {
        if (triggers != null) {
            execution.afterWrites(triggers::end);
        }
        held.forEach(sink);
        Pipeline.Triggered fired = pipeline.triggers();
        return (fired != null && fired.tag() != null ? fired.tag() : tag) + " " + count;
    }

    long count() {
        return count;
    }

    private void process(List<StagedRow> fetched) {
        fetched.forEach(row -> row.setNumber(numbered++));
        List<StagedRow> rows = prepare(fetched, pipeline.changes());
        List<Returned> returned = new ArrayList<>();
        Pipeline.Conflicts conflicts = pipeline.conflicts();
        if (conflicts != null) {
            upsert(rows, conflicts, returned);
        } else if (send(rows, returned) < rows.size()) {
            if (triggers != null) {
                triggers.passedOver();
            }
            requireUnchanged(rows);
        }
        if (triggers != null && !isNumbered()) {
            rows.forEach(row -> triggers.after(row, List.of()));
        }
        // The database returns the rows of a join, or of a second round, in an order of its own.
        returned.sort(Comparator.comparingLong(it -> it.row().number()));
        for (Returned it : returned) {
            Pipeline.Violation violation = unfit.get(it.row());
            if (violation != null) {
                throw it.row().blame(violation.error());
            }
            List<byte @Nullable []> values = it.values().values();
            if (triggers != null) {
                triggers.after(it.row(), values.subList(pipeline.width() + 1, values.size()));
            }
            emit(withRelayed(values.subList(0, pipeline.width()), it.row()));
        }
    }

    private Row withRelayed(List<byte @Nullable []> returned, StagedRow row) {
        List<byte @Nullable []> values = new ArrayList<>(returned);
        pipeline.relayed()
                .forEach((output, column) -> values.set(
                        output,
                        Lists.ifPresent(
                                loader.datum(row, column),
                                value -> formats.isBinary(output)
                                        ? value.bytes()
                                        : context.values().print(value))));
        return new Row(values);
    }

    /** Returns the rows that triggers have not dropped. */
    private List<StagedRow> prepare(List<StagedRow> fetched, List<Pipeline.Change> changes) {
        List<StagedRow> rows = triggers == null ? fetched : triggers.before(fetched, changes);
        for (Pipeline.Change change : changes) {
            if (!Lists.any(rows, row -> row.holds(change.guard()))) {
                continue;
            }
            if (change.generated() != null) {
                loader.fill(change.generated(), rows);
            }
            if (change.checks() != null) {
                loader.run(
                        change.checks(),
                        rows,
                        Formats.TEXT,
                        failed -> requirePassed(rows.get(failed.integer(0)), failed, change.violations()));
            }
        }
        return rows;
    }

    private void requirePassed(StagedRow row, Row failed, List<Pipeline.Violation> violations) {
        unfit.remove(row);
        for (int i = 0; i < violations.size(); i++) {
            if (failed.flag(i + 1)) {
                if (!violations.get(i).ifWritten()) {
                    throw row.blame(violations.get(i).error());
                }
                unfit.putIfAbsent(row, violations.get(i));
            }
        }
    }

    /** A conflict that was not foreseen leaves its row locked, so a second round is the last. */
    private void upsert(List<StagedRow> rows, Pipeline.Conflicts conflicts, List<Returned> returned) {
        if (conflicts.locate() != null && !rows.isEmpty()) {
            loader.fill(conflicts.locate(), rows);
            if (singly != null && singly.meetsEarlier(rows.getFirst())) {
                throw secondTime();
            }
        }
        List<StagedRow> missed = round(rows, conflicts, returned, new ArrayList<>());
        if (missed.isEmpty()) {
            return;
        }
        List<StagedRow> hidden = new ArrayList<>();
        if (!round(missed, conflicts, returned, hidden).isEmpty()) {
            throw secondTime();
        }
        if (!hidden.isEmpty() && !conflicts.conditional()) {
            throw new SqlException(
                    SqlState.INSUFFICIENT_PRIVILEGE, "new row violates row-level security policy (USING expression)");
        }
    }

    private static SqlException secondTime() {
        return new SqlException(
                SqlState.CARDINALITY_VIOLATION, "ON CONFLICT DO UPDATE command cannot affect row a second time");
    }

    /**
     * Returns the rows that met an unforeseen conflict, with its address.
     *
     * @param passedOver gets the rows whose DO UPDATE was not computed
     */
    private List<StagedRow> round(
            List<StagedRow> rows, Pipeline.Conflicts conflicts, List<Returned> returned, List<StagedRow> passedOver) {
        int guard = conflicts.change().guard();
        if (rows.stream().anyMatch(row -> row.get(conflicts.tuple()) != null)) {
            loader.fill(conflicts.compute(), rows);
            rows.stream().filter(row -> !row.holds(guard)).forEach(passedOver::add);
            loader.fill(
                    pipeline.defaults().stream()
                            .filter(it -> it.guard() == guard)
                            .toList(),
                    rows);
            prepare(rows, List.of(conflicts.change()));
        }
        if (send(rows, returned) == rows.size()) {
            return List.of();
        }
        String noted = context.database()
                .query(
                        "SELECT pg_catalog.concat(pg_catalog.current_setting($1, true)), pg_catalog.set_config($1, '', true)",
                        Pipeline.UNFORESEEN)
                .getFirst()
                .text(0);
        List<String> words = noted.isEmpty() ? List.of() : List.of(noted.split(" ", -1));
        return Lists.generate(words.size() / 3, i -> {
            StagedRow row = rows.get(Integer.parseInt(words.get(3 * i)));
            row.set(guard, null);
            loader.set(
                    row,
                    conflicts.table(),
                    context.values().parse(words.get(3 * i + 1).getBytes(UTF_8), SqlType.OID));
            loader.set(
                    row,
                    conflicts.tuple(),
                    context.values().parse(words.get(3 * i + 2).getBytes(UTF_8), SqlType.TID));
            return row;
        });
    }

    /** Returns how many rows were written. */
    private long send(List<StagedRow> rows, List<Returned> returned) {
        Consumer<Row> receiver = isNumbered()
                ? row -> returned.add(new Returned(rows.get(row.integer(pipeline.width())), budget.count(row)))
                : this::emit;
        Supplier<String> statement = () -> loader.write(plan, rows, formats, receiver);
        String done = triggers == null ? statement.get() : triggers.writing(statement);
        int space = done.lastIndexOf(' ');
        long written = Long.parseLong(done.substring(space + 1));
        tag = done.substring(0, space);
        count += written;
        return written;
    }

    /** The write has passed over some rows. That must not be because they have moved. */
    private void requireUnchanged(List<StagedRow> rows) {
        Locks.Table unlocked = pipeline.unlocked();
        if (unlocked != null) {
            new RowVersions(context, unlocked)
                    .requireUnchanged(Lists.map(
                            rows,
                            row -> new RowVersions.Address(
                                    text(row, unlocked.address()), text(row, unlocked.address() + 1))));
        } else if (triggers != null
                && triggers.rowAtATime()
                && !pipeline.address().isEmpty()) {
            throw new SqlException(
                    SqlState.TRIGGERED_DATA_CHANGE_VIOLATION,
                    "tuple to be updated was already modified by an operation triggered by the current command");
        }
    }

    private String text(StagedRow row, int column) {
        return new String(context.values().print(requireNonNull(loader.datum(row, column))), UTF_8);
    }

    private void emit(Row row) {
        if (pipeline.width() == 0) {
            return;
        }
        if (triggers == null) {
            sink.accept(row);
        } else {
            held.add(budget.count(row));
        }
    }

    private boolean isNumbered() {
        return pipeline.returned() > pipeline.width();
    }
}
