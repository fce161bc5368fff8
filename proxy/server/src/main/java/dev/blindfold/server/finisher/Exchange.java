package dev.blindfold.server.finisher;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.pgwire.message.Piecewise;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.SqlType;
import java.util.List;

/** One run of a query; see {@link Worker#run}. */
record Exchange(Request request, List<SqlType> types, List<Piecewise> arrays) {
    /** The request, with NULL for each array. */
    Request withoutArrays() {
        List<Parameter> given = request.parameters();
        return new Request(
                request.sql(),
                Lists.generate(
                        types.size(), i -> i < given.size() ? given.get(i) : new Parameter(types.get(i), true, null)),
                request.results());
    }
}
