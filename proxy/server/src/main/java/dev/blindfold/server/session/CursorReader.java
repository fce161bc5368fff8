package dev.blindfold.server.session;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.server.execute.Execution;
import dev.blindfold.sql.plan.Formula;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.print.Printed;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Description;
import dev.blindfold.values.Values;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads an open cursor over encrypted tables. */
sealed interface CursorReader {
    List<Description.Field> fields();

    /** Runs a FETCH statement, and returns its tag. */
    String fetch(String sql, Formats formats, Consumer<Row> sink);

    /** Declares a cursor; the head is the statement up to its query. */
    static CursorReader open(
            ClientState state,
            Execution execution,
            Plan plan,
            List<Description.Field> fields,
            String head,
            boolean held,
            int number) {
        boolean portable = fields.stream().allMatch(field -> BuiltinTypes.isPortable(field.type()));
        // Past its transaction, nothing would keep a spliced value's pages from being swept,
        // and the commit is to fail if a row does.
        if (plan instanceof Plan.Direct direct && !(held && (direct.readsPages() || (portable && computes(direct))))) {
            state.database()
                    .run(
                            execution.request(head + direct.text().sql(), execution.parameters(direct), Formats.TEXT),
                            _ -> {});
            return new Remote(execution, direct, fields);
        }
        if (!portable) {
            throw SqlException.refusal(
                    "a cursor that is finished outside the database cannot return a value of this type",
                    "Cast the value to text.");
        }
        ReadAhead ahead = ReadAhead.of(state, sink -> execution.run(plan, Formats.BINARY, sink));
        Finished reader = new Finished(state, ahead, fields, "cursor " + number + " stopped by the proxy at row ");
        state.database().execute(head + reader.numbers());
        return reader;
    }

    private static boolean computes(Plan.Direct plan) {
        return plan.outputs().stream()
                .flatMap(Optional::stream)
                .anyMatch(it -> it.uses(Formula.Arithmetic.class::isInstance));
    }

    /** The error of this cursor's that the database's stands for, if it does. */
    default Optional<SqlException> meaningOf(SqlException error) {
        return Optional.empty();
    }

    record Remote(Execution execution, Plan.Direct plan, List<Description.Field> fields) implements CursorReader {
        @Override
        public String fetch(String sql, Formats formats, Consumer<Row> sink) {
            return execution.run(plan, new Printed(sql, Map.of()), List.of(), formats, sink);
        }
    }

    /**
     * The proxy has the rows. The database's cursor runs over their numbers, which gives every move its exact meaning.
     * If a row has failed, so does its number, with the mark in the message: at a FETCH, a MOVE or the commit.
     */
    record Finished(ClientState state, ReadAhead ahead, List<Description.Field> fields, String mark)
            implements CursorReader {
        private String numbers() {
            int count = ahead.rows().size();
            return ahead.failure() == null
                    ? "SELECT n FROM pg_catalog.generate_series(0, %s) AS n".formatted(count - 1)
                    : """
                    SELECT CASE WHEN n OPERATOR(pg_catalog.<) %s THEN n ELSE pg_catalog.concat('%s', n)::pg_catalog.int4 END
                    FROM pg_catalog.generate_series(0, %1$s) AS n""".formatted(count, mark);
        }

        @Override
        public Optional<SqlException> meaningOf(SqlException error) {
            return Optional.ofNullable(ahead.failure()).filter(_ -> error.text().contains(mark));
        }

        @Override
        public String fetch(String sql, Formats formats, Consumer<Row> sink) {
            Values values = state.values();
            return state.database().run(Request.of(sql), number -> {
                Row row = ahead.rows().get(number.integer(0));
                List<byte @Nullable []> formatted = new ArrayList<>();
                for (int i = 0; i < fields.size(); i++) {
                    byte[] bytes = row.raw(i);
                    formatted.add(
                            bytes == null || formats.isBinary(i)
                                    ? bytes
                                    : values.print(new Datum(fields.get(i).type(), bytes)));
                }
                sink.accept(new Row(formatted));
            });
        }
    }
}
