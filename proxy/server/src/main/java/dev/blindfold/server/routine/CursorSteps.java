package dev.blindfold.server.routine;

import dev.blindfold.server.execute.Value;
import dev.blindfold.sql.bind.Callees;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.StatementKind;
import dev.blindfold.sql.routine.Place;
import dev.blindfold.sql.routine.Sql;
import dev.blindfold.sql.routine.Step;
import dev.blindfold.sql.routine.Variable;
import dev.blindfold.values.Datums;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** OPEN, FETCH, MOVE and CLOSE. A routine's cursor is one of the session's, so its caller can read it too. */
final class CursorSteps {
    private final Interpreter interpreter;
    private final Frame frame;
    private final Embedded sql;

    CursorSteps(Interpreter interpreter, Frame frame, Embedded sql) {
        this.interpreter = interpreter;
        this.frame = frame;
        this.sql = sql;
    }

    /** For a cursor whose rows are read by FETCH, and by a loop into these variables if there are any. */
    void open(Variable cursor, String scroll, Step.Source source, List<Place> loop) {
        List<Job> jobs = sql.jobs(source, Job.ALL);
        if (jobs.size() != 1) {
            throw new SqlException("42P11", "cannot open multi-query plan as cursor");
        }
        Job job = jobs.getFirst();
        Runner runner = interpreter.runner();
        ParsedStatement statement = runner.statement(job.sql());
        if (!statement.is(StatementKind.SELECT)
                || Callees.mayBeIn(statement, interpreter.context().catalog())) {
            List<Value> rows = new ArrayList<>();
            job = Job.of(Splicing.query(sql.run(meant(job, cursor, loop)), rows, interpreter), rows);
        }
        if (frame.get(cursor.slot()).isNull()) {
            if (cursor.constant()) {
                throw new SqlException("22005", "variable \"" + cursor.name() + "\" is declared CONSTANT");
            }
            sql.assign(Place.of(cursor), Value.Scalar.text(interpreter.newCursorName()));
        }
        interpreter.host().requireBlock();
        runner.run(meant(
                new Job(
                        "DECLARE %s %s CURSOR FOR %s".formatted(name(cursor), scroll, job.sql()),
                        job.values(),
                        job.literals(),
                        job.given(),
                        0),
                cursor,
                loop));
    }

    private Job meant(Job query, Variable cursor, List<Place> loop) {
        Job job = sql.meant(query, loop);
        for (Step step : frame.code().kind() == 'b' ? frame.program().steps() : List.<Step>of()) {
            if (step instanceof Step.Fetch it && it.cursor().slot() == cursor.slot()) {
                job = sql.meant(job, it.into());
            }
        }
        return job;
    }

    Table fetch(Variable cursor, String verb, String direction, @Nullable Sql count) {
        Value.Scalar number = count == null ? null : sql.value(count, SqlType.BIGINT);
        if (number != null && number.isNull()) {
            throw new SqlException("22004", "relative or absolute cursor position is null");
        }
        String steps = number == null ? "" : Long.toString(Datums.toLong(number.datum()));
        return interpreter.runner().run("%s %s %s FROM %s".formatted(verb, direction, steps, name(cursor)), List.of());
    }

    void close(Variable cursor) {
        interpreter.runner().run("CLOSE " + name(cursor), List.of());
    }

    private String name(Variable cursor) {
        Value value = frame.get(cursor.slot());
        String name = interpreter.conversions().text(value);
        if (name == null) {
            throw new SqlException("22004", "cursor variable \"" + cursor.name() + "\" is null");
        }
        EncryptedColumn secret = value.secret();
        if (secret != null) {
            throw SqlException.refusal(
                    "a cursor cannot be named by a value of encrypted column " + secret.name(),
                    "Give it another name.");
        }
        return Name.quote(name);
    }
}
