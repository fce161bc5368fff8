package dev.blindfold.server.session;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.server.execute.Execution;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.command.Declaration;
import dev.blindfold.sql.command.Motion;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Description;
import dev.blindfold.values.Values;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A cursor whose rows the proxy computes and keeps. The database has an empty one of the same name, which decides how
 * long it lives. If it is held and a row fails, that one fails too, at the commit, with a mark in the message.
 */
final class FinishedCursor implements CursorReader {
    private static final AtomicLong OPENED = new AtomicLong();

    private final ClientState state;
    private final Declaration declaration;
    private final List<Description.Field> fields;
    private final Formats kept;
    private final ReadAhead ahead;
    private final String mark = "cursor " + OPENED.incrementAndGet() + " stopped by the proxy ";
    private Optional<SqlException> failure = Optional.empty();

    /** The number of the row that it is on, from 1. It is 0 before the first, and one too many after the last. */
    private long position;

    private boolean atEnd;

    private FinishedCursor(
            ClientState state, Declaration declaration, List<Description.Field> fields, Formats kept, ReadAhead ahead) {
        this.state = state;
        this.declaration = declaration;
        this.fields = fields;
        this.kept = kept;
        this.ahead = ahead;
    }

    static FinishedCursor open(
            ClientState state,
            Execution execution,
            Plan plan,
            List<Description.Field> fields,
            Declaration declaration) {
        // A value that the proxy can print is printed when it is fetched, under the settings of that moment.
        Formats kept = new Formats(
                Lists.map(fields, field -> BuiltinTypes.isPortable(field.type()) || declaration.isBinary()));
        ReadAhead ahead = ReadAhead.of(state, true, (spool, rows) -> execution.open(plan, kept, spool, rows));
        FinishedCursor cursor = new FinishedCursor(state, declaration, fields, kept, ahead);
        try {
            cursor.declare();
        } catch (RuntimeException e) {
            cursor.close();
            throw e;
        }
        return cursor;
    }

    @Override
    public String move(String sql, Motion motion, Formats formats, Consumer<Row> sink) {
        // This fails if a rollback has dropped the cursor.
        state.database().execute("MOVE 0 IN " + Name.quote(declaration.name()));
        ahead.resume();
        Consumer<Row> receiver = motion.silent() ? _ -> {} : printing(formats, sink);
        boolean onRow = position > 0 && !atEnd;
        long count = motion.count();
        if (motion.stays() && motion.silent()) {
            return motion.tag(onRow ? 1 : 0);
        }
        if (motion.stays() || motion.onlyLast()) {
            boolean refetches = !motion.stays() || onRow;
            boolean found = refetches && goTo(motion.absolute() ? absolute(count) : position + count);
            if (found) {
                receiver.accept(ahead.rows().get(position - 1));
            }
            return motion.tag(found ? 1 : 0);
        }
        long rows = 0;
        boolean rewinds = motion.silent() && count == -Long.MAX_VALUE && position == 0;
        for (; !rewinds && rows < Math.abs(count) && goTo(position + Long.signum(count)); rows++) {
            receiver.accept(ahead.rows().get(position - 1));
        }
        return motion.tag(rows);
    }

    @Override
    public Optional<List<String>> current(int count) {
        return position == 0 || atEnd
                ? Optional.empty()
                : Optional.of(Addresses.last(ahead.rows().get(position - 1), count));
    }

    @Override
    public Optional<SqlException> meaningOf(SqlException error) {
        return failure.filter(_ -> error.text().contains(mark));
    }

    @Override
    public void close() {
        ahead.close();
    }

    private void declare() {
        if (declaration.isHeld()) {
            failure = ahead.complete();
        }
        state.database()
                .execute(declaration.head()
                        + "SELECT pg_catalog.concat('%s', n)::pg_catalog.int4 FROM pg_catalog.generate_series(1, %s) AS n"
                                .formatted(mark, failure.isPresent() ? 1 : 0));
    }

    private long absolute(long count) {
        if (count >= 0) {
            return count;
        }
        requireScroll();
        ahead.has(Long.MAX_VALUE);
        return ahead.rows().size() + 1 + count;
    }

    /** Says whether there is a row there. */
    private boolean goTo(long target) {
        if (target <= position && !(target == 0 && position == 0)) {
            requireScroll();
        }
        boolean found = target > 0 && ahead.has(target - 1);
        atEnd = target > 0 && !found;
        position = atEnd ? ahead.rows().size() + 1 : Math.max(target, 0);
        if (declaration.isForwardOnly()) {
            ahead.rows().dropBefore(position - 1);
        }
        return found;
    }

    private void requireScroll() {
        if (declaration.isForwardOnly()) {
            throw new SqlException(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, "cursor can only scan forward")
                    .with(SqlException.HINT, "Declare it with SCROLL to move it backward.");
        }
    }

    private Consumer<Row> printing(Formats formats, Consumer<Row> sink) {
        for (int i = 0; i < fields.size(); i++) {
            if (!BuiltinTypes.isPortable(fields.get(i).type()) && formats.isBinary(i) != kept.isBinary(i)) {
                throw SqlException.refusal(
                        "a cursor that is finished outside the database cannot return column \""
                                + fields.get(i).name() + "\" in this format",
                        "Declare the cursor BINARY to fetch in binary, or cast the value to text.");
            }
        }
        Values values = state.values();
        return row -> {
            List<byte @Nullable []> printed = new ArrayList<>(row.values());
            for (int i = 0; i < fields.size(); i++) {
                byte[] bytes = row.raw(i);
                if (bytes != null && formats.isBinary(i) != kept.isBinary(i)) {
                    printed.set(i, values.print(new Datum(fields.get(i).type(), bytes)));
                }
            }
            sink.accept(new Row(printed));
        };
    }
}
