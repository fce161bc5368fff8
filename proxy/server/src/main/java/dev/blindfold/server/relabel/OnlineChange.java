package dev.blindfold.server.relabel;

import dev.blindfold.server.table.Change;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.sql.catalog.Label;
import dev.blindfold.sql.catalog.LabelParser;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Labels a column, or rotates its key, while applications go on using its table. The values are encrypted into a {@link
 * RewriteStage}, and one transaction, the switch, then has the database rewrite the table from it. Until then the table is not
 * touched, so the job may be killed at any point, and run again to resume.
 */
public final class OnlineChange {
    /** Told how far a step has come. */
    public interface Progress {
        void report(String step, long done, long total);
    }

    private static final int PAGES_PER_BATCH = 64;
    private static final int FEW_ROWS = 200;
    private static final int MOST_PASSES = 10;
    private static final int ATTEMPTS = 100;
    private static final int MOST_REWRITES = 3;
    private static final Duration PAUSE = Duration.ofMillis(250);
    private static final int MOST_PAUSES = 8;
    private static final Set<String> RETRIED =
            Set.of(SqlState.LOCK_NOT_AVAILABLE, SqlState.OBJECT_IN_USE, "40P01", SqlState.SERIALIZATION_FAILURE);

    /**
     * A killed job's statement would run on, with its locks, unless the database watches the socket, which it cannot on
     * every platform. Only {@link SwitchLocks} waits for a lock: any other step gives way at once.
     */
    private static final String ENTER = """
            DO $$
            BEGIN
                BEGIN
                    SET client_connection_check_interval = '1s';
                EXCEPTION WHEN invalid_parameter_value THEN
                END;
                SET lock_timeout = '5s';
                PERFORM pg_advisory_lock(hashtextextended('blindfold online change', 0));
                SET lock_timeout = '10ms';
            END $$""";

    private static final String PAGES =
            SchemaWork.TREE + "SELECT max(pg_relation_size(oid)) / current_setting('block_size')::int FROM tree";

    private final OperatorSession session;
    private final Progress progress;

    public OnlineChange(OperatorSession session, Progress progress) {
        this.session = session;
        this.progress = progress;
    }

    /**
     * Does the job, or resumes it.
     *
     * @param column {@code [schema.]table.column}, as in SQL
     * @param label null to keep the label and make a new key
     * @param offline whether to do all the work in one transaction, which waits for its locks
     * @return how long the final transaction took, during which the tables were locked
     */
    public Duration run(String column, @Nullable Label label, boolean offline) {
        TableColumn subject = session.transact(() -> Labelling.find(new SchemaWork(session), column));
        String job = (label == null ? "key rotate " : "encrypt ")
                + subject.table().name().sql() + "." + subject.quoted()
                + (label == null ? "" : " '" + LabelParser.print(label) + "'");
        enter();
        try {
            boolean resumes = isUnfinished(job);
            // A label on a column of large objects changes the objects, so there is nothing to stage.
            boolean atOnce = offline || (label != null && ObjectLabels.namesObjects(subject.column()));
            if (atOnce || !resumes) {
                patiently(JobColumn::dropAll);
            }
            if (atOnce) {
                return timed(() -> perform(work -> {
                    work.execute("SET LOCAL lock_timeout TO DEFAULT");
                    change(new Labelling(work), subject, label);
                }));
            }
            if (!resumes) {
                patiently(work -> {
                    work.onlyPlan();
                    change(new Labelling(work, changes -> JobColumn.begin(work, job, changes)), subject, label);
                    return true;
                });
            }
            List<JobColumn> columns = patiently(JobColumn::all);
            return columns.isEmpty() ? Duration.ZERO : complete(columns);
        } catch (SqlException e) {
            if (e.state().equals(SqlState.FEATURE_NOT_SUPPORTED)) {
                patiently(JobColumn::dropAll);
            }
            throw e;
        }
    }

    /** Drops what an unfinished job has left, and returns whether there was any. */
    public boolean abandon() {
        enter();
        return patiently(JobColumn::dropAll);
    }

    /** Whether this job was begun, and what it did is still of use. */
    private boolean isUnfinished(String job) {
        List<JobColumn> columns = patiently(JobColumn::all);
        if (!patiently(
                work -> columns.stream().allMatch(column -> column.change(work).isPresent()))) {
            return false;
        }
        for (JobColumn other : columns) {
            if (!other.job().equals(job)) {
                throw new SqlException(
                                SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE,
                                "another job is unfinished: blindfold " + other.job())
                        .with(SqlException.HINT, "Run it again, or give it up with: blindfold encrypt --abandon");
            }
        }
        return !columns.isEmpty();
    }

    private Duration complete(List<JobColumn> columns) {
        columns.forEach(this::fill);
        SwitchLocks locks = new SwitchLocks();
        AtomicInteger rewrites = new AtomicInteger();
        Duration blocked = retrying(() -> {
            perform(OutsideSnapshots::outlast);
            columns.forEach(this::catchUp);
            perform(locks::dislodgeVacuum);
            return timed(() -> perform(work -> switchOver(work, columns, locks, rewrites)));
        });
        columns.forEach(this::analyze);
        return blocked;
    }

