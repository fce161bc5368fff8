package dev.blindfold.pgwire.backend;

import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Runs statements one at a time inside whatever transaction the connection is in. It never sends Sync, so outside
 * BEGIN they all share one implicit transaction, where savepoints, LOCK and DECLARE are not allowed. An error is
 * thrown as {@link SqlException} and dooms the transaction.
 */
public interface SqlChannel {
    /** A result that is read in parts, with other statements in between. */
    interface Cursor extends AutoCloseable {
        /** Gives the sink up to this many more rows, and says whether others may follow. */
        boolean fetch(int rows, Consumer<Row> sink);

        /** Up to this many more rows; none at the end. */
        default List<Row> fetch(int rows) {
            List<Row> fetched = new ArrayList<>();
            fetch(rows, fetched::add);
            return fetched;
        }

        @Override
        void close();
    }

    Description describe(String sql, List<SqlType> parameterTypes);

    /** Streams the rows to a sink, which must not use this channel, and returns the command tag. */
    String run(Request request, Consumer<Row> sink);

    /** Like {@link #run}, for a plan that will run again: the statement may stay prepared for the same String instance. */
    default String runRepeated(Request request, Consumer<Row> sink) {
        return run(request, sink);
    }

    /**
     * Like {@link #runRepeated} for a statement with no rows, but need not wait. The consumer gets the tag once the answer is
     * read, and whatever reads an error throws it, explained.
     */
    default void post(Request request, Consumer<String> tag, UnaryOperator<SqlException> explain) {
        try {
            tag.accept(runRepeated(request, _ -> {}));
        } catch (SqlException e) {
            throw explain.apply(e);
        }
    }

    /** Nothing is expected to follow the next statement that is run, so the Sync may go with it. */
    default void endBatchWithNext() {}

    Cursor open(Request request);

    /** Keeps the backend in a statement while the test holds, so that a cancel, or its end, is thrown. Not every channel can. */
    default void stayBusy(BooleanSupplier wanted) {}

    default List<Row> query(Request request) {
        List<Row> rows = new ArrayList<>();
        run(request, rows::add);
        return rows;
    }

    default List<Row> query(String sql, @Nullable Object... values) {
        return query(Request.of(sql, values));
    }

    /** For a fixed text that costs more to plan than to run, as queries of the system catalogs do. */
    default List<Row> queryRepeated(String sql, @Nullable Object... values) {
        List<Row> rows = new ArrayList<>();
        runRepeated(Request.of(sql.intern(), values), rows::add);
        return rows;
    }

    /** Returns the command tag. */
    default String execute(String sql, @Nullable Object... values) {
        return run(Request.of(sql, values), _ -> {});
    }
}
