package dev.blindfold.server.trigger;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.server.execute.Context;
import dev.blindfold.values.error.SqlException;
import java.util.function.Supplier;

/** The settings that tell the placeholders of triggers which write is the proxy's. */
final class Marks {
    /** A write that the database sets off itself is deeper, and so is stopped. */
    private static final String DEPTH = "SELECT pg_catalog.set_config('blindfold_trigger.depth', $1, true)";

    private static final String PASSES = """
            SELECT pg_catalog.current_setting('blindfold_trigger.passes', true),
                   pg_catalog.set_config('blindfold_trigger.passes', $1, true)""";

    private Marks() {}

    static <T> T writing(Context context, Supplier<T> write) {
        context.database().runRepeated(Request.of(DEPTH, "0"), _ -> {});
        T result = write.get();
        context.database().runRepeated(Request.of(DEPTH, ""), _ -> {});
        return result;
    }

    /** For a write whose ON UPDATE actions must meet exactly so many placeholders. One more raises in the database. */
    static <T> T passing(Context context, long passes, Supplier<T> write, Supplier<SqlException> tooFew) {
        context.database().execute(PASSES, Long.toString(passes));
        T result = writing(context, write);
        if (!context.database().query(PASSES, "").getFirst().text(0).equals("0")) {
            throw tooFew.get();
        }
        return result;
    }
}
