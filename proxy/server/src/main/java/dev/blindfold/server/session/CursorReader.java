package dev.blindfold.server.session;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.server.execute.Execution;
import dev.blindfold.sql.plan.Formula;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Description;
import dev.blindfold.values.error.SqlException;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Reads an open cursor over encrypted tables. */
sealed interface CursorReader extends AutoCloseable permits RemoteCursor, FinishedCursor {
    /**
     * Runs a FETCH or MOVE, and returns its tag.
     *
     * @param formats for all the query's outputs
     */
    String move(String sql, Motion motion, Formats formats, Consumer<Row> sink);

    /** The last outputs, this many, of the row that it is on. They are text, and empty for NULL. */
    Optional<List<String>> current(int count);

    /** The error of this cursor's that the database's stands for, if it does. */
    default Optional<SqlException> meaningOf(SqlException error) {
        return Optional.empty();
    }

    @Override
    default void close() {}

    /** Declares a cursor. */
    static CursorReader open(
            ClientState state,
            Execution execution,
            Plan plan,
            List<Description.Field> fields,
            Declaration declaration,
            int addresses) {
        // Past its transaction, nothing would keep a spliced value's pages from being swept,
        // and the commit is to fail if a row does.
        if (plan instanceof Plan.Direct direct
                && !(declaration.isHeld() && (direct.readsPages() || computes(direct, fields)))) {
            state.database()
                    .run(
                            execution.request(
                                    declaration.head() + direct.text().sql(),
                                    execution.parameters(direct),
                                    Formats.TEXT),
                            _ -> {});
            return new RemoteCursor(execution, direct, addresses);
        }
        return FinishedCursor.open(state, execution, plan, fields, declaration);
    }

    private static boolean computes(Plan.Direct plan, List<Description.Field> fields) {
        return fields.stream().allMatch(field -> BuiltinTypes.isPortable(field.type()))
                && plan.outputs().stream()
                        .flatMap(Optional::stream)
                        .anyMatch(it -> it.uses(Formula.Arithmetic.class::isInstance));
    }
}
