package dev.blindfold.server.batch;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.Piecewise;
import dev.blindfold.server.finisher.Worker;
import dev.blindfold.server.spool.Spool;
import dev.blindfold.sql.batch.Step;
import dev.blindfold.sql.print.Printed;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Consumer;

/**
 * What the phases of one statement share.
 *
 * @param request makes a request of a query's text, given whether its rows are the statement's own
 * @param check gives an error if the statement is to stop
 * @param answer gets the statement's rows
 */
public record Workbench(
        Worker worker,
        Spool spool,
        BiFunction<String, Boolean, Request> request,
        BiFunction<SqlException, Printed, SqlException> explanation,
        Runnable check,
        Consumer<Row> answer) {
    /** Runs a query on the tables that it reads. May be called from any thread. */
    void run(Step.Sql sql, List<SqlType> types, List<ArrayTable> tables, boolean answers, Consumer<Row> sink) {
        check.run();
        List<Piecewise> arrays = new ArrayList<>();
        long bytes = 0;
        for (int i = 0; i < tables.size(); i++) {
            ArrayTable table = sql.reads().contains(i)
                    ? tables.get(i)
                    : new ArrayTable(tables.get(i).width());
            bytes += table.bytes();
            requireRoom(bytes);
            arrays.addAll(Lists.generate(table.width(), table::column));
        }
        try {
            worker.run(request.apply(sql.text().sql(), answers), types, arrays, sink);
        } catch (SqlException e) {
            throw explanation.apply(e, sql.text());
        }
    }

    /** Gives 54000 if one query cannot take this much. */
    void requireRoom(long bytes) {
        if (bytes > worker.mostBytes()) {
            throw new SqlException(
                            SqlState.PROGRAM_LIMIT_EXCEEDED,
                            "finishing this statement outside the database needs more than %d MB of rows at once"
                                    .formatted(worker.mostBytes() >> 20))
                    .with(
                            SqlException.HINT,
                            "Filter on more columns that the database can compare, or raise BLINDFOLD_FINISH_MEMORY_MB."
                                    + " EXPLAIN shows which label would help.");
        }
    }
}
