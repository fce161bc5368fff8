package dev.blindfold.server.session;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.ErrorResponse;
import dev.blindfold.server.execute.Budget;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A query that the proxy has run to its end before the client has asked for the rows.
 *
 * @param failure what computing the next row gave, which is no error until the client asks for that row
 */
record ReadAhead(List<Row> rows, String tag, @Nullable SqlException failure) {
    /** The classes of error that a row's values cause, directly or in a routine. */
    private static final String OF_A_ROW = "(21|22|2F|38|39|P0).*";

    private static final String SAVEPOINT = "SAVEPOINT \"blindfold ahead\"";

    /** The query must write nothing, and nothing else may be unanswered. */
    static ReadAhead of(ClientState state, Function<Consumer<Row>, String> query) {
        Backend backend = state.backend();
        // Only a savepoint keeps an error in the database from aborting the transaction now.
        boolean guarded = state.isInBlock();
        if (guarded) {
            state.database().execute(SAVEPOINT);
        }
        List<Row> rows = new ArrayList<>();
        Budget budget = new Budget(Long.MAX_VALUE);
        ReadAhead result;
        try {
            result = new ReadAhead(rows, query.apply(row -> rows.add(budget.count(row))), null);
        } catch (SqlException e) {
            if (ErrorResponse.isFatal(e) || !e.state().matches(OF_A_ROW) || (backend.isFailed() && !guarded)) {
                throw e;
            }
            result = new ReadAhead(rows, "", e);
        }
        if (backend.isFailed()) {
            backend.sync();
            backend.transact(channel -> channel.execute("ROLLBACK TO " + SAVEPOINT));
            state.forget();
        }
        if (guarded) {
            state.database().execute("RELEASE " + SAVEPOINT);
        }
        return result;
    }
}
