package dev.blindfold.server.finisher;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.Piecewise;
import dev.blindfold.values.SqlType;
import java.util.List;
import java.util.function.Consumer;

/**
 * Runs one statement's queries in the private database, each in a single exchange. It never uses the client's connection
 * to the database, and is safe for many threads.
 */
public interface Worker {
    /** The types of a query's outputs. */
    List<SqlType> describe(String sql, List<SqlType> parameters);

    /**
     * Runs a query, which stays prepared. The sink holds up a connection, so it must not wait for a client.
     *
     * @param types those of the request's parameters, and then of the arrays that follow them
     */
    void run(Request request, List<SqlType> types, List<Piecewise> arrays, Consumer<Row> sink);

    /** How large one query's arrays may be. */
    long mostBytes();
}