    private void switchOver(SchemaWork work, List<JobColumn> columns, SwitchLocks locks, AtomicInteger rewrites) {
        // All are marked before any is locked, or a statement that waits for a lock would be cancelled.
        work.editor()
                .begin(columns.stream().map(column -> column.column().table()).toList());
        locks.take(work, changesOf(work, columns));
        try {
            List<Change> changes = changesOf(work, columns);
            changes.stream()
                    .map(Change::column)
                    .filter(column -> column.encrypted() == null)
                    .forEach(new ObjectLabels(work)::encryptNamedByText);
            Conversion.run(work, changes);
            OutsideSnapshots.outlast(work);
        } catch (SqlException e) {
            // Each of these has blocked the tables for nothing.
            if (RETRIED.contains(e.state()) && rewrites.incrementAndGet() == MOST_REWRITES) {
                throw new SqlException(
                                SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE,
                                "the switch had to give way " + MOST_REWRITES + " times: " + e.text())
                        .with(SqlException.HINT, "Run the command again to resume, or add --offline.");
            }
            throw e;
        }
    }

    /** Goes on from the last page that was staged. */
    private void fill(JobColumn column) {
        String name = "encrypting " + patiently(work -> changeOf(work, column).column());
        long pages = patiently(work -> work.query(
                        PAGES,
                        SchemaWork.oid(changeOf(work, column).column().table().oid()))
                .getFirst()
                .number(0));
        for (long page = patiently(work -> stageOf(work, column).nextPage()); page < pages; page += PAGES_PER_BATCH) {
            progress.report(name, page, pages);
            long first = page;
            patiently(work -> stageOf(work, column).fillPages(first, first + PAGES_PER_BATCH));
        }
        patiently(work ->
                work.query("ANALYZE " + RewriteStage.nameFor(column.entry()).sql() + " (relation, place, file)"));
        progress.report(name, pages, pages);
    }

    private void catchUp(JobColumn column) {
        long staged = Long.MAX_VALUE;
        for (int pass = 0; pass < MOST_PASSES && staged > FEW_ROWS; pass++) {
            staged = step(work -> stageOf(work, column).catchUp());
        }
    }

    /** The rewrite has dropped the column's statistics. The job is done, so a busy table is left to autovacuum. */
    private void analyze(JobColumn column) {
        try {
            step(work -> work.query("ANALYZE (SKIP_LOCKED) "
                    + work.relation(column.column().table()).name().sql()));
        } catch (SqlException e) {
            if (!RETRIED.contains(e.state())) {
                throw e;
            }
        }
    }

    private <T> T patiently(Function<SchemaWork, T> action) {
        return retrying(() -> step(action));
    }

    private <T> T retrying(Supplier<T> steps) {
        for (int attempt = 1; ; attempt++) {
            try {
                return steps.get();
            } catch (SqlException e) {
                if (!RETRIED.contains(e.state()) || attempt == ATTEMPTS) {
                    throw e;
                }
                progress.report("waiting: " + e.text(), attempt, ATTEMPTS);
                LockSupport.parkNanos(
                        PAUSE.multipliedBy(Math.min(attempt, MOST_PAUSES)).toNanos());
            }
        }
    }

    private <T> T step(Function<SchemaWork, T> action) {
        return session.transact(() -> {
            SchemaWork work = new SchemaWork(session);
            return work.internally(() -> action.apply(work));
        });
    }

    private void perform(Consumer<SchemaWork> action) {
        step(work -> {
            action.accept(work);
            return true;
        });
    }

    private void enter() {
        try {
            step(work -> work.query(ENTER));
        } catch (SqlException e) {
            throw e.state().equals(SqlState.LOCK_NOT_AVAILABLE)
                    ? new SqlException(
                            SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE,
                            "another encryption or rotation is running on this database")
                    : e;
        }
    }

    private static RewriteStage stageOf(SchemaWork work, JobColumn column) {
        return RewriteStage.lasting(work, changeOf(work, column));
    }

    private static List<Change> changesOf(SchemaWork work, List<JobColumn> columns) {
        return columns.stream().map(column -> changeOf(work, column)).toList();
    }

    private static Change changeOf(SchemaWork work, JobColumn column) {
        return column.change(work)
                .orElseThrow(() -> new SqlException(
                                SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE,
                                "column " + column.column().name()
                                        + " was altered while it was being encrypted, and stays as it is")
                        .with(SqlException.HINT, "Run the command again to start afresh."));
    }

    private static void change(Labelling labelling, TableColumn subject, @Nullable Label label) {
        if (label == null) {
            labelling.rotate(subject);
        } else {
            labelling.label(subject, label);
        }
    }

    private static Duration timed(Runnable action) {
        long start = System.nanoTime();
        action.run();
        return Duration.ofNanos(System.nanoTime() - start);
    }
}
