package dev.blindfold.server.routine;

import dev.blindfold.server.execute.Value;
import dev.blindfold.sql.routine.Place;
import dev.blindfold.sql.routine.Program;
import dev.blindfold.sql.routine.Sql;
import dev.blindfold.sql.routine.Step;
import dev.blindfold.sql.routine.Variable;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Datums;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.LongStream;

/** The turns of a loop that has begun. */
interface Course {
    /** Sets the loop's variables for the next turn, if there is one. */
    boolean advance();

    default void end() {}

    static Course of(Step.Course course, Interpreter interpreter, Frame frame, Embedded sql, CursorSteps cursors) {
        return switch (course) {
            case Step.While it -> () -> it.condition() == null || sql.holds(it.condition());
            case Step.Range it -> range(it, frame, sql);
            case Step.Elements it -> elements(it, interpreter.conversions(), frame, sql);
            case Step.Rows(List<Place> into, Step.Bound source)
            when opensCursor(frame) -> cursor(into, source, frame, sql, cursors);
            case Step.Rows it -> rows(it.into(), sql.run(it.source(), it.into(), Job.ALL), sql);
        };
    }

    /** A cursor would not outlast a COMMIT in the loop, and would keep {@link OneSnapshot} from checking a STABLE routine. */
    private static boolean opensCursor(Frame frame) {
        Program program = frame.program();
        return program.usesCurrentOf()
                || (!program.mayEndTransaction()
                        && (program.fetches() || frame.code().volatility() == 'v'));
    }

    private static Course rows(List<Place> into, Table table, Embedded sql) {
        if (table.rows().isEmpty()) {
            sql.receive(into, table);
        }
        return over(Lists.generate(table.rows().size(), table::row).iterator(), row -> sql.receive(into, row));
    }

    private static <T> Course over(Iterator<T> items, Consumer<T> assignment) {
        return () -> {
            if (!items.hasNext()) {
                return false;
            }
            assignment.accept(items.next());
            return true;
        };
    }

    private static Course range(Step.Range range, Frame frame, Embedded sql) {
        Value.Scalar from = bound(range.from(), "lower bound", sql);
        long first = Datums.toLong(from.datum());
        long last = Datums.toLong(bound(range.to(), "upper bound", sql).datum());
        Value.Scalar by =
                range.by() == null ? Value.Scalar.of(Datums.ofInteger(1)) : bound(range.by(), "BY value", sql);
        long step = Datums.toLong(by.datum());
        if (step <= 0) {
            throw new SqlException(SqlState.INVALID_PARAMETER_VALUE, "BY value of FOR loop must be greater than zero");
        }
        return over(
                LongStream.iterate(
                                first,
                                i -> range.reverse() ? i >= last : i <= last,
                                i -> range.reverse() ? i - step : i + step)
                        .iterator(),
                i -> frame.set(
                        range.counter().slot(),
                        Value.Scalar.of(Datums.ofInteger(i.intValue()))
                                .concealed(from.secret())
                                .concealed(by.secret())));
    }

    private static Value.Scalar bound(Sql expression, String what, Embedded sql) {
        Value.Scalar value = sql.value(expression, SqlType.INTEGER);
        if (value.isNull()) {
            throw new SqlException("22004", what + " of FOR loop cannot be null");
        }
        return value;
    }

    private static Course elements(Step.Elements loop, Conversions conversions, Frame frame, Embedded sql) {
        Value value = sql.given(loop.array(), loop.into().getFirst());
        String text = conversions.text(value);
        if (text == null) {
            throw new SqlException("22004", "FOREACH expression must not be null");
        }
        SqlType element = conversions
                .elementOf(value.type())
                .orElseThrow(() -> new SqlException(
                        SqlState.DATATYPE_MISMATCH,
                        "FOREACH expression must yield an array, not type " + BuiltinTypes.displayName(value.type())));
        ArrayValue array = ArrayValue.parse(text);
        if (loop.slice() > array.lengths().size()) {
            throw ArrayValue.error("slice dimension (%d) is out of the valid range 0..%d"
                    .formatted(loop.slice(), array.lengths().size()));
        }
        Place first = loop.into().getFirst();
        if (first.path().isEmpty()
                && conversions.elementOf(frame.typeOf(first.variable())).isPresent() != loop.slice() > 0) {
            throw new SqlException(
                    SqlState.DATATYPE_MISMATCH,
                    loop.slice() > 0
                            ? "FOREACH ... SLICE loop variable must be of an array type"
                            : "FOREACH loop variable must not be of an array type");
        }
        return over(array.slices(loop.slice()).iterator(), part -> {
            Value next = (loop.slice() > 0
                            ? conversions.printed(part.text(), value.type())
                            : conversions.printed(part.elements().getFirst(), element))
                    .concealed(value.secret());
            if (loop.into().size() > 1 && next instanceof Value.Row row) {
                sql.assign(loop.into(), row);
            } else {
                sql.assign(first, next);
            }
        });
    }

    private static Course cursor(List<Place> into, Step.Bound source, Frame frame, Embedded sql, CursorSteps cursors) {
        Variable cursor = source.cursor();
        Value name = frame.get(cursor.slot());
        cursors.open(cursor, source.declared().scroll(), source, into);
        Course rows = frame.program().usesCurrentOf() || frame.program().fetches()
                ? () -> {
                    Table table = cursors.fetch(cursor, "FETCH", "", null);
                    sql.receive(into, table);
                    return !table.rows().isEmpty();
                }
                : rows(into, cursors.fetch(cursor, "FETCH", "ALL", null), sql);
        return new Course() {
            @Override
            public boolean advance() {
                return rows.advance();
            }

            @Override
            public void end() {
                cursors.close(cursor);
                frame.set(cursor.slot(), name);
            }
        };
    }
}
