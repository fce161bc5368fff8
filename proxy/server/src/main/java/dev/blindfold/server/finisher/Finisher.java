package dev.blindfold.server.finisher;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.values.Collation;
import dev.blindfold.values.Settings;
import dev.blindfold.values.SortKeys;
import dev.blindfold.values.Values;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One client's access to the private database, which starts when first needed. Without it, work gets 0A000. */
public interface Finisher {
    /** Runs read-only work under the client's settings. Nothing of it is left for the next user. */
    <T extends @Nullable Object> T use(Settings settings, Function<SqlChannel, T> work);

    /** For a query that the printer has made, and for others that are made of its parts. This may use the database. */
    Worker prepare(Settings settings, String sql);

    /** Runs one query with few rows, in a single exchange. */
    default List<Row> query(Settings settings, Request request) {
        List<Row> rows = new ArrayList<>();
        prepare(settings, request.sql()).run(request, request.types(), List.of(), rows::add);
        return rows;
    }

    /** Handles the common types and spellings in Java, and asks the private database about the rest. */
    Values values(Settings settings);

    /** As {@link Values#sortKeys} has it. This does not start the private database. */
    Optional<SortKeys> sortKeys(Collation collation);

    /** Cancels the work in progress, if any. May be called from any thread. */
    void cancel();
}
